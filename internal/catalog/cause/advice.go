package cause

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"tftriage/internal/base/lazy"
	"tftriage/internal/model"
)

// variant is advice for some of a cause's errors, where the cause's general trap or fix would mislead.
type variant struct {
	// It fits an error that holds one of the signs, or whose resource type starts with one of the types.
	signs, types []string
	trap, fix    string
	// lasts is true where the error does not clear by itself, though its cause usually does.
	lasts bool
}

func (e *entry) variantFor(f model.Failure) variant {
	if len(e.variants) == 0 {
		return variant{}
	}
	text, kind := Fold(f.AzureCode+":"+f.Message), f.Address.Type()
	for _, v := range e.variants {
		if holdsAny(text, v.signs) || startsWithAny(kind, v.types) {
			return v
		}
	}
	return variant{}
}

// Temporary reports whether a later run will not meet the error, with nothing fixed.
func Temporary(f model.Failure) bool {
	e := entryOf(f.Cause)
	return e.ClearsItself && !e.variantFor(f).lasts
}

// MayMeetOwnWrite reports whether the error says that the object itself is busy. On a create, the
// provider may have repeated a request whose reply was lost, and met its own first one.
func MayMeetOwnWrite(f model.Failure) bool {
	return f.Cause == model.CauseConflict && holdsAny(Fold(f.AzureCode+f.Message), objectIsBusy)
}

// Fix says how to remove the cause of a failure, with the names that the error gives.
func Fix(f model.Failure) string {
	e := entryOf(f.Cause)
	fix := e.variantFor(f).fix
	switch {
	case fix != "":
	case f.Cause == model.CauseNotFound && f.Stage == model.Accepted:
		return "Look at the object in Azure first. If it is healthy, untaint or import it, and change nothing else. If not, correct what the error names."
	case f.Subject != "" && e.fixSubject != "":
		return fmt.Sprintf(e.fixSubject, f.Subject)
	default:
		fix = e.Fix
	}
	for _, n := range names() {
		if strings.Contains(fix, n.mark) {
			fix = strings.ReplaceAll(fix, n.mark, n.in(f))
		}
	}
	return fix
}

// Trap returns the mistake that a failure invites.
func Trap(f model.Failure) string {
	e := entryOf(f.Cause)
	trap := cmp.Or(e.variantFor(f).trap, e.Trap)
	// The advice for these causes assumes that the write was refused.
	if f.Stage != model.Accepted || !slices.Contains([]string{"refused", "rerun", "before-azure-call", "soft-deletion"}, e.Runbook) {
		return trap
	}
	if holdsAny(Fold(f.Message), []string{"polling", "waitingfor", `"status":"failed"`}) {
		return "Azure had already accepted the request, so it may have left behind a Failed object that holds the name. Check for one before you rerun. " + trap
	}
	return "The error came after the main write. A new object is left behind, either outside the state or tainted, and a rerun destroys a tainted object. " + trap
}

// name is something that an error mentions, such as a region. Advice quotes it in place of a mark such as {location}.
type name struct {
	mark, otherwise string
	// Each pattern admits only characters that are safe in a shell.
	patterns []*regexp.Regexp
}

var names = sync.OnceValue(func() []name {
	named := func(mark, otherwise string, sources ...string) name {
		n := name{mark: mark, otherwise: otherwise}
		for _, source := range sources {
			n.patterns = append(n.patterns, regexp.MustCompile(source))
		}
		return n
	}
	return []name{
		named("{namespace}", "NAMESPACE", `(?:namespace|feature|the) '?(Microsoft\.\w+)`, `(Microsoft\.\w+)`),
		named("{feature}", "FEATURE", `Microsoft\.\w+/(\w+)'? feature`, `feature '?Microsoft\.\w+/(\w+)`),
		named("{location}", "REGION", `Location(?: Name)?: "?([a-z][a-z0-9]+)\b`, `location '([a-zA-Z0-9]+)'`, `for location ([a-z0-9]+)\b`),
		named("{publisher}", "PUBLISHER", `image '([\w.-]+):`, `Publisher Name: "([\w.-]+)"`),
		named("{quota}", "vCPU", `exceeding approved ([\w ]{1,80}?) quota`),
		named("{group}", "GROUP", `Resource Group(?: Name:)? "([\w.-]+)"`, `/resourceGroups/([\w.-]+)/`),
		named("{cluster}", "CLUSTER", `Cluster(?: Name:?)? "([\w-]+)"`),
		named("{vm}", "VM", `Virtual Machine(?: Name:?)? "([\w.-]+)"`),
		named("{name}", "NAME", `Name: "([\w.-]+)"\)`),
		named("{host}", "HOST", `lookup ([a-z0-9][\w.-]+)`, `"https?://([a-z0-9][\w.-]+)`),
		named("{app}", "CLIENT_ID", `(?:app|identifier) '([0-9a-f-]{36})'`),
		named("{subject}", "see the error", `assertion subject '([\w:/@. -]+)'`),
	}
})

func (n name) in(f model.Failure) string {
	for _, pattern := range n.patterns {
		if m := pattern.FindStringSubmatch(f.Message); m != nil {
			return m[1]
		}
	}
	return n.otherwise
}

var (
	azureMessage = lazy.Regexp(`(?:[Mm]essage|error_description)\\*"?[:=] ?\\*"((?:[^"\\]|\\[^"]|\\"[^,}\s])*)|with (?:OData )?error: [\w.]+: ([^\n]*)`)
	afterword    = lazy.Regexp(`\s(?:Learn more|For more (?:info|detail)|More information|Trace ID|RequestId|Correlation ID|Setup Alerts|Submit a request|See https|Note that)`)
)

// Quote returns the part of Azure's message that says what went wrong, or "" if the error holds none.
func Quote(message string) string {
	const longest = 400
	for _, m := range azureMessage().FindAllStringSubmatch(message, 8) {
		quote := strings.Join(strings.Fields(strings.NewReplacer(`\\r`, " ", `\\n`, " ", `\r`, " ", `\n`, " ", `\"`, `"`, `\u0027`, "'").Replace(m[1]+m[2])), " ")
		if at := afterword().FindStringIndex(quote); at != nil {
			quote = quote[:at[0]]
		}
		// These only point to an inner error.
		if quote == "" || startsWithAny(quote, []string{"{", "At least one resource deployment", "The resource operation completed", "Couldn't parse Azure"}) {
			continue
		}
		if len(quote) > longest {
			quote = quote[:strings.LastIndexByte(quote[:longest], ' ')+1] + "…"
		}
		return quote
	}
	return ""
}
