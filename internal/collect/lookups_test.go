package collect_test

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/collect"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
	"tftriage/internal/redact"
)

var (
	vaultID  = groupID + "/providers/Microsoft.KeyVault/vaults/kv-app"
	vaultURL = standin.VaultURL("kv-app")
)

// find returns the target at an address, and what the case holds of it. A shareable bundle must give the same.
func (f *fixture) find(c *model.Case, address model.Address) (resid.Target, resid.Match) {
	f.t.Helper()
	r, masked := resid.NewResolver(c), resid.NewResolver(redact.Case(redact.For(c), &model.Diagnosis{}))
	target, shared := r.Planned(address), masked.Planned(address)
	m, again := r.Find(target), masked.Find(shared)
	if again.Presence != m.Presence || shared.ImportID != target.ImportID {
		f.t.Errorf("masking turns %s from %s, %q to %s, %q", address, m.Presence, target.ImportID, again.Presence, shared.ImportID)
	}
	return target, m
}

func inVault(address model.Address, vault, name string) string {
	return createWith(address, fmt.Sprintf(`{"name":%q,"key_vault_id":%q}`, name, vault))
}

func createBlob(address model.Address, name string) string {
	return createWith(address, fmt.Sprintf(`{"name":%q,"storage_account_name":%q,"storage_container_name":%q}`, name, standin.StateAccount, standin.StateContainer))
}

// add makes something in the directory, and returns it.
func (f *fixture) add(who standin.Identity, path, body string) standin.Object {
	f.t.Helper()
	o, err := f.lab.Directory(who, http.MethodPost, path, body)
	must(f.t, err)
	return o
}

func TestAVaultsObjectsAreFoundByListingAlone(t *testing.T) {
	f := newFixture(t)
	f.lab.SetConditions(standin.Conditions{PageSize: 2})
	f.put(standin.Pipeline, vaultID)
	var newest string
	for range 5 {
		f.lab.Age(time.Hour)
		newest = f.lab.PutSecret(standin.Pipeline, vaultURL+"/secrets/db", "canary-value")
	}
	key := f.lab.PutSecret(standin.Pipeline, vaultURL+"/keys/cmk", "")
	f.lab.PutSecret(standin.Pipeline, vaultURL+"/certificates/old", "")
	f.lab.DeleteSecret(vaultURL + "/certificates/old")
	f.plan(inVault("azurerm_key_vault_secret.db", vaultID, "db"), inVault("azurerm_key_vault_secret.new", vaultID, "new"),
		inVault("azurerm_key_vault_key.cmk", vaultID, "cmk"), inVault("azurerm_key_vault_certificate.old", vaultID, "old"),
		inVault("azurerm_key_vault_secret.far", vaultID+"-unmade", "far"))
	c := f.collect()

	if target, m := f.find(c, "azurerm_key_vault_secret.db"); m.Presence != model.Present || target.ImportID != newest || time.Since(m.Resource.CreatedAt) < 4*time.Hour {
		t.Errorf("want the newest version and the oldest one's time; got %s, %+v", target.ImportID, m.Resource)
	}
	if target, _ := f.find(c, "azurerm_key_vault_key.cmk"); target.ImportID != key {
		t.Errorf("the key's import ID is %q", target.ImportID)
	}
	for address, deleted := range map[model.Address]bool{"azurerm_key_vault_secret.new": false, "azurerm_key_vault_secret.far": false, "azurerm_key_vault_certificate.old": true} {
		if _, m := f.find(c, address); m.Presence != model.Absent || (m.SoftDeleted != nil) != deleted {
			t.Errorf("%s: got %+v", address, m)
		}
	}
	for _, r := range f.requests(standin.APIVault) {
		if !strings.HasSuffix(r.Path, "/versions") && !strings.HasPrefix(r.Path, "/deleted") || strings.Contains(r.Path, "far") {
			t.Errorf("sent %s", r)
		}
	}
	if len(c.Gaps) > 0 {
		t.Errorf("gaps: %+v", c.Gaps)
	}
}

func TestABlobIsFoundByItsHeaders(t *testing.T) {
	f := newFixture(t)
	const name = "site/a b?#%.txt"
	f.lab.EditBlob(name, func(b *standin.Blob) { b.Data = []byte("canary-content") })
	f.plan(createBlob("azurerm_storage_blob.there", name), createBlob("azurerm_storage_blob.new", "site/new.txt"))
	c := f.collect()
	if target, m := f.find(c, "azurerm_storage_blob.there"); m.Presence != model.Present || m.Resource.CreatedAt.IsZero() || !slices.Contains(target.Removal(m.Resource.ID), name) {
		t.Errorf("got %s, %+v", target.ImportID, m)
	}
	if _, m := f.find(c, "azurerm_storage_blob.new"); m.Presence != model.Absent {
		t.Errorf("got %+v", m)
	}
	for _, r := range f.requests(standin.APIBlob) {
		if strings.Contains(r.Path, "/site/") && r.Method != http.MethodHead {
			t.Errorf("sent %s", r)
		}
	}
}

