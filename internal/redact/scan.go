package redact

import (
	"strings"

	"tftriage/internal/model"
)

// A token is a key or a leaf of a JSON value.
type token struct {
	// path holds the object keys that lead to the token, without array indexes.
	// It is valid only until the next token.
	path  []string
	raw   model.Value
	start int
	isKey bool
}

// text returns the token's content.
func (t token) text() string {
	if !t.raw.IsString() {
		return string(t.raw)
	}
	return t.raw.Text()
}

// with returns the token with text for its content: as it was spelled, if that is no change.
func (t token) with(text string) model.Value {
	if text == t.text() {
		return t.raw
	}
	return model.StringValue(text)
}

// isKeyword reports whether the token is true, false or null.
func (t token) isKeyword() bool { return t.raw[0] == 't' || t.raw[0] == 'f' || t.raw[0] == 'n' }

// scan visits the keys and leaves of v, which stands at the path base. Unlike
// Value.Leaves it takes one pass and builds no paths, which matters because
// masking reads every value of a case.
func scan(v model.Value, base []string, visit func(token)) {
	s := string(v)
	path := append(make([]string, 0, len(base)+8), base...)
	inObject := make([]bool, 0, 16)
	wantKey := false
	for i := 0; i < len(s); {
		switch c := s[i]; c {
		case '{', '[':
			wantKey = c == '{'
			if inObject = append(inObject, wantKey); wantKey {
				path = append(path, "")
			}
		case '}', ']':
			if last := len(inObject) - 1; last >= 0 {
				if inObject[last] {
					path = path[:len(path)-1]
				}
				inObject, wantKey = inObject[:last], false
			}
		case ',':
			wantKey = len(inObject) > 0 && inObject[len(inObject)-1]
		case ':', ' ', '\n', '\r', '\t':
		default:
			end := model.ValueEnd(s, i)
			if end < 0 {
				end = len(s)
			}
			t := token{path: path, raw: v[i:end], start: i, isKey: wantKey}
			if wantKey {
				path[len(path)-1], t.path = t.text(), path[:len(path)-1]
			}
			visit(t)
			i, wantKey = end, false
			continue
		}
		i++
	}
}

// rewrite returns v with each token replaced by what replace returns for it.
func rewrite(v model.Value, base []string, replace func(token) model.Value) model.Value {
	var b strings.Builder
	done := 0
	scan(v, base, func(t token) {
		if with := replace(t); with != t.raw {
			b.WriteString(string(v[done:t.start]))
			b.WriteString(string(with))
			done = t.start + len(t.raw)
		}
	})
	if done == 0 {
		return v
	}
	b.WriteString(string(v[done:]))
	return model.Value(b.String())
}

// keysOf splits a dotted path into its keys, without array indexes.
func keysOf(dotted string) []string {
	var keys []string
	for key := range strings.SplitSeq(dotted, ".") {
		if !isDigits(key) {
			keys = append(keys, key)
		}
	}
	return keys
}
