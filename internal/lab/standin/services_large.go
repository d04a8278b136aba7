package standin

import "net/http"

// The rows of the services whose operations take long, and whose states and errors differ most from
// the usual. Words, statuses and casings are from Resource Manager's schemas and recorded answers.

const accepted = http.StatusAccepted

func creating(more ...StateField) []StateField {
	return append([]StateField{provisioning("Creating", "Updating")}, more...)
}

func own(property, words string) []StateField { return []StateField{stateField(property, words)} }

func computeServices() []Service {
	aksPower := stateField("powerState.code", "Running - - - - Stopped")
	return []Service{
		{
			Type: "Microsoft.Compute/virtualMachines", Async: true, States: creating(), HoldsData: true,
			GUID: "vmId", CreatedAt: "timeCreated", WriteOnly: []string{"osProfile.adminPassword", "osProfile.customData"},
			StopAction: "deallocate", StopSummary: "This virtual machine is stopped and deallocated as requested by an authorized user or process.",
		},
		{Type: "Microsoft.Compute/virtualMachines/extensions", Async: true, States: creating(), WriteOnly: []string{"protectedSettings"}},
		{Type: "Microsoft.Compute/virtualMachineScaleSets", Async: true, States: creating(), GUID: "uniqueId", CreatedAt: "timeCreated"},
		{Type: "Microsoft.Compute/snapshots", Async: true, CreateStatus: accepted, UpdateStatus: accepted, HoldsData: true, GUID: "uniqueId", CreatedAt: "timeCreated"},
		{Type: "Microsoft.Compute/images", Async: true, States: creating(), HoldsData: true},
		{Type: "Microsoft.Compute/galleries", Async: true, States: creating()},
		{Type: "Microsoft.ContainerService/managedClusters", Async: true, States: creating(aksPower), HoldsData: true, Spelling: "resourcegroups"},
		{Type: "Microsoft.ContainerService/managedClusters/agentPools", Async: true, States: creating(aksPower), Spelling: "resourcegroups"},
		{Type: "Microsoft.ContainerInstance/containerGroups", Async: true, States: []StateField{provisioning("Pending", "Repairing")}},
		{Type: "Microsoft.App/containerApps", Async: true, States: []StateField{provisioning("InProgress", "InProgress")}, SystemData: true, Spelling: "containerapps"},
		{Type: "Microsoft.Web/serverfarms", CreateStatus: http.StatusOK, States: creating(stateField("status", "Ready Creating Pending")), Envelope: BareCapitals},
		{
			Type: "Microsoft.Web/sites", CreateStatus: http.StatusOK, States: own("state", "Running - - - - Stopped"),
			Envelope: BareCapitals, Busy: Fault{Status: http.StatusTooManyRequests, Code: "429"},
		},
	}
}

