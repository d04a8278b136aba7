package facts

import (
	"cmp"
	"slices"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// Updated returns the case with the lock, the state and Azure as a later collection read them.
// What that collection could not read is unknown again, since the case's own answer may be out of date.
func Updated(c, now *model.Case) model.Case {
	u := *c
	if c.Plan == nil && (c.Log == nil || c.Log.Start.IsZero()) {
		// The lock that dated the run may have been released since.
		u.Context.StartedAt = newTiming(c).Start
	}
	u.Lock, u.State, u.Refresh = now.Lock, now.State, now.Refresh
	u.Gaps = slices.Concat(now.Gaps, slices.DeleteFunc(slices.Clone(c.Gaps), func(g model.Gap) bool { return !g.Damaged }))
	if u.Reality = now.Reality; now.Reality != nil && c.Reality != nil {
		u.Reality = overlay(c.Reality, now.Reality)
	}
	if now.Activity != nil && c.Activity != nil {
		u.Activity = &model.ActivityLog{
			Events: mergeEvents(c.Activity.Events, now.Activity.Events), Incomplete: cmp.Or(now.Activity.Incomplete, c.Activity.Incomplete),
			Correlations: c.Activity.Correlations,
		}
	} else {
		u.Activity = now.Activity
	}
	if u.Collection = now.Collection; c.Collection != nil && now.Collection != nil {
		collection := *now.Collection
		collection.Checkout, collection.Caller = c.Collection.Checkout, c.Collection.Caller
		u.Collection = &collection
	}
	return u
}

// overlay keeps the older answers about the objects that the newer collection did not ask about.
func overlay(older, newer *model.Reality) *model.Reality {
	asked := map[string]bool{}
	for _, res := range newer.Resources {
		asked[resid.Key(res.ID)] = true
	}
	for _, m := range newer.Misses {
		asked[resid.Key(m.ID)] = true
	}
	for _, l := range newer.Listings {
		asked[resid.Key(l.Path)] = true
	}
	superseded := func(id string) bool {
		return asked[resid.Key(id)] || slices.ContainsFunc(Ancestors(resid.Target{AzureID: id}), func(parent string) bool { return asked[resid.Key(parent)] && !IsGroup(parent) })
	}
	all := *newer
	all.Resources = slices.Concat(newer.Resources, slices.DeleteFunc(slices.Clone(older.Resources), func(r model.Resource) bool { return superseded(r.ID) }))
	all.History = slices.Concat(older.History, newer.History)
	return &all
}

// mergeEvents returns the events of two readings of the Activity Log, oldest first, each once.
func mergeEvents(older, newer []model.Event) []model.Event {
	type key struct {
		at                    int64
		id, caller, operation string
		status                model.EventStatus
	}
	seen := map[key]bool{}
	all := slices.DeleteFunc(slices.Concat(older, newer), func(e model.Event) bool {
		k := key{e.At.UnixNano(), resid.Key(e.ResourceID), e.Caller, e.Operation, e.Status}
		defer func() { seen[k] = true }()
		return seen[k]
	})
	slices.SortStableFunc(all, func(x, y model.Event) int { return x.At.Compare(y.At) })
	return all
}
