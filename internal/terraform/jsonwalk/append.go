package jsonwalk

import "slices"

// Append is append for a list whose length a single pass cannot know. It
// doubles the list, where append would grow a long one by a quarter and leave
// four times its size as garbage.
func Append[T any](list []T, item T) []T {
	if len(list) == cap(list) {
		list = slices.Grow(list, len(list))
	}
	return append(list, item)
}
