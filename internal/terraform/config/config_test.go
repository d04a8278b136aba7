package config_test

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"tftriage/internal/model"
	"tftriage/internal/terraform/config"
)

type files map[string]string

func (f files) fs() fs.FS {
	fsys := fstest.MapFS{}
	for name, text := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

func (f files) load(t *testing.T) *config.Tree {
	t.Helper()
	tree, err := config.Load(f.fs())
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

const awkward = `# resource "in" "comment" {
/* } */ terraform {
  backend "azurerm" {
    storage_account_name = "st"
    container_name       = "c"
    key                  = "k"
  }
}
resource azurerm_managed_disk "data" {
  tags = { a = "}", b = "${join("}", ["{"])}", c = "$${", d = "\"{" } // {
  note = <<-END
    } "
  END
  lifecycle {
    prevent_destroy = true
    ignore_changes  = [tags["a"], zone]
  }
}
resource "terraform_data" "run" {
  provisioner "local-exec" { command = "true" }
  lifecycle { ignore_changes = all }
}
module "local" { source = "./modules/a" }
module "installed" { source = "example.com/team/net/azurerm" }
`

func stack() files {
	return files{
		"main.tf":                         awkward,
		"a_override.tf":                   "resource \"azurerm_managed_disk\" \"data\" {\n lifecycle { create_before_destroy = true }\n}",
		"extra.tf.json":                   `{"resource": {"azurerm_x": {"j": {"lifecycle": {"prevent_destroy": true, "ignore_changes": ["tags"]}}}}}`,
		".hidden.tf":                      "not HCL",
		"modules/a/main.tf":               `resource "azurerm_x" "ignored" {}`,
		"modules/a/main.tofu":             `resource "azurerm_x" "a" {}`,
		".terraform/modules/net/main.tf":  `resource "azurerm_x" "b" {}`,
		".terraform/modules/modules.json": `{"Modules": [{"Key": "installed", "Dir": ".terraform/modules/net"}]}`,
		config.LockFile:                   "provider \"registry.opentofu.org/hashicorp/azurerm\" {\n  version = \"4.1.0\"\n  hashes = [\"h1:a\"]\n}\n",
	}
}

func TestModel(t *testing.T) {
	c := stack().load(t).Model()
	want := map[model.Address]model.Block{
		"azurerm_managed_disk.data":    {File: "main.tf", Line: 9, PreventDestroy: true, CreateBeforeDestroy: true, IgnoreChanges: []string{"tags.a", "zone"}},
		"terraform_data.run":           {File: "main.tf", Line: 19, Provisioners: true, IgnoreChanges: []string{"all"}},
		"azurerm_x.j":                  {File: "extra.tf.json", Line: 1, PreventDestroy: true, IgnoreChanges: []string{"tags"}},
		"module.local.azurerm_x.a":     {File: "modules/a/main.tofu", Line: 1},
		"module.installed.azurerm_x.b": {File: ".terraform/modules/net/main.tf", Line: 1},
	}
	if diff := cmp.Diff(want, c.Resources); diff != "" {
		t.Error(diff)
	}
	if c.Incomplete || c.Backend != (model.Backend{Type: "azurerm", Account: "st", Container: "c", Key: "k"}) ||
		c.Providers["registry.opentofu.org/hashicorp/azurerm"] != "4.1.0" || c.Files["installed/main.tf"] == "" {
		t.Errorf("%+v", c)
	}
}

func TestTerraformIgnoresTofuFiles(t *testing.T) {
	f := stack()
	f[config.LockFile] = strings.Replace(f[config.LockFile], "opentofu.org", "terraform.io", 1)
	if _, ok := f.load(t).Model().Resources["module.local.azurerm_x.ignored"]; !ok {
		t.Error("main.tofu was read in place of main.tf")
	}
}

func TestAModuleThatIsNotAtHand(t *testing.T) {
	for _, source := range []string{"./absent", "../outside", "example.com/team/net/azurerm", "./"} {
		if !(files{"main.tf": `module "m" { source = "` + source + `" }`}).load(t).Model().Incomplete {
			t.Errorf("with the source %s, the configuration counts as whole", source)
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	want := stack().load(t).Model()
	for name, save := range map[string]func(string) string{
		"BOM and CRLF":    func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":              func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"blank last line": func(s string) string { return s + " \n\n" },
	} {
		f := stack()
		for file, text := range f {
			f[file] = save(text)
		}
		if diff := cmp.Diff(want, f.load(t).Model()); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestHashes(t *testing.T) {
	lock := stack()[config.LockFile]
	hash := func(old, with string) string {
		return config.HashProviderLock([]byte(strings.Replace(lock, old, with, 1)))
	}
	if hash("", "") != hash(`"h1:a"`, `"h1:a", "h1:b"`) || hash("", "") == hash("4.1.0", "4.2.0") || hash("", "") == hash("}", "") {
		t.Error("the lock's hash must follow the versions alone, and a cut file match none")
	}
	variables := func(text string) string { return config.HashVariables(files{"a.auto.tfvars": text}.fs()) }
	if variables("a = 1\n") != variables("\uFEFFa = 1\r\n") || variables("a = 1") == variables("a = 2") || config.HashVariables(stack().fs()) != "" {
		t.Error("the variables' hash must follow their content alone")
	}
}

func TestBadFiles(t *testing.T) {
	for _, f := range []files{
		{"main.tf": "resource \"a\" \"b\" {\n  password = \"secret\n}"},
		{"main.tf": "<<<<<<< secret\nresource \"a\" \"b\" {}"},
		{"main.tf": `secret = 1`},
		{"main.tf": "resource \"a\" \"b\" {\n lifecycle { prevent_destroy = = secret }\n}"},
		{"main.tf": "locals { a = " + strings.Repeat("[", 10_000)},
		{"main.tf.json": `{"resource": {"secret"`},
	} {
		if _, err := config.Load(f.fs()); err == nil || !strings.Contains(err.Error(), "main.tf") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.60v: error %v", f, err)
		}
	}
	if _, err := config.Load(files{"README.md": ""}.fs()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a folder with no configuration gives %v", err)
	}
}

func TestLiterals(t *testing.T) {
	got := files{
		"main.tf": `
variable "admin" {
  sensitive = true
  default   = { user = "one" }
}
resource "a" "b" {
  password = var.x == "" ? "t\"wo" : "pre-${var.x}"
  script   = <<END
three
END
}`,
		"env/prod.tfvars":       "admin = { \"user\" = \"four\" }\nplain = [\"five\"]",
		"terraform.tfvars.json": `{"admin": {"user": "six"}}`,
	}.load(t).Model().Literals
	for _, want := range []model.Literal{
		{Name: "user", Text: "one", Sensitive: true}, {Name: "password", Text: `t"wo`}, {Name: "password", Text: "pre-"}, {Name: "script", Text: "three"},
		{Name: "user", Text: "four", Sensitive: true}, {Name: "plain", Text: "five"}, {Name: "user", Text: "six", Sensitive: true},
	} {
		if !slices.Contains(got, want) {
			t.Errorf("no %+v in %+v", want, got)
		}
	}
}

func TestWhatRunsDuringAPlan(t *testing.T) {
	got := files{"m/main.tf": `data "external" "a" {}`, "main.tf": `
module "m" { source = "./m" }
data "azapi_resource_action" "b" {}
resource "azapi_resource_action" "only_at_apply" {}
ephemeral "azapi_resource_action" "c" {}
data "http" "get" {}
data "http" "post" { method = "POST" }
check "health" {
  data "external" "d" {}
}
provider "helm" {
  kubernetes {
    exec { command = "kubelogin" }
  }
}`}.load(t).Model().RunsPrograms
	want := []string{"data.azapi_resource_action.b", "data.external.d", "data.http.post", "ephemeral.azapi_resource_action.c", "module.m.data.external.a", "provider.helm"}
	if !slices.Equal(got, want) {
		t.Errorf("%q, want %q", got, want)
	}
}

func FuzzLoadAndLink(f *testing.F) {
	f.Add(awkward, `{"locals": {"j": "${a.one.id}"}}`)
	f.Add(linked, `{"resource": {"a": {"b": {"x": "${local.j}", "count": 1}}}}`)
	f.Add("locals {\n a = local.a\n}\nresource \"a\" \"b\" { x = try(one([local.a]), format(), lookup(a.one, 1)) }", `{}`)
	f.Fuzz(func(t *testing.T, native, json string) {
		tree, err := config.Load(files{"main.tf": native, "more.tf.json": json}.fs())
		if err != nil {
			return
		}
		tree.Defaults()
		if len(tree.Model().Files) < 2 {
			t.Error("a file was passed over")
		}
		tree.Link(linkedPlan())
	})
}
