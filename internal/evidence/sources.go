package evidence

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"tftriage/internal/azure/activitylog"
	"tftriage/internal/azure/inventory"
	"tftriage/internal/model"
	"tftriage/internal/runcontext"
	"tftriage/internal/terraform/applylog"
	"tftriage/internal/usererr"
)

func began(c *model.Context) time.Time { return cmp.Or(c.StartedAt, c.FrozenAt, c.FailedAt) }

// addContexts makes the latest attempt's context the case's. One with a bad value still gives its others.
func (l *loader) addContexts() {
	var files []*file
	for _, f := range l.files {
		if f.context != nil {
			files = append(files, f)
		}
	}
	// Collect's own context leads, since it knows which attempt it was collected for.
	rank := func(f *file) int { return slices.Index([]string{RoleEarlierContext, "", RoleContext}, f.Role) }
	slices.SortStableFunc(files, func(a, b *file) int {
		return cmp.Or(rank(b)-rank(a), began(b.context).Compare(began(a.context)), int(usualKind(b.Path)-usualKind(a.Path)))
	})
	for _, f := range files {
		at, current := began(f.context), began(&l.c.Context)
		switch {
		case f.Role == RoleEarlierContext, f.Role == "" && !at.IsZero() && at.Before(current) && !sameAttempt(f.context, &l.c.Context):
			f.Role = RoleEarlierContext
			l.c.Earlier = slices.Insert(l.c.Earlier, 0, *f.context)
		case f.Role == RoleContext:
			l.c.Context = *f.context
		case !current.IsZero() && at.After(current) && !sameAttempt(f.context, &l.c.Context):
			f.context, f.err = nil, usererr.New("collect again for that attempt", "it describes a later attempt than the one that was collected")
		default:
			f.Role = RoleContext
			runcontext.Fill(&l.c.Context, *f.context, f.Path)
		}
	}
}

// sameAttempt reports whether two contexts are known to describe one attempt.
// Attempts can share a pipeline run and a correlation ID, but not a freeze or a failure.
func sameAttempt(a, b *model.Context) bool {
	return !a.FrozenAt.IsZero() && a.FrozenAt.Equal(b.FrozenAt) || !a.FailedAt.IsZero() && a.FailedAt.Equal(b.FailedAt)
}

// addLogs joins the logs in order of time, or where one has no times, by what their names say.
func (l *loader) addLogs() {
	var files []*file
	for _, f := range l.of(kindLog) {
		if f.Role = RoleLog; slices.ContainsFunc(files, func(other *file) bool { return reflect.DeepEqual(other.log, f.log) }) {
			f.Role = RoleSuperseded
		} else {
			files = append(files, f)
		}
	}
	timed := !slices.ContainsFunc(files, func(f *file) bool { return f.log.Start.IsZero() })
	slices.SortStableFunc(files, func(a, b *file) int {
		if timed {
			return a.log.Start.Compare(b.log.Start)
		}
		return cmp.Or(logOrder(a)-logOrder(b), attemptNumber(a)-attemptNumber(b))
	})
	var logs []*model.ApplyLog
	for _, f := range files {
		logs = append(logs, f.log)
	}
	if len(logs) == 1 {
		l.c.Log = logs[0]
	} else if len(logs) > 1 {
		l.c.Log = applylog.Join(logs...)
	}
}

func logOrder(f *file) int {
	switch {
	case f.collected():
		return 3
	case named(f.Path, "first earlier previous original old"):
		return 0
	case named(f.Path, "retry rerun second last latest"):
		return 4
	case usualKind(f.Path) == kindLog:
		return 2
	}
	return 1
}

// attemptNumber returns the last number in the name of a file that a person added.
func attemptNumber(f *file) int {
	digits := strings.FieldsFunc(path.Base(f.Path), func(r rune) bool { return r < '0' || r > '9' })
	if f.collected() || len(digits) == 0 {
		return 0
	}
	n, _ := strconv.Atoi(digits[len(digits)-1])
	return n
}

// current returns the files of a kind that are not outdated, and gives them its role.
func (l *loader) current(k kind) []*file {
	files := slices.DeleteFunc(l.of(k), func(f *file) bool { return l.outdated(f, k.role()) })
	for _, f := range files {
		f.Role = k.role()
	}
	return files
}

// addLock prefers a held lock where files disagree, since that never leads to a false "safe".
func (l *loader) addLock() {
	var best *file
	for _, f := range l.current(kindLock) {
		if best == nil || f.lock.Held && (!best.lock.Held || f.lock.Created.After(best.lock.Created)) {
			best, f = f, best
		}
		if f != nil {
			f.Role = RoleSuperseded
		}
	}
	if best != nil {
		l.c.Lock = best.lock
	}
}

func (l *loader) addActivity() {
	var logs []*model.ActivityLog
	// only holds the status that each file was filtered to, or "".
	var only []model.EventStatus
	for _, f := range l.current(kindActivity) {
		if f.undated != nil {
			var err error
			if f.activity, err = activitylog.FromExport(f.undated, began(&l.c.Context)); err != nil {
				l.unusable(f, err)
				continue
			}
		}
		if attempt := l.attempts[model.SourceActivity]; f.collected() && f.round < attempt.Number {
			f.activity.Incomplete = fmt.Sprintf("it is from round %d, and round %d has not got it again", f.round, attempt.Number)
		}
		logs, only = append(logs, f.activity), append(only, applyNamedStatus(f))
	}
	l.c.Activity = activitylog.Merge(logs...)
	if only = slices.Compact(only); len(only) == 1 && only[0] != "" {
		l.c.Activity.Incomplete = cmp.Or(l.c.Activity.Incomplete, fmt.Sprintf("the export holds only the events with the status %s", only[0]))
	}
}

// applyNamedStatus handles an export that was filtered to one status, which
// its events may no longer show and its name does. It returns that status.
func applyNamedStatus(f *file) model.EventStatus {
	// "failed" can be about the run, as in failed-apply-activity.json, so the word must come last.
	words := wordPattern().FindAllString(strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path)), -1)
	if len(words) > 1 && named(words[len(words)-1], "writes events") {
		words = words[:len(words)-1]
	}
	if len(words) == 0 || named(f.Path, "apply run job") {
		return ""
	}
	status := activitylog.Status(words[len(words)-1])
	if status == "" || slices.ContainsFunc(f.activity.Events, func(e model.Event) bool { return e.Status != "" && e.Status != status }) {
		return ""
	}
	for i := range f.activity.Events {
		f.activity.Events[i].Status = status
	}
	return status
}

func (l *loader) addReality() {
	var snapshots []*inventory.Snapshot
	for _, f := range l.current(kindResources) {
		snapshots = append(snapshots, f.snapshot)
	}
	l.c.Reality = inventory.Reality(l.c.Context.Subscription, snapshots...)
}

func (l *loader) addRest() {
	for _, f := range l.current(kindHealth) {
		l.c.Health = cmp.Or(l.c.Health, &model.Health{})
		l.c.Health.Signals = append(l.c.Health.Signals, f.health.Signals...)
	}
	for _, f := range l.of(kindCollection) {
		if f.collected() {
			l.c.Collection = f.collection
		}
	}
	records := l.current(kindRecord)
	slices.SortStableFunc(records, func(a, b *file) int { return cmp.Compare(a.Path, b.Path) })
	for _, f := range records {
		f.record.addTo(l.c)
	}
}
