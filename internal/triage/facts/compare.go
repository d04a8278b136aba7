package facts

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// TopAttribute returns the first step of an attribute's path.
func TopAttribute(path string) string {
	if i := strings.IndexAny(path, ".["); i >= 0 {
		return path[:i]
	}
	return path
}

// Changed returns the attributes that differ between two readings of the object, less those that a refresh moves by itself.
func (o *Object) Changed(before, after model.Value) []string {
	settled := o.FreshAction() == model.NoOp
	return slices.DeleteFunc(before.Changed(after), func(name string) bool {
		// Some computed values, such as an IP address, fill in once the object is in use.
		filledIn := settled && name != "tags" && before.Get(name).IsEmpty()
		return o.Type.ListsChildren(name) || filledIn || name == "timeouts"
	})
}

// Compare returns the properties that both the attributes and Azure's answer give.
func (o *Object) Compare(attrs model.Value) []resid.Property {
	if o.Resource() == nil || o.Target.Hosted || attrs.IsNull() {
		return nil
	}
	return resid.Compare(o.Address.Type(), attrs, o.Resource())
}

// AddedTags returns the tags that Azure has and the attributes lack. The provider stores all but the hidden ones.
func (o *Object) AddedTags(attrs model.Value) []resid.Property {
	stored := attrs.Get("tags")
	if o.Resource() == nil || o.Target.Hosted || o.Predecessor || stored == "" || !stored.IsNull() && !stored.IsObject() {
		return nil
	}
	held := o.Resource().Body.Get("tags")
	if held == stored {
		return nil
	}
	known := map[string]bool{}
	for key := range stored.Members {
		known[strings.ToLower(key)] = true
	}
	var added []resid.Property
	for key, value := range held.Members {
		if lower := strings.ToLower(key); !known[lower] && !strings.HasPrefix(lower, "hidden-") {
			added = append(added, resid.Property{Path: "tags." + key, Azure: value})
		}
	}
	return added
}

// Wanted returns the approved values, with those that were unknown filled in where they can be.
func (r *Run) Wanted(o *Object) model.Value {
	if o.Action.Creates() {
		return r.ids.Wanted(o.Address)
	}
	if o.Printed {
		return cmp.Or(o.Fresh.value, &model.Change{}).After
	}
	return cmp.Or(o.Approved.value, o.Fresh.value, &model.Change{}).After
}

// Ignores reports whether the configuration has ignore_changes for an attribute.
func (r *Run) Ignores(o *Object, attribute string) bool {
	return slices.ContainsFunc(r.Block(o).IgnoreChanges, func(ignored string) bool {
		return ignored == "all" || TopAttribute(ignored) == TopAttribute(attribute)
	})
}

// UnlikeApproved names the approved properties for which Azure holds another value.
func (r *Run) UnlikeApproved(o *Object) []string {
	// A person who has seen the differences and claims the object accepts an update, but never a replace.
	claimed := r.About(o, model.Ours) != nil
	var names []string
	for _, p := range o.Compare(r.Wanted(o)) {
		if !p.Equal && (p.ForceNew || !claimed && !r.OwnDifference(o, p.Path)) && !r.Ignores(o, p.Path) && !o.Type.ListsChildren(TopAttribute(p.Path)) {
			names = append(names, p.Path)
		}
	}
	return names
}

// OwnDifference reports whether the run's own write explains why Azure has another value than the approved one:
// a policy changed a tag, or a later call of the create was never made. The Activity Log must show no one else's write.
func (r *Run) OwnDifference(o *Object, path string) bool {
	if o.Address.Type() == "azuread_application" || o.Address.Type() == "azuread_group" {
		// The provider makes itself an owner, and uses a temporary name, until the create's last calls.
		return !o.Last(model.Create).Completed() && (TopAttribute(path) == "owners" || path == "display_name")
	}
	first := o.FirstWrite()
	if first == nil || !first.ByRun || r.changedUnlogged(o) || LastWrite(o.CurrentWrites(), func(w *Write) bool { return w.Landed() && !w.ByRun && !w.ByPolicy && !w.superseded }) != nil {
		return false
	}
	return TopAttribute(path) == "tags" || !o.Type.OneCall && !o.Last(model.Create).Completed()
}

