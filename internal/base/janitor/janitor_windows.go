package janitor

import (
	"os/exec"
	"strconv"
)

func onDeath(string, string) (cancel func()) { return func() {} }

func run(cmd *exec.Cmd) error {
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
	return cmd.Run()
}
