package standin

import "net/http"

func messagingServices() []Service {
	const bus, hubs = "Microsoft.ServiceBus/namespaces", "Microsoft.EventHub/namespaces"
	const connection = `"Endpoint=sb://bus.example.com/;SharedAccessKeyName={name};SharedAccessKey=` + AccessKey + `"`
	namespace := []StateField{provisioning("Created", "Updating"), stateField("status", "Active Activating Activating Removing")}
	entity := own("status", "Active Creating")
	ofNamespace := map[string]string{
		"authorizationRules/RootManageSharedAccessKey": `{"properties":{"rights":["Listen","Manage","Send"]}}`,
		"networkRuleSets/default":                      `{"properties":{"defaultAction":"Allow","publicNetworkAccess":"Enabled","ipRules":[],"virtualNetworkRules":[]}}`,
	}
	rows := []Service{
		{
			Type: bus, Async: true, Polling: ByBody, CreateStatus: http.StatusOK, States: namespace, CreatedAt: "createdAt", HoldsData: true, Implied: ofNamespace,
			Defaults: `{"properties":{"zoneRedundant":false,"serviceBusEndpoint":"https://{name}.bus.example.com:443/"}}`,
		},
		{
			Type: bus + "/queues", CreateStatus: http.StatusOK, States: entity, CreatedAt: "createdAt", HoldsData: true,
			Defaults: `{"properties":{"maxSizeInMegabytes":1024,"maxDeliveryCount":10,"lockDuration":"PT1M","messageCount":0,"sizeInBytes":0}}`,
		},
		{
			Type: bus + "/topics", CreateStatus: http.StatusOK, States: entity, CreatedAt: "createdAt", HoldsData: true,
			Defaults: `{"properties":{"maxSizeInMegabytes":1024,"sizeInBytes":0}}`,
		},
		{
			Type: bus + "/topics/subscriptions", States: entity, CreatedAt: "createdAt", Defaults: `{"properties":{"lockDuration":"PT1M","messageCount":0}}`,
			OmitsEmpty: []string{"properties.clientAffineProperties"},
			Implied:    map[string]string{"rules/$Default": `{"properties":{"filterType":"SqlFilter","sqlFilter":{"sqlExpression":"1=1"}}}`},
		},
		{
			Type: hubs, Async: true, Polling: ByBody, CreateStatus: http.StatusOK, States: namespace, CreatedAt: "createdAt", HoldsData: true, Implied: ofNamespace,
			Defaults: `{"properties":{"isAutoInflateEnabled":false,"maximumThroughputUnits":0,"kafkaEnabled":false}}`,
		},
		{
			Type: hubs + "/eventhubs", CreateStatus: http.StatusOK, States: entity, CreatedAt: "createdAt", HoldsData: true,
			Defaults: `{"properties":{"messageRetentionInDays":7,"partitionCount":4}}`, Implied: map[string]string{"consumergroups/$Default": noProperties},
		},
		{Type: hubs + "/disasterRecoveryConfigs", Async: true, Polling: ByBody, CreateStatus: http.StatusOK, States: []StateField{provisioning("Accepted", "Accepted")}},
		{
			Type: "Microsoft.NotificationHubs/namespaces", Async: true, Polling: ByBody, CreateStatus: http.StatusOK, CreatedAt: "createdAt",
			States: []StateField{provisioning("Activating", "Unknown"), stateField("status", "Active Created")},
		},
		{Type: "Microsoft.NotificationHubs/namespaces/notificationHubs", Envelope: WrappedCapitals, Actions: map[string]string{"pnsCredentials": noProperties}},
		{Type: "Microsoft.EventGrid/topics", Defaults: `{"properties":{"inputSchema":"EventGridSchema"}}`, Actions: map[string]string{"listKeys": `{"key1":"` + AccessKey + `"}`}},
		{
			Type: "Microsoft.EventGrid/eventSubscriptions", Actions: map[string]string{"getFullUrl": "{}"},
			Defaults: `{"properties":{"retryPolicy":{"maxDeliveryAttempts":30,"eventTimeToLiveInMinutes":1440}}}`,
		},
		{
			Type: "Microsoft.Devices/iotHubs", Envelope: BareNumber, Async: true, States: []StateField{provisioning("Accepted", "Accepted")},
			Defaults: `{"properties":{"state":"Active","features":"None","hostName":"{name}.devices.example.com",
				"eventHubEndpoints":{"events":{"endpoint":"sb://{name}.bus.example.com/","path":"{name}"}}}}`,
			Actions: map[string]string{"listkeys": `{"value":[]}`},
		},
	}
	keys := map[string]string{"listKeys": `{"keyName":"{name}","primaryConnectionString":` + connection + `,"secondaryConnectionString":` + connection + `,` + twoKeys[1:]}
	for _, owner := range []string{bus, bus + "/queues", bus + "/topics", hubs, hubs + "/eventhubs"} {
		rows = append(rows, Service{Type: owner + "/authorizationRules", Actions: keys})
	}
	return rows
}
