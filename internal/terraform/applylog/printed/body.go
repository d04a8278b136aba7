package printed

import (
	"slices"
	"strconv"
	"strings"

	"tftriage/internal/model"
)

const maxDepth = 100

// bodyReader reads the lines between `resource "type" "name" {` and its closing brace.
type bodyReader struct {
	root *entry
	// open holds the entries whose last term has not been closed, outermost first.
	open []*entry
	// heredoc is the column at which the open heredoc will end, or 0.
	heredoc int
}

func newBodyReader(empty bool) *bodyReader {
	b := &bodyReader{root: &entry{block: true, first: &term{kind: body}}}
	if !empty {
		b.open = []*entry{b.root}
	}
	return b
}

func (b *bodyReader) isDone() bool { return len(b.open) == 0 }

func (e *entry) last() *term {
	if e.second != nil {
		return e.second
	}
	return e.first
}

// take reports whether the line can be a part of the body.
func (b *bodyReader) take(raw string) bool {
	mark, text := cutMark(strings.TrimSpace(raw))
	column := len(strings.TrimRight(raw, " ")) - len(text)
	parent := b.open[len(b.open)-1].last()
	switch {
	case b.heredoc > 0 && column > b.heredoc:
		return true
	case b.heredoc > 0:
		b.heredoc = 0
		rest, closed := strings.CutPrefix(text, "EOT")
		return closed && b.close(rest, column)
	case text == "":
		return true
	case text[0] == '#':
		parent.hides = parent.hides || strings.Contains(text, " hidden)") && !strings.Contains(text, "attribute")
		if strings.HasPrefix(text, "# At least one attribute in this block") {
			parent.kind = sensitive
		}
		return true
	case text[0] == '}' || text[0] == ']' || text[0] == ')':
		return b.close(text[1:], column)
	}
	e := &entry{mark: mark}
	if parent.kind == object || parent.kind == body {
		var ok bool
		if text, ok = e.cutKey(text); !ok || e.block && parent.kind != body {
			return false
		}
	}
	parent.members = append(parent.members, e)
	return b.readTerms(e, text, column)
}

// cutMark splits off the sign of a change. Atlantis writes ! for ~, and moves the sign to the first column.
func cutMark(s string) (mark byte, rest string) {
	if s == "" || len(s) > 1 && s[1] != ' ' || !strings.ContainsAny(s[:1], "+-~!") {
		return 0, s
	}
	if mark = s[0]; mark == '!' {
		mark = '~'
	}
	return mark, strings.TrimLeft(s[1:], " ")
}

func (e *entry) cutKey(s string) (rest string, ok bool) {
	key, rest, _ := strings.Cut(s, " ")
	if quoted, err := strconv.QuotedPrefix(s); err == nil {
		key, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
		rest = s[len(quoted):]
	}
	rest, assigned := strings.CutPrefix(strings.TrimLeft(rest, " "), "= ")
	e.key, e.block = strings.Clone(key), !assigned
	return rest, rest != ""
}

// readTerms reads an entry's next term, and what follows it on the line.
func (b *bodyReader) readTerms(e *entry, s string, column int) bool {
	t, rest, open := cutTerm(s)
	if t == nil || e.second != nil || len(b.open) > maxDepth {
		return false
	}
	if e.block && t.kind == object {
		t.kind = body
	}
	if e.first == nil {
		e.first = t
	} else {
		e.second = t
	}
	if open {
		b.open = append(b.open, e)
		if strings.HasPrefix(s, "<<") {
			b.heredoc = max(column, 1)
		}
	}
	return b.readTail(e, rest, column)
}

func (b *bodyReader) close(rest string, column int) bool {
	e := b.open[len(b.open)-1]
	b.open = b.open[:len(b.open)-1]
	return b.readTail(e, rest, column)
}

func (b *bodyReader) readTail(e *entry, s string, column int) bool {
	for s != "" {
		var ok bool
		if s, ok = strings.CutPrefix(s, " -> "); ok {
			return b.readTerms(e, s, column)
		}
		length := len(s)
		s, ok = strings.CutPrefix(s, " # forces replacement")
		e.forces = e.forces || ok
		if s = strings.TrimPrefix(strings.TrimPrefix(s, ","), " # whitespace changes"); strings.HasPrefix(s, " force replacement") {
			e.forces, s = true, s[len(" force replacement"):]
		}
		if len(s) == length {
			return false
		}
	}
	return true
}

// fill gives the change its values.
func (b *bodyReader) fill(c *model.Change) {
	c.Before, c.After = "null", "null"
	if c.Action != model.Create {
		old := renderer{before, c}.render(b.root.first, "", c.Action == model.Delete)
		c.Before, c.BeforeSensitive = old.value, old.sensitive
	}
	if c.Action != model.Delete && c.Action != model.Forget {
		planned := renderer{after, c}.render(b.root.first, "", c.Action == model.Create)
		c.After, c.AfterUnknown, c.AfterSensitive = planned.value, planned.unknown, planned.sensitive
	}
	for _, paths := range []*[]string{&c.ReplacePaths, &c.Unread, &c.Abridged} {
		slices.Sort(*paths)
		*paths = slices.Compact(*paths)
	}
}
