package triage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tftriage/internal/model"
)

// findOtherWriter says what shows that someone else holds the state, or has written it.
func (a *analysis) findOtherWriter() []string {
	var found []string
	if a.lock == lockOfOther {
		found = append(found, "the state is held by "+describeLock(a.c.Lock)+", which is not this run's")
	}
	state := a.c.State
	if state == nil || len(a.wrongContext) > 0 {
		return found
	}
	if col := a.c.Collection; col != nil && col.StateAtEnd != nil && *col.StateAtEnd != state.Stamp {
		found = append(found, fmt.Sprintf("the state moved from serial %d to %d while the evidence was collected", state.Serial, col.StateAtEnd.Serial))
	}
	want, source := a.expected()
	if want.Lineage != "" && want.Lineage == state.Lineage {
		if state.Serial < want.Serial {
			return append(found, fmt.Sprintf("the state's serial is %d, below the %d of %s: an older state was put back", state.Serial, want.Serial, source))
		}
		if state.Serial == want.Serial && a.c.StateAtStart == nil {
			return found
		}
	}
	if !a.hasState() || a.c.Plan == nil {
		return found
	}
	return append(found, few(a.unplannedChanges())...)
}

// unplannedChanges returns where the state changed and the run cannot have changed it.
func (a *analysis) unplannedChanges() []string {
	var atStart map[model.Slot]*model.Object
	if start := a.c.StateAtStart; start != nil && !start.Encrypted {
		atStart = make(map[model.Slot]*model.Object, len(start.Objects))
		for i, o := range start.Objects {
			atStart[o.Slot] = &start.Objects[i]
		}
	}
	gone := map[model.Slot]bool{}
	for _, ch := range a.c.Plan.Drift {
		gone[ch.Slot] = ch.Action == model.Delete
	}
	var found []string
	for _, s := range a.subjects {
		if what := a.unplannedChange(s, atStart[model.Slot{Address: cmp.Or(s.MovedFrom, s.Address), Deposed: s.Deposed}], gone); what != "" {
			found = append(found, s.Label()+" "+what)
			s.note("the state changed here, and not by this run: it " + what)
		}
	}
	return found
}

func (a *analysis) unplannedChange(s *subject, atStart *model.Object, gone map[model.Slot]bool) string {
	switch {
	case s.change == nil:
		known := atStart != nil || gone[s.Slot] || a.c.Plan.Partial && a.c.StateAtStart == nil
		if s.object != nil && s.Deposed == "" && !known && !a.approvedToGo(s) {
			return "was added to the state, and the approved plan does not have it"
		}
	case s.change.ImportID != "" || s.Action == model.Forget:
	case s.object == nil:
		if !s.Action.Creates() && s.Action != model.Delete {
			return "was removed from the state, which the approved plan did not do"
		}
	case s.Action == model.NoOp:
		if atStart != nil && atStart.Attrs.Same(s.object.Attrs) {
			return ""
		}
		// A run that saved nothing leaves the values from before the plan's refresh.
		names := slices.DeleteFunc(s.meaningful(s.change.Before, s.object.Attrs), func(name string) bool {
			return atStart != nil && atStart.Attrs.Get(name).Same(s.object.Attrs.Get(name)) || a.driftedAtPlan(s, name)
		})
		if len(names) > 0 {
			return "changed in the state (" + strings.Join(few(names), ", ") + "), where the approved plan left it alone"
		}
	case s.Action == model.Create && !gone[s.Slot] && a.logEnded() && len(a.c.Earlier) == 0 && !s.touched() && len(s.ops)+len(a.c.Log.Failures) > 0:
		return "is in the state, though no attempt in the log created it"
	}
	return ""
}

