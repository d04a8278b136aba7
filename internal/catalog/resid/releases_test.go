package resid

import (
	"cmp"
	"testing"

	"tftriage/internal/model"
)

// The import IDs have the forms that the provider's documentation gives for 5.2.0.
func TestIDsFromTheArgumentsOfAzurerm5(t *testing.T) {
	const (
		zone    = network + "/privateDnsZones/z"
		account = group + "/providers/Microsoft.Storage/storageAccounts/st"
		table   = account + "/tableServices/default/tables/t"
		ai      = group + "/providers/Microsoft.CognitiveServices/accounts/ai"
	)
	for _, tt := range []struct{ kind, after, importID, azureID string }{
		{"private_dns_a_record", `{'name':'w','private_dns_zone_id':'` + zone + `'}`, zone + "/A/w", ""},
		{"private_dns_zone_virtual_network_link", `{'name':'l','private_dns_zone_id':'` + zone + `'}`, zone + "/virtualNetworkLinks/l", ""},
		{"storage_table", `{'name':'t','storage_account_id':'` + account + `'}`, table, ""},
		{"storage_table_entity", `{'partition_key':'p','row_key':'r','storage_table_id':'` + table + `'}`,
			"https://st.table.core.windows.net/t(PartitionKey='p',RowKey='r')", "none"},
		{"cognitive_account_connection_api_key", `{'name':'k','cognitive_account_id':'` + ai + `'}`, ai + "/connections/k", ""},
		{"kubernetes_automatic_cluster", `{'name':'k','resource_group_name':'rg'}`, group + "/providers/Microsoft.ContainerService/managedClusters/k", ""},
		{"storage_account_table_properties", `{'storage_account_id':'` + account + `'}`, account, "none"},
	} {
		addr, want := model.Address("azurerm_"+tt.kind+".x"), cmp.Or(tt.azureID, tt.importID)
		c := planned(create(addr, tt.after))
		for _, got := range []Target{wantID(t, c, addr, tt.importID, OriginPlan), NewResolver(c).Recorded(object(addr, tt.importID, tt.after))} {
			if cmp.Or(got.AzureID, "none") != want {
				t.Errorf("%s, from %s: Azure ID %q, want %s", tt.kind, got.Origin, got.AzureID, want)
			}
		}
	}
}

func TestANameFromARandomIDThatOnlyTheLogHolds(t *testing.T) {
	const addr = "azurerm_resource_group.g"
	named := func(attribute string, random model.Change) *model.Case {
		c := planned(create(addr, `{}`, [3]string{"name", "random_id.n", attribute}), random)
		c.Log = &model.ApplyLog{Operations: []model.Operation{completed("random_id.n", "p-9h")}}
		return c
	}
	for attribute, name := range map[string]string{"hex": "a7ef61", "dec": "11005793", "b64_url": "p-9h", "b64_std": "p+9h"} {
		wantID(t, named(attribute, create("random_id.n", `{'prefix':'rg-'}`, [3]string{attribute})), addr, sub+"/resourceGroups/rg-"+name, OriginPlan)
	}
	wantNoID(t, named("hex", create("random_id.n", `{}`, [3]string{"hex"}, [3]string{"prefix"})), addr, "name")
}

func TestABlobOfAzurerm5IsLookedUpInItsContainer(t *testing.T) {
	const container = group + "/providers/Microsoft.Storage/storageAccounts/st/blobServices/default/containers/c"
	got := NewResolver(planned(create("azurerm_storage_blob.x", `{'name':'a/b.txt','storage_container_id':'`+container+`'}`))).Planned("azurerm_storage_blob.x")
	if !got.Lookup || got.AzureID != container {
		t.Errorf("got %+v", got)
	}
}
