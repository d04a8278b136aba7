package casefile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"tftriage/internal/model"
)

const childCase = "TFTRIAGE_TEST_CASE"

// child runs the calling test again in a process of its own, with dir in childCase.
func child(t *testing.T, dir string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), childCase+"="+dir)
	return cmd
}

func passesInChild(t *testing.T, dir string) {
	t.Helper()
	if out, err := child(t, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func setLimit(t *testing.T, resource int, limit uint64) {
	t.Helper()
	var current syscall.Rlimit
	must(t, syscall.Getrlimit(resource, &current))
	must(t, syscall.Setrlimit(resource, &syscall.Rlimit{Cur: min(limit, current.Max), Max: current.Max}))
}

func TestACaseIsPrivate(t *testing.T) {
	store, _ := collected(t)
	must(t, filepath.Walk(store.dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestTheConfigurationMayBeALink(t *testing.T) {
	files, checkout, dir := handMade(t), t.TempDir(), t.TempDir()
	must(t, os.CopyFS(checkout, files.fs()))
	must(t, os.CopyFS(dir, folder{LockFile: "null"}.fs()))
	must(t, errors.Join(os.Symlink(filepath.Join(checkout, ConfigDir), filepath.Join(dir, ConfigDir)), os.Symlink(dir, filepath.Join(dir, "loop"))))
	if c := load(t, dir); c.Config == nil || len(c.Config.Resources) != 4 {
		t.Errorf("got %+v", c.Files)
	}
}

func TestAKillLeavesEarlierEvidenceWhole(t *testing.T) {
	if dir := os.Getenv(childCase); dir != "" {
		store := &Store{dir}
		round := store.NewRound(now)
		// The parent kills this process while it is in the middle of a file, and holds the manifest.
		content := io.MultiReader(strings.NewReader(strings.Repeat(" ", 1<<20)), readerFunc(func(p []byte) (int, error) {
			_, err := store.lock()
			fmt.Println("writing", err)
			return os.Stdin.Read(p)
		}))
		t.Fatal(round.Put(StateFile, "test", content))
	}
	store, files := collected(t)
	cmd := child(t, store.dir)
	out, err := cmd.StdoutPipe()
	must(t, err)
	_, err = cmd.StdinPipe()
	must(t, errors.Join(err, cmd.Start()))
	if line, err := bufio.NewReader(out).ReadString('\n'); line != "writing <nil>\n" {
		t.Fatalf("the child said %q, %v", line, err)
	}
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()

	sameEvidence(t, files.load(t), load(t, store.dir))
	put(t, store.NewRound(now), LockFile, `{"leased":true}`)
	if !load(t, store.dir).Lock.Held {
		t.Error("the case takes no new round")
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// A limit on file sizes makes writes fail halfway, as a full disk does.
func TestAFullDiskLeavesEarlierEvidenceWhole(t *testing.T) {
	if dir := os.Getenv(childCase); dir != "" {
		signal.Ignore(syscall.SIGXFSZ)
		store := &Store{dir}
		round := store.NewRound(now)
		must(t, round.Begin())
		setLimit(t, syscall.RLIMIT_FSIZE, 1024)
		defer setLimit(t, syscall.RLIMIT_FSIZE, 1<<62)
		for name, err := range map[string]error{
			StateFile:    round.Put(StateFile, "test", strings.NewReader(strings.Repeat(" ", 1<<20))),
			ManifestFile: round.Put(LockFile, "test", strings.NewReader(`{"leased":true}`)),
			"manifest":   store.AddStatement(model.Statement{Kind: model.JobDead}),
		} {
			if !errors.Is(err, syscall.EFBIG) || !strings.Contains(err.Error(), name) {
				t.Errorf("%s: got %v", name, err)
			}
		}
		return
	}
	store, files := collected(t)
	passesInChild(t, store.dir)
	sameEvidence(t, files.load(t), load(t, store.dir))
}

// capMemory leaves the process a quarter of the smallest refused file, beyond what it has mapped so far.
func capMemory(t *testing.T) {
	statm, err := os.ReadFile("/proc/self/statm")
	must(t, err)
	pages, err := strconv.ParseUint(strings.Fields(string(statm))[5], 10, 64)
	must(t, err)
	setLimit(t, syscall.RLIMIT_DATA, pages*uint64(os.Getpagesize())+MaxDocument/4)
}

func TestInputPastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	causes := map[string]string{
		StateFile: "limit of 1 GiB", PlanFile: "limit of 1 GiB", SavedPlanFile: "limit of 1 GiB", LogFile: "limit of 2 GiB",
		ResourcesFile: "500 deep", ContextFile: "1 MiB", ActivityFile: "not a regular file",
	}
	if dir := os.Getenv(childCase); dir != "" {
		capMemory(t)
		c := load(t, dir)
		for _, g := range c.Gaps {
			if !strings.Contains(g.Cause, causes[g.File]) || !g.Damaged {
				t.Errorf("got %+v", g)
			}
		}
		if len(c.Gaps) != len(causes) || c.Lock == nil {
			t.Errorf("got %+v", c.Gaps)
		}
		if _, err := ReadPlan(filepath.Join(dir, PlanFile)); err == nil || !strings.Contains(err.Error(), causes[PlanFile]) {
			t.Errorf("got %v", err)
		}
		return
	}
	files, dir := handMade(t).rename(ActivityFile, ""), t.TempDir()
	files[ResourcesFile], files[ContextFile] = strings.Repeat("[", 20<<20), strings.Repeat("commit: a\n", 1<<20)
	must(t, os.CopyFS(dir, files.fs()))
	must(t, syscall.Mkfifo(filepath.Join(dir, ActivityFile), 0o600))
	// The files are sparse, and take no room.
	for name, size := range map[string]int64{StateFile: MaxDocument, PlanFile: MaxDocument, SavedPlanFile: MaxDocument, LogFile: MaxLog} {
		must(t, os.Truncate(filepath.Join(dir, name), size+1))
	}
	passesInChild(t, dir)
}
