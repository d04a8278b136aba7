package printed

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"tftriage/internal/model"
)

type kind uint8

const (
	scalar kind = iota
	unknown
	sensitive
	// opaque is a string whose exact text the plan does not give: a heredoc, jsonencode or a masked value.
	opaque
	list
	object
	// body holds the attributes and nested blocks of a resource or a block.
	body
)

// term is one printed value.
type term struct {
	kind    kind
	scalar  model.Value
	members []*entry
	// hides is true where a comment counts unchanged elements or blocks.
	hides bool
}

// entry is an attribute, an element or a block: `~ key = old -> new`.
type entry struct {
	// mark is '+', '-', '~' or 0.
	mark   byte
	key    string
	block  bool
	forces bool
	// second is nil where one term shows both the old and the new value.
	first, second *term
}

// cutTerm reads the value at the start of s. It is open where its members follow on later lines.
func cutTerm(s string) (t *term, rest string, open bool) {
	for _, form := range [...]struct {
		text string
		kind kind
		open bool
	}{
		{"(known after apply)", unknown, false}, {"(sensitive value)", sensitive, false}, {"(sensitive)", sensitive, false},
		{"(write-only attribute)", sensitive, false}, {"(sensitive, write-only attribute)", sensitive, false},
		{"{}", object, false}, {"[]", list, false}, {"{", object, true}, {"[", list, true},
		{"jsonencode({})", opaque, false}, {"jsonencode([])", opaque, false}, {"jsonencode(", opaque, true}, {"<<-EOT", opaque, true},
		{"***", opaque, false}, {"[MASKED]", opaque, false},
	} {
		if rest, ok := strings.CutPrefix(s, form.text); ok && (!form.open || rest == "" || strings.HasPrefix(rest, " #")) {
			return &term{kind: form.kind}, rest, form.open
		}
	}
	if quoted, err := strconv.QuotedPrefix(s); err == nil && s[0] == '"' {
		text, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
		if isMasked(text) {
			return &term{kind: opaque}, s[len(quoted):], false
		}
		return &term{scalar: model.StringValue(text)}, s[len(quoted):], false
	}
	word := s
	if end := strings.IndexAny(s, " ,"); end >= 0 {
		word = s[:end]
	}
	switch {
	case isMasked(word):
		return &term{kind: opaque}, s[len(word):], false
	case !json.Valid([]byte(word)):
		return nil, s, false
	}
	return &term{scalar: model.Value(strings.Clone(word))}, s[len(word):], false
}

// isMasked reports whether a CI system has hidden a secret in the text.
func isMasked(s string) bool { return strings.Contains(s, "***") || strings.Contains(s, "[MASKED]") }

// side is the object before or after its change.
type side bool

const before, after side = false, true

// on returns the entry's value on one side, or nil where it has none there.
func (e *entry) on(s side) *term {
	switch {
	case s == before && e.mark == '+', s == after && e.mark == '-' && e.second == nil:
		return nil
	case s == before && e.first.kind == unknown:
		return nil
	case s == after && e.second != nil && (e.mark != '-' || e.second.scalar != "null"):
		return e.second
	case s == after && e.mark == '-':
		return nil
	}
	return e.first
}

// rendered is a value with its two masks, in the shapes of a plan's JSON. An empty part is left out.
type rendered struct{ value, unknown, sensitive model.Value }

// renderer writes one side of a change, and notes what the text does not tell.
type renderer struct {
	side   side
	change *model.Change
}

// render takes the term at a dotted path. changes says that it, or what holds it, is added, removed or changed.
func (r renderer) render(t *term, path string, changes bool) rendered {
	switch t.kind {
	case scalar:
		return rendered{value: t.scalar}
	case unknown:
		return rendered{unknown: "true"}
	case sensitive, opaque:
		if changes {
			r.change.Unread = append(r.change.Unread, path)
		}
		if t.kind == sensitive {
			return rendered{sensitive: "true"}
		}
		return rendered{}
	case list:
		if t.hides {
			r.change.Abridged = append(r.change.Abridged, path)
		}
		return r.renderList(t.members, path, changes)
	default:
		return r.renderObject(t, path, changes)
	}
}

func (r renderer) renderEntry(e *entry, t *term, path string, parentChanges bool) rendered {
	if e.forces {
		r.change.ReplacePaths = append(r.change.ReplacePaths, path)
	}
	// An unmarked member of an updated collection is unchanged.
	whole := parentChanges || e.mark == '+' || e.mark == '-' || e.second != nil
	return r.render(t, path, whole || e.mark == '~' && t.kind <= opaque)
}

func (r renderer) renderList(members []*entry, path string, changes bool) rendered {
	var values, unknowns, sensitives []string
	for _, e := range members {
		if t := e.on(r.side); t != nil {
			member := r.renderEntry(e, t, join(path, strconv.Itoa(len(values))), changes)
			values = append(values, string(cmp.Or(member.value, "null")))
			unknowns = append(unknowns, string(cmp.Or(member.unknown, "false")))
			sensitives = append(sensitives, string(cmp.Or(member.sensitive, "false")))
		}
	}
	return rendered{enclose("[", values, "]"), enclose("[", unknowns, "]"), enclose("[", sensitives, "]")}
}

func (r renderer) renderObject(t *term, path string, changes bool) rendered {
	var values, unknowns, sensitives []string
	for members := t.members; len(members) > 0; {
		e, n := members[0], 1
		for e.block && n < len(members) && members[n].block && members[n].key == e.key {
			n++
		}
		var member rendered
		switch own := e.on(r.side); {
		case e.block:
			member = r.renderBlocks(members[:n], join(path, e.key), changes, t.hides)
		case own != nil:
			member = r.renderEntry(e, own, join(path, e.key), changes)
		case t.kind == body:
			member.value = "null"
		}
		key := string(model.StringValue(e.key)) + ":"
		values, unknowns, sensitives = add(values, key, member.value), add(unknowns, key, member.unknown), add(sensitives, key, member.sensitive)
		members = members[n:]
	}
	return rendered{enclose("{", values, "}"), enclose("{", unknowns, "}"), enclose("{", sensitives, "}")}
}

// renderBlocks takes the nested blocks of one type. Terraform counts hidden blocks without naming their type.
func (r renderer) renderBlocks(blocks []*entry, path string, changes, hides bool) rendered {
	last := blocks[len(blocks)-1]
	for _, e := range blocks {
		if t := e.on(r.side); t != nil && t.kind == unknown {
			return r.renderEntry(e, t, path, changes)
		}
	}
	// This is the one block of azurerm and azapi that is an object and not a list.
	if last.key == "timeouts" {
		if t := last.on(r.side); t != nil {
			return r.renderEntry(last, t, path, changes)
		}
		return rendered{value: "null"}
	}
	if hides {
		r.change.Abridged = append(r.change.Abridged, path)
	}
	return r.renderList(blocks, path, changes)
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

func add(members []string, key string, v model.Value) []string {
	if v == "" {
		return members
	}
	return append(members, key+string(v))
}

func enclose(open string, members []string, end string) model.Value {
	return model.Value(open + strings.Join(members, ",") + end)
}
