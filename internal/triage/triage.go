// Package triage turns a case into a diagnosis. It only wires the stages together:
// facts, then rules and the proof, then the recovery's steps, then their wording.
//
// It is a pure function, with no network, clock, disk or subprocess. So a live
// run, a replayed bundle and a test give the same answer. No result is masked.
package triage

import (
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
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

// VerifyScope returns what the collection for Verify must ask Azure about.
func VerifyScope(c *model.Case, _ *model.Diagnosis) (addresses []model.Address, azureIDs []string) {
	return safety.VerifyScope(facts.Build(c))
}

// Verify asks whether the recovery of the incident c converged. after is a new collection of the stack as it is now.
func Verify(c *model.Case, _ *model.Diagnosis, after *model.Case) *model.Verification {
	now := *after
	now.Statements = c.Statements
	return wording.Verification(safety.Verify(decide(c), facts.Build(&now)), after)
}
