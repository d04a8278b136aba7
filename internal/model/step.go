package model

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
	StepApprove     StepKind = "approve_plan"
	StepPullRequest StepKind = "pull_request"
	StepResume      StepKind = "resume_pipelines"
)

// Step is one thing for a person to do, in the stack's folder.
type Step struct {
	// ID numbers the steps of a plan from 1. After holds the IDs of those that must come first.
	ID    int   `json:"id"`
	After []int `json:"after"`
	// Action says exactly what the step does. Kind is the family that it belongs to.
	Action string   `json:"action" redact:"constant"`
	Kind   StepKind `json:"kind"`
	Text   string   `json:"text"`
	// Command is a line for the diagnosis's shell, ready to paste. It is "" for a plain instruction.
	Command string `json:"command"`
	// Message is text to paste: to the person who is asked or, where it has several lines, into the configuration.
	Message string  `json:"message,omitempty"`
	Address Address `json:"address,omitempty"`
	Runbook string  `json:"runbook"`
	// Question is the yes-or-no question that the step asks, if it asks one.
	Question string `json:"question,omitempty" redact:"prose"`
	// Because names the rules whose findings call for the step.
	Because []string `json:"because,omitempty" redact:"constant"`
	// Objects holds every address that the step is about.
	Objects []Address `json:"objects,omitempty"`
	// File is the file that the step writes or reads, such as imports.tf or recovery.tfplan.
	File string `json:"file,omitempty" redact:"id"`
	// Records is the kind of statement that the step asks for, and Subject is that statement's subject.
	Records StatementKind `json:"records,omitempty"`
	Subject string        `json:"subject,omitempty" redact:"label"`
	// Later is true of a step that must wait for a new diagnosis. Such a step is in the plan only, and has no command.
	Later bool `json:"later,omitempty"`
	// InScript is true of a step that the recovery's script takes. Such a step is in the plan only, and has no command.
	InScript bool `json:"in_script,omitempty"`
	// Script is that script, on the step that opens the pull request.
	Script string `json:"script,omitempty" redact:"command"`
	// Done is true where the evidence shows that the step was taken.
	Done bool `json:"done,omitempty"`
}
