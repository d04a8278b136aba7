package plancheck

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/model"
)

// checkOrigin asks whether the plan was made on the run's state, as it is now.
func (g *gate) checkOrigin() {
	before := len(g.Findings)
	if g.p.Saved != nil {
		g.checkStamp()
		g.checkBackend()
	} else {
		g.Unchecked = append(g.Unchecked, "the lineage, serial, workspace and backend: a plan's JSON has none, so only the objects that it found were compared with the case's copy of the state; give the saved plan to check them")
		g.checkAge()
	}
	// If the plan is of another state, every object would differ, and listing them would add nothing.
	if len(g.Findings) == before {
		g.checkPriorObjects()
	}
}

// ExpectedStamp returns the oldest version of the run's state that a recovery may start from.
func ExpectedStamp(c *model.Case) model.Stamp {
	began := model.Stamp{Lineage: c.Context.Lineage, Serial: c.Context.Serial}
	if c.Plan != nil && c.Plan.Saved != nil && c.Plan.Saved.Lineage != "" {
		began = c.Plan.Saved.Stamp
	}
	if s := c.State; s != nil && s.Lineage != "" && (began.Lineage == "" || began.Lineage == s.Lineage && s.Serial > began.Serial) {
		return s.Stamp
	}
	return began
}

func (g *gate) checkStamp() {
	switch want, got := ExpectedStamp(g.c), g.p.Saved.Stamp; {
	case want.Lineage == "":
		if g.c.State == nil || !g.c.State.Missing {
			g.Unchecked = append(g.Unchecked, "the lineage and serial: nothing in the case gives them")
		}
	case got.Lineage == "":
		g.block(model.Slot{}, RuleOtherLineage, "the plan was made where there was no state, but the run's state exists, with lineage %s", want.Lineage)
	case got.Lineage != want.Lineage:
		g.block(model.Slot{}, RuleOtherLineage, "the plan was made on the state with lineage %s, but the run's is %s", got.Lineage, want.Lineage)
	case got.Serial < want.Serial:
		// A higher serial is normal: untaint, import and push each write the state.
		g.block(model.Slot{}, RuleOldSerial, "the plan was made on serial %d of the state, which had reached %d when the case was collected", got.Serial, want.Serial)
	}
}

func (g *gate) checkBackend() {
	ran := &model.SavedPlan{}
	if g.c.Plan != nil {
		ran = cmp.Or(g.c.Plan.Saved, ran)
	}
	here, got := cmp.Or(g.c.Collection, &model.Collection{}).Checkout, g.p.Saved
	backend := cmp.Or(ran.Backend, here.Backend)
	for _, setting := range []struct{ rule, name, want, got string }{
		{RuleOtherWorkspace, "workspace", cmp.Or(ran.Workspace, g.c.Context.Workspace, here.Workspace), got.Workspace},
		{RuleOtherBackend, "backend", backend.Type, got.Backend.Type},
		{RuleOtherBackend, "storage account", backend.Account, got.Backend.Account},
		{RuleOtherBackend, "container", backend.Container, got.Backend.Container},
		{RuleOtherBackend, "backend key", backend.Key, got.Backend.Key},
	} {
		if setting.want != "" && setting.got != "" && setting.want != setting.got {
			g.block(model.Slot{}, setting.rule, "the plan was made for the %s %s, but the run used %s", setting.name, setting.got, setting.want)
		}
	}
	// The previous commit may well have had other versions.
	if want := cmp.Or(ran.ProviderLockHash, g.c.Context.ProviderLockHash); want != "" && got.ProviderLockHash != "" && want != got.ProviderLockHash && !Undoing(g.d) && g.c.Amended == nil {
		g.block(model.Slot{}, RuleOtherProviders, "the plan was made with other provider versions than the run had")
	}
}

