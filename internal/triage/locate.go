package triage

import (
	"slices"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// locate finds, for each row, the Azure object that it is about, and that object's writes.
func (a *analysis) locate() {
	for _, s := range a.subjects {
		if !s.Address.InAzure() {
			s.predecessor = s.Action.Replaces() && a.recordsPredecessor(s)
			continue
		}
		if s.Action.Destroys() && s.change != nil {
			s.old = a.ids.Recorded(model.Object{Slot: s.Slot, ID: s.change.Before.Get("id").Text(), Attrs: s.change.Before})
		}
		s.predecessor = s.Action.Replaces() && a.recordsPredecessor(s)
		switch {
		case s.predecessor:
			s.old, s.target = a.ids.Recorded(*s.object), a.ids.Planned(s.Address)
		case s.object != nil:
			s.target = a.ids.Recorded(*s.object)
		case s.Action.Creates():
			s.target = a.ids.Planned(s.Address)
		case s.change != nil && !s.change.Before.IsNull():
			s.target = a.ids.Recorded(model.Object{Slot: s.Slot, ID: s.change.Before.Get("id").Text(), Attrs: s.change.Before})
		}
		s.AzureID, s.writes = s.target.AzureID, a.azure.writesOf(s.target.AzureID)
		if more := a.azure.writesOf(s.target.LoggedAs()); len(more) > 0 {
			s.writes = inOrder(s.writes, more)
		}
		if s.Action.Creates() {
			s.ImportID = s.target.ImportID
		}
	}
}

// supersedeWrites marks the earlier writes to each object that the last attempt destroyed. Until
// the delete's own event is in, they would pass for those of a successor with the same ID.
func (a *analysis) supersedeWrites() {
	for _, s := range a.subjects {
		op := s.lastOp(model.Delete)
		if op == nil || op.Outcome != model.Completed || op.Attempt != a.c.Log.Attempts || s.old.Hosted {
			continue
		}
		for _, w := range a.azure.writesOf(s.old.AzureID) {
			w.superseded = a.run.before(w.Start)
		}
	}
}

// recordsPredecessor reports whether the state holds the object that a replace
// was to destroy, and not its successor. The two often share one ID.
func (a *analysis) recordsPredecessor(s *subject) bool {
	if s.object == nil {
		return false
	}
	if s.change == nil {
		return !a.savedSuccessor(s)
	}
	if !strings.EqualFold(s.change.Before.Get("id").Text(), s.object.ID) {
		return false
	}
	if slices.ContainsFunc(s.change.ReplacePaths, func(path string) bool {
		name := topAttribute(path)
		return !s.object.Attrs.Get(name).Same(s.change.Before.Get(name)) && s.object.Attrs.Get(name).Same(s.change.After.Get(name))
	}) {
		return false
	}
	if s.change.Reason == "replace_because_tainted" && !s.object.Tainted {
		return false
	}
	return !a.savedSuccessor(s)
}

// savedSuccessor reports whether the log shows a new object going into the
// state. A create that fails leaves nothing there, or a tainted object.
func (a *analysis) savedSuccessor(s *subject) bool {
	made := s.acceptedCreate()
	return made != nil && (made.Outcome == model.Completed || s.object.Tainted && s.Action != model.ReplaceCreateFirst) &&
		a.c.Log.Ended && a.runFailure(model.CauseStateNotSaved) == nil
}

func (s *subject) keepsID() bool {
	return s.old.AzureID != "" && resid.Key(s.old.AzureID) == resid.Key(s.target.AzureID) &&
		strings.EqualFold(s.old.ImportID, s.target.ImportID)
}
