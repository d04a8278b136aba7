package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The patterns are the second line of defence, for a secret that the case holds
// nowhere but in the text itself.
var patterns = sync.OnceValue(func() (p struct {
	secrets                            []*regexp.Regexp
	token, ids, harmless               *regexp.Regexp
	url, urlPart, word, notPassword    *regexp.Regexp
	capitalised, errorWord, longNumber *regexp.Regexp
},
) {
	// The first group of each is the secret.
	for _, expr := range []string{
		`(-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|$))`,
		`\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`,
		`\b(?:Bearer|Basic|SharedKey) +([\w.~+/:-]*[0-9=][\w.~+/=:-]{7,}|[\w.~+/:-]{7,}[0-9=][\w.~+/=:-]*)`,
		`(?i:Authorization)\\*"?[:=] *\\*["\[]?(?:Bearer|Basic|SharedKey) +([^\s"'\\\],]+)`,
		`://[^\s/:@]*:([^\s/]+)@`,
		`[?&](?i:sig|code|key|token|se?cret)=([^\s&"'<>\\]+)`,
		`(?:^|[^\w.~-])([\w.~-]{3}\dQ~[\w.~-]{31,34})`,
		`\b(gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[abprs]-[\w-]{10,}|AKIA[A-Z0-9]{16}|AGE-SECRET-KEY-[A-Z0-9-]+)`,
	} {
		p.secrets = append(p.secrets, regexp.MustCompile(expr))
	}
	p.token = regexp.MustCompile(`[\w+/~%-]{6,}={0,2}`)
	p.word = regexp.MustCompile(`[\w!@#$*^.-]{7,}[\w!@#$*^]`)
	// A mail address, an azapi type and a character class mix the same characters.
	p.notPassword = regexp.MustCompile(`@[\w-]+\.[A-Za-z]{2}|@\d{4}-\d\d-|a-z|0-9`)
	p.capitalised = regexp.MustCompile(`[A-Z][a-z]{0,3}[aeiouy][a-z]+|[AEIOU][a-z]{2,}|Sku`)
	p.errorWord = regexp.MustCompile(`Not[A-Z]|InUse|Invalid|Error|Fail|Limit|Quota|Exceed|Missing|Requi|Conflict|Exists|Denied|Cannot|Must|Timeout|TimedOut|Unsupported|Unavailable|Disabled|Duplicate|Mismatch|Overlap|Only|Deprecated`)
	p.longNumber = regexp.MustCompile(`\d{3}`)
	p.url = regexp.MustCompile(`://[^\s"'<>\\]*[^\s"'<>\\.,:;)]`)
	// A parameter's name and value, or a part of the path. A host is neither.
	p.urlPart = regexp.MustCompile(`[?&]([^=&?]+)=([^&#]+)|\b/([^/?&#]+)`)
	p.ids = regexp.MustCompile(`(?i:/subscriptions/|/providers/Microsoft\.)(?:[^\s"'?&=,;<>\\]|;rev=)+` +
		`|\b(?:module\.[\w-]+(?:\[[^\]\n]*\])?\.)*(?:data\.)?[a-z][a-z0-9]*_\w+\.[A-Za-z_][\w-]*(?:\[[^\]\n]*\])?` +
		`|https://[\w-]+\.(?:vault|managedhsm|blob|file|queue|table|dfs|azconfig)\.[^\s"'?&=,;<>\\]+`)
	p.harmless = regexp.MustCompile(`(?i)(?:\b|%22)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|%22|%7[bd]` +
		`|\b\d{4}-?\d\d-?\d\dT[\d:.]+Z?|://[\w.:-]+|\b[a-z0-9.-]+\.(?:net|com|io|cn|us)\b` +
		`|(?:name|group|account|commit|object|serial|version|workspace)\\?"?:? +\\?["']?[\w.()-]+` +
		`|(?:^|[\s"'(=])(?:[a-z]:\\|~?/|\.\.?/)[\w.-]+[/\\][\w./\\-]*|[\w./-]+\.(?:tf|tfstate|tfvars|json|jsonl|log|go|gz|yaml)\b`)
	return p
})

