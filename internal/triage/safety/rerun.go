package safety

import (
	"slices"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
)

// Grounds and gaps for the cause, the end of each write, and the fresh plan.
const (
	CauseStands       facts.Clue = "cause_stands"
	CauseNotKnown     facts.Clue = "cause_not_known"
	NoErrorAndNoEnd   facts.Clue = "no_error_and_no_end"
	EndInLog          facts.Clue = "end_in_log"
	EndInActivityLog  facts.Clue = "end_in_activity_log"
	NoEventAtAll      facts.Clue = "no_event_at_all"
	StateIsFinal      facts.Clue = "state_is_final"
	TooOldToRun       facts.Clue = "too_old_to_run"
	WriteNotEnded     facts.Clue = "write_not_ended"
	EndNotLoggedYet   facts.Clue = "end_not_logged_yet"
	EndNotKnown       facts.Clue = "end_not_known"
	TerraformFinished facts.Clue = "terraform_finished"
	FreshPlanUsable   facts.Clue = "fresh_plan_usable"
	NothingApproved   facts.Clue = "nothing_approved"
	PlanAfterRun      facts.Clue = "plan_after_run"
	PlanNotUnderstood facts.Clue = "plan_not_understood"
)

var rerunObligations = []*Obligation{{
	For: Rerun, Claim: "A rerun would not meet the same error",
	Rule: rules.Rule{
		ID: "cause_cleared", Gate: model.GateCause, Runbook: "refused",
		Doc: "Each error is temporary, or the evidence or a statement shows that it is fixed.",
		Run: causesCleared,
	},
}, {
	For: Rerun, Claim: "The fresh plan shows what a rerun would do",
	Rule: rules.Rule{
		ID: "fresh_plan_usable", Gate: model.GateFreshPlan, Runbook: "rerun",
		Doc: "A plan was made after the failure, with the run's -destroy and -target flags, and ended without an error. tftriage understands all of it, and there is an approved plan to hold it to.",
		Run: freshPlanUsable,
	},
}, {
	For: Rerun, Claim: "No write to the object is still running",
	Rule: rules.Rule{
		ID: "write_has_ended", Gate: model.GateEvidence, Runbook: "wait",
		Doc: "The log shows each of the run's writes complete or refused. Or the Activity Log shows its end. Or the whole Activity Log, read 20 minutes later, has no event for it. " +
			"An accepted write with no end, by anyone, is open for 3 hours, or until 20 minutes have passed and the object's state is final.",
		Object: writeHasEnded,
	},
}, {
	For: Rerun, Claim: "No management lock would refuse the change",
	Rule: rules.Rule{
		ID: "not_locked", Gate: model.GateFreshPlan, Runbook: "refused",
		Doc:    "Azure was not seen to hold a ReadOnly lock over the object, or a CanNotDelete lock where the plan destroys it. A lock that the plan itself removes does not count.",
		Object: notLocked,
	},
}}

func causesCleared(r *facts.Run) (entries result) {
	for _, c := range r.Causes {
		entry := shown(c.Cleared)[0]
		if !c.Cleared.Found() {
			entry = open(rules.Step, rules.FixCause, facts.Detail{Clue: CauseStands, Failure: c.Failure})[0]
		}
		entry.Object = c.Object
		entries = append(entries, entry)
	}
	switch log := r.Case.Log; {
	case log == nil:
		missing := open(rules.Step, rules.GetSource, facts.Detail{Clue: CauseNotKnown, Source: model.SourceLog})
		return append(entries, first(missing, facts.ByStatement(r.Waiver(model.SourceLog)), facts.ByStatement(r.Approval))...)
	case len(entries) > 0:
		return entries
	case log.Succeeded:
		return shown(clue(TerraformFinished))
	case r.JobDead() != nil:
		return shown(facts.ByStatement(r.JobDead()))
	}
	return first(open(rules.Step, rules.CollectAgain, clue(NoErrorAndNoEnd)), facts.ByStatement(r.Waiver(model.SourceLog)))
}

