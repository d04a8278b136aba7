package standin

import (
	"cmp"
	"net/http"
	"strings"
	"time"
)

type availability struct {
	State, Summary string
	Since          time.Time
}

// SetHealth sets what Resource Health says of a resource from now on: Available, Degraded,
// Unavailable or Unknown.
func (l *Lab) SetHealth(id, state, summary string) {
	defer l.enter()()
	l.world.Health[strings.ToLower(id)] = availability{State: state, Summary: summary, Since: l.now()}
}

// MetricPoint is one minute of a metric. It serves as every aggregation.
type MetricPoint struct {
	At    time.Time
	Value float64
	// Empty is a minute with no sample, which Azure fills with zeros.
	Empty bool
}

// SetMetric gives a resource a metric.
func (l *Lab) SetMetric(id, name string, points ...MetricPoint) {
	defer l.enter()()
	l.world.Metrics[strings.ToLower(id+"|"+name)] = points
}

// subject is the resource that an extension path, such as its health or metrics, is about.
func subject(path string) armID {
	return parseID(path[:strings.LastIndex(strings.ToLower(path), "/providers/")])
}

func (l *Lab) health(c *call) response {
	id := subject(c.path)
	r := l.world.visible(id.text)
	switch {
	case r == nil:
		return l.notFound(id)
	case !strings.Contains(id.key(), "/providers/") && isCollection(c.path):
		inGroup := func(r *Resource) bool {
			return strings.HasPrefix(strings.ToLower(r.ID), id.key()+"/") && !r.Hidden && parseID(r.ID).tracked()
		}
		return page(l, c, l.world.where(inGroup), 1000, l.availabilityOf)
	case !id.tracked() && l.world.Health[id.key()].State == "":
		return failure(http.StatusUnprocessableEntity, "UnsupportedResourceType", "Resource type is not supported.")
	case isCollection(c.path):
		return ok(Object{"value": []Object{l.availabilityOf(r)}})
	}
	return ok(l.availabilityOf(r))
}

func (l *Lab) availabilityOf(r *Resource) Object {
	id := parseID(r.ID)
	a := cmp.Or(l.world.Health[id.key()], availability{State: "Available", Summary: "There aren't any known problems affecting this resource.", Since: r.Created.At})
	cause := "Not Applicable"
	if r.Stopped {
		cause = "Customer Initiated"
	}
	return Object{
		"id":   id.key() + "/providers/Microsoft.ResourceHealth/availabilityStatuses/current",
		"name": "current", "type": "Microsoft.ResourceHealth/AvailabilityStatuses", "location": r.Body["location"],
		"properties": Object{
			"availabilityState": a.State, "title": a.State, "summary": a.Summary, "reasonChronicity": "Persistent",
			"context":     cause,
			"occuredTime": timestamp(a.Since), "reportedTime": timestamp(l.now()), // as Azure spells it
		},
	}
}

func (l *Lab) metrics(c *call) response {
	id := subject(c.path)
	if l.world.visible(id.text) == nil {
		return l.notFound(id)
	}
	start, end, _ := strings.Cut(c.query.Get("timespan"), "/")
	from, _ := time.Parse(time.RFC3339, start)
	to, _ := time.Parse(time.RFC3339, end)
	var metrics []Object
	for name := range strings.SplitSeq(c.query.Get("metricnames"), ",") {
		points, known := l.world.Metrics[strings.ToLower(id.text+"|"+name)]
		if !known {
			return response{status: http.StatusBadRequest, body: Object{"code": "BadRequest", "message": "Failed to find metric configuration for metric: " + name}}
		}
		data := []Object{}
		for _, p := range points {
			switch {
			case p.At.Before(from) || !to.IsZero() && p.At.After(to):
			case p.Empty:
				data = append(data, Object{"timeStamp": p.At.UTC().Format(time.RFC3339), "total": 0, "count": 0})
			default:
				data = append(data, Object{
					"timeStamp": p.At.UTC().Format(time.RFC3339), "average": p.Value, "total": p.Value,
					"minimum": p.Value, "maximum": p.Value, "count": 1,
				})
			}
		}
		metrics = append(metrics, Object{
			"id": c.path + "/" + name, "type": "Microsoft.Insights/metrics", "name": localised(name), "unit": "Count",
			"timeseries": []Object{{"metadatavalues": []any{}, "data": data}}, "errorCode": "Success",
		})
	}
	return ok(Object{"timespan": c.query.Get("timespan"), "interval": "PT1M", "namespace": id.kind, "value": metrics})
}
