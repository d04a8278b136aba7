package wording

import (
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/safety"
)

var proofClues = map[facts.Clue]string{
	// The end of a write.
	safety.EndInLog:         "the log shows the end of each of the run's writes to it",
	safety.EndInActivityLog: "the Activity Log shows the end of the run's {write} of {written_at}",
	safety.NoEventAtAll:     "the whole Activity Log, read 20 minutes after the run, has no such write",
	safety.StateIsFinal:     "Azure has it in the final state {text}",
	safety.TooOldToRun:      "the write has no end, but began more than 3 hours ago",
	safety.WriteNotEnded:    "{writer} began a {write} at {written_at}, and the Activity Log shows no end to it",
	safety.EndNotLoggedYet:  "Azure may still be working on the run's write. Only the Activity Log can show its end, and that log can be 20 minutes late",
	safety.EndNotKnown:      "the log does not show the end of the run's write, and the case lacks {source}",

	// Creates.
	safety.HolderDeletedFirst: "the plan first destroys the object that has the ID",
	safety.NeverStartedUnread: "it cannot be looked up, but the log is whole and its create was never sent",
	safety.CollidesWithOld:    "the plan makes the new object before it destroys the old one, and both have the same name. The create would collide",
	safety.IDTaken:            "the plan creates it, and Azure has or may have an object with its ID",
	safety.OnlyTheLogSaysFree: "Azure refused its create, but nothing has read its ID since. Someone else may have taken the name",
	safety.ParentExists:       "Azure has its parent",
	safety.ParentIsMade:       "the plan makes its parent",
	safety.ParentUnread:       "its parent was not read. If the parent is missing, the create fails and changes nothing",
	safety.ParentGone:         "its parent, {got}, does not exist, and the plan does not make it",
	safety.ParentBusy:         "its parent, {got}, is in the state {text}",

	// Approval.
	safety.AsApproved:          "the {fresh} is what remains of the approved plan",
	safety.ValuesNotCompared:   "the log's plan has this {fresh}. That plan shows no values, so none were compared",
	safety.InEveryPlan:         "every plan of this configuration has this {fresh}",
	safety.BringsBackChild:     "the plan brings back what the run's replace of its parent took along",
	safety.CleansUpOwnObject:   "the run made it and left it tainted, and it holds no data",
	safety.RecommendedImport:   "the import is the recommended one",
	safety.ActionNotApproved:   "the plan would {fresh} it, which nobody approved",
	safety.DestroyNotApproved:  "the plan would {fresh} it, and no approved plan shows that this was meant",
	safety.ValueNotApproved:    "the plan gives {names} a value that the approved plan did not have",
	safety.ImportNotApproved:   "the plan imports it, and nothing shows that it is this run's. That could take over someone else's object",
	safety.MoveNotApproved:     "the plan moves it from {got}, which nobody approved",
	safety.UndoesChange:        "{names} changed in Azure after the plan was approved, and the rerun would undo that change",
	safety.MayUndoWrite:        "{writer} wrote it at {written_at}. The rerun would change {names}, which may undo their work",
	safety.UndoesWrite:         "{writer} wrote it at {written_at}, and the rerun would undo their change to {names}",
	safety.LogCannotVouch:      "the plan updates {names}, and the log does not show which values were approved",
	safety.PlanOfOlderCode:     "the fresh plan is of the run's code, and not of the plan that was approved since",
	safety.DestroysTainted:     "the plan destroys it because it is tainted, and it may hold data",
	safety.LossNotAccepted:     "the new plan destroys it with its data. Approving the plan does not cover that",
	safety.InvocationApproved:  "the approved plan calls {text} too",
	safety.InvocationNotInPlan: "the plan calls {text}, which nobody approved",

	// Deletes.
	safety.SameUniqueID:       "it has the same {names} as in the approved plan",
	safety.OlderThanPlan:      "Azure says that it was created before the plan was approved",
	safety.DeleteNeverSent:    "Azure never accepted a delete of it from this run",
	safety.DeleteFailed:       "the run's delete of it failed",
	safety.NoDeleteTookEffect: "the whole Activity Log, read 20 minutes after the run, shows no delete of it that succeeded",
	safety.SameProviderID:     "the provider read it under the ID that the approved plan has",
	safety.KeptElsewhere:      "the state also has this object as {other}, so the rerun would destroy what that address is meant to keep",
	safety.OtherUniqueID:      "someone has deleted it and made it again: its {names} differs from the approved plan's. The rerun would destroy the new object",
	safety.NewerThanPlan:      "it was created at {at}, after the plan was approved. The rerun would destroy someone's new object",
	safety.DeletedAndRemade:   "it was deleted, and someone has made it again since. The rerun would destroy the new object",
	safety.RemadeNearPlan:     "{writer} made it again at {written_at}, after it had been deleted. The plan in the log has no time, so it may have approved destroying only the old object",
	safety.MadeNearPlan:       "someone else created it at {at}. The plan in the log has no time, so it may have approved destroying only an older object",
	safety.DeleteLocked:       "the {text} lock {got} would refuse its delete. Ask whoever set the lock to lift it",
	safety.EditedTainted:      "the plan destroys it because it is tainted, but {writer} wrote it at {written_at}",
	safety.MadeJustBefore:     "it was created at {at}, just before the run, and the plan in the log has no time. The Activity Log, which can be 20 minutes late, will show who made it",
	safety.MayBeRemade:        "the run's delete may have succeeded, and someone may have made it again. The Activity Log shows that 20 minutes after the run",
	safety.NoForeignChild:     "nothing shows a child in it that is someone else's and newer than the approved plan",
	safety.HoldsChildren:      "someone else has added or changed {names} in it. A delete would take that along",
	safety.ChildrenOfNoAge:    "it holds {names}, which this state does not manage. Nothing shows whether that was there when the delete was approved",

	// Before an apply.
	safety.ExistsAlready:     "the plan creates it, but Azure has an object with its ID. Nothing shows who made that object",
	safety.ExistsAlreadyBy:   "the plan creates it, but Azure has an object with its ID, which {who} made at {at}",
	safety.UnderLock:         "the {text} lock {got} would refuse the {fresh}. Ask whoever set the lock to lift it",
	safety.ChangedSincePlan:  "{names} changed in Azure after the plan was made",
	safety.GoneSincePlan:     "the plan updates it, but it has been deleted since the plan was made",
	safety.StateMovedOn:      "the plan was made on serial {want} of the state, which is now at {got}",
	safety.NothingInTheWay:   "nothing is in the way",
	safety.CouldNotBeChecked: "it cannot be looked up",

	// Approved work, and scripts.
	safety.CompletedInLog:     "the log shows its update complete",
	safety.AzureShowsValue:    "a refresh read the approved {names} from Azure",
	safety.ValueNeverSent:     "its update did not finish, but the state has the new {names}. A refresh cannot read that back, so no plan will send it again",
	safety.ValueNotShown:      "a refresh cannot read {names} back, and nothing shows that Azure has the value in the state",
	safety.ReplaceDropped:     "the approved plan replaces it, and the fresh plan does not. Plan with -replace",
	safety.ChangedUnexplained: "its {names} changed since the approval, and the rerun destroys it. The Activity Log, which can be 20 minutes late, will show whether someone edited it",
	safety.DeleteNotPlanned:   "the run was destroying it, and a plain plan keeps it. So the run had -destroy or -replace, or other code. A plain rerun would not finish its work",
	safety.DeleteDropped:      "the approved plan destroys it, and the fresh plan does not",
	safety.ProvisionerLost:    "its provisioners did not finish. Terraform runs them only during a create, so it will never run them now",
	safety.InvocationLost:     "the approved {text} did not finish, and no later plan calls it again",
	safety.ProvisionerRepeat:  "its provisioner may have run, and the rerun runs it again",
	safety.ScriptRepeats:      "its script may have run, and the rerun runs it again",
	safety.InvocationRepeats:  "{text} has started once, and the rerun calls it again",
}
