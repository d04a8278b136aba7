package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"tftriage/internal/base/shell"
	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// How long a list may be without Verbose.
const (
	mostReasons = 12
	mostLines   = 5
)

// Text writes a diagnosis for a terminal or a job's log. Its first line is the answer.
func Text(w io.Writer, d *model.Diagnosis, style Style) error {
	p := newPage(w, style)
	p.answer(d)
	if d.Progress == model.Recovered && !p.Verbose {
		p.list("What had gone wrong", p.some(d.Reasons, mostReasons))
	} else {
		p.needs(d)
		p.route(Route(d))
		p.line("")
		for _, reason := range p.some(d.Reasons, mostReasons) {
			p.para("  - ", plain, reason)
		}
		p.matrix(d.Rows)
		p.gates(d)
		p.proof(d.Proof)
		p.gaps(d)
	}
	p.statements(d.Statements)
	if p.Verbose {
		p.run(d)
	}
	p.steps(d)
	p.line("")
	if used := UsedFiles(d); len(used) > 0 {
		p.para(p.paint(faint, "Files used: "), faint, strings.Join(p.some(used, 2*mostReasons), ", "))
	}
	if d.Case != "" {
		p.line(p.paint(faint, "Case: "+text.Line(d.Case)))
	}
	return p.w.Flush()
}

func (p *page) answer(d *model.Diagnosis) {
	stale := Stale(d, p.Now)
	in := red
	switch {
	case d.Progress == model.Recovered, d.SafeToRerun && !stale:
		in = green
	case d.Verdict == model.VerdictRerun, d.Verdict == model.VerdictWait, len(d.Needs) > 0:
		in = yellow
	}
	p.para("", in, d.Headline)
	p.para("", faint, About(d, p.Now))
	if stale {
		p.para(p.paint(yellow, "! "), yellow, "This answer may be out of date: its evidence was read "+Ago(p.Now.Sub(d.AsOf))+". Collect again before you act on it.")
	}
	if d.Provisional && d.Progress != model.Recovered {
		p.para("", yellow, "This verdict is provisional. A rerun cannot be called safe until a fresh plan has been made.")
	}
	for _, alert := range d.Alerts {
		p.para(p.paint(red, "! "), bold, alert)
	}
}

// some cuts a list short, unless the page is verbose.
func (p *page) some(lines []string, most int) []string {
	if p.Verbose || len(lines) <= most+1 {
		return lines
	}
	return append(lines[:most:most], fmt.Sprintf("and %d more; --verbose lists them", len(lines)-most))
}

func (p *page) needs(d *model.Diagnosis) {
	if len(d.Needs) > 0 {
		p.heading("tftriage needs this from you")
	}
	for _, need := range d.Needs {
		p.gap(need, d.Shell)
	}
}

func (p *page) gap(gap model.Gap, sh shell.Kind) {
	p.para("  - ", plain, gap.Words())
	if gap.Next != "" {
		p.para("    ", faint, "Next: "+gap.Next)
	}
	if len(gap.Command) > 0 {
		p.code("       ", sh.Command(gap.Command...))
	}
}

func (p *page) route(chores []Chore) {
	if len(chores) == 0 {
		return
	}
	p.line("")
	shown, width := chores[:p.shown(len(chores))], 0
	for _, c := range shown {
		width = max(width, min(widestAddress, ansi.StringWidth(text.Line(string(c.Address)))))
	}
	for _, c := range shown {
		lead := "  " + p.paint(bold, pad(c.Verb, 9)) + text.Line(string(c.Address))
		if p.Width > 0 && 13+width+leastFinding > p.Width {
			p.line(lead)
			p.para(pad("", 11), faint, c.Why)
		} else {
			p.para(pad(lead, 11+width)+"  ", plain, c.Why)
		}
	}
	p.more(len(chores) - len(shown))
}

// gates writes every gate in a few words, then the evidence of those that do not pass.
func (p *page) gates(d *model.Diagnosis) {
	p.line("")
	line, used := " ", 1
	for _, g := range d.Gates {
		size := ansi.StringWidth(g.Label) + 5
		if used > 1 && used+size > cmp.Or(p.Width, 120) {
			p.line(strings.TrimRight(line, " "))
			line, used = " ", 1
		}
		line, used = line+" "+p.paint(inkOf(g.Status), Mark(g.Status))+" "+text.Line(g.Label)+"  ", used+size
	}
	p.line(strings.TrimRight(line, " "))
	said := map[string]bool{}
	for _, reason := range d.Reasons {
		said[reason] = true
	}
	for _, g := range d.Gates {
		if g.Status == model.Pass && !p.Verbose {
			continue
		}
		unsaid := slices.DeleteFunc(slices.Clone(g.Evidence), func(evidence string) bool { return said[evidence] })
		for _, evidence := range p.some(unsaid, mostLines) {
			p.para("    "+p.paint(inkOf(g.Status), Mark(g.Status))+" ", faint, evidence)
		}
	}
}

// OtherGaps returns the gaps that Needs does not already list.
func OtherGaps(d *model.Diagnosis) []model.Gap {
	return slices.DeleteFunc(slices.Clone(d.Gaps), func(gap model.Gap) bool { return gap.Input && len(d.Needs) > 0 })
}

func (p *page) gaps(d *model.Diagnosis) {
	gaps := OtherGaps(d)
	if len(gaps) > 0 {
		p.heading("Evidence that could not be used")
	}
	for _, gap := range gaps {
		p.gap(gap, d.Shell)
	}
	if len(d.Unrecognised) > 0 {
		p.line("")
		p.para("  ", faint, "Not recognised as evidence, and ignored: "+strings.Join(p.some(d.Unrecognised, mostReasons), ", "))
	}
}

func (p *page) statements(statements []model.Statement) {
	if len(statements) > 0 {
		p.heading("Statements (a person's word, not checked)")
	}
	for _, st := range statements {
		kind := string(st.Kind)
		if st.Withdraws {
			kind = "withdrew " + kind
		}
		p.para("  - ", plain, fmt.Sprintf("%s, %s: %s: %s", st.By, st.At.UTC().Format("2006-01-02 15:04Z"), strings.TrimSpace(kind+" "+st.Subject), st.Reason))
	}
}

func (p *page) run(d *model.Diagnosis) {
	p.heading("The run")
	for _, f := range Facts(d.Context) {
		value := f.Value
		if f.Origin != "" {
			value += " (from " + f.Origin + ")"
		}
		p.para("  "+pad(f.Name, 16), plain, value)
	}
}
