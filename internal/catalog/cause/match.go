package cause

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"tftriage/internal/model"
)

// entry is one cause and the signs by which it is known. Case and white space
// count in none of them, so a sign still matches where a log was wrapped.
type entry struct {
	Info
	cause model.Cause
	// fixSubject is Fix for an error that names what is in the way.
	fixSubject string
	// subjects find that name: one group, or two for "what on where".
	subjects []string

	// The signs, strongest first.

	// titles start an error that Azure did not answer.
	titles []string
	// says holds Terraform's or the provider's own words.
	says []string
	// codes holds Azure error codes that settle the cause; * stands for any letters.
	codes []string
	// phrases are looked for in the whole error, Azure's message included.
	phrases []string
	// unanswered are phrases that count only in an error with no code and no status.
	unanswered []string
	// vague holds codes that many causes share, and statuses holds HTTP statuses.
	vague    []string
	statuses []int
	// conflicts are phrases that count only in a 409 or 412, before its vague code.
	conflicts []string

	// variants hold special advice for some of the cause's errors. The first that fits is used.
	variants []variant
}

// table lists the causes. Where two match with signs of the same strength, the earlier wins.
var table = sync.OnceValue(func() []entry {
	entries := slices.Concat(terraformCauses(), accessCauses(), nameCauses(), limitCauses(), []entry{inUseCause(), forbiddenCause()},
		operationCauses(), []entry{notFoundCause(), invalidRequestCause(), configCause(), unknownCause()})
	for _, e := range entries {
		lists := [][]string{e.titles, e.says, e.codes, e.phrases, e.unanswered, e.vague, e.conflicts}
		for _, v := range e.variants {
			lists = append(lists, v.signs)
		}
		for _, signs := range lists {
			for i, sign := range signs {
				signs[i] = Fold(sign)
			}
		}
	}
	return entries
})

var subjectPatterns = sync.OnceValue(func() map[model.Cause][]*regexp.Regexp {
	patterns := map[model.Cause][]*regexp.Regexp{}
	for _, e := range table() {
		for _, source := range e.subjects {
			patterns[e.cause] = append(patterns[e.cause], regexp.MustCompile(source))
		}
	}
	return patterns
})

// Fold returns text in the form in which signs are compared: ASCII in lower
// case, with no white space and no backslash.
func Fold(text string) string {
	folded := make([]byte, 0, len(text))
	for i := range len(text) {
		switch c := text[i]; {
		case c <= ' ' || c == '\\':
		case 'A' <= c && c <= 'Z':
			folded = append(folded, c+'a'-'A')
		default:
			folded = append(folded, c)
		}
	}
	return string(folded)
}

// Signs is an error, taken apart.
type Signs struct {
	// Own is the text up to where Azure's message starts; Text is all of it.
	Own, Text string
	// Codes holds Azure's error codes, outermost first.
	Codes []string
	// Status is the HTTP status, or 0.
	Status int
	// OperationFailed is true where Azure took the request and later reported that it failed.
	OperationFailed bool
	// OfArgument is true where the error is known to be a check of one place in the configuration.
	OfArgument bool
}

// Match names the cause of an error. A code outranks a phrase, because a
// message can quote anything, such as the output of the user's own script.
func Match(s Signs) model.Cause {
	own, text := Fold(s.Own), Fold(s.Text)
	unanswered := len(s.Codes) == 0 && s.Status == 0 && !s.OperationFailed
	if c, ok := find(func(e *entry) bool { return unanswered && startsWithAny(own, e.titles) }); ok {
		return c
	}
	if c, ok := find(func(e *entry) bool { return holdsAny(own, e.says) }); ok {
		return c
	}
	if s.OfArgument && unanswered {
		return model.CauseInvalidConfig
	}
	if c, ok := byCode(s.Codes, func(e *entry) []string { return e.codes }); ok {
		return c
	}
	c, ok := find(func(e *entry) bool { return holdsAny(text, e.phrases) || unanswered && holdsAny(text, e.unanswered) })
	if s.OperationFailed && (!ok || slices.Contains(saidOfFailedOperations, c)) {
		return model.CauseProvisioningFailed
	}
	if s.Status >= 500 && (c == model.CauseNotFound || c == model.CauseInvalidRequest) {
		return model.CauseServiceFault
	}
	// A refusal often says that the caller, its role or its policy "was not found".
	if s.Status == 403 && c == model.CauseNotFound {
		return model.CauseForbidden
	}
	// The provider retries a 429 until its deadline passes.
	if s.Status == 429 && (!ok || c == model.CauseTimeout) {
		return model.CauseThrottled
	}
	if ok {
		return c
	}
	return matchWeakly(s, text)
}

// saidOfFailedOperations lists the causes that do not count once Azure has accepted an operation. Their phrases then describe
// a failure inside Azure, and not a fault of the request.
var saidOfFailedOperations = []model.Cause{
	model.CauseInvalidRequest, model.CauseTimeout, model.CauseInterrupted, model.CauseNotFound, model.CauseSignInFailed, model.CauseServiceFault,
}

// matchWeakly tries the signs that several causes share.
func matchWeakly(s Signs, text string) model.Cause {
	if s.Status == 409 || s.Status == 412 {
		if c, ok := find(func(e *entry) bool { return holdsAny(text, e.conflicts) }); ok {
			return c
		}
	}
	if c, ok := byCode(s.Codes, func(e *entry) []string { return e.vague }); ok {
		return c
	}
	c, ok := find(func(e *entry) bool { return slices.Contains(e.statuses, s.Status) })
	// Azure names a rule that the request breaks with a code of its own. "Conflict" names none.
	if !ok && s.Status == 409 && slices.ContainsFunc(s.Codes, func(code string) bool { return code != "Conflict" && code != "409" }) {
		return model.CauseInvalidRequest
	}
	return c
}

// FromAzure names the cause of an error that Azure recorded, as in the Activity Log.
func FromAzure(code, message string) model.Cause {
	return Match(Signs{Codes: []string{code}, Text: HideScriptOutput(message)})
}

func find(matches func(*entry) bool) (model.Cause, bool) {
	entries := table()
	for i := range entries {
		if matches(&entries[i]) {
			return entries[i].cause, true
		}
	}
	return model.CauseUnknown, false
}

// byCode returns the cause of the outermost code that the table knows. An exact name wins over a pattern.
func byCode(codes []string, known func(*entry) []string) (model.Cause, bool) {
	for _, code := range codes {
		code = Fold(code)
		if c, ok := find(func(e *entry) bool { return slices.Contains(known(e), code) }); ok {
			return c, true
		}
		fits := func(pattern string) bool {
			ok, _ := path.Match(pattern, code)
			return ok
		}
		if c, ok := find(func(e *entry) bool { return slices.ContainsFunc(known(e), fits) }); ok {
			return c, true
		}
	}
	return model.CauseUnknown, false
}

func holdsAny(text string, phrases []string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(text, p) })
}

func startsWithAny(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(text, p) })
}

// HasTitle reports whether an error's own words start with a title that the table knows, as Terraform's own checks do.
func HasTitle(own string) bool {
	_, ok := find(func(e *entry) bool { return startsWithAny(Fold(own), e.titles) })
	return ok
}
