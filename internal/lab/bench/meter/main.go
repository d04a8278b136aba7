//go:build unix

// Command meter runs a program, and prints its exit code, its wall and processor time in
// nanoseconds, and its peak memory in bytes.
//
// Linux counts a parent's peak memory towards that of a program that it starts. A benchmark that
// has grown large therefore starts programs through this small one.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: meter PROGRAM [ARGUMENT...]")
		os.Exit(2)
	}
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stderr = os.Stderr
	start := time.Now()
	err := cmd.Run()
	wall, state := time.Since(start), cmd.ProcessState
	if state == nil {
		fmt.Fprintln(os.Stderr, "meter:", err)
		os.Exit(1)
	}
	peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // 32 bits on some systems
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	fmt.Printf("%d %d %d %d\n", state.ExitCode(), wall, state.UserTime()+state.SystemTime(), peak)
}
