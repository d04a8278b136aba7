package report

import (
	"fmt"
	"io"
	"strings"
	"time"

	"tftriage/internal/base/text"
)

// The record has to fit a ticket or a pull request, however large the stack.
const (
	markdownRows        = 100
	markdownDetails     = 15
	markdownSpans       = 60
	markdownImports     = 30
	markdownSteps       = 60
	markdownScript      = 8000
	markdownLines       = 12
	markdownObligations = 40
	// markdownWidth is where sentences in a code block wrap, since a viewer would scroll them sideways.
	markdownWidth = 100
)

// Markdown writes the record for a ticket or a pull request.
func (r *Record) Markdown(w io.Writer) error {
	m := &markdownRecord{Record: r}
	m.summary()
	if r.Recovered() {
		m.whatHappened()
	}
	m.decision()
	m.statements()
	m.steps()
	m.gates()
	m.proof()
	m.matrix()
	m.timeline()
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

// markdownSentence escapes text, and sets the tftriage commands that it quotes as code.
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
	m.block("%s", text.Markdown(About(m.Diagnosis, time.Time{})))
	m.list(linesOf(m.handoverFacts(), func(f Fact) string { return f.Name + ": " + f.Value }))
	for _, need := range m.Needs {
		m.block("> **Needed first:** %s", text.Markdown(m.gapLine(need)))
	}
	for _, warning := range m.warnings() {
		m.block("> **Warning:** %s", text.Markdown(warning))
	}
	for _, a := range m.asks() {
		m.block("**To answer: %s** %s", text.Markdown(a.Question), markdownSentence(a.Whom))
	}
	if m.Redacted {
		m.block("This record was made from a shareable bundle. To rehearse, check or verify, start a case of your own in the stack's folder: `tftriage collect BUNDLE`.")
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
	if used := UsedFiles(m.Diagnosis); len(used) > 0 {
		m.block("Files used: %s.", text.Markdown(strings.Join(FirstLines(used, markdownImports), ", ")))
	}
	if gaps := OtherGaps(m.Diagnosis); len(gaps) > 0 {
		m.block("Evidence that could not be used:")
		m.list(linesOf(gaps, m.gapLine))
	}
}

func linesOf[T any](items []T, line func(T) string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = line(item)
	}
	return lines
}

func (m *markdownRecord) omitted(count int, what string) {
	if count > 0 {
		m.block("%s", markdownSentence(notShown(count, what)))
	}
}
