//go:build e2e

package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
	"tftriage/internal/triage/plancheck"
)

const (
	recoveryNetwork = `
resource "azurerm_virtual_network" "main" {
  name                = "vnet-recovery"
  location            = "westeurope"
  resource_group_name = "rg-recovery"
  address_space       = ["10.1.0.0/16"]
}
`
	recoveryIdentity = `
resource "azurerm_user_assigned_identity" "app" {
  name                = "id-recovery"
  location            = "westeurope"
  resource_group_name = "rg-recovery"
  tags                = { release = "1" }
}
`
	identityPath = "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/id-recovery"
)

// recovery is a stack whose apply has failed, with its case.
type recovery struct {
	*stack
	dir string
	d   *model.Diagnosis
}

// diagnosed lifts the faults, as mending their cause would, and collects a case that must get the verdict.
func diagnosed(s *stack, verdict model.Verdict, args ...string) *recovery {
	s.t.Helper()
	s.Lab.Lift()
	r := &recovery{stack: s, dir: s.Outside("case")}
	r.d, _ = s.diagnose(append([]string{"--case", r.dir, "--log", rig.LogFile, "--plan", rig.PlanFile}, args...)...)
	if r.d.Verdict != verdict {
		s.t.Fatalf("verdict %s, want %s: %s\n%q\n%+v", r.d.Verdict, verdict, r.d.Headline, r.d.Reasons, r.d.Gaps)
	}
	return r
}

// followSteps pastes every printed command into a shell. One must be a verify that passes.
func (r *recovery) followSteps() {
	r.t.Helper()
	verified := false
	for _, step := range r.d.Steps {
		if step.Command == "" {
			continue
		}
		var result rig.Result
		if step.Kind == model.StepCheck || step.Kind == model.StepVerify {
			r.readOnly(func() { result = r.Shell(step.Command) })
		} else {
			result = r.Shell(step.Command)
		}
		must(r.t, result.Err())
		if strings.HasSuffix(step.Command, "--commands") {
			must(r.t, r.Shell("set -e\n"+result.Stdout).Err())
		}
		verified = verified || step.Kind == model.StepVerify && strings.HasPrefix(result.Stdout, "VERIFIED")
	}
	if !verified {
		r.t.Fatalf("no step verified the recovery: %+v", r.d.Steps)
	}
	if after, _ := r.diagnose(r.dir); after.Verdict != r.d.Verdict {
		r.t.Errorf("the recovery turned the incident's verdict from %s to %s", r.d.Verdict, after.Verdict)
	}
}

// gated runs check or verify, whose exit code must agree with its result.
func gated[T any](s *stack, passed func(*T) bool, args ...string) *T {
	s.t.Helper()
	run, result := s.Tftriage(append(args, "--json")...), new(T)
	if err := json.Unmarshal([]byte(run.Stdout), result); err != nil {
		s.t.Fatalf("%s printed no result (%v):\n%s", run.Command, err, run.Output)
	}
	if want := map[bool]int{true: 0, false: 13}[passed(result)]; run.Exit != want {
		s.t.Errorf("%s: exit %d, want %d", run.Command, run.Exit, want)
	}
	return result
}

// wantRules checks a plan, which must be blocked by exactly these rules, or with none pass.
func (s *stack) wantRules(args []string, rules ...string) *model.Check {
	s.t.Helper()
	check := gated(s, func(c *model.Check) bool { return c.Passed }, append([]string{"check"}, args...)...)
	var got []string
	for _, f := range check.Findings {
		got = append(got, f.Rule)
	}
	if slices.Sort(got); !slices.Equal(slices.Compact(got), slices.Sorted(slices.Values(rules))) {
		s.t.Errorf("check %v: findings %+v, want the rules %q", args, check.Findings, rules)
	}
	return check
}

// plans saves a plan beside the checkout, and returns the arguments that check it.
func (r *recovery) plans(flags ...string) []string {
	r.t.Helper()
	file := r.Outside("trial.tfplan")
	must(r.t, r.Terraform(append([]string{"plan", "-out=" + file}, flags...)...).Err())
	return []string{r.dir, "--plan", file}
}

