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
	obligations := slices.DeleteFunc(All(), func(o *Obligation) bool { return !ofPlan(o) })
	if o.Undoing() {
		obligations = append(slices.DeleteFunc(obligations, func(o *Obligation) bool { return o.ID != "destroys_no_foreign_child" }),
			&Obligation{Rule: rules.Rule{ID: "change_is_approved", Object: revertKeepsEdits}})
	}
	o.Blocking = Prove(r, obligations).Open()
	// An import or a delete outranks missing evidence in the verdict, but does not settle it.
	for _, f := range o.Findings.Needing(rules.Evidence) {
		if o.Need > rules.Evidence && !o.Undoing() && f.Object != nil && f.Object.FreshAction().Writes() {
			o.Blocking = append(o.Blocking, f)
		}
	}
	for _, f := range o.Findings.Needing(rules.Step, rules.Correction) {
		switch {
		case f.Clue == rules.RefreshSawChange && f.Object.FreshAction().Writes() && !o.Undoing():
			// The plan is older than a change in Azure, or was made with -refresh=false.
			o.Blocking = append(o.Blocking, f)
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
	case rules.MendFile, rules.NameSubscription, rules.RunScript, rules.SetValues, rules.RemoveOrphan, rules.PlanAgain:
		return !o.Undoing() && f.Clue != facts.Stated
	case rules.GetSource:
		return f.Source == model.SourceActivity || f.Source == model.SourceReality
	default:
		return false
	}
}

// revertKeepsEdits objects where a revert also sets back a value that someone else changed, and the run did not.
func revertKeepsEdits(r *facts.Run, o *facts.Object) result {
	if edited := r.OtherEdits(o); len(edited) > 0 {
		return undoes(r, o, edited)
	}
	return nil
}
