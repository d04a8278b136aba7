package recovery

import (
	"tftriage/internal/catalog/importgen"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
)

// repair gives the steps of a rerun, an import or a rollback.
func (p *planner) repair() {
	for _, f := range p.Findings.With(rules.RestoreContext) {
		p.also(RestoreContext, f)
	}
	p.lookAtDoubts()
	if !p.Undoing() {
		p.fixCauses()
	}
	p.settle(p.Findings.With(rules.Unlock))
	p.barrier()
	for _, remedy := range []rules.Remedy{rules.Untaint, rules.DeleteFailed, rules.RecoverDeleted} {
		p.settleEach(p.Findings.With(remedy))
	}
	imports := p.Findings.With(rules.ImportIt)
	switch {
	case p.Undoing():
		p.revert(imports)
		p.planAndApply()
	case len(p.Findings.With(rules.RecoverDeleted)) > 0 || p.Need == rules.Delete && len(imports) > 0:
		p.then(DiagnoseAgain)
		return
	case p.Need == rules.Import:
		p.importObjects(imports)
	default:
		p.planAndApply()
	}
	p.then(Resume)
}

// CausesToFix returns the errors that a rerun would meet again, grouped by the thing to fix.
// It leaves out those that have a step of their own, such as an import or an unlock.
func CausesToFix(found rules.Findings) []rules.Findings {
	ownStep := map[model.Cause]bool{
		model.CauseAlreadyExists: true,
		model.CauseSoftDeleted:   len(found.With(rules.RecoverDeleted)) > 0,
		model.CauseStateLocked:   len(found.With(rules.Unlock, rules.AskLockHolder)) > 0,
	}
	toFix := found.With(rules.FixCause).Where(func(f rules.Finding) bool { return !ownStep[f.Failure.Cause] })
	return groupBy(toFix, func(f rules.Finding) [3]string {
		return [3]string{string(f.Failure.Cause), f.Failure.AzureCode, f.Failure.Subject}
	})
}

func (p *planner) fixCauses() {
	toFix := CausesToFix(p.Findings)
	for _, group := range toFix {
		p.also(FixCause, group...)
	}
	for _, f := range p.Findings.With(rules.FixCause) {
		p.handled[findingKey{f.Remedy, f.Object}] = true
	}
	if len(toFix) > 0 && p.Verdict == model.VerdictRerun {
		p.then(RecordCauseFixed)
	}
}

func (p *planner) importObjects(imports rules.Findings) {
	if stale := p.Findings.With(rules.RefreshState); len(stale) > 0 {
		p.then(RefreshState, stale...)
		p.then(DiagnoseAgain)
	}
	p.then(Import, imports...)
	p.planAndApply()
	if importgen.HasBlocks(p.Version()) {
		p.then(RemoveImports)
	}
}

func (p *planner) planAndApply() {
	p.then(Plan, p.Findings.With(rules.PlanAgain)...)
	p.then(Check)
	p.then(Apply)
	if p.LockOutOfReach() {
		p.then(ConfirmUnlocked)
	}
	p.then(Verify)
}

func (p *planner) revert(orphans rules.Findings) {
	if p.Case.Reverse == nil {
		p.then(PlanPrevious)
	}
	p.then(Revert, p.Reasons...)
	p.keepObjects()
	if len(orphans) > 0 {
		p.also(AskAboutOrphan, orphans...)
	}
}

// keepObjects says what a revert deletes, and gives the blocks that keep what should stay.
func (p *planner) keepObjects() {
	revert := p.Findings.With(rules.RevertChange)[0]
	for _, warning := range p.Reversal.Warnings {
		p.also(MindRevert, rules.Finding{Rule: revert.Rule, Object: p.At(warning.Slot), Detail: facts.Detail{Text: warning.Reason}})
	}
	if p.Reversal.Blocks != "" {
		p.also(KeepObjects)
	}
}
