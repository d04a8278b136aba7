package standin

import (
	"net/http"
	"slices"

	"github.com/google/uuid"
)

// extraServices holds the types that only widen the tests of import IDs. An entry here
// replaces one of the same type elsewhere.
func extraServices() []Service {
	return []Service{
		{Type: "Microsoft.Insights/diagnosticSettings", CreateStatus: http.StatusOK, Stateless: true},
		{Type: "Microsoft.Network/dnsZones", Spelling: "dnszones", Implied: map[string]string{"SOA/@": `{"properties":{"TTL":3600,"SOARecord":{
			"host":"ns1.example.com.","email":"hostmaster.example.com","serialNumber":1,"refreshTime":3600,"retryTime":300,"expireTime":2419200,"minimumTTL":300}}}`}},
		{Type: "Microsoft.Network/dnsZones/A", Spelling: "dnszones"},
		{Type: "Microsoft.Network/loadBalancers", Async: true, LooksDone: true, Fill: nameMembers("frontendIPConfigurations", "probes", "loadBalancingRules")},
		{Type: vaultType + "/accessPolicies", CreateStatus: http.StatusOK, Stateless: true, Amend: amendAccessPolicies},
		{
			Type: "Microsoft.OperationalInsights/workspaces", HoldsData: true,
			Actions: map[string]string{"sharedKeys": `{"primarySharedKey":"bGFiLXByaW1hcnk=","secondarySharedKey":"bGFiLXNlY29uZGFyeQ=="}`},
			Fill:    func(w *Write) { w.Keep("properties.customerId", uuid.NewString()) },
		},
	}
}

// nameMembers gives an ID to each member of the lists that a resource holds inline.
func nameMembers(lists ...string) func(*Write) {
	return func(w *Write) {
		for _, list := range lists {
			members := []any{}
			for _, member := range Items(w.Body, "properties."+list) {
				member["id"] = w.ID + "/" + list + "/" + Text(member, "name")
				members = append(members, member)
			}
			Set(w.Body, "properties."+list, members)
		}
	}
}

// amendAccessPolicies applies the operations add, replace and remove, each of which is a name under the vault.
func amendAccessPolicies(vault Object, w *Write) {
	const path = "properties.accessPolicies"
	sent := Items(w.Body, path)
	policies := []any{}
	for _, policy := range Items(vault, path) {
		if !slices.ContainsFunc(sent, func(p Object) bool { return Text(p, "objectId") == Text(policy, "objectId") }) {
			policies = append(policies, policy)
		}
	}
	for _, policy := range sent {
		if w.Name != "remove" {
			policies = append(policies, policy)
		}
	}
	Set(vault, path, policies)
}
