package report

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"tftriage/internal/model"
)

// recordWith returns a record with every part filled, and text wherever a user's text can stand.
func recordWith(text string) *Record {
	at := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	slot, lines := model.Slot{Address: "azurerm_subnet.a" + model.Address(model.StringKey(text))}, []string{text}
	gate := model.Gate{Status: model.Unknown, Label: text, Evidence: lines, Settle: text}
	stamp := model.Stamp{Lineage: "lin", Serial: 4}
	validation := Validation{
		Rehearsal:    &model.Rehearsal{State: stamp, Imports: []model.RehearsedImport{{To: slot.Address, Result: model.ImportReplaces}}},
		Checks:       []model.Check{{Plan: text, Passed: true, FullPlanOwed: true, Findings: []model.Finding{{Slot: slot, Reason: text}}}},
		Verification: &model.Verification{Gates: []model.Gate{gate}},
		Health:       []model.Signal{{Kind: model.SignalHTTP, Target: text, Status: model.Fail, Detail: text}},
	}
	return &Record{State: &stamp, Validation: validation, WayBack: lines, ImportBlocks: lines, Handover: &model.Handover{Sender: text, Note: text}, Diagnosis: &model.Diagnosis{
		Verdict: model.VerdictImport, Headline: text, Alerts: lines, Reasons: lines, Gates: []model.Gate{gate},
		Rejected: []model.Rejection{{Verdict: model.VerdictRerun, Why: text}},
		Context:  model.Context{Incident: text, Commit: "0123456789abcdef", BreakGlass: "the pipeline was down", FailedAt: at, Origins: map[string]string{"incident": text}},
		Rows: []model.Row{{
			Slot: slot, Class: model.ClassCreatedNotRecorded, AzureID: text, Finding: text, Evidence: lines, DataLost: true,
			Diffs:  []model.PropertyDiff{{Path: "tags." + text, Config: model.StringValue(text)}},
			Writes: []model.Write{{Caller: text, CorrelationID: text}}, Failure: &model.Failure{Message: text},
		}},
		Imports:    []model.Import{{To: slot.Address, ID: text, Evidence: text}},
		Steps:      []model.Step{{Kind: model.StepDelete, Text: text, Command: text, Message: text, Runbook: "import"}},
		Timeline:   []model.Span{{Label: text, Azure: true, Foreign: true, Caller: text, Start: at.AddDate(0, -1, 0)}, {Label: text, Outcome: model.InFlight, Start: at}},
		Statements: []model.Statement{{Kind: model.Ours, By: "on-call", Subject: text, Reason: text}},
		Proof:      model.Proof{Obligations: []model.Obligation{{Slot: slot, Claim: text, Ground: "direct_read", Evidence: text}}},
		Needs:      []model.Gap{{Cause: text, Command: lines}}, Used: []model.File{{Path: text, Role: "log"}}, Progress: model.Recovered,
		Plan: []model.Step{{Kind: model.StepDelete, Address: slot.Address}, {Kind: model.StepImport, Objects: []model.Address{"a.b"}, Later: true, Text: text}},
		Gaps: []model.Gap{{File: text, Cause: text, Next: text}},
	}}
}

func renderRecord(t *testing.T, r *Record) (markdown, page string) {
	t.Helper()
	var m, p strings.Builder
	if err := r.Markdown(&m); err != nil {
		t.Fatal(err)
	}
	if err := r.HTML(&p); err != nil {
		t.Fatal(err)
	}
	return m.String(), p.String()
}

func TestRecordHoldsWhatAReviewerNeeds(t *testing.T) {
	markdown, page := renderRecord(t, recordWith("x"))
	for _, want := range []string{
		"Context", "Timeline", "Matrix", "Gates", "Decision", "Statements", "Steps", "Validation", "The way back",
		"Break-glass run: the pipeline was down", "on-call stated that the object belongs to this stack", "tftriage did not check it",
		"would replace", "a full plan must follow", "Verification after the recovery",
	} {
		if !strings.Contains(markdown, want) || !strings.Contains(page, want) {
			t.Errorf("%q is missing from the Markdown or the page:\n%s", want, markdown)
		}
	}
	if !strings.Contains(markdown, "**fail**: Rehearsal") {
		t.Error("a rehearsal that would replace does not fail")
	}
}

