package resid

import (
	"testing"

	"tftriage/internal/model"
)

func TestFind(t *testing.T) {
	const (
		subnet  = `{'subnet_id':'` + network + `/virtualNetworks/v/subnets/s','network_security_group_id':'/NSG'}`
		gateway = `{'nat_gateway_id':'` + network + `/natGateways/g','public_ip_address_id':'` + network + `/publicIPAddresses/p'}`
		policy  = `{'key_vault_id':'` + group + `/providers/Microsoft.KeyVault/vaults/k','object_id':'o'}`
		account = `{'storage_account_id':'` + group + `/providers/Microsoft.Storage/storageAccounts/s'}`
		probe   = `{'loadbalancer_id':'` + network + `/loadBalancers/l','name':'http'}`
		action  = `{'logic_app_id':'` + group + `/providers/Microsoft.Logic/workflows/w','name':'a_1'}`
		named   = `{'name':'x','resource_group_name':'rg'}`
		nsg     = "subnet_network_security_group_association"
	)
	for _, tt := range []struct {
		name, kind, after, body string
		via                     model.Via
		want                    model.Presence
		mismatch                bool
	}{
		{"attached", nsg, subnet, `{'properties':{'networkSecurityGroup':{'id':'/nsg'}}}`, model.ViaGet, model.Present, false},
		{"as az prints it", nsg, subnet, `{'networkSecurityGroup':{'id':'/nsg'}}`, model.ViaExport, model.Present, false},
		{"another attached", nsg, subnet, `{'properties':{'networkSecurityGroup':{'id':'/other'}}}`, model.ViaGet, model.Present, true},
		{"none attached", nsg, subnet, `{'properties':{}}`, model.ViaGet, model.Absent, false},
		{"a graph row lags", nsg, subnet, `{'properties':{}}`, model.ViaGraph, model.PresenceUnknown, false},
		{"an inventory has no properties", nsg, subnet, `{'properties':null}`, model.ViaExport, model.PresenceUnknown, false},
		{"listed", "nat_gateway_public_ip_association", gateway, `{'properties':{'publicIPAddresses':[{'id':'/a'},{'id':'` + network + `/publicIPAddresses/p'}]}}`, model.ViaGet, model.Present, false},
		{"others listed", "nat_gateway_public_ip_association", gateway, `{'properties':{'publicIpAddresses':[{'id':'/a'}]}}`, model.ViaGet, model.Absent, false},
		{"policy", "key_vault_access_policy", policy, `{'properties':{'accessPolicies':[{'objectId':'O'}]}}`, model.ViaGet, model.Present, false},
		{"an application's policy", "key_vault_access_policy", policy, `{'properties':{'accessPolicies':[{'objectId':'o','applicationId':'a'}]}}`, model.ViaGet, model.Absent, false},
		{"named member", "lb_probe", probe, `{'properties':{'probes':[{'name':'http'}]}}`, model.ViaGet, model.Present, false},
		{"no such member", "lb_probe", probe, `{'properties':{'probes':[{'name':'tcp'}]}}`, model.ViaGet, model.Absent, false},
		{"keyed member", "logic_app_action_http", action, `{'properties':{'definition':{'actions':{'a_1':{'type':'Http'}}}}}`, model.ViaGet, model.Present, false},
		{"a setting that shows", "storage_account_network_rules", account, `{'properties':{'networkAcls':{'defaultAction':'Deny'}}}`, model.ViaGet, model.Present, false},
		{"a setting at its default", "storage_account_network_rules", account, `{'properties':{'networkAcls':{'defaultAction':'Allow'}}}`, model.ViaGet, model.PresenceUnknown, false},
		{"the host proves nothing", "storage_account_static_website", account, `{'properties':{}}`, model.ViaGet, model.PresenceUnknown, false},
		{"Linux", "linux_virtual_machine", named, `{'properties':{'storageProfile':{'osDisk':{'osType':'Linux'}}}}`, model.ViaGet, model.Present, false},
		{"Windows for Linux", "linux_virtual_machine", named, `{'properties':{'storageProfile':{'osDisk':{'osType':'Windows'}}}}`, model.ViaGet, model.Present, true},
		{"web app", "linux_web_app", named, `{'kind':'app,linux,container'}`, model.ViaGet, model.Present, false},
		{"function app for web app", "linux_web_app", named, `{'kind':'functionapp,linux'}`, model.ViaGet, model.Present, true},
		{"logic app for function app", "windows_function_app", named, `{'kind':'functionapp,workflowapp'}`, model.ViaGet, model.Present, true},
		{"no kind", "linux_web_app", named, `{}`, model.ViaGet, model.Present, false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			addr := model.Address("azurerm_" + tt.kind + ".x")
			c := planned(create(addr, tt.after))
			before := NewResolver(c)
			target := before.Planned(addr)
			if m := before.Find(target); m.Presence != model.PresenceUnknown {
				t.Errorf("with no reality: %s", m.Presence)
			}
			c.Reality = reality(model.Resource{ID: Key(target.AzureID), Via: tt.via, Body: json(tt.body)})
			r := NewResolver(c)
			for _, target := range []Target{r.Planned(addr), r.Recorded(object(addr, target.ImportID, tt.after))} {
				if m := r.Find(target); m.Presence != tt.want || (m.Mismatch != "") != tt.mismatch {
					t.Errorf("from %s: %s, mismatch %q", target.Origin, m.Presence, m.Mismatch)
				}
			}
		})
	}
}

func TestAnAccessPolicyIsLoggedUnderItsVault(t *testing.T) {
	const vault = group + "/providers/Microsoft.KeyVault/vaults/k"
	r := NewResolver(planned(create("azurerm_key_vault_access_policy.x", `{'key_vault_id':'`+vault+`','object_id':'o'}`)))
	if got := r.Planned("azurerm_key_vault_access_policy.x").LoggedAs(); got != vault+"/accessPolicies/add" {
		t.Errorf("logged as %q", got)
	}
}

func TestKeywords(t *testing.T) {
	for leaf, want := range map[model.Value]bool{`"Windows"`: true, `true`: true, `"Network Contributor"`: true, `"hunter2"`: false} {
		if IsKeyword(leaf) != want {
			t.Errorf("IsKeyword(%s) is not %v", leaf, want)
		}
	}
}
