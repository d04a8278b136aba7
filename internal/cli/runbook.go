package cli

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"tftriage/internal/base/shell"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/runbooks"
)

type runbookOptions struct {
	name, casePath string
	json           bool
}

// runbookEntry is one runbook in a JSON result. A listing leaves out the text.
type runbookEntry struct {
	FormatVersion int    `json:"format_version,omitempty"`
	Name          string `json:"name"`
	Title         string `json:"title"`
	Markdown      string `json:"markdown,omitempty"`
}

func newRunbookCmd(a *App) *cobra.Command {
	var opts runbookOptions
	cmd := &cobra.Command{
		Use:   "runbook [NAME] [CASE]",
		Short: "Show a runbook, with an incident's values filled in",
		Long: `Print a runbook as Markdown. A runbook is a short procedure that explains one of the steps.

With no argument, list the runbooks. With a case, fill in that incident's addresses and
IDs; without one, words in capitals stand for them. With a case and no name, print the
runbook for the case's verdict.`,
		Example: `  tftriage runbook
  tftriage runbook stale-lock
  tftriage runbook import inc-0412
  tftriage runbook inc-0412`,
		Args: cobra.MaximumNArgs(2),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return runbooks.Names(), cobra.ShellCompDirectiveNoFileComp
			}
			return nil, cobra.ShellCompDirectiveDefault
		},
		RunE: func(_ *cobra.Command, args []string) error {
			if err := opts.take(a, args); err != nil {
				return err
			}
			return a.runbook(opts)
		},
	}
	cmd.Flags().StringVar(&opts.casePath, "case", "", "fill in the values of this case folder or bundle")
	cmd.Flags().BoolVar(&opts.json, "json", false, "print the result as JSON")
	return cmd
}

// take sorts the arguments into a name and a case, in either order.
func (o *runbookOptions) take(a *App, args []string) error {
	for _, arg := range args {
		name, isName := runbooks.Find(arg)
		switch {
		case isName && o.name == "":
			o.name = name
		case o.name == "" && !a.mayBeCase(arg):
			return usererr.New("`tftriage runbook` lists the runbooks", "%q is neither a runbook nor a case", arg)
		case o.casePath != "":
			return usererr.New("run `tftriage runbook NAME CASE`", "runbook takes one case")
		default:
			o.casePath = arg
		}
	}
	return nil
}

func (a *App) runbook(opts runbookOptions) error {
	if opts.name == "" && opts.casePath == "" {
		return a.listRunbooks(opts.json)
	}
	d := &model.Diagnosis{Shell: shell.Named(a.Env)}
	if opts.casePath != "" {
		inc, err := a.open(opts.casePath)
		if err != nil {
			return err
		}
		if d = inc.Diagnose(); opts.name == "" {
			opts.name = runbooks.For(d)
		}
	}
	text, err := runbooks.Render(opts.name, d)
	if err != nil {
		return err
	}
	if opts.json {
		return a.printJSON(runbookEntry{model.FormatVersion, opts.name, runbooks.Title(opts.name), text})
	}
	_, err = fmt.Fprint(a.Out, text)
	return err
}

func (a *App) listRunbooks(asJSON bool) error {
	var entries []runbookEntry
	for _, name := range runbooks.Names() {
		entries = append(entries, runbookEntry{Name: name, Title: runbooks.Title(name)})
	}
	if asJSON {
		return a.printJSON(struct {
			FormatVersion int            `json:"format_version"`
			Runbooks      []runbookEntry `json:"runbooks"`
		}{model.FormatVersion, entries})
	}
	w := tabwriter.NewWriter(a.Out, 0, 0, 2, ' ', 0)
	for _, e := range entries {
		fmt.Fprintf(w, "%s\t%s\n", e.Name, e.Title)
	}
	fmt.Fprintln(w, "\nShow one with `tftriage runbook NAME [CASE]`.")
	return w.Flush()
}
