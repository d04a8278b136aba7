package armread

import (
	"context"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

const (
	availabilityPath    = "/providers/Microsoft.ResourceHealth/availabilityStatuses"
	availabilityVersion = "2020-05-01"
)

// Availability is Resource Health's current view of one resource.
type Availability struct {
	// State is Available, Unavailable, Degraded or Unknown.
	State, Summary string
	Since          time.Time
	// ByPlatform is true where Azure says that it caused the state itself.
	ByPlatform bool
	// ByCustomer is true where someone stopped, deallocated or restarted the resource.
	ByCustomer bool
}

// Availability reads Resource Health, which refuses the many types that it does not cover.
func (c *Client) Availability(ctx context.Context, id string) (Availability, error) {
	body, err := c.Get(ctx, id+availabilityPath+"/current", availabilityVersion)
	return availabilityOf(body), err
}

// GroupAvailability lists Resource Health's view of each resource that it covers in a group, by the resource's ID in lower case.
func (c *Client) GroupAvailability(ctx context.Context, groupID string, mostPages int) (map[string]Availability, error) {
	items, err := c.ListPages(ctx, groupID+availabilityPath, availabilityVersion, mostPages)
	views := map[string]Availability{}
	for _, item := range items {
		id, _, _ := strings.Cut(strings.ToLower(item.Get("id").Text()), strings.ToLower(availabilityPath))
		views[id] = availabilityOf(item)
	}
	return views, err
}

func availabilityOf(body model.Value) Availability {
	p := body.Get("properties")
	a := Availability{
		State:   p.Get("availabilityState").Text(),
		Summary: p.Get("summary").Text(),
	}
	// Which of these fields is filled depends on the API version and the type.
	for _, key := range []string{"context", "healthEventCause", "reasonType"} {
		cause := p.Get(key).Normal()
		a.ByPlatform = a.ByPlatform || cause == "platforminitiated"
		a.ByCustomer = a.ByCustomer || cause == "customerinitiated" || cause == "userinitiated"
	}
	// The older versions of the API misspell the key.
	for _, key := range []string{"occurredTime", "occuredTime"} {
		if since, err := time.Parse(time.RFC3339, p.Get(key).Text()); err == nil {
			a.Since = since
		}
	}
	return a
}

// Reading is a metric's value over one interval.
type Reading struct {
	At    time.Time
	Value float64
}

// Metric returns a metric's readings, oldest first, in the aggregation that is primary for it.
func (c *Client) Metric(ctx context.Context, id, name string, from, until time.Time) ([]Reading, error) {
	client, err := armmonitor.NewMetricsClient(subscriptionOf(id), c.session, c.options)
	if err != nil {
		return nil, err
	}
	resp, err := client.List(ctx, strings.TrimPrefix(id, "/"), &armmonitor.MetricsClientListOptions{
		Metricnames:         to.Ptr(strings.ReplaceAll(name, ",", "%2")), // the API's own escape for a comma
		Timespan:            to.Ptr(from.UTC().Format(time.RFC3339) + "/" + until.UTC().Format(time.RFC3339)),
		Interval:            to.Ptr("PT1M"),
		AutoAdjustTimegrain: to.Ptr(true),
	})
	if err != nil {
		return nil, Explain(err)
	}
	if len(resp.Value) == 0 || resp.Value[0] == nil || len(resp.Value[0].Timeseries) == 0 || resp.Value[0].Timeseries[0] == nil {
		return nil, usererr.New("list the resource's metrics with `az monitor metrics list-definitions`", "Azure has no readings of this metric")
	}
	var readings []Reading
	for _, point := range resp.Value[0].Timeseries[0].Data {
		// A minute with no sample comes with a count of 0, and sometimes with zeros for its values.
		if point == nil || point.TimeStamp == nil || point.Count != nil && *point.Count == 0 {
			continue
		}
		for _, value := range []*float64{point.Average, point.Total, point.Maximum, point.Minimum, point.Count} {
			if value != nil {
				readings = append(readings, Reading{*point.TimeStamp, *value})
				break
			}
		}
	}
	return readings, nil
}
