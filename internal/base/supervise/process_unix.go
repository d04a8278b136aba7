//go:build unix

package supervise

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// sweepTime is how long a runner that signals every process may take to reach the witness after this process.
const sweepTime = 250 * time.Millisecond

// child is a running command, in a session of its own. No signal that is sent to this
// process or its group reaches it, and it can still read from a terminal.
//
// Some runners, such as GitLab's in Docker, signal every process, and no variable says
// which. So an idle witness runs in another session: if a signal ends it, the command got one too.
type child struct {
	pid       int
	witness   io.Closer
	signalled chan struct{}
}

func start(cmd *exec.Cmd) (*child, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c := &child{pid: cmd.Process.Pid, signalled: make(chan struct{})}
	// A write to a closed standard output must not end this process, now or while it saves the evidence.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	// cat ends when its input closes, also if this process is killed. With no cat, signals are always forwarded.
	witness := exec.Command("/bin/cat")
	witness.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if input, err := witness.StdinPipe(); err == nil && witness.Start() == nil {
		c.witness = input
		go func() {
			_ = witness.Wait()
			if s := endingSignal(witness.ProcessState); s == syscall.SIGINT || s == syscall.SIGTERM {
				close(c.signalled)
			}
		}()
	}
	return c, nil
}

func (c *child) signalledByRunner(wait time.Duration) bool {
	select {
	case <-c.signalled:
	case <-time.After(wait):
	}
	select {
	case <-c.signalled:
		return true
	default:
		return false
	}
}

func (c *child) interrupt(leaderOnly bool) {
	if c.signalledByRunner(sweepTime) {
		return
	}
	target := -c.pid
	if leaderOnly {
		target = c.pid
	}
	_ = syscall.Kill(target, syscall.SIGINT) // it may have ended just now
}

// release ends the witness.
func (c *child) release() {
	if c.witness != nil {
		c.witness.Close()
	}
}

func endingSignal(state *os.ProcessState) syscall.Signal {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return status.Signal()
	}
	return 0
}

func exitCode(state *os.ProcessState) int {
	if s := endingSignal(state); s != 0 {
		return 128 + int(s)
	}
	return state.ExitCode()
}

// markInUse locks a file until every process that has it open, by inheritance too, has ended.
func markInUse(f *os.File) { _ = syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }

func inUse(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return errors.Is(syscall.Flock(int(f.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
