package triage

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// write is one operation in Azure, with what attribution needs beyond the row's view of it.
type write struct {
	model.Write
	objectID, appID string
	byPolicy        bool
	errorMessage    string
	// noStatus is true of an export that dropped the status: the outcome is unknown, not pending.
	noStatus bool
	// superseded is true where the apply log shows the object that it wrote destroyed since.
	superseded bool
	author     author
}

// landed reports whether the write may have changed the object.
func (w *write) landed() bool { return w.Outcome != model.Failed || w.Accepted }

// running reports whether Azure had not finished the write when the log was read.
func (w *write) running() bool { return w.Outcome == model.InFlight && !w.noStatus }

func (w *write) describe() string {
	did := " wrote it at "
	if w.Verb == model.VerbDelete {
		did = " deleted it at "
	}
	return cmp.Or(w.Caller, "someone") + did + text.Instant(w.Start)
}

func (w *write) correlation() string { return strings.ToLower(w.CorrelationID) }

// groupWrites folds events, oldest first, into writes by resource. Operation IDs
// do not pair a write's events; correlation ID, verb and order do.
func groupWrites(events []model.Event) map[string][]*write {
	byID := map[string][]*write{}
	for i := range events {
		e := &events[i]
		if e.Verb != model.VerbWrite && e.Verb != model.VerbDelete {
			continue
		}
		key := resid.Key(e.ResourceID)
		w := continued(byID[key], e)
		if w == nil {
			w = &write{Write: model.Write{
				ResourceID: e.ResourceID, Verb: e.Verb, Operation: e.Operation, Outcome: model.InFlight,
				Start: e.At, CorrelationID: e.CorrelationID,
			}, noStatus: e.Status == ""}
			byID[key] = append(byID[key], w)
		}
		w.absorb(e)
	}
	return byID
}

// continued returns the write that an event belongs to, or nil if it opens a new one.
func continued(writes []*write, e *model.Event) *write {
	for i := len(writes) - 1; i >= max(0, len(writes)-8); i-- {
		w := writes[i]
		if w.Verb != e.Verb || !strings.EqualFold(w.CorrelationID, e.CorrelationID) {
			continue
		}
		switch {
		case e.Status == model.EventStarted:
			// Exports with coarse times can sort the opening event after the rest.
			if e.At.Equal(w.Start) {
				return w
			}
		case w.Outcome == model.InFlight || e.Status == model.EventAccepted && e.At.Equal(w.End):
			return w
		case w.Outcome == outcomeOf(e.Status) && i == len(writes)-1:
			// Azure reports some ends twice.
			return w
		}
		return nil
	}
	return nil
}

func outcomeOf(status model.EventStatus) model.Outcome {
	switch status {
	case model.EventSucceeded:
		return model.Completed
	case model.EventFailed:
		return model.Failed
	default:
		return model.InFlight
	}
}

func (w *write) absorb(e *model.Event) {
	w.Caller = cmp.Or(w.Caller, e.Caller, e.ObjectID, e.AppID)
	w.objectID, w.appID = cmp.Or(w.objectID, e.ObjectID), cmp.Or(w.appID, e.AppID)
	w.byPolicy = w.byPolicy || e.ByPolicy
	w.ErrorCode, w.errorMessage = cmp.Or(w.ErrorCode, e.ErrorCode), cmp.Or(w.errorMessage, e.ErrorMessage)
	if e.Status == model.EventAccepted || e.Status == model.EventSucceeded {
		w.Accepted = true
	}
	if outcome := outcomeOf(e.Status); outcome != model.InFlight {
		w.Outcome, w.End = outcome, e.At
	}
}

// inOrder merges two objects' writes, oldest first.
func inOrder(x, y []*write) []*write {
	all := slices.Concat(x, y)
	slices.SortStableFunc(all, func(x, y *write) int { return x.Start.Compare(y.Start) })
	return all
}

// sinceLastDelete returns the writes that belong to the object as it is now.
func sinceLastDelete(writes []*write) []*write {
	for i := len(writes) - 1; i >= 0; i-- {
		if writes[i].Verb == model.VerbDelete && writes[i].landed() {
			return writes[i+1:]
		}
	}
	return writes
}

// firstLanded returns the first write to the object as it is now that Azure did not refuse.
func firstLanded(writes []*write) *write {
	for _, w := range sinceLastDelete(writes) {
		if w.Verb == model.VerbWrite && w.landed() && !w.superseded {
			return w
		}
	}
	return nil
}

// lastByRun returns the run's last write with the verb.
func lastByRun(writes []*write, verb model.Verb) *write {
	for i := len(writes) - 1; i >= 0; i-- {
		if writes[i].ByRun && writes[i].Verb == verb {
			return writes[i]
		}
	}
	return nil
}
