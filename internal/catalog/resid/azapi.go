package resid

import (
	"strings"

	"tftriage/internal/catalog/resid/table"
)

const azapiResource = "azapi_resource"

// azapiTarget returns the target of an azapi resource whose Azure ID is known.
func (s *subject) azapiTarget(id, origin string) Target {
	t := s.target(origin)
	id, version, _ := strings.Cut(id, "?api-version=")
	if typed, _ := s.argument("type"); strings.Contains(typed.Text(), "@") {
		_, version, _ = strings.Cut(typed.Text(), "@")
	}
	if _, ok := Parse(id); ok {
		t.AzureID, t.APIVersion = id, version
	}
	if s.addr.Type() != azapiResource {
		// An update or an action works on an object that something else manages.
		t.Hosted, t.Why = true, s.addr.Type()+" cannot be imported"
		return t
	}
	t.ImportID = id
	if version != "" {
		t.ImportID += "?api-version=" + version
	}
	return t
}

// azapiPlanned derives the ID from type, parent_id and name.
func (s *subject) azapiPlanned() Target {
	argument := func(name string) (string, error) { return s.source(table.Part{Kind: table.Argument, Text: name}) }
	if id, err := argument("resource_id"); err == nil && s.addr.Type() != azapiResource {
		return s.azapiTarget(id, OriginPlan)
	}
	var values [3]string
	for i, name := range []string{"type", "parent_id", "name"} {
		var err error
		if values[i], err = argument(name); err != nil {
			return Target{Why: err.Error()}
		}
	}
	armType, _, _ := strings.Cut(values[0], "@")
	id := strings.TrimRight(values[1], "/")
	switch _, last := split(armType); {
	case strings.EqualFold(armType, "Microsoft.Resources/resourceGroups"):
		id += "/resourceGroups"
	case strings.Count(armType, "/") > 1:
		id += "/" + last
	default:
		id += "/providers/" + armType
	}
	id += "/" + values[2]
	if parsed, ok := Parse(id); !ok || !strings.EqualFold(parsed.Type, armType) {
		return Target{Why: "its parent_id is not a parent that the Azure type in its type argument can have"}
	}
	return s.azapiTarget(id, OriginPlan)
}
