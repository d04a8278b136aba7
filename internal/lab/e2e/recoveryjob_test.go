//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"tftriage/internal/ci"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

func TestTheExampleRecoveryJobRunsTheScriptAndGatesThePullRequest(t *testing.T) {
	t.Parallel()
	m := newTeam(t, map[string]string{"main.tf": recoveryIdentity})
	must(t, m.Baseline())
	must(t, m.Write("network.tf", recoveryNetwork))
	// The job takes any run's URL, and this service's run keeps its saved plan.
	m.fail(model.GitLab, standin.Fault{Kind: standin.Hang, Match: "vnet-recovery"})
	m.Lab.Finish()
	m.paste("tftriage diagnose '" + m.url + "' --identity " + standin.Pipeline.ObjectID())
	steps := m.diagnosis().Steps
	last := slices.IndexFunc(steps, func(s model.Step) bool { return s.Action == "open_pull_request" })
	if last < 0 {
		t.Fatalf("no step opens a pull request:\n%s", &m.session)
	}
	for _, step := range steps[:last+1] {
		if step.Command != "" {
			m.mustPaste(step.Command)
		}
	}
	// GitHub checks out a pull request's merge commit.
	must(t, m.Shell("git pull -q --no-rebase --no-ff --no-edit origin "+m.pullRequest("--source-branch")).Err())

	attempt := 0
	job := func(name string) *runner {
		attempt++
		r := newRunner(m.stack, ci.GitHub, attempt)
		r.env, r.values["needs.find.outputs.stack"] = append(r.env, "XDG_STATE_HOME="+r.temp+"/state"), "."
		r.workflow("recovery.yml", name)
		return r
	}
	if r := job("find"); r.file("GITHUB_OUTPUT") != "stack=.\nscript=true\n" {
		t.Fatalf("the job found %q:\n%s\n%s", r.file("GITHUB_OUTPUT"), &r.log, &m.session)
	}
	if r := job("check"); !strings.Contains(r.log.String(), "the diagnosis: exit 13\n") {
		t.Errorf("the check did not block the pull request while the lock was held:\n%s", &r.log)
	}
	if r := job("script"); r.failed || m.State().LeaseID != "" {
		t.Fatalf("the script did not release the lock:\n%s", &r.log)
	}
	if r := job("check"); r.failed {
		t.Errorf("the check blocked the right plan:\n%s", &r.log)
	}
}
