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

	"tftriage/internal/base/supervise"
	"tftriage/internal/casefile/attempt"
	"tftriage/internal/ci"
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
				name = attempt.OfUnit(unit, name)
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