func TestARefusedLookupIsUnknownAndNamesItsStep(t *testing.T) {
	secret, blob := inVault("azurerm_key_vault_secret.a", vaultID, "a"), createBlob("azurerm_storage_blob.a", "a")
	for step, test := range map[string]struct {
		change string
		refuse func(*standin.Lab, standin.Identity, string)
		scope  string
	}{
		"Key Vault Reader role on the Key Vault kv-app": {secret, (*standin.Lab).Deny, vaultURL},
		"network that can reach the Key Vault kv-app":   {secret, (*standin.Lab).Block, vaultURL},
		"Storage Blob Data Reader":                      {blob, (*standin.Lab).Deny, standin.StateURL + "/tfstate/a"},
		"network that can reach the storage account":    {blob, (*standin.Lab).Block, standin.StateURL + "/tfstate/a"},
		"Application.Read.All":                          {createWith("azuread_application.a", `{"display_name":"a"}`), (*standin.Lab).Deny, standin.DirectoryURL},
		"Group.Read.All":                                {createWith("azuread_group.a", `{"display_name":"a"}`), (*standin.Lab).Deny, standin.DirectoryURL},
	} {
		t.Run(step, func(t *testing.T) {
			f := newFixture(t)
			f.put(standin.Pipeline, vaultID)
			test.refuse(f.lab, standin.Responder, test.scope)
			f.plan(test.change)
			c := f.collect()
			target, m := f.find(c, c.Plan.Changes[0].Address)
			if m.Presence != model.PresenceUnknown || !strings.Contains(m.Next, step) || len(target.Check) == 0 || len(c.Gaps) != 1 || gapOf(c, model.SourceLookup).Next != m.Next {
				t.Errorf("got %+v, with gaps %+v", m, c.Gaps)
			}
		})
	}
}

func TestEveryTwinOfANameIsFound(t *testing.T) {
	f := newFixture(t)
	const name = "O'Brien & co/api"
	named := func(name string) string { return fmt.Sprintf(`{"displayName":%q}`, name) }
	var want []string
	for _, name := range []string{name, "TERRAFORM_UPDATE_1f0e", name} {
		f.lab.Age(time.Hour)
		want = append(want, "/applications/"+standin.Text(f.add(standin.Pipeline, "/applications", named(name)), "id"))
	}
	f.add(standin.OtherTeam, "/applications", named(name+" 2"))
	group := f.add(standin.Pipeline, "/groups", named(name))
	planned := fmt.Sprintf(`{"display_name":%q}`, name)
	f.plan(createWith("azuread_application.api", planned), createWith("azuread_group.api", planned), createWith("azuread_group.new", `{"display_name":"new"}`))
	f.write("job-output.txt", "azuread_application.api: Creating...\n")
	c := f.collect()

	target, m := f.find(c, "azuread_application.api")
	var got []string
	for _, twin := range m.Twins {
		got = append(got, twin.ID)
	}
	if !slices.Equal(got, want) || !m.Twins[1].Renamed || target.ImportID != "" {
		t.Errorf("got the twins %+v and the import ID %q; want %v and none", m.Twins, target.ImportID, want)
	}
	if target, _ := f.find(c, "azuread_group.api"); target.ImportID != "/groups/"+standin.Text(group, "id") {
		t.Errorf("the group's import ID is %q", target.ImportID)
	}
	if _, m := f.find(c, "azuread_group.new"); m.Presence != model.Absent {
		t.Errorf("got %+v", m)
	}
}

