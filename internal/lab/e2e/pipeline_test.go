//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tftriage/internal/ci"
	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
)

func TestWorkflowsPassActionlint(t *testing.T) {
	t.Parallel()
	repo := filepath.Join(t.TempDir(), "repo")
	must(t, rig.CopyTree(examples(t, ""), repo))
	for _, args := range [][]string{{"git", "init", "-q"}, {tool(t, "actionlint")}} {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir = repo
		must(t, rig.Launch(cmd).Wait().Err())
	}
}

func TestASafeRetryPassesTheGuard(t *testing.T) {
	t.Parallel()
	s := newStack(t, mainTF(securityGroup("app")))
	s.group("rg-ci")
	s.Lab.Inject(standin.Fault{Kind: standin.Conflict})
	first := newRunner(s, ci.GitHub, 1).apply()
	if !first.failed || !strings.Contains(first.log.String(), "::warning title=tftriage,file=main.tf,line=2::") ||
		!strings.Contains(first.file("GITHUB_STEP_SUMMARY"), "SAFE TO RETRY") || first.kept("bundle.tar.gz") == "" {
		t.Fatalf("want a failed job with an annotation, a summary and a bundle:\n%s", first.log.String())
	}
	s.Lab.Lift()
	second := newRunner(s, ci.GitHub, 2).apply()
	if second.failed || !strings.Contains(second.log.String(), "SAFE TO RETRY") || !strings.Contains(string(s.State().Data), "nsg-app") {
		t.Errorf("the retry was not checked and applied:\n%s", second.log.String())
	}
}

// Terragrunt keeps the plan and errored.tfstate in its cache, not in the unit's folder.
func TestTheExampleAppliesWithTerragruntAndSavesAnErroredState(t *testing.T) {
	t.Parallel()
	s := layOut(t, newLab(t), rig.Spec{Tool: "terragrunt", Env: []string{"TG_TF_PATH=terraform", "TG_NON_INTERACTIVE=true"}})
	must(t, os.Remove(s.Path("versions.tf")))
	must(t, s.WriteAll(map[string]string{
		".gitignore": ".terragrunt-cache/\n", "terragrunt.hcl": `terraform { source = "../module" }`,
		"../module/main.tf": "terraform {\n" + rig.AzureBackend(s.Key) + "}\n" + `resource "terraform_data" "a" { input = "s3cret-input" }`,
	}))
	must(t, s.Init())
	s.Lab.Inject(standin.Fault{Kind: standin.StateNotSaved})
	job := newRunner(s, ci.Azure, 1).apply()
	sealed := job.kept("errored.tfstate.age")
	if !strings.Contains(job.log.String(), "Creation complete") || !strings.HasPrefix(sealed, "age-encryption.org/") || strings.Contains(sealed, "s3cret") ||
		job.kept("tfplan.age") == "" || !strings.Contains(job.kept("summary.md"), "errored.tfstate") {
		t.Errorf("want an apply, its plan and unsaved state encrypted, and a summary that names that state:\n%s", job.log.String())
	}
}

// People have copies of the script that the first release's examples were built on.
func TestTheReleasedStepScriptStillWorks(t *testing.T) {
	t.Parallel()
	script, err := filepath.Abs("testdata/released/step.sh")
	must(t, err)
	s := newStack(t, mainTF(securityGroup("app")))
	s.group("rg-ci")
	must(t, s.Plan())
	want := func(r *runner, step string, exit int, text string) {
		t.Helper()
		r.log.Reset()
		r.shell(pipelineStep{Name: step, Env: map[string]string{"TRIAGE_DIR": r.temp + "/triage", "TRIAGE_PASSPHRASE": jobPassphrase, "ARM_USE_OIDC": "true"}},
			fmt.Sprintf("bash %q %s", script, step))
		if log := r.log.String(); !strings.HasPrefix(log, fmt.Sprintf("--- %s: exit %d\n", step, exit)) || !strings.Contains(log, text) {
			t.Fatalf("want exit %d and %q:\n%s", exit, text, log)
		}
	}
	first := newRunner(s, ci.GitHub, 1)
	s.Lab.Inject(standin.Fault{Kind: standin.FailPoll})
	want(first, "guard", 0, "no retry to guard")
	want(first, "apply", 1, "Creating...")
	s.Lab.Lift()
	want(first, "triage", 0, "::error title=tftriage::DO NOT RETRY")
	if first.file("triage/share/evidence.tar.gz") == "" {
		t.Error("no bundle was written")
	}
	// A step's retry has the same attempt number, and failed evidence in hand.
	want(first, "guard", 11, "DO NOT RETRY")
}
