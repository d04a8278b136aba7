package cli

import "strconv"

// exitCode ends a command that did its job with a status other than 0. It prints nothing.
type exitCode int

func (c exitCode) Error() string { return "exit status " + strconv.Itoa(int(c)) }

// The exit codes are part of the interface.
const (
	exitFailure    exitCode = 1
	exitDrift      exitCode = 2
	exitRerunLater exitCode = 10
	exitImport     exitCode = 11
	exitRollback   exitCode = 12
	exitEscalate   exitCode = 13
	exitBlocked    exitCode = 13
	exitWait       exitCode = 14
)
