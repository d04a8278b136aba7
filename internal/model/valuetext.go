package model

import "strings"

// ValueEnd returns the offset past the JSON value that starts at s[start], or -1 if none does
// or it is cut short. It only finds the end, and does not validate what lies before it.
func ValueEnd(s string, start int) int {
	if start >= len(s) {
		return -1
	}
	switch s[start] {
	case '{', '[':
		return collectionEnd(s, start)
	case '"':
		return stringEnd(s, start)
	case ',', ':', '}', ']':
		return -1
	}
	end := start + 1
	for end < len(s) && s[end] > ' ' && s[end] != ',' && s[end] != '}' && s[end] != ']' {
		end++
	}
	return end
}

func stringEnd(s string, open int) int {
	for i := open + 1; ; i++ {
		n := strings.IndexByte(s[i:], '"')
		if n < 0 {
			return -1
		}
		i += n
		slashes := 0
		for s[i-1-slashes] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return i + 1
		}
	}
}

func collectionEnd(s string, open int) int {
	depth := 0
	for i := open; i < len(s); i++ {
		switch s[i] {
		case '"':
			if i = stringEnd(s, i) - 1; i < 0 {
				return -1
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

// next returns the key or the member that follows an offset, and the offset past it. It is empty at the collection's end.
func (v Value) next(at int) (Value, int) {
	for at < len(v) && (v[at] <= ' ' || v[at] == ',' || v[at] == ':') {
		at++
	}
	end := ValueEnd(string(v), at)
	if end < 0 {
		return "", len(v)
	}
	return v[at:end], end
}

// AppendCompact appends the value without the white space between its parts.
func (v Value) AppendCompact(buffer []byte) []byte {
	for i := 0; i < len(v); i++ {
		if c := v[i]; c == '"' {
			end := stringEnd(string(v), i)
			if end < 0 {
				end = len(v)
			}
			buffer, i = append(buffer, v[i:end]...), end-1
		} else if c > ' ' {
			buffer = append(buffer, c)
		}
	}
	return buffer
}

// MayHaveKey is a quick test that passes every value with the key anywhere in it.
func (v Value) MayHaveKey(key string) bool {
	// A search that began with the quote would stop at every string.
	return strings.Contains(string(v), key+`"`)
}
