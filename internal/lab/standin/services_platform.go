package standin

import "net/http"

// platformServices holds monitoring, registries, automation, analytics and AI.
func platformServices() []Service {
	return []Service{
		{
			Type: "Microsoft.OperationalInsights/workspaces", HoldsData: true, GUID: "customerId",
			Defaults: `{"properties":{"retentionInDays":30,"publicNetworkAccessForIngestion":"Enabled","publicNetworkAccessForQuery":"Enabled"}}`,
			Implied:  map[string]string{"tables/AppEvents": `{"properties":{"plan":"Analytics","retentionInDays":90,"provisioningState":"Succeeded"}}`},
			Actions:  map[string]string{"sharedKeys": `{"primarySharedKey":"bGFiLXByaW1hcnk=","secondarySharedKey":"bGFiLXNlY29uZGFyeQ=="}`},
		},
		{
			Type: "Microsoft.Insights/components", CreateStatus: http.StatusOK, GUID: "AppId", CreatedAt: "CreationDate", HoldsData: true, Spelling: "microsoft.insights",
			Defaults: `{"properties":{"Ver":"v2","RetentionInDays":90,"InstrumentationKey":"{guid}","ConnectionString":"InstrumentationKey={guid}"}}`,
			Implied:  map[string]string{"currentbillingfeatures/default": `{"CurrentBillingFeatures":["Basic"],"DataVolumeCap":{"Cap":100,"StopSendNotificationWhenHitCap":false}}`},
		},
		{Type: "Microsoft.Insights/components/currentbillingfeatures", Nameless: true, Stateless: true},
		{Type: "Microsoft.Insights/dataCollectionRules", Defaults: `{"properties":{"immutableId":"dcr-{guid}"}}`, SystemData: true},
		{Type: "Microsoft.Consumption/budgets", Envelope: StatusDigits},
		{
			Type: "Microsoft.ContainerRegistry/registries", SystemData: true, CreatedAt: "creationDate",
			Defaults: `{"properties":{"loginServer":"{name}.registry.example.com","dataEndpointEnabled":false,"networkRuleBypassOptions":"AzureServices","zoneRedundancy":"Disabled"}}`,
			Actions:  map[string]string{"listCredentials": `{"username":"{name}","passwords":[{"name":"password","value":"` + AccessKey + `"}]}`},
		},
		{
			Type: "Microsoft.CognitiveServices/accounts", SystemData: true, CreatedAt: "dateCreated",
			Defaults: `{"properties":{"endpoint":"https://{name}.cognitive.example.com/"}}`,
			Actions:  map[string]string{"listKeys": `{"key1":"` + AccessKey + `","key2":"` + AccessKey + `"}`},
		},
		{Type: "Microsoft.Automation/automationAccounts", CreatedAt: "creationTime", Defaults: `{"properties":{"state":"Ok"}}`},
		{Type: "Microsoft.Automation/automationAccounts/runbooks/content", Nameless: true, Stateless: true},
		{
			Type: "Microsoft.Batch/batchAccounts", Polling: ByLocation, Actions: map[string]string{"listKeys": `{"primary":"` + AccessKey + `","secondary":"` + AccessKey + `"}`},
			Defaults: `{"properties":{"poolQuota":100,"activeJobAndJobScheduleQuota":300,"accountEndpoint":"{name}.batch.example.com"}}`,
		},
		{Type: "Microsoft.Batch/batchAccounts/pools", Defaults: `{"properties":{"allocationState":"Steady","interNodeCommunication":"Disabled","taskSlotsPerNode":1}}`},
		{Type: "Microsoft.DataFactory/factories", CreateStatus: http.StatusOK, CreatedAt: "createTime", Defaults: `{"properties":{"version":"2018-06-01"}}`},
		{Type: "Microsoft.DataLakeStore/accounts", Async: true, States: creating(), HoldsData: true, Defaults: `{"properties":{"state":"Active","encryptionState":"Enabled"}}`},
		{Type: "Microsoft.DataLakeAnalytics/accounts", Async: true, States: creating(), Defaults: `{"properties":{"state":"Active","maxJobCount":3}}`},
		{Type: "Microsoft.DesktopVirtualization/applicationGroups", Implied: map[string]string{"desktops/SessionDesktop": `{"properties":{"friendlyName":"SessionDesktop"}}`}},
		{Type: "Microsoft.Kusto/clusters", States: creating(stateField("state", "Running Creating Updating Deleting - Stopped")), Defaults: `{"properties":{"publicIPType":"IPv4"}}`},
		{Type: "Microsoft.Logic/workflows", CreatedAt: "createdTime", Defaults: `{"properties":{"state":"Enabled","definition":{"parameters":{}}}}`},
		{Type: "Microsoft.Logic/workflows/triggers", Actions: map[string]string{"listCallbackUrl": `{"value":"https://logic.example.com/{name}"}`}},
		{Type: "Microsoft.StreamAnalytics/streamingJobs", GUID: "jobId", CreatedAt: "createdDate", Defaults: `{"properties":{"jobState":"Created","dataLocale":"en-US","jobType":"Cloud"}}`},
		{
			Type: "Microsoft.RecoveryServices/vaults", Defaults: `{"properties":{"publicNetworkAccess":"Enabled"}}`,
			Implied: map[string]string{
				"backupconfig/vaultconfig":         `{"properties":{"enhancedSecurityState":"Enabled","softDeleteFeatureState":"Enabled"}}`,
				"replicationVaultSettings/default": noProperties,
			},
		},
	}
}
