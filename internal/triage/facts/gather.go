package facts

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
)

// gatherObjects makes one object for each slot that any source names.
func (r *Run) gatherObjects() {
	r.bySlot = make(map[model.Slot]*Object, max(len(cmp.Or(r.Case.Plan, &model.Plan{}).Changes), len(cmp.Or(r.Case.State, &model.State{}).Objects)))
	movedTo := r.gatherPlans()
	for i := 0; r.HasState() && i < len(r.Case.State.Objects); i++ {
		r.gatherRecord(&r.Case.State.Objects[i], movedTo)
	}
	r.gatherDrift(movedTo)
	r.gatherLog()
	slices.SortFunc(r.Objects, func(x, y *Object) int {
		return cmp.Or(cmp.Compare(x.Address, y.Address), cmp.Compare(x.Deposed, y.Deposed))
	})
	for _, o := range r.Objects {
		r.describe(o)
	}
}

var noTarget resid.Target

func (r *Run) objectAt(slot model.Slot) *Object {
	o := r.bySlot[slot]
	if o == nil {
		o = &Object{Slot: slot, Old: &noTarget}
		r.bySlot[slot], r.Objects = o, append(r.Objects, o)
	}
	return o
}

// gatherPlans returns the new address of each object that a moved block renames.
func (r *Run) gatherPlans() map[model.Address]model.Address {
	movedTo := map[model.Address]model.Address{}
	each := func(p *model.Plan, keep func(*Object, *model.Change)) {
		for i := 0; p != nil && i < len(p.Changes); i++ {
			ch := &p.Changes[i]
			o := r.objectAt(ch.Slot)
			if keep(o, ch); ch.MovedFrom != "" {
				o.MovedFrom, movedTo[ch.MovedFrom] = ch.MovedFrom, ch.Address
			}
		}
	}
	each(r.Approved, func(o *Object, ch *model.Change) { o.Approved.value = ch })
	each(r.Amended, func(o *Object, ch *model.Change) { o.Amended = ch })
	if r.Approved == nil {
		// With no approved plan, the first plan after the failure says what the run was to do.
		each(cmp.Or(r.intent(), r.Fresh), func(o *Object, ch *model.Change) { o.intended = ch })
	}
	each(r.Fresh, func(o *Object, ch *model.Change) {
		o.Fresh.value, o.Refreshed = ch, !ch.Before.IsNull() && ch.ImportID == ""
	})
	return movedTo
}

func (r *Run) intent() *model.Plan {
	if r.flawOf(r.Case.Replan) != "" {
		return nil
	}
	return r.Case.Replan
}

func (r *Run) gatherRecord(record *model.Object, movedTo map[model.Address]model.Address) {
	slot := record.Slot
	// The old address may hold a new object by now. Only the moved one follows the block.
	if to, ok := movedTo[slot.Address]; ok {
		moved := r.bySlot[model.Slot{Address: to, Deposed: slot.Deposed}]
		if r.bySlot[slot] == nil || moved != nil && strings.EqualFold(idBefore(cmp.Or(moved.Approved.value, moved.Fresh.value)), record.ID) {
			slot.Address = to
		}
	}
	r.objectAt(slot).Recorded.value = record
}

// idBefore returns the ID of the object that a change finds.
func idBefore(ch *model.Change) string {
	if ch == nil {
		return ""
	}
	return ch.Before.Get("id").Text()
}

func (r *Run) gatherDrift(movedTo map[model.Address]model.Address) {
	refresh := r.refreshPlan()
	for _, p := range []*model.Plan{r.Fresh, refresh} {
		for i := 0; p != nil && i < len(p.Drift); i++ {
			ch := &p.Drift[i]
			moved := model.Slot{Address: movedTo[ch.Address], Deposed: ch.Deposed}
			if o := cmp.Or(r.bySlot[ch.Slot], r.bySlot[moved]); o != nil && o.InState() {
				o.Drift = ch
			}
		}
	}
	for i := 0; refresh != nil && i < len(r.Objects); i++ {
		r.Objects[i].Refreshed = r.Objects[i].InState()
	}
}

func (r *Run) gatherLog() {
	log := r.Case.Log
	if log == nil {
		return
	}
	deposed := map[model.Address][]*Object{}
	for _, o := range r.Where(func(o *Object) bool { return o.Deposed != "" }) {
		deposed[o.Address] = append(deposed[o.Address], o)
	}
	for i := range log.Operations {
		op := &log.Operations[i]
		o := r.objectOfLogLine(op.Slot, op.Action == model.Delete, deposed[op.Address])
		o.Attempts.value = append(o.Attempts.value, Attempt{Operation: op})
	}
	r.runFailures = map[model.Cause]*model.Failure{}
	for i := range log.Failures {
		switch f := &log.Failures[i]; {
		case f.Address == "":
			r.runFailures[f.Cause] = f
		case !f.Address.IsData():
			r.gatherFailure(f, deposed[f.Address])
		}
	}
}

