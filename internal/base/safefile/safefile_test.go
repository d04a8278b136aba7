package safefile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tftriage/internal/base/usererr"
)

// holds checks that path is its folder's only file, and has the content.
func holds(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	entries, _ := os.ReadDir(filepath.Dir(path))
	if err != nil || string(got) != want || len(entries) != 1 {
		t.Errorf("got %q among %d files (%v), want only %q", got, len(entries), err, want)
	}
}

func TestCreateNeverOverwrites(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	// Another writer takes the name while this one is at work.
	err := Create(path, 0o600, func(io.Writer) error { return Create(path, 0o600, Bytes([]byte("first"))) })
	if !errors.Is(err, fs.ErrExist) || !errors.Is(Create(path, 0o600, Bytes(nil)), fs.ErrExist) {
		t.Errorf("got %v", err)
	}
	holds(t, path, "first")
}

func TestReplaceIsAllOrNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	for _, content := range []string{"old", "new"} {
		if err := Replace(path, 0o600, Bytes([]byte(content))); err != nil {
			t.Fatal(err)
		}
	}
	err := Replace(path, 0o600, func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<20))
		return io.ErrUnexpectedEOF
	})
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
	holds(t, path, "new")
}

func TestErrorsNameTheFileAndTheNextStep(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{filepath.Join(dir, "absent", "f"), dir} {
		err := Replace(path, 0o600, Bytes(nil))
		if err == nil || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), tempPrefix) || usererr.Hint(err) == "" {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
