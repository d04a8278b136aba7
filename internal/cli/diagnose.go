package cli

import (
	"github.com/spf13/cobra"

	"tftriage/internal/base/usererr"
	"tftriage/internal/ci"
	"tftriage/internal/incident"
	"tftriage/internal/model"
	"tftriage/internal/report"
)

// output is how a diagnosis is printed.
type output struct{ json, verbose bool }

func (o *output) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.json, "json", false, "print the diagnosis as JSON")
	cmd.Flags().BoolVarP(&o.verbose, "verbose", "v", false, "show every row with its evidence, and where each value came from")
}

func newDiagnoseCmd(a *App) *cobra.Command {
	var (
		out          output
		again, guard bool
	)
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
		Args: cobra.MaximumNArgs(1),
	}
	flags := addCollectFlags(cmd)
	cmd.Flags().BoolVar(&again, "collect", false, "collect another round into CASE first")
	cmd.Flags().BoolVar(&guard, "retry-guard", false, "in a pipeline: pass at once on a job's first attempt, and on a later one only if the rerun is safe")
	out.addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if guard && ci.Detect(a.Env).Attempt == 1 {
			a.notef("This is the job's first attempt, so there is no retry to guard.")
			return nil
		}
		in, err := a.caseOf(cmd, args, flags, again)
		if err != nil {
			return err
		}
		return a.printVerdict(in, out)
	}
	return cmd
}

// caseOf opens the case that the arguments name, or collects one where they name none.
func (a *App) caseOf(cmd *cobra.Command, args []string, flags *collectFlags, again bool) (*incident.Incident, error) {
	options, err := flags.options(a)
	switch {
	case err != nil:
		return nil, err
	case len(args) == 0:
		return a.collect(cmd.Context(), options)
	case again:
		return a.collectAgain(cmd.Context(), args[0], options)
	}
	// A flag that only a collection reads must not seem to have counted.
	for _, name := range flags.given() {
		if name != "quick" {
			return nil, usererr.New("run `tftriage diagnose CASE --collect` with it, or put the file into the case",
				"--%s applies to a collection, and %s is only opened", name, args[0])
		}
	}
	return a.open(args[0])
}

// printVerdict prints a case's diagnosis, and returns the verdict's exit code.
func (a *App) printVerdict(in *incident.Incident, out output) error {
	d := in.Diagnose()
	if err := a.printDiagnosis(d, out); err != nil {
		return err
	}
	if in.Shareable() && !out.json {
		a.notef("%s is a shareable bundle. To rehearse, check, verify or attest, ask its sender for the case or a full bundle.", in.Name())
	}
	a.publish(in, d)
	return exitOf(d)
}

func (a *App) printDiagnosis(d *model.Diagnosis, out output) error {
	if out.json {
		return a.printJSON(d)
	}
	return report.Text(a.text(), d, report.Style{Width: a.width(), Colour: a.colour(), Verbose: out.verbose})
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
