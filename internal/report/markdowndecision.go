package report

import (
	"fmt"
	"strings"

	"tftriage/internal/base/text"
)

func (m *markdownRecord) gates() {
	m.block("## Gates")
	for _, g := range m.Gates {
		fmt.Fprintf(&m.out, "- **%s**: %s\n%s", text.Markdown(string(g.Status)), text.Markdown(g.Label), markdownList("  ", g.Evidence))
		if g.Settle != "" {
			m.out.WriteString(markdownList("  ", []string{"To settle it: " + g.Settle}))
		}
	}
	m.out.WriteString("\n")
}

func (m *markdownRecord) decision() {
	m.block("## Decision")
	m.block("Verdict: %s.", text.Code(string(m.Verdict)))
	m.route()
	m.list(m.Reasons)
	if !m.LookAgainAt.IsZero() {
		m.block("Look again at %s.", text.Instant(m.LookAgainAt))
	}
	if len(m.Rejected) > 0 {
		rows := [][]string{{"Not", "Because"}}
		for _, r := range m.Rejected {
			rows = append(rows, []string{text.CellCode(string(r.Verdict)), text.Markdown(r.Why)})
		}
		m.table(rows)
	}
}

const aboutStatements = "A statement is a person's word. It counted as evidence, and tftriage did not check it."

func (m *markdownRecord) statements() {
	m.block("## Statements")
	if len(m.Statements) == 0 {
		m.block("None. The decision rests on the evidence alone.")
		return
	}
	m.block(aboutStatements)
	for _, s := range m.Statements {
		m.out.WriteString(markdownList("", []string{statementLine(s)}))
	}
	m.out.WriteString("\n")
}

func (m *markdownRecord) steps() {
	m.block("## Steps")
	for i, step := range m.Steps[:min(len(m.Steps), markdownSteps)] {
		number := fmt.Sprintf("%d. ", i+1)
		content := markdownStart(step.Text)
		if step.Done {
			content = "**Done.** " + content
		}
		if step.Runbook != "" && (i == 0 || step.Runbook != m.Steps[i-1].Runbook) {
			content += " (Runbook: " + text.Code(step.Runbook) + ")"
		}
		m.block("%s%s", number, content)
		if !strings.Contains(step.Message, "\n") && step.Message != "" { // else it is code
			step.Message = wrapped(step.Message)
		}
		for _, code := range [][2]string{{"sh", step.Command}, {"text", step.Message}, {"sh", shortened(step.Script, markdownScript)}} {
			if code[1] == "" {
				continue
			}
			for line := range strings.Lines(text.CodeBlock(code[0], code[1])) {
				m.out.WriteString(strings.Repeat(" ", len(number)) + line)
			}
			m.out.WriteString("\n")
		}
	}
	m.omitted(len(m.Steps)-markdownSteps, "steps")
	if later := LaterSteps(m.Diagnosis); len(later) > 0 {
		m.block("After that:")
		m.list(later)
	}
	if len(m.ImportBlocks) > 0 {
		m.block("### Import blocks")
		m.block("%s", text.CodeBlock("hcl", strings.Join(m.ImportBlocks[:min(len(m.ImportBlocks), markdownImports)], "\n")))
		m.omitted(len(m.ImportBlocks)-markdownImports, "imports")
	}
}

func (m *markdownRecord) validation() {
	m.block("## Validation")
	for _, item := range m.validationItems() {
		fmt.Fprintf(&m.out, "- **%s**: %s\n%s", text.Markdown(text.Spaced(item.Status)), text.Markdown(item.Line()), markdownList("  ", item.Details))
	}
	m.out.WriteString("\n")
}

func (m *markdownRecord) proof() {
	obligations := Obligations(m.Proof)
	if len(obligations) == 0 {
		return
	}
	m.block("## Proof")
	m.block("%s.", ProofSummary(m.Proof))
	rows := [][]string{{"Shown", "What must hold", "Evidence"}}
	for _, o := range obligations[:min(len(obligations), markdownObligations)] {
		rows = append(rows, []string{Mark(ProofStatus(o)), text.Markdown(Claim(o)), text.Markdown(shortened(Ground(o), 400))})
	}
	m.table(rows)
	m.omitted(len(obligations)-markdownObligations, "conditions")
}

func (m *markdownRecord) route() {
	chores := Route(m.Diagnosis)
	if len(chores) == 0 {
		return
	}
	rows := [][]string{{"Needs", "Resource", "Why"}}
	for _, c := range chores[:min(len(chores), markdownImports)] {
		rows = append(rows, []string{c.Verb, text.CellCode(string(c.Address)), text.Markdown(c.Why)})
	}
	m.table(rows)
	m.omitted(len(chores)-markdownImports, "resources")
}

func (m *markdownRecord) whatHappened() {
	m.block("## What broke")
	m.list(m.Broke())
	m.block("## What was done")
	rows := [][]string{{"When", "Who", "What"}}
	for _, e := range m.History() {
		rows = append(rows, []string{text.Instant(e.At), text.Markdown(e.Who), text.Markdown(e.What)})
	}
	m.table(rows)
}
