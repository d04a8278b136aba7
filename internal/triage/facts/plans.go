package facts

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/triage/plancheck"
)

// Why the fresh plan is no evidence of what a rerun would do.
const (
	NoFreshPlan      Clue = "no_fresh_plan"
	FreshPlanErrored Clue = "fresh_plan_errored"
	FreshPlanMode    Clue = "fresh_plan_in_other_mode"
	FreshPlanTooOld  Clue = "fresh_plan_too_old"
)

// choosePlans settles which plan was approved, and which shows what a rerun would do.
func (r *Run) choosePlans() {
	c := r.Case
	r.Approved, r.freshIDs = cmp.Or(c.Plan, cmp.Or(c.Log, &model.ApplyLog{}).Plan), r.ids
	if r.Approved != nil {
		r.original = plancheck.NewStandard(r.Approved)
	}
	r.standard = r.original
	if st := r.Statement(model.Approved, ""); st != nil && c.Amended != nil {
		r.Amended, r.Approval, r.standard = c.Amended, st, plancheck.NewStandard(c.Amended)
	}
	if r.Fresh == nil {
		if r.FreshFlaw = r.flawOf(c.Replan); r.FreshFlaw == "" {
			r.Fresh = c.Replan
		}
		if r.Amended != nil && r.flawOf(r.Amended) == "" && (r.Fresh == nil || r.Amended.Timestamp.After(r.Fresh.Timestamp)) {
			r.Fresh, r.FreshFlaw = r.Amended, ""
		}
	}
	if r.Amended != nil && r.Fresh != nil {
		// A new plan may have other names than the run had.
		later := *c
		later.Plan, later.Replan = r.Fresh, nil
		r.freshIDs = resid.NewResolver(&later)
	}
}

func (r *Run) flawOf(p *model.Plan) Clue {
	switch {
	case p == nil:
		return NoFreshPlan
	case p.Errored:
		return FreshPlanErrored
	case !plancheck.InMode(p, r.Case.Mode()):
		return FreshPlanMode
	case r.predatesFailure(p):
		return FreshPlanTooOld
	}
	return ""
}

// Baseline returns the plan that a rerun is held to: the amended one, or else the approved one. It may be nil.
func (r *Run) Baseline() *model.Plan { return cmp.Or(r.Amended, r.Approved) }

// Judge holds a change of a later plan to the baseline, which must exist.
func (r *Run) Judge(later *model.Plan, ch *model.Change) plancheck.Judgement {
	return r.standard.Judge(later, ch)
}

// JudgeByOriginal is Judge with the run's own plan, which must exist, as the standard.
func (r *Run) JudgeByOriginal(later *model.Plan, ch *model.Change) plancheck.Judgement {
	return r.original.Judge(later, ch)
}

// OriginallyApproved reports whether the run's own plan, as opposed to an amended one, covers a change of a later plan.
func (r *Run) OriginallyApproved(later *model.Plan, ch *model.Change) bool {
	return r.original != nil && r.original.Judge(later, ch).Fit >= plancheck.Remains
}

// FreshTarget returns the object that the fresh plan creates at an address.
func (r *Run) FreshTarget(o *Object) resid.Target {
	if o.Unrecorded && r.Amended == nil {
		return o.Target
	}
	return r.freshIDs.Planned(o.Address)
}

// SteersClear reports whether a newly approved plan no longer wants the object that the run meant to create.
func (r *Run) SteersClear(o *Object) bool {
	if r.Amended == nil || r.Fresh == nil || !o.Unrecorded {
		return false
	}
	fresh := o.Fresh.value
	return fresh == nil || fresh.Action.Creates() && !fresh.Importing && r.FreshTarget(o).ImportID != "" && !strings.EqualFold(r.FreshTarget(o).ImportID, o.ImportID())
}

func (r *Run) predatesFailure(p *model.Plan) bool {
	return !p.Timestamp.IsZero() && (r.Case.Plan != nil && !p.Timestamp.After(r.Case.Plan.Timestamp) ||
		!r.End.IsZero() && p.Timestamp.Before(r.End.Add(-startSlack)))
}