func databaseServices() []Service {
	const postgres, sql = "Microsoft.DBforPostgreSQL/flexibleServers", "Microsoft.Sql/servers"
	flexible := own("state", "Ready Provisioning Updating Dropping - Stopped")
	password := []string{"administratorLoginPassword"}
	enterprise := creating(stateField("resourceState", "Running Creating Updating Deleting CreateFailed Disabled"))
	return []Service{
		{
			Type: postgres, Async: true, CreateStatus: accepted, UpdateStatus: accepted, States: flexible, FailedCreateVanishes: true,
			HoldsData: true, SystemData: true, WriteOnly: password, Busy: Fault{Code: "ServerIsBusy"},
			Defaults: `{"properties":{"replicationRole":"Primary","backup":{"backupRetentionDays":7},"storage":{"tier":"P4"},
				"maintenanceWindow":{"customWindow":"Disabled","dayOfWeek":0,"startHour":0,"startMinute":0}}}`,
		},
		{Type: postgres + "/databases", Async: true, CreateStatus: accepted, UpdateStatus: accepted, FailedCreateVanishes: true, HoldsData: true},
		{Type: postgres + "/firewallRules", Async: true, CreateStatus: accepted, UpdateStatus: accepted, FailedCreateVanishes: true},
		{
			Type: "Microsoft.DBforMySQL/flexibleServers", Async: true, CreateStatus: accepted, UpdateStatus: accepted, States: flexible,
			FailedCreateVanishes: true, HoldsData: true, SystemData: true, WriteOnly: password,
		},
		{Type: sql, Async: true, CreateStatus: accepted, UpdateStatus: accepted, States: own("state", "Ready"), FailedCreateVanishes: true, HoldsData: true, WriteOnly: password},
		{
			Type: sql + "/databases", Async: true, CreateStatus: accepted, UpdateStatus: accepted, States: own("status", "Online Creating Scaling - - Paused"),
			FailedCreateVanishes: true, HoldsData: true, GUID: "databaseId", CreatedAt: "creationDate", Envelope: Bare,
		},
		{Type: sql + "/firewallRules", Envelope: Bare},
		{
			Type: "Microsoft.DocumentDB/databaseAccounts", Async: true, CreateStatus: http.StatusOK, States: []StateField{provisioning("Initializing", "Updating")},
			LooksDone: true, HoldsData: true, GUID: "instanceId", Envelope: Bare, Busy: Fault{Status: http.StatusPreconditionFailed, Code: "PreconditionFailed"},
		},
		{Type: "Microsoft.Cache/redis", Async: true, Polling: ByLocation, States: []StateField{provisioning("Creating", "Scaling")}, HoldsData: true, Spelling: "Redis"},
		{Type: "Microsoft.Cache/redisEnterprise", Async: true, States: enterprise, HoldsData: true},
		{Type: "Microsoft.Cache/redisEnterprise/databases", Async: true, States: enterprise, HoldsData: true},
		{
			Type: "Microsoft.Search/searchServices", Async: true, Polling: ByBody, HoldsData: true, States: []StateField{
				stateField("provisioningState", "succeeded provisioning provisioning - failed"), stateField("status", "running provisioning provisioning deleting error"),
			},
		},
	}
}

func messagingServices() []Service {
	namespace := []StateField{provisioning("Created", "Updating"), stateField("status", "Active Activating Activating Removing")}
	entity := own("status", "Active Creating")
	return []Service{
		{Type: "Microsoft.ServiceBus/namespaces", Async: true, Polling: ByBody, CreateStatus: http.StatusOK, States: namespace, CreatedAt: "createdAt", HoldsData: true},
		{Type: "Microsoft.ServiceBus/namespaces/queues", CreateStatus: http.StatusOK, States: entity, CreatedAt: "createdAt", HoldsData: true},
		{Type: "Microsoft.ServiceBus/namespaces/topics", CreateStatus: http.StatusOK, States: entity, CreatedAt: "createdAt", HoldsData: true},
		{Type: "Microsoft.EventHub/namespaces", Async: true, Polling: ByBody, CreateStatus: http.StatusOK, States: namespace, CreatedAt: "createdAt", HoldsData: true},
		{Type: "Microsoft.EventHub/namespaces/eventhubs", CreateStatus: http.StatusOK, States: entity, CreatedAt: "createdAt", HoldsData: true},
		{Type: "Microsoft.Cdn/profiles", Async: true, States: creating(stateField("resourceState", "Active Creating - Deleting")), LooksDone: true, Spelling: "resourcegroups"},
		{Type: "Microsoft.Insights/components", CreateStatus: http.StatusOK, GUID: "AppId", CreatedAt: "CreationDate", HoldsData: true, Spelling: "microsoft.insights"},
		{
			Type: "Microsoft.Network/privateDnsZones/virtualNetworkLinks", Async: true, CreateStatus: accepted, UpdateStatus: accepted, States: []StateField{
				stateField("provisioningState", "Succeeded"), stateField("virtualNetworkLinkState", "Completed InProgress InProgress"),
			},
		},
		{Type: "Microsoft.Network/applicationGateways", Async: true, States: append(own("operationalState", "Running - - - - Stopped"), usualStates...)},
	}
}
