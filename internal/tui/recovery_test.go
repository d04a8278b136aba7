package tui

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"tftriage/internal/collect"
	"tftriage/internal/incident"
	"tftriage/internal/model"
)

func TestOneKeyRunsEachStepThatOnlyReads(t *testing.T) {
	t.Parallel()
	service := &fakeService{snapshot: constructed("")}
	stack := t.TempDir()
	service.snapshot.StackDir = stack
	service.snapshot.Diagnosis.Steps = []model.Step{
		{Kind: model.StepSuspend, Text: "Pause."}, {Kind: model.StepImport, Text: "Import.", File: "imports.tf"},
		{Kind: model.StepPlan, Text: "Plan."}, {Kind: model.StepCheck, Text: "Check.", File: "recovery.tfplan"},
		{Kind: model.StepApply, Text: "Apply."}, {Kind: model.StepVerify, Text: "Verify."},
	}
	sc := start(t, service, 80, 24).sees("Do this next")
	sc.press("d").sees("The rehearsal").press("enter").sees("Write the import blocks").press("enter").sees("Wrote", "Do this next")
	sc.press("d").sees("The check of your checkout", "cannot be applied").press("esc")
	if err := os.WriteFile(filepath.Join(stack, "recovery.tfplan"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	sc.press("d").sees("The check of the saved plan").press("2").sees("3 of 6 done").press("1", "d").sees("Step 5 is yours")

	service.change(func() { service.news = incident.News{Words: "pipeline holds the state lock."} })
	sc.sees("pipeline holds the state lock.")
	service.change(func() { service.news = incident.News{Move: incident.VerifyNow} })
	sc.sees("RECOVERED All agree.", "What was done").press("G").sees("on-call: Verified the recovery").lacks("DO NOT RETRY", "watching")
	sc.quit("q")
	want := []string{"write " + filepath.Join(stack, "imports.tf"), "check " + filepath.Join(stack, "recovery.tfplan") + " by on-call"}
	if diff := cmp.Diff(want, service.calls); diff != "" {
		t.Error(diff)
	}
}

func TestAChangeInTheStackCollectsAgainAndLeavesTheScreenAlone(t *testing.T) {
	t.Parallel()
	service := &fakeService{snapshot: constructed("")}
	service.collect = func(context.Context, []model.Source, func(collect.Progress)) error {
		service.change(func() { service.news = incident.News{} })
		service.edit(func(d *model.Diagnosis) { d.Headline = "DO NOT RETRY. The second look." })
		return nil
	}
	sc := start(t, service, 80, 24).sees("watching the lock").press("4", "W").sees("not watching")
	service.change(func() { service.news = incident.News{Move: incident.CollectAgain} })
	sc.lacks("second look").press("W").sees("The second look.", "[4 Timeline]")
}

func TestAnApprovalShowsTheDifferenceFirst(t *testing.T) {
	t.Parallel()
	service := &fakeService{snapshot: constructed("")}
	service.snapshot.Diagnosis.Steps = []model.Step{{Kind: model.StepPlan, Text: "Approve.", Records: model.Approved}}
	sc := start(t, service, 80, 24).sees("Do this next").press("d").sees("a approve this plan").press("a").sees("(•) A new plan is approved")
	sc.press("enter", "enter", "enter").write("policy").press("enter").sees("min_tls_version differs")
	service.change(func() { service.calls = append(service.calls, "seen") })
	sc.press("enter").sees("Recorded at").quit("q")
	if diff := cmp.Diff([]string{"seen", "attest approve scratch.json"}, service.calls); diff != "" {
		t.Error(diff)
	}
}

func TestMissingVariablesAreAskedForAndNeverShown(t *testing.T) {
	t.Parallel()
	service := &fakeService{snapshot: constructed("")}
	d := service.snapshot.Diagnosis
	d.Needs, d.Steps = []model.Gap{{Cause: "no value", Variables: []string{"api_token", "release"}}}, []model.Step{{Kind: model.StepCollect}}
	var given []string
	service.detect = func(c incident.Corrections) (incident.Detected, error) {
		given = c.Variables
		return incident.Detected{}, nil
	}
	sc := start(t, service, 80, 24).sees("needs this from you").press("d").write("hunter2").sees("api_token ****").press("enter")
	sc.sees("▸ release").lacks("hunter2").write("v=1").press("enter").sees("Collected at").quit("q")
	if diff := cmp.Diff([]string{"api_token=hunter2", "release=v=1"}, given); diff != "" {
		t.Error(diff)
	}
}

func TestViewers(t *testing.T) {
	t.Parallel()
	service := &fakeService{snapshot: constructed("")}
	row := service.snapshot.Diagnosis.Rows[0]
	log := &incident.LogView{Failures: []model.Failure{{Line: 7, Message: "the first"}, {Slot: row.Slot, Line: 412, Message: "the cited one"}}}
	for i := range 300 {
		log.Operations = append(log.Operations, model.Operation{Slot: model.Slot{Address: "azurerm_subnet.other"}, Line: 10 + 2*i})
	}
	service.views = incident.Views{Log: log, Imports: "import {\n  to = a.b\n}\n", Plan: &incident.PlanView{Changes: []incident.PlannedChange{
		{Slot: row.Slot, Action: model.Update, Importing: true, Diffs: []model.PropertyDiff{{Path: "sku", State: `"Basic"`, Config: `"Standard"`}}},
	}}}
	sc := start(t, service, 100, 24).sees("Do this next")
	sc.press("3", "L").sees("▸ 412 Error at module.net.azurerm_virtual_network.main: the cited one").lacks("the first")
	sc.press("1", "L").sees("▸ 7 Error: the first")
	sc.press("P").sees("import, then update module.net", `sku: "Basic" → "Standard"`)
	sc.press("I").sees("to = a.b").press("c").copied("import {\n  to = a.b\n}")
	sc.press("1", "e").sees("1 of 1 conditions", "✓ This is the run's state. same lineage [lineage]")
}

func TestTheListOfCasesOpensAnother(t *testing.T) {
	t.Parallel()
	service := &fakeService{snapshot: constructed(""), cases: []incident.CaseSummary{{Name: "network-1", Path: "network-1"}, {Name: "data-2", Path: "data-2"}}}
	sc := start(t, service, 80, 24).sees("Do this next").press("space").sees("step 2 of 3")
	sc.press("o").sees("Your cases").press("/").write("data").press("enter", "enter").sees("first. of data-2", "step 1 of 3")
}

func TestSearchOnEveryScreen(t *testing.T) {
	for _, test := range []struct{ screen, term, want string }{
		{"1", "raised", "“raised”"}, {"2", "OWNER", "▸ [ ] 3."}, {"4", "ops@", "▸ portal-edit"}, {"5", "quota", "▸ platform"},
		{"6", "activity", "▸ Activity Log"}, {"7", "prod", "▸ Workspace"}, {"?", "clipboard on", "set-clipboard on"}, {"2", "nowhere", "no match"},
	} {
		s := still(t, constructed(""), 80, 24)
		s.setup.detecting = true
		for _, name := range slices.Concat([]string{test.screen}, []string{"/"}, strings.Split(test.term, ""), []string{"enter", "n"}) {
			s.View()
			s.Update(keyPress(name))
		}
		if frame := s.View().Content; !strings.Contains(squeeze(frame), test.want) {
			t.Errorf("screen %s does not find %q:\n%s", test.screen, test.term, ansi.Strip(frame))
		}
	}
}

func TestTheHeaderTakesFiveRowsAtMostAndWideScreensHaveTwoColumns(t *testing.T) {
	s := still(t, constructed(strings.Repeat(" and more", 40)), 80, 24)
	for _, name := range tour() {
		s.Update(keyPress(name))
		lines := strings.Split(ansi.Strip(s.View().Content), "\n")
		if rule := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, " ──") }); rule < 0 || rule >= 5 {
			t.Fatalf("after %s the header ends on row %d:\n%s", name, rule+1, strings.Join(lines, "\n"))
		}
	}
	for width, want := range map[int]bool{119: false, 120: true} {
		for _, screen := range []tab{tabVerdict, tabSteps, tabMatrix} {
			s := still(t, constructed(""), width, 30)
			s.show(screen)
			if beside := strings.Count(ansi.Strip(s.View().Content), " │ ") > 5; beside != want {
				t.Errorf("%s at %d columns: two columns = %v", screen, width, beside)
			}
		}
	}
}

