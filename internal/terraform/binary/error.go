package binary

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tftriage/internal/base/text"

	tfjson "github.com/hashicorp/terraform-json"
)

// Error is a command's failure. It keeps each error's summary and place, and
// drops details and source snippets, which quote the configuration's values.
type Error struct {
	Command  string
	Problems []Problem

	exit error
	// output is only searched by Mentions. It is never shown.
	output string
}

// Problem is one error that the command reported.
type Problem struct {
	Summary string
	// Where is an address, or a file and line, where the error has one.
	Where string
}

const (
	shownProblems = 3
	summaryLimit  = 300
)

func (e *Error) Error() string {
	if len(e.Problems) == 0 {
		return fmt.Sprintf("%s failed: %v", e.Command, e.exit)
	}
	var parts []string
	for _, p := range e.Problems {
		if p.Where != "" {
			p.Summary += " (" + p.Where + ")"
		}
		parts = append(parts, p.Summary)
	}

	return e.Command + " failed: " + strings.Join(text.First(parts, shownProblems), "; ")
}

// Mentions reports whether the command's errors hold any of the phrases.
func (e *Error) Mentions(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(e.output, strings.ToLower(phrase)) })
}

// Hint returns the next step for the commonest failures.
func (e *Error) Hint() string {
	switch {
	case e.Mentions("No value for required variable"):
		return "give the saved plan with --plan, or the run's variables with --var-file or TF_VAR_NAME, then collect again"
	case e.Mentions("Unsupported Terraform Core version", "Unsupported OpenTofu Core version", "plan file was created by"):
		return "name the version that the run used with --binary, then collect again"
	case e.Mentions("decrypt", "encrypted", "key provider"):
		return "set TF_ENCRYPTION, or the variable that holds the passphrase, as the run did, then collect again"
	case e.Mentions("AuthorizationFailed", "status 403", "StatusCode=403"):
		return "a plan can need more than Reader, for example to list keys. Sign in as an identity that may plan this stack, then collect again"
	case e.Mentions("building account", "authorizer", "az login", "AADSTS", "subscription_id"):
		return "sign in with `az login`, or set the ARM_* variables that the pipeline uses, then collect again"
	case e.Mentions("Failed to query available provider", "Failed to install provider", "Failed to download module"):
		return "run `init -backend=false` in the checkout, so that its providers and modules can be reused, then collect again"
	}
	return "run the same command in the checkout to see the whole error, fix it, then collect again"
}

func newError(command string, exit error, stdout, stderr []byte) *Error {
	e := &Error{Command: command, exit: exit}
	var output strings.Builder
	for line := range bytes.Lines(stdout) {
		var message struct{ Diagnostic *tfjson.Diagnostic }
		if json.Unmarshal(line, &message) != nil || message.Diagnostic == nil {
			continue
		}
		if d := message.Diagnostic; d.Severity == tfjson.DiagnosticSeverityError {
			e.add(d.Summary, cmp.Or(d.Address, place(d.Range)))
			output.WriteString(d.Summary + " " + d.Detail + " ")
		}
	}
	for line := range strings.Lines(string(stderr)) {
		if summary, ok := strings.CutPrefix(strings.TrimLeft(line, "│ "), "Error: "); ok {
			e.add(summary, "")
		}
	}
	if first, _, _ := strings.Cut(strings.TrimSpace(string(stderr)), "\n"); len(e.Problems) == 0 && first != "" {
		e.add(first, "")
	}
	output.Write(stderr)
	e.output = strings.ToLower(strings.Join(strings.Fields(output.String()), " "))
	return e
}

func place(r *tfjson.Range) string {
	if r == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d", r.Filename, r.Start.Line)
}

func (e *Error) add(summary, where string) {
	// A provider's summary can hold a whole request: cut it at the first body,
	// and drop the credentials and query of any URL.
	summary, _, _ = strings.Cut(strings.Join(strings.Fields(summary), " "), "{")
	summary = regexp.MustCompile(`(://)(?:[^/@\s]*@)?([^?\s]*)\S*`).ReplaceAllString(summary, "$1$2")
	if runes := []rune(summary); len(runes) > summaryLimit {
		summary = string(runes[:summaryLimit]) + "…"
	}
	e.Problems = append(e.Problems, Problem{Summary: strings.TrimSpace(summary), Where: where})
}
