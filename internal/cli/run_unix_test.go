//go:build unix

package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"filippo.io/age"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
)

// fakeTerraform applies by printing its arguments. It cannot plan, so no rerun is ever shown to be safe.
const fakeTerraform = `#!/bin/sh
case " $* " in
*" version "*) echo '{"terraform_version":"1.9.8"}'; exit ;;
*" -auto-approve "*) ;;
*) exit 1 ;;
esac
echo "##vso[task.setvariable variable=own]$* id=$ARM_CORRELATION_REQUEST_ID"
if [ -n "$UNITS" ]; then
  for unit in a b c; do echo "03:00:00.000 STDOUT [$unit] terraform: azurerm_resource_group.$unit: Creating..."; done
  echo "03:00:01.000 STDOUT [b] terraform: azurerm_resource_group.b: Creation complete after 1s"
  echo "03:00:01.000 STDOUT [b] terraform: Apply complete! Resources: 1 added, 0 changed, 0 destroyed."
  exit 1
fi
[ -z "$LOCKED" ] || { printf '\nError: Error acquiring the state lock\n\nError message: state blob is already locked\n' >&2; exit 1; }
echo 'azurerm_resource_group.a: Creating...'
[ -z "$UNSAVED" ] || echo '{"version":4,"serial":2,"lineage":"l","outputs":{"a":{"value":"s3cret-value","type":"string"}}}' > "$STACK/errored.tfstate"
[ -z "$HANG" ] || { trap 'echo Interrupt received.; exit 1' INT; : > "$HANG"; while :; do /bin/sleep 0.05; done; }
[ "$EXIT" != 0 ] || { echo 'Apply complete! Resources: 1 added, 0 changed, 0 destroyed.'; exit; }
printf '\nError: creating it: refused\n\n  with azurerm_resource_group.a,\n' >&2
exit "$EXIT"
`

// pipeline is a GitHub job with a stack, whose state is in a stand-in.
type pipeline struct {
	*testing.T
	root, recipient string
	env             []string
}

func newPipeline(t *testing.T) *pipeline {
	t.Helper()
	p := &pipeline{T: t, root: t.TempDir()}
	l, err := standin.Start()
	p.check(err)
	t.Cleanup(l.Close)
	key, err := age.GenerateX25519Identity()
	p.check(err)
	p.recipient = key.Recipient().String()
	for name, content := range map[string]string{
		"ca.pem": string(l.CA()), "key": key.String(), "terraform": fakeTerraform, "terragrunt": fakeTerraform,
		"stack/main.tf": "terraform {\n" + rig.AzureBackend("app.tfstate") + "}\n", "stack/prod.tfvars": "",
	} {
		p.check(os.MkdirAll(filepath.Dir(p.path(name)), 0o700))
		p.check(os.WriteFile(p.path(name), []byte(content), 0o700))
	}
	// A program that was just written cannot be run while another test's fork holds it open.
	t.Parallel()
	p.env = append(l.Env(standin.Pipeline, p.path("ca.pem")), "PATH="+p.root, "STACK="+p.path("stack"), "EXIT=0",
		"GITHUB_ACTIONS=true", "GITHUB_SHA=abc", "GITHUB_RUN_ATTEMPT=1", "RUNNER_TEMP="+p.path("temp"), "GITHUB_STEP_SUMMARY="+p.path("summary"))
	return p
}

func (p *pipeline) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *pipeline) path(name string) string { return filepath.Join(p.root, name) }

// read returns the files that a pattern matches, joined.
func (p *pipeline) read(pattern string) (all string) {
	files, _ := filepath.Glob(p.path(pattern))
	for _, file := range files {
		data, _ := os.ReadFile(file)
		all += string(data)
	}
	return all
}

type ran struct {
	code           int
	stdout, stderr string
}

func (r ran) applied() bool { return strings.Contains(r.stdout, "Creating...") }

func (p *pipeline) tftriage(ctx context.Context, env []string, args ...string) ran {
	stdout, err := os.Create(p.path("stdout"))
	p.check(err)
	defer stdout.Close()
	stderr, err := os.Create(p.path("stderr"))
	p.check(err)
	defer stderr.Close()
	app := App{Out: stdout, Err: stderr, Env: append(p.env, env...), Now: time.Now}
	return ran{app.Run(ctx, args), p.read("stdout"), p.read("stderr")}
}

