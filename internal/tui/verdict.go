package tui

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
	"tftriage/internal/report"
)

// verdictLines lays out the first screen: what to do now, then why.
func (s *session) verdictLines(width int) []string {
	d := s.data.Diagnosis
	if d == nil {
		return s.nothingYet(width)
	}
	left, right := s.columns(width)
	if len(s.headline(width)) > s.bannerRoom() {
		left.text(s.th.bold, d.Headline)
	}
	for _, alert := range d.Alerts {
		left.hang(s.th.bad("! "), s.th.bad, alert)
	}
	if s.data.Closed != nil {
		return s.recoveredLines(left, right)
	}
	s.addGaps(left, "tftriage needs this from you", d.Needs)
	s.addRoute(left)
	s.addNext(left, pick(right == left, 0, 9))
	s.addGates(right)
	if right == left {
		s.addWorstRows(left, 6)
	}
	right.bullets("Why", s.th.plain, report.FirstLines(d.Reasons, previewed))
	s.addGaps(right, "Evidence that is missing", report.OtherGaps(d))
	if len(d.Statements) > 0 {
		right.heading("Statements, which tftriage cannot check")
		for i := range d.Statements {
			s.addStatement(right, "", i)
		}
	}
	if len(d.Rejected) > 0 {
		right.heading("Why not something else")
	}
	for _, r := range d.Rejected {
		right.field(0, string(r.Verdict), r.Why)
	}
	right.heading("Case")
	right.text(s.th.plain, s.data.Path)
	right.text(s.th.plain, report.About(d, s.opts.Now()))
	if used := report.UsedFiles(d); len(used) > 0 {
		right.text(s.th.muted, "Files used: "+strings.Join(used, ", "))
	}
	if s.data.ReadOnly != "" {
		right.text(s.th.muted, s.data.ReadOnly)
	}
	if right == left {
		return left.lines
	}
	both := s.doc(width)
	both.add(left.beside(right)...)
	s.addWorstRows(both, max(s.page-len(both.lines)-4, 6))
	return both.lines
}

// addNext adds the first step that is not ticked, and the titles of some that follow.
func (s *session) addNext(out *doc, following int) {
	d := s.data.Diagnosis
	next := s.steps.next()
	out.gap()
	switch {
	case s.collect.busy():
		out.add(s.th.key("Do this next"))
		out.text(s.th.plain, "Wait for the collection to end. What follows is provisional, and may change.")
	case next >= 0:
		out.add(s.th.key("Do this next") + s.th.muted(fmt.Sprintf("  step %d of %d · enter lists them all", next+1, len(d.Steps))))
		s.addStep(out, s.th.key("▸ "), s.th.bold, &d.Steps[next])
		var then []int
		for i := next + 1; i < len(d.Steps) && len(then) < following; i++ {
			if !s.steps.done(i) {
				then = append(then, i)
			}
		}
		if len(then) > 0 {
			out.heading("Then")
		}
		for _, i := range then {
			s.addStep(out, fmt.Sprintf("%2d. ", i+1), s.th.plain, &d.Steps[i])
		}
	case len(d.Steps) > 0 && s.data.Closed == nil:
		out.add(s.th.key("Do this next"))
		out.text(s.th.plain, "Every step is ticked. Your own ticks prove nothing, so press v to verify the recovery.")
	}
	if !d.LookAgainAt.IsZero() && s.data.Closed == nil {
		byItself := s.watchable() && !s.watcher.paused
		out.hang("  ", s.th.warn, pick(byItself, "tftriage looks again by itself at ", "Press r to look again at ")+text.Clock(d.LookAgainAt)+".")
	}
	out.bullets("After that", s.th.plain, report.FirstLines(report.LaterSteps(d), following/2))
}

func (s *session) addGates(out *doc) {
	out.gap()
	title := s.th.key("Gates")
	if proof := s.data.Diagnosis.Proof; len(proof.Obligations) > 0 {
		title += s.th.muted("  " + report.ProofSummary(proof) + " (e)")
	}
	out.add(title)
	var passed []string
	for _, g := range s.gates() {
		sign, paint := s.th.status(g.Status)
		if g.Status == model.Pass && s.width-2 < wide {
			passed = append(passed, paint(sign)+" "+s.th.plain(g.Label))
			continue
		}
		out.hang(paint(sign+" "), paint, g.Label)
		// A narrow screen shows only one of two things: how to settle the gate or, failing that, why it did not pass.
		if s.width-2 >= wide || g.Settle == "" {
			const most = 3
			for _, line := range g.Evidence[:min(len(g.Evidence), most)] {
				out.hang("  ", s.th.muted, line)
			}
			if n := len(g.Evidence) - most; n > 0 {
				out.hang("  ", s.th.muted, fmt.Sprintf("and %d more: press e", n))
			}
		}
		if g.Settle != "" && g.Status != model.Pass {
			out.hang(s.th.muted("  → "), s.th.plain, g.Settle)
		}
	}
	out.add(flow(passed, out.width)...)
}

func (s *session) addWorstRows(out *doc, most int) {
	if len(s.data.rows) == 0 {
		return
	}
	out.gap()
	tally := []string{s.th.key("Resources")}
	for _, class := range model.Classes() {
		if n := s.data.counts[class]; n > 0 {
			sign, paint := s.th.class(class)
			tally = append(tally, paint(fmt.Sprintf("%s %d %s", sign, n, text.Spaced(class))))
		}
	}
	out.add(flow(tally, out.width)...)
	out.add(s.table(most, out.width)...)
	if n := len(s.data.rows) - most; n > 0 {
		out.add(s.th.muted(fmt.Sprintf("    and %d more: press 3 for the matrix", n)))
	}
}

func (s *session) verdictBindings() []binding {
	d := s.data.Diagnosis
	if d == nil {
		return nil
	}
	next := s.steps.next()
	var keys []binding
	if s.data.ReadOnly == "" && s.data.Closed == nil {
		keys = append(keys, bind("d", "do next", s.doNext))
	}
	keys = append(keys, bind("enter", "all steps", func() tea.Cmd {
		s.steps.at = max(next, 0)
		return s.show(tabSteps)
	}))
	if next >= 0 && !s.collect.busy() {
		keys = append(keys, bind("space", "tick", func() tea.Cmd { return s.steps.toggle(next) }))
		keys = append(keys, s.copyBinding(&d.Steps[next]))
	}
	keys = append(keys, bind("e", "proof", func() tea.Cmd { return s.openPage(s.proofLines) }))
	return append(keys, s.reminders()...)
}

// reminders puts the global keys that apply now into the footer.
func (s *session) reminders() []binding {
	short := map[string]string{"w": "change record", "b": "bundle"}
	if len(s.data.Diagnosis.Imports) > 0 {
		short["i"] = "write imports"
	}
	if s.data.ReadOnly == "" {
		short["r"], short["a"] = "collect again", "statement"
	}
	var keys []binding
	for _, b := range s.globalBindings() {
		if does, ok := short[b.Help().Key]; ok {
			keys = append(keys, bind(b.Help().Key, does, b.run))
		}
	}
	return keys
}
