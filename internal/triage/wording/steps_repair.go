package wording

import (
	"cmp"
	"strings"

	"tftriage/internal/catalog/cause"
	"tftriage/internal/catalog/commands"
	"tftriage/internal/catalog/importgen"
	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/recovery"
)

var repairSteps = map[recovery.Action]stepWords{
	recovery.Pause:          {kind: model.StepSuspend, text: "Pause every pipeline that uses this state, so that nobody presses Retry meanwhile."},
	recovery.RestoreContext: {kind: model.StepFixContext, more: restoreContext},
	recovery.CompareCode: {kind: model.StepFixContext, more: func(s *draft) {
		s.Text = "This checkout is not as the run had it. " + s.found() + " Keep any fix, and any later commit that is meant to be applied. Undo the rest."
		if commit := s.Case.Context.Commit; commit != "" {
			s.Command = s.stack.Git("--no-pager", "diff", "--stat", commit)
		}
	}},
	recovery.FixCause: {kind: model.StepFixCause, more: fixCause},
	recovery.FindCause: {
		kind: model.StepFixCause, runbook: "failed-object",
		text: "This log does not say what made {objects} fail. Find the error in the earlier attempt's log or in the Activity Log, and fix its cause. If not, the next create may fail too.",
	},
	recovery.AllowScript: {
		kind: model.StepAsk, runbook: "rerun", text: "A script or action of {object} may already have run, and the rerun will run it again.",
		more: func(s *draft) {
			s.Question = "Is it safe to run twice?"
			s.add(s.Question)
			s.mayRecord("If so", model.Repeatable, string(s.Address), "WHY IT IS SAFE")
			s.add("If not, make it safe to repeat, or remove it from the configuration.")
		},
	},
	recovery.RunScript: {
		kind: model.StepAsk, runbook: "rerun", text: "A provisioner or action of {object} may not have finished, and no later plan will ever run it.",
		more: func(s *draft) {
			s.Question = "Has its work been done, or is it not needed?"
			s.add("Do its work by hand.")
			s.mayRecord("Once that is done, or if it is not needed", model.Repeatable, string(s.Address), "WHAT WAS DONE")
		},
	},
	recovery.IgnoreChanges: {kind: model.StepReview, runbook: "import", more: func(s *draft) {
		s.Text = "An import cannot read back some arguments of " + s.object.Label() + ", so the next plan would replace it. " +
			"Add this to the resource's block. While it is there, Terraform ignores changes to those arguments."
		s.Message = "lifecycle {\n  " + importgen.IgnoreChanges(s.because[0].Names) + "\n}"
	}},
	recovery.RemoveOrphan: {kind: model.StepAsk, runbook: "created-not-recorded", text: "The run made {object}, and the state does not have it.", more: func(s *draft) {
		o := s.object
		s.add(cmp.Or(o.Target.Note, "It cannot be imported. Remove it, and let the rerun make another."))
		if s.Command = s.show(o); o.Resource() != nil && o.Target.Removal(o.Resource().ID) != nil {
			s.add("Once you have seen that nothing uses it, run `" + s.command(o.Target.Removal(o.Resource().ID)...) + "`.")
		}
		if !o.ReadDirectly() {
			s.mayRecord("Once it is gone", model.NotThere, string(s.Address), "WHO REMOVED IT")
		}
	}},
	recovery.Unlock: {kind: model.StepUnlock, short: "release the state lock", more: unlock},
	recovery.Untaint: {
		kind: model.StepUntaint, short: "untaint {object}", text: "Untaint {object}. It is healthy, and the next plan would otherwise destroy it.",
		more: func(s *draft) {
			if s.Command = s.tf("untaint", string(s.object.Recorded.Get().Address)); s.Approved == nil && !s.object.Started() {
				s.add("If someone tainted it on purpose, to have it replaced, ask them first.")
			}
		},
	},
	recovery.DeleteFailed: {
		kind: model.StepDelete, short: "delete {object}", more: deleteFailed,
		text: "Delete {object} in Azure. Its create failed, so you lose only what that create put there.",
	},
	recovery.RecoverDeleted: {
		kind: model.StepRecover, runbook: "soft-deletion", more: recoverDeleted,
		text: "A soft-deleted object holds the name of {object}. If it belongs to this stack, recover it, and its old contents come back. If not, give the resource another name.",
	},
	recovery.RefreshState: {
		kind: model.StepRefresh, runbook: "created-not-recorded", short: "refresh the state",
		text: "Refresh the state, so that it drops the old {objects}. Terraform skips the import of an address that the state still has. This changes nothing in Azure.",
		more: func(s *draft) {
			args := s.stack.WithVariables("apply", "-refresh-only")
			if s.InScript {
				args = append(args, "-auto-approve")
			}
			s.Command = s.tf(args...)
		},
	},
	recovery.Revert:     {kind: model.StepRevert, more: revert},
	recovery.MindRevert: {kind: model.StepReview, text: "Note what the rollback does to {object}: {text}."},
	recovery.KeepObjects: {
		kind: model.StepReview, runbook: "rollback", text: "Add these blocks to the reverted code, so that the rollback keeps what must stay.",
		more: func(s *draft) { s.Message = s.Reversal.Blocks },
	},
	recovery.AskAboutOrphan: {
		kind: model.StepAsk, runbook: "rollback",
		text: "The run made {objects}, and the state does not have it. So the rollback leaves it in Azure. Decide with the stack's owner whether to delete it.",
	},
}

