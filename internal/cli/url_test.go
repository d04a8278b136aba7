package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/cli"
	"tftriage/internal/lab/ciserver"
	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

const failedJob = `$ terraform apply -auto-approve -var password=hunter2hunter2
azurerm_virtual_network.app: Creating...

Error: creating Virtual Network: polling after CreateOrUpdate: context deadline exceeded

  with azurerm_virtual_network.app,
  on main.tf line 1, in resource "azurerm_virtual_network" "app":
`

// responder runs commands in a stack's folder, with a stand-in for Azure and one for the CI systems.
type responder struct {
	t      *testing.T
	server *ciserver.Server
	env    []string
	stdin  string
}

func newResponder(t *testing.T, run ciserver.Run) *responder {
	l, err := standin.Start()
	if err != nil {
		t.Fatal(err)
	}
	home, temp := t.TempDir(), t.TempDir()
	r, ca := &responder{t: t, server: ciserver.Start(run)}, filepath.Join(home, "ca.pem")
	t.Cleanup(func() {
		l.Close()
		r.server.Close()
		if left, _ := filepath.Glob(filepath.Join(temp, "tftriage-input-*")); len(left) > 0 {
			t.Errorf("downloads were left behind: %v", left)
		}
	})
	t.Chdir(t.TempDir())
	for path, content := range map[string]string{
		ca: string(l.CA()), "main.tf": "terraform {\n" + rig.AzureBackend("app.tfstate") + "}\nresource \"azurerm_virtual_network\" \"app\" {}\n",
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	l.EditBlob("app.tfstate", func(b *standin.Blob) { b.Data = []byte(`{"version":4,"serial":1,"lineage":"a","resources":[]}`) })
	r.env = slices.Concat(l.Env(standin.Responder, ca), r.server.Env(), []string{"HOME=" + home, "TMPDIR=" + temp})
	return r
}

func (r *responder) run(args ...string) (stdout, stderr string) {
	r.t.Helper()
	var out, errs strings.Builder
	app := cli.App{In: strings.NewReader(r.stdin), Out: &out, Err: &errs, Env: r.env, Now: time.Now}
	app.Run(r.t.Context(), args)
	if all := out.String() + errs.String(); strings.Contains(all, "hunter2") || strings.Contains(all, ciserver.Token) || strings.Contains(all, "storage-secret") {
		r.t.Errorf("%v printed a secret:\n%s", args, all)
	}
	return out.String(), errs.String()
}

func (r *responder) diagnose(args ...string) (d model.Diagnosis) {
	r.t.Helper()
	if stdout, stderr := r.run(append([]string{"diagnose", "--json"}, args...)...); json.Unmarshal([]byte(stdout), &d) != nil {
		r.t.Fatalf("%v gave no diagnosis:\n%s%s", args, stdout, stderr)
	}
	return d
}

func logsUsed(d model.Diagnosis) int {
	return len(slices.DeleteFunc(d.Used, func(f model.File) bool { return f.Role != string(model.SourceLog) }))
}

func TestARunHasOneCaseWhichItsURLAndLastFind(t *testing.T) {
	r := newResponder(t, ciserver.Run{Jobs: []ciserver.Job{{Name: "lint", Log: "ok\n"}, {Name: "deploy", Log: failedJob, Failed: true}}})
	url := r.server.URL(model.GitHubActions)
	if _, stderr := r.run("diagnose", "last"); !strings.Contains(stderr, "no case yet") {
		t.Errorf("before any case: %s", stderr)
	}
	first := r.diagnose(url, "--quick")
	if first.Context.RunURL != url || first.Context.ApplyIn != model.ApplyInCI || logsUsed(first) != 1 {
		t.Errorf("got %+v", first)
	}
	r.run("attest", url, "cause-fixed", "--reason", "fixed")
	r.diagnose("last", "--apply-in", "here")

	r.server.Change(func(run *ciserver.Run) { run.Jobs = append(run.Jobs, ciserver.Job{Name: "deploy", Running: true}) })
	if stdout, stderr := r.run("diagnose", "last", "--collect", "--quick"); stdout != "" || !strings.Contains(stderr, "still going") {
		t.Errorf("during a retry:\n%s%s", stdout, stderr)
	}
	r.server.Change(func(run *ciserver.Run) {
		run.Jobs[2] = ciserver.Job{Name: "deploy", Log: "retry\n" + failedJob, Failed: true}
	})
	again := r.diagnose(url+"/attempts/2", "--quick")
	if again.Case != first.Case || len(again.Statements) != 1 || again.Context.ApplyIn != model.ApplyHere {
		t.Errorf("the case is %s, was %s; statements %+v, context %+v", again.Case, first.Case, again.Statements, again.Context)
	}
	if stdout, _ := r.run("cases"); strings.Count(stdout, "\n") != 2 || !strings.Contains(stdout, first.Case+" (last)") || !strings.Contains(stdout, url) {
		t.Errorf("cases:\n%s", stdout)
	}
	if stdout, _ := r.run("__complete", "verify", ""); !strings.Contains(stdout, first.Case+"\t") || !strings.Contains(stdout, "last\t") {
		t.Errorf("completion:\n%s", stdout)
	}
}

func TestALostLogIsAGapAndAForkIsNotPlanned(t *testing.T) {
	r := newResponder(t, ciserver.Run{Fork: true, Jobs: []ciserver.Job{{Name: "deploy", Expired: true, Failed: true}, {Name: "deploy", Log: failedJob, Failed: true}}})
	program := filepath.Join(t.TempDir(), "terraform")
	if err := os.WriteFile(program, []byte("#!/bin/sh\necho '{\"terraform_version\": \"1.15.5\"}'\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	d := r.diagnose(r.server.URL(model.GitLab), "--binary", program)
	lost := slices.ContainsFunc(d.Gaps, func(g model.Gap) bool { return g.Damaged && strings.Contains(g.Cause, "expired") })
	fork := slices.ContainsFunc(d.Needs, func(g model.Gap) bool { return slices.Contains(g.Command, "--allow-exec") })
	if !lost || !fork || d.SafeToRerun {
		t.Errorf("gaps %+v\nneeds %+v", d.Gaps, d.Needs)
	}
}

func TestALogFromStandardInput(t *testing.T) {
	r := newResponder(t, ciserver.Run{})
	r.stdin = failedJob
	if d := r.diagnose("--log", "-", "--quick"); logsUsed(d) != 1 || d.Context.FailedAddress != "azurerm_virtual_network.app" || !d.Context.FailedAt.IsZero() {
		t.Errorf("got %+v", d.Context)
	}
	r.stdin = "not a log\n"
	if _, stderr := r.run("diagnose", "--log", "-"); !strings.Contains(stderr, "reading the log standard-input") {
		t.Errorf("got %s", stderr)
	}
}
