package resid

import (
	"fmt"
	"strings"
	"testing"

	"tftriage/internal/model"
)

func wantID(t *testing.T, c *model.Case, addr model.Address, importID, origin string) Target {
	t.Helper()
	got := NewResolver(c).Planned(addr)
	if got.ImportID != importID || got.Origin != origin {
		t.Errorf("%s: got %q from %s (%s)\nwant %q from %s", addr, got.ImportID, got.Origin, got.Why, importID, origin)
	}
	return got
}

func wantNoID(t *testing.T, c *model.Case, addr model.Address, why string) {
	t.Helper()
	if got := NewResolver(c).Planned(addr); got.ImportID != "" || !strings.Contains(got.Why, why) {
		t.Errorf("%s: got %q, because %q; want no ID, because %q", addr, got.ImportID, got.Why, why)
	}
}

func TestIDsFromThePlan(t *testing.T) {
	const (
		vault   = group + "/providers/Microsoft.KeyVault/vaults/kv"
		account = group + "/providers/Microsoft.Storage/storageAccounts/st"
		nic     = network + "/networkInterfaces/n"
		hubs    = group + "/providers/Microsoft.EventHub/namespaces/ns"
		sql     = group + "/providers/Microsoft.Sql/servers/s"
	)
	for _, tt := range []struct{ kind, after, importID, azureID string }{
		{"azurerm_resource_group", `{'name':'rg'}`, group, group},
		{"azurerm_private_dns_cname_record", `{'name':'w','zone_name':'z','resource_group_name':'rg'}`, network + "/privateDnsZones/z/CNAME/w", ""},
		{"azurerm_mssql_database", `{'name':'D','server_id':'` + strings.ToLower(sql) + `'}`, sql + "/databases/D", ""},
		{"azurerm_eventhub", `{'name':'e','namespace_id':'` + hubs + `'}`, hubs + "/eventhubs/e", ""},
		{"azurerm_eventhub", `{'name':'e','namespace_name':'ns','resource_group_name':'rg'}`, hubs + "/eventhubs/e", ""},
		{"azurerm_sql_server", `{'name':'s','resource_group_name':'rg'}`, sql, ""},
		{"azurerm_monitor_diagnostic_setting", `{'name':'d','target_resource_id':'` + vault + `'}`, vault + "|d", vault + "/providers/Microsoft.Insights/diagnosticSettings/d"},
		{"azurerm_key_vault_access_policy", `{'key_vault_id':'` + vault + `','object_id':'o','application_id':null}`, vault + "/objectId/o", vault},
		{"azurerm_key_vault_access_policy", `{'key_vault_id':'` + vault + `','object_id':'o','application_id':'a'}`, vault + "/objectId/o/applicationId/a", vault},
		{
			"azurerm_network_interface_nat_rule_association",
			`{'network_interface_id':'` + nic + `','ip_configuration_name':'c','nat_rule_id':'` + network + `/loadBalancers/l/inboundNatRules/r'}`,
			nic + "/ipConfigurations/c|" + network + "/loadBalancers/l/inboundNatRules/r", nic,
		},
		{"azurerm_ip_group_cidr", `{'ip_group_id':'` + network + `/ipGroups/g','cidr':'10.0.0.0/8'}`, network + "/ipGroups/g/cidrs/10.0.0.0_8", network + "/ipGroups/g"},
		{"azurerm_storage_container", `{'name':'c','storage_account_name':'st'}`, "https://st.blob.core.windows.net/c", account + "/blobServices/default/containers/c"},
		{
			"azurerm_app_configuration_key", `{'key':'a/b','label':'x y','configuration_store_id':'` + group + `/providers/Microsoft.AppConfiguration/configurationStores/C'}`,
			"https://c.azconfig.io/kv/a%2Fb?label=x+y", group + "/providers/Microsoft.AppConfiguration/configurationStores/C",
		},
		{"azapi_resource", `{'name':'rg','type':'Microsoft.Resources/resourceGroups@2021-04-01','parent_id':'` + sub + `'}`, group + "?api-version=2021-04-01", group},
		{"azapi_resource", `{'name':'s','type':'Microsoft.Sql/servers@v','parent_id':'` + group + `'}`, sql + "?api-version=v", sql},
		{"azapi_resource", `{'name':'d','type':'Microsoft.Sql/servers/databases@v','parent_id':'` + sql + `'}`, sql + "/databases/d?api-version=v", sql + "/databases/d"},
	} {
		addr := model.Address(tt.kind + ".x")
		c := planned(create(addr, tt.after), create("azurerm_storage_account.st", `{'name':'st','resource_group_name':'rg'}`))
		if tt.azureID == "" {
			tt.azureID = tt.importID
		}
		if got := wantID(t, c, addr, tt.importID, OriginPlan); got.AzureID != tt.azureID {
			t.Errorf("%s: Azure ID %s, want %s", tt.kind, got.AzureID, tt.azureID)
		}
		if got := NewResolver(c).Recorded(object(addr, tt.importID, tt.after)); got.AzureID != tt.azureID {
			t.Errorf("%s, recorded: Azure ID %s, want %s", tt.kind, got.AzureID, tt.azureID)
		}
	}
}

