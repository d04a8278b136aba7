//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

const liveVault = `
resource "azurerm_key_vault" "main" {
  name                = "kv-recovery"
  location            = "westeurope"
  resource_group_name = "rg-recovery"
  tenant_id           = "` + standin.Tenant + `"
  sku_name            = "standard"
}
`

func TestALiveCheckFindsEachTroubleBeforeTheApply(t *testing.T) {
	t.Parallel()
	s := newStack(t, mainTF(recoveryNetwork))
	group := s.group("rg-recovery")
	must(t, s.Baseline())
	// The plan updates the network, and creates an identity and a vault.
	must(t, s.Write("main.tf", strings.Replace(recoveryNetwork, "\n}", "\n  tags = { release = \"2\" }\n}", 1)+recoveryIdentity+liveVault))
	must(t, s.Plan())
	network, vault := group+"/providers/Microsoft.Network/virtualNetworks/vnet-recovery", group+"/providers/Microsoft.KeyVault/vaults/kv-recovery"
	check := func() *model.Check {
		return gated(s, func(c *model.Check) bool { return c.Passed }, "check", "--plan", rig.PlanFile, "--live")
	}

	s.readOnly(func() {
		if clean := check(); !clean.Passed || !clean.Live || len(clean.Findings)+len(clean.Warnings) > 0 {
			t.Fatalf("a clean plan gets %+v", clean)
		}
	})
	asked := len(s.Lab.Requests(standin.Responder))
	for i := range 60 {
		must(t, s.Lab.Put(standin.OtherTeam, fmt.Sprintf("%s/providers/Microsoft.Network/routeTables/rt-%d", group, i), `{"location":"westeurope"}`))
	}
	if check(); len(s.Lab.Requests(standin.Responder)) > 2*asked+2 {
		t.Errorf("%d requests, and %d once the group holds 60 other objects", asked, len(s.Lab.Requests(standin.Responder))-asked)
	}

	world := s.Lab.Snapshot()
	// Another team writes the network again, unchanged, and the write meets a fault.
	rewritten := func(kind standin.FaultKind) func() error {
		return func() error {
			s.Lab.Inject(standin.Fault{Kind: kind, Match: "/vnet-recovery"})
			defer s.Lab.Lift()
			body, _ := json.Marshal(s.Lab.Get(network))
			request, _ := http.NewRequest(http.MethodPut, s.Lab.URL()+network+"?api-version=2024-05-01", bytes.NewReader(body))
			request.Header.Set("Authorization", "Bearer "+standin.OtherTeam.Token())
			response, err := s.Lab.Client().Do(request)
			if err != nil {
				return err
			}
			return response.Body.Close()
		}
	}
	for name, test := range map[string]struct {
		trouble func() error
		address model.Address
		says    []string
	}{
		"a taken ID": {func() error { return s.Lab.Put(standin.PortalUser, group+identityPath, `{"location":"westeurope"}`) },
			"azurerm_user_assigned_identity.app", []string{string(standin.PortalUser), "import {"}},
		"a soft-deleted name": {func() error {
			body := `{"location":"westeurope","properties":{"tenantId":"` + standin.Tenant + `","sku":{"family":"A","name":"standard"}}}`
			return rig.InTurn(func() error { return s.Lab.Put(standin.OtherTeam, vault, body) }, func() error { return s.Lab.Delete(standin.OtherTeam, vault) })
		}, "azurerm_key_vault.main", []string{"soft-deleted"}},
		"a management lock": {func() error {
			return s.Lab.Put(standin.Platform, network+"/providers/Microsoft.Authorization/locks/frozen", `{"properties":{"level":"ReadOnly"}}`)
		}, "azurerm_virtual_network.main", []string{"frozen"}},
		"a busy object":   {rewritten(standin.KeepRunning), "azurerm_virtual_network.main", []string{"Updating"}},
		"a Failed object": {rewritten(standin.EndFailed), "azurerm_virtual_network.main", []string{"Failed"}},
		"a change since the plan": {func() error { return s.Lab.Patch(standin.PortalUser, network, `{"tags":{"hotfix":"yes"}}`) },
			"azurerm_virtual_network.main", []string{"tags.hotfix"}},
		"a held state lock": {func() error { s.Lab.Lock(s.BlobName(), "runner@agent-3", time.Now()); return nil }, "", []string{"runner@agent-3"}},
	} {
		must(t, s.Lab.Restore(world))
		must(t, test.trouble())
		got := check()
		said := fmt.Sprint(got.Findings, got.Blocks)
		blocked := slices.ContainsFunc(got.Findings, func(f model.Finding) bool { return f.Address == test.address })
		if !blocked || slices.ContainsFunc(test.says, func(word string) bool { return !strings.Contains(said, word) }) {
			t.Errorf("%s: want a finding at %q with %q, got %+v", name, test.address, test.says, got)
		}
	}
}
