package resid

import (
	"strings"
	"testing"
)

func TestCompare(t *testing.T) {
	// In want, = is equal, ~ differs, and ! differs and forces a replace.
	for _, tt := range []struct{ name, kind, attrs, body, want string }{
		{
			"spellings", "virtual_network", `{'location':'West Europe','address_space':['b','a'],'dns_servers':[],'tags':{'Env':'x'}}`,
			`{'location':'westeurope','tags':{'env':'x','policy':'y'},'properties':{'addressSpace':{'addressPrefixes':['a','b']}}}`,
			"=location =address_space =tags.Env",
		},
		{
			"differences", "virtual_network", `{'location':'uksouth','address_space':['a'],'tags':{'a':'1','b':'2'}}`,
			`{'location':'westeurope','tags':{'a':'0'},'properties':{'addressSpace':{'addressPrefixes':['a','b']}}}`,
			"!location ~address_space ~tags.a ~tags.b",
		},
		{"one prefix", "subnet", `{'address_prefixes':['a']}`, `{'properties':{'addressPrefix':'a'}}`, "=address_prefixes"},
		{
			"by name", "network_security_rule", `{'priority':100,'access':'Allow','destination_port_range':'22','description':'x'}`,
			`{'properties':{'priority':200,'access':'allow','destinationPortRange':'22','description':'y'}}`, "~priority =access =destination_port_range",
		},
		{
			"force-new", "public_ip", `{'sku':'Standard','zones':['1'],'allocation_method':'Static'}`,
			`{'sku':{'name':'Basic'},'zones':['2'],'properties':{'publicIPAllocationMethod':'Dynamic'}}`, "!sku !zones ~allocation_method",
		},
		{
			"nested", "linux_virtual_machine", `{'size':'B1','os_disk':[{'storage_account_type':'Premium_LRS'}],'availability_set_id':'/a'}`,
			`{'properties':{'hardwareProfile':{'vmSize':'B1'},'availabilitySet':{'id':'/A'},'storageProfile':{'osDisk':{'managedDisk':{'storageAccountType':'Standard_LRS'}}}}}`,
			"=size !os_disk.0.storage_account_type =availability_set_id",
		},
		{"as az prints it", "managed_disk", `{'disk_size_gb':8}`, `{'diskSizeGB':4}`, "~disk_size_gb"},
		{"not set", "managed_disk", `{'disk_size_gb':0,'os_type':'','zone':null}`, `{'zones':['1'],'properties':{'diskSizeGB':4,'osType':'Linux'}}`, ""},
		{"another notation", "kubernetes_cluster", `{'kubernetes_version':'1.30','run_command_enabled':true}`, `{'properties':{'kubernetesVersion':'1.30.4','runCommandEnabled':'Enabled'}}`, ""},
		{"a partial export", "virtual_network", `{'location':'uksouth','tags':{'a':'1'}}`, `{'location':'uksouth'}`, "=location"},
		{"a host is not the resource", "lb_rule", `{'protocol':'Tcp'}`, `{'properties':{'protocol':'Udp'}}`, ""},
	} {
		res := resource("/x", tt.body)
		var got []string
		for _, p := range Compare("azurerm_"+tt.kind, json(tt.attrs), &res) {
			mark := "~"
			if p.Equal {
				mark = "="
			} else if p.ForceNew {
				mark = "!"
			}
			got = append(got, mark+p.Path)
		}
		if got := strings.Join(got, " "); got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}