func restoreContext(s *draft) {
	s.Text = s.found() + " Use the run's subscription in this shell:"
	s.Command = s.stack.Shell.SetVariable("ARM_SUBSCRIPTION_ID", s.because[0].Want)
}

func fixCause(s *draft) {
	f := s.because[0].Failure
	if s.Text = sentence(strings.Replace(cause.Fix(*f), cause.DeleteIfFailed, "", 1)); s.object != nil {
		s.Text = fill("Fix what made {objects} fail. ", s.because...) + s.Text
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
	lock := s.Case.Lock
	s.Text = "Once you know that the job on " + s.lockHolder() + " has stopped, "
	switch backend := s.Backend().Type; {
	case backend == "local":
		s.Text += "there is no lock to release. The local backend's lock ends with its process, and the next plan clears what it left behind."
	case backend == "pg":
		s.Text += "end the database session that holds the state lock. On this backend force-unlock does nothing."
		s.Command = s.endSessionCommand(lock)
	case lock.ID == "":
		s.Text = "Once you know that no job is running, break the lease on the state's blob. The lease has no lock ID, so force-unlock cannot release it."
		s.Command = s.leaseCommand("break")
	default:
		s.Text += "release the state lock:"
		s.Command = s.tf("force-unlock", "-force", lock.ID)
	}
}

func deleteFailed(s *draft) {
	if !s.object.FailedOrphan() {
		s.Runbook = "created-not-recorded"
		s.Text = fill("Delete {object} in Azure, so that the rerun does not leave it behind. To keep it instead, write its present name into the configuration, and diagnose again.", s.because...)
	}
	if s.About(s.object, model.LossAccepted) != nil {
		s.Text = fill("Delete {object} in Azure. All that it holds goes with it, as was accepted.", s.because...)
	}
	s.Command = s.command(commands.Delete(s.object.Target.AzureID, s.object.Target.APIVersion)...)
	if disk := recovery.LeftoverDisk(s.Run, s.object); disk != "" {
		s.add("Delete its OS disk too, which would stay behind and block the next create.")
		s.Command = s.stack.Shell.All(s.Command, s.command(commands.Delete(disk, "")...))
	}
}

// recoverDeleted asks first where the state has the object, since someone must then have deleted it on purpose or by mistake.
func recoverDeleted(s *draft) {
	if wayToRecover(s); s.object.Is(facts.Missing) && s.Command != "" {
		s.ask("Should it come back?")
		s.Text = fill("Someone deleted {object}, and Azure keeps a soft-deleted copy. Ask them whether it should come back. ", s.because...) +
			"If so, recover it with `" + s.Command + "`. If not, remove it from the configuration."
		s.Command = ""
	}
}

func wayToRecover(s *draft) {
	if s.object.Target.DataPlane {
		s.Command = s.command(s.Match(s.object.Target).Recover...)
		return
	}
	id := s.object.Target.AzureID
	deleted := cmp.Or(s.SoftDeleted(id), &model.SoftDeleted{})
	recovers, purges := restype.Recovery(id, cmp.Or(deleted.Location, s.Wanted(s.object).Get("location").Normal()))
	if s.Command = s.command(recovers...); purges != nil && !deleted.PurgeProtected {
		s.add("Only if nobody needs its contents, you may purge it instead, which cannot be undone: `" + s.command(purges...) + "`.")
	}
}

func revert(s *draft) {
	s.Text = "Put this stack's files back as they were before the change. That also undoes later commits to the same files, so read `" + s.stack.Git("diff", "--staged") + "` afterwards."
	if !recovery.InCI(s.Decision) {
		s.add("Commit the result, so that the next run does not apply the change again.")
	}
	s.Command = s.stack.Revert(cmp.Or(s.Case.Context.Commit, s.Checkout().Commit))
}
