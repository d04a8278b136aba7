package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"tftriage/internal/base/text"
	"tftriage/internal/incident"
)

func newCasesCmd(a *App) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "cases",
		Short: "List your cases, newest first",
		Long: `List the cases in your state directory, newest first.

Wherever a command takes a case, you can give its name, its path or the URL of its run.
The name "last" stands for the newest case of the current folder.`,
		Example: `  tftriage cases
  tftriage diagnose last --collect`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			cases := incident.Cases(a.Env)
			if asJSON {
				return a.printJSON(cases)
			}
			return a.printCases(cases)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	return cmd
}

func (a *App) printCases(cases []incident.CaseSummary) error {
	if len(cases) == 0 {
		a.notef("There are no cases yet. Make one with: tftriage diagnose")
		return nil
	}
	table := tabwriter.NewWriter(a.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CASE\tCOLLECTED\tSTACK\tRUN OR FAILED RESOURCE")
	for _, c := range cases {
		if c.Last {
			c.Name += " (last)"
		}
		if c.Workspace != "" && c.Workspace != "default" {
			c.Dir += " (" + c.Workspace + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", text.Line(c.Name), c.At.UTC().Format("2006-01-02 15:04Z"), text.Line(c.Dir), text.Line(cmp.Or(c.Run, string(c.Failed), "-")))
	}
	return table.Flush()
}

// caseName resolves "last", and a run's URL, to a case's own name.
func (a *App) caseName(name string) (string, error) { return incident.Resolve(name, a.Env) }

// completeCases makes the shell offer the user's cases to each command whose usage line has one.
func (a *App) completeCases(root *cobra.Command) {
	for _, cmd := range append(root.Commands(), root) {
		if cmd.ValidArgsFunction == nil && strings.Contains(cmd.Use, "CASE") {
			cmd.ValidArgsFunction = a.caseCompletions
		}
	}
}

// caseCompletions leaves the shell to offer files where no name fits, since a case can be any folder or a bundle.
func (a *App) caseCompletions(_ *cobra.Command, args []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	for _, c := range incident.Cases(a.Env) {
		if names = append(names, cobra.CompletionWithDesc(text.Line(c.Name), text.Line(c.Dir))); c.Last {
			names = append(names, cobra.CompletionWithDesc(incident.Last, text.Line(c.Name)))
		}
	}
	return slices.DeleteFunc(names, func(name cobra.Completion) bool { return !strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveDefault
}
