package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/google/go-cmp/cmp"

	"tftriage/internal/lab/canary"
	"tftriage/internal/model"
)

// sharer runs commands in this process, with no terminal.
type sharer struct {
	t     *testing.T
	dir   string
	env   []string
	stdin string
	now   time.Time
}

func newSharer(t *testing.T) *sharer {
	t.Parallel()
	return &sharer{t: t, dir: t.TempDir(), now: time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)}
}

func (s *sharer) path(name string) string { return filepath.Join(s.dir, name) }

func (s *sharer) try(args ...string) (stdout, stderr string, exit int) {
	var out, errs bytes.Buffer
	a := &App{In: strings.NewReader(s.stdin), Out: &out, Err: &errs, Env: s.env, Now: func() time.Time { return s.now }, Version: "test"}
	exit = a.Run(s.t.Context(), args)
	return out.String(), errs.String(), exit
}

// run returns all that a command printed. The command must do its job.
func (s *sharer) run(args ...string) string {
	s.t.Helper()
	stdout, stderr, exit := s.try(args...)
	if exit == 1 {
		s.t.Fatalf("%v: %s", args, stderr)
	}
	return stdout + stderr
}

func (s *sharer) refuses(want string, args ...string) {
	s.t.Helper()
	if _, stderr, exit := s.try(args...); exit != 1 || !strings.Contains(stderr, want) || !strings.Contains(stderr, "Next:") {
		s.t.Errorf("%v: exit %d with %q; want a refusal with %q and a next step", args, exit, stderr, want)
	}
}

func (s *sharer) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// key writes a new private key to the file "key", and returns that file and the public key.
func (s *sharer) key() (file, recipient string) {
	s.t.Helper()
	key, err := age.GenerateX25519Identity()
	s.check(err)
	s.check(os.WriteFile(s.path("key"), []byte(key.String()), 0o600))
	return s.path("key"), key.Recipient().String()
}

// diagnosis returns the diagnosis without the case's name, which its commands hold.
func (s *sharer) diagnosis(name string, flags ...string) (d model.Diagnosis) {
	s.t.Helper()
	stdout, stderr, _ := s.try(append([]string{"diagnose", name, "--json"}, flags...)...)
	if err := json.Unmarshal([]byte(strings.ReplaceAll(stdout, name, "CASE")), &d); err != nil {
		s.t.Fatalf("diagnose %s: %v: %s", name, err, stderr)
	}
	d.Context.PlanHash, d.Context.VariablesHash = "", "" // a shareable bundle holds these as keyed hashes
	return d
}

func (s *sharer) sameDiagnosis(of, as string, flags ...string) {
	s.t.Helper()
	if diff := cmp.Diff(s.diagnosis(as), s.diagnosis(of, flags...)); diff != "" {
		s.t.Errorf("%s (+) differs from its case (-):\n%s", of, diff)
	}
}

const canaryCase = "testdata/canaries"

func TestNoCanaryLeaves(t *testing.T) {
	s := newSharer(t)
	var canaries []string
	s.check(filepath.WalkDir(canaryCase, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // a folder adds nothing
		canaries = append(canaries, regexp.MustCompile(`canary-[a-z0-9-]+`).FindAllString(string(data), -1)...)
		return err
	}))
	if len(canaries) < 20 {
		t.Fatalf("found only the canaries %v", canaries)
	}
	canary.Absent(t, "bundle's output", s.run("bundle", canaryCase, "-o", s.path("b"), "--json"), canaries...)
	packed, err := os.ReadFile(s.path("b"))
	s.check(err)
	for name, content := range canary.Unpack(t, packed) {
		canary.Absent(t, name, content, canaries...)
	}
	for _, name := range []string{canaryCase, s.path("b")} {
		for _, command := range []string{"diagnose", "diagnose --json", "report", "report --json", "report --html", "imports"} {
			canary.Absent(t, command+" "+name, s.run(append(strings.Fields(command), name)...), canaries...)
		}
	}
	s.sameDiagnosis(s.path("b"), canaryCase)
	record := s.run("report", s.path("b"))
	for _, want := range []string{"Verdict: `import`", "No reply for (hidden)", "| `tags.note` | `(hidden A)` | `(hidden B)` |"} {
		if !strings.Contains(record, want) {
			t.Errorf("the record lacks %q:\n%s", want, record)
		}
	}
}

