package rules

import (
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
)

// ClassOf derives an object's class from its standing and its findings.
func ClassOf(o *facts.Object, found Findings) model.Class {
	for _, f := range found {
		if f.Rule.Class != "" && f.Need.Contradicted() {
			return f.Rule.Class
		}
	}
	switch o.Standing {
	case facts.InWrongState:
		return model.ClassWrongContext
	case facts.OwnerNotShown:
		return model.ClassAmbiguousOwner
	case facts.Orphan:
		return model.ClassCreatedNotRecorded
	case facts.Missing, facts.GoneWithParent, facts.MissingAsApproved, facts.MissingTainted:
		return model.ClassRecordedNotPresent
	case facts.StillListed, facts.LeftFailed, facts.TaintedHealthy, facts.Successor, facts.Drifted, facts.OtherKind:
		return model.ClassDiverged
	case facts.NotMade, facts.StatedAbsent, facts.NameHeld:
		if o.Predecessor && o.KeepsID() {
			return model.ClassRecordedNotPresent
		}
		return model.ClassPending
	case facts.ImportPending, facts.NewInFreshPlan, facts.ValueLost, facts.StillDeleting, facts.UnreadAndPending, facts.Busy, facts.Pending:
		return model.ClassPending
	case facts.Converged, facts.Destroyed, facts.Forgotten:
		return model.ClassConverged
	default:
		return model.ClassUnknown
	}
}

// BreakPointOf derives where the apply broke at an object.
func BreakPointOf(r *facts.Run, o *facts.Object, found Findings) model.BreakPoint {
	update := o.Last(model.Update)
	switch {
	case o.Is(facts.InWrongState):
		return model.BreakWrongContext
	case o.Stopped == facts.Refused, o.Is(facts.Drifted) && update != nil && !update.MayHaveWritten(), len(found.With(SetValues)) > 0 && !o.Touched():
		return model.BreakRefused
	case o.Stopped == facts.FailedBeforeSending, o.Stopped == facts.NeverStarted, o.Stopped == facts.BlockedByDependency,
		o.Is(facts.ImportPending), o.Is(facts.OwnerNotShown) && o.Started() && o.OpenCreate() == nil:
		return model.BreakBeforeAzureCall
	case o.Is(facts.Orphan, facts.Successor), o.Is(facts.OwnerNotShown) && !o.Unrecorded:
		return model.BreakCreatedNotRecorded
	case leftFailedByRun(r, o), o.Is(facts.TaintedHealthy) && o.Action.Creates(), o.Is(facts.Converged) && failedAfterRecording(r, o):
		return model.BreakRecordedFailed
	}
	return model.BreakNone
}

// failedAfterRecording reports whether the run wrote and recorded the object, and only then went wrong.
func failedAfterRecording(r *facts.Run, o *facts.Object) bool {
	if !o.Touched() || r.Case.Log == nil {
		return false
	}
	for _, f := range r.Case.Log.Failures {
		if f.Address != "" {
			return !o.Finished()
		}
	}
	return !o.Finished() || r.LogEnded()
}