// apply runs an apply with a recipient. Its words are variables, as NAME=value, and flags of run.
func (p *pipeline) apply(words ...string) ran {
	env, args := []string{}, []string{"run", "--evidence", p.path("evidence"), "-r", p.recipient}
	for _, word := range words {
		if strings.HasPrefix(word, "-") {
			args = append(args, word)
		} else {
			env = append(env, word)
		}
	}
	return p.tftriage(p.Context(), env, append(args, "--", "terraform", "-chdir="+p.path("stack"), "apply", "-auto-approve")...)
}

func (p *pipeline) want(r ran, code int, applied bool, message string) {
	p.Helper()
	if r.code != code || r.applied() != applied || !strings.Contains(r.stderr, message) {
		p.Errorf("want exit code %d, applied: %v, and %q; got %d:\n%s%s", code, applied, message, r.code, r.stdout, r.stderr)
	}
}

func TestRunPassesTheCommandThrough(t *testing.T) {
	p := newPipeline(t)
	args := []string{"-chdir=" + p.path("stack"), "destroy", "-auto-approve", "-var-file=prod.tfvars", "-target=a.b"}
	r := p.tftriage(t.Context(), []string{"ARM_CORRELATION_REQUEST_ID=old"}, append([]string{"run", "--strict", "--", "terraform"}, args...)...)
	frozen := p.read("temp/*/*/*/context.yaml")
	id := regexp.MustCompile(`correlation_id: "(.{36})"`).FindStringSubmatch(frozen)
	if id == nil || !strings.Contains(frozen, `destroy_mode: "true"`) || !strings.Contains(frozen, `- "a.b"`) || !strings.Contains(frozen, `- "prod.tfvars"`) {
		t.Fatalf("the context lacks the ID, the mode or the variable file:\n%s%s", frozen, r.stderr)
	}
	want := fmt.Sprintf("##vso[task.setvariable variable=own]%s id=%s\nazurerm_resource_group.a: Creating...\nApply complete!", strings.Join(args, " "), id[1])
	if r.code != 0 || !strings.HasPrefix(r.stdout, want) || r.stderr != "" {
		t.Errorf("got %+v, want %q", r, want)
	}
	p.want(p.tftriage(t.Context(), nil, "run", "--finish"), 0, false, "Nothing to do")

	r = p.tftriage(t.Context(), []string{"ARM_CORRELATION_REQUEST_ID=old"}, "run", "--strict", "terragrunt", "run", "--all", "--working-dir", p.root, "--", "apply", "-auto-approve")
	if r.code != 0 || !strings.Contains(r.stdout, " id=\n") {
		t.Errorf("several units must share no correlation ID: %+v", r)
	}
}

func TestRunSavesAndDiagnosesAFailure(t *testing.T) {
	p := newPipeline(t)
	r := p.apply("EXIT=7", "UNSAVED=yes")
	p.want(r, 7, true, "::error title=tftriage::")
	for _, name := range []string{"context.yaml", "journal.log.age", "errored.tfstate.age", "bundle.tar.gz", "summary.md"} {
		if content := p.read("evidence/*/" + name); content == "" || strings.Contains(content, "s3cret-value") {
			t.Errorf("%s is missing, or holds a secret:\n%s", name, r.stderr)
		}
	}
	if summary := p.read("summary"); !strings.Contains(summary, "azurerm_resource_group.a") || strings.Count(r.stdout, "\n") != 2 {
		t.Errorf("the diagnosis belongs in the summary, and not in the command's output:\n%s%s", summary, r.stdout)
	}
	p.want(p.tftriage(t.Context(), nil, "run", "--finish"), 0, false, "Nothing to do")

	// The next job has a new checkout, and learns of the unsaved state from the evidence.
	p.check(os.Remove(p.path("stack/errored.tfstate")))
	if r := p.apply("RUNNER_TEMP="+p.path("second"), "--key-file="+p.path("key")); r.applied() || !strings.Contains(r.stderr, "errored.tfstate") {
		t.Errorf("the guard does not know of the unsaved state:\n%s", r.stderr)
	}
}

