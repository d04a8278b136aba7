package collect

import (
	"maps"
	"slices"
	"strings"
)

// shortestSecret keeps a switch such as "true" from being hidden everywhere.
const shortestSecret = 6

// hideCredentials removes from a program's error the credentials that are in
// the environment and the backend's settings. The case does not hold those, so
// nothing later could mask them.
func (s *Setup) hideCredentials(text string) string {
	settings := maps.Collect(maps.All(s.backend.Settings))
	for _, entry := range s.env {
		name, value, _ := strings.Cut(entry, "=")
		settings[name] = value
	}
	for name, value := range settings {
		if len(value) >= shortestSecret && isCredential(strings.ToLower(name)) {
			text = strings.ReplaceAll(text, value, "(hidden)")
		}
	}
	return text
}

func isCredential(name string) bool {
	words := []string{"secret", "token", "password", "passphrase", "access_key", "conn_str", "certificate", "tf_var_", "tf_encryption"}
	return !strings.HasSuffix(name, "_path") && slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}
