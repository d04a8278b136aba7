package standin

import (
	"fmt"
	"hash/crc32"
	"net/http"

	"github.com/google/uuid"
)

const (
	subnetType         = "Microsoft.Network/virtualNetworks/subnets"
	interfaceType      = "Microsoft.Network/networkInterfaces"
	storageAccountType = "Microsoft.Storage/storageAccounts"
	vaultType          = "Microsoft.KeyVault/vaults"
)

const accepted = http.StatusAccepted

func networkServices() []Service {
	return []Service{
		{Type: "Microsoft.Network/virtualNetworks", Async: true, Inline: []string{"subnets", "virtualNetworkPeerings"}, Defaults: `{"properties":{"enableDdosProtection":false}}`},
		{Type: subnetType, Async: true, InUseCode: "InUseSubnetCannotBeDeleted", Defaults: `{"properties":{"delegations":[]}}`},
		{
			Type: "Microsoft.Network/networkSecurityGroups", Async: true, Inline: []string{"securityRules"},
			UsedBy:    map[string]string{"subnets": subnetType, "networkInterfaces": interfaceType},
			InUseCode: "InUseNetworkSecurityGroupCannotBeDeleted",
		},
		{
			Type: "Microsoft.Network/routeTables", Async: true, Inline: []string{"routes"},
			UsedBy: map[string]string{"subnets": subnetType}, InUseCode: "InUseRouteTableCannotBeDeleted",
		},
		{
			Type: "Microsoft.Network/natGateways", Async: true,
			UsedBy: map[string]string{"subnets": subnetType}, InUseCode: "InUseNatGatewayCannotBeDeleted",
		},
		{Type: "Microsoft.Network/applicationSecurityGroups", Async: true, InUseCode: "InUseApplicationSecurityGroupCannotBeDeleted"},
		{
			Type: "Microsoft.Network/publicIPAddresses", Async: true, InUseCode: "PublicIPAddressCannotBeDeleted",
			Defaults: `{"sku":{"tier":"Regional"},"properties":{"publicIPAddressVersion":"IPv4","idleTimeoutInMinutes":4,"ipTags":[]}}`,
			Fill:     func(w *Write) { w.Keep("properties.ipAddress", hostAddress("203.0.113", w.ID)) },
		},
		{Type: interfaceType, Async: true, LooksDone: true, InUseCode: "NicInUse", Fill: fillInterface},
	}
}

func hostAddress(network, id string) string {
	return fmt.Sprintf("%s.%d", network, 4+crc32.ChecksumIEEE([]byte(id))%250)
}

func fillInterface(w *Write) {
	for i, configuration := range Items(w.Body, "properties.ipConfigurations") {
		configuration["id"] = w.ID + "/ipConfigurations/" + Text(configuration, "name")
		fillIn(configuration, Object{"properties": Object{"privateIPAddress": hostAddress("10.0.0", w.ID), "primary": i == 0}})
	}
}

func coreServices() []Service {
	return []Service{
		{Type: groupType, DeleteStatus: accepted, Polling: ByLocation},
		roleAssignmentService(),
		{Type: "Microsoft.Authorization/locks"},
		{
			Type: "Microsoft.ManagedIdentity/userAssignedIdentities", Spelling: "resourcegroups",
			Fill: func(w *Write) {
				w.Keep("properties.tenantId", Tenant)
				w.Keep("properties.principalId", uuid.NewString())
				w.Keep("properties.clientId", uuid.NewString())
			},
		},
		{
			Type: "Microsoft.Compute/disks", Async: true, HoldsData: true, InUseCode: "OperationNotAllowed",
			CreateStatus: http.StatusAccepted, UpdateStatus: http.StatusAccepted,
			Defaults: `{"properties":{"diskState":"Unattached","networkAccessPolicy":"AllowAll","publicNetworkAccess":"Enabled"}}`,
			GUID:     "uniqueId", CreatedAt: "timeCreated",
		},
		{Type: "Microsoft.Compute/availabilitySets", CreateStatus: http.StatusOK, Stateless: true},
		storageAccountService(),
		{Type: "Microsoft.Storage/storageAccounts/blobServices", CreateStatus: http.StatusOK, Stateless: true},
		{Type: "Microsoft.Storage/storageAccounts/fileServices", CreateStatus: http.StatusOK, Stateless: true},
		{Type: "Microsoft.Storage/storageAccounts/blobServices/containers", Stateless: true, HoldsData: true},
		{Type: "Microsoft.Storage/storageAccounts/fileServices/shares", Stateless: true, HoldsData: true},
		{Type: "Microsoft.Storage/storageAccounts/queueServices/queues", CreateStatus: http.StatusOK, Stateless: true, HoldsData: true},
		{
			Type: vaultType, CreateStatus: http.StatusOK, SystemData: true, HoldsData: true, SoftDelete: true,
			Async: true, Polling: ByBody, States: []StateField{provisioning("RegisteringDns", "Succeeded")},
			Defaults: `{"properties":{"enableSoftDelete":true,"softDeleteRetentionInDays":90,"accessPolicies":[]}}`,
			Fill: func(w *Write) {
				delete(properties(w.Body), "createMode")
				Set(w.Body, "properties.vaultUri", "https://"+w.Name+"."+vaultSuffix+"/")
			},
		},
	}
}

func storageServices() []string { return []string{"blob", "queue", "table", "file", "dfs", "web"} }

func storageAccountService() Service {
	const noSettings = `{"properties":{"cors":{"corsRules":[]}}}`
	return Service{
		Type: storageAccountType, CreateStatus: accepted, Polling: ByLocation, States: creating(), HoldsData: true, CreatedAt: "creationTime",
		Defaults: `{"sku":{"tier":"Standard"},"properties":{"accessTier":"Hot","statusOfPrimary":"available"}}`,
		Implied: map[string]string{
			"blobServices/default": noSettings, "fileServices/default": noSettings,
			"queueServices/default": noSettings, "tableServices/default": noSettings,
		},
		Actions: map[string]string{"listKeys": fmt.Sprintf(
			`{"keys":[{"keyName":"key1","permissions":"Full","value":%q},{"keyName":"key2","permissions":"Full","value":%[1]q}]}`, AccessKey)},
		Fill: func(w *Write) {
			Set(w.Body, "properties.primaryLocation", w.Body["location"])
			for _, service := range storageServices() {
				Set(w.Body, "properties.primaryEndpoints."+service, "https://"+w.Name+"."+service+"."+storageSuffix+"/")
			}
		},
	}
}
