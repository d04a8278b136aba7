package redact

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
)

// A shorter value is not looked for in text, where it would turn up by chance.
const (
	minDeclared = 4
	minUnlisted = 6
	// wholeWord is the length below which a value counts only as a word of its own.
	wholeWord = 12
)

// A gramSet holds the four-byte runs of some texts. It can give a false positive, but never a false negative.
type gramSet struct {
	bits  []uint64
	shift int
}

func newGramSet(textBytes int) gramSet {
	size := min(max(bits.Len(uint(textBytes))+6, 16), 26)
	return gramSet{make([]uint64, 1<<(size-6)), 32 - size}
}

func (g gramSet) slot(gram uint32) (word *uint64, bit uint64) {
	h := gram * 2654435761 >> g.shift
	return &g.bits[h/64], 1 << (h % 64)
}

func (g gramSet) add(folded []byte) {
	for i := 0; i+minDeclared <= len(folded); i++ {
		word, bit := g.slot(binary.BigEndian.Uint32(folded[i:]))
		*word |= bit
	}
}

// mayHold reports whether the texts may hold the value. Most values fail at their fourth byte.
func (g gramSet) mayHold(value string) bool {
	if len(value) < minDeclared {
		return false
	}
	var gram uint32
	n := 0
	for i := 0; i < len(value); i++ {
		if skip := skipped(value[i:]); skip > 0 {
			i += skip - 1
			continue
		}
		gram = gram<<8 | uint32(lower(value[i]))
		if n++; n >= minDeclared {
			if word, bit := g.slot(gram); *word&bit == 0 {
				return false
			}
		}
	}
	return n >= minDeclared
}

// A dictionary holds the standing of the values that some texts may hold, by their folded form.
type dictionary struct {
	entries map[string]entry
	// lengths holds the lengths of the entries that begin with each four bytes.
	lengths map[uint32][]int
	// secrets counts the entries that are secret.
	secrets int
	buffer  []byte
}

type entry struct {
	standing    standing
	distinctive bool
	// mixed is true of a value of letters and digits, which is no word however short it is.
	mixed bool
}

func newDictionary() *dictionary {
	return &dictionary{entries: map[string]entry{}, lengths: map[uint32][]int{}}
}

func (d *dictionary) record(value string, s standing) {
	d.buffer = fold(d.buffer[:0], value)
	old := d.entries[string(d.buffer)]
	if s <= old.standing || len(d.buffer) < minDeclared {
		return
	}
	d.entries[string(d.buffer)] = entry{s, s.secret() && isDistinctive(value), isMixed(value)}
	if old.standing.secret() {
		d.secrets--
	}
	if s.secret() {
		d.secrets++
	}
	if gram := binary.BigEndian.Uint32(d.buffer); !slices.Contains(d.lengths[gram], len(d.buffer)) {
		d.lengths[gram] = append(d.lengths[gram], len(d.buffer))
	}
}

func (d *dictionary) standing(value string) standing {
	d.buffer = fold(d.buffer[:0], value)
	return d.entries[string(d.buffer)].standing
}

// find returns where text holds a secret that its rule removes, and where it holds a public value.
func (d *dictionary) find(r rule, text string) (secret, kept []span) {
	var token span
	plainView(text).each(depthFor(r, text), func(v view) {
		for i := 0; i+minDeclared <= len(v.text); i++ {
			for _, n := range d.lengths[binary.BigEndian.Uint32(v.text[i:])] {
				if i+n > len(v.text) {
					continue
				}
				e, at := d.entries[string(v.text[i:i+n])], v.origin(i, i+n)
				switch {
				case e.standing == public && !v.packed:
					kept = append(kept, at)
				case !removes(r, e, n):
				case v.packed:
					if !at.within(token) {
						token = widen(text, at)
						secret = append(secret, token)
					}
				case n >= wholeWord || e.distinctive || e.standing == declared && n >= minUnlisted || isWord(text, at):
					secret = append(secret, at)
				}
			}
		}
	})
	return secret, kept
}

// removes reports whether the entry is hidden in text under the rule. If a password
// happens to be an ordinary word such as "import", tftriage's own sentences keep that word.
func removes(r rule, e entry, length int) bool {
	switch {
	case !e.standing.secret():
		return false
	case r == quoted:
		return e.standing == declared || length >= minUnlisted || e.mixed
	case r == prose:
		return e.distinctive
	}
	return e.distinctive && e.standing == declared
}

// depthFor says through how many encodings to look.
func depthFor(r rule, text string) int {
	if r == quoted {
		return 3
	}
	run := 0
	for i := range len(text) {
		if run++; !isAlnum(text[i]) {
			run = 0
		}
		if text[i] == '%' || text[i] == '\\' || run == 13 && isOpaque(text[i-12:i+1]) {
			return 2
		}
	}
	return 0
}

func isWord(text string, s span) bool {
	return (s.start == 0 || !isAlnum(text[s.start-1]) || s.start > 1 && text[s.start-2] == '\\' || s.start > 2 && text[s.start-3] == '%') &&
		(s.end == len(text) || !isAlnum(text[s.end]))
}

// widen grows s to the whole base64 or hex token, whose edges hold bits of the secret.
func widen(text string, s span) span {
	for s.start > 0 && base64Digit(text[s.start-1]) >= 0 {
		s.start--
	}
	for s.end < len(text) && (base64Digit(text[s.end]) >= 0 || text[s.end] == '=') {
		s.end++
	}
	return s
}

// outside returns the spans that lie within none of the covers.
func outside(spans, covers []span) []span {
	byStart := func(a, b span) int { return a.start - b.start }
	slices.SortFunc(spans, byStart)
	slices.SortFunc(covers, byStart)
	var reach span
	return slices.DeleteFunc(spans, func(s span) bool {
		for ; len(covers) > 0 && covers[0].start <= s.start; covers = covers[1:] {
			reach.end = max(reach.end, covers[0].end)
		}
		return s.within(reach)
	})
}

// hide replaces each stretch that the spans cover with Hidden.
func hide(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var b strings.Builder
	done := 0
	for i, s := range spans {
		if i == 0 || s.start > done {
			b.WriteString(text[done:s.start] + Hidden)
		}
		done = max(done, s.end)
	}
	b.WriteString(text[done:])
	return b.String()
}
