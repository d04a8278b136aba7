package plan_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/vmihailenco/msgpack/v5"
	"google.golang.org/protobuf/encoding/protowire"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/plan"
)

const constructedJSON = `{"format_version": "1.2", "errored": true,
"variables": {"hub": {"value": "00000000-0000-0000-0000-000000000002"}},
"resource_drift": [{"address": "a.gone", "change": {"actions": ["delete"]}}],
"resource_changes": [
  {"address": "data.a.read", "mode": "data", "change": {"actions": ["read"]}},
  {"address": "a.kept", "change": {"actions": ["forget"]}},
  {"address": "a.old", "deposed": "00000001", "change": {"actions": ["delete"]}},
  {"address": "a.identity", "change": {"actions": ["no-op"], "before": {"id": "found"}, "importing": {"identity": {}}}},
  {"address": "azurerm_subnet.a", "change": {"actions": ["create"], "after": {}, "after_unknown": {"id": true}}},
  {"address": "module.m[0].azurerm_x.b", "change": {"actions": ["create"], "after": {},
    "after_unknown": {"subnet_id": true, "scope": true, "other_subnet_id": true, "route_table_id": true}}}],
"configuration": {
  "provider_config": {
    "azurerm.hub": {"expressions": {"subscription_id": {"references": ["var.hub"]}}},
    "azurerm": {"expressions": {"subscription_id": {"references": ["local.which"]}}}},
  "root_module": {
    "resources": [{"address": "azurerm_subnet.a", "provider_config_key": "azurerm"}],
    "module_calls": {"m": {
      "expressions": {"subnet": {"references": ["azurerm_subnet.a.id", "azurerm_subnet.a"]}},
      "module": {"resources": [{"address": "azurerm_x.b", "provider_config_key": "azurerm.hub", "expressions": {
        "subnet_id": {"references": ["var.subnet"]}, "scope": {"references": ["var.subnet"]},
        "route_table_id": {"references": ["var.subnet"]}, "other_subnet_id": {"references": ["var.subnet", "local.x"]}}}]}}}}}}`

func TestJSONWithoutItsConfiguration(t *testing.T) {
	p := must(plan.ParseJSON(constructedJSON))
	if !p.Errored || len(p.Drift) != 1 || len(p.Changes) != 5 || changeAt(t, p, "a.kept").Action != model.Forget ||
		changeAt(t, p, "a.old").Deposed != "00000001" || changeAt(t, p, "a.identity").ImportID != "found" {
		t.Errorf("%+v", p)
	}
	// The scope may be a template, and the others have two readings or name another kind.
	b := changeAt(t, p, "module.m[0].azurerm_x.b")
	if diff := cmp.Diff(map[string]model.Link{"subnet_id": {{From: "azurerm_subnet.a", Attr: "id"}}}, b.Links); diff != "" {
		t.Error(diff)
	}
	if b.Subscription != "00000000-0000-0000-0000-000000000002" || !slices.Equal(b.DependsOn, []model.Address{"azurerm_subnet.a"}) {
		t.Errorf("%+v", b)
	}
	if a := changeAt(t, p, "azurerm_subnet.a"); a.Subscription != "" || !a.SubscriptionUnknown {
		t.Errorf("a subscription from a local is %q, unknown %v", a.Subscription, a.SubscriptionUnknown)
	}
}

func wantRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") || usererr.Hint(err) == "" {
		t.Errorf("error %v, want one with %q and a hint", err, want)
	}
}

func TestWhatIsNoPlanIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"version":4,"lineage":"secret"}`:                         "not a plan",
		`{"@level":"info","@message":"secret"}`:                    "plan -json",
		`{"format_version":"2.0","planned_values":{}}`:             "format version",
		`{"resource_changes":[{"change":{"actions":["secret"]}}]}`: "no address",
		constructedJSON[:300]:                                      "not a whole plan",
	} {
		_, err := plan.ParseJSON(text)
		wantRefusal(t, err, want)
	}
	const encrypted = `{"meta":{},"encrypted_data":"eA==","encryption_version":"v0"}`
	_, fromJSON := plan.ParseJSON(encrypted)
	if _, _, fromSaved := plan.ParseSaved([]byte(encrypted)); !errors.Is(fromJSON, plan.ErrEncrypted) || !errors.Is(fromSaved, plan.ErrEncrypted) {
		t.Errorf("an encrypted plan gives %v and %v", fromJSON, fromSaved)
	}
}

// savedWith builds the least archive that counts as a saved plan.
func savedWith(changes []byte, more func(*zip.Writer)) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, entry := range [][2]string{{"tfplan", string(changes)}, {"tfstate", `{"serial":1,"lineage":"l"}`}, {"tfconfig/modules.json", `[{"Key":"","Dir":"."}]`}} {
		must(io.WriteString(must(w.Create(entry[0])), entry[1]))
	}
	if more != nil {
		more(w)
	}
	must(0, w.Close())
	return b.Bytes()
}

func field(number protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(parts...))
}

const version3 = "\x08\x03"

func TestABackendsSecretsAreKeptApart(t *testing.T) {
	settings := must(msgpack.Marshal(map[string]any{
		"storage_account_name": "st", "container_name": "c", "key": "k", "access_key": "constructed", "sas_token": nil, "client_certificate_path": "/p",
	}))
	data := savedWith(slices.Concat([]byte(version3), field(13, field(1, []byte("azurerm")), field(2, field(1, settings)), field(3, []byte("prod")))), nil)
	p, _, err := plan.ParseSaved(data)
	if err != nil {
		t.Fatal(err)
	}
	if s := p.Saved; s.Backend != (model.Backend{Type: "azurerm", Account: "st", Container: "c", Key: "k"}) || s.Workspace != "prod" || !slices.Equal(s.Secrets, []string{"constructed"}) {
		t.Errorf("%+v", s)
	}
}

func TestASavedPlanGivesTheDataThatItRead(t *testing.T) {
	p, _, err := plan.ParseSaved(savedWith([]byte(version3), func(w *zip.Writer) {
		must(io.WriteString(must(w.Create("tfconfig/m-/main.tf")), `data "a" "b" {}`))
		must(io.WriteString(must(w.Create("tfstate")),
			`{"version":4,"serial":1,"lineage":"l","resources":[{"mode":"data","type":"a","name":"b","instances":[{"attributes":{"tenant":"t"}}]}]}`))
	}))
	if err != nil || len(p.DataSources) != 1 || p.DataSources[0].Address != "data.a.b" || p.DataSources[0].Attrs.Get("tenant").Text() != "t" {
		t.Errorf("%+v, %v", p, err)
	}
}

func TestADamagedSavedPlanIsRefused(t *testing.T) {
	whole := recorded("terraform-1.15", "full.tfplan")
	flipped := slices.Clone(whole)
	flipped[200] ^= 0xff
	variable := func(value []byte) []byte {
		return savedWith(slices.Concat([]byte(version3), field(2, field(1, []byte("v")), field(2, field(1, value)))), nil)
	}
	for _, test := range []struct {
		want string
		data []byte
	}{
		{"not a whole zip", whole[:len(whole)/2]},
		{"damaged", flipped},
		{"format version 4", savedWith([]byte("\x08\x04"), nil)},
		{"cut short", savedWith([]byte(version3+"\x1a\x7fsecret"), nil)},
		{"encoding", variable(bytes.Repeat([]byte{0x91}, 10_000))},
		{"encoding", variable([]byte("\xdd\xff\xff\xff\xff"))},
		{"limit", savedWith([]byte(version3), func(w *zip.Writer) {
			must(w.CreateRaw(&zip.FileHeader{Name: "tfconfig/m-/main.tf", Method: zip.Deflate, UncompressedSize64: 1 << 40}))
		})},
		{"outside", savedWith([]byte(version3), func(w *zip.Writer) { must(w.Create(`tfconfig/m-/..\x.tf`)) })},
	} {
		_, _, err := plan.ParseSaved(test.data)
		wantRefusal(t, err, test.want)
	}
}

func FuzzParseJSON(f *testing.F) {
	f.Add(constructedJSON)
	f.Add(string(recorded("tofu-1.11", "target.json")))
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := plan.ParseJSON(text); err == nil {
			wantWholeChanges(t, p)
		}
	})
}

// FuzzParseSaved varies the list of changes, since the archive's checksums would refuse nearly any other change.
func FuzzParseSaved(f *testing.F) {
	whole := recorded("terraform-1.15", "full.tfplan")
	f.Add(must(io.ReadAll(must(must(zip.NewReader(bytes.NewReader(whole), int64(len(whole)))).Open("tfplan")))))
	f.Add([]byte(version3))
	f.Fuzz(func(t *testing.T, changes []byte) {
		if p, _, err := plan.ParseSaved(savedWith(changes, nil)); err == nil {
			wantWholeChanges(t, p)
		}
	})
}

func wantWholeChanges(t *testing.T, p *model.Plan) {
	t.Helper()
	for _, ch := range p.Changes {
		if ch.Address == "" || ch.Action == "" {
			t.Errorf("%+v", ch)
		}
	}
}

func TestProviderConstantsAreKeptForMasking(t *testing.T) {
	p, err := plan.ParseJSON(`{"planned_values":{},"configuration":{"provider_config":{"unread":null,"azurerm":{"expressions":{
		"client_secret":{"constant_value":"quiet-meadow"},"use_cli":{"constant_value":false},"tenant_id":{"references":["var.t"]},"features":[{}]}}}}}`)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]model.Literal{{Name: "client_secret", Text: "quiet-meadow"}}, p.Literals); diff != "" {
		t.Error(diff)
	}
}
