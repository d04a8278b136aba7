//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

// These are stacks other than the textbook one.

const stackNetwork = `
variable "name" { default = "vnet-stack" }

resource "azurerm_virtual_network" "main" {
  name                = var.name
  location            = "westeurope"
  resource_group_name = "rg-stack"
  address_space       = ["10.1.0.0/16"]
}
`

// orphan fails an apply after Azure has made the network.
func (s *stack) orphan() {
	s.t.Helper()
	s.group("rg-stack")
	s.failApply(standin.Fault{Kind: standin.FailPoll, Match: "virtualNetworks/vnet-stack"})
	s.Lab.Lift()
}

// wantImport collects with no file named, and expects the network's import, in commands for the tool.
func (s *stack) wantImport(tool string, args ...string) (*model.Case, *recovery) {
	s.t.Helper()
	c := s.collected(args...)
	d, exit := s.diagnose(c.Name)
	id := standin.GroupID("rg-stack") + "/providers/Microsoft.Network/virtualNetworks/vnet-stack"
	if exit != 11 || len(d.Imports) != 1 || d.Imports[0].ID != id || c.Replan == nil || c.Refresh == nil {
		s.t.Fatalf("exit %d, gaps %+v:\n%s", exit, c.Gaps, s.Tftriage("diagnose", "--verbose", c.Name).Output)
	}
	var commands string
	for _, step := range d.Steps {
		commands += "\n" + step.Command
	}
	if !strings.Contains(commands, "\n"+tool+" plan") {
		s.t.Errorf("the steps should run %s:%s", tool, commands)
	}
	return c, &recovery{stack: s, dir: c.Name, d: d}
}

const stackEncryption = `
variable "passphrase" { sensitive = true }

terraform {
  encryption {
    key_provider "pbkdf2" "main" {
      passphrase = %s
    }
    method "aes_gcm" "main" {
      keys = key_provider.pbkdf2.main
    }
    state {
      method   = method.aes_gcm.main
      enforced = true
    }
    plan {
      method   = method.aes_gcm.main
      enforced = true
    }
  }
}
`

func encryptedStack(t *testing.T, passphrase string) *stack {
	t.Helper()
	s := newStack(t, rig.Spec{
		Tool: "tofu", Env: []string{"TF_VAR_passphrase=a-passphrase-for-this-test"},
		Files: map[string]string{"main.tf": stackNetwork, "encryption.tf": fmt.Sprintf(stackEncryption, passphrase)},
	})
	s.orphan()
	if !strings.Contains(string(s.State().Data), "encrypted_data") {
		t.Fatal("the state is not encrypted")
	}
	return s
}

func TestOpenTofuWithEncryptedStateAndPlan(t *testing.T) {
	t.Parallel()
	s := encryptedStack(t, "var.passphrase")
	c, r := s.wantImport("tofu")
	if c.State.Encrypted || c.Plan.Saved == nil || c.Plan.Saved.Workspace != "default" || len(c.Gaps) > 0 {
		t.Errorf("state %+v, plan %+v, gaps %+v", c.State, c.Plan.Saved, c.Gaps)
	}

	key := s.Env
	s.Env = []string{"TF_VAR_passphrase=another-passphrase-altogether"}
	locked := s.collected("--case", s.Outside("locked"))
	if d, _ := s.diagnose(locked.Name); !locked.State.Encrypted || locked.State.Stamp != c.State.Stamp || d.SafeToRerun || len(d.Imports) > 0 {
		t.Errorf("without the key, only the stamp is known: %+v, %q", locked.State, d.Headline)
	}
	if gaps := fmt.Sprint(locked.Gaps); !strings.Contains(gaps, "TF_ENCRYPTION") || strings.Contains(gaps, "altogether") {
		t.Errorf("the gaps should ask for the key, and not show it: %s", gaps)
	}

	s.Env = key
	r.followSteps()
}

// A key that only tofu can work out stands for one from a key vault.
func TestOpenTofuDecryptsWhatAPassphraseDoesNot(t *testing.T) {
	t.Parallel()
	if c, _ := encryptedStack(t, "sha256(var.passphrase)").wantImport("tofu"); c.Plan.Saved != nil {
		t.Errorf("the plan should have come as JSON: %+v", c.Plan.Saved)
	}
}

func TestTerragruntUnit(t *testing.T) {
	t.Parallel()
	s := layOut(t, newLab(t), rig.Spec{Tool: "terragrunt", Env: []string{"TG_TF_PATH=terraform", "TG_NON_INTERACTIVE=true"}})
	hooks := s.Outside("hooks")
	must(t, os.Remove(s.Path("versions.tf")))
	must(t, s.Write(".gitignore", ".terragrunt-cache/\n*.log\n"))
	must(t, s.Write("../module/versions.tf", rig.Versions(rig.Current(), "")))
	must(t, s.Write("../module/main.tf", strings.Replace(stackNetwork, "vnet-stack", "not-the-input", 1)))
	must(t, s.Write("terragrunt.hcl", fmt.Sprintf(`
terraform {
  source = "../module"
  before_hook "note" {
    commands = ["init", "plan", "state", "show"]
    execute  = ["touch", %q]
  }
}

generate "backend" {
  path      = "backend.tf"
  if_exists = "overwrite"
  contents  = <<-HCL
    terraform {
    %s}
  HCL
}

inputs = { name = "vnet-stack" }
`, hooks, rig.AzureBackend(s.Key))))
	must(t, s.Init())
	s.orphan()
	must(t, os.Remove(hooks))

	c, r := s.wantImport("terragrunt")
	wantFreshPlan(t, c, "azurerm_virtual_network.main", "vnet-stack")
	if _, err := os.Stat(hooks); err == nil {
		t.Error("a Terragrunt hook ran")
	}
	r.followSteps()
}

// Terraform 1.3 has no import blocks, so its steps print commands.
func TestOlderTerraformWithAzurerm3(t *testing.T) {
	t.Parallel()
	for version, toolset := range map[string]rig.Toolset{"1.5.7": rig.Legacy(), "1.3.9": rig.Oldest()} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			s := newStack(t, rig.Spec{Toolset: toolset, Files: map[string]string{"main.tf": stackNetwork}})
			s.group("rg-stack")
			// This provider keeps retrying a refused poll, so the run is killed instead.
			s.failApply(standin.Fault{Kind: standin.Hang, Match: "virtualNetworks/vnet-stack"})
			s.Lab.Lift()
			c, r := s.wantImport("terraform", "--identity", standin.Pipeline.ObjectID(), "--plan", rig.PlanFile) // a plan of 1.3 has no date
			if c.Replan.TerraformVersion != version || len(c.Gaps) > 0 {
				t.Errorf("planned with %s; gaps %+v", c.Replan.TerraformVersion, c.Gaps)
			}
			r.followSteps()
		})
	}
}
