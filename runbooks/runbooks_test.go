package runbooks

import (
	"bytes"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"tftriage/internal/base/shell"
	"tftriage/internal/catalog/cause"
	"tftriage/internal/model"
	"tftriage/internal/triage/recovery"
)

func render(t *testing.T, name string, d *model.Diagnosis) string {
	t.Helper()
	text, err := Render(name, d)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestNamesAreTheFiles(t *testing.T) {
	onDisk, _ := fs.Glob(files, "*.md")
	var want []string
	for _, name := range Names() {
		want = append(want, name+".md")
	}
	if slices.Sort(want); !slices.Equal(onDisk, want) {
		t.Errorf("the files are %v, the names %v", onDisk, want)
	}
	for _, c := range append(cause.All(), model.CauseUnknown) {
		if _, ok := Find(cause.Of(c).Runbook); !ok {
			t.Errorf("%s points to no runbook", c)
		}
	}
	if _, err := Render("../go.mod", nil); err == nil {
		t.Error("an unknown name was rendered")
	}
}

func TestEachRunbookKeepsTheRules(t *testing.T) {
	surgery := regexp.MustCompile(`state (rm|mv|push)`)
	for _, name := range Names() {
		text := render(t, name, nil)
		if at := surgery.FindStringIndex(text); at != nil {
			for _, first := range []string{"state pull > backup.tfstate", "grep -q lineage", "second person"} {
				if !strings.Contains(text[:at[0]], first) {
					t.Errorf("%s changes the state before %q", name, first)
				}
			}
		}
		if strings.Contains(text, "-target") && !strings.Contains(text, "a full plan must follow") {
			t.Errorf("%s has -target without the full plan", name)
		}
		if before, _, applies := strings.Cut(text, "terraform apply"); applies && !strings.Contains(before, "tftriage check CASE") {
			t.Errorf("%s applies a plan that was not checked", name)
		}
		for _, m := range regexp.MustCompile("`tftriage runbook ([^`]+)`").FindAllStringSubmatch(text, -1) {
			if _, ok := Find(m[1]); !ok {
				t.Errorf("%s points to %s, which does not exist", name, m[1])
			}
		}
	}
}

func TestValuesAreFilledIn(t *testing.T) {
	const id = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/publicIPAddresses/ip"
	d := &model.Diagnosis{
		Case: "my case", Verdict: model.VerdictRollback,
		Context: model.Context{Tool: "tofu", Workspace: "prod", BackendKey: "app.tfstate"},
		Usage:   model.Usage{Dir: "stacks/app", VarFiles: []string{"prod.tfvars"}},
		Rows: []model.Row{
			{Slot: model.Slot{Address: `azurerm_public_ip.a["x"]`}, Reality: model.RealityFailed, AzureID: id},
			{Slot: model.Slot{Address: "azurerm_public_ip.old"}, Reality: model.RealityFailed, AzureID: id + "-old", State: model.Present},
		},
		Steps: []model.Step{
			{Action: string(recovery.Unlock), Command: "tofu init &&\ntofu force-unlock 12-ab"},
			{Action: string(recovery.DeleteFailed), Command: "az resource delete --ids " + id},
		},
	}
	d.Plan = d.Steps
	for name, wants := range map[string][]string{
		"stale-lock": {"   tofu init &&\n   tofu force-unlock 12-ab\n", "attest 'my case' job-dead"},
		"rerun":      {"tofu -chdir=stacks/app plan -var-file=prod.tfvars -out=recovery.tfplan", "--plan stacks/app/recovery.tfplan"},
		// The diagnosis does not say to untaint, so that command keeps its placeholder.
		"recorded-pipeline-failed": {"untaint ADDRESS\n"},
		For(d):                     {"az resource delete --ids " + id + "\n   ```"},
	} {
		for _, want := range wants {
			if text := render(t, name, d); !strings.Contains(text, want) {
				t.Errorf("%s lacks %q:\n%s", name, want, text)
			}
		}
	}
}

func TestCommandsAreWrittenForTheShell(t *testing.T) {
	d := &model.Diagnosis{Shell: shell.PowerShell}
	for _, name := range Names() {
		if text := render(t, name, d); strings.Contains(text, "```sh") || strings.Contains(text, "&&") || strings.Contains(text, " -out=") {
			t.Errorf("%s has a line that PowerShell misreads:\n%s", name, text)
		}
	}
}

func TestValuesStayText(t *testing.T) {
	const nasty = "x'; $(boom) `|\n```\n<script>\x1b[2J"
	d := &model.Diagnosis{
		Case:    nasty,
		Context: model.Context{Tool: nasty, Commit: nasty, Workspace: nasty, BackendKey: nasty},
		Imports: []model.Import{{To: nasty, ID: nasty}},
		Gaps:    []model.Gap{{File: nasty, Cause: nasty}},
		Rows: []model.Row{{
			Slot: model.Slot{Address: nasty}, Finding: nasty, AzureID: nasty, Impact: []string{nasty}, DataLost: true, Tainted: true,
			Class: model.ClassAmbiguousOwner, BreakPoint: model.BreakRefused, Reality: model.RealityHealthy,
			Failure: &model.Failure{Cause: model.CauseQuota, Subject: nasty},
		}},
	}
	markdown := goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithRendererOptions(html.WithUnsafe()))
	for _, name := range Names() {
		text := render(t, name, d)
		var got, plain bytes.Buffer
		if markdown.Convert([]byte(text), &got) != nil || markdown.Convert([]byte(render(t, name, nil)), &plain) != nil {
			t.Fatal("the Markdown does not parse")
		}
		if strings.Contains(got.String(), "<script>") || strings.Contains(text, "\x1b") {
			t.Errorf("%s lets markup through:\n%s", name, text)
		}
		if strings.Count(got.String(), "<pre>") != strings.Count(plain.String(), "<pre>") {
			t.Errorf("a value changes the code blocks of %s:\n%s", name, text)
		}
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)\n *```+\n").FindAllStringSubmatch(text, -1) {
			if unquoted := regexp.MustCompile(`'[^']*'|"'"`).ReplaceAllString(block[1], ""); strings.Contains(unquoted, "boom") {
				t.Errorf("%s leaves a value unquoted: %s", name, block[1])
			}
		}
	}
}
