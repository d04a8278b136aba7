package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/lab/canary"
	"tftriage/internal/model"
)

func encoded(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

func redacted(c *model.Case) *model.Case { return Case(For(c), &model.Diagnosis{}) }

func TestCaseKeepsEqualAndDiffers(t *testing.T) {
	c := caseWith(object{"a": "Blue Lake", "b": "Blue Lake", "c": "bluelake/", "d": "Red Lake", "tags": object{"Cost.Centre": "x1"}})
	c.Reality = &model.Reality{Resources: []model.Resource{{ID: accountID, Body: `{"tags":{"cost.centre":"X1"}}`}}}
	before := encoded(c)
	out := redacted(c)
	attrs := out.State.Objects[0].Attrs
	a, b, respelled, other := attrs.Get("a"), attrs.Get("b"), attrs.Get("c"), attrs.Get("d")
	if !isHash(a.Text()) || a != b || a == respelled || a.Normal() != respelled.Normal() || a.Normal() == other.Normal() {
		t.Errorf("equality is lost in %s", attrs)
	}
	tags, held := string(attrs.Get("tags")), string(out.Reality.Resources[0].Body.Get("tags"))
	if !strings.EqualFold(tags, held) || strings.Contains(strings.ToLower(tags), "centre") {
		t.Errorf("the state's tags are %s, and Azure's %s", tags, held)
	}
	if again := redacted(c).State.Objects[0].Attrs.Get("a"); again.Normal() == a.Normal() {
		t.Error("two bundles share a key")
	}
	if encoded(c) != before {
		t.Error("the original was changed")
	}
}

func TestCaseDecidesByValueNotByPlace(t *testing.T) {
	c := caseWith(object{
		"name": "st7f3a9c1b2d", "location": "westeurope", "account_tier": "Reused", "admin_password": "reused", "port": 443,
		"tags": object{"region": "West Europe", "type": "Private"},
	})
	c.Plan = &model.Plan{Variables: `{"sub":"` + subscription + `","pin":839201}`, SensitiveVariables: []string{"sub", "pin"}}
	out := encoded(redacted(c))
	for _, kept := range []string{"st7f3a9c1b2d", "westeurope", "West Europe", `"sub":"` + subscription, `"port":443`, accountID} {
		if !strings.Contains(out, kept) {
			t.Errorf("%s is lost from %s", kept, out)
		}
	}
	canary.Absent(t, "the case", out, "reused", "Private", "839201")
}

func TestCaseStillGivesANameMadeOfARandomSuffix(t *testing.T) {
	const address = "azurerm_storage_account.data"
	c := &model.Case{
		Context: model.Context{Subscription: subscription},
		State:   &model.State{Objects: []model.Object{{Slot: model.Slot{Address: "random_string.s"}, ID: "7f3a9c1b2d", Attrs: `{"result":"7f3a9c1b2d"}`}}},
		Plan: &model.Plan{Changes: []model.Change{{
			Slot: model.Slot{Address: address}, Action: model.Create,
			After: `{"resource_group_name":"rg-app"}`, AfterUnknown: `{"name":true,"note":true}`,
			Links: map[string]model.Link{
				"name": {{Text: "st"}, {From: "random_string.s", Attr: "result"}},
				"note": {{Text: "quiet-meadow@"}, {From: "random_string.s", Attr: "result"}},
			},
		}}},
	}
	out := redacted(c)
	if got := resid.NewResolver(out).Planned(address).ImportID; got != accountID {
		t.Errorf("import ID %q, want %q", got, accountID)
	}
	canary.Absent(t, "the case", encoded(out), "quiet-meadow")
}

func TestDiffsShowOnlyHarmlessValues(t *testing.T) {
	c := caseWith(object{"admin_password": "Reused"})
	for _, test := range []struct{ diff, want model.PropertyDiff }{
		{model.PropertyDiff{Path: "location", Config: `"westeurope"`, Azure: `"North Europe"`}, model.PropertyDiff{}},
		{model.PropertyDiff{Path: "address_space", Config: `["10.0.0.0/16"]`, State: `[]`, Azure: "null"}, model.PropertyDiff{}},
		{model.PropertyDiff{Path: "sku.0.name", Config: `"Standard_D2s_v3"`, State: "4096", Azure: "true"}, model.PropertyDiff{}},
		{model.PropertyDiff{Path: "scope", Config: `"` + groupID + `"`}, model.PropertyDiff{}},
		{
			model.PropertyDiff{Path: "tags.Owner", Config: `"team billing"`, Azure: `"ops@example.com"`},
			model.PropertyDiff{Path: "tags.Owner", Config: `"(hidden A)"`, Azure: `"(hidden B)"`},
		},
		{
			model.PropertyDiff{Path: "tags.owner", Config: `"Reused"`, State: `"Zk3q9Xw2LmP0"`, Azure: `"Plum@2024"`},
			model.PropertyDiff{Path: "tags.owner", Config: `"(hidden A)"`, State: `"(hidden B)"`, Azure: `"(hidden C)"`},
		},
		{
			model.PropertyDiff{Path: "package_location", Config: `"https://a.example/plum"`, State: `"ci:plum@a.example"`, Azure: `{"Plum@2024":1}`},
			model.PropertyDiff{Path: "package_location", Config: `"(hidden A)"`, State: `"(hidden B)"`, Azure: `{"(hidden C)":1}`},
		},
		{
			model.PropertyDiff{Path: "app_settings.owner", Config: `"billing"`},
			model.PropertyDiff{Path: "app_settings.owner", Config: `"(hidden A)"`},
		},
		{
			model.PropertyDiff{Path: "tags.tier", Config: `"gold"`, State: `"silver"`, Azure: `"Gold"`},
			model.PropertyDiff{Path: "tags.tier", Config: `"(hidden A)"`, State: `"(hidden B)"`, Azure: `"(hidden A)"`},
		},
		{
			model.PropertyDiff{Path: "account_tier", Config: `"Reused"`, State: `"Premium"`},
			model.PropertyDiff{Path: "account_tier", Config: `"(hidden A)"`, State: `"Premium"`},
		},
		{
			model.PropertyDiff{Path: "app_settings.k7f3a9c1b", Config: "{\n \"z9y8x7w6\": 123456\n}"},
			model.PropertyDiff{Path: "app_settings.(hidden)", Config: `{"(hidden A)":"(hidden B)"}`},
		},
	} {
		if test.want.Path == "" {
			test.want = test.diff
		}
		d := &model.Diagnosis{Rows: []model.Row{{Slot: c.State.Objects[0].Slot, Diffs: []model.PropertyDiff{test.diff}}}}
		if got := Diagnosis(c, d).Rows[0].Diffs[0]; got != test.want {
			t.Errorf("\n got %+v\nwant %+v", got, test.want)
		}
	}
}

func TestDiagnosisKeepsItsOwnWordsAndCommands(t *testing.T) {
	c := caseWith(object{"admin_password": "import", "tags": object{"a": "force-unlock", "b": "imports.tf", "c": "quiet-meadow", "d": "ops@example.com"}})
	c.Lock = &model.Lock{Held: true, Who: "ops@example.com"}
	const cause = "the probe said quiet-meadow"
	d := &model.Diagnosis{
		Headline: "Ask ops@example.com, then import", Gaps: []model.Gap{{Cause: cause}}, Reasons: []string{"Missing: " + cause + "."},
		Steps: []model.Step{{Command: "terraform force-unlock 1 && tftriage imports c -o imports.tf"}},
	}
	got := Diagnosis(c, d)
	if got.Headline != d.Headline || got.Steps[0].Command != d.Steps[0].Command {
		t.Errorf("damaged: %q, %q", got.Headline, got.Steps[0].Command)
	}
	if got.Reasons[0] != "Missing: the probe said (hidden)." || d.Gaps[0].Cause != cause {
		t.Errorf("reason %q; the original's gap %q", got.Reasons[0], d.Gaps[0].Cause)
	}
}

// Whatever a secret looks like, wherever it stands and however an error quotes it, it does not leave.
func TestNoSecretSurvives(t *testing.T) {
	property := rapid.Custom(func(t *rapid.T) string {
		secret := rapid.StringMatching(`zq[a-zA-Z0-9]{3}[ -~é]{0,20}[a-z]{3}xj`).Draw(t, "secret")
		var attrs any = secret
		path := rapid.SampledFrom([][]string{
			{"description"}, {"tags", "type"}, {"site_config", "app_command_line"}, {"app_settings", "SKU"}, {"input", "value"}, {"admin_password"},
		}).Draw(t, "path")
		for _, key := range slices.Backward(path) {
			if attrs = (object{key: attrs}); key != path[0] && rapid.Bool().Draw(t, "in a list") {
				attrs = []any{attrs}
			}
		}
		c := caseWith(attrs)
		forms := canary.Forms(secret)
		encoding := rapid.SampledFrom(slices.Sorted(maps.Keys(forms))).Draw(t, "encoding")
		form := forms[encoding]
		if strings.Contains(encoding, "base64") {
			form = base64.StdEncoding.EncodeToString([]byte(rapid.StringN(0, 4, -1).Draw(t, "before") + secret + "!"))
		}
		failure := model.Failure{Message: "bad value: " + wrap(form, rapid.IntRange(3, 80).Draw(t, "width")) + " (400)"}
		c.Log = &model.ApplyLog{Failures: []model.Failure{failure}}
		d := &model.Diagnosis{Rows: []model.Row{{Failure: &failure, Diffs: []model.PropertyDiff{
			{Path: path[0], State: c.State.Objects[0].Attrs.Get(path[0])},
		}}}}
		shown, shared := Diagnosis(c, d), Case(For(c), d)
		out := shown.Rows[0].Failure.Message + shared.Log.Failures[0].Message + encoded(shown) + encoded(shared)
		if leaks := canary.Find(out, secret); len(leaks) > 0 || !strings.Contains(shown.Rows[0].Failure.Message, "bad value") {
			return fmt.Sprintf("%v in %s", leaks, out)
		}
		return ""
	})
	for seed := range 500 {
		if fault := property.Example(seed); fault != "" {
			t.Fatalf("seed %d: %s", seed, fault)
		}
	}
}

func BenchmarkDiagnosis(b *testing.B) {
	for _, n := range []int{5_000, 50_000} {
		c, d := &model.Case{State: &model.State{}}, &model.Diagnosis{}
		for i := range n {
			name := fmt.Sprintf("snet-%d", i)
			slot, id := model.Slot{Address: model.Address(`azurerm_subnet.s["` + name + `"]`)}, groupID+"/providers/Microsoft.Network/virtualNetworks/v/subnets/"+name
			attrs := encoded(object{"id": id, "name": name, "location": "westeurope", "enabled": true, "note": "the subnet of team " + name, "tags": object{"env": "prod-eu"}})
			c.State.Objects = append(c.State.Objects, model.Object{Slot: slot, ID: id, Attrs: model.Value(attrs)})
			d.Rows = append(d.Rows, model.Row{Slot: slot, AzureID: id, StateID: id, Finding: "converged", Evidence: []string{"the refresh found no change"}})
		}
		d.Rows[0].Failure = &model.Failure{Message: "creating " + d.Rows[0].AzureID + " in westeurope: tag prod-eu is refused"}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Diagnosis(c, d)
			}
		})
	}
}

