package plancheck

import (
	"cmp"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// checkObjects checks each change against what the case knows of its object.
func (g *gate) checkObjects() {
	imports := map[model.Address]string{}
	for _, recommended := range g.d.Imports {
		imports[recommended.To] = recommended.ID
	}
	for ch := range changes(g.p) {
		row := cmp.Or(g.rows[ch.Slot], &model.Row{})
		if ch.Importing {
			g.checkImport(ch, imports[ch.Address])
		} else if ch.Action != model.NoOp || row.State == model.Absent {
			g.checkObject(ch, row)
		}
		delete(imports, ch.Address)
	}
	for _, left := range g.d.Imports {
		if imports[left.To] != "" && !g.partial() && !g.p.Errored && !g.p.RefreshOnly {
			g.block(model.Slot{Address: left.To}, RuleMissingImport, "this run created it and the plan leaves it out, so it would stay in Azure with nothing managing it")
		}
	}
	g.Findings = append(g.Findings, liveDeposed(g.p)...)
}

func (g *gate) checkImport(ch *model.Change, recommended string) {
	if was := g.approved[ch.Slot]; recommended == "" && was != nil {
		recommended = was.ImportID
	}
	switch {
	case recommended == "":
		g.block(ch.Slot, RuleUnapprovedImport, "the plan imports it, but nothing shows that it is this run's: the import could seize someone else's object")
	case !strings.EqualFold(recommended, ch.ImportID):
		g.block(ch.Slot, RuleUnapprovedImport, "the plan imports another object than the recommended %s", recommended)
	case ch.Action.Destroys() && (g.approved[ch.Slot] == nil || !g.approved[ch.Slot].Importing || !g.approved[ch.Slot].Action.Destroys()):
		g.Findings = append(g.Findings, importThenReplace(ch))
	}
}

func (g *gate) checkObject(ch *model.Change, row *model.Row) {
	unrecorded := row.Class == model.ClassCreatedNotRecorded || row.Class == model.ClassAmbiguousOwner
	// It has entered the state since the snapshot: by `terraform import`, or by an earlier recovery plan.
	adopted := unrecorded && row.State == model.Absent && !ch.Before.IsNull()
	switch step := g.steps[ch.Address]; {
	case step == model.StepDelete && ch.Action == model.Create:
		g.block(ch.Slot, RuleNameTaken, "the Failed object had not been deleted when the evidence was read, so its create would fail. Delete it, and check with --live")
	case step == model.StepDelete:
	case g.c.Amended != nil && row.Class != model.ClassCreatedNotRecorded && !adopted:
		// The new plan may use other names, so only the proof can judge its creates.
	case ch.Action == model.Create && row.Reality == model.RealitySoftDeleted:
		g.block(ch.Slot, RuleNameTaken, "a soft-deleted object held its name when the evidence was read")
	case adopted && ch.Action.Destroys():
		g.Findings = append(g.Findings, importThenReplace(ch))
	case adopted && isAnother(idOf(ch), row):
		g.block(ch.Slot, RuleUnapprovedImport, "the state now has another object here than the one that the run created, %s", row.AzureID)
	case adopted:
	case unrecorded && ch.Action.Creates():
		g.block(ch.Slot, RuleAlreadyExists, "the plan would create it, but it exists: %s", row.Finding)
	case ch.Action == model.Create && row.State == model.Present && row.Reality.Exists() && !g.gone(ch.Slot):
		g.block(ch.Slot, RuleAlreadyExists, "the plan would create it, but the state and Azure have it already")
	case ch.Action == model.Create && row.Class == model.ClassUnknown && row.State != model.Present && row.Action != "":
		g.block(ch.Slot, RuleMayExist, "the plan would create it, and the case does not show that it is absent: %s", row.Finding)
	case Undoing(g.d) || !ch.Action.Replaces() || ch.Deposed != "":
	case step == model.StepUntaint:
		g.block(ch.Slot, RuleDestroysHealthy, "the plan would %s, but it is healthy: untaint it, and plan again", deed(ch))
	case row.Class == model.ClassConverged && row.Action.Creates() && ch.Address.InAzure():
		g.block(ch.Slot, RuleDestroysHealthy, "the plan would %s, but the run has made it and it is healthy", deed(ch))
	}
}

// isAnother reports whether id names a different object from the row's. It compares only plain Azure IDs, since a provider may
// respell a composite one.
func isAnother(id string, row *model.Row) bool {
	_, plain := resid.Parse(id)
	_, expected := resid.Parse(row.ImportID)
	return plain && expected && resid.Key(id) != resid.Key(row.ImportID) && resid.Key(id) != resid.Key(row.AzureID)
}

func (g *gate) warnOfApprovedLoss() {
	for _, loss := range dataLoss(g.p) {
		if was := g.approved[loss.Slot]; was != nil && was.Action.Destroys() {
			g.warn(loss.Slot, RuleDataLoss, "as approved, %s", loss.Reason)
		}
	}
}
