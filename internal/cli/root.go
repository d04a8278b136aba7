package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"tftriage/internal/textsafe"
	"tftriage/internal/usererr"
)

var commands []func(*App) *cobra.Command

func register(build func(*App) *cobra.Command) bool {
	commands = append(commands, build)
	return true
}

// Run runs one command line and returns its exit code.
func (a *App) Run(ctx context.Context, args []string) int {
	root := newRootCmd(a)
	a.addKeyFlags(root)
	root.Version = a.Version
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(args)
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return usererr.New("see `"+cmd.CommandPath()+" --help`", "%w", err)
	})
	for _, build := range commands {
		root.AddCommand(build(a))
	}

	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	fmt.Fprintln(a.Err, "tftriage:", textsafe.Lines(err.Error()))
	if hint := usererr.Hint(err); hint != "" {
		fmt.Fprintln(a.Err, "Next:", textsafe.Lines(hint))
	}
	return int(exitFailure)
}
