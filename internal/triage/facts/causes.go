package facts

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tftriage/internal/catalog/cause"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// What shows that a rerun would not meet an error again.
const (
	Temporary       Clue = "temporary_error"
	PlanMadeAnew    Clue = "plan_made_anew"
	LockNowFree     Clue = "lock_now_free"
	StatePushed     Clue = "state_pushed"
	ObstacleGone    Clue = "obstacle_gone"
	ObstacleHandled Clue = "obstacle_handled"
	AzureFinished   Clue = "azure_finished"
)

// Cause is an error that no later attempt has overtaken.
type Cause struct {
	Failure *model.Failure
	// Object is nil for an error of the whole run.
	Object *Object
	// Cleared holds no clue while the error is left to fix.
	Cleared Detail
}

// findCauses takes each object's last error, and the last attempt's errors of the whole run.
func (r *Run) findCauses() {
	add := func(f *model.Failure, o *Object) {
		cleared := Detail{Clue: r.clearedBy(f, cmp.Or(o, &Object{Old: &noTarget}))}
		if st := r.Statement(model.CauseFixed, string(f.Address), ""); st != nil && cleared.Clue != Temporary && !st.At.Before(r.End.Truncate(time.Second)) {
			cleared = ByStatement(st)
		}
		cleared.Failure = f
		r.Causes = append(r.Causes, Cause{f, o, cleared})
	}
	for _, o := range r.Objects {
		if f := o.Failure; f != nil && (!o.Finished() || o.LastAttempt().Attempt <= f.Attempt) {
			add(f, o)
		}
	}
	for i := 0; r.Case.Log != nil && i < len(r.Case.Log.Failures); i++ {
		if f := &r.Case.Log.Failures[i]; (f.Address == "" || f.Address.IsData()) && f.Attempt == r.Case.Log.Attempts {
			add(f, nil)
		}
	}
	for i := 0; !r.LogEnded() && i < len(r.AllWrites()); i++ {
		if f, o := r.unloggedFailure(r.AllWrites()[i]); f != nil {
			add(f, o)
		}
	}
}

// unloggedFailure returns the error of a write that may be the run's last to its object and failed, unless the apply log has it.
// The object is nil where no one address is known to have that ID, as for a generated name.
func (r *Run) unloggedFailure(w *Write) (*model.Failure, *Object) {
	writers := r.Writers(w.ResourceID)
	last := LastWrite(r.WritesTo(w.ResourceID), func(w *Write) bool {
		return w.ByRun || len(writers) > 0 && r.mayBeOwn(w) && r.holds(w.Start) && !IsPerson(w.Caller)
	})
	if w != last || w.Outcome != model.Failed || slices.ContainsFunc(writers, func(o *Object) bool { return o.Failure != nil }) ||
		len(writers) > 0 && !slices.ContainsFunc(writers, func(o *Object) bool { return !o.Finished() }) {
		return nil, nil
	}
	f := w.failure()
	planned := func(o *Object) bool {
		return o.Target.ListPath != "" && strings.HasPrefix(resid.Key(w.ResourceID), resid.Key(o.Target.ListPath)+"/")
	}
	switch {
	case len(writers) == 0 && !r.Anchored(w) && !slices.ContainsFunc(r.Objects, planned):
		return nil, nil // another stack with the same identity may have made it
	case len(writers) != 1:
		return f, nil
	}
	f.Slot = writers[0].Slot
	return f, writers[0]
}

func (r *Run) clearedBy(f *model.Failure, o *Object) Clue {
	switch c := f.Cause; {
	case cause.Temporary(*f):
		return Temporary
	case c == model.CauseAlreadyExists && r.SteersClear(o):
		return ObstacleHandled
	case c == model.CauseStalePlan:
		return PlanMadeAnew
	case c == model.CauseStateLocked && r.Lock == LockFree:
		return LockNowFree
	case c == model.CauseStateNotSaved && r.Errored() != nil && !r.Unsaved() && r.Errored().Lineage == r.Case.State.Lineage:
		return StatePushed
	case c == model.CauseAlreadyExists && r.Pushed(o):
		return StatePushed
	case c == model.CauseAlreadyExists && o.Condition() == model.RealityAbsent && o.ReadDirectly():
		return ObstacleGone
	case c == model.CauseAlreadyExists && (r.Importable(o) || r.MustGo(o)):
		return ObstacleHandled
	case (c == model.CauseTimeout || c == model.CauseInconsistentResult) && o.Condition() == model.RealityHealthy && (r.Importable(o) || o.Done()):
		return AzureFinished
	}
	return ""
}
