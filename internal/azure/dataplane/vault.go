package dataplane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"tftriage/internal/azure/armread"
	"tftriage/internal/azure/readonly"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

const vaultQuery = "?api-version=7.4"

// vault lists an object's versions and, if it has none, the vault's deleted objects.
func (c *Client) vault(ctx context.Context, q model.Question) ([]model.Found, error) {
	endpoint, err := endpointOf(q.In, c.session.Cloud.VaultSuffix)
	if err != nil {
		return nil, err
	}
	if !plainName.MatchString(q.Name) {
		return nil, fmt.Errorf("%q is not a name that Key Vault allows", q.Name)
	}
	pipeline, collection := c.pipeline(endpoint, "https://"+c.session.Cloud.VaultSuffix, readonly.VaultListings), string(q.Kind)+"s"
	versions, err := c.list(ctx, pipeline, endpoint+"/"+collection+"/"+q.Name+"/versions"+vaultQuery)
	if _, code := armread.Status(err); err != nil && !strings.EqualFold(code, string(q.Kind)+"NotFound") {
		return nil, err
	}
	if len(versions) > 0 {
		return []model.Found{newestOf(versions)}, nil
	}
	deleted, err := c.list(ctx, pipeline, endpoint+"/deleted"+collection+vaultQuery)
	for _, item := range deleted {
		if id := idOf(item); strings.EqualFold(path.Base(id), q.Name) {
			return []model.Found{{
				ID: id, CreatedAt: unixTime(item.At("attributes.created")), DeletedAt: unixTime(item.Get("deletedDate")),
				PurgeProtected: !strings.Contains(item.At("attributes.recoveryLevel").Text(), "Purgeable"),
			}}, nil
		}
	}
	return nil, err
}

// newestOf returns the newest version's ID, with the time of the oldest. Key Vault lists versions in no order.
func newestOf(versions []model.Value) (found model.Found) {
	var newest time.Time
	for i, version := range versions {
		created := unixTime(version.At("attributes.created"))
		if i == 0 || created.After(newest) {
			found.ID, newest = idOf(version), created
		}
		if i == 0 || created.Before(found.CreatedAt) {
			found.CreatedAt = created
		}
	}
	return found
}

func idOf(item model.Value) string { return cmp.Or(item.Get("id").Text(), item.Get("kid").Text()) }

func unixTime(v model.Value) time.Time {
	seconds, err := strconv.ParseInt(v.Text(), 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}

func explainVault(q model.Question, err error) error {
	refused, _ := errors.AsType[*armread.Error](err)
	var step string
	switch {
	case unreachable(err), refused != nil && (refused.Reason == "ForbiddenByFirewall" || refused.Reason == "ForbiddenByConnection"):
		step = networkStep("the Key Vault " + q.In)
	case refused == nil || refused.Status != http.StatusForbidden:
		return err
	case refused.Reason == "ForbiddenByRbac":
		step = "get the Key Vault Reader role on the Key Vault " + q.In + again
	default:
		step = fmt.Sprintf("get an access policy on the Key Vault %s with the List permission for %ss", q.In, q.Kind) + again
	}
	return usererr.New(step, "%w", err)
}
