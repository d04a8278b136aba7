package rules

import (
	"slices"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/plancheck"
)

// What shows that the fresh plan does not follow from the state and Azure as they are.
const (
	LeftOutOfPlan     facts.Clue = "left_out_of_plan"
	CreatesRecorded   facts.Clue = "creates_recorded"
	FoundUnrecorded   facts.Clue = "found_unrecorded"
	ReplacesAgain     facts.Clue = "replaces_again"
	UpdateNotShown    facts.Clue = "update_not_shown"
	WrittenAfterPlan  facts.Clue = "written_after_plan"
	OtherWriteRunning facts.Clue = "other_write_running"
	RefreshSawGone    facts.Clue = "refresh_saw_gone"
	RefreshSawChange  facts.Clue = "refresh_saw_change"
)

var planRules = []*Rule{{
	ID: "unapproved_change", Remedy: AskAuthor, Gate: model.GateFreshPlan, Runbook: "escalate",
	Doc: "A rerun applies the fresh plan, and nobody has reviewed what is new in it.",
	Run: func(r *facts.Run) (found []Finding) {
		if r.Fresh == nil || r.Case.Plan == nil || len(r.WrongState) > 0 {
			return nil
		}
		for _, d := range plancheck.Deviations(r.Case.Plan, r.Fresh) {
			f := Finding{Object: r.At(d.Slot), Need: Approval, Detail: facts.Detail{Text: d.Reason}}
			if d.Rule == plancheck.RuleUnapprovedDestroy {
				if r.WorthKeeping(f.Object) && f.Object.FreshAction().Replaces() {
					continue
				}
				f.Need = Escalation
			}
			found = append(found, f)
		}
		return found
	},
}, {
	ID: "destroy_without_plan", Need: Escalation, Remedy: AskAuthor, Runbook: "escalate",
	Doc: "Nothing shows that anyone meant to destroy the object.",
	Object: func(_ *facts.Run, o *facts.Object) []Finding {
		return holds(!o.Approved.IsKnown() && o.FreshAction().Destroys() && o.Last(model.Delete) == nil && (!o.Tainted() || !o.Touched()))
	},
}, {
	ID: "fresh_plan_mismatch", Need: Step, Remedy: PlanAgain, Gate: model.GateFreshPlan, Runbook: "rerun",
	Doc: "A plan of another state or configuration does not show what a rerun would do.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		if r.Fresh == nil || !r.HasState() {
			return nil
		}
		return each(facts.Detail{Clue: freshPlanMismatch(o)})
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

func freshPlanMismatch(o *facts.Object) facts.Clue {
	recorded := o.InState() && !o.RefreshFoundGone()
	switch fresh := o.Fresh.Get(); {
	case fresh == nil:
		if recorded || !o.InState() && o.Action.Creates() {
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
	switch w := r.LastByOthers(o); {
	case w != nil && r.AfterFreshPlan(w):
		return facts.Detail{Clue: WrittenAfterPlan, Write: w}
	case o.Action.Writes() && r.MayStillRun(w):
		return facts.Detail{Clue: OtherWriteRunning, Write: w}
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