func TestAnIDThatIsASecretIsHidden(t *testing.T) {
	for address, id := range map[model.Address]string{
		"random_string.password": "quiet-meadow",
		"example_hook.alerts":    "https://hooks.example.com/quiet-meadow",
		"azurerm_storage_blob.a": "https://a.blob.core.windows.net/c/b?sig=quiet-meadow",
	} {
		slot := model.Slot{Address: address}
		c := &model.Case{State: &model.State{Objects: []model.Object{{Slot: slot, ID: id}}}}
		d := &model.Diagnosis{Rows: []model.Row{{Slot: slot, StateID: id}}}
		canary.Absent(t, string(address), encoded(Diagnosis(c, d))+encoded(Case(For(c), d)), "quiet-meadow")
	}
}

func TestCaseHoldsNoDigestToTestAGuessAgainst(t *testing.T) {
	const sum = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
	out := redacted(&model.Case{
		Context: model.Context{VariablesHash: sum}, Collection: &model.Collection{Checkout: model.Checkout{VariablesHash: sum}},
		Files: []model.File{{Path: "config/terraform.tfvars", SHA256: sum}},
	})
	canary.Absent(t, "the case", encoded(out), sum)
	if out.Context.VariablesHash == "" || out.Context.VariablesHash != out.Collection.Checkout.VariablesHash {
		t.Errorf("equal digests no longer are: %s", encoded(out))
	}
}

