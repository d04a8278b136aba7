package inventory

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/catalog/resid/table"
	"tftriage/internal/model"
)

// Reality joins snapshots into one account of what Azure holds, and returns nil for none.
// Subscription is the run's, if known: a saved 404 seldom names its own.
func Reality(subscription string, snapshots ...*Snapshot) *model.Reality {
	if len(snapshots) == 0 {
		return nil
	}
	r, b := &model.Reality{}, builder{index: map[string]int{}, gone: map[string]bool{}}
	for _, s := range snapshots {
		r.Misses = append(r.Misses, s.Misses...)
		r.Listings = append(r.Listings, s.Listings...)
		r.History = append(r.History, s.History...)
		r.SoftDeleted = append(r.SoftDeleted, s.SoftDeleted...)
		r.Lookups = append(r.Lookups, s.Lookups...)
		r.Callers = append(r.Callers, s.Callers...)
		b.objects = slices.Grow(b.objects, len(s.Objects))
	}
	for _, miss := range r.Misses {
		b.gone[resid.Key(miss.ID)] = b.gone[resid.Key(miss.ID)] || miss.Absent()
	}
	for _, s := range snapshots {
		for _, given := range s.Objects {
			o := readObject(given.Body, given.Via)
			if !strings.HasPrefix(o.ID, "/") {
				o.ID = cmp.Or(given.ID, o.ID)
			}
			b.add(o)
		}
	}
	// Only the best body of a parent is asked, so a lagging one brings back no deleted child.
	for i := 0; i < len(b.objects); i++ {
		parent := b.objects[i]
		for child := range parent.children {
			b.add(child)
		}
	}
	r.Resources = make([]model.Resource, len(b.objects))
	for i, o := range b.objects {
		if r.Resources[i] = o.Resource; o.Type == "" {
			r.Resources[i].Type = table.TypeOf(o.ID)
		}
	}
	r.Misses, r.Listings = b.standing(r.Misses, subscription), slices.Compact(r.Listings)
	slices.SortStableFunc(r.History, func(a, b model.ResourceChange) int { return a.At.Compare(b.At) })
	return r
}

// Reality returns what this snapshot alone shows.
func (s *Snapshot) Reality() *model.Reality { return Reality("", s) }

type builder struct {
	objects []object
	index   map[string]int
	// gone holds the IDs that a direct GET found absent.
	gone map[string]bool
}

func (b *builder) add(o object) {
	id := resid.Key(o.ID)
	if id == "" || (o.Via == model.ViaGraph || o.Via == model.ViaList) && b.isGone(id) {
		return
	}
	i, seen := b.index[id]
	if !seen {
		b.index[id], b.objects = len(b.objects), append(b.objects, o)
		return
	}
	best := &b.objects[i]
	if trust(o) > trust(*best) {
		o, *best = *best, o
	}
	// A list call gives a creation time that a GET lacks.
	if best.CreatedAt.IsZero() {
		best.CreatedAt = o.CreatedAt
	}
	best.CreatedBy, best.ManagedBy = cmp.Or(best.CreatedBy, o.CreatedBy), cmp.Or(best.ManagedBy, o.ManagedBy)
	if best.Via == o.Via {
		best.ProvisioningState = cmp.Or(best.ProvisioningState, o.ProvisioningState)
	}
}

// trust orders the answers about one object: by how fresh the source is, then by having properties.
func trust(o object) int {
	rank := 2 * slices.Index([]model.Via{model.ViaGraph, model.ViaExport, model.ViaList, model.ViaGet}, o.Via)
	if o.Body.Get("properties").IsObject() {
		rank++
	}
	return rank
}

// isGone reports whether the object, or one that it lies in, answered 404.
func (b *builder) isGone(id string) bool {
	for ; len(b.gone) > 0 && id != ""; id = id[:max(strings.LastIndexByte(id, '/'), 0)] {
		if b.gone[id] {
			return true
		}
	}
	return false
}

// standing returns the misses that can be placed and that nothing contradicts.
// Where a 404 and an object are equally direct, the object stays: it may have come later.
func (b *builder) standing(misses []model.Miss, subscription string) []model.Miss {
	if !slices.ContainsFunc(misses, model.Miss.Absent) {
		return misses
	}
	subscription = cmp.Or(subscription, b.onlySubscription())
	occupied := map[string]bool{}
	for id := range b.index {
		for ; id != "" && !occupied[id]; id = id[:max(strings.LastIndexByte(id, '/'), 0)] {
			occupied[id] = true
		}
	}
	var kept []model.Miss
	for _, miss := range misses {
		if rest, ok := strings.CutPrefix(miss.ID, noSubscription); ok {
			miss.ID = "/subscriptions/" + subscription + "/" + rest
		}
		if !strings.HasPrefix(miss.ID, noSubscription) && (!miss.Absent() || !occupied[resid.Key(miss.ID)]) {
			kept = append(kept, miss)
		}
	}
	return kept
}

func (b *builder) onlySubscription() string {
	only := ""
	for id := range b.index {
		if rest, ok := strings.CutPrefix(id, "/subscriptions/"); ok {
			subscription, _, _ := strings.Cut(rest, "/")
			if only != "" && only != subscription {
				return ""
			}
			only = subscription
		}
	}
	return only
}
