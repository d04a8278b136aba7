package incident

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"tftriage/internal/base/safefile"
	"tftriage/internal/base/usererr"
	"tftriage/internal/catalog/commands"
	"tftriage/internal/catalog/importgen"
	"tftriage/internal/model"
	"tftriage/internal/redact"
)

// Imports is what a case lets a front end write as import blocks or commands.
type Imports struct {
	List []model.Import
	// LeftOut holds the objects that the state lacks and that get no import, each with the reason.
	LeftOut []Omission
	// NeedsCommands is true where the run's Terraform is too old for import blocks.
	NeedsCommands bool

	stack commands.Stack
}

// Omission is an object that the state lacks and that gets no import.
type Omission = importgen.Omission

// Imports returns the imports to write. One whose ID had to be masked is left
// out, since Terraform would import the mask's text as the ID.
func (in *Incident) Imports() Imports {
	d := in.Diagnose()
	imports := Imports{
		List: []model.Import{}, LeftOut: importgen.LeftOut(d),
		NeedsCommands: !importgen.HasBlocks(d.Context.TerraformVersion),
		stack:         commands.Stack{Shell: d.Shell, Tool: d.Context.Tool},
	}
	if collection := in.evidence.Collection; collection != nil {
		imports.stack.Checkout = model.Checkout{Workspace: collection.Checkout.Workspace, Selected: collection.Checkout.Selected, Usage: d.Usage}
	}
	for _, imp := range d.Imports {
		if strings.Contains(imp.ID, redact.Hidden) {
			imports.LeftOut = append(imports.LeftOut, Omission{Address: imp.To, Reason: "its ID contains a secret, so write its import block by hand"})
		} else {
			imports.List = append(imports.List, imp)
		}
	}
	return imports
}

// Blocks returns the imports as HCL for the root module.
func (i Imports) Blocks() []byte { return importgen.Blocks(i.List) }

// Commands returns the imports as shell commands, one to a line, after any that a fresh clone needs first.
func (i Imports) Commands() []byte {
	lines := i.stack.Prepare()
	for _, imp := range i.List {
		lines = append(lines, i.stack.Import(imp.To, imp.ID))
	}
	return []byte(strings.Join(lines, "\n") + "\n")
}

// WriteImports creates a file that holds Imports.Blocks or Imports.Commands.
func WriteImports(path string, content []byte) error {
	err := safefile.Create(path, 0o644, safefile.Bytes(content))
	if errors.Is(err, fs.ErrExist) {
		return fileExists(path)
	} else if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// OutsideStack returns a warning if Terraform would not read import blocks from path, and otherwise "".
func (in *Incident) OutsideStack(path, dir string) string {
	if filepath.Ext(path) != ".tf" && filepath.Ext(path) != ".tofu" {
		return "Terraform will not read " + path + ", because its name does not end in .tf."
	}
	if dir == "" {
		dir = in.StackDir()
	}
	stack, errStack := os.Stat(dir)
	folder, err := os.Stat(filepath.Dir(path))
	if errStack != nil || err != nil || os.SameFile(stack, folder) {
		return ""
	}
	return "Terraform will not read " + path + ", because it is not in the stack's folder. Move it to " + dir + "."
}

// CanCreate returns an error if path exists, or its folder does not. It lets slow work fail before it starts.
func CanCreate(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fileExists(path)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return usererr.New("create that folder, or name another file", "cannot write %s, because the folder %s does not exist", path, filepath.Dir(path))
	}
	return nil
}

func fileExists(path string) error {
	return usererr.New("name another file, or remove that one yourself", "%s already exists, and is never overwritten", path)
}

// ImportOutcome says in words what a rehearsal showed for one import.
func ImportOutcome(r model.RehearsedImport) string { return importgen.Outcome(r) }
