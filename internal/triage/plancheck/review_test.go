package plancheck_test

import (
	"strings"
	"testing"

	"tftriage/internal/model"
	"tftriage/internal/triage/plancheck"
)

func TestReview(t *testing.T) {
	const named, lock, vault = `"name":"d","resource_group_name":"rg"`, "azurerm_management_lock.a", "azurerm_key_vault.a"
	dropLock := change(lock, model.Delete, `"scope":"`+group+`"`, "")
	for _, test := range []struct {
		name         string
		plan         *model.Plan
		want, stages string
	}{
		{"no risk", planOf(change(disk, model.Create, "", ""), change(nsg, model.Delete, "", ""), change(vault, model.Forget, "", "")), "", ""},
		{"a deleted disk", planOf(change(disk, model.Delete, "", "")), "data_loss", "protect, switch, retire"},
		{"a replaced disk", planOf(change(disk, model.ReplaceCreateFirst, "", "")), "data_loss", "protect, create beside, move, switch, retire"},
		{"a database through azapi", planOf(change("azapi_resource.a", model.Delete, `"type":"Microsoft.Sql/servers/databases@2021-11-01"`, "")), "data_loss", "protect, switch, retire"},
		{"a firewall rule through azapi", planOf(change("azapi_resource.a", model.Delete, `"type":"Microsoft.Sql/servers/firewallRules@2021-11-01"`, "")), "", ""},
		{"the group around a kept disk", planOf(change("azurerm_resource_group.a", model.Replace, "", "", withID(group)), change(disk, model.NoOp, "", "")), "data_loss", "protect, switch, retire"},
		{"a lock", planOf(dropLock), "protection_removed", "protect, retire"},
		{"a lock whose successor comes first", planOf(change(lock, model.ReplaceCreateFirst, "", "")), "", ""},
		{"purge protection", planOf(change(vault, model.Update, `"purge_protection_enabled":true`, `"purge_protection_enabled":false`)), "protection_removed", "protect, retire"},
		{"a shorter retention", planOf(change(vault, model.Update, `"soft_delete_retention_days":90`, `"soft_delete_retention_days":7`)), "protection_removed", "protect, retire"},
		{"a longer retention", planOf(change(vault, model.Update, `"soft_delete_retention_days":7`, `"soft_delete_retention_days":90`)), "", ""},
		{"a renamed block", planOf(change(disk, model.Delete, named, ""), change(disk+"2", model.Create, "", named)), "should_be_moved", "move"},
		{"the same name in another group", planOf(change(nsg, model.Delete, named, ""), change(nsg+"2", model.Create, "", named[:len(named)-1]+`2"`)), "", ""},
		{"two candidates", planOf(change("random_id.a", model.Delete, `"n":4`, ""), change("random_id.b", model.Create, "", `"n":4`), change("random_id.c", model.Create, "", `"n":4`)), "", ""},
		{"an import and a replace", planOf(change(nsg, model.Replace, "", "", imported)), "import_then_replace", ""},
		{"a deposed object that is the live one", planOf(change(nsg, model.NoOp, "", ""), change(nsg, model.Delete, "", "", deposed)), "destroys_healthy", ""},
		{"prevent_destroy", planOf(change(vnet+"[0]", model.Delete, "", "")), "prevent_destroy", "protect, switch, retire"},
	} {
		check := plancheck.Review(test.plan, &model.Config{Resources: map[model.Address]model.Block{vnet: {PreventDestroy: true}}})
		wantRules(t, test.name, check.Findings, test.want)
		var stages []string
		for _, commit := range check.Stages {
			stages = append(stages, commit.Stage)
		}
		if got := strings.Join(stages, ", "); got != test.stages || check.Passed != (test.want == "") {
			t.Errorf("%s: passed %v, stages %q, want %q", test.name, check.Passed, got, test.stages)
		}
	}

	check := plancheck.Review(planOf(dropLock, change(disk, model.Delete, "", "")), nil)
	if reason := check.Findings[1].Reason; !strings.Contains(reason, "before it destroys "+string(disk)) {
		t.Errorf("the lock's finding does not name the disk: %s", reason)
	}
	const to = `module.m["a b"].` + disk
	check = plancheck.Review(planOf(change(disk, model.Delete, named, ""), change(to, model.Create, "", named)), nil)
	if want := "moved {\n  from = " + disk + "\n  to   = " + to + "\n}\n"; check.Blocks != string(want) {
		t.Errorf("blocks:\n%s", check.Blocks)
	}
}
