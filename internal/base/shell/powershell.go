package shell

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// PowerShell splits a bare -out=a.b at the dot, and reads a bare 1e3 as a number.
	bareWord = regexp.MustCompile(`^([A-Za-z_/][\w./:=-]*|--?[A-Za-z][\w-]*)$`)
	// PowerShell takes each of these for a single quote.
	singleQuote = regexp.MustCompile("['\u2018\u2019\u201a\u201b]")
	doubleQuote = regexp.MustCompile(`(\\*)"`)
)

func literal(s string) string { return "'" + singleQuote.ReplaceAllString(s, "$0$0") + "'" }

func argument(word string) string {
	if bareWord.MatchString(word) {
		return word
	}
	return literal(word)
}

// native returns a PowerShell line that starts a program. last is an expression for one more argument, or "".
//
// Windows PowerShell drops an empty argument, and the double quotes in a["k"], unless they are escaped. PowerShell 7.3 passes
// those escapes on as text. So a line that needs escapes switches to the legacy argument passing, for that line only. legacy
// is true if last needs escapes.
func native(words []string, last string, legacy bool) string {
	if len(words) == 0 {
		return ""
	}
	// On Windows az is a batch file, so cmd.exe reads its arguments too.
	needsQuotes := func(word string) bool {
		return word == "" || words[0] == "az" && strings.ContainsAny(word, "&|<>^()") && !strings.ContainsAny(word, ` "`)
	}
	legacy = legacy || slices.ContainsFunc(words, func(word string) bool { return needsQuotes(word) || strings.Contains(word, `"`) })
	parts := make([]string, len(words))
	for i, word := range words {
		if needsQuotes(word) {
			word = `"` + word + `"`
		} else {
			word = doubleQuote.ReplaceAllString(word, `$1$1\"`)
		}
		parts[i] = argument(word)
	}
	line := strings.TrimSpace(strings.Join(parts, " ") + " " + last)
	if parts[0] != words[0] {
		line = "& " + line
	}
	if legacy {
		return "& { $PSNativeCommandArgumentPassing = 'Legacy'; " + line + " }"
	}
	return line
}
