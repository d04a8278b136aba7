package report

import (
	"bufio"
	"io"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// Style says how text is laid out.
type Style struct {
	// Width is the terminal's; 0 leaves lines as long as they come.
	Width  int
	Colour bool
	// Verbose shows every list whole, each row's evidence, the proof, and where each value of the run came from.
	Verbose bool
	// Now gives the evidence its age. Where it is zero, no age is shown.
	Now time.Time
}

// ink is an SGR code. The eight basic colours follow the terminal's theme.
type ink string

const (
	plain  ink = ""
	bold   ink = "1"
	faint  ink = "2"
	red    ink = "1;31"
	green  ink = "1;32"
	yellow ink = "1;33"
	cyan   ink = "36"
)

func inkOf(s model.Status) ink {
	switch s {
	case model.Pass:
		return green
	case model.Fail:
		return red
	default:
		return yellow
	}
}

// page writes lines to a terminal. Control characters in the text are spelled out, never sent.
type page struct {
	Style
	w *bufio.Writer
}

func newPage(w io.Writer, style Style) *page { return &page{style, bufio.NewWriter(w)} }

func (p *page) paint(in ink, s string) string {
	if !p.Colour || in == plain {
		return s
	}
	return "\x1b[" + string(in) + "m" + s + "\x1b[0m"
}

// line writes text that is already safe. A write error stays in the buffer until flush.
// The writer gets whole lines, which a pipeline's filter needs.
func (p *page) line(s string) {
	if p.w.Available() <= len(s) {
		_ = p.w.Flush()
	}
	_, _ = p.w.Write([]byte(s + "\n"))
}

// para writes text after a lead, wrapped at spaces and hanging under itself.
// A word is never broken, so that an ID or a command can be copied.
func (p *page) para(lead string, in ink, content string) {
	indent := ansi.StringWidth(lead)
	var line strings.Builder
	used, inCode := 0, false
	for i, word := range strings.Split(text.Line(content), " ") {
		size := ansi.StringWidth(word)
		switch {
		case i == 0:
		case p.Width > 0 && indent+used+1+size > p.Width && !inCode:
			p.line(lead + p.paint(in, line.String()))
			lead, used = strings.Repeat(" ", indent), 0
			line.Reset()
		default:
			line.WriteByte(' ')
			used++
		}
		line.WriteString(word)
		used += size
		inCode = inCode != (strings.Count(word, "`")%2 == 1)
	}
	p.line(lead + p.paint(in, line.String()))
}

func (p *page) heading(title string) {
	p.line("")
	p.line(p.paint(bold, title))
}

func pad(s string, width int) string {
	return s + strings.Repeat(" ", max(0, width-ansi.StringWidth(s)))
}
