package rules

import (
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
)

var impactRules = []*Rule{{
	ID: "revert_does_harm", Need: Choice, Remedy: ChooseWayBack, Gate: model.GateReverse, Runbook: "rollback",
	Doc: "A rollback is a change too. This one loses data, or reaches further than the change that it undoes.",
	Run: func(r *facts.Run) (found []Finding) {
		for i := 0; r.Reversal != nil && i < len(r.Reversal.Harms); i++ {
			harm := r.Reversal.Harms[i]
			found = append(found, Finding{Object: r.At(harm.Slot), Detail: facts.Detail{Text: harm.Reason}})
		}
		return found
	},
}, {
	ID: "change_hurt_service", Need: Revert, Remedy: RevertChange, Runbook: "rollback",
	Doc:    "Finishing the change would leave the service broken.",
	Object: func(_ *facts.Run, o *facts.Object) []Finding { return each(o.Impact...) },
}, {
	ID: "unexplained_trouble", Need: Step, Remedy: FindImpact, Runbook: "rollback",
	Doc: "The service is failing and nothing shows why. Another apply could make it worse.",
	Run: func(r *facts.Run) []Finding { return each(r.Untied...) },
}}
