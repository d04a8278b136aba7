package rules

import "tftriage/internal/model"

// Need is what a finding asks of the verdict. The greatest need of a case decides its verdict.
type Need int

const (
	// Nothing is the need of an obligation that is closed.
	Nothing Need = iota + 1
	// Notice is for what the reader must know, though it changes no advice.
	Notice
	// Step keeps the verdict, which is not safe until a named step has been taken.
	Step
	// Correction is like Step, for a setting that the evidence shows to be wrong.
	Correction
	// Approval escalates a rerun that would do what nobody approved.
	Approval
	// Evidence escalates a case that nothing else decides.
	Evidence
	// Import is for an object of this run that the state lacks.
	Import
	// Delete is for an object that this run left Failed and unrecorded.
	Delete
	// Revert is for a change that has hurt the service.
	Revert
	// Choice escalates a revert or a delete that would do harm of its own.
	Choice
	// Wait is for what time will settle.
	Wait
	// Escalation is for what needs a person's judgement before anything else happens.
	Escalation
)

var needs = map[Need]struct {
	name    string
	verdict model.Verdict
}{
	Nothing: {"nothing", model.VerdictRerun}, Notice: {"notice", model.VerdictRerun},
	Step: {"step", model.VerdictRerun}, Correction: {"correction", model.VerdictRerun},
	Approval: {"approval", model.VerdictEscalate}, Evidence: {"evidence", model.VerdictEscalate},
	Import: {"import", model.VerdictImport}, Delete: {"delete", model.VerdictRollback}, Revert: {"revert", model.VerdictRollback},
	Choice: {"choice", model.VerdictEscalate}, Wait: {"wait", model.VerdictWait}, Escalation: {"escalation", model.VerdictEscalate},
}

func (n Need) String() string { return needs[n].name }

// Verdict returns the verdict of a case whose greatest need this is.
func (n Need) Verdict() model.Verdict { return needs[n].verdict }

// Contradicted reports whether evidence speaks against the gate, and is not merely missing.
func (n Need) Contradicted() bool {
	return n == Correction || n == Approval || n == Choice || n == Escalation
}

// Remedy names what settles a finding. Package recovery turns each into steps.
type Remedy string

// Remedies that get evidence.
const (
	GetSource       Remedy = "get_source"
	MendFile        Remedy = "mend_file"
	CollectAgain    Remedy = "collect_again"
	ConfirmContext  Remedy = "confirm_context"
	ConfirmDead     Remedy = "confirm_job_dead"
	ConfirmUnlocked Remedy = "confirm_unlocked"
	NameProbe       Remedy = "name_probe"
	Rehearse        Remedy = "rehearse"
	PlanPrevious    Remedy = "plan_previous"
	LookAt          Remedy = "look_at"
	FindImpact      Remedy = "find_impact"
	LookAgain       Remedy = "wait"
)

// Remedies that prepare a rerun, or take its place.
const (
	RestoreContext Remedy = "restore_context"
	FixCause       Remedy = "fix_cause"
	Unlock         Remedy = "unlock"
	Untaint        Remedy = "untaint"
	DeleteFailed   Remedy = "delete_failed"
	RecoverDeleted Remedy = "recover_deleted"
	RefreshState   Remedy = "refresh_state"
	ImportIt       Remedy = "import"
	RevertChange   Remedy = "revert"
	PlanAgain      Remedy = "plan"
)

// Remedies that need a person's judgement.
const (
	FindState     Remedy = "find_state"
	AskLockHolder Remedy = "ask_lock_holder"
	AskWriter     Remedy = "ask_writer"
	PushState     Remedy = "push_state"
	RescueState   Remedy = "rescue_state"
	RestoreData   Remedy = "restore_data"
	AskOwner      Remedy = "ask_owner"
	AskAuthor     Remedy = "ask_author"
	ChooseValues  Remedy = "choose_values"
	ChooseWayBack Remedy = "choose_way_back"
	Repair        Remedy = "repair"
	SetValues     Remedy = "set_values"
	MoveAside     Remedy = "move_aside"
	Forget        Remedy = "forget"
)
