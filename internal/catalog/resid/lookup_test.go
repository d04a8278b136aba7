package resid

import (
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/model"
)

func planOf(changes ...model.Change) *model.Plan { return &model.Plan{Changes: changes} }

func creating(address model.Address, after model.Value) model.Change {
	return model.Change{Slot: model.Slot{Address: address}, Action: model.Create, After: after}
}

func TestAnObjectThatCannotBeLookedUpHasACommand(t *testing.T) {
	for _, test := range []struct {
		address model.Address
		after   model.Value
		want    string
	}{
		{"helm_release.a", `{"name":"ingress","namespace":"web"}`, "helm|status|ingress|--namespace|web"},
		{"helm_release.a", `{"namespace":"web"}`, ""},
		{"kubernetes_config_map_v1.a", `{"metadata":[{"name":"app"}]}`, "kubectl|get|configmap|app|--namespace|default"},
		{"databricks_job.a", `{"name":"nightly load {name}"}`, "databricks|jobs|list|--name|nightly load {name}"},
		{"azuread_application_redirect_uris.a", `{"application_id":"/applications/1"}`, "az|ad|app|show|--id|1"},
		{"azuread_application.a", `{"display_name":"O'Brien api"}`, "az|ad|app|list|--filter|displayName eq 'O''Brien api'"},
		{"azurerm_storage_share_directory.a", `{"name":"d","storage_share_url":"https://st.file.core.windows.net/s"}`, "az|storage|directory|exists|--account-name|st|--share-name|s|--name|d"},
		{"azurerm_route_table.a", `{"name":"a"}`, ""},
	} {
		got := NewResolver(&model.Case{Plan: planOf(creating(test.address, test.after))}).Planned(test.address).Check
		if strings.Join(got, "|") != test.want {
			t.Errorf("%s: got %q", test.address, got)
		}
	}
}

func TestATwinThatAnotherAddressRecordsIsLeftOut(t *testing.T) {
	c := &model.Case{
		Plan:  planOf(creating("azuread_group.b", `{"display_name":"ops"}`)),
		State: &model.State{Objects: []model.Object{{Slot: model.Slot{Address: "azuread_group.a"}, ID: "1"}}},
		Log:   &model.ApplyLog{Ended: true},
		// azuread 2 spells a group's ID bare.
		Config: &model.Config{Providers: map[string]string{"registry.terraform.io/hashicorp/azuread": "2.53.1"}},
		Reality: &model.Reality{Lookups: []model.Lookup{{
			Question: model.Question{Kind: model.LookupGroup, Name: "ops"},
			// The run never began this create, so it cannot have left the temporary name.
			Found: []model.Found{{ID: "/groups/1"}, {ID: "/groups/2"}, {ID: "/groups/3", Renamed: true}},
		}}},
	}
	r := NewResolver(c)
	if target := r.Planned("azuread_group.b"); !slices.Equal(r.Find(target).Twins, []model.Found{{ID: "2"}}) {
		t.Errorf("got the import ID %q, and %+v", target.ImportID, r.Find(target))
	}
}

func TestOnlyTheRunsOwnApplicationIsTracedIntoWhatRefersToIt(t *testing.T) {
	start := time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	principal := creating("azuread_service_principal.api", `{}`)
	principal.AfterUnknown, principal.Links = `{"client_id":true}`, map[string]model.Link{"client_id": {{From: "azuread_application.api", Attr: "client_id"}}}
	for age, want := range map[time.Duration]string{time.Minute: "client", -time.Hour: ""} {
		r := NewResolver(&model.Case{
			Context: model.Context{StartedAt: start}, Log: &model.ApplyLog{},
			Plan: planOf(creating("azuread_application.api", `{"display_name":"api"}`), principal),
			Reality: &model.Reality{Lookups: []model.Lookup{{
				Question: model.Question{Kind: model.LookupApplication, Name: "api"},
				Found:    []model.Found{{ID: "/applications/1", ClientID: "client", CreatedAt: start.Add(age)}},
			}}},
		})
		if got := r.Planned(principal.Address).Question.Name; got != want {
			t.Errorf("for an application made %s after the start, the principal is sought by %q", age, got)
		}
	}
}