func chain() *model.Case {
	return planned(
		create("azurerm_mssql_server.s", `{'resource_group_name':'rg'}`, [3]string{"name", "random_string.n", "result"}),
		create("azurerm_mssql_database.d", `{'name':'d'}`, [3]string{"server_id", "azurerm_mssql_server.s", "id"}),
		create("azurerm_monitor_diagnostic_setting.m", `{'name':'m'}`, [3]string{"target_resource_id", "azurerm_mssql_database.d", "id"}),
		create("random_string.n", `{}`, [3]string{"result"}),
	)
}

func TestUnknownValuesAreTraced(t *testing.T) {
	const addr, want = "azurerm_monitor_diagnostic_setting.m", group + "/providers/Microsoft.Sql/servers/abc/databases/d|m"
	wantNoID(t, chain(), addr, "target_resource_id was unknown")
	for name, give := range map[string]func(*model.Case){
		"state":   func(c *model.Case) { c.State = state(object("random_string.n", "abc", `{'result':'abc'}`)) },
		"errored": func(c *model.Case) { c.Errored = state(object("random_string.n", "abc", `{'result':'abc'}`)) },
		"log": func(c *model.Case) {
			c.Log = &model.ApplyLog{Operations: []model.Operation{completed("random_string.n", "abc")}}
		},
		"fresh plan": func(c *model.Case) {
			c.Replan = planned(create("azurerm_mssql_server.s", `{'name':'abc','resource_group_name':'rg'}`)).Plan
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := chain()
			give(c)
			wantID(t, c, addr, want, OriginPlan)
			if got := NewResolver(c).Wanted("azurerm_mssql_server.s"); got != json(`{'resource_group_name':'rg','name':'abc'}`) {
				t.Errorf("Wanted = %s", got)
			}
		})
	}
}

func TestNothingIsGuessed(t *testing.T) {
	c := planned(
		create("azurerm_mssql_database.a", `{'name':'a'}`, [3]string{"server_id", "azurerm_mssql_database.a", "id"}),
		create("azurerm_mssql_database.b", `{'name':'b','server_id':'`+network+`/virtualNetworks/v'}`),
		create("azurerm_key_vault_access_policy.c", `{'key_vault_id':'`+group+`/providers/Microsoft.KeyVault/vaults/k','object_id':'o'}`, [3]string{"application_id"}),
		create("azurerm_not_invented_yet.d", `{'name':'d'}`),
		create("azapi_resource.e", `{'name':'d','type':'Microsoft.Sql/servers/databases@v','parent_id':'`+group+`'}`),
	)
	wantNoID(t, c, "azurerm_mssql_database.a", "nor the log has its value")
	wantNoID(t, c, "azurerm_mssql_database.b", "not an ID of the expected type")
	wantNoID(t, c, "azurerm_key_vault_access_policy.c", "application_id was unknown")
	wantNoID(t, c, "azurerm_not_invented_yet.d", "does not know the ID format")
	wantNoID(t, c, "azapi_resource.e", "not a parent")
	wantNoID(t, &model.Case{}, "azurerm_subnet.f", "no plan")
}

