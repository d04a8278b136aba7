//go:build unix

package triage_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"tftriage/internal/base/shell"
	"tftriage/internal/lab/rig"
	"tftriage/internal/model"
	"tftriage/internal/triage"
	"tftriage/runbooks"
)

// awkward has what each shell would act on: quotes of every kind, spaces, $, a backslash, a backtick and a glob.
var awkward = thing{address: "module.m[\"a.b\"].azurerm_managed_disk.d[\"it's ‘a’ $(x) `y` \\\\ *;\"]", armType: disk.armType, name: "disk(1)&x"}

// description is what a pull request's description holds in these tests.
const description = "# A \"record\"\n\nIt's `a[\\\"k\\\"]` $HOME é"

// echoProgram logs its name and arguments, and prints something that passes for a state.
// The two ends of a pipe run at once, so each call has a file of its own.
const echoProgram = `#!/bin/sh
{ printf '%s' "${0##*/}"; printf '\037%s' "$@"; } >"$(mktemp "$ECHO_LOG.XXXXXX")"
case " $* " in *" pull "*) echo '{"lineage": "` + lineage + `"}' ;; esac
`

// everyKindOfCommand returns the commands of many incidents' steps, those inside the steps' sentences, and the runbooks'.
func everyKindOfCommand(t *testing.T, kind shell.Kind) (all []string) {
	t.Helper()
	remote := func(url string) func(builder) {
		return func(b builder) { b.Collection.Checkout.Usage.Remote = url }
	}
	cases := []builder{
		taintedAt(awkward).cloned().inWorkspace("prod eu"),
		taintedAt(awkward).cloned().edit(func(b builder) {
			b.Context.Tool, b.Plan.Saved.Targets = "terragrunt", []string{string(awkward.address)}
		}),
		newCase().wants(awkward).fails(awkward, model.Create, model.CauseAlreadyExists, model.NotSent).holds(awkward, "Succeeded"),
		newCase().wants(awkward).fails(awkward, model.Create, model.CauseProvisioningFailed, model.Accepted).runWrites(awkward, model.EventAccepted, model.EventFailed).holds(awkward, "Failed").cloned(),
		mixedIncident().cloned().appliedInCI(),
		provenOrphan().cloned().appliedInCI().edit(remote("https://dev.azure.com/acme/p/_git/infra")),
		provenOrphan().cloned().appliedInCI().edit(remote("git@gitlab.com:acme/infra.git")),
		provenOrphan().edit(func(b builder) { b.Errored = &model.State{Stamp: model.Stamp{Lineage: lineage, Serial: 6}} }),
		provenOrphan().edit(func(b builder) { b.Files = []model.File{{Role: model.RoleEncryptedPlan}} }),
		conflict().killed().edit(func(b builder) { b.Plan.Saved.Backend.Type, b.Lock.ID = "pg", "4711" }),
		conflict().edit(func(b builder) {
			b.State, b.Lock, b.Activity, b.Reality = nil, nil, nil, nil
			b.Plan.Saved.Backend = model.Backend{Type: "azurerm", Account: "st", Container: "tf", Key: "shop.tfstate"}
		}),
		hurt().cloned().edit(func(b builder) { b.Collection.Checkout.RevertPaths = []string{"stacks/shop/a b.tf"} }),
	}
	inSentence, inRunbook := regexp.MustCompile("`((?:tftriage|git|az|& \\{) .*?)`(?:\\.| first| afterwards)"), regexp.MustCompile("(?s)```(?:sh|powershell)\n(.*?)\n *```+\n")
	for _, b := range cases {
		b.Name, b.Shell = "my case", kind
		for _, step := range triage.Analyse(b.Case).Steps {
			if step.Command != "" && step.Action != "remove_imports" {
				all = append(all, step.Command)
			}
			for _, m := range inSentence.FindAllStringSubmatch(step.Text, -1) {
				all = append(all, m[1])
			}
		}
	}
	for _, name := range runbooks.Names() {
		text, err := runbooks.Render(name, triage.Analyse(cases[2].Case))
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range inRunbook.FindAllStringSubmatch(text, -1) {
			all = append(all, m[1])
		}
	}
	return all
}

