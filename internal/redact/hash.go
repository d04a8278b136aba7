package redact

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"hash"
	"strings"
)

const (
	hashPrefix  = "hidden#"
	hashLetters = 20
)

// normal returns the form in which the analysis compares a leaf: Value.Normal, without a trailing slash.
func normal(text string) string {
	return strings.TrimRight(strings.ToLower(strings.ReplaceAll(text, " ", "")), "/")
}

func isHash(s string) bool {
	rest, ok := strings.CutPrefix(s, hashPrefix)
	return ok && len(rest) == hashLetters && madeOf(rest, isLetter, "")
}

// A hasher stands in for values under a key that is never stored, so that
// nobody can test a guess against a hash, or compare two bundles.
type hasher struct{ mac hash.Hash }

func newHasher() hasher { return hasher{hmac.New(sha256.New, []byte(rand.Text()))} }

func (h hasher) sum(s string) []byte {
	h.mac.Reset()
	h.mac.Write([]byte(s))
	return h.mac.Sum(nil)
}

// hash takes its letters from the value's normal form, and their case from the exact text. So two hashes are equal if and only
// if the values are, whether they are compared exactly or in normal form.
func (h hasher) hash(text string) string {
	out, exact := h.sum(normal(text))[:hashLetters], h.sum("="+text)
	for i := range out {
		out[i] = 'a' + out[i]%26 - exact[i]%2*('a'-'A')
	}
	return hashPrefix + string(out)
}
