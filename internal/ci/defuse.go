package ci

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// markers holds, in lower case, the strings that make a runner treat a line as a command. All but the last count anywhere in a
// line. Azure Pipelines warns about "##vso" even without its bracket.
var markers = []string{"##vso", "##[", "##teamcity[", "section_start:", "section_end:", "\n::"}

// remembered is at least the length of the longest marker.
const remembered = 16

// Defuse returns a writer that keeps a CI runner from reading any text as a command. It escapes the last character of each
// marker, as in ##\u005b, which leaves a JSON or HCL string unchanged in meaning. A marker may be split between writes.
// Nothing is buffered, so there is nothing to flush.
func Defuse(w io.Writer) io.Writer { return &defuser{w: w, tail: []byte{'\n'}} }

// Raw returns the writer under Defuse, or w itself.
func Raw(w io.Writer) io.Writer {
	if d, ok := w.(*defuser); ok {
		return d.w
	}
	return w
}

// defused is Defuse for one string.
func defused(s string) string {
	var b strings.Builder
	_, _ = io.WriteString(Defuse(&b), s) // a Builder never fails
	return b.String()
}

type defuser struct {
	w  io.Writer
	mu sync.Mutex
	// tail is the end of what was written, as a runner compares it.
	tail []byte
}

func (d *defuser) Write(text []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	safe := make([]byte, 0, len(text))
	for _, c := range text {
		if d.completesMarker(c) {
			safe = fmt.Appendf(safe, `\u%04x`, c)
		} else {
			safe = append(safe, c)
		}
	}
	if _, err := d.w.Write(safe); err != nil {
		return 0, err
	}
	return len(text), nil
}

func (d *defuser) completesMarker(c byte) bool {
	switch {
	case c >= utf8.RuneSelf:
		return false // it may be a space that the runner trims, or an invisible character that it ignores
	case c == '\r':
		c = '\n'
	case c <= ' ' && d.tail[len(d.tail)-1] == '\n':
		return false
	case 'A' <= c && c <= 'Z':
		c += 'a' - 'A'
	}
	if len(d.tail) == 4*remembered {
		d.tail = slices.Delete(d.tail, 0, 3*remembered)
	}
	d.tail = append(d.tail, c)
	return slices.ContainsFunc(markers, func(m string) bool { return m[len(m)-1] == c && bytes.HasSuffix(d.tail, []byte(m)) })
}
