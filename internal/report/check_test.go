package report_test

import (
	"strings"
	"testing"

	"tftriage/internal/model"
	"tftriage/internal/report"
)

func TestVerificationText(t *testing.T) {
	var out strings.Builder
	err := report.VerificationText(&out, &model.Verification{
		Headline: "NOT VERIFIED: lock not read.",
		Gates: []model.Gate{
			{Status: model.Pass, Label: "same lineage", Evidence: []string{"the state has lineage l"}},
			{Status: model.Unknown, Label: "lock not read", Evidence: []string{"by \x1b[2J"}, Settle: "look in the backend"},
		},
		Gaps: []model.Gap{{Source: model.SourceReplan, Cause: "no binary", Next: "install it"}},
	}, report.Style{})
	const want = `NOT VERIFIED: lock not read.

  ✓ same lineage
      the state has lineage l
  ? lock not read
      by \x1b[2J
      Next: look in the backend

Could not be collected
  - fresh plan: no binary; next: install it
`
	if err != nil || out.String() != want {
		t.Errorf("%v:\n%s", err, out.String())
	}
}

func TestCheckTextCutsALongListShort(t *testing.T) {
	check := &model.Check{Findings: make([]model.Finding, 25)}
	for verbose, want := range map[bool]int{false: 20, true: 25} {
		var out strings.Builder
		err := report.CheckText(&out, check, report.Style{Verbose: verbose})
		if text := out.String(); err != nil || strings.Count(text, "✗") != want || strings.Contains(text, "and 5 more") == verbose {
			t.Errorf("%v:\n%s", err, text)
		}
	}
}