func TestAReplacePlansTheNewObject(t *testing.T) {
	const addr, ips = "azurerm_public_ip.x", network + "/publicIPAddresses/"
	change := create(addr, `{'name':'new','resource_group_name':'rg'}`)
	change.Action, change.Before = model.Replace, json(`{'id':'`+ips+`old'}`)
	c := planned(change)
	c.State = state(object(addr, ips+"old", `{'name':'old'}`))
	c.Log = &model.ApplyLog{Failures: []model.Failure{{Slot: change.Slot, Cause: model.CauseInUse, ID: ips + "old"}}}
	wantID(t, c, addr, ips+"new", OriginPlan)
	c.State = state(object(addr, ips+"new", `{'name':'new'}`))
	wantID(t, c, addr, ips+"new", OriginState)
}

func TestWithNoSavedPlanANameThatIsDrawnAnewIsNotTheOldOne(t *testing.T) {
	const addr, old = "azurerm_public_ip.x", network + "/publicIPAddresses/pip-4f2a"
	change := create(addr, `{'resource_group_name':'rg'}`)
	change.AfterUnknown = json(`{'name':true}`)
	c := planned(change)
	c.Plan, c.Replan, c.State = nil, c.Plan, state(object(addr, old, `{'name':'pip-4f2a','resource_group_name':'rg'}`))
	wantID(t, c, addr, old, OriginState)
	c.Log = &model.ApplyLog{Operations: []model.Operation{{Slot: change.Slot, Action: model.Delete, ID: old, Outcome: model.Completed}}}
	if got := NewResolver(c).Planned(addr); got.AzureID != "" {
		t.Errorf("the new object is taken to be %s", got.AzureID)
	}
}

func TestAnotherWorkspacesStateNamesNothing(t *testing.T) {
	const addr = "azurerm_resource_group.x"
	c := planned(create(addr, `{'name':'rg'}`))
	c.State = state(object(addr, sub+"/resourceGroups/staging", `{'name':'staging'}`))
	wantID(t, c, addr, group, OriginPlan)
}

func TestIDsFromTheLog(t *testing.T) {
	vnet := network + "/virtualNetworks/Main"
	exists := func(addr model.Address, id string) *model.Case {
		return &model.Case{Log: &model.ApplyLog{Failures: []model.Failure{{Slot: model.Slot{Address: addr}, Cause: model.CauseAlreadyExists, ID: id}}}}
	}
	wantID(t, exists("azurerm_virtual_network.x", strings.Replace(vnet, "resourceGroups", "resourcegroups", 1)), "azurerm_virtual_network.x", vnet, OriginLog)
	wantNoID(t, exists("azurerm_subnet.x", vnet), "azurerm_subnet.x", "no plan")

	const setting = "azurerm_monitor_diagnostic_setting.x"
	arm := vnet + "/providers/Microsoft.Insights/diagnosticSettings/d"
	for _, quoted := range []string{arm, vnet + "|d"} {
		if got := wantID(t, exists(setting, quoted), setting, vnet+"|d", OriginLog); got.AzureID != arm {
			t.Errorf("Azure ID %s", got.AzureID)
		}
	}

	masked := planned(create("azurerm_resource_group.x", `{'name':'rg'}`))
	masked.Log = &model.ApplyLog{Operations: []model.Operation{completed("azurerm_resource_group.x", "/subscriptions/***/resourceGroups/rg")}}
	wantID(t, masked, "azurerm_resource_group.x", group, OriginPlan)
}

