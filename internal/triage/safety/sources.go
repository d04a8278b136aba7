package safety

import (
	"cmp"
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
		Doc: "The case has the context, the configuration, a whole log, the state, the lock, Azure's answers and the whole Activity Log. Every file that may hold evidence could be opened. " +
			"A statement can waive the log, the Activity Log, the context, the configuration or a file. Resource Graph and Resource Health are never required, since neither can show absence.",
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
	var waivers result
	waivable := func(missing bool, subject model.Source, remedy rules.Remedy, why facts.Detail) {
		st := r.Waiver(subject)
		if subject == model.SourceLog {
			// Whoever approves a new plan with no log at hand vouches for the rest.
			st = cmp.Or(st, r.Approval)
		}
		if add(missing && st == nil, rules.Step, remedy, why); missing && st != nil {
			waivers = append(waivers, shown(facts.ByStatement(st))...)
		}
	}
	lacks := func(missing bool, source model.Source) {
		why := facts.Detail{Clue: SourceMissing, Source: source}
		if source == model.SourceLock || source == model.SourceReality {
			add(missing, rules.Step, rules.GetSource, why)
		} else {
			waivable(missing, source, rules.GetSource, why)
		}
	}
	c := r.Case
	add(c.State == nil, rules.Evidence, rules.GetSource, facts.Detail{Clue: SourceMissing, Source: model.SourceState})
	add(c.State != nil && c.State.Encrypted, rules.Evidence, rules.GetSource, facts.Detail{Clue: StateEncrypted, Source: model.SourceState})
	lacks(r.Lock == facts.LockUnread, model.SourceLock)
	lacks(c.Log == nil, model.SourceLog)
	lacks(!r.HasContext(), model.SourceContext)
	lacks(c.Config == nil, model.SourceConfig)
	lacks(!r.AskedAzure(), model.SourceReality)
	lacks(!r.WholeActivityLog() && slices.ContainsFunc(r.Objects, writesToARM), model.SourceActivity)
	for i, gap := range c.Gaps {
		why := facts.Detail{Clue: SourceFailed, Gap: &c.Gaps[i]}
		repeated := slices.ContainsFunc(c.Gaps[:i], func(other model.Gap) bool { return other.Input && other.Cause == gap.Cause })
		add(gap.Input && !repeated, rules.Step, rules.SupplyInput, why)
		fromAzure := gap.Source == model.SourceReality || gap.Source == model.SourceActivity && r.WholeActivityLog()
		waivable(!gap.Input && (gap.Damaged || fromAzure), cmp.Or(model.Source(gap.File), gap.Source), rules.MendFile, why)
	}
	add(r.Provisional(), rules.Step, rules.CollectAgain, clue(PlansNotRun))
	waivable(logCutShort(r), model.SourceLog, rules.CollectAgain, clue(LogCutShort))
	add(r.HasState() && r.Approved == nil && r.Fresh == nil && !r.LogEnded(), rules.Evidence, "", clue(IntentUnknown))
	if len(gaps) > 0 {
		return gaps
	}
	return append(shown(clue(AllSourcesRead)), waivers...)
}

func writesToARM(o *facts.Object) bool {
	return o.InARM() && (o.Action.Writes() || o.FreshAction().Writes())
}

// logCutShort reports whether the log may have lost an operation. A killed job's log
// never reaches its end. The Activity Log stands in for the rest, once it has caught up.
func logCutShort(r *facts.Run) bool {
	if r.Case.Log == nil || r.LogEnded() {
		return false
	}
	return !r.Killed() || !r.WholeActivityLog() || !r.Settled()
}
