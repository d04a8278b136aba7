package wording

import (
	"cmp"
	"fmt"

	"tftriage/internal/model"
	"tftriage/internal/triage/recovery"
	"tftriage/internal/triage/rules"
)

var escalationSteps = map[recovery.Action]stepWords{
	recovery.FindState: {
		kind: model.StepFixContext, text: "Find the state that the run used. Name its backend settings with --backend-config, and its workspace with --workspace.",
		more: func(s *draft) {
			if workspace := s.RightWorkspace(); workspace != "" {
				s.Text, s.Command = "Select the workspace that the run used.", s.tf("workspace", "select", workspace)
			}
		},
	},
	recovery.AskPipeline: {
		kind: model.StepAsk, text: "If the run's state is not there, ask the owner of the pipeline.",
		ask: "Which backend, key and workspace did that job use, and has the state been moved or replaced?",
	},
	recovery.AskLockHolder: {kind: model.StepAsk, text: "Ask {holder}, who holds the state lock, about their run. Do not release the lock.", ask: "Is that your run, and is it still going?"},
	recovery.AskWriter: {
		kind: model.StepAsk, text: "Ask whoever else applies this stack. If someone pressed Retry on the same job, diagnose again with that attempt's log too.",
		ask: "Did you apply to this state since, and from which commit?",
	},
	recovery.AskChanger: {kind: model.StepAsk, ask: "May the next apply undo your change?", more: askChanger},
	recovery.Approve:    {kind: model.StepApprove, runbook: "escalate", more: approve},
	recovery.WeighDelete: {kind: model.StepAsk, runbook: "failed-object", ask: "May we delete it, with all that it holds?", more: func(s *draft) {
		s.Text = s.found() + " To go on, it must be deleted with all that it holds. Look at it, ask whoever uses it, and move anything that must be kept."
		s.Command = s.show(s.object)
	}},
	recovery.AcceptLoss: {kind: model.StepReview, more: func(s *draft) {
		s.mayRecord(fill("Only if the owner agrees to go on without the contents of {object}", s.because...), model.LossAccepted, string(s.Address), "WHO AGREED")
	}},
	recovery.RenameNew: {kind: model.StepFixCause, runbook: "refused", more: func(s *draft) {
		s.Text = s.found() + " Give the new object another name in the configuration. Or, if the old one may go first, remove create_before_destroy."
	}},
	recovery.RestoreParent: {kind: model.StepFixCause, runbook: "refused", more: func(s *draft) {
		s.Text = s.found() + " Have the parent created or restored, or correct the configuration so that it names one that exists."
	}},
	recovery.AskAuthor: {
		kind: model.StepAsk, runbook: "escalate", text: "Before anything runs, ask the author of the change and the stack's owner whether the plan is right.",
		ask: "Is this intended, and how should we proceed?",
	},
	recovery.AskStackOwner: {
		kind: model.StepAsk, runbook: "missing-evidence", text: "If that does not settle it, ask the stack's owner.",
		ask: "Can you tell what became of this, and whether a rerun is safe?",
	},
	recovery.AskWayBack: {
		kind: model.StepAsk, ask: "Which way should we go?",
		text: "Ask the owner of the service whether to fix forward, or to roll back and keep what the rollback would destroy.",
	},
	recovery.AskValues: {
		kind: model.StepAsk, text: "Ask the author of the change whether {object} or its configuration is right.", ask: "Which of the two should change?",
	},
	recovery.AskToRepair: {kind: model.StepAsk, text: "Tell the owner of {object}.", ask: "May we send its configuration to Azure again, outside Terraform?"},
	recovery.Repair: {
		kind: model.StepRepair, text: "Once they agree and the cause is fixed, have Azure provision {object} again with its present settings. This deletes nothing.",
		more: func(s *draft) { s.Command = s.command("az", "resource", "update", "--ids", s.object.Target.AzureID) },
	},
	recovery.SetValues: {
		kind: model.StepAsk, ask: "Does Azure have the values that the state has? If not, can you set them?",
		text: "No plan will send {names} of {object} again. Have the stack's owner check the value in Azure, or set it there by hand.",
		more: func(s *draft) {
			s.mayRecord("Once Azure has it", model.ValuesSet, string(s.Address), "WHO SET OR CHECKED IT")
		},
	},
	recovery.RestoreData: {
		kind: model.StepRestoreData,
		text: "Look now for a backup, a snapshot or a soft-deleted copy of {object}, before it expires. A rerun would create it again, but empty.",
	},
	recovery.TellDataOwner: {kind: model.StepAsk, text: "Tell the owner of that data.", ask: "Is there a backup, and should we restore it or start empty?"},
	recovery.RescueState: {
		kind: model.StepCollect,
		text: "Copy errored.tfstate from the runner's working folder before the runner is recycled. Put it into the case and into the stack's folder.",
	},
	recovery.FixStateAccess: {
		kind: model.StepFixCause, text: "Keep a copy of errored.tfstate, the only record of the run's work. Then fix whatever stopped the run from writing the state.",
	},
	recovery.BackUpState: {
		kind: model.StepBackup, short: "back up the state", text: "Back up the stored state, if there is one. The copy holds secrets, so keep it out of git.",
		more: func(s *draft) {
			s.File = s.stack.Path(stateBackup)
			s.Command = s.stack.Shell.SaveExactly(s.tf("state", "pull"), s.File, cmp.Or(s.Case.State, &model.State{}).Lineage)
		},
	},
	recovery.GetReview: {kind: model.StepReview, text: "Get a second person to agree before the state is changed.", more: getReview},
	recovery.PushState: {
		kind: model.StepPushState, short: "push errored.tfstate", text: "Push errored.tfstate. Never add -force.",
		more: func(s *draft) { s.Command = s.tf("state", "push", "errored.tfstate") },
	},
	recovery.MoveAside: {
		kind: model.StepMoveState, short: "move the old {object} aside in the state", text: "Move the old {object} aside, to an address that the configuration does not have.",
		more: func(s *draft) {
			s.Command = s.tf("state", "mv", string(s.object.Recorded.Get().Address), string(s.object.Address.Aside()))
		},
	},
	recovery.Forget: {
		kind: model.StepRemoveState, short: "remove {object} from the state",
		text: "Remove {object} from the state. The live object stays in Azure. If no other address manages it, the next diagnosis will say to import it.",
		more: func(s *draft) {
			if s.Command = s.tf("state", "rm", string(s.Address)); !s.object.InState() {
				s.Text = fill("Remove {object} from the state again, since the object in Azure is not the one that errored.tfstate recorded. It stays in Azure.", s.because...)
			}
		},
	},
	recovery.Share: {
		kind: model.StepShare, text: "If you hand this to someone else, send them the evidence. The bundle's secrets are masked.",
		more: func(s *draft) {
			// A bundle never replaces a file, so each collection gets a name of its own.
			if s.File = "evidence.tar.gz"; s.Collected() {
				s.File = "evidence-" + s.Case.Collection.StartedAt.UTC().Format("150405") + ".tar.gz"
			}
			s.Command = s.self("bundle", "-o", s.File)
		},
	},
}

