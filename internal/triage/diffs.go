package triage

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// mostDiffs bounds a row's property diff.
const mostDiffs = 40

func topAttribute(path string) string {
	if i := strings.IndexAny(path, ".["); i >= 0 {
		return path[:i]
	}
	return path
}

// listsChildren holds the attributes in which a parent mirrors objects that other addresses manage.
var listsChildren = map[string]bool{
	"subnet": true, "subnets": true, "security_rule": true, "route": true, "access_policy": true,
	"network_rules": true, "network_interface_ids": true, "number_of_record_sets": true, "etag": true,
}

// meaningful returns the attributes that differ, less those that a refresh moves by itself.
func (s *subject) meaningful(before, after model.Value) []string {
	settled := s.fresh != nil && s.fresh.Action == model.NoOp
	return slices.DeleteFunc(before.Changed(after), func(name string) bool {
		// A computed value that fills in once the object is in use, such as an address.
		filledIn := settled && name != "tags" && before.Get(name).IsEmpty()
		return listsChildren[name] || filledIn || name == "timeouts"
	})
}

func (a *analysis) compare(s *subject, attrs model.Value) []resid.Property {
	if s.resource == nil || s.target.Hosted || attrs.IsNull() {
		return nil
	}
	return resid.Compare(s.Address.Type(), attrs, s.resource)
}

// addedTags returns the tags that Azure has and the state lacks. The provider stores all but the hidden ones.
func (s *subject) addedTags(state model.Value) []resid.Property {
	stored := state.Get("tags")
	if s.resource == nil || s.target.Hosted || s.predecessor || stored == "" || !stored.IsNull() && !stored.IsObject() {
		return nil
	}
	known := map[string]bool{}
	for key := range stored.Members {
		known[strings.ToLower(key)] = true
	}
	var added []resid.Property
	for key, value := range s.resource.Body.Get("tags").Members {
		if lower := strings.ToLower(key); !known[lower] && !strings.HasPrefix(lower, "hidden-") {
			added = append(added, resid.Property{Path: "tags." + key, Azure: value})
		}
	}
	return added
}

// wanted returns the approved values, with those that were unknown filled in where they can be.
func (a *analysis) wanted(s *subject) model.Value {
	if s.Action.Creates() {
		return a.ids.Wanted(s.Address)
	}
	if ch := cmp.Or(s.change, s.fresh); ch != nil {
		return ch.After
	}
	return ""
}

// differingFromConfig names the approved properties for which Azure holds another value.
func (a *analysis) differingFromConfig(s *subject) []string {
	// An operator who has seen the differences and claims the object accepts an update, never a replace.
	claimed := a.statement(model.Ours, string(s.Address)) != nil
	var names []string
	for _, p := range a.compare(s, a.wanted(s)) {
		if !p.Equal && (p.ForceNew || !claimed) && !s.ignores(a.c.Config, p.Path) && !listsChildren[topAttribute(p.Path)] {
			names = append(names, p.Path)
		}
	}
	return names
}

// drifted names the attributes in which the state and Azure differ.
func (a *analysis) drifted(s *subject) []string {
	var names []string
	if s.drift != nil && s.drift.Action == model.Update {
		names = s.meaningful(s.drift.Before, s.drift.After)
	}
	for _, d := range s.Diffs {
		name := topAttribute(d.Path)
		if s.compared[d.Path] && !slices.Contains(names, name) && !listsChildren[name] {
			names = append(names, name)
		}
	}
	return names
}

// unapplied names the approved values that the state does not have.
func (a *analysis) unapplied(s *subject) []string {
	return slices.DeleteFunc(s.change.After.Changed(s.object.Attrs), func(name string) bool {
		return s.change.AfterUnknown.Get(name).Marked() || listsChildren[name]
	})
}

