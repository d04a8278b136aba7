package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"tftriage/internal/model"
)

const (
	subscription = "3f2a9c1e-7b4d-4e8a-9c21-5d6e7f8a9b0c"
	groupID      = "/subscriptions/" + subscription + "/resourceGroups/rg-app"
	accountID    = groupID + "/providers/Microsoft.Storage/storageAccounts/st7f3a9c1b2d"
)

// caseWith returns a case whose state holds one object with the attributes.
func caseWith(attrs any, sensitive ...string) *model.Case {
	data, _ := json.Marshal(attrs)
	return &model.Case{State: &model.State{Objects: []model.Object{{
		Slot: model.Slot{Address: "azurerm_storage_account.data"}, ID: accountID, Attrs: model.Value(data), Sensitive: sensitive,
	}}}}
}

type object = map[string]any

func wrap(s string, width int) string {
	var lines []string
	for runes := []rune(s); len(runes) > 0; runes = runes[min(width, len(runes)):] {
		lines = append(lines, string(runes[:min(width, len(runes))]))
	}
	return strings.Join(lines, "\n│ ")
}

func TestKnownSecretIsRemovedInEveryEncoding(t *testing.T) {
	const secret = `mellow "fig" & <thyme>/é`
	b64 := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	escaped := func(s string) string { b, _ := json.Marshal(s); return string(b[1 : len(b)-1]) }
	forms := map[string]string{
		"plain":           secret,
		"upper case":      strings.Replace(secret, "mellow", "MELLOW", 1),
		"wrapped":         wrap(secret, 7),
		"query":           url.QueryEscape(secret),
		"path":            url.PathEscape(secret),
		"wrapped query":   wrap(url.QueryEscape(secret), 5),
		"JSON":            escaped(secret),
		"JSON twice":      escaped(escaped(secret)),
		"ASCII JSON":      strings.Replace(escaped(secret), "é", `\u00e9`, 1),
		"HTML":            "mellow &quot;fig&quot; &amp; &lt;thyme&gt;/é",
		"hex":             hex.EncodeToString([]byte(secret)),
		"base64":          b64(secret),
		"base64 offset 1": b64("a" + secret + "z"),
		"base64 offset 2": b64("ab" + secret),
		"base64 URL":      base64.RawURLEncoding.EncodeToString([]byte(secret)),
		"base64 of JSON":  b64(escaped(secret)),
		"wrapped base64":  wrap(b64(secret), 6),
		"escaped base64":  url.QueryEscape(b64(secret)),
	}
	m := For(caseWith(object{"description": secret}))
	for name, form := range forms {
		if got := m.Text("value (" + form + ") is invalid"); got != "value ((hidden)) is invalid" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestEverySourceOfSecretsIsKnown(t *testing.T) {
	const secret = "quiet-meadow"
	value := model.Value(`{"x":"` + secret + `"}`)
	for name, m := range map[string]*Masker{
		"marked":       For(caseWith(object{"account_type": secret}, "account_type")),
		"named":        For(caseWith(object{"admin_password": secret})),
		"tag":          For(caseWith(object{"tags": object{"type": secret}})),
		"in a string":  For(caseWith(object{"note": "Server=db;Password=" + secret + ";Port=1"})),
		"in a URL":     For(caseWith(object{"note": "postgres://app:" + secret + "@db/app"})),
		"in base64":    For(caseWith(object{"custom_data": base64.StdEncoding.EncodeToString([]byte("export TOKEN=" + secret + "\n"))})),
		"in JSON":      For(caseWith(object{"settings": `{"steps": [{"run": "` + secret + `"}]}`})),
		"plan mask":    For(&model.Case{Plan: &model.Plan{Changes: []model.Change{{After: `{"a":[{"sku":"` + secret + `"}]}`, AfterSensitive: `{"a":[true]}`}}}}),
		"variable":     For(&model.Case{Plan: &model.Plan{Variables: `{"name":"` + secret + `"}`}}),
		"output":       For(&model.Case{State: &model.State{Outputs: `{"o":{"value":"` + secret + `"}}`}}),
		"backend":      For(&model.Case{Plan: &model.Plan{Saved: &model.SavedPlan{Secrets: []string{secret}}}}),
		"literal":      For(&model.Case{Config: &model.Config{Literals: []model.Literal{{Name: "x", Text: secret}}}}),
		"provider":     For(&model.Case{Plan: &model.Plan{Literals: []model.Literal{{Name: "client_secret", Text: secret}}}}),
		"request body": For(&model.Case{Activity: &model.ActivityLog{Events: []model.Event{{Private: []model.Value{value}}}}}),
		"ARM body":     For(&model.Case{Reality: &model.Reality{Resources: []model.Resource{{Body: value}}}}),
		"environment":  For(nil).WithEnv([]string{"ARM_CLIENT_SECRET=" + secret}),
		"TF_VAR":       For(nil).WithEnv([]string{"TF_VAR_x=" + secret}),
	} {
		if got := m.Text("cannot use " + secret + " here"); got != "cannot use (hidden) here" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestSecretShapesAreRemovedWithoutACase(t *testing.T) {
	for text, want := range map[string]string{
		"Endpoint=sb://x/;SharedAccessKey=abc/def=;EntityPath=q":           "Endpoint=sb://x/;SharedAccessKey=(hidden);EntityPath=q",
		"GET https://a.blob.core.windows.net/c/b?sv=2022&sig=ab%2Fcd: 403": "GET https://a.blob.core.windows.net/c/b?sv=2022&sig=(hidden) 403",
		`{"adminPassword": "two words", "a": 1}`:                           `{"adminPassword": "(hidden)", "a": 1}`,
		`body "{\"clientSecret\":\"two words\"}"`:                          `body "{\"clientSecret\":\"(hidden)\"}"`,
		`12:   admin_password = "two words"`:                               `12:   admin_password = "(hidden)"`,
		"login --password hunter --user a":                                 "login --password (hidden) --user a",
		"dial postgres://app:hunter@db/app":                                "dial postgres://app:(hidden)@db/app",
		"Authorization: Bearer eyJhbGciOiJub25l.eyJvaWQiOiIxIn0.":          "Authorization: Bearer (hidden)",
		"key -----BEGIN RSA PRIVATE KEY-----\nabc":                         "key (hidden)",
		"the value 'Zk3q9Xw2LmP0' is not allowed":                          "the value '(hidden)' is not allowed",
		"Server=db;Password=two & words;Encrypt=true":                      "Server=db;Password=(hidden);Encrypt=true",
		"with PASSWORD=a&b,c<d, it fails":                                  "with PASSWORD=(hidden), it fails",
		"POST a?client_secret=plum&scope=b":                                "POST a?client_secret=(hidden)&scope=b",
		"dial postgres://app:hun@ter@db/app":                               "dial postgres://app:(hidden)@db/app",
		"Authorization: Basic cGx1bQ":                                      "Authorization: Basic (hidden)",
		"<AdminPassword>two words</AdminPassword>":                         "<AdminPassword>(hidden)</AdminPassword>",
		`[{"name": "DB_PASSWORD", "value": "plum"}]`:                       `[{"name": "DB_PASSWORD", "value": "(hidden)"}]`,
		`{\"name\":\"API_KEY\",\"secureValue\":\"plum\"}`:                  `{\"name\":\"API_KEY\",\"secureValue\":\"(hidden)\"}`,
		"in map[client_secret:plum size:2]":                                "in map[client_secret:(hidden) size:2]",
		"bad line api_key: plum":                                           "bad line api_key: (hidden)",
		`var.db_password is "two words"`:                                   `var.db_password is "(hidden)"`,
		"set the password to hunter2.":                                     "set the password to (hidden).",
		"expected length of admin_password to be in (8 - 128), got a plum": "expected length of admin_password to be in (8 - 128), got (hidden)",
		"'Summer2024!' is too weak":                                        "'(hidden)' is too weak",
		"GET https://a.example/run?auth=plumtree&api-version=2024-01-01":   "GET https://a.example/run?auth=(hidden)&api-version=2024-01-01",
	} {
		got := For(nil).Text(text)
		if got != want {
			t.Errorf("%q:\n got %q\nwant %q", text, got, want)
		}
		if again := For(nil).Text(got); again != got {
			t.Errorf("masking %q again gave %q", got, again)
		}
	}
}

func TestWhatTheReaderNeedsIsKept(t *testing.T) {
	c := caseWith(object{
		"name": "st7f3a9c1b2d", "location": "westeurope",
		"tags": object{"managed_by": "Terraform", "role": "storage", "region": "westeurope", "suffix": "7f3a9c1b", "case": "inc-0412-a"},
	})
	c.Name = "cases/inc-0412-a"
	c.Plan = &model.Plan{Variables: `{"sub":"` + subscription + `","group":"rg-app"}`, SensitiveVariables: []string{"sub", "group"}}
	for _, text := range []string{
		`A resource with the ID "` + accountID + `" already exists - to be managed via Terraform it needs to be imported`,
		`Subscription: "` + subscription + `" Resource Group Name: "rg-app"; st7f3a9c1b2d is taken in westeurope`,
		`with module.a["x1y2z3w4v5"].azurerm_storage_account.data, on main.tf line 3`,
		"reading cases/inc-0412-a and /tmp/Test4a5b6c7d8/001/state.json",
		"acquiring a token: connection refused at 2026-01-02T10:11:12.123Z, AADSTS7000215",
		`checking for presence of existing Secret "db-password" (Key Vault "https://kv.vault.azure.net/secrets/a/0f1e2d3c4b5a69788796a5b4c3d2e1f0")`,
		"SkuNotAvailable: Standard_NC24ads_A100_v4, RequestDisallowedByPolicy, request 0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0",
		"12: admin_password = var.password",
		"ask at https://aka.ms/ProdportalCRP/#blade/Parameters/%7B%22subscriptionId%22:%22" + subscription + "%22,%22name%22:%22standardDCASv5Family%22%7D by the link",
		"the password is too short; the token was rejected; reading connection_string: unexpected status 403",
		`"admin_password" must have 12 characters, got 8`,
		"azurerm_key_vault_secret wants status 200, got a timeout",
		"Jo.Smith2@example.com may not write Microsoft.Network/virtualNetworks@2024-05-01, or match ^[a-zA-Z0-9!@#$]+$",
		"see https://dev.example.com/org/0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0/_build/results?buildId=1823401&view=results",
	} {
		if got := For(c).Text(text); got != text {
			t.Errorf("\n got %q\nwant %q", got, text)
		}
	}
}

func TestAShortValueIsRemovedIfItIsNoWord(t *testing.T) {
	m := For(caseWith(object{"note": "x7k2", "other": "plum"}))
	if got, want := m.Text("x7k2 is no plum, nor x7k2b"), "(hidden) is no plum, nor x7k2b"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestErrorCodesAndQuotasAreKeptAndRandomTokensAreNot(t *testing.T) {
	for _, code := range []string{
		"K8sVersionNotSupported", "IPv4BasicSkuPublicIpCountLimitReached", "IPv6StandardSkuPublicIpCountLimitReached", "P2SVpnGatewayInUse",
		"Ipv6AddressesNotSupportedOnV1Sku", "standardDCASv5Family", "StandardNCADSA100v4Family", "standardDSv3Family",
		"Standard_DS1_v2", "AKV10046", "AppGwSslPolicy20150501", "ErrCode_InsufficientVCPUQuota", groupID + "/apis/a1b2c3d4e5;rev=1/operations/x9y8z7w6v5",
	} {
		if text := "failed with " + code + ": see the portal"; For(nil).Text(text) != text {
			t.Errorf("%s is hidden", code)
		}
	}
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		token := make([]byte, 20)
		for i := range token {
			token[i] = alphabet[random.IntN(len(alphabet))]
		}
		if readsAsCode(string(token)) {
			t.Errorf("%s passes for an error code", token)
		}
	}
	for _, password := range []string{"MySuperSecret2024Pass", "WinterIsComing1Now2"} {
		if readsAsCode(password) {
			t.Errorf("%s passes for an error code", password)
		}
	}
}

func TestTheNamesInAConnectionStringAreNoSecret(t *testing.T) {
	m := For(caseWith(object{"primary_connection_string": "DefaultEndpointsProtocol=https;AccountName=st;AccountKey=quietMeadow7"}, "primary_connection_string"))
	if got, want := m.Text("Storage Account Name was refused with quietMeadow7"), "Storage Account Name was refused with (hidden)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