func (r *Run) gatherFailure(f *model.Failure, deposed []*Object) {
	o := r.objectOfLogLine(f.Slot, false, nil)
	for _, d := range deposed {
		if a := d.Last(model.Delete); a != nil && a.Outcome == model.Failed && a.Attempt == f.Attempt && o.Finished() {
			o = d
		}
	}
	o.Failure = f
	for i, a := range o.Attempts.value {
		if a.Outcome == model.Failed && a.Attempt == f.Attempt && a.Failure == nil {
			o.Attempts.value[i].Failure = f
		}
	}
}

// objectOfLogLine finds the object that a log line is about. The line for destroying a deposed
// object can look like the current one's, and a deposed object that is gone has no row of its own.
func (r *Run) objectOfLogLine(slot model.Slot, deletes bool, deposed []*Object) *Object {
	if o := r.bySlot[slot]; o != nil && slot.Deposed != "" {
		return o
	}
	current := r.objectAt(model.Slot{Address: slot.Address})
	if approved := current.Approved.value; deletes && slot.Deposed == "" && len(deposed) == 1 && approved != nil &&
		(!approved.Action.Destroys() || approved.Action == model.ReplaceCreateFirst) {
		return deposed[0]
	}
	return current
}

// describe notes which sources speak of an object, and what the configuration wants of it.
func (r *Run) describe(o *Object) {
	from := func(present bool, source model.Source) model.Source {
		if present {
			return source
		}
		return ""
	}
	o.Approved.from, o.Fresh.from = from(r.Approved != nil, model.SourcePlan), from(r.Fresh != nil, model.SourceReplan)
	o.Recorded.from, o.Attempts.from = from(r.HasState(), model.SourceState), from(o.Started() || r.LogEnded(), model.SourceLog)
	o.Writes.from = from(r.Case.Activity != nil, model.SourceActivity)

	o.Printed = r.Approved != nil && r.Approved.Printed != ""
	o.Action, o.Declared = o.approvedAction(), model.PresenceUnknown
	if r.taintedByUnloggedCreate(o) {
		o.Action = model.Create
	}
	var attrs model.Value
	if o.InState() {
		o.DependsOn, attrs = o.Recorded.value.DependsOn, o.Recorded.value.Attrs
	}
	for _, ch := range []*model.Change{o.Fresh.value, o.Approved.value} {
		if ch != nil && len(ch.DependsOn) > 0 {
			o.DependsOn = ch.DependsOn
		}
		if ch != nil && attrs == "" {
			attrs = cmp.Or(nonEmpty(ch.Before), ch.After)
		}
	}
	if ch := cmp.Or(o.Approved.value, o.Fresh.value); ch != nil {
		o.Declared = model.Present
		if ch.Action == model.Delete || ch.Action == model.Forget {
			o.Declared = model.Absent
		}
	} else if config := r.Case.Config; config != nil {
		if _, ok := config.Resources[o.Address.Block()]; ok {
			o.Declared = model.Present
		} else if !config.Incomplete {
			o.Declared = model.Absent
		}
	}
	o.Type = restype.Of(o.Address, attrs)
}

func (o *Object) approvedAction() model.Action {
	creates, deletes := o.Last(model.Create) != nil, o.Last(model.Delete) != nil
	switch {
	case o.Approved.value != nil:
		return o.Approved.value.Action
	case o.Deposed != "":
		return model.Delete
	case creates && deletes && o.Attempts.value[0].Action == model.Create:
		return model.ReplaceCreateFirst
	case deletes && (creates || o.intended != nil && o.intended.Action.Creates()):
		return model.Replace
	case o.Started():
		return o.Attempts.value[0].Action
	case o.intended != nil:
		return o.intended.Action
	case o.Printed && o.InState():
		return model.NoOp
	}
	return ""
}

// taintedByUnloggedCreate reports whether the fresh plan replaces an object only because it is tainted, and Azure shows that it
// was created just before the failure, with no delete before or since. The run's work was then that create, and not a replace.
func (r *Run) taintedByUnloggedCreate(o *Object) bool {
	if o.intended == nil || o.intended.Reason != "replace_because_tainted" || o.Attempts.IsKnown() || !o.Tainted() {
		return false
	}
	writes := r.WritesTo(o.StateID())
	if len(writes) == 0 || slices.ContainsFunc(writes, func(w *Write) bool { return w.Verb == model.VerbDelete }) {
		return false
	}
	// A version of the state that has the object untainted shows that someone tainted it on purpose.
	wasSound := slices.ContainsFunc(r.Case.Versions, func(v model.StateVersion) bool {
		return slices.ContainsFunc(v.Objects, func(held model.Object) bool { return held.Slot == o.Slot && !held.Tainted })
	})
	made := writes[0]
	return !wasSound && r.createdBy(made) && !r.Before(made.Start) && !r.After(made.Start) && cmp.Or(r.End, r.AsOf).Sub(made.Start) < longestOperation
}
