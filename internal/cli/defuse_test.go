package cli

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/demo"
)

func TestNoCommandPrintsARunnersCommand(t *testing.T) {
	t.Parallel()
	const marker = "##vso[task.complete]"
	dir := filepath.Join(t.TempDir(), "case "+marker)
	folder, err := fs.Sub(demo.Incidents, "incidents/foreign-owner")
	if err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(dir, folder); err != nil {
		t.Fatal(err)
	}
	const log = "azurerm_resource_group.a: Creating...\n\nError: creating it: bad value " + marker + "\n\n  with azurerm_resource_group.a,\n"
	for _, args := range [][]string{
		{"explain", "-"}, {"explain", "-", "--json"}, {"diagnose", dir, "--json"}, {"report", dir}, {"report", dir, "--html"},
		{"runbook", "escalate", dir}, {"verify", dir + "-missing"}, {"check", dir, "--plan", marker}, {"imports", dir + "-missing"}, {"--" + marker},
	} {
		run := func(env ...string) (stdout, both string) {
			var out, errs strings.Builder
			app := App{In: strings.NewReader(log), Out: &out, Err: &errs, Env: append(env, "AGENT_TEMPDIRECTORY="+t.TempDir()), Now: time.Now}
			app.Run(t.Context(), args)
			return out.String(), out.String() + errs.String()
		}
		if _, both := run(); !strings.Contains(both, marker) {
			t.Errorf("%q does not print the marker on a workstation, so it tests nothing:\n%s", args, both)
		}
		stdout, both := run("TF_BUILD=True")
		if strings.Contains(both, marker) || slices.Contains(args, "--json") && !json.Valid([]byte(stdout)) {
			t.Errorf("%q printed the marker, or JSON that is not valid:\n%s", args, both)
		}
		if args[0] == "diagnose" && !strings.Contains(both, "\n##vso[task.logissue type=error;]") {
			t.Errorf("tftriage's own annotation is lost:\n%s", both)
		}
	}
}
