package text_test

import (
	"bytes"
	"html"
	"strings"
	"testing"

	"github.com/yuin/goldmark"

	"tftriage/internal/base/text"
)

func TestLineSpellsOutWhatATerminalWouldObey(t *testing.T) {
	for content, want := range map[string]string{
		"größe 東京":           "größe 東京",
		"a\x1b]52;c;x\x07b":  `a\x1b]52;c;x\x07b`,
		"a\u009b2Jb":         `a\x9b2Jb`,
		"safe\rSAFE":         `safe\x0dSAFE`,
		"one\ttwo\nthree":    "one two three",
		"a\u202egnp.exe":     `a\u202egnp.exe`,
		"cut \xe6\x9d short": "cut \ufffd\ufffd short",
	} {
		if got := text.Line(content); got != want {
			t.Errorf("Line(%q) = %q, want %q", content, got, want)
		}
	}
}

// A real Markdown renderer must give the text back, and nothing but the text.
func TestMarkupStaysText(t *testing.T) {
	for _, content := range []string{
		"*a* __b__ `c`", "[x](https://example.com) ![y](z)", "<img src=x> &amp;", "# a | b", "``` `` `", `a\*b\`,
	} {
		for markdown, want := range map[string]string{
			text.Markdown(content):      "<p>%</p>\n",
			text.Code(content):          "<p><code>%</code></p>\n",
			text.CodeBlock("", content): "<pre><code>%\n</code></pre>\n",
		} {
			var got bytes.Buffer
			if err := goldmark.Convert([]byte(markdown), &got); err != nil {
				t.Fatal(err)
			}
			if want = strings.Replace(want, "%", html.EscapeString(content), 1); got.String() != want {
				t.Errorf("%q renders as %q, want %q", markdown, &got, want)
			}
		}
	}
}
