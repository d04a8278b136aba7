package standin

import (
	"encoding/base64"
	"maps"
	"time"
)

func computeServices() []Service {
	const aks = "Microsoft.ContainerService/managedClusters"
	capabilities := []string{"properties.additionalCapabilities"}
	aksPower := stateField("powerState.code", "Running - - - - Stopped")
	return []Service{
		{
			Type: "Microsoft.Compute/virtualMachines", Async: true, States: creating(), HoldsData: true, OmitsEmpty: capabilities, Fill: fillMachine,
			GUID: "vmId", CreatedAt: "timeCreated", WriteOnly: []string{"osProfile.adminPassword", "osProfile.customData"},
			StopAction: "deallocate", StopSummary: "This virtual machine is stopped and deallocated as requested by an authorized user or process.",
			Actions: map[string]string{"powerOff": "{}", "deallocate": "{}", "start": "{}", "generalize": "{}"},
		},
		{Type: "Microsoft.Compute/virtualMachines/extensions", Async: true, States: creating(), WriteOnly: []string{"protectedSettings"}},
		{
			Type: "Microsoft.Compute/virtualMachineScaleSets", Async: true, States: creating(), GUID: "uniqueId", CreatedAt: "timeCreated", OmitsEmpty: capabilities,
			WriteOnly: []string{"virtualMachineProfile.osProfile.adminPassword", "virtualMachineProfile.osProfile.customData"},
		},
		{Type: "Microsoft.Compute/snapshots", Async: true, CreateStatus: accepted, UpdateStatus: accepted, HoldsData: true, GUID: "uniqueId", CreatedAt: "timeCreated"},
		{Type: "Microsoft.Compute/images", Async: true, States: creating(), HoldsData: true},
		{Type: "Microsoft.Compute/galleries", Async: true, States: creating()},
		{
			Type: aks, Async: true, States: creating(aksPower), HoldsData: true, Spelling: "resourcegroups", Takes: 5 * time.Minute,
			WriteOnly: []string{"servicePrincipalProfile.secret", "windowsProfile.adminPassword"}, Spill: spillNodePools,
			Defaults: `{"properties":{"maxAgentPools":100,"fqdn":"{name}.aks.example.com","nodeResourceGroup":"MC_{name}","currentKubernetesVersion":"1.33.2",
				"servicePrincipalProfile":{"clientId":"msi"},"identityProfile":{"kubeletidentity":{"clientId":"{guid}","objectId":"{guid}",
				"resourceId":"` + GroupID("MC_{name}") + `/providers/Microsoft.ManagedIdentity/userAssignedIdentities/{name}-agentpool"}}}}`,
			Actions: map[string]string{
				"listClusterUserCredential": kubeconfig("clusterUser"), "listClusterAdminCredential": kubeconfig("clusterAdmin"), "resetServicePrincipalProfile": "{}",
			},
		},
		{Type: aks + "/agentPools", Async: true, States: creating(aksPower), Spelling: "resourcegroups", Fill: mirrorNodePool},
		{Type: "Microsoft.ContainerService/containerServices", Async: true, States: creating()},
		{
			Type: "Microsoft.ContainerInstance/containerGroups", Async: true, States: []StateField{provisioning("Pending", "Repairing")},
			Defaults: `{"properties":{"sku":"Standard"}}`,
		},
	}
}

// fillMachine names a machine's managed system disk. The stand-in keeps no object for that disk, so it gives no ID.
func fillMachine(w *Write) {
	if disk, _ := Lookup(w.Body, "properties.storageProfile.osDisk").(Object); disk["managedDisk"] != nil {
		fillIn(disk, Object{"name": w.Name + "_OsDisk_1", "diskSizeGB": 30})
	}
}

func kubeconfig(user string) string {
	config := `{"apiVersion":"v1","kind":"Config","clusters":[{"name":"lab","cluster":{"server":"https://aks.example.com"}}],
"users":[{"name":"` + user + `","user":{"token":"` + AccessKey + `"}}]}`
	return `{"kubeconfigs":[{"name":"` + user + `","value":"` + base64.StdEncoding.EncodeToString([]byte(config)) + `"}]}`
}

func spillNodePools(cluster Object) map[string]Object {
	pools := map[string]Object{}
	for _, profile := range Items(cluster, "properties.agentPoolProfiles") {
		pools["agentPools/"+Text(profile, "name")] = Object{"properties": deepCopy(profile)}
	}
	return pools
}

// mirrorNodePool shows a change to one of a cluster's first pools in the cluster too.
func mirrorNodePool(w *Write) {
	for _, profile := range Items(w.ParentBody, "properties.agentPoolProfiles") {
		if Text(profile, "name") == w.Name {
			maps.Copy(profile, deepCopy(properties(w.Body)))
		}
	}
}
