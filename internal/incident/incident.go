// Package incident holds every use case: open or collect a case, analyse it, and
// add to it. It is the front ends' only way to a case, and masks all that it returns.
package incident

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"tftriage/internal/base/shell"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/collect"
	"tftriage/internal/model"
	"tftriage/internal/redact"
	"tftriage/internal/triage"
)

// Incident is an open case.
type Incident struct {
	// Path is the case's folder or file; "" for an embedded one.
	Path string

	// evidence holds secrets, so it never leaves this package.
	evidence *model.Case
	// analysis is unmasked. Both are worked out once for each reading of the case.
	analysis, diagnosis func() *model.Diagnosis

	load     func() (*model.Case, error)
	readOnly bool
	shell    shell.Kind
}

// OpenOptions says where a case is looked for.
type OpenOptions struct {
	// Env is the environment, which names the folder that holds the user's cases, and the user's shell.
	Env []string
}

// Open opens a case by its path, or by its name among the user's cases.
func Open(name string, opts OpenOptions) (*Incident, error) {
	path := Locate(name, opts.Env)
	return open(&Incident{Path: path, shell: shell.Named(opts.Env)}, name, func() (*model.Case, error) { return casefile.Load(path) })
}

// OpenFS opens a case that cannot be added to, such as an embedded one.
func OpenFS(fsys fs.FS, name string, opts OpenOptions) (*Incident, error) {
	return open(&Incident{readOnly: true, shell: shell.Named(opts.Env)}, name, func() (*model.Case, error) { return casefile.LoadFS(fsys, name) })
}

func open(in *Incident, name string, load func() (*model.Case, error)) (*Incident, error) {
	in.load = func() (*model.Case, error) {
		c, err := load()
		if err == nil {
			c.Name, c.Shell = name, in.shell
		}
		return c, err
	}
	if err := in.Reload(); err != nil {
		return nil, err
	}
	return in, nil
}

// Locate returns the path of a case: name itself, unless only the user's cases hold one of that name.
func Locate(name string, env []string) string {
	root := casefile.DefaultRoot(env)
	if _, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) || root == "" || filepath.Base(name) != name {
		return name
	}
	if _, err := os.Stat(filepath.Join(root, name)); err != nil {
		return name
	}
	return filepath.Join(root, name)
}

// Reload reads the case again, after something was added to it.
func (in *Incident) Reload() error {
	c, err := in.load()
	if err != nil {
		return err
	}
	analysis := sync.OnceValue(func() *model.Diagnosis { return triage.Analyse(c) })
	in.evidence, in.analysis = c, analysis
	in.diagnosis = sync.OnceValue(func() *model.Diagnosis { return redact.Diagnosis(c, analysis()) })
	return nil
}

// Diagnose analyses the case. The result is masked, so it is fit to show or send. The caller must not change it.
func (in *Incident) Diagnose() *model.Diagnosis { return in.diagnosis() }

// Name is what printed commands call the case.
func (in *Incident) Name() string { return in.evidence.Name }

// Shareable reports whether the case is a shareable bundle, whose values are hashes.
func (in *Incident) Shareable() bool { return in.evidence.Redacted }

// StackDir returns the stack's folder, or "" for a case that a person filled.
func (in *Incident) StackDir() string {
	if in.evidence.Collection == nil {
		return ""
	}
	// A case that came from a bundle was collected in someone else's folder, and remembers the user's own.
	if settings, err := collect.Remembered(in.Path); in.Writable() && err == nil {
		return cmp.Or(settings.Dir, ".")
	}
	return in.evidence.Collection.Checkout.Dir
}

// Declaration returns the file and line of a resource of the root module. The file is "" where that is not known.
func (in *Incident) Declaration(address model.Address) (file string, line int) {
	if in.evidence.Config == nil || in.StackDir() == "" || address.Module() != "" {
		return "", 0
	}
	block := in.evidence.Config.Resources[address.Block()]
	if block.File == "" {
		return "", 0
	}
	return filepath.Join(in.StackDir(), block.File), block.Line
}

// MaskText hides whatever looks like a secret in text that belongs to no case.
func MaskText(text string) string { return redact.For(nil).Text(text) }

// Writable reports whether the case is a folder, which statements and results can join.
func (in *Incident) Writable() bool { return !in.readOnly }

func (in *Incident) store() (*casefile.Store, error) {
	if !in.Writable() {
		return nil, usererr.New(in.carryOn(), "%s is read-only", in.Name())
	}
	return casefile.OpenStore(in.Path)
}
