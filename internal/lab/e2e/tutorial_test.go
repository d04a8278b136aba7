//go:build e2e

package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// varying matches what differs from one run to the next: the run's host, and the times in names and sentences.
var varying = regexp.MustCompile(`https?://[\w.:]+|\d{4,8}-\d{4}|\d{4}-\d\d-\d\d \d\d:\d\d:\d\dZ`)

// wantTutorial fails unless every line of the tutorial's console blocks is in the session, in the same order.
func wantTutorial(t *testing.T, session string) {
	t.Helper()
	page, err := os.ReadFile("../../../docs/tutorial.md")
	must(t, err)
	blocks := regexp.MustCompile("(?s)```console\r?\n(.*?)\r?\n```").FindAllStringSubmatch(string(page), -1)
	if len(blocks) == 0 {
		t.Fatal("the tutorial shows no output")
	}
	rest := strings.Split(varying.ReplaceAllString(session, "*"), "\n")
	for _, block := range blocks {
		for line := range strings.Lines(block[1]) {
			if line = strings.TrimRight(line, "\r\n"); line == "…" {
				continue
			}
			i := slices.Index(rest, varying.ReplaceAllString(line, "*"))
			if i < 0 {
				t.Fatalf("docs/tutorial.md has the line\n%s\nwhich this session lacks at that point:\n%s", line, session)
			}
			rest = rest[i+1:]
		}
	}
}
