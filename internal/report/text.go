package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// Text writes a diagnosis for a terminal or a job's log. Its first line is the answer.
func Text(w io.Writer, d *model.Diagnosis, style Style) error {
	p := newPage(w, style)
	p.para("", verdictInk(d), d.Headline)
	if d.Provisional {
		p.para("", yellow, "Provisional: the plans have not run, so this verdict is never \"safe\".")
	}
	for _, alert := range d.Alerts {
		p.para(p.paint(red, "! "), bold, alert)
	}
	p.line("")
	for _, reason := range d.Reasons {
		p.para("  - ", plain, reason)
	}
	p.matrix(d.Rows)
	p.gates(d)
	p.notes(d)
	p.steps(d.Steps)
	if d.Case != "" {
		p.line("")
		p.line(p.paint(faint, "Case: "+text.Line(d.Case)))
	}
	return p.w.Flush()
}

func verdictInk(d *model.Diagnosis) ink {
	switch {
	case d.SafeToRerun:
		return green
	case d.Verdict == model.VerdictRerun || d.Verdict == model.VerdictWait:
		return yellow
	}
	return red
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
	for _, g := range d.Gates {
		if g.Status == model.Pass && !p.Verbose {
			continue
		}
		for _, evidence := range g.Evidence {
			if !slices.Contains(d.Reasons, evidence) {
				p.para("    "+p.paint(inkOf(g.Status), Mark(g.Status))+" ", faint, evidence)
			}
		}
	}
}

func (p *page) notes(d *model.Diagnosis) {
	if len(d.Statements) > 0 {
		p.heading("Statements (a person's word, not checked)")
		for _, st := range d.Statements {
			kind := string(st.Kind)
			if st.Withdraws {
				kind = "withdrew " + kind
			}
			p.para("  - ", plain, fmt.Sprintf("%s, %s: %s: %s", st.By, st.At.UTC().Format("2006-01-02 15:04Z"), strings.TrimSpace(kind+" "+st.Subject), st.Reason))
		}
	}
	if len(d.Gaps) > 0 {
		p.heading("Evidence that could not be used")
		for _, gap := range d.Gaps {
			p.para("  - ", plain, gap.Words())
			if gap.Next != "" {
				p.para("    ", faint, "Next: "+gap.Next)
			}
		}
	}
	if len(d.Unrecognised) > 0 {
		p.line("")
		p.para("  ", faint, "Not recognised, and left alone: "+strings.Join(d.Unrecognised, ", "))
	}
	if p.Verbose {
		p.heading("The run")
		for _, f := range Facts(d.Context) {
			value := f.Value
			if f.Origin != "" {
				value += " (from " + f.Origin + ")"
			}
			p.para("  "+pad(f.Name, 16), plain, value)
		}
	}
}

func (p *page) steps(steps []model.Step) {
	p.heading("Next, in the stack's folder")
	for i, step := range steps {
		p.para(fmt.Sprintf("%3d. ", i+1), plain, step.Text)
		if step.Command != "" {
			p.line("       " + p.paint(cyan, text.Line(step.Command)))
		}
		if strings.Contains(step.Message, "\n") {
			for line := range strings.Lines(step.Message) {
				p.line("       " + p.paint(cyan, text.Line(strings.TrimSuffix(line, "\n"))))
			}
		} else if step.Message != "" {
			p.para("       > ", faint, step.Message)
		}
	}
}