// changedUnlogged reports whether Azure records a change to the object that is later than every write in the Activity Log, which can be late.
func (r *Run) changedUnlogged(o *Object) bool {
	changed := r.azure.updated[resid.Key(o.Target.AzureID)]
	last := o.LatestWrite()
	return !last.End.IsZero() && changed.After(last.End.Add(endSlack))
}

// unapplied names the approved values that the state does not have.
func (o *Object) unapplied() []string {
	approved := o.Approved.value
	return slices.DeleteFunc(approved.After.Changed(o.Recorded.value.Attrs), func(name string) bool {
		return approved.AfterUnknown.Get(name).Marked() || o.Type.ListsChildren(name)
	})
}

// CompareRecorded returns the differences of a recorded object, whatever its condition.
func (r *Run) CompareRecorded(o *Object) []model.PropertyDiff {
	copied := *o
	r.compareValues(&copied)
	return copied.Diffs
}

// compareRecords compares each recorded object that Azure has. In a large stack that is most of the work, so all processors share it.
func (r *Run) compareRecords() {
	if len(r.WrongState) > 0 {
		return
	}
	var kept []*Object
	for _, o := range r.Where(func(o *Object) bool { return o.InState() && !o.Unrecorded && o.Condition().Exists() }) {
		if o.Action.Creates() {
			r.compareValues(o) // this uses the resolver, which is not safe for concurrent use
		} else {
			kept = append(kept, o)
		}
	}
	var group sync.WaitGroup
	for share := range slices.Chunk(kept, 1000) {
		group.Go(func() {
			for _, o := range share {
				r.compareValues(o)
			}
		})
	}
	group.Wait()
}

// compareValues finds the properties in which the configuration, the state and Azure do not all agree.
func (r *Run) compareValues(o *Object) {
	// For an object outside the change, the provider's refresh has compared better than this can.
	// But a person may have saved Azure's answer later, and a logged write is then worth a look.
	if !o.Action.Writes() && o.Refreshed && o.Drift == nil && (r.Collected() || len(o.Writes.value) == 0) {
		return
	}
	d := differ{wanted: r.Wanted(o)}
	o.Drifted = o.driftOfRecord()
	refreshFound := o.Drifted
	if o.InState() {
		d.state = o.Recorded.value.Attrs
		r.compareState(o, &d)
	}
	if o.Action.Writes() {
		for _, p := range slices.DeleteFunc(o.Compare(d.wanted), isEqual) {
			d.addCompared(p)
		}
	}
	if o.Drift != nil && o.Drift.Action == model.Update {
		d.azure = o.Drift.After
		d.addAttributes(refreshFound)
	} else if o.Refreshed {
		d.azure = d.state
	}
	if approved := o.Approved.value; approved != nil {
		if o.InState() && !o.Printed && (o.Action == model.Update || o.Predecessor) {
			d.addAttributes(o.unapplied())
		}
		for i, diff := range d.diffs {
			d.diffs[i].ForceNew = diff.ForceNew || slices.Contains(approved.ReplacePaths, diff.Path)
		}
	}
	o.Diffs = d.diffs
}

// compareState adds where the state and Azure's answer differ.
func (r *Run) compareState(o *Object, d *differ) {
	properties := o.Compare(d.state)
	if !r.Collected() {
		properties = append(properties, o.AddedTags(d.state)...)
	}
	for _, p := range slices.DeleteFunc(properties, isEqual) {
		d.addCompared(p)
		if name := TopAttribute(p.Path); !slices.Contains(o.Drifted, name) && !o.Type.ListsChildren(name) {
			o.Drifted = append(o.Drifted, name)
		}
	}
}

func isEqual(p resid.Property) bool { return p.Equal }
