package incident

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/casefile/attempt"
	"tftriage/internal/ci/runs"
	"tftriage/internal/collect"
	"tftriage/internal/model"
	"tftriage/internal/terraform/applylog"
)

// ErrStillGoing is the cause when a run's URL is given before the run has ended.
var ErrStillGoing = runs.ErrStillGoing

// IsRunURL reports whether an argument is meant as a run's URL, and not as a file or a case.
func IsRunURL(argument string) bool { return runs.IsURL(argument) }

// RunURL returns the URL that the case was collected from, or "".
func (in *Incident) RunURL() string {
	if c := in.evidence.Context; c.Origins["run_url"] == model.OriginCIRecord {
		return c.RunURL
	}
	return ""
}

// FetchRun downloads a run's logs and artifacts, and adds them to the options of a collection.
// The keys open what `tftriage run` encrypted. The caller calls remove when it has collected.
func FetchRun(ctx context.Context, url string, o collect.Options, keys Keys) (_ collect.Options, remove func(), err error) {
	run, remove, err := download(ctx, url, &o, false)
	if err != nil {
		return o, nil, err
	}
	d := &collect.Download{Context: run.Context, Title: run.Title, Repository: run.Repository, Merged: run.Merged, Notes: run.Notes}
	jobs, logs := terraformLogs(run)
	var files, journals []string
	for _, job := range jobs {
		files = append(files, job.Path)
	}
	d.Artifacts, journals = artifactFiles(run, filepath.Join(o.Temporary, "attempts"), keys, &d.Notes)
	if parsed := parseLogs(journals); tellsMore(applylog.Join(parsed...), applylog.Join(logs...)) {
		files = journals
	} else {
		d.Gaps = lostLogs(run, len(files) > 0)
	}
	if len(files)+len(o.Logs)+len(d.Gaps) == 0 && len(d.Artifacts) == 0 {
		remove()
		return o, nil, noApply(run)
	}
	for _, job := range run.Jobs {
		if job.Failed && (run.Chosen == "" || job.Name == run.Chosen) {
			d.FailedJobs, d.Started, d.Ended = append(d.FailedJobs, job.Name), cmp.Or(d.Started, job.Started), job.Ended
		}
	}
	if len(o.Logs) > 0 {
		d.Gaps = nil // the user supplies what the service has lost
	}
	o.Run, o.Fork, o.Logs = d, run.Fork, slices.Concat(o.Logs, files)
	return o, remove, nil
}

// RunLogs downloads the logs of a run's jobs that ran Terraform, oldest first. The caller calls remove when it has read them.
func RunLogs(ctx context.Context, url string, env []string) (files []applylog.JobLog, remove func(), err error) {
	run, remove, err := download(ctx, url, &collect.Options{Env: env}, true)
	if err != nil {
		return nil, nil, err
	}
	if files, _ = terraformLogs(run); len(files) > 0 {
		return files, remove, nil
	}
	remove()
	if gaps := lostLogs(run, false); len(gaps) > 0 {
		return nil, nil, usererr.New("run `tftriage diagnose` with this URL in the stack's checkout, which works without a log", "%s", gaps[0].Cause)
	}
	return nil, nil, noApply(run)
}

func download(ctx context.Context, url string, o *collect.Options, logsOnly bool) (run *runs.Run, remove func(), err error) {
	ref, err := runs.Parse(url)
	if err != nil {
		return nil, nil, err
	}
	if remove, err = makeTemporary(o); err != nil {
		return nil, nil, err
	}
	run, err = runs.Fetch(ctx, ref, runs.Options{Env: o.Env, Dir: o.Temporary, Timeout: cmp.Or(o.Timeout, collect.DefaultTimeout), LogsOnly: logsOnly})
	if err != nil {
		remove()
	}
	return run, remove, err
}

func noApply(run *runs.Run) error {
	return usererr.New("give the URL of the run, or of the job, whose apply failed", "no job of %s printed the output of Terraform or OpenTofu", run.Context.RunURL)
}

