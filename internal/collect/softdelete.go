package collect

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"tftriage/internal/azure/inventory"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
)

// readSoftDeleted looks for each absent object among the deleted ones of its type. It records each
// look as a listing of the path ID/deleted.
func (o *objectReader) readSoftDeleted(ctx context.Context, subjects []subject) {
	each(ctx, o.timeout, subjects, func(ctx context.Context, s subject) {
		bin, path := restype.BinOf(s.AzureID, s.location), s.AzureID+"/deleted"
		if bin.Path == "" || !o.absent(s.AzureID) || !o.claim(path) {
			return
		}
		id, _ := resid.Parse(s.AzureID)
		deleted, err := o.findDeleted(ctx, bin, id.Name)
		refusal := miss(bin.Path, err)
		answer := inventory.Snapshot{Listings: []model.Listing{{Via: model.ViaList, Path: path, Complete: err == nil || refusal.Absent()}}}
		switch {
		case deleted != "":
			answer.SoftDeleted = []model.SoftDeleted{softDeleted(s, deleted)}
		case answer.Listings[0].Complete:
		case refusal.Status != http.StatusForbidden:
			// Deleted objects are kept at subscription scope, so a Reader of one resource group always gets a 403.
			o.failed.add(bin.Path, err)
		}
		o.answer(path, answer)
	})
}

func (o *objectReader) findDeleted(ctx context.Context, bin restype.Bin, name string) (model.Value, error) {
	if !bin.List {
		return o.client.Get(ctx, bin.Path, bin.APIVersion)
	}
	items, err := o.client.List(ctx, bin.Path, bin.APIVersion)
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
