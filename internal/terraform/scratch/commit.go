package scratch

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tftriage/internal/base/usererr"
	"tftriage/internal/terraform/config"
	"tftriage/internal/terraform/gitinfo"
	"tftriage/internal/terraform/source"
)

func (m *copier) openCommit(ctx context.Context, spec Spec) (err error) {
	if m.repo, err = gitinfo.Open(ctx, spec.Dir, spec.Env); err != nil {
		return usererr.New(cmp.Or(usererr.Hint(err), "run this in a git checkout of the stack"), "reading the commit %s: %w", spec.Commit, err)
	}
	m.tree, err = m.repo.Tree(ctx, spec.Commit, filepath.Join(m.root, "git"), spec.Fetch)
	return err
}

func (m *copier) atCommit() string {
	if m.tree == nil {
		return ""
	}
	return " at commit " + m.tree.Commit[:12]
}

// fromCommit copies what the commit has at from, to the mirror of to.
func (m *copier) fromCommit(ctx context.Context, from, to string, depth int) (found bool, err error) {
	if m.tree == nil || depth > linkDepth {
		return false, nil
	}
	files, err := m.tree.Files(ctx, from)
	if err != nil {
		return false, err
	}
	m.versioned = append(m.versioned, from)
	for _, f := range files {
		// The file lies under from, unless it is a link that from leads through.
		target, rest := to, ""
		if below, ok := strings.CutPrefix(f.Path, from); ok {
			target += below
		} else {
			rest = strings.TrimPrefix(from, f.Path)
		}
		if f.Link != "" {
			_, err = m.fromCommit(ctx, filepath.Join(source.Within(filepath.Dir(f.Path), f.Link), rest), target, depth+1)
		} else if rest == "" {
			err = m.fromDisk(ctx, f.Content, target, depth)
		}
		if err != nil {
			return false, err
		}
	}
	return len(files) > 0, nil
}

// addUnversioned adds to a commit what a run had beside it: the lock file, and
// the variable files and generated files that git ignores.
func (m *copier) addUnversioned(ctx context.Context) error {
	if m.repo == nil {
		return nil
	}
	ignored, err := m.repo.Ignored(ctx)
	if err != nil {
		return err
	}
	for _, name := range append(ignored, config.LockFile) {
		path := filepath.Join(m.stack, name)
		if _, err := os.Stat(mirrored(m.root, path)); err == nil || !source.IsConfig(name) && !source.IsVariables(name) && name != config.LockFile {
			continue
		}
		if err := m.fromDisk(ctx, path, path, 0); err != nil {
			return err
		}
	}
	return nil
}

// RevertPaths lists the stack's files that differ between the commit previous and
// the spec's commit (HEAD by default), relative to the checkout's root. It covers the
// modules, templates and variable files that either commit uses, and no other stack.
func RevertPaths(ctx context.Context, spec Spec, previous string) ([]string, error) {
	var copies []*Copy
	for _, spec.Commit = range []string{cmp.Or(spec.Commit, "HEAD"), previous} {
		c, err := mirror(ctx, spec)
		if err != nil {
			return nil, err
		}
		defer c.Close()
		copies = append(copies, c)
	}
	return slices.DeleteFunc(copies[0].copied.tree.Differences(copies[1].copied.tree), func(name string) bool {
		return !slices.ContainsFunc(copies, func(c *Copy) bool { return c.uses(name) })
	}), nil
}

// uses reports whether a file, named from the checkout's root, belongs to the stack at this commit.
func (c *Copy) uses(name string) bool {
	m := c.copied
	file := filepath.Join(m.repo.Top, filepath.FromSlash(name))
	return slices.ContainsFunc(m.versioned, func(copied string) bool {
		if !gitinfo.Overlap(filepath.ToSlash(copied), filepath.ToSlash(file)) {
			return false
		}
		// A folder of configuration files in between is another stack, unless this one calls it.
		for dir := filepath.Dir(file); len(dir) > len(copied); dir = filepath.Dir(dir) {
			if inCopy := mirrored(c.root, dir); len(source.Files(inCopy)) > 0 || len(source.Files(dir)) > 0 {
				return slices.ContainsFunc(source.Modules(c.dir, c.dataDir()), func(module source.Module) bool { return module.Path(c.dir) == inCopy })
			}
		}
		return true
	})
}
