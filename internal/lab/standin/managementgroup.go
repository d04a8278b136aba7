package standin

import (
	"encoding/json"
	"net/http"
	"strings"
)

const (
	managementGroups = "/providers/Microsoft.Management/managementGroups"
	groupNameCheck   = "/providers/Microsoft.Management/checkNameAvailability"
)

// ManagementGroupID is the ID of a management group.
func ManagementGroupID(name string) string { return managementGroups + "/" + name }

// managementGroupOf returns the ID of the management group that a path is or lies in, or "".
func managementGroupOf(path string) string {
	if parts := strings.Split(path, "/"); within(path, managementGroups) && len(parts) > 4 {
		return ManagementGroupID(parts[4])
	}
	return ""
}

// inMissingGroup is true of a read in a management group that does not exist. Nobody has a role on
// such a group, so Azure answers 403 and not 404.
func (l *Lab) inMissingGroup(c *call) bool {
	group := managementGroupOf(c.path)
	return c.method == http.MethodGet && group != "" && l.world.visible(group) == nil
}

func (l *Lab) checkGroupName(c *call) response {
	var question struct{ Name string }
	if json.Unmarshal(c.body, &question) != nil || question.Name == "" {
		return failure(http.StatusBadRequest, "BadRequest", "The request names no management group.")
	}
	if l.world.get(ManagementGroupID(question.Name)) != nil {
		return ok(Object{"nameAvailable": false, "reason": "AlreadyExists"})
	}
	return ok(Object{"nameAvailable": true})
}