func TestFullBundleIsOnlyEverEncrypted(t *testing.T) {
	s := newSharer(t)
	full := s.path("full")
	s.refuses("only written encrypted", "bundle", canaryCase, "--full", "-o", full)
	_, recipient := s.key()
	s.run("bundle", canaryCase, "--full", "-o", full, "-r", recipient)
	s.refuses("--key-file", "diagnose", full)
	s.sameDiagnosis(full, canaryCase, "--key-file", s.path("key"))

	s.env = []string{keyFileVariable + "=" + s.path("key")}
	s.run("bundle", full, "-o", s.path("shareable"))
	s.sameDiagnosis(s.path("shareable"), canaryCase)
	s.refuses("needs the raw values", "bundle", s.path("shareable"), "--full", "-r", recipient, "-o", s.path("x"))
}

func TestBundleWithAPassphrase(t *testing.T) {
	s := newSharer(t)
	s.env = []string{passphraseVariable + "=correct horse"}
	s.run("bundle", canaryCase, "--full", "-o", s.path("b"))
	s.sameDiagnosis(s.path("b"), canaryCase)
	s.env = nil
	s.refuses(passphraseVariable, "diagnose", s.path("b"))
}

func TestBundleVerifyAndItsDate(t *testing.T) {
	s := newSharer(t)
	b := s.path("b")
	s.refuses("-o FILE", "bundle", canaryCase)
	s.refuses("not a date from today on", "bundle", canaryCase, "-o", b, "--delete-after", "2029-12-31")
	s.run("bundle", canaryCase, "-o", b, "--delete-after", "2030-01-01")
	s.refuses("already exists", "bundle", canaryCase, "-o", b)
	s.refuses("already exists", "report", canaryCase, "-o", b)
	if out := s.run("bundle", "--verify", b); !strings.Contains(out, "is intact") || strings.Contains(out, "Warning") {
		t.Errorf("on its last day: %s", out)
	}
	s.now = s.now.AddDate(0, 0, 1)
	for _, args := range [][]string{{"bundle", "--verify", b}, {"diagnose", b}} {
		if out := s.run(args...); !strings.Contains(out, "Warning") || !strings.Contains(out, "2030-01-01") {
			t.Errorf("%v past its date: %s", args, out)
		}
	}
	s.check(os.Truncate(b, 4000))
	s.refuses("truncated", "bundle", "--verify", b)
}
func TestEveryRecordedIncidentReplaysFromItsBundle(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob("../demo/incidents/*/*.json")
	folders := map[string]bool{}
	for _, file := range files {
		folders[filepath.Dir(file)] = true
	}
	if len(folders) == 0 {
		t.Fatal("no recorded incident")
	}
	for folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			s := newSharer(t)
			if out := s.run("bundle", folder, "-o", s.path("b")); strings.Contains(out, "WARNING") {
				t.Error(out)
			}
			s.sameDiagnosis(s.path("b"), folder)
		})
	}
}

// The files were written by the first release, from case-v1. They must never be regenerated.
func TestBundlesOfFormatVersion1StillOpen(t *testing.T) {
	s := newSharer(t)
	const dir = "../../testdata/formats/"
	s.env = []string{passphraseVariable + "=format-version-1"}
	advice := func(name string) (lines []string) {
		d := s.diagnosis(dir + name)
		for _, r := range d.Rows {
			lines = append(lines, fmt.Sprint(r.Slot, r.Class, r.BreakPoint, r.Reality, r.AzureID))
		}
		for _, g := range d.Gates {
			lines = append(lines, fmt.Sprint(g.Name, g.Status))
		}
		if d.Verdict != model.VerdictImport || len(d.Imports) != 1 || len(d.Statements) != 1 {
			t.Fatalf("%s: verdict %s, imports %v, statements %v", name, d.Verdict, d.Imports, d.Statements)
		}
		return append(lines, d.Imports[0].ID)
	}
	for _, name := range []string{"bundle-v1.tar.gz", "bundle-v1-full.tar.gz.age"} {
		if diff := cmp.Diff(advice("case-v1"), advice(name)); diff != "" {
			t.Errorf("%s (+) differs from its case (-):\n%s", name, diff)
		}
	}
}
