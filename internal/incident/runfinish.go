package incident

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tftriage/internal/base/safefile"
	"tftriage/internal/base/supervise"
	"tftriage/internal/casefile/attempt"
	"tftriage/internal/ci"
	"tftriage/internal/collect"
	"tftriage/internal/terraform/binary"
)

// stopTimeout is how long Finish waits for an apply. A cancelled job has five minutes in all.
const stopTimeout = 2 * time.Minute

// Finish is the step after Run. For each apply of this job that failed and has not been diagnosed,
// it waits for the command to stop, saves the evidence, diagnoses, and writes the summary and the bundle.
func (r Runner) Finish(ctx context.Context, workDir string) error {
	root, err := privateRoot(r.Env, workDir)
	if err != nil {
		return err
	}
	all, err := attempt.List(root)
	if err != nil {
		return err
	}
	var errs []error
	for i, a := range all {
		// An attempt without its command was restored from an earlier job.
		apply, err := loadApply(a)
		retried := slices.ContainsFunc(all[i+1:], func(later attempt.Attempt) bool { return sameApply(a.Context, later.Context) })
		if !errors.Is(err, fs.ErrNotExist) && !a.Succeeded() && a.File(attempt.Summary) == "" && !retried {
			if err == nil {
				err = r.finish(ctx, apply, a)
			}
			errs = append(errs, err)
		}
	}
	if len(errs) == 0 {
		r.Note("Nothing to do: no failed apply is waiting for a diagnosis.")
	}
	return errors.Join(errs...)
}

func (r Runner) finish(ctx context.Context, apply Apply, a attempt.Attempt) error {
	saveErr := r.save(apply, a)
	if journal := a.Path(attempt.Journal); supervise.Running(journal) {
		r.Note(fmt.Sprintf("%s is still running. Waiting up to %.0f minutes for it to stop.", apply.Args[0], stopTimeout.Minutes()))
		for deadline := time.Now().Add(stopTimeout); supervise.Running(journal) && ctx.Err() == nil && time.Now().Before(deadline); {
			time.Sleep(100 * time.Millisecond)
		}
		saveErr = r.save(apply, a)
	}
	if saveErr != nil {
		r.Warn(r.describe("not all of this apply's evidence was saved", saveErr))
	}
	return r.diagnose(ctx, apply, a)
}

// save completes an attempt's private folder, and publishes it.
func (r Runner) save(apply Apply, a attempt.Attempt) error {
	errs := []error{r.keepErrored(apply, a), supervise.Complete(a.Path(attempt.Journal))}
	if apply.Evidence != "" {
		to, err := r.recipients(apply)
		if a.Succeeded() {
			err = nil // it has no secrets to publish
		}
		errs = append(errs, err, a.Publish(apply.Evidence, to))
	}
	return errors.Join(errs...)
}

// keepErrored copies each state that this attempt could not write to its backend.
func (r Runner) keepErrored(apply Apply, a attempt.Attempt) error {
	if a.Succeeded() {
		return nil
	}
	options, line := apply.options(r.Env)
	var errs []error
	for _, root := range []string{options.Dir, r.Env.Get("TG_DOWNLOAD_DIR", "TERRAGRUNT_DOWNLOAD")} {
		// A folder that cannot be read is passed over.
		_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil
			}
			if entry.IsDir() && path != "." && (line.Tool != binary.Terragrunt || entry.Name() == ".terraform" || entry.Name() == ".git") {
				return fs.SkipDir
			}
			if info, err := entry.Info(); err != nil || entry.Name() != attempt.Errored || info.ModTime().Before(a.Context.FrozenAt.Add(-time.Second)) {
				return nil
			}
			name := attempt.Errored
			if unit, _, _ := strings.Cut(strings.TrimSuffix(path, name), ".terragrunt-cache/"); line.AllUnits {
				name = strings.ReplaceAll(unit, "/", ".") + name
			}
			errs = append(errs, a.Keep(name, filepath.Join(root, path)))
			if apply.Evidence == "" && ci.Detect(r.Env).Kind != ci.None {
				r.Warn(path + " may be the only copy of the new state, and will be lost with this runner; add --evidence FOLDER, and upload that folder")
			}
			return nil
		})
	}
	return errors.Join(errs...)
}

// diagnose collects a case for an attempt and those before it, shows it, and publishes its summary and bundle.
func (r Runner) diagnose(ctx context.Context, apply Apply, a attempt.Attempt) error {
	all, err := attempt.List(filepath.Dir(a.Dir))
	if err != nil {
		return err
	}
	in, err := r.collect(ctx, apply, leadingTo(a, all), "case-")
	if err != nil {
		return err
	}
	r.Show(in)
	_ = os.Remove(a.Path(attempt.Bundle)) // of a diagnosis that was cut short
	_, bundleErr := in.WriteBundle(a.Path(attempt.Bundle), BundleOptions{Now: r.Now(), Version: r.Version})
	// The summary also marks the attempt as diagnosed.
	err = errors.Join(bundleErr, safefile.Replace(a.Path(attempt.Summary), 0o600, in.Record().Markdown))
	folder := a.Dir
	if apply.Evidence != "" {
		folder, err = filepath.Join(apply.Evidence, a.Name()), errors.Join(err, a.Publish(apply.Evidence, nil))
	}
	if err == nil {
		r.Note(fmt.Sprintf("Wrote %s and %s to %s. Both are safe to share.", attempt.Summary, attempt.Bundle, folder))
	}
	return err
}

// leadingTo returns the failed attempts at the same apply that end with last.
func leadingTo(last attempt.Attempt, all []attempt.Attempt) []attempt.Attempt {
	return sinceLastSuccess(slices.DeleteFunc(slices.Clone(all), func(a attempt.Attempt) bool {
		return a.Name() > last.Name() || !sameApply(a.Context, last.Context)
	}))
}

// collect makes a case from private attempts. In a job it is kept in the job's folder, since it holds secrets.
func (r Runner) collect(ctx context.Context, apply Apply, attempts []attempt.Attempt, prefix string) (*Incident, error) {
	options, _ := apply.options(r.Env)
	options, err := withAttempts(options, attempts)
	if err == nil && ci.Detect(r.Env).Temp != "" {
		options.CaseDir, err = os.MkdirTemp(attempts[len(attempts)-1].Dir, prefix)
	}
	if err != nil {
		return nil, err
	}
	return Gather(ctx, options, r.Note, r.Progress)
}

// withAttempts gives a collection every attempt's context and journal, and the last one's plan.
func withAttempts(o collect.Options, attempts []attempt.Attempt) (collect.Options, error) {
	for _, a := range attempts {
		if o.ContextFile != "" {
			o.EarlierContexts = append(o.EarlierContexts, o.ContextFile)
		}
		o.ContextFile, o.Plan = a.Path(attempt.Context), a.File(attempt.Plan)
		if journal := a.File(attempt.Journal); journal != "" {
			o.Logs = append(o.Logs, journal)
			if err := supervise.Complete(journal); err != nil {
				return o, err
			}
		}
	}
	return o, nil
}
