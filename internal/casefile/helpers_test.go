package casefile

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"tftriage/internal/lab/bench/synthetic"
	"tftriage/internal/model"
)

var (
	small = synthetic.Case{Resources: 8, Touched: 3}
	now   = synthetic.Start().Add(time.Hour)
)

// folder is a case's files by path.
type folder map[string]string

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFolder(t testing.TB, dir string) folder {
	t.Helper()
	f := folder{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(os.DirFS(dir), name)
		f[name] = string(data)
		return err
	}))
	return f
}

// handMade returns a whole case under the usual names.
func handMade(t testing.TB) folder {
	t.Helper()
	dir := t.TempDir()
	must(t, small.Write(dir))
	return readFolder(t, dir)
}

// rename takes pairs of an old name and a new one. An empty new name removes the file.
func (f folder) rename(pairs ...string) folder {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			f[pair[1]] = f[pair[0]]
		}
		delete(f, pair[0])
	}
	return f
}

func (f folder) fs() fs.FS {
	fsys := fstest.MapFS{}
	for name, content := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return fsys
}

func (f folder) load(t *testing.T) *model.Case {
	t.Helper()
	c, err := LoadFS(f.fs(), "case")
	must(t, err)
	return c
}

func load(t *testing.T, dir string) *model.Case {
	t.Helper()
	c, err := Load(dir)
	must(t, err)
	return c
}

// sameEvidence ignores where the evidence came from.
func sameEvidence(t *testing.T, want, got *model.Case) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(model.Case{}, "Name", "Files", "Context.Origins")); diff != "" {
		t.Error(diff)
	}
}

func roleOf(c *model.Case, name string) string {
	for _, f := range c.Files {
		if f.Path == name {
			return f.Role
		}
	}
	return "not listed"
}

// onlyGap checks that the case has one gap, which names the file and has a next step.
func onlyGap(t *testing.T, c *model.Case, file, cause string, damaged bool) {
	t.Helper()
	if len(c.Gaps) != 1 {
		t.Fatalf("got the gaps %+v, want one about %s", c.Gaps, file)
	}
	if g := c.Gaps[0]; g.File != file || !strings.Contains(g.Cause, file) || !strings.Contains(g.Cause, cause) || g.Next == "" || g.Damaged != damaged {
		t.Errorf("got %+v, want %q about %s, damaged %v", g, cause, file, damaged)
	}
}

// collected stores a whole case as one round.
func collected(t *testing.T) (*Store, folder) {
	t.Helper()
	files := handMade(t)
	store, err := Create(t.TempDir()+"/case", now)
	must(t, err)
	round := store.NewRound(now)
	for name, content := range files {
		must(t, round.Put(name, "test", strings.NewReader(content)))
	}
	return store, files
}
