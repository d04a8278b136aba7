package cli

import (
	"context"

	"github.com/spf13/cobra"

	"tftriage/internal/incident"
	"tftriage/internal/model"
	"tftriage/internal/report"
)

var _ = register(newDiagnoseCmd)

// output is how a diagnosis is printed.
type output struct{ json, verbose bool }

func (o *output) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.json, "json", false, "print the diagnosis as JSON")
	cmd.Flags().BoolVarP(&o.verbose, "verbose", "v", false, "show every row with its evidence, and where each value came from")
}

func newDiagnoseCmd(a *App) *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:   "diagnose [CASE]",
		Short: "Say whether a failed apply can be retried, and if not, what to do",
		Long: `Compare the configuration, the state and Azure for each address, and give a verdict
with its evidence and its steps. With no case, collect one from the current folder first.

Exit codes:
   0  a rerun is safe now       12  roll back
  10  rerun after the steps     13  escalate
  11  import                    14  wait
   1  tftriage could not do its job`,
		Example: `  tftriage diagnose --log apply.log --plan tfplan
  tftriage diagnose CASE --collect
  tftriage diagnose evidence.tar.gz --json`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.diagnose(cmd.Context(), args[0], out)
		},
	}
	out.addFlags(cmd)
	return cmd
}

func (a *App) diagnose(_ context.Context, name string, out output) error {
	in, err := a.open(name)
	if err != nil {
		return err
	}
	return a.printVerdict(in, out)
}

// printVerdict prints a case's diagnosis, and returns the verdict's exit code.
func (a *App) printVerdict(in *incident.Incident, out output) error {
	d := in.Diagnose()
	if err := a.printDiagnosis(d, out); err != nil {
		return err
	}
	return exitOf(d)
}

func (a *App) printDiagnosis(d *model.Diagnosis, out output) error {
	if out.json {
		return a.printJSON(d)
	}
	return report.Text(a.Out, d, report.Style{Width: a.width(), Colour: a.colour(), Verbose: out.verbose})
}

func exitOf(d *model.Diagnosis) error {
	if d.SafeToRerun {
		return nil
	}
	switch d.Verdict {
	case model.VerdictRerun:
		return exitRerunLater
	case model.VerdictImport:
		return exitImport
	case model.VerdictRollback:
		return exitRollback
	case model.VerdictWait:
		return exitWait
	default:
		return exitEscalate
	}
}
