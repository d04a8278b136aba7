package redact

import (
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A span is the bytes [start, end) of a text.
type span struct{ start, end int }

func (s span) of(text string) string { return text[s.start:s.end] }

func (s span) within(outer span) bool { return outer.start <= s.start && s.end <= outer.end }

// A view is a text, or a part of it, with some encodings undone. Decoding the
// few texts that are shown, rather than encoding the many values of a case,
// costs little and also finds encodings that are nested.
type view struct {
	text []byte
	// from holds, for each byte, the part of the original that it came from.
	from []span
	// packed is true of a view that was base64 or hex.
	packed bool
}

func plainView(s string) view {
	v := view{text: []byte(s), from: make([]span, len(s))}
	for i := range v.from {
		v.from[i] = span{i, i + 1}
	}
	return v
}

func (v *view) add(c byte, from span) { v.text, v.from = append(v.text, c), append(v.from, from) }

// origin returns the part of the original behind the bytes [start, end).
func (v view) origin(start, end int) span { return span{v.from[start].start, v.from[end-1].end} }

// each visits v and what it decodes to, through at most depth encodings.
func (v view) each(depth int, visit func(view)) {
	visit(v.folded())
	if depth == 0 {
		return
	}
	deeper := func(decoded view) { decoded.each(depth-1, visit) }
	for _, escape := range []byte(`\%&`) {
		if decoded, changed := v.unescaped(escape); changed {
			deeper(decoded)
		}
	}
	for skip := range 4 {
		v.unpack(6, base64Digit, skip, deeper)
	}
	for skip := range 2 {
		v.unpack(4, hexDigit, skip, deeper)
	}
}

// skipped returns the length of what folding drops at the start of s: white
// space and the box drawing that wrapping puts in a value, and the plus that a
// URL has for a space.
func skipped[T string | []byte](s T) int {
	switch {
	case s[0] <= ' ' || s[0] == '+':
		return 1
	case len(s) >= 3 && s[0] == 0xe2 && (s[1] == 0x94 || s[1] == 0x95):
		return 3
	}
	return 0
}

func lower(c byte) byte {
	if isUpper(c) {
		return c + 'a' - 'A'
	}
	return c
}

// fold appends the form in which values are looked for: without case or wrapping.
func fold(to []byte, s string) []byte {
	for i := 0; i < len(s); {
		if n := skipped(s[i:]); n > 0 {
			i += n
			continue
		}
		to = append(to, lower(s[i]))
		i++
	}
	return to
}

func (v view) folded() view {
	out := view{text: make([]byte, 0, len(v.text)), from: make([]span, 0, len(v.text)), packed: v.packed}
	for i := 0; i < len(v.text); {
		if n := skipped(v.text[i:]); n > 0 {
			i += n
			continue
		}
		out.add(lower(v.text[i]), v.from[i])
		i++
	}
	return out
}

// unescaped undoes the JSON, URL or HTML escapes that begin with the given byte.
func (v view) unescaped(escape byte) (out view, changed bool) {
	if !strings.Contains(string(v.text), string(escape)) {
		return v, false
	}
	v = v.unwrapped()
	out.packed = v.packed
	text := string(v.text)
	for i := 0; i < len(text); {
		decoded, n := text[i:i+1], 1
		if text[i] == escape {
			if d, size := unescape(text[i:]); size > 0 {
				decoded, n, changed = d, size, true
			}
		}
		for j := range len(decoded) {
			out.add(decoded[j], v.origin(i, i+n))
		}
		i += n
	}
	return out, changed
}

// unwrapped drops what wrapping may have put in the middle of an escape.
func (v view) unwrapped() view {
	out := view{packed: v.packed}
	for i := 0; i < len(v.text); {
		if n := skipped(v.text[i:]); n > 0 && v.text[i] != '+' {
			i += n
			continue
		}
		out.add(v.text[i], v.from[i])
		i++
	}
	return out
}

// unescape decodes the escape at the start of s, and returns its length; 0 if it is none.
func unescape(s string) (decoded string, n int) {
	switch {
	case len(s) < 2:
	case s[0] == '%' && len(s) >= 3:
		if b, err := strconv.ParseUint(s[1:3], 16, 8); err == nil {
			return string([]byte{byte(b)}), 3
		}
	case s[0] == '&':
		if end := strings.IndexByte(s[:min(len(s), 10)], ';') + 1; end > 0 && html.UnescapeString(s[:end]) != s[:end] {
			return html.UnescapeString(s[:end]), end
		}
	case s[0] != '\\':
	case s[1] == '/' || s[1] == '\'':
		return s[1:2], 2
	case len(s) >= 12 && s[1] == 'u' && lower(s[2]) == 'd' && s[6:8] == `\u`:
		high, _ := strconv.ParseUint(s[2:6], 16, 16)
		low, _ := strconv.ParseUint(s[8:12], 16, 16)
		return string(utf16.DecodeRune(rune(high), rune(low))), 12
	default:
		if r, multibyte, tail, err := strconv.UnquoteChar(s, '"'); err == nil && multibyte {
			return string(r), len(s) - len(tail)
		} else if err == nil {
			return string([]byte{byte(r)}), len(s) - len(tail)
		}
	}
	return "", 0
}

func base64Digit(c byte) int {
	switch {
	case isUpper(c):
		return int(c - 'A')
	case isLower(c):
		return int(c-'a') + 26
	case isDigit(c):
		return int(c-'0') + 52
	case c == '+' || c == '-':
		return 62
	case c == '/' || c == '_':
		return 63
	}
	return -1
}

func hexDigit(c byte) int { return strings.IndexByte("0123456789abcdef", lower(c)) }

func isPrintable(c byte) bool { return c >= ' ' && c != 0x7f || c == '\n' || c == '\r' || c == '\t' }

// unpack reads all the digits of v, after the first skip, as one stream of
// bits, and visits each stretch of it that is text.
func (v view) unpack(bits int, digit func(byte) int, skip int, visit func(view)) {
	var run view
	held, count, start := 0, 0, 0
	for i, c := range v.text {
		d := digit(c)
		if d < 0 {
			continue
		}
		if skip--; skip >= 0 {
			continue
		}
		if count == 0 {
			start = i
		}
		held, count = (held<<bits|d)&0xffff, count+bits
		if count >= 8 {
			count -= 8
			if b := byte(held >> count); isPrintable(b) {
				run.add(b, v.origin(start, i+1))
			} else if b != 0 { // UTF-16, as PowerShell encodes, has a zero after each letter
				run.eachText(visit)
				run.text, run.from = run.text[:0], run.from[:0]
			}
			start = i
		}
	}
	run.eachText(visit)
}

// eachText visits the stretches of decoded bytes that are UTF-8, and long enough to hold a secret.
func (v view) eachText(visit func(view)) {
	for i := 0; i+minUnlisted <= len(v.text); i++ {
		start := i
		for i < len(v.text) {
			r, size := utf8.DecodeRune(v.text[i:])
			if r == utf8.RuneError {
				break
			}
			i += size
		}
		if i-start >= minUnlisted {
			visit(view{v.text[start:i], v.from[start:i], true})
		}
	}
}
