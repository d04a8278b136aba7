// Package supervise runs a command that must stop cleanly when its job is
// cancelled, and keeps a journal of its output.
//
// The command writes to files, never to a pipe, so it outlives this process and
// whatever reads this process's output. It gets one interrupt however many
// signals arrive, because Terraform takes a second one as an order to abort.
package supervise

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"time"
)

// pollEvery is how often the command's output files are read.
const pollEvery = 50 * time.Millisecond

// Command is a program to run.
type Command struct {
	// Args holds the program's name and its arguments, and Path where the program is.
	Args []string
	Path string
	Env  []string

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Journal may be nil. The command then writes straight to Stdout and Stderr.
	Journal *Journal

	// ForwardsInterrupt says that the program passes an interrupt on to its children.
	// Otherwise its whole process group is interrupted, as Ctrl-C in a terminal does.
	ForwardsInterrupt bool
	// Stopping is called once the command has been interrupted, by this process or by the runner.
	Stopping func(pid int)
}

// Result is how a command ended.
type Result struct {
	// ExitCode is 128 plus the signal's number for a command that a signal ended.
	ExitCode  int
	Cancelled bool
	// JournalErr says why the journal is incomplete.
	JournalErr error
}

// Run runs the command to its end, and interrupts it once when ctx is done. The caller
// must go on catching signals until Run returns. An error means that it could not be started.
func (c Command) Run(ctx context.Context) (Result, error) {
	cmd := &exec.Cmd{Path: c.Path, Args: c.Args, Env: append([]string{}, c.Env...), Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr}
	if c.Journal != nil {
		cmd.Stdout, cmd.Stderr = c.Journal.outputs[stdout], c.Journal.outputs[stderr]
	}
	child, err := start(cmd)
	if err != nil {
		return Result{}, fmt.Errorf("starting %s: %w", c.Args[0], err)
	}
	defer child.release()

	var (
		result  Result
		workers sync.WaitGroup
		ended   = make(chan struct{})
	)
	// Each job has its own goroutine, so that a reader who stops reading holds up no other.
	workers.Go(func() {
		select {
		case <-ended:
		case <-ctx.Done():
			child.interrupt(c.ForwardsInterrupt)
			c.Stopping(cmd.Process.Pid)
		}
	})
	if c.Journal != nil {
		workers.Go(func() { poll(ended, func(last bool) { result.JournalErr = c.Journal.record(last) }) })
		workers.Go(func() { poll(ended, c.Journal.echoTo(c.Stdout, c.Stderr)) })
	}
	_ = cmd.Wait() // the exit code says it all
	close(ended)
	workers.Wait()

	result.ExitCode, result.Cancelled = exitCode(cmd.ProcessState), ctx.Err() != nil || child.signalledByRunner(0)
	if c.Journal != nil && result.JournalErr == nil {
		result.JournalErr = c.Journal.end(result.ExitCode)
	}
	return result, nil
}

// poll calls read until the command has ended, and then one last time.
func poll(ended <-chan struct{}, read func(last bool)) {
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			read(false)
		case <-ended:
			read(true)
			return
		}
	}
}
