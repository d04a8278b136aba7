package model

import "time"

// Finding is one objection to a rerun or to a plan. Its address is empty where it is about the whole run or plan.
type Finding struct {
	Slot
	// Rule is a stable name, such as unapproved_action.
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
	// Need is what a diagnosis's finding asks of the verdict, such as import or wait.
	Need string `json:"need,omitempty" redact:"constant"`
}

// Tally counts what a plan does.
type Tally struct {
	Import  int `json:"import"`
	Create  int `json:"create"`
	Update  int `json:"update"`
	Replace int `json:"replace"`
	Delete  int `json:"delete"`
	Forget  int `json:"forget"`
}

// Check is the result of gating a recovery plan against the decision or, with
// no case, of reviewing any plan.
type Check struct {
	FormatVersion int       `json:"format_version"`
	At            time.Time `json:"at"`
	Plan          string    `json:"plan"`
	By            string    `json:"by,omitempty" redact:"label"`
	// Live is true where the lock, the state and the touched objects were read again.
	Live bool `json:"live,omitempty"`
	// Statements holds those that the recovery's branch carried.
	Statements []Statement `json:"statements,omitempty"`
	// Verdict is the decision that the plan was held to; "" with no case.
	Verdict  Verdict `json:"verdict,omitempty"`
	Passed   bool    `json:"passed"`
	Headline string  `json:"headline" redact:"prose"`
	Changes  Tally   `json:"changes"`
	// Findings block the plan. Warnings do not.
	Findings []Finding `json:"findings"`
	Warnings []Finding `json:"warnings"`
	// Unchecked says what the evidence could not show.
	Unchecked []string `json:"unchecked" redact:"prose"`

	// FullPlanOwed is true after a -target plan passed as an exception, for TargetReason.
	FullPlanOwed bool   `json:"full_plan_owed,omitempty"`
	TargetReason string `json:"target_reason,omitempty"`
	// Kept holds what the plan drops from the state on purpose, and leaves in Azure.
	Kept []Address `json:"kept,omitempty"`

	// Writes holds the addresses that the plan creates, updates or replaces.
	Writes []Address `json:"writes,omitempty"`

	// Blocks is HCL to add to the root module: moved and removed blocks.
	Blocks string   `json:"blocks,omitempty" redact:"command"`
	Stages []Commit `json:"stages,omitempty"`
	Next   []string `json:"next" redact:"prose"`
}

// Commit is one stage of a safer way to a risky plan's end, applied before the next.
type Commit struct {
	Stage     string    `json:"stage" redact:"id"`
	Text      string    `json:"text" redact:"prose"`
	Addresses []Address `json:"addresses"`
}

// Verification is the result of asking, after the recovery, whether it converged.
type Verification struct {
	FormatVersion int       `json:"format_version"`
	At            time.Time `json:"at"`
	By            string    `json:"by,omitempty" redact:"label"`
	// Writes holds Azure's writes since the failure.
	Writes []Span `json:"writes,omitempty"`
	// Passed is true only where every gate passes.
	Passed   bool   `json:"passed"`
	Headline string `json:"headline" redact:"prose"`
	// State is the stamp that was found.
	State Stamp  `json:"state,omitzero"`
	Gates []Gate `json:"gates"`
	// Unchecked says what nothing was there to show.
	Unchecked []string `json:"unchecked" redact:"prose"`
	Gaps      []Gap    `json:"gaps,omitempty"`
}

// The gates of a verification.
const (
	GateLineage   = "same_lineage"
	GateSerial    = "serial_advanced"
	GateUnlocked  = "no_lock"
	GateAddresses = "addresses_as_decided"
	GateOrphans   = "no_orphan"
	GateSettled   = "fresh_plan_empty"
	GateWork      = "approved_work_done"
	GateFullPlan  = "full_plan_followed"
	GateService   = "probes_pass"
)