func TestWhatLiesInADirectoryObjectIsFound(t *testing.T) {
	f := newFixture(t)
	id := func(o standin.Object) string { return standin.Text(o, "id") }
	app, group := f.add(standin.Pipeline, "/applications", `{}`), id(f.add(standin.Pipeline, "/groups", `{}`))
	principal := id(f.add(standin.Pipeline, "/servicePrincipals", fmt.Sprintf(`{"appId":%q}`, app["appId"])))
	appID, reference := "/applications/"+id(app), fmt.Sprintf(`{"@odata.id":"/directoryObjects/%s"}`, principal)
	f.add(standin.Pipeline, "/groups/"+group+"/members/$ref", reference)
	f.add(standin.Pipeline, appID+"/owners/$ref", reference)
	credential := id(f.add(standin.Pipeline, appID+"/federatedIdentityCredentials", `{"name":"main"}`))
	const role = "df021288-bdef-4463-88db-98f22de89214"
	grant := id(f.add(standin.Pipeline, "/servicePrincipals/"+principal+"/appRoleAssignedTo", `{"principalId":"`+group+`","appRoleId":"`+role+`"}`))
	password := standin.Text(f.add(standin.Pipeline, appID+"/addPassword", `{"passwordCredential":{"displayName":"ci"}}`), "keyId")

	// Each type is planned twice: with the value that exists, and with another.
	tests := []struct{ kind, arguments, value, importID string }{
		{"service_principal", `"client_id":%q`, standin.Text(app, "appId"), "/servicePrincipals/" + principal},
		{"group_member", `"group_object_id":"` + group + `","member_object_id":%q`, principal, group + "/member/" + principal},
		{"application_owner", `"application_id":"` + appID + `","owner_object_id":%q`, principal, appID + "/owners/" + principal},
		{"application_federated_identity_credential", `"application_id":"` + appID + `","display_name":%q`, "main", id(app) + "/federatedIdentityCredential/" + credential},
		{"app_role_assignment", `"resource_object_id":"` + principal + `","principal_object_id":"` + group + `","app_role_id":%q`, role, "/servicePrincipals/" + principal + "/appRoleAssignedTo/" + grant},
		{"application_password", `"application_id":"` + appID + `","display_name":%q`, "ci", ""},
	}
	var changes []string
	for _, test := range tests {
		for name, value := range map[string]string{"there": test.value, "new": "other"} {
			changes = append(changes, createWith(model.Address("azuread_"+test.kind+"."+name), "{"+fmt.Sprintf(test.arguments, value)+"}"))
		}
	}
	f.plan(changes...)
	c := f.collect()
	for _, test := range tests {
		target, there := f.find(c, model.Address("azuread_"+test.kind+".there"))
		_, other := f.find(c, model.Address("azuread_"+test.kind+".new"))
		if there.Presence != model.Present || other.Presence != model.Absent || target.ImportID != test.importID || cmp.Or(target.ImportID, target.Note) == "" {
			t.Errorf("%s: got %s with the import ID %q, and %s", test.kind, there.Presence, target.ImportID, other.Presence)
		}
	}
	target, m := f.find(c, "azuread_application_password.there")
	if got := strings.Join(target.Removal(m.Resource.ID), " "); got != "az ad app credential delete --id "+id(app)+" --key-id "+password {
		t.Errorf("the password is removed by %q", got)
	}
}

func TestADeletedApplicationIsFoundByItsID(t *testing.T) {
	f := newFixture(t)
	id := "/applications/" + standin.Text(f.add(standin.Pipeline, "/applications", `{"displayName":"api"}`), "id")
	_, err := f.lab.Directory(standin.PortalUser, http.MethodDelete, id, "")
	must(t, err)
	f.add(standin.OtherTeam, "/applications", `{"displayName":"api"}`)
	f.plan(createWith("azuread_application.api", `{"display_name":"api"}`))
	f.write("job-output.txt", "azuread_application.api: Creating...\nazuread_application.api: Creation complete after 1s [id="+id+"]\n")
	if _, m := f.find(f.collect(), "azuread_application.api"); m.Presence != model.Absent || m.SoftDeleted == nil || len(m.Recover) == 0 {
		t.Errorf("got %+v", m)
	}
}

func TestDoctorTestsOnlyTheRightsThatTheStackNeeds(t *testing.T) {
	f := newFixture(t)
	examine := func() map[string]collect.Finding {
		findings, err := collect.Examine(t.Context(), f.options)
		must(t, err)
		byName := map[string]collect.Finding{}
		for _, finding := range findings {
			byName[finding.Name] = finding
		}
		return byName
	}
	f.lab.Deny(standin.Responder, vaultURL)
	before := examine()

	f.lab.EditBlob(blob, func(b *standin.Blob) {
		secret := `{"mode":"managed","type":"azurerm_key_vault_secret","name":"db","instances":[{"attributes":{"id":"` + vaultURL + `/secrets/db/1a"}}]},`
		b.Data = []byte(strings.Replace(string(b.Data), `"resources":[`, `"resources":[`+secret, 1))
	})
	f.write("more.tf", `resource "azuread_group" "a" {}
provider "azurerm" {
  features {
    skip_import_check_on_create_and_allow_overwriting_existing_resources = true
    persist_id_on_create_before_polling_for_completion                   = true
  }
}`)
	after := examine()
	for name, want := range map[string]model.Status{"key_vault": model.Fail, "entra_id": model.Pass, "blobs": "", "import_check": model.Unknown, "failed_creates": model.Unknown} {
		if before[name].Status != "" || after[name].Status != want {
			t.Errorf("%s was %+v, then %+v; want nothing, then %q", name, before[name], after[name], want)
		}
	}
	if next := after["key_vault"].Next; next != "get the Key Vault Reader role on the Key Vault kv-app" {
		t.Errorf("the next step is %q", next)
	}
}

func TestAnImportedApplicationIsAlsoLookedUpByName(t *testing.T) {
	f := newFixture(t)
	id := "/applications/" + standin.Text(f.add(standin.Pipeline, "/applications", `{"displayName":"api"}`), "id")
	f.plan(fmt.Sprintf(`{"address":"azuread_application.api","mode":"managed","type":"azuread_application","change":{"actions":["no-op"],
		"importing":{"id":%[1]q},"before":{"id":%[1]q,"display_name":"api"},"after":{"id":%[1]q,"display_name":"api"}}}`, id))
	byName := func(l model.Lookup) bool { return l.Kind == model.LookupApplication && len(l.Found) == 1 }
	if lookups := f.collect().Reality.Lookups; !slices.ContainsFunc(lookups, byName) {
		t.Errorf("got %+v", lookups)
	}
}