// What describes the run is kept, and vouches for the same value elsewhere. Neither holds for a credential in it.
func TestACredentialInANameOfTheRunIsHidden(t *testing.T) {
	for url, secret := range map[string]string{
		"https://a.example/app.tfstate?sig=quiet-meadow": "quiet-meadow",
		"https://ci:quiet-meadow@a.example/app":          "quiet-meadow",
	} {
		c := caseWith(object{"endpoint": url})
		c.Context, c.Lock = model.Context{BackendKey: url, PipelineRun: url}, &model.Lock{Who: url}
		d := &model.Diagnosis{Context: c.Context, Reasons: []string{"the state is " + url}}
		out := encoded(Diagnosis(c, d)) + encoded(Case(For(c), d))
		canary.Absent(t, url, out, secret)
		if !strings.Contains(Diagnosis(c, d).Context.BackendKey, "a.example/app") {
			t.Errorf("the backend's name is lost from %s", out)
		}
	}
}

func TestAProbeLosesTheTokenInItsURL(t *testing.T) {
	for url, secret := range map[string]string{
		"https://a.example/health?sig=quiet-meadow":       "quiet-meadow",
		"https://a.example/health?pass=quiet-meadow":      "quiet-meadow",
		"https://a.example/health/Zk3q9Xw2LmP0aB7cD1/now": "Zk3q9Xw2LmP0aB7cD1",
	} {
		c := caseWith(object{"endpoint": url})
		c.Health = &model.Health{Signals: []model.Signal{{Target: url}}}
		d := &model.Diagnosis{Reasons: []string{"the probe of " + url + " fails"}}
		shared := Case(For(c), d)
		canary.Absent(t, url, encoded(Diagnosis(c, d))+encoded(shared), secret)
		if target := shared.Health.Signals[0].Target; !strings.HasPrefix(target, "https://a.example/health") {
			t.Errorf("the probe's target is %q", target)
		}
	}
}

