package drift

import (
	"slices"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
)

// difference is one object of a stack that has no incident, and does not converge.
type difference struct {
	*facts.Object
	Diffs []model.PropertyDiff
	// Attributes names what changed in Azure since the state was written.
	Attributes []string
	// Strays names the children that Azure has inside the object, and no address manages.
	Strays []string
	// Deleted is true of a recorded object that is gone, and Unrecorded of a declared one that exists already.
	Deleted, Unrecorded bool
	// Merged is true where the configuration asks for something that was never applied.
	Merged bool
	// Last is the newest logged write that can explain the change, if there is one.
	Last *facts.Write
}

// Outside reports whether something changed outside Terraform.
func (d difference) Outside() bool {
	return d.Deleted || d.Unrecorded || len(d.Attributes)+len(d.Strays) > 0
}

// survey compares a stack's state, its fresh plan and Azure, with no run to explain a difference.
// The case must hold a state and a fresh plan.
func survey(c *model.Case) []difference {
	r := facts.Build(c)
	var found []difference
	for _, o := range r.Objects {
		d := differenceAt(r, o)
		if !d.Outside() && !d.Merged {
			continue
		}
		if d.Outside() {
			d.Last, d.Diffs = lastAuthor(r, d), r.CompareRecorded(o)
		}
		found = append(found, d)
	}
	return found
}

func differenceAt(r *facts.Run, o *facts.Object) difference {
	d := difference{Object: o, Deleted: o.RefreshFoundGone()}
	fresh := o.Fresh.Get()
	d.Unrecorded = !o.InState() && o.Action == model.Create && o.Condition().Exists()
	var planned []string
	if fresh != nil && (o.Action == model.Update || o.Action.Replaces()) {
		planned = slices.DeleteFunc(fresh.Before.Changed(fresh.After), func(name string) bool { return fresh.AfterUnknown.Get(name).IsTrue() })
	}
	if o.Drift != nil && o.Drift.Action == model.Update {
		d.Attributes = o.Changed(o.Drift.Before, o.Drift.After)
		for _, name := range o.Drift.Before.Changed(o.Drift.After) {
			switch {
			case !o.Type.ListsChildren(name):
			case slices.Contains(planned, name):
				d.Attributes = append(d.Attributes, name)
			default:
				d.Strays = append(d.Strays, strays(r, o, name)...)
			}
		}
	}
	switch {
	case fresh == nil, d.Deleted:
	case !d.Outside():
		d.Merged = o.Action != model.NoOp || fresh.Importing || o.MovedFrom != ""
	case o.InState():
		// A planned change that only puts the stored value back is the drift's revert, and not a merged commit.
		d.Merged = o.Action == model.Delete || slices.ContainsFunc(planned, func(name string) bool {
			return !slices.Contains(d.Attributes, name) || !o.Type.ListsChildren(name) && !fresh.After.Get(name).Same(o.Recorded.Get().Attrs.Get(name))
		})
	}
	return d
}

// strays returns the new or changed members of a parent's list of children that no address manages.
func strays(r *facts.Run, o *facts.Object, attribute string) []string {
	stored := map[string]model.Value{}
	for _, child := range o.Drift.Before.Get(attribute).Members {
		stored[child.Get("name").Text()] = child
	}
	var names []string
	for _, child := range o.Drift.After.Get(attribute).Members {
		name := child.Get("name").Text()
		if name != "" && !stored[name].Same(child) && !managesChild(r, o.Target.AzureID, name) {
			names = append(names, attribute+" "+name)
		}
	}
	return names
}

func managesChild(r *facts.Run, parentID, name string) bool {
	prefix, suffix := resid.Key(parentID)+"/", "/"+strings.ToLower(name)
	return slices.ContainsFunc(r.Objects, func(o *facts.Object) bool {
		id := o.Target.AzureID
		return o.InState() && len(id) > len(prefix) && strings.EqualFold(id[:len(prefix)], prefix) && strings.HasSuffix(resid.Key(id), suffix)
	})
}

// lastAuthor returns the newest write that can explain a difference: to the object, to an unmanaged child of it or, for a
// deletion, to its parent.
func lastAuthor(r *facts.Run, d difference) *facts.Write {
	key := resid.Key(d.Target.AzureID)
	if key == "" {
		return nil
	}
	var last *facts.Write
	for _, w := range r.AllWrites() {
		other := resid.Key(w.ResourceID)
		inside := strings.HasPrefix(other, key+"/") && len(r.Managers(other)) == 0 &&
			(!facts.IsGroup(key) || strings.HasSuffix(other, key+"/providers/microsoft.resources/tags/default"))
		around := d.Deleted && strings.HasPrefix(key, other+"/")
		explains := w.Landed() && (!d.Deleted || w.Verb == model.VerbDelete && !inside || d.Target.Hosted && other == key)
		if (other == key || inside || around) && explains && (last == nil || w.Start.After(last.Start)) {
			last = w
		}
	}
	if last != nil || r.Case.Reality == nil {
		return last
	}
	for _, change := range slices.Backward(r.Case.Reality.History) {
		if resid.Key(change.ID) == key && change.By != "" && d.Deleted == strings.EqualFold(change.Type, "Delete") {
			return &facts.Write{Write: model.Write{Start: change.At, Caller: change.By, CorrelationID: change.CorrelationID}}
		}
	}
	return nil
}
