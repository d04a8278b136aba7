//go:build unix

package janitor

import (
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
)

// onDeath runs a shell script, with arg as $1, if this process dies before cancel is called.
func onDeath(script, arg string) (cancel func()) {
	watcher := exec.Command("/bin/sh", "-c", "read _; "+script, "tftriage-janitor", arg)
	watcher.Dir = "/"
	// Its own session keeps it from the signals that go to our process group.
	watcher.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// Wait closes the pipe, which stays open until then.
	if _, err := watcher.StdinPipe(); err != nil || watcher.Start() != nil {
		return func() {} // an image with no shell
	}
	return sync.OnceFunc(func() {
		_ = watcher.Process.Kill()
		_ = watcher.Wait()
	})
}

func run(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// An interrupt lets it close what it opened. After cmd.WaitDelay it is killed.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	if err := cmd.Start(); err != nil {
		return err
	}
	group := -cmd.Process.Pid
	defer onDeath(`kill -9 "$1"`, strconv.Itoa(group))()
	err := cmd.Wait()
	if err != nil {
		_ = syscall.Kill(group, syscall.SIGKILL) // usually nothing is left
	}
	return err
}
