//go:build unix

package janitor_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"tftriage/internal/base/janitor"
)

// stubborn starts a child that ignores an interrupt, as a provider does. Both hold standard output open.
func stubborn(ctx context.Context, out *os.File) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-c", `trap '' INT; sleep 600 & sleep 0.2; echo started; wait`)
	cmd.Stdout, cmd.WaitDelay = out, time.Millisecond
	return cmd
}

// TestMain doubles as the process that gets killed.
func TestMain(m *testing.M) {
	parent := os.Getenv("JANITOR_TEST_DIR")
	if parent == "" {
		m.Run()
		return
	}
	_, remove, err := janitor.TempDir(parent, "scratch-")
	if err == nil {
		_ = janitor.Run(stubborn(context.Background(), os.Stdout))
		_ = remove()
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stopOnceStarted calls stop when the command has started, and waits until no process holds its output.
func stopOnceStarted(t *testing.T, out *os.File, stop func()) {
	t.Helper()
	must(t, out.SetReadDeadline(time.Now().Add(time.Minute)))
	_, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	stop()
	if _, err := io.ReadAll(out); err != nil {
		t.Fatalf("a process is still alive: %v", err)
	}
}

func TestNoProcessOutlivesACancelledCommand(t *testing.T) {
	t.Parallel()
	r, w, err := os.Pipe()
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_ = janitor.Run(stubborn(ctx, w)) // it is cancelled
		w.Close()
	}()
	stopOnceStarted(t, r, cancel)
}

func TestAKillLeavesNoFolderAndNoProcess(t *testing.T) {
	t.Parallel()
	r, w, err := os.Pipe()
	must(t, err)
	parent, victim := t.TempDir(), exec.Command(os.Args[0])
	victim.Env, victim.Stdout = append(os.Environ(), "JANITOR_TEST_DIR="+parent), w
	must(t, victim.Start())
	w.Close()
	stopOnceStarted(t, r, func() {
		if made, _ := os.ReadDir(parent); len(made) != 1 {
			t.Errorf("want one folder, got %v", made)
		}
		must(t, victim.Process.Kill())
		_ = victim.Wait() // it was killed
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if left, _ := os.ReadDir(parent); len(left) == 0 {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%v is still there", left)
		}
	}
}

func TestOnlyAbandonedFoldersAreRemoved(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	for name, hours := range map[string]time.Duration{"scratch-old": 25, "scratch-in-use": 1, "other-old": 25} {
		must(t, os.Mkdir(filepath.Join(parent, name), 0o700))
		must(t, os.Chtimes(filepath.Join(parent, name), time.Time{}, time.Now().Add(-hours*time.Hour)))
	}
	_, remove, err := janitor.TempDir(parent, "scratch-")
	must(t, err)
	must(t, remove())
	if left, _ := os.ReadDir(parent); len(left) != 2 || left[0].Name() != "other-old" || left[1].Name() != "scratch-in-use" {
		t.Errorf("left %v", left)
	}
}
