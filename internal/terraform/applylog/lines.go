package applylog

import (
	"strings"
	"unicode/utf8"
)

// line is one line of the log, as it was before a terminal broke it.
type line struct {
	text   string
	number int
	// stamp is the line's time, not yet parsed.
	stamp string
	// full is true if the line is exactly as wide as the log's hard wrap.
	full bool
	// joined is true if the line was put together from several. A space may then be missing.
	joined bool
	// unterminated is true if the log stops inside this line.
	unterminated bool
}

// The widths between which a log may be hard-wrapped, and the longest line that gluing makes.
const (
	minWrap  = 20
	maxWrap  = 400
	maxGlued = 64 << 10
)

// rulers are the ways in which programs count a line's width.
var rulers = [...]func(string) int{
	func(s string) int { return utf8.RuneCountInString(stripColour(s)) },
	utf8.RuneCountInString,
	func(s string) int { return len(s) },
}

// wrap says how a log is hard-wrapped. Its zero value is a log that is not.
type wrap struct{ width, ruler int }

func (w wrap) fills(s string) bool {
	return w.width > 0 && len(s) >= w.width && rulers[w.ruler](s) == w.width
}

// detectWrap finds the width at which text is hard-wrapped. No line is wider than that, and more lines have exactly that width
// than nearly that width. The second test rules out wrapping between words. If the window shows no width, the previous
// window's is kept, provided that it still fits.
func detectWrap(text string, previous wrap) wrap {
	// Several hundred lines show the width as well as a whole window does.
	const sample = 128 << 10
	if len(text) > sample {
		text = text[:strings.LastIndexByte(text[:sample], '\n')+1]
	}
	var counts [len(rulers)][maxWrap + 2]int
	for s := range strings.Lines(text) {
		if len(s) < minWrap {
			continue
		}
		s = strings.TrimRight(s, "\r\n")
		for i, ruler := range rulers {
			counts[i][min(ruler(s), maxWrap+1)]++
		}
		if counts[0][maxWrap+1] > 0 {
			return wrap{}
		}
	}
	var best wrap
	most := 1
	for i := range counts {
		width := maxWrap + 1
		for width > 0 && counts[i][width] == 0 {
			width--
		}
		if most == 1 && i == previous.ruler && width <= previous.width {
			best = previous
		}
		if width < minWrap || width > maxWrap {
			continue
		}
		if at := counts[i][width]; at > most && at > counts[i][width-2]+counts[i][width-3]+counts[i][width-4] {
			best, most = wrap{width, i}, at
		}
	}
	return best
}

// window takes a run of whole lines. A lone carriage return ends a line too.
func (p *parser) window(text string) {
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	text = unpad(text)
	p.learnPrefixes(text)
	p.wrap = detectWrap(text, p.wrap)
	for s := range strings.Lines(text) {
		p.number++
		s, terminated := strings.CutSuffix(s, "\n")
		for s, more := strings.TrimRight(s, "\r"), true; more; {
			var part string
			part, s, more = strings.Cut(s, "\r")
			p.physical(line{text: part, number: p.number, full: p.wrap.fills(part), unterminated: !terminated && !more})
		}
	}
}

// unpad removes the spaces with which a copy from a terminal ends every line.
func unpad(text string) string {
	padded, filled := 0, 0
	for s := range strings.Lines(text) {
		if s = strings.TrimRight(s, "\r\n"); len(s) >= minWrap {
			filled++
			if s[len(s)-1] == ' ' || s[len(s)-1] == '\t' {
				padded++
			}
		}
	}
	if padded*4 <= filled*3 {
		return text
	}
	var b strings.Builder
	for s := range strings.Lines(text) {
		b.WriteString(strings.TrimRight(s, " \t\r\n"))
		if strings.HasSuffix(s, "\n") {
			b.WriteByte('\n')
		}
	}
	return b.String()
}

// physical holds back a line that fills the width until the next shows whether it goes on.
func (p *parser) physical(l line) {
	if held := p.held; held.full {
		p.held = line{}
		if continues(held.text, l.text) && !p.unit.startsPlanLine(l.text) {
			l.text, l.number, l.joined = held.text+l.text, held.number, true
		} else {
			p.logical(held)
		}
	}
	if l.full && len(l.text) < maxGlued && !l.unterminated {
		p.held = l
		return
	}
	p.logical(l)
}

func (p *parser) flushLine() {
	if held := p.held; held.full {
		p.held = line{}
		p.logical(held)
	}
}

// continues reports whether next is the rest of a line that filled the width.
func continues(first, next string) bool {
	if next == "" {
		return false
	}
	if endsInEscape(first) {
		return true
	}
	if isDate(next) && !strings.HasSuffix(first, `"`) {
		return false
	}
	a, b := cutPrefixes(stripColour(first)), cutPrefixes(stripColour(next))
	inJSON := strings.HasPrefix(a.text, jsonStart) && !strings.HasSuffix(a.text, `"}`)
	// A JSON line can break just before a time of its own.
	if inJSON && strings.HasSuffix(a.text, `"@timestamp":"`) {
		return true
	}
	if b.stamp != "" || b.clock || b.unit != "" && (a.unit != "" || b.text == "" || startsRecord(b.text)) {
		return false
	}
	if a.job == "" && strings.Count(next, "\t") >= 2 || a.job != "" && strings.HasPrefix(next, a.job+"\t") {
		return false
	}
	if a.clock && !strings.HasPrefix(next, "[Pipeline]") {
		return true
	}
	if inJSON {
		return !strings.HasPrefix(b.text, jsonStart)
	}
	if begun := parseProgress(strings.TrimSpace(a.text)); begun.kind != noProgress {
		return begun.open && joinProgress(strings.TrimSpace(a.text), begun, "", b.text).kind != noProgress
	}
	// Azure's own messages hold "Error: " too, and Terraform puts a blank line before its own.
	if strings.HasPrefix(b.text, "Error: ") && findMarker(b.text) == noMarker {
		return true
	}
	return !startsRecord(b.text) || a.unit != "" || strings.HasSuffix(a.text, ".") && strings.Contains(a.text, "module.")
}

// startsRecord reports whether text is the start of something that the parser knows.
func startsRecord(text string) bool {
	trimmed := strings.TrimSpace(text)
	if bar, _ := cutBar(trimmed); bar != "" {
		return true
	}
	return strings.HasPrefix(text, "  on ") || strings.HasPrefix(trimmed, jsonStart) || strings.HasPrefix(trimmed, "Error: ") ||
		isSnippet(text) || findMarker(trimmed) != noMarker || parseProgress(trimmed).kind > addressOnly
}
