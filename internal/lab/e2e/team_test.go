//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"tftriage/internal/lab/ciserver"
	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

// forgeScript stands in for gh, glab and az repos. It keeps the arguments of the last pull request, one to a line.
const forgeScript = `#!/bin/sh
case "$1" in pr | mr | repos) printf '%s\n' "$@" >"$HOME/pull-request"; exit ;; esac
`

// team is a stack that only its pipeline may apply, and a responder with a fresh clone who may only read.
// The stack's own checkout is the pipeline's.
type team struct {
	*stack
	url string
	// planFlags are those that the pipeline plans with.
	planFlags []string
	// desk is the folder that the responder works in, and clone their checkout.
	desk, clone string
	// session holds each command that the responder ran, with its output.
	session strings.Builder
}

// newTeam makes a stack with a repository on a service. planFlags are the pipeline's flags for plan.
func newTeam(t *testing.T, files map[string]string, planFlags ...string) *team {
	t.Helper()
	m := &team{stack: newStack(t, rig.Spec{Files: files}), planFlags: planFlags}
	m.group("rg-recovery")
	m.clone = m.Outside("desk/infra")
	m.desk = m.clone
	for name, rest := range map[string]string{"gh": "", "glab": "", "az": standin.AzScript} {
		must(t, os.WriteFile(m.Outside("bin/"+name), []byte(forgeScript+rest), 0o755))
	}
	return m
}

// fail runs the pipeline into faults, publishes that run on a service, and gives the responder a clone.
func (m *team) fail(system model.CISystem, faults ...standin.Fault) {
	m.t.Helper()
	commit, err := m.Commit("Change the stack")
	must(m.t, err)
	planArgs := append([]string{"plan", "-no-color", "-out=" + rig.PlanFile}, m.planFlags...)
	planned := m.Terraform(planArgs...)
	must(m.t, planned.Err())
	applied, err := m.Apply(faults...)
	if must(m.t, err); applied.Exit == 0 {
		m.t.Fatalf("the apply did not fail:\n%s", applied.Output)
	}
	log := fmt.Sprintf("$ terraform %s\n%s$ terraform apply %s\n%s", strings.Join(planArgs, " "), planned.Output, rig.PlanFile, applied.Output)
	run := ciserver.Run{Commit: commit, Jobs: []ciserver.Job{{Name: "apply", Log: log, Failed: true, Started: planned.Start}}}
	// Most pipelines keep no saved plan. The one on GitLab does.
	if system == model.GitLab {
		saved, err := os.ReadFile(m.Path(rig.PlanFile))
		must(m.t, err)
		run.Artifacts = map[string]string{rig.PlanFile: string(saved)}
	}
	server := ciserver.Start(run)
	m.t.Cleanup(server.Close)
	m.url, m.Env = server.URL(system), append(m.Env, server.Env()...)

	origin := m.Outside(map[bool]string{true: "acme/_git/infra", false: "acme/infra"}[system == model.AzurePipelines])
	must(m.t, m.Shell(fmt.Sprintf("git clone -q --bare . %[1]s && git remote add origin %[1]s && git clone -q %[1]s %s && rm %s %s", origin, m.clone, rig.PlanFile, rig.LogFile)).Err())
	m.Lab.Lift()
	for _, api := range []standin.API{standin.APIResources, standin.APIBlob} {
		m.Lab.Inject(standin.Fault{Kind: standin.Refuse, API: api, Caller: standin.Responder, Status: http.StatusForbidden, Code: "AuthorizationFailed"})
	}
}

// paste runs a line in the responder's shell.
func (m *team) paste(line string) rig.Result {
	cmd := m.Command(standin.Responder, "sh", "-c", line)
	cmd.Dir, cmd.Env = m.desk, append(cmd.Env, "COLUMNS=100", "USER=on-call")
	r := m.Launch(cmd).Wait()
	if !strings.HasSuffix(line, "--json") {
		fmt.Fprintf(&m.session, "$ %s\n%s", line, r.Output)
	}
	return r
}

