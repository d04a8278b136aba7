package triage

import (
	"fmt"
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/catalog/cause"
	"tftriage/internal/model"
	"tftriage/internal/triage/plancheck"
)

// classify gives a row its class, its break point and its need.
func (a *analysis) classify(s *subject) {
	s.BreakPoint = model.BreakNone
	a.noteLog(s)
	switch {
	case len(a.wrongContext) > 0:
		s.set(model.ClassWrongContext, "compared with the wrong state")
		s.BreakPoint = model.BreakWrongContext
		s.note(a.wrongContext[0])
	case !a.hasState():
		s.set(model.ClassUnknown, "the state was not read")
		s.note("without the state, nothing shows what was recorded")
	case s.object == nil && s.Action.Creates():
		a.classifyUnrecorded(s)
	case s.object == nil:
		a.classifyGone(s)
	case s.predecessor:
		a.classifyUnreplaced(s)
	default:
		a.classifyRecorded(s)
	}
	if len(a.wrongContext) == 0 {
		a.noteLostData(s)
		a.guardUnplannedWork(s)
	}
	if s.Evidence == nil {
		s.Evidence = []string{s.Finding}
	}
	s.rank = rank(s)
}

func (s *subject) set(class model.Class, finding string) { s.Class, s.Finding = class, finding }

// rank orders the matrix: by what a row asks of the reader, then by class.
func rank(s *subject) int {
	urgency := 3
	switch {
	case s.need == needEscalation:
		urgency = 0
	case s.need != needNothing:
		urgency = 1
	case s.Failure != nil || s.doubt != "" || len(s.Impact) > 0:
		urgency = 2
	case !s.Action.Writes() && (s.Class == model.ClassConverged || s.Class == model.ClassUnknown):
		urgency = 4
	}
	return urgency*100 + slices.Index(model.Classes(), s.Class)
}

func (a *analysis) noteLog(s *subject) {
	for _, op := range s.ops {
		line := "log: " + string(op.Action)
		if a.c.Log.Attempts > 1 {
			line = fmt.Sprintf("log, attempt %d: %s", op.Attempt, op.Action)
		}
		switch f := s.failureOf(op); {
		case op.Outcome == model.Completed:
			line += " complete"
		case f != nil:
			line += " failed: " + causeWords(f)
		case op.Outcome == model.Failed:
			line += " failed"
		default:
			line += " started, with no end"
		}
		s.note(line)
	}
}

// guardUnplannedWork doubts a log whose last attempt works on what the approved plan left alone.
func (a *analysis) guardUnplannedWork(s *subject) {
	if s.change == nil || s.change.Action != model.NoOp || len(s.ops) == 0 {
		return
	}
	// A destroy may be that of a deposed object, which has no row once it is gone.
	if op := s.ops[len(s.ops)-1]; op.Attempt == a.c.Log.Attempts && (op.Action == model.Create || op.Action == model.Update) && s.doubt == "" {
		s.doubt = "the log shows its " + string(op.Action) + ", and the approved plan left it alone: the two are not of one run"
		s.note(s.doubt)
	}
}

func causeWords(f *model.Failure) string {
	words := strings.ReplaceAll(string(f.Cause), "_", " ")
	if f.AzureCode != "" {
		words += " (" + f.AzureCode + ")"
	}
	return words
}

// pending classes a row whose planned change has not happened, and says where it stopped.
func (a *analysis) pending(s *subject) {
	s.Class = model.ClassPending
	if s.Failure == nil && !s.finished() {
		s.Failure = refusalInAzure(s)
	}
	switch f := s.Failure; {
	case f != nil && f.Stage == model.NotSent:
		s.BreakPoint, s.Finding = model.BreakBeforeAzureCall, "failed before the call: "+causeWords(f)
	case f != nil && (f.Stage == model.Refused || f.Cause == model.CauseProvisioningFailed):
		s.BreakPoint, s.Finding = model.BreakRefused, "refused: "+causeWords(f)
	case f != nil:
		s.Finding = "failed, and did not take effect: " + causeWords(f)
	case len(s.ops) > 0 && !s.finished():
		s.Finding = "started, and did not take effect"
	case a.logEnded():
		s.BreakPoint, s.Finding = model.BreakBeforeAzureCall, "not attempted"
		s.note("the log reaches Terraform's end, and this " + remaining(s) + " never started")
	default:
		s.Finding = "no sign of an attempt"
		if a.blocked(s) {
			s.BreakPoint, s.Finding = model.BreakBeforeAzureCall, "not attempted"
			s.note("it depends on a create that had not finished")
		}
	}
}

func remaining(s *subject) string {
	if s.Action.Replaces() && s.object == nil {
		return string(model.Create)
	}
	return string(s.Action)
}

