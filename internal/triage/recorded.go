package triage

import (
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
	"tftriage/internal/triage/plancheck"
)

// classifyRecorded handles an object that the state has.
func (a *analysis) classifyRecorded(s *subject) {
	switch s.Reality {
	case model.RealityAbsent, model.RealitySoftDeleted:
		a.classifyMissing(s)
	case model.RealityUnknown:
		a.classifyUnchecked(s)
	case model.RealityFailed:
		s.Diffs = a.diffsOf(s)
		s.set(model.ClassDiverged, "recorded, and Failed in Azure")
		if (s.touched() || s.reachedAzure()) && !a.isLeaving(s) {
			s.BreakPoint = model.BreakRecordedFailed
			s.require(needEscalation, remedyRepair, "it is in the Failed state after this run's write, which a plan neither shows nor repairs")
		} else if !a.isLeaving(s) && a.dependedOn(s) {
			s.doubt = "it is Failed in Azure, and a change that is left depends on it"
		}
	case model.RealityProvisioning:
		s.Diffs = a.diffsOf(s)
		s.set(model.ClassPending, "Azure is still working on it")
		if s.touched() || a.c.Log == nil && s.Action.Writes() {
			s.require(needWait, remedyNone, "Azure is still working on it")
		} else if s.Action.Writes() || a.dependedOn(s) {
			s.doubt = "an operation that is not this run's is in progress on it"
		}
	default:
		s.Diffs = a.diffsOf(s)
		a.classifyPresent(s)
	}
	a.guardDeposed(s)
}

// dependedOn reports whether a change of the fresh plan depends on the row.
func (a *analysis) dependedOn(s *subject) bool {
	if a.dependencies == nil {
		a.dependencies = map[model.Address]bool{}
		for _, other := range a.subjects {
			if other.fresh != nil && other.fresh.Action.Writes() {
				for _, block := range other.DependsOn {
					a.dependencies[block] = true
				}
			}
		}
	}
	return a.dependencies[s.Address.Block()]
}

// isLeaving reports whether the rerun destroys the object anyway, as approved.
func (a *analysis) isLeaving(s *subject) bool {
	return s.Action == model.Delete || s.predecessor && !a.destroyedOld(s)
}

// classifyMissing handles a recorded object that Azure lacks.
func (a *analysis) classifyMissing(s *subject) {
	s.set(model.ClassRecordedNotPresent, "in the state, not in Azure")
	readBack := s.refreshed && (s.drift == nil || s.drift.Action != model.Delete)
	switch {
	case s.Action == model.Delete || s.predecessor:
		s.Finding = "destroyed; the state has not noticed"
		s.note("its destruction was approved, and the next refresh drops it from the state")
	case s.Tainted && s.Action.Creates():
		s.Finding = "tainted in the state, not in Azure"
		if n, why := a.mayStillLand(s); n != needNothing {
			s.require(n, remedyNone, why)
		}
	case readBack:
		s.require(needEvidence, remedyNone, "the provider read it, yet Azure's answer lacks it: doubt the subscription, the tenant, the permissions and the ID")
	default:
		why := "the state has it and Azure does not: first doubt the subscription, the tenant, the permissions and the ID"
		if len(s.writes) > 0 {
			if w := s.writes[len(s.writes)-1]; w.Verb == model.VerbDelete && w.landed() {
				why, s.ask = w.describe(), w.Caller
			}
		}
		s.require(needEvidence, remedyNone, why)
	}
	if s.Reality == model.RealitySoftDeleted && s.Action != model.Delete && s.need != needNothing {
		s.remedy = remedyRecover
	}
}

// classifyUnchecked handles a recorded object of which nothing has told.
func (a *analysis) classifyUnchecked(s *subject) {
	if !s.Action.Writes() {
		s.set(model.ClassUnknown, "not in the change; not checked")
		return
	}
	s.set(model.ClassUnknown, "recorded; Azure did not confirm it")
	why := a.unanswered(s.target)
	if why == "" {
		why = "nothing in the case shows it in Azure"
	}
	if s.touched() && !s.finished() && s.inARM() {
		s.require(needEvidence, remedyNone, "its operation did not end well, and "+why)
		return
	}
	if !s.touched() && s.Action != model.Create {
		a.pending(s)
	}
	s.doubt = why
}

