package plan

import (
	"slices"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// Merge joins a saved plan and its JSON; either may be nil. The JSON gives the
// changes, since it marks all that the provider's schema calls sensitive. The
// saved plan gives the state, workspace, backend and mode. Two files that are
// not the same plan are refused.
func Merge(saved, fromJSON *model.Plan) (*model.Plan, error) {
	if saved == nil {
		return fromJSON, nil
	}
	if fromJSON == nil {
		return saved, nil
	}
	if why := difference(saved, fromJSON); why != "" {
		return nil, usererr.New("keep the plan that was applied, and make its JSON again with `terraform show -json PLANFILE`",
			"the saved plan and the plan JSON are not the same plan: %s", why)
	}
	merged := *fromJSON
	merged.Saved = saved.Saved
	merged.Errored = saved.Errored || fromJSON.Errored
	merged.Partial, merged.RefreshOnly = saved.Partial, saved.RefreshOnly
	if merged.Timestamp.IsZero() {
		merged.Timestamp = saved.Timestamp
	}
	if len(merged.DataSources) == 0 {
		merged.DataSources = saved.DataSources
	}
	// An older binary's JSON may leave out what the file holds.
	if len(saved.Invocations) > len(merged.Invocations) {
		merged.Invocations = saved.Invocations
	}
	merged.NotUnderstood = slices.Compact(slices.Sorted(slices.Values(slices.Concat(saved.NotUnderstood, fromJSON.NotUnderstood))))
	return &merged, nil
}

func difference(saved, fromJSON *model.Plan) string {
	if a, b := saved.Timestamp, fromJSON.Timestamp; !a.IsZero() && !b.IsZero() && !a.Equal(b) {
		return "they were made at different times"
	}
	unmatched := make(map[model.Slot]*model.Change, len(saved.Changes))
	for i := range saved.Changes {
		unmatched[saved.Changes[i].Slot] = &saved.Changes[i]
	}
	for i := range fromJSON.Changes {
		shown := &fromJSON.Changes[i]
		switch stored := unmatched[shown.Slot]; {
		case stored == nil:
			return "only the JSON has " + shown.Label()
		case stored.Action == model.UnknownAction, shown.Action == model.UnknownAction: // NotUnderstood has it
		case stored.Action != shown.Action:
			return "they have different actions for " + shown.Label()
		case stored.Action.Writes() && !sameValue(stored.After, shown.After):
			return "they have different values for " + shown.Label()
		}
		delete(unmatched, shown.Slot)
	}
	if i := slices.IndexFunc(saved.Changes, func(ch model.Change) bool {
		return unmatched[ch.Slot] != nil && ch.Action != model.NoOp
	}); i >= 0 {
		return "only the saved plan has " + saved.Changes[i].Label()
	}
	return ""
}

// sameValue compares leaves by their text, since a saved plan stores some numbers as strings.
func sameValue(a, b model.Value) bool {
	if a == b {
		return true
	}
	leaves := map[string]string{}
	for path, leaf := range a.Leaves {
		if !leaf.IsNull() {
			leaves[path] = leaf.Text()
		}
	}
	matched := map[string]bool{}
	for path, leaf := range b.Leaves {
		if leaf.IsNull() {
			continue
		}
		if text, ok := leaves[path]; !ok || text != leaf.Text() && text != string(leaf) {
			return false
		}
		matched[path] = true
	}
	return len(matched) == len(leaves)
}
