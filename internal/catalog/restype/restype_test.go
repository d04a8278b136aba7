package restype

import (
	"slices"
	"strings"
	"testing"

	"tftriage/internal/catalog/resid/table"
	"tftriage/internal/model"
)

func of(kind string) *Info {
	kind, armType, _ := strings.Cut(kind, " ")
	return Of(model.Address(`module.m["k"].`+kind+".x[0]"), `{"type":`+model.StringValue(armType)+`}`)
}

func TestFacts(t *testing.T) {
	tests := []struct {
		fact    string
		holds   func(*Info) bool
		yes, no []string
	}{
		{"is known", func(i *Info) bool { return i.Known },
			[]string{"azurerm_subnet", "azurerm_mariadb_server", "terraform_data", "azapi_resource Microsoft.Network/publicIPAddresses@2024-01-01"},
			[]string{"azurerm_not_yet_invented", "aws_s3_bucket", "azapi_resource", "azapi_resource Contoso.Widgets/stores@2024-01-01"}},
		{"lives in Resource Manager", func(i *Info) bool { return i.Place == InARM },
			[]string{"azurerm_subnet", "azurerm_not_yet_invented", "azapi_update_resource"},
			[]string{"azurerm_key_vault_secret", "azapi_data_plane_resource", "azuread_group", "random_id", "local_file"}},
		{"lives only in the state", func(i *Info) bool { return i.Place == StateOnly },
			[]string{"random_pet", "tls_private_key", "time_sleep", "null_resource", "terraform_data"}, []string{"local_file", "helm_release"}},
		{"holds data", func(i *Info) bool { return i.HoldsData },
			[]string{
				"azurerm_managed_disk", "azapi_resource Microsoft.Compute/disks@2023-04-02", "azurerm_storage_blob", "azurerm_storage_table",
				"azurerm_key_vault_secret", "azurerm_sql_database", "azurerm_data_protection_backup_instance_disk",
				"azapi_resource microsoft.documentdb/databaseAccounts/sqlDatabases/containers@2024-05-15",
			},
			[]string{
				"azurerm_subnet", "azurerm_storage_account_network_rules", "azurerm_mssql_firewall_rule",
				"azapi_update_resource Microsoft.Compute/disks@2023-04-02", "azapi_resource Microsoft.Sql/servers/firewallRules@2021-11-01",
			}},
		{"is created by one write", func(i *Info) bool { return i.OneCall },
			[]string{"azurerm_resource_group", "azurerm_virtual_network", "azurerm_managed_disk", "azurerm_role_assignment", "azapi_resource"},
			[]string{
				"azurerm_storage_account", "azurerm_postgresql_flexible_server", "azurerm_mssql_database", "azurerm_application_insights",
				"azurerm_linux_web_app", "azurerm_private_endpoint", "azurerm_not_yet_invented",
			}},
		{"repeats its create", func(i *Info) bool { return i.RepeatsCreate }, []string{"azurerm_dns_zone"}, []string{"azurerm_storage_account"}},
		{"runs a script", func(i *Info) bool { return i.RunsScript },
			[]string{"azurerm_virtual_machine_extension", "azurerm_resource_deployment_script_azure_cli", "azapi_resource_action",
				"azapi_resource Microsoft.Compute/virtualMachines/runCommands@2024-03-01"},
			[]string{"azurerm_linux_virtual_machine"}},
		{"imports by value", func(i *Info) bool { return i.ImportsByValue },
			[]string{"random_id", "random_string"}, []string{"random_password", "random_pet", "random_bytes"}},
		{"protects by scope", func(i *Info) bool { return i.Protects && slices.Contains(i.Guards, "scope") },
			[]string{"azurerm_management_lock"}, []string{"azurerm_role_assignment"}},
		{"mirrors subnets", func(i *Info) bool { return i.ListsChildren("subnet") },
			[]string{"azurerm_virtual_network"}, []string{"azurerm_dev_test_virtual_network"}},
		{"is identified by its VM ID", func(i *Info) bool { return slices.Contains(i.IdentityAttributes(), "virtual_machine_id") },
			[]string{"azurerm_linux_virtual_machine"}, []string{"azurerm_network_interface", "azurerm_virtual_machine_extension"}},
	}
	for _, test := range tests {
		for _, kind := range slices.Concat(test.yes, test.no) {
			if got := test.holds(of(kind)); got != slices.Contains(test.yes, kind) {
				t.Errorf("%s %s: got %v", kind, test.fact, got)
			}
		}
	}
}

