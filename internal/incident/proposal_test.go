package incident

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"tftriage/internal/casefile"
	"tftriage/internal/demo"
	"tftriage/internal/model"
	"tftriage/internal/triage/recovery"
)

func TestADescriptionIsCutOutsideItsCodeBlocks(t *testing.T) {
	record := strings.Repeat("## Step 😀\n\nRun this:\n\n   ````sh\n   one\n   ```\n   two\n   ````\n\n", 20)
	if cutMarkdown(record, 4000) != record {
		t.Error("a record that fits was cut")
	}
	for limit := 100; limit < 400; limit++ {
		cut := cutMarkdown(record, limit)
		if size := len(utf16.Encode([]rune(strings.ReplaceAll(cut, "\n", "\r\n")))); size > limit || strings.Count(cut, "````")%2 != 0 || !strings.HasSuffix(cut, "README.md`.\n") {
			t.Fatalf("cut to %d, it has %d characters:\n%s", limit, size, cut)
		}
	}
}

func TestWhatABranchCarriesCountsOnlyForItsOwnStateAndPlan(t *testing.T) {
	at := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, test := range map[string]struct {
		edit func(*model.Proposal)
		// saved turns the file's text into what an editor leaves.
		saved      func(string) string
		statements int
		problem    string
	}{
		"as written":       {statements: 2},
		"saved on Windows": {saved: func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }, statements: 2},
		"another plan":     {edit: func(p *model.Proposal) { p.Approved = p.Approved[1:] }, statements: 1},
		"another state":    {edit: func(p *model.Proposal) { p.State.Lineage = "other" }, problem: "another state"},
		"a newer format":   {edit: func(p *model.Proposal) { p.FormatVersion++ }, problem: "format version"},
		"cut short":        {saved: func(s string) string { return s[:40] }, problem: model.ProposalFile},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, stack := t.TempDir(), t.TempDir()
			recorded, _ := fs.Sub(demo.Incidents, "incidents/policy-denied")
			planFile := filepath.Join(dir, "replan.json")
			mustSucceed(t, os.CopyFS(dir, recorded))
			in, err := Open(dir, OpenOptions{})
			mustSucceed(t, err)
			plan, err := casefile.ReadPlan(planFile)
			mustSucceed(t, err)

			proposal := model.Proposal{FormatVersion: model.FormatVersion, State: in.evidence.State.Stamp, Approved: recovery.Fingerprints(plan), Statements: []model.Statement{
				{Kind: model.CauseFixed, By: "kim", At: at, Reason: "TLS 1.2"}, {Kind: model.Approved, By: "kim", At: at, Reason: "TLS 1.2"},
			}}
			if test.edit != nil {
				test.edit(&proposal)
			}
			data, _ := json.MarshalIndent(proposal, "", " ")
			if test.saved != nil {
				data = []byte(test.saved(string(data)))
			}
			mustSucceed(t, os.Mkdir(filepath.Join(stack, model.ProposalFolder), 0o755))
			mustSucceed(t, os.WriteFile(filepath.Join(stack, model.ProposalFolder, model.ProposalFile), data, 0o644))

			carried, err := in.AdoptProposal(stack, planFile)
			if (err != nil) != (test.problem != "") || err != nil && !strings.Contains(err.Error(), test.problem) {
				t.Fatalf("error %v, want %q", err, test.problem)
			}
			if got := len(in.evidence.Statements); got != test.statements || len(carried.Statements) != got ||
				(in.evidence.Amended != nil) != (got == 2) || (len(carried.Unapproved) > 0) != (got == 1) {
				t.Errorf("the case has %+v, and the branch carried %+v", in.evidence.Statements, carried)
			}
		})
	}
}

func mustSucceed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
