package rules

import (
	"slices"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
)

// What shows that the fresh plan does not follow from the state and Azure as they are.
const (
	LeftOutOfPlan    facts.Clue = "left_out_of_plan"
	CreatesRecorded  facts.Clue = "creates_recorded"
	FoundUnrecorded  facts.Clue = "found_unrecorded"
	ReplacesAgain    facts.Clue = "replaces_again"
	UpdateNotShown   facts.Clue = "update_not_shown"
	WrittenAfterPlan facts.Clue = "written_after_plan"
	RefreshSawGone   facts.Clue = "refresh_saw_gone"
	RefreshSawChange facts.Clue = "refresh_saw_change"
)

var planRules = []*Rule{{
	ID: "new_plan_approved", Need: Step, Remedy: PlanAgain, Runbook: "rerun",
	Doc: "Retry runs the old commit with the old variables. It would not apply the plan that was approved since.",
	Run: func(r *facts.Run) []Finding {
		if r.Amended == nil || r.Approved == nil {
			return nil
		}
		return when(slices.ContainsFunc(r.Amended.Changes, func(ch model.Change) bool {
			fromLog := r.Approved.Printed != "" && ch.Action == model.Update
			return !fromLog && !r.OriginallyApproved(r.Amended, &ch)
		}), facts.ByStatement(r.Approval))
	},
}, {
	ID: "fresh_plan_mismatch", Need: Step, Remedy: PlanAgain, Gate: model.GateFreshPlan, Runbook: "rerun",
	Doc: "A plan of another state or configuration does not show what a rerun would do.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		if r.Fresh == nil || !r.HasState() {
			return nil
		}
		return each(facts.Detail{Clue: freshPlanMismatch(r, o)})
	},
}, {
	ID: "fresh_plan_outdated", Need: Step, Remedy: PlanAgain, Gate: model.GateFreshPlan, Runbook: "rerun",
	Doc: "The object has changed since the fresh plan was made. The next plan may undo that change.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		if o.Fresh.Get() == nil || !r.HasState() {
			return nil
		}
		return each(outdated(r, o))
	},
}}

func freshPlanMismatch(r *facts.Run, o *facts.Object) facts.Clue {
	recorded := o.InState() && !o.RefreshFoundGone()
	switch fresh := o.Fresh.Get(); {
	case fresh == nil:
		// A targeted plan leaves out the rest of the stack, and a new approval may drop a create.
		wanted := !o.InState() && o.Action.Creates() && (r.Amended == nil || o.Amended != nil)
		if wanted || recorded && (!r.Fresh.Partial || o.Action.Writes()) {
			return LeftOutOfPlan
		}
	case fresh.Action == model.Create && recorded:
		return CreatesRecorded
	case !o.InState() && !fresh.Before.IsNull() && fresh.ImportID == "":
		return FoundUnrecorded
	case fresh.Action.Destroys() && o.Action.Replaces() && !o.Predecessor && o.InState() && !o.Tainted():
		return ReplacesAgain
	case o.Action != model.Update && fresh.Action == model.Update && fresh.Before == fresh.After && fresh.BeforeSensitive == fresh.AfterSensitive:
		return UpdateNotShown
	}
	return ""
}

// outdated says what shows that the object is no longer as the fresh plan found it.
func outdated(r *facts.Run, o *facts.Object) facts.Detail {
	found := o.Fresh.Get().Before
	switch w := r.Overtaken(o); {
	case w != nil && r.AfterFreshPlan(w) && (w.Verb != model.VerbDelete || !found.IsNull()):
		return facts.Detail{Clue: WrittenAfterPlan, Write: w}
	case o.Drift == nil || found.IsNull():
	case o.RefreshFoundGone():
		return facts.Detail{Clue: RefreshSawGone}
	case o.Drift.Action == model.Update:
		unseen := slices.DeleteFunc(o.Changed(o.Drift.Before, o.Drift.After), func(name string) bool {
			return !found.Get(name).Same(o.Drift.Before.Get(name))
		})
		if len(unseen) > 0 {
			return facts.Detail{Clue: RefreshSawChange, Names: unseen}
		}
	}
	return facts.Detail{}
}
