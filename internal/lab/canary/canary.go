// Package canary lets tests plant secrets and look for them. It shares no code
// with package redact, so that one mistake cannot hide in both.
package canary

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"strings"
	"testing"
	"unicode"
)

// Forms returns the spellings in which a secret could leak, by the name of their encoding.
func Forms(secret string) map[string]string {
	escaped, _ := json.Marshal(secret) // a string always encodes
	forms := map[string]string{
		"plain": secret, "hex": hex.EncodeToString([]byte(secret)), "JSON": string(escaped[1 : len(escaped)-1]),
		"URL query": url.QueryEscape(secret), "URL path": url.PathEscape(secret),
	}
	for offset, name := range []string{"base64", "base64 at offset 1", "base64 at offset 2"} {
		data := append(make([]byte, offset), secret...)
		// Only these characters are the same whatever stands around the secret.
		from, to := (offset*8+5)/6, len(data)*8/6
		forms[name] = base64.RawStdEncoding.EncodeToString(data)[from:to]
		forms["URL "+name] = base64.RawURLEncoding.EncodeToString(data)[from:to]
	}
	return forms
}

// squeeze keeps letters and digits alone, so that no escaping or wrapping can split a secret.
func squeeze(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}

// Find returns the secrets that text holds, each with its encoding.
func Find(text string, secrets ...string) []string {
	text = squeeze(text)
	var found []string
	for _, secret := range secrets {
		for encoding, form := range Forms(secret) {
			if strings.Contains(text, squeeze(form)) {
				found = append(found, secret+" ("+encoding+")")
				break
			}
		}
	}
	return found
}

// Absent fails the test if text, which is named by where, holds any of the secrets.
func Absent(t testing.TB, where, text string, secrets ...string) {
	t.Helper()
	if strings.TrimSpace(text) == "" {
		t.Errorf("%s is empty, so the search shows nothing", where)
	}
	for _, leak := range Find(text, secrets...) {
		t.Errorf("%s holds %s", where, leak)
	}
}

// Unpack returns the files of a .tar.gz by name.
func Unpack(t testing.TB, packed []byte) map[string]string {
	t.Helper()
	unzipped, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	files, archive := map[string]string{}, tar.NewReader(unzipped)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		data, readErr := io.ReadAll(archive)
		if err := errors.Join(err, readErr); err != nil {
			t.Fatal(err)
		}
		files[header.Name] = string(data)
	}
}
