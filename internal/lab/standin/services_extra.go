package standin

import (
	"net/http"
	"slices"
)

// extraServices holds the types that only widen the tests of import IDs. An entry here
// replaces one of the same type elsewhere.
func extraServices() []Service {
	return []Service{
		{Type: "Microsoft.Insights/diagnosticSettings", CreateStatus: http.StatusOK, Stateless: true},
		{Type: vaultType + "/accessPolicies", CreateStatus: http.StatusOK, Stateless: true, Amend: amendAccessPolicies},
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
