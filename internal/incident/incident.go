// Package incident is the one flow that the commands and the TUI share: open or
// collect a case, analyse it, and add to it.
package incident

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/model"
	"tftriage/internal/redact"
	"tftriage/internal/triage"
)

// Incident is an open case.
type Incident struct {
	// Path is the case's folder or file; "" for an embedded one.
	Path string
	Case *model.Case

	load     func() (*model.Case, error)
	readOnly bool
}

// OpenOptions says where a case is looked for.
type OpenOptions struct {
	// Env is the environment, which names the folder that holds the user's cases.
	Env []string
}

// Open opens a case by its path, or by its name among the user's cases.
func Open(name string, opts OpenOptions) (*Incident, error) {
	path := Locate(name, opts.Env)
	return open(&Incident{Path: path}, name, func() (*model.Case, error) { return casefile.Load(path) })
}

// OpenFS opens a case that cannot be added to, such as an embedded one.
func OpenFS(fsys fs.FS, name string) (*Incident, error) {
	return open(&Incident{readOnly: true}, name, func() (*model.Case, error) { return casefile.LoadFS(fsys, name) })
}

func open(in *Incident, name string, load func() (*model.Case, error)) (*Incident, error) {
	in.load = func() (*model.Case, error) {
		c, err := load()
		if err == nil {
			c.Name = name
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
	in.Case = c
	return nil
}

// Diagnose analyses the case. The result is masked, and fit to show or send.
func (in *Incident) Diagnose() *model.Diagnosis {
	return redact.Diagnosis(in.Case, triage.Analyse(in.Case))
}

// Writable reports whether the case is a folder, which statements and results can join.
func (in *Incident) Writable() bool { return !in.readOnly }

func (in *Incident) store() (*casefile.Store, error) {
	if !in.Writable() {
		return nil, usererr.New("use the case folder that it was made from", "%s is read-only", in.Case.Name)
	}
	return casefile.OpenStore(in.Path)
}
