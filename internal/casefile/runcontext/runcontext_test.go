package runcontext

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

var want = model.Context{
	PipelineRun: "0042", Commit: "0012e45", TerraformVersion: "1.10", BackendKey: "app.tfstate",
	StartedAt: time.Date(2026, 3, 14, 9, 26, 0, 0, time.UTC), FailedAddress: `azurerm_subnet.a["web"]`,
}

var spellings = map[string]string{
	"bare numbers": `pipeline_run: 0042
commit: 0012e45
terraform_version: 1.10
backend_key: app.tfstate # the blob
started_at_utc: 2026-03-14T09:26:00Z
failed_address: azurerm_subnet.a["web"]
workspace: <name>
notes: anything`,
	"JSON": `{"pipelineRun": "0042", "CommitSHA": "0012E45", "terraformVersion": "v1.10", "backendKey": "app.tfstate",
	"startedAt": 1773480360, "failedAddress": "azurerm_subnet.a[\"web\"]", "failedAt": null}`,
	"nested": `---
pipeline: {run: "0042"}
git: {commit: "0012e45"}
terraform: {version: "1.10"}
backend: {key: app.tfstate}
window:
  start: 2026-03-14 10:26 +01:00
failed:
  address: azurerm_subnet.a["web"]
`,
	"typed": "Pipeline run:0042\r\n\tCommit: “0012e45”\r\nterraform-version:\t1.10\r\n backend key: 'app.tfstate'\r\n" +
		"Started at (UTC): 14 Mar 2026 09:26\r\nfailed_address: \"azurerm_subnet.a[\"web\"]\"\r\n",
	"shell": `export PIPELINE_RUN=0042
COMMIT=0012e45
TF_VERSION="1.10"
BACKEND_KEY=app.tfstate
STARTED_AT_UTC=2026-03-14T09:26:00Z
FAILED_ADDRESS='azurerm_subnet.a["web"]'`,
}

func TestSpellings(t *testing.T) {
	for name, text := range spellings {
		got, err := Parse(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestRefusalsKeepTheOtherValues(t *testing.T) {
	for line, message := range map[string]string{
		"started_at_utc: 03/04/2026 10:00":                                  "started_at_utc on line 2 could have its day or its month first",
		"failed_at_utc: 2026-03-14 10:00 EST":                               "names a zone",
		"failed_at_utc: hunter2":                                            "is not a date",
		"failed_address: hunter2":                                           "not the address",
		"workspace: a\nworkspace: b":                                        "given again on line 3",
		`workspace: "hunter2`:                                               "line 2",
		"started_at_utc: 2026-03-14 10:00\nfailed_at_utc: 2026-03-14 09:00": "before started_at_utc",
	} {
		got, err := Parse("commit: abc\n" + line)
		if err == nil || !strings.Contains(err.Error(), message) || strings.Contains(err.Error(), "hunter2") || usererr.Hint(err) == "" {
			t.Errorf("%q: got %v, want %q", line, err, message)
		}
		if got.Commit != "abc" || !got.StartedAt.IsZero() {
			t.Errorf("%q: got %+v", line, got)
		}
	}
}

func TestVersionLineNamesTheTool(t *testing.T) {
	if got, _ := Parse("terraform_version: OpenTofu v1.11.5"); got.Tool != "tofu" || got.TerraformVersion != "1.11.5" {
		t.Errorf("got %+v", got)
	}
}

func TestMarshalRoundTrips(t *testing.T) {
	frozen := want
	frozen.Workspace, frozen.Serial, frozen.BreakGlass = "none", 7, "<see ticket>"
	frozen.Warnings, frozen.Origins = []string{"dirty: a\nb", "# c"}, map[string]string{"commit": "git"}
	for _, c := range []model.Context{frozen, {}} {
		got, err := Parse(string(Marshal(c)))
		if diff := cmp.Diff(c, got); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range spellings {
		f.Add(text)
	}
	f.Add("a: &a [*a, *a]\ncommit: *a")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := Parse(text)
		if err != nil || c.StartedAt.Year() > 9999 || c.StartedAt.Year() < 1 {
			return
		}
		if again, _ := Parse(string(Marshal(c))); !again.StartedAt.Equal(c.StartedAt) || again.Serial != c.Serial {
			t.Errorf("got %+v, then %+v", c, again)
		}
	})
}
