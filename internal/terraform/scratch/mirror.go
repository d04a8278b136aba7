package scratch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/janitor"
	"tftriage/internal/base/usererr"
	"tftriage/internal/terraform/backend"
	"tftriage/internal/terraform/config"
	"tftriage/internal/terraform/gitinfo"
	"tftriage/internal/terraform/source"
)

const (
	rootPrefix = "tftriage-scratch-"
	sizeLimit  = 2 << 30
	fileLimit  = 200_000
	// linkDepth stops at a circle of links.
	linkDepth = 8
)

// copier fills a mirror of the file system with a stack and whatever its files
// refer to. It copies, and never links, since a plan may write beside a module.
type copier struct {
	root, stack string
	// repo and tree are nil where the files are taken as they are now.
	repo *gitinfo.Repo
	tree *gitinfo.Tree

	// versioned holds the paths that were looked for in the commit.
	versioned []string

	wanted  []string
	fetched map[string]bool
	size    int64
	files   int
}

func mirror(ctx context.Context, spec Spec) (*Copy, error) {
	var err error
	if spec.Dir, err = filepath.Abs(spec.Dir); err == nil {
		spec.Dir, err = filepath.EvalSymlinks(spec.Dir)
	}
	if err != nil {
		return nil, usererr.New("name the stack's folder with --dir", "copying the stack: %w", err)
	}
	root, remove, err := janitor.TempDir(environ.Env(spec.Env).Get("TMPDIR"), rootPrefix)
	if err != nil {
		return nil, usererr.New("point TMPDIR at a folder that you can write to", "making the scratch copy: %w", err)
	}
	m := &copier{root: root, stack: spec.Dir, wanted: append([]string{spec.Dir}, spec.VarFiles...), fetched: map[string]bool{}}
	c := &Copy{spec: spec, root: root, dir: mirrored(root, spec.Dir), remove: remove, copied: m}
	if spec.Commit != "" {
		err = m.openCommit(ctx, spec)
	}
	if err == nil {
		err = m.fill(ctx, backend.DataDir(spec.Dir, spec.Env))
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("copying the stack: %w", err), c.Close())
	}
	return c, nil
}

// mirrored returns where an absolute path lies in the mirror, so that ../ means there what it did.
func mirrored(root, path string) string {
	return filepath.Join(root, "tree", strings.TrimPrefix(path, filepath.VolumeName(path)))
}

func (m *copier) fill(ctx context.Context, dataDir string) error {
	for i := 0; i < len(m.wanted); i++ {
		if err := m.fetch(ctx, m.wanted[i]); err != nil {
			return err
		}
	}
	if len(source.Files(mirrored(m.root, m.stack))) == 0 {
		return usererr.New("name the stack's folder with --dir", "%s has no configuration files%s", m.stack, m.atCommit())
	}
	if err := m.addUnversioned(ctx); err != nil {
		return err
	}
	return m.addModules(ctx, dataDir)
}

func (m *copier) fetch(ctx context.Context, path string) error {
	for p := path; p != filepath.Dir(p); p = filepath.Dir(p) {
		if m.fetched[p] {
			return nil
		}
	}
	m.fetched[path] = true
	if found, err := m.fromCommit(ctx, path, path, 0); found || err != nil || m.repo != nil && path == m.stack {
		return err
	}
	return m.fromDisk(ctx, path, path, 0)
}

// fromDisk copies a file or a folder, following links. A missing file is no error here: Terraform will report it.
func (m *copier) fromDisk(ctx context.Context, from, to string, depth int) error {
	info, err := os.Stat(from)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil || depth > linkDepth:
		return nil
	case info.Mode().IsRegular():
		f, err := os.Open(from)
		if err != nil && !source.IsConfig(from) {
			return nil
		} else if err != nil {
			return err
		}
		defer f.Close()
		return m.write(to, info.Mode(), f)
	case !info.IsDir():
		return nil
	}
	entries, _ := os.ReadDir(from)
	for _, entry := range entries {
		name, deeper := entry.Name(), depth
		if entry.Type()&fs.ModeSymlink != 0 {
			deeper++
		}
		if slices.Contains([]string{".git", ".terraform", ".terragrunt-cache"}, name) || strings.HasPrefix(name, rootPrefix) {
			continue
		}
		if err := m.fromDisk(ctx, filepath.Join(from, name), filepath.Join(to, name), deeper); err != nil {
			return err
		}
	}
	return nil
}

