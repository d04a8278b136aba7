package cli

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"tftriage/internal/base/usererr"
	"tftriage/internal/incident"
	"tftriage/internal/model"
	"tftriage/internal/report"
)

func newExplainCmd(a *App) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "explain LOG",
		Short: "Explain a failed apply from its log alone, with no Azure sign-in",
		Long: `Explain what failed and why, what completed, what was still running, and whether Azure
may hold something that the state lacks. A log alone cannot prove that a rerun is safe.
For that, run diagnose.

LOG is a file (gzip is fine), the zip archive of a run's logs, that archive unpacked into
a folder, a pipeline run's URL, or - for standard input. Colour codes, timestamps, wrapped
lines and a pipeline's prefixes do no harm.`,
		Example: `  tftriage explain apply.log
  tftriage explain https://github.com/acme/infra/actions/runs/8841
  gh run view --log-failed | tftriage explain -
  tftriage explain logs_1234.zip --json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usererr.New("run `tftriage explain apply.log`, or `tftriage explain -` and paste the log", "explain takes one log")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.explain(cmd.Context(), args[0], asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

func (a *App) explain(ctx context.Context, path string, asJSON bool) error {
	// The reader limits the live memory. This limit keeps uncollected garbage from doubling it.
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(52 << 20))

	result, err := a.explanation(ctx, path)
	if err != nil {
		return err
	}
	if asJSON {
		return a.printJSON(result)
	}
	return report.Explanation(a.Out, result, report.Style{Width: a.width(), Colour: a.colour()})
}

func (a *App) explanation(ctx context.Context, path string) (*model.Explanation, error) {
	if incident.IsRunURL(path) {
		return incident.ExplainRun(ctx, path, a.Env)
	}
	if path != "-" {
		return incident.Explain(path, a.Env)
	}
	if _, ok := terminal(a.In); ok {
		a.notef("Paste the log, then press Ctrl-D on an empty line (on Windows, Ctrl-Z and Enter).")
	}
	result, err := incident.ExplainStream(a.In, a.Env)
	if err != nil {
		return nil, fmt.Errorf("standard input: %w", err)
	}
	return result, nil
}
