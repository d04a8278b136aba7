package inventory

import (
	"strings"

	"tftriage/internal/azure/export"
	"tftriage/internal/base/textio"
	"tftriage/internal/model"
)

// envelopeKey returns ARM's name for a key that stands outside an object's properties, or "".
func envelopeKey(key string) string {
	switch key {
	case "id", "name", "type", "kind", "location", "tags", "sku", "plan", "identity", "zones", "etag", "properties":
		return key
	}
	var buffer [64]byte
	switch plain := textio.AppendKey(buffer[:0], key); string(plain) {
	case "id", "name", "type", "kind", "location", "tags", "sku", "plan", "identity", "zones", "etag", "properties":
		return string(plain)
	case "resourceid":
		return "id"
	case "resourcetype":
		return "type"
	case "managedby":
		return "managedBy"
	case "systemdata":
		return "systemData"
	case "createdtime":
		return "createdTime"
	case "changedtime":
		return "changedTime"
	case "provisioningstate":
		return "provisioningState"
	case "extendedlocation":
		return "extendedLocation"
	case "resourcegroup", "resourcegroupname":
		return "resourceGroup"
	case "subscriptionid":
		return "subscriptionId"
	case "tenantid":
		return "tenantId"
	}
	return ""
}

// asARM returns a row of an export as ARM would send it. It undoes PowerShell's
// capitals, a table's JSON in cells, and the flattening of properties by az.
func asARM(row model.Value) model.Value {
	if row.IsString() {
		return `{"id":` + row + `}`
	}
	var respelled, hasProperties, hasExtras bool
	facts := 0
	for key, member := range row.Members {
		name := envelopeKey(key)
		respelled = respelled || name != "" && name != key || member.IsString() && (name == "properties" || name == "tags")
		hasProperties = hasProperties || name == "properties"
		hasExtras = hasExtras || name == ""
		if name == "type" || name == "etag" || name == "resourceGroup" || name == "provisioningState" || key == "principalId" {
			facts++
		}
	}
	// A few columns picked by --query must not pass for all of an object's properties.
	flattened := hasExtras && !hasProperties && !respelled && facts >= 2 && row.Get("type") != ""
	if !respelled && !flattened {
		return row
	}
	return rebuild(row, flattened)
}

func rebuild(row model.Value, flattened bool) model.Value {
	var envelope, properties export.Object
	id, seen := row.Get("id").Text(), map[string]bool{}
	for key, member := range row.Members {
		name := envelopeKey(key)
		switch {
		case flattened && (name == "" || name == "provisioningState" || name == "tenantId"):
			properties.Add(key, unflattenChildren(member, id))
		case name == "":
			envelope.Add(key, member)
		case !seen[name] && !member.IsNull():
			seen[name] = true
			envelope.Add(name, export.Unquoted(member))
		}
	}
	if flattened {
		envelope.Add("properties", properties.Value())
	}
	return envelope.Value()
}

func unflattenChildren(list model.Value, parentID string) model.Value {
	if !list.IsArray() {
		return list
	}
	var elements []string
	for _, element := range list.Members {
		if isChild(element, parentID) && element.Get("properties") == "" {
			element = rebuild(element, true)
		}
		elements = append(elements, string(element))
	}
	return model.Value("[" + strings.Join(elements, ",") + "]")
}
