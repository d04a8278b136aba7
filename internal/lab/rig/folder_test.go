package rig

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tftriage/internal/lab/standin"
)

// foreignFolder wants other versions, another backend and another subscription than the lab has.
func foreignFolder(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{
		"main.tf": `
terraform {
  required_version = "~> 0.15.0"
  required_providers {
    azurerm = { source = "hashicorp/azurerm", version = "~> 3.0" }
  }
  backend "local" {}
}
provider "azurerm" {
  subscription_id            = "11111111-1111-1111-1111-111111111111"
  skip_provider_registration = true
  features {
    resource_group {
      prevent_deletion_if_contains_resources = false
    }
  }
}
variable "greeting" {}
module "names" { source = "./names" }
data "azurerm_client_config" "me" {}
output "seen" { value = "${var.greeting} ${data.azurerm_client_config.me.subscription_id}" }
`,
		"names/main.tf": `
terraform {
  required_providers {
    random = { source = "hashicorp/random", version = "~> 2.0" }
  }
}
resource "random_pet" "name" {}
`,
		"terraform.tfvars": `greeting = "hello"`,
		".git/HEAD":        "", ".terraform/environment": "", ".terraform.lock.hcl": "", "terraform.tfstate": "", "terraform.tfstate.backup": "",
	} {
		if err := writeFile(filepath.Join(dir, name), content, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestReadFolderLeavesOutWhatARunLeaves(t *testing.T) {
	files, err := ReadFolder(foreignFolder(t))
	want := []string{"main.tf", "names/main.tf", "names/" + OverrideFile, "terraform.tfvars", "versions.tf", OverrideFile}
	if got := slices.Sorted(maps.Keys(files)); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	if !strings.Contains(files[OverrideFile], "prevent_deletion_if_contains_resources") {
		t.Errorf("the folder's own features are lost:\n%s", files[OverrideFile])
	}
	if _, err := ReadFolder(t.TempDir()); err == nil {
		t.Error("an empty folder was accepted")
	}
}

func TestAFolderAppliesInTheLab(t *testing.T) {
	files, err := ReadFolder(foreignFolder(t))
	if err != nil {
		t.Fatal(err)
	}
	l, err := standin.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	s, err := NewStack(l, t.TempDir(), Spec{Files: files})
	if missing := new(*MissingError); errors.As(err, missing) && os.Getenv("CI") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if err := InTurn(s.Init, func() error { return s.Baseline() }); err != nil {
		t.Fatal(err)
	}
	if state := string(s.State().Data); !strings.Contains(state, "hello "+standin.Subscription) || !strings.Contains(state, "random_pet") {
		t.Errorf("the stand-in's state lacks the output or the module's resource:\n%s", state)
	}
}
