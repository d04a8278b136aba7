package wording

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/catalog/cause"
	"tftriage/internal/catalog/importgen"
	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
	"tftriage/internal/triage/recovery"
	"tftriage/internal/triage/rules"
)

var repairSteps = map[recovery.Action]stepWords{
	recovery.Pause:          {kind: model.StepSuspend, text: "Pause every pipeline that uses this state, so that nobody presses Retry meanwhile."},
	recovery.RestoreContext: {kind: model.StepFixContext, more: restoreContext},
	recovery.FixCause:       {kind: model.StepFixCause, more: fixCause},
	recovery.Unlock:         {kind: model.StepUnlock, text: "Once you know that the job on {holder} has stopped, release the state lock:", more: unlock},
	recovery.Untaint: {
		kind: model.StepUntaint, text: "Untaint {object}. It is healthy, and the plan would destroy it.",
		more: func(s *draft) { s.Command = s.tf("untaint", string(s.object.Recorded.Get().Address)) },
	},
	recovery.DeleteFailed: {
		kind: model.StepDelete, text: "Delete {object}, and nothing else. Its create failed, so only what that create put there is lost.",
		more: func(s *draft) { s.Command = text.Shell("az", "resource", "delete", "--ids", s.object.Target.AzureID) },
	},
	recovery.RecoverDeleted: {
		kind: model.StepRecover, runbook: "soft-deletion", more: recoverDeleted,
		text: "A soft-deleted object holds the name of {object}. If it is this stack's, recover it, and its old contents come back. If not, give the resource another name.",
	},
	recovery.RefreshState: {
		kind: model.StepRefresh, runbook: "created-not-recorded",
		text: "Let the state notice that the old {objects} is gone, since an import skips an address that the state has. This changes nothing in Azure.",
		more: func(s *draft) { s.Command = s.tf("apply", "-refresh-only") },
	},
	recovery.Revert:     {kind: model.StepRevert, text: "Revert the change in git.", more: revert},
	recovery.MindRevert: {kind: model.StepReview, text: "Mind what the rollback does to {object}: {text}."},
	recovery.KeepObjects: {
		kind: model.StepReview, runbook: "rollback", text: "To keep what must stay, add these blocks to the reverted code.",
		more: func(s *draft) { s.Message = s.Reversal.Blocks },
	},
	recovery.AskAboutOrphan: {
		kind: model.StepAsk, runbook: "rollback",
		text: "The run made {objects} and never recorded that, so the rollback leaves it in Azure. Decide with the stack's owner whether to delete it.",
	},
	recovery.Import: {kind: model.StepImport, more: func(s *draft) {
		switch {
		case s.Later:
			s.Text = fill("Import {objects}.", s.because...)
		case importgen.HasBlocks(s.Version()):
			s.Text, s.File = "Rehearse the imports on a copy of the state, and write their blocks.", importsFile
			s.Command = s.self("imports", "--rehearse", "-o", importsFile)
		default:
			s.Text, s.Command = "This version has no import blocks. Read the import commands, then run them.", s.self("imports", "--commands")
		}
	}},
	recovery.Plan: {kind: model.StepPlan, more: makePlan},
	recovery.Check: {kind: model.StepCheck, text: "Check the plan against this decision. Stop if it is blocked.", more: func(s *draft) {
		s.File, s.Command = recoveryPlan, s.self("check", "--plan", recoveryPlan)
		if slices.ContainsFunc(s.Case.Files, func(f model.File) bool {
			return f.Role == model.RoleEncryptedPlan || f.Role == model.RoleEncryptedState
		}) {
			s.Command = s.tf("show", "-json") + " " + s.planFile() + " | " + s.self("check", "--plan", "/dev/stdin")
		}
	}},
	recovery.Apply: {
		kind: model.StepApply, text: "Apply that plan.",
		more: func(s *draft) { s.File, s.Command = recoveryPlan, s.tf("apply")+" "+s.planFile() },
	},
	recovery.Verify: {
		kind: model.StepVerify, text: "Verify that the configuration, the state and Azure agree again.",
		more: func(s *draft) { s.Command = s.self("verify") },
	},
	recovery.RemoveImports: {
		kind: model.StepRetire, text: "Remove the import blocks, which are no longer needed.",
		more: func(s *draft) { s.File, s.Command = importsFile, text.Shell("rm", importsFile) },
	},
	recovery.Resume: {kind: model.StepResume, text: "Resume the pipelines."},
}