// classifyPresent handles a recorded object that is healthy in Azure.
func (a *analysis) classifyPresent(s *subject) {
	drifted := a.drifted(s)
	switch {
	case s.Tainted && !s.predecessor && s.Action != model.Delete:
		a.classifyTainted(s)
	case s.predecessor && a.destroyedOld(s):
		s.set(model.ClassDiverged, "replaced in Azure; the state has the old values")
		s.BreakPoint = model.BreakCreatedNotRecorded
		a.guardSuccessor(s)
	case a.outstanding(s) && (len(drifted) == 0 || s.Action != model.Update):
		a.pending(s)
		a.guardClaimedUpdate(s)
	case len(drifted) > 0:
		s.set(model.ClassDiverged, "the state and Azure differ in "+strings.Join(few(drifted), ", "))
		s.note(s.Finding)
		a.explainDrift(s)
	default:
		s.set(model.ClassConverged, "converged")
		if a.failedAfterRecording(s) {
			s.BreakPoint = model.BreakRecordedFailed
		}
		a.guardClaimedUpdate(s)
	}
	if !s.Address.InAzure() && s.touched() && !s.finished() && a.statement(model.CauseFixed, string(s.Address)) == nil && s.Failure == nil {
		s.set(model.ClassUnknown, "another provider's; it was in flight")
		s.doubt = "its operation may have taken effect, and only its own provider's service can tell"
	}
	if s.mismatch != "" && !s.Action.Writes() {
		s.set(model.ClassDiverged, s.mismatch)
	}
	a.guardUnansweredDelete(s)
}

// lostAnswers are the causes that can end an operation in Terraform while Azure goes on with it.
var lostAnswers = []model.Cause{
	model.CauseTimeout, model.CauseAuthExpired, model.CauseThrottled, model.CauseInterrupted, model.CauseProviderCrash, model.CauseUnknown,
}

// guardUnansweredDelete waits for the event of a delete whose end Terraform never heard. An
// object with no provisioning state looks healthy until it is gone.
func (a *analysis) guardUnansweredDelete(s *subject) {
	if s.resource == nil || s.resource.ProvisioningState != "" || s.target.Hosted || len(s.ops) == 0 || !a.run.recent() {
		return
	}
	op := s.ops[len(s.ops)-1]
	if f := s.failureOf(op); op.Action != model.Delete || f == nil || s.turnedAway(op) || !slices.Contains(lostAnswers, f.Cause) {
		return
	}
	if lastByRun(s.writes, model.VerbDelete) == nil {
		s.Finding = "its delete may still be running"
		s.require(needWait, remedyNone, "its delete got no answer, and only the Activity Log, which runs up to 20 minutes late, can show whether Azure is still at it")
	}
}

// outstanding reports whether the approved change to a recorded object has yet to happen.
func (a *analysis) outstanding(s *subject) bool {
	switch {
	case s.Action == model.Delete || s.Action == model.Forget || s.predecessor:
		return true
	case s.Action != model.Update:
		return false
	case s.fresh != nil:
		return s.fresh.Action != model.NoOp
	case len(s.ops) > 0:
		return !s.finished()
	}
	return s.change == nil || len(a.unapplied(s)) > 0
}

// failedAfterRecording reports whether the run wrote and recorded the object, and only then went wrong.
func (a *analysis) failedAfterRecording(s *subject) bool {
	if !s.touched() || a.c.Log == nil {
		return false
	}
	return !s.finished() || !slices.ContainsFunc(a.c.Log.Failures, func(f model.Failure) bool { return f.Address != "" }) && a.c.Log.Ended
}

