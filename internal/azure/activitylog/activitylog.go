// Package activitylog reads the Azure Activity Log in every shape that its
// APIs and tools export.
package activitylog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tftriage/internal/azure/export"
	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// By default, az and PowerShell stop after these numbers of events, and do not say that they did.
const (
	azDefault         = 50
	powerShellDefault = 1000
)

const exportAgain = "export it again with: az monitor activity-log list --start-time START --end-time NOW --max-events 10000 --output json"

// IsEvent reports whether a row of an export is an event.
func IsEvent(object model.Value) bool {
	r := readRow(object)
	timed := r[fTime] != "" || r[fLocalTime] != ""
	return timed && (r[fCorrelation] != "" || isOperation(r.text(fOperation)) || r[fResource] != "" && r[fOperation] != "") ||
		isOperation(r.text(fOperation)) && r[fResource] != ""
}

// Parse reads a decoded text that holds events, in any shape.
func Parse(text string) (*model.ActivityLog, error) {
	e, err := export.Parse(text)
	if err != nil {
		return nil, err
	}
	return FromExport(e, time.Time{})
}

// FromExport reads an export's events. A date whose day and month could be swapped
// is settled by the other rows, or else by near: the time of the run, if known.
func FromExport(e *export.Export, near time.Time) (*model.ActivityLog, error) {
	if len(e.Errors) > 0 && len(e.Rows) == 0 {
		return nil, e.Errors[0].Err()
	}
	log := &model.ActivityLog{Events: make([]model.Event, 0, len(e.Rows)), Incomplete: cutShort(e), Correlations: e.Correlations}
	order, unplaced := textio.UnknownOrder, 0
	for i, object := range e.Rows {
		r := readRow(object)
		at, err := r.time(order)
		if errors.Is(err, textio.ErrAmbiguousDate) {
			order = dateOrder(e.Rows, near)
			at, err = r.time(order)
		}
		if err != nil {
			return nil, usererr.New(exportAgain, "the time of event %d %w", i+1, err)
		}
		event := r.event()
		if event.At = at; event.ResourceID != "" {
			log.Events = append(log.Events, event)
		} else if event.Verb != model.VerbAction && event.Verb != model.VerbPolicy {
			unplaced++
		}
	}
	if unplaced > 0 && len(log.Events) == 0 {
		return nil, usererr.New(exportAgain, "its events do not give the full ID of their resource")
	} else if unplaced > 0 {
		log.Incomplete = cmp.Or(log.Incomplete, fmt.Sprintf("%d of its events name no resource", unplaced))
	}
	// Azure lists the newest first, and the order is all that separates events of one second.
	if n := len(log.Events); n > 1 && log.Events[0].At.After(log.Events[n-1].At) {
		slices.Reverse(log.Events)
	}
	log.Events = inOrder(log.Events)
	if log.Incomplete == "" && !e.Own && hasOnlyEnds(log.Events) {
		log.Incomplete = onlyEnds
	}
	return log, nil
}

const onlyEnds = "the export has only Succeeded and Failed events, so it hides the writes that are still running"

// hasOnlyEnds reports whether events were filtered by status. Azure logs a Started event for every write.
func hasOnlyEnds(events []model.Event) bool {
	writes := slices.ContainsFunc(events, func(e model.Event) bool { return e.Verb == model.VerbWrite || e.Verb == model.VerbDelete })
	return writes && !slices.ContainsFunc(events, func(e model.Event) bool { return e.Status == model.EventStarted || e.Status == "" })
}

func cutShort(e *export.Export) string {
	switch {
	case e.More:
		return "the export has a next page, which was not saved"
	case len(e.Errors) > 0:
		return "a part of the export is an error from Azure"
	case slices.Contains(e.Uncounted, azDefault):
		return "the export has exactly 50 events, where az stops unless given --max-events, so it is probably cut short"
	case slices.Contains(e.Uncounted, powerShellDefault):
		return "the export has exactly 1,000 events, where PowerShell stops unless given -MaxRecord, so it is probably cut short"
	}
	return ""
}

func (r *row) time(order textio.DateOrder) (time.Time, error) {
	switch {
	case r[fTime] != "":
		return textio.Time(r.text(fTime), order)
	case r[fLocalTime] != "":
		return time.Time{}, errors.New("is local, and the export does not say of which zone")
	}
	return time.Time{}, errors.New("is missing")
}

