package planreview

import "strings"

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
