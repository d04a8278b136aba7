package facts

import (
	"slices"
	"strings"
	"time"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// An object that someone deletes and makes again has its old ID, so neither a plan nor the state can tell the two apart.

// remaking returns the write that made an Azure object again after a delete, or nil.
func (r *Run) remaking(azureID string) *Write {
	if writes := r.WritesTo(azureID); slices.ContainsFunc(writes, (*Write).Removes) {
		return firstWrite(writes)
	}
	return nil
}

// RemadeByOther returns the write by which anyone but the run's identity made an Azure object again, at or after since. It may be nil.
func (r *Run) RemadeByOther(azureID string, since time.Time) *Write {
	if made := r.remaking(azureID); made != nil && !made.Start.Before(since) && !made.ByRun && !r.RanAs(made.Names()...) {
		return made
	}
	return nil
}

// writtenThenRemade returns the last write during the run to an object that was then deleted and made again. It may be nil.
func (r *Run) writtenThenRemade(o *Object) *Write {
	made := o.FirstWrite()
	if made == nil || o.Target.Hosted {
		return nil
	}
	return LastWrite(o.Writes.value[:len(o.Writes.value)-len(o.CurrentWrites())], func(w *Write) bool {
		during := r.holds(w.Start) || r.Start.IsZero() && made.Start.Sub(w.Start) < longestOperation
		return during && w.Verb == model.VerbWrite && w.Landed() && !w.ByPolicy && w.correlation() != made.correlation()
	})
}

// ChangedHands reports whether one caller wrote the object during the run, and another made it again after a delete.
func (r *Run) ChangedHands(o *Object) bool {
	earlier := r.writtenThenRemade(o)
	return earlier != nil && !strings.EqualFold(earlier.Caller, o.FirstWrite().Caller)
}

// deletedUnasked reports whether an object that the log shows the run creating was deleted since the run began, and not by the run.
func (r *Run) deletedUnasked(o *Object) bool {
	destroys := func(writer *Object) bool { return writer.Action.Destroys() || writer.Last(model.Delete) != nil }
	return o.Last(model.Create) != nil && !o.Target.Hosted && !r.Start.IsZero() && !slices.ContainsFunc(r.Writers(o.Target.AzureID), destroys) &&
		LastWrite(o.Writes.value, func(w *Write) bool { return w.Removes() && !r.Before(w.Start) }) != nil
}

// remadeByOtherJob reports whether the run's identity made the object twice, where the log shows the run doing so once.
func (r *Run) remadeByOtherJob(o *Object) bool {
	earlier := r.writtenThenRemade(o)
	return earlier != nil && earlier.ByRun && r.deletedUnasked(o) && r.Case.Log.Attempts == 1 && len(r.Case.Earlier) == 0
}

// overtakes reports whether the object has become another one since a statement was made about it.
// Whoever accepts a loss does not speak for what someone writes afterwards, either.
func (r *Run) overtakes(o *Object, st *model.Statement) bool {
	since := func(w *Write) bool { return w != nil && r.Newer(w.Start, st.At) }
	remade := func(t resid.Target) bool {
		return !t.Hosted && (since(r.remaking(t.AzureID)) || r.Newer(r.CreatedAt(t.AzureID), st.At.Add(endSlack)))
	}
	switch st.Kind {
	case model.Ours:
		return !o.InState() && remade(o.Target)
	case model.LossAccepted:
		edited := func(w *Write) bool { return o.isEdit(w) && w.Landed() && since(w) && !r.RanAs(w.Names()...) }
		return remade(o.Target) || remade(*o.Old) || slices.ContainsFunc(r.WritesWithOld(o), edited)
	default:
		return false
	}
}

// CreationNotLogged reports whether Azure dates an object's creation so recently that the Activity Log has yet to show who made it.
func (r *Run) CreationNotLogged(azureID string) bool {
	return r.Case.Activity != nil && !r.AsOf.IsZero() && r.AsOf.Sub(r.CreatedAt(azureID)) < LogLag && !r.creationLogged(azureID)
}

// CreatedByOther reports whether Azure names another creator of an object than the run's identity, and the Activity Log lacks that create.
func (r *Run) CreatedByOther(azureID string) bool {
	res := r.Look(resid.Target{AzureID: azureID}).Resource
	return res != nil && r.isOther(res.CreatedBy) && !r.creationLogged(azureID)
}

func (r *Run) creationLogged(azureID string) bool {
	return slices.ContainsFunc(r.WritesTo(azureID), r.createdBy)
}

// createdBy reports whether a write fits the time at which Azure says that its object was created.
func (r *Run) createdBy(w *Write) bool {
	after := r.CreatedAt(w.ResourceID).Sub(w.Start)
	return w.Verb == model.VerbWrite && w.Landed() && after > -endSlack && after < mostSkew
}
