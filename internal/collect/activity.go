package collect

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"tftriage/internal/azure/activitylog"
	"tftriage/internal/azure/armread"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// fewestPages is how many pages of a group's log are always worth reading.
const fewestPages = 5

// activityReader reads the Activity Log in the background, a resource group at a time.
type activityReader struct {
	client  *armread.Client
	timeout time.Duration
	since   time.Time
	failed  failures

	running sync.WaitGroup
	// pending is true from a request until the wait for it.
	pending bool
	// asked holds the scopes and resources that were asked about.
	asked map[string]bool

	mu sync.Mutex
	// busy holds the groups with too many events, whose resources are asked about one by one.
	busy     map[string]bool
	events   map[string]model.Value
	asOf     time.Time
	answered bool
}

func newActivityReader(client *armread.Client, timeout time.Duration, since time.Time) *activityReader {
	return &activityReader{
		client: client, timeout: timeout, since: since,
		asked: map[string]bool{}, busy: map[string]bool{}, events: map[string]model.Value{},
	}
}

func groupKey(q armread.ActivityQuery) string { return strings.ToLower(q.Subscription + "/" + q.Group) }

// request starts the queries that cover the touched subjects and were not made before.
func (a *activityReader) request(ctx context.Context, subjects []subject) {
	queries := map[string]armread.ActivityQuery{}
	a.mu.Lock()
	for _, s := range subjects {
		id, ok := resid.Parse(cmp.Or(s.AzureID, listedScope(s.ListPath)))
		if !ok || !s.touched || id.Subscription == "" {
			continue
		}
		q := armread.ActivityQuery{Subscription: id.Subscription, Group: id.Group, From: a.since}
		key := groupKey(q)
		if id.Group == "" || a.busy[key] {
			if s.AzureID == "" || id.Type == "" || strings.EqualFold(s.AzureID, "/subscriptions/"+id.Subscription) {
				continue // the filter would match the whole subscription
			}
			q.Resource, key = s.AzureID, resid.Key(s.AzureID)
		} else {
			// Past a page for each object, asking for each is cheaper, however large the group.
			q.MaxPages = max(queries[key].MaxPages+1, fewestPages)
		}
		if !a.asked[key] {
			queries[key] = q
		}
	}
	a.mu.Unlock()
	for key := range queries {
		a.asked[key], a.pending = true, true
	}
	a.running.Go(func() { each(ctx, a.timeout, slices.Collect(maps.Values(queries)), a.query) })
}

// listedScope returns an ID inside a collection, which lies in the same group.
func listedScope(path string) string {
	path, _, _ = strings.Cut(path, "?")
	return path + "/member"
}

func (a *activityReader) query(ctx context.Context, q armread.ActivityQuery) {
	log, err := a.client.Activity(ctx, q)
	a.mu.Lock()
	defer a.mu.Unlock()
	if q.Resource == "" && errors.Is(err, armread.ErrTooManyPages) {
		a.busy[groupKey(q)] = true
	} else if err != nil {
		a.failed.add("the Activity Log of "+cmp.Or(q.Resource, "the group "+q.Group), err)
	}
	a.answered = a.answered || err == nil || len(log.Events) > 0
	if a.asOf.IsZero() || !log.AsOf.IsZero() && log.AsOf.Before(a.asOf) {
		a.asOf = log.AsOf
	}
	for _, event := range log.Events {
		a.events[event.Get("eventTimestamp").Text()+cmp.Or(event.Get("eventDataId").Text(), string(event))] = event
	}
}

// wait waits for the queries under way, and reports whether there were any.
func (a *activityReader) wait() bool {
	a.running.Wait()
	pending := a.pending
	a.pending = false
	return pending
}

// lookFurther searches all that Azure keeps for the maker of each object that no write in the window explains.
func (a *activityReader) lookFurther(ctx context.Context, resources []*model.Resource) {
	log := a.parsed()
	if log == nil || a.failed.err() != nil {
		return
	}
	written := map[string]bool{}
	for _, event := range log.Events {
		if event.Verb == model.VerbWrite && event.Status != model.EventFailed {
			written[resid.Key(event.ResourceID)] = true
		}
	}
	var queries []armread.ActivityQuery
	for _, res := range resources {
		key := resid.Key(res.ID)
		if id, _ := resid.Parse(res.ID); id.Subscription != "" && !written[key] && !a.asked[key+"#all"] {
			a.asked[key+"#all"] = true
			queries = append(queries, armread.ActivityQuery{Subscription: id.Subscription, Resource: res.ID})
		}
	}
	each(ctx, a.timeout, queries, a.query)
}

// result returns the log in the shape of the REST API, or nil if no query was answered.
func (a *activityReader) result() (log []byte, asOf time.Time, events int, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err = a.failed.err(); err == nil {
		asOf = a.asOf
	} else if !a.answered {
		return nil, asOf, 0, err
	}
	var b bytes.Buffer
	b.WriteString(`{"value":[`)
	for i, key := range slices.Sorted(maps.Keys(a.events)) {
		if i > 0 {
			b.WriteString(",")
		}
		b.WriteString("\n" + string(a.events[key]))
	}
	b.WriteString("]")
	if err != nil {
		b.WriteString(`,"nextLink":"unread"`) // how a saved log says that it is not whole
	}
	b.WriteString("}\n")
	return b.Bytes(), asOf, len(a.events), err
}

// parsed returns the events so far, or nil.
func (a *activityReader) parsed() *model.ActivityLog {
	text, _, _, _ := a.result()
	if text == nil {
		return nil
	}
	log, _ := activitylog.Parse(string(text)) // loading the case reports events that cannot be read
	return log
}
