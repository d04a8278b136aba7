package safety

import (
	"cmp"
	"slices"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
)

// Grounds and gaps for whether the state and the code are the run's.
const (
	SameLineage         facts.Clue = "same_lineage"
	PlannedOnNoState    facts.Clue = "planned_on_no_state"
	StateNotRead        facts.Clue = "state_not_read"
	NoLineageExpected   facts.Clue = "no_lineage_expected"
	VersionHasLock      facts.Clue = "version_has_lock"
	SameIDs             facts.Clue = "same_ids"
	EmptyAndOnlyCreates facts.Clue = "empty_and_only_creates"
	SameConfiguration   facts.Clue = "same_configuration"
	SameCommit          facts.Clue = "same_commit"
	PlansAgree          facts.Clue = "plans_agree"
	CodeIsAGuess        facts.Clue = "code_is_a_guess"
	SubscriptionKnown   facts.Clue = "subscription_known"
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
		Doc: "The state has the lineage in the saved plan or the frozen context. Or a version of its blob carries the run's lock. " +
			"Or it has an ID from the plan or the log at the same address. Or it is empty, and the plan only creates, apart from what the log shows deleted. Or a person has approved a plan that was made on it.",
		Run: stateIsTheRuns,
	},
}, {
	For: AnyAdvice, Claim: "This is the run's code",
	Rule: rules.Rule{
		ID: "code_is_the_runs", Gate: model.GateContext, Runbook: "wrong-context",
		Doc: "The configuration is the saved plan's, or is that of the run's commit. Or a person has approved a later plan. " +
			"Or the fresh plan agrees with the approved one in every address, action and value. The checkout's HEAD alone is a guess.",
		Run: codeIsTheRuns,
	},
}, {
	For: AnyAdvice, Claim: "tftriage looked where the run wrote",
	Rule: rules.Rule{
		ID: "looked_where_run_wrote", Gate: model.GateContext, Runbook: "wrong-context",
		Doc: "The subscription comes from the run's plan, log, state or logged writes. Your own default subscription is no ground.",
		Run: lookedWhereRunWrote,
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
		return explained(facts.Detail{Clue: HolderNotKnown, Lock: r.Case.Lock})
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
		return explained(r.WrongState[0])
	case want.Lineage != "" && state.Lineage == want.Lineage && source != facts.SourceStateAtStart:
		return shown(facts.Detail{Clue: SameLineage, Want: want.Lineage, Source: source})
	}
	same, _ := r.LoggedIDs()
	onlyCreates := r.Approved != nil && !slices.ContainsFunc(r.Objects, func(o *facts.Object) bool {
		return o.Action != model.Create && o.Action != "" && !o.Last(model.Delete).Completed()
	})
	return first(open(rules.Step, rules.ApprovePlan, clue(NoLineageExpected)),
		given(r.HasSavedPlan() && want.Lineage == "", PlannedOnNoState),
		given(r.VersionOfRun() != nil, VersionHasLock),
		// A remote backend stores a state as soon as a run takes its lock, so a missing one is not the run's.
		given(same > 0 && (!r.Case.State.Missing || r.Backend().Type == "local"), SameIDs),
		given(r.HasState() && len(r.Case.State.Objects) == 0 && onlyCreates, EmptyAndOnlyCreates),
		facts.ByStatement(r.Approval))
}

func codeIsTheRuns(r *facts.Run) result {
	run := r.Case.Context
	agrees := r.Approved != nil && r.Fresh != nil && !slices.ContainsFunc(r.Objects, func(o *facts.Object) bool {
		entries := changeIsApproved(r, o)
		return len(entries) > 0 && entries[0].Need > rules.Step
	})
	// A collection plans the run's commit where that is known, and else the checkout as it is.
	ofCommit := r.Collected() && run.Commit != "" && run.Origins["commit"] != model.OriginCheckout &&
		(len(r.Checkout().Dirty) == 0 || !facts.SamePrefix(run.Commit, r.Checkout().Commit))
	return first(explained(clue(CodeIsAGuess)),
		facts.ByStatement(r.Approval),
		given(len(r.Saved().ConfigFiles) > 0 && len(cmp.Or(r.Case.Config, &model.Config{}).Files) > 0, SameConfiguration),
		given(ofCommit, SameCommit),
		given(agrees, PlansAgree))
}

func lookedWhereRunWrote(r *facts.Run) (entries result) {
	for _, o := range r.Objects {
		if o.Unrecorded && r.Guessed(o.Target) {
			entries = append(entries, about(o, open(rules.Step, rules.NameSubscription, r.WhyUnseen(o.Target)))...)
		}
	}
	if entries != nil {
		return entries
	}
	return shown(clue(SubscriptionKnown))
}
