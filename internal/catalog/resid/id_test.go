package resid

import "testing"

func TestParse(t *testing.T) {
	const guid = "11111111-1111-1111-1111-111111111111"
	vnet := network + "/virtualNetworks/v"
	for id, want := range map[string]ID{
		sub:                 {guid, "", "Microsoft.Resources/subscriptions", guid, "", false},
		group + "/":         {guid, "rg", "Microsoft.Resources/resourceGroups", "rg", sub, true},
		vnet:                {guid, "rg", "Microsoft.Network/virtualNetworks", "v", group, true},
		vnet + "/subnets/s": {guid, "rg", "Microsoft.Network/virtualNetworks/subnets", "s", vnet, false},
		vnet + "/providers/Microsoft.Authorization/locks/l":  {guid, "rg", "Microsoft.Authorization/locks", "l", vnet, false},
		"/providers/Microsoft.Management/managementGroups/m": {"", "", "Microsoft.Management/managementGroups", "m", "", false},
	} {
		if got, ok := Parse(id); !ok || got != want {
			t.Errorf("Parse(%s) = %+v, %v; want %+v", id, got, ok, want)
		}
	}
	for _, id := range []string{"", "/", "x", "https://a.vault.azure.net/secrets/s", vnet + "|name", vnet + "/subnets", network, "/x/y"} {
		if got, ok := Parse(id); ok {
			t.Errorf("Parse(%q) = %+v; want no ID", id, got)
		}
	}
}

func TestKeyIgnoresCaseAndStraySlashes(t *testing.T) {
	if a, b := Key("/Subscriptions/A//providers/X/y/Z/"), Key("/subscriptions/a/providers/x/Y/z"); a != b {
		t.Errorf("%s != %s", a, b)
	}
}
