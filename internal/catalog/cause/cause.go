// Package cause names why an apply failed, and says what to do about it.
// Everything that it knows of a cause is one entry of the table in table.go.
package cause

import (
	"cmp"
	"fmt"

	"tftriage/internal/model"
)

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
	// ClearsItself is true where a later run does not meet the same error.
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

// Fix returns one instruction for a failure. It names the policy, permission,
// quota or lock where the error does.
func Fix(f model.Failure) string {
	if f.Cause == model.CauseNotFound && f.Stage == model.Accepted {
		return "Look at the object in Azure first: if it is healthy, untaint or import it, and change nothing else. If not, correct what the error names."
	}
	e := entryOf(f.Cause)
	if fix := e.variantFor(f).fix; fix != "" || f.Subject == "" || e.fixSubject == "" {
		return cmp.Or(fix, e.Fix)
	}
	return fmt.Sprintf(e.fixSubject, f.Subject)
}

// Trap returns the mistake that a failure invites.
func Trap(f model.Failure) string {
	e := entryOf(f.Cause)
	trap := cmp.Or(e.variantFor(f).trap, e.Trap)
	if f.Stage == model.Accepted && e.Runbook == "refused" && f.Cause != model.CauseNotFound {
		return "The error came after Azure took the write, so a new object may exist: tainted, for a rerun to destroy, or outside the state. " + trap
	}
	return trap
}

func (e *entry) variantFor(f model.Failure) variant {
	if len(e.variants) > 0 {
		text := Fold(f.AzureCode + f.Message)
		for _, v := range e.variants {
			if holdsAny(text, v.signs) {
				return v
			}
		}
	}
	return variant{}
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
