package textio

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// newDecoder accepts what encoding/json accepts. It reads a bytes.Buffer in place, and never writes to it.
func newDecoder(s string) *jsontext.Decoder {
	text := bytes.NewBuffer(unsafe.Slice(unsafe.StringData(s), len(s)))
	return jsontext.NewDecoder(text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// scan validates the JSON value that s starts with, and returns its length or the offset of the fault.
func scan(s string) (int, error) {
	end, err := scanWithin(s, MaxDepth, true)
	if err != nil {
		return scanWithin(s, MaxDepth, false) // for the exact place and cause
	}
	return end, nil
}

// scanWithin is scan with a limit of depth. A large document is nearly all long lists of
// small objects, and with quick it reads each of those whole, which does not show its depth.
func scanWithin(s string, maxDepth int, quick bool) (int, error) {
	const longList = 8
	for d := newDecoder(s); ; {
		var err error
		if kind, members := d.StackIndex(d.StackDepth()); quick && kind == '[' && members >= longList && d.PeekKind() == '{' {
			var object jsontext.Value
			object, err = d.ReadValue()
			if left := maxDepth - d.StackDepth(); err == nil && bytes.Count(object, []byte("{"))+bytes.Count(object, []byte("[")) > left {
				end := int(d.InputOffset())
				_, err = scanWithin(s[end-len(object):end], left, false)
			}
		} else {
			_, err = d.ReadToken()
		}
		if err != nil {
			return fault(s, err)
		}
		switch depth := d.StackDepth(); {
		case depth > maxDepth:
			return int(d.InputOffset()), ErrTooDeep
		case depth == 0:
			return int(d.InputOffset()), nil
		}
	}
}

func fault(s string, err error) (offset int, _ error) {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return int(syntax.ByteOffset), syntax.Err
	}
	return len(s), io.ErrUnexpectedEOF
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
