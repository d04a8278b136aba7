// Package resid finds the Azure ID and the import ID of a Terraform resource,
// and looks for its object in what Azure was seen to hold. It never guesses:
// where no ID can be derived, or two fit, it says so.
package resid

import "strings"

// Key returns the form in which Azure IDs are compared.
func Key(id string) string {
	if strings.Contains(id, "//") && id[0] == '/' {
		id = strings.ReplaceAll(id, "//", "/")
	}
	return strings.ToLower(strings.TrimRight(id, "/"))
}

// ID is a parsed Azure Resource Manager ID.
type ID struct {
	Subscription, Group string
	// Type is the full type, such as Microsoft.Network/virtualNetworks/subnets.
	Type string
	Name string
	// Parent is the ID of the parent, or of the scope that the object lies in.
	Parent string
	// TopLevel is true of a resource group and of an object directly inside one.
	TopLevel bool
}

// Parse reads an Azure ID. It reports false for anything else, such as a URL or a composite import ID.
func Parse(id string) (ID, bool) {
	if !strings.HasPrefix(id, "/") || strings.ContainsAny(id, "|?") {
		return ID{}, false
	}
	id = strings.TrimRight(id, "/")
	var out ID
	ownerEnd, depth := 0, 0
	for rest := id; rest != ""; {
		key, after, _ := strings.Cut(rest[1:], "/")
		value, _, _ := strings.Cut(after, "/")
		if key == "" || value == "" {
			return ID{}, false
		}
		rest = after[len(value):]
		switch {
		case strings.EqualFold(key, "providers"):
			out.Type, out.Name = value, ""
			continue
		case depth == 0 && out.Type == "" && strings.EqualFold(key, "subscriptions"):
			out.Type, out.Subscription = "Microsoft.Resources/subscriptions", value
		case depth == 1 && out.Name != "" && strings.EqualFold(key, "resourceGroups"):
			out.Type, out.Group = "Microsoft.Resources/resourceGroups", value
		case out.Type == "":
			return ID{}, false
		default:
			out.Type += "/" + key
		}
		depth++
		out.Name, out.Parent, ownerEnd = value, id[:ownerEnd], len(id)-len(rest)
	}
	out.TopLevel = out.Group != "" && depth <= 3
	return out, out.Name != ""
}

// subscriptionOf returns the subscription of an ID of any form, in lower case; "" if it has none.
func subscriptionOf(id string) string {
	const prefix = "/subscriptions/"
	if len(id) <= len(prefix) || !strings.EqualFold(id[:len(prefix)], prefix) {
		return ""
	}
	id = id[len(prefix):]
	if end := strings.IndexAny(id, "/|"); end >= 0 {
		id = id[:end]
	}
	return strings.ToLower(id)
}

// split cuts an ID into the collection that holds the object, and its name.
func split(id string) (collection, name string) {
	i := strings.LastIndexByte(id, '/')
	return id[:max(i, 0)], id[i+1:]
}
