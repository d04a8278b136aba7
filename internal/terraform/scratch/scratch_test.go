//go:build unix

package scratch_test

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tftriage/internal/base/usererr"
	"tftriage/internal/terraform/scratch"
)

// checkout is a repository with a stack in it, and a stand-in for the binary
// that prints where it runs, then its environment.
type checkout struct {
	t    *testing.T
	top  string
	spec scratch.Spec
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newCheckout(t *testing.T, files map[string]string) *checkout {
	t.Helper()
	program := filepath.Join(t.TempDir(), "terraform")
	must(t, os.WriteFile(program, []byte("#!/bin/sh\npwd\nenv\n"), 0o700))
	c := &checkout{t: t, top: t.TempDir()}
	c.spec = scratch.Spec{Dir: filepath.Join(c.top, "stack"), Binary: program, Env: []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + t.TempDir()}}
	c.write(files)
	return c
}

func (c *checkout) write(files map[string]string) {
	for name, content := range files {
		path := filepath.Join(c.top, name)
		must(c.t, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			must(c.t, os.Symlink(target, path))
		} else {
			must(c.t, os.WriteFile(path, []byte(content), 0o600))
		}
	}
}

func (c *checkout) commit() {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		c.t.Skip(err)
	}
	cmd := exec.Command("sh", "-c", "git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm change")
	cmd.Dir, cmd.Env = c.top, c.spec.Env
	if out, err := cmd.CombinedOutput(); err != nil {
		c.t.Fatalf("%v: %s", err, out)
	}
}

func (c *checkout) copy() *scratch.Copy {
	c.t.Helper()
	copied, err := scratch.New(c.t.Context(), c.spec)
	must(c.t, err)
	c.t.Cleanup(func() { must(c.t, copied.Close()) })
	return copied
}

// seen returns the files that the binary finds, by their path from the top, and its environment.
func seen(t *testing.T, c *scratch.Copy) (files map[string]string, env string) {
	t.Helper()
	out, err := c.Pull(t.Context(), "default")
	must(t, err)
	dir, env, _ := strings.Cut(string(out), "\n")
	return tree(t, filepath.Dir(dir)), env
}

func tree(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			data, _ := os.ReadFile(filepath.Join(dir, name))
			files[name] = strings.Join(strings.Fields(string(data)), " ")
		}
		return err
	}))
	return files
}

func TestTheCopyHasNoBackendAndOnlyTheSnapshot(t *testing.T) {
	c := newCheckout(t, map[string]string{
		"shared/backend.tf":                  "terraform {\n  backend \"azurerm\" { key = \"real\" }\n  required_version = \">= 1.3\"\n}\n",
		"stack/backend.tf":                   "-> ../shared/backend.tf",
		"stack/cloud_override.tf.json":       `{"terraform":[{"cloud":{"organization":"real"}}],"locals":{"n":12345678901234567890}}`,
		"stack/terraform.tfstate":            "real",
		"stack/.terraform/terraform.tfstate": "real",
	})
	c.spec.Workspace, c.spec.State = "prod", []byte("snapshot")
	c.spec.Env = append(c.spec.Env, "TF_CLI_ARGS_plan=real", "TF_DATA_DIR=real", "TF_LOG_PATH=real", "TF_CLI_CONFIG_FILE=kept")
	before := tree(t, c.top)
	files, env := seen(t, c.copy())
	for name, content := range files {
		if strings.Contains(content, "real") {
			t.Errorf("%s holds %s", name, content)
		}
	}
	if files["stack/terraform.tfstate.d/prod/terraform.tfstate"] != "snapshot" || !strings.Contains(files["stack/backend.tf"], "required_version") ||
		!strings.Contains(files["stack/cloud_override.tf.json"], "12345678901234567890") {
		t.Errorf("the copy holds %v", files)
	}
	if strings.Contains(env, "=real") || !strings.Contains(env, "TF_CLI_CONFIG_FILE=kept") {
		t.Errorf("the environment is %s", env)
	}
	if !maps.Equal(before, tree(t, c.top)) {
		t.Error("the checkout changed")
	}
}

