package recovery

import (
	"slices"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
)

// sourceOrder puts first the sources that change or disappear soonest.
var sourceOrder = []model.Source{
	model.SourceState, model.SourceLock, model.SourcePlan, model.SourceLog, model.SourceContext, model.SourceReality, model.SourceActivity,
}

// MissingSources returns the findings that ask for a source, grouped by source, the most urgent first.
func MissingSources(found rules.Findings) []rules.Findings {
	groups := groupBy(found.With(rules.GetSource), func(f rules.Finding) model.Source { return f.Source })
	slices.SortFunc(groups, func(x, y rules.Findings) int {
		return slices.Index(sourceOrder, x[0].Source) - slices.Index(sourceOrder, y[0].Source)
	})
	return groups
}

// getEvidence puts first what would settle the obligations that are open for lack of evidence.
func (p *planner) getEvidence() {
	for _, f := range p.Findings.With(rules.MendFile) {
		if f.Gap.Damaged || p.AskedAzure() {
			p.also(MendFile, f)
		}
	}
	missing := MissingSources(p.Findings)
	for _, group := range missing {
		switch {
		case p.Collected() && p.Case.Collection.FinishedAt.IsZero():
			// The collection is still at it.
		case group[0].Source == model.SourceLock && p.LockOutOfReach():
			p.also(ConfirmUnlocked, group...)
		default:
			p.also(GetSource, group...)
		}
	}
	if doubts := p.Findings.With(rules.ConfirmContext); len(doubts) > 0 && len(missing) == 0 {
		p.also(ConfirmContext, doubts[0])
	}
	if len(p.steps) > 0 && p.Verdict != model.VerdictWait {
		p.then(DiagnoseAgain)
	}
	if alive := p.Findings.With(rules.ConfirmDead); len(alive) > 0 {
		p.then(ConfirmDead, alive...)
	}
}

// lookAtDoubts asks for what only a person can look up.
func (p *planner) lookAtDoubts() {
	doubts := p.Findings.With(rules.LookAt)
	p.settleEach(doubts)
	unknown := func(o *facts.Object) bool { return rules.ClassOf(o, nil) == model.ClassUnknown }
	if p.Verdict != model.VerdictEscalate && slices.ContainsFunc(doubts.Objects(), unknown) {
		p.then(DiagnoseAgain)
	}
	p.settle(p.Findings.With(rules.FindImpact))
}
