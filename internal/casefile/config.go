package casefile

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile/runcontext"
	"tftriage/internal/model"
	"tftriage/internal/terraform/config"
)

func isModuleFile(name string) bool {
	return hasExt(strings.TrimSuffix(name, ".json"), ".tf .tofu")
}

func isConfigFile(name string) bool {
	return isModuleFile(name) || hasExt(strings.TrimSuffix(name, ".json"), ".tfvars .hcl .tfbackend .tftpl")
}

// configRoot returns the root module's folder among the paths of a case's files, or "".
func configRoot(names []string) string {
	var dirs []string
	for _, name := range names {
		if inRound(name) {
			round, _, _ := strings.Cut(name, "/")
			return path.Join(round, ConfigDir)
		}
		if isModuleFile(name) {
			dirs = append(dirs, path.Dir(name))
		}
	}
	depth := func(dir string) int { return strings.Count(path.Join(dir, "x"), "/") }
	locked := func(dir string) bool { return slices.Contains(names, path.Join(dir, config.LockFile)) }
	better := func(a, b string) int {
		return cmp.Or(first(a == ConfigDir, b == ConfigDir), first(a == ".", b == "."), first(locked(a), locked(b)), depth(a)-depth(b))
	}
	slices.Sort(dirs)
	dirs = slices.Compact(dirs)
	slices.SortStableFunc(dirs, better)
	if len(dirs) == 0 || len(dirs) > 1 && better(dirs[0], dirs[1]) == 0 {
		return ""
	}
	return dirs[0]
}

// claimConfig marks the configuration's files, which its own parser reads, and returns its folder.
func (l *loader) claimConfig() string {
	var collected, added []string
	for _, f := range l.files {
		if f.Role == RoleConfig {
			collected = append(collected, f.Path)
		} else if f.entry == nil && !f.skip {
			added = append(added, f.Path)
		}
	}
	root := configRoot(added)
	for _, f := range l.files {
		// A failed run leaves these two in the stack's folder.
		leftBehind := path.Base(unwrapped(f.Path)) == ErroredFile || usualKind(f.Path) == kindPlan
		if f.entry == nil && !f.skip && (isConfigFile(f.Path) || root != "" && strings.HasPrefix(f.Path, root+"/") && !leftBehind) {
			if f.skip = true; len(collected) > 0 {
				f.Role = RoleSuperseded
			} else if root != "" {
				f.Role = RoleConfig
			}
		}
	}
	return cmp.Or(configRoot(collected), root)
}

// addConfig reads the configuration in dir, or else the saved plan's, and links the plans to it.
func (l *loader) addConfig(dir string) {
	tree := l.loadConfig(dir)
	// The saved plan holds what really ran, which the folder may no longer be.
	planned := tree
	if l.planConfig != nil && (tree == nil || !maps.Equal(tree.Digests(), l.c.Plan.Saved.ConfigFiles)) {
		if saved, err := config.Load(l.planConfig); err == nil {
			planned, tree = saved, cmp.Or(tree, saved)
		}
	}
	if tree == nil {
		return
	}
	l.c.Config = tree.Model()
	if tree.LockedByTofu() {
		runcontext.Fill(&l.c.Context, model.Context{Tool: "tofu"}, "the provider lock file")
	}
	known := []*model.State{l.c.State, l.c.Errored, l.c.StateAtStart}
	if l.c.Plan != nil {
		planned.Link(l.c.Plan, known...)
	}
	if l.c.Replan != nil {
		tree.Link(l.c.Replan, known...)
	}
}

func (l *loader) loadConfig(dir string) *config.Tree {
	if dir == "" || configDamaged(l.c) {
		return nil
	}
	var tree *config.Tree
	fsys, err := fs.Sub(l.fsys, dir)
	if err == nil {
		tree, err = config.Load(fsys)
	}
	if err == nil {
		return tree
	}
	if !errors.Is(err, fs.ErrNotExist) {
		l.gap(model.Gap{
			Source: model.SourceConfig, File: dir, Cause: "the configuration in " + dir + "/ cannot be used: " + err.Error(),
			Next: cmp.Or(usererr.Hint(err), "copy it again from the commit that ran"), Damaged: true,
		})
	}
	return nil
}

func configDamaged(c *model.Case) bool {
	return slices.ContainsFunc(c.Gaps, func(g model.Gap) bool { return g.Source == model.SourceConfig && g.Damaged })
}
