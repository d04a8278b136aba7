package model

import "time"

// Finding is one objection to a plan.
type Finding struct {
	Slot
	// Rule is a stable name, such as unapproved_action.
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
}

// Check is the result of gating a recovery plan against the decision.
type Check struct {
	At     time.Time `json:"at"`
	Plan   string    `json:"plan"`
	Passed bool      `json:"passed"`
	// FullPlanOwed is true after a -target plan passed as an exception.
	FullPlanOwed bool      `json:"full_plan_owed,omitempty"`
	Findings     []Finding `json:"findings"`
}

// Verification is the result of asking, after the recovery, whether it converged.
type Verification struct {
	At     time.Time `json:"at"`
	Passed bool      `json:"passed"`
	Gates  []Gate    `json:"gates"`
}
