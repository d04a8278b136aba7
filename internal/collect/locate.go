package collect

import (
	"context"
	"slices"
	"time"

	"tftriage/internal/azure/armread"
	"tftriage/internal/catalog/resid"
)

// These bound the search for the subscription that the run wrote to.
const (
	mostSubscriptions = 60
	mostUnplaced      = 3
)

// locateRun looks for the run's own writes where nothing else shows their subscription. It asks the
// Activity Log of each planned resource group in every subscription that the responder can see.
func (a *azureCollector) locateRun(ctx context.Context, resolver *resid.Resolver) {
	var groups []string
	for _, address := range a.addresses {
		if p, ok := resolver.Unplaced(address); ok && len(groups) < mostUnplaced && !slices.Contains(groups, p.Group) && !a.activity.asked["#"+p.Group] {
			a.activity.asked["#"+p.Group] = true
			groups = append(groups, p.Group)
		}
	}
	if len(groups) == 0 || a.Context.StartedAt.IsZero() {
		return
	}
	limited, cancel := within(ctx, a.Options.Timeout, "--timeout")
	defer cancel()
	subscriptions, _ := a.client.List(limited, "/subscriptions", "2020-01-01") // the subscription then stays a guess
	if len(subscriptions) > mostSubscriptions {
		return // a search of some could find another environment's run and miss this one
	}
	var queries []armread.ActivityQuery
	for _, subscription := range subscriptions {
		for _, group := range groups {
			queries = append(queries, armread.ActivityQuery{
				Subscription: subscription.Get("subscriptionId").Text(), Group: group,
				From: a.Context.StartedAt.Add(-time.Minute), MaxPages: fewestPages,
			})
		}
	}
	each(ctx, a.Options.Timeout, queries, a.activity.try)
}

// try runs a query that the responder may not be allowed to make. It keeps the events, and ignores a refusal.
func (a *activityReader) try(ctx context.Context, q armread.ActivityQuery) {
	if log, err := a.client.Activity(ctx, q); len(log.Events) > 0 {
		a.keep(log, err)
	}
}
