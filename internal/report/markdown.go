package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// The record has to fit a ticket or a pull request, however large the stack.
const (
	markdownRows    = 100
	markdownDetails = 15
	markdownSpans   = 60
	markdownImports = 30
	markdownSteps   = 60
	markdownLines   = 12
	// markdownWidth is where sentences in a code block wrap, since a viewer would scroll them sideways.
	markdownWidth = 100
)

// Markdown writes the record for a ticket or a pull request.
func (r *Record) Markdown(w io.Writer) error {
	m := &markdownRecord{Record: r}
	m.summary()
	m.decision()
	m.statements()
	m.gates()
	m.matrix()
	m.timeline()
	m.steps()
	m.validation()
	m.block("## The way back")
	m.list(r.WayBack)
	m.context()
	_, err := io.WriteString(w, strings.TrimRight(m.out.String(), "\n")+"\n")
	return err
}

type markdownRecord struct {
	*Record
	out strings.Builder
}

// block writes Markdown as a block of its own.
func (m *markdownRecord) block(format string, args ...any) {
	m.out.WriteString(strings.TrimRight(fmt.Sprintf(format, args...), "\n") + "\n\n")
}

// list writes plain text as a list.
func (m *markdownRecord) list(lines []string) {
	if len(lines) > 0 {
		m.block("%s", markdownList("", lines))
	}
}

func markdownList(indent string, lines []string) string {
	var b strings.Builder
	for _, line := range FirstLines(lines, markdownLines) {
		b.WriteString(indent + "- " + markdownStart(line) + "\n")
	}
	return b.String()
}

