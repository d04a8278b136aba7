package model

import "strings"

// Same reports whether two values that Terraform wrote mean the same. It is
// blind to layout, to null against empty, and to the case of Azure IDs.
func (v Value) Same(other Value) bool {
	switch {
	case v == other || sameButForLayout(v, other):
		return true
	case v.IsEmpty() || other.IsEmpty():
		return v.IsEmpty() && other.IsEmpty()
	case v.IsCollection() || other.IsCollection():
		return v[0] == other[0] && len(v.Changed(other)) == 0
	}
	a, b := v.Text(), other.Text()
	return a == b || strings.HasPrefix(a, "/") && strings.Contains(strings.ToLower(a), "/subscriptions/") && strings.EqualFold(a, b)
}

// Changed returns the keys or indexes at which two collections are not the Same.
func (v Value) Changed(other Value) []string {
	if v == other || sameButForLayout(v, other) {
		return nil
	}
	rest := map[string]Value{}
	for key, member := range other.Members {
		rest[key] = member
	}
	var keys []string
	for key, member := range v.Members {
		if !member.Same(rest[key]) {
			keys = append(keys, key)
		}
		delete(rest, key)
	}
	if len(rest) > 0 {
		for key, member := range other.Members {
			if _, added := rest[key]; added && !member.IsEmpty() {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// Marked reports whether a mask, such as a plan's after_unknown, is true anywhere.
func (v Value) Marked() bool {
	for _, leaf := range v.Leaves {
		if leaf.IsTrue() {
			return true
		}
	}
	return false
}

// sameButForLayout is the quick test: a state is indented, a plan is not, and both sort their keys.
func sameButForLayout(a, b Value) bool {
	i, j, quoted := 0, 0, false
	for {
		for !quoted && i < len(a) && a[i] <= ' ' {
			i++
		}
		for !quoted && j < len(b) && b[j] <= ' ' {
			j++
		}
		if i >= len(a) || j >= len(b) {
			return i >= len(a) && j >= len(b)
		}
		switch c := a[i]; {
		case c != b[j]:
			return false
		case c == '"':
			quoted = !quoted
		case c == '\\':
			if i, j = i+1, j+1; i >= len(a) || j >= len(b) || a[i] != b[j] {
				return false
			}
		}
		i, j = i+1, j+1
	}
}
