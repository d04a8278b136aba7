package triage

import (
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
		}
	}
	for _, writes := range a.azure.writes {
		for _, w := range writes {
			w.author = a.authorOf(w)
			w.ByRun = w.author == authorFrozen || w.author == authorRun
		}
	}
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
		if !s.reachedAzure() {
			continue
		}
		if i := slices.IndexFunc(s.writes, func(w *write) bool { return a.run.holds(w.Start) }); i >= 0 {
			certain = append(certain, s.writes[i])
		}
	}
	return certain
}

// inferIdentity takes, where the context names no identity, the caller of most
// of the certain writes. With none, it is the identity that collect signed in
// as: whoever diagnoses in the failed job has the run's.
func (a *analysis) inferIdentity(certain []*write) {
	votes := map[string]int{}
	var best *write
	for _, w := range certain {
		caller := strings.ToLower(w.Caller)
		if votes[caller]++; caller != "" && !w.byPolicy && (best == nil || votes[caller] > votes[strings.ToLower(best.Caller)]) {
			best = w
		}
	}
	if best != nil {
		a.run.adopt(best)
		return
	}
	if a.c.Collection == nil || a.c.Collection.Caller == "" {
		return
	}
	for _, s := range a.subjects {
		if w := firstLanded(s.writes); w != nil && len(s.ops) > 0 && a.run.holds(w.Start) && strings.EqualFold(w.objectID, a.c.Collection.Caller) {
			a.run.adopt(w)
		}
	}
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
	if a.run.before(w.Start) && w.CorrelationID != "" && a.run.anchors[w.correlation()] {
		return authorRun
	}
	return authorOtherRun
}
