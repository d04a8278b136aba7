package collect

import (
	"bytes"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/textio"
	"tftriage/internal/casefile"
	"tftriage/internal/terraform/applylog"
	"tftriage/internal/terraform/source"
)

const sniffSize = 256 << 10

type fileKind int

const (
	otherFile fileKind = iota
	savedPlan
	encryptedPlan
	planJSON
	applyLog
	// unopened is a file whose name suggests a log, and whose content is out of reach.
	unopened
)

// found is a file that may be evidence.
type found struct {
	path     string
	kind     fileKind
	modified time.Time
	// copied is true of a file whose time is that of its copying.
	copied bool
	// err says why the file could not be opened.
	err error
}

// filesIn lists the top of each folder once.
func filesIn(dirs ...string) (paths []string) {
	for _, dir := range slices.Compact(dirs) {
		entries, _ := os.ReadDir(dir) // what cannot be listed offers nothing
		for _, entry := range entries {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// recognise tells the files by their content, and returns those that are evidence, newest first.
func (s *Setup) recognise(paths []string) []found {
	var files []found
	for _, path := range paths {
		if name := filepath.Base(path); mayBeEvidence(name) {
			f, err := inspect(path)
			if f.copied = s.isTemporary(path); f.kind == otherFile && casefile.SuggestedSource(name) == casefile.RoleLog {
				if f.err = err; err == nil && casefile.IsSealed(name) {
					f.err = casefile.ErrSealed
				}
				if f.err != nil && !errors.Is(f.err, fs.ErrNotExist) {
					f.kind = unopened
				}
			}
			if f.kind != otherFile {
				files = append(files, f)
			}
		}
	}
	slices.SortStableFunc(files, func(a, b found) int { return b.modified.Compare(a.modified) })
	return files
}

// mayBeEvidence passes over the stack's own files, and prose that quotes a log.
func mayBeEvidence(name string) bool {
	return !source.IsConfig(name) && !source.IsVariables(name) && !strings.Contains(name, "tfstate") &&
		!slices.Contains([]string{".md", ".hcl", ".yaml", ".yml", ".sh", ".ps1"}, filepath.Ext(textio.UnpackedName(name)))
}

func inspect(path string) (found, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return found{path: path}, err
	}
	file := found{path: path, modified: info.ModTime().UTC()}
	if isLargeArchive(path, info.Size()) {
		return file, nil
	}
	f, err := openUnpacked(path)
	if err != nil {
		return file, err
	}
	defer f.Close()
	head, err := io.ReadAll(io.LimitReader(f, sniffSize))
	text := textio.Decode(head)
	switch {
	case applylog.IsZip(head):
		// The first entry's name follows its header, and a saved plan's is tfplan.
		if bytes.Contains(head[:min(len(head), 64)], []byte(casefile.SavedPlanFile)) {
			file.kind = savedPlan
		}
	case strings.HasPrefix(text, "{") && strings.Contains(text, `"encrypted_data"`):
		if !strings.Contains(text, `"lineage"`) {
			file.kind = encryptedPlan
		}
	case strings.Contains(text, `"format_version"`) && (strings.Contains(text, `"planned_values"`) || strings.Contains(text, `"resource_changes"`)):
		file.kind = planJSON
	case applylog.Sniff(head):
		file.kind = applyLog
	}
	return file, err
}

// isLargeArchive recognises a deployment package, such as a function's zip, so that it is not unpacked in memory.
func isLargeArchive(path string, size int64) bool {
	return size > 32<<20 && strings.EqualFold(filepath.Ext(path), ".zip") && casefile.SuggestedSource(path) == ""
}

func ofKind(files []found, kinds ...fileKind) []found {
	return slices.DeleteFunc(slices.Clone(files), func(f found) bool { return !slices.Contains(kinds, f.kind) })
}

func pathsOf(files []found) []string {
	var paths []string
	for _, f := range files {
		paths = append(paths, f.path)
	}
	return paths
}

func isTerragruntUnit(dir string) bool {
	return exists(filepath.Join(dir, "terragrunt.hcl")) || exists(filepath.Join(dir, "terragrunt.hcl.json"))
}

// terragruntWorkDir returns the folder in a unit's cache that was last run in,
// or "". It holds the generated backend and providers, so Terragrunt itself,
// whose hooks and dependencies can write, never has to run.
func terragruntWorkDir(unit string, env environ.Env) (dir string) {
	var newest time.Time
	cache := filepath.Join(unit, ".terragrunt-cache")
	if shared := env.Get("TG_DOWNLOAD_DIR", "TERRAGRUNT_DOWNLOAD"); shared != "" {
		cache = filepath.Join(source.Within(unit, shared), terragruntKey(unit))
	}
	_ = filepath.WalkDir(cache, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != ".terraform" && entry.Name() != ".git" {
			return nil
		}
		if info, err := os.Stat(filepath.Dir(path)); err == nil && entry.Name() == ".terraform" && info.ModTime().After(newest) {
			dir, newest = filepath.Dir(path), info.ModTime()
		}
		return fs.SkipDir
	})
	return dir
}

// terragruntKey is the name of a unit's folder in a cache that units share.
func terragruntKey(unit string) string {
	sum := sha1.Sum([]byte(filepath.ToSlash(unit)))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}
