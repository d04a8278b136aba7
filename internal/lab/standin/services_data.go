package standin

import (
	"net/http"
	"strings"
	"time"
)

const twoKeys = `{"primaryKey":"` + AccessKey + `","secondaryKey":"` + AccessKey + `"}`

func databaseServices() []Service {
	const postgres = "Microsoft.DBforPostgreSQL/flexibleServers"
	flexible := own("state", "Ready Provisioning Updating Dropping - Stopped")
	password := []string{"administratorLoginPassword"}
	enterprise := creating(stateField("resourceState", "Running Creating Updating Deleting CreateFailed Disabled"))
	rows := []Service{
		{
			Type: postgres, Async: true, CreateStatus: accepted, UpdateStatus: accepted, States: flexible, FailedCreateVanishes: true,
			HoldsData: true, SystemData: true, WriteOnly: password, Busy: Fault{Code: "ServerIsBusy"},
			Defaults: `{"properties":{"replicationRole":"Primary","backup":{"backupRetentionDays":7},"storage":{"tier":"P4"},
				"maintenanceWindow":{"customWindow":"Disabled","dayOfWeek":0,"startHour":0,"startMinute":0}}}`,
		},
		{Type: postgres + "/databases", Async: true, CreateStatus: accepted, UpdateStatus: accepted, FailedCreateVanishes: true, HoldsData: true},
		{Type: postgres + "/firewallRules", Async: true, CreateStatus: accepted, UpdateStatus: accepted, FailedCreateVanishes: true},
		{
			Type: "Microsoft.DBforPostgreSQL/servers", States: own("userVisibleState", "Ready - - Dropping"), FailedCreateVanishes: true, WriteOnly: password,
			Defaults: `{"properties":{"fullyQualifiedDomainName":"{name}.postgres.example.com","byokEnforcement":"Disabled"}}`,
			Implied: map[string]string{"securityAlertPolicies/Default": `{"properties":{"state":"Disabled","emailAccountAdmins":false,"retentionDays":0,
				"disabledAlerts":[""],"emailAddresses":[""],"storageEndpoint":"","storageAccountAccessKey":""}}`},
		},
		{Type: "Microsoft.DBforPostgreSQL/serverGroupsv2", WriteOnly: password, Defaults: `{"properties":{"state":"Ready"}}`},
		{
			Type: "Microsoft.DBforMySQL/flexibleServers", Async: true, CreateStatus: accepted, UpdateStatus: accepted, States: flexible,
			FailedCreateVanishes: true, HoldsData: true, SystemData: true, WriteOnly: password, OmitsEmpty: []string{"identity", "properties.dataEncryption"},
			Defaults: `{"properties":{"replicationRole":"None","replicaCapacity":10,"backup":{"backupRetentionDays":7,"geoRedundantBackup":"Disabled"},
				"storage":{"storageSizeGB":20,"iops":360,"autoGrow":"Enabled","autoIoScaling":"Disabled","logOnDisk":"Disabled"},"highAvailability":{"mode":"Disabled"},
				"fullyQualifiedDomainName":"{name}.mysql.example.com"}}`,
		},
		{
			Type: "Microsoft.Cache/redis", Async: true, Polling: ByLocation, States: []StateField{provisioning("Creating", "Scaling")}, HoldsData: true, Spelling: "Redis",
			Takes: 20 * time.Minute, Defaults: `{"properties":{"hostName":"{name}.redis.example.com","port":6379,"sslPort":6380}}`, Actions: map[string]string{"listKeys": twoKeys},
		},
		{Type: "Microsoft.Cache/redis/linkedServers", Async: true, Polling: ByBody, States: []StateField{provisioning("Syncing", "Syncing")}},
		{Type: "Microsoft.Cache/redisEnterprise", Async: true, States: enterprise, HoldsData: true, Defaults: `{"properties":{"hostName":"{name}.redis.example.com"}}`},
		{
			Type: "Microsoft.Cache/redisEnterprise/databases", Async: true, States: enterprise, HoldsData: true,
			Defaults: `{"properties":{"port":10000}}`, Actions: map[string]string{"listKeys": twoKeys},
		},
		{
			Type: "Microsoft.Search/searchServices", Async: true, Polling: ByBody, HoldsData: true, States: []StateField{
				stateField("provisioningState", "succeeded provisioning provisioning - failed"), stateField("status", "running provisioning provisioning deleting error"),
			},
			Actions: map[string]string{"listAdminKeys": twoKeys, "listQueryKeys": `{"value":[]}`},
		},
	}
	return append(append(rows, sqlServices()...), cosmosServices()...)
}