func TestUnreadable(t *testing.T) {
	for query, want := range map[string]bool{
		"azurerm_postgresql_flexible_server administrator_password":            true,
		"azurerm_postgresql_flexible_server administrator_password_wo_version": true,
		"azurerm_postgresql_flexible_server administrator_login":               false,
		"azurerm_linux_virtual_machine custom_data":                            true,
		"azurerm_virtual_machine_extension protected_settings":                 true,
		"azurerm_virtual_machine_run_command protected_parameter.0.value":      true,
		"azurerm_kubernetes_cluster windows_profile":                           true,
		"azurerm_kubernetes_cluster windows_profile[0].admin_password":         true,
		"azurerm_kubernetes_cluster windows_profile.0.license":                 false,
		"azurerm_storage_account tags":                                         false,
		"azapi_resource sensitive_body.properties.password":                    true,
	} {
		if kind, attribute, _ := strings.Cut(query, " "); of(kind).Unreadable(attribute) != want {
			t.Errorf("%s: want %v", query, want)
		}
	}
}

// A misspelt type would silently lose its facts.
func TestTablesNameRealTypes(t *testing.T) {
	generated := parseFacts(providerTable)
	for name := range parseFacts(terraformTable) {
		if _, inSource := generated[name]; strings.HasPrefix(name, "azurerm_") && !inSource {
			t.Errorf("the provider has no type %s", name)
		}
	}
	for row := range table.All() {
		if _, listed := terraformFacts()[row.Type]; !listed {
			t.Errorf("provider.txt lacks %s: generate it again (docs/types.md)", row.Type)
		}
	}
}

const group = "/subscriptions/s/resourceGroups/rg/providers/"

func TestStateOf(t *testing.T) {
	const healthy, running, broken, unknown = model.RealityHealthy, model.RealityProvisioning, model.RealityFailed, model.RealityUnknown
	tests := []struct {
		path, provisioning, properties string
		want                           State
	}{
		{"Microsoft.Compute/availabilitySets/a", "", `{}`, State{healthy, provisioningState, "", false}},
		{"Microsoft.Compute/disks/a", "succeeded", `{}`, State{healthy, provisioningState, "succeeded", false}},
		{"Microsoft.Compute/disks/a", "Flummoxed", `{}`, State{unknown, provisioningState, "Flummoxed", false}},
		{"Microsoft.Compute/disks/a", "Unknown", `{}`, State{unknown, provisioningState, "Unknown", false}},
		{"Microsoft.ServiceBus/namespaces/a", "Unknown", `{}`, State{running, provisioningState, "Unknown", false}},
		{"Microsoft.ServiceBus/namespaces/a", "Succeeded", `{"status":"Removing"}`, State{running, "status", "Removing", false}},
		{"Microsoft.Resources/deployments/a", "Running", `{}`, State{running, provisioningState, "Running", false}},
		{"Microsoft.Web/sites/a", "", `{"state":"Running"}`, State{healthy, "state", "Running", false}},
		{"Microsoft.Web/sites/a", "", `{"state":"Stopped"}`, State{healthy, "state", "Stopped", true}},
		{"microsoft.dbforpostgresql/FLEXIBLESERVERS/a", "", `{"state":"Updating"}`, State{running, "state", "Updating", false}},
		{"Microsoft.DBforPostgreSQL/flexibleServers/a", "", `null`, State{unknown, "state", "", false}},
		{"Microsoft.Cache/redisEnterprise/a", "Succeeded", `{"resourceState":"CreateFailed"}`, State{broken, "resourceState", "CreateFailed", false}},
		{"Microsoft.Cache/redisEnterprise/a", "Updating", `{"resourceState":"CreateFailed"}`, State{running, provisioningState, "Updating", false}},
		{"Microsoft.ContainerService/managedClusters/a", "Failed", `{"powerState":{"code":"Stopped"}}`, State{broken, provisioningState, "Failed", true}},
		{"Microsoft.Insights/actionGroups/a", "", `{"state":"Failed"}`, State{healthy, provisioningState, "", false}},
	}
	for _, test := range tests {
		res := &model.Resource{ID: group + test.path, ProvisioningState: test.provisioning, Body: model.Value(`{"properties":` + test.properties + `}`)}
		if got := StateOf(res); got != test.want {
			t.Errorf("%s %s %s: got %+v, want %+v", test.path, test.provisioning, test.properties, got, test.want)
		}
		if word := test.want.Word; word != "" && test.want.Condition != unknown && !IsStateWord(model.StringValue(word)) {
			t.Errorf("masking would hide %s", word)
		}
	}
	if IsStateWord(`"hunter2"`) {
		t.Error("masking would keep any word")
	}
}

