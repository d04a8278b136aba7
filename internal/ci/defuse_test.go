package ci_test

import (
	"encoding/json"
	"io"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tftriage/internal/ci"
)

func TestDefuse(t *testing.T) {
	for text, want := range map[string]string{
		"a ##vso[task.complete]":             `a ##vs\u006f[task.complete]`,
		"##VSO[x] ###[error] ##teamcity[y]":  `##VS\u004f[x] ###\u005berror] ##teamcity\u005by]`,
		"::stop\n \t::add-mask::x\r::error":  ":\\u003astop\n \t:\\u003aadd-mask::x\r:\\u003aerror",
		"\u00a0::warning::x #\u200b#[group]": "\u00a0:\\u003awarning::x #\u200b#\\u005bgroup]",
		"section_start:1:a section_end:2:a":  `section_start\u003a1:a section_end\u003a2:a`,
		"## [Title]\nfe80::1 a::b # [x]\n":   "## [Title]\nfe80::1 a::b # [x]\n",
	} {
		for split := range len(text) {
			var got strings.Builder
			w := ci.Defuse(&got)
			_, _ = io.WriteString(w, text[:split])
			_, _ = io.WriteString(w, text[split:])
			if got.String() != want {
				t.Fatalf("%q split at %d: got %q, want %q", text, split, got.String(), want)
			}
		}
	}
}

func TestDefusedTextHasNoCommandAndJSONKeepsItsMeaning(t *testing.T) {
	command := regexp.MustCompile(`(?im)##vso|##\[|section_(start|end):|(^|\r)\s*::`)
	pieces := rapid.SampledFrom([]string{"#", "##", "vso", "[", ":", "::", "\n", "\r", " ", `\`, `"`, "section_start", "section_end", "é", "padding padding padding"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 60).Draw(t, "pieces"), "")
		var plain, encoded strings.Builder
		_, _ = io.WriteString(ci.Defuse(&plain), text)
		if err := json.NewEncoder(ci.Defuse(&encoded)).Encode(map[string]string{text: text}); err != nil {
			t.Fatal(err)
		}
		if command.MatchString(plain.String()) || command.MatchString(encoded.String()) {
			t.Fatalf("a command is left in %q or %s", plain.String(), encoded.String())
		}
		var back map[string]string
		if err := json.Unmarshal([]byte(encoded.String()), &back); err != nil || len(back) != 1 || back[text] != text {
			t.Fatalf("%s gave %q, %v", encoded.String(), back, err)
		}
	})
}
