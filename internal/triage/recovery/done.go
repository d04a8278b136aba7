package recovery

import (
	"path"
	"slices"
	"strings"
	"time"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
)

// PlanFile is the file, in the stack's folder, that the steps save the recovery's plan in.
const PlanFile = "recovery.tfplan"

// tick marks the steps that the evidence shows to be done.
func (p *planner) tick() {
	recovered, check := p.Recovered(), p.passedCheck()
	for i := range p.steps {
		step := &p.steps[i]
		switch {
		case step.Later:
		case recovered:
			step.Done = !slices.Contains([]Action{RemoveImports, RemoveProposal, Resume}, step.Do)
		default:
			step.Done = p.shownDone(step, check)
		}
	}
}

// shownDone judges one step of a recovery that is not verified yet. check is the newest check if that passed, or else nil.
func (p *planner) shownDone(step *Step, check *model.Check) bool {
	switch step.Do {
	case ConfirmDead, RecordCauseFixed:
		// The statement has closed the findings that asked for it.
		return len(step.Because) == 0
	case Import:
		return check != nil || !step.InScript && !slices.ContainsFunc(step.Because.Objects(), p.notRehearsed)
	case PlanAndApprove:
		return check != nil || len(step.Because) == 0 && p.approvedLast() && (p.inCI() || p.approvedOwnPlan())
	case Plan, Check, Revert, Untaint, CompareCode, RestoreContext, IgnoreChanges, RenameNew, KeepObjects, MindRevert:
		return check != nil
	case Unlock, DeleteFailed, Pause:
		return check != nil && check.Live
	}
	return false
}

func (p *planner) notRehearsed(o *facts.Object) bool {
	result := p.Rehearsed(o).Result
	return result != model.ImportClean && result != model.ImportUpdates
}

// approvedLast reports whether a plan is approved, and no check has blocked a plan since.
func (p *planner) approvedLast() bool {
	st := p.Statement(model.Approved, "")
	return st != nil && !slices.ContainsFunc(p.Case.Checks, func(c model.Check) bool { return !c.Passed && c.At.After(st.At) })
}

// approvedOwnPlan reports whether the approved plan is a saved plan of the state as it is now, and not the case's scratch plan.
func (p *planner) approvedOwnPlan() bool {
	amended, state := p.Case.Amended, p.Case.State
	return amended != nil && amended.Saved != nil && state != nil && amended.Saved.Serial >= state.Serial
}

// passedCheck returns the newest check, if it passed the steps' own plan since the evidence was collected.
func (p *planner) passedCheck() *model.Check {
	if len(p.Case.Checks) == 0 {
		return nil
	}
	check := &p.Case.Checks[len(p.Case.Checks)-1]
	outdated := p.Collected() && check.At.Before(p.Case.Collection.FinishedAt.Truncate(time.Second))
	if !check.Passed || check.FullPlanOwed || outdated || path.Base(strings.ReplaceAll(check.Plan, `\`, "/")) != PlanFile {
		return nil
	}
	return check
}
