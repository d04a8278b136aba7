package collect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/terraform/source"
)

// resume takes up a case that exists: its evidence, and the settings that it was collected with.
func (s *Setup) resume() error {
	o := &s.Options
	if entries, _ := os.ReadDir(o.CaseDir); o.CaseDir == "" || len(entries) == 0 {
		return nil
	}
	if !exists(filepath.Join(o.CaseDir, casefile.ManifestFile)) && absolute(o.CaseDir) == absolute(cmp.Or(o.Dir, ".")) && len(source.Files(o.CaseDir)) > 0 {
		return usererr.New("name another folder for the case, or name none", "%s is the stack's folder, and tftriage does not write a case there", o.CaseDir)
	}
	var err error
	if s.stored, err = casefile.Load(o.CaseDir); err != nil {
		return err
	}
	was, err := Remembered(o.CaseDir)
	if err != nil {
		return err
	}
	if o.Dir == "" && exists(was.Dir) {
		o.Dir = was.Dir
	}
	o.Workspace, o.Binary, o.Previous = cmp.Or(o.Workspace, was.Workspace), cmp.Or(o.Binary, was.Binary), cmp.Or(o.Previous, was.Previous)
	o.Timeout, o.PlanTimeout = cmp.Or(o.Timeout, was.Timeout), cmp.Or(o.PlanTimeout, was.PlanTimeout)
	o.AllowExec, o.Fork = o.AllowExec || was.AllowExec, o.Fork || was.Fork
	if !slices.Contains(o.Vars, "") {
		o.Vars = slices.Concat(slices.DeleteFunc(was.Vars, func(v string) bool { return slices.Contains(o.Vars, v) }), o.Vars)
	}
	o.BackendConfig, o.VarFiles = given(o.BackendConfig, was.BackendConfig), given(o.VarFiles, was.VarFiles)
	o.Probes, o.Metrics = given(o.Probes, was.Probes), given(o.Metrics, was.Metrics)
	return nil
}

// given prefers a list from the command line. One empty string clears what was remembered.
func given(now, remembered []string) []string {
	if len(now) == 0 {
		return remembered
	}
	return slices.DeleteFunc(slices.Clone(now), func(s string) bool { return s == "" })
}

// Remembered returns the settings of a case's newest round; none for a hand-made case.
func Remembered(caseDir string) (Options, error) {
	var o Options
	path := newestStored(caseDir, casefile.SettingsFile)
	if path == "" {
		return o, nil
	}
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &o) != nil {
		return o, usererr.New("collect into a new case", "%s cannot be read", path)
	}
	return o, nil
}

// newestStored returns the path of the last file that a round stored under a name, or "".
func newestStored(caseDir, name string) string {
	manifest, err := casefile.ReadManifest(os.DirFS(caseDir))
	if err != nil || manifest.Newest(name) == "" {
		return ""
	}
	return filepath.Join(caseDir, filepath.FromSlash(manifest.Newest(name)))
}

// earlierCase returns the case that an earlier diagnosis of the same run made, or "".
// It is the same run if it has the same URL, frozen context or log, and is about the same state.
func (s *Setup) earlierCase() string {
	if s.Options.CaseDir != "" || s.Options.NoRun {
		return ""
	}
	var logs []string
	for _, f := range s.logFiles {
		logs = append(logs, digest(f.path))
	}
	for _, c := range casefile.List(casefile.DefaultRoot(s.env)) {
		sameState := c.Checkout.Dir == s.Checkout.Dir && c.Checkout.Workspace == s.Checkout.Workspace && c.Checkout.Backend == s.Checkout.Backend
		sameRun := c.Context.RunURL != "" && c.Context.RunURL == s.Context.RunURL ||
			!c.Context.FrozenAt.IsZero() && c.Context.FrozenAt.Equal(s.Context.FrozenAt) ||
			slices.ContainsFunc(logs, func(sum string) bool { return slices.Contains(c.Logs, sum) })
		if sameState && sameRun {
			return c.Path
		}
	}
	return ""
}

// storedFiles returns the paths of the case's files that are in force in a role.
func (s *Setup) storedFiles(role string) []string {
	var paths []string
	if s.stored != nil {
		for _, f := range s.stored.Files {
			if f.Role == role {
				paths = append(paths, filepath.Join(s.Options.CaseDir, filepath.FromSlash(f.Path)))
			}
		}
	}
	return paths
}

// newCaseDir makes a case's folder in the user's state directory, with a name that is short and needs no quoting.
func (s *Setup) newCaseDir(now time.Time) (string, error) {
	const longest = 24
	root := casefile.DefaultRoot(s.env)
	if root == "" {
		return "", usererr.New("name a folder with --case", "there is no home folder to keep the case in")
	}
	stem := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(cmp.Or(s.Context.Incident, filepath.Base(s.Options.Dir))), "-")
	stem = cmp.Or(strings.Trim(stem[:min(len(stem), longest)], "-"), "case") + now.UTC().Format("-0102-1504")
	err := os.MkdirAll(root, 0o700)
	for n, name := 2, stem; err == nil || os.IsExist(err); n, name = n+1, fmt.Sprintf("%s-%d", stem, n) {
		if err = os.Mkdir(filepath.Join(root, name), 0o700); err == nil {
			return filepath.Join(root, name), nil
		}
	}
	return "", usererr.New("name another folder with --case", "cannot create the case: %w", err)
}