func (a *analysis) classifyTainted(s *subject) {
	s.set(model.ClassDiverged, "tainted: a rerun would destroy it")
	if !s.Action.Creates() {
		return
	}
	s.BreakPoint = model.BreakRecordedFailed
	provisioned := a.c.Config != nil && a.c.Config.Resources[s.Address.Block()].Provisioners
	if provisioned && !plancheck.HoldsData(s.Address.Type()) || !s.Address.InAzure() {
		// Only a new create runs the provisioner again, or finishes what another provider began.
		s.Finding = "tainted: the rerun makes it again"
		s.doubt = "the rerun destroys and recreates it, which this run created"
		return
	}
	s.remedy, s.doubt = remedyUntaint, "it is healthy but tainted, so a rerun would destroy and recreate it"
	s.note(s.doubt)
}

// guardSuccessor makes sure that the object which a refresh will adopt under the old ID is the run's own.
func (a *analysis) guardSuccessor(s *subject) {
	if !s.inARM() {
		return
	}
	if c := a.attribute(s); !c.holds() {
		a.classifyUnowned(s, c)
		return
	}
	s.note("it has the old object's ID, so the next refresh records it: no import is needed")
	if s.Tainted {
		s.remedy, s.doubt = remedyUntaint, "the state still marks it tainted, so a rerun would destroy it again"
	}
}

// guardClaimedUpdate catches a refused update whose values the provider stored
// anyway, and which a refresh cannot see through: no plan would ever send them.
func (a *analysis) guardClaimedUpdate(s *subject) {
	op := s.lastOp(model.Update)
	if op == nil || !s.turnedAway(op) || s.touched() || s.change == nil || s.fresh == nil || s.fresh.Action != model.NoOp {
		return
	}
	confirmed := map[string]bool{}
	for _, p := range a.compare(s, s.change.After) {
		name := topAttribute(p.Path)
		if was, seen := confirmed[name]; !seen || was {
			confirmed[name] = p.Equal
		}
	}
	claimed := slices.DeleteFunc(s.change.Before.Changed(s.change.After), func(name string) bool {
		return confirmed[name] || s.change.AfterUnknown.Get(name).Marked() || name == "timeouts"
	})
	if len(claimed) > 0 {
		s.set(model.ClassDiverged, "the state claims an update that Azure refused")
		s.BreakPoint = model.BreakRefused
		s.require(needEscalation, remedyReapply, "Azure refused the update of "+strings.Join(few(claimed), ", ")+", yet the state has it and the fresh plan will not send it again")
	}
}

// explainDrift says why the state and Azure differ, and doubts a fresh plan that does not see it.
func (a *analysis) explainDrift(s *subject) {
	switch op := s.lastOp(model.Update); {
	case op != nil && s.turnedAway(op):
		s.BreakPoint = model.BreakRefused
		s.Finding = "refused: " + causeWords(s.failureOf(op)) + "; the state has the new values"
		a.guardClaimedUpdate(s)
	case op != nil:
		s.note("the next refresh records what the update did")
	case len(s.writes) > 0 && s.writes[len(s.writes)-1].author == authorOther:
		w := s.writes[len(s.writes)-1]
		s.ask = w.Caller
		s.note(w.Caller + " wrote it last, at " + text.Instant(w.Start))
	}
	if s.fresh == nil || s.fresh.Action != model.NoOp {
		return
	}
	differing := a.differingFromConfig(s)
	if a.c.Collection == nil && !s.ignores(a.c.Config, "tags") {
		for _, tag := range s.addedTags(s.fresh.Before) {
			differing = append(differing, tag.Path)
		}
	}
	if len(differing) > 0 {
		s.doubt = "Azure differs from the configuration in " + strings.Join(few(differing), ", ") + ", and the fresh plan does not see it"
	}
}

// guardDeposed stops the rerun from destroying a deposed object that is also the live one.
func (a *analysis) guardDeposed(s *subject) {
	if s.Deposed == "" || s.StateID == "" || s.Reality == model.RealityAbsent {
		return
	}
	if current := a.bySlot[model.Slot{Address: s.Address}]; current != nil && strings.EqualFold(current.StateID, s.StateID) {
		s.set(model.ClassDiverged, "deposed, with the live object's ID")
		s.require(needEscalation, remedyForget, "destroying this deposed object would destroy the live one, which has the same ID")
	}
}
