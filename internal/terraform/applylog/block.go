package applylog

import (
	"strings"
	"unicode/utf8"
)

const (
	// maxErrorText limits what is kept of one error. The cause is near the start, so the end can go.
	maxErrorText = 12 << 10
	maxSource    = 2 << 10
	// shortSummary is the longest first paragraph that is taken for a title. A longer one is a provider's whole error.
	shortSummary = 90
	// softBreak stands where a line ended, which may have been between words or inside one.
	softBreak = "\x1f"
)

// block gathers the lines of an error or a warning.
type block struct {
	first   line
	warning bool
	// bar starts each line of a boxed block.
	bar          string
	text, source strings.Builder
	place
	beforeEdge                    place
	snippet, joined, unterminated bool
	// afterEdge is true if the last line held only a bar, as the top and the bottom of a box do.
	afterEdge bool
	// spaced is true if this box's blank lines keep the space after their bar. A bar without the space is then an edge.
	spaced bool
	// dense is true if no blank line came before the error. The log may then have lost them all, as it does under Terragrunt.
	dense bool
}

// place is where in a block the next line falls.
type place struct {
	// summary is the length of the first paragraph, once that has ended.
	summary int
	// gap goes before the next line's text.
	gap                  string
	inSource, afterBlank bool
}

// takeErrorLine starts, continues or ends a block.
func (u *unit) takeErrorLine(l line) {
	bar, rest := cutBar(strings.TrimLeft(l.text, " \t"))
	b := u.block
	if bar == "" {
		rest = l.text
	}
	title := strings.TrimLeft(rest, " \t")
	if b == nil && strings.HasPrefix(title, "Failed to save state: ") {
		// Terraform 0.14 prints this error with no label.
		title = "Error: " + title
	}
	warning := strings.HasPrefix(title, "Warning: ")
	if (warning || strings.HasPrefix(title, "Error: ") || strings.TrimSpace(title) == "Error:") && b.endsAtError(bar) {
		u.closeBlock(false)
		u.boxOpen = false
		u.block = &block{first: line{number: l.number, stamp: strings.Clone(l.stamp)}, warning: warning, bar: strings.Clone(bar)}
		u.block.dense = bar == "" && u.afterText
		_, l.text, _ = strings.Cut(title, ":")
		u.block.add(l)
		return
	}
	if b == nil {
		u.boxOpen = u.boxOpen || bar == "╷" || bar == "│"
		return
	}
	if b.bar == "" && bar == "│" && l.number <= b.first.number+1 {
		// The box was copied from the word "Error" on.
		b.bar = "│"
	}
	if b.lostBlankBefore(l.text) {
		b.add(line{})
	}
	edge := bar != "" && strings.TrimSpace(l.text) == bar
	switch {
	case edge && bar != b.bar:
		u.closeBlock(b.isBottom(bar))
	case bar == "" && b.afterBlank && !b.hasPlainEdges():
		// The lone bar on the line before was not a blank line: wrapping split it from this text.
		b.place = b.beforeEdge
		b.add(l)
	case b.bar != "" && bar == b.bar:
		b.spaced = b.spaced || edge && strings.HasSuffix(l.text, " ")
		wasBare := edge && !strings.HasSuffix(l.text, " ")
		l.text, b.beforeEdge = rest, b.place
		b.add(l)
		b.afterEdge = wasBare
	case b.bar != "" && b.afterBlank, b.bar == "" && b.isPastItsEnd():
		u.closeBlock(false)
	default:
		b.add(l)
	}
}

// endsAtError reports whether a line that starts with "Error:" begins a new error, rather than being quoted in this one.
func (b *block) endsAtError(bar string) bool {
	switch {
	case b == nil:
		return true
	case b.bar != "" && bar == b.bar:
		return b.hasPlainEdges() && b.afterEdge || b.afterBlank && b.snippet && !b.isProvisioner()
	case b.bar != bar && bar != "":
		return true
	case b.isProvisioner() && b.snippet:
		return b.afterBlank && b.text.Len() > b.summary
	}
	return b.afterBlank || b.snippet && b.bar == "" || b.dense && !b.isInMidSentence()
}

// isInMidSentence reports whether the text stops inside a quotation, or before autorest's "Original Error:".
func (b *block) isInMidSentence() bool {
	text := b.text.String()
	return (strings.Count(text, `"`)-strings.Count(text, `\"`))%2 == 1 || strings.HasSuffix(text, "Original")
}

// lostBlankBefore reports whether a line of a dense block starts the detail, after the title or the source.
func (b *block) lostBlankBefore(text string) bool {
	switch {
	case !b.dense || text[0] == ' ':
		return false
	case b.inSource:
		return b.snippet && !isSnippet(text)
	}
	return b.summary == 0 && b.gap == softBreak && !strings.ContainsAny(b.text.String(), `"(:`+softBreak)
}