func (r *recovery) applies() {
	r.t.Helper()
	must(r.t, r.Terraform("apply", r.Outside("trial.tfplan")).Err())
}

// wantFailing verifies. Exactly these gates must fail, and the rest pass.
func (r *recovery) wantFailing(gates ...string) {
	r.t.Helper()
	v := gated(r.stack, func(v *model.Verification) bool { return v.Passed }, "verify", r.dir)
	for _, g := range v.Gates {
		if want := map[bool]model.Status{true: model.Fail, false: model.Pass}[slices.Contains(gates, g.Name)]; g.Status != want {
			r.t.Errorf("gate %+v, want %s; gaps %+v", g, want, v.Gaps)
		}
	}
	if v.Passed != (len(gates) == 0) {
		r.t.Errorf("passed is %v, with the gates %+v", v.Passed, v.Gates)
	}
}

func failedRecoveryApply(t *testing.T, config string, fault standin.Fault) *stack {
	t.Helper()
	s := newStack(t, mainTF(config))
	s.group("rg-recovery")
	s.failApply(fault)
	return s
}

func TestPrintedStepsFinishARerun(t *testing.T) {
	t.Parallel()
	s := failedRecoveryApply(t, recoveryIdentity+recoveryNetwork, standin.Fault{Kind: standin.Policy, Match: "vnet-recovery"})
	r := diagnosed(s, model.VerdictRerun)
	r.wantRules([]string{r.dir, "--plan", rig.PlanFile}, plancheck.RuleOldSerial, plancheck.RuleAlreadyExists)
	r.followSteps()
	if record := s.Tftriage("report", r.dir, "--json").Stdout; !strings.Contains(record, model.GateOrphans) {
		t.Errorf("the verification did not join the case:\n%s", record)
	}
}

func TestPrintedStepsFinishAnImport(t *testing.T) {
	t.Parallel()
	s := failedRecoveryApply(t, recoveryNetwork, standin.Fault{Kind: standin.FailPoll, Match: "vnet-recovery"})
	r := diagnosed(s, model.VerdictImport)
	r.wantRules(r.plans(), plancheck.RuleAlreadyExists)

	blocks := s.Tftriage("imports", r.dir).Stdout
	must(t, s.Write("main.tf", strings.Replace(recoveryNetwork, "westeurope", "northeurope", 1)+blocks))
	r.wantRules(r.plans(), plancheck.RuleImportThenReplace)

	must(t, s.Write("main.tf", recoveryNetwork))
	r.followSteps()
}

func TestVerifyFindsAnOrphan(t *testing.T) {
	t.Parallel()
	s := failedRecoveryApply(t, recoveryNetwork, standin.Fault{Kind: standin.FailPoll, Match: "vnet-recovery"})
	r := diagnosed(s, model.VerdictImport, "--quick")

	// Another name gets the job past "already exists", and leaves the first network behind.
	must(t, s.Write("main.tf", strings.Replace(recoveryNetwork, "vnet-recovery", "vnet-second", 1)))
	r.wantRules(r.plans(), plancheck.RuleAlreadyExists)
	r.applies()
	r.wantFailing(model.GateOrphans, model.GateAddresses)
}

// harmfulRun fails after it has made more, and has given the identity a release
// that takes the service down. It returns the probe that shows it.
func harmfulRun(t *testing.T, more string) (s *stack, probe string) {
	t.Helper()
	s = newStack(t, mainTF(recoveryIdentity))
	identity := s.group("rg-recovery") + identityPath
	must(t, s.Baseline())
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if standin.Text(s.Lab.Get(identity), "tags.release") != "1" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(service.Close)
	network := strings.Replace(recoveryNetwork, "\n}", "\n  depends_on = [azurerm_user_assigned_identity.app]\n}", 1)
	must(t, s.Write("main.tf", strings.Replace(recoveryIdentity, `"1"`, `"2"`, 1)+network+more))
	s.failApply(standin.Fault{Kind: standin.Policy, Match: "vnet-recovery"})
	return s, "azurerm_user_assigned_identity.app=" + service.URL
}

