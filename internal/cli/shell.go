package cli

import (
	"cmp"
	"runtime"

	"github.com/spf13/cobra"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/shell"
	"tftriage/internal/base/usererr"
)

// addShellFlag lets every command print for the user's shell. It leaves the choice in a.Env, where shell.Named finds it.
func (a *App) addShellFlag(root *cobra.Command) {
	flag := root.PersistentFlags().String("shell", "", "print commands for this `shell`: posix or powershell (default: $"+shell.Variable+", or detected)")
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		kind := cmp.Or(shell.Kind(*flag), shell.Named(a.Env))
		switch asJSON, _ := cmd.Flags().GetBool("json"); {
		case kind == shell.POSIX, kind == shell.PowerShell:
		case kind != "":
			return usererr.New("set --shell or "+shell.Variable+" to posix or powershell", "tftriage cannot print commands for the shell %q", kind)
		case asJSON:
			// A script reads the JSON, and should get the same commands on every machine.
			kind = shell.POSIX
		default:
			kind = shell.Detect(a.Env, runtime.GOOS)
		}
		a.Env = environ.Env(a.Env).With(shell.Variable + "=" + string(kind))
		return nil
	}
}
