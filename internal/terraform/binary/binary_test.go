//go:build unix

package binary_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/usererr"
	"tftriage/internal/terraform/binary"
)

// standIn returns a binary that is a shell script.
func standIn(t *testing.T, script string) *binary.Binary {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "tofu"), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	b, err := binary.Find(environ.Env{"PATH=" + dir}, binary.Terraform, binary.Tofu)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestVersionIgnoresAVersionManagersLines(t *testing.T) {
	b := standIn(t, `echo Resolved version from .tofu-version; echo '{"terraform_version": "1.11.5"}'`)
	if version, err := b.Version(t.Context(), ""); version != "1.11.5" || b.Tool() != binary.Tofu {
		t.Errorf("got %s %q, %v", b.Tool(), version, err)
	}
}

func TestAnErrorSaysWhatAndWhereButQuotesNothing(t *testing.T) {
	tests := []struct{ script, want, hint string }{
		{
			`echo '{"diagnostic":{"severity":"warning","summary":"Deprecated"}}'
			echo '{"diagnostic":{"severity":"error","summary":"No value for required variable","detail":"canary","range":{"filename":"main.tf","start":{"line":3}}}}'`,
			"tofu plan failed: No value for required variable (main.tf:3)", "--var-file",
		},
		{
			`echo 'Error: GET https://me:canary@example.com/a?sig=canary gave status 403: {"key":"canary"}' >&2; echo '  1: password = "canary"' >&2`,
			"tofu plan failed: GET https://example.com/a gave status 403:", "more than Reader",
		},
		{"", "tofu plan failed: exit status 1", "the whole error"},
	}
	for _, test := range tests {
		_, err := standIn(t, test.script+"\nexit 1").Run(t.Context(), "", "plan")
		if err == nil || err.Error() != test.want || !strings.Contains(usererr.Hint(err), test.hint) {
			t.Errorf("got %v, with the step %q; want %s", err, usererr.Hint(err), test.want)
		}
	}
}

func TestOutputNeverReachesTheCIJob(t *testing.T) {
	dir := t.TempDir()
	for name, script := range map[string]string{"terraform": "echo wrapper", "terraform-bin": `echo "real$GITHUB_OUTPUT$GITHUB_ENV$GITHUB_STEP_SUMMARY"`} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	b, err := binary.Find(environ.Env{"PATH=" + dir, "GITHUB_OUTPUT=a", "GITHUB_ENV=b", "GITHUB_STEP_SUMMARY=c"}, binary.Terraform)
	if err != nil {
		t.Fatal(err)
	}
	if out, err := b.Run(t.Context(), dir, "plan"); string(out) != "real\n" {
		t.Errorf("got %q, %v", out, err)
	}
}
