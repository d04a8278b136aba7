package cmdline_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tftriage/internal/model"
	"tftriage/internal/terraform/cmdline"
)

func TestParse(t *testing.T) {
	type command = cmdline.Command
	for line, want := range map[string]command{
		"terraform apply -input=false -lock-timeout 5m tfplan": {Tool: "terraform", Binary: "terraform", Applies: true, Plan: "tfplan"},
		"/opt/tofu-1.9 -chdir=app destroy -auto-approve --var-file a.tfvars -var-file=b.tfvars -var n=1": {
			Tool: "tofu", Binary: "/opt/tofu-1.9", Applies: true, Dir: "app", VarFiles: []string{"a.tfvars", "b.tfvars"}, Vars: []string{"n=1"}, Mode: model.Mode{Destroy: true},
		},
		`Terraform.exe apply -destroy=false -target a.b["k=v"] -replace=c.d -exclude=e.f`: {
			Tool: "terraform", Binary: "Terraform.exe", Applies: true, Mode: model.Mode{Targets: []string{`a.b["k=v"]`}, Replaces: []string{"c.d"}, Excludes: []string{"e.f"}},
		},
		"terraform workspace new apply":                                      {Tool: "terraform", Binary: "terraform"},
		"./terraform-apply.sh apply":                                         {},
		"terragrunt apply --non-interactive tfplan":                          {Tool: "terragrunt", Applies: true, Plan: "tfplan"},
		"terragrunt run --working-dir unit --tf-path tofu -- apply -destroy": {Tool: "terragrunt", Applies: true, Dir: "unit", Binary: "tofu", Mode: model.Mode{Destroy: true}},
		"terragrunt apply --terragrunt-log-level debug":                      {Tool: "terragrunt", Applies: true},
		"terragrunt run --all -- apply":                                      {Tool: "terragrunt", Applies: true, AllUnits: true},
		"terragrunt apply --all":                                             {Tool: "terragrunt", Applies: true, AllUnits: true},
		"terragrunt run-all apply":                                           {Tool: "terragrunt", Applies: true, AllUnits: true},
		"terragrunt stack run apply":                                         {Tool: "terragrunt", Applies: true, AllUnits: true},
	} {
		if diff := cmp.Diff(want, cmdline.Parse(strings.Fields(line), nil)); diff != "" {
			t.Errorf("%s:\n%s", line, diff)
		}
	}
}

func TestParseAddsTheEnvironmentsArguments(t *testing.T) {
	env := []string{`TF_CLI_ARGS=-var-file="a b.tfvars"`, `TF_CLI_ARGS_apply=-target 'a.b["k"]'`, "TF_CLI_ARGS_plan=-destroy"}
	want := cmdline.Command{Tool: "tofu", Binary: "tofu", Applies: true, VarFiles: []string{"a b.tfvars", "c.tfvars"}, Mode: model.Mode{Targets: []string{`a.b["k"]`}}}
	if diff := cmp.Diff(want, cmdline.Parse([]string{"tofu", "apply", "-var-file=c.tfvars"}, env)); diff != "" {
		t.Error(diff)
	}
}
