package facts

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/triage/plancheck"
)

// LastByOthers returns the last write to an object, or to the one that it replaces, that began at or after since,
// that Azure did not refuse, and that is not known to be the run's. It returns nil if there is none.
func (r *Run) LastByOthers(o *Object, since time.Time) *Write {
	return LastWrite(r.WritesWithOld(o), func(w *Write) bool {
		return w.Landed() && !w.ByRun && w.Verb == model.VerbWrite && !w.Start.Before(since)
	})
}

// Overtaken returns the object's latest write or delete, if someone else made it after the run began. It returns nil
// if the run wrote last. Unlike LastByOthers, it needs evidence that the write is someone else's.
func (r *Run) Overtaken(o *Object) *Write {
	w := LastWrite(o.Writes.value, (*Write).Landed)
	if w == nil || w.ByRun || r.Before(w.Start) || r.mayBeOwn(w) {
		return nil
	}
	return w
}

// LastEdit is like Overtaken, but only for an edit. It looks past Azure Policy's writes, which often follow one.
func (r *Run) LastEdit(o *Object) *Write {
	return cmp.Or(r.lastEdit(o, func(*Write) bool { return false }), r.childEdit(o))
}

// childEdit returns someone's write or delete of a child, since the run wrote the object, where the fresh plan updates the list of children.
// Azure logs that write under the child's ID, and not under its parent's.
func (r *Run) childEdit(o *Object) *Write {
	if o.FreshAction() != model.Update || o.Target.Hosted || o.Target.AzureID == "" || !slices.ContainsFunc(plancheck.Changes(o.Fresh.Get()), o.Type.ListsChildren) {
		return nil
	}
	prefix, own := resid.Key(o.Target.AzureID)+"/", LastWrite(o.Writes.value, func(w *Write) bool { return w.ByRun && w.Landed() })
	for _, key := range r.azure.below(prefix) {
		w := LastWrite(r.azure.writes[key], func(w *Write) bool { return w.Landed() && !w.ByPolicy })
		if w == nil || w.ByRun || r.Before(w.Start) || r.mayBeOwn(w) && !IsPerson(w.Caller) || strings.HasPrefix(key[len(prefix):], "providers/") {
			continue
		}
		if own == nil || w.Start.After(own.Start) {
			return w
		}
	}
	return nil
}

// LastEditBesideScript is like LastEdit, and also looks past what the object's provisioners wrote.
// A provisioner that calls az writes as the run's identity, under a correlation ID of its own.
func (r *Run) LastEditBesideScript(o *Object) *Write {
	ran := r.HasProvisioners(o) && !o.FailedBeforeProvisioners() && !r.End.IsZero()
	return r.lastEdit(o, func(w *Write) bool { return ran && r.RanAs(w.Names()...) && r.holds(w.Start) && w != o.FirstWrite() })
}

func (r *Run) lastEdit(o *Object, skip func(*Write) bool) *Write {
	w := LastWrite(o.Writes.value, func(w *Write) bool { return w.Landed() && !w.ByPolicy && !skip(w) })
	if !o.isEdit(w) || r.Before(w.Start) || w.ByRun && !r.byLaterApply(w) || r.mayBeOwn(w) && !IsPerson(w.Caller) {
		return nil
	}
	return w
}

// lastEditIn returns the last write that is neither the run's nor a policy's, or nil.
func lastEditIn(writes []*Write) *Write {
	return LastWrite(writes, func(w *Write) bool { return w.Verb == model.VerbWrite && w.Landed() && !w.ByRun && !w.ByPolicy })
}

// isEdit reports whether a write, which may be nil, is of the kind by which a person or a pipeline changes the object's values.
// An association's host, such as a subnet, is written for many reasons, so its writes do not count.
func (o *Object) isEdit(w *Write) bool {
	return w != nil && w.Verb == model.VerbWrite && !w.ByPolicy && !o.Target.Hosted
}

// mayBeOwn reports whether a write has no known author, and did not begin after the run.
func (r *Run) mayBeOwn(w *Write) bool { return w.Author == UnknownAuthor && !r.After(w.Start) }

// byLaterApply reports whether the run's identity made a write just after the run, under another correlation ID.
func (r *Run) byLaterApply(w *Write) bool {
	return !r.End.IsZero() && r.Newer(w.Start, r.End) && len(r.anchors) > 0 && !r.Anchored(w)
}