// PlanMayFollowRun reports whether the saved plan is younger than the run's error. A log with no times
// cannot date the run, but the Activity Log has the error, and has nothing for that object since the plan.
func (r *Run) PlanMayFollowRun() bool {
	if r.Case.Plan == nil || r.Case.Log == nil || !r.Case.Log.Start.IsZero() || r.Case.Context.PlanHash != "" {
		return false
	}
	planned := r.Case.Plan.Timestamp.Add(-startSlack)
	return slices.ContainsFunc(r.Objects, func(o *Object) bool {
		same := LastWrite(o.Writes.value, func(w *Write) bool {
			return o.Failure != nil && w.ErrorCode != "" && strings.EqualFold(w.ErrorCode, o.Failure.AzureCode)
		})
		return same != nil && same.Start.Before(planned) && r.Settled()
	})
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

// findRehearsal accepts the case's rehearsal if it was planned on this version of the state, with all the imports that are needed now.
func (r *Run) findRehearsal() {
	x := r.Case.Rehearsal
	if x == nil || r.Case.State == nil || x.State != r.Case.State.Stamp {
		return
	}
	results := map[model.Address]model.RehearsedImport{}
	for _, result := range x.Imports {
		results[result.To] = result
	}
	importable := r.Where(r.Importable)
	if len(importable) == 0 || slices.ContainsFunc(importable, func(o *Object) bool { return results[o.Address].ID != o.ImportID() }) {
		return
	}
	if r.Rehearsal = x; x.Error == "" {
		r.rehearsed = results
	}
}

// Rehearsed returns what the rehearsal made of an object's import. Its Result is empty if the import was not rehearsed.
func (r *Run) Rehearsed(o *Object) model.RehearsedImport {
	if x := r.rehearsed[o.Address]; x.Result != "" && r.Importable(o) {
		return x
	}
	return model.RehearsedImport{}
}

// RerunMode returns the flags that the rerun needs. They are the run's own, without each -replace that
// has been done, and with one for each approved replace that no plan would make by itself any more.
func (r *Run) RerunMode() model.Mode {
	mode := r.Case.Mode()
	if r.Amended != nil {
		mode.Replaces = r.Amended.Mode().Replaces
	}
	requested := mode.Replaces
	mode.Replaces = nil
	for _, o := range r.Objects {
		asked := slices.Contains(requested, string(o.Address)) && o.Deposed == ""
		if asked && (o.ReplacePending() || !o.Action.Creates() && o.InState()) || r.Amended == nil && o.ReplaceDropped() {
			mode.Replaces = append(mode.Replaces, string(o.Address))
		}
	}
	return mode
}

// ReplacePending reports whether an approved replace has not begun to take effect.
func (o *Object) ReplacePending() bool { return o.Predecessor && !o.OldDestroyed && !o.Is(Orphan) }

// ReplaceDropped reports whether the fresh plan keeps an object that the approved plan was to replace.
func (o *Object) ReplaceDropped() bool {
	return o.ReplacePending() && (o.FreshAction() == model.NoOp || o.FreshAction() == model.Update)
}

// ApprovedAt returns when the baseline was planned or, where that is not known, when the run began.
func (r *Run) ApprovedAt() time.Time {
	return cmp.Or(cmp.Or(r.Baseline(), &model.Plan{}).Timestamp, r.Start)
}

// LongestApproval is how long before the run a plan with no time is taken to have been made, at most.
const LongestApproval = 7 * 24 * time.Hour

// EarliestTime returns when a plan was made. One from a log with no times may have waited days for its approval.
func (r *Run) EarliestTime(p *model.Plan) time.Time {
	if p == nil || !p.Timestamp.IsZero() || r.Start.IsZero() {
		return cmp.Or(cmp.Or(p, &model.Plan{}).Timestamp, r.Start)
	}
	return r.Start.Add(-LongestApproval)
}

// Newer reports whether a time of Azure's is later than one of the runner's. A plan's time is cut to the second.
func (r *Run) Newer(azure, runner time.Time) bool {
	return azure.After(runner.Add(time.Second + r.late))
}

// DependsOnCreate reports whether an object depends on a block that the fresh plan creates.
func (r *Run) DependsOnCreate(o *Object) bool {
	return slices.ContainsFunc(r.Objects, func(other *Object) bool {
		return other.FreshAction().Creates() && !other.StateOnly() && slices.Contains(o.DependsOn, other.Address.Block())
	})
}
