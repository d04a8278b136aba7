package triage

import (
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/catalog/cause"
	"tftriage/internal/catalog/importgen"
	"tftriage/internal/model"
)

// checklist builds a verdict's steps, in order.
type checklist struct {
	*analysis
	dec  decision
	list []model.Step
}

func (l *checklist) add(kind model.StepKind, runbook, text, command string) *model.Step {
	l.list = append(l.list, model.Step{Kind: kind, Runbook: runbook, Text: text, Command: command})
	return &l.list[len(l.list)-1]
}

func (a *analysis) steps(dec decision, safe bool) []model.Step {
	l := &checklist{analysis: a, dec: dec}
	book := string(dec.verdict)
	if safe {
		l.planAndApply(book, "Make a fresh full plan. In a pipeline, rerun the whole job, plan stage included.")
		return l.list
	}
	l.settleGates()
	l.add(model.StepSuspend, book, "Pause every pipeline that uses this state, so that nobody presses Retry meanwhile.", "")
	switch dec.verdict {
	case model.VerdictEscalate:
		l.escalate()
	case model.VerdictWait:
		l.wait()
	default:
		l.repair()
	}
	return l.list
}

func (l *checklist) wait() {
	when := "in a few minutes"
	if at := l.lookAgainAt(); !at.IsZero() {
		when = "at " + text.Clock(at)
	}
	look := "Change nothing. Look again " + when + "."
	if l.c.Collection == nil {
		look = "Change nothing. Save Azure's objects and the Activity Log again " + when + ", then diagnose."
	}
	l.add(model.StepWait, "wait", look, l.diagnoseAgain())
}

// repair gives the steps of a rerun, an import or a rollback.
func (l *checklist) repair() {
	book := string(l.dec.verdict)
	if l.dec.gate(model.GateContext).Status == model.Fail {
		l.restoreContext()
	}
	l.lookAtDoubts()
	if l.dec.ground != groundImpact {
		l.fixCauses()
	}
	l.unlock()
	for _, s := range l.withRemedy(remedyUntaint) {
		l.add(model.StepUntaint, "recorded-pipeline-failed", "Keep the healthy "+s.Label()+": untaint it, or the plan destroys it.",
			l.tf("untaint", string(l.stateAddress(s)))).Address = s.Address
	}
	for _, s := range l.needing(needRemoval) {
		l.add(model.StepDelete, "failed-object", "Delete "+s.Label()+", and nothing else. It never worked; only what its failed create put there is lost.",
			text.Shell("az", "resource", "delete", "--ids", s.AzureID)).Address = s.Address
	}
	for _, s := range l.withRemedy(remedyRecover) {
		l.recoverDeleted(s)
	}
	switch {
	case l.dec.ground == groundImpact:
		l.revert()
		l.planAndApply(book, "Make a full plan of the reverted code.")
	case len(l.withRemedy(remedyRecover)) > 0 || l.dec.ground == groundRemoval && len(l.needing(needImport)) > 0:
		l.add(model.StepDiagnose, book, "Diagnose again: what is left needs a verdict of its own.", l.diagnoseAgain())
		return
	case l.dec.ground == groundImport:
		l.importObjects()
	default:
		l.planAndApply(book, "Make a fresh full plan; never reuse the saved one.")
	}
	l.add(model.StepResume, book, "Resume the pipelines.", "")
}

// stateAddress returns where the state has the object, which is its old address until a moved block is applied.
func (a *analysis) stateAddress(s *subject) model.Address {
	if s.object != nil {
		return s.object.Address
	}
	return s.Address
}

func (l *checklist) restoreContext() {
	slips := l.slips()
	for _, slip := range slips {
		l.add(model.StepFixContext, "wrong-context", "Go back to what the run had: "+sentence(slip.what), slip.command)
	}
	if len(slips) == 0 {
		l.add(model.StepFixContext, "wrong-context", "Go back to what the run had, or have the difference approved: "+sentence(l.dec.gate(model.GateContext).Evidence[0]), "")
	}
}

// causesToFix returns the errors that a rerun would meet again, one for each thing to fix.
func (a *analysis) causesToFix() []*model.Failure {
	var toFix []*model.Failure
	seen, recovers := map[string]bool{}, len(a.withRemedy(remedyRecover)) > 0
	for _, c := range a.standingCauses() {
		ownStep := c.Cause == model.CauseAlreadyExists || c.Cause == model.CauseSoftDeleted && recovers ||
			c.Cause == model.CauseStateLocked && a.c.Lock != nil
		if key := string(c.Cause) + " " + c.Subject; c.cleared == "" && !ownStep && !seen[key] {
			seen[key], toFix = true, append(toFix, c.Failure)
		}
	}
	return toFix
}

