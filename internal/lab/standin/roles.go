package standin

import (
	"net/http"
	"regexp"
	"strings"
)

func builtInRoles() []string {
	return []string{
		"Owner", "Contributor", "Reader", "Network Contributor", "Monitoring Reader", "AcrPull",
		"Storage Blob Data Reader", "Storage Blob Data Contributor", "Key Vault Secrets User", "Key Vault Reader",
	}
}

// RoleID is the invented GUID of a built-in role.
func RoleID(name string) string { return stableGUID("role:" + strings.ToLower(name)) }

func (l *Lab) roleDefinitions(c *call) response {
	id := parseID(c.path)
	var roles []Object
	for _, name := range builtInRoles() {
		roles = append(roles, Object{
			"id":   "/subscriptions/" + id.subscription + "/providers/Microsoft.Authorization/roleDefinitions/" + RoleID(name),
			"name": RoleID(name), "type": "Microsoft.Authorization/roleDefinitions",
			"properties": Object{"roleName": name, "type": "BuiltInRole", "assignableScopes": []any{"/"}},
		})
	}
	for _, r := range l.world.where(func(r *Resource) bool { return parseID(r.ID).is("Microsoft.Authorization/roleDefinitions") }) {
		roles = append(roles, l.view(r))
	}
	clauses, _ := parseClauses(c.query.Get("$filter"))
	listed := []Object{}
	for _, role := range roles {
		if strings.EqualFold(Text(role, "name"), id.name) {
			return ok(role)
		}
		if len(clauses) == 0 || strings.EqualFold(clauses[0].value, Text(role, "properties.roleName")) {
			listed = append(listed, role)
		}
	}
	if !isCollection(c.path) {
		return failure(http.StatusNotFound, "RoleDefinitionDoesNotExist", "The specified role definition with ID '"+id.name+"' does not exist.")
	}
	return ok(Object{"value": listed})
}

var principalFilter = regexp.MustCompile(`(?i)(?:principalId eq |assignedTo\()'([^']*)'`)

// roleAssignmentsAround includes the inherited assignments and, without atScope(), those below.
func (l *Lab) roleAssignmentsAround(scope, filter string) []*Resource {
	principal := principalFilter.FindStringSubmatch(filter)
	return l.world.where(func(r *Resource) bool {
		id := parseID(r.ID)
		return id.is(roleAssignmentType) &&
			(within(scope, id.parent) || within(id.parent, scope) && !strings.Contains(filter, "atScope()")) &&
			(principal == nil || strings.EqualFold(principal[1], Text(r.Body, "properties.principalId")))
	})
}

func roleAssignmentService() Service {
	grant := func(o Object) string {
		_, role := splitLast(Text(o, "properties.roleDefinitionId"))
		return strings.ToLower(role + Text(o, "properties.principalId"))
	}
	return Service{
		Type: roleAssignmentType, Stateless: true, Defaults: `{"properties":{"principalType":"ServicePrincipal"}}`,
		Fill: func(w *Write) { Set(w.Body, "properties.scope", w.Parent) },
		Show: func(r *Resource, o Object) {
			fillIn(properties(o), Object{
				"createdOn": timestamp(r.Created.At), "createdBy": r.Created.By.ObjectID(),
				"updatedOn": timestamp(r.Changed.At), "updatedBy": r.Changed.By.ObjectID(),
			})
		},
		Clash: func(body, sibling Object) (code, message string) {
			if grant(body) == grant(sibling) {
				return "RoleAssignmentExists", "The role assignment already exists."
			}
			return "", ""
		},
	}
}
