package resid

import (
	"regexp"
	"slices"
	"strings"

	"tftriage/internal/model"
)

// checks holds, for the types that tftriage cannot look up, a command that shows whether the object
// exists and prints no secret. {a|b|=c} is the first of the arguments a and b that has a value, or
// else c; an argument that holds an ID or a URL is cut to the name in it.
var checks = map[string]string{
	"helm_release":        "helm status {name} --namespace {namespace|=default}",
	"kubernetes_manifest": "kubectl get {manifest.kind} {manifest.metadata.name} --namespace {manifest.metadata.namespace|=default}",
	"kubectl_manifest":    "kubectl get {kind} {name} --namespace {namespace|=default}",

	"databricks_cluster":            "databricks clusters list",
	"databricks_cluster_policy":     "databricks cluster-policies list",
	"databricks_instance_pool":      "databricks instance-pools list",
	"databricks_job":                "databricks jobs list --name {name}",
	"databricks_pipeline":           "databricks pipelines list-pipelines",
	"databricks_sql_endpoint":       "databricks warehouses list",
	"databricks_catalog":            "databricks catalogs get {name}",
	"databricks_schema":             "databricks schemas get {catalog_name}.{name}",
	"databricks_external_location":  "databricks external-locations get {name}",
	"databricks_storage_credential": "databricks storage-credentials get {name}",
	"databricks_secret_scope":       "databricks secrets list-secrets {name}",
	"databricks_secret":             "databricks secrets list-secrets {scope}",
	"databricks_notebook":           "databricks workspace get-status {path}",
	"databricks_directory":          "databricks workspace get-status {path}",
	"databricks_group":              "databricks groups list",
	"databricks_user":               "databricks users list",
	"databricks_service_principal":  "databricks service-principals list",
	"databricks_token":              "databricks tokens list",

	"azuread_user":                          "az ad user show --id {user_principal_name}",
	"azuread_application_certificate":       "az ad app credential list --cert --id {application_id|application_object_id}",
	"azuread_service_principal_certificate": "az ad sp credential list --cert --id {service_principal_id}",

	"azurerm_app_configuration_key":                          "az appconfig kv list --name {configuration_store_id} --key {key} --fields key label",
	"azurerm_app_configuration_feature":                      "az appconfig feature list --name {configuration_store_id} --feature {name}",
	"azurerm_key_vault_certificate_contacts":                 "az keyvault certificate contact list --vault-name {key_vault_id}",
	"azurerm_key_vault_certificate_issuer":                   "az keyvault certificate issuer show --vault-name {key_vault_id} --issuer-name {name}",
	"azurerm_key_vault_managed_hardware_security_module_key": "az keyvault key list-versions --hsm-name {managed_hsm_id} --name {name}",
	"azurerm_storage_account_static_website":                 "az storage blob service-properties show --account-name {storage_account_id}",
	"azurerm_storage_data_lake_gen2_filesystem":              "az storage fs exists --account-name {storage_account_id} --name {name}",
	"azurerm_storage_data_lake_gen2_path":                    "az storage fs access show --account-name {storage_account_id} --file-system {filesystem_name} --path {path}",
	"azurerm_storage_share_directory":                        "az storage directory exists --account-name {@storage_share_url|@storage_share_id} --share-name {storage_share_url|storage_share_id} --name {name}",
	"azurerm_storage_share_file":                             "az storage file list --account-name {@storage_share_url|@storage_share_id} --share-name {storage_share_url|storage_share_id} --path {path|=/}",
	"azurerm_storage_table":                                  "az storage table exists --account-name {storage_account_name|storage_account_id} --name {name}",
	"azurerm_synapse_linked_service":                         "az synapse linked-service show --workspace-name {synapse_workspace_id} --name {name} --query name",
	"azurerm_synapse_managed_private_endpoint":               "az synapse managed-private-endpoints show --workspace-name {synapse_workspace_id} --pe-name {name}",
}

var (
	placeholder = regexp.MustCompile(`\{[^}]+\}`)
	// kubernetesType gives the kind in a name such as kubernetes_config_map_v1.
	kubernetesType = regexp.MustCompile(`^kubernetes_([a-z_]+?)(_v\d+(beta\d+)?)?$`)
)

// check returns the command that shows whether the object exists, or nil where none can be filled in.
func (s *subject) check() []string {
	template := checks[s.addr.Type()]
	switch t := s.addr.Type(); {
	case template != "":
	case strings.HasPrefix(t, "kubernetes_") && kubernetesType.MatchString(t):
		kind := strings.ReplaceAll(kubernetesType.FindStringSubmatch(t)[1], "_", "")
		template = "kubectl get " + kind + " {metadata.0.name} --namespace {metadata.0.namespace|=default}"
	case strings.HasPrefix(t, "azuread_application_"):
		template = "az ad app show --id {application_id|application_object_id}"
	default:
		return nil
	}
	complete := true
	words := command(template, func(word string) string {
		return placeholder.ReplaceAllStringFunc(word, func(choices string) string {
			value := s.firstOf(strings.Split(strings.Trim(choices, "{}"), "|"))
			complete = complete && value != ""
			return value
		})
	})
	if !complete {
		return nil
	}
	return words
}

// firstOf fills in one placeholder. A choice that starts with @ gives the first label of a URL's host.
func (s *subject) firstOf(choices []string) string {
	for _, choice := range choices {
		var value string
		switch {
		case choice[0] == '=':
			value = choice[1:]
		case choice[0] == '@':
			value, _, _ = strings.Cut(strings.TrimPrefix(s.text(choice[1:]), "https://"), ".")
		case strings.HasSuffix(choice, "_id"), strings.HasSuffix(choice, "_url"):
			_, value = split(s.text(choice))
		default:
			value = s.text(choice)
		}
		if value != "" {
			return value
		}
	}
	return ""
}

// leftovers returns a virtual machine's OS disk, unless the machine was given an existing one.
func (s *subject) leftovers(t Target) []string {
	const machines = "/providers/microsoft.compute/virtualmachines"
	if t.Hosted || !strings.HasPrefix(s.addr.Type(), "azapi_") && !strings.HasSuffix(s.addr.Type(), "virtual_machine") {
		return nil
	}
	collection, _ := split(t.AzureID)
	if !strings.HasSuffix(strings.ToLower(collection), machines) {
		return nil
	}
	var disk model.Value
	if res := s.r.resources()[Key(t.AzureID)]; res != nil {
		disk = property(res.Body, []string{"properties", "storageProfile", "osDisk"})
	}
	origins := []string{disk.Get("createOption").Text(), s.text("storage_os_disk.0.create_option")}
	if slices.Contains(origins, "Attach") || s.text("os_managed_disk_id") != "" {
		return nil
	}
	if id := disk.At("managedDisk.id").Text(); id != "" {
		return []string{id}
	}
	if name := s.text("os_disk.0.name", "storage_os_disk.0.name"); name != "" {
		return []string{collection[:len(collection)-len(machines)] + "/providers/Microsoft.Compute/disks/" + name}
	}
	return nil
}
