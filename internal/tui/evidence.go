package tui

import (
	"fmt"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
	"tftriage/internal/report"
)

// proofLines lays out each obligation with its ground, then each gate with its evidence, then every reason.
func (s *session) proofLines(width int) []string {
	d := s.data.Diagnosis
	if d == nil {
		return nil
	}
	out := s.doc(width)
	if len(d.Proof.Obligations) > 0 {
		out.heading("The proof: " + report.ProofSummary(d.Proof))
	}
	for _, o := range report.Obligations(d.Proof) {
		sign, paint := s.th.status(report.ProofStatus(o))
		out.hang(paint(sign+" "), s.th.plain, report.Claim(o))
		out.hang("    ", s.th.muted, report.Ground(o))
	}
	out.heading("The gates and their evidence")
	s.addGateEvidence(out, s.gates())
	out.bullets("Every reason for the verdict", s.th.plain, d.Reasons)
	return out.lines
}

func (s *session) addGateEvidence(out *doc, gates []model.Gate) {
	for _, g := range gates {
		sign, paint := s.th.status(g.Status)
		out.gap()
		out.hang(paint(sign+" "), paint, g.Label+" ("+string(g.Status)+")")
		for _, line := range g.Evidence {
			out.hang(s.th.muted("  • "), s.th.plain, line)
		}
		if g.Settle != "" {
			out.hang("  "+s.th.muted("To settle it: "), s.th.plain, g.Settle)
		}
	}
}

func (s *session) addGaps(out *doc, title string, gaps []model.Gap) {
	if len(gaps) > 0 {
		out.heading(title)
	}
	for _, g := range gaps {
		out.hang(s.th.warn("? "), s.th.plain, joined(": ", sourceName(g.Source), g.File, g.Cause))
		if g.Next != "" {
			out.hang("  "+s.th.muted("Next: "), s.th.plain, g.Next)
		}
		if len(g.Command) > 0 {
			out.hang("  "+s.th.muted("$ "), s.th.code, s.data.Diagnosis.Shell.Command(g.Command...))
		}
	}
}

// addRoute says what each object of a mixed incident needs.
func (s *session) addRoute(out *doc) {
	const most = 6
	chores := report.Route(s.data.Diagnosis)
	if len(chores) > 0 {
		out.heading("What is needed, in order")
	}
	for _, c := range chores[:min(len(chores), most)] {
		out.hang(s.th.bold(cell(c.Verb, 9)), s.th.plain, joined(": ", string(c.Address), c.Why))
	}
	if more := len(chores) - most; more > 0 {
		out.text(s.th.muted, fmt.Sprintf("and %d more: press 3 for the matrix", more))
	}
}

// recoveredLines lays out the Verdict screen of a closed incident. left and right may be the same document.
func (s *session) recoveredLines(left, right *doc) []string {
	s.addNext(left, 9)
	left.bullets("What broke", s.th.plain, report.FirstLines(s.data.Closed.Broke(), previewed))
	right.heading("What was done")
	for _, e := range s.data.Closed.History() {
		right.hang(s.th.muted(text.Clock(e.At)+" "), s.th.plain, joined(": ", e.Who, e.What))
	}
	right.gap()
	right.text(s.th.muted, "Press w to write the incident's record.")
	return left.beside(right)
}
