package facts

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// certainWrites returns the writes that match something which the log or the
// state shows the run to have done, whoever their caller is.
func (r *Run) certainWrites() []*Write {
	var certain []*Write
	for _, o := range r.Objects {
		if !o.Action.Writes() || o.Target.Hosted {
			continue
		}
		made := o.AcceptedCreate()
		if w := o.FirstWrite(); w != nil && (made != nil && !r.Overwrites() || o.Action == model.Create && o.InState()) {
			if !r.ChangedHands(o) && !r.deletedUnasked(o) && (r.holds(w.Start) || r.madeByEarlierAttempt(o) && r.Before(w.Start) || r.Start.IsZero() && made != nil && !r.After(w.Start)) {
				certain = append(certain, w)
			}
			continue
		}
		if w := r.matchingWrite(o); w != nil {
			certain = append(certain, w)
		}
	}
	return certain
}

// unansweredCreates returns the first write to each object whose create the log shows sent, with no answer.
// Such a write is the run's if its caller is, but it never shows who that is. With no known
// start of the run, only an error from Azure shows that the provider had looked first, and found nothing.
func (r *Run) unansweredCreates() (writes []*Write) {
	for _, o := range r.Objects {
		create, w := o.OpenCreate(), o.FirstWrite()
		if create == nil || w == nil || create.Stage() == model.Refused || r.Start.IsZero() && cmp.Or(create.Failure, &model.Failure{}).AzureCode == "" || !r.mayHold(w.Start) {
			continue
		}
		if !o.Target.Hosted && o.Target.Origin != resid.OriginEvent && !o.FoundExisting() && !r.Overwrites() && r.writtenThenRemade(o) == nil {
			writes = append(writes, w)
		}
	}
	return writes
}

// matchingWrite returns the write that Azure answered as the log says: a refusal with the log's error code, or
// the only caller's update or delete. It is never the write that made an object whose owner is in question.
func (r *Run) matchingWrite(o *Object) *Write {
	during := slices.DeleteFunc(slices.Clone(o.Writes.value), func(w *Write) bool {
		return w.ByPolicy || !r.mayHold(w.Start) && (!r.Start.IsZero() || !r.End.IsZero())
	})
	for _, a := range o.Attempts.value {
		for _, w := range during {
			refused := a.Failure != nil && (a.Stage() == model.Refused || a.Stage() == "" && w.ErrorCode != "") && !w.Landed() && strings.EqualFold(w.ErrorCode, a.Failure.AzureCode)
			alone := !slices.ContainsFunc(during, func(other *Write) bool { return !strings.EqualFold(other.Caller, w.Caller) })
			answered := a.Action != model.Create && (a.Outcome == model.Completed || a.Stage() == model.Accepted) &&
				(a.Action == model.Delete) == (w.Verb == model.VerbDelete) && (!r.Start.IsZero() || a.Action == model.Delete && r.mayHold(w.Start) && !IsPerson(w.Caller))
			if refused || answered && alone {
				return w
			}
		}
	}
	return nil
}

// madeByEarlierAttempt reports whether the log shows an earlier attempt creating the object.
func (r *Run) madeByEarlierAttempt(o *Object) bool {
	made := o.AcceptedCreate()
	return made != nil && made.Attempt < r.Case.Log.Attempts
}

// inferIdentity is for a context that names no identity. It takes the caller of most of the certain
// writes. With none, it accepts two callers for a write that the run may have started: the identity that
// deployed the rest of the stack, and the one that collected the case, which in a failed job is the run's.
func (r *Run) inferIdentity(certain []*Write) {
	if best := commonest(certain); best != nil {
		r.adopt(best)
		return
	}
	var deployed []*Write
	for _, o := range r.Objects {
		if w := o.FirstWrite(); w != nil && o.InState() && (r.Before(w.Start) || r.Start.IsZero() && !r.End.IsZero() && !r.mayHold(w.Start) && !r.After(w.Start)) {
			deployed = append(deployed, w)
		}
	}
	principal := func(w *Write) string { return strings.ToLower(cmp.Or(w.ObjectID, w.Caller)) }
	likely := map[string]bool{}
	// A person who deployed the stack may well make an object by hand during an incident.
	if w := commonest(deployed); w != nil && !IsPerson(w.Caller) {
		likely[principal(w)] = true
	}
	if r.Collected() && r.Case.Collection.Caller != "" {
		likely[strings.ToLower(r.Case.Collection.Caller)] = true
	}
	mayHaveStarted := func(o *Object) bool { return o.Started() || o.Action.Writes() && r.Case.Log != nil && !r.LogEnded() }
	for _, o := range r.Where(func(o *Object) bool { return mayHaveStarted(o) && !r.ChangedHands(o) && !r.deletedUnasked(o) }) {
		for _, w := range o.Writes.value {
			sent := o.last(func(a Attempt) bool {
				return a.Stage() != model.NotSent && (o.Target.Hosted || (a.Action == model.Delete) == (w.Verb == model.VerbDelete))
			}) != nil
			byMachine := r.mayHold(w.Start) && !IsPerson(w.Caller) && (sent || !o.Started())
			if !r.KnowsIdentity() && likely[principal(w)] && (byMachine || sent && r.holds(w.Start)) {
				r.adopt(w)
			}
		}
	}
}

// commonest returns a write of the caller that made most of the writes.
func commonest(writes []*Write) *Write {
	votes := map[string]int{}
	var best *Write
	for _, w := range writes {
		caller := strings.ToLower(w.Caller)
		if votes[caller]++; caller != "" && !w.ByPolicy && (best == nil || votes[caller] > votes[strings.ToLower(best.Caller)]) {
			best = w
		}
	}
	return best
}
