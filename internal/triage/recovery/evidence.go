package recovery

import (
	"slices"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
)

// sourceOrder puts first the sources that change or disappear soonest.
var sourceOrder = []model.Source{
	model.SourceState, model.SourceLock, model.SourcePlan, model.SourceLog, model.SourceContext, model.SourceReality, model.SourceActivity, model.SourceConfig,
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
	waiting := p.supplyInput()
	for _, f := range p.Findings.With(rules.MendFile) {
		if (f.Gap.Damaged || p.AskedAzure()) && !f.Gap.Input {
			p.also(MendFile, f)
		}
	}
	missing := MissingSources(p.Findings)
	for _, group := range missing {
		switch {
		case waiting[group[0].Source]:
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
	p.confirmJobEnded()
}

// supplyInput asks at once for all that only the user can supply. It returns the sources that wait for it.
func (p *planner) supplyInput() map[model.Source]bool {
	waiting := map[model.Source]bool{}
	for _, group := range groupBy(p.Findings.With(rules.SupplyInput), func(f rules.Finding) string { return f.Gap.Next }) {
		p.also(SupplyInput, group...)
	}
	for _, gap := range p.Case.Gaps {
		waiting[gap.Source] = waiting[gap.Source] || gap.Input && p.has(SupplyInput)
	}
	// Where an object was found in the guessed subscription, the event that is being waited for will show whether the guess was right.
	found := slices.ContainsFunc(p.Reasons.Needing(rules.Wait).Objects(), func(o *facts.Object) bool { return o.Condition().Exists() })
	if guessed := p.Findings.With(rules.NameSubscription); len(guessed) > 0 && !found {
		p.also(NameSubscription, guessed...)
	}
	return waiting
}

func (p *planner) confirmJobEnded() {
	alive, incomplete := p.Findings.With(rules.ConfirmDead), p.Findings.With(rules.CollectAgain)
	switch {
	case len(alive) > 0:
		p.then(ConfirmDead, alive...)
	case p.Lock == facts.LockOfDeadJob:
		p.then(ConfirmDead)
	case len(incomplete) > 0 && !p.Provisional() && !p.has(DiagnoseAgain) && (p.Verdict == model.VerdictRerun || p.Withheld):
		p.then(CollectAgain, incomplete...)
	}
}

// lookAtDoubts asks for what only a person can look up.
func (p *planner) lookAtDoubts() {
	doubts := p.Findings.With(rules.LookAt)
	p.settleEach(doubts)
	unknown := func(o *facts.Object) bool { return rules.ClassOf(o, nil) == model.ClassUnknown }
	if p.Verdict != model.VerdictEscalate && !p.Withheld && slices.ContainsFunc(doubts.Objects(), unknown) {
		p.then(DiagnoseAgain)
	}
	p.settle(p.Findings.With(rules.FindImpact))
}

// proveAdvice gives the steps of an import or a rollback that is not proven yet. The advice itself is later work.
func (p *planner) proveAdvice() {
	asked := len(p.steps)
	p.lookAtDoubts()
	p.settleEach(p.unanswered(p.HeldBy()))
	if unvouched := p.Findings.With(rules.ApprovePlan); len(unvouched) > 0 && !p.has(GetSource, MendFile, ListChildren, LookAt) {
		p.approve(unvouched)
	}
	if len(p.steps) > asked || !p.has(DiagnoseAgain) {
		p.then(DiagnoseAgain)
	}
}
