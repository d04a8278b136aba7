package standin

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// softDeleted finds a deleted vault by name: vault names are global.
func (l *Lab) softDeleted(name string) *Resource {
	for _, r := range l.world.SoftDeleted {
		if strings.EqualFold(parseID(r.ID).name, name) {
			return r
		}
	}
	return nil
}

func (l *Lab) softDeletedObstacle(id armID, body Object) response {
	if !id.is(vaultType) || l.softDeleted(id.name) == nil || Text(body, "properties.createMode") == "recover" {
		return response{}
	}
	return failure(http.StatusConflict, "ConflictError",
		"A vault with the same name already exists in deleted state. You need to either recover or purge existing key vault. Follow this link https://go.microsoft.com/fwlink/?linkid=2149745 for more information on soft delete.")
}

// recoverVault takes a vault out of the deleted ones, and fills body with what it held.
func (l *Lab) recoverVault(id armID, body Object) *Resource {
	r := l.softDeleted(id.name)
	if r == nil || !id.is(vaultType) {
		return nil
	}
	delete(l.world.SoftDeleted, strings.ToLower(r.ID))
	fillIn(body, r.Body)
	return r
}

func describeDeleted(r *Resource) Object {
	id, location := parseID(r.ID), Text(r.Body, "location")
	return Object{
		"id":   fmt.Sprintf("/subscriptions/%s/providers/Microsoft.KeyVault/locations/%s/deletedVaults/%s", id.subscription, location, id.name),
		"name": id.name, "type": "Microsoft.KeyVault/deletedVaults",
		"properties": Object{
			"vaultId": r.ID, "location": location, "tags": r.Body["tags"],
			"deletionDate":           r.Changed.At.UTC().Format(time.RFC3339),
			"scheduledPurgeDate":     r.Changed.At.AddDate(0, 0, 90).UTC().Format(time.RFC3339),
			"purgeProtectionEnabled": Lookup(r.Body, "properties.enablePurgeProtection"),
		},
	}
}

func (l *Lab) deletedVaults(c *call) response {
	if isCollection(c.path) {
		keys := slices.Sorted(maps.Keys(l.world.SoftDeleted))
		return page(l, c, keys, 100, func(key string) Object { return describeDeleted(l.world.SoftDeleted[key]) })
	}
	if r := l.softDeleted(parseID(c.path).name); r != nil {
		return ok(describeDeleted(r))
	}
	return noDeletedVault()
}

func noDeletedVault() response {
	return failure(http.StatusNotFound, "ResourceNotFound", "The specified deleted vault was not found.")
}

func (l *Lab) purgeVault(c *call, name string) response {
	r := l.softDeleted(name)
	switch {
	case r == nil:
		return noDeletedVault()
	case Lookup(r.Body, "properties.enablePurgeProtection") == true:
		return failure(http.StatusMethodNotAllowed, "MethodNotAllowed", "Operation 'DeletedVaultPurge' is not allowed.")
	}
	delete(l.world.SoftDeleted, strings.ToLower(r.ID))
	op := l.newOperation(c)
	op.Status = succeeded
	l.world.Operations = append(l.world.Operations, op)
	l.world.Changes = append(l.world.Changes, Change{Stamp: op.Stamp, Kind: Deleted, ID: r.ID, Owner: r.Created.By, DataLost: true})
	return l.pollAt(response{status: http.StatusAccepted}, op)
}