func TestTwoAddressesNeverShortenToTheSameText(t *testing.T) {
	spokes := shortener{labels: []string{`module.spoke["eu"].azurerm_virtual_network.this`, `module.spoke["us"].azurerm_virtual_network.this`}}
	for i, region := range []string{"eu", "us"} {
		for width := 20; width < 50; width++ {
			if got := spokes.cell(spokes.labels[i], width); !strings.Contains(got, region) {
				t.Errorf("at %d columns %q lacks %q", width, got, region)
			}
		}
	}
	part := rapid.SampledFrom([]string{"a", "b", "日本", "a_long_name_of_many_words", "a_long_name_of_more_words"})
	rapid.Check(t, func(rt *rapid.T) {
		var s shortener
		for range 40 {
			s.labels = append(s.labels, fmt.Sprintf("module.%s.module.%s.azurerm_%s.%s", part.Draw(rt, ""), part.Draw(rt, ""), part.Draw(rt, ""), part.Draw(rt, "")))
		}
		width, shown := rapid.IntRange(12, 60).Draw(rt, "width"), map[string]string{}
		for _, label := range s.labels {
			got := s.cell(label, width)
			if other, taken := shown[got]; taken && other != label || ansi.StringWidth(got) != width {
				rt.Fatalf("%s reads %q in %d columns, as does %q", label, got, width, other)
			}
			shown[got] = label
		}
	})
}