// checkAge finds a plan's JSON that is no newer than the approved plan, where the state has moved on since.
func (g *gate) checkAge() {
	approved := g.c.Plan
	if approved == nil || approved.Saved == nil || g.p.Timestamp.IsZero() || g.p.Timestamp.After(approved.Timestamp) {
		return
	}
	if now := ExpectedStamp(g.c); now.Serial > approved.Saved.Serial {
		g.block(model.Slot{}, RuleOldSerial, "the plan is from before the run, and the state has since gone from serial %d to %d", approved.Saved.Serial, now.Serial)
	}
}

// checkPriorObjects compares the objects that the plan found with the snapshot.
// They may differ only where the approved plan makes or removes an object,
// since the recovery's own steps write the state.
func (g *gate) checkPriorObjects() {
	if s := g.c.State; s == nil || s.Encrypted {
		g.Unchecked = append(g.Unchecked, "the objects that the plan found: the case has no readable state")
		return
	}
	unseen := recordedIn(g.c.State)
	for ch := range changes(g.p) {
		slot := model.Slot{Address: cmp.Or(ch.MovedFrom, ch.Address), Deposed: ch.Deposed}
		o := cmp.Or(unseen[slot], unseen[ch.Slot], unseen[g.movedFrom(ch.Slot)])
		if o != nil {
			delete(unseen, o.Slot)
		}
		switch {
		case ch.Before.IsNull() || ch.Importing || ch.Deposed != "" || g.mayAppear(ch):
		case o == nil:
			g.block(ch.Slot, RuleOtherState, "the plan found it in the state, but the case's copy of the state lacks it: the plan was made on another state, or another version of it")
		case ch.Address.InAzure() && !strings.EqualFold(o.ID, idOf(ch)) && !g.refreshedFrom(o):
			g.block(ch.Slot, RuleOtherState, "the plan found a different object here than the case's copy of the state has: the plan was made on another state")
		}
	}
	if g.p.Partial || g.p.Errored || g.p.RefreshOnly || g.c.Plan == nil || g.c.Mode().Destroy {
		return
	}
	for ch := range changes(g.c.Plan) {
		if kept := ch.Action == model.NoOp || ch.Action == model.Update; kept && unseen[ch.Slot] != nil && !g.gone(ch.Slot) {
			g.block(ch.Slot, RuleOtherState, "the case's copy of the state has it and the plan does not: the plan was made on another state")
		}
	}
}

func (g *gate) movedFrom(slot model.Slot) model.Slot {
	if row := g.rows[slot]; row != nil {
		slot.Address = cmp.Or(row.MovedFrom, slot.Address)
	}
	return slot
}

// mayAppear reports whether the recovery itself may have put the object into the state.
func (g *gate) mayAppear(ch *model.Change) bool {
	was := g.approved[ch.Slot]
	if was == nil {
		row := g.rows[ch.Slot]
		return row != nil && row.Action.Creates()
	}
	return was.Action.Creates() || was.Importing || Undoing(g.d) && was.Action == model.Delete
}

// refreshedFrom reports whether the plan's refresh began from o: a provider may respell an ID as it reads.
func (g *gate) refreshedFrom(o *model.Object) bool {
	return g.drift[o.Slot] != nil && strings.EqualFold(o.ID, idOf(g.drift[o.Slot]))
}

// InMode reports whether a plan was made with a mode's -destroy, -target and -exclude.
// A plan's JSON does not list its flags, so there the plan's changes must fit them.
func InMode(p *model.Plan, want model.Mode) bool {
	if p.Saved == nil {
		keeps := func(ch model.Change) bool { return ch.Action != model.Delete }
		return !p.RefreshOnly && p.Partial == want.Partial() && (!want.Destroy || !slices.ContainsFunc(p.Changes, keeps))
	}
	same := func(x, y []string) bool {
		return slices.Equal(slices.Sorted(slices.Values(x)), slices.Sorted(slices.Values(y)))
	}
	got := p.Mode()
	return !p.RefreshOnly && got.Destroy == want.Destroy && same(got.Targets, want.Targets) && same(got.Excludes, want.Excludes) && (!p.Partial || want.Partial())
}