func TestEachWordHasOneMeaning(t *testing.T) {
	words := 0
	for fields := range rows(wordTable) {
		words += len(fields) - 1
	}
	for word, m := range meanings() {
		if m == noWord {
			t.Errorf("%s is on a line whose meaning is misspelt", word)
		}
	}
	if words != len(meanings()) {
		t.Errorf("words.txt lists %d words, of which %d differ", words, len(meanings()))
	}
}

func TestSoftDeletion(t *testing.T) {
	const account = group + "microsoft.cognitiveservices/Accounts/My AI"
	recovers, purges := Recovery(account, "westeurope")
	want := []string{"az", "cognitiveservices", "account", "recover", "--name", "My AI", "--resource-group", "rg", "--location", "westeurope", "--subscription", "s"}
	if !slices.Equal(recovers, want) || !slices.Contains(purges, "purge") {
		t.Errorf("got %q and %q", recovers, purges)
	}
	if recovers, purges := Recovery(group+"Microsoft.KeyVault/vaults/kv/secrets/s", "westeurope"); recovers != nil || purges != nil {
		t.Errorf("a secret got its vault's commands: %q, %q", recovers, purges)
	}
	for id, want := range map[string]Bin{
		account:                             {},
		group + "Microsoft.Compute/disks/d": {},
		group + "Microsoft.OperationalInsights/workspaces/w": {group + "Microsoft.OperationalInsights/deletedWorkspaces", "2022-10-01", true},
	} {
		if got := BinOf(id, ""); got != want {
			t.Errorf("%s with no location: got %+v", id, got)
		}
	}
	if got := BinOf(group+"Microsoft.KeyVault/vaults/kv", "uksouth"); got.Path != "/subscriptions/s/providers/Microsoft.KeyVault/locations/uksouth/deletedVaults/kv" || got.List {
		t.Errorf("got %+v", got)
	}
}

func TestBuiltIn(t *testing.T) {
	for path, want := range map[string]bool{
		"Microsoft.Sql/servers/s/databases/Master": true, "Microsoft.Sql/servers/s/databases/orders": false,
		"Microsoft.Network/dnszones/z/NS/@": true, "Microsoft.Network/dnszones/z/A/@": false, "Microsoft.Network/virtualNetworks/v/subnets/master": false,
		"Microsoft.Storage/storageAccounts/a/blobServices/default": true, "Microsoft.Storage/storageAccounts/a/blobServices/default/containers/default": false,
	} {
		if BuiltIn(group+path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

func TestIsCreationTime(t *testing.T) {
	for property, want := range map[string]bool{
		"timeCreated": true, "CreationDate": true, "createTime": true, "dateCreated": true, "createdAtUtc": true, "created": true,
		"createMode": false, "keyCreationTime": false, "createdBy": false, "creationData": false,
	} {
		if IsCreationTime(property) != want {
			t.Errorf("%s: want %v", property, want)
		}
	}
}
