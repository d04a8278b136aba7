package armread

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"

	"tftriage/internal/model"
)

// Retention is how far back the Activity Log can be asked, less a margin for
// clocks: an earlier start is refused, not shortened.
const Retention = 89 * 24 * time.Hour

// ActivityQuery selects events. Azure's filter takes a group or a resource, not
// both; a resource's events include its children's.
type ActivityQuery struct {
	Subscription, Group, Resource string
	From                          time.Time
	// MaxPages bounds the requests; 0 is a generous default.
	MaxPages int
}

func (q ActivityQuery) filter(now time.Time) string {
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
	}
	return filter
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
	client, err := armmonitor.NewActivityLogsClient(q.Subscription, c.session, c.options)
	if err != nil {
		return log, err
	}
	if q.MaxPages == 0 {
		q.MaxPages = pageLimit
	}
	pager := client.NewListPager(q.filter(time.Now()), nil)
	for pages := 0; pager.More(); pages++ {
		if pages == q.MaxPages {
			return log, ErrTooManyPages
		}
		// The SDK's type drops fields, and evidence is kept as it came.
		var resp *http.Response
		if _, err := pager.NextPage(policy.WithCaptureResponse(ctx, &resp)); err != nil {
			return log, Explain(err)
		}
		page, err := payload(resp)
		if err != nil || !page.Get("value").IsArray() {
			return log, errMalformed()
		}
		if pages == 0 {
			log.AsOf, _ = http.ParseTime(resp.Header.Get("Date")) // zero where Azure does not say
		}
		for _, event := range page.Get("value").Members {
			log.Events = append(log.Events, event)
		}
	}
	return log, nil
}
