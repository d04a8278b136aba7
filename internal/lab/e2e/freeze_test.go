//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

// securityGroup declares a network security group in rg-ci.
func securityGroup(label string) string {
	return fmt.Sprintf(`
resource "azurerm_network_security_group" %q {
  name                = "nsg-%[1]s"
  location            = "westeurope"
  resource_group_name = "rg-ci"
  tags                = { env = "test" }
}
`, label)
}

// freeze plans and freezes, and gives the stack's later commands the correlation ID, and not the context's path.
func (s *stack) freeze(args ...string) {
	s.t.Helper()
	must(s.t, s.Plan())
	var r rig.Result
	s.readOnly(func() { r = s.Tftriage(append([]string{"freeze", "--plan", rig.PlanFile, "--json"}, args...)...) })
	must(s.t, r.Err())
	var frozen struct{ Env map[string]string }
	must(s.t, json.Unmarshal([]byte(r.Stdout), &frozen))
	s.Env = append(s.Env, "ARM_CORRELATION_REQUEST_ID="+frozen.Env["ARM_CORRELATION_REQUEST_ID"])
}

// Both runs have one identity and one window, and both logs show the shared
// group in flight. Only the correlation ID can tell whose it is.
func TestFrozenCorrelationIDTellsOverlappingRunsApart(t *testing.T) {
	t.Parallel()
	first := newStack(t, rig.Spec{Key: "first.tfstate", Files: map[string]string{"main.tf": securityGroup("shared")}})
	second := layOut(t, first.Lab, rig.Spec{Key: "second.tfstate", Files: map[string]string{"main.tf": securityGroup("shared") + securityGroup("own")}})
	must(t, second.Init())
	first.group("rg-ci")
	first.freeze()
	second.freeze("--strict", "--break-glass", "the pipeline is down")

	var secondErr error
	_, err := first.Apply(standin.Fault{Kind: standin.Hang, Match: "/nsg-shared", Times: 1, Then: func() {
		_, secondErr = second.Apply(standin.Fault{Kind: standin.Hang, Match: "/nsg-own"})
	}})
	must(t, err)
	must(t, secondErr)
	first.Lab.Lift()
	first.Lab.Finish()

	for s, want := range map[*stack]map[string]model.Class{
		first:  {"shared": model.ClassCreatedNotRecorded},
		second: {"shared": model.ClassAmbiguousOwner, "own": model.ClassCreatedNotRecorded},
	} {
		d, _ := s.diagnose("--quick")
		if len(d.Rows) != len(want) || d.Context.CorrelationID == "" {
			t.Fatalf("%s: context %+v, rows %+v", s.Key, d.Context, d.Rows)
		}
		for _, row := range d.Rows {
			if class := want[strings.TrimPrefix(string(row.Address), "azurerm_network_security_group.")]; row.Class != class {
				t.Errorf("%s: %s is %s, want %s: %q", s.Key, row.Address, row.Class, class, row.Evidence)
			}
		}
		report := s.Tftriage("report", d.Case).Stdout
		if !strings.Contains(report, "workstation") || strings.Contains(report, "the pipeline is down") != (s == second) {
			t.Errorf("%s: the report must name the workstation, and break-glass only where it was used:\n%s", s.Key, report)
		}
	}
}

func TestStrictFreezeStopsAnUnsoundApply(t *testing.T) {
	t.Parallel()
	s := builtinStack(t)
	s.Env = append(s.Env, "GITLAB_CI=true")
	must(t, s.Write("main.tf", builtinBase+`resource "terraform_data" "next" {}`))
	must(t, s.Plan())
	strict := func() rig.Result { return s.Tftriage("freeze", "--plan", rig.PlanFile, "--strict") }
	if r := strict(); r.Exit != 0 || !strings.HasPrefix(r.Stdout, "export ARM_CORRELATION_REQUEST_ID=") {
		t.Fatalf("a sound run was not frozen:\n%s", r.Output)
	}
	must(t, s.Terraform("apply", "-auto-approve").Err())
	must(t, s.Shell(`git branch upstream && git branch -q -u upstream && git commit -q --allow-empty -m local && echo '# edit' >> main.tf`).Err())
	r := strict()
	for _, want := range []string{"the plan is stale: it was made at serial", "the configuration has changed", "dirty: main.tf", "unpushed"} {
		if r.Exit != 1 || r.Stdout != "" || !strings.Contains(r.Stderr, want) {
			t.Errorf("want exit 1 with %q, got %d:\n%s", want, r.Exit, r.Output)
		}
	}
}