// HiddenEdits names the values that someone else changed and the fresh plan drops, though the two plans show no difference.
// A delete or a replace drops every edit. A map that is unknown until the apply, such as tags with a timestamp, drops each added key.
// doomed is the object's DoomedChanges.
func (r *Run) HiddenEdits(o *Object, doomed []string) []string {
	ch, from := o.Fresh.Get(), r.EarliestTime(r.Baseline())
	since := func(test func(*Write) bool) bool {
		return LastWrite(r.WritesWithOld(o), func(w *Write) bool { return w.Landed() && !w.Start.Before(from) && test(w) }) != nil
	}
	// The run does not edit what it is to destroy, so there even a write of unknown author is someone else's.
	written := since(func(w *Write) bool {
		if w.Start.Before(r.ApprovedAt()) && r.createdBy(w) {
			return false // the create, which a plan with no time came after
		}
		byOther := !w.ByRun || ch.Action.Destroys() && len(r.anchors) > 0 && !r.Anchored(w)
		return o.isEdit(w) && byOther && (!r.mayBeOwn(w) || IsPerson(w.Caller) || ch.Action.Destroys())
	})
	switch {
	case ch.Action.Destroys():
		// Tags do not change by themselves, and Azure can log their change under another ID.
		byPolicy := since(func(w *Write) bool { return w.ByPolicy })
		return only(doomed, func(name string) bool { return written || name == "tags" && !byPolicy && !r.Recent() })
	case r.Amended != nil || !o.InState():
		return nil
	}
	return only(o.Drifted, func(name string) bool {
		present, unknown := ch.Before.Get(name), ch.AfterUnknown.Get(name)
		added := false
		for key := range present.Members {
			added = added || o.Recorded.Get().Attrs.Get(name, key).IsNull() && o.Before().Get(name, key).IsNull()
		}
		return ch.Action == model.Update && unknown.IsTrue() && present.IsObject() && (added || written)
	})
}

// DoomedChanges names the values that have changed since the approval, in an object that the fresh plan destroys.
// Azure changes some by itself, so only the Activity Log can tell whether they are someone's work.
func (r *Run) DoomedChanges(o *Object) []string {
	ch, approved := o.Fresh.Get(), o.Before()
	if o.Amended != nil {
		approved = o.Amended.Before
	}
	if ch == nil || !ch.Action.Destroys() || !o.Leaving() || o.Is(Orphan) || r.About(o, model.LossAccepted) != nil {
		return nil
	}
	return only(o.driftOfRecord(), func(name string) bool {
		present := ch.Before.Get(name)
		return !ch.AfterUnknown.Get(name).Marked() && !present.Same(ch.After.Get(name)) && !present.Same(approved.Get(name))
	})
}

// driftOfRecord names the values that a refresh found changed in the recorded object.
func (o *Object) driftOfRecord() []string {
	if o.Drift == nil || o.Drift.Action != model.Update {
		return nil
	}
	return o.Changed(o.Drift.Before, o.Drift.After)
}

// EditsSince names the values that the fresh plan updates, and that someone else changed after the run had set them.
// own is the approved action by which the run set them: a create, a replace or an update.
func (r *Run) EditsSince(o *Object, own model.Action) []string {
	ch, write, written := o.Fresh.Get(), o.LastByRun(model.VerbWrite), r.LastEdit(o) != nil
	return only(plancheck.Changes(ch), func(name string) bool {
		switch present := ch.Before.Get(name); {
		case !own.Creates():
			tookEffect := o.Finished() || written && write != nil && write.Outcome == model.Completed
			return r.Amended == nil && tookEffect && name != "timeouts" && !ch.AfterUnknown.Get(name).Marked() && (written || slices.Contains(o.Drifted, name))
		case o.Type.ListsChildren(name) && dropsChild(present, ch.After.Get(name)):
			return true // a create makes no child that the configuration lacks, and a child's write is not logged as its parent's
		case r.About(o, model.Ours) != nil:
			return o.editedByAnother() && o.readByImport(name, present)
		case o.InState() && !o.Predecessor:
			// The state holds what the provider read just after the create, unless a refresh has stored someone's edit since.
			return name != "timeouts" && (written || !o.Recorded.Get().Attrs.Get(name).Same(present))
		default:
			return (written || o.editedByAnother()) && o.readByImport(name, present)
		}
	})
}

// dropsChild reports whether a list of inline children has one whose name the planned list lacks.
func dropsChild(present, planned model.Value) bool {
	kept := map[string]bool{}
	for _, child := range planned.Members {
		kept[child.Get("name").Normal()] = true
	}
	for _, child := range present.Members {
		if name := child.Get("name").Normal(); planned.IsArray() && name != "" && !kept[name] {
			return true
		}
	}
	return false
}

// readByImport reports whether an imported value is what Azure has. An import leaves empty what it cannot read,
// so for a type that the table lacks, an empty value does not show that someone removed it.
func (o *Object) readByImport(name string, value model.Value) bool {
	return name != "timeouts" && !o.Type.Unreadable(name) && (o.Type.Known || !value.IsEmpty())
}

// editedByAnother reports whether anyone but the object's maker has edited it, even before the run's last attempt.
// The maker's write may look refused, since some services store the object and then answer with an error.
func (o *Object) editedByAnother() bool {
	writes := slices.DeleteFunc(slices.Clone(o.CurrentWrites()), func(w *Write) bool { return w.Verb != model.VerbWrite || w.superseded })
	return slices.ContainsFunc(writes, func(w *Write) bool {
		return o.isEdit(w) && w.Landed() && !strings.EqualFold(w.Caller, writes[0].Caller)
	})
}

// OtherEdits names the values that the fresh plan updates, that someone else changed, and that the run did not set.
func (r *Run) OtherEdits(o *Object) []string {
	if o.FreshAction() != model.Update || r.Amended != nil || r.LastEdit(o) == nil {
		return nil
	}
	was := o.Approved.Get()
	return only(plancheck.Changes(o.Fresh.Get()), func(name string) bool {
		return slices.Contains(o.Drifted, name) && (was == nil || !slices.Contains(plancheck.Changes(was), name))
	})
}

func only(names []string, keep func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !keep(name) })
}