func TestArgumentsDecideWhetherAnExistingObjectBlocksTheCreate(t *testing.T) {
	for _, test := range []struct {
		change model.Change
		kind   model.LookupKind
		twins  int
	}{
		{creating("azuread_group.a", `{"display_name":"a"}`), model.LookupGroup, 1},
		{creating("azuread_group.a", `{"display_name":"a","prevent_duplicate_names":true}`), model.LookupGroup, 0},
		{creating("azuread_service_principal.a", `{"client_id":"a"}`), model.LookupServicePrincipal, 0},
		{creating("azuread_service_principal.a", `{"client_id":"a","use_existing":true}`), model.LookupServicePrincipal, 1},
	} {
		answer := model.Lookup{Question: model.Question{Kind: test.kind, Name: "a"}, Found: []model.Found{{ID: "/x/1"}}}
		r := NewResolver(&model.Case{Plan: planOf(test.change), Reality: &model.Reality{Lookups: []model.Lookup{answer}}})
		if m := r.Find(r.Planned(test.change.Address)); m.Presence != model.Present || len(m.Twins) != test.twins {
			t.Errorf("%s: got %+v", test.change.After, m)
		}
	}
}

func TestAVaultThatWasNotAskedProvesNoAbsence(t *testing.T) {
	const vault = "/subscriptions/s/resourceGroups/g/providers/Microsoft.KeyVault/vaults/kv"
	for missing, want := range map[string]model.Presence{vault + "/secrets/db": model.PresenceUnknown, vault: model.Absent} {
		r := NewResolver(&model.Case{
			Plan:    planOf(creating("azurerm_key_vault_secret.db", `{"name":"db","key_vault_id":"`+vault+`"}`)),
			Reality: &model.Reality{Misses: []model.Miss{{ID: missing, Status: 404}}},
		})
		if got := r.Find(r.Planned("azurerm_key_vault_secret.db")).Presence; got != want {
			t.Errorf("with a 404 for %s, the secret is %s", missing, got)
		}
	}
}

func TestASubscriptionIsAGuessUntilTheRunConfirmsIt(t *testing.T) {
	start := time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	const path = "/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/v"
	wrote := func(after time.Duration, byPolicy bool) func(*model.Case) {
		return func(c *model.Case) {
			c.Activity = &model.ActivityLog{Events: []model.Event{{At: start.Add(after), ResourceID: "/subscriptions/run" + path, Verb: model.VerbWrite, Caller: "x", ByPolicy: byPolicy}}}
		}
	}
	clientConfig := []model.Object{{Slot: model.Slot{Address: "data.azurerm_client_config.a"}, Attrs: `{"subscription_id":"run"}`}}
	alias := func(c *model.Case) { c.Plan.Changes[0].SubscriptionUnknown = true }
	for name, test := range map[string]struct {
		edits        []func(*model.Case)
		subscription string
		guessed      bool
	}{
		"nothing":                      {nil, "mine", true},
		"a flag":                       {[]func(*model.Case){func(c *model.Case) { c.Context.Origins = nil }}, "mine", false},
		"the plan's client config":     {[]func(*model.Case){func(c *model.Case) { c.Plan.DataSources = clientConfig }}, "run", false},
		"a fresh plan's client config": {[]func(*model.Case){func(c *model.Case) { c.Replan = &model.Plan{DataSources: clientConfig} }}, "mine", true},
		"a write during the run":       {[]func(*model.Case){wrote(time.Minute, false)}, "run", false},
		"a write before it":            {[]func(*model.Case){wrote(-time.Hour, false)}, "mine", true},
		"a write before its create began": {[]func(*model.Case){wrote(time.Minute, false), func(c *model.Case) {
			c.Log = &model.ApplyLog{Operations: []model.Operation{{Slot: c.Plan.Changes[0].Slot, Start: start.Add(3 * time.Minute)}}}
		}}, "mine", true},
		"a policy's write":       {[]func(*model.Case){wrote(time.Minute, true)}, "mine", true},
		"an alias":               {[]func(*model.Case){alias}, "", false},
		"an alias and its write": {[]func(*model.Case){alias, wrote(time.Minute, false)}, "run", false},
	} {
		child := creating("azurerm_management_lock.a", `{"name":"l"}`)
		child.AfterUnknown, child.Links = `{"scope":true}`, map[string]model.Link{"scope": {{From: "azurerm_virtual_network.a", Attr: "id"}}}
		c := &model.Case{
			Context: model.Context{Subscription: "mine", StartedAt: start, FailedAt: start.Add(5 * time.Minute), Origins: map[string]string{"subscription": model.OriginProvider}},
			Plan:    planOf(creating("azurerm_virtual_network.a", `{"name":"v","resource_group_name":"g"}`), child),
		}
		for _, edit := range test.edits {
			edit(c)
		}
		r := NewResolver(c)
		for _, change := range slices.Backward(c.Plan.Changes) {
			if got := r.Planned(change.Address); subscriptionOf(got.AzureID) != test.subscription || got.SubscriptionGuessed != test.guessed {
				t.Errorf("%s: %s is at %q, guessed %v", name, change.Address, got.AzureID, got.SubscriptionGuessed)
			}
		}
	}
}
