// Package cause names why an apply failed, and says what to do about it.
// Everything that it knows of a cause is one entry in the table_*.go files.
package cause

import "tftriage/internal/model"

// Info describes a cause to the person on call.
type Info struct {
	// Title is the cause in a few words.
	Title string
	// Trap is the mistake that this kind of failure invites.
	Trap string
	// Fix is one instruction that removes the cause.
	Fix string
	// Runbook names the runbook for this kind of failure.
	Runbook string
	// ClearsItself is true where a later run does not usually meet the same error. Temporary decides for one error.
	ClearsItself bool
}

// Of describes a cause. One that the table lacks is described as unknown.
func Of(c model.Cause) Info { return entryOf(c).Info }

// All lists the known causes, in the order in which they are tried.
func All() []model.Cause {
	var all []model.Cause
	for _, e := range table() {
		if e.cause != model.CauseUnknown {
			all = append(all, e.cause)
		}
	}
	return all
}

// Subject finds what is in the way in an error's unwrapped text: the policy,
// permission, quota, scope or lock. It returns "" where the text names none.
func Subject(c model.Cause, message string) string {
	for _, pattern := range subjectPatterns()[c] {
		if m := pattern.FindStringSubmatch(message); m != nil {
			if len(m) > 2 {
				return m[1] + " on " + m[2]
			}
			return m[1]
		}
	}
	return ""
}

func entryOf(c model.Cause) *entry {
	entries := table()
	for i := range entries {
		if entries[i].cause == c {
			return &entries[i]
		}
	}
	return &entries[len(entries)-1]
}
