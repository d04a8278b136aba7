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
const Retention = 90*24*time.Hour - time.Hour

// ActivityQuery selects events. Azure's filter takes a group or a resource, not
// both; a resource's events include its children's.
type ActivityQuery struct {
	Subscription, Group, Resource string
	From, To                      time.Time
	// MaxPages bounds the requests; 0 is a generous default.
	MaxPages int
}

func (q ActivityQuery) filter() string {
	from := q.From
	if oldest := q.To.Add(-Retention); from.Before(oldest) {
		from = oldest
	}
	filter := fmt.Sprintf("eventTimestamp ge '%s' and eventTimestamp le '%s'", from.UTC().Format(time.RFC3339), q.To.UTC().Format(time.RFC3339))
	switch {
	case q.Resource != "":
		filter += " and resourceUri eq " + odataString(q.Resource)
	case q.Group != "":
		filter += " and resourceGroupName eq " + odataString(q.Group)
	}
	return filter
}

func odataString(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

// Activity returns events as Azure sent them, newest first. After an error,
// they are those of the pages that came.
func (c *Client) Activity(ctx context.Context, q ActivityQuery) (events []model.Value, err error) {
	client, err := armmonitor.NewActivityLogsClient(q.Subscription, c.session, c.options)
	if err != nil {
		return nil, err
	}
	if q.MaxPages == 0 {
		q.MaxPages = pageLimit
	}
	pager := client.NewListPager(q.filter(), nil)
	for pages := 0; pager.More(); pages++ {
		if pages == q.MaxPages {
			return events, ErrTooManyPages
		}
		// The SDK's type drops fields, and evidence is kept as it came.
		var resp *http.Response
		if _, err := pager.NextPage(policy.WithCaptureResponse(ctx, &resp)); err != nil {
			return events, Explain(err)
		}
		page, err := payload(resp)
		if err != nil || !page.Get("value").IsArray() {
			return events, errMalformed()
		}
		for _, event := range page.Get("value").Members {
			events = append(events, event)
		}
	}
	return events, nil
}
