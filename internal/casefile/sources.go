package casefile

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"tftriage/internal/azure/activitylog"
	"tftriage/internal/azure/inventory"
	"tftriage/internal/model"
)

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

// applyNamedStatus handles an export that was filtered to one status, where only the file's name still shows that status. It
// returns the status.
func applyNamedStatus(f *file) model.EventStatus {
	// "failed" can be about the run, as in failed-apply-activity.json, so the word must come last.
	name := path.Base(unwrapped(f.Path))
	words := wordPattern().FindAllString(strings.TrimSuffix(name, path.Ext(name)), -1)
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
	for _, f := range l.of(kindVersions) {
		// An older list lacks whatever was written between the two reads of the state.
		if attempt := l.attempts[model.SourceState]; attempt != nil && f.round < attempt.Number {
			f.Role = RoleSuperseded
		} else {
			f.Role, l.c.Versions = RoleVersions, f.versions
		}
	}
	records := l.current(kindRecord)
	slices.SortStableFunc(records, func(a, b *file) int { return cmp.Compare(a.Path, b.Path) })
	for _, f := range records {
		f.record.addTo(l.c)
		if round := l.attempts[model.SourceContext]; f.record.ApplyIn != "" && (round == nil || !f.At.Before(round.StartedAt)) {
			l.c.Context.ApplyIn = f.record.ApplyIn
		}
	}
}
