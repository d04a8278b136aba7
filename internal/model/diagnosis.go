package model

import (
	"time"

	"tftriage/internal/base/shell"
)

// FormatVersion is the version of every JSON result.
const FormatVersion = 1

// Verdict is the recommendation.
type Verdict string

// The verdicts.
const (
	VerdictRerun    Verdict = "rerun"
	VerdictImport   Verdict = "import"
	VerdictRollback Verdict = "rollback"
	VerdictEscalate Verdict = "escalate"
	VerdictWait     Verdict = "wait"
)

// Diagnosis is the answer to "can I press Retry, and if not, what do I do?".
type Diagnosis struct {
	FormatVersion int     `json:"format_version"`
	Verdict       Verdict `json:"verdict"`
	SafeToRerun   bool    `json:"safe_to_rerun"`
	Headline      string  `json:"headline"`
	// Answer is the words in capitals that the headline begins with, such as DO NOT RETRY.
	Answer string `json:"answer" redact:"constant"`
	// Provisional is true before the plans are in. Such a diagnosis is never safe.
	Provisional bool `json:"provisional"`
	// Alerts must be read before anything is done: lost data, a break-glass run.
	Alerts []string `json:"alerts"`
	// Reasons says why this verdict; Rejected, why not each of the others.
	Reasons     []string    `json:"reasons"`
	Rejected    []Rejection `json:"rejected"`
	LookAgainAt time.Time   `json:"look_again_at,omitzero"`

	Gates []Gate `json:"gates"`
	// Rows are in order, worst first.
	Rows []Row `json:"rows"`
	// Imports is empty unless the verdict is import.
	Imports []Import `json:"imports"`
	// Steps is what to do now. Plan is the whole route, for every object.
	Steps []Step `json:"steps"`
	Plan  []Step `json:"plan"`
	// Findings holds what each rule found, and each obligation that is open.
	Findings []Finding `json:"findings"`
	Proof    Proof     `json:"proof"`
	// Needs holds all the input that only the user can supply, such as a sign-in or a variable.
	Needs []Gap `json:"needs"`
	// Progress is "recovered" once verify has passed. The verdict stays that of the incident.
	Progress Progress `json:"status" redact:"constant"`
	// AsOf is when the evidence was read; for a folder filled by hand, the newest time in it.
	AsOf time.Time `json:"as_of,omitzero"`
	// Used lists the files that the diagnosis rests on, each with its role.
	Used []File `json:"used_files"`

	Case    string  `json:"case,omitempty"`
	Context Context `json:"context"`
	// Shell is the shell that the commands are written for.
	Shell      shell.Kind  `json:"-" redact:"constant"`
	Usage      Usage       `json:"usage,omitzero"`
	Timeline   []Span      `json:"timeline"`
	Statements []Statement `json:"statements"`
	Gaps       []Gap       `json:"gaps"`
	// Unrecognised lists the files of the case that were left alone.
	Unrecognised []string `json:"unrecognised_files,omitempty"`
}

// Progress is how far an incident has come.
type Progress string

// The stages of an incident.
const (
	Open      Progress = "open"
	Recovered Progress = "recovered"
)

// Rejection says why a verdict was not given.
type Rejection struct {
	Verdict Verdict `json:"verdict"`
	Why     string  `json:"why"`
}

// Status is the state of a gate or a signal.
type Status string

// The statuses.
const (
	Unknown Status = "unknown"
	Pass    Status = "pass"
	Fail    Status = "fail"
)

// Gate is a condition for acting on the verdict.
type Gate struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Label is the gate in a few words, worded for its status.
	Label    string   `json:"label"`
	Evidence []string `json:"evidence"`
	// Settle says what would decide a gate that is unknown.
	Settle string `json:"settle,omitempty"`
}

// The gates of a diagnosis.
const (
	GateWriter     = "no_active_writer"
	GateContext    = "context_matches"
	GateEvidence   = "evidence_complete"
	GateOwnership  = "ownership_clear"
	GateCause      = "cause_cleared"
	GateFreshPlan  = "fresh_plan_expected"
	GatePostImport = "post_import_plan_reviewed"
	GateReverse    = "reverse_plan_understood"
	GateValidation = "validation_ready"
)

// Import is one import block.
type Import struct {
	To Address `json:"to"`
	ID string  `json:"id"`
	// Evidence is one line on why the object is this run's.
	Evidence string `json:"evidence,omitempty"`
	// Workspace is set where several workspaces share the code. The block must then act in this one alone.
	Workspace string `json:"workspace,omitempty" redact:"id"`
	// IgnoreChanges names the arguments that the import resets. Without ignore_changes for them, the plan replaces the object.
	IgnoreChanges []string `json:"ignore_changes,omitempty" redact:"constant"`
}

// Span is one bar of the timeline.
type Span struct {
	// Azure is false for an operation in Terraform's log.
	Azure bool `json:"azure"`
	// Label is the address or, for a write that belongs to no row, the resource's name.
	Label   string  `json:"label"`
	Action  string  `json:"action"`
	Outcome Outcome `json:"outcome"`
	// Start and End are zero where nothing gives the time.
	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end,omitzero"`
	// Estimated is true where the times come from durations in a log without timestamps.
	Estimated bool   `json:"estimated,omitempty"`
	Caller    string `json:"caller,omitempty"`
	// Foreign is true of a write that is not this run's.
	Foreign bool `json:"foreign,omitempty"`
}
