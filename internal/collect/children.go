package collect

import (
	"context"
	"net/http"
	"strings"

	"tftriage/internal/azure/armread"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// diagnosticSettings outlive the object that they are set on, and come back when another takes its ID.
const diagnosticSettings = "providers/Microsoft.Insights/diagnosticSettings"

// readChildren lists what lies in each subject, since a delete would take that with it.
func (o *objectReader) readChildren(ctx context.Context, subjects []subject) {
	var requests []request
	for _, s := range subjects {
		for _, child := range s.kind.Children {
			if path := s.AzureID + "/" + child; o.claim(path) {
				requests = append(requests, request{path: path, list: true})
			}
		}
		id, _ := resid.Parse(s.AzureID)
		if path := s.AzureID + "/" + diagnosticSettings; id.TopLevel && !strings.EqualFold(s.AzureID, groupID(id)) && o.claim(path) {
			requests = append(requests, request{path: path, list: true, optional: true})
		}
	}
	each(ctx, o.timeout, requests, func(ctx context.Context, r request) {
		defer o.sent.Add(1)
		items, err := o.client.List(ctx, r.path, "")
		switch status, code := armread.Status(err); {
		case code == "FeatureNotSupportedForAccount", code == "ResourceTypeNotSupported":
			err = nil // this kind of account, or this type, can have none
		case status == http.StatusBadRequest, status == http.StatusConflict:
			r.optional = true // some services refuse to list inside a Failed or stopped object, whoever asks
		}
		o.settle(r, items, err)
	})
}

// withUnexplainedChildren returns the objects at risk that hold something that the state lacks and
// that no write in the log so far can have made.
func (a *azureCollector) withUnexplainedChildren(scope *scope, orphans []*model.Resource) []*model.Resource {
	atRisk := map[string]bool{}
	for _, s := range a.atRisk(orphans) {
		atRisk[resid.Key(s.AzureID)] = true
	}
	if len(atRisk) == 0 {
		return nil
	}
	c := a.sofar()
	var children []*model.Resource
	for i, res := range c.Reality.Resources {
		if scope.ids[resid.Key(res.ID)] == nil && anyAncestor(res.ID, func(key string) bool { return atRisk[key] }) {
			children = append(children, &c.Reality.Resources[i])
		}
	}
	parents := map[string]bool{}
	for _, child := range unexplained(children, c.Activity) {
		anyAncestor(child.ID, func(key string) bool {
			parents[key] = atRisk[key]
			return atRisk[key]
		})
	}
	return a.resources(parents)
}

// readLocks lists the management locks that bear on each touched resource group: its own, its
// resources' and the subscription's. A lock would make Azure refuse the next apply's write.
func (o *objectReader) readLocks(ctx context.Context, subjects []subject) {
	var requests []request
	for _, s := range subjects {
		id, _ := resid.Parse(s.AzureID)
		if path := groupID(id) + "/providers/Microsoft.Authorization/locks"; s.touched && id.Group != "" && !o.absent(groupID(id)) && o.claim(path) {
			requests = append(requests, request{path: path, version: "2020-05-01", list: true, optional: true})
		}
	}
	each(ctx, o.timeout, requests, o.send)
}
