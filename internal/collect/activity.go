package collect

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"tftriage/internal/azure/activitylog"
	"tftriage/internal/azure/armread"
	"tftriage/internal/azure/export"
	"tftriage/internal/base/usererr"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

const (
	// fewestPages is how many pages of a group's log are always worth reading.
	fewestPages = 5
	// mostSearches bounds the objects whose history is searched before the window.
	mostSearches = 20
)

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
	// correlations holds the correlation IDs whose events were all read.
	correlations []string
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
		if key, q := a.queryFor(s); key != "" && !a.asked[key] {
			if q.Group != "" && q.Resource == "" {
				// Once the group's log has more pages than there are objects, it is cheaper to ask about each object.
				q.MaxPages = max(queries[key].MaxPages+1, fewestPages)
			}
			queries[key] = q
		}
	}
	a.mu.Unlock()
	for key := range queries {
		a.asked[key], a.pending = true, true
	}
	a.running.Go(func() { each(ctx, a.timeout, slices.Collect(maps.Values(queries)), a.query) })
}

// queryFor returns the query that covers a subject, and its key; no key where Azure logs nothing for it.
func (a *activityReader) queryFor(s subject) (string, armread.ActivityQuery) {
	path := cmp.Or(s.AzureID, listedScope(s.ListPath))
	id, ok := resid.Parse(path)
	q := armread.ActivityQuery{Subscription: id.Subscription, Group: id.Group, ManagementGroup: armread.ManagementGroupOf(path), From: a.since}
	switch {
	case !ok || !s.touched:
	case q.ManagementGroup != "":
		return resid.Key(armread.ManagementGroups + q.ManagementGroup), q
	case id.Group != "" && !a.busy[groupKey(q)]:
		return groupKey(q), q
	case s.AzureID != "" && id.Subscription != "" && id.Parent != "": // the subscription itself would match every event
		q.Resource = s.AzureID
		return resid.Key(s.AzureID), q
	}
	return "", q
}

// listedScope returns an ID inside a collection, which lies in the same group.
func listedScope(path string) string {
	path, _, _ = strings.Cut(path, "?")
	return path + "/member"
}

func (a *activityReader) query(ctx context.Context, q armread.ActivityQuery) {
	log, err := a.client.Activity(ctx, q)
	if q.Group != "" && q.Resource == "" && errors.Is(err, armread.ErrTooManyPages) {
		a.mu.Lock()
		a.busy[groupKey(q)] = true
		a.mu.Unlock()
	} else if err != nil {
		if status, _ := armread.Status(err); status == http.StatusForbidden {
			err = usererr.New("get the Reader or Monitoring Reader role on "+q.String()+", then collect again", "%w", err)
		}
		a.failed.add("the Activity Log of "+q.String(), err)
	}
	a.keep(log, err)
}

func (a *activityReader) keep(log armread.Activity, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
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

// lookFurther searches before the window for whoever made each object, and what lies in it, from the
// moment that it was created. An object older than the Activity Log is asked about only if its children matter.
func (a *activityReader) lookFurther(ctx context.Context, resources []*model.Resource, forChildren bool) {
	if a.failed.err() != nil {
		return
	}
	var queries []armread.ActivityQuery
	for _, res := range resources {
		id, _ := resid.Parse(res.ID)
		q := armread.ActivityQuery{Subscription: id.Subscription, Resource: res.ID, From: res.CreatedAt.Add(-time.Hour)}
		tooOld := !res.CreatedAt.IsZero() && time.Since(res.CreatedAt) > armread.Retention
		if key := resid.Key(res.ID) + "#all"; id.Subscription != "" && q.From.Before(a.since) && (forChildren || !tooOld) && !a.asked[key] {
			a.asked[key] = true
			queries = append(queries, q)
		}
	}
	// These queries are slow, and the makers of a few old objects are enough to show the pattern.
	each(ctx, a.timeout, queries[:min(len(queries), mostSearches)], a.query)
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
	list, _ := json.Marshal(slices.Sorted(slices.Values(a.correlations))) // strings always encode
	fmt.Fprintf(&b, ",%q:%s", export.CorrelationsKey, list)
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
