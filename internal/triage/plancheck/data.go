package plancheck

import (
	"strings"

	"tftriage/internal/model"
)

// dataBearing lists the types, without "azurerm_", whose deletion loses
// something that no apply brings back: stored data, keys, messages, backups.
var dataBearing = setOf(`
	managed_disk snapshot image shared_image_version elastic_san elastic_san_volume
	virtual_machine linux_virtual_machine windows_virtual_machine
	storage_account storage_container storage_blob storage_share storage_share_directory storage_share_file
	storage_queue storage_table storage_table_entity storage_data_lake_gen2_filesystem storage_data_lake_gen2_path
	netapp_account netapp_pool netapp_volume netapp_snapshot netapp_backup_vault managed_lustre_file_system
	mssql_server mssql_database mssql_managed_instance mssql_managed_database sql_server sql_database
	sql_managed_instance sql_managed_database synapse_workspace synapse_sql_pool
	postgresql_server postgresql_database postgresql_flexible_server postgresql_flexible_server_database
	mysql_server mysql_database mysql_flexible_server mysql_flexible_database mariadb_server mariadb_database
	cosmosdb_account cosmosdb_sql_database cosmosdb_sql_container cosmosdb_mongo_database cosmosdb_mongo_collection
	cosmosdb_cassandra_keyspace cosmosdb_cassandra_table cosmosdb_cassandra_cluster cosmosdb_gremlin_database
	cosmosdb_gremlin_graph cosmosdb_table cosmosdb_postgresql_cluster mongo_cluster oracle_autonomous_database
	redis_cache redis_enterprise_cluster redis_enterprise_database managed_redis
	kusto_cluster kusto_database search_service healthcare_service healthcare_fhir_service healthcare_dicom_service
	key_vault key_vault_key key_vault_secret key_vault_certificate key_vault_managed_hardware_security_module
	key_vault_managed_hardware_security_module_key app_configuration confidential_ledger
	recovery_services_vault data_protection_backup_vault backup_protected_vm backup_protected_file_share
	log_analytics_workspace log_analytics_cluster application_insights monitor_workspace
	container_registry kubernetes_cluster databricks_workspace machine_learning_workspace purview_account
	eventhub_namespace eventhub servicebus_namespace servicebus_queue servicebus_topic servicebus_subscription iothub
`)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// HoldsData reports whether destroying a resource of this type loses data.
func HoldsData(resourceType string) bool {
	name, ok := strings.CutPrefix(resourceType, "azurerm_")
	return ok && (dataBearing[name] || strings.HasPrefix(name, "data_protection_backup_instance_"))
}

// dataBearingInARM lists the same kinds by Azure's type, for azapi_resource.
// Of their children, those in dataBearingChildren count too.
var dataBearingInARM = setOf(`
	microsoft.compute/disks microsoft.compute/snapshots microsoft.compute/images microsoft.compute/virtualmachines
	microsoft.storage/storageaccounts microsoft.netapp/netappaccounts microsoft.elasticsan/elasticsans
	microsoft.sql/servers microsoft.sql/managedinstances microsoft.synapse/workspaces
	microsoft.dbforpostgresql/flexibleservers microsoft.dbformysql/flexibleservers
	microsoft.documentdb/databaseaccounts microsoft.documentdb/mongoclusters microsoft.cache/redis
	microsoft.cache/redisenterprise microsoft.kusto/clusters microsoft.search/searchservices
	microsoft.keyvault/vaults microsoft.keyvault/managedhsms microsoft.appconfiguration/configurationstores
	microsoft.recoveryservices/vaults microsoft.dataprotection/backupvaults microsoft.operationalinsights/workspaces
	microsoft.containerregistry/registries microsoft.containerservice/managedclusters
	microsoft.eventhub/namespaces microsoft.servicebus/namespaces
`)

var dataBearingChildren = setOf(`
	containers shares queues tables databases sqldatabases mongodbdatabases collections graphs
	secrets keys volumes capacitypools sqlpools eventhubs topics backupinstances protecteditems
`)

// holdsData is HoldsData for the object that a change finds, an azapi_resource too.
func holdsData(ch *model.Change) bool {
	if ch.Address.Type() != "azapi_resource" {
		return HoldsData(ch.Address.Type())
	}
	kind, _, _ := strings.Cut(ch.Before.Get("type").Normal(), "@")
	parts := strings.Split(kind, "/")
	return len(parts) >= 2 && dataBearingInARM[parts[0]+"/"+parts[1]] && (len(parts) == 2 || dataBearingChildren[parts[len(parts)-1]])
}

// dataLoss returns the changes that lose data: by destroying what holds it, or
// the group or account around an object that the plan means to keep.
func dataLoss(p *model.Plan) (findings []model.Finding) {
	doomed := map[string]*model.Change{}
	for ch := range changes(p) {
		if !ch.Action.Destroys() {
			continue
		}
		if holdsData(ch) {
			findings = append(findings, finding(ch.Slot, RuleDataLoss, "the plan would %s, and the data in it would be lost", deed(ch)))
		}
		if id := idOf(ch); id != "" && (holdsData(ch) || ch.Address.Type() == "azurerm_resource_group") {
			doomed[id] = ch
		}
	}
	if len(doomed) == 0 {
		return findings
	}
	for ch := range changes(p) {
		if ch.Action.Destroys() || !holdsData(ch) {
			continue
		}
		for id := idOf(ch); strings.Contains(id, "/"); id = id[:strings.LastIndex(id, "/")] {
			if around := doomed[id]; around != nil {
				findings = append(findings, finding(ch.Slot, RuleDataLoss, "the plan keeps it, but destroys %s, which takes it and its data along", around.Label()))
				break
			}
		}
	}
	return findings
}