// markdownStart escapes text that begins a list item, where a dash or a number would begin another.
func markdownStart(text string) string {
	text = markdownSentence(strings.TrimSpace(text))
	rest := strings.TrimLeft(text, "0123456789")
	if number := text[:len(text)-len(rest)]; number != "" && strings.IndexAny(rest, ".)") == 0 || strings.IndexAny(text, "-+") == 0 {
		return number + `\` + rest
	}
	return text
}

// markdownSentence escapes text, but for the commands that it quotes.
func markdownSentence(content string) string {
	return strings.Join(linesOf(pieces(content), func(p piece) string {
		if p.Code {
			return text.Code(p.Text)
		}
		return text.Markdown(p.Text)
	}), "")
}

// wrapped breaks the lines of text at spaces.
func wrapped(text string) string {
	var b strings.Builder
	p := newPage(&b, Style{Width: markdownWidth})
	for line := range strings.SplitSeq(text, "\n") {
		p.para("", plain, line)
	}
	_ = p.w.Flush() // it is in memory
	return b.String()
}

// table writes rows of Markdown cells, the first of which is the head.
func (m *markdownRecord) table(rows [][]string) {
	for i, cells := range rows {
		m.out.WriteString("| " + strings.Join(cells, " | ") + " |\n")
		if i == 0 {
			m.out.WriteString(strings.Repeat("|---", len(cells)) + "|\n")
		}
	}
	m.out.WriteString("\n")
}

func (m *markdownRecord) summary() {
	m.block("# %s", text.Markdown(m.Title()))
	m.block("**%s**", text.Markdown(strings.TrimSpace(m.Headline)))
	m.block("Verdict: %s. Safe to rerun: **%s**.", text.Code(string(m.Verdict)), m.retryAnswer())
	for _, warning := range m.warnings() {
		m.block("> **Warning:** %s", text.Markdown(warning))
	}
	for _, a := range m.asks() {
		m.block("**To answer: %s** %s", text.Markdown(a.Question), markdownSentence(a.Whom))
	}
	if m.Redacted {
		m.block("Made from a shareable bundle. A step that rehearses, checks or verifies needs the case itself, or a full bundle.")
	}
}

func (m *markdownRecord) context() {
	m.block("## Context")
	rows := [][]string{{"What", "Value", "From"}}
	for _, f := range m.facts() {
		rows = append(rows, []string{f.Name, text.CellCode(f.Value), text.Markdown(f.Origin)})
	}
	if len(rows) == 1 {
		m.block("The case does not describe the run.")
	} else {
		m.table(rows)
	}
	if len(m.Gaps) > 0 {
		m.block("Evidence that could not be had or used:")
		m.list(linesOf(m.Gaps, gapLine))
	}
}

func linesOf[T any](items []T, line func(T) string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = line(item)
	}
	return lines
}

func (m *markdownRecord) timeline() {
	m.block("## Timeline")
	spans, omitted := m.Record.timeline(markdownSpans)
	if len(spans) == 0 {
		m.block("The case shows no operation.")
		return
	}
	rows := [][]string{{"Start", "Who", "Operation", "Object", "Outcome"}}
	for _, s := range spans {
		start := text.Instant(s.Start)
		if s.Estimated && start != "" {
			start = "about " + start
		}
		outcome := text.Markdown(spanOutcome(s))
		if s.Outcome != model.Completed {
			outcome = "**" + outcome + "**"
		}
		rows = append(rows, []string{start, text.Markdown(spanActor(s)), text.Markdown(s.Action), text.CellCode(s.Label), outcome})
	}
	m.table(rows)
	m.omitted(omitted, "operations")
}

func (m *markdownRecord) omitted(count int, what string) {
	if count > 0 {
		m.block("%s", markdownSentence(notShown(count, what)))
	}
}

func (m *markdownRecord) matrix() {
	m.block("## Matrix")
	if len(m.Rows) == 0 {
		m.block("The case names no resource.")
		return
	}
	m.block("%s.", strings.Join(linesOf(m.classCounts(), func(c classCount) string { return fmt.Sprintf("%d %s", c.Count, spelled(c.Class)) }), ", "))
	shown, omitted := m.Record.matrix(markdownRows)
	rows := [][]string{{"Address", "Config", "State", "Azure", "Finding"}}
	for _, row := range shown {
		rows = append(rows, []string{
			text.CellCode(row.Label()), text.Markdown(ConfigCell(*row)), text.Markdown(StateCell(*row)),
			text.Markdown(AzureCell(*row)), text.Markdown(row.Finding),
		})
	}
	if len(shown) > 0 {
		m.table(rows)
		m.block(matrixLegend)
	}
	m.omitted(omitted, "rows")
	detailed := slices.DeleteFunc(shown, func(row *model.Row) bool { return !needsDetail(row) })
	first := detailed[:min(len(detailed), markdownDetails)]
	if slices.ContainsFunc(first, func(row *model.Row) bool { return len(row.Diffs) > 0 }) {
		m.block(diffLegend)
	}
	for _, row := range first {
		m.detail(row)
	}
	m.omitted(len(detailed)-len(first), "rows' details")
}

// writes lists what Azure logged of an object. Its support asks for the correlation ID.
func (m *markdownRecord) writes(writes []model.Write) {
	if len(writes) == 0 {
		return
	}
	const newest = 5
	rows := [][]string{{"In Azure", "Outcome", "Caller", "Correlation ID"}}
	for _, w := range writes[max(0, len(writes)-newest):] {
		rows = append(rows, []string{
			text.Markdown(string(w.Verb) + " " + text.Instant(w.Start)), text.Markdown(strings.TrimSpace(spelled(w.Outcome) + " " + w.ErrorCode)),
			text.Markdown(writeCaller(w)), text.CellCode(w.CorrelationID),
		})
	}
	m.table(rows)
	m.omitted(len(writes)-newest, "writes")
}

func (m *markdownRecord) detail(row *model.Row) {
	m.block("### %s", text.Code(row.Label()))
	if row.AzureID != "" {
		m.block("Azure ID: %s", text.Code(row.AzureID))
	}
	m.list(append(row.Evidence[:len(row.Evidence):len(row.Evidence)], row.Impact...))
	if len(row.Diffs) > 0 {
		rows := [][]string{{"Property", "Config", "State", "Azure"}}
		for _, diff := range row.Diffs[:min(len(row.Diffs), markdownLines)] {
			path := text.CellCode(diff.Path)
			if diff.ForceNew {
				path += " (forces a replace)"
			}
			rows = append(rows, append([]string{path}, linesOf([]model.Value{diff.Config, diff.State, diff.Azure}, func(v model.Value) string {
				return text.CellCode(shownValue(v))
			})...))
		}
		m.table(rows)
		m.omitted(len(row.Diffs)-markdownLines, "properties")
	}
	m.writes(row.Writes)
	if row.Failure != nil && row.Failure.Message != "" {
		m.block("%s", text.CodeBlock("text", wrapped(shortened(row.Failure.Message, 1200))))
	}
}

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
	m.block("The verdict is %s.", text.Code(string(m.Verdict)))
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
		m.block("None: the decision rests on the evidence alone.")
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
		if step.Runbook != "" && (i == 0 || step.Runbook != m.Steps[i-1].Runbook) {
			content += " (Runbook: " + text.Code(step.Runbook) + ")"
		}
		m.block("%s%s", number, content)
		if !strings.Contains(step.Message, "\n") && step.Message != "" { // else it is code
			step.Message = wrapped(step.Message)
		}
		for _, code := range [][2]string{{"sh", step.Command}, {"text", step.Message}} {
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
	if len(m.ImportBlocks) > 0 {
		m.block("### Import blocks")
		m.block("%s", text.CodeBlock("hcl", strings.Join(m.ImportBlocks[:min(len(m.ImportBlocks), markdownImports)], "\n")))
		m.omitted(len(m.ImportBlocks)-markdownImports, "imports")
	}
}

func (m *markdownRecord) validation() {
	m.block("## Validation")
	for _, item := range m.validationItems() {
		fmt.Fprintf(&m.out, "- **%s**: %s\n%s", text.Markdown(spelled(item.Status)), text.Markdown(item.Line()), markdownList("  ", item.Details))
	}
	m.out.WriteString("\n")
}
