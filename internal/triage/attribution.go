package triage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"tftriage/internal/base/text"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// claim is the case for and against an object being this run's.
type claim struct {
	// proof is the best evidence for it, and at when the object was made.
	proof string
	at    time.Time
	// against is the evidence that it is not; owner is who made it, if known.
	against []string
	owner   string
	// awaited is true where the event of a write that the run started would decide.
	awaited bool
}

func (c *claim) holds() bool { return c.proof != "" && len(c.against) == 0 }

func (c *claim) object(format string, args ...any) {
	c.against = append(c.against, fmt.Sprintf(format, args...))
}

// attribute decides whether an object that the state lacks is this run's.
// "Already exists" alone never makes it so.
func (a *analysis) attribute(s *subject) claim {
	var c claim
	if made := s.acceptedCreate(); made != nil {
		c.at = cmp.Or(made.End, made.Start)
		c.proof = "the apply log shows the creation complete"
		if made.Outcome != model.Completed {
			c.proof = "the apply log shows that Azure accepted the create before the error"
		}
	}
	if s.target.Hosted {
		a.weighHost(s, &c)
	} else {
		a.weighFirstWrite(s, &c)
		a.weighCreation(s, &c)
	}
	a.weighLog(s, &c)
	if st := a.statement(model.Ours, string(s.Address)); st != nil {
		s.note(c.against...)
		c = claim{proof: stated(st), at: c.at}
	}
	a.weighManagers(s, &c)
	mayHaveMade := s.openCreate() != nil || s.failedAfterRefusal()
	c.awaited = c.proof == "" && len(c.against) == 0 && mayHaveMade && (c.awaited || firstLanded(s.writes) == nil)
	return c
}

// madeEarlier reports whether an earlier attempt in the log may have created the object.
func (a *analysis) madeEarlier(s *subject) bool {
	made := s.acceptedCreate()
	return made != nil && made.Attempt < a.c.Log.Attempts
}

func (a *analysis) weighFirstWrite(s *subject, c *claim) {
	w := firstLanded(s.writes)
	if w == nil {
		return
	}
	if !w.ByRun {
		c.owner = w.Caller
	}
	switch {
	case w.byPolicy || !w.ByRun && a.azure.deployments[resid.Key(s.AzureID)] != nil:
		c.object("a policy deployment wrote it first, at %s", text.Instant(w.Start))
	case w.author == authorOther:
		c.object("another caller, %s, wrote it first, at %s", w.Caller, text.Instant(w.Start))
	case w.author == authorFrozen:
		c.proof, c.at = "its first write, at "+text.Clock(w.Start)+", carries the frozen correlation ID", w.Start
	case w.author == authorRun:
		if c.at = w.Start; c.proof == "" && a.corroborated(s, w) {
			c.proof = "its first write, at " + text.Clock(w.Start) + ", is by the run's identity inside its window"
		}
	case a.run.before(w.Start) && a.madeEarlier(s):
		c.at = w.Start
	case a.run.before(w.Start):
		c.object("it was written at %s, before the run began", text.Instant(w.Start))
	case a.run.after(w.Start):
		c.object("its first write, at %s, came after the run", text.Instant(w.Start))
	case w.author == authorOtherRun:
		c.object("its first write carries correlation ID %s, not the frozen one: another run under the same identity made it", w.CorrelationID)
	}
}

// corroborated reports whether a write by the run's identity inside its window
// is the run's, and not that of another stack that shares the identity. The log
// settles that. Where it is silent the correlation ID must, or else losing the
// log would turn someone else's "already exists" into an import.
func (a *analysis) corroborated(s *subject, w *write) bool {
	if s.openCreate() != nil || a.run.anchors[w.correlation()] || !a.run.holds(w.Start) {
		return true
	}
	// A run that was killed before it saved anything has no anchor but its lock.
	killed := a.c.Lock != nil && a.c.Lock.Held && a.run.holds(a.c.Lock.Created) || a.errored() != nil
	return killed && len(a.run.anchors) == 0 && a.oneCorrelation()
}

func (a *analysis) oneCorrelation() bool {
	if a.correlations == nil {
		a.correlations = map[string]bool{}
		for _, s := range a.subjects {
			for _, w := range s.writes {
				if w.ByRun && s.Action.Writes() {
					a.correlations[w.correlation()] = true
				}
			}
		}
	}
	return len(a.correlations) == 1
}

