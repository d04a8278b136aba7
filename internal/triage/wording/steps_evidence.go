package wording

import (
	"cmp"
	"fmt"
	"slices"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/recovery"
	"tftriage/internal/triage/rules"
)

var evidenceSteps = map[recovery.Action]stepWords{
	recovery.MendFile: {kind: model.StepCollect, more: func(s *draft) {
		gap := s.because[0].Gap
		if s.Text = sentence("To get all of Azure's answers: " + cmp.Or(gap.Next, "collect again")); gap.Damaged {
			s.Text = sentence(cmp.Or(gap.File, "A file") + " cannot be used: " + cmp.Or(gap.Next, gap.Cause))
		}
	}},
	recovery.GetSource: {kind: model.StepCollect, runbook: "missing-evidence", more: getSource},
	recovery.ConfirmUnlocked: {
		kind: model.StepConfirmFree, runbook: "stale-lock",
		text: "The lock could not be read. Make sure, in the backend and in the pipeline, that nothing holds it. Then record that:",
		more: func(s *draft) { s.records(model.Unlocked, "", "nothing holds the lock, and no run is going") },
	},
	recovery.ConfirmContext: {kind: model.StepFixContext, more: func(s *draft) { s.Text = sentence("Confirm the run's context: " + why(s.because[0])) }},
	recovery.ConfirmDead: {
		kind: model.StepConfirmDead, text: "Confirm that the job on {holder} has stopped, and that its Terraform process is gone. Then record that:",
		more: func(s *draft) { s.records(model.JobDead, "", "the job has ended and its process is gone") },
	},
	recovery.LookAt: {kind: model.StepCollect, more: lookAt},
	recovery.FindImpact: {kind: model.StepCollect, text: "Find out why the service is failing.", more: func(s *draft) {
		s.mayRecord("If a change of this run is the reason", model.Impact, "ADDRESS", "WHY")
		s.Subject = ""
	}},
	recovery.NameIdentity: {kind: model.StepCollect, runbook: "missing-evidence", more: func(s *draft) {
		maker, how := s.object.Owner.Get().Maker, "set execution_identity in the case's context.yaml"
		if s.Collected() {
			how = "run `" + s.self("diagnose", "--collect", "--identity", maker) + "`"
		}
		s.Question = "Did the failed job run as " + maker + "?"
		s.Text = s.Question + " If so, " + how + "."
	}},
	recovery.RecordCauseFixed: {
		kind: model.StepFixCause, text: "Once that is fixed, record it:",
		more: func(s *draft) { s.records(model.CauseFixed, "", "the cause of the failure is fixed") },
	},
	recovery.RecordOurs: {kind: model.StepAsk, text: "If it is someone else's, give {object} another name.", more: func(s *draft) {
		s.mayRecord("Only if it belongs to this stack", model.Ours, string(s.Address), "WHO CONFIRMED IT")
	}},
	recovery.RecordHolderDead: {kind: model.StepConfirmDead, more: func(s *draft) {
		s.mayRecord("Only if they confirm that their job has stopped", model.JobDead, "", "WHO CONFIRMED IT")
	}},
	recovery.RecordStateLost: {kind: model.StepFixCause, text: "Fix whatever refused the write of the state.", more: func(s *draft) {
		s.mayRecord("If errored.tfstate is lost, the run's objects must be imported. To get their import blocks", model.CauseFixed, "", "errored.tfstate is lost")
	}},
	recovery.Wait: {kind: model.StepWait, runbook: "wait", more: func(s *draft) {
		switch s.Command = s.diagnoseAgain(); {
		case s.Verdict != model.VerdictWait:
			s.Text = fill("Azure may still be working on {objects}. Look again in a few minutes.", s.because...)
		case s.Collected():
			s.Text = "Change nothing. Look again " + lookAgain(s.Decision) + "."
		default:
			s.Text = "Change nothing. Save Azure's objects and the Activity Log again " + lookAgain(s.Decision) + ", then diagnose."
		}
	}},
	recovery.DiagnoseAgain: {
		kind: model.StepDiagnose, text: "Once that is done, diagnose again. The new steps replace any that follow here.",
		more: func(s *draft) { s.Command = s.diagnoseAgain() },
	},
	recovery.PlanPrevious: {
		kind: model.StepDiagnose, text: "Plan the previous commit, to see what a rollback would delete. The new steps replace those below.",
		more: func(s *draft) { s.Command = s.diagnoseAgain() },
	},
}

// getSource gives the way to one missing source: by hand, or by mending what stopped the collection.
func getSource(s *draft) {
	source := s.because[0].Source
	switch source {
	case model.SourceState:
		s.Text = "Save the state, before anything refreshes it. Check the workspace first: in a wrong one, this command creates an empty state."
		if s.Case.State != nil {
			s.Text = "The state is encrypted. Put its key in TF_ENCRYPTION, and save the state in clear."
		}
		s.Command = s.tf("state", "pull") + " > " + s.inCase("state.json")
	case model.SourceLock:
		s.Text, s.Command = "Read the state's lock, and save the answer in the case as lock.json. If the state is not locked, the word null will do.", s.leaseCommand("show")
	case model.SourcePlan:
		s.Text = "Put the saved plan that the run applied into the case, as tfplan."
	case model.SourceLog:
		s.Text = "Put the whole log of the failed job into the case, as apply.log."
	case model.SourceContext:
		s.Text = "Write context.yaml in the case, with the run's commit, workspace, backend_key, execution_identity, started_at_utc and failed_at_utc."
	case model.SourceActivity:
		s.Text, s.Command = "Save the Activity Log, from before the run until now.", s.activityCommand()
	default:
		s.Text, s.Command = "Save a listing of the resources in Azure.", s.listCommand()
	}
	if !s.Collected() {
		return
	}
	s.Command = ""
	if i := slices.IndexFunc(s.Case.Gaps, func(g model.Gap) bool { return g.Source == source && g.Next != "" }); i >= 0 {
		s.Text = "To get " + sourceNames[source] + ": " + sentence(s.Case.Gaps[i].Next)
	}
}

func lookAt(s *draft) {
	o := s.object
	s.Text = "Look at " + o.Label() + ": " + sentence(why(s.because[0]))
	switch {
	case o.Unrecorded && (rules.ClassOf(o, nil) == model.ClassUnknown || o.Is(facts.NotMade)):
		s.mayRecord("If it does not exist", model.NotThere, string(o.Address), "WHERE YOU LOOKED")
	case o.Is(facts.CutOffUnseen):
		s.mayRecord("If a rerun can do it no harm", model.CauseFixed, string(o.Address), "WHERE YOU LOOKED")
	}
	if o.InARM() && o.Target.AzureID != "" {
		if s.Command = text.Shell("az", "resource", "show", "--ids", o.Target.AzureID); !s.Collected() {
			s.Command += " > " + s.inCase(fmt.Sprintf("resource-%d.json", len(s.Case.Files)+s.ID))
		}
	}
}
