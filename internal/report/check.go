package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// mostFindings bounds each list of a check that is not verbose.
const mostFindings = 20

// CheckText writes the result of gating or reviewing a plan. Its first line is the answer.
func CheckText(w io.Writer, c *model.Check, style Style) error {
	p := newPage(w, style)
	p.para("", passInk(c.Passed), c.Headline)
	about := c.Plan + ": " + tally(c.Changes)
	if c.Verdict != "" {
		about += "; the verdict is " + string(c.Verdict)
	}
	if c.Live {
		about += "; the lock, the state and Azure were read at " + text.Instant(c.At)
	}
	p.para("", faint, about)
	p.findings(c.Findings, p.paint(red, Mark(model.Fail)))
	p.findings(c.Warnings, p.paint(yellow, "!"))
	p.statements(c.Statements)
	p.list("Not checked", p.some(c.Unchecked, mostFindings))
	if c.Blocks != "" {
		p.heading("Add to the root module")
		p.code("  ", c.Blocks)
	}
	if len(c.Stages) > 0 {
		p.heading("A safer way: make one commit for each stage, and apply it before the next")
	}
	for i, stage := range c.Stages {
		p.para(fmt.Sprintf("%3d. ", i+1), plain, stage.Stage+": "+stage.Text)
		names := linesOf(stage.Addresses, func(a model.Address) string { return string(a) })
		p.para("     ", faint, strings.Join(text.First(names, p.shown(len(names))), ", "))
	}
	p.list("Next", c.Next)
	return p.w.Flush()
}

// VerificationText writes the result of a verification. Its first line is the answer.
func VerificationText(w io.Writer, v *model.Verification, style Style) error {
	p := newPage(w, style)
	p.para("", passInk(v.Passed), v.Headline)
	p.line("")
	for _, g := range v.Gates {
		p.para("  "+p.paint(inkOf(g.Status), Mark(g.Status))+" ", plain, g.Label)
		for _, evidence := range p.some(g.Evidence, mostFindings) {
			p.para("      ", faint, evidence)
		}
		if g.Settle != "" {
			p.para("      ", plain, "Next: "+g.Settle)
		}
	}
	p.list("Not checked", v.Unchecked)
	var gaps []string
	for _, gap := range v.Gaps {
		gaps = append(gaps, strings.TrimSuffix(fmt.Sprintf("%s: %s; next: %s",
			cmp.Or(text.Spaced(gap.Source), gap.File), gap.Cause, gap.Next), "; next: "))
	}
	p.list("Could not be collected", gaps)
	return p.w.Flush()
}

// DifferenceText writes how a newly approved plan differs from the run's.
func DifferenceText(w io.Writer, differences []model.Finding, style Style) error {
	style.Verbose = true // a person who approves a plan must see every difference
	p := newPage(w, style)
	if len(differences) == 0 {
		p.para("", plain, "The new plan does nothing beyond what the run's plan approved.")
	} else {
		p.para("", bold, "The new plan differs from the one that was approved for the run:")
	}
	p.findings(differences, p.paint(yellow, "~"))
	p.line("")
	return p.w.Flush()
}

func passInk(passed bool) ink {
	if passed {
		return green
	}
	return red
}

func tally(t model.Tally) string {
	var parts []string
	for _, part := range []struct {
		n    int
		verb string
	}{{t.Import, "import"}, {t.Create, "create"}, {t.Update, "update"}, {t.Replace, "replace"}, {t.Delete, "delete"}, {t.Forget, "forget"}} {
		if part.n > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", part.n, part.verb))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no changes")
}

func (p *page) shown(n int) int {
	if p.Verbose {
		return n
	}
	return min(n, mostFindings)
}

func (p *page) findings(list []model.Finding, mark string) {
	if len(list) > 0 {
		p.line("")
	}
	shown := p.shown(len(list))
	for _, f := range list[:shown] {
		p.line("  " + mark + " " + p.paint(bold, text.Line(cmp.Or(f.Label(), "the plan"))) + "  " + p.paint(faint, "["+text.Line(f.Rule)+"]"))
		p.para("      ", plain, f.Reason)
	}
	p.more(len(list) - shown)
}

// more counts the items that a list left out, if there are any.
func (p *page) more(n int) {
	if n > 0 {
		p.para("  ", faint, fmt.Sprintf("and %d more; --verbose lists them", n))
	}
}

func (p *page) list(title string, items []string) {
	if len(items) > 0 {
		p.heading(title)
	}
	for _, item := range items {
		p.para("  - ", plain, item)
	}
}
