package redact

import (
	"regexp"
	"strings"
	"sync"
)

// These patterns start where a secret-like name ends. Their groups are the value, quoted in one of three ways or bare.
var afterName = sync.OnceValue(func() (p struct{ assignment, pair, element, rejected *regexp.Regexp }) {
	const inQuotes = `\\+"(.*?)\\+"|"((?:[^"\\]|\\.)*)"|'([^']*)'`
	p.assignment = regexp.MustCompile(`^\\*["']?( *=>? *|: *| +(?:is|was|to) +| +)(?:` + inQuotes + `|([^\s;"'<][^\s;"]*))`)
	p.pair = regexp.MustCompile(`^\\*["'],?\s*\\*["']?(?i:(?:secure)?value)\\*["']?\s*[:=]\s*(?:` + inQuotes + `)`)
	p.element = regexp.MustCompile(`^>([^<].*?)</`)
	p.rejected = regexp.MustCompile(`^(?:[^\n.]|\.\S){0,200}?\bgot:? +(?:` + inQuotes + `|([^\n]+))`)
	return p
})

// nameReach is how far after a name its value is looked for.
const nameReach = 4096

// namedSecrets finds the values that are given to a secret-like name.
func namedSecrets(text string) []span {
	var found []span
	for i := 0; i < len(text); i++ {
		name := span{i, i}
		for i < len(text) && (isAlnum(text[i]) || text[i] == '_' || text[i] == '-') {
			i++
		}
		if name.end = i; name.end-name.start < 3 || !isSecretName(plainName(name.of(text))) {
			continue
		}
		m := mention{text[:min(len(text), name.end+nameReach)], name}
		for _, find := range []func() (span, bool){m.enclosed, m.assigned, m.rejected} {
			if value, ok := find(); ok && maySecret(value.of(text)) {
				found = append(found, value)
				i = max(i, value.end-1)
				break
			}
		}
	}
	return found
}

func maySecret(value string) bool {
	return value != "" && !isCommon(value) && !isAzureID(value) && !isDataPlaneID(value) && !strings.HasPrefix(value, Hidden)
}

// A mention is a secret-like name in a text.
type mention struct {
	text string
	name span
}

// match returns the groups of re that took part in a match after the name, and whether its last group did.
func (m mention) match(re *regexp.Regexp) (groups []span, last bool) {
	at := re.FindStringSubmatchIndex(m.text[m.name.end:])
	for i := 2; i < len(at); i += 2 {
		if last = at[i] >= 0; last {
			groups = append(groups, span{m.name.end + at[i], m.name.end + at[i+1]})
		}
	}
	return groups, last
}

func (m mention) follows(chars string) bool {
	return m.name.start > 0 && strings.IndexByte(chars, m.text[m.name.start-1]) >= 0
}

// isPassword reports whether the name is one that never stands before the name of an object.
func (m mention) isPassword() bool {
	return endsInAny(plainName(m.name.of(m.text)), "password passphrase")
}

// isAttribute reports whether the name is spelled as code, not as a word of a sentence.
func (m mention) isAttribute() bool { return !madeOf(m.name.of(m.text)[1:], isLower, "") }

// enclosed finds <Password>value</Password> and {"name": "PASSWORD", "value": "value"}.
func (m mention) enclosed() (span, bool) {
	re := afterName().pair
	if m.follows("<") {
		re = afterName().element
	}
	if groups, _ := m.match(re); len(groups) > 0 {
		return groups[0], true
	}
	return span{}, false
}

// rejected finds the value that a provider's validation quotes: expected admin_password to be …, got value.
func (m mention) rejected() (span, bool) {
	if !m.isPassword() && (!m.isAttribute() || strings.HasPrefix(m.name.of(m.text), "az")) {
		return span{}, false
	}
	groups, _ := m.match(afterName().rejected)
	if len(groups) == 0 {
		return span{}, false
	}
	value := groups[0].of(m.text)
	return groups[0], len(value) > 3 || !isDigits(value) // a length
}

// assigned finds the value that a sign, a verb or a space joins to the name.
func (m mention) assigned() (span, bool) {
	groups, bare := m.match(afterName().assignment)
	if len(groups) < 2 {
		return span{}, false
	}
	joint, value := groups[0].of(m.text), groups[1]
	if bare {
		value = m.bareValue(value, joint == "=")
	}
	content := value.of(m.text)
	switch sign := strings.TrimSpace(joint); {
	case content == "":
		return value, false
	case sign == "":
		// Errors say `Secret "db-password"` of a name, and `password "…"` of a value.
		ofValue := m.isPassword() || endsInAny(plainName(m.name.of(m.text)), "token")
		return value, !bare && ofValue || bare && (m.text[m.name.start] == '-' && content[0] != '-' || m.isPassword() && isMixed(content))
	case !bare:
		return value, true
	case strings.HasPrefix(content, "var.") || content[0] == '(':
		return value, false
	case sign[0] == '=':
		return value, true
	case strings.ContainsAny(content, ":("):
		return value, false
	case sign != ":":
		return value, isMixed(content)
	}
	// "acquiring a token: connection refused" is a sentence. A value has nothing after it, or no space before it.
	alone := joint == ":" || value.end == len(m.text) || strings.IndexByte("\n}]", m.text[value.end]) >= 0
	return value, isMixed(content) || isDistinctive(content) && !madeOf(content, isLetter, "") || alone && (m.isAttribute() || m.isPassword())
}

// bareValue finds where a value with no quotes ends. A password may hold any
// sign, and in a connection string a space, so only its surroundings can tell.
func (m mention) bareValue(value span, byEquals bool) span {
	rest := m.text[value.start:]
	if i := strings.IndexAny(rest, ";\"\n"); byEquals && m.follows(";") && i > 0 && rest[i] == ';' && !strings.Contains(rest[:i], ": ") {
		return span{value.start, value.start + i}
	}
	content := value.of(m.text)
	if m.follows("?&") {
		content, _, _ = strings.Cut(content, "&")
	}
	return span{value.start, value.start + len(strings.TrimRight(content, `,.'>]}\`))}
}
