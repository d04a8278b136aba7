//go:build e2e

package e2e

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"tftriage/internal/ci"
	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
)

// pipelineStep is a step of a GitHub workflow or action, or of an Azure Pipelines template.
type pipelineStep struct {
	Name, ID, Run, Bash, Uses, Task, If, Condition string
	Env, With, Inputs                              map[string]string
}

type pipelineFile struct {
	Env   map[string]string
	Steps []pipelineStep
	Runs  struct{ Steps []pipelineStep }
	Jobs  map[string]struct {
		Env   map[string]string
		Steps []pipelineStep
	}
	// Apply is GitLab's job.
	Apply struct {
		Variables   map[string]string
		Script      []string
		AfterScript []string `yaml:"after_script"`
		Cache       struct{ Paths []string }
	}
}

func examples(t testing.TB, name string) string {
	t.Helper()
	root, err := rig.ModuleRoot()
	must(t, err)
	return filepath.Join(root, "docs", "examples", name)
}

func readPipeline(t testing.TB, name string) (file pipelineFile) {
	t.Helper()
	data, err := os.ReadFile(examples(t, name))
	must(t, err)
	must(t, yaml.Unmarshal(data, &file))
	return file
}

// runner stands in for one attempt on a hosted runner. It runs the shell steps as they
// are written. Of the hosted actions, it imitates only those that keep a folder between attempts.
type runner struct {
	*stack
	system ci.Kind
	temp   string
	env    []string
	values map[string]string
	failed bool
	log    strings.Builder
	// during is given the step that applies, while it runs.
	during func(step *rig.Process, pid int)
}

const jobPassphrase = "carried in secret"

func newRunner(s *stack, system ci.Kind, attempt int) *runner {
	s.t.Helper()
	n := strconv.Itoa(attempt)
	r := &runner{stack: s, system: system, temp: s.Outside("temp-" + n)}
	must(s.t, os.MkdirAll(r.temp, 0o700))
	r.values = map[string]string{
		"runner.temp": r.temp, "Agent.TempDirectory": r.temp, "inputs.name": "stack", "parameters.name": "stack",
		"inputs.tool": s.Tool, "parameters.tool": s.Tool, "inputs.break-glass": "", "parameters.breakGlass": "",
		"secrets.TFTRIAGE_PASSPHRASE": jobPassphrase, "TFTRIAGE_PASSPHRASE": jobPassphrase,
		"parameters.serviceConnectionId": "", "System.AccessToken": "",
		"vars.AZURE_CLIENT_ID": standin.Pipeline.ClientID(), "vars.AZURE_READER_CLIENT_ID": standin.Responder.ClientID(),
		"vars.AZURE_TENANT_ID": standin.Tenant, "vars.AZURE_SUBSCRIPTION_ID": standin.Subscription,
		"matrix.stack": ".", "secrets.DRIFT_WEBHOOK": "", "github.token": "unused",
	}
	// With no client secret, every sign-in is by OIDC.
	r.env = []string{"ARM_CLIENT_SECRET="}
	switch system {
	case ci.Azure:
		r.env = append(r.env, "TF_BUILD=True", "SYSTEM_JOBATTEMPT="+n, "AGENT_TEMPDIRECTORY="+r.temp, "BUILD_SOURCESDIRECTORY="+s.Dir, "ARM_OIDC_TOKEN="+standin.OIDCToken)
	case ci.GitLab:
		r.env = append(r.env, "GITLAB_CI=true", "CI_JOB_URL=https://gitlab.example.com/infra/-/jobs/"+n, "CI_PROJECT_DIR="+s.Dir,
			"ARM_OIDC_TOKEN="+standin.OIDCToken, "TFTRIAGE_PASSPHRASE="+jobPassphrase)
	default:
		r.env = append(r.env, "GITHUB_ACTIONS=true", "GITHUB_RUN_ID=7", "GITHUB_RUN_ATTEMPT="+n, "GITHUB_WORKSPACE="+s.Dir, "RUNNER_TEMP="+r.temp,
			"ACTIONS_ID_TOKEN_REQUEST_URL="+s.Lab.OIDCRequestURL(), "ACTIONS_ID_TOKEN_REQUEST_TOKEN=request-token")
		for _, name := range []string{"GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"} {
			r.env = append(r.env, name+"="+filepath.Join(r.temp, name))
		}
	}
	return r
}

var pipelineExpression = regexp.MustCompile(`\$\{\{ (.*?) \}\}|\$\((.*?)\)`)

func (r *runner) expand(env map[string]string) (entries []string) {
	for name, text := range env {
		entries = append(entries, name+"="+pipelineExpression.ReplaceAllStringFunc(text, func(expression string) string {
			parts := pipelineExpression.FindStringSubmatch(expression)
			value, known := r.values[cmp.Or(parts[1], parts[2])]
			if !known {
				r.t.Fatalf("the runner does not know %s", expression)
			}
			return value
		}))
	}
	return entries
}

// file returns what the steps wrote to one of the runner's files.
func (r *runner) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.temp, name)) // none is empty
	return string(data)
}

