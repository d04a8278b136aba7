package cli

import (
	"github.com/spf13/cobra"

	"tftriage/internal/report"
)

func newVerifyCmd(a *App) *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:   "verify CASE",
		Short: "After the recovery, verify that config, state and Azure agree again",
		Long: `Read the state and Azure again, plan the checkout in a scratch copy, and run the probes.
It passes only if the lineage is the same, the serial has advanced, no lock is held, the
addresses and IDs are as decided, the run left no orphan in Azure, a fresh full plan has
nothing to do, and the probes pass. What cannot be shown does not pass.

It only reads. The result joins the case, and the diagnosis stays as it was. The folder,
the probes and the other settings are those that the case was collected with.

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
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		in, err := a.open(args[0])
		if err != nil {
			return err
		}
		options, err := stack.options(a)
		if err != nil {
			return err
		}
		result, err := in.Verify(cmd.Context(), options, a.Now(), a.printProgress)
		if err := a.unlessUnrecorded(err); err != nil {
			return err
		}
		return printGated(a, out, result, result.Passed, report.VerificationText)
	}
	return cmd
}
