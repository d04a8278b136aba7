package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tftriage/internal/base/safefile"
	"tftriage/internal/base/text"
	"tftriage/internal/base/usererr"
	"tftriage/internal/catalog/importgen"
	"tftriage/internal/incident"
	"tftriage/internal/model"
	"tftriage/internal/redact"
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
	LeftOut       []importgen.Omission    `json:"left_out"`
	Rehearsal     []model.RehearsedImport `json:"rehearsal,omitempty"`
	File          string                  `json:"file,omitempty"`
}

func newImportsCmd(a *App) *cobra.Command {
	var opts importsOptions
	cmd := &cobra.Command{
		Use:   "imports CASE",
		Short: "Write import blocks for what the failed run created and the state lacks",
		Long: `Print an import block for each object that the failed run created and the state does
not know, under a comment with its evidence. The blocks belong in the root module.
Objects that are not shown to be this run's are left out, and named on standard error.

--rehearse first plans the imports in a scratch copy on the state snapshot, and says
of each whether it is clean, would be updated or would be replaced. It takes no lock
and writes only to the case. If it fails, or turns the verdict, no block is given.`,
		Example: `  tftriage imports CASE --rehearse -o imports.tf
  tftriage imports CASE --commands    # for Terraform before 1.5
  tftriage imports evidence.tar.gz --json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usererr.New("run `tftriage diagnose` first: it prints this command with the case's name", "imports takes one case")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.imports(cmd.Context(), args[0], opts) },
	}
	cmd.Flags().StringVarP(&opts.file, "output", "o", "", "write to this `file`, which must not exist")
	cmd.Flags().BoolVar(&opts.commands, "commands", false, "give shell commands in place of blocks")
	cmd.Flags().BoolVar(&opts.json, "json", false, "print the result as JSON")
	cmd.Flags().BoolVar(&opts.rehearse, "rehearse", false, "plan the imports first, with the real binary")
	opts.stack = addStackFlags(cmd)
	return cmd
}

func (a *App) imports(ctx context.Context, name string, opts importsOptions) error {
	// A rehearsal takes minutes, so a file that cannot be written is refused before it.
	if err := canCreate(opts.file); err != nil {
		return err
	}
	in, remove, err := a.openForImports(name, opts.rehearse)
	if err != nil {
		return err
	}
	defer remove()
	result := importsResult{FormatVersion: model.FormatVersion}
	if opts.rehearse {
		if result.Rehearsal, err = a.rehearse(ctx, in, opts); err != nil {
			return err
		}
	}
	d := in.Diagnose()
	d.Imports = slices.DeleteFunc(d.Imports, func(imp model.Import) bool {
		hidden := strings.Contains(imp.ID, redact.Hidden)
		if hidden {
			a.notef("The ID of %s holds a secret: write its block by hand.", imp.To)
		}
		return hidden
	})
	result.Verdict, result.Imports, result.LeftOut = d.Verdict, d.Imports, importgen.LeftOut(d)
	for _, left := range result.LeftOut {
		a.notef("Left out: %s: %s", left.Address, left.Reason)
	}
	diagnose := "`" + text.Shell("tftriage", "diagnose", in.Case.Name) + "`"
	var turned error
	switch {
	case len(d.Imports) > 0:
		if err := a.giveImports(d, opts, &result); err != nil {
			return err
		}
	case result.Rehearsal != nil && d.Verdict != model.VerdictImport:
		turned = usererr.New("do not import; follow the steps of "+diagnose, "the rehearsal turned the verdict to %s, so no import was written. %s", d.Verdict, d.Headline)
	default:
		a.notef("Nothing to import: the verdict is %s. %s", d.Verdict, d.Headline)
		a.notef("Next: follow the steps of %s", diagnose)
	}
	if opts.json {
		if err := a.printJSON(result); err != nil {
			return err
		}
	}
	return turned
}

func (a *App) openForImports(name string, rehearse bool) (in *incident.Incident, remove func(), err error) {
	if rehearse {
		return a.openRaw(name, "--rehearse")
	}
	in, err = a.open(name)
	return in, func() {}, err
}

func canCreate(file string) error {
	if file == "" {
		return nil
	}
	if _, err := os.Lstat(file); err == nil {
		return fileExists(file)
	}
	if info, err := os.Stat(filepath.Dir(file)); err != nil || !info.IsDir() {
		return usererr.New("name a file in the stack's folder", "%s is not in a folder that exists", file)
	}
	return nil
}

func fileExists(file string) error {
	return usererr.New("name another file, or remove that one yourself", "%s exists, and is never overwritten", file)
}

// rehearse returns nil where there is nothing to rehearse.
func (a *App) rehearse(ctx context.Context, in *incident.Incident, opts importsOptions) ([]model.RehearsedImport, error) {
	if len(in.Candidates()) == 0 {
		return nil, nil
	}
	options, err := opts.stack.options(a)
	if err != nil {
		return nil, err
	}
	a.notef("Rehearsing in a scratch copy, on the state snapshot (read-only)")
	r, err := in.Rehearse(ctx, options, a.Now())
	if err != nil {
		return nil, err
	}
	if r.Error != "" {
		hint := "fix that and rehearse again; or leave out --rehearse, and read the plan with care"
		if !importgen.HasBlocks(in.Case.Context.TerraformVersion) {
			hint = "Terraform before 1.5 cannot rehearse: use --commands without --rehearse"
		}
		return nil, usererr.New(hint, "the rehearsal could not plan, so no import was written: %s", r.Error)
	}
	shown := redact.Result(redact.For(in.Case).WithEnv(a.Env), r.Imports)
	for _, imp := range shown {
		a.notef("  %s: %s", imp.To, importgen.Outcome(imp))
	}
	return shown, nil
}

// giveImports writes the imports to the file or, unless JSON goes there, to standard output.
func (a *App) giveImports(d *model.Diagnosis, opts importsOptions, result *importsResult) error {
	text := importgen.Blocks(d.Imports)
	if opts.commands {
		text = importgen.Commands(d.Context.Tool, d.Imports)
		result.Commands = strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
	} else if !importgen.HasBlocks(d.Context.TerraformVersion) {
		a.notef("Terraform %s has no import blocks: use --commands.", d.Context.TerraformVersion)
	}
	if opts.file == "" {
		if opts.json {
			return nil
		}
		_, err := a.Out.Write(text)
		return err
	}
	err := safefile.Create(opts.file, 0o644, safefile.Bytes(text))
	if errors.Is(err, fs.ErrExist) {
		return fileExists(opts.file)
	} else if err != nil {
		return fmt.Errorf("writing %s: %w", opts.file, err)
	}
	result.File = opts.file
	a.notef("Wrote %s. Read the next plan before you apply it: an import must not be followed by a replace.", opts.file)
	return nil
}
