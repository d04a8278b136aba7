package applylog

import (
	"cmp"
	"slices"
	"strings"
)

// Any wrapper can put a prefix before each line, as docker-compose and Terratest do. Such a prefix is learned from the lines
// in which known Terraform text starts after the first column. Its shape is its text with a 0 for each run of digits, so that
// prefixes with different times match.

// landmarks are found only in Terraform's own lines. An address stands before those that start with a colon.
var landmarks = [...]string{": Still ", ": Creating...", ": Modifying...", ": Destroying...", ": Refreshing state...", "╷", "│ ", "╵", "Error: ", "  with "}

const (
	maxShapes       = 32
	maxPrefix       = 200
	linesByLandmark = 24
)

// learnPrefixes looks for new prefixes in a window of the log.
func (p *parser) learnPrefixes(window string) {
	seen := map[string]map[string]bool{}
	for _, landmark := range landmarks {
		rest, lines := window, 0
		for ; lines < linesByLandmark; lines++ {
			at := strings.Index(rest, landmark)
			if at < 0 {
				break
			}
			text, after, _ := strings.Cut(rest[strings.LastIndexByte(rest[:at], '\n')+1:], "\n")
			if prefix := prefixBefore(text, landmark); prefix != "" {
				shape := shapeOf(prefix)
				if seen[shape] == nil {
					seen[shape] = map[string]bool{}
				}
				seen[shape][landmark] = true
			}
			rest = after
		}
		// A window in the middle of a long run of plain lines needs no further search.
		if lines == linesByLandmark && len(seen) == 0 && p.terraform {
			return
		}
	}
	// A shape counts as a prefix only if it stands before two kinds of line. Otherwise it may be text that merely repeats.
	for shape, before := range seen {
		if len(before) > 1 && len(p.shapes) < maxShapes && !slices.Contains(p.shapes, shape) {
			p.shapes = append(p.shapes, shape)
		}
	}
	slices.SortFunc(p.shapes, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
}

// prefixBefore returns what stands before Terraform's text in a line, if no known prefix explains it.
func prefixBefore(raw, landmark string) string {
	pre := cutPrefixes(stripColour(raw[:min(len(raw), maxProgress)]))
	text := pre.text
	at := strings.Index(text, landmark)
	if at <= 0 || pre.own || startsRecord(text) {
		return ""
	}
	if landmark[0] == ':' {
		for at = 1; at < min(len(text), maxPrefix) && (text[at-1] > ' ' || parseProgress(text[at:]).kind <= addressOnly); {
			at++
		}
	}
	prefix := text[:at]
	isDebug := strings.Contains(prefix, "::") || strings.Contains(prefix, "##[") || strings.Contains(prefix, "[DEBUG]") || strings.Contains(prefix, "[TRACE]")
	if at >= min(len(text), maxPrefix) || text[at-1] > ' ' || strings.TrimSpace(prefix) == "" || isDebug {
		return ""
	}
	return prefix
}

func shapeOf(prefix string) string {
	var shape []byte
	for i := range len(prefix) {
		if !isDigit(prefix[i]) {
			shape = append(shape, prefix[i])
		} else if i == 0 || !isDigit(prefix[i-1]) {
			shape = append(shape, '0')
		}
	}
	return string(shape)
}

// cutShape returns the length of the prefix of that shape, or -1. A blank line may have lost the prefix's last spaces.
func cutShape(text, shape string) int {
	at := 0
	for i := range len(shape) {
		switch {
		case at == len(text) && strings.TrimSpace(shape[i:]) == "":
			return at
		case at == len(text):
			return -1
		case shape[i] == '0' && isDigit(text[at]):
			at += len(leading(text[at:], isDigit))
		case shape[i] == text[at]:
			at++
		default:
			return -1
		}
	}
	return at
}

// cutLearned removes a learned prefix. Where there are several, its first word names the job.
func (p *parser) cutLearned(outer prefixed) prefixed {
	for _, shape := range p.shapes {
		n := cutShape(outer.text, shape)
		if n < 0 {
			continue
		}
		inner := cutPrefixes(outer.text[n:])
		inner.job, inner.stamp, inner.clock = outer.job, cmp.Or(inner.stamp, outer.stamp), true
		if inner.unit == "" {
			inner.unit, inner.guessed, inner.bare = outer.unit, outer.guessed, inner.text
		}
		for word := range strings.FieldsSeq(outer.text[:n]) {
			if isDate(word) {
				inner.stamp = cmp.Or(inner.stamp, word)
			}
		}
		if name, _, _ := strings.Cut(outer.text[:n], " "); len(p.shapes) > 1 && namesAJob(name) {
			inner.job = name
		}
		return inner
	}
	return outer
}

// namesAJob tells a service's or a test's name from a time, a counter, and the name of a stream or a level.
func namesAJob(word string) bool {
	word = strings.ToLower(strings.Trim(word, "[]():|"))
	return len(word) > 3 && !strings.ContainsAny(word, ":=") && !isDigit(word[0]) &&
		!slices.Contains([]string{"stdout", "stderr", "info", "warn", "warning", "error", "output"}, word)
}
