package incident

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tftriage/internal/casefile"
	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
	"tftriage/internal/report"
)

// wayBack says how to undo the decision, and what cannot be undone. It gives
// no command, because going back is a change too, and needs a plan and a review of its own.
func wayBack(c *model.Case, d *model.Diagnosis) []string {
	var ways []string
	lost := addressesOf(d.Rows, func(r *model.Row) bool { return r.DataLost })
	if lost != "" {
		ways = append(ways, "Terraform cannot bring back the data that the run destroyed at "+lost+". Restore it from a backup.")
	}
	revert := "revert " + commitName(d.Context.Commit, "the change")
	if c.Collection != nil && c.Collection.Checkout.PreviousCommit != "" {
		revert += " (back to " + commitName(c.Collection.Checkout.PreviousCommit, "") + ")"
	}
	undoChange := "To undo the change itself, " + revert + ", and review the next full plan. That plan deletes what the change created."
	switch d.Verdict {
	case model.VerdictEscalate, model.VerdictWait:
		ways = append(ways, "Waiting and asking change nothing, so there is nothing to undo yet. Until there is a decision, change the state and Azure only as the steps say.")
	case model.VerdictRollback:
		// Rolling back a failed object deletes it and applies the same commit again.
		if hasStep(d, model.StepDelete) && !hasStep(d, model.StepRevert) {
			ways = append(ways, undoChange)
		} else {
			ways = append(ways, "To undo the rollback, bring "+commitName(d.Context.Commit, "the change")+" back as a new change, with a full plan and a review.")
		}
	case model.VerdictImport:
		ways = append(ways, "An import changes only the state. To undo it before the apply, delete the import blocks. "+
			"To undo it afterwards, remove those addresses from the state (see the runbook state-surgery). Do not just delete their resource blocks: that destroys the objects.")
		fallthrough
	case model.VerdictRerun:
		ways = append(ways, undoChange)
		ways = append(ways, pendingLosses(d.Rows)...)
	}
	if c.Reverse != nil && !c.Reverse.Errored {
		ways = append(ways, "A plan of the previous commit, on the case's copy of the state, has "+planCounts(c.Reverse)+".")
	}
	return append(append(ways, stepWays(d.Plan)...), snapshotNote(c, d))
}

func hasStep(d *model.Diagnosis, kind model.StepKind) bool {
	return slices.ContainsFunc(d.Plan, func(s model.Step) bool { return s.Kind == kind })
}

// stepWays names the steps that no revert undoes.
func stepWays(steps []model.Step) []string {
	var ways []string
	for _, step := range steps {
		switch step.Kind {
		case model.StepDelete:
			ways = append(ways, "Deleting "+cmp.Or(string(step.Address), "an object")+" in Azure cannot be undone.")
		case model.StepPushState, model.StepRemoveState, model.StepMoveState:
			ways = append(ways, "A step changes the state by hand. To undo it, restore the backup that was taken before it.")
		}
	}
	return report.FirstLines(slices.Compact(ways), 5)
}

func pendingLosses(rows []model.Row) []string {
	at := addressesOf(rows, func(r *model.Row) bool {
		return r.Class == model.ClassPending && r.Action.Destroys() && restype.Of(r.Address, "").HoldsData
	})
	if at == "" {
		return nil
	}
	return []string{"What remains of the approved plan destroys data at " + at + ". A revert does not bring it back: back it up first."}
}

func snapshotNote(c *model.Case, d *model.Diagnosis) string {
	path, found := casefile.Find(c, casefile.RoleState)
	if !found || c.State == nil || c.State.Missing {
		return "The case has no copy of the state. Back the state up before anything changes it."
	}
	if slices.ContainsFunc(d.Rows, func(r model.Row) bool { return r.Class == model.ClassWrongContext }) {
		return "The case's " + path + " is not the state that the run used, so do not restore it. Back up the right state."
	}
	note := "The state as it was after the failure is " + path + " in the case"
	if c.Redacted {
		note += " that this bundle was made from"
	}
	if c.State.Lineage != "" {
		note += fmt.Sprintf(" (lineage %s, serial %d)", c.State.Lineage, c.State.Serial)
	}
	return note + ". Before you restore it, back up the current state and get a second reviewer."
}

func planCounts(p *model.Plan) string {
	var add, change, destroy int
	for i := range p.Changes {
		action := p.Changes[i].Action
		if action.Creates() {
			add++
		}
		if action == model.Update {
			change++
		}
		if action.Destroys() {
			destroy++
		}
	}
	return fmt.Sprintf("%d to add, %d to change, %d to destroy", add, change, destroy)
}

func commitName(commit, unknown string) string {
	if commit == "" {
		return unknown
	}
	return "commit " + commit[:min(len(commit), 12)]
}

func addressesOf(rows []model.Row, match func(*model.Row) bool) string {
	var addresses []string
	for i := range rows {
		if match(&rows[i]) {
			addresses = append(addresses, rows[i].Label())
		}
	}
	return strings.Join(report.FirstLines(addresses, 5), ", ")
}
