package rig

import (
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// patience ends a command that hangs. It is far above what any takes on a loaded machine.
const patience = 15 * time.Minute

// Result is how a command ended.
type Result struct {
	Command string
	// Output is both streams, in the order in which they came.
	Stdout, Stderr, Output string
	// Exit is -1 for a command that was killed or could not start.
	Exit       int
	Start, End time.Time
	// CPU includes the children that the command waited for.
	CPU time.Duration
}

// Err is nil for exit status 0, and otherwise holds the command's output.
func (r Result) Err() error {
	if r.Exit == 0 {
		return nil
	}
	return fmt.Errorf("%s: exit status %d\n%s", r.Command, r.Exit, r.Output)
}

// Process is a running command, in a process group of its own.
type Process struct {
	cmd    *exec.Cmd
	done   chan struct{}
	output transcript
	result Result
}

type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// Launch starts a command. A failure to start shows in the result of Wait.
func Launch(cmd *exec.Cmd) *Process {
	p := &Process{cmd: cmd, done: make(chan struct{})}
	p.result = Result{Command: strings.Join(cmd.Args, " "), Start: time.Now(), Exit: -1}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = io.MultiWriter(&stdout, &p.output), io.MultiWriter(&stderr, &p.output)
	cmd.WaitDelay = 30 * time.Second
	ownGroup(cmd)
	if err := cmd.Start(); err != nil {
		p.result.Output = err.Error()
		close(p.done)
		return p
	}
	go func() {
		defer close(p.done)
		defer time.AfterFunc(patience, p.Kill).Stop()
		_ = cmd.Wait() // the exit code says it all
		state := cmd.ProcessState
		p.result.Exit, p.result.CPU, p.result.End = state.ExitCode(), state.UserTime()+state.SystemTime(), time.Now()
		p.result.Stdout, p.result.Stderr, p.result.Output = stdout.String(), stderr.String(), p.output.String()
	}()
	return p
}

// Wait returns when the command has ended.
func (p *Process) Wait() Result {
	<-p.done
	return p.result
}

// Done is closed when the command has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Output is what the command has printed so far.
func (p *Process) Output() string { return p.output.String() }

// WaitFor returns true once the output holds text, and false if the command ends without it.
func (p *Process) WaitFor(text string) bool {
	for !strings.Contains(p.Output(), text) {
		select {
		case <-p.done:
			return strings.Contains(p.Output(), text)
		case <-time.After(50 * time.Millisecond):
		}
	}
	return true
}

// Kill ends the command and its children at once, as the loss of a build agent does.
func (p *Process) Kill() {
	select {
	case <-p.done:
	default:
		killGroup(p.cmd.Process)
	}
}

// Interrupt asks the command to stop, as a cancelled job does.
func (p *Process) Interrupt() {
	if p.cmd.Process != nil {
		_ = p.cmd.Process.Signal(syscall.SIGTERM)
	}
}
