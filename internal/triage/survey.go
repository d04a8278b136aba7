package triage

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// Difference is one row of a stack that has no incident, and does not converge.
type Difference struct {
	Row model.Row
	// Attributes names what changed in Azure since the state was written.
	Attributes []string
	// Strays names the children that Azure has inside the object, and no address manages.
	Strays []string
	// Deleted is true of a recorded object that is gone, and Unrecorded of a declared one that exists already.
	Deleted, Unrecorded bool
	// Merged is true where the configuration asks for something that was never applied.
	Merged bool
	// Last is the newest logged write that can explain the change, if there is one.
	Last *Author
}

// Outside reports whether something changed outside Terraform.
func (d Difference) Outside() bool {
	return d.Deleted || d.Unrecorded || len(d.Attributes)+len(d.Strays) > 0
}

// Author is a write with every spelling of its caller.
type Author struct {
	model.Write
	Names    []string
	ByPolicy bool
}

// Survey compares a stack's state, its fresh plan and Azure, with no run to explain a difference.
// The case must hold a state and a fresh plan.
func Survey(c *model.Case) []Difference {
	a := newAnalysis(c)
	var found []Difference
	for _, s := range a.subjects {
		d := a.differenceAt(s)
		if !d.Outside() && !d.Merged {
			continue
		}
		if d.Outside() {
			d.Last = a.lastAuthor(s, d)
			s.Diffs = a.diffsOf(s)
		}
		d.Row = s.Row
		found = append(found, d)
	}
	slices.SortFunc(found, func(x, y Difference) int { return cmp.Compare(x.Row.Label(), y.Row.Label()) })
	return found
}

func (a *analysis) differenceAt(s *subject) Difference {
	d := Difference{Deleted: s.drift != nil && s.drift.Action == model.Delete}
	d.Unrecorded = s.object == nil && s.Action == model.Create && s.Reality.Exists()
	var planned []string
	if s.fresh != nil && (s.Action == model.Update || s.Action.Replaces()) {
		planned = slices.DeleteFunc(s.fresh.Before.Changed(s.fresh.After), func(name string) bool { return s.fresh.AfterUnknown.Get(name).IsTrue() })
	}
	if s.drift != nil && s.drift.Action == model.Update {
		d.Attributes = s.meaningful(s.drift.Before, s.drift.After)
		for _, name := range s.drift.Before.Changed(s.drift.After) {
			switch {
			case !listsChildren[name]:
			case slices.Contains(planned, name):
				d.Attributes = append(d.Attributes, name)
			default:
				d.Strays = append(d.Strays, a.strays(s, name)...)
			}
		}
	}
	switch {
	case s.fresh == nil:
	case d.Deleted:
	case !d.Outside():
		d.Merged = s.Action != model.NoOp || s.fresh.Importing || s.MovedFrom != ""
	case s.object != nil:
		// What only puts the stored value back is the revert of the drift, not a commit.
		d.Merged = s.Action == model.Delete || slices.ContainsFunc(planned, func(name string) bool {
			return !slices.Contains(d.Attributes, name) || !listsChildren[name] && !s.fresh.After.Get(name).Same(s.object.Attrs.Get(name))
		})
	}
	return d
}

// strays returns the new or changed members of a parent's list of children that no address manages.
func (a *analysis) strays(s *subject, attribute string) []string {
	stored := map[string]model.Value{}
	for _, child := range s.drift.Before.Get(attribute).Members {
		stored[child.Get("name").Text()] = child
	}
	var names []string
	for _, child := range s.drift.After.Get(attribute).Members {
		name := child.Get("name").Text()
		if name != "" && !stored[name].Same(child) && !a.managesChild(s.AzureID, name) {
			names = append(names, attribute+" "+name)
		}
	}
	return names
}

func (a *analysis) managesChild(parentID, name string) bool {
	if a.children == nil {
		a.children = map[string]bool{}
		for _, s := range a.subjects {
			if id, ok := resid.Parse(s.AzureID); ok && s.object != nil {
				a.children[resid.Key(id.Parent+"/"+id.Name)] = true
			}
		}
	}
	return a.children[resid.Key(parentID+"/"+name)]
}

// lastAuthor looks at the object, at what lies inside it and no address manages, and for a deletion at what held it.
func (a *analysis) lastAuthor(s *subject, d Difference) *Author {
	key := resid.Key(s.AzureID)
	if key == "" {
		return nil
	}
	var last *write
	for other, writes := range a.azure.writes {
		inside := strings.HasPrefix(other, key+"/") && len(a.managers(other)) == 0 &&
			(!isGroup(key) || strings.HasSuffix(other, key+"/providers/microsoft.resources/tags/default"))
		around := d.Deleted && strings.HasPrefix(key, other+"/")
		if other != key && !inside && !around {
			continue
		}
		for _, w := range writes {
			explains := w.landed() && (!d.Deleted || w.Verb == model.VerbDelete && !inside || s.target.Hosted && other == key)
			if explains && (last == nil || w.Start.After(last.Start)) {
				last = w
			}
		}
	}
	if last != nil {
		return &Author{Write: last.Write, Names: []string{last.Caller, last.objectID, last.appID}, ByPolicy: last.byPolicy}
	}
	if a.c.Reality != nil {
		for _, change := range slices.Backward(a.c.Reality.History) {
			if resid.Key(change.ID) == key && change.By != "" && d.Deleted == strings.EqualFold(change.Type, "Delete") {
				return &Author{Write: model.Write{Start: change.At, Caller: change.By, CorrelationID: change.CorrelationID}, Names: []string{change.By}}
			}
		}
	}
	return nil
}