// terraformLogs returns the logs that show an apply or a plan. Where the URL names
// a job, the other jobs give only their plans.
func terraformLogs(run *runs.Run) (files []applylog.JobLog, logs []*model.ApplyLog) {
	for _, job := range run.Jobs {
		for _, log := range parseLogs([]string{job.Log}) {
			if log.Attempts == 0 && log.Plan != nil || log.Attempts > 0 && (run.Chosen == "" || job.Name == run.Chosen) {
				files, logs = append(files, applylog.JobLog{Job: job.Name, Path: job.Log}), append(logs, log)
			}
		}
	}
	return files, logs
}

// parseLogs passes over the files that are not Terraform's output.
func parseLogs(paths []string) (logs []*model.ApplyLog) {
	for _, path := range paths {
		if f, err := os.Open(path); err == nil {
			if log, err := applylog.Read(f); err == nil {
				logs = append(logs, log)
			}
			_ = f.Close()
		}
	}
	return logs
}

// tellsMore reports whether the journals have an attempt, or an end, that the CI system's logs lost or cut off.
func tellsMore(journals, logs *model.ApplyLog) bool {
	return journals != nil && (logs == nil || journals.Attempts > logs.Attempts || journals.Attempts == logs.Attempts && journals.Unfinished < logs.Unfinished)
}

// lostLogs returns a gap for each failed job that has no log. If other logs exist, the gaps count as damage, since those logs
// would look like the whole run.
func lostLogs(run *runs.Run, othersExist bool) (gaps []model.Gap) {
	for _, job := range run.Jobs {
		if job.Failed && job.LogErr != nil && (run.Chosen == "" || job.Name == run.Chosen) {
			gaps = append(gaps, model.Gap{
				Source: model.SourceLog, Cause: fmt.Sprintf("the job %q has no log for attempt %d: %v", job.Name, job.Attempt, job.LogErr),
				Next: "if anyone saved that log, give it with --log", Damaged: othersExist,
			})
		}
	}
	return gaps
}

// artifactFiles returns the artifacts' files, with what `tftriage run` saved of its failed applies decrypted into private.
func artifactFiles(run *runs.Run, private string, keys Keys, notes *[]string) (files, journals []string) {
	published, listErr := attempt.List(run.Artifacts)
	_ = filepath.WalkDir(run.Artifacts, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && slices.ContainsFunc(published, func(a attempt.Attempt) bool { return a.Dir == path }):
			return fs.SkipDir
		case !entry.IsDir() && entry.Name() != casefile.ContextFile:
			files = append(files, path)
		}
		return nil
	})
	failed := slices.DeleteFunc(published, attempt.Attempt.Succeeded)
	restored, err := attempt.Restore(failed, private, keys)
	if err = errors.Join(listErr, err); err != nil {
		*notes = append(*notes, fmt.Sprintf("Not all that `tftriage run` saved was read: %v. Next: %s", err, cmp.Or(usererr.Hint(err), "set "+PassphraseVariable)))
	}
	for _, a := range restored {
		files = append(files, a.Path(attempt.Context))
		if plan := a.File(attempt.Plan); plan != "" {
			files = append(files, plan)
		}
		if journal := a.File(attempt.Journal); journal != "" {
			journals = append(journals, journal)
		}
		errored := a.File(attempt.Errored)
		if i := slices.IndexFunc(failed, func(p attempt.Attempt) bool { return p.Name() == a.Name() }); errored == "" && i >= 0 {
			errored = failed[i].File(attempt.Errored + ".age") // the case must say that it is there, and unread
		}
		if errored != "" {
			files = append(files, errored)
		}
	}
	return files, journals
}

// caseOfRun returns the name of the newest case that was collected from a run's URL.
func caseOfRun(url string, env []string) (string, error) {
	ref, err := runs.Parse(url)
	if err != nil {
		return "", err
	}
	cases := slices.DeleteFunc(Cases(env), func(c CaseSummary) bool { return !strings.EqualFold(c.Run, ref.URL) })
	if len(cases) == 0 {
		return "", usererr.New("run `tftriage diagnose` with that URL first", "there is no case for %s yet", ref.URL)
	}
	// One run can have failed in several stacks.
	here := max(0, slices.IndexFunc(cases, func(c CaseSummary) bool { return c.here }))
	return shortName(cases[here].Path, env), nil
}
