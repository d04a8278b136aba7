package incident

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"tftriage/internal/base/janitor"
	"tftriage/internal/base/safefile"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/model"
	"tftriage/internal/terraform/config"
	"tftriage/internal/triage"
	"tftriage/internal/triage/plancheck"
)

// CheckOptions says which plan is checked, and how.
type CheckOptions struct {
	// Plan is the file of a saved plan or of its JSON, or "-" for Stdin.
	Plan  string
	Stdin io.Reader
	// TargetReason lets a -target plan pass, as an exception.
	TargetReason string
	// Dir is the folder whose configuration a review reads prevent_destroy from; "" for none.
	Dir string
	// Live is nil for a check that reads nothing but the plan and the case.
	Live *Live
	// FromBranch first adds to the case the statements that a recovery's branch carries.
	FromBranch bool
	// By names the person who checks.
	By  string
	Now time.Time
}

// ErrNotRecorded comes with a result that is valid, but could not be added to the case.
var ErrNotRecorded = errors.New("the result is not stored")

// Check tests a recovery plan against the diagnosis, and adds the masked result to the case.
func (in *Incident) Check(ctx context.Context, o CheckOptions) (*model.Check, error) {
	if err := in.NeedRaw("check"); err != nil {
		return nil, err
	}
	if o.Live != nil {
		live, err := in.aim(ctx, *o.Live)
		if err != nil {
			return nil, err
		}
		o.Live = &live
	}
	file, remove, err := Rereadable(o.Plan, o.Stdin)
	if err != nil {
		return nil, err
	}
	defer remove()
	var carried Carried
	if o.FromBranch {
		if carried, err = in.AdoptProposal(in.StackDir(), file); err != nil {
			return nil, err
		}
	}
	p, now, err := o.read(ctx, file)
	if err != nil {
		return nil, err
	}
	current := now
	if current == nil && o.FromBranch {
		current = in.evidence // it was collected just now, so a lock in it is still held
	}
	check := triage.Check(in.evidence, current, p, o.TargetReason)
	check.Statements = carried.Statements
	for _, slot := range carried.Unapproved {
		check.Warnings = append(check.Warnings, model.Finding{
			Slot: slot, Rule: "branch_approves_another_plan", Reason: "the plan that the branch approves does not have this change, so that approval does not count",
		})
	}
	check = o.finish(check, p, in.evidence, now)
	return check, in.record(func(store *casefile.Store) error { return store.AddCheck(*check) })
}

// Review looks for the risks in a plan that belongs to no incident and, if it is live, for what would make its apply fail.
// The result is masked.
func Review(ctx context.Context, o CheckOptions) (*model.Check, error) {
	file, remove, err := Rereadable(o.Plan, o.Stdin)
	if err != nil {
		return nil, err
	}
	defer remove()
	p, now, err := o.read(ctx, file)
	if err != nil {
		return nil, err
	}
	known := &model.Case{Plan: p}
	if o.Dir != "" {
		tree, err := config.Load(config.Dir(o.Dir))
		if err != nil {
			return nil, fmt.Errorf("reading the configuration in %s: %w", o.Dir, err)
		}
		known.Config = tree.Model()
	}
	if now == nil {
		return o.finish(plancheck.Review(p, known.Config), p, known, nil), nil
	}
	now.Plan = p
	return o.finish(triage.Preflight(now, known.Config), p, known, now), nil
}

// read returns the plan and, for a live check, the lock, the state and the plan's objects as they are now.
func (o CheckOptions) read(ctx context.Context, file string) (p *model.Plan, now *model.Case, err error) {
	if p, err = casefile.ReadPlan(file); err != nil || o.Live == nil {
		return p, nil, err
	}
	live := *o.Live
	live.Options.Plan = file
	now, err = live.collect(ctx, stateAndAzure)
	return p, now, err
}

// Rereadable returns a plan's path or, for a pipe or for "-", which stands for stdin, a private copy of the content.
func Rereadable(path string, stdin io.Reader) (file string, remove func(), err error) {
	if path != "-" {
		if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() || info.IsDir() {
			return path, func() {}, nil // whoever reads it says what is wrong
		}
		pipe, err := os.Open(path)
		if err != nil {
			return "", nil, usererr.New("check its permissions", "cannot read the plan: %w", err)
		}
		defer pipe.Close()
		stdin = pipe
	}
	dir, removeDir, err := janitor.TempDir("", "tftriage-plan-")
	if err != nil {
		return "", nil, err
	}
	file, remove = filepath.Join(dir, "standard-input"), func() { _ = removeDir() }
	err = safefile.Create(file, 0o600, func(w io.Writer) error {
		_, err := io.Copy(w, io.LimitReader(stdin, casefile.MaxDocument+1))
		return err
	})
	if err != nil {
		remove()
		return "", nil, usererr.New("point TMPDIR at a folder with room", "cannot keep a copy of %s: %w", path, err)
	}
	return file, remove, nil
}

// finish signs a check, and hides the secrets of the plan and of the cases in it. now may be nil.
func (o CheckOptions) finish(check *model.Check, p *model.Plan, c, now *model.Case) *model.Check {
	check.At, check.Plan, check.By, check.Live = o.Now.UTC().Truncate(time.Second), o.Plan, o.By, now != nil
	if now != nil {
		check = maskedFor(check, o.Live.Options.Env, now)
	}
	return maskedFor(check, nil, withPlan(c, p))
}

// withPlan returns a copy of c from which a masker learns the secrets of p too.
func withPlan(c *model.Case, p *model.Plan) *model.Case {
	known := *c
	known.Rehearsal = &model.Rehearsal{Plan: p}
	return &known
}

// record adds a result to a case that tftriage keeps. A folder that a person
// filled is theirs, and a bundle cannot change.
func (in *Incident) record(add func(*casefile.Store) error) error {
	if !in.Writable() {
		return fmt.Errorf("%w: %s is read-only", ErrNotRecorded, in.Name())
	}
	if _, err := os.Stat(filepath.Join(in.Path, casefile.ManifestFile)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %s was filled by hand, and is left as it is", ErrNotRecorded, in.Name())
	}
	store, err := in.store()
	if err == nil {
		err = add(store)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNotRecorded, err)
	}
	return in.Reload()
}
