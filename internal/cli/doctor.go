package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"tftriage/internal/base/text"
	"tftriage/internal/collect"
	"tftriage/internal/model"
)

func newDoctorCmd(a *App) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Test the tools, credentials and permissions before there is an incident",
		Long: `Try each thing that collecting needs, as the identity that you would use on call: the
binary, git, the state and its lock, and reading Azure, its Activity Log and Resource Graph.
Run it in a stack's folder. It only reads, and makes no case.

It exits 0 if nothing fails, and 1 otherwise.`,
		Example: `  tftriage doctor
  tftriage doctor --dir stacks/network --workspace prod --json`,
		Args: cobra.NoArgs,
	}
	flags := addStackFlags(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options, err := flags.options(a)
		if err != nil {
			return err
		}
		findings, err := collect.Examine(cmd.Context(), options)
		if err != nil {
			return err
		}
		return a.printFindings(findings, asJSON)
	}
	return cmd
}

func (a *App) printFindings(findings []collect.Finding, asJSON bool) error {
	ready := !slices.ContainsFunc(findings, func(f collect.Finding) bool { return f.Status == model.Fail })
	if asJSON {
		err := a.printJSON(struct {
			Ready  bool              `json:"ready"`
			Checks []collect.Finding `json:"checks"`
		}{ready, findings})
		if err != nil {
			return err
		}
	} else {
		marks := map[model.Status]string{model.Pass: "✓", model.Fail: "✗", model.Unknown: "?"}
		for _, f := range findings {
			fmt.Fprintf(a.Out, "%s %-15s %s\n", marks[f.Status], f.Name, text.Line(f.Detail))
			if f.Next != "" {
				fmt.Fprintf(a.Out, "  %-15s Next: %s\n", "", text.Line(f.Next))
			}
		}
	}
	if !ready {
		return exitFailure
	}
	return nil
}
