package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tftriage/internal/base/usererr"
	"tftriage/internal/demo"
	"tftriage/internal/incident"
)

const defaultDemo = "created-not-recorded"

type demoOptions struct {
	output
	text, list bool
}

func newDemoCmd(a *App) *cobra.Command {
	var opts demoOptions
	cmd := &cobra.Command{
		Use:   "demo [NAME]",
		Short: "Try tftriage on a recorded incident, with no Azure and no Terraform",
		Long: `Open an incident that is built into tftriage. Each was recorded with real Terraform and
the real provider, against a stand-in for Azure. It exits 0 whatever the verdict.`,
		Example:   "  tftriage demo\n  tftriage demo --list\n  tftriage demo foreign-owner --text",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: demoNames(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if opts.list {
				return a.listDemos(opts.json)
			}
			return a.demo(cmd.Context(), append(args, defaultDemo)[0], opts)
		},
	}
	opts.addFlags(cmd)
	cmd.Flags().BoolVar(&opts.text, "text", false, "print the diagnosis, even at a terminal")
	cmd.Flags().BoolVar(&opts.list, "list", false, "list the incidents")
	return cmd
}

func demoNames() []string {
	entries, _ := demo.Incidents.ReadDir("incidents") // embedded, so it is there
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name()
	}
	return names
}

func (a *App) demo(ctx context.Context, name string, opts demoOptions) error {
	if !slices.Contains(demoNames(), name) {
		return usererr.New("choose one of: "+strings.Join(demoNames(), ", "), "there is no demo named %q", name)
	}
	folder, err := fs.Sub(demo.Incidents, path.Join("incidents", name))
	if err != nil {
		return err
	}
	in, err := incident.OpenFS(folder, name, incident.OpenOptions{Env: a.Env})
	if err != nil {
		return err
	}
	if a.interactive() && !opts.json && !opts.text && !opts.verbose {
		return a.session(ctx, in)
	}
	if err := a.printDiagnosis(in.Diagnose(), opts.output); err != nil {
		return err
	}
	a.notef("This incident is a recording, so do not run its commands. `tftriage demo --list` shows the others.")
	return nil
}

func (a *App) listDemos(asJSON bool) error {
	type entry struct {
		Name  string `json:"name"`
		Fault string `json:"fault"`
	}
	var demos []entry
	for _, name := range demoNames() {
		d := entry{Name: name}
		data, err := demo.Incidents.ReadFile(path.Join("incidents", name, "truth.json"))
		if err == nil {
			err = json.Unmarshal(data, &d)
		}
		if err != nil {
			return fmt.Errorf("the demo %s: %w", name, err)
		}
		demos = append(demos, d)
	}
	if asJSON {
		return a.printJSON(demos)
	}
	for _, d := range demos {
		fmt.Fprintf(a.Out, "%s\n    %s\n", d.Name, d.Fault)
	}
	return nil
}
