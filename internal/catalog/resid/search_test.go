package resid

import (
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/model"
)

const (
	grant    = "azurerm_role_assignment.x"
	identity = group + "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/app"
	roleIDs  = sub + "/providers/Microsoft.Authorization/roleDefinitions/"
)

func granting(addr model.Address, role string) model.Change {
	return create(addr, `{'scope':'`+group+`','role_definition_name':'`+role+`'}`,
		[3]string{"principal_id", "azurerm_user_assigned_identity.app", "principal_id"}, [3]string{"name"}, [3]string{"role_definition_id"})
}

// grantCase plans an identity and a grant to it. Azure holds the identity, and neither is recorded.
func grantCase(held ...model.Resource) *model.Case {
	c := planned(create("azurerm_user_assigned_identity.app", `{'name':'app','resource_group_name':'rg'}`, [3]string{"principal_id"}), granting(grant, "Bob Ops"))
	c.Reality = reality(append(held, resource(identity, `{'properties':{'principalId':'P'}}`))...)
	c.Context.Identity, c.Context.StartedAt, c.Context.FailedAt = "ci", time.Unix(1000, 0), time.Unix(2000, 0)
	return c
}

func assignment(id, principal, role string) model.Resource {
	return resource(id, `{'properties':{'principalId':'`+principal+`','roleDefinitionId':'`+roleIDs+role+`'}}`)
}

func definition() model.Resource {
	return resource(roleIDs+"r1", `{'properties':{'roleName':'Bob Ops'}}`)
}

func wrote(id, caller string, at int64) *model.ActivityLog {
	return &model.ActivityLog{Events: []model.Event{
		{At: time.Unix(at, 0), ResourceID: strings.ToUpper(id), Verb: model.VerbWrite, Status: model.EventSucceeded, Caller: caller},
	}}
}

func TestAGeneratedNameAsksForAListing(t *testing.T) {
	c := grantCase()
	r := NewResolver(c)
	target := r.Planned(grant)
	query := group + "/providers/Microsoft.Authorization/roleDefinitions?$filter=roleName%20eq%20%27Bob%20Ops%27"
	if target.ListPath != grants || !slices.Equal(target.Extra, []string{query}) || r.Find(target).Presence != model.PresenceUnknown {
		t.Errorf("%+v", target)
	}
	for listing, want := range map[model.Listing]model.Presence{
		{Via: model.ViaList, Path: grants, Complete: true}:  model.Absent,
		{Via: model.ViaList, Path: grants}:                  model.PresenceUnknown,
		{Via: model.ViaGraph, Path: grants, Complete: true}: model.PresenceUnknown,
	} {
		c.Reality.Listings = []model.Listing{listing}
		if r := NewResolver(c); r.Find(r.Planned(grant)).Presence != want {
			t.Errorf("%+v: want %s", listing, want)
		}
	}
}

func TestAGrantIsMatchedByScopePrincipalAndRole(t *testing.T) {
	others := []model.Resource{
		definition(),
		assignment(grants+"/other-principal", "q", "r1"),
		assignment(grants+"/other-role", "p", "r2"),
		assignment(sub+"/providers/Microsoft.Authorization/roleAssignments/inherited", "p", "r1"),
	}
	wantNoID(t, grantCase(others...), grant, "no object seen")
	ours := assignment(strings.ToLower(grants)+"/ours", "p", "r1")
	wantID(t, grantCase(append(others, ours)...), grant, grants+"/ours", OriginListing)
	wantNoID(t, grantCase(definition(), ours, assignment(grants+"/twin", "p", "r1")), grant, "2 objects fit")

	recorded := grantCase(definition(), ours)
	recorded.State = state(object("azurerm_role_assignment.other", ours.ID, `{}`))
	wantNoID(t, recorded, grant, "no object seen")

	twice := grantCase(definition(), ours)
	twice.Plan.Changes = append(twice.Plan.Changes, granting("azurerm_role_assignment.y", "Bob Ops"))
	wantNoID(t, twice, grant, "fits another address too")
}

func TestAnUncheckedRoleNeedsTheRunsEvent(t *testing.T) {
	c := grantCase(assignment(grants+"/a", "p", "r1"))
	c.Reality.Listings = []model.Listing{{Via: model.ViaList, Path: grants, Complete: true}}
	wantNoID(t, c, grant, "cannot tell")
	if r := NewResolver(c); r.Find(r.Planned(grant)).Presence != model.PresenceUnknown {
		t.Error("a listing with a possible match proved absence")
	}
	for _, foreign := range []*model.ActivityLog{wrote(grants+"/a", "someone", 1500), wrote(grants+"/a", "ci", 900), wrote(grants+"/a", "ci", 2100)} {
		c.Activity = foreign
		wantNoID(t, c, grant, "cannot tell")
	}
	c.Activity = wrote(grants+"/a", "ci", 1500)
	wantID(t, c, grant, grants+"/a", OriginEvent)

	c.Plan.Changes = append(c.Plan.Changes, granting("azurerm_role_assignment.y", "Another"))
	wantNoID(t, c, grant, "cannot tell")
}

func TestAnEventAloneGivesTheNameButNotItsCasing(t *testing.T) {
	c := grantCase()
	c.Activity = wrote(grants+"/abc", "ci", 1500)
	wantID(t, c, grant, grants+"/abc", OriginEvent)

	c.Log = &model.ApplyLog{Ended: true}
	wantNoID(t, c, grant, "generated")
}

func TestARoleDefinitionIsFoundByItsName(t *testing.T) {
	c := planned(create("azurerm_role_definition.x", `{'name':'Bob Ops','scope':'`+group+`'}`, [3]string{"role_definition_id"}))
	c.Reality = reality(definition(), resource(roleIDs+"r2", `{'properties':{'roleName':'Other'}}`))
	wantID(t, c, "azurerm_role_definition.x", roleIDs+"r1|"+group, OriginListing)
}
