package recovery

import (
	"slices"
	"strings"

	"tftriage/internal/catalog/importgen"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
)

// repair gives the steps of a rerun, an import or a rollback.
func (p *planner) repair() {
	// A run that starts meanwhile would race with a step that writes outside the plan. In CI the pipeline takes those steps itself.
	paused := !p.inCI() && (p.Undoing() || len(p.Findings.With(rules.Unlock, rules.Untaint, rules.DeleteFailed, rules.RecoverDeleted, rules.RefreshState)) > 0)
	if paused {
		p.then(Pause)
	}
	p.restoreContext()
	p.lookAtDoubts()
	p.clearTheWay()
	switch imports := p.Findings.With(rules.ImportIt); {
	case p.Undoing():
		p.revert(imports)
	case p.has(RecoverDeleted, RemoveOrphan) || slices.ContainsFunc(p.Findings.With(rules.DeleteFailed).Objects(), keepsItsName) || slices.ContainsFunc(imports.Objects(), p.goesWithADelete):
		p.diagnoseAgain()
		return
	case len(imports) > 0:
		if stale := p.Findings.With(rules.RefreshState); len(stale) > 0 {
			p.then(RefreshState, stale...)
			if p.diagnoseAgain(); p.inCI() {
				return
			}
		}
		p.then(Import, imports...)
	}
	p.finish()
	if paused {
		p.then(Resume)
	}
}

func (p *planner) restoreContext() {
	var code rules.Findings
	for _, f := range p.Findings.With(rules.RestoreContext) {
		switch f.Setting {
		case "workspace":
			// The first Terraform command selects the workspace.
		case "subscription":
			p.also(RestoreContext, f)
		default:
			// No step goes back to the run's code, since that could undo a fix.
			code = append(code, f)
		}
	}
	if len(code) > 0 {
		p.also(CompareCode, code...)
	}
}

// clearTheWay deals with everything that must not be there when the plan is made.
func (p *planner) clearTheWay() {
	// These errors would refuse the steps themselves.
	fixFirst := slices.ContainsFunc(p.Findings.With(rules.FixCause), func(f rules.Finding) bool {
		return slices.Contains([]model.Cause{model.CauseForbidden, model.CauseScopeLocked, model.CauseSignInFailed, model.CauseNetwork}, f.Failure.Cause)
	})
	if fixFirst && !p.Undoing() {
		p.fixCauses()
	}
	p.settleEach(p.Findings.With(rules.AllowScript, rules.RunScript, rules.SetValues))
	p.barrier()
	p.settle(p.Findings.With(rules.Unlock))
	p.barrier()
	for _, remedy := range []rules.Remedy{rules.Untaint, rules.DeleteFailed, rules.RecoverDeleted, rules.RemoveOrphan} {
		p.settleEach(p.Findings.With(remedy))
	}
	if !fixFirst && !p.Undoing() {
		p.fixCauses()
	}
	p.settleEach(p.unanswered(p.Findings.With(rules.IgnoreChanges, rules.RenameNew, rules.RestoreParent, rules.AskChanger, rules.NameProbe)))
}

// keepsItsName reports whether Azure may keep a soft-deleted copy of an object, which would then block its create.
func keepsItsName(o *facts.Object) bool { return restype.BinOf(o.Target.AzureID, "any").Path != "" }

// goesWithADelete reports whether deleting a Failed object takes an orphan with it. Only a new look can then tell what is left to import.
func (p *planner) goesWithADelete(orphan *facts.Object) bool {
	return slices.ContainsFunc(p.Findings.With(rules.DeleteFailed).Objects(), func(failed *facts.Object) bool {
		return strings.HasPrefix(resid.Key(orphan.Target.AzureID)+"/", resid.Key(failed.Target.AzureID)+"/") ||
			slices.Contains(orphan.DependsOn, failed.Address.Block())
	})
}

// LeftoverDisk returns the ID of the OS disk that a Failed virtual machine's create made, or "".
// Deleting the machine leaves that disk behind, and its name then blocks the next create.
func LeftoverDisk(r *facts.Run, vm *facts.Object) string {
	if vm.Resource() == nil {
		return ""
	}
	disk := vm.Resource().Body.At("properties.storageProfile.osDisk")
	id := disk.At("managedDisk.id").Text()
	if disk.Get("createOption").Normal() != "fromimage" || disk.Get("deleteOption").Normal() == "delete" || len(r.Managers(id))+len(r.Writers(id)) > 0 {
		return ""
	}
	return id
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
	known, stated := slices.Concat(toFix...), p.Statement(model.CauseFixed, "") != nil
	if hidden := hiddenCauses(p.Findings.With(rules.DeleteFailed), known); len(hidden) > 0 && !stated {
		p.also(FindCause, hidden...)
	}
	p.answer(p.Findings.With(rules.FixCause))
	if p.Verdict != model.VerdictEscalate && (len(toFix) > 0 || stated) {
		p.then(RecordCauseFixed, known...)
	}
}

// fixedInCode holds the causes that are often fixed by changing a value in the configuration.
var fixedInCode = []model.Cause{
	model.CausePolicyDenied, model.CauseQuota, model.CauseInvalidRequest, model.CauseNameTaken, model.CauseSoftDeleted, model.CauseInUse,
	model.CauseNotFound, model.CauseProvisioningFailed, model.CauseInvalidConfig, model.CauseProvisionerFailed, model.CauseUnknown,
}

// mayFixInCode reports whether the recovery's code may rightly differ from the run's.
func (p *planner) mayFixInCode() bool {
	return !p.Undoing() && slices.ContainsFunc(p.Causes, func(c facts.Cause) bool {
		return slices.Contains(fixedInCode, c.Failure.Cause) && (!c.Cleared.Found() || c.Cleared.Statement != nil)
	})
}

// finish gives the steps from the plan to the verification.
func (p *planner) finish() {
	unvouched := p.Findings.Where(func(f rules.Finding) bool {
		return f.Remedy == rules.ApprovePlan || f.Need == rules.Approval || madeAgainByPlan(f)
	})
	approve := len(unvouched) > 0 || p.Case.Amended != nil || p.has(CompareCode, RenameNew, RestoreParent, AskChanger) || p.mayFixInCode() && !p.Safe
	if p.inCI() {
		p.finishInCI(approve, unvouched)
		return
	}
	if approve || p.ahead() {
		p.then(PlanAndApprove, unvouched...)
	} else {
		p.then(Plan, p.Findings.With(rules.PlanAgain)...)
	}
	p.then(Check)
	p.then(Apply)
	p.verify()
	if p.has(Import) && importgen.HasBlocks(p.Version()) {
		p.then(RemoveImports)
	}
}

// ahead reports whether the recovery's plan will have commits that the fresh plan, which is of the run's commit, lacks.
func (p *planner) ahead() bool { return p.Checkout().Usage.Ahead > 0 && !p.Undoing() }

func (p *planner) verify() {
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

// hiddenCauses returns the Failed objects that a retry only found there, so that its log cannot say what broke them.
func hiddenCauses(failed, known rules.Findings) rules.Findings {
	explained := known.Objects()
	return failed.Where(func(f rules.Finding) bool {
		last := f.Object.Failure
		return last != nil && last.Cause == model.CauseAlreadyExists && !slices.Contains(explained, f.Object)
	})
}
