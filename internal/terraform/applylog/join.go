package applylog

import (
	"cmp"
	"slices"

	"tftriage/internal/model"
)

// Join returns several logs as consecutive attempts, in the order given. A log
// in which no apply starts adds only its plan, if the first apply prints none and keeps to it.
func Join(logs ...*model.ApplyLog) *model.ApplyLog {
	var all *model.ApplyLog
	for _, l := range logs {
		if l == nil {
			continue
		}
		if all == nil {
			all = &model.ApplyLog{}
		}
		all.Tool, all.Version = cmp.Or(l.Tool, all.Tool), cmp.Or(l.Version, all.Version)
		repeats := isCopy(l, all)
		if len(all.Operations) == 0 || repeats && all.Plan == nil && all.Attempts == l.Attempts {
			joinStart(all, l)
		}
		if l.Attempts == 0 || repeats {
			continue
		}
		all.Invocations = append(all.Invocations, l.Invocations...)
		for _, o := range l.Operations {
			o.Attempt += all.Attempts
			all.Operations = append(all.Operations, o)
		}
		for _, f := range l.Failures {
			f.Attempt += all.Attempts
			all.Failures = append(all.Failures, f)
		}
		widen(all, l.Start, l.End)
		all.Imported = append(all.Imported, l.Imported...)
		all.Attempts += l.Attempts
		all.Unfinished += l.Unfinished
		all.Omitted += l.Omitted
		all.Ended, all.Succeeded = l.Ended && all.Omitted == 0, l.Succeeded
	}
	return all
}

// isCopy reports whether a log only repeats what is known, as a step's log repeats its job's.
// A retry does the same things too, but not at the same moments.
func isCopy(l, known *model.ApplyLog) bool {
	type event struct {
		model.Slot
		what    string
		instant int64
	}
	events := func(l *model.ApplyLog) []event {
		var all []event
		for _, o := range l.Operations {
			all = append(all, event{o.Slot, string(o.Action) + string(o.Outcome), o.Start.Unix()})
		}
		for _, f := range l.Failures {
			all = append(all, event{f.Slot, string(f.Cause), f.At.Unix()})
		}
		return all
	}
	seen := map[event]bool{}
	for _, e := range events(known) {
		seen[e] = e.instant > 0
	}
	own := events(l)
	return len(own) > 0 && !slices.ContainsFunc(own, func(e event) bool { return !seen[e] })
}

// joinStart takes the plan, the mode and the settings from the next log, while no operation has started.
func joinStart(all, next *model.ApplyLog) {
	if all.Plan != nil && next.Plan == nil && len(next.Refreshed)+len(next.Applies) == 0 &&
		!slices.ContainsFunc(next.Operations, lacksOperation(all.Plan)) {
		all.Settings = withPlanned(next.Settings, all.Settings)
		return
	}
	all.Plan, all.Mode, all.Refreshed, all.Settings = next.Plan, next.Mode, next.Refreshed, next.Settings
}
