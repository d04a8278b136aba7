package text

import (
	"fmt"
	"strings"
	"time"
)

// Count returns "1 change" or "2 changes".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Clock returns the time of day in UTC.
func Clock(t time.Time) string { return t.UTC().Format("15:04:05Z") }

// Instant returns the date and the time of day in UTC, or "" for a time that is not known.
func Instant(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02 15:04:05Z")
}

// Spaced returns a constant's name as words: "created not recorded" for created_not_recorded.
func Spaced[T ~string](name T) string { return strings.ReplaceAll(string(name), "_", " ") }

// First returns the first n items and, if there are others, one more that counts them: "and 3 more".
func First(items []string, n int) []string {
	if len(items) <= n {
		return items
	}
	return append(items[:n:n], fmt.Sprintf("and %d more", len(items)-n))
}
