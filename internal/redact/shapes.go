package redact

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"

	"tftriage/internal/base/textio"
)

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isLetter(c byte) bool { return isUpper(c) || isLower(c) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }

// madeOf reports whether s is not empty, and holds only bytes of the class or of extra.
func madeOf(s string, class func(byte) bool, extra string) bool {
	for i := range len(s) {
		if !class(s[i]) && strings.IndexByte(extra, s[i]) < 0 {
			return false
		}
	}
	return s != ""
}

func isDigits(s string) bool { return madeOf(s, isDigit, "") }

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

func isGUID(s string) bool {
	return len(s) == 36 && s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-' && madeOf(s, isDigit, "abcdefABCDEF-")
}

// isAzureID reports whether s is an ARM ID, or an import ID made of them.
func isAzureID(s string) bool {
	return s != "" && s[0] == '/' && (hasPrefixFold(s, "/subscriptions/") || hasPrefixFold(s, "/providers/Microsoft.")) &&
		hasNoQuery(s, "?api-version=")
}

// hasNoQuery reports whether s is free of parameters, but for the one that belongs to its kind of ID.
func hasNoQuery(s, own string) bool {
	if i := strings.IndexByte(s, '?'); i >= 0 {
		rest, ok := strings.CutPrefix(s[i:], own)
		return ok && hasNoQuery(s[:i], "") && madeOf(rest+"-", isAlnum, "-_.")
	}
	return strings.IndexByte(s, '\n') < 0 && strings.IndexByte(s, '"') < 0 && (strings.IndexByte(s, '=') < 0 || !strings.Contains(equalsInID().ReplaceAllString(s, ""), "="))
}

// equalsInID matches where an ID has an equals sign of its own: an API's revision, a table
// entity's keys, and a folder of partitioned data such as /year=2026.
var equalsInID = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`;rev=[\w.-]+|(?:\(Partition|, ?Row)Key='|/(?i:y(?:ear)?|m(?:onth)?|d(?:ay|ate|t)?|h(?:our)?|region|country|env|source|version)=`)
})

func isTime(s string) bool {
	_, err := textio.Time(s, textio.MonthFirst)
	return err == nil
}

// isDataPlaneID reports whether s is the URL by which a vault, a storage
// account or a configuration store names an object, with no token attached.
func isDataPlaneID(s string) bool {
	rest, ok := strings.CutPrefix(s, "https://")
	if !ok {
		return false
	}
	host, _, _ := strings.Cut(rest, "/")
	_, domain, _ := strings.Cut(host, ".")
	service, _, _ := strings.Cut(domain, ".")
	switch service {
	case "vault", "managedhsm", "blob", "file", "queue", "table", "dfs", "azconfig":
		return hasNoQuery(rest, "?label=") && !strings.ContainsAny(rest, "@ ")
	}
	return false
}

// isNetwork reports whether s is an IP address or a range of them.
func isNetwork(s string) bool {
	if !madeOf(s, isDigit, "abcdefABCDEF.:/") {
		return false
	}
	address, bits, ranged := strings.Cut(s, "/")
	_, err := netip.ParseAddr(address)
	return err == nil && (!ranged || len(bits) <= 3 && isDigits(bits))
}

// isOpaque reports whether s holds a run of letters and digits that reads as
// random: no word, and no name such as Standard_D2s_v3 or TLS1_2.
func isOpaque(s string) bool {
	for i := 0; i < len(s); i++ {
		start, digitTurns, caseTurns := i, 0, 0
		for ; i < len(s) && isAlnum(s[i]); i++ {
			switch {
			case i == start:
			case isDigit(s[i]) != isDigit(s[i-1]):
				digitTurns++
			case isUpper(s[i]) && isLower(s[i-1]):
				caseTurns++
			}
		}
		n := i - start
		if n >= 6 && digitTurns >= 3 || n >= 12 && (digitTurns+caseTurns)*7 >= n*2 || n >= 20 && digitTurns >= 2 {
			return true
		}
	}
	return false
}

// readsAsCode reports whether a token that isOpaque is really an error code, such as
// K8sVersionNotSupported, or the name of a quota, such as standardDCASv5Family.
func readsAsCode(token string) bool {
	if !madeOf(token, isAlnum, "") || isDigit(token[len(token)-1]) {
		return false
	}
	if strings.HasSuffix(token, "Family") {
		return true
	}
	words := patterns().capitalised.FindAllString(token, -1)
	return patterns().errorWord.MatchString(token) && len(strings.Join(words, ""))*3 >= len(token)*2 && !patterns().longNumber.MatchString(token)
}

// isMixed reports whether s holds both letters and digits, as no word and no number does.
func isMixed(s string) bool {
	return slices.ContainsFunc([]byte(s), isLetter) && slices.ContainsFunc([]byte(s), isDigit)
}

// isWordlike reports whether s reads as the name of something: a key or an
// enumeration's member, and not a password, a URL or user:password@host.
func isWordlike(s string) bool {
	return len(s) <= 64 && madeOf(s, isAlnum, "_-./: ,@$") && !isOpaque(s) && !isPasswordlike(s) &&
		!strings.Contains(s, "://") && (!strings.Contains(s, ":") || !strings.Contains(s, "@"))
}

// isDistinctive reports whether s could not turn up in a sentence by chance,
// as a word, a phrase, a number or a date can.
func isDistinctive(s string) bool {
	if len(s) < 8 || madeOf(s, isDigit, "-:./TZ +") {
		return false
	}
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return strings.ContainsRune(" -_.,", r) }) {
		if len(word) > 14 || !isLetter(word[0]) || len(word) > 1 && !madeOf(word[1:], isLower, "") {
			return true
		}
	}
	return false
}

// isSchemaKey reports whether s is spelled as providers and Azure spell their attributes.
func isSchemaKey(s string) bool {
	return isWordlike(s) && (madeOf(s, isAlnum, "") || madeOf(s, isLower, "_0123456789"))
}
