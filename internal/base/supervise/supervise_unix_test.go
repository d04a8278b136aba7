//go:build unix

package supervise

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The test binary plays two more parts, in the folder that it is started in.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "supervisor":
		os.Exit(supervisor())
	case "command":
		command()
	}
	m.Run()
}

func supervisor() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	journal, err := NewJournal("journal", []string{"apply", "a b"})
	if err != nil {
		panic(err)
	}
	result, err := Command{
		Path: os.Args[0], Args: []string{"apply", "command"}, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Journal: journal,
		Stopping: func(int) { _ = os.WriteFile("stopping", []byte("yes"), 0o600) },
	}.Run(ctx)
	if err != nil || result.JournalErr != nil {
		panic(fmt.Sprint(err, result.JournalErr))
	}
	return result.ExitCode
}

// command reports each signal, and ends when its input has a word.
func command() {
	signals, input := make(chan os.Signal, 8), make(chan string)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		var word string
		_, _ = fmt.Scan(&word)
		input <- word
	}()
	fmt.Println("started")
	for {
		select {
		case s := <-signals:
			fmt.Println("signal", s)
		case word := <-input:
			fmt.Println("read", word)
			fmt.Fprint(os.Stderr, "Error: no line break")
			os.Exit(3)
		}
	}
}

// job is a running supervisor. Its processes are the only ones that a test signals.
type job struct {
	*testing.T
	cmd   *exec.Cmd
	input *os.File
}

func startJob(t *testing.T, output *os.File) *job {
	t.Helper()
	t.Parallel()
	self, err := os.Executable()
	check(t, err)
	stdin, input, err := os.Pipe()
	check(t, err)
	j := &job{t, exec.Command(self, "supervisor"), input}
	j.cmd.Dir, j.cmd.SysProcAttr = t.TempDir(), &syscall.SysProcAttr{Setpgid: true}
	stderr, err := os.Create(j.path("stderr"))
	check(t, err)
	if output == nil {
		output, err = os.Create(j.path("stdout"))
		check(t, err)
	}
	j.cmd.Stdin, j.cmd.Stdout, j.cmd.Stderr = stdin, output, stderr
	check(t, j.cmd.Start())
	t.Cleanup(func() {
		for _, f := range []*os.File{input, stdin, output, stderr} {
			f.Close()
		}
	})
	j.waitFor("journal", "01O started")
	return j
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (j *job) path(name string) string { return filepath.Join(j.cmd.Dir, name) }

func (j *job) read(name string) string {
	data, _ := os.ReadFile(j.path(name))
	return string(data)
}

func (j *job) until(what string, holds func() bool) {
	j.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			j.Fatalf("%s never happened; the journal has:\n%s", what, j.read("journal"))
		}
	}
}

func (j *job) waitFor(name, text string) {
	j.Helper()
	j.until(text+" in "+name, func() bool { return strings.Contains(j.read(name), text) })
}

// end lets the command finish, and returns the supervisor's exit code.
func (j *job) end() int {
	fmt.Fprintln(j.input, "yes")
	_ = j.cmd.Wait()
	return j.cmd.ProcessState.ExitCode()
}

var stamp = regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z `)

// wantJournal compares the journal, each line of which must have a time.
func (j *job) wantJournal(lines ...string) {
	j.Helper()
	got := j.read("journal")
	if want := strings.Join(lines, "\n") + "\n"; stamp.ReplaceAllString(got, "") != want || len(stamp.FindAllString(got, -1)) != len(lines) {
		j.Errorf("the journal is\n%swant\n%s", got, want)
	}
}

const header = "00O + apply 'a b'"

func TestPassesOnInputOutputAndExitCode(t *testing.T) {
	j := startJob(t, nil)
	check(t, Complete(j.path("journal"))) // a later step may start while the supervisor still runs
	if code := j.end(); code != 3 || j.read("stdout") != "started\nread yes\n" || j.read("stderr") != "Error: no line break" {
		t.Errorf("got exit code %d, output %q and %q", code, j.read("stdout"), j.read("stderr"))
	}
	check(t, Complete(j.path("journal")))
	j.wantJournal(header, "01O started", "01O read yes", "01E Error: no line break", "00O exit status 3")
}

func TestTheCommandGetsOneInterrupt(t *testing.T) {
	for name, test := range map[string]struct {
		first syscall.Signal
		group bool
	}{
		"INT then TERM, to the process": {first: syscall.SIGINT},
		"TERM to the process group":     {first: syscall.SIGTERM, group: true},
		"a terminal that hangs up":      {first: syscall.SIGHUP, group: true},
	} {
		t.Run(name, func(t *testing.T) {
			j := startJob(t, nil)
			target := j.cmd.Process.Pid
			if test.group {
				target = -target
			}
			check(t, syscall.Kill(target, test.first))
			j.waitFor("journal", "signal")
			check(t, syscall.Kill(target, syscall.SIGTERM))
			time.Sleep(2 * sweepTime) // time for a second signal to be forwarded, if it were
			j.end()
			j.wantJournal(header, "01O started", "01O signal interrupt", "01O read yes", "01E Error: no line break", "00O exit status 3")
		})
	}
}

func TestNothingIsForwardedWhereTheRunnerSignalsEveryProcess(t *testing.T) {
	if _, err := os.Stat("/proc/self/task"); err != nil {
		t.Skip("the supervisor's children are found through /proc")
	}
	j := startJob(t, nil)
	pids := []int{j.cmd.Process.Pid}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pids[0]))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			pid, _ := strconv.Atoi(child)
			pids = append(pids, pid)
		}
	}
	if len(pids) != 3 {
		t.Fatalf("want the supervisor, the command and the witness, got %v", pids)
	}
	for _, pid := range slices.Backward(pids) {
		check(t, syscall.Kill(pid, syscall.SIGTERM))
	}
	j.waitFor("stopping", "yes")
	j.waitFor("journal", "signal")
	time.Sleep(sweepTime) // time for a forwarded signal to show
	j.end()
	j.wantJournal(header, "01O started", "01O signal terminated", "01O read yes", "01E Error: no line break", "00O exit status 3")
}

func TestTheCommandOutlivesAKilledSupervisor(t *testing.T) {
	j := startJob(t, nil)
	check(t, syscall.Kill(-j.cmd.Process.Pid, syscall.SIGKILL))
	_ = j.cmd.Wait()
	if !Running(j.path("journal")) {
		t.Fatal("the command is not seen to be running")
	}
	j.end()
	j.until("the command's end", func() bool { return !Running(j.path("journal")) })
	for range 2 {
		check(t, Complete(j.path("journal")))
		j.wantJournal(header, "01O started", "01O read yes", "01E Error: no line break")
	}
}

func TestAClosedOutputStopsNothing(t *testing.T) {
	reader, output, err := os.Pipe()
	check(t, err)
	reader.Close()
	j := startJob(t, output)
	if code := j.end(); code != 3 {
		t.Errorf("got exit code %d", code)
	}
	j.wantJournal(header, "01O started", "01O read yes", "01E Error: no line break", "00O exit status 3")
}

func TestExitCodeOfAKilledCommand(t *testing.T) {
	result, err := Command{Path: "/bin/sh", Args: []string{"sh", "-c", "kill -KILL $$"}}.Run(t.Context())
	if err != nil || result.ExitCode != 137 {
		t.Errorf("got %+v, %v", result, err)
	}
}