func TestSubscription(t *testing.T) {
	const addr, tail = "azurerm_public_ip.x", "/resourceGroups/rg/providers/Microsoft.Network/publicIPAddresses/p"
	in := func(objects ...model.Object) *model.Case {
		c := planned(create(addr, `{'name':'p','resource_group_name':'rg'}`))
		c.State = state(objects...)
		if len(objects) > 0 {
			c.Context = model.Context{}
		}
		return c
	}
	a := object("azurerm_resource_group.a", "/subscriptions/a/resourceGroups/hub", `{}`)
	b := object("azurerm_resource_group.b", "/subscriptions/b/resourceGroups/other", `{}`)
	own := object("azurerm_resource_group.c", "/subscriptions/c/resourceGroups/RG", `{}`)
	grant := object("azurerm_role_assignment.g", "/subscriptions/d/providers/Microsoft.Authorization/roleAssignments/g", `{}`)

	wantID(t, in(), addr, sub+tail, OriginPlan)
	wantID(t, in(a, grant), addr, "/subscriptions/a"+tail, OriginPlan)
	wantID(t, in(a, b, own), addr, "/subscriptions/c"+tail, OriginPlan)
	wantNoID(t, in(a, b), addr, "2 fit: a, b")

	aliased := in(own)
	aliased.State.Objects[0].Aliased = true
	wantNoID(t, aliased, addr, "which subscription")

	told := in(a, b)
	told.Context.Subscription = "B"
	wantID(t, told, addr, "/subscriptions/b"+tail, OriginPlan)
	told.State = state(a)
	wantNoID(t, told, addr, "2 fit: a, b")

	unevaluated := in()
	unevaluated.Plan.Changes[0].SubscriptionUnknown = true
	wantNoID(t, unevaluated, addr, "could not be evaluated")

	named := in(a, b)
	named.Plan.Changes[0].Subscription = "e"
	wantID(t, named, addr, "/subscriptions/e"+tail, OriginPlan)

	bare := in()
	bare.Context = model.Context{}
	wantNoID(t, bare, addr, "which subscription")
}

func TestAnOlderProviderGetsItsOwnSpelling(t *testing.T) {
	const addr = "azurerm_service_plan.p"
	for locked, segment := range map[string]string{"3.87.0": "serverfarms", "3.100.0": "serverFarms"} {
		c := planned(create(addr, `{'name':'p','resource_group_name':'rg'}`))
		c.Config = &model.Config{Providers: map[string]string{"registry.terraform.io/hashicorp/azurerm": locked}}
		wantID(t, c, addr, group+"/providers/Microsoft.Web/"+segment+"/p", OriginPlan)
	}
}

func TestASecretsVersionComesFromItsMirror(t *testing.T) {
	const addr, vault = "azurerm_key_vault_secret.s", group + "/providers/Microsoft.KeyVault/vaults/KV"
	c := planned(create(addr, `{'name':'s','key_vault_id':'`+vault+`'}`))
	if got := NewResolver(c).Planned(addr); got.AzureID != vault+"/secrets/s" || got.ImportID != "" || !got.DataPlane {
		t.Errorf("before Azure is read: %+v", got)
	}
	c.Reality = reality(resource(vault+"/secrets/s", `{'properties':{'secretUriWithVersion':'https://kv.vault.azure.net/secrets/s/0f'}}`))
	wantID(t, c, addr, "https://kv.vault.azure.net/secrets/s/0f", OriginPlan)
}

func BenchmarkResolve(b *testing.B) {
	for _, n := range []int{5_000, 50_000} {
		c := planned()
		c.Reality = reality()
		for i := range n {
			c.Plan.Changes = append(c.Plan.Changes, create(model.Address(fmt.Sprintf("azurerm_role_assignment.x[%d]", i)),
				fmt.Sprintf(`{'scope':'%s','principal_id':'p%d','role_definition_id':'r'}`, group, i)))
			c.Reality.Resources = append(c.Reality.Resources,
				resource(fmt.Sprint(grants, "/", i), fmt.Sprintf(`{'properties':{'principalId':'p%d','roleDefinitionId':'r'}}`, i)))
		}
		b.Run(fmt.Sprint(n, " generated names"), func(b *testing.B) {
			for b.Loop() {
				r := NewResolver(c)
				for _, change := range c.Plan.Changes {
					if r.Find(r.Planned(change.Address)).Presence != model.Present {
						b.Fatal("not found")
					}
				}
			}
		})
	}
}
