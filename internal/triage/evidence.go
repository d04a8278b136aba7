package triage

import (
	"slices"

	"tftriage/internal/model"
)

// lack is a source that the case does not have, with how to get it by hand.
type lack struct {
	source        model.Source
	what          string
	text, command string
}

// lacks returns the missing sources that "safe" needs, or that this verdict turns on.
func (a *analysis) lacks() []lack {
	var all []lack
	add := func(missing bool, l lack) {
		if missing {
			all = append(all, l)
		}
	}
	c := a.c
	add(c.State == nil, lack{model.SourceState, "the state", "Save the state, before anything refreshes it. Check the workspace first: on a wrong one this creates an empty state.",
		a.tf("state", "pull") + " > " + a.inCase("state.json")})
	add(c.State != nil && c.State.Encrypted, lack{model.SourceState, "the state in clear", "The state is encrypted. With its key in TF_ENCRYPTION, save it in clear.",
		a.tf("state", "pull") + " > " + a.inCase("state.json")})
	add(a.lock == lockUnread, lack{model.SourceLock, "the lock", "Read the state's lock. Save its JSON in the case as lock.json, or the word null if the state is not locked.", a.leaseCommand("show")})
	add(c.Plan == nil || a.saved() == nil && c.Context.Lineage == "",
		lack{model.SourcePlan, "the saved plan", "Put the saved plan that the run applied into the case, as tfplan.", ""})
	add(c.Log == nil, lack{model.SourceLog, "the apply log", "Put the whole log of the failed job into the case, as apply.log.", ""})
	add(!a.hasContext(), lack{model.SourceContext, "the run's context",
		"Write context.yaml in the case, with the run's commit, workspace, backend_key, execution_identity, started_at_utc and failed_at_utc.", ""})
	add(!a.askedAzure(), lack{model.SourceReality, "what Azure holds", "Save what Azure holds.", a.listCommand()})
	turnsOnEvents := slices.ContainsFunc(a.subjects, func(s *subject) bool { return s.remedy == remedyOwner || s.need == needWait || s.need == needEvidence })
	add(turnsOnEvents && (c.Activity == nil || c.Activity.Incomplete != ""),
		lack{model.SourceActivity, "the whole Activity Log", "Save the Activity Log, from before the run until now.", a.activityCommand()})
	return all
}

// askedAzure reports whether Azure's own answers bear on the change. A listing of something else does not count.
func (a *analysis) askedAzure() bool {
	inChange := a.where(func(s *subject) bool { return s.Action.Writes() && s.inARM() })
	if a.c.Reality == nil {
		return a.c.Plan != nil && len(inChange) == 0 && a.c.Collection != nil
	}
	// Before a first deployment has made anything, there is nothing to list.
	nothingYet := a.azure.exported && len(a.c.Reality.Resources) == 0 && a.hasState() && len(a.c.State.Objects) == 0
	return len(inChange) == 0 || nothingYet || slices.ContainsFunc(a.subjects, func(s *subject) bool { return s.direct })
}

// evidenceGate asks whether everything that "safe" needs is there, and agrees.
func (a *analysis) evidenceGate() model.Gate {
	var f findings
	for _, gap := range a.c.Gaps {
		if gap.Damaged || gap.Source == model.SourceReality {
			f.doubt(gap.Next, "%s", gap.Words())
		}
	}
	lacks := a.lacks()
	for _, l := range lacks {
		f.doubt("get "+l.what, "the case lacks %s", l.what)
	}
	if a.provisional() {
		f.doubt("collect again, without --quick", "the collection has not run its plans")
	}
	if a.logCutShort() {
		f.doubt("give the whole log; for a job that was killed, record that it is dead, and collect again 20 minutes after it died",
			"the log stops before Terraform's end, so it cannot show that nothing else started")
	}
	for _, s := range a.subjects {
		switch {
		case s.need == needEvidence:
			f.doubt("ask Azure for "+s.Label()+" directly", "%s: %s", s.Label(), s.why)
		case s.doubt != "" && s.remedy == remedyNone:
			f.doubt("look at "+s.Label()+" yourself", "%s: %s", s.Label(), s.doubt)
		}
	}
	f.pass("the case has the context, the approved plan, the log, the state, the lock and Azure's answers")
	gate := f.gate(model.GateEvidence)
	switch {
	case len(lacks) > 0:
		gate.Label = "lacks " + lacks[0].what
	case a.provisional():
		gate.Label = "plans not run"
	case len(f.doubts) == 1 && a.logCutShort():
		gate.Label = "log is cut short"
	}
	return gate
}

// logCutShort reports whether the log may have lost an operation. A killed job's
// log never reaches its end; the Activity Log, once it has caught up, stands in.
func (a *analysis) logCutShort() bool {
	if a.c.Log == nil || a.c.Log.Ended {
		return false
	}
	killed := a.runFailure(model.CauseInterrupted) != nil || a.jobDead() != nil
	return !killed || a.c.Activity == nil || a.c.Activity.Incomplete != "" || !a.run.settled()
}

// ownershipGate asks whether every object that Azure has and the state lacks is this run's.
func (a *analysis) ownershipGate() (model.Gate, bool) {
	var f findings
	relevant := false
	for _, s := range a.subjects {
		switch {
		case s.Class == model.ClassCreatedNotRecorded:
			f.pass("%s: %s", s.Label(), s.proof)
		case s.Class == model.ClassAmbiguousOwner && s.need == needWait:
			f.doubt("look again when the Activity Log has caught up", "%s: %s", s.Label(), s.why)
		case s.Class == model.ClassAmbiguousOwner:
			f.fail("%s: %s", s.Label(), s.why)
		default:
			continue
		}
		relevant = true
	}
	return f.gate(model.GateOwnership), relevant
}