// diffsOf returns the properties in which config, state and Azure do not all agree.
func (a *analysis) diffsOf(s *subject) []model.PropertyDiff {
	// The provider's refresh has compared an object outside the change better than this can,
	// but a person may have saved Azure's answer later, and a logged write is then worth a look.
	if !s.Action.Writes() && s.refreshed && s.drift == nil && (a.c.Collection != nil || len(s.writes) == 0) {
		return nil
	}
	d := differ{wanted: a.wanted(s)}
	if s.object != nil {
		d.state = s.object.Attrs
		a.compareState(s, &d)
	}
	if s.Action.Writes() {
		for _, p := range a.compare(s, d.wanted) {
			if !p.Equal {
				d.addCompared(p)
			}
		}
	}
	if s.drift != nil && s.drift.Action == model.Update {
		d.azure = s.drift.After
		d.addAttributes(s.meaningful(s.drift.Before, s.drift.After))
	} else if s.refreshed {
		d.azure = d.state
	}
	if s.object != nil && s.change != nil && (s.Action == model.Update || s.predecessor) {
		d.addAttributes(a.unapplied(s))
	}
	for i := range d.diffs {
		if s.change != nil && slices.Contains(s.change.ReplacePaths, d.diffs[i].Path) {
			d.diffs[i].ForceNew = true
		}
	}
	return d.diffs
}

// compareState adds where the state and Azure's answer differ.
func (a *analysis) compareState(s *subject, d *differ) {
	properties := a.compare(s, d.state)
	if a.c.Collection == nil {
		properties = append(properties, s.addedTags(d.state)...)
	}
	for _, p := range properties {
		if !p.Equal {
			d.addCompared(p)
			if s.compared == nil {
				s.compared = map[string]bool{}
			}
			s.compared[p.Path] = true
		}
	}
}

// differ builds a three-way diff. Its azure is the provider's reading of the object, if there is one.
type differ struct {
	wanted, state, azure model.Value
	diffs                []model.PropertyDiff
}

func (d *differ) add(diff model.PropertyDiff) {
	covered := slices.ContainsFunc(d.diffs, func(have model.PropertyDiff) bool {
		return have.Path == diff.Path || strings.HasPrefix(diff.Path, have.Path+".") || strings.HasPrefix(have.Path, diff.Path+".")
	})
	if !covered && len(d.diffs) < mostDiffs {
		d.diffs = append(d.diffs, diff)
	}
}

func (d *differ) addCompared(p resid.Property) {
	at := func(v model.Value) model.Value {
		if key, ok := strings.CutPrefix(p.Path, "tags."); ok {
			return v.Get("tags", key)
		}
		return v.At(p.Path)
	}
	d.add(model.PropertyDiff{Path: p.Path, Config: at(d.wanted), State: at(d.state), Azure: p.Azure, ForceNew: p.ForceNew})
}

func (d *differ) addAttributes(names []string) {
	for _, name := range names {
		d.descend(name, d.wanted.Get(name), d.state.Get(name), d.azure.Get(name))
	}
}

// descend adds the smallest parts of an attribute that differ. A list of plain values stays whole.
func (d *differ) descend(path string, wanted, state, azure model.Value) {
	sample := cmp.Or(nonEmpty(wanted), nonEmpty(state), nonEmpty(azure))
	if !sample.IsObject() && !sample.Get("0").IsObject() {
		d.add(model.PropertyDiff{Path: path, Config: wanted, State: state, Azure: azure})
		return
	}
	var keys []string
	if wanted != "" {
		keys = state.Changed(wanted)
	}
	if azure != "" {
		keys = append(keys, state.Changed(azure)...)
	}
	member := func(v model.Value, key string) model.Value {
		if v == "" {
			return ""
		}
		return cmp.Or(v.Get(key), "null")
	}
	for _, key := range keys {
		d.descend(path+"."+key, member(wanted, key), member(state, key), member(azure, key))
	}
}

func nonEmpty(v model.Value) model.Value {
	if v.IsEmpty() {
		return ""
	}
	return v
}
