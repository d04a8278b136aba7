package source

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing/fstest"

	"tftriage/internal/terraform/config"
)

// moduleDepth stops at a module that calls itself.
const moduleDepth = 16

// Module is one entry of init's list of modules. The root's key is empty, and
// a Dir is relative to the stack's folder, or absolute.
type Module config.Installed

type manifest struct{ Modules []Module }

// Manifest returns the list of modules as init writes it.
func Manifest(modules []Module) []byte {
	data, _ := json.Marshal(manifest{modules}) // strings always encode
	return data
}

// Installed returns what init listed in a data folder, by key.
func Installed(dataDir string) map[string]Module {
	var m manifest
	data, _ := os.ReadFile(filepath.Join(dataDir, "modules", "modules.json"))
	_ = json.Unmarshal(data, &m) // without the list, no module is installed
	installed := map[string]Module{}
	for _, module := range m.Modules {
		installed[module.Key] = module
	}
	return installed
}

// Path returns the module's folder, given the stack's.
func (m Module) Path(dir string) string { return Within(dir, filepath.FromSlash(m.Dir)) }

// Within resolves a path that is either absolute or relative to dir.
func Within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Modules returns the root and every module that it calls and that is at hand:
// a local one by its source, any other where init put it.
func Modules(dir, dataDir string) []Module {
	installed := Installed(dataDir)
	modules := []Module{{Dir: "."}}
	seen := map[string]bool{}
	for i := 0; i < len(modules); i++ {
		parent := modules[i]
		for _, call := range Named(parent.Path(dir), "module") {
			key := strings.TrimPrefix(parent.Key+"."+call.Labels[0], ".")
			module, ok := installed[key]
			if from := Literals(call.Body)["source"]; strings.HasPrefix(from, "./") || strings.HasPrefix(from, "../") {
				module, ok = Module{Key: key, Source: localSource(from), Dir: path.Join(parent.Dir, from)}, true
			}
			if ok && !seen[key] && strings.Count(key, ".") < moduleDepth {
				seen[key] = true
				modules = append(modules, module)
			}
		}
	}
	return modules
}

// localSource spells a path as Terraform does when it compares sources.
func localSource(from string) string {
	switch from = path.Clean(from); {
	case from == "." || from == "..":
		return from + "/"
	case strings.HasPrefix(from, "../"):
		return from
	}
	return "./" + from
}

// Snapshot reads a stack's configuration into one tree: the root's files, its
// lock file and variable files, and each module. A module outside the folder
// moves below .terraform/modules, where the list of modules finds it.
func Snapshot(dir, dataDir string) (fstest.MapFS, error) {
	tree := fstest.MapFS{}
	modules := Modules(dir, dataDir)
	placed := map[string]string{}
	for i, module := range modules {
		if placed[module.Dir] == "" {
			placed[module.Dir] = module.Dir
			if !filepath.IsLocal(module.Dir) {
				placed[module.Dir] = path.Join(path.Dir(config.ManifestFile), module.Key)
			}
			if err := readModule(tree, module.Path(dir), placed[module.Dir], i == 0); err != nil {
				return nil, err
			}
		}
		modules[i].Dir = placed[module.Dir]
	}
	if len(modules) > 1 {
		tree[config.ManifestFile] = &fstest.MapFile{Data: Manifest(modules)}
	}
	return tree, nil
}

func readModule(tree fstest.MapFS, dir, to string, root bool) error {
	entries, _ := os.ReadDir(dir) // a missing module leaves the configuration incomplete
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || !IsConfig(name) && (!root || !IsVariables(name) && name != config.LockFile) {
			continue
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		tree[path.Join(to, name)] = &fstest.MapFile{Data: data}
	}
	return nil
}
