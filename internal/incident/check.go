package incident

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"tftriage/internal/casefile"
	"tftriage/internal/model"
	"tftriage/internal/redact"
	"tftriage/internal/terraform/config"
	"tftriage/internal/triage/plancheck"
)

// CheckOptions says which plan is checked, and how.
type CheckOptions struct {
	// Plan is the file of a saved plan or of its JSON.
	Plan string
	// TargetReason lets a -target plan pass, as an exception.
	TargetReason string
	// Dir is the folder whose configuration a review reads prevent_destroy from; "" for none.
	Dir string
	Now time.Time
}

// ErrNotRecorded comes with a result that stands, but did not join the case.
var ErrNotRecorded = errors.New("the result is not stored")

// Check gates a recovery plan against the decision, and adds the result, masked, to the case.
func (in *Incident) Check(o CheckOptions) (*model.Check, error) {
	if err := in.NeedRaw("checking a plan"); err != nil {
		return nil, err
	}
	p, err := casefile.ReadPlan(o.Plan)
	if err != nil {
		return nil, err
	}
	check := plancheck.Gate(in.evidence, in.analysis(), p, o.TargetReason)
	// The masker must know the secrets of this plan too.
	known := *in.evidence
	known.Rehearsal = &model.Rehearsal{Plan: p}
	check = finish(check, &known, o)
	return check, in.record(func(store *casefile.Store) error { return store.AddCheck(*check) })
}

// Review looks for the risks in a plan that belongs to no incident. The result is masked.
func Review(o CheckOptions) (*model.Check, error) {
	p, err := casefile.ReadPlan(o.Plan)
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
	return finish(plancheck.Review(p, known.Config), known, o), nil
}

func finish(check *model.Check, known *model.Case, o CheckOptions) *model.Check {
	check.At, check.Plan = o.Now.UTC().Truncate(time.Second), o.Plan
	return redact.Result(redact.For(known), check)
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
