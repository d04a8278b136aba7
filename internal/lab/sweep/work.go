package sweep

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/google/uuid"

	"tftriage/internal/lab/standin"
)

// update is a value that a write changes.
type update struct{ from, to any }

// differences maps the dotted path of each value that differs between two bodies. It leaves out what Azure itself draws.
func differences(before, after standin.Object) map[string]update {
	found := map[string]update{}
	for name, to := range after {
		inner, isObject := to.(standin.Object)
		text, _ := to.(string)
		switch {
		case isObject:
			old, _ := before[name].(standin.Object)
			for path, u := range differences(old, inner) {
				found[name+"."+path] = u
			}
		case name != "etag" && name != "provisioningState" && name != "state" && uuid.Validate(text) != nil && !same(before[name], to):
			found[name] = update{before[name], to}
		}
	}
	return found
}

// updates holds, by ID, the values that the undisturbed apply changed in objects that existed.
// A later call of a create counts.
func (p *prepared) updates() map[string]map[string]update {
	first, all := map[string]standin.Object{}, map[string]map[string]update{}
	for _, c := range p.Changes {
		if c.Kind != standin.Updated {
			delete(first, c.ID)
			delete(all, c.ID)
			continue
		}
		if first[c.ID] == nil {
			first[c.ID] = c.Before
		}
		all[c.ID] = differences(first[c.ID], c.After)
	}
	return all
}

func (p *prepared) deletes(id string) bool {
	return slices.ContainsFunc(p.Changes, func(c standin.Change) bool { return c.Kind == standin.Deleted && strings.EqualFold(c.ID, id) })
}

// unsent holds, by ID, the approved updates of which Azure still has the old value. It sees write-only values too.
func (sc *scene) unsent() map[string]map[string]update {
	stored := map[string]standin.Object{}
	for _, c := range sc.Lab.Changes() {
		stored[c.ID] = c.After
	}
	all := sc.stack.updates()
	for id, updates := range all {
		maps.DeleteFunc(updates, func(path string, u update) bool {
			setBack := slices.ContainsFunc(sc.marks, func(m mark) bool { return m.ID == id && m.Path == path })
			// Where there was no old value, an import and a create may rightly differ in the defaults that they send.
			return stored[id] == nil || u.from == nil || setBack || !same(standin.Lookup(stored[id], path), u.from)
		})
	}
	return all
}

// droppedWork finds what the undisturbed apply did, and this recovery did not.
func (sc *scene) droppedWork() (harms []Harm) {
	for id, updates := range sc.unsent() {
		for value := range updates {
			harms = append(harms, Harm{Dropped, path.Base(id) + " " + value})
		}
	}
	for _, c := range sc.stack.Changes {
		deleted := func(d standin.Change) bool { return d.Kind == standin.Deleted && d.ID == c.ID }
		if c.Kind == standin.Deleted && ours(c.Owner) && !slices.ContainsFunc(sc.Lab.Changes()[sc.before:], deleted) {
			harms = append(harms, Harm{Dropped, "the delete or replace of " + path.Base(c.ID)})
		}
	}
	if scriptRuns(sc.Stack) < sc.stack.ScriptRuns {
		harms = append(harms, Harm{Dropped, "the provisioner"})
	}
	slices.SortFunc(harms, func(a, b Harm) int { return strings.Compare(a.Detail, b.Detail) })
	return harms
}
