package applylog

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/text/encoding/charmap"
)

// lostEscapes are what editors, consoles and `gh` show in place of the escape byte.
var lostEscapes = [...]string{"^[", "␛", "←", "\ufffd", "?", `\x1b`, `\u001b`, `\033`, `\e`, "ESC", "#033"}

// stripColour removes escape sequences, also those whose escape byte was lost or spelled out.
func stripColour(s string) string {
	if strings.IndexByte(s, '\x1b') >= 0 {
		return stripEscapes(s)
	}
	if !strings.Contains(s, "[0m") && !strings.Contains(s, "[0;m") && !strings.Contains(s, "[0K") {
		return s
	}
	kept := make([]byte, 0, len(s))
	for {
		before, after, found := strings.Cut(s, "[")
		n := len(after) - len(strings.TrimLeft(after, "0123456789;"))
		switch {
		case !found:
			return string(kept) + s
		case n == 0 || n == len(after) || after[n] != 'm' && after[n] != 'K' || n+1 < len(after) && isElapsed(after[n+1:]):
			kept = append(kept, s[:len(before)+1]...)
			s = after
		default:
			kept = trimLostEscape(append(kept, before...))
			s = after[n+1:]
		}
	}
}

// isElapsed reports whether s continues a duration, as "10s" does after "[1m". Without it, "[1m" would be taken for bold.
func isElapsed(s string) bool {
	rest := strings.TrimLeft(s, "0123456789")
	return len(rest) < len(s) && strings.HasPrefix(rest, "s")
}

func trimLostEscape(s []byte) []byte {
	for _, escape := range lostEscapes {
		if before, ok := bytes.CutSuffix(s, []byte(escape)); ok {
			return before
		}
	}
	return s
}

// stripEscapes removes colours itself, since they are on every line of a large
// log, and leaves the rarer sequences to the library.
func stripEscapes(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	for {
		before, after, found := strings.Cut(s, "\x1b")
		b.WriteString(before)
		if !found {
			return b.String()
		}
		// Jenkins hides its notes in concealed text.
		if strings.HasPrefix(after, "[8mha:") {
			_, s, _ = strings.Cut(after, "\x1b[0m")
			continue
		}
		end := 1
		for end < len(after) && '0' <= after[end] && after[end] <= '?' {
			end++
		}
		if end >= len(after) || after[0] != '[' {
			return b.String() + ansi.Strip(s[len(before):])
		}
		s = after[end+1:]
	}
}

// endsInEscape reports whether s stops inside a colour sequence.
func endsInEscape(s string) bool {
	s = strings.TrimRight(s, "0123456789;")
	return strings.HasSuffix(s, "\x1b") || strings.HasSuffix(s, "\x1b[")
}

// ungarble restores UTF-8 that a Windows console took for one of its code pages.
func ungarble(s string) string {
	for _, page := range []*charmap.Charmap{charmap.Windows1252, charmap.ISO8859_1, charmap.CodePage437, charmap.CodePage850} {
		if raw, err := page.NewEncoder().String(s); err == nil && utf8.ValidString(raw) {
			return raw
		}
	}
	return s
}

// cutBar splits off the box character that starts a line of an error: ╷, │ or
// ╵, or whatever a code page made of it. The bar is "" where there is none.
func cutBar(s string) (bar, rest string) {
	const longest = 32
	end := 0
	for end < len(s) && end < longest && (s[end] >= utf8.RuneSelf || s[end] == '?' || s[end] == '|') {
		end++
	}
	if end == 0 || end < len(s) && s[end] != ' ' {
		return "", s
	}
	return s[:end], s[min(end+1, len(s)):]
}
