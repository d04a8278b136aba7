package gitinfo_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"tftriage/internal/base/environ"
	"tftriage/internal/terraform/gitinfo"
)

func TestACloneAgainstItsUpstream(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	env := environ.Env{"PATH=" + os.Getenv("PATH")}
	git := func(dir string, args ...string) {
		cmd, err := env.Command(t.Context(), dir, "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		must(err)
		must(cmd.Run())
	}
	origin, clone := t.TempDir(), t.TempDir()
	git(origin, "init", "-b", "main")
	must(os.WriteFile(filepath.Join(origin, "main.tf"), []byte("# one\n"), 0o600))
	git(origin, "add", ".")
	git(origin, "commit", "-m", "one")
	git(clone, "clone", origin, ".")
	git(clone, "commit", "--allow-empty", "-m", "not pushed")

	repo, err := gitinfo.Open(t.Context(), clone, env)
	must(err)
	if got, want := repo.Upstream(t.Context()), (gitinfo.Upstream{Name: "origin/main", Ahead: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if previous := repo.Previous(t.Context(), repo.Head, "main.tf"); previous != "" {
		t.Errorf("nothing came before the file's first commit, and got %s", previous)
	}

	// A plain git status would write this file's new time into the index.
	must(os.Chtimes(filepath.Join(clone, "main.tf"), time.Time{}, time.Now().Add(-time.Hour)))
	index := filepath.Join(clone, ".git", "index")
	before, _ := os.ReadFile(index)
	changes, err := repo.Changes(t.Context(), ".")
	if after, _ := os.ReadFile(index); err != nil || len(changes) > 0 || !bytes.Equal(before, after) {
		t.Errorf("changes %v, %v; index kept: %v", changes, err, bytes.Equal(before, after))
	}
}
