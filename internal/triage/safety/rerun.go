package safety

import (
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
)

// Grounds and gaps for the cause and the fresh plan.
const (
	CauseStands       facts.Clue = "cause_stands"
	CauseNotKnown     facts.Clue = "cause_not_known"
	NoErrorAndNoEnd   facts.Clue = "no_error_and_no_end"
	TerraformFinished facts.Clue = "terraform_finished"
	FreshPlanUsable   facts.Clue = "fresh_plan_usable"
	NothingApproved   facts.Clue = "nothing_approved"
	PlanBeforeSteps   facts.Clue = "plan_before_steps"
)

var rerunObligations = []*Obligation{{
	For: Rerun, Claim: "A rerun would not meet the same error",
	Rule: rules.Rule{
		ID: "cause_cleared", Gate: model.GateCause, Runbook: "refused",
		Doc: "Each error is temporary, or the evidence or a statement shows that it is fixed.",
		Run: causesCleared,
	},
}, {
	For: Rerun, Claim: "The fresh plan shows what a rerun would do",
	Rule: rules.Rule{
		ID: "fresh_plan_usable", Gate: model.GateFreshPlan, Runbook: "rerun",
		Doc: "A whole plan was made after the failure, and ended without an error.",
		Run: freshPlanUsable,
	},
}}

func causesCleared(r *facts.Run) (entries result) {
	for _, c := range r.Causes {
		entry := shown(c.Cleared)[0]
		if !c.Cleared.Found() {
			entry = open(rules.Step, rules.FixCause, facts.Detail{Clue: CauseStands, Failure: c.Failure})[0]
		}
		entry.Object = c.Object
		entries = append(entries, entry)
	}
	switch log := r.Case.Log; {
	case log == nil:
		return append(entries, open(rules.Step, rules.GetSource, facts.Detail{Clue: CauseNotKnown, Source: model.SourceLog})...)
	case len(entries) > 0:
		return entries
	case log.Succeeded:
		return shown(clue(TerraformFinished))
	case r.JobDead() != nil:
		return shown(facts.ByStatement(r.JobDead()))
	}
	return open(rules.Step, rules.CollectAgain, clue(NoErrorAndNoEnd))
}

func freshPlanUsable(r *facts.Run) result {
	switch {
	case r.Fresh == nil:
		return open(rules.Step, rules.PlanAgain, clue(r.FreshFlaw))
	case r.Case.Plan == nil:
		return open(rules.Step, rules.GetSource, facts.Detail{Clue: NothingApproved, Source: model.SourcePlan})
	case len(r.Where(func(o *facts.Object) bool { return r.WorthKeeping(o) || o.Is(facts.NameHeld) })) > 0:
		return open(rules.Step, rules.PlanAgain, clue(PlanBeforeSteps))
	}
	return shown(facts.Detail{Clue: FreshPlanUsable, Count: len(r.Where(func(o *facts.Object) bool { return o.FreshAction().Writes() }))})
}
