package resid

import (
	"slices"
	"strings"
	"time"

	"tftriage/internal/model"
)

// The clocks of the runner and of Azure differ, and an event follows its request.
const (
	skewAtStart = 5 * time.Second
	graceAtEnd  = time.Minute
)

// written returns, by collection, the names that this run wrote and that Azure did not refuse.
func (r *Resolver) written() map[string]set {
	if r.searches.written != nil || r.c.Activity == nil {
		return r.searches.written
	}
	last := map[string]model.EventStatus{}
	var keys []string
	for i := range r.c.Activity.Events {
		if e := &r.c.Activity.Events[i]; e.Verb == model.VerbWrite && byRun(&r.c.Context, e) {
			key := Key(e.ResourceID)
			if _, seen := last[key]; !seen {
				keys = append(keys, key)
			}
			last[key] = e.Status
		}
	}
	r.searches.written = map[string]set{}
	for _, key := range keys {
		if collection, name := split(key); last[key] != model.EventFailed {
			r.searches.written[collection] = append(r.searches.written[collection], name)
		}
	}
	return r.searches.written
}

func (r *Resolver) accepted() map[string][]string {
	if r.searches.accepted != nil || r.c.Activity == nil {
		return r.searches.accepted
	}
	r.searches.accepted = map[string][]string{}
	for _, e := range r.c.Activity.Events {
		if e.Verb == model.VerbWrite && e.Status != model.EventStarted && e.Status != model.EventFailed && !e.At.Before(r.c.Context.StartedAt.Add(-skewAtStart)) {
			collection, _ := split(Key(e.ResourceID))
			r.searches.accepted[collection] = append(r.searches.accepted[collection], Key(e.ResourceID))
		}
	}
	return r.searches.accepted
}

// byRun reports whether an event may be the run's. It only proposes a name: ownership is judged elsewhere.
func byRun(run *model.Context, e *model.Event) bool {
	if run.CorrelationID != "" && e.CorrelationID != "" {
		return strings.EqualFold(run.CorrelationID, e.CorrelationID)
	}
	if run.StartedAt.IsZero() || e.At.Before(run.StartedAt.Add(-skewAtStart)) {
		return false
	}
	if !run.FailedAt.IsZero() && e.At.After(run.FailedAt.Add(graceAtEnd)) {
		return false
	}
	if run.Identity == "" {
		return !e.ByPolicy && !strings.Contains(e.Caller, "@")
	}
	return slices.ContainsFunc([]string{e.Caller, e.ObjectID, e.AppID}, func(id string) bool { return strings.EqualFold(id, run.Identity) })
}
