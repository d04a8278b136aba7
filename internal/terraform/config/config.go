// Package config reads a Terraform or OpenTofu configuration for what a plan
// does not say: lifecycle rules, the backend, the locked providers, and how the
// arguments that were unknown at plan time are made. It runs nothing.
package config

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"tftriage/internal/base/usererr"
)

// The files that `init` writes beside a configuration.
const (
	LockFile     = ".terraform.lock.hcl"
	ManifestFile = ".terraform/modules/modules.json"
)

const maxModules = 20_000

// Manifest is the list of installed modules.
type Manifest struct {
	Modules []Installed
}

// Installed says where the module with a key such as "net.subnets" is.
type Installed struct {
	Key     string
	Source  string
	Version string `json:",omitempty"`
	Dir     string
}

// Tree is a root module and the modules that it calls. It is not safe for concurrent use.
type Tree struct {
	fsys fs.FS
	// modules holds the root first, and each module before those that it calls.
	modules    []*module
	lock       string
	incomplete bool
}

// module is one call of a source, by one module block.
type module struct {
	*source
	// For the module net.subnets, key is "net.subnets" and prefix is "module.net.module.subnets.".
	key, prefix string
	parent      *module
	call        block
	children    map[string]*module
}

// Dir returns a folder as a file system for Load. Unlike os.DirFS it lets a
// module's source climb out of the folder, as ../modules/net does.
func Dir(dir string) fs.FS { return checkout(dir) }

type checkout string

func (c checkout) path(name string) string {
	if name = filepath.FromSlash(name); filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(string(c), name)
}

func (c checkout) Open(name string) (fs.File, error)     { return os.Open(c.path(name)) }
func (c checkout) Stat(name string) (fs.FileInfo, error) { return os.Stat(c.path(name)) }

// Load reads the configuration whose root module is at the top of fsys. If
// there is none, the error is fs.ErrNotExist. A module that is not at hand
// makes the result incomplete.
func Load(fsys fs.FS) (*Tree, error) {
	t := &Tree{fsys: fsys}
	t.lock, _ = readText(fsys, LockFile) // it is optional
	l := loader{tree: t, sources: map[string]*source{}, installed: map[string]Installed{}}
	// Only the lock file tells which binary runs here, and Terraform ignores .tofu files.
	l.tofu = strings.Contains(t.lock, "registry.opentofu.org") || !strings.Contains(t.lock, "registry.terraform.io")
	var manifest Manifest
	if text, err := readText(fsys, ManifestFile); err == nil && json.Unmarshal([]byte(text), &manifest) == nil {
		for _, m := range manifest.Modules {
			l.installed[m.Key] = m
		}
	}
	root, err := l.source(".")
	if errors.Is(err, fs.ErrNotExist) && !l.tofu {
		l.tofu = true
		root, err = l.source(".")
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, usererr.New("use the folder in which Terraform ran", "the folder has no .tf files: %w", fs.ErrNotExist)
	}
	if err == nil {
		err = l.descend(&module{source: root})
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

type loader struct {
	tree      *Tree
	tofu      bool
	sources   map[string]*source
	installed map[string]Installed
}

func (l *loader) source(dir string) (*source, error) {
	if s := l.sources[dir]; s != nil {
		return s, nil
	}
	s, err := readSource(l.tree.fsys, dir, l.tofu)
	l.sources[dir] = s
	return s, err
}

func (l *loader) descend(m *module) error {
	l.tree.modules = append(l.tree.modules, m)
	m.children = map[string]*module{}
	calls := map[string]block{}
	for _, d := range m.ofKind("module") {
		if len(d.labels) == 1 {
			calls[d.labels[0]] = m.blocks["module."+d.labels[0]]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(calls)) {
		child := &module{
			key: strings.TrimPrefix(m.key+"."+name, "."), prefix: m.prefix + "module." + name + ".",
			parent: m, call: calls[name],
		}
		if err := l.locate(child); err != nil {
			return err
		}
		if child.source == nil || child.callsItself() || len(l.tree.modules) >= maxModules {
			l.tree.incomplete = true
			continue
		}
		m.children[name] = child
		if err := l.descend(child); err != nil {
			return err
		}
	}
	return nil
}

// locate finds a module's files, or leaves its source nil.
func (l *loader) locate(m *module) error {
	from := strings.ReplaceAll(constant(m.call.attribute("source")), `\`, "/")
	local := strings.HasPrefix(from, "./") || strings.HasPrefix(from, "../")
	var dirs []string
	// A record of another local source is left from an older `init`.
	if record, ok := l.installed[m.key]; ok && (!local || path.Clean(record.Source) == path.Clean(from)) {
		dirs = append(dirs, path.Clean(strings.ReplaceAll(record.Dir, `\`, "/")))
	}
	if local {
		dirs = append(dirs, path.Join(m.parent.dir, from))
	}
	for _, dir := range dirs {
		s, err := l.source(dir)
		if m.source = s; err == nil || usererr.Hint(err) != "" {
			return err // the folder was found, though it may hold an invalid file
		}
	}
	return nil
}

func (m *module) callsItself() bool {
	for above := m.parent; above != nil; above = above.parent {
		if above.source == m.source {
			return true
		}
	}
	return false
}
