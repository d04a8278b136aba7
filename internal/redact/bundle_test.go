package redact

import (
	"strings"
	"testing"

	"tftriage/internal/lab/canary"
	"tftriage/internal/model"
)

func TestARandomValueShowsOnlyWhereANameAlreadyHoldsIt(t *testing.T) {
	for _, test := range []struct {
		address      model.Address
		id, importID string
		shown        bool
	}{
		{"random_id.hex", "fzqcGy0", "st,fzqcGy0", true},
		{"random_string.suffix", "7f3a9c1b2d", "7f3a9c1b2d", true},
		{"random_integer.n", "48213", "48213,10000,99999", true},
		{"random_id.key", "Zk3q9Xw2LmM", "Zk3q9Xw2LmM", false},
		{"random_string.password", "quietmeadow", "quietmeadow", false},
		{"random_bytes.in_a_name", "fzqcGy0", "fzqcGy0", false},
	} {
		slot := model.Slot{Address: test.address}
		c := &model.Case{
			Log:     &model.ApplyLog{Operations: []model.Operation{{Slot: slot, ID: test.id}}},
			Plan:    &model.Plan{Changes: []model.Change{{Slot: slot, After: `{"min":10000,"max":99999,"prefix":"st"}`}}},
			Reality: &model.Reality{Resources: []model.Resource{{ID: accountID}, {ID: groupID + "-48213"}}},
		}
		d := &model.Diagnosis{Imports: []model.Import{{To: test.address, ID: test.importID}}, Rows: []model.Row{{Slot: slot, ImportID: test.importID}}}
		screen, shared := Diagnosis(c, d), Case(For(c), d)
		if !test.shown {
			canary.Absent(t, string(test.address), encoded(screen)+encoded(shared), test.id)
			continue
		}
		if screen.Imports[0].ID != test.importID || screen.Rows[0].ImportID != test.importID || shared.Log.Operations[0].ID != test.id {
			t.Errorf("%s: shown as %q, shared as %q", test.address, screen.Imports[0].ID, shared.Log.Operations[0].ID)
		}
		for _, setting := range strings.Split(test.importID, ",") {
			if !strings.Contains(encoded(shared), setting) {
				t.Errorf("%s: the bundle lacks %s", test.address, setting)
			}
		}
	}
}

func TestAnIDWithAnEqualsSignIsShown(t *testing.T) {
	slot := model.Slot{Address: "azurerm_api_management_api.orders"}
	for id, shown := range map[string]bool{
		groupID + "/apis/orders;rev=1":                                    true,
		groupID + "/apis/orders;rev=1/operations/get":                     true,
		"https://a.table.core.windows.net/t(PartitionKey='p',RowKey='r')": true,
		"https://a.dfs.core.windows.net/raw/year=2026/month=03":           true,
		groupID + "/apis/orders;rev=1;Password=plum":                      false,
	} {
		c := &model.Case{Log: &model.ApplyLog{Failures: []model.Failure{{Slot: slot, ID: id}}}}
		d := &model.Diagnosis{Rows: []model.Row{{Slot: slot, ImportID: id}}}
		if screen, shared := Diagnosis(c, d).Rows[0].ImportID, Case(For(c), d).Log.Failures[0].ID; (screen == id) != shown || (shared == id) != shown {
			t.Errorf("%s is shown as %s, and shared as %s", id, screen, shared)
		}
	}
}

func TestABundleKeepsWhatTheProofReadsOfAnObject(t *testing.T) {
	const guid = "0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0"
	c := caseWith(object{"guid": guid})
	c.Reality = &model.Reality{Resources: []model.Resource{{ID: accountID, Body: `{"properties":{"resourceGuid":"` + guid +
		`","level":"ReadOnly","osDisk":{"createOption":"FromImage"},"state":"Updating","timeCreated":"2026-03-14T09:00:00.123+00:00","createdOn":"plumtree"},"etag":"W/\"7\"","tags":{"hidden-link:plumtree":"x"},"systemData":{"createdAt":"2026-03-14T09:00:01Z"}}`}}}
	out := redacted(c)
	body := out.Reality.Resources[0].Body
	for _, path := range []string{"properties.state", "properties.resourceGuid", "properties.level", "properties.osDisk.createOption", "etag", "properties.timeCreated", "systemData.createdAt"} {
		if body.At(path) != c.Reality.Resources[0].Body.At(path) {
			t.Errorf("%s became %s", path, body.At(path))
		}
	}
	if body.At("properties.resourceGuid") != out.State.Objects[0].Attrs.Get("guid") {
		t.Errorf("the two GUIDs are no longer equal in %s", encoded(out))
	}
	if tags := string(body.Get("tags")); !strings.HasPrefix(tags, `{"hidden-`) {
		t.Errorf("Azure's own tag cannot be told from a person's in %s", tags)
	}
	canary.Absent(t, "the case", encoded(out), "plumtree")
}

func TestEveryPlanAndSettingOfACaseIsMasked(t *testing.T) {
	const secret = "quiet-meadow"
	plan := &model.Plan{Changes: []model.Change{{After: `{"app_settings":{"` + secret + `-key":"` + secret + `"}}`, Unread: []string{"app_settings." + secret + "-key"}}}}
	for name, c := range map[string]*model.Case{
		"printed plan": {Log: &model.ApplyLog{Plan: plan}},
		"amended plan": {Amended: plan},
		"setting":      {Log: &model.ApplyLog{Settings: model.RunSettings{Variables: []model.Setting{{Name: "db", Value: "the " + secret}}}}},
	} {
		canary.Absent(t, name, encoded(redacted(c))+For(c).Text("cannot use the "+secret), secret)
	}
}
