package incident

import (
	"strings"
	"testing"

	"tftriage/internal/model"
)

func TestTheWayBackFitsTheSteps(t *testing.T) {
	c := &model.Case{State: &model.State{Stamp: model.Stamp{Lineage: "lin", Serial: 4}}, Files: []model.File{{Path: "state.json", Role: "state"}}}
	for name, test := range map[string]struct {
		d         model.Diagnosis
		want, not string
	}{
		"a reverted commit": {model.Diagnosis{Verdict: model.VerdictRollback, Plan: []model.Step{{Kind: model.StepRevert}}}, "undo the rollback", "undo the change"},
		"a failed object":   {model.Diagnosis{Verdict: model.VerdictRollback, Plan: []model.Step{{Kind: model.StepDelete}}}, "undo the change", "undo the rollback"},
		"two deletes":       {model.Diagnosis{Plan: []model.Step{{Kind: model.StepDelete}, {Kind: model.StepDelete, Address: "a.second"}}}, "Deleting a.second", "by hand"},
		"a move":            {model.Diagnosis{Plan: []model.Step{{Kind: model.StepMoveState}}}, "changes the state by hand", "Deleting"},
		"lost data":         {model.Diagnosis{Rows: []model.Row{{Slot: model.Slot{Address: "azurerm_managed_disk.d"}, DataLost: true}}}, "Restore it from a backup", "by hand"},
		"an import":         {model.Diagnosis{Verdict: model.VerdictImport, Context: model.Context{Commit: "0123456789abcdef"}}, "revert commit 0123456789ab,", "by hand"},
		"the snapshot":      {model.Diagnosis{}, "state.json in the case (lineage lin, serial 4)", "by hand"},
		"another state":     {model.Diagnosis{Rows: []model.Row{{Class: model.ClassWrongContext}}}, "do not restore it", "Before you restore"},
	} {
		if got := strings.Join(wayBack(c, &test.d), "\n"); !strings.Contains(got, test.want) || strings.Contains(got, test.not) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