// argumentsIn runs commands in a shell whose programs only echo, and returns what each program was given.
func argumentsIn(t *testing.T, commands []string, program string, args ...string) [][]string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{"script.ps1": strings.Join(commands, "\n"), "my case/x": "", "stacks/shop/tftriage-recovery/description.md": description}
	for _, name := range []string{"terraform", "terragrunt", "tftriage", "az", "git", "gh", "glab", "psql"} {
		files["bin/"+name] = echoProgram
	}
	writeAll(t, dir, files)
	cmd := exec.Command(program, append(args, "script.ps1")...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + dir + "/bin:/usr/bin:/bin", "HOME=" + dir, "ECHO_LOG=" + dir + "/log", "PG_CONN_STR=host=db user=tf",
		"LANG=C.UTF-8", "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"}
	if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
		t.Fatalf("%s: %v\n%s", program, err, out)
	}
	if backup, _ := os.ReadFile(dir + "/backup.tfstate"); !strings.HasPrefix(string(backup), `{"lineage"`) {
		t.Errorf("%s saved the state as %q", program, backup)
	}
	logs, _ := filepath.Glob(dir + "/log.*")
	var calls [][]string
	for _, log := range logs {
		call, _ := os.ReadFile(log)
		calls = append(calls, strings.Split(strings.ReplaceAll(string(call), dir, "HERE"), "\x1f"))
	}
	return calls
}

func writeAll(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEveryShellPassesTheSameArguments(t *testing.T) {
	t.Parallel()
	inBash := argumentsIn(t, everyKindOfCommand(t, shell.POSIX), "bash", "-e")
	given := slices.Concat(inBash...)
	for _, want := range []string{
		string(awkward.address), "-target=" + string(awkward.address), awkward.id(), "prod eu", "-out=recovery.tfplan", "-out=HERE/stacks/shop/recovery.tfplan",
		description, "@stacks/shop/tftriage-recovery/description.md", "--body-file", "host=db user=tf", "-", ":(top,literal)stacks/shop/a b.tf", "30d", "push",
	} {
		if !slices.Contains(given, want) {
			t.Errorf("no program got the argument %q", want)
		}
	}
	pwsh, err := rig.Current().Find("pwsh")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	commands := everyKindOfCommand(t, shell.PowerShell)
	inPowerShell := argumentsIn(t, slices.Concat(
		[]string{"$ErrorActionPreference = 'Stop'; $PSNativeCommandArgumentPassing = 'Standard'"}, commands,
		[]string{"$PSNativeCommandArgumentPassing = 'Legacy'"}, commands,
	), pwsh, "-NoProfile", "-NonInteractive", "-File")
	sorted := cmpopts.SortSlices(func(x, y []string) bool { return slices.Compare(x, y) < 0 })
	if diff := cmp.Diff(slices.Concat(inBash, inBash), inPowerShell, sorted); diff != "" {
		t.Errorf("(-bash, twice +pwsh, standard and legacy):\n%s", diff)
	}
}

// scriptPrograms answer the recovery script's reads from the environment, and log everything else as a write.
const scriptPrograms = `#!/bin/sh
case "$*" in
"state pull") printf '{\n  "serial": %s,\n  "lineage": "%s"\n}\n' "$SERIAL" "$LINEAGE" ;;
*tftriage_lock_test) [ -z "$LOCK" ] || { echo "Error acquiring the state lock ID: $LOCK" >&2; exit 1; } ;;
*provisioningState*) echo "$WORD" ;;
*"--query etag"*) echo "$ETAG" ;;
*) echo "write: ${0##*/} $1 $2" ;;
esac
`

func TestTheRecoveryScriptWritesOnlyIfNothingHasChanged(t *testing.T) {
	t.Parallel()
	b := mixedIncident().killed().states(model.JobDead, "lock-1")
	for i, res := range b.Reality.Resources {
		if res.ID == failedIP.id() {
			b.Reality.Resources[i].Body = `{"etag":"W/\"1\"",` + res.Body[1:]
		}
	}
	b.Shell = shell.PowerShell
	dir := t.TempDir()
	writeAll(t, dir, map[string]string{
		"terraform": scriptPrograms, "az": scriptPrograms, "recover.sh": stepWith(t, triage.Analyse(b.cloned().appliedInCI().Case), "open_pull_request").Script,
	})
	asDiagnosed := []string{"PATH=" + dir + ":/usr/bin:/bin", "SERIAL=4", "LINEAGE=" + lineage, "LOCK=lock-1", "WORD=Failed", `ETAG=W/"1"`}
	for _, change := range []string{"NOTHING=", "SERIAL=5", "SERIAL=14", "LINEAGE=" + otherRun, "LOCK=", "LOCK=lock-2", "WORD=Succeeded", `ETAG=W/"2"`} {
		cmd := exec.Command("sh", dir+"/recover.sh")
		cmd.Env = append(slices.Clone(asDiagnosed), change)
		out, err := cmd.CombinedOutput()
		if change == "NOTHING=" {
			if want := "write: terraform force-unlock -force\nwrite: az resource delete\n"; err != nil || string(out) != want {
				t.Errorf("as diagnosed: %v\n%s", err, out)
			}
		} else if err == nil || strings.Contains(string(out), "write:") || !strings.Contains(string(out), "changed nothing") {
			t.Errorf("with %s: %v\n%s", change, err, out)
		}
	}
}
