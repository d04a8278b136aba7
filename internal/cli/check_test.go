package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tftriage/internal/casefile"
	"tftriage/internal/model"
)

const recordedPlans = "../terraform/testdata/terraform-1.15"

// handMadeCase is a run of the recorded plan that failed before its first change.
func handMadeCase(t *testing.T, dir string) string {
	t.Helper()
	files := map[string][]byte{"lock.json": []byte("null"), "apply.log": []byte("\nError: Error acquiring the state lock\n\nError message: resource temporarily unavailable\n")}
	for from, to := range map[string]string{"full.tfplan": "tfplan", "state.json": "state.json"} {
		data, err := os.ReadFile(filepath.Join(recordedPlans, from))
		if err != nil {
			t.Fatal(err)
		}
		files[to] = data
	}
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestCheckJoinsOnlyACaseThatTftriageKeeps(t *testing.T) {
	s := newSharer(t)
	dir, full, part := handMadeCase(t, s.dir), recordedPlans+"/full.tfplan", recordedPlans+"/target.tfplan"
	for _, export := range []string{"resources.json", "activity-log.json"} {
		s.check(os.WriteFile(s.path(export), []byte("[]"), 0o600))
	}
	stdout, stderr, exit := s.try("check", dir, "--plan", full)
	if entries, _ := os.ReadDir(dir); exit != 0 || !strings.HasPrefix(stdout, "PASSES") || !strings.Contains(stderr, "not stored") || len(entries) != 6 {
		t.Fatalf("exit %d, with %d files in the folder:\n%s%s", exit, len(entries), stdout, stderr)
	}

	if _, err := casefile.Create(dir, s.now); err != nil {
		t.Fatal(err)
	}
	if stdout, _, exit := s.try("check", dir, "--plan", part); exit != 13 || !strings.Contains(stdout, "--allow-target") {
		t.Errorf("-target with no reason: exit %d\n%s", exit, stdout)
	}
	s.run("check", dir, "--plan", part, "--allow-target", "the token is constructed-token")
	c, err := casefile.Load(dir)
	if err != nil || len(c.Checks) != 2 || c.Checks[0].Passed || !c.Checks[1].FullPlanOwed {
		t.Fatalf("the case holds %+v, %v", c.Checks, err)
	}
	if reason := c.Checks[1].TargetReason; strings.Contains(reason, "constructed-token") {
		t.Errorf("a secret of the plan is stored in %q", reason)
	}
}

func TestCheckWithNoCase(t *testing.T) {
	s := newSharer(t)
	risky := s.path("plan.json")
	err := os.WriteFile(risky, []byte(`{"resource_changes": [{"address": "azurerm_managed_disk.d[\"\u001b[2J\"]", "change": {"actions": ["delete"], "before": {}}}]}`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	if stdout, _, exit := s.try("check", "--plan", risky); exit != 13 || !strings.HasPrefix(stdout, "RISKY") || strings.Contains(stdout, "\x1b") {
		t.Errorf("exit %d:\n%q", exit, stdout)
	}
	piped, _ := os.ReadFile(risky)
	if s.stdin = string(piped); !strings.HasPrefix(s.run("check", "--plan", "-"), "RISKY") {
		t.Error("a plan on standard input is judged differently")
	}
	var check model.Check
	stdout, _, exit := s.try("check", "--plan", recordedPlans+"/refresh.tfplan", "--json")
	if err := json.Unmarshal([]byte(stdout), &check); err != nil || exit != 0 || !check.Passed || strings.Contains(stdout, "null") {
		t.Errorf("exit %d, %v:\n%s", exit, err, stdout)
	}
}

func TestCheckAndVerifyRefuseBadInput(t *testing.T) {
	s := newSharer(t)
	dir, plan, bundle := handMadeCase(t, t.TempDir()), recordedPlans+"/full.tfplan", s.path("evidence.tar.gz")
	s.run("bundle", dir, "-o", bundle)
	for want, args := range map[string][]string{
		"no plan to check":     {"check", dir},
		"a case and a reason":  {"check", dir, "--plan", plan, "--allow-target", " "},
		"cannot read the plan": {"check", "--plan", recordedPlans + "/state.json"},
		"add --live":           {"check", dir, "--plan", plan, "--workspace", "prod"},
		"no .tf files":         {"check", "--plan", plan, "--dir", s.dir},
		"check needs the raw":  {"check", bundle, "--plan", plan},
		"verify needs the raw": {"verify", bundle},
	} {
		if stdout, stderr, exit := s.try(args...); exit != 1 || stdout != "" || !strings.Contains(stderr, want) || !strings.Contains(stderr, "Next: ") {
			t.Errorf("%v: exit %d, want 1 and %q:\n%s%s", args, exit, want, stdout, stderr)
		}
	}
}
