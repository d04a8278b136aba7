package cli

import (
	"github.com/spf13/cobra"

	"tftriage/internal/base/usererr"
	"tftriage/internal/ci"
	"tftriage/internal/collect"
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
		Use:   "diagnose [CASE | URL]",
		Short: "Say whether a failed apply can be retried, and if not, what to do",
		Long: `Compare the configuration, the state and Azure for each resource. Give a verdict, with its
evidence and the steps to take.

Run it in a checkout of the stack. Give it the URL of the failed run (GitHub Actions, Azure
Pipelines, GitLab or HCP Terraform), or its log with --log, or nothing: it then looks in the
current folder. With CASE, it opens that case; "last" is this folder's newest.

Exit codes:
   0  a rerun is safe now       12  roll back
  10  rerun after the steps     13  escalate
  11  import                    14  wait
   1  tftriage could not do its job`,
		Example: `  tftriage diagnose https://github.com/acme/infra/actions/runs/8841
  tftriage diagnose --log apply.log
  tftriage diagnose last --collect
  tftriage diagnose evidence.tar.gz --json`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := addCollectFlags(cmd)
	cmd.Flags().BoolVar(&again, "collect", false, "read the evidence again before diagnosing CASE")
	cmd.Flags().BoolVar(&guard, "retry-guard", false, "in a pipeline: pass if this is the first attempt and no apply has failed; otherwise pass only if a rerun is safe")
	cmd.Flags().BoolVar(&flags.watch, "watch", false, "while the verdict is wait, look again until it changes")
	out.addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if guard && len(args) == 0 && ci.Detect(a.Env).Attempt == 1 {
			options, err := flags.options(a)
			if err != nil {
				return err
			}
			if !incident.HasFailedApply(cmd.Context(), incident.WithKeptEvidence(cmd.Context(), options, a.Now())) {
				a.notef("This is the job's first attempt, and no apply has failed, so there is no retry to guard.")
				return nil
			}
		}
		in, err := a.caseOf(cmd, args, flags, again)
		if err == nil && flags.watch {
			in, err = a.watch(cmd.Context(), in, collect.Options{Env: a.Env, StateFile: flags.StateFile, Quick: flags.Quick})
		}
		if err != nil {
			return err
		}
		return a.printVerdict(in, out)
	}
	return cmd
}

// caseOf opens the case that the arguments name, or collects one where they name none.
func (a *App) caseOf(cmd *cobra.Command, args []string, flags *collectFlags, again bool) (*incident.Incident, error) {
	options, name, remove, err := a.prepare(cmd.Context(), args, flags)
	if err != nil {
		return nil, err
	}
	defer remove()
	if name == "" {
		return a.collect(cmd.Context(), options)
	} else if again {
		return a.collectAgain(cmd.Context(), name, options)
	}
	// Nothing is collected here, so the user must learn that a collection's flag has no effect.
	for _, flag := range flags.given() {
		if flag != "quick" && flag != "apply-in" {
			return nil, usererr.New("add --collect, or put the file into the case", "--%s is used only while collecting, and this command only opens %s", flag, name)
		}
	}
	in, err := a.open(name)
	if place := options.Overrides.ApplyIn; err == nil && place != "" {
		err = in.SetApplyIn(place)
	}
	return in, err
}

// printVerdict prints a case's diagnosis, and returns the verdict's exit code.
func (a *App) printVerdict(in *incident.Incident, out output) error {
	d := in.Diagnose()
	if err := a.printDiagnosis(d, out); err != nil {
		return err
	}
	if in.Shareable() && !out.json {
		a.notef("%s is a shareable bundle. To carry on with the recovery, run `tftriage collect BUNDLE` in your checkout of the stack.", in.Name())
	}
	a.publish(in, d)
	return exitOf(d)
}

func (a *App) printDiagnosis(d *model.Diagnosis, out output) error {
	if out.json {
		return a.printJSON(d)
	}
	return report.Text(a.Out, d, a.style(out.verbose))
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
