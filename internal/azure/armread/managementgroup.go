package armread

import (
	"context"
	"net/http"
	"strings"
)

const (
	// ManagementGroups comes before the name in a management group's ID.
	ManagementGroups   = "/providers/Microsoft.Management/managementGroups/"
	groupNameCheckPath = "/providers/Microsoft.Management/checkNameAvailability"
	managementVersion  = "2020-05-01"
)

// ManagementGroupOf returns the name of the management group that a path is, or lies in; else "".
func ManagementGroupOf(path string) string {
	if len(path) < len(ManagementGroups) || !strings.EqualFold(path[:len(ManagementGroups)], ManagementGroups) {
		return ""
	}
	name, _, _ := strings.Cut(path[len(ManagementGroups):], "/")
	return name
}

// settleManagementGroup turns the 403 for a management group that does not exist into a 404. Azure answers 403 both for a
// missing group and for one that the caller may not read. But it tells anyone whether a name is free.
func (c *Client) settleManagementGroup(ctx context.Context, path string, err error) error {
	name := ManagementGroupOf(path)
	if status, _ := Status(err); status != http.StatusForbidden || name == "" || len(path) != len(ManagementGroups)+len(name) {
		return err
	}
	question := map[string]string{"name": name, "type": "Microsoft.Management/managementGroups"}
	answer, _ := exchange(ctx, c.arm.Pipeline(), http.MethodPost, c.url(groupNameCheckPath, managementVersion), question) // if this fails, the 403 stands
	if answer.Get("nameAvailable").IsTrue() {
		return &Error{Status: http.StatusNotFound, Code: "NameAvailable"}
	}
	return err
}
