package safety

import (
	"slices"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
)

// Grounds and gaps for imports and reverts.
const (
	ImportsCleanly    facts.Clue = "imports_cleanly"
	ImportThenUpdate  facts.Clue = "import_then_update"
	NotRehearsed      facts.Clue = "not_rehearsed"
	RehearsalOutdated facts.Clue = "rehearsal_outdated"
	RehearsalFailed   facts.Clue = "rehearsal_failed"
	ImportFailed      facts.Clue = "import_failed"
	ReverseUndoes     facts.Clue = "reverse_undoes"
	ReverseNotUsable  facts.Clue = "reverse_not_usable"
	ReverseMisses     facts.Clue = "reverse_misses"
	NoProbe           facts.Clue = "no_probe"
)

var adviceObligations = []*Obligation{{
	For: AnyAdvice, Claim: "The object is this run's",
	Rule: rules.Rule{
		ID: "object_is_the_runs", Gate: model.GateOwnership, Runbook: "created-not-recorded",
		Doc: "The log shows that Azure took the run's create, or the object's first write is the run's, and nothing shows another maker.",
		Object: func(_ *facts.Run, o *facts.Object) result {
			if !o.Is(facts.Orphan) {
				return nil
			}
			return shown(o.Owner.Get().For)
		},
	},
}, {
	For: Import, Claim: "The import gives what was approved",
	Rule: rules.Rule{
		ID: "import_rehearsed", Gate: model.GatePostImport, Runbook: "import",
		Doc:    "`imports --rehearse` planned the import on this version of the state, with no replace.",
		Object: importRehearsed,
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
	switch x, rehearsal := r.Rehearsed(o), r.Rehearsal(); {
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
