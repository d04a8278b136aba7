//go:build unix

package main

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

const (
	asProduct    = "TFTRIAGE_TEST_RUN_MAIN"
	terminalCase = "../../internal/cli/testdata/canaries"
)

// A library can query the terminal as it is imported, so these tests need a process of their own.
func TestMain(m *testing.M) {
	if os.Getenv(asProduct) != "" {
		main()
	}
	m.Run()
}

// onSilentTerminal starts the product on a terminal that never answers.
func onSilentTerminal(t *testing.T, args ...string) (*exec.Cmd, *os.File) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	cmd := exec.CommandContext(ctx, os.Args[0], args...)
	cmd.Env = []string{asProduct + "=1", "TERM=xterm-256color", "HOME=" + t.TempDir(), "GOCOVERDIR=" + t.TempDir()}
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 80, Rows: 24})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cancel()
		_ = cmd.Wait()
		_ = tty.Close()
	})
	return cmd, tty
}

// beyondColour returns the first escape sequence that does more than style text.
func beyondColour(output []byte) []byte {
	return regexp.MustCompile(`\x1b.{0,8}`).Find(regexp.MustCompile(`\x1b\[[0-9;]*m`).ReplaceAll(output, nil))
}

func TestCommandsSendNoQueryToTheTerminal(t *testing.T) {
	for _, line := range []string{
		"--version", "--help", "runbook import", "explain " + terminalCase + "/apply.log",
		"diagnose " + terminalCase, "report " + terminalCase, terminalCase + " --json",
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			cmd, tty := onSilentTerminal(t, strings.Fields(line)...)
			output, _ := io.ReadAll(tty) // Linux ends a terminal's output with an error
			_ = cmd.Wait()
			if code := cmd.ProcessState.ExitCode(); code == 1 || code < 0 || len(output) == 0 {
				t.Fatalf("exit %d:\n%s", code, output)
			}
			if found := beyondColour(output); found != nil {
				t.Errorf("it sent %q", found)
			}
		})
	}
}

func TestTheSessionNeedsNoAnswerAndRestoresTheTerminalOnASignal(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		cmd, tty := onSilentTerminal(t, terminalCase)
		var drawn []byte
		for chunk := make([]byte, 4096); !bytes.Contains(drawn, []byte("Gates")); {
			n, err := tty.Read(chunk)
			if drawn = append(drawn, chunk[:n]...); err != nil {
				t.Fatalf("no verdict was drawn: %v\n%q", err, drawn)
			}
		}
		if beyondColour(drawn) == nil {
			t.Error("the check for queries misses even the session's")
		}
		if err := cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		rest, _ := io.ReadAll(tty)
		if _, after, left := bytes.Cut(rest, []byte("\x1b[?1049l")); !left || !bytes.Contains(after, []byte("Case:   "+terminalCase)) {
			t.Errorf("%v: the scrollback does not name the case:\n%q", signal, rest)
		}
	}
}
