package collect

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/model"
	"tftriage/internal/terraform/backend"
	"tftriage/internal/terraform/source"
)

// findStack moves to the stack that failed, where tftriage was started at a monorepo's root or in another stack.
func (s *Setup) findStack() error {
	if s.Options.NoRun || s.terragrunt || s.dirGiven && s.hasConfig {
		return nil
	}
	var failed []*model.ApplyLog
	for _, log := range s.logs {
		failed = slices.Concat(failed, slices.DeleteFunc(slices.Clone(log.Each()), func(a *model.ApplyLog) bool { return !hasFailed(a) }))
	}
	if s.hasConfig && slices.ContainsFunc(failed, s.mayHaveRunHere) {
		return nil
	}
	log := &model.ApplyLog{}
	if len(failed) > 0 {
		log = failed[len(failed)-1]
	}
	dir, origin := s.statedStack(log)
	if dir == "" && len(failed) > 0 {
		stacks := s.stacksFitting(log)
		if len(stacks) > 1 && !s.hasConfig {
			return usererr.New(whichStack(stacks, s.Options.Dir), "the log fits %d stacks, and does not say which one it applied", len(stacks))
		} else if len(stacks) == 1 {
			dir, origin = stacks[0], "the log's addresses"
		}
	}
	if dir == "" || dir == s.Options.Dir {
		return nil
	}
	s.enter(dir)
	s.origins["folder"] = origin
	// The stack's folder may hold more of the run's files.
	s.inputs, s.Notes = inputs{}, nil
	return cmp.Or(s.findLogs(), s.readFrozen())
}

func (s *Setup) mayHaveRunHere(log *model.ApplyLog) bool {
	stack := s.asStack()
	elsewhere := s.inRepository(log.Settings.Dir, isStack)
	return stack.MayHold(log) && (elsewhere == "" || elsewhere == s.Options.Dir || stack.Folder != "" && !stack.Contradicts(casefile.Target{Folder: log.Settings.Dir}))
}

// statedStack returns the folder that a context, the CI system or the log names, if it is a stack here.
func (s *Setup) statedStack(log *model.ApplyLog) (dir, origin string) {
	stated := [][2]string{{s.Options.Overrides.Folder, "given"}, {log.Settings.Dir, fromLog}}
	if s.Options.Run != nil {
		stated = append(stated, [2]string{s.Options.Run.Context.Folder, fromRecord})
	}
	for _, c := range slices.Backward(s.frozen) {
		stated = append(stated, [2]string{c.Folder, s.frozenOrigin})
	}
	for _, folder := range stated {
		if dir := s.inRepository(folder[0], isStack); dir != "" && (isTerragruntUnit(dir) || (casefile.Stack{Declares: declaredIn(dir)}).MayHold(log)) {
			return dir, folder[1]
		}
	}
	return "", ""
}

// stacksFitting narrows the repository's stacks by each sign in turn, as long as some are left.
func (s *Setup) stacksFitting(log *model.ApplyLog) []string {
	target, jobs := casefile.TargetOf(log), cmp.Or(s.Options.Run, &Download{}).FailedJobs
	stacks := slices.DeleteFunc(stacksBelow(s.top), func(dir string) bool { return !casefile.Stack{Declares: declaredIn(dir)}.MayHold(log) })
	for _, fits := range []func(dir string) bool{
		func(dir string) bool { return filepath.IsLocal(cmp.Or(relative(s.Options.Dir, dir), ".")) },
		func(dir string) bool { return !slices.ContainsFunc(addressesOf(log), not(declaredIn(dir))) },
		func(dir string) bool { return target.Folder != "" && !target.Contradicts(casefile.Target{Folder: dir}) },
		func(dir string) bool {
			return !slices.ContainsFunc(slices.Concat(target.VarFiles, target.BackendFiles), func(file string) bool { return !exists(source.Within(dir, file)) })
		},
		func(dir string) bool {
			config, _ := backend.Detect(dir, s.env, nil) // a stack whose record is damaged just does not fit
			return target.BackendKey != "" && config.Settings["key"] == target.BackendKey
		},
		func(dir string) bool {
			return slices.ContainsFunc(jobs, func(job string) bool { return slices.Contains(words(job), strings.ToLower(filepath.Base(dir))) })
		},
		func(dir string) bool { return len(source.Backends(dir)) > 0 },
	} {
		if fitting := slices.DeleteFunc(slices.Clone(stacks), not(fits)); len(fitting) > 0 {
			stacks = fitting
		}
	}
	return stacks
}

