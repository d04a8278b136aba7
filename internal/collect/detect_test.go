package collect_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/base/usererr"
	"tftriage/internal/collect"
	"tftriage/internal/model"
)

func (f *fixture) age(path string, by time.Duration) {
	f.t.Helper()
	must(f.t, os.Chtimes(path, time.Time{}, time.Now().Add(-by)))
}

func (f *fixture) git(args ...string) string {
	f.t.Helper()
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		f.t.Skip(err)
	}
	f.setenv("PATH=" + os.Getenv("PATH"))
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = f.dir, f.options.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (f *fixture) commit() string {
	f.git("add", "*.tf")
	f.git("commit", "-m", "change")
	return f.git("rev-parse", "HEAD")
}

func TestFilesAreFoundByContentWithNoNetwork(t *testing.T) {
	f := newFixture(t)
	f.write("README.md", applyLog)
	f.age(f.write("last-week.log", applyLog), 7*24*time.Hour)
	f.age(f.write("recovery.json", planText()), -time.Hour)
	s := f.detect()
	if filepath.Base(s.Plan) != "approved.json" || len(s.Logs) != 1 || filepath.Base(s.Logs[0]) != "job-output.txt" {
		t.Errorf("plan %s, logs %v", s.Plan, s.Logs)
	}
	if len(s.LogCandidates) != 2 || len(s.PlanCandidates) != 2 || len(s.Notes) != 2 {
		t.Errorf("candidates %v and %v, notes %q", s.LogCandidates, s.PlanCandidates, s.Notes)
	}
	c := s.Context
	if !c.StartedAt.Before(c.FailedAt) || c.StartedAt.IsZero() || c.FailedAddress != "azurerm_virtual_network.app" || !strings.Contains(c.Origins["failed_at_utc"], "log file") {
		t.Errorf("context %+v", c)
	}
	if requests := f.lab.Requests(); len(requests) > 0 {
		t.Errorf("Detect sent %v", requests)
	}
}

func TestAGivenValueOutranksAFrozenOneWhichOutranksThePlan(t *testing.T) {
	f := newFixture(t)
	f.write("tftriage-context.yaml", "frozen_at_utc: 2026-01-02T10:00:00Z\nterraform_version: 1.9.0\nincident: INC-1\ncorrelation_id: second\n")
	f.write("tftriage-context.1.yaml", "frozen_at_utc: 2026-01-02T09:00:00Z\ncorrelation_id: first\n")
	f.options.Overrides = model.Context{Incident: "INC 2/x"}
	c := f.collect()
	if got := c.Context; got.Incident != "INC 2/x" || got.TerraformVersion != "1.9.0" || got.CorrelationID != "second" || !got.StartedAt.Equal(got.FrozenAt) {
		t.Errorf("context %+v", got)
	}
	if len(c.Earlier) != 1 || c.Earlier[0].CorrelationID != "first" {
		t.Errorf("earlier attempts: %+v", c.Earlier)
	}
	if name := filepath.Base(f.options.CaseDir); !strings.HasPrefix(name, "inc-2-x-") || strings.HasPrefix(f.options.CaseDir, f.dir) {
		t.Errorf("the case is at %s", f.options.CaseDir)
	}
	if again := f.collect(); len(again.Earlier) != 1 || again.Context.CorrelationID != "second" {
		t.Errorf("after another round: %+v, %+v", again.Context, again.Earlier)
	}
}

func TestTheRunsOwnIDsOutrankThisShellsSubscription(t *testing.T) {
	f := newFixture(t)
	f.setenv("ARM_SUBSCRIPTION_ID=00000000-0000-0000-0000-00000000dead")
	f.options.Plan = "approved.json"
	f.write("job-output.txt", "azurerm_resource_group.app: Creating...\nazurerm_resource_group.app: Creation complete after 1s [id="+groupID+"]\n"+applyLog)
	wantWhole(t, f.collect())
}

func TestALaterRoundKeepsItsLogAndTakesAnEarlierOne(t *testing.T) {
	f := newFixture(t)
	f.collect()
	f.write("job-output.txt", "Apply complete! Resources: 0 added, 0 changed, 0 destroyed.\n")
	if c := f.collect(); len(c.Log.Failures) != 1 || c.Plan == nil {
		t.Fatalf("the folder's new log replaced the case's: %+v", c.Log)
	}
	earlier := f.write("first.log", strings.ReplaceAll(applyLog, ".app", ".first"))
	f.age(earlier, time.Hour)
	f.options.Logs = []string{earlier}
	f.collect()
	if log := f.collect().Log; log.Attempts != 2 || log.Operations[0].Address != "azurerm_virtual_network.first" {
		t.Errorf("want both attempts, once each and the earlier first: %+v", log)
	}
}