func (m *team) diagnosis() *model.Diagnosis {
	m.t.Helper()
	r, d := m.paste("tftriage diagnose last --json"), &model.Diagnosis{}
	if err := json.Unmarshal([]byte(r.Stdout), d); err != nil {
		m.t.Fatalf("no diagnosis (%v):\n%s\n%s", err, &m.session, r.Output)
	}
	return d
}

var quotedCommand = regexp.MustCompile("`(tftriage [^`]+)`")

// follow takes the steps that are not done yet, and returns their actions. Removing the recovery's files is not among them.
// It answers yes to a question, and calls fix for a step that asks for a fix in words.
func (m *team) follow(fix func(model.Step)) (actions []string) {
	m.t.Helper()
	for _, step := range m.diagnosis().Steps {
		if step.Done {
			continue
		}
		if step.Kind != model.StepRetire {
			actions = append(actions, step.Action)
		}
		if step.Command != "" {
			m.mustPaste(step.Command)
		}
		switch step.Action {
		case "fix_cause":
			fix(step)
		case "plan_and_approve":
			m.mustPaste(quotedCommand.FindStringSubmatch(step.Text)[1])
		case "name_identity":
			// The answer's command diagnoses again, and prints other steps.
			m.paste(quotedCommand.FindStringSubmatch(step.Text)[1])
			return append(actions, m.follow(fix)...)
		case "start_run":
			m.runPipeline()
		case "remove_recovery_files":
			m.merge()
		}
	}
	return actions
}

// recover diagnoses the run, and takes the printed steps and nothing else. They must end in RECOVERED.
func (m *team) recover(flags string, fix func(model.Step)) []string {
	m.t.Helper()
	m.paste("tftriage diagnose '" + m.url + "'" + flags)
	actions := m.follow(fix)
	m.paste("tftriage diagnose last")
	if d := m.diagnosis(); d.Progress != model.Recovered || !strings.HasPrefix(d.Headline, "RECOVERED") {
		m.t.Fatalf("the steps did not end in RECOVERED:\n%s", &m.session)
	}
	if left := m.Shell("git ls-files imports.tf " + model.ProposalFolder).Stdout; left != "" {
		m.t.Errorf("the last step left these files:\n%s", left)
	}
	if writes := m.Lab.Writes(standin.Responder); len(writes) > 0 {
		m.t.Errorf("the responder tried to write: %v", writes)
	}
	return actions
}

func (m *team) mustPaste(line string) {
	m.t.Helper()
	if r := m.paste(line); r.Exit != 0 {
		m.t.Fatalf("a printed command ended with %d:\n%s", r.Exit, &m.session)
	}
}

// pullRequest returns the value of the first of some flags that the last pull request was opened with.
func (m *team) pullRequest(flags string) string {
	m.t.Helper()
	args, err := os.ReadFile(m.Outside("home/pull-request"))
	must(m.t, err)
	return regexp.MustCompile(`(?m)^(?:` + flags + `)\n(.*)`).FindStringSubmatch(string(args))[1]
}

// merge squashes the last pull request into its target.
func (m *team) merge() {
	m.t.Helper()
	must(m.t, m.Shell(fmt.Sprintf("git fetch -q origin %s && git checkout -q %s && git merge -q --squash FETCH_HEAD && git commit -q -m Merge && git push -q origin HEAD",
		m.pullRequest("--head|--source-branch"), m.pullRequest("--base|--target-branch"))).Err())
}

// runPipeline does what the example recovery job does on the pull request, and then merges and applies it.
// The job's check builds a case of its own.
func (m *team) runPipeline() {
	m.t.Helper()
	r := m.Shell(fmt.Sprintf(`set -ex
git fetch -q origin %s && git checkout -q FETCH_HEAD
if [ -f tftriage-recovery/recover.sh ]; then sh tftriage-recovery/recover.sh; fi
terraform plan -no-color -out=tfplan %s
XDG_STATE_HOME=$HOME/pipeline tftriage check --run '%s' --plan tfplan`, m.pullRequest("--head|--source-branch"), strings.Join(m.planFlags, " "), m.url))
	if r.Exit != 0 {
		m.t.Fatalf("%s\nThe pipeline failed:\n%s", &m.session, r.Output)
	}
	m.merge()
	must(m.t, m.Terraform("apply", "-no-color", "tfplan").Err())
}
