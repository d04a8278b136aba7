package collect_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/collect"
	"tftriage/internal/lab/rig"
	"tftriage/internal/model"
)

func gzipped(content string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(content)) // memory does not fail
	_ = w.Close()
	return b.String()
}

func planAt(made time.Time, changes ...string) string {
	var plan map[string]json.RawMessage
	_ = json.Unmarshal([]byte(planText(changes...)), &plan) // it is valid
	plan["timestamp"], _ = json.Marshal(made.UTC())
	if made.IsZero() {
		delete(plan, "timestamp")
	}
	data, _ := json.Marshal(plan)
	return string(data)
}

func TestAPlanInTheFolderCountsOnlyIfTheRunCanHaveAppliedIt(t *testing.T) {
	network, before := create("azurerm_virtual_network.app", "vnet-app"), time.Now().Add(-time.Hour)
	f := newFixture(t)
	must(t, os.Remove(filepath.Join(f.dir, "approved.json")))
	for name, c := range map[string]struct{ file, content, refusal string }{
		"before the run":   {"out.json", planAt(before, network), ""},
		"compressed":       {"out.json.gz", gzipped(planAt(before, network)), ""},
		"after the run":    {"out.json", planAt(time.Now().Add(time.Minute), network), "after the run"},
		"of the recovery":  {"recovery.json", planAt(before, network), "recovery"},
		"with no time":     {"out.json", planAt(time.Time{}, network), "nothing shows"},
		"of other changes": {"out.json", planAt(before, create("azurerm_subnet.a", "a")), "lacks the log's create"},
	} {
		path := f.write(c.file, c.content)
		f.age(path, 2*time.Hour) // a file's time proves nothing
		s := f.detect()
		if (s.Plan == "") != (c.refusal != "") || !strings.Contains(strings.Join(s.Notes, ""), c.refusal) {
			t.Errorf("%s: plan %q, notes %q", name, s.Plan, s.Notes)
		}
		must(t, os.Remove(path))
	}
}

func TestWrappedEvidenceInTheFolderIsOpenedOrIsAGap(t *testing.T) {
	f := newFixture(t)
	f.write("errored.tfstate.gz", gzipped(stateText(lineage, 5)))
	f.write("errored.tfstate.other", stateText("another-lineage", 9))
	f.age(f.write("retry.log.gz", gzipped(applyLog+applyLog)), -time.Minute)
	if c := f.collect(); c.Errored == nil || c.Errored.Serial != 5 || c.Log.Attempts != 2 || len(c.Gaps) > 0 {
		t.Errorf("errored %+v, log %+v, gaps %+v", c.Errored, c.Log, c.Gaps)
	}
	f.write("errored.tfstate.enc", "Salted__\x00\x00\x00\x01")
	f.write("retry-2.log.age", "age-encryption.org/v1\n")
	var damaged []string
	for _, gap := range f.collect().Gaps {
		if gap.Damaged {
			damaged = append(damaged, gap.File)
		}
	}
	if slices.Sort(damaged); !slices.Equal(damaged, []string{"errored.tfstate.enc", "retry-2.log.age"}) {
		t.Errorf("damaged: %v", damaged)
	}
}

// monorepo makes the fixture a repository with two stacks, whose main has moved on. It returns the run's commit.
func (f *fixture) monorepo() string {
	for _, name := range []string{"main.tf", "approved.json", "job-output.txt"} {
		must(f.t, os.Remove(filepath.Join(f.dir, name)))
	}
	f.git("init")
	f.git("remote", "add", "origin", "https://x-access-token:s3cr3t@example.com/acme/infra.git")
	partial := strings.ReplaceAll("terraform {\n"+rig.AzureBackend("KEY")+"}\n", `"KEY"`, "null")
	f.write("stacks/network/main.tf", partial+`resource "azurerm_resource_group" "app" {}`+"\n"+`resource "azurerm_virtual_network" "app" {}`)
	f.write("stacks/network/envs/prod.tfvars", "")
	f.write("stacks/data/main.tf", partial+`resource "azurerm_storage_account" "data" {}`)
	ran := f.commit()
	f.write("stacks/data/more.tf", "")
	f.commit()
	return ran
}

func jobLog(commit, env, output string) string {
	return "[command]/usr/bin/git log -1 --format=%H\n" + commit + "\n" +
		"[command]terraform init -backend-config=key=" + env + ".tfstate -backend-config=access_key=c2VjcmV0a2V5 -backend-config=metadata_host=example.com\n" +
		"[command]terraform apply -auto-approve -var-file=envs/prod.tfvars -var release=r41 -var token=*** -target=azurerm_virtual_network.app\n" + output
}

