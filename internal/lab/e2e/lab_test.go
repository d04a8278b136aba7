//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
)

const labNetwork = `
resource "azurerm_virtual_network" "main" {
  name                = "vnet-lab"
  location            = "westeurope"
  resource_group_name = "rg-lab"
  address_space       = ["10.1.0.0/16"]
}
`

// The other tests lean on each fault breaking a real apply in the way that its name says.
func TestLabFaultsBreakARealApply(t *testing.T) {
	t.Parallel()
	tests := []struct {
		kind   standin.FaultKind
		output string
		azure  string
		locked bool
	}{
		{standin.Policy, "RequestDisallowedByPolicy", "", false},
		{standin.LoseReply, "GatewayTimeout", "Succeeded", false},
		{standin.FailPoll, "ExpiredAuthenticationToken", "Succeeded", false},
		{standin.Hang, "Creating...", "Succeeded", true},
		{standin.EndFailed, "polling failed", "Failed", false},
		{standin.Abandon, "ExpiredAuthenticationToken", "Updating", false},
		{standin.StateNotSaved, "errored.tfstate", "Succeeded", false},
	}
	s := newStack(t, mainTF(labNetwork))
	id := s.group("rg-lab") + "/providers/Microsoft.Network/virtualNetworks/vnet-lab"
	must(t, s.Plan())
	planned, err := s.Save(s.Outside("planned"))
	must(t, err)
	for _, test := range tests {
		t.Run(string(test.kind), func(t *testing.T) {
			t.Parallel()
			s := layOut(t, newLab(t), rig.Spec{})
			must(t, s.Restore(planned))
			r, err := s.Apply(standin.Fault{Kind: test.kind})
			must(t, err)
			if r.Exit == 0 || !strings.Contains(r.Output, test.output) {
				t.Errorf("exit %d; want a failure with %q:\n%s", r.Exit, test.output, r.Output)
			}
			if got := standin.Text(s.Lab.Get(id), "properties.provisioningState"); got != test.azure {
				t.Errorf("Azure says %q, want %q", got, test.azure)
			}
			if state := s.State(); strings.Contains(string(state.Data), id) || (state.LeaseID != "") != test.locked {
				t.Errorf("lease %q, want locked %v and the network unrecorded:\n%s", state.LeaseID, test.locked, state.Data)
			}
		})
	}
}