func askChanger(s *draft) {
	who := "whoever did that"
	if w := s.because[0].Write; w != nil && w.Caller != "" {
		who = cmp.Or(s.Case.Reality.CallerName(w.ObjectID), w.Caller)
	}
	s.Text = s.found() + " Ask " + who + " whether the change must stay. If it must, put it into the configuration."
	if s.object != nil && s.object.FreshAction().Destroys() {
		s.mayRecord("Only if they agree that the object may be destroyed", model.LossAccepted, string(s.Address), "WHO AGREED")
	}
}

func approve(s *draft) {
	s.Text = "The fresh plan needs a new approval. " + s.found()
	s.mayRecord("Only once everything in the fresh plan is intended", model.Approved, "", "WHO AGREED, AND WHY")
}

func getReview(s *draft) {
	switch s.because[0].Remedy {
	case rules.PushState:
		stored := "no stored state"
		if state := cmp.Or(s.Case.State, &model.State{}); state.Lineage != "" {
			stored = fmt.Sprintf("the stored state's serial %d", state.Serial)
		}
		s.ask(fmt.Sprintf("errored.tfstate has the lineage %s and the serial %d, against %s. Will you review pushing it?", s.Errored().Lineage, s.Errored().Serial, stored))
	case rules.MoveAside:
		s.ask("Will you review moving the old object to " + string(s.object.Address.Aside()) + "? The next plan then destroys it, as approved, and the address is free.")
	default:
		s.ask("Will you review removing the address from the state? That drops any deposed object of it too, and leaves Azure as it is.")
	}
}
