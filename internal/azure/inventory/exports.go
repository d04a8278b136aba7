package inventory

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"tftriage/internal/azure/export"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// The numbers of rows at which `az graph query` stops: by default, and at most.
const (
	graphDefault = 100
	graphPage    = 1000
)

// noSubscription starts the ID of a miss whose error does not name the subscription.
const noSubscription = "/subscriptions//"

// IsResource reports whether a row of an export is an Azure object.
func IsResource(row model.Value) bool { return export.IsResourceID(asARM(row).Get("id").Text()) }

// FromExport reads what a person saved from az, PowerShell, Resource Graph or ARM.
func FromExport(e *export.Export) (*Snapshot, error) {
	s := &Snapshot{Objects: make([]Object, 0, len(e.Rows))}
	for i, row := range e.Rows {
		body := asARM(row)
		if s.addChange(body) || s.addDeletedVault(body) {
			continue
		}
		if !export.IsResourceID(body.Get("id").Text()) {
			return nil, usererr.New("export it again with each resource's full id: az resource list --output json",
				"row %d has no resource ID", i+1)
		}
		s.Objects = append(s.Objects, Object{Via: model.ViaExport, Body: body})
	}
	for _, failure := range e.Errors {
		miss, ok := missOf(failure)
		if !ok && strings.HasSuffix(failure.Code, "NotFound") && !strings.HasPrefix(failure.Code, "Subscription") {
			return nil, usererr.New("save `az resource list --output json` in its place, or let tftriage read Azure itself with --collect",
				"it holds a \"not found\" error that does not give the resource's ID, so it cannot show which resource is absent")
		} else if !ok {
			return nil, failure.Err()
		}
		s.Misses = append(s.Misses, miss)
	}
	if e.Listed && len(s.Objects) == len(e.Rows) {
		listing := model.Listing{Via: model.ViaExport}
		listing.Complete = !e.More && !slices.Contains(e.Uncounted, graphDefault) && !slices.Contains(e.Uncounted, graphPage)
		if e.Graph {
			listing.Via = model.ViaGraph
		}
		s.Listings = append(s.Listings, listing)
	}
	return s, nil
}

// addChange takes a row of Resource Graph's resourcechanges.
func (s *Snapshot) addChange(body model.Value) bool {
	if !body.MayHaveKey("changeType") {
		return false
	}
	find := func(key string) model.Value {
		return cmp.Or(body.Get("properties", key), body.Get("properties", "changeAttributes", key), body.Get(key))
	}
	change := model.ResourceChange{
		ID: find("targetResourceId").Text(), Type: find("changeType").Text(),
		At: moment(cmp.Or(find("timestamp"), find("changeTime"))),
		By: find("changedBy").Text(), CorrelationID: find("correlationId").Text(),
	}
	if change.ID == "" {
		return false
	}
	s.History = append(s.History, change)
	return true
}

// addDeletedVault takes a row of `az keyvault list-deleted`.
func (s *Snapshot) addDeletedVault(body model.Value) bool {
	if !body.MayHaveKey("deletionDate") || body.Get("properties", "vaultId") == "" {
		return false
	}
	p := body.Get("properties")
	s.SoftDeleted = append(s.SoftDeleted, model.SoftDeleted{
		ID: p.Get("vaultId").Text(), Location: p.Get("location").Text(),
		DeletedAt: moment(p.Get("deletionDate")), PurgeProtected: p.Get("purgeProtectionEnabled").IsTrue(),
	})
	return true
}

var notFound = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:The Resource '([^']+)' under resource group '([^']+)' was not found` +
		`|Resource group '([^']+)' could not be found|Resource '?(/subscriptions/[^\s']+)'? (?:was )?not found)`)
})

// missOf reads a 404 whose message names the resource.
func missOf(failure export.Error) (model.Miss, bool) {
	m := notFound().FindStringSubmatch(failure.Message)
	if m == nil || !strings.HasSuffix(failure.Code, "NotFound") {
		return model.Miss{}, false
	}
	id := m[4]
	if id == "" {
		id = noSubscription + "resourceGroups/" + m[2] + m[3]
	}
	if m[1] != "" {
		id += "/providers/" + m[1]
	}
	return model.Miss{ID: id, Status: http.StatusNotFound, Code: failure.Code}, true
}
