package collect

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tftriage/internal/azure/armread"
	"tftriage/internal/azure/inventory"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// objectReader reads objects directly, which alone settles whether they exist.
type objectReader struct {
	client  *armread.Client
	timeout time.Duration
	failed  failures

	// sent counts the requests that have ended.
	sent atomic.Int64

	mu sync.Mutex
	// answers holds what each request gave, by its key. Asking again replaces the answer.
	answers map[string]inventory.Snapshot
}

type request struct {
	path, version string
	list          bool
	// optional is true where a refusal leaves only this answer unknown, and is no gap in the source.
	optional bool
	// expected is true of an object that probably exists, and started of one that the run may have sent.
	expected, started bool
}

func newObjectReader(client *armread.Client, timeout time.Duration) *objectReader {
	return &objectReader{client: client, timeout: timeout, answers: map[string]inventory.Snapshot{}}
}

// claim reports whether a path is yet to be asked for, and marks it as asked.
func (o *objectReader) claim(path string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, asked := o.answers[resid.Key(path)]
	if !asked && path != "" {
		o.answers[resid.Key(path)] = inventory.Snapshot{}
	}
	return !asked && path != ""
}

func (o *objectReader) answer(path string, s inventory.Snapshot) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.answers[resid.Key(path)] = s
}

// present reports whether a direct read found the object, and absent whether it is known not to exist.
func (o *objectReader) present(id string) bool { return len(o.answerTo(id).Objects) > 0 }

func (o *objectReader) absent(id string) bool {
	misses := o.answerTo(id).Misses
	return len(misses) > 0 && misses[0].Absent()
}

func (o *objectReader) answerTo(path string) inventory.Snapshot {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.answers[resid.Key(path)]
}

// read asks what was not asked before, and reports whether there was anything.
func (o *objectReader) read(ctx context.Context, subjects []subject) bool {
	var requests []request
	add := func(r request) {
		if o.claim(r.path) {
			requests = append(requests, r)
		}
	}
	for _, s := range subjects {
		if !s.Lookup {
			add(request{path: s.AzureID, version: s.APIVersion, expected: s.recorded, started: s.started})
		}
		for _, path := range append([]string{s.ListPath}, s.Extra...) {
			add(request{path: path, version: s.APIVersion, list: true})
		}
	}
	// These come second, so that an object that is also a subject is not read as optional.
	for _, s := range subjects {
		for _, id := range s.surroundings() {
			add(request{path: id, optional: true, started: s.started})
		}
	}
	o.sendFrugally(ctx, requests)
	return len(requests) > 0
}

// surroundings returns the other objects that decide whether a create can succeed: what it lies in,
// and what an earlier object of its name left behind.
func (s subject) surroundings() []string {
	if !s.touched {
		return nil
	}
	ids := slices.Clone(s.Leftovers)
	if s.Lookup {
		return append(ids, s.AzureID, s.Host())
	}
	path := cmp.Or(s.AzureID, listedScope(s.ListPath))
	if group := armread.ManagementGroupOf(path); group != "" {
		ids = append(ids, armread.ManagementGroups+group)
	}
	if id, ok := resid.Parse(path); ok && !s.recorded && id.Group != "" {
		ids = append(ids, groupID(id))
		if !id.TopLevel {
			ids = append(ids, id.Parent)
		}
	}
	return ids
}

func groupID(id resid.ID) string {
	return "/subscriptions/" + id.Subscription + "/resourceGroups/" + id.Group
}

func (o *objectReader) send(ctx context.Context, r request) {
	defer o.sent.Add(1)
	if r.list {
		items, err := o.client.List(ctx, r.path, r.version)
		o.settle(r, items, err)
		return
	}
	body, err := o.client.Get(ctx, r.path, r.version)
	o.settle(r, []model.Value{body}, err)
}

