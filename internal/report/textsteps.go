package report

import (
	"fmt"
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// mostAlike is how many steps of one kind in a row are shown without Verbose.
const mostAlike = 10

func (p *page) steps(d *model.Diagnosis) {
	if slices.ContainsFunc(d.Steps, func(step model.Step) bool { return !step.Done }) {
		p.heading("Next")
	} else if len(d.Steps) > 0 {
		p.heading("Every step is done")
	}
	for first := 0; first < len(d.Steps); {
		end := first + 1
		for end < len(d.Steps) && d.Steps[end].Kind == d.Steps[first].Kind {
			end++
		}
		for i := first; i < end; i++ {
			if i == first+mostAlike && end-i > 1 && !p.Verbose {
				p.para("     ", yellow, fmt.Sprintf("Steps %d to %d are of the same kind. --verbose lists them.", i+1, end))
				break
			}
			p.step(i+1, d.Steps[i])
		}
		first = end
	}
	p.list("After that", p.some(LaterSteps(d), mostLines))
}

func (p *page) step(number int, step model.Step) {
	lead := fmt.Sprintf("%3d. ", number)
	if step.Done {
		p.para(lead+p.paint(green, "✓ done: "), faint, step.Text)
		return
	}
	p.para(lead, plain, step.Text)
	p.code("       ", step.Command)
	if strings.Contains(step.Message, "\n") {
		p.code("       ", step.Message)
	} else if step.Message != "" {
		p.para("       > ", faint, step.Message)
	}
}

// code writes lines that are to be copied, and so are never wrapped.
func (p *page) code(indent, content string) {
	for line := range strings.Lines(content) {
		p.line(strings.TrimRight(indent+p.paint(cyan, text.Line(strings.TrimSuffix(line, "\n"))), " "))
	}
}
