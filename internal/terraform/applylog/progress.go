package applylog

import (
	"strings"
	"time"
	"unicode/utf8"

	"tftriage/internal/model"
)

type progressKind int

const (
	noProgress progressKind = iota
	// addressOnly is a line that stops in or right after an address.
	addressOnly
	// cutVerb is a line that stops inside its verb.
	cutVerb
	reading
	refreshing
	importing
	started
	running
	finished
	errored
	imported
	provisioning
)

// progress is one of the lines "ADDRESS: Creating...", or the start of one.
type progress struct {
	model.Slot
	kind    progressKind
	action  model.Action
	id      string
	elapsed time.Duration
	open    bool // the line may continue in the next one
	stray   bool // other text follows on the same line
}

var verbs = [...]struct {
	words  string
	kind   progressKind
	action model.Action
}{
	{"Stillcreating", running, model.Create}, {"Stillmodifying", running, model.Update}, {"Stilldestroying", running, model.Delete},
	{"Creating", started, model.Create}, {"Modifying", started, model.Update}, {"Destroying", started, model.Delete},
	{"Creationcomplete", finished, model.Create}, {"Modificationscomplete", finished, model.Update}, {"Destructioncomplete", finished, model.Delete},
	{"Creationerrored", errored, model.Create}, {"Modificationserrored", errored, model.Update}, {"Destructionerrored", errored, model.Delete},
	{"Importcomplete", imported, ""}, {"Provisioningwith", provisioning, ""},
	{"Refreshingstate", refreshing, ""}, {"Reading", reading, ""}, {"Readcomplete", reading, ""}, {"Stillreading", reading, ""},
	{"Preparingimport", importing, ""}, {"Importing", importing, ""},
}

const maxProgress = 8 << 10

// parseProgress ignores the spaces outside an address, since wrapping can lose any of them.
func parseProgress(s string) progress {
	if len(s) > maxProgress {
		s = s[:maxProgress]
	}
	address, rest, valid := cutAddress(s)
	if rest == "" && address != "" && strings.ContainsAny(address, "._") {
		return progress{kind: addressOnly, open: true}
	}
	if !valid {
		return progress{}
	}
	p := progress{Slot: model.Slot{Address: model.Address(address)}}
	if note, ok := strings.CutPrefix(strings.TrimLeft(rest, " "), "("); ok {
		if note, rest, ok = strings.Cut(note, ")"); !ok || rest == "" {
			return progress{kind: addressOnly, open: true}
		}
		// The note is a deposed key, or the name of the provisioner whose output follows.
		p.Deposed = strings.TrimPrefix(strings.TrimPrefix(strings.ReplaceAll(note, " ", ""), "deposed"), "object")
		if strings.Trim(p.Deposed, "0123456789abcdef") != "" && rest[0] == ':' {
			return progress{Slot: model.Slot{Address: p.Address}, kind: provisioning}
		}
	}
	rest, ok := strings.CutPrefix(rest, ":")
	if !ok {
		return progress{}
	}
	p.parseVerb(rest)
	return p
}

func (p *progress) parseVerb(s string) {
	s = strings.TrimLeft(s, " ")
	for i := range verbs {
		v := &verbs[i]
		if s != "" && s[0] != v.words[0] {
			continue
		}
		rest, matched := cutWords(s, v.words)
		switch {
		case matched == len(v.words):
			p.kind, p.action, p.open = v.kind, v.action, false
			p.parseTail(rest)
			return
		case rest == "":
			p.kind, p.open = cutVerb, true
			if v.kind == started && matched > 0 {
				p.action = v.action
			}
		}
	}
}

// cutWords returns how many bytes of words start s, spaces aside, and what follows them.
func cutWords(s, words string) (rest string, matched int) {
	i := 0
	for ; i < len(s) && matched < len(words); i++ {
		if s[i] == words[matched] {
			matched++
		} else if s[i] != ' ' {
			break
		}
	}
	return s[i:], matched
}

