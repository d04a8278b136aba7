package recovery

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tftriage/internal/model"
)

// Fingerprints identifies everything that a plan does, without giving a value away. The plan may be nil.
func Fingerprints(p *model.Plan) []model.ApprovedChange {
	if p == nil {
		return nil
	}
	var all []model.ApprovedChange
	add := func(slot model.Slot, action model.Action, parts ...string) {
		all = append(all, model.ApprovedChange{Slot: slot, Action: action, Digest: fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))})
	}
	for i := range p.Changes {
		if ch := &p.Changes[i]; ch.Action.Writes() || ch.Action.Forgets() || ch.Importing || ch.MovedFrom != "" {
			add(ch.Slot, ch.Action, append(changedValues(ch), ch.ImportID, string(ch.MovedFrom))...)
		}
	}
	for _, call := range p.Invocations {
		add(model.Slot{Address: call.Trigger}, model.UnknownAction, call.Action)
	}
	for _, unknown := range p.NotUnderstood {
		add(model.Slot{}, model.UnknownAction, unknown)
	}
	return all
}

// Beyond returns where a plan does something that the approved fingerprints lack.
func Beyond(approved []model.ApprovedChange, p *model.Plan) []model.Slot {
	known := make(map[model.ApprovedChange]bool, len(approved))
	for _, change := range approved {
		known[change] = true
	}
	var beyond []model.Slot
	for _, change := range Fingerprints(p) {
		if !known[change] {
			beyond = append(beyond, change.Slot)
		}
	}
	return beyond
}

// changedValues lists each value that a change alters, with what it was and will be. A hash of a
// weak password can be guessed, so for a sensitive value it gives only the fact that it changes.
func changedValues(ch *model.Change) []string {
	if !ch.Action.Creates() && ch.Action != model.Update {
		return nil
	}
	before, after := maps.Collect(ch.Before.Leaves), maps.Collect(ch.After.Leaves)
	paths := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(paths)
	unknown, sensitive := marked(ch.AfterUnknown), marked(ch.BeforeSensitive, ch.AfterSensitive)
	var values []string
	for _, path := range slices.Compact(paths) {
		switch was, will := cmp.Or(before[path], "null"), cmp.Or(after[path], "null"); {
		case was == will:
		case unknown(path), sensitive(path):
			values = append(values, path)
		default:
			values = append(values, path+" "+string(was)+" "+string(will))
		}
	}
	return values
}

// marked returns a test for whether a path lies at or below a place that one of the masks marks.
func marked(masks ...model.Value) func(path string) bool {
	var places []string
	for _, mask := range masks {
		for path, leaf := range mask.Leaves {
			if leaf.IsTrue() {
				places = append(places, path)
			}
		}
	}
	return func(path string) bool {
		return slices.ContainsFunc(places, func(place string) bool { return place == "" || strings.HasPrefix(path+".", place+".") })
	}
}
