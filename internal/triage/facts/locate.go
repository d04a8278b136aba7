package facts

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// locate finds the Azure object that each row is about, and the writes to it.
func (r *Run) locate() {
	for _, o := range r.Objects {
		o.Predecessor = o.Action.Replaces() && r.recordsPredecessor(o)
		if o.StateOnly() {
			continue
		}
		approved, record := o.Approved.value, o.Recorded.value
		// A plan that was printed as JSON has no IDs, but the line that starts a delete does.
		oldID := idBefore(approved)
		if deleted := o.Last(model.Delete); deleted != nil && o.Deposed == "" {
			oldID = cmp.Or(oldID, deleted.ID)
		}
		found := func() resid.Target { return r.ids.Recorded(model.Object{Slot: o.Slot, ID: oldID, Attrs: o.Before()}) }
		if o.Action.Destroys() && oldID != "" {
			o.Old = new(found())
		}
		switch {
		case o.Predecessor:
			o.Old, o.Target = new(r.ids.Recorded(*record)), r.ids.Planned(o.Address)
		case record != nil:
			o.Target = r.ids.Recorded(*record)
		case o.Action.Creates():
			o.Target = r.ids.Planned(o.Address)
		case oldID != "":
			o.Target = found()
		}
		o.Writes.value = r.WritesTo(o.Target.AzureID)
		if more := r.WritesTo(o.Target.LoggedAs()); len(more) > 0 {
			o.Writes.value = inOrder(o.Writes.value, more)
		}
		if o.Action.Creates() {
			o.plannedID = o.Target.ImportID
		}
	}
}

// supersedeWrites marks the earlier writes to each object that the last attempt destroyed. Until
// the delete's own event arrives, they would pass for writes to a successor with the same ID.
func (r *Run) supersedeWrites() {
	for _, o := range r.Objects {
		if a := o.Last(model.Delete); a.Completed() && a.Attempt == r.Case.Log.Attempts && !o.Old.Hosted {
			for _, w := range r.WritesTo(o.Old.AzureID) {
				w.superseded = r.Before(w.Start)
			}
		}
	}
}

// recordsPredecessor reports whether the state holds the object that a replace
// was to destroy, and not its successor. The two often share one ID.
func (r *Run) recordsPredecessor(o *Object) bool {
	approved, record := o.Approved.value, o.Recorded.value
	if record == nil || r.savedSuccessor(o) {
		return false
	}
	if idBefore(approved) == "" {
		return o.Last(model.Delete) == nil || o.Last(model.Delete).ID == "" || strings.EqualFold(o.Last(model.Delete).ID, record.ID)
	}
	hasNewValue := func(path string) bool {
		name := TopAttribute(path)
		return !record.Attrs.Get(name).Same(approved.Before.Get(name)) && record.Attrs.Get(name).Same(approved.After.Get(name))
	}
	return strings.EqualFold(idBefore(approved), record.ID) && !slices.ContainsFunc(approved.ReplacePaths, hasNewValue) &&
		(approved.Reason != "replace_because_tainted" || record.Tainted)
}

// savedSuccessor reports whether the log shows a new object going into the
// state. A create that fails leaves nothing there, or a tainted object.
func (r *Run) savedSuccessor(o *Object) bool {
	made := o.AcceptedCreate()
	return made != nil && (made.Completed() || o.Tainted() && o.Action != model.ReplaceCreateFirst) &&
		r.LogEnded() && r.RunFailure(model.CauseStateNotSaved) == nil
}

// SameTarget reports whether two targets are the same object.
func SameTarget(x, y resid.Target) bool {
	return (x.AzureID != "" || x.Lookup && x.ImportID != "") && resid.Key(x.AzureID) == resid.Key(y.AzureID) && strings.EqualFold(x.ImportID, y.ImportID)
}

// destroyedOld reports whether a replace has destroyed the old object.
func (r *Run) destroyedOld(o *Object) bool {
	if !o.Action.Replaces() {
		return o.Action == model.Create && !o.InState() && !o.Target.Hosted && r.isSecondHalf(o)
	}
	deleted := lastByRun(r.WritesTo(o.Old.AzureID), model.VerbDelete)
	old := r.Look(*o.Old).Condition
	return o.Last(model.Delete).Completed() ||
		deleted != nil && deleted.Outcome == model.Completed && !o.Old.Hosted ||
		o.Action == model.Replace && o.Approved.value != nil && r.HasState() && !o.Predecessor ||
		old == model.RealityAbsent || old == model.RealitySoftDeleted ||
		o.Predecessor && o.RefreshFoundGone()
}

// isSecondHalf reports whether a plain create finishes a replace that no plan in the case shows.
// That is how a replace looks after someone has pressed Retry, or with only the checkout.
func (r *Run) isSecondHalf(o *Object) bool {
	writes := o.Writes.value
	deleted := LastWrite(writes, func(w *Write) bool { return w.Verb == model.VerbDelete && w.Outcome == model.Completed })
	if deleted == nil {
		return false
	}
	made := LastWrite(writes, func(w *Write) bool { return w.Verb == model.VerbWrite && w.Landed() && w.Start.Before(deleted.Start) })
	next := LastWrite(writes, func(w *Write) bool { return w.Start.After(deleted.Start) && w.correlation() == deleted.correlation() })
	switch {
	case made != nil && made.Outcome == model.Failed && made == firstLanded(writes):
		return false // what was deleted had never worked
	case deleted.CorrelationID != "" && next != nil && next.Outcome != model.Completed:
		return true // one process deleted it, and then did not get it made
	}
	mayBeRuns := r.RanAs(deleted.Names()...) || !r.KnowsIdentity() && !IsPerson(deleted.Caller)
	return r.Approved == nil && !o.Started() && (mayBeRuns || r.heldBefore(o)) || mayBeRuns && r.foundGoneByPlan(o)
}

// foundGoneByPlan reports whether the state still had the object when the approved plan was made. A destroy would have dropped it.
func (r *Run) foundGoneByPlan(o *Object) bool {
	return r.Approved != nil && slices.ContainsFunc(r.Approved.Drift, func(ch model.Change) bool { return ch.Slot == o.Slot && ch.Action == model.Delete }) ||
		r.Case.Log != nil && slices.ContainsFunc(r.Case.Log.Refreshed, func(held model.Object) bool { return held.Slot == o.Slot })
}

func firstLanded(writes []*Write) *Write {
	return writes[slices.IndexFunc(writes, (*Write).Landed)]
}

// isUnrecorded reports whether a row is about a new object that the state lacks.
func (o *Object) isUnrecorded() bool {
	switch {
	case !o.InState():
		return o.Action.Creates()
	case !o.Predecessor || !o.Readable():
		return false
	case o.KeepsID():
		// Under the same ID, a refresh reads the successor into the old entry.
		return o.OldDestroyed && !o.Condition().Exists()
	}
	return o.Target.AzureID != o.Old.AzureID || o.Target.ImportID != o.Old.ImportID
}

// Planned returns the object that the approved plan creates at an address.
func (r *Run) Planned(address model.Address) resid.Target { return r.ids.Planned(address) }

// Recorded returns the Azure object behind an entry of the state. For a replace, that is not the row's target.
func (r *Run) Recorded(o *Object) resid.Target {
	if o.Predecessor {
		return *o.Old
	}
	return o.Target
}

// CreatedAt returns when Azure says that an object was created, or the zero time.
func (r *Run) CreatedAt(azureID string) time.Time {
	return cmp.Or(r.Look(resid.Target{AzureID: azureID}).Resource, &model.Resource{}).CreatedAt
}
