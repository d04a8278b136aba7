package wording

import (
	"maps"

	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
	"tftriage/internal/triage/safety"
)

// clues holds the sentence for each clue. Where a clue is about an object, the object's address comes before it.
var clues = merged(runClues, proofClues, verifyClues)

func merged[K comparable, V any](tables ...map[K]V) map[K]V {
	all := map[K]V{}
	for _, table := range tables {
		maps.Copy(all, table)
	}
	return all
}

var runClues = map[facts.Clue]string{
	facts.Stated: "{statement}",

	// What Azure holds.
	facts.Read:                "Azure has it",
	facts.ReadWithState:       "Azure has it, in the state {text}",
	facts.HasContents:         "Azure has objects inside it",
	facts.Answered404:         "not in Azure: a direct read answered 404",
	facts.ListLacksIt:         "not in Azure: a whole listing of its kind lacks it",
	facts.ExportLacksIt:       "not in Azure: the saved listing covers its type and group, and lacks it",
	facts.ParentLacksIt:       "not in Azure: its parent's list of children lacks it",
	facts.ParentIsAbsent:      "not in Azure: its parent does not exist",
	facts.AtDefault:           "Azure still has this setting at its default",
	facts.HostLacksIt:         "not in Azure: the object that would hold it was read, and lacks it",
	facts.HostIsAbsent:        "not in Azure: the service that would hold it does not exist",
	facts.SoftDeleted:         "a soft-deleted object holds its name",
	facts.WriteRunning:        "Azure took the run's {write} at {written_at} and has not finished it",
	facts.RefreshReadIt:       "the provider's refresh read it",
	facts.RefreshFoundItGone:  "the provider's refresh found it gone",
	facts.ErrorSaysDeleted:    "the error says that a soft-deleted object holds its name",
	facts.CreateRefused:       "not in Azure: the provider found nothing there, and Azure refused its create",
	facts.CreateRefusedLogged: "not in Azure: the Activity Log shows its create refused, and no other write",
	facts.DeleteCompleted:     "the log shows that it was destroyed",
	facts.NoID:                "it cannot be looked up: {text}",
	facts.NoAnswer:            "Azure did not answer the read",
	facts.ReadRefused:         "Azure answered the read with {count} {text}, which does not say whether it exists",
	facts.NotLookedUp:         "nothing in the case shows whether Azure has it",
	facts.LookupLacksIt:       "it does not exist: the service that would hold it was asked",
	facts.LookupFailed:        "it could not be looked up: {text}",
	facts.StateWordUnknown:    "Azure has it, and its answer does not show whether it is settled. Its state is `{text}`",
	facts.SubscriptionGuessed: "it was looked for in the subscription {got}, which is only your default. The run may have used another",

	// Why an absent object may still appear.
	facts.HostBusy:          "Azure is still updating the object that would hold it",
	facts.CreateRunning:     "Azure took its create at {written_at} and has not finished. The object can stay invisible until then",
	facts.CreateTooRecent:   "its create may have reached Azure. A 404 this soon proves nothing, and the Activity Log can be 20 minutes late",
	facts.CreateNeverEnded:  "Azure took its create at {written_at} and never reported an end",
	facts.CreatedYetAbsent:  "its create finished, but Azure does not have it and logged no deletion. Check the subscription, the tenant and the ID",
	facts.CreateNotRuledOut: "its create may have reached Azure. Only the whole Activity Log, read 20 minutes after the failure, can rule that out",
	facts.DirectoryLags:     "its create may have taken effect. Entra ID can take two minutes to show a new object",
	facts.WrittenByOther:    "{writer} wrote it at {written_at}, and no deletion was logged. Azure's 404 may be older than that write",

	// How far a change got.
	facts.FailedBeforeSending: "failed before the call: {error}",
	facts.Refused:             "refused: {error}",
	facts.FailedWithoutEffect: "failed, and did not take effect: {error}",
	facts.StartedWithoutEnd:   "started, and has not taken effect",
	facts.ChangedBack:         "done by the run, and the fresh plan does it again",
	facts.NeverStarted:        "the log is whole, and this run never started on it",
	facts.BlockedByDependency: "it depends on a create that did not finish, so the run cannot have started on it",
	facts.NoSignOfAttempt:     "no sign of an attempt",

	// Whose an object is.
	facts.LogShowsCreated:    "the apply log shows that this run created it",
	facts.LogShowsAccepted:   "the apply log shows that Azure accepted the create before the error",
	facts.FrozenCorrelation:  "its first write, at {written_at}, carries this run's correlation ID",
	facts.WrittenInWindow:    "the run's identity first wrote it at {written_at}, during the run",
	facts.AzureRecordsRun:    "Azure records that this run created it at {at}",
	facts.SharedCorrelation:  "an earlier attempt made it at {written_at}: that write has the same caller and correlation ID as the create of {other}",
	facts.CreatedDuringRun:   "the run started its create, and it was created at {at}, during the run",
	facts.SeveralTwins:       "objects of this name were made during the run ({count}), and nothing shows which is this one",
	facts.RunWroteHost:       "the run wrote the object that holds it at {written_at}, and nobody else did",
	facts.PolicyWroteFirst:   "a policy deployment made it, at {written_at}",
	facts.OtherWroteFirst:    "another caller, {writer}, wrote it first, at {written_at}",
	facts.WrittenBeforeRun:   "{writer} wrote it at {written_at}, before the run began",
	facts.WrittenAfterRun:    "{writer} first wrote it at {written_at}, after the run had ended",
	facts.OtherCorrelation:   "another run with the same identity made it: its correlation ID is {text}, which is not this run's",
	facts.OtherCreator:       "Azure names another creator, {who}",
	facts.CreatedBeforeRun:   "Azure says that it was created at {at}, before the run began",
	facts.CreatedAfterRun:    "Azure says that it was created at {at}, after the run had ended",
	facts.OtherWroteHost:     "{writer} also wrote the object that holds it, at {written_at}",
	facts.OnlyFoundExisting:  `every attempt in the log ended "already exists", which does not say who made it`,
	facts.CreateNeverStarted: "this run never tried to create it, so something else did",
	facts.ManagedByOther:     "Azure says that {who} manages it",
	facts.ManagedElsewhere:   "the state already manages it as {other}",
	rules.OwnerDeleting:      "Azure is deleting it",
	rules.OwnerBusy:          "Azure is still provisioning it",
	rules.OwnerEventLate:     "the run started its create, but the Activity Log does not show yet whose write made it. That log can be 20 minutes late",
	rules.IdentityUnknown:    "{who} wrote it first, and the case does not say which identity the run had",
	rules.NothingTiesIt:      "it exists, and neither the apply log nor the Activity Log ties it to this run",

	// The state and the code.
	facts.SettingDiffers:       "{source} has the {setting} {want}, but {against} has {got}",
	facts.NoStateStored:        "{source} expects a state with the lineage {want}, but the backend holds no state",
	facts.NoObjectShared:       "this state holds none of the objects that the run found in its state",
	safety.SameLineage:         "the state has the lineage {want}, as {source} expects",
	safety.PlannedOnNoState:    "the approved plan was made before any state existed",
	safety.StateNotRead:        "the state could not be read",
	safety.NoLineageExpected:   "nothing shows that this is the state that the run used. A saved plan, a frozen context or an ID in the log would",
	safety.VersionHasLock:      "a version of the state's blob carries the run's lock",
	safety.SameIDs:             "the state has IDs from the run's plan or log at the same addresses",
	safety.EmptyAndOnlyCreates: "the state is empty, and the run's plan only creates",
	safety.SubscriptionKnown:   "each subscription comes from the run's own plan, log, state or writes",
	safety.PlansAgree:          "the fresh plan agrees with the approved one in every address, action and value shown",
	safety.CodeIsAGuess:        "nothing gives the run's commit, so the checkout's code is only a guess",
	safety.SameConfiguration:   "the configuration is the approved plan's",
	safety.SameCommit:          "the plans were made from the run's commit",
	rules.UncommittedChanges:   "the checkout has uncommitted changes in {names}",
	rules.CommitNotMerged:      "the commit is not on the upstream branch",
	rules.LockFromWorkstation:  "the lock was taken on a workstation, by {who}",
	rules.RanAsPerson:          "the apply ran as a person, {who}, so probably on a workstation",

	// Other writers.
	safety.LockIsFree:       "the state's lock is free",
	safety.LockNotRead:      "the lock was not read, so an apply may be running",
	safety.JobMayBeAlive:    "the run's own {lock} holds the state. The lock does not show whether that job has stopped",
	safety.HolderNotKnown:   "{lock} holds the state, and nothing shows that its job has stopped",
	safety.SerialStayed:     "the state's serial stayed at {count} while the evidence was read",
	safety.SerialNotReread:  "the state was not read again at the end of the collection",
	rules.AddedToState:      "someone added it to the state. The approved plan does not have it",
	rules.RemovedFromState:  "someone removed it from the state. The approved plan did not",
	rules.ChangedInState:    "someone changed {names} in the state. The approved plan left it alone",
	rules.RecordedUnstarted: "it is in the state, although no attempt in the log created it",

	// Sources.
	safety.AllSourcesRead: "every source that the answer needs was read",
	safety.SourceMissing:  "the case lacks {source}",
	safety.StateEncrypted: "the state is encrypted",
	safety.SourceFailed:   "{gap}",
	safety.PlansNotRun:    "the collection has not made its plans",
	safety.LogCutShort:    "the log stops before Terraform's end, so it cannot show that nothing else started",
	safety.IntentUnknown:  "with no plan and no whole log, nothing shows what the run set out to do",

	// Causes.
	facts.Temporary:          "failed with {error}. This error is temporary and needs no fix",
	facts.PlanMadeAnew:       "the saved plan was stale, and a fresh plan replaces it",
	facts.LockNowFree:        "the state was locked, and is free now",
	facts.StatePushed:        "the state could not be saved, and errored.tfstate has been pushed since",
	facts.ObstacleGone:       "the object that was in the way is gone",
	facts.ObstacleHandled:    "the steps deal with the object that is in the way",
	facts.AzureFinished:      "failed with {error}, but Azure finished the operation",
	safety.CauseStands:       "failed with {error}, and nothing shows that this is fixed",
	safety.CauseNotKnown:     "without the apply log, the cause of the failure is not known",
	safety.NoErrorAndNoEnd:   "the log shows no error and no end",
	safety.TerraformFinished: "Terraform finished. Whatever failed came after it",

	// The fresh plan.
	facts.NoFreshPlan:        "there is no fresh plan",
	facts.FreshPlanErrored:   "the fresh plan ended in an error",
	facts.FreshPlanMode:      "the fresh plan was not made with the run's flags ({names})",
	facts.FreshPlanTooOld:    "the fresh plan was made before the run failed",
	safety.FreshPlanUsable:   "the fresh plan was made after the failure, and has {changes}",
	safety.NothingApproved:   "no saved plan and no log shows what was approved, so someone must approve the fresh plan",
	safety.PlanAfterRun:      "the saved plan was made at {at}, after the write that the log shows. So it may be someone's later plan, and not the approved one",
	safety.PlanNotUnderstood: "the plan has parts that this version of tftriage does not know: {names}",
	rules.LeftOutOfPlan:      "the fresh plan leaves it out, so that plan is of another configuration or state",
	rules.CreatesRecorded:    "the fresh plan creates it although the state has it, so that plan is of another state",
	rules.FoundUnrecorded:    "the fresh plan found it in the state, which lacks it, so that plan is of another state",
	rules.ReplacesAgain:      "its replace has finished, and the fresh plan would replace it again",
	rules.UpdateNotShown:     "the fresh plan updates it and does not show how. The approved plan had no such update",
	rules.WrittenAfterPlan:   "{writer} changed it at {written_at}, after the fresh plan was made",
	rules.RefreshSawGone:     "the refresh-only plan found it gone, and the fresh plan did not",
	rules.RefreshSawChange:   "the refresh-only plan found a change in {names}, and the fresh plan did not",

	// Objects that are not as they should be.
	rules.ProviderReadIt:   "the provider read it, but Azure's answer lacks it. Check the subscription, the tenant, your permissions and the ID",
	rules.DeletedBy:        "{writer} deleted it at {written_at}",
	rules.NoDeleteLogged:   "the state has it and Azure does not. First check the subscription, the tenant, your permissions and the ID",
	rules.OtherKind:        "it is not the object that was approved: {text}",
	rules.OtherValues:      "it differs from the approved configuration in {names}",
	rules.OldBusy:          "Azure is still working on the object that it replaces",
	rules.OldStillRecorded: "the state still holds the destroyed object at this address",
	rules.OldStillExists:   "Azure has the new object, but the state holds the old one at this address",

	// Imports and reverts.
	safety.ImportsCleanly:      "the rehearsal imports it with no change",
	safety.ImportThenUpdate:    "the rehearsal imports it, and then updates {names} in place",
	safety.NotRehearsed:        "the import has not been rehearsed",
	safety.RehearsalOutdated:   "the rehearsal was of another version of the state, or of other imports",
	safety.RehearsalFailed:     "the rehearsal could not plan: {text}",
	safety.ImportFailed:        "the rehearsal could not import it as it is",
	safety.ReverseUndoes:       "the plan of the previous commit has {changes}, and undoes the harmful one",
	safety.ReverseNotUsable:    "{text}",
	safety.ReverseMisses:       "the plan of the previous commit does not touch the object that hurt the service, so it may not help",
	safety.NobodyElseActed:     "the Activity Log shows nobody else deleting, stopping or changing it",
	safety.LeftToItsOwner:      "the newly approved plan leaves the object that has this name alone",
	safety.NothingUnread:       "every file of the case could be read, and the log is this state's",
	safety.NoActivityLog:       "without the Activity Log, nothing shows what other people have done to it since",
	safety.CreatedInWindow:     "Azure dates its creation to the run",
	safety.NoLogKept:           "its service keeps no Activity Log, and nothing speaks against the apply log",
	safety.OnlyItsFailedCreate: "the run's failed create is the only write to it, and it holds nothing of anyone else's",
	safety.OnlyItsCreate:       "only the run has written it, and it holds no data and nothing of anyone else's",
	safety.MayBeInUse:          "its name holds a random value that is lost, so no plan can keep it. But it works, and may hold data by now",
	safety.WrittenSinceCreate:  "it must go before a rerun, but {writer} wrote it at {written_at}, after the run had created it. A delete would lose that work, and any data in it",
	safety.CreateHadSucceeded:  "it is Failed, but the run's create had succeeded. It may have been in use, and a delete would lose what is in it",
	safety.FailureNotShown:     "it is Failed, and nothing shows that the run's create is the write that failed",
	safety.ChildrenNotListed:   "its children were not listed, and a delete would take them along",
	facts.StoppedOnPurpose:     "{signal} fails because someone stopped the resource, not because of this run",
	safety.NoProbe:             "no probe shows the impact",
	facts.SignalFails:          "{signal} fails: {reading}",
}
