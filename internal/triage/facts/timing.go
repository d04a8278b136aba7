package facts

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tftriage/internal/model"
)

const (
	// startSlack and endSlack widen a run's window, since the runner's clock is not Azure's.
	startSlack = 5 * time.Second
	endSlack   = 60 * time.Second
	// mostSkew is how far the two clocks can differ before sign-in fails, with room to spare.
	mostSkew = 15 * time.Minute
	// LogLag is how late the Activity Log can be.
	LogLag = 20 * time.Minute
	// followUp is how soon after an object's create the provider has sent the further calls that finish it.
	followUp = 5 * time.Minute
	// longestOperation is when an operation with no final event stops being worth waiting for.
	longestOperation = 3 * time.Hour
)

// window is one attempt's span. A zero time is not known.
type window struct {
	Start, End time.Time
	// correlation is the attempt's frozen correlation ID, in lower case.
	correlation string
	// early and late widen the window further, where Azure's clock is shown to differ from the runner's.
	early, late time.Duration
}

func (w window) holds(t time.Time) bool {
	return !w.Start.IsZero() && !t.Before(w.Start.Add(-startSlack-w.early)) && (w.End.IsZero() || !t.After(w.End.Add(endSlack+w.late)))
}

func windowOf(c model.Context) window {
	return window{Start: cmp.Or(c.StartedAt, c.FrozenAt), End: c.FailedAt, correlation: strings.ToLower(c.CorrelationID)}
}

// Timing says when the run took place, and when its evidence was read.
type Timing struct {
	// window is the last attempt's. earlier holds those of the attempts before it.
	window
	earlier []window
	// AsOf is when the Activity Log was read, or the newest time in a folder that a person filled.
	AsOf time.Time
}

func newTiming(c *model.Case) Timing {
	t := Timing{window: windowOf(c.Context), AsOf: collectedAt(c)}
	if c.Log != nil {
		if !c.Log.Start.IsZero() && (t.Start.IsZero() || c.Log.Start.Before(t.Start)) {
			t.Start = c.Log.Start
		}
		t.End = cmp.Or(t.End, c.Log.End)
	}
	if t.Start.IsZero() && c.Plan != nil {
		t.Start = c.Plan.Timestamp
	}
	if t.Start.IsZero() {
		t.Start = LockedAt(c, t.End)
	}
	for i, earlier := range c.Earlier {
		w, next := windowOf(earlier), t.Start
		if i+1 < len(c.Earlier) {
			next = cmp.Or(windowOf(c.Earlier[i+1]).Start, next)
		}
		// An attempt was over when the next one began.
		w.End = cmp.Or(w.End, next)
		t.earlier = append(t.earlier, w)
	}
	return t
}

// LockedAt returns when the last apply before the failure took the lock, as the lock or the blob's versions show.
func LockedAt(c *model.Case, failed time.Time) time.Time {
	locks := []*model.Lock{c.Lock}
	for _, v := range slices.Backward(c.Versions) {
		locks = append(locks, v.Lock)
	}
	for _, lock := range locks {
		if lock != nil && isApply(lock) && !lock.Created.IsZero() && (failed.IsZero() || lock.Created.Before(failed) && failed.Sub(lock.Created) < longestOperation) {
			return lock.Created
		}
	}
	return time.Time{}
}

func isApply(lock *model.Lock) bool { return strings.HasSuffix(lock.Operation, "Apply") }

// allowForSkew widens the run's window where Azure dates a create that the log shows accepted a little outside it.
func (r *Run) allowForSkew() {
	for _, o := range r.Objects {
		made, w := o.AcceptedCreate(), o.FirstWrite()
		if made == nil || w == nil || o.Action != model.Create || o.Target.Hosted || r.madeByEarlierAttempt(o) || r.Start.IsZero() || r.Overwrites() ||
			w != o.Writes.value[0] || w.ByPolicy || len(r.Writers(o.Target.AzureID)) > 1 || r.KnowsIdentity() && !r.RanAs(w.Names()...) {
			continue
		}
		if early := r.Start.Sub(w.Start); early > 0 && early < mostSkew {
			r.early = max(r.early, early)
		}
		if late := w.Start.Sub(r.End); !r.End.IsZero() && late > endSlack && late < mostSkew {
			r.late = max(r.late, late+r.End.Sub(r.Start))
		}
	}
}

func collectedAt(c *model.Case) time.Time {
	if c.Collection != nil {
		return cmp.Or(c.Collection.ActivityAsOf, c.Collection.StartedAt)
	}
	times := []time.Time{{}}
	for _, p := range []*model.Plan{c.Refresh, c.Replan, c.Reverse} {
		times = append(times, cmp.Or(p, &model.Plan{}).Timestamp)
	}
	if c.Activity != nil && len(c.Activity.Events) > 0 {
		times = append(times, c.Activity.Events[len(c.Activity.Events)-1].At)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// attemptsAt returns the attempts whose windows hold a time.
func (t *Timing) attemptsAt(at time.Time) []window {
	return slices.DeleteFunc(append(slices.Clone(t.earlier), t.window), func(w window) bool { return !w.holds(at) })
}

// mayHold reports whether a time is inside the run or, where only the run's end is known, shortly before that.
func (t *Timing) mayHold(at time.Time) bool {
	return t.holds(at) || t.Start.IsZero() && !t.End.IsZero() && !t.After(at) && t.End.Sub(at) <= longestOperation
}

// Before reports whether a time is earlier than the run, and in no earlier attempt's window.
func (t *Timing) Before(at time.Time) bool {
	return !t.Start.IsZero() && at.Before(t.Start) && len(t.attemptsAt(at)) == 0
}

// After reports whether a time is later than the run.
func (t *Timing) After(at time.Time) bool {
	return !t.End.IsZero() && at.After(t.End.Add(endSlack+t.late))
}

// Recent reports whether the evidence was read so soon after the failure that events may still be on their way.
func (t *Timing) Recent() bool { return t.within(LogLag) }

// Settled reports whether enough time is known to have passed for every event of the run to be in.
func (t *Timing) Settled() bool { return !t.AsOf.IsZero() && !t.End.IsZero() && !t.Recent() }

// MayStillRun reports whether a write has no end, and is young enough for Azure to be working on it.
func (t *Timing) MayStillRun(w *Write) bool {
	return w != nil && w.Running() && (t.AsOf.IsZero() || t.AsOf.Sub(w.Start) < longestOperation)
}

func (t *Timing) within(d time.Duration) bool {
	failed := cmp.Or(t.End, t.Start)
	return !t.AsOf.IsZero() && !failed.IsZero() && t.AsOf.Sub(failed) < d+t.late
}
