package facts

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// Author says whose a write is.
type Author int

const (
	// UnknownAuthor means that the evidence cannot tell.
	UnknownAuthor Author = iota
	// FrozenRun is a write with a frozen correlation ID, inside that attempt's window.
	FrozenRun
	// ThisRun is a write by the run's identity, inside a window.
	ThisRun
	// ThisStack is a write by an attempt of this stack that the case has no log of. See findEarlierAttempts.
	ThisStack
	// OtherRun is a write by the run's identity, outside the windows or under another correlation ID.
	OtherRun
	// OtherCaller is a write by anyone else.
	OtherCaller
)

// Identity is who ran the apply.
type Identity struct {
	// names holds every known spelling of the identity, in lower case.
	names map[string]bool
	// knowsClient is true once the identity's client ID is known, which is how systemData names it.
	knowsClient bool
	// anchors holds the correlation IDs of the writes that the log or the state shows to be the run's.
	anchors map[string]bool
	// earlierAnchors holds those anchors that belong to the log's earlier attempts.
	earlierAnchors map[string]bool
	// correlations holds the correlation IDs of all the run's writes to what it planned.
	correlations map[string]bool
	// subscriptions holds those in which the run is shown to have written, in lower case.
	subscriptions map[string]bool
}

func newIdentity(c *model.Case) Identity {
	id := Identity{names: map[string]bool{}, anchors: map[string]bool{}, earlierAnchors: map[string]bool{}, correlations: map[string]bool{}, subscriptions: map[string]bool{}}
	for _, attempt := range append(slices.Clone(c.Earlier), c.Context) {
		id.learn(attempt.Identity)
	}
	return id
}

// learn notes a spelling of the identity. A display name is of no use, since Azure's records never hold one.
func (id *Identity) learn(name string) {
	if IsPerson(name) || uuid.Validate(name) == nil {
		id.names[strings.ToLower(name)] = true
	}
}

// adopt notes every spelling of a write's caller as the run's.
func (id *Identity) adopt(w *Write) {
	id.learn(w.Caller)
	id.learn(w.ObjectID)
	// Every user of `az login` shares one client ID, so a person's says nothing.
	if w.AppID != "" && !IsPerson(w.Caller) {
		id.learn(w.AppID)
		id.knowsClient = true
	}
}

// IsPerson reports whether a caller is a person's sign-in name.
func IsPerson(caller string) bool { return strings.Contains(caller, "@") }

// KnowsIdentity reports whether any source says who ran the apply.
func (id *Identity) KnowsIdentity() bool { return len(id.names) > 0 }

// RanAs reports whether any of the names is the run's identity.
func (id *Identity) RanAs(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return id.names[strings.ToLower(name)] })
}

// isOther reports whether a name in systemData or in the change history is surely not the run's.
func (id *Identity) isOther(name string) bool {
	return id.KnowsIdentity() && !id.RanAs(name) && (IsPerson(name) || id.knowsClient && uuid.Validate(name) == nil)
}

// Anchored reports whether a write shares its correlation ID with a write that is surely the run's.
func (id *Identity) Anchored(w *Write) bool {
	return w.Author == FrozenRun || w.ByRun && id.anchors[w.correlation()]
}

// findAuthors learns the run's identity and correlation IDs, and then gives every write its author.
func (r *Run) findAuthors() {
	certain, given := r.certainWrites(), r.KnowsIdentity()
	for _, w := range r.AllWrites() {
		if !w.ByPolicy && (given && r.RanAs(w.Names()...) || r.hasFrozenID(w)) {
			r.adopt(w)
		}
	}
	if !r.KnowsIdentity() {
		r.inferIdentity(certain)
	}
	if !slices.ContainsFunc(certain, func(w *Write) bool { return r.RanAs(w.Names()...) }) {
		certain = r.unansweredCreates()
	}
	for _, w := range certain {
		if r.RanAs(w.Names()...) {
			r.anchors[w.correlation()] = true
			r.earlierAnchors[w.correlation()] = r.earlierAnchors[w.correlation()] || r.Before(w.Start)
		}
	}
	for _, w := range r.AllWrites() {
		w.Author = r.authorOf(w)
		w.ByRun = w.Author == FrozenRun || w.Author == ThisRun
		if id, ok := resid.Parse(w.ResourceID); ok && w.ByRun {
			r.subscriptions[strings.ToLower(id.Subscription)] = true
		}
	}
	for _, o := range r.Objects {
		r.noteRunsWrites(o)
	}
}

// noteRunsWrites collects the run's correlation IDs. It also ends the run's writes that the log
// shows refused, where the event that says so is late, or was exported without its status.
func (r *Run) noteRunsWrites(o *Object) {
	for _, w := range o.Writes.value {
		if w.ByRun && o.Action.Writes() {
			r.correlations[w.correlation()] = true
		}
		if w.ByRun && w.Outcome == model.InFlight && !w.Accepted && !o.Target.Hosted && o.ReachedAzure() && o.refusedEvery(w.Verb) {
			w.Outcome = model.Failed
		}
	}
}

func (r *Run) hasFrozenID(w *Write) bool {
	return w.CorrelationID != "" && slices.ContainsFunc(r.attemptsAt(w.Start), func(at window) bool { return at.correlation == w.correlation() })
}

func (r *Run) authorOf(w *Write) Author {
	switch {
	case w.ByPolicy:
		return OtherCaller
	case r.hasFrozenID(w):
		return FrozenRun
	case !r.KnowsIdentity() || w.Caller == "":
		return UnknownAuthor
	case !r.RanAs(w.Names()...):
		return OtherCaller
	case r.Start.IsZero() && w.CorrelationID != "" && r.anchors[w.correlation()]:
		return ThisRun
	case r.Start.IsZero():
		return UnknownAuthor
	case slices.ContainsFunc(r.attemptsAt(w.Start), func(at window) bool { return at.correlation == "" || w.CorrelationID == "" }):
		return ThisRun
	case r.Before(w.Start) && w.CorrelationID != "" && r.earlierAnchors[w.correlation()]:
		// An earlier attempt in a log without times has no window, only its correlation ID.
		return ThisRun
	}
	return OtherRun
}