// kept returns the files of one name that the attempts so far have kept, joined.
func (r *runner) kept(name string) (all string) {
	files, _ := filepath.Glob(r.Outside("kept/*/" + name))
	for _, file := range files {
		data, _ := os.ReadFile(file)
		all += string(data)
	}
	return all
}

// apply runs the system's example job, and leaves the checkout as a new runner would find it.
func (r *runner) apply() *runner {
	r.t.Helper()
	switch r.system {
	case ci.Azure:
		r.steps(readPipeline(r.t, "azure-pipelines/apply-with-triage.yml").Steps)
	case ci.GitLab:
		job := readPipeline(r.t, "gitlab/apply.gitlab-ci.yml").Apply
		cache := map[string]string{"path": r.Path(job.Cache.Paths[0])}
		r.env = append(r.env, r.expand(job.Variables)...)
		r.steps([]pipelineStep{
			{Uses: "cache/restore", With: cache},
			// The runner's shell has work left after the script, so it stays the parent.
			{Name: "script", Run: strings.Join(job.Script, "\n") + "\nexit 0"},
			{Name: "after_script", Run: strings.Join(job.AfterScript, "\n"), If: "always()"},
			{Uses: "cache/save", With: cache, If: "always()"},
		})
		must(r.t, os.RemoveAll(cache["path"]))
	default:
		r.workflow("apply.yml")
	}
	must(r.t, r.Shell("rm -f tfplan errored.tfstate").Err())
	return r
}

// workflow runs a GitHub workflow's jobs of the given names, or its only one. It installs the built tftriage from an archive.
func (r *runner) workflow(name string, jobs ...string) {
	r.t.Helper()
	archive := filepath.Join(r.temp, "release.tar.gz")
	// The archive holds a script, since compressing the program would take seconds.
	must(r.t, os.WriteFile(filepath.Join(r.temp, "tftriage"), fmt.Appendf(nil, "#!/bin/sh\nexec %q \"$@\"\n", r.Product), 0o700))
	must(r.t, r.Shell(fmt.Sprintf("tar -czf %q -C %q tftriage", archive, r.temp)).Err())
	data, err := os.ReadFile(archive)
	must(r.t, err)
	r.values["vars.TFTRIAGE_URL"], r.values["vars.TFTRIAGE_SHA256"] = "file://"+archive, fmt.Sprintf("%x", sha256.Sum256(data))
	file := readPipeline(r.t, ".github/workflows/"+name)
	if len(jobs) == 0 {
		jobs = slices.Collect(maps.Keys(file.Jobs))
	}
	for _, job := range jobs {
		r.env = slices.Concat(r.env, r.expand(file.Env), r.expand(file.Jobs[job].Env))
		r.steps(file.Jobs[job].Steps)
	}
}

func (r *runner) steps(steps []pipelineStep) {
	r.t.Helper()
	for _, step := range steps {
		condition := step.If + step.Condition
		if condition != "always()" && strings.Contains(condition, "cancel") != r.failed ||
			strings.Contains(condition, "outputs.status == '2'") && !strings.Contains(r.file("GITHUB_OUTPUT"), "status=2") {
			continue
		}
		folder := func() string {
			return strings.TrimPrefix(r.expand(map[string]string{"": step.With["path"] + step.Inputs["targetPath"]})[0], "=")
		}
		switch script := cmp.Or(step.Run, step.Bash); {
		case script != "":
			r.shell(step, script)
		case strings.HasPrefix(step.Uses, "./"):
			for _, input := range r.expand(step.With) {
				name, value, _ := strings.Cut(input, "=")
				r.values["inputs."+name] = value
			}
			r.steps(readPipeline(r.t, step.Uses+"/action.yml").Runs.Steps)
		case strings.Contains(step.Uses, "cache/restore"), strings.HasPrefix(step.Task, "DownloadPipelineArtifact"):
			r.copyFolder(r.Outside("kept"), folder())
		case strings.Contains(step.Uses, "cache/save"), strings.HasPrefix(step.Task, "PublishPipelineArtifact"):
			r.copyFolder(folder(), r.Outside("kept"))
		}
	}
}

func (r *runner) shell(step pipelineStep, script string) {
	cmd := r.Command(standin.Pipeline, "bash", "-e", "-c", `PATH=$(cat "$GITHUB_PATH" 2>/dev/null || echo /none):$PATH; `+script)
	cmd.Env = append(append(cmd.Env, r.env...), r.expand(step.Env)...)
	process := r.Launch(cmd)
	if r.during != nil && strings.Contains(script, " apply ") {
		r.during(process, cmd.Process.Pid)
	}
	result := process.Wait()
	fmt.Fprintf(&r.log, "--- %s: exit %d\n%s", step.Name, result.Exit, result.Output)
	r.failed = r.failed || result.Exit != 0
	r.env = append(r.env, strings.Fields(r.file("GITHUB_ENV"))...)
}

func (r *runner) copyFolder(from, to string) {
	r.t.Helper()
	must(r.t, r.Shell(fmt.Sprintf("[ ! -d %[1]q ] || { mkdir -p %[2]q && cp -r %[1]q/. %[2]q; }", from, to)).Err())
}