func TestMarkupInARecordStaysText(t *testing.T) {
	tags := func(text string) (ofMarkdown, ofPage int) {
		markdown, page := renderRecord(t, recordWith(text))
		var b bytes.Buffer
		if err := goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(markdown), &b); err != nil {
			t.Fatal(err)
		}
		if strings.ContainsAny(markdown+page, "\x1b\u202e") {
			t.Errorf("%q: a control character is left", text)
		}
		// An address has a pair of tags for each part between its dots.
		return strings.Count(b.String(), "<"), strings.Count(page, "<") - 3*strings.Count(page, "<wbr>")
	}
	wantMarkdown, wantPage := tags("x")
	for _, text := range []string{
		`"><script>alert(1)</script>`, "a | b\n# c", "```\n<b>", "![a](b) *c* `d`", "\x1b[31m\u202e", `a\|b`, "a `b` c", "- a", "1. a", "---", "+ a",
	} {
		if markdown, page := tags(text); markdown != wantMarkdown || page != wantPage {
			t.Errorf("%q: %d and %d tags, want %d and %d", text, markdown, page, wantMarkdown, wantPage)
		}
	}
}

func TestRecordOfALargeStackStaysSmall(t *testing.T) {
	r := recordWith("x")
	for i := range 50_000 {
		address := fmt.Sprintf("azurerm_subnet.s[%d]", i)
		r.Rows = append(r.Rows, model.Row{Slot: model.Slot{Address: model.Address(address)}, Class: model.ClassConverged, Action: model.Create})
		r.Timeline = append(r.Timeline, model.Span{Label: address, Outcome: model.Completed})
	}
	r.Timeline = append(r.Timeline, model.Span{Label: "the-last-one", Outcome: model.Failed})
	markdown, page := renderRecord(t, r)
	const githubComment = 65_536
	if len(markdown) > githubComment || len(page) > 1<<20 {
		t.Errorf("%d bytes of Markdown, %d of HTML", len(markdown), len(page))
	}
	for _, want := range []string{"50000 converged", "the-last-one", "Not shown"} {
		if !strings.Contains(markdown, want) || !strings.Contains(page, want) {
			t.Errorf("%q is missing", want)
		}
	}
}

func TestRecordLeadsWithTheQuestionAndQuotesCommandsAsCode(t *testing.T) {
	r := recordWith("x")
	r.AsOf = time.Date(2030, 1, 2, 3, 9, 0, 0, time.UTC)
	r.Rows[0].Writes[0].CorrelationID = "the-correlation"
	r.Rows[0].Failure.Message = strings.Repeat("word ", 100)
	r.Steps = []model.Step{
		{Kind: model.StepAsk, Text: "Ask the owner.", Message: "It failed at azurerm_subnet.a. Is it yours?", Question: "Is it yours?"},
		{Kind: model.StepAsk, Text: "Record that with `tftriage attest a_b <c>`."},
	}
	markdown, page := renderRecord(t, r)
	for record, command := range map[string]string{markdown: "with `tftriage attest a_b <c>`.", page: ">tftriage attest a_b &lt;c&gt;</code>."} {
		for _, want := range []string{command, matrixLegend, diffLegend, "the-correlation", "2030-01-02 03:09:00Z"} {
			if !strings.Contains(record, want) {
				t.Errorf("%q is missing from:\n%s", want, record)
			}
		}
		if at := strings.Index(record, "To answer: Is it yours?"); at < 0 || at > strings.Index(record, "Decision") {
			t.Errorf("the question is at %d, and not before the decision", at)
		}
	}
	if strings.Index(markdown, "## Decision") > strings.Index(markdown, "## Matrix") || strings.Contains(markdown, strings.Repeat("word ", 25)) {
		t.Errorf("the decision is late, or the error is one long line:\n%s", markdown)
	}
}

func TestMarkupBesideAQuotedCommandStaysText(t *testing.T) {
	for _, text := range []string{"``tftriage <u>`", "`tftriage a``tftriage <u>`", "\\`tftriage <u>`", "`tftriage <u>", "`tftriage a`<u>`"} {
		markdown, page := renderRecord(t, recordWith(text))
		var b bytes.Buffer
		if err := goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(markdown), &b); err != nil {
			t.Fatal(err)
		}
		if strings.Contains(b.String()+page, "<u>") {
			t.Errorf("%q became markup", text)
		}
	}
}
