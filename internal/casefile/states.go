package casefile

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"tftriage/internal/model"
)

// addStates tells the state after the failure from the one at the start and from errored.tfstate.
func (l *loader) addStates() {
	byRole := map[string][]*file{}
	for _, f := range l.of(kindState) {
		role := cmp.Or(f.Role, stateRoleByName(f.Path))
		if role != RoleState || !l.outdated(f, role) {
			byRole[role] = append(byRole[role], f)
		}
	}
	now, atStart, errored := l.sortOut(distinct(byRole[RoleState]), len(byRole[RoleErrored]) > 0)
	l.c.State = pickState(RoleState, now)
	if l.c.State != nil && l.c.State.Missing && !now[0].collected() {
		l.gap(model.Gap{
			Source: model.SourceState, File: now[0].Path, Cause: now[0].Path + " is empty, which is read as: no state exists",
			Next: "a `state pull` that fails leaves an empty file too; pull it again if you are not sure",
		})
	}
	l.c.StateAtStart = pickState(RoleStateAtStart, append(byRole[RoleStateAtStart], atStart...))
	l.c.Errored = pickState(RoleErrored, append(byRole[RoleErrored], errored...))
}

// stateRoleByName returns the role that a state's file name suggests. "before" alone means before the recovery, as in the
// usual runbooks.
func stateRoleByName(name string) string {
	switch {
	case named(name, "errored unsaved"):
		return RoleErrored
	case named(name, "start initial preapply prerun"), named(name, "before pre") && named(name, "apply run"), hasExt(name, ".backup"):
		return RoleStateAtStart
	}
	return RoleState
}

// saysCurrent ranks how plainly a file claims to be the state after the failure.
func saysCurrent(f *file) int {
	switch base := strings.ToLower(path.Base(unwrapped(f.Path))); {
	case f.collected():
		return 3
	case base == StateFile, base == "terraform.tfstate":
		return 2
	case base == "state-before.json", named(base, "current now after"):
		return 1
	}
	return 0
}

// distinct drops copies, and states without a stamp if another has one. The file that most clearly claims to be current comes
// first.
func distinct(files []*file) []*file {
	stamped := func(f *file) bool { return f.state.Lineage != "" }
	slices.SortStableFunc(files, func(a, b *file) int {
		return cmp.Or(first(a.collected(), b.collected()), first(stamped(a), stamped(b)), saysCurrent(b)-saysCurrent(a),
			cmp.Compare(b.state.Serial, a.state.Serial))
	})
	var kept []*file
	for _, f := range files {
		if slices.ContainsFunc(kept, func(k *file) bool {
			return k.state.Stamp == f.state.Stamp && len(k.state.Objects) == len(f.state.Objects) || stamped(k) && !stamped(f)
		}) {
			f.Role = RoleSuperseded
		} else {
			kept = append(kept, f)
		}
	}
	return kept
}

// sortOut gives roles to different states whose names all allow them to be the current one.
func (l *loader) sortOut(files []*file, hasErrored bool) (now, atStart, errored []*file) {
	if len(files) < 2 {
		return files, nil, nil
	}
	bySerial := func(a, b *file) int { return cmp.Compare(a.state.Serial, b.state.Serial) }
	sameLineage := func(f *file) bool { return f.state.Lineage != "" && f.state.Lineage == files[0].state.Lineage }
	related := !slices.ContainsFunc(files, func(f *file) bool { return !sameLineage(f) })
	take := func(f *file) []*file {
		files = slices.DeleteFunc(files, func(other *file) bool { return other == f })
		return []*file{f}
	}
	if newest := slices.MaxFunc(files, bySerial); related && !hasErrored && l.stateNotSaved() && saysCurrent(newest) == 0 {
		errored = take(newest)
	}
	// With no saved plan to tell, the older of two unnamed states is the one at the start.
	oldest := slices.MinFunc(files, bySerial)
	if i := slices.IndexFunc(files, l.wasPlannedOn); len(files) > 1 && i >= 0 && saysCurrent(files[i]) < 2 {
		atStart = take(files[i])
	} else if len(files) > 1 && related && l.plannedOn() == nil && saysCurrent(oldest) < 2 && oldest.state.Serial < files[0].state.Serial {
		atStart = take(oldest)
	}
	best := files[0]
	for _, f := range files[1:] {
		switch {
		case sameLineage(f) && f.state.Serial < best.state.Serial:
			f.Role = RoleSuperseded
		case saysCurrent(f) == saysCurrent(best):
			l.undecided(model.SourceState, files, "which is the state after the failure", "name that one "+StateFile+", and move the others out of the case")
			return nil, atStart, errored
		default:
			l.rivalState(best, f, sameLineage(f))
		}
	}
	return files[:1], atStart, errored
}

func (l *loader) rivalState(current, other *file, sameLineage bool) {
	other.Role = RoleUnusable
	g := model.Gap{Source: model.SourceState, File: other.Path, Next: "move it out of the case, or pull the state again as " + StateFile}
	g.Cause = fmt.Sprintf("%s is another state than %s, and was not used", other.Path, current.Path)
	if sameLineage {
		g.Cause, g.Damaged = fmt.Sprintf("%s has serial %d, so the state was written after %s (serial %d) was taken",
			other.Path, other.state.Serial, current.Path, current.state.Serial), true
	}
	l.gap(g)
}

func (l *loader) plannedOn() *model.Stamp {
	if l.c.Plan == nil || l.c.Plan.Saved == nil {
		return nil
	}
	return &l.c.Plan.Saved.Stamp
}

func (l *loader) wasPlannedOn(f *file) bool {
	stamp := l.plannedOn()
	// A first plan has no lineage, and was made on a state with nothing in it.
	return stamp != nil && (*stamp == f.state.Stamp || stamp.Lineage == "" && len(f.state.Objects) == 0)
}

func (l *loader) stateNotSaved() bool {
	return l.c.Log != nil && slices.ContainsFunc(l.c.Log.Failures, func(f model.Failure) bool { return f.Cause == model.CauseStateNotSaved })
}

// pickState gives the role to the first file.
func pickState(role string, files []*file) *model.State {
	if len(files) == 0 {
		return nil
	}
	for _, f := range files {
		f.Role = RoleSuperseded
	}
	files[0].Role = role
	return files[0].state
}
