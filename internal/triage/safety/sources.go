package safety

import (
	"slices"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
)

// Grounds and gaps for whether every source was read.
const (
	AllSourcesRead facts.Clue = "all_sources_read"
	SourceMissing  facts.Clue = "source_missing"
	StateEncrypted facts.Clue = "state_encrypted"
	SourceFailed   facts.Clue = "source_failed"
	PlansNotRun    facts.Clue = "plans_not_run"
	LogCutShort    facts.Clue = "log_cut_short"
	IntentUnknown  facts.Clue = "intent_unknown"
)

var sourceObligations = []*Obligation{{
	For: AnyAdvice, Claim: "Every source was read",
	Rule: rules.Rule{
		ID: "sources_read", Gate: model.GateEvidence, Runbook: "missing-evidence",
		Doc: "The case has the context, the approved plan, a whole log, the state, the lock and Azure's answers, and no file is damaged.",
		Run: sourcesRead,
	},
}}

func sourcesRead(r *facts.Run) result {
	var gaps result
	add := func(missing bool, need rules.Need, remedy rules.Remedy, why facts.Detail) {
		if missing {
			gaps = append(gaps, open(need, remedy, why)...)
		}
	}
	lacks := func(missing bool, source model.Source) {
		add(missing, rules.Step, rules.GetSource, facts.Detail{Clue: SourceMissing, Source: source})
	}
	c := r.Case
	add(c.State == nil, rules.Evidence, rules.GetSource, facts.Detail{Clue: SourceMissing, Source: model.SourceState})
	add(c.State != nil && c.State.Encrypted, rules.Evidence, rules.GetSource, facts.Detail{Clue: StateEncrypted, Source: model.SourceState})
	lacks(r.Lock == facts.LockUnread, model.SourceLock)
	lacks(c.Plan == nil || !r.HasSavedPlan() && c.Context.Lineage == "", model.SourcePlan)
	lacks(c.Log == nil, model.SourceLog)
	lacks(!r.HasContext(), model.SourceContext)
	lacks(!r.AskedAzure(), model.SourceReality)
	lacks(!r.WholeActivityLog() && slices.ContainsFunc(r.Objects, turnsOnEvents), model.SourceActivity)
	for i, gap := range c.Gaps {
		add(gap.Damaged || gap.Source == model.SourceReality, rules.Step, rules.MendFile, facts.Detail{Clue: SourceFailed, Gap: &c.Gaps[i]})
	}
	add(r.Provisional(), rules.Step, rules.CollectAgain, clue(PlansNotRun))
	add(logCutShort(r), rules.Step, rules.CollectAgain, clue(LogCutShort))
	add(r.HasState() && c.Plan == nil && r.Fresh == nil && !r.LogEnded(), rules.Evidence, "", clue(IntentUnknown))
	if len(gaps) > 0 {
		return gaps
	}
	return shown(clue(AllSourcesRead))
}

func turnsOnEvents(o *facts.Object) bool {
	return o.Is(facts.OwnerNotShown, facts.MayStillAppear, facts.MayExist, facts.MayHaveStarted, facts.Missing) ||
		o.Condition() == model.RealityProvisioning && o.Action.Writes() || o.InState() && o.Touched() && !o.Finished() && o.Is(facts.Pending, facts.Unconfirmed)
}

// logCutShort reports whether the log may have lost an operation. A killed job's log
// never reaches its end. The Activity Log stands in for the rest, once it has caught up.
func logCutShort(r *facts.Run) bool {
	if r.Case.Log == nil || r.LogEnded() {
		return false
	}
	killed := r.RunFailure(model.CauseInterrupted) != nil || r.JobDead() != nil
	return !killed || !r.WholeActivityLog() || !r.Settled()
}
