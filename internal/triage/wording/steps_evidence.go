package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tftriage/internal/catalog/commands"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/recovery"
	"tftriage/internal/triage/rules"
	"tftriage/internal/triage/safety"
)

var evidenceSteps = map[recovery.Action]stepWords{
	recovery.SupplyInput: {kind: model.StepCollect, runbook: "missing-evidence", more: func(s *draft) {
		gap := s.because[0].Gap
		s.Text, s.Command = capital(sentence(gap.Cause))+" "+capital(sentence(gap.Next)), s.command(gap.Command...)
	}},
	recovery.NameSubscription: {
		kind: model.StepCollect, runbook: "wrong-context",
		text: "tftriage looked for {objects} in your default subscription. Nothing shows that the run used that one.",
		more: func(s *draft) {
			if s.Collected() {
				s.add("Find the ID of the run's subscription in the pipeline's settings, and run `" + s.self("diagnose", "--collect", "--subscription", "SUBSCRIPTION_ID") + "`.")
			} else {
				s.add("Find the ID of the run's subscription in the pipeline's settings, and set it as subscription in the case's context.yaml.")
			}
		},
	},
	recovery.MendFile: {kind: model.StepCollect, more: func(s *draft) {
		gap := s.because[0].Gap
		s.Text = sentence("Some evidence is missing. " + capital(cmp.Or(gap.Next, "collect again")))
		if gap.Damaged || gap.File != "" {
			s.Text = sentence(cmp.Or(gap.File, "A file") + " cannot be used: " + cmp.Or(gap.Next, gap.Cause))
		}
		if gap.File != "" {
			s.mayRecord("If you cannot get it again, and have checked another way what it would show", model.Waived, gap.File, "WHAT WAS CHECKED")
		}
	}},
	recovery.GetSource: {kind: model.StepCollect, runbook: "missing-evidence", more: getSource},
	recovery.CollectAgain: {kind: model.StepCollect, runbook: "missing-evidence", more: func(s *draft) {
		s.Text = s.found()
		switch clue := s.because[0].Clue; {
		case clue != safety.LogCutShort && clue != safety.NoErrorAndNoEnd:
			s.add("Get that evidence again, and diagnose again.")
			s.Command = s.diagnoseAgain()
		case s.JobDead() == nil:
			s.add("If the job's log has more lines, put the whole log into the case and diagnose again.")
			s.mayRecord("If the job was killed, and its Terraform process is gone", model.JobDead, "", "HOW YOU KNOW")
		default:
			s.add("The Activity Log can stand in for the missing lines 20 minutes after the failure. Diagnose again then.")
			s.Command = s.diagnoseAgain()
		}
	}},
	recovery.ConfirmUnlocked: {
		kind: model.StepConfirmFree, runbook: "stale-lock",
		text: "tftriage could not read the state lock. Check in the backend and in the pipeline that nothing holds it. Then record that:",
		more: func(s *draft) { s.records(model.Unlocked, "", "nothing holds the lock, and no run is going") },
	},
	recovery.ConfirmContext: {kind: model.StepFixContext, more: func(s *draft) {
		s.Text = "Check that the case's files all belong to the failed run: " + sentence(why(s.because[0]))
	}},
	recovery.ConfirmDead: {kind: model.StepConfirmDead, runbook: "stale-lock", more: func(s *draft) {
		s.Text = "Confirm that the job on " + s.lockHolder() + " has stopped, and that its Terraform process is gone. Then record that:"
		s.records(model.JobDead, "", "the job has ended and its process is gone")
	}},
	recovery.LookAt: {kind: model.StepCollect, more: lookAt},
	recovery.ListChildren: {kind: model.StepCollect, runbook: "failed-object", more: func(s *draft) {
		s.Text = fmt.Sprintf("Deleting %s also deletes its %s, and tftriage has no list of those. Look at them in Azure.",
			s.object.Label(), cmp.Or(strings.Join(s.object.Type.Children, ", "), "children"))
		s.Command = s.show(s.object)
		s.mayRecord("Only if nobody needs any of them", model.LossAccepted, string(s.Address), "WHAT YOU SAW")
	}},
	recovery.FindImpact: {kind: model.StepCollect, text: "Find out why the service is failing.", more: func(s *draft) {
		s.mayRecord("If a change of this run is the reason", model.Impact, "ADDRESS", "WHY")
		s.Subject = ""
	}},
	recovery.NameProbe: {kind: model.StepCollect, runbook: "rollback", more: func(s *draft) {
		s.Text = "Give verify a way to tell whether the service is back. Name a URL that fails now, with `" + s.self("diagnose", "--collect", "--probe", "URL") + "`."
	}},
	recovery.RecordCauseFixed: {
		kind: model.StepFixCause, runbook: "refused", text: "Once the cause of the failure is fixed, record that:",
		more: func(s *draft) {
			// The steps before it already name each object.
			s.Address, s.Objects = "", nil
			s.records(model.CauseFixed, "", "the cause of the failure is fixed")
		},
	},
	recovery.RecordHolderDead: {kind: model.StepConfirmDead, more: func(s *draft) {
		s.mayRecord("Only if they confirm that their job has stopped", model.JobDead, "", "WHO CONFIRMED IT")
	}},
	recovery.RecordStateLost: {kind: model.StepFixCause, text: "Fix whatever stopped the run from writing the state.", more: func(s *draft) {
		s.mayRecord("Without errored.tfstate, the run's objects must be imported. If the file is lost", model.CauseFixed, "", "errored.tfstate is lost")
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
		kind: model.StepDiagnose, text: "Then diagnose again. If that prints other steps, follow those.",
		more: func(s *draft) { s.Command = s.diagnoseAgain() },
	},
	recovery.PlanPrevious: {
		kind: model.StepDiagnose, text: "Have tftriage plan the previous commit, to see what a rollback would delete. Then follow the steps that it prints.",
		more: func(s *draft) { s.Command = s.diagnoseAgain() },
	},
}

func (s *draft) lockHolder() string {
	return cmp.Or(cmp.Or(s.Case.Lock, &model.Lock{}).Who, "an unknown machine")
}

// byHand holds, for each source that a person may be unable to get, what they must check in its place.
var byHand = map[model.Source]string{
	model.SourceActivity: "someone who can read it has checked that nobody else wrote to these resources, and that no write is still running",
	model.SourceConfig:   "you have checked that no resource of this run has a provisioner",
	model.SourceLog:      "you know why the job failed and that it has stopped",
}

// getSource gives the way to one missing source: by hand, or by mending what stopped the collection.
func getSource(s *draft) {
	source := s.because[0].Source
	switch source {
	case model.SourceState:
		s.Text = "Save the state before anything refreshes it. Check the workspace first, because in a wrong one this command creates an empty state."
		if s.Case.State != nil {
			s.Text = "The state is encrypted. Put its key in TF_ENCRYPTION, and save a decrypted copy in the case."
		}
		s.Command = s.intoCase(s.tf("state", "pull"), "state.json")
	case model.SourceLock:
		s.Text = "Read the state lock, and save the answer in the case as lock.json. If the state is not locked, the file may hold just the word null."
		if show := s.leaseCommand("show"); show != "" {
			s.Command = s.intoCase(show, "lock.json")
		}
	case model.SourcePlan:
		s.Text = "Put the saved plan that the run applied into the case, as tfplan."
	case model.SourceLog:
		s.Text = "Put the whole log of the failed job into the case, as apply.log."
	case model.SourceConfig:
		s.Text = "Copy the stack's .tf files, as the run had them, into a folder named config in the case."
	case model.SourceContext:
		s.Text = "Write context.yaml in the case, with the run's commit, workspace, backend_key, execution_identity, started_at_utc and failed_at_utc."
	case model.SourceActivity:
		s.Text, s.Command = "Save the Activity Log, from before the run until now.", s.activityCommand()
	default:
		s.Text, s.Command = "Save a listing of the resources in Azure.", s.listCommand()
	}
	if s.Collected() {
		s.Command = ""
		if i := slices.IndexFunc(s.Case.Gaps, func(g model.Gap) bool { return g.Source == source && g.Next != "" }); i >= 0 {
			s.Text = "To get " + sourceNames[source] + ": " + sentence(s.Case.Gaps[i].Next)
		} else if source == model.SourceLog {
			s.Text = "Download the whole log of the failed job, and add it with `" + s.self("diagnose", "--collect", "--log", "FILE") + "`."
		}
	}
	if checked := byHand[source]; checked != "" {
		s.mayRecord("If you cannot get it, and "+checked, model.Waived, string(source), "WHAT WAS CHECKED")
	}
	if source == model.SourceLog && s.has(recovery.Check) {
		s.add("You can also go on without the log. The check still guards the plan, but the apply may meet the same error again.")
	}
}

func lookAt(s *draft) {
	o := s.object
	if o == nil {
		s.Text = s.found()
		return
	}
	if disk := s.because[0].Got; slices.Contains(o.Target.Leftovers, disk) {
		s.Text = s.found() + " Look at it. Only if nothing uses it and nobody needs its contents, delete it with `" + s.command(commands.Delete(disk, "")...) + "`."
		s.Command = s.command(commands.Show(disk, "")...)
		return
	}
	s.Text = "Look at " + o.Label() + ": " + sentence(why(s.because[0]))
	switch {
	case o.Unrecorded && (rules.ClassOf(o, nil) == model.ClassUnknown || o.Is(facts.NotMade)):
		s.mayRecord("If it does not exist", model.NotThere, string(o.Address), "WHERE YOU LOOKED")
		if o.Target.AmongWrites {
			s.add("If this run made one of those, delete it, or write its name into the configuration.")
		} else if !o.Is(facts.NotMade) {
			s.offer("If it exists and this run made it", s.attest(model.Ours, string(o.Address), "WHAT YOU SAW"))
		}
	case o.Is(facts.Missing) && o.Type.HoldsData:
		s.mayRecord("Only if its owner agrees to have it made again, empty", model.LossAccepted, string(o.Address), "WHO AGREED")
	case o.Is(facts.CutOffUnseen):
		s.mayRecord("If a rerun can do it no harm", model.CauseFixed, string(o.Address), "WHERE YOU LOOKED")
	}
	if s.Command = s.show(o); s.Command != "" && o.InARM() && len(o.Target.Check) == 0 && !s.Collected() {
		s.Command = s.intoCase(s.Command, fmt.Sprintf("resource-%d.json", len(s.Case.Files)+s.ID))
	}
}
