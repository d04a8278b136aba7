package supervise

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"time"
)

// child is a running command that shares this process's console. Windows sends Ctrl+C and
// Ctrl+Break to every process of a console, so there is nothing to forward. Go reports
// both as os.Interrupt, which the caller catches so that it can wait for the command.
type child struct{}

func start(cmd *exec.Cmd) (*child, error) { return &child{}, cmd.Start() }

func (*child) signalledByRunner(time.Duration) bool { return false }
func (*child) interrupt(bool)                       {}
func (*child) release()                             {}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

// markInUse has nothing to do: Windows refuses to rename a file that any process has open.
func markInUse(*os.File) {}

func inUse(path string) bool {
	err := os.Rename(path, path)
	return err != nil && !errors.Is(err, fs.ErrNotExist)
}
