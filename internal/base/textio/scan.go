package textio

import (
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// newDecoder accepts what encoding/json accepts.
func newDecoder(s string) *jsontext.Decoder {
	return jsontext.NewDecoder(strings.NewReader(s), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// scan validates the JSON value that s starts with, and returns its length or the offset of the fault.
func scan(s string) (int, error) {
	for d := newDecoder(s); ; {
		_, err := d.ReadToken()
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return int(syntax.ByteOffset), syntax.Err
		}
		switch depth := d.StackDepth(); {
		case err != nil:
			return len(s), io.ErrUnexpectedEOF
		case depth > MaxDepth:
			return int(d.InputOffset()), ErrTooDeep
		case depth == 0:
			return int(d.InputOffset()), nil
		}
	}
}

// Keys yields the keys of a valid JSON object. It passes over a value only when
// the next key is asked for, so the first keys of a large document cost nothing.
func Keys(object string) iter.Seq[string] {
	return func(yield func(string) bool) {
		d := newDecoder(object)
		if opening, _ := d.ReadToken(); opening.Kind() != '{' {
			return
		}
		for {
			if key, _ := d.ReadToken(); key.Kind() != '"' || !yield(key.String()) || d.SkipValue() != nil {
				return
			}
		}
	}
}
