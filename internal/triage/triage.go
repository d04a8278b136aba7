// Package triage turns a case into a diagnosis. It only wires the stages together:
// facts, then rules and the proof, then the recovery's steps, then their wording.
//
// It is a pure function, with no network, clock, disk or subprocess. So a live
// run, a replayed bundle and a test give the same answer. No result is masked.
package triage

import (
	"cmp"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/plancheck"
	"tftriage/internal/triage/recovery"
	"tftriage/internal/triage/rules"
	"tftriage/internal/triage/safety"
	"tftriage/internal/triage/wording"
)

func decide(c *model.Case) *safety.Decision {
	return safety.Decide(facts.Build(c), rules.All(), safety.All())
}

// Analyse diagnoses a case.
func Analyse(c *model.Case) *model.Diagnosis {
	d := decide(c)
	return wording.Diagnosis(d, recovery.Build(d))
}

// Check gates a recovery plan: it runs the proof with that plan as the fresh plan.
// now is a new collection of the lock, the state and the plan's objects, or nil to use the case's own.
// It is c itself if the case was collected just now, so that a lock in it is still held.
func Check(c, now *model.Case, p *model.Plan, targetReason string) *model.Check {
	current := *c
	if now != nil && now != c {
		current = facts.Updated(c, now)
	}
	if now != nil {
		current.Rehearsal = nil // with live evidence, the plan to check stands in for it
	}
	current.Replan = cmp.Or(c.Replan, p)
	o := safety.Check(facts.BuildWith(&current, p), now != nil)
	return plancheck.Gate(&current, wording.Diagnosis(o.Decision, recovery.Build(o.Decision)), p, wording.Unproven(o), targetReason)
}

// Preflight looks for what would break the apply of now.Plan, which has not begun.
func Preflight(now *model.Case, config *model.Config) *model.Check {
	c := *now
	c.Log = &model.ApplyLog{Ended: true}
	r := facts.BuildWith(&c, c.Plan)
	return wording.BeforeApply(plancheck.Review(c.Plan, cmp.Or(config, c.Config)), r, safety.Prove(r, safety.BeforeApply()))
}

// Difference returns what a plan does beyond the plan that was approved, and each approved replace that it leaves out.
// With no such plan, that is all of it.
func Difference(c *model.Case, p *model.Plan) []model.Finding {
	unamended := *c
	unamended.Amended = nil
	r := facts.BuildWith(&unamended, p)
	return append(plancheck.Deviations(r.Approved, p), wording.Dropped(r.Where((*facts.Object).ReplaceDropped))...)
}

// VerifyScope returns what the collection for Verify must ask Azure about.
func VerifyScope(c *model.Case) (addresses []model.Address, azureIDs []string) {
	return safety.VerifyScope(facts.Build(c))
}

// Verify asks whether the recovery of the incident c converged. after is a new collection of the stack as it is now.
func Verify(c, after *model.Case) *model.Verification {
	now := *after
	now.Statements = c.Statements
	return wording.Verification(safety.Verify(decide(c), facts.Build(&now)), after)
}
