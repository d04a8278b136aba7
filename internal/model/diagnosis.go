package model

import "time"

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
	Steps   []Step   `json:"steps"`

	Case       string      `json:"case,omitempty"`
	Context    Context     `json:"context"`
	Timeline   []Span      `json:"timeline"`
	Statements []Statement `json:"statements"`
	Gaps       []Gap       `json:"gaps"`
	// Unrecognised lists the files of the case that were left alone.
	Unrecognised []string `json:"unrecognised_files,omitempty"`
}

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
}

// StepKind lets a script tell steps apart.
type StepKind string

// The kinds of step.
const (
	StepSuspend     StepKind = "suspend_pipelines"
	StepCollect     StepKind = "collect_evidence"
	StepWait        StepKind = "wait"
	StepConfirmDead StepKind = "confirm_job_dead"
	StepConfirmFree StepKind = "confirm_unlocked"
	StepUnlock      StepKind = "unlock"
	StepFixCause    StepKind = "fix_cause"
	StepFixContext  StepKind = "fix_context"
	StepAsk         StepKind = "ask"
	StepBackup      StepKind = "back_up_state"
	StepReview      StepKind = "second_reviewer"
	StepPushState   StepKind = "push_state"
	StepRemoveState StepKind = "remove_from_state"
	StepMoveState   StepKind = "move_in_state"
	StepRefresh     StepKind = "refresh_state"
	StepUntaint     StepKind = "untaint"
	StepRecover     StepKind = "recover_soft_deleted"
	StepDelete      StepKind = "delete_failed"
	StepRepair      StepKind = "repair_failed"
	StepRestoreData StepKind = "restore_data"
	StepRevert      StepKind = "revert"
	StepImport      StepKind = "import"
	StepPlan        StepKind = "plan"
	StepCheck       StepKind = "check"
	StepApply       StepKind = "apply"
	StepVerify      StepKind = "verify"
	StepRetire      StepKind = "retire_imports"
	StepDiagnose    StepKind = "diagnose_again"
	StepShare       StepKind = "share_evidence"
	StepResume      StepKind = "resume_pipelines"
)

// Step is one thing for a person to do, in the stack's folder.
type Step struct {
	Kind StepKind `json:"kind"`
	Text string   `json:"text"`
	// Command is a POSIX shell line, ready to paste; "" for a plain instruction.
	Command string `json:"command"`
	// Message is text to paste: to the person who is asked or, where it has several lines, into the configuration.
	Message string  `json:"message,omitempty"`
	Address Address `json:"address,omitempty"`
	Runbook string  `json:"runbook"`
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
