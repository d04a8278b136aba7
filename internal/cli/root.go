package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"tftriage/internal/base/text"
	"tftriage/internal/base/usererr"
	"tftriage/internal/ci"
)

// addCommands groups the commands by the stages of an incident.
func (a *App) addCommands(root *cobra.Command) {
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Find out what happened:", newDiagnoseCmd(a), newExplainCmd(a), newCollectCmd(a), newAttestCmd(a), newCasesCmd(a))
	group("Recover:", newImportsCmd(a), newCheckCmd(a), newVerifyCmd(a), newRunbookCmd(a))
	group("Hand over:", newReportCmd(a), newBundleCmd(a))
	group("Before an incident:", newDemoCmd(a), newDoctorCmd(a), newRunCmd(a), newFreezeCmd(a), newDriftCmd(a))
}

// Run runs one command line and returns its exit code.
func (a *App) Run(ctx context.Context, args []string) int {
	// Output quotes errors, names and tags, which a runner must not take for commands.
	if ci.Detect(a.Env).Kind != ci.None {
		a.Out, a.Err = ci.Defuse(a.Out), ci.Defuse(a.Err)
	}
	root := newRootCmd(a)
	a.addKeyFlags(root)
	a.addShellFlag(root)
	root.Version = a.Version
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(args)
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return usererr.New("run `"+cmd.CommandPath()+" --help` to see its flags", "%w", err)
	})
	a.addCommands(root)
	a.completeCases(root)

	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	fmt.Fprintln(a.Err, "tftriage:", text.Lines(err.Error()))
	if hint := usererr.Hint(err); hint != "" {
		fmt.Fprintln(a.Err, "Next:", text.Lines(hint))
	}
	return int(exitFailure)
}