func TestAPersonsWordsAreMaskedWhereTheyAreCited(t *testing.T) {
	const password, token = "Plum2024!", "Zk3q9Xw2LmP0aB7cD1"
	d := &model.Diagnosis{
		Context: model.Context{BreakGlass: "signed in with " + token}, Alerts: []string{"Break-glass run: signed in with " + token},
		Statements: []model.Statement{{Reason: password}}, Reasons: []string{"statement by on-call: " + password},
	}
	canary.Absent(t, "the diagnosis", encoded(Diagnosis(nil, d)), password, token)
}

func TestAMarkCountsOnAValueThatWasSeenWithoutIt(t *testing.T) {
	c := caseWith(object{"location": "plumtree"})
	held := c.State.Objects[0]
	c.Plan = &model.Plan{Changes: []model.Change{{Slot: held.Slot, After: held.Attrs}}}
	c.Replan = &model.Plan{Changes: []model.Change{{Slot: held.Slot, After: held.Attrs, AfterSensitive: `{"location":true}`}}}
	canary.Absent(t, "the case", encoded(redacted(c))+For(c).Text("in plumtree"), "plumtree")
}

func TestAnImportIDWithParametersStaysWhole(t *testing.T) {
	for _, id := range []string{
		"https://a.table.core.windows.net/t(PartitionKey='p',RowKey='r')",
		"https://a.azconfig.io/kv/db-password?label=prod",
		accountID + "?api-version=2024-01-01",
	} {
		if got := Diagnosis(nil, &model.Diagnosis{Imports: []model.Import{{ID: id}}}).Imports[0].ID; got != id {
			t.Errorf("got %q, want %q", got, id)
		}
	}
}
