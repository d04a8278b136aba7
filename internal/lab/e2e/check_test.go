//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"tftriage/internal/lab/rig"
	"tftriage/internal/model"
	"tftriage/internal/triage/plancheck"
)

// These stacks use Terraform's built-in resource alone: the rules that they
// try do not depend on the provider, and a plan takes a fraction of the time.
const (
	builtinBase = `
resource "terraform_data" "kept" {
  input = "kept"
}
`
	builtinChange = builtinBase + `
resource "terraform_data" "first" {
  provisioner "local-exec" {
    command = "test -e ../mended"
  }
}

resource "terraform_data" "second" {
  input      = "approved"
  depends_on = [terraform_data.first]
}
`
)

func builtinStack(t *testing.T) *stack {
	t.Helper()
	s := newStack(t, rig.Spec{Files: map[string]string{
		"main.tf": builtinBase, "versions.tf": "terraform {\n" + rig.AzureBackend("app.tfstate") + "\n}\n",
	}})
	must(t, s.Baseline())
	return s
}

func builtinIncident(t *testing.T) *recovery {
	t.Helper()
	s := builtinStack(t)
	must(t, s.Write("main.tf", builtinChange))
	s.failApply()
	must(t, s.Shell("touch ../mended").Err())
	r := diagnosed(s, model.VerdictRerun)
	must(t, s.Tftriage("attest", r.dir, string(model.Repeatable), "terraform_data.first", "--reason", "it only tests for a file").Err())
	return r
}

func TestCheckBlocksEachFaultOfARealPlan(t *testing.T) {
	t.Parallel()
	r := builtinIncident(t)
	for _, test := range []struct {
		config string
		flags  []string
		rules  []string
	}{
		{builtinChange, nil, nil},
		{builtinChange + `resource "terraform_data" "extra" {}`, nil, []string{plancheck.RuleUnapprovedAction}},
		{strings.Replace(builtinChange, "approved", "other", 1), nil, []string{plancheck.RuleUnapprovedValue}},
		{strings.TrimPrefix(builtinChange, builtinBase), nil, []string{plancheck.RuleUnapprovedDestroy}},
		{builtinChange, []string{"-replace=terraform_data.kept"}, []string{plancheck.RuleUnapprovedDestroy}},
		{builtinChange + "import {\n  to = terraform_data.second\n  id = \"theirs\"\n}\n", nil, []string{plancheck.RuleUnapprovedImport}},
		{builtinChange, []string{"-refresh-only"}, []string{plancheck.RuleRefreshOnly}},
	} {
		must(t, r.Write("main.tf", test.config))
		r.wantRules(r.plans(test.flags...), test.rules...)
	}
	r.wantRules([]string{r.dir, "--plan", rig.PlanFile}, plancheck.RuleOldSerial, plancheck.RuleAlreadyExists)

	// A plan that ends in an error is still saved.
	guard := "depends_on = [terraform_data.first]\n  lifecycle {\n    precondition {\n      condition     = terraform_data.kept.input == \"\"\n      error_message = \"No.\"\n    }\n  }"
	must(t, r.Write("main.tf", strings.Replace(builtinChange, "depends_on = [terraform_data.first]", guard, 1)))
	if errored := r.Terraform("plan", "-out=../errored.tfplan"); errored.Exit == 0 {
		t.Fatalf("the plan did not fail:\n%s", errored.Output)
	}
	r.wantRules([]string{r.dir, "--plan", "../errored.tfplan"}, plancheck.RuleErrored)

	must(t, r.Write("main.tf", builtinChange))
	must(t, r.Terraform("workspace", "new", "staging").Err())
	elsewhere := r.plans()
	r.wantRules(elsewhere, plancheck.RuleOtherLineage, plancheck.RuleOtherWorkspace, plancheck.RuleAlreadyExists)
	must(t, r.Shell("terraform show -json "+elsewhere[2]+" > ../trial.json").Err())
	if check := r.wantRules([]string{r.dir, "--plan", "../trial.json"}, plancheck.RuleAlreadyExists); len(check.Unchecked) == 0 {
		t.Error("a plan's JSON has no lineage, and the check does not say so")
	}
}

func TestATargetPlanLeavesAFullPlanOwing(t *testing.T) {
	t.Parallel()
	r := builtinIncident(t)
	r.wantFailing(model.GateSerial, model.GateAddresses, model.GateSettled)

	part := r.plans("-target=terraform_data.first")
	r.wantRules(part, plancheck.RuleTargeted)
	if check := r.wantRules(append(part, "--allow-target", "the rest must wait")); !check.FullPlanOwed {
		t.Error("no full plan is owed")
	}
	r.applies()
	r.wantFailing(model.GateAddresses, model.GateSettled, model.GateFullPlan)

	r.wantRules(r.plans())
	r.applies()
	r.wantFailing()
}

func TestTheReviewWritesAMovedBlockThatWorks(t *testing.T) {
	t.Parallel()
	r := &recovery{stack: builtinStack(t)}
	renamed := strings.Replace(builtinBase, `"terraform_data" "kept"`, `"terraform_data" "renamed"`, 1)
	must(t, r.Write("main.tf", renamed))
	review := r.wantRules(r.plans()[1:], plancheck.RuleShouldMove)

	must(t, r.Write("main.tf", renamed+review.Blocks))
	if review = r.wantRules(r.plans()[1:]); review.Changes != (model.Tally{}) {
		t.Errorf("with the block, the plan still has %+v", review.Changes)
	}

	must(t, r.Write("main.tf", strings.Replace(builtinBase, "\n}", "\n  lifecycle {\n    prevent_destroy = true\n  }\n}", 1)))
	r.Terraform("plan", "-replace=terraform_data.kept", "-out=../refused.tfplan")
	r.wantRules([]string{"--plan", "../refused.tfplan"}, plancheck.RuleErrored, plancheck.RulePreventDestroy)
}
