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
		Long: `Test everything that tftriage needs during an incident: Terraform, git, the state and its
lock, signing in to Azure, and reading resources, the Activity Log and Resource Graph. If the
stack has Key Vault objects, blobs or Entra ID objects, doctor tests reading those too.

Run doctor in a stack's folder, signed in as you would be on call. It only reads, and saves nothing.

The exit code is 0 if no test fails, and 1 otherwise.`,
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