// credentials finds what is a credential by its own shape.
func credentials(text string) []span {
	var found []span
	for _, re := range patterns().secrets {
		found = append(found, groups(re, text)...)
	}
	return found
}

// holdsCredential reports whether a value that is meant to name something carries a credential with it.
func holdsCredential(value string) bool {
	return mayHoldCredential(value) && len(credentials(value))+len(namedSecrets(value))+len(urlSecrets(value)) > 0
}

// urlSecrets finds what may authorise a request under any name: the value
// of a parameter that is not known to be plain, and a random part of the path.
func urlSecrets(text string) []span {
	var found []span
	for _, url := range matches(patterns().url, text) {
		for _, m := range patterns().urlPart.FindAllStringSubmatchIndex(text[url.start:url.end], -1) {
			at := func(group int) span { return span{url.start + m[2*group], url.start + m[2*group+1]} }
			if m[2] >= 0 && !isPlainParameter(at(1).of(text), at(2).of(text)) {
				found = append(found, at(2))
			} else if m[2] < 0 && isRandomSegment(at(3).of(text)) {
				found = append(found, at(3))
			}
		}
	}
	return found
}

// isRandomSegment reports whether a part of a URL's path looks random. JSON in a link to the portal, as in a quota request,
// does not count.
func isRandomSegment(segment string) bool {
	return len(segment) >= 16 && isOpaque(segment) && !isGUID(segment) && !strings.Contains(segment, "%22")
}

func isPlainParameter(name, value string) bool {
	const plainNames = "version view comp restype resource action label ref filter expand select type name"
	return len(value) < minUnlisted || madeOf(value, isDigit, "-:.TZ") || isCommon(value) || endsInAny(plainName(name), plainNames) ||
		isGUID(value) && (len(name) == 1 || placeOf(name).id) // a pipeline's link names its job and task by a letter
}

// isPasswordlike reports whether s mixes cases, digits and signs as a password policy demands.
func isPasswordlike(s string) bool {
	has := func(class func(byte) bool) bool { return slices.ContainsFunc([]byte(s), class) }
	return len(s) >= 8 && strings.ContainsAny(s, "!@#$*") && has(isUpper) && has(isLower) && isMixed(s) &&
		!patterns().notPassword.MatchString(s)
}

// guesses finds likely secrets that the case does not know: words that look random, or like a password.
func guesses(text string) (opaque []span) {
	if strings.ContainsAny(text, "!@#$*") {
		opaque = slices.DeleteFunc(matches(patterns().word, text), func(s span) bool { return !isPasswordlike(s.of(text)) })
	}
	if !isOpaque(text) {
		return opaque
	}
	rest := []byte(text)
	for _, s := range append(matches(patterns().ids, text), matches(patterns().harmless, text)...) {
		for i := s.start; i < s.end; i++ {
			rest[i] = ' '
		}
	}
	blanked := string(rest)
	for _, s := range matches(patterns().token, blanked) {
		if token := blanked[s.start:s.end]; len(token) >= 10 && isOpaque(token) && !readsAsCode(token) && !strings.HasPrefix(token, "AADSTS") {
			opaque = append(opaque, s)
		}
	}
	return opaque
}

func matches(re *regexp.Regexp, text string) []span {
	var found []span
	for _, m := range re.FindAllStringIndex(text, -1) {
		found = append(found, span{m[0], m[1]})
	}
	return found
}

func groups(re *regexp.Regexp, text string) []span {
	var found []span
	for _, m := range re.FindAllStringSubmatchIndex(text, -1) {
		for i := 2; i < len(m); i += 2 {
			if m[i] < m[i+1] {
				found = append(found, span{m[i], m[i+1]})
			}
		}
	}
	return found
}