func TestRunDiagnosesEachFailedUnit(t *testing.T) {
	p := newPipeline(t)
	for _, unit := range []string{"a", "b", "c"} {
		p.check(os.MkdirAll(p.path("units/"+unit), 0o700))
		p.check(os.WriteFile(p.path("units/"+unit+"/terragrunt.hcl"), nil, 0o600))
	}
	args := []string{"run", "--evidence", p.path("evidence"), "-r", p.recipient, "terragrunt", "run", "--all", "--working-dir", p.path("units"), "--", "apply", "-auto-approve"}
	p.want(p.tftriage(t.Context(), []string{"UNITS=yes"}, args...), 1, true, "safe to share")
	for unit, failed := range map[string]bool{"a": true, "b": false, "c": true} {
		if bundle := p.read("evidence/*/" + unit + ".bundle.tar.gz"); (bundle != "") != failed {
			t.Errorf("unit %s failed: %v, and has a bundle of %d bytes:\n%s", unit, failed, len(bundle), p.read("stderr"))
		}
	}
	p.want(p.tftriage(t.Context(), nil, args...), 1, false, "several Terragrunt units")
}

func TestRunOnlySavesAfterACancel(t *testing.T) {
	p := newPipeline(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for _, err := os.Stat(p.path("hanging")); err != nil && ctx.Err() == nil; _, err = os.Stat(p.path("hanging")) {
			time.Sleep(10 * time.Millisecond)
		}
	}()
	r := p.tftriage(ctx, []string{"HANG=" + p.path("hanging")}, "run", "--evidence", p.path("evidence"), "-r", p.recipient, "terraform", "-chdir="+p.path("stack"), "apply", "-auto-approve")
	p.want(r, 1, true, "tftriage run --finish")
	if p.read("evidence/*/journal.log.age") == "" || p.read("summary") != "" {
		t.Error("want a saved journal and no diagnosis")
	}
	p.want(p.tftriage(t.Context(), nil, "run", "--finish"), 0, false, "safe to share")
	if !strings.Contains(p.read("summary"), "azurerm_resource_group.a") || p.read("evidence/*/bundle.tar.gz") == "" {
		t.Errorf("the later step wrote no summary or no bundle:\n%s", p.read("summary"))
	}
}

func TestRunGuardsARetry(t *testing.T) {
	p := newPipeline(t)
	// An attempt that started no operation is diagnosed, and leaves nothing to guard against.
	p.want(p.apply("LOCKED=yes"), 1, false, "safe to share")
	p.want(p.apply("EXIT=1"), 1, true, "")
	stopped := func(r ran) {
		t.Helper()
		if p.want(r, r.code, false, "a retry is not safe"); r.code < 10 {
			t.Errorf("got exit code %d, which is no verdict", r.code)
		}
	}
	stopped(p.apply())
	stopped(p.apply("--break-glass=INC-1"))

	newJob := func(name string) string { return "RUNNER_TEMP=" + p.path(name) }
	stopped(p.apply(newJob("second"), "GITHUB_RUN_ATTEMPT=2", "--key-file="+p.path("key")))
	p.want(p.apply(newJob("no key")), 1, false, "cannot tell whether a retry is safe")
	journals, _ := filepath.Glob(p.path("evidence/*/journal.log.age"))
	p.check(os.Remove(journals[1]))
	p.want(p.apply(newJob("no journal"), "--key-file="+p.path("key")), 1, false, "was not saved")

	p.want(p.apply("GITHUB_SHA=fixed"), 0, true, "")
	p.want(p.apply("TF_WORKSPACE=other"), 0, true, "")
	p.want(p.apply("TF_CLI_ARGS_apply=-destroy"), 0, true, "")
}

func TestRunAppliesDespiteItsOwnTroublesUnlessStrict(t *testing.T) {
	for message, env := range map[string][]string{
		"no evidence of an earlier apply": {"GITHUB_RUN_ATTEMPT=2"},
		"evidence cannot be kept":         {"RUNNER_TEMP=/dev/null"},
		"could not be read before":        {"TF_CLI_ARGS=-var-file=missing.tfvars"},
		"terraform_wrapper: false":        {"TERRAFORM_CLI_PATH=/opt/terraform"},
		"no key to encrypt":               {"TFTRIAGE_PASSPHRASE="},
		"TFTRIAGE_PASSPHRASE is refused":  {"TFTRIAGE_PASSPHRASE=$(TFTRIAGE_PASSPHRASE)"},
	} {
		t.Run(message, func(t *testing.T) {
			p := newPipeline(t)
			env := append([]string{"TFTRIAGE_PASSPHRASE=long and secret"}, env...)
			args := []string{"--evidence", p.path("evidence"), "terraform", "-chdir=" + p.path("stack"), "apply", "-auto-approve"}
			p.want(p.tftriage(t.Context(), env, append([]string{"run", "--strict"}, args...)...), 1, false, message)
			p.want(p.tftriage(t.Context(), env, append([]string{"run"}, args...)...), 0, true, message)
		})
	}
}
