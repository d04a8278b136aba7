package collect

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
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

	mu sync.Mutex
	// answers holds what each request gave, by its key. Asking again replaces the answer.
	answers map[string]inventory.Snapshot
}

type request struct {
	path, version string
	list          bool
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

// read asks what was not asked before, and reports whether there was anything.
func (o *objectReader) read(ctx context.Context, subjects []subject) bool {
	var requests []request
	for _, s := range subjects {
		if o.claim(s.AzureID) {
			requests = append(requests, request{path: s.AzureID, version: s.APIVersion})
		}
		for _, path := range append([]string{s.ListPath}, s.Extra...) {
			if o.claim(path) {
				requests = append(requests, request{path: path, version: s.APIVersion, list: true})
			}
		}
	}
	each(ctx, o.timeout, requests, o.send)
	return len(requests) > 0
}

func (o *objectReader) send(ctx context.Context, r request) {
	var s inventory.Snapshot
	var err error
	if r.list {
		var items []model.Value
		items, err = o.client.List(ctx, r.path, r.version)
		// Where the parent does not exist, neither does any member.
		s.Listings = []model.Listing{{Via: model.ViaList, Path: r.path, Complete: err == nil || miss(r.path, err).Absent()}}
		for _, item := range items {
			s.Objects = append(s.Objects, inventory.Object{Via: model.ViaList, Body: item})
		}
	} else {
		var body model.Value
		if body, err = o.client.Get(ctx, r.path, r.version); err == nil {
			s.Objects = []inventory.Object{{Via: model.ViaGet, ID: r.path, Body: body}}
		} else {
			s.Misses = []model.Miss{miss(r.path, err)}
		}
	}
	if err != nil && !miss(r.path, err).Absent() {
		o.failed.add(r.path, err)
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
		answer := o.answers[key]
		absent := len(answer.Misses) > 0 && answer.Misses[0].Absent()
		if ended[key] == model.VerbWrite && absent || ended[key] == model.VerbDelete && len(answer.Objects) > 0 {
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
		path := "/subscriptions/" + id.Subscription + "/resourceGroups/" + id.Group + "/resources?" + query.Encode()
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