// quotes reports whether a line that looks like a marker is a part of this error.
func (b *block) quotes(m marker, text string) bool {
	if b == nil || b.afterBlank || b.gap == "\n" {
		return false
	}
	// A provider passes on the failure of a program that it ran as "exit status 1: ERROR: …".
	passedOn := strings.HasPrefix(text, "exit status ") && strings.Contains(text, ":") && !b.inSource
	return passedOn || m == recap || m == crash && b.isProvisioner()
}

// isBottom tells the end of the box from its top, and from a bar that is cut short.
func (b *block) isBottom(edge string) bool {
	if b.bar == "│" {
		return edge == "╵" || edge == "?"
	}
	return utf8.RuneCountInString(edge) >= utf8.RuneCountInString(b.bar)
}

// hasPlainEdges reports whether a code page turned the box's ╷, │ and ╵ into one and the same character, such as "?".
func (b *block) hasPlainEdges() bool { return strings.Trim(b.bar, "?|\ufffd") == "" }

func (b *block) isProvisioner() bool { return isProvisioner(b.text.String()) }

func isProvisioner(text string) bool {
	text = text[:min(len(text), 40)]
	return strings.Contains(text, "provisioner") || strings.Contains(text, "running command")
}

// isPastItsEnd reports whether a provider's error has printed its source snippet, which is always its last part.
func (b *block) isPastItsEnd() bool { return b.snippet && !b.inSource && b.summary > shortSummary }

func (b *block) add(l line) {
	text := strings.TrimSpace(l.text)
	b.unterminated, b.afterEdge = l.unterminated, false
	if text == "" {
		if b.text.Len() > 0 {
			b.afterBlank, b.inSource, b.gap = true, false, "\n"
			b.endSummary()
		}
		return
	}
	if b.source.Len() == 0 && b.text.Len() > 0 && startsSource(l.text, b.afterBlank || b.dense && strings.HasPrefix(l.text, "  with ")) {
		b.inSource, b.gap = true, ""
		b.endSummary()
	}
	to, room := &b.text, maxErrorText
	if b.inSource {
		to, room = &b.source, maxSource
		b.snippet = b.snippet || isSnippet(l.text)
		b.joined = b.joined || l.joined || to.Len() > 0 && !strings.Contains(to.String(), ",")
	}
	if b.gap == "" && to.Len() > 0 && strings.HasPrefix(l.text, " ") {
		b.gap = " "
	}
	if room -= to.Len(); room > 0 {
		to.WriteString(b.gap)
		to.WriteString(text[:min(len(text), room)])
	}
	switch b.afterBlank = false; {
	case strings.HasSuffix(l.text, " "):
		b.gap = " "
	case l.full:
		b.gap = ""
	default:
		b.gap = softBreak
	}
}

func (b *block) endSummary() {
	if b.summary == 0 {
		b.summary = b.text.Len()
	}
}

// startsSource recognises "with ADDRESS," and "on FILE line N".
func startsSource(s string, afterBlank bool) bool {
	if !afterBlank && !strings.HasPrefix(s, "  ") {
		return false
	}
	word, rest, _ := strings.Cut(strings.TrimSpace(s), " ")
	switch {
	case word != "with" && word != "on":
		return false
	case rest == "":
		return afterBlank
	case word == "on":
		return strings.Contains(rest, " line ") || strings.Contains(rest, ".tf") || afterBlank && !strings.Contains(rest, " ")
	}
	_, after, valid := cutAddress(rest)
	return valid && after == "," || afterBlank && (after == "" || strings.Contains(rest, "provider["))
}

// isSnippet recognises a numbered line of the configuration.
func isSnippet(s string) bool {
	number, _, ok := strings.Cut(strings.TrimLeft(s, " \t")+" ", ": ")
	return ok && number != "" && len(number) < 6 && strings.Trim(number, "0123456789") == ""
}

// closeBlock records the open error. closed says that its box was seen to end.
func (u *unit) closeBlock(closed bool) {
	b := u.block
	if u.block = nil; b == nil || b.warning {
		return
	}
	d := &diagnostic{
		text: strings.Clone(b.text.String()), line: b.first.number, at: parseStamp(b.first.stamp),
		sourced: b.source.Len() > 0, framed: b.bar != "", joined: b.joined,
	}
	d.parseSource(b.source.String())
	d.cut = !closed && !b.looksWhole()
	u.fail(d)
}

// looksWhole guesses whether an error is complete when the bottom of its box was not seen.
func (b *block) looksWhole() bool {
	text := b.text.String()
	switch {
	case b.bar != "" && (!b.hasPlainEdges() || !b.afterEdge):
		return false
	case b.bar != "" && b.spaced:
		return true
	case b.source.Len() > 0 && !b.snippet:
		return strings.Contains(b.source.String(), "available)")
	case b.inSource:
		return !b.unterminated || strings.HasSuffix(b.source.String(), "{")
	}
	return !b.unterminated || b.afterBlank || strings.HasSuffix(text, ".") || strings.HasSuffix(text, ".tfstate")
}
