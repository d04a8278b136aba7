//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tftriage/internal/casefile"
	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

const collectModule = `
variable "name" {}
variable "space" {}

resource "azurerm_virtual_network" "this" {
  name                = var.name
  location            = "westeurope"
  resource_group_name = "rg-collect"
  address_space       = [var.space]
  tags                = { owner = trimspace(file("${path.module}/../owner.txt")) }
}
`

const collectRoot = `
variable "suffix" {}
variable "space" { default = "10.1.0.0/16" }

module "net" {
  source = "../modules/net"
  name   = "vnet-${terraform.workspace}-${var.suffix}"
  space  = var.space
}
`

// collected runs collect with args, checks that it only reads, and loads the case.
func (s *stack) collected(args ...string) *model.Case {
	s.t.Helper()
	var r rig.Result
	s.readOnly(func() { r = s.Tftriage(append([]string{"collect"}, args...)...) })
	must(s.t, r.Err())
	s.t.Log(r.Stderr)
	c, err := casefile.Load(strings.TrimSpace(r.Stdout))
	must(s.t, err)
	return c
}

// collectStack has a module outside its folder, which reads a file outside its own.
func collectStack(t *testing.T, spec rig.Spec) *stack {
	t.Helper()
	s := layOut(t, newLab(t), spec)
	must(t, s.Write("main.tf", collectRoot))
	must(t, s.Write("../modules/net/main.tf", collectModule))
	must(t, s.Write("../modules/owner.txt", "platform\n"))
	s.group("rg-collect")
	must(t, s.Init())
	return s
}

func wantFreshPlan(t *testing.T, c *model.Case, address model.Address, name string) {
	t.Helper()
	if len(c.Gaps) > 0 || c.Replan == nil || c.Refresh == nil {
		t.Fatalf("gaps: %+v", c.Gaps)
	}
	if got := c.Replan.Changes; len(got) != 1 || got[0].Address != address || got[0].After.Get("name").Text() != name {
		t.Errorf("the fresh plan should hold %s named %s: %+v", address, name, got)
	}
}

func TestCollectPlansWhatTheRunPlanned(t *testing.T) {
	t.Parallel()
	s := collectStack(t, rig.Spec{})
	must(t, s.Terraform("workspace", "new", "prod").Err())
	must(t, s.Plan("-var", "suffix=approved"))
	_, err := s.Apply(standin.Fault{Kind: standin.FailPoll})
	must(t, err)
	s.Lab.Lift()

	// Since the run, the checkout was edited, and the shell would redirect a plan.
	must(t, s.Write("main.tf", strings.Replace(collectRoot, "vnet-", "edited-", 1)))
	s.Env = append(s.Env, "TF_CLI_ARGS_plan=-destroy", "TF_VAR_suffix=shell", "TF_LOG=trace", "TF_LOG_PATH="+s.Path("trace.log"))
	c := s.collected()
	wantFreshPlan(t, c, "module.net.azurerm_virtual_network.this", "vnet-prod-approved")
	if got := c.Collection.Checkout; c.Context.Workspace != "prod" || c.Context.Commit != "" || !slices.Equal(got.Dirty, []string{"main.tf"}) {
		t.Errorf("context %+v, checkout %+v", c.Context, got)
	}

	s.Env = nil
	stored, _ := casefile.Find(c, casefile.RoleReplan)
	if r := s.Terraform("apply", filepath.Join(c.Name, stored)); r.Exit == 0 || !strings.Contains(r.Output, "previous run") {
		t.Errorf("a plan from the scratch copy must not be applicable:\n%s", r.Output)
	}
}

func TestCollectRegistersNoProviderFromAFreshClone(t *testing.T) {
	t.Parallel()
	s := collectStack(t, rig.Spec{Env: []string{"TF_VAR_suffix=a"}})
	s.failApply(standin.Fault{Kind: standin.Conflict})
	s.Lab.Lift()
	must(t, s.Write("versions.tf", strings.Replace(rig.Versions(rig.Current(), "  backend \"azurerm\" {}\n"),
		`resource_provider_registrations = "none"`, `resource_providers_to_register = ["Microsoft.Unregistered"]`, 1)))
	_, err := s.Commit("Register providers, and leave the backend to the pipeline")
	must(t, err)
	must(t, os.RemoveAll(s.Path(".terraform")))

	wantFreshPlan(t, s.collected(), "module.net.azurerm_virtual_network.this", "vnet-default-a")
	for _, r := range s.Lab.Requests(standin.Responder) {
		if strings.HasSuffix(r.Path, "/providers") {
			t.Errorf("the provider listed what it would register: %s", r)
		}
	}
}

