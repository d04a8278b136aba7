package wording

import (
	"cmp"
	"fmt"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/recovery"
	"tftriage/internal/triage/rules"
)

var escalationSteps = map[recovery.Action]stepWords{
	recovery.FindState: {
		kind: model.StepFixContext, text: "Point this folder at the run's backend and key, or fetch the state that has the expected lineage.",
		more: func(s *draft) {
			if workspace := s.RightWorkspace(); workspace != "" {
				s.Text, s.Command = "Switch to the workspace that the run used, and take the evidence from there.", s.tf("workspace", "select", workspace)
			}
		},
	},
	recovery.AskPipeline: {
		kind: model.StepAsk, text: "If the run's state is not there, ask the owner of the pipeline.",
		ask: "Which backend, key and workspace did that job use, and has the state been moved or replaced?",
	},
	recovery.AskLockHolder: {kind: model.StepAsk, text: "Ask whoever holds the lock ({holder}). Do not release it.", ask: "Is that your run, and is it still going?"},
	recovery.AskWriter: {
		kind: model.StepAsk, text: "Ask whoever else runs this stack. If it was a Retry of the same job, diagnose with that attempt's log too.",
		ask: "Did you apply to this state since, and from which commit?",
	},
	recovery.AskOwner: {kind: model.StepAsk, ask: "Is it yours, and does anything else manage it?", more: askOwner},
	recovery.AskAuthor: {
		kind: model.StepAsk, runbook: "escalate", text: "Ask the author of the change and the stack's owner, before anything runs.",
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
		kind: model.StepRepair, text: "With their consent, and once the cause is fixed, have Azure provision {object} again as it stands. This deletes nothing.",
		more: func(s *draft) { s.Command = text.Shell("az", "resource", "update", "--ids", s.object.Target.AzureID) },
	},
	recovery.SetValues: {
		kind: model.StepAsk, ask: "How should we get Azure to the approved values?",
		text: "Ask the stack's owner to set {names} of {object} in Azure, or to revert that change and repeat it in a second run.",
	},
	recovery.RestoreData: {
		kind: model.StepRestoreData,
		text: "Look now for a backup, a snapshot or a soft-deleted copy of {object}, before it expires. A rerun makes an empty one.",
	},
	recovery.TellDataOwner: {kind: model.StepAsk, text: "Tell the owner of that data.", ask: "Is there a backup, and should we restore it or start empty?"},
	recovery.RescueState: {
		kind: model.StepCollect,
		text: "Copy errored.tfstate from the runner's working folder before the runner is recycled. Put it into the case and into the stack's folder.",
	},
	recovery.FixStateAccess: {
		kind: model.StepFixCause, text: "Keep a copy of errored.tfstate, the only record of the run's work. Then fix whatever refused the write of the state.",
	},
	recovery.BackUpState: {kind: model.StepBackup, text: "Back up the stored state, if there is one. The copy holds secrets, so keep it out of git.", more: func(s *draft) {
		s.File, s.Command = stateBackup, s.tf("state", "pull")+" > "+stateBackup
		if state := s.Case.State; state != nil && state.Lineage != "" {
			s.Command += " && " + text.Shell("grep", "-q", state.Lineage, stateBackup)
		}
	}},
	recovery.GetReview: {kind: model.StepReview, text: "Get a second person to agree, before the next step.", more: getReview},
	recovery.PushState: {
		kind: model.StepPushState, text: "Push errored.tfstate. Never add -force.",
		more: func(s *draft) { s.Command = s.tf("state", "push", "errored.tfstate") },
	},
	recovery.MoveAside: {
		kind: model.StepMoveState, text: "Move the old {object} aside, to an address that the configuration does not have.",
		more: func(s *draft) {
			s.Command = s.tf("state", "mv", string(s.object.Recorded.Get().Address), aside(s.object))
		},
	},
	recovery.Forget: {
		kind: model.StepRemoveState, text: "Remove the address from the state. The live object stays in Azure, and the next diagnosis finds it unrecorded.",
		more: func(s *draft) { s.Command = s.tf("state", "rm", string(s.Address)) },
	},
	recovery.Share: {
		kind: model.StepShare, text: "Give whoever you ask the evidence. The bundle is masked for sharing.",
		more: func(s *draft) { s.File, s.Command = "evidence.tar.gz", s.self("bundle", "-o", "evidence.tar.gz") },
	},
}

func askOwner(s *draft) {
	switch label, maker := s.object.Label(), s.object.Owner.Get().Maker; {
	case maker == "" || s.RanAs(maker):
		s.Text = "Find out who made " + label + ", and ask them. If Retry was pressed before, add the earlier attempt's log to the case."
	case facts.IsPerson(maker):
		s.Text = "Ask " + maker + ", who made " + label + "."
	default:
		s.Text = "The identity " + maker + " made " + label + ". Ask the team that uses that identity."
	}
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
		s.ask("Will you review moving the old object to " + aside(s.object) + "? The next plan then destroys it, as approved, and the address is free.")
	default:
		s.ask("Will you review removing the address from the state? That drops its deposed object too, and leaves Azure as it is.")
	}
}

// aside returns an address beside the object's that the configuration does not have.
func aside(o *facts.Object) string {
	return strings.TrimPrefix(o.Address.Module()+"."+string(model.Address(o.Address.Local()).Block()), ".") + "_replaced"
}
