package standin

import (
	"time"
)

// edgeServices holds name resolution, and what stands between a network and its traffic.
func edgeServices() []Service {
	const network = "Microsoft.Network/"
	const authority = `{"host":"ns1.example.com.","email":"hostmaster.example.com","serialNumber":1,"refreshTime":3600,"retryTime":300,"expireTime":2419200,`
	return []Service{
		{
			Type: network + "dnsZones", Spelling: "dnszones", ListsAll: []string{"all", "recordsets"},
			Defaults: `{"properties":{"zoneType":"Public","maxNumberOfRecordSets":10000,"nameServers":["ns1.example.com."]}}`,
			Implied: map[string]string{
				"SOA/@": `{"properties":{"TTL":3600,"SOARecord":` + authority + `"minimumTTL":300}}}`,
				"NS/@":  `{"properties":{"TTL":172800,"NSRecords":[{"nsdname":"ns1.example.com."}]}}`,
			},
		},
		{Type: network + "dnsZones/A", Spelling: "dnszones"},
		{
			Type: network + "privateDnsZones", ListsAll: []string{"all"},
			Defaults: `{"properties":{"maxNumberOfRecordSets":25000,"maxNumberOfVirtualNetworkLinks":1000,"maxNumberOfVirtualNetworkLinksWithRegistration":100}}`,
			Implied:  map[string]string{"SOA/@": `{"properties":{"ttl":3600,"soaRecord":` + authority + `"minimumTtl":10}}}`},
		},
		{Type: network + "privateDnsZones/SOA", Stateless: true},
		{
			Type: network + "privateDnsZones/virtualNetworkLinks", Async: true, CreateStatus: accepted, UpdateStatus: accepted, States: []StateField{
				stateField("provisioningState", "Succeeded"), stateField("virtualNetworkLinkState", "Completed InProgress InProgress"),
			},
		},
		{
			Type: network + "loadBalancers", Async: true, LooksDone: true, Inline: []string{"backendAddressPools"},
			Members: []string{"frontendIPConfigurations", "probes", "loadBalancingRules", "inboundNatRules", "inboundNatPools", "outboundRules"},
		},
		{
			Type: network + "applicationGateways", Async: true, States: append(own("operationalState", "Running - - - - Stopped"), usualStates...), Takes: 16 * time.Minute,
			Members: []string{
				"gatewayIPConfigurations", "frontendIPConfigurations", "frontendPorts", "backendAddressPools", "backendHttpSettingsCollection",
				"httpListeners", "requestRoutingRules", "probes", "privateLinkConfigurations",
			},
		},
		{
			Type: network + "azureFirewalls", Defaults: `{"properties":{"threatIntelMode":"Alert"}}`,
			Members: []string{"ipConfigurations", "applicationRuleCollections", "networkRuleCollections", "natRuleCollections"},
		},
		{Type: network + "ipGroups", Defaults: `{"properties":{"firewalls":[],"firewallPolicies":[]}}`},
		{Type: network + "bastionHosts", Members: []string{"ipConfigurations"}, Defaults: `{"properties":{"scaleUnits":2,"dnsName":"bst-{guid}.bastion.example.com"}}`},
		{Type: network + "virtualNetworkGateways", Members: []string{"ipConfigurations"}, Takes: 17 * time.Minute, Defaults: `{"properties":{"vpnGatewayGeneration":"Generation1"}}`},
		{Type: network + "connections", Defaults: `{"properties":{"connectionProtocol":"IKEv2","connectionStatus":"Unknown","routingWeight":0}}`},
		{Type: network + "expressRouteCircuits", GUID: "serviceKey", Defaults: `{"properties":{"circuitProvisioningState":"Enabled","serviceProviderProvisioningState":"NotProvisioned"}}`},
		{Type: network + "virtualHubs", Defaults: `{"properties":{"routingState":"Provisioned","virtualRouterAsn":65515}}`},
		{Type: network + "virtualNetworks/virtualNetworkPeerings", Defaults: `{"properties":{"peeringState":"Initiated","doNotVerifyRemoteGateways":false}}`},
		{Type: network + "publicIPPrefixes", Defaults: `{"properties":{"publicIPAddressVersion":"IPv4","ipPrefix":"203.0.113.0/28"}}`},
		{Type: network + "privateLinkServices", Members: []string{"ipConfigurations"}, Defaults: `{"properties":{"alias":"{name}.{guid}.azure.privatelinkservice"}}`},
		{Type: network + "privateEndpoints", Members: []string{"privateLinkServiceConnections", "manualPrivateLinkServiceConnections"}},
		{Type: network + "trafficManagerProfiles", Defaults: `{"properties":{"trafficViewEnrollmentStatus":"Disabled","dnsConfig":{"fqdn":"{name}.trafficmanager.example.com"}}}`},
		{
			Type: "Microsoft.Cdn/profiles", Async: true, States: creating(stateField("resourceState", "Active Creating - Deleting")),
			LooksDone: true, Spelling: "resourcegroups", GUID: "frontDoorId",
		},
		{Type: "Microsoft.Cdn/profiles/endpoints", LooksDone: true, States: creating(stateField("resourceState", "Running Creating - Deleting - Stopped")), Spelling: "resourcegroups"},
		{Type: "Microsoft.Cdn/profiles/endpoints/customDomains", Async: true, States: creating(stateField("resourceState", "Active Creating - Deleting"))},
		{Type: "Microsoft.Cdn/profiles/afdEndpoints", Defaults: `{"properties":{"deploymentStatus":"NotStarted","hostName":"{name}.afd.example.com"}}`},
		{Type: "Microsoft.Cdn/profiles/afdEndpoints/routes", Async: true, States: creating()},
		{Type: "Microsoft.Cdn/profiles/originGroups", Async: true, States: creating()},
		{Type: "Microsoft.Cdn/profiles/originGroups/origins", Async: true, States: creating()},
	}
}
