package triage

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/model"
)

// author is whose a write is. The zero value is "cannot tell".
type author int

const (
	authorUnknown author = iota
	// authorFrozen: it carries a frozen correlation ID, inside that attempt's window.
	authorFrozen
	// authorRun: the run's identity, inside a window.
	authorRun
	// authorOtherRun: the run's identity, but outside the windows or under another correlation ID.
	authorOtherRun
	// authorOther: another caller.
	authorOther
)

// recogniseWrites learns the run's identity and correlation IDs, then gives every write its author.
func (a *analysis) recogniseWrites() {
	certain := a.certainWrites()
	given := len(a.run.identities) > 0
	for _, writes := range a.azure.writes {
		for _, w := range writes {
			if given && a.run.is(w.Caller, w.objectID, w.appID) || a.hasFrozenID(w) {
				a.run.adopt(w)
			}
		}
	}
	if len(a.run.identities) == 0 {
		a.inferIdentity(certain)
	}
	for _, w := range certain {
		if a.run.is(w.Caller, w.objectID, w.appID) {
			a.run.anchors[w.correlation()] = true
			if a.run.before(w.Start) {
				a.run.earlierAnchors[w.correlation()] = true
			}
		}
	}
	for _, writes := range a.azure.writes {
		for _, w := range writes {
			w.author = a.authorOf(w)
			w.ByRun = w.author == authorFrozen || w.author == authorRun
		}
	}
	a.closeRefusedWrites()
}

// closeRefusedWrites ends the run's writes that the log shows refused, where
// the event that says so is late, or was exported without its status.
func (a *analysis) closeRefusedWrites() {
	for _, s := range a.subjects {
		if s.target.Hosted || !s.reachedAzure() {
			continue
		}
		for _, w := range s.writes {
			if w.ByRun && w.Outcome == model.InFlight && !w.Accepted && s.refusedEvery(w.Verb) {
				w.Outcome = model.Failed
			}
		}
	}
}

// refusedEvery reports whether the address had operations that write with the verb, and all were turned away.
func (s *subject) refusedEvery(verb model.Verb) bool {
	some := false
	for _, op := range s.ops {
		if (op.Action == model.Delete) == (verb == model.VerbDelete) {
			if some = true; !s.turnedAway(op) {
				return false
			}
		}
	}
	return some
}

func (a *analysis) hasFrozenID(w *write) bool {
	return w.CorrelationID != "" && slices.ContainsFunc(a.run.attemptsAt(w.Start), func(at window) bool {
		return at.correlation == w.correlation()
	})
}

// certainWrites returns the writes that match something which the log or the
// state shows the run to have done, whoever their caller is.
func (a *analysis) certainWrites() []*write {
	var certain []*write
	for _, s := range a.subjects {
		if !s.Action.Writes() || s.target.Hosted {
			continue
		}
		made := s.acceptedCreate()
		if w := firstLanded(s.writes); w != nil && (made != nil || s.Action == model.Create && s.object != nil) {
			if a.run.holds(w.Start) || made != nil && made.Attempt < a.c.Log.Attempts && a.run.before(w.Start) {
				certain = append(certain, w)
			}
			continue
		}
		if !s.reachedAzure() && !s.foundNothing() {
			continue
		}
		if i := slices.IndexFunc(s.writes, func(w *write) bool { return a.run.holds(w.Start) }); i >= 0 {
			certain = append(certain, s.writes[i])
		}
	}
	return certain
}

// inferIdentity takes, where the context names no identity, the caller of most
// of the certain writes. With none, a create that the run started may still be
// by the identity that collect signed in as, since whoever diagnoses in the
// failed job has the run's, or by the one that deployed the rest of the stack.
func (a *analysis) inferIdentity(certain []*write) {
	if best := commonest(certain); best != nil {
		a.run.adopt(best)
		return
	}
	var deployed []*write
	for _, s := range a.subjects {
		if w := firstLanded(s.writes); w != nil && s.object != nil && a.run.before(w.Start) {
			deployed = append(deployed, w)
		}
	}
	likely := map[string]bool{}
	if w := commonest(deployed); w != nil {
		likely[strings.ToLower(cmp.Or(w.objectID, w.Caller))] = true
	}
	if a.c.Collection != nil && a.c.Collection.Caller != "" {
		likely[strings.ToLower(a.c.Collection.Caller)] = true
	}
	for _, s := range a.subjects {
		for _, w := range s.writes {
			if len(s.ops) > 0 && len(a.run.identities) == 0 && a.run.holds(w.Start) && likely[strings.ToLower(cmp.Or(w.objectID, w.Caller))] {
				a.run.adopt(w)
			}
		}
	}
}

// commonest returns a write of the caller that made most of them.
func commonest(writes []*write) *write {
	votes := map[string]int{}
	var best *write
	for _, w := range writes {
		caller := strings.ToLower(w.Caller)
		if votes[caller]++; caller != "" && !w.byPolicy && (best == nil || votes[caller] > votes[strings.ToLower(best.Caller)]) {
			best = w
		}
	}
	return best
}

func (a *analysis) authorOf(w *write) author {
	switch {
	case w.byPolicy:
		return authorOther
	case a.hasFrozenID(w):
		return authorFrozen
	case len(a.run.identities) == 0 || w.Caller == "":
		return authorUnknown
	case !a.run.is(w.Caller, w.objectID, w.appID):
		return authorOther
	case a.run.start.IsZero():
		return authorUnknown
	}
	for _, at := range a.run.attemptsAt(w.Start) {
		if at.correlation == "" || w.CorrelationID == "" {
			return authorRun
		}
	}
	// An earlier attempt in a log without times has no window, only its correlation ID.
	if a.run.before(w.Start) && w.CorrelationID != "" && a.run.earlierAnchors[w.correlation()] {
		return authorRun
	}
	return authorOtherRun
}

// lastByOthers returns the last write that Azure did not refuse, if it came
// after the run began and is shown not to be the run's.
func (a *analysis) lastByOthers(writes []*write) *write {
	for _, w := range slices.Backward(writes) {
		if !w.landed() {
			continue
		}
		if w.ByRun || a.run.before(w.Start) || w.author == authorUnknown && !a.run.after(w.Start) {
			return nil
		}
		return w
	}
	return nil
}
