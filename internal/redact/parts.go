package redact

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"tftriage/internal/model"
)

// connectionKeys are the names in Azure's connection strings. Errors use the same words, as in "Storage Account Name".
var connectionKeys = []string{
	"AccountName", "AccountKey", "AccountEndpoint", "EndpointSuffix", "DefaultEndpointsProtocol", "BlobEndpoint", "HostName",
	"SharedAccessKey", "SharedAccessKeyName", "EntityPath", "InstrumentationKey", "IngestionEndpoint", "ApplicationId",
}

// text records a value and, if it is secret, what an error may quote of it:
// the password of a connection string, a member of a JSON document, or a word of
// a script that is kept as base64. Sorting is slow beside the test that nearly
// all values fail, so it is put off.
func (c *census) text(value string, sort func() standing) {
	if c.matters(value) {
		c.record(value, sort())
	}
	if len(value) < 12 {
		return
	}
	if decoded, ok := fromBase64(value); ok {
		c.decoded(decoded, onlySecret(sort()))
		return
	}
	if isDocument(value) {
		c.document(model.Value(value), sort())
	}
	if password := urlPassword(value); password != "" {
		c.note(password, declared)
	}
	previous := ""
	for part := range strings.FieldsFuncSeq(value, isSeparator) {
		if len(part) == len(value) {
			return
		}
		if c.matters(part) && (isDistinctive(part) || c.place(previous).secret) && !isCommon(part) && !isAzureID(part) && !slices.Contains(connectionKeys, part) {
			c.record(part, min(unlisted, onlySecret(sort())))
		}
		previous = part
	}
}

// decoded is apart from text so that sort stays on the stack: a recursive closure would move it to the heap for every leaf.
func (c *census) decoded(value string, s standing) { c.text(value, func() standing { return s }) }

// document records the leaves of JSON that a secret string holds, as jsonencode makes it.
func (c *census) document(v model.Value, outer standing) {
	scan(v, nil, func(t token) {
		if text := t.text(); !t.isKey && !t.isKeyword() {
			// Under a name of its own, no leaf counts as the name of an object.
			inner := token{path: append([]string{""}, t.path...), raw: t.raw}
			c.text(text, func() standing { return min(unlisted, onlySecret(c.leaf("", inner)), onlySecret(outer)) })
		}
	})
}

func isDocument(s string) bool {
	s = strings.TrimSpace(s)
	return s != "" && (s[0] == '{' || s[0] == '[') && json.Valid([]byte(s))
}

func isSeparator(r rune) bool {
	switch r {
	case ' ', '\t', '\r', '\n', ';', ',', '=', '&', '?', '"', '\'', '{', '}', '[', ']', '<', '>':
		return true
	}
	return false
}

func onlySecret(s standing) standing {
	if s.secret() {
		return s
	}
	return unseen
}

func urlPassword(s string) string {
	_, rest, _ := strings.Cut(s, "://")
	user, _, found := strings.Cut(rest, "@")
	_, password, _ := strings.Cut(user, ":")
	if !found || strings.ContainsAny(user, "/ ") {
		return ""
	}
	return password
}

// fromBase64 returns the text that s encodes, if it encodes text.
func fromBase64(s string) (string, bool) {
	var head [6]byte
	isText := func(b []byte) bool { return !slices.ContainsFunc(b, func(c byte) bool { return !isPrintable(c) }) }
	if len(s)%4 != 0 || !madeOf(s[:8], isAlnum, "+/") {
		return "", false
	}
	if _, err := base64.StdEncoding.Decode(head[:], []byte(s[:8])); err != nil || !isText(head[:]) {
		return "", false
	}
	decoded, err := base64.StdEncoding.DecodeString(s)
	return string(decoded), err == nil && isText(decoded) && utf8.Valid(decoded)
}
