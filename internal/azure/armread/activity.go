package armread

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"tftriage/internal/model"
)

// Retention is how far back the Activity Log can be asked, less a margin for
// clocks: an earlier start is refused, not shortened.
const Retention = 89 * 24 * time.Hour

// ActivityQuery selects the events of a subscription or of a management group.
type ActivityQuery struct {
	Subscription, ManagementGroup string
	// Azure's filter takes at most one of these three. A resource's events include its children's.
	Group, Resource, Correlation string
	From                         time.Time
	// MaxPages bounds the requests; 0 is a generous default.
	MaxPages int
}

// String names what the query is about.
func (q ActivityQuery) String() string {
	switch {
	case q.Resource != "":
		return q.Resource
	case q.Group != "":
		return "the resource group " + q.Group
	case q.ManagementGroup != "":
		return "the management group " + q.ManagementGroup
	}
	return "the subscription " + q.Subscription
}

func (q ActivityQuery) path(now time.Time) string {
	// The end is a day ahead, so that a slow clock here cuts off no event.
	from, until := q.From, now.Add(24*time.Hour)
	if oldest := now.Add(-Retention); from.Before(oldest) {
		from = oldest
	}
	filter := fmt.Sprintf("eventTimestamp ge '%s' and eventTimestamp le '%s'", from.UTC().Format(time.RFC3339), until.UTC().Format(time.RFC3339))
	switch {
	case q.Resource != "":
		filter += " and resourceUri eq " + Quote(q.Resource)
	case q.Group != "":
		filter += " and resourceGroupName eq " + Quote(q.Group)
	case q.Correlation != "":
		filter += " and correlationId eq " + Quote(q.Correlation)
	}
	scope, version := "/subscriptions/"+q.Subscription, "2015-04-01"
	if q.ManagementGroup != "" {
		scope, version = ManagementGroups+q.ManagementGroup, "2017-03-01-preview"
	}
	return scope + "/providers/Microsoft.Insights/eventtypes/management/values?" + url.Values{"api-version": {version}, "$filter": {filter}}.Encode()
}

// Quote returns text as a string in an OData filter.
func Quote(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

// Activity is the answer to a query.
type Activity struct {
	// Events are as Azure sent them, newest first.
	Events []model.Value
	// AsOf is Azure's own clock at the first page.
	AsOf time.Time
}

// Activity reads the Activity Log. After an error, the events are those of the pages that came.
func (c *Client) Activity(ctx context.Context, q ActivityQuery) (log Activity, err error) {
	// Azure may take 75 seconds over a page, which is nearly twice the usual limit on a try.
	retry := c.options.Retry
	retry.TryTimeout *= 2
	ctx = policy.WithHTTPHeader(policy.WithRetryOptions(ctx, retry), http.Header{"Prefer": {"wait=75"}})

	var resp *http.Response
	first, err := c.send(policy.WithCaptureResponse(ctx, &resp), c.url(q.path(time.Now()), ""))
	if err != nil {
		return log, err
	}
	log.AsOf, _ = http.ParseTime(resp.Header.Get("Date")) // zero where Azure does not say
	log.Events, err = Pages(ctx, c.arm.Pipeline(), first, q.MaxPages)
	return log, err
}
