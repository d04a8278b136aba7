package table

import "strings"

// AzureType returns the Azure type of the row's own object, such as
// Microsoft.Network/virtualNetworks/subnets. It is "" where the resource has no
// object of its own in Resource Manager.
func (r *Row) AzureType() string {
	if r.Hosted || len(r.Reads()) == 0 {
		return ""
	}
	id, _ := r.Reads()[0].Fill(func(p Part) (string, error) {
		switch {
		case p.Kind == Unset || p.Shape == AnyID || p.Filter == "given":
			return "", nil
		case p.Shape != "":
			return p.Shape, nil
		}
		return "*", nil
	})
	if !strings.HasPrefix(id, "/") {
		return "" // it begins with an ID whose type is not fixed
	}
	return TypeOf(id)
}

// TypeOf returns the type that an Azure ID spells out.
func TypeOf(id string) string {
	segments := strings.Split(strings.Trim(id, "/"), "/")
	kind := "Microsoft.Resources"
	for i := 0; i+1 < len(segments); i += 2 {
		switch {
		case strings.EqualFold(segments[i], "providers"):
			kind = segments[i+1]
		case i == 2 && strings.EqualFold(segments[i], "resourceGroups"):
			kind = "Microsoft.Resources/resourceGroups"
		default:
			kind += "/" + segments[i]
		}
	}
	return kind
}
