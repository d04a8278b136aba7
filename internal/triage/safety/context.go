package safety

import (
	"cmp"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
)

// Grounds and gaps for whether the state and the code are the run's.
const (
	SameLineage       facts.Clue = "same_lineage"
	PlannedOnNoState  facts.Clue = "planned_on_no_state"
	StateNotRead      facts.Clue = "state_not_read"
	NoLineageExpected facts.Clue = "no_lineage_expected"
	NoLineageInState  facts.Clue = "no_lineage_in_state"
	SameConfiguration facts.Clue = "same_configuration"
	SameCommit        facts.Clue = "same_commit"
	NoContext         facts.Clue = "no_context"
)

// Grounds and gaps for whether anything else may write the state.
const (
	LockIsFree      facts.Clue = "lock_is_free"
	LockNotRead     facts.Clue = "lock_not_read"
	JobMayBeAlive   facts.Clue = "job_may_be_alive"
	HolderNotKnown  facts.Clue = "holder_not_known"
	SerialStayed    facts.Clue = "serial_stayed"
	SerialNotReread facts.Clue = "serial_not_read_again"
)

var contextObligations = []*Obligation{{
	For: AnyAdvice, Claim: "Nothing else is writing the state",
	Rule: rules.Rule{
		ID: "no_other_writer", Gate: model.GateWriter, Runbook: "stale-lock",
		Doc: "The lock is free, or a person states that its job is dead. The state's serial did not move while the evidence was read.",
		Run: func(r *facts.Run) result { return append(lockIsIdle(r), serialStayed(r)...) },
	},
}, {
	For: AnyAdvice, Claim: "This is the run's state",
	Rule: rules.Rule{
		ID: "state_is_the_runs", Gate: model.GateContext, Runbook: "wrong-context",
		Doc: "The state has the lineage in the saved plan or the frozen context.",
		Run: stateIsTheRuns,
	},
}, {
	For: AnyAdvice, Claim: "This is the run's code",
	Rule: rules.Rule{
		ID: "code_is_the_runs", Gate: model.GateContext, Runbook: "wrong-context",
		Doc: "The configuration is the saved plan's, or the checkout is at the run's commit.",
		Run: codeIsTheRuns,
	},
}}

func lockIsIdle(r *facts.Run) result {
	switch r.Lock {
	case facts.LockFree:
		if st := r.StatedUnlocked(); st != nil {
			return shown(facts.ByStatement(st))
		}
		return shown(clue(LockIsFree))
	case facts.LockOfDeadJob:
		return shown(facts.ByStatement(r.JobDead()))
	case facts.LockOfRun:
		return open(rules.Step, rules.ConfirmDead, facts.Detail{Clue: JobMayBeAlive, Lock: r.Case.Lock})
	case facts.LockOfUnknown:
		return open(rules.Step, rules.ConfirmDead, facts.Detail{Clue: HolderNotKnown, Lock: r.Case.Lock})
	case facts.LockOfOther:
		return open(rules.Step, "", facts.Detail{Clue: HolderNotKnown, Lock: r.Case.Lock})
	default:
		return open(rules.Step, rules.GetSource, facts.Detail{Clue: LockNotRead, Source: model.SourceLock})
	}
}

func serialStayed(r *facts.Run) result {
	switch col := r.Case.Collection; {
	case r.Case.State == nil:
		return stateNotRead()
	case col != nil && col.StateAtEnd != nil:
		return shown(facts.Detail{Clue: SerialStayed, Count: int(r.Case.State.Serial)})
	case col != nil && r.StatedUnlocked() == nil:
		return open(rules.Step, rules.CollectAgain, clue(SerialNotReread))
	}
	return nil
}

func stateNotRead() result {
	return open(rules.Step, rules.GetSource, facts.Detail{Clue: StateNotRead, Source: model.SourceState})
}

func stateIsTheRuns(r *facts.Run) result {
	want, source := r.Expected()
	switch state := r.Case.State; {
	case state == nil:
		return stateNotRead()
	case len(r.WrongState) > 0:
		return open(rules.Step, "", r.WrongState[0])
	case !r.HasSavedPlan() && r.Case.Context.Lineage == "":
		return open(rules.Step, rules.GetSource, facts.Detail{Clue: NoLineageExpected, Source: model.SourcePlan})
	case want.Lineage == "":
		return shown(clue(PlannedOnNoState))
	case state.Lineage != want.Lineage:
		return open(rules.Step, rules.ConfirmContext, clue(NoLineageInState))
	}
	return shown(facts.Detail{Clue: SameLineage, Want: want.Lineage, Source: source})
}

func codeIsTheRuns(r *facts.Run) result {
	ran, here := r.Case.Context.Commit, r.Checkout()
	switch {
	case !r.HasContext():
		return open(rules.Step, rules.GetSource, facts.Detail{Clue: NoContext, Source: model.SourceContext})
	case len(r.Saved().ConfigFiles) > 0 && len(cmp.Or(r.Case.Config, &model.Config{}).Files) > 0:
		return shown(clue(SameConfiguration))
	case len(here.Dirty) > 0:
		return open(rules.Step, rules.ConfirmContext, facts.Detail{Clue: rules.UncommittedChanges, Names: here.Dirty})
	case ran != "" && here.Commit != "" && facts.SamePrefix(ran, here.Commit):
		return shown(facts.Detail{Clue: SameCommit, Want: ran})
	}
	return nil
}