// parseTail reads "... [id=x]", "... [id=x, 10s elapsed]" or " after 10s [id=x]".
func (p *progress) parseTail(s string) {
	if p.kind == provisioning {
		return
	}
	if rest, n := cutWords(s, `fromID"`); p.kind == importing && n == len(`fromID"`) {
		id, _, closed := strings.Cut(rest, `"`)
		if p.open = !closed; closed && !strings.Contains(id, "***") {
			p.id = id
		}
		return
	}
	s, n := cutWords(s, "after")
	if n > 0 {
		s = strings.TrimLeft(s, " ")
		rest := strings.TrimLeft(s, "0123456789hms.")
		p.elapsed, _ = time.ParseDuration(s[:len(s)-len(rest)])
		s = rest
	}
	s = strings.TrimLeft(s, ".… ")
	switch {
	case s == "":
		p.open = p.kind != started || p.action != model.Create
	case s[0] != '[':
		p.stray = true
	case s[len(s)-1] != ']':
		p.open = true
	case p.kind == running:
		elapsed := strings.TrimSpace(strings.TrimSuffix(s, "elapsed]"))
		p.elapsed, _ = time.ParseDuration(elapsed[strings.LastIndexAny(elapsed, "[, ")+1:])
	case strings.HasPrefix(s, "[id=") && !strings.Contains(s, "...") && !strings.Contains(s, "***"):
		p.id = s[len("[id=") : len(s)-1]
	}
}

// joinProgress parses a line that was begun together with the next. The result
// is noProgress where the next is a line of its own.
func joinProgress(first string, begun progress, gap, next string) progress {
	if len(first) > maxProgress || findMarker(strings.TrimSpace(next)) != noMarker || strings.HasPrefix(next, "Error: ") {
		return progress{}
	}
	if parseProgress(next).kind > addressOnly && !splitAddress(first, begun, next) {
		return progress{}
	}
	if whole := parseProgress(strings.TrimSpace(first + gap + next)); !whole.stray {
		return whole
	}
	return progress{}
}

// splitAddress reports whether next continues the address in first. The tail of a long address can look like a whole progress
// line.
func splitAddress(first string, begun progress, next string) bool {
	starts := func(s string) bool {
		return strings.HasPrefix(s, "module.") || strings.HasPrefix(s, "azurerm_") || strings.HasPrefix(s, "azapi_")
	}
	return begun.kind == addressOnly && starts(first) && (strings.HasSuffix(first, ".") || !starts(next))
}

// cutAddress splits off as much of s as could be an address, and says whether it is a whole one.
func cutAddress(s string) (address, rest string, valid bool) {
	var (
		i, start, local int
		inModule        bool
	)
	for {
		for i < len(s) && isNameByte(s[i]) {
			i++
		}
		name := s[start:i]
		if name == "" || isDigit(name[0]) || name[0] == '-' {
			return s[:i], s[i:], false
		}
		if i < len(s) && s[i] == '[' {
			var closed bool
			if i, closed = skipKey(s, i); !closed {
				return s[:i], s[i:], false
			}
		}
		switch {
		case inModule:
			inModule = false
		case local == 0 && name == "module":
			inModule = true
		case local > 0 || name != "data":
			local++
		}
		if i == len(s) || s[i] != '.' || local == 2 {
			return s[:i], s[i:], local == 2
		}
		i++
		start = i
	}
}

func isNameByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '-' || c >= utf8.RuneSelf
}

// skipKey returns the offset past the key that opens at s[i], or of where it stops being one.
func skipKey(s string, i int) (end int, closed bool) {
	quoted := false
	for i++; i < len(s); i++ {
		switch c := s[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case !quoted && !isDigit(c):
			return i + 1, c == ']'
		}
	}
	return len(s), false
}

// canonical spells an address as the plan and the state do, whichever release or console printed it.
func canonical(a model.Address) model.Address {
	if !strings.ContainsFunc(string(a), func(r rune) bool { return r == '\\' || r >= utf8.RuneSelf }) {
		return a
	}
	if parsed, err := model.ParseAddress(ungarble(string(a))); err == nil {
		return parsed
	}
	return a
}
