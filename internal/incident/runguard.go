package incident

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"tftriage/internal/base/supervise"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile/attempt"
	"tftriage/internal/ci"
	"tftriage/internal/collect"
	"tftriage/internal/incident/freeze"
	"tftriage/internal/model"
)

const guardHint = "recover by the diagnosis of the earlier attempt, then start a new pipeline run; on a workstation, run the command without tftriage"

// UnsafeRetryError means that the retry guard stopped an apply.
type UnsafeRetryError struct {
	// Diagnosis is that of the earlier attempts. It has been shown.
	Diagnosis *model.Diagnosis
}

func (*UnsafeRetryError) Error() string {
	return "The apply was not started: an earlier attempt failed, and a retry is not safe."
}

// guard returns nil only if no earlier attempt at this apply failed, or if a rerun is shown
// to be safe. It also reports whether there was any earlier attempt.
func (r Runner) guard(ctx context.Context, apply Apply, now model.Context) (hasEarlier bool, _ error) {
	earlier, err := r.earlierAttempts(apply, now)
	failed := sinceLastSuccess(earlier)
	if err == nil && len(failed) == 0 {
		return len(earlier) > 0, nil
	}
	var in *Incident
	if err == nil {
		r.Note("An earlier attempt at this apply failed. Checking whether a retry is safe.")
		in, err = r.diagnoseEarlier(ctx, apply, failed)
	}
	if err != nil {
		return true, usererr.New(guardHint, "%s", r.describe("the apply was not started, because tftriage cannot tell whether a retry is safe", err))
	}
	r.Show(in)
	if d := in.Diagnose(); !d.SafeToRerun {
		return true, &UnsafeRetryError{d}
	}
	return true, nil
}

func (r Runner) diagnoseEarlier(ctx context.Context, apply Apply, failed []attempt.Attempt) (*Incident, error) {
	if _, line := apply.options(r.Env); line.AllUnits {
		return nil, errors.New("the command runs several Terragrunt units, and each needs its own diagnosis")
	}
	root, err := privateRoot(r.Env, apply.WorkDir)
	if err != nil {
		return nil, err
	}
	if failed, err = attempt.Restore(failed, root, r.Keys); err != nil {
		return nil, err
	}
	for _, a := range failed {
		switch {
		case a.File(attempt.Journal) == "":
			return nil, fmt.Errorf("the journal of the attempt %s was not saved", a.Name())
		case supervise.Running(a.Path(attempt.Journal)):
			return nil, fmt.Errorf("the command of the attempt %s is still running", a.Name())
		}
	}
	return r.collect(ctx, apply, "", failed)
}

// earlierAttempts returns the attempts at the same apply, both private and published, oldest first.
func (r Runner) earlierAttempts(apply Apply, now model.Context) ([]attempt.Attempt, error) {
	root, _ := privateRoot(r.Env, apply.WorkDir) // with no such folder, nothing was kept in it
	all, err := attempt.List(root, apply.Evidence)
	workstation := ci.Detect(r.Env).Kind == ci.None
	return slices.DeleteFunc(all, func(a attempt.Attempt) bool {
		return !sameApply(a.Context, now) || workstation && now.FrozenAt.Sub(a.Context.FrozenAt) >= freeze.SameChange
	}), err
}

// sameApply reports whether two runs may be attempts at one change. What either does not know counts as equal.
func sameApply(a, b model.Context) bool {
	differ := func(x, y string) bool { return x != y && x != "" && y != "" }
	sameRun := a.PipelineRun != "" && a.PipelineRun == b.PipelineRun
	// A destroy that cleans up after a failed apply is no retry. A context without a tool could not read its plan.
	otherMode := a.Mode.Destroy != b.Mode.Destroy && a.Tool != "" && b.Tool != ""
	return !otherMode && a.Folder == b.Folder && (sameRun || !differ(a.Commit, b.Commit)) &&
		!differ(a.Workspace, b.Workspace) && !differ(a.BackendKey, b.BackendKey) && !differ(a.Lineage, b.Lineage)
}

// sinceLastSuccess returns the attempts that may have left something behind, and that no later
// apply of the whole stack has settled.
func sinceLastSuccess(attempts []attempt.Attempt) (failed []attempt.Attempt) {
	for _, a := range attempts {
		switch {
		case a.Succeeded() && !a.Context.Mode.Partial():
			failed = nil
		case !a.Succeeded() && a.File(attempt.NothingStarted) == "":
			failed = append(failed, a)
		}
	}
	return failed
}

// HasFailedApply reports whether the options lead to the log of an apply that did not
// succeed, or to evidence that cannot be read. A named file that does not exist is no evidence.
func HasFailedApply(ctx context.Context, options collect.Options) bool {
	logs := options.Logs
	if len(logs) == 0 {
		setup, err := collect.Detect(ctx, collect.Options{Env: options.Env, Dir: options.Dir})
		if err != nil {
			return false
		}
		logs = setup.Logs
	}
	return slices.ContainsFunc(logs, func(path string) bool {
		log, err := readApplyLog(path)
		if errors.Is(err, os.ErrNotExist) {
			log, err = readApplyLog(filepath.Join(options.Dir, path))
		}
		return !errors.Is(err, os.ErrNotExist) && (err != nil || !log.Succeeded)
	})
}
