package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"tftriage/internal/base/shell"
	"tftriage/internal/base/usererr"
	"tftriage/internal/incident"
	"tftriage/internal/model"
)

type importsOptions struct {
	file                     string
	commands, json, rehearse bool
	stack                    *collectFlags
}

// importsResult is what --json prints.
type importsResult struct {
	FormatVersion int                     `json:"format_version"`
	Verdict       model.Verdict           `json:"verdict"`
	Imports       []model.Import          `json:"imports"`
	Commands      []string                `json:"commands,omitempty"`
	LeftOut       []incident.Omission     `json:"left_out"`
	Rehearsal     []model.RehearsedImport `json:"rehearsal,omitempty"`
	File          string                  `json:"file,omitempty"`
}

func newImportsCmd(a *App) *cobra.Command {
	var opts importsOptions
	cmd := &cobra.Command{
		Use:   "imports CASE",
		Short: "Write import blocks for what the failed run created and the state lacks",
		Long: `Print an import block for each object that the failed run created and the state lacks. A
comment above each block gives the evidence. The blocks belong in the stack's root module.
An object that may belong to someone else gets no block, and is named on standard error.

--rehearse first plans the imports in a scratch copy, on the case's copy of the state. It
says for each object whether Terraform would leave it alone, update it or replace it. It takes
no lock. If the plan fails, or shows that importing would do harm, no block is written.`,
		Example: `  tftriage imports CASE --rehearse -o imports.tf
  tftriage imports CASE --commands    # for Terraform before 1.5
  tftriage imports evidence.tar.gz --json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usererr.New("run `tftriage diagnose` first: it prints this command with the case's name", "imports needs exactly one case")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.imports(cmd.Context(), args[0], opts) },
	}
	cmd.Flags().StringVarP(&opts.file, "output", "o", "", "write to this `file`, which must not exist")
	cmd.Flags().BoolVar(&opts.commands, "commands", false, "give shell commands in place of blocks")
	cmd.Flags().BoolVar(&opts.json, "json", false, "print the result as JSON")
	cmd.Flags().BoolVar(&opts.rehearse, "rehearse", false, "first plan the imports with Terraform, in a scratch copy")
	opts.stack = addStackFlags(cmd)
	return cmd
}

func (a *App) imports(ctx context.Context, name string, opts importsOptions) error {
	// A rehearsal takes minutes, so a file that cannot be written is refused before it.
	if opts.file != "" {
		if err := incident.CanCreate(opts.file); err != nil {
			return err
		}
	}
	open := a.open
	if opts.rehearse {
		open = func(name string) (*incident.Incident, error) { return a.openOwn(name, opts.stack.Dir, false) }
	}
	in, err := open(name)
	if err != nil {
		return err
	}
	result := importsResult{FormatVersion: model.FormatVersion}
	if opts.rehearse {
		if result.Rehearsal, err = a.rehearse(ctx, in, opts); err != nil {
			return err
		}
	}
	d := in.Diagnose()
	imports := in.Imports()
	result.Verdict, result.Imports, result.LeftOut = d.Verdict, imports.List, imports.LeftOut
	for _, left := range result.LeftOut {
		a.notef("Left out: %s: %s", left.Address, left.Reason)
	}
	diagnose := "`" + shell.Named(a.Env).Command("tftriage", "diagnose", in.Name()) + "`"
	var turned error
	switch {
	case len(imports.List) > 0:
		if err := a.giveImports(in, opts, &result); err != nil {
			return err
		}
	case result.Rehearsal != nil && len(d.Imports) == 0:
		turned = usererr.New("do not import; follow the steps of "+diagnose, "the rehearsal changed the verdict to %s, so no import was written. %s", d.Verdict, d.Headline)
	case d.Verdict == model.VerdictImport && len(d.Imports) == 0:
		a.notef("No import can be written yet. %s", d.Headline)
		a.notef("Next: follow the steps of %s", diagnose)
	default:
		a.notef("There is no import to write. The verdict is %s: %s", d.Verdict, d.Headline)
		a.notef("Next: follow the steps of %s", diagnose)
	}
	if opts.json {
		if err := a.printJSON(result); err != nil {
			return err
		}
	}
	return turned
}

// rehearse returns nil where there is nothing to rehearse.
func (a *App) rehearse(ctx context.Context, in *incident.Incident, opts importsOptions) ([]model.RehearsedImport, error) {
	if !in.CanRehearse() {
		return nil, nil
	}
	options, err := opts.stack.options(a)
	if err != nil {
		return nil, err
	}
	a.notef("Rehearsing the imports in a scratch copy (read-only)")
	r, err := in.Rehearse(ctx, options, a.Now())
	if err != nil {
		return nil, err
	}
	if r.Error != "" {
		hint := "fix that and rehearse again; or leave out --rehearse, and read the plan with care"
		if in.Imports().NeedsCommands {
			hint = "Terraform before 1.5 cannot rehearse: use --commands without --rehearse"
		}
		return nil, usererr.New(hint, "the rehearsal could not plan, so no import was written: %s", r.Error)
	}
	for _, imp := range r.Imports {
		a.notef("  %s: %s", imp.To, incident.ImportOutcome(imp))
	}
	return r.Imports, nil
}

// giveImports writes the imports to the file or, unless JSON goes there, to standard output.
func (a *App) giveImports(in *incident.Incident, opts importsOptions, result *importsResult) error {
	imports := in.Imports()
	for _, imp := range imports.List {
		if len(imp.IgnoreChanges) > 0 {
			a.notef("Before you plan, add this to %s, or the plan will replace it: lifecycle { ignore_changes = [%s] }", imp.To.Block(), strings.Join(imp.IgnoreChanges, ", "))
		}
	}
	content := imports.Blocks()
	if opts.commands {
		content = imports.Commands()
		result.Commands = strings.Split(strings.TrimSuffix(string(content), "\n"), "\n")
	} else if imports.NeedsCommands {
		a.notef("Terraform %s has no import blocks: use --commands.", in.Diagnose().Context.TerraformVersion)
	}
	if opts.file == "" {
		if opts.json {
			return nil
		}
		_, err := a.Out.Write(content)
		return err
	}
	if err := incident.WriteImports(opts.file, content); err != nil {
		return err
	}
	result.File = opts.file
	a.notef("Wrote %s. Check the next plan before you apply it: it must not replace what it imports.", opts.file)
	if warning := in.OutsideStack(opts.file, opts.stack.Dir); warning != "" && !opts.commands {
		a.notef("Warning: %s", warning)
	}
	return nil
}
