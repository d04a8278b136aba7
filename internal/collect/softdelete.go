package collect

import (
	"cmp"
	"context"
	"strings"
	"time"

	"tftriage/internal/azure/inventory"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// binRequest returns where a type's deleted objects wait while their names stay taken; no path for most types.
func binRequest(id resid.ID, location string) request {
	namespace, _, _ := strings.Cut(id.Type, "/")
	at := "/subscriptions/" + id.Subscription + "/providers/" + namespace + "/locations/" + location
	var r request
	switch strings.ToLower(id.Type) {
	case "microsoft.keyvault/vaults":
		r = request{path: at + "/deletedVaults/" + id.Name, version: "2023-07-01"}
	case "microsoft.keyvault/managedhsms":
		r = request{path: at + "/deletedManagedHSMs/" + id.Name, version: "2023-07-01"}
	case "microsoft.apimanagement/service":
		r = request{path: at + "/deletedServices/" + id.Name, version: "2022-08-01"}
	case "microsoft.appconfiguration/configurationstores":
		r = request{path: at + "/deletedConfigurationStores/" + id.Name, version: "2023-03-01"}
	case "microsoft.cognitiveservices/accounts":
		r = request{path: at + "/resourceGroups/" + id.Group + "/deletedAccounts/" + id.Name, version: "2023-05-01"}
	case "microsoft.operationalinsights/workspaces":
		return request{path: "/subscriptions/" + id.Subscription + "/resourceGroups/" + id.Group + "/providers/" + namespace + "/deletedWorkspaces", version: "2022-10-01", list: true}
	}
	if location == "" {
		return request{}
	}
	return r
}

// readSoftDeleted looks for each absent object among the deleted ones of its type.
func (o *objectReader) readSoftDeleted(ctx context.Context, subjects []subject, reality *model.Reality) {
	absent := map[string]bool{}
	for _, m := range reality.Misses {
		absent[resid.Key(m.ID)] = m.Absent()
	}
	each(ctx, o.timeout, subjects, func(ctx context.Context, s subject) {
		id, _ := resid.Parse(s.AzureID)
		r, key := binRequest(id, s.location), s.AzureID+"#deleted"
		if r.path == "" || !absent[resid.Key(s.AzureID)] || !o.claim(key) {
			return
		}
		deleted, err := o.findDeleted(ctx, r, id.Name)
		if err != nil && !miss(r.path, err).Absent() {
			o.failed.add(r.path, err)
		} else if deleted != "" {
			o.answer(key, inventory.Snapshot{SoftDeleted: []model.SoftDeleted{softDeleted(s, deleted)}})
		}
	})
}

func (o *objectReader) findDeleted(ctx context.Context, r request, name string) (model.Value, error) {
	if !r.list {
		return o.client.Get(ctx, r.path, r.version)
	}
	items, err := o.client.List(ctx, r.path, r.version)
	for _, item := range items {
		if strings.EqualFold(item.Get("name").Text(), name) {
			return item, nil
		}
	}
	return "", err
}

func softDeleted(s subject, body model.Value) model.SoftDeleted {
	p := body.Get("properties")
	d := model.SoftDeleted{ID: s.AzureID, Location: s.location, PurgeProtected: p.Get("purgeProtectionEnabled").IsTrue()}
	d.DeletedAt, _ = time.Parse(time.RFC3339, cmp.Or(p.Get("deletionDate").Text(), p.Get("modifiedDate").Text())) // not every type says
	return d
}