func TestRegistrationIsSwitchedOffInEveryProvider(t *testing.T) {
	const root = `
terraform {
  required_providers {
    az = { source = "hashicorp/azurerm" }
  }
}
provider "az" {
  alias = "hub"
  features {}
  skip_provider_registration = false
}
module "old" { source = "../old" }
`
	for version, want := range map[string][2]string{
		"3.117.0": {`skip_provider_registration = true`, `skip_provider_registration = true`},
		"4.74.0":  {`resource_provider_registrations = "none" skip_provider_registration = null`, `resource_provider_registrations = "none"`},
	} {
		files, _ := seen(t, newCheckout(t, map[string]string{
			"stack/main.tf": root,
			"old/main.tf":   "provider \"azurerm\" {\n  features {}\n}\nprovider \"azurerm\" { alias = \"proxy\" }\n",
			"stack/.terraform.lock.hcl": `provider "registry.terraform.io/hashicorp/azurerm" { version = "` + version + "\" }\n" +
				`provider "registry.terraform.io/azure/azapi" { version = "2.0.0" }`,
		}).copy())
		for name, want := range map[string]string{
			"stack/zzzz_tftriage_override.tf":  `provider "az" { alias = "hub" ` + want[0] + " }",
			"old/zzzz_tftriage_override.tf":    `provider "azurerm" { ` + want[1] + " }",
			"stack/zzzz_tftriage_providers.tf": `provider "azapi" { skip_provider_registration = true }`,
		} {
			if files[name] != want {
				t.Errorf("with azurerm %s, %s is %q, want %q", version, name, files[name], want)
			}
		}
	}
}

func TestAProgramRunsOnlyWhenAllowed(t *testing.T) {
	c := newCheckout(t, map[string]string{
		"stack/main.tf":                         `module "m" { source = "example/m/azurerm" }`,
		"stack/.terraform/modules/m/main.tf":    `data "external" "x" { program = ["true"] }`,
		"stack/.terraform/modules/modules.json": `{"Modules":[{"Key":"m","Source":"example/m/azurerm","Dir":".terraform/modules/m"}]}`,
	})
	_, err := c.copy().Plan(t.Context(), scratch.PlanOptions{})
	if !strings.Contains(usererr.Hint(err), "--allow-exec") || !strings.Contains(err.Error(), "module.m.data.external.x") {
		t.Errorf("got %v", err)
	}
	c.spec.AllowExec = true
	_, err = c.copy().Plan(t.Context(), scratch.PlanOptions{})
	must(t, err)
}

func TestAnExternalKeyProviderIsAProgramToo(t *testing.T) {
	const provider = "key_provider \"external\" \"k\" {\n  command = [\"true\"]\n}\n"
	c := newCheckout(t, map[string]string{"stack/main.tf": "terraform {\n  encryption {\n" + provider + "  }\n}\n"})
	c.spec.Encrypted = true
	if _, err := c.copy().Pull(t.Context(), "default"); !strings.Contains(usererr.Hint(err), "--allow-exec") {
		t.Errorf("got %v", err)
	}
}

func TestACopyWithItsBackendIsNeverPlanned(t *testing.T) {
	c := newCheckout(t, map[string]string{"stack/main.tf": "terraform {\n  backend \"pg\" {}\n}\n"})
	c.spec.Record = `{"version":3}`
	if _, err := c.copy().Plan(t.Context(), scratch.PlanOptions{}); err == nil {
		t.Error("it was planned")
	}
}

