package incident

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"tftriage/internal/base/safefile"
	"tftriage/internal/base/supervise"
	"tftriage/internal/casefile/attempt"
	"tftriage/internal/ci"
	"tftriage/internal/collect"
	"tftriage/internal/model"
	"tftriage/internal/terraform/applylog"
	"tftriage/internal/terraform/source"
)

// diagnose collects a case for an attempt and those before it, shows it, and publishes its
// summary and bundle. Where Terragrunt ran several units, each that failed gets a case.
func (r Runner) diagnose(ctx context.Context, apply Apply, a attempt.Attempt) error {
	all, err := attempt.List(filepath.Dir(a.Dir))
	if err != nil {
		return err
	}
	var summary bytes.Buffer
	for _, unit := range r.failedUnits(apply, a) {
		in, collectErr := r.collect(ctx, apply, unit, leadingTo(a, all))
		if err = errors.Join(err, collectErr); collectErr != nil {
			continue
		}
		r.Show(in)
		bundle := a.Path(attempt.OfUnit(unit, attempt.Bundle))
		_ = os.Remove(bundle) // of a diagnosis that was cut short
		_, bundleErr := in.WriteBundle(bundle, BundleOptions{Now: r.Now(), Version: r.Version})
		err = errors.Join(err, bundleErr, in.Record().Markdown(&summary))
	}
	if summary.Len() == 0 || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	// The summary also marks the attempt as diagnosed.
	err = errors.Join(err, safefile.Replace(a.Path(attempt.Summary), 0o600, safefile.Bytes(summary.Bytes())))
	folder := a.Dir
	if apply.Evidence != "" {
		folder, err = filepath.Join(apply.Evidence, a.Name()), errors.Join(err, a.Publish(apply.Evidence, nil))
	}
	if err == nil {
		r.Note(fmt.Sprintf("Wrote %s and %s to %s. Both are safe to share.", attempt.Summary, attempt.Bundle, folder))
	}
	return err
}

// failedUnits returns the folders to diagnose, relative to the command's own, which is "".
func (r Runner) failedUnits(apply Apply, a attempt.Attempt) (units []string) {
	options, line := apply.options(r.Env)
	if !line.AllUnits {
		return []string{""}
	}
	if log, err := readApplyLog(a.Path(attempt.Journal)); err == nil {
		for _, each := range log.Each() {
			// The log's folder includes --working-dir, but not TG_WORKING_DIR.
			dir := source.Within(apply.WorkDir, each.Settings.Dir)
			if r.Env.Get("TG_WORKING_DIR", "TERRAGRUNT_WORKING_DIR") == line.Dir {
				dir = source.Within(options.Dir, each.Settings.Dir)
			}
			if unit, err := filepath.Rel(options.Dir, dir); err == nil && unit != "." && !each.Succeeded && !slices.Contains(units, unit) {
				units = append(units, unit)
			}
		}
	}
	if len(units) == 0 {
		return []string{""}
	}
	return units
}

func readApplyLog(file string) (*model.ApplyLog, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return applylog.Read(f)
}

// startedNothing reports whether the whole output of a command shows that it ended before its first
// operation: its plan was declined or failed, the plan was stale, or another run held the lock.
func startedNothing(log *model.ApplyLog) bool {
	mayHaveWritten := func(f model.Failure) bool {
		return f.Stage != model.NotSent && !slices.Contains([]model.Cause{model.CauseStateLocked, model.CauseStalePlan, model.CauseInterrupted}, f.Cause)
	}
	return len(log.Operations)+len(log.Invocations)+len(log.Imported)+log.Omitted == 0 &&
		(log.Plan != nil || len(log.Failures) > 0) && !slices.ContainsFunc(log.Failures, mayHaveWritten)
}

// leadingTo returns the failed attempts at the same apply that end with last.
func leadingTo(last attempt.Attempt, all []attempt.Attempt) []attempt.Attempt {
	return append(sinceLastSuccess(slices.DeleteFunc(slices.Clone(all), func(a attempt.Attempt) bool {
		return a.Name() >= last.Name() || !sameApply(a.Context, last.Context)
	})), last)
}

// collect makes a case from private attempts. In a job it is kept in the job's folder, since it holds secrets.
func (r Runner) collect(ctx context.Context, apply Apply, unit string, attempts []attempt.Attempt) (*Incident, error) {
	options, _ := apply.options(r.Env)
	last := attempts[len(attempts)-1]
	if unit != "" {
		options.Dir, options.Overrides.Folder = filepath.Join(options.Dir, unit), path.Join(last.Context.Folder, filepath.ToSlash(unit))
	}
	options, err := withAttempts(options, attempts)
	if err == nil && ci.Detect(r.Env).Temp != "" {
		options.CaseDir, err = os.MkdirTemp(last.Dir, "case-")
	}
	if err != nil {
		return nil, err
	}
	return Gather(ctx, options, r.Note, r.Progress)
}

// withAttempts gives a collection every attempt's context, journal and unsaved state, and the last one's plan.
func withAttempts(o collect.Options, attempts []attempt.Attempt) (collect.Options, error) {
	for _, a := range attempts {
		if o.ContextFile != "" {
			o.EarlierContexts = append(o.EarlierContexts, o.ContextFile)
		}
		o.ContextFile, o.Plan = a.Path(attempt.Context), a.File(attempt.Plan)
		if errored := a.File(attempt.Errored); errored != "" {
			o.ErroredFiles = append(o.ErroredFiles, errored)
		}
		if journal := a.File(attempt.Journal); journal != "" {
			o.Logs = append(o.Logs, journal)
			if err := supervise.Complete(journal); err != nil {
				return o, err
			}
		}
	}
	return o, nil
}
