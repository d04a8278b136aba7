package cli

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"tftriage/internal/base/usererr"
	"tftriage/internal/incident/explain"
	"tftriage/internal/model"
	"tftriage/internal/redact"
)

func newExplainCmd(a *App) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "explain LOG",
		Short: "Say what an apply log alone shows, with no credentials",
		Long: `Say what completed, what was in flight, what failed and why, and whether Azure may
hold something that the state lacks. A log alone never clears a rerun: diagnose does that.

LOG is a file, the zip archive of a run's logs, or - for standard input. Give it as
it is: colour, timestamps, wrapped lines and a pipeline's prefixes do no harm.`,
		Example: `  tftriage explain apply.log
  gh run view --log-failed | tftriage explain -
  tftriage explain logs_1234.zip --json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usererr.New("run `tftriage explain apply.log`, or `tftriage explain -` and paste the log", "explain takes one log")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error { return a.explain(args[0], asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

func (a *App) explain(path string, asJSON bool) error {
	// The reader bounds what is live. This keeps the garbage from doubling it.
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(52 << 20))

	log, err := a.readLog(path)
	if err != nil {
		return err
	}
	opts := explain.Options{Mask: redact.For(nil).Text}
	if path != "-" {
		opts.Path = path
	}
	result := explain.Log(log, opts)
	if asJSON {
		return a.printJSON(result)
	}
	return explain.Text(a.Out, result, explain.Style{Width: a.width(), Colour: a.colour()})
}

func (a *App) readLog(path string) (*model.ApplyLog, error) {
	if path != "-" {
		return explain.ReadFile(path)
	}
	if _, ok := terminal(a.In); ok {
		a.notef("Paste the log, then press Ctrl-D on an empty line (on Windows, Ctrl-Z and Enter).")
	}
	log, err := explain.Read(a.In)
	if err != nil {
		return nil, fmt.Errorf("standard input: %w", err)
	}
	return log, nil
}
