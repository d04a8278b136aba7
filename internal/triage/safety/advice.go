package safety

import (
	"slices"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
)

// Grounds and gaps for imports, deletes and reverts.
const (
	ImportsCleanly      facts.Clue = "imports_cleanly"
	ImportThenUpdate    facts.Clue = "import_then_update"
	NotRehearsed        facts.Clue = "not_rehearsed"
	RehearsalOutdated   facts.Clue = "rehearsal_outdated"
	RehearsalFailed     facts.Clue = "rehearsal_failed"
	ImportFailed        facts.Clue = "import_failed"
	ReverseUndoes       facts.Clue = "reverse_undoes"
	ReverseNotUsable    facts.Clue = "reverse_not_usable"
	ReverseMisses       facts.Clue = "reverse_misses"
	NobodyElseActed     facts.Clue = "nobody_else_acted"
	LeftToItsOwner      facts.Clue = "left_to_its_owner"
	NothingUnread       facts.Clue = "nothing_unread"
	NoActivityLog       facts.Clue = "no_activity_log"
	CreatedInWindow     facts.Clue = "created_in_window"
	NoLogKept           facts.Clue = "no_log_kept"
	OnlyItsFailedCreate facts.Clue = "only_its_failed_create"
	WrittenSinceCreate  facts.Clue = "written_since_create"
	CreateHadSucceeded  facts.Clue = "create_had_succeeded"
	FailureNotShown     facts.Clue = "failure_not_shown"
	OnlyItsCreate       facts.Clue = "only_its_create"
	MayBeInUse          facts.Clue = "may_be_in_use"
	ChildrenNotListed   facts.Clue = "children_not_listed"
	DeleteLocked        facts.Clue = "delete_locked"
	NoProbe             facts.Clue = "no_probe"
)

var adviceObligations = []*Obligation{{
	For: AnyAdvice, Claim: "The unrecorded object is this run's, or is left alone",
	Rule: rules.Rule{
		ID: "object_is_the_runs", Gate: model.GateOwnership, Runbook: "created-not-recorded",
		Doc: "The log shows that Azure took the run's create, or the object's first write is the run's, and nothing shows another maker.",
		Object: func(r *facts.Run, o *facts.Object) result {
			switch {
			case o.Is(facts.Orphan):
				return shown(o.Owner.Get().For)
			case o.Is(facts.OwnerNotShown) && r.SteersClear(o):
				return shown(clue(LeftToItsOwner))
			}
			return nil
		},
	},
}, {
	For: AnyAdvice, Holds: true, Claim: "Nothing that could speak against the advice is unread",
	Rule: rules.Rule{
		ID: "advice_rests_on_whole_case", Runbook: "missing-evidence",
		Doc: "Before an import, a delete, an untaint or a revert, no file of the case is damaged, and the log is shown to be this state's. " +
			"An untaint also needs the configuration, which shows the provisioners.",
		Run: adviceRestsOnWholeCase,
	},
}, {
	For: Import, Holds: true, Claim: "It is still the object that the run made",
	Rule: rules.Rule{
		ID: "orphan_is_the_same", Gate: model.GatePostImport, Runbook: "import",
		Doc:    "The Activity Log was read, and shows nobody deleting the object and making it again. Or Azure dates its creation to the run. Or a person states that it is ours.",
		Object: orphanIsTheSame,
	},
}, {
	For: Import, Claim: "The import gives what was approved",
	Rule: rules.Rule{
		ID: "import_rehearsed", Gate: model.GatePostImport, Runbook: "import",
		Doc:    "`imports --rehearse` planned the import on this version of the state, with no replace.",
		Object: importRehearsed,
	},
}, {
	For: Delete, Holds: true, Claim: "Deleting the unrecorded object loses nothing",
	Rule: rules.Rule{
		ID: "failed_object_is_empty", Runbook: "failed-object",
		Doc: "The run's own create is the write that failed. Nobody has written the object since, and a listing of its children shows nothing of anyone else's. " +
			"A healthy object whose name is lost must also hold no data.",
		Object: failedObjectIsEmpty,
	},
}, {
	For: Delete, Holds: true, Claim: "No management lock would refuse the delete",
	Rule: rules.Rule{
		ID: "delete_not_locked", Runbook: "refused",
		Doc: "Azure was not seen to hold a lock over the unrecorded object, or over anything in it.",
		Object: func(r *facts.Run, o *facts.Object) result {
			if !r.MustGo(o) {
				return nil
			}
			return lockedBy(locksOver(r, o.Target.AzureID, true), DeleteLocked)
		},
	},
}, {
	For: Revert, Holds: true, Claim: "No one else's action explains the trouble",
	Rule: rules.Rule{
		ID: "trouble_is_the_changes", Gate: model.GateReverse, Runbook: "rollback",
		Doc: "The Activity Log was read, and shows nobody stopping or changing the object before the signal failed. Or a person states the impact.",
		Object: func(r *facts.Run, o *facts.Object) result {
			if !o.Harmful() {
				return nil
			}
			return first(needsActivityLog(), o.Impact[len(o.Impact)-1].IfStated(), given(r.Case.Activity != nil, NobodyElseActed), facts.ByStatement(r.Waiver(model.SourceActivity)))
		},
	},
}, {
	For: Revert, Claim: "The revert undoes the harmful change",
	Rule: rules.Rule{
		ID: "revert_undoes_change", Gate: model.GateReverse, Runbook: "rollback",
		Doc: "A plan of the previous commit changes the object that hurt the service.",
		Run: revertUndoesChange,
	},
}, {
	For: Revert, Claim: "Something will show that the revert worked",
	Rule: rules.Rule{
		ID: "revert_can_be_checked", Gate: model.GateValidation, Runbook: "rollback",
		Doc: "A probe or a reading fails now, and `verify` tries it again.",
		Run: func(r *facts.Run) result {
			switch failing := r.FailingSignals(); {
			case r.Reversal == nil:
				return nil
			case len(failing) == 0:
				return open(rules.Step, rules.NameProbe, clue(NoProbe))
			default:
				return shown(facts.Detail{Clue: facts.SignalFails, Signal: failing[0]})
			}
		},
	},
}}

