package triage

import (
	"fmt"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// mostNamed bounds how many items a sentence or a gate lists.
const mostNamed = 5

// pick returns the singular or the plural wording.
func pick(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// few cuts a long list short, and says how much it left out.
func few(items []string) []string {
	if len(items) <= mostNamed+1 {
		return items
	}
	return append(items[:mostNamed:mostNamed], fmt.Sprintf("and %d more", len(items)-mostNamed))
}

func labels(subjects []*subject) string {
	names := make([]string, len(subjects))
	for i, s := range subjects {
		names[i] = s.Label()
	}
	return strings.Join(few(names), ", ")
}

// whys returns each reason that the subjects have for their needs, once, after those that share it.
func whys(subjects []*subject) []string {
	var reasons []string
	sharing := map[string][]*subject{}
	for _, s := range subjects {
		if sharing[s.why] == nil {
			reasons = append(reasons, s.why)
		}
		sharing[s.why] = append(sharing[s.why], s)
	}
	for i, why := range reasons {
		reasons[i] = labels(sharing[why]) + ": " + why
	}
	return few(reasons)
}

func stated(st *model.Statement) string {
	return fmt.Sprintf("statement by %s at %s: %s", st.By, text.Instant(st.At), st.Reason)
}

func sentence(s string) string {
	if s == "" || strings.HasSuffix(s, ".") {
		return s
	}
	return s + "."
}