// refusalInAzure stands in for an error that the log lacks.
func refusalInAzure(s *subject) *model.Failure {
	for _, w := range slices.Backward(s.writes) {
		if !w.ByRun || s.target.Hosted {
			continue
		}
		if w.landed() {
			return nil
		}
		s.note(fmt.Sprintf("Activity Log: Azure refused the run's %s at %s", w.Verb, text.Clock(w.Start)))
		return &model.Failure{
			Slot: s.Slot, Cause: cause.FromAzure(w.ErrorCode, w.errorMessage), Stage: model.Refused,
			AzureCode: w.ErrorCode, Message: w.errorMessage, At: w.End,
		}
	}
	return nil
}

// blocked reports whether the row waits on a create that the log shows unfinished
// or Azure shows absent, so that it cannot have started whatever the log lost.
func (a *analysis) blocked(s *subject) bool {
	return slices.ContainsFunc(s.DependsOn, a.isUnmade)
}

// isUnmade reports whether no instance of a block was made. All must count,
// since instances in sibling modules do not wait for each other.
func (a *analysis) isUnmade(block model.Address) bool {
	if a.unmade == nil {
		a.unmade = map[model.Address]bool{}
	}
	unmade, known := a.unmade[block]
	if !known {
		deps := a.instances(block)
		unmade = len(deps) > 0 && !slices.ContainsFunc(deps, func(d *subject) bool {
			return d.Action != model.Create || d.object != nil || d.Reality != model.RealityAbsent && d.Reality != model.RealityProvisioning &&
				(d.lastOp(model.Create) == nil || d.lastOp(model.Create).Outcome != model.Failed)
		})
		a.unmade[block] = unmade
	}
	return unmade
}

// classifyGone handles an address that the state no longer has, and that the plan does not create.
func (a *analysis) classifyGone(s *subject) {
	switch {
	case s.change != nil && s.change.ImportID != "":
		s.set(model.ClassPending, "its planned import has not happened")
		s.BreakPoint = model.BreakBeforeAzureCall
	case s.Action == model.Forget:
		s.set(model.ClassConverged, "forgotten, as planned")
	case s.Action == model.Delete && s.Reality == model.RealityProvisioning:
		s.set(model.ClassPending, "Azure is still deleting it")
		s.require(needWait, remedyNone, "Azure is still deleting it")
	case s.Action == model.Delete && s.Reality.Exists() && !a.succeededBy(s):
		s.set(model.ClassDiverged, "dropped from the state, still in Azure")
		s.doubt = "Terraform destroyed it, yet Azure lists it"
		s.note(s.doubt)
	case s.Action == model.Delete && (s.Reality != model.RealityUnknown || !s.inARM()):
		s.set(model.ClassConverged, "destroyed, as planned")
	case s.Action == model.Delete:
		s.set(model.ClassUnknown, "dropped from the state; Azure not checked")
	default:
		s.set(model.ClassUnknown, "not in the state, and the plan did not remove it")
	}
}

// succeededBy reports whether another address has taken over the ID of a destroyed object.
func (a *analysis) succeededBy(s *subject) bool {
	return slices.ContainsFunc(a.writersOf(s.AzureID), func(other *subject) bool { return other != s && other.Action.Creates() }) ||
		!s.target.Hosted && len(a.managers(s.AzureID)) > 0
}

// destroyedOld reports whether a replace has destroyed the old object.
func (a *analysis) destroyedOld(s *subject) bool {
	if !s.Action.Replaces() {
		return false
	}
	if op := s.lastOp(model.Delete); op != nil && op.Outcome == model.Completed {
		return true
	}
	if w := lastByRun(a.azure.writesOf(s.old.AzureID), model.VerbDelete); w != nil && w.Outcome == model.Completed && !s.old.Hosted {
		return true
	}
	if s.Action == model.Replace && s.change != nil && a.hasState() && !s.predecessor {
		return true
	}
	old := a.look(s.old).condition
	return old == model.RealityAbsent || old == model.RealitySoftDeleted || s.drift != nil && s.drift.Action == model.Delete && s.predecessor
}

// noteLostData escalates a replace that destroyed data and made nothing in its place.
func (a *analysis) noteLostData(s *subject) {
	if !a.destroyedOld(s) {
		return
	}
	s.note("the replace has destroyed the old object")
	if !plancheck.HoldsData(s.Address.Type()) {
		return
	}
	s.DataLost = true
	made := s.lastOp(model.Create)
	if s.Reality == model.RealityHealthy && (s.AzureID != s.old.AzureID || s.keepsID()) ||
		s.Reality == model.RealityUnknown && (made != nil && made.Outcome == model.Completed || s.object != nil && !s.predecessor && !s.Tainted) {
		return
	}
	s.Finding = "DATA LOST: destroyed, and not made again"
	s.require(needEscalation, remedyRestore, "the replace destroyed it with its data, and its create did not finish")
}
