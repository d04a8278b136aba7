package tui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"tftriage/internal/base/text"
)

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func clamp(n, least, most int) int { return max(least, min(n, most)) }

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// fit cuts or pads a line that is ready for the screen.
func fit(line string, width int) string {
	if ansi.StringWidth(line) > width {
		line = ansi.Truncate(line, max(width, 0), "…")
	}
	return line + spaces(width-ansi.StringWidth(line))
}

// cell spells out any control characters in text from the evidence, and then cuts or pads it to the width.
func cell(content string, width int) string { return fit(text.Line(content), width) }

// tailCell is like cell, but keeps the end of the text, which is what distinguishes one address or path from another.
func tailCell(content string, width int) string {
	content = text.Line(content)
	if over := ansi.StringWidth(content) - width; over > 0 {
		head, least := ansi.Truncate(content, width/4, ""), 0
		if strings.HasPrefix(content, "azurerm_") {
			head, least = "", len("azurerm_")
		}
		content = head + ansi.TruncateLeft(content, max(over+ansi.StringWidth(head)+1, least), "…")
	}
	return fit(content, width)
}

// spread puts right at the right edge, if there is room for it.
func spread(left, right string, width int) string {
	gap := width - ansi.StringWidth(left) - ansi.StringWidth(right)
	if gap < 2 {
		return left
	}
	return left + spaces(gap) + right
}

// wrap makes text safe and breaks it into lines, at spaces only, so that an ID
// or a flag stays whole wherever it fits on a line.
func wrap(content string, width int) []string {
	width = max(width, 4)
	var lines []string
	for paragraph := range strings.SplitSeq(text.Lines(content), "\n") {
		line, used := "", 0
		for word := range strings.SplitAfterSeq(paragraph, " ") {
			size := ansi.StringWidth(strings.TrimSuffix(word, " "))
			if used > 0 && used+size > width {
				lines, line, used = append(lines, strings.TrimRight(line, " ")), "", 0
			}
			if size > width {
				parts := strings.Split(ansi.Hardwrap(word, width, true), "\n")
				lines, word = append(lines, parts[:len(parts)-1]...), parts[len(parts)-1]
			}
			line, used = line+word, used+ansi.StringWidth(word)
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	return lines
}

// flow lays finished items out from left to right.
func flow(items []string, width int) []string {
	var lines []string
	for _, item := range items {
		if last := len(lines) - 1; last >= 0 && ansi.StringWidth(lines[last]+item)+3 <= width {
			lines[last] += "   " + item
		} else {
			lines = append(lines, item)
		}
	}
	return lines
}

// clip keeps at most n lines, and marks the last where more followed.
func clip(lines []string, n, width int) []string {
	if len(lines) <= n {
		return lines
	}
	if n <= 0 {
		return nil
	}
	return append(lines[:n-1:n-1], strings.TrimRight(ansi.Truncate(lines[n-1], width-2, ""), " ")+" …")
}

func pad(lines []string, height int) []string {
	for len(lines) < height {
		lines = append(lines, "")
	}
	return lines
}

// sideBySide joins two columns with a rule between them.
func (th *theme) sideBySide(left, right []string, leftWidth int) []string {
	lines := make([]string, max(len(left), len(right)))
	left, right = pad(left, len(lines)), pad(right, len(lines))
	for i := range lines {
		lines[i] = fit(left[i], leftWidth) + th.rule(" │ ") + right[i]
	}
	return lines
}

func (th *theme) divider(title string, width int) string {
	if title != "" {
		title = th.rule("── ") + th.muted(ansi.Truncate(text.Line(title), width-5, "…")) + " "
	}
	return title + th.rule(strings.Repeat("─", max(width-ansi.StringWidth(title), 0)))
}

// pasteable keeps control characters out of the clipboard, and so out of a shell.
func pasteable(content string) string { return text.Lines(strings.TrimRight(content, "\n")) }

func nonEmpty(parts ...string) []string {
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}

func joined(separator string, parts ...string) string {
	return strings.Join(nonEmpty(parts...), separator)
}

// doc builds wrapped text, line by line.
type doc struct {
	th    *theme
	width int
	lines []string
}

func (s *session) doc(width int) *doc { return &doc{th: &s.th, width: width} }

func (d *doc) add(lines ...string) { d.lines = append(d.lines, lines...) }

func (d *doc) gap() {
	if n := len(d.lines); n > 0 && d.lines[n-1] != "" {
		d.add("")
	}
}

func (d *doc) heading(title string) {
	d.gap()
	d.add(d.th.key(title))
}

// hang adds text after a finished prefix, and indents its further lines to match.
func (d *doc) hang(prefix string, paint ink, text string) {
	indent := ansi.StringWidth(prefix)
	for _, line := range wrap(text, d.width-indent) {
		d.add(prefix + paint(line))
		prefix = spaces(indent)
	}
}

func (d *doc) text(paint ink, text string) { d.hang("", paint, text) }

// field adds a labelled value, unless there is none.
func (d *doc) field(indent int, label, value string) {
	if value != "" {
		d.hang(spaces(indent)+d.th.muted(cell(label, 13)), d.th.plain, value)
	}
}

func (d *doc) bullets(title string, paint ink, items []string) {
	if len(items) > 0 {
		d.heading(title)
	}
	for _, item := range items {
		d.hang(d.th.muted("• "), paint, item)
	}
}

// columns returns two documents to be shown side by side or, in a narrow window, the same one twice.
func (s *session) columns(width int) (left, right *doc) {
	if width >= wide {
		return s.doc((width - 3) / 2), s.doc((width - 2) / 2)
	}
	both := s.doc(width)
	return both, both
}

// beside returns the lines of the two documents that columns gave.
func (d *doc) beside(right *doc) []string {
	if right == d {
		return d.lines
	}
	return d.th.sideBySide(d.lines, right.lines, d.width)
}

// problem adds an error, unless text is empty.
func (d *doc) problem(text string) {
	if text != "" {
		d.hang(d.th.bad("✗ "), d.th.bad, text)
	}
}