func (l *checklist) fixCauses() {
	toFix := l.causesToFix()
	for _, f := range toFix[:min(len(toFix), mostNamed)] {
		text, book := sentence(cause.Fix(*f)), "refused"
		if f.Address != "" {
			text = "For " + f.Label() + ": " + strings.ToLower(text[:1]) + text[1:]
		}
		switch {
		case f.Cause == model.CauseProvisioningFailed:
			book = "failed-object"
		case f.Stage == model.NotSent:
			book = "before-azure-call"
		case f.Stage == model.Accepted:
			book = "created-not-recorded"
		}
		l.add(model.StepFixCause, book, text, "").Address = f.Address
	}
	if len(toFix) > 0 && l.dec.verdict == model.VerdictRerun {
		l.add(model.StepFixCause, "rerun", "Once that is fixed, record it. A fix that changes the configuration is a new change: the check below blocks it, so have it approved and applied as one.",
			l.attest(model.CauseFixed, "", "the cause of the failure is fixed"))
	}
}

func (a *analysis) lockToRelease() bool {
	return a.lock == lockOfRun || a.lock == lockUnattributed || a.lock == lockOfDeadJob
}

func (l *checklist) unlock() {
	switch {
	case !l.lockToRelease():
	case l.backend().Type == "pg":
		l.add(model.StepUnlock, "stale-lock", "End the database session that holds the lock, only once its job is shown dead. On this backend force-unlock does nothing.",
			endSessionCommand(l.c.Lock))
	case l.c.Lock.ID == "":
		l.add(model.StepUnlock, "stale-lock", "Break the state blob's lease, only once its job is shown dead. It has no lock record, so force-unlock cannot.", l.leaseCommand("break"))
	default:
		l.add(model.StepUnlock, "stale-lock", "Release the lock, only once its job is shown dead.", l.tf("force-unlock", "-force", l.c.Lock.ID))
	}
}

func (l *checklist) recoverDeleted(s *subject) {
	recovers, purges := l.recoverCommands(s)
	text := "A soft-deleted object holds the name of " + s.Label() + ". If it is this stack's, recover it: nothing is lost, and its old contents come back. " +
		"If not, give the resource another name."
	if purges != "" {
		text += " Only if nobody needs its contents, purge it instead, which is final: `" + purges + "`."
	}
	l.add(model.StepRecover, "soft-deletion", text, recovers).Address = s.Address
}

func (l *checklist) importObjects() {
	if stale := l.withRemedy(remedyRefresh); len(stale) > 0 {
		l.add(model.StepRefresh, "created-not-recorded", "Let the state notice that the old "+labels(stale)+" is gone: an import skips an address that the state has. This changes nothing in Azure.",
			l.tf("apply", "-refresh-only"))
		l.add(model.StepDiagnose, "import", "Diagnose again, on the refreshed state. Its steps replace the ones below.", l.diagnoseAgain())
	}
	if !importgen.HasBlocks(l.ranVersion()) {
		l.add(model.StepImport, "import", "This version has no import blocks. Read the import commands, then run them.", l.self("imports", "--commands"))
		l.planAndApply("import", "Make a fresh full plan.")
		return
	}
	l.add(model.StepImport, "import", "Rehearse the imports on the snapshot, and write their blocks.", l.self("imports", "--rehearse", "-o", importsFile))
	l.planAndApply("import", "Make a fresh full plan, with the imports.")
	l.add(model.StepRetire, "import", "Retire the import blocks; they have done their job.", text.Shell("rm", importsFile))
}

func (l *checklist) planAndApply(book, plan string) {
	file := recoveryPlan
	if l.tool() == "terragrunt" {
		// Terragrunt runs the binary in its cache, where a relative path would put the plan.
		file = `"$PWD/` + recoveryPlan + `"`
	}
	makePlan, check := l.tf("plan")+" -out="+file, l.self("check", "--plan", recoveryPlan)
	if destroysAll(l.c.Plan) && l.dec.ground != groundImpact {
		makePlan += " -destroy"
	}
	if slices.ContainsFunc(l.c.Files, func(f model.File) bool {
		return f.Role == model.RoleEncryptedPlan || f.Role == model.RoleEncryptedState
	}) {
		check = l.tf("show", "-json") + " " + file + " | " + l.self("check", "--plan", "/dev/stdin")
	}
	if l.c.Plan != nil && !l.c.Plan.Variables.IsEmpty() {
		plan += " Give it the variables that the run had."
	}
	l.add(model.StepPlan, book, plan, makePlan)
	l.add(model.StepCheck, book, "Check the plan against this decision. Stop if it is blocked.", check)
	l.add(model.StepApply, book, "Apply that plan, under the state's lock.", l.tf("apply")+" "+file)
	if l.lockOutOfReach() {
		l.confirmUnlocked()
	}
	l.add(model.StepVerify, book, "Verify that config, state and Azure agree again.", l.self("verify"))
}
