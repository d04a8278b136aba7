// Package text formats text for people. It escapes what comes from a log, a tag or an address, so that no terminal, shell or
// Markdown viewer acts on it.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"
)

// Line returns s for one line of a terminal. Control characters, escape
// sequences and direction overrides are spelled out, as in \x1b[31m.
func Line(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, isControl) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '\n' || r == '\t':
			b.WriteByte(' ')
		case !isControl(r):
			b.WriteRune(r)
		case r <= 0xff:
			fmt.Fprintf(&b, `\x%02x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}

// Lines is Line for text that keeps its line breaks.
func Lines(s string) string {
	lines := strings.Split(strings.ReplaceAll(s, "\r\n", "\n"), "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}

func isControl(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Shell returns the words as one POSIX shell command.
func Shell(words ...string) string { return shellescape.QuoteCommand(words) }

var markdown = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "#", `\#`,
	"~", `\~`, "$", `\$`, "<", "&lt;", ">", "&gt;", "&", "&amp;",
)

// Markdown returns s as inline Markdown text, fit for a table cell too.
func Markdown(s string) string { return markdown.Replace(Line(s)) }

// Code returns s as an inline Markdown code span.
func Code(s string) string {
	s = Line(s)
	if s == "" {
		return ""
	}
	ticks := fence(s, 1)
	if len(ticks) > 1 {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

// CellCode is Code for a table cell, where a bare pipe would end the cell.
func CellCode(s string) string { return strings.ReplaceAll(Code(s), "|", `\|`) }

// CodeBlock returns s as a fenced Markdown block that s cannot close.
func CodeBlock(language, s string) string {
	ticks := fence(s, 3)
	return ticks + language + "\n" + Lines(strings.TrimRight(s, "\n")) + "\n" + ticks + "\n"
}

func fence(s string, least int) string {
	ticks := strings.Repeat("`", least)
	for strings.Contains(s, ticks) {
		ticks += "`"
	}
	return ticks
}