// dateOrder decides whether the rows put the day or the month first. It looks for a date that can be read only one way, or for
// one that only one reading puts within a week of near. The two readings of a date are always at least 27 days apart.
func dateOrder(rows []model.Value, near time.Time) textio.DateOrder {
	const week = 7 * 24 * time.Hour
	found := textio.UnknownOrder
	for _, object := range rows {
		r := readRow(object)
		if order := textio.OrderOf(r.text(fTime)); order != textio.UnknownOrder {
			return order
		}
		monthFirst, _ := r.time(textio.MonthFirst)
		dayFirst, _ := r.time(textio.DayFirst)
		switch {
		case monthFirst.Equal(dayFirst):
		case monthFirst.Sub(near).Abs() < week:
			found = textio.MonthFirst
		case dayFirst.Sub(near).Abs() < week:
			found = textio.DayFirst
		}
	}
	return found
}

// Merge joins logs, and returns nil for none. The result is incomplete if one
// of them is, unless a complete one holds all of that one's events.
func Merge(logs ...*model.ActivityLog) *model.ActivityLog {
	if len(logs) == 0 {
		return nil
	} else if len(logs) == 1 {
		return logs[0]
	}
	merged := &model.ActivityLog{}
	for _, log := range logs {
		merged.Events = append(merged.Events, log.Events...)
		merged.Correlations = append(merged.Correlations, log.Correlations...)
		covers := func(other *model.ActivityLog) bool {
			return (other.Incomplete == "" || other.Incomplete == onlyEnds) && len(log.Events) > 0 && len(other.Events) > len(log.Events) &&
				len(inOrder(slices.Concat(other.Events, log.Events))) == len(other.Events)
		}
		// Each export may be filtered to one status, and together they may still be whole. That is checked below.
		if log.Incomplete != "" && log.Incomplete != onlyEnds && !slices.ContainsFunc(logs, covers) {
			merged.Incomplete = cmp.Or(merged.Incomplete, log.Incomplete)
		}
	}
	merged.Events = inOrder(merged.Events)
	if merged.Incomplete == "" && hasOnlyEnds(merged.Events) {
		merged.Incomplete = onlyEnds
	}
	return merged
}

// inOrder sorts events and merges the copies of each into one, with every field that any copy has.
func inOrder(events []model.Event) []model.Event {
	// Exports keep different fractions of a second, but none rounds.
	type identity struct {
		milli                 int64
		resource, correlation string
		verb                  model.Verb
		status                model.EventStatus
	}
	slices.SortStableFunc(events, func(a, b model.Event) int {
		return cmp.Or(a.At.Compare(b.At), stage(a.Status)-stage(b.Status))
	})
	kept, seen := events[:0], map[identity]int{}
	for i, e := range events {
		milli := e.At.UnixMilli()
		alone := (len(kept) == 0 || kept[len(kept)-1].At.UnixMilli() != milli) && (i+1 == len(events) || events[i+1].At.UnixMilli() != milli)
		if !alone {
			id := identity{milli, strings.ToLower(e.ResourceID), strings.ToLower(e.CorrelationID), e.Verb, e.Status}
			if at, ok := seen[id]; ok && agree(kept[at], e) {
				complete(&kept[at], e)
				continue
			}
			seen[id] = len(kept)
		}
		kept = append(kept, e)
	}
	return kept
}

func stage(s model.EventStatus) int {
	return slices.Index([]model.EventStatus{model.EventAccepted, model.EventFailed, model.EventSucceeded}, s)
}

// agree reports whether two records with the same time can be the same event. Without a correlation ID, their callers must
// match.
func agree(a, b model.Event) bool {
	return (a.CorrelationID != "" || strings.EqualFold(a.Caller, b.Caller)) &&
		(!isOperation(a.Operation) || !isOperation(b.Operation) || strings.EqualFold(a.Operation, b.Operation))
}

func complete(e *model.Event, from model.Event) {
	if !isOperation(e.Operation) && isOperation(from.Operation) {
		e.Operation, e.Caller = from.Operation, cmp.Or(from.Caller, e.Caller)
	}
	e.SubStatus, e.Caller = cmp.Or(e.SubStatus, from.SubStatus), cmp.Or(e.Caller, from.Caller)
	e.ObjectID, e.AppID = cmp.Or(e.ObjectID, from.ObjectID), cmp.Or(e.AppID, from.AppID)
	e.ErrorCode, e.ErrorMessage = cmp.Or(e.ErrorCode, from.ErrorCode), cmp.Or(e.ErrorMessage, from.ErrorMessage)
	e.ByPolicy = e.ByPolicy || from.ByPolicy
	if !slices.Equal(e.Private, from.Private) {
		e.Private = slices.Concat(e.Private, from.Private)
	}
}
