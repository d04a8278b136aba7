package triage

import (
	"cmp"
	"strings"

	"tftriage/internal/model"
)

// gatherSubjects makes one subject for each object that any source names.
func (a *analysis) gatherSubjects() {
	size := 0
	if a.c.Plan != nil {
		size = len(a.c.Plan.Changes)
	}
	a.bySlot = make(map[model.Slot]*subject, size)
	movedTo := a.gatherPlans()
	if a.hasState() {
		for i := range a.c.State.Objects {
			a.gatherObject(&a.c.State.Objects[i], movedTo)
		}
	}
	a.gatherDrift(movedTo)
	a.gatherLog()
	for _, s := range a.subjects {
		a.describe(s)
	}
}

func (a *analysis) hasState() bool { return a.c.State != nil && !a.c.State.Encrypted }

func (a *analysis) subjectAt(slot model.Slot) *subject {
	s := a.bySlot[slot]
	if s == nil {
		s = &subject{Row: model.Row{Slot: slot}}
		a.bySlot[slot] = s
		a.subjects = append(a.subjects, s)
	}
	return s
}

// gatherPlans returns the new address of each one that a moved block renames.
func (a *analysis) gatherPlans() map[model.Address]model.Address {
	movedTo := map[model.Address]model.Address{}
	for _, p := range []*model.Plan{a.c.Plan, a.freshPlan()} {
		if p == nil {
			continue
		}
		for i := range p.Changes {
			ch := &p.Changes[i]
			s := a.subjectAt(ch.Slot)
			if p == a.c.Plan {
				s.change = ch
			} else {
				s.fresh, s.refreshed = ch, !ch.Before.IsNull() && ch.ImportID == ""
			}
			if ch.MovedFrom != "" {
				s.MovedFrom, movedTo[ch.MovedFrom] = ch.MovedFrom, ch.Address
			}
		}
	}
	return movedTo
}

func (a *analysis) gatherObject(o *model.Object, movedTo map[model.Address]model.Address) {
	slot := o.Slot
	// The old address may hold a new object by now; only the moved one follows the block.
	if to, ok := movedTo[slot.Address]; ok {
		moved := a.bySlot[model.Slot{Address: to, Deposed: slot.Deposed}]
		if a.bySlot[slot] == nil || moved != nil && strings.EqualFold(cmp.Or(moved.change, moved.fresh).Before.Get("id").Text(), o.ID) {
			slot.Address = to
		}
	}
	a.subjectAt(slot).object = o
}

func (a *analysis) gatherDrift(movedTo map[model.Address]model.Address) {
	for _, p := range []*model.Plan{a.freshPlan(), a.refreshPlan()} {
		if p == nil {
			continue
		}
		for i := range p.Drift {
			ch := &p.Drift[i]
			moved := model.Slot{Address: movedTo[ch.Address], Deposed: ch.Deposed}
			if s := cmp.Or(a.bySlot[ch.Slot], a.bySlot[moved]); s != nil && s.object != nil {
				s.drift = ch
			}
		}
	}
	if a.refreshPlan() != nil {
		for _, s := range a.subjects {
			s.refreshed = s.object != nil
		}
	}
}

func (a *analysis) gatherLog() {
	if a.c.Log == nil {
		return
	}
	deposed := map[model.Address][]*subject{}
	for _, s := range a.subjects {
		if s.Deposed != "" {
			deposed[s.Address] = append(deposed[s.Address], s)
		}
	}
	for i := range a.c.Log.Operations {
		op := &a.c.Log.Operations[i]
		s := a.subjectOfLogLine(op.Slot, op.Action == model.Delete, deposed[op.Address])
		s.ops = append(s.ops, op)
	}
	for i := range a.c.Log.Failures {
		f := &a.c.Log.Failures[i]
		if f.Address == "" || f.Address.IsData() {
			continue
		}
		s := a.subjectOfLogLine(f.Slot, false, nil)
		for _, d := range deposed[f.Address] {
			if op := d.lastOp(model.Delete); op != nil && op.Outcome == model.Failed && op.Attempt == f.Attempt && s.finished() {
				s = d
			}
		}
		s.failures = append(s.failures, f)
		s.Failure = f
	}
}

// subjectOfLogLine finds a log line's row. The line for destroying a deposed
// object can look like the current one's, and a deposed object that is gone has
// no row of its own.
func (a *analysis) subjectOfLogLine(slot model.Slot, deletes bool, deposed []*subject) *subject {
	if s := a.bySlot[slot]; s != nil && slot.Deposed != "" {
		return s
	}
	current := a.subjectAt(model.Slot{Address: slot.Address})
	if deletes && slot.Deposed == "" && len(deposed) == 1 && current.change != nil &&
		(!current.change.Action.Destroys() || current.change.Action == model.ReplaceCreateFirst) {
		return deposed[0]
	}
	return current
}

// describe fills in the config and state columns.
func (a *analysis) describe(s *subject) {
	s.Declared, s.State = model.PresenceUnknown, model.PresenceUnknown
	if a.hasState() {
		s.State = model.Absent
	}
	if s.object != nil {
		s.State, s.StateID, s.Tainted, s.DependsOn = model.Present, s.object.ID, s.object.Tainted, s.object.DependsOn
	}
	s.Action = a.actionOf(s)
	if ch := cmp.Or(s.change, s.fresh); ch != nil {
		s.Declared = model.Present
		if ch.Action == model.Delete || ch.Action == model.Forget {
			s.Declared = model.Absent
		}
		if len(ch.DependsOn) > 0 {
			s.DependsOn = ch.DependsOn
		}
	} else if a.c.Config != nil {
		if _, ok := a.c.Config.Resources[s.Address.Block()]; ok {
			s.Declared = model.Present
		} else if !a.c.Config.Incomplete {
			s.Declared = model.Absent
		}
	}
}

// actionOf returns the approved action. Without the approved plan, the log and
// then the fresh plan stand in for it.
func (a *analysis) actionOf(s *subject) model.Action {
	if s.change != nil {
		return s.change.Action
	}
	if s.Deposed != "" {
		return model.Delete
	}
	creates, deletes := s.lastOp(model.Create) != nil, s.lastOp(model.Delete) != nil
	switch {
	case creates && deletes && s.ops[0].Action == model.Create:
		return model.ReplaceCreateFirst
	case deletes && (creates || s.fresh != nil && s.fresh.Action.Creates()):
		return model.Replace
	case len(s.ops) > 0:
		return s.ops[0].Action
	case a.c.Plan == nil && s.fresh != nil:
		return s.fresh.Action
	}
	return ""
}

// runFailure returns the log's last error of a cause that belongs to no address.
func (a *analysis) runFailure(cause model.Cause) *model.Failure {
	if a.runFailures == nil && a.c.Log != nil {
		a.runFailures = map[model.Cause]*model.Failure{}
		for i, f := range a.c.Log.Failures {
			if f.Address == "" {
				a.runFailures[f.Cause] = &a.c.Log.Failures[i]
			}
		}
	}
	return a.runFailures[cause]
}

func (a *analysis) logEnded() bool { return a.c.Log != nil && a.c.Log.Ended }
