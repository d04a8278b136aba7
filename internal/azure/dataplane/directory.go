package dataplane

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"tftriage/internal/azure/armread"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// The collections of Microsoft Graph, which are also the first part of azuread's IDs.
const (
	applications = "applications"
	groups       = "groups"
	principals   = "servicePrincipals"
)

// temporaryName starts the name that azuread gives an application or a group for a moment after its create.
const temporaryName = "TERRAFORM_UPDATE_"

func (c *Client) directory(ctx context.Context, q model.Question) ([]model.Found, error) {
	if c.session.Cloud.Directory == "" {
		return nil, errors.New("this cloud's metadata names no Microsoft Graph endpoint")
	}
	in := url.PathEscape(q.Holder())
	switch q.Kind {
	case model.LookupApplication:
		return c.named(ctx, applications, q.Name)
	case model.LookupGroup:
		return c.named(ctx, groups, q.Name)
	case model.LookupServicePrincipal:
		return c.filtered(ctx, principals, "appId eq "+armread.Quote(q.Name))
	case model.LookupObject:
		return c.object(ctx, in, url.PathEscape(q.Name))
	case model.LookupMember:
		// v1.0 leaves service principals out of a group's members. azuread reads beta for the same reason.
		return c.members(ctx, "/beta/groups/"+in+"/members?$select=id&$top=999", q.Holder()+"/member/", has("id", q.Name))
	case model.LookupOwner:
		return c.members(ctx, "/v1.0/applications/"+in+"/owners?$select=id", "/applications/"+q.Holder()+"/owners/", has("id", q.Name))
	case model.LookupFederatedCredential:
		return c.members(ctx, "/v1.0/applications/"+in+"/federatedIdentityCredentials", q.Holder()+"/federatedIdentityCredential/", has("name", q.Name))
	case model.LookupAppRoleAssignment:
		return c.members(ctx, "/v1.0/servicePrincipals/"+in+"/appRoleAssignedTo?$top=999", "/servicePrincipals/"+q.Holder()+"/appRoleAssignedTo/",
			func(item model.Value) bool { return has("principalId", q.Name)(item) && has("appRoleId", q.Role)(item) })
	case model.LookupApplicationPassword:
		return c.passwords(ctx, applications, q)
	case model.LookupPrincipalPassword:
		return c.passwords(ctx, principals, q)
	}
	return nil, fmt.Errorf("tftriage cannot look up a %s", q.Kind)
}

func (c *Client) graph() runtime.Pipeline {
	// No GET of Microsoft Graph returns a credential: a password's text is shown once, when it is made.
	return c.pipeline(c.session.Cloud.Directory, c.session.Cloud.Directory, nil)
}

// get reads one object, and returns "" if the directory has none.
func (c *Client) get(ctx context.Context, path string) (model.Value, error) {
	item, err := armread.Fetch(ctx, c.graph(), c.session.Cloud.Directory+path)
	return item, unlessAbsent(err)
}

func unlessAbsent(err error) error {
	if _, code := armread.Status(err); code == "Request_ResourceNotFound" {
		return nil
	}
	return err
}

func has(key, want string) func(model.Value) bool {
	return func(item model.Value) bool { return strings.EqualFold(item.Get(key).Text(), want) }
}

func describe(prefix string, item model.Value) model.Found {
	return model.Found{
		ID: prefix + item.Get("id").Text(), ClientID: item.Get("appId").Text(),
		CreatedAt: moment(item.Get("createdDateTime")), DeletedAt: moment(item.Get("deletedDateTime")),
		Renamed: strings.HasPrefix(item.Get("displayName").Text(), temporaryName),
	}
}

func moment(v model.Value) time.Time {
	at, _ := time.Parse(time.RFC3339, v.Text()) // zero where the directory keeps no time
	return at
}

// named finds the objects with a display name, and those that a killed run left with a temporary one.
func (c *Client) named(ctx context.Context, collection, name string) ([]model.Found, error) {
	found, err := c.filtered(ctx, collection, "displayName eq "+armread.Quote(name))
	if err != nil {
		return nil, err
	}
	renamed, err := c.filtered(ctx, collection, "startswith(displayName,"+armread.Quote(temporaryName)+")")
	return append(found, renamed...), err
}

func (c *Client) filtered(ctx context.Context, collection, filter string) (found []model.Found, err error) {
	query := "?$filter=" + strings.ReplaceAll(url.QueryEscape(filter), "+", "%20")
	items, err := c.list(ctx, c.graph(), c.session.Cloud.Directory+"/v1.0/"+collection+query)
	for _, item := range items {
		found = append(found, describe("/"+collection+"/", item))
	}
	return found, err
}

// object finds an object by its ID, among the deleted ones too.
func (c *Client) object(ctx context.Context, collection, id string) ([]model.Found, error) {
	for _, in := range []string{collection, "directory/deletedItems"} {
		if item, err := c.get(ctx, "/v1.0/"+in+"/"+id); err != nil {
			return nil, err
		} else if item != "" {
			return []model.Found{describe("/"+collection+"/", item)}, nil
		}
	}
	return nil, nil
}

// members returns the entries that fit, from a list inside an object. A member's creation time is left out, since it is not
// the time when it joined.
func (c *Client) members(ctx context.Context, path, prefix string, fits func(model.Value) bool) (found []model.Found, err error) {
	items, err := c.list(ctx, c.graph(), c.session.Cloud.Directory+path)
	for _, item := range items {
		if fits(item) {
			member := model.Found{ID: prefix + item.Get("id").Text()}
			if item.Get("appRoleId") != "" {
				member.CreatedAt = moment(item.Get("createdDateTime"))
			}
			found = append(found, member)
		}
	}
	return found, unlessAbsent(err)
}

// passwords returns each password's ID and start time, and drops its first three characters, which Graph also sends.
func (c *Client) passwords(ctx context.Context, collection string, q model.Question) (found []model.Found, err error) {
	holder, err := c.get(ctx, "/v1.0/"+collection+"/"+url.PathEscape(q.Holder())+"?$select=passwordCredentials")
	for _, item := range holder.Get("passwordCredentials").Members {
		if q.Name == "" || has("displayName", q.Name)(item) {
			found = append(found, model.Found{ID: q.Holder() + "/password/" + item.Get("keyId").Text(), CreatedAt: moment(item.Get("startDateTime"))})
		}
	}
	return found, err
}

// NameOf returns the display name of a user or a service principal, or "" where it cannot be read.
func (c *Client) NameOf(ctx context.Context, objectID string) string {
	item, _ := c.get(ctx, "/v1.0/directoryObjects/"+url.PathEscape(objectID)) // the ID alone is then shown
	return item.Get("displayName").Text()
}

func explainDirectory(q model.Question, err error) error {
	permission := "Application.Read.All"
	if q.Kind == model.LookupGroup || q.Kind == model.LookupMember || q.In == groups {
		permission = "Group.Read.All"
	}
	if status, _ := armread.Status(err); status == http.StatusForbidden {
		return usererr.New("get the Directory Readers role in Entra ID, or the Microsoft Graph permission "+permission+again, "%w", err)
	}
	return err
}
