package facts

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// differ builds a three-way diff. Its azure is the provider's reading of the object, if there is one.
type differ struct {
	wanted, state, azure model.Value
	diffs                []model.PropertyDiff
}

func (d *differ) add(diff model.PropertyDiff) {
	covered := slices.ContainsFunc(d.diffs, func(have model.PropertyDiff) bool {
		return have.Path == diff.Path || strings.HasPrefix(diff.Path, have.Path+".") || strings.HasPrefix(have.Path, diff.Path+".")
	})
	if !covered {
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
