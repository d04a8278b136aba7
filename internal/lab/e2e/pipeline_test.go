//go:build e2e

package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
)

func TestWorkflowsPassActionlint(t *testing.T) {
	t.Parallel()
	repo := filepath.Join(t.TempDir(), "repo")
	must(t, rig.CopyTree(examples(t, ""), repo))
	for _, args := range [][]string{{"git", "init", "-q"}, {tool(t, "actionlint"), ".github/workflows/apply.yml", ".github/workflows/drift.yml"}} {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir = repo
		must(t, rig.Launch(cmd).Wait().Err())
	}
}

func TestRetryGuardInTheShippedPipelines(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		azure, safe bool
		fault       standin.FaultKind
		annotation  string
	}{
		"GitHub stops an unsafe retry":      {fault: standin.FailPoll, annotation: "::error title=tftriage::DO NOT RETRY. Import 1 resource"},
		"GitHub lets a safe one through":    {fault: standin.Conflict, safe: true, annotation: "::warning title=tftriage,file=main.tf,line=2::"},
		"Azure DevOps lets a safe one pass": {azure: true, fault: standin.Conflict, safe: true, annotation: "##vso[task.uploadsummary]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStack(t, mainTF(securityGroup("app")))
			id := s.group("rg-ci") + "/providers/Microsoft.Network/networkSecurityGroups/nsg-app"
			attempt := func(n int) *runner {
				r := newRunner(s, n, test.azure)
				if test.azure {
					r.steps(readPipeline(t, "azure-pipelines/apply-with-triage.yml").Steps)
				} else {
					r.workflow("apply.yml")
				}
				r.finish()
				return r
			}

			s.Lab.Inject(standin.Fault{Kind: test.fault})
			first := attempt(1)
			if !first.failed || !strings.Contains(first.log.String(), test.annotation) || first.file("tftriage/stack/share/evidence.tar.gz") == "" {
				t.Fatalf("want a failed job with %q and a bundle:\n%s", test.annotation, first.log.String())
			}
			if summary := first.file("GITHUB_STEP_SUMMARY"); !test.azure && (strings.Contains(summary, "SAFE TO RETRY") != test.safe || !strings.Contains(summary, "nsg") && !strings.Contains(summary, "security")) {
				t.Errorf("the summary is wrong:\n%s", summary)
			}

			s.Lab.Lift()
			second := attempt(2)
			applied := strings.Contains(second.log.String(), "Creating...")
			if second.failed == test.safe || applied != test.safe || strings.Contains(string(s.State().Data), id) != test.safe {
				t.Errorf("the second attempt failed: %v, applied: %v\n%s", second.failed, applied, second.log.String())
			}
			if !test.safe && !strings.Contains(second.log.String(), "Guard the retry: exit 11") {
				t.Errorf("the guard did not give the verdict import:\n%s", second.log.String())
			}
		})
	}
}
