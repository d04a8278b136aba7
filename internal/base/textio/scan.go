package textio

import (
	"errors"
	"iter"
	"strings"
)

var (
	errSyntax = errors.New("not valid")
	errCut    = errors.New("cut short")
)

// scan validates the JSON value that s starts with, and returns its length or
// the offset of the fault. No library both limits the depth and finds a value's
// end without copying it, and this pass covers every byte of a case.
func scan(s string) (int, error) {
	end, err := scanValue(s, 0, 0)
	if err != nil && end >= len(s) {
		return len(s), errCut
	}
	return end, err
}

func scanValue(s string, i, depth int) (int, error) {
	if i >= len(s) {
		return i, errSyntax
	}
	switch s[i] {
	case '"':
		return scanString(s, i)
	case '{':
		return scanMembers(s, i, depth+1, '}')
	case '[':
		return scanMembers(s, i, depth+1, ']')
	case 't':
		return scanWord(s, i, "true")
	case 'f':
		return scanWord(s, i, "false")
	case 'n':
		return scanWord(s, i, "null")
	}
	return scanNumber(s, i)
}

func scanMembers(s string, i, depth int, closer byte) (int, error) {
	if depth > MaxDepth {
		return i, ErrTooDeep
	}
	if i = skipSpace(s, i+1); is(s, i, closer) {
		return i + 1, nil
	}
	for {
		var err error
		if closer == '}' {
			if i, err = scanString(s, i); err != nil {
				return i, err
			}
			if i = skipSpace(s, i); !is(s, i, ':') {
				return i, errSyntax
			}
			i = skipSpace(s, i+1)
		}
		if i, err = scanValue(s, i, depth); err != nil {
			return i, err
		}
		if i = skipSpace(s, i); is(s, i, closer) {
			return i + 1, nil
		}
		if !is(s, i, ',') {
			return i, errSyntax
		}
		i = skipSpace(s, i+1)
	}
}

func scanString(s string, i int) (int, error) {
	if !is(s, i, '"') {
		return i, errSyntax
	}
	for i++; i < len(s); i++ {
		switch c := s[i]; {
		case c > '"' && c != '\\':
		case c == '"':
			return i + 1, nil
		case c < ' ':
			return i, errSyntax
		case c == '\\':
			var ok bool
			if i, ok = scanEscape(s, i+1); !ok {
				return i, errSyntax
			}
		}
	}
	return i, errSyntax
}

// scanEscape returns the offset of the escape's last byte.
func scanEscape(s string, i int) (int, bool) {
	if !is(s, i, 'u') {
		return i, isAny(s, i, `"\/bfnrt`)
	}
	for range 4 {
		if i++; !isAny(s, i, "0123456789abcdefABCDEF") {
			return i, false
		}
	}
	return i, true
}

func scanWord(s string, i int, word string) (int, error) {
	for j := range len(word) {
		if !is(s, i+j, word[j]) {
			return i + j, errSyntax
		}
	}
	return i + len(word), nil
}

func scanNumber(s string, i int) (end int, err error) {
	if is(s, i, '-') {
		i++
	}
	if is(s, i, '0') {
		i++
	} else if i, err = scanDigits(s, i); err != nil {
		return i, err
	}
	if is(s, i, '.') {
		if i, err = scanDigits(s, i+1); err != nil {
			return i, err
		}
	}
	if !isAny(s, i, "eE") {
		return i, nil
	}
	if i++; isAny(s, i, "+-") {
		i++
	}
	return scanDigits(s, i)
}

func scanDigits(s string, start int) (int, error) {
	i := start
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	if i == start {
		return i, errSyntax
	}
	return i, nil
}

func skipSpace(s string, i int) int {
	for i < len(s) && s[i] <= ' ' && (s[i] == ' ' || s[i] == '\n' || s[i] == '\r' || s[i] == '\t') {
		i++
	}
	return i
}

func is(s string, i int, c byte) bool { return i < len(s) && s[i] == c }

func isAny(s string, i int, set string) bool {
	return i < len(s) && strings.IndexByte(set, s[i]) >= 0
}

// Keys yields the keys of a valid JSON object, as they are spelled. It passes
// over a value only when the next key is asked for, so the first keys of a
// large document cost nothing.
func Keys(object string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 0; isAny(object, i, "{,"); i = skipSpace(object, i) {
			start := skipSpace(object, i+1)
			end, err := scanString(object, start)
			if err != nil || !yield(object[start+1:end-1]) {
				return
			}
			if i, err = scanValue(object, skipSpace(object, skipSpace(object, end)+1), 1); err != nil {
				return
			}
		}
	}
}
