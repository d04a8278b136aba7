package triage

import (
	"cmp"
	"strings"
	"time"

	"github.com/google/uuid"

	"tftriage/internal/model"
)

const (
	// startSkew and endSkew widen a run's window, since the runner's clock is not Azure's.
	startSkew = 5 * time.Second
	endSkew   = 60 * time.Second
	// logLag is how late the Activity Log usually runs, at the worst.
	logLag = 20 * time.Minute
	// longestOperation is when an operation with no final event stops being worth waiting for.
	longestOperation = 3 * time.Hour
)

// window is one attempt's span. A zero end is not known.
type window struct {
	start, end time.Time
	// correlation is the attempt's frozen correlation ID, in lower case.
	correlation string
}

func (w window) holds(t time.Time) bool {
	return !w.start.IsZero() && !t.Before(w.start.Add(-startSkew)) && (w.end.IsZero() || !t.After(w.end.Add(endSkew)))
}

// run is who ran the apply, and when.
type run struct {
	// window is the last attempt's; earlier holds those of the attempts before it.
	window
	earlier []window
	// identities holds every known spelling of the run's identity, in lower case.
	identities map[string]bool
	// knowsClient is true once the identity's client ID is known, which systemData names it by.
	knowsClient bool
	// anchors holds the correlation IDs of the writes that the log or the state shows to be the run's.
	anchors map[string]bool
	// earlierAnchors holds those of them that belong to the log's earlier attempts.
	earlierAnchors map[string]bool
	// now is when the Activity Log was read, or the newest time in a hand-made case.
	now time.Time
}

func newRun(c *model.Case) *run {
	r := &run{
		window: windowOf(c.Context), now: collectedAt(c),
		identities: map[string]bool{}, anchors: map[string]bool{}, earlierAnchors: map[string]bool{},
	}
	if c.Log != nil {
		if !c.Log.Start.IsZero() && (r.start.IsZero() || c.Log.Start.Before(r.start)) {
			r.start = c.Log.Start
		}
		r.end = cmp.Or(r.end, c.Log.End)
	}
	if r.start.IsZero() && c.Plan != nil {
		r.start = c.Plan.Timestamp
	}
	r.learn(c.Context.Identity)
	for i, earlier := range c.Earlier {
		w := windowOf(earlier)
		if w.end.IsZero() {
			// It was over when the next attempt began.
			w.end = r.start
			if i+1 < len(c.Earlier) {
				w.end = cmp.Or(windowOf(c.Earlier[i+1]).start, w.end)
			}
		}
		r.earlier = append(r.earlier, w)
		r.learn(earlier.Identity)
	}
	return r
}

func windowOf(c model.Context) window {
	return window{start: cmp.Or(c.StartedAt, c.FrozenAt), end: c.FailedAt, correlation: strings.ToLower(c.CorrelationID)}
}

// learn notes a spelling of the identity. A display name is of no use: Azure's records never hold one.
func (r *run) learn(identity string) {
	if isUser(identity) || uuid.Validate(identity) == nil {
		r.identities[strings.ToLower(identity)] = true
	}
}

// adopt notes every spelling of a write's caller as the run's.
func (r *run) adopt(w *write) {
	r.learn(w.Caller)
	r.learn(w.objectID)
	// Every user of `az login` shares one client ID, so a user's says nothing.
	if w.appID != "" && !isUser(w.Caller) {
		r.learn(w.appID)
		r.knowsClient = true
	}
}

func isUser(caller string) bool { return strings.Contains(caller, "@") }

func (r *run) is(names ...string) bool {
	for _, name := range names {
		if r.identities[strings.ToLower(name)] {
			return true
		}
	}
	return false
}

// isOther reports whether a name in systemData or in change history is surely not the run's.
func (r *run) isOther(name string) bool {
	if len(r.identities) == 0 || r.is(name) {
		return false
	}
	return isUser(name) || r.knowsClient && uuid.Validate(name) == nil
}

// attemptsAt returns the attempts whose windows hold t.
func (r *run) attemptsAt(t time.Time) []window {
	var held []window
	for _, w := range append(r.earlier[:len(r.earlier):len(r.earlier)], r.window) {
		if w.holds(t) {
			held = append(held, w)
		}
	}
	return held
}

// before reports whether t is earlier than the run, and in no earlier attempt's window.
func (r *run) before(t time.Time) bool {
	return !r.start.IsZero() && t.Before(r.start) && len(r.attemptsAt(t)) == 0
}

// after reports whether t is later than the run.
func (r *run) after(t time.Time) bool { return !r.end.IsZero() && t.After(r.end.Add(endSkew)) }

// recent reports whether the case was collected so soon after the failure that events may still be on their way.
func (r *run) recent() bool { return r.within(logLag) }

func (r *run) within(d time.Duration) bool {
	failed := cmp.Or(r.end, r.start)
	return !r.now.IsZero() && !failed.IsZero() && r.now.Sub(failed) < d
}

// settled reports whether enough time is known to have passed for every event to be in.
func (r *run) settled() bool { return !r.now.IsZero() && !r.end.IsZero() && !r.recent() }

// collectedAt says when the case was made. A hand-made one does not say, but is no older than its newest plan.
func collectedAt(c *model.Case) time.Time {
	if c.Collection != nil {
		return cmp.Or(c.Collection.ActivityAsOf, c.Collection.StartedAt)
	}
	var newest time.Time
	for _, p := range []*model.Plan{c.Refresh, c.Replan, c.Reverse} {
		if p != nil && p.Timestamp.After(newest) {
			newest = p.Timestamp
		}
	}
	if c.Activity != nil && len(c.Activity.Events) > 0 {
		if last := c.Activity.Events[len(c.Activity.Events)-1].At; last.After(newest) {
			newest = last
		}
	}
	return newest
}