func not[T any](test func(T) bool) func(T) bool { return func(v T) bool { return !test(v) } }

func words(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune(" ,:/()[]", r) })
}

// addressesOf returns the addresses that an apply's configuration must have declared.
func addressesOf(log *model.ApplyLog) (addresses []model.Address) {
	deleted := map[model.Address]bool{}
	for _, op := range log.Operations {
		if deleted[op.Address] = op.Action == model.Delete && !log.Mode.Destroy; !deleted[op.Address] {
			addresses = append(addresses, op.Address)
		}
	}
	for _, obj := range log.Refreshed {
		if !deleted[obj.Address] {
			addresses = append(addresses, obj.Address)
		}
	}
	return addresses
}

// declaredIn returns a test of whether a root module has the resource, or the module call, that an address starts with.
func declaredIn(dir string) func(model.Address) bool {
	names := sync.OnceValue(func() map[string]bool {
		names := map[string]bool{}
		for _, file := range source.Files(dir) {
			for _, block := range source.Blocks(source.Body(file),
				hcl.BlockHeaderSchema{Type: "resource", LabelNames: []string{"type", "name"}}, hcl.BlockHeaderSchema{Type: "module", LabelNames: []string{"name"}}) {
				names[strings.TrimPrefix(block.Type+"."+strings.Join(block.Labels, "."), "resource.")] = true
			}
		}
		return names
	})
	return func(address model.Address) bool {
		parts := strings.SplitN(string(address.Block()), ".", 3)
		return names()[strings.Join(parts[:min(len(parts), 2)], ".")]
	}
}

func isStack(dir string) bool { return len(source.Files(dir)) > 0 || isTerragruntUnit(dir) }

// stacksBelow returns the folders with a configuration, apart from hidden ones and shared modules.
func stacksBelow(root string) (stacks []string) {
	// A home folder is no monorepo, and must not be walked whole.
	const deepest, most = 6, 20_000
	seen := 0
	_ = filepath.WalkDir(root, func(dir string, entry fs.DirEntry, err error) error {
		if seen++; seen > most {
			return fs.SkipAll
		} else if err != nil || !entry.IsDir() {
			return nil
		}
		if name := entry.Name(); dir != root && (name[0] == '.' || name == "node_modules") || strings.Count(relative(root, dir), "/") >= deepest {
			return fs.SkipDir
		}
		if len(source.Files(dir)) > 0 && (!slices.Contains(strings.Split(relative(root, dir), "/"), "modules") || len(source.Backends(dir)) > 0) {
			stacks = append(stacks, dir)
		}
		return nil
	})
	return stacks
}

// whichStack is the next step for a user who has to choose among stacks.
func whichStack(stacks []string, from string) string {
	const shown = 8
	if len(stacks) == 0 {
		return "run this in the stack's folder, or name it with --dir; with only a log, use: tftriage explain LOG"
	}
	var names []string
	for _, dir := range stacks[:min(len(stacks), shown)] {
		names = append(names, relative(from, dir))
	}
	if len(stacks) > shown {
		names = append(names, "…")
	}
	return "name the stack with --dir: " + strings.Join(names, ", ")
}

// repositoryRoot returns the nearest folder upwards that has .git, or else dir itself.
func repositoryRoot(dir string) string {
	for up := dir; up != filepath.Dir(up); up = filepath.Dir(up) {
		if exists(filepath.Join(up, ".git")) {
			return up
		}
	}
	return dir
}

// inRepository finds here a path that a log names. An absolute one is the build
// machine's, so its longest ending that fits is taken. It never leaves the repository.
func (s *Setup) inRepository(name string, fits func(path string) bool) string {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if name == "." {
		return ""
	}
	candidates := []string{filepath.Join(s.Options.Dir, name), filepath.Join(s.top, name)}
	if path.IsAbs(name) || strings.Contains(name, ":/") {
		candidates = nil
		for _, rest, more := strings.Cut(name, "/"); more; _, rest, more = strings.Cut(rest, "/") {
			candidates = append(candidates, filepath.Join(s.top, rest))
		}
	}
	for _, candidate := range candidates {
		if filepath.IsLocal(cmp.Or(relative(s.top, resolved(candidate)), ".")) && fits(candidate) {
			return candidate
		}
	}
	return ""
}

// relative returns the way from one folder to a path, with forward slashes; "" if they are the same.
func relative(from, to string) string {
	rel, err := filepath.Rel(from, to)
	if err != nil {
		return filepath.ToSlash(to)
	} else if rel == "." {
		return ""
	}
	return filepath.ToSlash(rel)
}
