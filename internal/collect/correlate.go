package collect

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"tftriage/internal/azure/armread"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
)

const (
	// mostCorrelations bounds the attempts that are traced, and mostWitnesses the recorded objects read for each.
	mostCorrelations = 6
	mostWitnesses    = 10
	// mostDeployed bounds the recorded objects whose creator is looked for.
	mostDeployed = 3
	// mostGroups bounds the resource groups that are read one by one.
	mostGroups = 20
	// correlationSpan is how long before its first known event a correlation ID is searched for.
	// ARM_CORRELATION_REQUEST_ID can make many runs share one.
	correlationSpan = 7 * 24 * time.Hour
)

// traceAttempts reads all that was done under the correlation IDs that may be this stack's, where no
// log accounts for them. One provider process serves one state, so an unrecorded object whose create
// shares its ID with a recorded object's create belongs to this state.
func (a *azureCollector) traceAttempts(ctx context.Context, scope *scope, orphans []*model.Resource) {
	c := a.sofar()
	if c.Activity == nil || a.activity.failed.err() != nil || c.Log != nil && len(orphans) == 0 {
		return
	}
	subscriptions, groups := placesOf(scope, a.subjects)
	unrecorded := map[string]bool{}
	for _, res := range orphans {
		unrecorded[resid.Key(res.ID)] = true
	}
	starts := firstWrites(a.activity.parsed(), func(key string) bool { return unrecorded[key] })
	if c.Log == nil {
		// The last attempt may have touched only what the fresh plan has nothing more to do for.
		each(ctx, a.Options.Timeout, a.activity.unasked(groups), a.activity.try)
		starts = append(starts, firstWrites(a.activity.parsed(), func(key string) bool { return scope.ids[key] != nil })...)
	}
	var traced []string
	for _, e := range starts {
		if id := strings.ToLower(e.CorrelationID); len(traced) < mostCorrelations && !a.activity.asked["#"+id] {
			a.activity.asked["#"+id] = true
			traced = append(traced, id)
			a.activity.readCorrelation(ctx, id, e.At.Add(-correlationSpan), subscriptions)
		}
	}
	a.readWitnesses(ctx, scope, traced)
}

// placesOf returns the subscriptions of the stack, and some of the resource groups that its state uses.
func placesOf(scope *scope, subjects []subject) (subscriptions []string, groups []armread.ActivityQuery) {
	all := map[string]bool{}
	for _, s := range subjects {
		id, _ := resid.Parse(resid.Key(s.AzureID))
		all[id.Subscription] = true
	}
	for _, key := range slices.Sorted(maps.Keys(scope.ids)) {
		id, _ := resid.Parse(key)
		all[id.Subscription] = true
		if q := (armread.ActivityQuery{Subscription: id.Subscription, Group: id.Group}); id.Group != "" && len(groups) < mostGroups && !slices.Contains(groups, q) {
			groups = append(groups, q)
		}
	}
	delete(all, "")
	return slices.Sorted(maps.Keys(all)), groups
}

// unasked returns, for the window, the queries of groups that have not been read.
func (a *activityReader) unasked(groups []armread.ActivityQuery) (queries []armread.ActivityQuery) {
	for _, q := range groups {
		if !a.asked[groupKey(q)] {
			q.From, q.MaxPages = a.since, fewestPages
			queries = append(queries, q)
		}
	}
	return queries
}

// firstWrites returns, newest first, the write that began the present life of each wanted object, as
// far as the log shows it.
func firstWrites(log *model.ActivityLog, wanted func(key string) bool) []model.Event {
	first := map[string]model.Event{}
	for _, e := range log.Events {
		key := resid.Key(e.ResourceID)
		_, seen := first[key]
		switch {
		case !wanted(key) || e.CorrelationID == "":
		case e.Verb == model.VerbDelete && e.Status == model.EventSucceeded:
			delete(first, key)
		case e.Verb == model.VerbWrite && !seen && (e.Status == model.EventAccepted || e.Status == model.EventSucceeded):
			first[key] = e
		}
	}
	return slices.SortedFunc(maps.Values(first), func(a, b model.Event) int { return b.At.Compare(a.At) })
}

// readCorrelation reads every event with a correlation ID, and notes the ID if none can be missing.
func (a *activityReader) readCorrelation(ctx context.Context, id string, from time.Time, subscriptions []string) {
	var failed atomic.Bool
	each(ctx, a.timeout, subscriptions, func(ctx context.Context, subscription string) {
		log, err := a.client.Activity(ctx, armread.ActivityQuery{Subscription: subscription, Correlation: id, From: from})
		if status, _ := armread.Status(err); status == http.StatusForbidden {
			log, err = a.correlationByGroup(ctx, subscription, id, from)
		}
		a.keep(log, err)
		failed.CompareAndSwap(false, err != nil)
	})
	if !failed.Load() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.correlations = append(a.correlations, id)
	}
}

// correlationByGroup is for a responder who may read only some resource groups. Azure's filter takes
// a group or a correlation ID, and not both.
func (a *activityReader) correlationByGroup(ctx context.Context, subscription, id string, from time.Time) (all armread.Activity, err error) {
	groups, err := a.client.List(ctx, "/subscriptions/"+subscription+"/resourceGroups", armread.ResourcesVersion)
	if err != nil {
		return all, err
	} else if len(groups) > mostGroups {
		return all, armread.ErrTooManyPages
	}
	for _, group := range groups {
		log, err := a.client.Activity(ctx, armread.ActivityQuery{Subscription: subscription, Group: group.Get("name").Text(), From: from})
		if err != nil {
			return all, err
		}
		all.Events = append(all.Events, slices.DeleteFunc(log.Events, func(e model.Value) bool { return e.Get("correlationId").Normal() != id })...)
	}
	return all, nil
}

// readWitnesses reads the recorded objects that were written under the traced IDs, with their creation
// times and history. An event alone does not tell a create from an update.
func (a *azureCollector) readWitnesses(ctx context.Context, scope *scope, traced []string) {
	var requests []request
	var ids []string
	wanted, count := map[string]bool{}, map[string]int{}
	for _, e := range a.activity.parsed().Events {
		key, correlation := resid.Key(e.ResourceID), strings.ToLower(e.CorrelationID)
		if obj := scope.ids[key]; obj != nil && e.Verb == model.VerbWrite && !wanted[key] && slices.Contains(traced, correlation) && count[correlation] < mostWitnesses {
			wanted[key], ids = true, append(ids, obj.ID)
			count[correlation]++
			if a.objects.claim(obj.ID) {
				requests = append(requests, request{path: obj.ID, optional: true})
			}
		}
	}
	limited, cancel := within(ctx, a.Options.Timeout, "--timeout")
	defer cancel()
	together(
		func() { each(ctx, a.Options.Timeout, requests, a.objects.send) },
		func() { a.graph.read(limited, ids) },
	)
	a.resolve(scope)
	a.objects.readCreationTimes(ctx, a.resources(wanted))
}

// deployedBefore returns a few recorded objects, where an orphan's owner is in question and nothing shows the run's identity.
// Whoever created them has deployed this stack before.
func (a *azureCollector) deployedBefore(scope *scope, orphans []*model.Resource) (some []*model.Resource) {
	c := a.sofar()
	if len(orphans) == 0 || len(scope.ids) == 0 || c.Context.Identity != "" || facts.Build(c).KnowsIdentity() {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(scope.ids)) {
		if id, ok := resid.Parse(key); ok && id.TopLevel && !facts.IsGroup(key) && len(some) < mostDeployed {
			some = append(some, &model.Resource{ID: scope.ids[key].ID})
		}
	}
	return some
}
