package restype

import (
	"strings"

	"tftriage/internal/catalog/resid/table"
)

// softDeletion says where a type's deleted objects wait while their names stay
// taken, and how az recovers and purges them.
type softDeletion struct {
	// bin is the path of the deleted object, or of their list, below its provider.
	bin, version   string
	recover, purge string
}

const (
	inRegion = "/subscriptions/{subscription}/providers/{namespace}/locations/{location}"
	inGroup  = "/subscriptions/{subscription}/resourceGroups/{group}/providers/{namespace}"
)

var softDeletions = map[string]softDeletion{
	"microsoft.keyvault/vaults": {inRegion + "/deletedVaults/{name}", "2023-07-01",
		"keyvault recover --name {name}", "keyvault purge --name {name}"},
	"microsoft.keyvault/managedhsms": {inRegion + "/deletedManagedHSMs/{name}", "2023-07-01",
		"keyvault recover --hsm-name {name} --resource-group {group} --location {location}",
		"keyvault purge --hsm-name {name} --location {location}"},
	"microsoft.apimanagement/service": {inRegion + "/deletedServices/{name}", "2022-08-01",
		"", "apim deletedservice purge --service-name {name} --location {location}"},
	"microsoft.appconfiguration/configurationstores": {inRegion + "/deletedConfigurationStores/{name}", "2023-03-01",
		"appconfig recover --name {name}", "appconfig purge --name {name}"},
	"microsoft.cognitiveservices/accounts": {inRegion + "/resourceGroups/{group}/deletedAccounts/{name}", "2023-05-01",
		"cognitiveservices account recover --name {name} --resource-group {group} --location {location}",
		"cognitiveservices account purge --name {name} --resource-group {group} --location {location}"},
	"microsoft.operationalinsights/workspaces": {inGroup + "/deletedWorkspaces", "2022-10-01",
		"monitor log-analytics workspace recover --workspace-name {name} --resource-group {group}", ""},
}

var groupObject = table.ParseTemplate(inGroup + "/{type}/{name}")

// softDeletionOf returns the row for an object, and what fills in its placeholders.
func softDeletionOf(azureID, location string) (softDeletion, *strings.Replacer) {
	parts, _ := groupObject.Read(strings.TrimRight(azureID, "/"))
	values, pairs := map[string]string{}, []string{"{location}", location}
	for part, value := range parts {
		values[part.Text], pairs = value, append(pairs, "{"+part.Text+"}", value)
	}
	return softDeletions[strings.ToLower(values["namespace"]+"/"+values["type"])], strings.NewReplacer(pairs...)
}

// Bin is the request that shows whether an object is soft-deleted.
type Bin struct {
	Path, APIVersion string
	// List is true where Path lists deleted objects, among which the name must be looked for.
	List bool
}

// BinOf returns where the object would be if it were soft-deleted. Path is ""
// for a type that has no soft delete, and where the location is needed and not given.
func BinOf(azureID, location string) Bin {
	row, values := softDeletionOf(azureID, location)
	if row.bin == "" || location == "" && strings.Contains(row.bin, "{location}") {
		return Bin{}
	}
	return Bin{Path: values.Replace(row.bin), APIVersion: row.version, List: !strings.HasSuffix(row.bin, "{name}")}
}

// Recovery returns the az commands, as words that begin with "az", that recover
// and purge a soft-deleted object. Each is nil where az has none.
func Recovery(azureID, location string) (recovers, purges []string) {
	row, values := softDeletionOf(azureID, location)
	command := func(words string) (filled []string) {
		if words == "" {
			return nil
		}
		for word := range strings.FieldsSeq("az " + words + " --subscription {subscription}") {
			filled = append(filled, values.Replace(word))
		}
		return filled
	}
	return command(row.recover), command(row.purge)
}