func TestCollectReusesADownloadedModuleUnderAnAliasedProvider(t *testing.T) {
	t.Parallel()
	s := layOut(t, newLab(t), rig.Spec{Env: []string{"TF_DATA_DIR=../data"}})
	origin := s.Outside("origin")
	must(t, s.Write("../origin/net/main.tf", collectModule))
	must(t, s.Write("../origin/owner.txt", "platform\n"))
	must(t, s.Shell("cd ../origin && git init -q && git add -A && git commit -qm module").Err())
	must(t, s.Write("versions.tf", rig.Versions(rig.Current(), `  backend "local" { path = "../app.tfstate" }`+"\n")))
	must(t, s.Write("main.tf", fmt.Sprintf(`
provider "azurerm" {
  alias = "hub"
  features {}
  subscription_id                 = %q
  resource_provider_registrations = "none"
}

module "net" {
  source    = "git::file://%s//net"
  providers = { azurerm = azurerm.hub }
  name      = "vnet-hub"
  space     = "10.1.0.0/16"
}
`, standin.SecondSubscription, origin)))
	group := "/subscriptions/" + standin.SecondSubscription + "/resourceGroups/rg-collect"
	must(t, s.Lab.Put(standin.Platform, group, `{"location":"westeurope"}`))
	must(t, s.Init())
	s.failApply(standin.Fault{Kind: standin.FailPoll})
	s.Lab.Lift()
	must(t, os.RemoveAll(origin))

	c := s.collected()
	wantFreshPlan(t, c, "module.net.azurerm_virtual_network.this", "vnet-hub")
	if d, _ := s.diagnose(c.Name); len(d.Imports) != 1 || !strings.HasPrefix(d.Imports[0].ID, group) {
		t.Errorf("%q, with imports %+v", d.Headline, d.Imports)
	}
}

func TestCollectPlansThePreviousCommitWhenAProbeFails(t *testing.T) {
	t.Parallel()
	s := collectStack(t, rig.Spec{})
	must(t, s.Write("prod.tfvars", `space = "10.2.0.0/16"`))
	args := []string{"-var", "suffix=a", "-var-file", "prod.tfvars"}
	must(t, s.Baseline(args...))
	must(t, s.Write("prod.tfvars", `space = "10.3.0.0/16"`))
	must(t, s.Plan(args...))
	_, err := s.Apply()
	must(t, err)
	service := httptest.NewServer(http.NotFoundHandler())
	defer service.Close()

	c := s.collected("--probe", "module.net.azurerm_virtual_network.this="+service.URL)
	if c.Reverse == nil {
		t.Fatalf("gaps: %+v", c.Gaps)
	}
	if got := c.Reverse.Changes[0]; got.Action != model.Update || got.After.At("address_space.0").Text() != "10.2.0.0/16" {
		t.Errorf("the reverse plan should restore the variable file's earlier value: %+v", got)
	}
}

func TestDoctorPassesOnAWorkingStack(t *testing.T) {
	t.Parallel()
	s := collectStack(t, rig.Spec{})
	var r rig.Result
	s.readOnly(func() { r = s.Tftriage("doctor") })
	if t.Log(r.Output); r.Exit != 0 || strings.Contains(r.Stdout, "?") {
		t.Errorf("exit %d:\n%s", r.Exit, r.Output)
	}
	s.Lab.Inject(standin.Fault{Kind: standin.Refuse, Reads: true, API: standin.APIBlob})
	if r = s.Tftriage("doctor"); r.Exit != 1 || !strings.Contains(r.Stdout, "Storage Blob Data Reader") {
		t.Errorf("exit %d:\n%s", r.Exit, r.Output)
	}
}
