package triage

import (
	"cmp"
	"fmt"
	"slices"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// settleGates puts first what would decide the gates that are unknown.
func (l *checklist) settleGates() {
	before := len(l.list)
	for _, gap := range l.c.Gaps {
		switch {
		case len(l.list)-before >= mostNamed:
		case gap.Damaged:
			l.add(model.StepCollect, "missing-evidence", sentence(cmp.Or(gap.File, "A file")+" cannot be used: "+cmp.Or(gap.Next, gap.Cause)), "")
		case gap.Source == model.SourceReality && l.askedAzure():
			l.add(model.StepCollect, "missing-evidence", sentence("To get all of Azure's answers: "+cmp.Or(gap.Next, "collect again")), "")
		}
	}
	lacks := l.lacks()
	for _, lack := range lacks {
		l.getEvidence(lack)
	}
	if gate := l.dec.gate(model.GateContext); gate.Status == model.Unknown && len(lacks) == 0 {
		l.add(model.StepFixContext, "wrong-context", sentence("To confirm the run's context, "+gate.Settle), "")
	}
	if len(l.list) > before && l.dec.verdict != model.VerdictWait {
		l.add(model.StepDiagnose, "missing-evidence", "Diagnose again with that evidence. Its steps replace the ones below.", l.diagnoseAgain())
	}
	if l.lock == lockOfRun || l.lock == lockUnattributed {
		l.add(model.StepConfirmDead, "stale-lock",
			"Make sure that the job behind the lock ("+cmp.Or(l.c.Lock.Who, "holder unknown")+") has ended and its Terraform process is gone. Then record that.",
			l.attest(model.JobDead, "", "the job has ended and its process is gone"))
	}
}

// getEvidence gives the way to one missing source: by hand, or by mending what stopped collect.
func (l *checklist) getEvidence(missing lack) {
	if l.c.Collection == nil {
		l.add(model.StepCollect, "missing-evidence", missing.text, missing.command)
		return
	}
	if l.c.Collection.FinishedAt.IsZero() {
		return
	}
	if missing.source == model.SourceLock && l.lockOutOfReach() {
		l.confirmUnlocked()
		return
	}
	text := missing.text
	if i := slices.IndexFunc(l.c.Gaps, func(g model.Gap) bool { return g.Source == missing.source && g.Next != "" }); i >= 0 {
		text = "To get " + missing.what + ": " + sentence(l.c.Gaps[i].Next)
	}
	l.add(model.StepCollect, "missing-evidence", text, "")
}

func (l *checklist) confirmUnlocked() {
	l.add(model.StepConfirmFree, "stale-lock", "The lock could not be read. Make sure, in the backend and in the pipeline, that nothing holds it. Then record that.",
		l.attest(model.Unlocked, "", "nothing holds the lock, and no run is going"))
}

// lookAtDoubts asks for what only a person can look up.
func (l *checklist) lookAtDoubts() {
	doubted := l.where(func(s *subject) bool { return s.need == needEvidence || s.doubt != "" && s.remedy == remedyNone })
	for _, s := range doubted[:min(len(doubted), mostNamed)] {
		step := l.add(model.StepCollect, "missing-evidence", "Look at "+s.Label()+": "+sentence(cmp.Or(s.why, s.doubt)), "")
		step.Address = s.Address
		switch {
		case s.Class != model.ClassUnknown:
		case s.object == nil && s.Action.Creates():
			step.Text += " If it does not exist, record that with `" + l.attest(model.NotThere, string(s.Address), "WHERE YOU LOOKED") + "`."
		case !s.Address.InAzure():
			step.Text += " If a rerun can do it no harm, record that with `" + l.attest(model.CauseFixed, string(s.Address), "WHERE YOU LOOKED") + "`."
		}
		if s.inARM() && s.AzureID != "" {
			step.Command = text.Shell("az", "resource", "show", "--ids", s.AzureID)
			if l.c.Collection == nil {
				step.Command += " > " + l.inCase(fmt.Sprintf("resource-%d.json", len(l.c.Files)+len(l.list)))
			}
		}
	}
	if l.dec.verdict != model.VerdictEscalate && slices.ContainsFunc(doubted, func(s *subject) bool { return s.Class == model.ClassUnknown }) {
		l.add(model.StepDiagnose, "missing-evidence", "Diagnose again with what you found. Its steps replace the ones below.", l.diagnoseAgain())
	}
	if len(l.untied) > 0 {
		l.add(model.StepCollect, "rollback", "Find out why the service is failing. If a change of this run did it, record that with `"+
			l.self("attest", string(model.Impact), "ADDRESS", "--reason", "WHY")+"`.", "")
	}
}