func sqlServices() []Service {
	const sql, off = "Microsoft.Sql/servers", `{"properties":{"state":"Disabled"}}`
	const noAlerts = `{"properties":{"state":"Disabled","emailAccountAdmins":false,"retentionDays":0,"disabledAlerts":[""],"emailAddresses":[""]}}`
	return []Service{
		{
			Type: sql, Async: true, CreateStatus: accepted, UpdateStatus: accepted, States: own("state", "Ready"), FailedCreateVanishes: true, HoldsData: true,
			WriteOnly: []string{"administratorLoginPassword"},
			Defaults:  `{"kind":"v12.0","properties":{"version":"12.0","publicNetworkAccess":"Enabled","fullyQualifiedDomainName":"{name}.sql.example.com"}}`,
			Implied: map[string]string{
				"databases/master":           `{"kind":"v12.0,system","properties":{"status":"Online"}}`,
				"connectionPolicies/default": `{"properties":{"connectionType":"Default"}}`, "securityAlertPolicies/Default": noAlerts,
				"sqlVulnerabilityAssessments/default": off, "auditingSettings/default": off, "extendedAuditingSettings/default": off,
			},
		},
		{
			Type: sql + "/databases", Async: true, CreateStatus: accepted, UpdateStatus: accepted, States: own("status", "Online Creating Scaling - - Paused"),
			FailedCreateVanishes: true, HoldsData: true, GUID: "databaseId", CreatedAt: "creationDate", Envelope: Bare,
			Defaults: `{"sku":{"name":"GP_Gen5_2"},"properties":{"collation":"SQL_Latin1_General_CP1_CI_AS","maxSizeBytes":34359738368,"readScale":"Disabled","zoneRedundant":false}}`,
			Fill:     func(w *Write) { Set(w.Body, "properties.currentServiceObjectiveName", Text(w.Body, "sku.name")) },
			Implied: map[string]string{
				"transparentDataEncryption/current": `{"properties":{"state":"Enabled"}}`, "geoBackupPolicies/Default": `{"properties":{"state":"Enabled"}}`,
				"securityAlertPolicies/default": noAlerts, "auditingSettings/default": off, "extendedAuditingSettings/default": off,
				"backupShortTermRetentionPolicies/default": `{"properties":{"retentionDays":7,"diffBackupIntervalInHours":12}}`,
				"backupLongTermRetentionPolicies/default":  `{"properties":{"weeklyRetention":"PT0S","monthlyRetention":"PT0S","yearlyRetention":"PT0S","weekOfYear":0}}`,
			},
		},
		{Type: sql + "/firewallRules", Envelope: Bare},
		{Type: sql + "/elasticPools", States: own("state", "Ready Creating"), FailedCreateVanishes: true, CreatedAt: "creationDate"},
		{Type: sql + "/virtualNetworkRules", States: own("state", "Ready InProgress InProgress Deleting Failed")},
		{Type: sql + "/failoverGroups", Defaults: `{"properties":{"replicationRole":"Primary","replicationState":"CATCH_UP"}}`},
	}
}

func cosmosServices() []Service {
	const account = "Microsoft.DocumentDB/databaseAccounts"
	rows := []Service{{
		Type: account, Async: true, CreateStatus: http.StatusOK, States: []StateField{provisioning("Initializing", "Updating")}, Takes: 15 * time.Minute,
		LooksDone: true, HoldsData: true, GUID: "instanceId", Envelope: Bare, Busy: Fault{Status: http.StatusPreconditionFailed, Code: "PreconditionFailed"},
		Defaults: `{"properties":{"documentEndpoint":"https://{name}.documents.example.com:443/","defaultIdentity":"FirstPartyIdentity","networkAclBypass":"None",
			"backupPolicy":{"type":"Periodic","periodicModeProperties":{"backupIntervalInMinutes":240,"backupRetentionIntervalInHours":8,"backupStorageRedundancy":"Geo"}}}}`,
		Actions: map[string]string{
			"listKeys":     `{"primaryMasterKey":"` + AccessKey + `","secondaryMasterKey":"` + AccessKey + `"}`,
			"readonlykeys": `{"primaryReadonlyMasterKey":"` + AccessKey + `","secondaryReadonlyMasterKey":"` + AccessKey + `"}`, "listConnectionStrings": `{"connectionStrings":[]}`,
		},
		Fill: fillCosmosRegions,
	}}
	for kind := range strings.FieldsSeq("sqlDatabases sqlDatabases/containers mongodbDatabases mongodbDatabases/collections tables " +
		"gremlinDatabases gremlinDatabases/graphs cassandraKeyspaces cassandraKeyspaces/tables") {
		rows = append(rows, Service{Type: account + "/" + kind, Envelope: Bare, WriteOnly: []string{"options"}, Spill: spillThroughput})
	}
	return rows
}

// fillCosmosRegions repeats an account's regions in the three lists that Azure derives from them.
func fillCosmosRegions(w *Write) {
	regions := []any{}
	for _, region := range Items(w.Body, "properties.locations") {
		region["id"], region["provisioningState"] = w.Name+"-"+strings.ToLower(strings.ReplaceAll(Text(region, "locationName"), " ", "")), succeeded
		regions = append(regions, region)
	}
	Set(w.Body, "properties.readLocations", deepCopy(regions))
	Set(w.Body, "properties.failoverPolicies", deepCopy(regions))
	Set(w.Body, "properties.writeLocations", deepCopy(regions[:min(1, len(regions))]))
}

func spillThroughput(body Object) map[string]Object {
	options, _ := Lookup(body, "properties.options").(Object)
	if len(options) == 0 {
		return nil
	}
	return map[string]Object{"throughputSettings/default": {"properties": Object{"resource": deepCopy(options)}}}
}
