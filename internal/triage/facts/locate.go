package facts

import (
	"slices"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// locate finds the Azure object that each row is about, and the writes to it.
func (r *Run) locate() {
	for _, o := range r.Objects {
		o.Predecessor = o.Action.Replaces() && r.recordsPredecessor(o)
		if !o.Address.InAzure() {
			continue
		}
		approved, record := o.Approved.value, o.Recorded.value
		found := func() resid.Target {
			return r.ids.Recorded(model.Object{Slot: o.Slot, ID: idBefore(approved), Attrs: approved.Before})
		}
		if o.Action.Destroys() && approved != nil {
			o.Old = found()
		}
		switch {
		case o.Predecessor:
			o.Old, o.Target = r.ids.Recorded(*record), r.ids.Planned(o.Address)
		case record != nil:
			o.Target = r.ids.Recorded(*record)
		case o.Action.Creates():
			o.Target = r.ids.Planned(o.Address)
		case approved != nil && !approved.Before.IsNull():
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
	if approved == nil {
		return true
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

func sameTarget(x, y resid.Target) bool {
	return x.AzureID != "" && resid.Key(x.AzureID) == resid.Key(y.AzureID) && strings.EqualFold(x.ImportID, y.ImportID)
}

// destroyedOld reports whether a replace has destroyed the old object.
func (r *Run) destroyedOld(o *Object) bool {
	if !o.Action.Replaces() {
		return false
	}
	deleted := lastByRun(r.WritesTo(o.Old.AzureID), model.VerbDelete)
	old := r.Look(o.Old).Condition
	return o.Last(model.Delete).Completed() ||
		deleted != nil && deleted.Outcome == model.Completed && !o.Old.Hosted ||
		o.Action == model.Replace && o.Approved.value != nil && r.HasState() && !o.Predecessor ||
		old == model.RealityAbsent || old == model.RealitySoftDeleted ||
		o.Predecessor && o.RefreshFoundGone()
}

// isUnrecorded reports whether a row is about a new object that the state lacks.
func (o *Object) isUnrecorded() bool {
	switch {
	case !o.InState():
		return o.Action.Creates()
	case !o.Predecessor || !o.Address.InAzure():
		return false
	case o.KeepsID():
		// Under the same ID, a refresh reads the successor into the old entry.
		return o.OldDestroyed && !o.Condition().Exists()
	}
	return o.Target.AzureID != o.Old.AzureID || o.Target.ImportID != o.Old.ImportID
}

// Planned returns the object that the approved plan creates at an address.
func (r *Run) Planned(address model.Address) resid.Target { return r.ids.Planned(address) }
