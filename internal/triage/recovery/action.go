package recovery

import "tftriage/internal/triage/rules"

// Action says exactly what a step does. It is part of the JSON.
type Action string

// Actions that get evidence, or record what only a person knows.
const (
	SupplyInput      Action = "supply_input"
	NameSubscription Action = "name_subscription"
	MendFile         Action = "mend_file"
	CollectAgain     Action = "collect_again"
	ListChildren     Action = "list_children"
	NameProbe        Action = "name_probe"
	GetSource        Action = "get_source"
	ConfirmUnlocked  Action = "confirm_unlocked"
	ConfirmContext   Action = "confirm_context"
	ConfirmDead      Action = "confirm_job_dead"
	LookAt           Action = "look_at"
	FindImpact       Action = "find_impact"
	NameIdentity     Action = "name_identity"
	RecordCauseFixed Action = "record_cause_fixed"
	RecordOurs       Action = "record_ours"
	RecordHolderDead Action = "record_holder_dead"
	RecordStateLost  Action = "record_state_lost"
	Wait             Action = "wait"
	DiagnoseAgain    Action = "diagnose_again"
	PlanPrevious     Action = "plan_previous"
)

// Actions that lead to a converged stack.
const (
	Pause          Action = "pause_pipelines"
	RestoreContext Action = "restore_context"
	CompareCode    Action = "compare_code"
	FixCause       Action = "fix_cause"
	FindCause      Action = "find_cause"
	AllowScript    Action = "allow_script"
	RunScript      Action = "run_script"
	IgnoreChanges  Action = "ignore_changes"
	RemoveOrphan   Action = "remove_orphan"
	Unlock         Action = "unlock"
	Untaint        Action = "untaint"
	DeleteFailed   Action = "delete_failed"
	RecoverDeleted Action = "recover_deleted"
	RefreshState   Action = "refresh_state"
	Revert         Action = "revert"
	MindRevert     Action = "mind_revert"
	KeepObjects    Action = "keep_objects"
	AskAboutOrphan Action = "ask_about_orphan"
	Import         Action = "import"
	Plan           Action = "plan"
	PlanAndApprove Action = "plan_and_approve"
	Approve        Action = "approve_plan"
	Check          Action = "check"
	Apply          Action = "apply"
	Verify         Action = "verify"
	RemoveImports  Action = "remove_imports"
	Resume         Action = "resume_pipelines"
)

// Actions of a recovery that a pipeline applies.
const (
	OpenPullRequest Action = "open_pull_request"
	StartRun        Action = "start_run"
	RunRecoveryJob  Action = "run_recovery_job"
	RemoveProposal  Action = "remove_recovery_files"
)

// Actions of an escalation.
const (
	AskIfOurs      Action = "ask_if_ours"
	AskChanger     Action = "ask_changer"
	WeighDelete    Action = "weigh_delete"
	AcceptLoss     Action = "accept_loss"
	RenameNew      Action = "rename_new"
	RestoreParent  Action = "restore_parent"
	FindState      Action = "find_state"
	AskPipeline    Action = "ask_pipeline_owner"
	AskLockHolder  Action = "ask_lock_holder"
	AskWriter      Action = "ask_writer"
	AskOwner       Action = "ask_owner"
	AskAuthor      Action = "ask_author"
	AskStackOwner  Action = "ask_stack_owner"
	AskWayBack     Action = "ask_way_back"
	AskValues      Action = "ask_values"
	AskToRepair    Action = "ask_to_repair"
	SetValues      Action = "set_values"
	Repair         Action = "repair"
	RestoreData    Action = "restore_data"
	TellDataOwner  Action = "tell_data_owner"
	RescueState    Action = "rescue_state"
	FixStateAccess Action = "fix_state_access"
	BackUpState    Action = "back_up_state"
	GetReview      Action = "get_review"
	PushState      Action = "push_state"
	MoveAside      Action = "move_aside"
	Forget         Action = "forget"
	Share          Action = "share_evidence"
)

// actions lists, in order, what settles a finding with each remedy.
// A remedy that is missing here is settled by the evidence steps, or by those that every recovery ends with.
var actions = map[rules.Remedy][]Action{
	rules.LookAt:         {LookAt},
	rules.FindImpact:     {FindImpact},
	rules.NameProbe:      {NameProbe},
	rules.ListChildren:   {ListChildren},
	rules.AllowScript:    {AllowScript},
	rules.RunScript:      {RunScript},
	rules.IgnoreChanges:  {IgnoreChanges},
	rules.RemoveOrphan:   {RemoveOrphan},
	rules.AskChanger:     {AskChanger},
	rules.WeighDelete:    {WeighDelete, AcceptLoss},
	rules.RenameNew:      {RenameNew},
	rules.RestoreParent:  {RestoreParent},
	rules.FixCause:       {FixCause},
	rules.Unlock:         {Unlock},
	rules.Untaint:        {Untaint},
	rules.DeleteFailed:   {DeleteFailed},
	rules.RecoverDeleted: {RecoverDeleted},
	rules.RefreshState:   {RefreshState},
	rules.ImportIt:       {Import},
	rules.RevertChange:   {Revert},
	rules.LookAgain:      {Wait},
	rules.FindState:      {FindState, AskPipeline},
	rules.AskLockHolder:  {AskLockHolder, RecordHolderDead},
	rules.AskWriter:      {AskWriter},
	rules.PushState:      {FixStateAccess, BackUpState, GetReview, PushState},
	rules.RescueState:    {RescueState, RecordStateLost},
	rules.RestoreData:    {RestoreData, TellDataOwner, AcceptLoss},
	rules.AskOwner:       {AskOwner, RecordOurs},
	rules.AskAuthor:      {AskAuthor},
	rules.ChooseValues:   {AskValues},
	rules.ChooseWayBack:  {AskWayBack},
	rules.Repair:         {AskToRepair, Repair},
	rules.SetValues:      {SetValues},
	rules.MoveAside:      {BackUpState, GetReview, MoveAside},
	rules.Forget:         {BackUpState, GetReview, Forget},
}
