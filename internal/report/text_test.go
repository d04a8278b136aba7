package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tftriage/internal/model"
)

var readAt = time.Date(2030, 1, 2, 3, 14, 0, 0, time.UTC)

// mixed returns the diagnosis of an incident with a Failed object, a policy denial and an orphan.
func mixed() *model.Diagnosis {
	row := func(address model.Address, finding string) model.Row {
		return model.Row{Slot: model.Slot{Address: address}, Action: model.Create, Finding: finding, Failure: &model.Failure{Attempt: 2}}
	}
	steps := []model.Step{
		{Kind: model.StepDelete, Address: "azurerm_public_ip.egress", Text: "Delete the address.", Command: "az resource delete"},
		{Kind: model.StepFixCause, Objects: []model.Address{"azurerm_public_ip.egress", "azurerm_storage_account.logs"}, Text: "Fix the policy."},
		{Kind: model.StepImport, Objects: []model.Address{"azurerm_subnet.app"}, Text: "Import the subnet.", Later: true},
	}
	return &model.Diagnosis{
		Verdict: model.VerdictRollback, Headline: "DO NOT RETRY.", AsOf: readAt, Plan: steps, Steps: steps[:2], Usage: model.Usage{Ahead: 1},
		Context: model.Context{PipelineRun: "8841", Folder: "stacks/network", Commit: "8e06893aaaa", VarFiles: []string{"envs/prod.tfvars"}},
		Rows:    []model.Row{row("azurerm_subnet.app", "created, not recorded"), row("azurerm_public_ip.egress", "left Failed"), row("azurerm_storage_account.logs", "denied")},
		Used:    []model.File{{Path: "round-1/state.json", Role: "state"}, {Path: "round-1/tfplan", Role: model.RoleSavedPlan, Origin: "/work/recovery.tfplan"}},
		Proof: model.Proof{Obligations: []model.Obligation{
			{Claim: "This is the run's state.", Ground: "lineage", Evidence: "the lineage is the plan's"},
			{Slot: model.Slot{Address: "azurerm_subnet.db"}, Claim: "Its ID is free.", Evidence: "Azure answered 403"},
		}},
	}
}

func shows(t *testing.T, d *model.Diagnosis, style Style, wants ...string) string {
	t.Helper()
	var out strings.Builder
	if err := Text(&out, d, style); err != nil {
		t.Fatal(err)
	}
	rest := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range wants {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", want, out.String())
		}
	}
	return out.String()
}

func TestTextShowsTheRunAndTheWholeRoute(t *testing.T) {
	for _, width := range []int{0, 50} {
		shows(t, mixed(), Style{Now: readAt, Width: width},
			"DO NOT RETRY. Run 8841, attempt 2 · stacks/network · commit 8e06893 (your checkout is 1 ahead) · envs/prod.tfvars · evidence as of 2030-01-02 03:14:00Z (just now)",
			"delete azurerm_public_ip.egress left Failed fix azurerm_storage_account.logs denied import azurerm_subnet.app created, not recorded",
			"After that - Import the subnet.", "Files used: /work/recovery.tfplan (approved plan), state.json")
	}
}

func TestOldEvidenceDoesNotLookCurrent(t *testing.T) {
	d := mixed()
	d.SafeToRerun, d.Verdict = true, model.VerdictRerun
	old := shows(t, d, Style{Now: readAt.AddDate(0, 0, 4), Colour: true}, "(4 days ago)", "may be out of date")
	fresh := shows(t, d, Style{Now: readAt.Add(time.Minute), Colour: true}, "(1 minute ago)")
	if inGreen := "\x1b[" + string(green); strings.HasPrefix(old, inGreen) || !strings.HasPrefix(fresh, inGreen) || strings.Contains(fresh, "out of date") {
		t.Errorf("only the fresh answer may be green, with no warning:\n%s\n%s", old, fresh)
	}
}

