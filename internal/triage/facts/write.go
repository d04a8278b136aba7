package facts

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"tftriage/internal/catalog/cause"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// Write is one operation in Azure, put together from its events.
type Write struct {
	model.Write
	ObjectID, AppID string
	ByPolicy        bool
	Author          Author

	errorMessage string
	// noStatus is true of an export that dropped the status. The outcome is then unknown, not pending.
	noStatus bool
	// superseded is true where the apply log shows that the object it wrote was destroyed since.
	superseded bool
}

// Landed reports whether the write may have changed the object.
func (w *Write) Landed() bool { return w.Outcome != model.Failed || w.Accepted }

// Removes reports whether the write is a delete that has not failed.
func (w *Write) Removes() bool { return w.Verb == model.VerbDelete && w.Outcome != model.Failed }

// Running reports whether Azure had not finished the write when the Activity Log was read.
func (w *Write) Running() bool { return w.Outcome == model.InFlight && !w.noStatus }

// failure returns the error with which the write ended.
func (w *Write) failure() *model.Failure {
	f := &model.Failure{Cause: cause.FromAzure(w.ErrorCode, w.errorMessage), Stage: model.Refused, AzureCode: w.ErrorCode, Message: w.errorMessage, At: w.End}
	if w.Accepted {
		f.Stage = model.Accepted
	}
	return f
}

// Names returns every spelling of the caller.
func (w *Write) Names() []string { return []string{w.Caller, w.ObjectID, w.AppID} }

func (w *Write) correlation() string { return strings.ToLower(w.CorrelationID) }

// WritesTo returns everyone's writes to an Azure object, oldest first.
func (r *Run) WritesTo(azureID string) []*Write {
	if azureID == "" || len(r.azure.writes) == 0 {
		return nil
	}
	return r.azure.writes[resid.Key(azureID)]
}

// AllWrites returns every write in the Activity Log, by resource and then oldest first.
func (r *Run) AllWrites() []*Write { return r.azure.all }

// WritesWithOld returns the writes to an object, and to the one that it replaces.
func (r *Run) WritesWithOld(o *Object) []*Write {
	if o.Old.AzureID == "" || resid.Key(o.Old.AzureID) == resid.Key(o.Target.AzureID) {
		return o.Writes.value
	}
	return inOrder(r.WritesTo(o.Old.AzureID), o.Writes.value)
}

// groupWrites folds events, oldest first, into writes by resource. Operation IDs
// do not pair a write's events. The correlation ID, the verb and the order do.
func groupWrites(events []model.Event) (byID map[string][]*Write, all []*Write) {
	byID = map[string][]*Write{}
	for i := range events {
		e := &events[i]
		if e.Verb != model.VerbWrite && e.Verb != model.VerbDelete {
			continue
		}
		key := resid.Key(e.ResourceID)
		w := continued(byID[key], e)
		if w == nil {
			w = &Write{noStatus: e.Status == "", Write: model.Write{
				ResourceID: e.ResourceID, Verb: e.Verb, Operation: e.Operation, Outcome: model.InFlight,
				Start: e.At, CorrelationID: e.CorrelationID,
			}}
			byID[key] = append(byID[key], w)
		}
		w.absorb(e)
	}
	for _, key := range slices.Sorted(maps.Keys(byID)) {
		all = append(all, byID[key]...)
	}
	return byID, all
}

// continued returns the write that an event belongs to, or nil if the event opens a new one.
func continued(writes []*Write, e *model.Event) *Write {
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

func (w *Write) absorb(e *model.Event) {
	w.Caller = cmp.Or(w.Caller, e.Caller, e.ObjectID, e.AppID)
	w.ObjectID, w.AppID = cmp.Or(w.ObjectID, e.ObjectID), cmp.Or(w.AppID, e.AppID)
	w.ByPolicy = w.ByPolicy || e.ByPolicy
	w.ErrorCode, w.errorMessage = cmp.Or(w.ErrorCode, e.ErrorCode), cmp.Or(w.errorMessage, e.ErrorMessage)
	w.Accepted = w.Accepted || e.Status == model.EventAccepted || e.Status == model.EventSucceeded
	if outcome := outcomeOf(e.Status); outcome != model.InFlight {
		w.Outcome, w.End = outcome, e.At
	}
}

// inOrder merges two objects' writes, oldest first.
func inOrder(x, y []*Write) []*Write {
	return slices.SortedStableFunc(slices.Values(slices.Concat(x, y)), func(x, y *Write) int { return x.Start.Compare(y.Start) })
}

// LastWrite returns the last of the writes that passes a test, or nil.
func LastWrite(writes []*Write, test func(*Write) bool) *Write {
	for _, w := range slices.Backward(writes) {
		if test(w) {
			return w
		}
	}
	return nil
}

func lastByRun(writes []*Write, verb model.Verb) *Write {
	return LastWrite(writes, func(w *Write) bool { return w.ByRun && w.Verb == verb })
}

// LastByRun returns the run's last write or delete of the object, or nil.
func (o *Object) LastByRun(verb model.Verb) *Write { return lastByRun(o.Writes.value, verb) }

// LatestWrite returns anyone's last write to the object, or nil.
func (o *Object) LatestWrite() *Write {
	return LastWrite(o.Writes.value, func(*Write) bool { return true })
}

// CurrentWrites returns the writes to the object as it is now: those since its last deletion.
func (o *Object) CurrentWrites() []*Write { return sinceDeleted(o.Writes.value) }

func sinceDeleted(writes []*Write) []*Write {
	for i, w := range slices.Backward(writes) {
		if w.Removes() {
			return writes[i+1:]
		}
	}
	return writes
}

// FirstWrite returns the first write to the object as it is now that Azure did not refuse, or nil.
func (o *Object) FirstWrite() *Write { return firstWrite(o.Writes.value) }

func firstWrite(writes []*Write) *Write {
	for _, w := range sinceDeleted(writes) {
		if w.Verb == model.VerbWrite && w.Landed() && !w.superseded {
			return w
		}
	}
	return nil
}