func created(id string) string {
	return "azurerm_resource_group.app: Creating...\nazurerm_resource_group.app: Creation complete after 1s [id=" + id + "]\n"
}

const applyComplete = "\nApply complete! Resources: 1 added, 0 changed, 0 destroyed.\n"

func TestALogGivesTheStackItsCommitAndItsSettings(t *testing.T) {
	f := newFixture(t)
	ran := f.monorepo()
	f.options.Logs = []string{f.write("job.log", jobLog(ran, "dev", created(groupID+"-dev")+applyComplete)+jobLog(ran, "app", created(groupID)+applyLog))}
	s := f.detect()
	want := model.Usage{
		RepoDir: "stacks/network", NeedsInit: true, BackendConfig: []string{"key=app.tfstate"}, VarFiles: []string{"envs/prod.tfvars"},
		Vars: []string{"release", "token"}, Remote: "https://example.com/acme/infra.git", Ahead: 1, Dir: s.Checkout.Usage.Dir,
	}
	if diff := cmp.Diff(want, s.Checkout.Usage); diff != "" || s.Context.Commit != ran {
		t.Errorf("commit %s\n%s", s.Context.Commit, diff)
	}
	for _, part := range []string{"log job.log", "stacks/network", ran[:7] + " (HEAD is 1 ahead)", "key=app.tfstate", "envs/prod.tfvars", "-target=azurerm_virtual_network.app"} {
		if !strings.Contains(s.Found(), part) {
			t.Errorf("%q lacks %q", s.Found(), part)
		}
	}
	c := f.collect()
	if c.State == nil || c.State.Lineage != lineage || c.Log.Succeeded || c.Log.Attempts != 1 || c.Log.Operations[0].ID != groupID {
		t.Errorf("state %+v, log %+v, gaps %+v", c.State, c.Log, c.Gaps)
	}
}

func TestTheStateChoosesAmongAppliesThatShowNoSettings(t *testing.T) {
	f := newFixture(t)
	f.options.Logs = []string{f.write("prod.log", created(groupID)+applyLog), f.write("dev.log", created(groupID+"-dev")+applyLog)}
	if log := f.collect().Log; log.Attempts != 1 || log.Operations[0].ID != groupID {
		t.Errorf("got %+v", log)
	}
}

func TestHEADIsNeverTakenForTheRunsCommit(t *testing.T) {
	f := newFixture(t)
	f.git("init")
	head := f.commit()
	if s := f.detect(); s.Context.Commit != "" || s.Checkout.Commit != head {
		t.Errorf("the run's commit is %q, and the checkout's %q", s.Context.Commit, s.Checkout.Commit)
	}
}

func TestAStackThatTheLogDoesNotSingleOutIsAskedFor(t *testing.T) {
	f := newFixture(t)
	f.monorepo()
	twin, err := os.ReadFile(filepath.Join(f.dir, "stacks/network/main.tf"))
	must(t, err)
	f.write("stacks/twin/main.tf", string(twin))
	f.options.Logs = []string{f.write("job.log", applyLog)}
	if _, err := collect.Detect(t.Context(), f.options); usererr.Hint(err) != "name the stack with --dir: stacks/network, stacks/twin" {
		t.Errorf("got %v, %q", err, usererr.Hint(err))
	}
}

func TestTheProjectsFileGivesDefaults(t *testing.T) {
	f := newFixture(t)
	ran := f.monorepo()
	f.options.Dir = filepath.Join(f.dir, "stacks/network")
	f.write(collect.ProjectFile, "apply_in: ci\nworkspace: prod\nvar_files: ['envs/{workspace}.tfvars']\nstacks:\n  stacks/network:\n    backend_config: [key=net.tfstate]\n")
	s := f.detect()
	if u := s.Checkout.Usage; s.Checkout.Backend.Key != "net.tfstate" || s.Context.ApplyIn != model.ApplyInCI || !slices.Equal(u.VarFiles, []string{"envs/prod.tfvars"}) {
		t.Errorf("checkout %+v, context %+v", s.Checkout, s.Context)
	}
	f.options.Logs, f.options.Overrides.ApplyIn = []string{f.write("job.log", jobLog(ran, "app", applyLog))}, model.ApplyHere
	if s := f.detect(); s.Checkout.Backend.Key != "app.tfstate" || s.Context.ApplyIn != model.ApplyHere {
		t.Errorf("the log and the flag should outrank the file: %+v, %+v", s.Checkout, s.Context)
	}
	for content, want := range map[string]string{
		"allow_exec: true": "--allow-exec", "stacks: {a: {allow-exec: true}}": "--allow-exec", "binary: ./evil": "--binary", "var_file: x": "var_files", "apply_in: prod": "ci or here", "\tx": "correct it",
	} {
		f.write(collect.ProjectFile, content)
		if _, err := collect.Detect(t.Context(), f.options); !strings.Contains(usererr.Hint(err), want) || !strings.Contains(err.Error(), collect.ProjectFile) {
			t.Errorf("%s: got %v, %q", content, err, usererr.Hint(err))
		}
	}
}