func freshPlanUsable(r *facts.Run) result {
	switch {
	case r.Fresh == nil:
		return open(rules.Step, rules.PlanAgain, facts.Detail{Clue: r.FreshFlaw, Names: r.RerunMode().Flags()})
	case r.Baseline() == nil:
		return open(rules.Step, rules.ApprovePlan, clue(NothingApproved))
	case r.Amended == nil && r.PlanMayFollowRun():
		return open(rules.Step, rules.ApprovePlan, facts.Detail{Clue: PlanAfterRun, At: r.Approved.Timestamp})
	case len(notUnderstood(r)) > 0:
		return open(rules.Step, rules.ApprovePlan, facts.Detail{Clue: PlanNotUnderstood, Names: notUnderstood(r)})
	}
	return shown(facts.Detail{Clue: FreshPlanUsable, Count: len(r.Where(func(o *facts.Object) bool { return o.FreshAction().Writes() }))})
}

// notUnderstood names what the plans hold that this version of tftriage does not know, and nobody has approved.
func notUnderstood(r *facts.Run) []string {
	if r.Amended != nil {
		return slices.DeleteFunc(slices.Clone(r.Fresh.NotUnderstood), func(name string) bool { return slices.Contains(r.Amended.NotUnderstood, name) })
	}
	return slices.Concat(r.Approved.NotUnderstood, r.Fresh.NotUnderstood)
}

func writeHasEnded(r *facts.Run, o *facts.Object) result {
	if !o.Action.Writes() && !o.FreshAction().Writes() || !o.InARM() || o.Is(facts.InWrongState) {
		return nil
	}
	// An import asks only that the object is settled. Any other standing here has a rule that waits, or asks.
	unrecorded := o.Is(facts.Orphan, facts.OwnerNotShown, facts.MayExist, facts.MayHaveStarted)
	attempt, final := o.OpenAttempt(), o.Remote.Get().Word != "" && o.Condition() != model.RealityProvisioning
	running := facts.LastWrite(o.Writes.Get(), func(w *facts.Write) bool {
		return r.MayStillRun(w) && (!w.ByRun || !o.Finished()) && (w == o.LatestWrite() || w.Accepted && !o.LatestWrite().Landed())
	})
	switch {
	case o.Condition() == model.RealityProvisioning || o.Late != nil:
		return explained(r.Seen(o))
	case running != nil && final && (unrecorded && running.ByRun || running.Verb == model.VerbWrite && r.AsOf.Sub(running.Start) > facts.LogLag):
		return shown(facts.Detail{Clue: StateIsFinal, Text: o.Remote.Get().Word})
	case running != nil && (!unrecorded || running.Accepted):
		return open(rules.Wait, rules.LookAgain, facts.Detail{Clue: WriteNotEnded, Write: running})
	case unrecorded || !o.Started():
		return nil
	case attempt == nil:
		return shown(clue(EndInLog))
	}
	return endByEvents(r, o, attempt)
}

// endByEvents looks in the Activity Log for the end of a write whose end the apply log does not show.
func endByEvents(r *facts.Run, o *facts.Object, attempt *facts.Attempt) result {
	deletes := attempt.Action == model.Delete && !o.Target.Hosted
	// The run's identity may not be known, so any write during the run may be its own.
	w := facts.LastWrite(o.Writes.Get(), func(w *facts.Write) bool {
		return (w.ByRun || w.Author == facts.UnknownAuthor && !r.Before(w.Start) && !r.After(w.Start)) && (w.Verb == model.VerbDelete) == deletes
	})
	missing := open(rules.Step, rules.GetSource, facts.Detail{Clue: EndNotKnown, Source: model.SourceActivity})
	switch {
	case deletes && o.Condition() == model.RealityAbsent:
		return shown(r.Seen(o))
	case w != nil && w.Outcome != model.InFlight && (!o.Target.Hosted || !r.Recent() || r.HostWritesAccountedFor(o)):
		return shown(facts.Detail{Clue: EndInActivityLog, Write: w})
	case r.Recent():
		return open(rules.Wait, rules.LookAgain, clue(EndNotLoggedYet))
	case r.WholeActivityLog() && !r.Settled():
		missing = open(rules.Step, rules.GetSource, facts.Detail{Clue: EndNotKnown, Source: model.SourceContext})
	}
	return first(missing,
		given(w != nil && w.Running(), TooOldToRun),
		given(w == nil && r.WholeActivityLog() && r.Settled(), NoEventAtAll),
		facts.ByStatement(r.Waiver(model.SourceActivity)))
}