func TestARetryMovesTheCaseOnToItsAttempt(t *testing.T) {
	f := newFixture(t)
	f.age(filepath.Join(f.dir, "job-output.txt"), 30*time.Second)
	f.write("tftriage-context.yaml", "frozen_at_utc: 2026-01-02T09:00:00Z\ncorrelation_id: first\n")
	first := f.collect().Context
	f.options.ContextFile = f.write("retry.yaml", "frozen_at_utc: 2026-01-02T10:00:00Z\ncorrelation_id: second\n")
	f.options.Logs = []string{f.write("retry.log", strings.ReplaceAll(applyLog, ".app", ".retried"))}
	f.age(f.options.Logs[0], -time.Minute)
	f.collect()
	c := f.collect()
	if got := c.Context; got.CorrelationID != "second" || !got.FailedAt.After(first.FailedAt) || got.FailedAddress != "azurerm_virtual_network.retried" {
		t.Errorf("context %+v", got)
	}
	if len(c.Earlier) != 1 || c.Earlier[0].CorrelationID != "first" {
		t.Errorf("earlier attempts: %+v", c.Earlier)
	}
}

func TestAUnitThatNeverRanHereHasNoLocalState(t *testing.T) {
	f := newFixture(t)
	f.write("main.tf", "# Terragrunt generates the backend.\n")
	f.write("terragrunt.hcl", "")
	if c := f.collect(); c.State != nil || c.Context.Tool != "terragrunt" || gapOf(c, model.SourceState).Next == "" {
		t.Errorf("state %+v, gaps %+v", c.State, c.Gaps)
	}
}

func TestTheCheckoutIsComparedWithItsCommit(t *testing.T) {
	f := newFixture(t)
	f.git("init")
	f.write("modules/net/main.tf", "# one\n")
	f.write("stack/main.tf", "module \"net\" {\n  source = \"../modules/net\"\n}\n")
	first := f.commit()
	f.write("modules/net/main.tf", "resource \"terraform_data\" \"two\" {}\n")
	second := f.commit()
	f.write("unrelated/main.tf", "# three\n")
	head := f.commit()
	f.options.Dir = filepath.Join(f.dir, "stack")
	f.write("stack/apply.log", applyLog)
	if got := f.detect().Checkout; got.Commit != head || got.PreviousCommit != first || len(got.Dirty) > 0 {
		t.Errorf("clean: %+v", got)
	}

	f.write("modules/net/main.tf", "# edited\n")
	f.write("stack/new.tf", "# untracked\n")
	f.write("unrelated/main.tf", "# edited\n")
	f.options.Overrides.Commit = second
	c := f.collect()
	if got := c.Collection.Checkout; !slices.Equal(got.Dirty, []string{"../modules/net/main.tf", "new.tf"}) || c.Context.Commit != second {
		t.Errorf("dirty: %+v", got)
	}
	if _, ok := c.Config.Resources["module.net.terraform_data.two"]; !ok {
		t.Errorf("the case should hold the run's commit, with its module: %+v", c.Config)
	}
}

func TestBadOptionsAreRefusedWithANextStep(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]func(*fixture){
		"no such folder":  func(f *fixture) { f.options.Dir = filepath.Join(f.dir, "nowhere") },
		"not a stack":     func(f *fixture) { f.options.Dir = f.t.TempDir() },
		"no such log":     func(f *fixture) { f.options.Logs = []string{"nowhere.log"} },
		"log is a folder": func(f *fixture) { f.options.Logs = []string{f.dir} },
		"not a plan":      func(f *fixture) { f.options.Plan = f.write("x.json", stateText(lineage, 1)) },
		"no context":      func(f *fixture) { f.options.ContextFile = "nowhere.yaml" },
		"no variables":    func(f *fixture) { f.options.VarFiles = []string{"nowhere.tfvars"} },
		"bad probe":       func(f *fixture) { f.options.Probes = []string{"example.com"} },
		"bad metric":      func(f *fixture) { f.options.Metrics = []string{"a.b=Http5xx"} },
		"case in stack":   func(f *fixture) { f.options.CaseDir = f.dir },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			edit(f)
			if _, err := collect.Detect(t.Context(), f.options); usererr.Hint(err) == "" {
				t.Errorf("got %v, with no next step", err)
			}
		})
	}
}
