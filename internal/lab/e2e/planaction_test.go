//go:build e2e

package e2e

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
	"tftriage/internal/terraform/plan"
)

func TestBothFormsOfARealPlanShowItsActions(t *testing.T) {
	t.Parallel()
	s := newStack(t, mainTF(`
action "azurerm_virtual_machine_power" "restart" {
  config {
    virtual_machine_id = "`+standin.GroupID("rg-ci")+`/providers/Microsoft.Compute/virtualMachines/vm"
    power_action       = "restart"
  }
}

resource "terraform_data" "release" {
  lifecycle {
    action_trigger {
      events  = [after_create]
      actions = [action.azurerm_virtual_machine_power.restart]
    }
  }
}
`))
	must(t, s.Plan())
	data, err := os.ReadFile(s.Path(rig.PlanFile))
	must(t, err)
	saved, _, err := plan.ParseSaved(data)
	must(t, err)
	shown, err := plan.ParseJSON(s.Terraform("show", "-json", rig.PlanFile).Stdout)
	must(t, err)

	want := []model.Invocation{{Action: "action.azurerm_virtual_machine_power.restart", Trigger: "terraform_data.release", Event: "after_create"}}
	for _, p := range []*model.Plan{saved, shown} {
		if diff := cmp.Diff(want, p.Invocations); diff != "" || len(p.NotUnderstood) > 0 {
			t.Errorf("not understood: %q\n%s", p.NotUnderstood, diff)
		}
	}
}