func restoreContext(s *draft) {
	f := s.because[0]
	s.Text = "Go back to what the run had: " + sentence(why(f))
	switch f.Setting {
	case "workspace":
		s.Command = s.tf("workspace", "select", f.Want)
	case "subscription":
		s.Command = "export ARM_SUBSCRIPTION_ID=" + text.Shell(f.Want)
	case "commit":
		s.Command = text.Shell("git", "switch", "--detach", f.Want)
	}
}

func fixCause(s *draft) {
	f := s.because[0].Failure
	if s.Text = sentence(cause.Fix(*f)); s.object != nil {
		s.Text = fill("For {objects}: ", s.because...) + strings.ToLower(s.Text[:1]) + s.Text[1:]
	}
	switch {
	case f.Cause == model.CauseProvisioningFailed:
		s.Runbook = "failed-object"
	case f.Stage == model.NotSent:
		s.Runbook = "before-azure-call"
	case f.Stage == model.Accepted:
		s.Runbook = "created-not-recorded"
	}
}

func unlock(s *draft) {
	switch lock := s.Case.Lock; {
	case s.Backend().Type == "pg":
		s.Text = fill("Once you know that the job on {holder} has stopped, end the database session that holds the lock. On this backend force-unlock does nothing.", s.because...)
		s.Command = endSessionCommand(lock)
	case lock.ID == "":
		s.Text = "Once you know that no job is running, break the state blob's lease. It has no lock record, so force-unlock cannot."
		s.Command = s.leaseCommand("break")
	default:
		s.Command = s.tf("force-unlock", "-force", lock.ID)
	}
}

func recoverDeleted(s *draft) {
	if s.object.Target.DataPlane {
		return
	}
	id := s.object.Target.AzureID
	deleted := cmp.Or(s.SoftDeleted(id), &model.SoftDeleted{})
	recovers, purges := restype.Recovery(id, cmp.Or(deleted.Location, s.Wanted(s.object).Get("location").Normal()))
	if s.Command = text.Shell(recovers...); purges != nil && !deleted.PurgeProtected {
		s.Text += " Only if nobody needs its contents, purge it instead, which is final: `" + text.Shell(purges...) + "`."
	}
}

func revert(s *draft) {
	commit := cmp.Or(s.Case.Context.Commit, s.Checkout().Commit)
	if commit == "" {
		return
	}
	if previous := s.Checkout().PreviousCommit; previous != "" {
		commit = previous + ".." + commit
	}
	s.Command = text.Shell("git", "revert", "--no-edit", commit)
}

func makePlan(s *draft) {
	s.Runbook, s.File, s.Command = string(s.Verdict), recoveryPlan, s.tf("plan")+" -out="+s.planFile()
	switch {
	case s.Safe:
		s.Text = "Make a fresh plan. In a pipeline, rerun the whole job, plan stage included."
	case s.Undoing():
		s.Text = "Make a plan of the reverted code."
	case s.Need == rules.Import:
		s.Text = "Make a fresh plan, with the imports."
	default:
		s.Text = "Make a fresh plan. Never reuse the saved one."
	}
	if s.Case.Mode().Destroy && !s.Undoing() {
		s.Command += " -destroy"
	}
	if s.Case.Plan != nil && !s.Case.Plan.Variables.IsEmpty() {
		s.Text += " Give it the variables that the run had."
	}
}
