package resid

import (
	"cmp"
	"net/url"
	"strings"

	"tftriage/internal/model"
)

const roleAssignment = "azurerm_role_assignment"

// builtInRoles returns the commonest roles by GUID, for a case that holds no role definitions.
func builtInRoles() map[string]string {
	return map[string]string{
		"8e3af657-a8ff-443c-a75c-2fe8c4bcb635": "owner",
		"b24988ac-6180-42a0-ab88-20f7382dd24c": "contributor",
		"acdd72a7-3385-48ef-bd42-f606fba81ae7": "reader",
		"18d7d88d-d35e-4fb5-a5c3-7773c20a72d9": "useraccessadministrator",
		"4d97b98b-1d4f-4787-a291-c67834d212e7": "networkcontributor",
		"7f951dda-4ed3-4680-a7ca-43fe172d538d": "acrpull",
		"ba92f5b4-2d11-453d-a403-e96b0029c9fe": "storageblobdatacontributor",
		"2a2b9908-6ea1-4ae2-8e65-a410df84e7d1": "storageblobdatareader",
		"00482a5a-887f-4fb3-b363-3b7fe8e74483": "keyvaultadministrator",
		"4633458b-17de-408a-b874-0445c86b69e6": "keyvaultsecretsuser",
	}
}

// roleQueries returns the request that turns the planned role's name into its ID.
func (s *subject) roleQueries(assignments string) []string {
	name, _ := s.argument("role_definition_name")
	if name.Text() == "" {
		return nil
	}
	authorization, _ := split(assignments)
	filter := url.QueryEscape("roleName eq '" + strings.ReplaceAll(name.Text(), "'", "''") + "'")
	return []string{authorization + "/roleDefinitions?$filter=" + strings.ReplaceAll(filter, "+", "%20")}
}

// roleFits reports whether an assignment grants the planned role.
func (s *subject) roleFits(res *model.Resource) fit {
	_, have := split(Key(property(res.Body, []string{"properties", "roleDefinitionId"}).Text()))
	if have == "" {
		return perhaps
	}
	if id, _ := s.argument("role_definition_id"); id.Text() != "" {
		_, want := split(Key(id.Text()))
		return fitIf(want == have)
	}
	want, _ := s.argument("role_definition_name")
	if want.Text() == "" {
		return perhaps
	}
	roles := s.r.roles()
	if name := cmp.Or(member(res.Body, "roleDefinitionName").Normal(), roles.names[have]); name != "" {
		return fitIf(name == want.Normal())
	}
	if roles.defined[want.Normal()] {
		return no
	}
	return perhaps
}

func fitIf(fits bool) fit {
	if fits {
		return yes
	}
	return no
}

// roles is what a case shows of role definitions. Names are in normal form.
type roles struct {
	// names is keyed by GUID.
	names map[string]string
	// defined holds the names whose GUID the case itself gives.
	defined map[string]bool
}

func (r *Resolver) roles() *roles {
	if r.searches.roles != nil {
		return r.searches.roles
	}
	all := &roles{names: builtInRoles(), defined: map[string]bool{}}
	add := func(id string, name model.Value) {
		if _, guid := split(Key(id)); guid != "" && name.Text() != "" {
			all.names[guid], all.defined[name.Normal()] = name.Normal(), true
		}
	}
	for _, obj := range ownState(r.c, r.c.State).Objects {
		if obj.Address.Type() == roleAssignment {
			add(obj.Attrs.Get("role_definition_id").Text(), obj.Attrs.Get("role_definition_name"))
		}
	}
	for collection, members := range r.members() {
		if strings.HasSuffix(collection, "/microsoft.authorization/roledefinitions") {
			for _, res := range members {
				add(res.ID, property(res.Body, []string{"properties", "roleName"}))
			}
		}
	}
	r.searches.roles = all
	return all
}
