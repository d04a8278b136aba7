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
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
)

// pipelineStep is a step of a GitHub workflow or action, or of an Azure Pipelines template.
type pipelineStep struct {
	Name, ID, Run, Bash, Uses, Task, If, Condition string
	Env                                            map[string]string
}

type pipelineFile struct {
	Steps []pipelineStep
	Runs  struct{ Steps []pipelineStep }
	Jobs  map[string]struct {
		Env   map[string]string
		Steps []pipelineStep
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

// runner stands in for one attempt on a hosted runner. It runs the shell steps
// as they are written; of the hosted actions it imitates only keeping a folder between attempts.
type runner struct {
	*stack
	temp   string
	env    []string
	values map[string]string
	failed bool
	log    strings.Builder
}

func newRunner(s *stack, attempt int, azure bool) *runner {
	s.t.Helper()
	n := strconv.Itoa(attempt)
	r := &runner{stack: s, temp: s.Outside("temp-" + n)}
	must(s.t, os.MkdirAll(r.temp, 0o700))
	action := examples(s.t, ".github/actions/tftriage")
	r.values = map[string]string{
		"runner.temp": r.temp, "Agent.TempDirectory": r.temp, "inputs.name": "stack", "parameters.name": "stack",
		"inputs.tool": "terraform", "parameters.tool": "terraform", "inputs.break-glass": "", "parameters.breakGlass": "",
		"inputs.passphrase": "carried in secret", "TFTRIAGE_PASSPHRASE": "carried in secret",
		"parameters.script": action + "/step.sh", "parameters.serviceConnectionId": "", "System.AccessToken": "",
		"vars.AZURE_CLIENT_ID": standin.Pipeline.ClientID(), "vars.AZURE_READER_CLIENT_ID": standin.Responder.ClientID(),
		"vars.AZURE_TENANT_ID": standin.Tenant, "vars.AZURE_SUBSCRIPTION_ID": standin.Subscription,
		"matrix.stack": ".", "secrets.DRIFT_WEBHOOK": "", "github.token": "unused",
	}
	// With no client secret, every sign-in is by OIDC.
	r.env = []string{"ARM_CLIENT_SECRET="}
	if azure {
		r.env = append(r.env, "TF_BUILD=True", "SYSTEM_JOBATTEMPT="+n, "AGENT_TEMPDIRECTORY="+r.temp, "BUILD_SOURCESDIRECTORY="+s.Dir, "ARM_OIDC_TOKEN="+standin.OIDCToken)
		return r
	}
	r.env = append(r.env, "GITHUB_ACTIONS=true", "GITHUB_RUN_ID=7", "GITHUB_RUN_ATTEMPT="+n, "GITHUB_WORKSPACE="+s.Dir, "GITHUB_ACTION_PATH="+action, "RUNNER_TEMP="+r.temp,
		"ACTIONS_ID_TOKEN_REQUEST_URL="+s.Lab.OIDCRequestURL(), "ACTIONS_ID_TOKEN_REQUEST_TOKEN=request-token")
	for _, name := range []string{"GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"} {
		r.env = append(r.env, name+"="+filepath.Join(r.temp, name))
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

// workflow runs a GitHub workflow's one job, installing tftriage from an archive of the built one.
func (r *runner) workflow(name string) {
	r.t.Helper()
	archive := filepath.Join(r.temp, "release.tar.gz")
	must(r.t, r.Shell(fmt.Sprintf("tar -c -C %q tftriage | gzip -1 > %q", filepath.Dir(r.Product), archive)).Err())
	data, err := os.ReadFile(archive)
	must(r.t, err)
	r.values["vars.TFTRIAGE_URL"], r.values["vars.TFTRIAGE_SHA256"] = "file://"+archive, fmt.Sprintf("%x", sha256.Sum256(data))
	for job := range maps.Values(readPipeline(r.t, ".github/workflows/"+name).Jobs) {
		r.env = append(r.env, r.expand(job.Env)...)
		r.steps(job.Steps)
	}
}

func (r *runner) steps(steps []pipelineStep) {
	r.t.Helper()
	kept := r.Outside("kept")
	for _, step := range steps {
		condition := step.If + step.Condition
		if strings.Contains(condition, "cancel") != r.failed || strings.Contains(condition, "outputs.status == '2'") && !strings.Contains(r.file("GITHUB_OUTPUT"), "status=2") {
			continue
		}
		switch script := cmp.Or(step.Run, step.Bash); {
		case script != "":
			cmd := r.Command(standin.Pipeline, "bash", "-e", "-c", `PATH=$(cat "$GITHUB_PATH" 2>/dev/null || echo /none):$PATH; `+script)
			cmd.Env = append(append(cmd.Env, r.env...), r.expand(step.Env)...)
			result := r.Launch(cmd).Wait()
			fmt.Fprintf(&r.log, "--- %s: exit %d\n%s", step.Name, result.Exit, result.Output)
			r.failed = r.failed || result.Exit != 0
			r.env = append(r.env, strings.Fields(r.file("GITHUB_ENV"))...)
		case strings.HasPrefix(step.Uses, "./"):
			r.steps(readPipeline(r.t, step.Uses+"/action.yml").Runs.Steps)
		case strings.Contains(step.Uses, "cache/restore"):
			must(r.t, r.Shell(fmt.Sprintf("mkdir -p %[2]q && { [ ! -d %[1]q ] || cp -r %[1]q/. %[2]q; }", kept, r.temp+"/tftriage/stack/carry")).Err())
		case strings.HasPrefix(step.Task, "DownloadPipelineArtifact"):
			must(r.t, r.Shell(fmt.Sprintf("[ ! -d %[1]q ] || cp -r %[1]q %[2]q", kept, r.temp+"/tftriage-earlier")).Err())
		}
	}
}

// finish keeps what a failed attempt carries, and leaves the checkout as a new runner would find it.
func (r *runner) finish() {
	r.t.Helper()
	must(r.t, r.Shell(fmt.Sprintf("mkdir -p %[2]q && cp -r %[1]q/. %[2]q && rm -f tfplan", r.temp+"/tftriage/stack/carry", r.Outside("kept"))).Err())
}