func (m *copier) write(path string, mode fs.FileMode, content io.Reader) error {
	if m.isOwnState(path) {
		return nil
	}
	target := mirrored(m.root, path)
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode&0o100|0o600)
	if err != nil {
		return err
	}
	n, err := io.Copy(f, io.LimitReader(content, sizeLimit-m.size+1))
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	if m.size, m.files = m.size+n, m.files+1; m.size > sizeLimit || m.files > fileLimit {
		return usererr.New("run tftriage in a fresh clone, without build output or other large files", "the stack and the files that it refers to are over the limit of %d GiB or %d files", sizeLimit>>30, fileLimit)
	}
	if source.IsConfig(path) || source.IsVariables(path) {
		return m.follow(path)
	}
	return nil
}

// isOwnState reports whether a file would take the snapshot's place, or make the copy seem initialised.
func (m *copier) isOwnState(path string) bool {
	rel, err := filepath.Rel(m.stack, path)
	rel = filepath.ToSlash(rel)
	return err == nil && (strings.HasPrefix(rel, "terraform.tfstate") ||
		strings.HasPrefix(rel, ".terraform/") && !strings.HasPrefix(rel, ".terraform/modules/"))
}

var upward = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:"|\$\{path\.(?:module|root|cwd)\}/)((?:\./)?\.\./[^"$%*\n]*)(.?)`)
})

// follow asks for each ../ path that a file spells out: a module, a template, a key.
func (m *copier) follow(path string) error {
	text, err := os.ReadFile(mirrored(m.root, path))
	if err != nil {
		return err
	}
	for _, match := range upward().FindAllSubmatch(text, -1) {
		rel := string(match[1])
		if string(match[2]) != `"` {
			rel = rel[:strings.LastIndex(rel, "/")] // the rest is computed
		}
		// A module's path is relative to its own file, and any other to the stack.
		for _, base := range []string{filepath.Dir(path), m.stack} {
			if target := filepath.Join(base, filepath.FromSlash(rel)); m.worthCopying(target) {
				m.wanted = append(m.wanted, target)
			}
		}
	}
	return nil
}

// worthCopying refuses a folder above the stack, which could be the whole
// disk, unless it is a module itself.
func (m *copier) worthCopying(path string) bool {
	rel, err := filepath.Rel(path, m.stack)
	return err == nil && (!filepath.IsLocal(rel) || len(source.Files(path)) > 0)
}

// addModules copies the modules that init downloaded, and lists them with the
// local ones, so that the copy needs no init of its own.
func (m *copier) addModules(ctx context.Context, dataDir string) error {
	from, to := filepath.Join(dataDir, "modules"), filepath.Join(m.stack, ".terraform", "modules")
	if err := m.fromDisk(ctx, from, to, 0); err != nil {
		return err
	}
	var downloaded []source.Module
	for _, module := range source.Installed(dataDir) {
		if rel, err := filepath.Rel(from, module.Path(m.stack)); err == nil && filepath.IsLocal(rel) {
			module.Dir = ".terraform/modules/" + filepath.ToSlash(rel)
			downloaded = append(downloaded, module)
		}
	}
	c := Copy{dir: mirrored(m.root, m.stack)}
	if err := c.WriteFile(config.ManifestFile, source.Manifest(downloaded)); err != nil {
		return err
	}
	return c.WriteFile(config.ManifestFile, source.Manifest(source.Modules(c.dir, c.dataDir())))
}
