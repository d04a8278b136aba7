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

// Remedies that the user's input or statement supplies.
const (
	// SupplyInput is for a Gap with Input set, such as a sign-in or a variable.
	SupplyInput Remedy = "supply_input"
	// NameSubscription is for an object that was looked for in a subscription that the run may not have used.
	NameSubscription Remedy = "name_subscription"
	// ApprovePlan is for a fresh plan that no earlier approval can vouch for.
	ApprovePlan Remedy = "approve_plan"
	// AllowScript is for a provisioner, run command or action that may have run, and that the rerun runs again.
	AllowScript Remedy = "allow_script"
	// RunScript is for a provisioner or action that was approved, and that no plan will run.
	RunScript Remedy = "run_script"
	// ListChildren is for a Failed object whose children must be listed before it is deleted.
	ListChildren Remedy = "list_children"
	// IgnoreChanges is for an import that resets the arguments in Names, so that the block needs ignore_changes.
	IgnoreChanges Remedy = "ignore_changes"
	// RemoveOrphan is for an object of this run that cannot be imported, such as an application's password.
	RemoveOrphan Remedy = "remove_orphan"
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

	// AskChanger is for someone's change that the rerun would undo, or their object that it would destroy.
	AskChanger Remedy = "ask_changer"
	// WeighDelete is for a Failed object that may hold more than its failed create put there.
	WeighDelete Remedy = "weigh_delete"
	// RenameNew is for a create that would collide with an object that the same plan keeps until later.
	RenameNew Remedy = "rename_new"
	// RestoreParent is for a create whose parent does not exist, and is not made by the plan.
	RestoreParent Remedy = "restore_parent"
	Forget        Remedy = "forget"
)
