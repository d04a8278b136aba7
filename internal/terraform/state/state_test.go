package state_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/state"
)

func parseFile(t *testing.T, path string) *model.State {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	s, err := state.Parse(string(data))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestRawAndShownStatesAgree(t *testing.T) {
	for _, tool := range []string{"terraform-1.5", "terraform-1.15", "tofu-1.11"} {
		raw := parseFile(t, filepath.Join("../testdata", tool, "state.json"))
		shown := parseFile(t, filepath.Join("../testdata", tool, "state-shown.json"))
		if raw.Lineage == "" || raw.Serial == 0 || shown.Stamp != (model.Stamp{}) || len(raw.Objects) != 8 || len(shown.Objects) != 8 {
			t.Fatalf("%s: stamps %v and %v, %d and %d objects", tool, raw.Stamp, shown.Stamp, len(raw.Objects), len(shown.Objects))
		}
		for i, a := range raw.Objects {
			b := shown.Objects[i]
			if a.Slot != b.Slot || a.ID == "" || a.ID != b.ID || !a.Attrs.Same(b.Attrs) || a.Tainted != b.Tainted || a.Tainted != (a.Address == "terraform_data.tainted") {
				t.Errorf("%s: raw %+v, shown %+v", tool, a, b)
			}
			if a.Address == "terraform_data.kept" && !slices.Contains(b.Sensitive, "input.secret") {
				t.Errorf("%s: sensitive paths %q", tool, b.Sensitive)
			}
		}
	}
}

// Its keys are sorted, as by `jq -S`, so the instances come before the names.
const constructed = `{"lineage": "l", "outputs": {"o": {"value": 1}}, "resources": [
  {"instances": [
    {"index_key": "a\"${b}", "attributes": {"id": "new"}, "status": "tainted", "dependencies": ["module.m.x.y"],
     "sensitive_attributes": [[{"type": "get_attr", "value": "keys"}, {"type": "index", "value": {"value": 0, "type": "number"}}]]},
    {"index_key": 2.0, "deposed": "00000001", "attributes": {"id": "old"}}],
   "mode": "managed", "module": "module.net[\"k.1\"]", "name": "a", "type": "azurerm_subnet"},
  {"instances": [{"attributes": {"id": "me"}}], "mode": "data", "name": "current", "type": "azurerm_client_config"}
], "serial": "7", "version": 4.0}`

func TestARawState(t *testing.T) {
	got, err := state.Parse(constructed)
	want := &model.State{
		Stamp: model.Stamp{Lineage: "l", Serial: 7}, Outputs: `{"o": {"value": 1}}`,
		Objects: []model.Object{
			{
				Slot: model.Slot{Address: `module.net["k.1"].azurerm_subnet.a["a\"$${b}"]`}, ID: "new", Tainted: true, Attrs: `{"id": "new"}`,
				Sensitive: []string{"keys.0"}, DependsOn: []model.Address{"module.m.x.y"},
			},
			{Slot: model.Slot{Address: `module.net["k.1"].azurerm_subnet.a[2]`, Deposed: "00000001"}, ID: "old", Attrs: `{"id": "old"}`},
		},
		DataSources: []model.Object{{Slot: model.Slot{Address: "data.azurerm_client_config.current"}, ID: "me", Attrs: `{"id": "me"}`}},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v, difference:\n%s", err, diff)
	}
}

func TestAProvidersAliasIsNoted(t *testing.T) {
	for provider, want := range map[string]bool{
		`provider["registry.terraform.io/hashicorp/azurerm"]`:     false,
		`provider["registry.terraform.io/hashicorp/azurerm"].hub`: true,
		`module.m["k"].provider["example.com/x/azurerm"]`:         false,
	} {
		got, err := state.Parse(`{"version":4,"lineage":"l","serial":1,"resources":[{"type":"a","name":"b","provider":` + strconv.Quote(provider) + `,"instances":[{}]}]}`)
		if err != nil || got.Objects[0].Aliased != want {
			t.Errorf("%s: got %+v, %v", provider, got, err)
		}
	}
}

func TestStatesWithNoObjects(t *testing.T) {
	for text, want := range map[string]model.State{
		"":                         {Missing: true},
		`{"format_version":"1.0"}`: {},
		`{"serial":3,"lineage":"l","meta":{},"encrypted_data":"eA==","encryption_version":"v0"}`: {Stamp: model.Stamp{Lineage: "l", Serial: 3}, Encrypted: true},
	} {
		if got, err := state.Parse(text); err != nil || !cmp.Equal(*got, want) {
			t.Errorf("%q: %+v, %v", text, got, err)
		}
	}
}

func TestWhatIsNoStateIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"version":3,"serial":1,"lineage":"l","modules":[]}`:                 "0.11 or older",
		`{"version":5,"lineage":"l"}`:                                         "newer",
		`{"version":3,"backend":{"config":{"access_key":"secret"}}}`:          "backend",
		`{"format_version":"1.2","planned_values":{}}`:                        "a plan",
		`{"meta":{},"encrypted_data":"secret"}`:                               "OpenTofu plan",
		`{"version":4,"resources":[{"instances":[{"attributes":"secret"}]}]}`: "no type",
		`{"version":4,"resources":"secret"}`:                                  "expected a list",
		`{"secret":1}`:                                                        "no version",
		constructed[:len(constructed)/2]:                                      "not a whole",
	} {
		_, err := state.Parse(text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") || usererr.Hint(err) == "" {
			t.Errorf("%s: error %v, want one with %q and a hint", text, err, want)
		}
	}
}

func TestLocks(t *testing.T) {
	held := model.Lock{Held: true, ID: "1", Who: "runner@agent", Created: time.Date(2026, 1, 31, 14, 2, 3, 0, time.UTC)}
	for text, want := range map[string]model.Lock{
		`null`: {}, `{"leased":true}`: {Held: true}, `{"leased":false}`: {},
		`{"ID":"1","Who":"runner@agent","Created":"2026-01-31T15:02:03+01:00"}`:     held,
		`{"ID":"1","Who":"runner@agent","Created":"2026-01-31 14:02:03 +0000 UTC"}`: held,
	} {
		if got, err := state.ParseLock(text); err != nil || !cmp.Equal(*got, want) {
			t.Errorf("%s: %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "{}", "[]", `{"ID":`} {
		if got, err := state.ParseLock(text); err == nil {
			t.Errorf("%q is read as %+v", text, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(constructed)
	f.Add(`{"format_version":"1.0","values":{"root_module":{"child_modules":[{"resources":[{"address":"a.b","sensitive_values":{"c":true}}]}]}}}`)
	f.Add(`{"ID":"1","Created":"2026-01-31T14:02:03Z"}`)
	f.Fuzz(func(t *testing.T, text string) {
		if lock, err := state.ParseLock(text); (lock == nil) == (err == nil) {
			t.Errorf("lock %v, error %v", lock, err)
		}
		s, err := state.Parse(text)
		if err == nil && slices.ContainsFunc(s.Objects, func(o model.Object) bool { return o.Address == "" }) {
			t.Error("an object has no address")
		}
	})
}
