package commands

import (
	"cmp"
	"path"
	"strings"

	"tftriage/internal/catalog/resid"
)

// managementGroupVersions holds an API version for what is commonly kept in a management group, by the collection's name.
var managementGroupVersions = map[string]string{
	"managementgroups": "2023-04-01", "subscriptions": "2023-04-01", "settings": "2023-04-01",
	"roleassignments": "2022-04-01", "roledefinitions": "2022-04-01",
	"policyassignments": "2023-04-01", "policydefinitions": "2023-04-01", "policysetdefinitions": "2023-04-01",
	"policyexemptions": "2022-07-01-preview",
}

// Show returns the words of the az command that reads an object, or nil if there is none. apiVersion may be "".
func Show(azureID, apiVersion string) []string { return onObject("show", "get", azureID, apiVersion) }

// Delete is like Show, for the command that deletes the object.
func Delete(azureID, apiVersion string) []string {
	return onObject("delete", "delete", azureID, apiVersion)
}

// onObject returns the az command for an object. `az resource --ids` works only for an object that is in a subscription and
// has a provider, so the others get `az rest` or `az group`.
func onObject(verb, method, azureID, apiVersion string) []string {
	lower := strings.ToLower(azureID)
	id, _ := resid.Parse(azureID)
	switch {
	case azureID == "":
		return nil
	case !strings.HasPrefix(lower, "/subscriptions/"):
		if apiVersion = cmp.Or(apiVersion, managementGroupVersions[path.Base(path.Dir(lower))]); apiVersion == "" {
			return nil
		}
		return []string{"az", "rest", "--method", method, "--url", azureID + "?api-version=" + apiVersion}
	case id.Group != "" && !strings.Contains(lower, "/providers/"):
		words := []string{"az", "group", verb, "--subscription", id.Subscription, "--name", id.Group}
		if verb == "delete" {
			words = append(words, "--yes")
		}
		return words
	}
	return []string{"az", "resource", verb, "--ids", azureID}
}
