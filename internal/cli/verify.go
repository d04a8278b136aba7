package cli

import (
	"github.com/spf13/cobra"

	"tftriage/internal/incident"
	"tftriage/internal/report"
)

func newVerifyCmd(a *App) *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:   "verify CASE",
		Short: "After the apply, confirm that the stack has recovered",
		Long: `Read the state and Azure again, plan your checkout in a scratch copy, and run the probes.
The stack has recovered if all of these can be shown:

  - The state is the same one, its serial has advanced, and nobody holds its lock.
  - Each address has the object that the diagnosis expects.
  - The run left nothing in Azure that the state lacks.
  - A fresh plan has nothing to do, and the probes pass.

verify only reads. It uses the folder, probes and other settings that the case was collected
with. Once it passes, the case says RECOVERED, and "tftriage report" writes the incident's record.

Exit codes: 0 verified, 13 not verified, 1 tftriage could not do its job.`,
		Example: `  tftriage verify CASE
  tftriage verify CASE --probe https://app.example.com/healthz`,
		Args: cobra.ExactArgs(1),
	}
	stack := addStackFlags(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&stack.Probes, "probe", nil, "try a service: `[ADDRESS=]URL`, where the URL is http(s)://… or tcp://host:port; repeatable")
	flags.StringArrayVar(&stack.Metrics, "metric", nil, "count a resource as failing while `ADDRESS=NAME>LIMIT` (or <LIMIT) holds; repeatable")
	flags.BoolVar(&out.json, "json", false, "print the result as JSON")
	flags.BoolVarP(&out.verbose, "verbose", "v", false, "list all the evidence")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		in, err := a.openOwn(args[0], stack.Dir, false)
		if err != nil {
			return err
		}
		options, err := stack.options(a)
		if err != nil {
			return err
		}
		result, err := in.Verify(cmd.Context(), incident.Live{Options: options, Notify: a.printLiveProgress}, a.operator(), a.Now())
		if err := a.unlessUnrecorded(err); err != nil {
			return err
		}
		return printGated(a, out, result, result.Passed, report.VerificationText)
	}
	return cmd
}