// settle records the outcome of a request.
func (o *objectReader) settle(r request, bodies []model.Value, err error) {
	var s inventory.Snapshot
	// Where the parent does not exist, neither does any member.
	answered := err == nil || miss(r.path, err).Absent()
	switch {
	case r.list:
		s.Listings = []model.Listing{{Via: model.ViaList, Path: r.path, Complete: answered}}
		for _, item := range bodies {
			s.Objects = append(s.Objects, inventory.Object{Via: model.ViaList, Body: item})
		}
	case err == nil:
		s.Objects = []inventory.Object{{Via: model.ViaGet, ID: r.path, Body: bodies[0]}}
	default:
		s.Misses = []model.Miss{miss(r.path, err)}
	}
	if !answered && !r.optional {
		o.failed.add(r.path, roleHint(r.path, err))
	}
	o.answer(r.path, s)
}

func miss(id string, err error) model.Miss {
	status, code := armread.Status(err)
	return model.Miss{ID: id, Status: status, Code: code}
}

// readStale asks again where an answer may be older than the log: a write that
// ended between the two would otherwise look like a contradiction.
func (o *objectReader) readStale(ctx context.Context, subjects []subject, log *model.ActivityLog) {
	if log == nil {
		return
	}
	ended := map[string]model.Verb{}
	for _, event := range log.Events {
		if event.Status == model.EventSucceeded && (event.Verb == model.VerbWrite || event.Verb == model.VerbDelete) {
			ended[resid.Key(event.ResourceID)] = event.Verb
		}
	}
	var requests []request
	for _, s := range subjects {
		key := resid.Key(s.AzureID)
		if ended[key] == model.VerbWrite && o.absent(key) || ended[key] == model.VerbDelete && o.present(key) {
			requests = append(requests, request{path: s.AzureID, version: s.APIVersion})
			delete(ended, key)
		}
	}
	each(ctx, o.timeout, requests, o.send)
}

// readCreationTimes gets createdTime, which only a listing has, for objects whose own body does not say.
func (o *objectReader) readCreationTimes(ctx context.Context, resources []*model.Resource) {
	each(ctx, o.timeout, resources, func(ctx context.Context, res *model.Resource) {
		id, ok := resid.Parse(res.ID)
		if !ok || !res.CreatedAt.IsZero() || !id.TopLevel || !strings.Contains(strings.ToLower(res.ID), "/providers/") {
			return
		}
		query := url.Values{
			"$filter": {"resourceType eq " + armread.Quote(id.Type) + " and name eq " + armread.Quote(id.Name)},
			"$expand": {"createdTime,changedTime"},
		}
		path := groupID(id) + "/resources?" + query.Encode()
		if !o.claim(path) {
			return
		}
		items, _ := o.client.List(ctx, path, armread.ResourcesVersion) // the log and the history tell the same
		for _, item := range items {
			if resid.Key(item.Get("id").Text()) == resid.Key(res.ID) {
				o.answer(path, inventory.Snapshot{Objects: []inventory.Object{{Via: model.ViaList, Body: item}}})
			}
		}
	})
}

func (o *objectReader) snapshot() *inventory.Snapshot {
	o.mu.Lock()
	defer o.mu.Unlock()
	all := &inventory.Snapshot{}
	for _, key := range slices.Sorted(maps.Keys(o.answers)) {
		s := o.answers[key]
		all.Objects, all.Misses = append(all.Objects, s.Objects...), append(all.Misses, s.Misses...)
		all.Listings, all.SoftDeleted = append(all.Listings, s.Listings...), append(all.SoftDeleted, s.SoftDeleted...)
	}
	return all
}

// tally counts the direct answers, and returns what failed.
func (o *objectReader) tally() (present, absent int, err error) {
	s := o.snapshot()
	for _, object := range s.Objects {
		if object.Via == model.ViaGet {
			present++
		}
	}
	for _, m := range s.Misses {
		if m.Absent() {
			absent++
		}
	}
	return present, absent, o.failed.err()
}