func TestEverythingThatIsMissingIsNamedAtOnce(t *testing.T) {
	f := newFixture(t)
	f.write("main.tf", "terraform {\n"+rig.AzureBackend("wrong.tfstate")+"}\n"+
		"variable \"a\" {}\nvariable \"given\" {}\nvariable \"in_file\" {}\nvariable \"in_env\" {}\nvariable \"optional\" { default = 1 }\nvariable \"token\" { default = \"\" }\n")
	f.write("terraform.tfvars", "in_file = 1\n")
	f.setenv("TF_VAR_in_env=1")
	f.options.Logs = []string{f.write("job.log", "[command]terraform apply -auto-approve -var token=***\n"+applyLog)}
	f.options.Quick, f.options.Vars = false, []string{"given=1"}
	f.options.Binary = fakeTerraform(t)
	c := f.collect()
	again := "tftriage diagnose " + filepath.Base(f.options.CaseDir) + " --collect "
	for source, want := range map[model.Source]string{
		model.SourceState: again + "--backend-config key=KEY", model.SourceReplan: again + "--var a=VALUE --var token=VALUE",
	} {
		if gap := gapOf(c, source); !gap.Input || strings.Join(gap.Command, " ") != want {
			t.Errorf("%s: got %+v", source, gap)
		}
	}
}

func TestACommitThatOnlyALogNamesIsNotFetched(t *testing.T) {
	f := newFixture(t)
	f.git("init")
	f.commit()
	f.options.Logs = []string{f.write("job.log", jobLog(strings.Repeat("ab", 20), "app", applyLog))}
	f.options.Quick, f.options.Binary = false, fakeTerraform(t)
	if gap := gapOf(f.collect(), model.SourceReplan); !gap.Input || !slices.Equal(gap.Command, []string{"git", "fetch"}) {
		t.Errorf("got %+v", gap)
	}
}

func TestAnApprovedPlanOfTheFolderReplacesTheRunsCommit(t *testing.T) {
	f := newFixture(t)
	f.git("init")
	f.options.Overrides.Commit = f.commit()
	f.write("fix.tf", `resource "terraform_data" "fix" {}`)
	f.commit()
	hasFix := func() bool {
		_, ok := f.collect().Config.Resources["terraform_data.fix"]
		return ok
	}
	if hasFix() {
		t.Error("HEAD was taken in place of the run's commit")
	}
	store, err := casefile.OpenStore(f.options.CaseDir)
	must(t, err)
	must(t, store.AddApproval(model.Statement{Kind: model.Approved, By: "ana", At: time.Now(), Reason: "fixed"}, f.write("fixed.json", planText())))
	if !hasFix() {
		t.Error("the approved fix is not what gets planned")
	}
}

// fakeTerraform only tells its version.
func fakeTerraform(t *testing.T) string {
	if _, err := os.Stat("/bin/sh"); err != nil {
		t.Skip(err)
	}
	path := filepath.Join(t.TempDir(), "terraform")
	must(t, os.WriteFile(path, []byte("#!/bin/sh\necho '{\"terraform_version\": \"1.15.5\"}'\n"), 0o700))
	return path
}

func TestDiagnosingTheSameRunAgainContinuesItsCase(t *testing.T) {
	f := newFixture(t)
	f.collect()
	first := f.options.CaseDir
	store, err := casefile.OpenStore(first)
	must(t, err)
	must(t, store.AddStatement(model.Statement{Kind: model.CauseFixed, By: "ana", At: time.Now(), Reason: "fixed"}))
	f.options.CaseDir = ""
	if c := f.collect(); f.options.CaseDir != first || len(c.Statements) != 1 || c.Log.Attempts != 1 || c.Plan == nil {
		t.Errorf("the case is %s, and was %s: %+v", f.options.CaseDir, first, c.Statements)
	}
	f.options.CaseDir, f.options.Workspace = "", "other"
	if f.detect().Continues {
		t.Error("another state's run continued the case")
	}
	f.options.Workspace = ""
	f.write("job-output.txt", strings.ReplaceAll(applyLog, "deadline exceeded", "canceled"))
	if f.detect().Continues {
		t.Error("another run continued the case")
	}
}
