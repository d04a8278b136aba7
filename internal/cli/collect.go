package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"tftriage/internal/base/text"
	"tftriage/internal/base/usererr"
	"tftriage/internal/collect"
	"tftriage/internal/incident"
	"tftriage/internal/model"
)

func newCollectCmd(a *App) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "collect [CASE | URL]",
		Short: "Gather the evidence about a failed apply into a case",
		Long: `Copy the state and its lock, ask Azure about what the run touched, and make a fresh plan in a
private copy of the stack. Nothing is written to Azure, the state, the lock or this folder.

The log, the saved plan and a frozen context come from the run's URL, from the flags, or from
this folder. If a source cannot be read, the case records why, and the command still succeeds.

With CASE, read everything again into that case, with the settings that it was made with.
The case's path is printed. A case holds secrets, so share it only with "tftriage bundle".`,
		Example: `  tftriage collect --log apply.log --plan tfplan
  tftriage collect --probe azurerm_linux_web_app.api=https://api.example.com/health
  tftriage collect CASE`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := addCollectFlags(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the case's name, path and gaps as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		in, err := a.caseOf(cmd, args, flags, true)
		if err != nil {
			return err
		}
		return a.printCollected(in, asJSON)
	}
	return cmd
}

// collectAgain adds a round to a case that must exist.
func (a *App) collectAgain(ctx context.Context, name string, options collect.Options) (*incident.Incident, error) {
	if options.CaseDir != "" {
		return nil, usererr.New("leave out --case", "the case is named twice")
	}
	in, err := a.openOwn(name, options.Dir, true)
	if err != nil {
		return nil, err
	}
	if !in.Writable() {
		return nil, usererr.New("collect into the case folder that it was made from", "%s is read-only", name)
	}
	options.CaseDir = in.Path
	// Someone may have pressed Retry since.
	if url := in.RunURL(); url != "" {
		withRun, remove, err := a.fetchRun(ctx, url, options, false)
		switch {
		case err == nil:
			defer remove()
			options = withRun
		case errors.Is(err, incident.ErrStillGoing):
			return nil, err
		default:
			a.notef("Note: the case keeps the logs that it has, since %v.", err)
		}
	}
	return a.collect(ctx, options)
}

func (a *App) printCollected(in *incident.Incident, asJSON bool) error {
	gaps := append([]model.Gap{}, in.Diagnose().Gaps...)
	if asJSON {
		return a.printJSON(struct {
			Case string      `json:"case"`
			Path string      `json:"path"`
			Gaps []model.Gap `json:"gaps"`
		}{in.Name(), in.Path, gaps})
	}
	said := map[string]bool{"": true}
	for _, gap := range gaps {
		if !said[gap.Next] {
			said[gap.Next] = true
			a.notef("For %s: %s", gap.Source, gap.Next)
		}
	}
	fmt.Fprintln(a.Out, text.Line(in.Path))
	a.notef("Next: %s", text.Shell("tftriage", "diagnose", in.Name()))
	return nil
}