func importRehearsed(r *facts.Run, o *facts.Object) result {
	if !r.Importable(o) {
		return nil
	}
	why := clue(NotRehearsed)
	switch x, rehearsal := r.Rehearsed(o), r.Rehearsal; {
	case x.Result == model.ImportClean:
		return shown(clue(ImportsCleanly))
	case x.Result == model.ImportUpdates:
		return shown(facts.Detail{Clue: ImportThenUpdate, Names: x.Attributes})
	case x.Result != "":
		why = clue(ImportFailed)
	case rehearsal != nil && rehearsal.Error != "":
		why = facts.Detail{Clue: RehearsalFailed, Text: rehearsal.Error}
	case rehearsal == nil && r.Case.Rehearsal != nil:
		why = clue(RehearsalOutdated)
	}
	return open(rules.Step, rules.Rehearse, why)
}

func revertUndoesChange(r *facts.Run) result {
	back := r.Reversal
	switch {
	case back == nil:
		return nil
	case back.Flaw != "":
		return open(rules.Step, rules.PlanPrevious, facts.Detail{Clue: ReverseNotUsable, Text: back.Flaw})
	case !slices.ContainsFunc(r.Objects, func(o *facts.Object) bool { return o.Harmful() && slices.Contains(back.Undoes, o.Address) }):
		return open(rules.Step, rules.PlanPrevious, clue(ReverseMisses))
	}
	return shown(facts.Detail{Clue: ReverseUndoes, Count: back.Backward})
}

func adviceRestsOnWholeCase(r *facts.Run) result {
	untaints := slices.ContainsFunc(r.Objects, r.WorthKeeping)
	onLogAlone := func(o *facts.Object) bool {
		return o.Is(facts.Orphan) && !slices.Contains([]facts.Clue{facts.SharedCorrelation, facts.Stated}, o.Owner.Get().For.Clue)
	}
	if !untaints && !slices.ContainsFunc(r.Objects, func(o *facts.Object) bool { return o.Is(facts.Orphan) || o.Harmful() }) {
		return nil
	}
	needed := func(f rules.Finding) bool {
		return f.Gap != nil && f.Gap.Damaged || untaints && f.Source == model.SourceConfig
	}
	if gaps := rules.Findings(sourcesRead(r)).Where(needed); len(gaps) > 0 {
		return explained(gaps[0].Detail)
	}
	if state := stateIsTheRuns(r); state[0].Need != rules.Nothing && slices.ContainsFunc(r.Objects, onLogAlone) {
		return explained(state[0].Detail)
	}
	return shown(clue(NothingUnread))
}