func TestVerboseTextShowsEachObligationWithItsGround(t *testing.T) {
	shows(t, mixed(), Style{Verbose: true}, "1 of 2 conditions", "? azurerm_subnet.db: Its ID is free. Not shown: Azure answered 403",
		"✓ This is the run's state. the lineage is the plan's [lineage]")
}

func TestTextNamesEachNeedOnce(t *testing.T) {
	d := mixed()
	d.Gaps = []model.Gap{{Source: model.SourceState, Cause: "not signed in", Input: true, Command: []string{"az", "login"}}}
	d.Needs = d.Gaps
	if out := shows(t, d, Style{}, "needs this from you - state: not signed in az login"); strings.Count(out, "not signed in") != 1 {
		t.Errorf("the need is repeated:\n%s", out)
	}
}

func TestOnlyVerboseTextShowsLongListsWhole(t *testing.T) {
	d := mixed()
	d.Steps, d.Gates = nil, []model.Gate{{Status: model.Fail}}
	for i := range 100 {
		d.Reasons = append(d.Reasons, fmt.Sprint("reason-", i))
		d.Gates[0].Evidence = append(d.Gates[0].Evidence, fmt.Sprint("evidence-", i))
		d.Steps = append(d.Steps, model.Step{Kind: model.StepDelete, Text: fmt.Sprint("step-", i)})
	}
	d.Steps = append(d.Steps, model.Step{Kind: model.StepVerify, Text: "Verify."})
	shows(t, d, Style{}, "and 88 more", "and 95 more", "Steps 11 to 100 are of the same kind", "101. Verify.")
	shows(t, d, Style{Verbose: true}, "reason-99", "evidence-99", "100. step-99")
}

func TestARecoveredIncidentsRecordSaysWhoDidWhatAndWhen(t *testing.T) {
	d := mixed()
	d.Progress, d.Headline, d.Context.FailedAt, d.Steps[0].Done = model.Recovered, "RECOVERED.", readAt.Add(-time.Hour), true
	if out := shows(t, d, Style{Now: readAt.AddDate(0, 0, 4)}, "RECOVERED.", "1. ✓ done: Delete"); strings.Contains(out, "az resource delete") || strings.Contains(out, "out of date") {
		t.Errorf("a closed incident still asks for action:\n%s", out)
	}
	markdown, page := renderRecord(t, &Record{Diagnosis: d, Validation: Validation{
		Checks: []model.Check{{At: readAt.Add(time.Minute), By: "reviewer", Plan: "recovery.tfplan"}},
		Verification: &model.Verification{At: readAt.Add(time.Hour), By: "on-call", Writes: []model.Span{
			{Start: readAt.Add(5 * time.Minute), Caller: "pipeline", Action: "write", Label: "azurerm_subnet.app", Outcome: model.Completed},
		}},
	}})
	for _, record := range []string{markdown, page} {
		rest := record
		for _, want := range []string{"Incident record", "What broke", "left Failed", "What was done", "The apply failed", "03:15:00Z", "reviewer", "03:19:00Z", "pipeline", "04:14:00Z", "on-call"} {
			var found bool
			if _, rest, found = strings.Cut(rest, want); !found {
				t.Fatalf("%q is missing or out of order in:\n%s", want, record)
			}
		}
	}
}

func TestThePagePutsStepsFirstAndMarksAnError(t *testing.T) {
	d := mixed()
	d.Rows[2].Class, d.Rows[1].Class, d.Rows[1].Failure = model.ClassPending, model.ClassPending, nil
	_, page := renderRecord(t, &Record{Diagnosis: d})
	if strings.Index(page, `id="steps"`) > strings.Index(page, `id="matrix"`) {
		t.Error("the matrix comes before the steps")
	}
	if strings.Count(page, `"row pending errored"`) != 1 || strings.Count(page, `"row pending"`) != 1 {
		t.Error("a refused change looks like one that was not attempted")
	}
	if diff := cmp.Diff([]string{"module.", `m["a.b\".c"].`, "t.", "n"}, splitAtDots(`module.m["a.b\".c"].t.n`)); diff != "" {
		t.Error(diff)
	}
}
