package facts

import (
	"slices"

	"tftriage/internal/model"
)

// Why the fresh plan is no evidence of what a rerun would do.
const (
	NoFreshPlan      Clue = "no_fresh_plan"
	FreshPlanErrored Clue = "fresh_plan_errored"
	FreshPlanMode    Clue = "fresh_plan_in_other_mode"
	FreshPlanTooOld  Clue = "fresh_plan_too_old"
)

func (r *Run) chooseFreshPlan() {
	switch p := r.Case.Replan; {
	case p == nil:
		r.FreshFlaw = NoFreshPlan
	case p.Errored:
		r.FreshFlaw = FreshPlanErrored
	case p.Partial || p.RefreshOnly || p.Mode().Destroy && !r.Case.Mode().Destroy:
		r.FreshFlaw = FreshPlanMode
	case r.predatesFailure(p):
		r.FreshFlaw = FreshPlanTooOld
	default:
		r.Fresh = p
	}
}

func (r *Run) predatesFailure(p *model.Plan) bool {
	return !p.Timestamp.IsZero() && (r.Case.Plan != nil && !p.Timestamp.After(r.Case.Plan.Timestamp) ||
		!r.End.IsZero() && p.Timestamp.Before(r.End.Add(-startSlack)))
}

// refreshPlan returns the refresh-only plan, if it can be used.
func (r *Run) refreshPlan() *model.Plan {
	if p := r.Case.Refresh; p != nil && !p.Errored && !p.Partial && !r.predatesFailure(p) {
		return p
	}
	return nil
}

// SavedPlanStale reports whether the state has moved on, so that Terraform refuses the saved plan.
func (r *Run) SavedPlanStale() bool {
	return r.HasSavedPlan() && r.Case.State != nil && r.Case.State.Serial != r.Saved().Serial
}

// AfterFreshPlan reports whether a write began after the fresh plan was made.
func (r *Run) AfterFreshPlan(w *Write) bool {
	return !r.Fresh.Timestamp.IsZero() && w.Start.After(r.Fresh.Timestamp.Add(startSlack))
}

// Rehearsal returns the rehearsal of the imports, if one was planned on this version of the state.
func (r *Run) Rehearsal() *model.Rehearsal {
	if x := r.Case.Rehearsal; x != nil && r.Case.State != nil && x.State == r.Case.State.Stamp {
		return x
	}
	return nil
}

// Rehearsed returns what the rehearsal made of an object's import. Its Result is empty if it was not rehearsed.
func (r *Run) Rehearsed(o *Object) model.RehearsedImport {
	if x := r.Rehearsal(); x != nil && x.Error == "" {
		for _, result := range x.Imports {
			if result.To == o.Address && result.ID == o.ImportID() {
				return result
			}
		}
	}
	return model.RehearsedImport{}
}

// RerunMode returns the flags that the rerun needs: the run's own, less each -replace that has been done.
func (r *Run) RerunMode() model.Mode {
	mode := r.Case.Mode()
	mode.Replaces = slices.DeleteFunc(slices.Clone(mode.Replaces), func(address string) bool {
		o := r.At(model.Slot{Address: model.Address(address)})
		return o != nil && (o.OldDestroyed || o.Action.Creates() && !o.Predecessor)
	})
	return mode
}
