//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

func wantSteps(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("the recovery took %d steps, %v; want %d, %v", len(got), got, len(want), want)
	}
}

func nothingToFix(t *testing.T) func(model.Step) {
	return func(step model.Step) { t.Errorf("a step asks for a fix: %s", step.Text) }
}

func TestAnImportIsRecoveredThroughAPullRequest(t *testing.T) {
	t.Parallel()
	m := newTeam(t, map[string]string{"main.tf": recoveryIdentity + recoveryNetwork})
	m.fail(model.GitHubActions, standin.Fault{Kind: standin.FailPoll, Match: "vnet-recovery"})
	wantSteps(t, m.recover("", nothingToFix(t)), "import", "open_pull_request", "start_run", "verify")
	wantTutorial(t, m.session.String())
}

func TestAMixedIncidentIsRecoveredInOneRound(t *testing.T) {
	t.Parallel()
	const address = `
resource "azurerm_public_ip" "egress" {
  name                = "pip-recovery"
  location            = "westeurope"
  resource_group_name = "rg-recovery"
  allocation_method   = "Static"
}
variable "release" {}
`
	m := newTeam(t, map[string]string{
		"main.tf":     recoveryNetwork + address + strings.Replace(recoveryIdentity, `"1"`, "var.release", 1),
		"prod.tfvars": `release = "forbidden"`,
	}, "-var-file=prod.tfvars")
	m.fail(model.AzurePipelines, standin.Fault{Kind: standin.FailPoll, Match: "vnet-recovery"},
		standin.Fault{Kind: standin.EndFailed, Match: "pip-recovery"}, standin.Fault{Kind: standin.Policy, Match: "id-recovery"})

	// The responder works from the folder above the clone.
	m.desk = filepath.Dir(m.clone)
	wantSteps(t, m.recover(" --dir infra", func(step model.Step) {
		if step.Address == "azurerm_user_assigned_identity.app" {
			must(t, os.WriteFile(filepath.Join(m.clone, "prod.tfvars"), []byte(`release = "allowed"`), 0o644))
		}
	}), "fix_cause", "fix_cause", "record_cause_fixed", "import", "plan_and_approve", "open_pull_request", "start_run", "verify")

	if release := standin.Text(m.Lab.Get(standin.GroupID("rg-recovery")+identityPath), "tags.release"); release != "allowed" {
		t.Errorf("Azure has the release %q, so a step undid the fix", release)
	}
	first, _, _ := strings.Cut(strings.Join(strings.Fields(m.session.String()), " "), " Next 1. ")
	for _, need := range []string{"delete azurerm_public_ip.egress", "fix azurerm_user_assigned_identity.app", "import azurerm_virtual_network.main"} {
		var found bool
		if _, first, found = strings.Cut(first, need); !found {
			t.Fatalf("the first answer does not list %q in its place:\n%s", need, &m.session)
		}
	}
}

func TestAKilledJobIsRecoveredThroughAPullRequest(t *testing.T) {
	t.Parallel()
	m := newTeam(t, map[string]string{"main.tf": recoveryIdentity})
	must(t, m.Terraform("workspace", "new", "prod").Err())
	must(t, m.Baseline())
	must(t, m.Write("network.tf", recoveryNetwork))
	m.fail(model.GitLab, standin.Fault{Kind: standin.Hang, Match: "vnet-recovery"})
	if m.Lab.Finish(); m.State().LeaseID == "" {
		t.Fatal("the killed job left no lock")
	}
	// The job recorded nothing. Its identity is known from the rest of the stack.
	wantSteps(t, m.recover("", nothingToFix(t)), "confirm_job_dead", "import", "open_pull_request", "start_run", "verify")

	// The recovery's commit must not import the network into the other workspace.
	r := m.Shell("git checkout -q HEAD~1 && TF_WORKSPACE=default terraform plan -no-color")
	if must(t, r.Err()); !strings.Contains(r.Output, "Plan: 2 to add") {
		t.Errorf("the default workspace's plan:\n%s", r.Output)
	}
}
