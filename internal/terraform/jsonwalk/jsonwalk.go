// Package jsonwalk reads a large JSON document in one pass, and hands out its
// parts as substrings. A decoder would copy, and validate a second time, the
// attribute values that make up nearly all of a state or a plan.
//
// It checks the structure that it walks, not the inside of what it skips: the
// text should come from textio.JSON. On other text it stops, and never panics.
package jsonwalk

import (
	"fmt"
	"strconv"
	"strings"

	"tftriage/internal/model"
)

const maxDepth = 500

// Cursor is a position in a document. After the first fault every read gives
// the zero value, so a parser asks Err once, at its end.
type Cursor struct {
	text  string
	at    int
	depth int
	err   error
}

// New returns a cursor at the start of text.
func New(text string) *Cursor { return &Cursor{text: text} }

// Err returns the first fault. It gives an offset, and quotes nothing.
func (c *Cursor) Err() error { return c.err }

// Object yields each key of the object at the cursor; null has none. A member
// that the loop's body does not read is skipped.
func (c *Cursor) Object(yield func(key string) bool) {
	for more := c.open('{', '}', "an object"); more; more = c.next('}') {
		if c.peek() != '"' {
			c.fail("a key")
			return
		}
		key := c.Text()
		if c.peek() != ':' {
			c.fail("a colon")
			return
		}
		c.at++
		start := c.at
		if !yield(key) {
			return
		}
		c.skipUnread(start)
	}
}

// Array yields once for each element of the array at the cursor, as Object does.
func (c *Cursor) Array(yield func() bool) {
	for more := c.open('[', ']', "a list"); more; more = c.next(']') {
		start := c.at
		if !yield() {
			return
		}
		c.skipUnread(start)
	}
}

// Value reads any value, undecoded.
func (c *Cursor) Value() model.Value {
	c.peek()
	start := c.at
	end := model.ValueEnd(c.text, start)
	if end < 0 {
		c.fail("a whole value")
		return ""
	}
	c.at = end
	return model.Value(c.text[start:end])
}

// Text reads a string; null gives "".
func (c *Cursor) Text() string {
	v := c.Value()
	if !v.IsNull() && !v.IsString() {
		c.fail("a string")
		return ""
	}
	return v.Text()
}

// Int reads a whole number, also as a script may have rewritten it: 3.0 or "3".
func (c *Cursor) Int() int64 {
	n, err := strconv.ParseInt(strings.TrimSuffix(strings.Trim(string(c.Value()), `"`), ".0"), 10, 64)
	if err != nil {
		c.fail("a whole number")
	}
	return n
}

func (c *Cursor) open(opener, closer byte, what string) bool {
	if c.peek() != opener {
		if !c.Value().IsNull() {
			c.fail(what)
		}
		return false
	}
	c.at++
	if c.peek() == closer {
		c.at++
		return false
	}
	if c.depth++; c.depth > maxDepth {
		c.fail("less nesting")
	}
	return c.err == nil
}

func (c *Cursor) next(closer byte) bool {
	switch c.peek() {
	case ',':
		c.at++
		return true
	case closer:
		c.at++
		c.depth--
	default:
		c.fail("a comma or a closing bracket")
	}
	return false
}

func (c *Cursor) skipUnread(start int) {
	if c.at == start {
		c.Value()
	}
}

// peek moves over white space and returns the next byte, or 0 at the end.
func (c *Cursor) peek() byte {
	for ; c.at < len(c.text); c.at++ {
		if b := c.text[c.at]; b > ' ' {
			return b
		}
	}
	return 0
}

func (c *Cursor) fail(expected string) {
	if c.err == nil {
		c.err = fmt.Errorf("expected %s near byte %d", expected, c.at)
	}
	c.at = len(c.text)
}