// approvedToGo reports whether the object is one that the approved plan destroys, moved aside by hand.
func (a *analysis) approvedToGo(s *subject) bool {
	if a.doomed == nil {
		a.doomed = map[string]bool{}
		for _, other := range a.subjects {
			if other.change != nil && other.Action.Destroys() {
				a.doomed[strings.ToLower(other.change.Before.Get("id").Text())] = true
			}
		}
	}
	return s.StateID != "" && a.doomed[strings.ToLower(s.StateID)]
}

// driftedAtPlan reports whether the state's value is the one from before the approved plan's refresh.
func (a *analysis) driftedAtPlan(s *subject, name string) bool {
	if a.planDrift == nil {
		a.planDrift = map[model.Slot]model.Value{}
		for _, ch := range a.c.Plan.Drift {
			a.planDrift[ch.Slot] = ch.Before
		}
	}
	before, ok := a.planDrift[s.Slot]
	return ok && before.Get(name).Same(s.object.Attrs.Get(name))
}

// writerGate asks whether anything may still write the state.
func (a *analysis) writerGate() model.Gate {
	f := findings{failures: slices.Clone(a.otherWriter)}
	const confirm = "confirm that the lock's job has ended, and record that"
	switch a.lock {
	case lockUnread:
		if st := a.jobDead(); st != nil {
			f.pass("%s", stated(st))
		}
		f.doubt("read the state's lock", "the lock was not read, so a running apply is not ruled out")
	case lockFree:
		if st := a.statedUnlocked(); st != nil {
			f.pass("the lock was not read; it is free, by %s", stated(st))
		} else {
			f.pass("the state's lock is free")
		}
	case lockOfRun:
		f.doubt(confirm, "the state is held by the run's own %s; a lock does not show that its job is dead", describeLock(a.c.Lock))
	case lockUnattributed:
		f.doubt(confirm, "the state is held by %s, and nothing shows whose it is", describeLock(a.c.Lock))
	case lockOfDeadJob:
		f.pass("the job behind %s is dead, by %s", describeLock(a.c.Lock), stated(a.jobDead()))
	case lockOfOther:
	}
	switch col := a.c.Collection; {
	case a.c.State == nil:
		f.doubt("get the state", "without the state, a write by someone else would not show")
	case col != nil && col.StateAtEnd != nil:
		f.pass("the serial stayed at %d during the collection", a.c.State.Serial)
	case col != nil && a.statedUnlocked() == nil:
		f.doubt("collect again", "the state was not read again at the end of the collection")
	}
	if a.hasState() && a.c.Plan != nil && len(a.wrongContext) == 0 {
		f.pass("the state changed only where the approved plan did")
	}
	return f.gate(model.GateWriter)
}

// errored returns errored.tfstate, unless it is of another state or older than the run.
func (a *analysis) errored() *model.State {
	errored := a.c.Errored
	if want, _ := a.expected(); errored != nil && want.Lineage != "" && (errored.Lineage != want.Lineage || errored.Serial < want.Serial) {
		return nil
	}
	return errored
}

// unsaved reports whether errored.tfstate holds work that the stored state lacks.
func (a *analysis) unsaved() bool {
	errored, state := a.errored(), a.c.State
	if errored == nil {
		return false
	}
	if state == nil || state.Lineage == "" {
		return true
	}
	if errored.Lineage != state.Lineage || errored.Serial != state.Serial {
		return errored.Lineage == state.Lineage && errored.Serial > state.Serial
	}
	return !slices.EqualFunc(errored.Objects, state.Objects, func(x, y model.Object) bool { return x.Slot == y.Slot && x.Attrs.Same(y.Attrs) })
}

// unsavedElsewhere reports whether the log tells of an errored.tfstate that the case lacks and the state still needs.
func (a *analysis) unsavedElsewhere() bool {
	if a.errored() != nil || a.runFailure(model.CauseStateNotSaved) == nil || a.statement(model.CauseFixed, "") != nil {
		return false
	}
	return !a.hasState() || slices.ContainsFunc(a.subjects, func(s *subject) bool {
		return s.touched() && s.Class != model.ClassConverged && s.Class != model.ClassPending
	})
}
