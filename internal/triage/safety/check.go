package safety

import (
	"slices"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
)

// Objections is what the proof holds against applying a given plan.
type Objections struct {
	// Decision is the verdict on the incident, apart from what this plan does.
	*Decision
	// Blocking findings forbid the apply. Open ones do not, but the reader must know of them.
	Blocking, Open rules.Findings
}

// Check runs the proof on a run whose fresh plan is the plan to check. live is true if the lock was read just now.
func Check(r *facts.Run, live bool) Objections {
	ofPlan := func(o *Obligation) bool { return o.For == Rerun && o.Gate != model.GateCause }
	o := Objections{Decision: Decide(r, rules.All(), slices.DeleteFunc(All(), ofPlan))}
	if !o.Undoing() {
		o.Blocking = Prove(r, slices.DeleteFunc(All(), func(o *Obligation) bool { return !ofPlan(o) })).Open()
	}
	for _, f := range o.Findings.Needing(rules.Step, rules.Correction) {
		switch {
		case f.Clue == PlansNotRun, f.Rule.Gate == model.GateFreshPlan && f.Clue != rules.WrittenAfterPlan:
			// The given plan stands in for the collection's own, and has its own check of the state that it was made on.
		case f.Remedy == rules.Unlock && live, o.blocks(f):
			o.Blocking = append(o.Blocking, f)
		case f.Rule.Gate != "" && f.Remedy != rules.Rehearse:
			o.Open = append(o.Open, f)
		}
	}
	return o
}

// blocks reports whether a finding that keeps a rerun from being safe also forbids this plan. A lock or a cause that
// the case shows does not: a person may have cleared it since, and an apply that meets it again changes nothing.
func (o Objections) blocks(f rules.Finding) bool {
	switch f.Remedy {
	case rules.MendFile, rules.NameSubscription, rules.RunScript, rules.RemoveOrphan, rules.PlanAgain:
		return !o.Undoing() && f.Clue != facts.Stated
	case rules.GetSource:
		return f.Source == model.SourceActivity || f.Source == model.SourceReality
	default:
		return false
	}
}
