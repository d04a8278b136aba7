package triage

import (
	"cmp"
	"fmt"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// escalate gives the steps of an escalation. They never hold an import or an apply.
func (l *checklist) escalate() {
	switch l.dec.ground {
	case groundWrongContext:
		l.findRightState()
	case groundOtherWriter:
		l.askWriter()
	case groundUnsavedState:
		l.pushErrored()
	case groundRows:
		l.escalateRows()
	case groundUndecided:
		l.lookAtDoubts()
		for _, s := range l.withRemedy(remedyRecover) {
			l.recoverDeleted(s)
		}
		l.ask("missing-evidence", "If that does not settle it, ask the stack's owner.", "Can you tell what became of this, and whether a rerun is safe?")
	case groundHarmfulReverse:
		l.ask("rollback", "Ask the owner of the service whether to fix forward, or to roll back and keep what the reverse plan would destroy.", "Which way should we go?")
		l.keepHealthy()
	default:
		l.ask("escalate", "Ask the author of the change, and the stack's owner, before anything runs.", "Is this intended, and how should we proceed?")
	}
	l.add(model.StepShare, "escalate", "Give whoever you ask the evidence. The bundle is redacted for sharing.", l.self("bundle", "-o", "evidence.tar.gz"))
	l.add(model.StepDiagnose, "escalate", "Once the escalation is settled, diagnose again.", l.diagnoseAgain())
}

// ask adds a step with a message to paste, made of the verdict's reasons and a question.
func (l *checklist) ask(book, text, question string) {
	l.askAbout(book, text, strings.Join(l.dec.reasons, "; "), question)
}

func (l *checklist) askAbout(book, instruction, facts, question string) {
	c := l.c.Context
	var about []string
	for _, part := range [][2]string{{"incident", c.Incident}, {"run", c.PipelineRun}, {"state", c.BackendKey}, {"workspace", c.Workspace}} {
		if part[1] != "" {
			about = append(about, part[0]+" "+part[1])
		}
	}
	opening := "A Terraform apply failed"
	if !l.run.end.IsZero() {
		opening += " at " + text.Instant(l.run.end)
	}
	if len(about) > 0 {
		opening += " (" + strings.Join(about, ", ") + ")"
	}
	l.add(model.StepAsk, book, instruction, "").Message = fmt.Sprintf("%s, and its recovery is on hold: %s %s", opening, sentence(facts), question)
}

func (l *checklist) findRightState() {
	text, command := "Point this folder at the run's backend and key, or fetch the state that has the expected lineage.", ""
	if workspace := l.rightWorkspace(); workspace != "" {
		text, command = "Switch to the workspace that the run used, and take the evidence from there.", l.tf("workspace", "select", workspace)
	}
	l.add(model.StepFixContext, "wrong-context", text, command)
	l.ask("wrong-context", "If the run's state is not there, ask the owner of the pipeline.", "Which backend, key and workspace did that job use, and has the state been moved or replaced?")
}

func (l *checklist) askWriter() {
	if l.lock == lockOfOther {
		l.ask("stale-lock", "Ask the lock's holder, "+cmp.Or(l.c.Lock.Who, "whoever that is")+". Do not release it.", "Is that your run, and is it still going?")
		l.add(model.StepConfirmDead, "stale-lock", "Only if they confirm that their job is dead, record that with `"+l.attest(model.JobDead, "", "WHO CONFIRMED IT")+"`.", "")
		return
	}
	l.ask("escalate", "Ask whoever else runs this stack. If it was a Retry of the same job, diagnose with that attempt's log too.", "Did you apply to this state since, and from which commit?")
}

// beforeSurgery adds what every change to the state by hand comes with.
func (l *checklist) beforeSurgery(book, review string) {
	l.unlock()
	if state := l.c.State; state != nil && !state.Missing {
		command := l.tf("state", "pull") + " > " + stateBackup
		if state.Lineage != "" {
			command += " && " + text.Shell("grep", "-q", state.Lineage, stateBackup)
		}
		l.add(model.StepBackup, book, "Back up the stored state, and verify the copy. It holds secrets: keep it out of git.", command)
	} else {
		l.add(model.StepBackup, book, "Back up the stored state, if there is one. It holds secrets: keep it out of git.", l.tf("state", "pull")+" > "+stateBackup)
	}
	l.askAbout(book, "Get a second reviewer to agree, before the next step.", strings.Join(l.dec.reasons, "; "), review)
	l.list[len(l.list)-1].Kind = model.StepReview
}

func (l *checklist) pushErrored() {
	const book = "errored-tfstate"
	l.restoreData()
	errored := l.errored()
	if errored == nil {
		l.add(model.StepCollect, book, "Rescue errored.tfstate from the runner's working folder before the runner is recycled, and put it into the case and the stack's folder.", "")
		l.add(model.StepFixCause, book, "If it is lost, mend the state's write access and record that with `"+
			l.attest(model.CauseFixed, "", "errored.tfstate is lost")+"`: the verdict then turns to imports.", "")
		return
	}
	l.add(model.StepFixCause, book, "Keep a copy of errored.tfstate, the only record of the run's work. Then mend whatever refused the write of the state.", "")
	stored := "no stored state"
	if state := l.c.State; state != nil && state.Lineage != "" {
		stored = fmt.Sprintf("the stored state's serial %d", state.Serial)
	}
	l.beforeSurgery(book, fmt.Sprintf("errored.tfstate has lineage %s and serial %d, against %s. Will you review pushing it?", errored.Lineage, errored.Serial, stored))
	l.add(model.StepPushState, book, "Push errored.tfstate. Never add -force.", l.tf("state", "push", "errored.tfstate"))
}

func (l *checklist) restoreData() {
	for _, s := range l.withRemedy(remedyRestore) {
		l.add(model.StepRestoreData, "data-loss", "Look now for a backup, a snapshot or a soft-deleted copy of "+s.Label()+
			": their retention is running. A rerun makes an empty one.", "").Address = s.Address
		l.askAbout("data-loss", "Tell the owner of that data.", s.Label()+" ("+cmp.Or(s.old.AzureID, s.shownID())+"): "+s.why, "Is there a backup, and should we restore it or start empty?")
		if s.Reality == model.RealityProvisioning || s.Reality == model.RealityUnknown && s.openCreate() != nil {
			l.add(model.StepWait, "wait", "Azure may yet finish the new, empty "+s.Label()+". Look again in a few minutes.", l.diagnoseAgain())
		}
	}
}

func (l *checklist) escalateRows() {
	l.restoreData()
	if len(l.withRemedy(remedyRestore))+len(l.withRemedy(remedyRepair)) > 0 {
		l.fixCauses()
	}
	rows := l.where(func(s *subject) bool { return s.need == needEscalation && s.remedy != remedyRestore })
	for _, s := range rows[:min(len(rows), mostNamed)] {
		first := len(l.list)
		l.escalateRow(s, s.Label()+" ("+cmp.Or(s.shownID(), "ID unknown")+"): "+s.why)
		for i := first; i < len(l.list); i++ {
			l.list[i].Address = s.Address
		}
	}
}

func (l *checklist) escalateRow(s *subject, facts string) {
	switch s.remedy {
	case remedyOwner:
		if s.ask != "" && len(l.run.identities) == 0 && s.openCreate() != nil {
			say := "set execution_identity in the case's context.yaml"
			if l.c.Collection != nil {
				say = "run `" + l.self("diagnose", "--collect", "--identity", s.ask) + "`"
			}
			l.add(model.StepCollect, "missing-evidence", "Look up the identity that the failed job ran as. If it is "+s.ask+", "+say+".", "")
		}
		whom := "Find out who made " + s.Label() + ", and ask them. If Retry was pressed before, add the earlier attempt's log to the case."
		if s.ask != "" && !l.run.is(s.ask) {
			whom = "Ask the owner of " + s.ask + ", which made " + s.Label() + "."
			if isUser(s.ask) {
				whom = "Ask " + s.ask + ", who made " + s.Label() + "."
			}
		}
		l.askAbout("escalate", whom, facts, "Is it yours, and does anything else manage it?")
		l.add(model.StepAsk, "escalate", "If it is theirs, give ours another name. Only if it belongs to this stack, record that with `"+
			l.attest(model.Ours, string(s.Address), "WHO CONFIRMED IT")+"`.", "")
	case remedyMismatch:
		l.askAbout("created-not-recorded", "Ask the author of the change whether the object or the configuration is right.", facts, "Which of the two should change?")
	case remedyRepair:
		l.askAbout("failed-object", "Tell the owner of the service.", facts, "May we put its configuration again, outside Terraform?")
		l.add(model.StepRepair, "failed-object", "With their consent, and the cause fixed, have Azure provision "+s.Label()+" again as it stands. This deletes nothing.",
			text.Shell("az", "resource", "update", "--ids", s.AzureID))
	case remedyReapply:
		l.askAbout("refused", "Ask the stack's owner to set the refused values in Azure, or to revert and repeat that change in two runs.", facts, "How should we get Azure to the approved values?")
	case remedyMoveAside:
		aside := strings.TrimPrefix(s.Address.Module()+"."+string(model.Address(s.Address.Local()).Block()), ".") + "_replaced"
		l.beforeSurgery("state-surgery", "Will you review moving the old object to "+aside+", so that the next plan destroys it, as approved, and the address is free?")
		l.add(model.StepMoveState, "state-surgery", "Move the old object aside, to an address that the configuration does not have.", l.tf("state", "mv", string(l.stateAddress(s)), aside))
	default:
		l.beforeSurgery("state-surgery", "Will you review removing the address from the state, which drops its deposed object too and leaves Azure as it is?")
		l.add(model.StepRemoveState, "state-surgery", "Remove the address from the state. The live object stays in Azure, and the next diagnosis finds it unrecorded.", l.tf("state", "rm", string(s.Address)))
	}
}

// revert adds the steps that undo the change.
func (l *checklist) revert() {
	if l.c.Reverse == nil {
		l.add(model.StepDiagnose, "rollback", "Plan the previous commit on the snapshot, to see what a rollback would delete. Its steps replace the ones below.", l.diagnoseAgain())
	}
	command := ""
	if commit := cmp.Or(l.c.Context.Commit, l.checkout().Commit); commit != "" {
		if previous := l.checkout().PreviousCommit; previous != "" {
			commit = previous + ".." + commit
		}
		command = text.Shell("git", "revert", "--no-edit", commit)
	}
	l.add(model.StepRevert, "rollback", "Revert the change in git.", command)
	l.keepHealthy()
	if orphans := l.needing(needImport); len(orphans) > 0 {
		l.add(model.StepAsk, "rollback", "The rollback does not know of "+labels(orphans)+", which the run made and never recorded. Decide with the stack's owner whether to delete "+pick(len(orphans), "it.", "them."), "")
	}
}
