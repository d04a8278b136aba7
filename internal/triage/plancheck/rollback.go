package plancheck

import "tftriage/internal/model"

func (g *gate) checkRollback() {
	if g.c.Plan == nil {
		g.block(model.Slot{}, RuleNotDecided, "the case has no approved plan, so nothing shows what a rollback may undo")
		return
	}
	r := reversal(g.c.Plan, g.p)
	g.blockOthers(r.Harms)
	g.Warnings, g.Blocks = append(g.Warnings, r.Warnings...), r.Blocks
	// Compare with the previous commit's plan only if that plan is harmless. Otherwise the recovery is meant to differ from
	// it.
	if known := Reverse(g.c); known.Flaw == "" && len(known.Harms) == 0 {
		g.blockOthers(deviations(g.c.Reverse, g.p, "the plan of the previous commit"))
	} else {
		g.blockOthers(deviations(inverse(g.c), g.p, "a plain undoing of the change"))
	}
	g.checkReverted()
}

// checkReverted blocks a plan that leaves every harmful change as it is.
func (g *gate) checkReverted() {
	planned := map[model.Slot]*model.Change{}
	for ch := range changes(g.p) {
		planned[ch.Slot] = ch
	}
	var standing []model.Slot
	for i := range g.d.Rows {
		if row := &g.d.Rows[i]; len(row.Impact) > 0 {
			if g.reverts(g.approved[row.Slot], planned[row.Slot]) {
				return
			}
			standing = append(standing, row.Slot)
		}
	}
	for _, slot := range standing {
		g.block(slot, RuleNotReverted, "its change harmed the service, and the plan leaves it as it is: revert the change, and plan again")
	}
}

// reverts reports whether the plan undoes an approved change, or finds it undone by an earlier one.
func (g *gate) reverts(approved, planned *model.Change) bool {
	switch {
	case approved == nil:
		return false
	case planned == nil:
		return !g.p.Partial && (approved.Action == model.Create || approved.MovedFrom != "")
	case planned.Action.Writes() && !isIdle(planned):
		return true
	}
	return approved.Action != model.Create && !Stands(approved, planned.Before)
}

// Stands reports whether attrs still has every value that an approved update or replace set.
func Stands(approved *model.Change, attrs model.Value) bool {
	unknown, has := unknownIn(approved), leavesOf(attrs)
	before, after := leavesOf(approved.Before), leavesOf(approved.After)
	dropped := before.without(after, unknown)
	return !approved.After.IsNull() && len(after.without(before, nil).without(has, nil)) == 0 && len(dropped.without(has, nil)) == len(dropped)
}