func needsActivityLog() result {
	return open(rules.Step, rules.GetSource, facts.Detail{Clue: NoActivityLog, Source: model.SourceActivity})
}

func orphanIsTheSame(r *facts.Run, o *facts.Object) result {
	if !r.Importable(o) {
		return nil
	}
	// A creation time outside the run would have spoken against the owner already.
	dated := o.Resource() != nil && !o.Target.Hosted && !o.Resource().CreatedAt.IsZero() && !r.Start.IsZero() && !r.End.IsZero()
	return first(needsActivityLog(),
		o.Owner.Get().For.IfStated(),
		given(dated, CreatedInWindow),
		given(!o.InARM(), NoLogKept),
		given(r.Case.Activity != nil, NobodyElseActed),
		facts.ByStatement(r.Waiver(model.SourceActivity)))
}

func failedObjectIsEmpty(r *facts.Run, o *facts.Object) result {
	if !r.MustGo(o) {
		return nil
	}
	if st := r.LossAccepted(o, o.Target.AzureID); st != nil {
		return shown(facts.ByStatement(st))
	}
	changes := func(w *facts.Write) bool { return w.Verb == model.VerbWrite && w.Landed() }
	created, last := o.FirstWrite(), facts.LastWrite(o.CurrentWrites(), changes)
	since := facts.LastWrite(o.CurrentWrites(), func(w *facts.Write) bool {
		return created != nil && changes(w) && !w.Start.Before(created.Start) && !w.ByPolicy && !strings.EqualFold(w.CorrelationID, created.CorrelationID)
	})
	create, children := o.OpenCreate(), r.Children(o.Target.AzureID)
	// A block of the run's own create has no write of its own.
	children = slices.DeleteFunc(children, func(c facts.Child) bool { return c.Write == nil && c.ListedIn(r.Wanted(o)) })
	failedInLog := create != nil && create.Ended() && !create.Completed()
	switch {
	case since != nil:
		return open(rules.Escalation, rules.WeighDelete, facts.Detail{Clue: WrittenSinceCreate, Write: since})
	case len(children) > 0:
		return open(rules.Escalation, rules.WeighDelete, facts.Detail{Clue: HoldsChildren, Names: namesOf(children)})
	case !o.FailedOrphan():
		return healthyObjectIsEmpty(r, o)
	case create.Completed() || created != nil && last.Outcome == model.Completed && !failedInLog:
		return open(rules.Escalation, rules.WeighDelete, clue(CreateHadSucceeded))
	case r.Case.Activity == nil && r.Waiver(model.SourceActivity) == nil:
		return needsActivityLog()
	case created == nil && !failedInLog && r.Recent():
		return open(rules.Wait, rules.LookAgain, clue(FailureNotShown))
	case created == nil && !failedInLog:
		return open(rules.Escalation, rules.WeighDelete, clue(FailureNotShown))
	case !r.ChildrenListed(o) && (!r.WholeActivityLog() || !r.Settled()):
		return open(rules.Step, rules.ListChildren, clue(ChildrenNotListed))
	}
	return shown(clue(OnlyItsFailedCreate))
}

// healthyObjectIsEmpty finishes failedObjectIsEmpty for an object that works, and so may have been used.
func healthyObjectIsEmpty(r *facts.Run, o *facts.Object) result {
	inside := func(other *facts.Object) bool {
		return other.Condition().Exists() && strings.HasPrefix(resid.Key(other.Target.AzureID)+"/", resid.Key(o.Target.AzureID)+"/")
	}
	holdsData := func(other *facts.Object) bool {
		return other.MayHoldData() && !facts.IsGroup(other.Target.AzureID) || other.InState() && other != o
	}
	switch {
	case slices.ContainsFunc(r.Where(inside), holdsData), r.HoldsUnaddressed(o.Target.AzureID):
		return open(rules.Escalation, rules.WeighDelete, clue(MayBeInUse))
	case r.Case.Activity == nil && r.Waiver(model.SourceActivity) == nil:
		return needsActivityLog()
	case !r.ChildrenListed(o) && (!r.WholeActivityLog() || !r.Settled()):
		return open(rules.Step, rules.ListChildren, clue(ChildrenNotListed))
	}
	return shown(clue(OnlyItsCreate))
}