func TestAnEarlierCommitComesWithWhatItRefersTo(t *testing.T) {
	c := newCheckout(t, map[string]string{
		".gitignore":               "secret.auto.tfvars\n",
		"stack/main.tf":            "module \"m\" { source = \"../m\" }\nvariable \"tier\" { default = \"old\" }\n",
		"stack/linked.tf":          "-> ../shared/linked.tf",
		"stack/secret.auto.tfvars": `key = "ignored by git"`,
		"stack/envs/prod.tfvars":   `size = 1`,
		"shared/linked.tf":         "# old",
		"m/main.tf":                `locals { t = templatefile("${path.module}/../templates/${var.x}.tpl", {}) }`,
		"templates/a.tpl":          "old",
		"unrelated/main.tf":        "# old",
	})
	c.commit()
	c.write(map[string]string{
		"stack/main.tf": `variable "tier" { default = "new" }`, "stack/envs/prod.tfvars": "size = 2\nadded = true",
		"stack/new.tf": "# new", "shared/linked.tf": "# new", "templates/a.tpl": "new",
	})
	c.commit()
	c.spec.Variables = `{"added":true,"build":"from the pipeline","size":2,"tier":"new"}`
	later := c.copy()
	c.spec.Commit = "HEAD~1"
	earlier := c.copy()
	must(t, earlier.RevertVariables(later))
	files, _ := seen(t, earlier)
	for name, want := range map[string]string{
		"stack/linked.tf": "# old", "templates/a.tpl": "old", "stack/secret.auto.tfvars": `key = "ignored by git"`,
		"stack/new.tf": "", "unrelated/main.tf": "",
		"stack/zzzz_tftriage_values.auto.tfvars.json": `{"build":"from the pipeline","size":1,"tier":"old"}`,
	} {
		if files[name] != want {
			t.Errorf("%s is %q, want %q", name, files[name], want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for name, edit := range map[string]func(*checkout){
		"workspace as a path": func(c *checkout) { c.spec.Workspace = "../../x" },
		"no repository":       func(c *checkout) { c.spec.Commit = "HEAD" },
		"commit as an option": func(c *checkout) { c.commit(); c.spec.Commit = "--output=x" },
		"no binary":           func(c *checkout) { c.spec.Binary = "no-such-terraform" },
		"broken syntax":       func(c *checkout) { c.write(map[string]string{"stack/x.tf": `password = "canary`}) },
	} {
		c := newCheckout(t, map[string]string{"stack/main.tf": ""})
		edit(c)
		if _, err := scratch.New(t.Context(), c.spec); usererr.Hint(err) == "" || strings.Contains(err.Error(), "canary") {
			t.Errorf("%s gave %v", name, err)
		}
		if left, _ := os.ReadDir(strings.TrimPrefix(c.spec.Env[1], "TMPDIR=")); len(left) > 0 {
			t.Errorf("%s left %v behind", name, left)
		}
	}
}

func TestAProgramThatInitBringsStopsEveryPlan(t *testing.T) {
	c := newCheckout(t, map[string]string{"stack/main.tf": `module "m" { source = "example/m/azurerm" }`})
	must(t, os.WriteFile(c.spec.Binary, []byte(`#!/bin/sh
if [ "$1" = init ]; then
  mkdir -p .terraform/modules/m; echo 'data "external" "x" {}' >.terraform/modules/m/main.tf
  echo '{"Modules":[{"Key":"m","Source":"example/m/azurerm","Dir":".terraform/modules/m"}]}' >.terraform/modules/modules.json
elif [ ! -d .terraform/modules/m ]; then echo 'Error: Module not installed' >&2; exit 1; fi`), 0o700))
	copied := c.copy()
	for range 2 {
		if _, err := copied.SavedPlan(t.Context(), scratch.PlanOptions{}); !strings.Contains(usererr.Hint(err), "--allow-exec") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAModuleThatInitLinksToIsNeverWrittenTo(t *testing.T) {
	c := newCheckout(t, map[string]string{"stack/main.tf": `module "m" { source = "/absolute" }`, "shared/main.tf": "provider \"azurerm\" {\n features {}\n}\n"})
	must(t, os.WriteFile(c.spec.Binary, []byte(`#!/bin/sh
[ "$1" = init ] || { echo 'Error: Module not installed' >&2; exit 1; }
ln -s '`+c.top+`/shared' .terraform/modules/m
echo '{"Modules":[{"Key":"m","Source":"file:///absolute","Dir":".terraform/modules/m"}]}' >.terraform/modules/modules.json`), 0o700))
	before := tree(t, c.top)
	if _, err := c.copy().SavedPlan(t.Context(), scratch.PlanOptions{}); !strings.Contains(usererr.Hint(err), "./ or ../") || !maps.Equal(before, tree(t, c.top)) {
		t.Errorf("got %v, and the checkout holds %v", err, tree(t, c.top))
	}
}

func TestAnOverrideGoesIntoTheCopyOfItsModule(t *testing.T) {
	c := newCheckout(t, map[string]string{"stack/main.tf": `module "app" { source = "../app" }`, "app/main.tf": ""})
	copied := c.copy()
	must(t, copied.Override("app", []byte("# added")))
	if files, _ := seen(t, copied); files["app/zzzz_tftriage_added_override.tf"] != "# added" || len(tree(t, c.top)) != 2 {
		t.Errorf("the copy holds %v, and the checkout %v", files, tree(t, c.top))
	}
}