// weighCreation reads the records that can tell a create from an update.
func (a *analysis) weighCreation(s *subject, c *claim) {
	var records []model.ResourceChange
	if s.resource != nil {
		records = append(records, model.ResourceChange{At: s.resource.CreatedAt, By: s.resource.CreatedBy})
	}
	if created, ok := a.azure.created[resid.Key(s.AzureID)]; ok && !a.deletedSince(s, created.At) {
		records = append(records, created)
	}
	for _, r := range records {
		attempts := a.run.attemptsAt(r.At)
		frozen := slices.ContainsFunc(attempts, func(w window) bool { return w.correlation != "" && strings.EqualFold(w.correlation, r.CorrelationID) })
		unfrozen := r.CorrelationID == "" || slices.ContainsFunc(attempts, func(w window) bool { return w.correlation == "" })
		first := firstLanded(s.writes)
		switch {
		case a.run.isOther(r.By):
			c.owner = cmp.Or(c.owner, r.By)
			c.object("Azure names another creator, %s", r.By)
		case r.At.IsZero():
		case a.run.before(r.At) && !a.madeEarlier(s) && (first == nil || !first.ByRun || r.At.Before(first.Start.Add(-startSkew))):
			c.object("Azure dates its creation to %s, before the run", text.Instant(r.At))
		case a.run.after(r.At) && (first == nil || !first.ByRun):
			c.object("Azure dates its creation to %s, after the run", text.Instant(r.At))
		case len(attempts) > 0 && !frozen && !unfrozen:
			c.object("it was created under correlation ID %s, not the frozen one", r.CorrelationID)
		case c.proof == "" && (frozen || len(attempts) > 0 && a.run.is(r.By) && s.openCreate() != nil && attempts[len(attempts)-1].correlation == ""):
			c.proof, c.at = "Azure records its creation by this run at "+text.Clock(r.At), r.At
		}
	}
}

// deletedSince reports whether the object was deleted after t: change history lags, and may still show its predecessor.
func (a *analysis) deletedSince(s *subject, t time.Time) bool {
	if op := s.lastOp(model.Delete); op != nil && op.Outcome == model.Completed && a.run.before(t) {
		return true
	}
	return slices.ContainsFunc(s.writes, func(w *write) bool { return w.Verb == model.VerbDelete && w.landed() && w.Start.After(t) })
}

// weighHost judges an association, which Azure logs as a write of its host.
// The host's own create or update is no evidence, so the run must have written once more.
func (a *analysis) weighHost(s *subject, c *claim) {
	ours, own := 0, 0
	var last *write
	for _, w := range s.writes {
		switch {
		case w.Verb != model.VerbWrite || !w.landed() || a.run.before(w.Start) && !w.ByRun:
		case w.ByRun:
			ours, last = ours+1, w
		case c.proof == "":
			c.owner = w.Caller
			c.object("%s also wrote its host, at %s", cmp.Or(w.Caller, "another caller"), text.Instant(w.Start))
		}
	}
	for _, other := range a.writersOf(s.AzureID) {
		if other != s && (!other.target.Hosted || other.finished()) && (a.c.Log == nil || other.touched()) {
			own++
		}
	}
	c.awaited = ours <= own
	if c.proof == "" && ours > own && a.corroborated(s, last) {
		c.proof, c.at = "the run wrote its host at "+text.Clock(last.Start)+", and nobody else did", last.Start
	}
}

// writersOf returns the rows whose planned actions write to an Azure object.
func (a *analysis) writersOf(azureID string) []*subject {
	if a.byTarget == nil {
		a.byTarget = map[string][]*subject{}
		for _, s := range a.subjects {
			if key := resid.Key(s.AzureID); s.Action.Writes() {
				a.byTarget[key] = append(a.byTarget[key], s)
			}
		}
	}
	return a.byTarget[resid.Key(azureID)]
}

// weighLog objects where the log shows that the run cannot have made the object.
func (a *analysis) weighLog(s *subject, c *claim) {
	if a.c.Log == nil || s.openCreate() != nil {
		return
	}
	if w := firstLanded(s.writes); w != nil && w.ByRun && c.proof != "" && a.inEarlierAttempt(w) {
		return
	}
	switch {
	case slices.ContainsFunc(s.ops, s.foundExisting):
		c.object(`every attempt in the log ended "already exists", which shows that it is there, not whose it is`)
	case a.c.Log.Ended && s.lastOp(model.Create) == nil:
		c.object("the log is whole, and its create never started")
	}
}

// inEarlierAttempt reports whether a write belongs to an attempt whose frozen context is given, and whose log may not be.
func (a *analysis) inEarlierAttempt(w *write) bool {
	return slices.ContainsFunc(a.run.earlier, func(at window) bool {
		return at.holds(w.Start) && w.Start.Before(a.run.start) && (at.correlation == "" || at.correlation == w.correlation())
	})
}

// weighManagers objects where something else manages the object. No statement
// outweighs another address of the same state.
func (a *analysis) weighManagers(s *subject, c *claim) {
	if s.target.Hosted {
		return
	}
	if r := s.resource; r != nil && r.ManagedBy != "" && a.statement(model.Ours, string(s.Address)) == nil &&
		!strings.EqualFold(a.ids.Wanted(s.Address).Get("managed_by").Text(), r.ManagedBy) && !a.plansObject(r.ManagedBy) {
		c.owner = cmp.Or(c.owner, r.ManagedBy)
		c.object("Azure says that %s manages it", r.ManagedBy)
	}
	for _, other := range a.managers(s.AzureID) {
		if other.Address != s.Address {
			c.object("the state already manages it as %s", other.Label())
		}
	}
}

// plansObject reports whether this run writes the object: a disk is "managed by" the machine that it is attached to.
func (a *analysis) plansObject(azureID string) bool {
	return slices.ContainsFunc(a.writersOf(azureID), (*subject).touched)
}