func TestPrintedStepsFinishARollback(t *testing.T) {
	t.Parallel()
	s, probe := harmfulRun(t, "")
	r := diagnosed(s, model.VerdictRollback, "--probe", probe)
	// Without the revert, the plan goes on with the change.
	r.wantRules(r.plans(), plancheck.RuleNotReverted, plancheck.RuleUnapprovedAction)
	r.followSteps()
	if release := standin.Text(s.Lab.Get(standin.GroupID("rg-recovery")+identityPath), "tags.release"); release != "1" {
		t.Errorf("Azure has release %q after the rollback", release)
	}
}

func TestARollbackThatLosesDataNeedsItsRemovedBlock(t *testing.T) {
	t.Parallel()
	s, probe := harmfulRun(t, `
resource "azurerm_managed_disk" "data" {
  name                 = "disk-recovery"
  location             = "westeurope"
  resource_group_name  = "rg-recovery"
  storage_account_type = "Standard_LRS"
  create_option        = "Empty"
  disk_size_gb         = 4
}
`)
	r := diagnosed(s, model.VerdictEscalate, "--probe", probe)
	must(t, s.Write("main.tf", recoveryIdentity))
	blocks := r.wantRules(r.plans(), plancheck.RuleDataLoss).Blocks

	must(t, s.Write("main.tf", recoveryIdentity+blocks))
	r.wantRules(r.plans())
	r.applies()
	r.wantFailing()
	if s.Lab.Get(standin.GroupID("rg-recovery")+"/providers/Microsoft.Compute/disks/disk-recovery") == nil {
		t.Error("the disk is gone")
	}
}

func TestAnEscalationAllowsNoApply(t *testing.T) {
	t.Parallel()
	s := failedRecoveryApply(t, recoveryIdentity, standin.Fault{Kind: standin.StateNotSaved})
	r := diagnosed(s, model.VerdictEscalate, "--quick")
	var order []model.StepKind
	for _, step := range r.d.Steps {
		if words := strings.Fields(step.Command); slices.Contains(words, "apply") || slices.Contains(words, "import") || slices.Contains(words, "imports") {
			t.Errorf("an escalation prints %q", step.Command)
		}
		if step.Kind == model.StepBackup || step.Kind == model.StepReview || strings.Contains(step.Command, "state push") {
			order = append(order, step.Kind)
		}
	}
	if want := []model.StepKind{model.StepBackup, model.StepReview, model.StepPushState}; !slices.Equal(order, want) {
		t.Errorf("the steps around the push are %v, want %v", order, want)
	}
	r.wantRules(r.plans(), plancheck.RuleNotDecided, plancheck.RuleAlreadyExists)
}

// The check must not block a correct plan, whatever kinds of change the run left half done.
func TestPrintedStepsFinishAMixedChange(t *testing.T) {
	t.Parallel()
	identity := func(label, name, more string) string {
		return `
resource "azurerm_user_assigned_identity" "` + label + `" {
  name                = "` + name + `"
  location            = "westeurope"
  resource_group_name = "rg-recovery"
  ` + more + `
}
`
	}
	const createFirst = "lifecycle { create_before_destroy = true }"
	s := newStack(t, mainTF(identity("old", "id-moved", "")+identity("replaced", "id-one", "")+identity("swapped", "id-blue", createFirst)+identity("dropped", "id-dropped", "")))
	s.group("rg-recovery")
	must(t, s.Baseline())
	must(t, s.Write("main.tf", identity("new", "id-moved", `tags = { peer = azurerm_user_assigned_identity.replaced.principal_id, at = timestamp() }`)+
		identity("replaced", "id-two", "")+identity("swapped", "id-green", createFirst)+
		"moved {\n  from = azurerm_user_assigned_identity.old\n  to   = azurerm_user_assigned_identity.new\n}\n"))
	s.failApply(standin.Fault{Kind: standin.LoseReply, Match: "id-two", Method: http.MethodPut}, standin.Fault{Kind: standin.Refuse, Match: "id-blue", Method: http.MethodDelete})
	diagnosed(s, model.VerdictImport).followSteps()
}
