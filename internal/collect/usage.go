package collect

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"tftriage/internal/model"
	"tftriage/internal/terraform/backend"
)

// describeUsage records what a printed command needs in order to work in this folder, or in a fresh clone.
func (s *Setup) describeUsage() {
	u := &s.Checkout.Usage
	u.Dir, u.RepoDir = relative(resolved("."), s.Options.Dir), relative(s.top, s.Options.Dir)
	s.offer(model.Context{Folder: u.RepoDir}, cmp.Or(s.origins["folder"], model.OriginCheckout))
	for _, file := range s.varFiles {
		u.VarFiles = append(u.VarFiles, relative(s.Options.Dir, file))
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(s.variableTexts())), s.hiddenVars, s.loggedVariables()) {
		if s.env.Get("TF_VAR_"+name) == "" {
			u.Vars = append(u.Vars, name)
		}
	}
	slices.Sort(u.Vars)
	u.Vars = slices.Compact(u.Vars)
	if s.backendErr != nil || s.terragrunt {
		return
	}
	recorded, _ := backend.Detect(s.workDir, s.env, nil) // backendErr would hold its error
	u.Reconfigure = recorded.Record != "" && recorded.Model() != s.Checkout.Backend
	u.NeedsInit = u.Reconfigure || !exists(backend.DataDir(s.workDir, s.env)) || s.backend.Type != backend.Local && !s.initialised()
	u.BackendConfig = s.initArguments()
}

func (s *Setup) loggedVariables() (names []string) {
	for _, setting := range cmp.Or(s.log, &model.ApplyLog{}).Settings.Variables {
		if setting.Name != "" {
			names = append(names, setting.Name)
		}
	}
	return names
}

// initArguments returns the files in use, and each setting that they and the backend block leave out.
func (s *Setup) initArguments() (arguments []string) {
	files := slices.DeleteFunc(slices.Clone(s.backendConfig), func(entry string) bool { return !filepath.IsAbs(entry) })
	for _, file := range files {
		arguments = append(arguments, relative(s.Options.Dir, file))
	}
	fresh, _ := backend.Detect(s.workDir, s.env.With("TF_DATA_DIR=.terraform-of-a-fresh-clone"), files)
	for _, name := range locatesState {
		if value := s.backend.Settings[name]; value != "" && value != fresh.Settings[name] {
			arguments = append(arguments, name+"="+value)
		}
	}
	return arguments
}

// Found says in one line which files and settings are used, and where each came from.
// It has no variable's value, and no backend setting that could be a secret.
func (s *Setup) Found() string {
	var parts, origins []string
	if run := s.Options.Run; run != nil {
		parts = append(parts, run.Title)
	} else {
		for _, path := range s.Logs {
			parts = append(parts, "log "+filepath.Base(path))
		}
	}
	if s.Plan != "" {
		parts = append(parts, "plan "+filepath.Base(s.Plan))
	}
	byOrigin := map[string][]string{}
	add := func(origin string, values ...string) {
		if values = slices.DeleteFunc(slices.Clone(values), func(v string) bool { return v == "" }); origin == "" || len(values) == 0 {
			return
		}
		if byOrigin[origin] == nil {
			origins = append(origins, origin)
		}
		byOrigin[origin] = append(byOrigin[origin], values...)
	}
	c, u := s.Context, s.Checkout.Usage
	add(s.origins["folder"], u.RepoDir)
	add(c.Origins["commit"], s.describeCommit())
	if c.Workspace != "" && c.Workspace != backend.DefaultWorkspace {
		add(c.Origins["workspace"], "workspace "+c.Workspace)
	}
	add(c.Origins["backend_config"], slices.DeleteFunc(slices.Clone(c.BackendConfig), func(entry string) bool { return !slices.Contains(u.BackendConfig, entry) })...)
	add(c.Origins["var_files"], c.VarFiles...)
	if s.origins["backend_config"] != "" && len(c.BackendConfig) == 0 {
		add(ProjectFile, u.BackendConfig...)
	}
	add(s.origins["var_files"], u.VarFiles...)
	if names := slices.Sorted(maps.Keys(s.variableTexts())); len(names) > 0 {
		add(s.origins["vars"], "values for "+strings.Join(names, " "))
	}
	known := &model.Case{Context: c, Plan: s.approved, Log: s.log}
	add(s.modeOrigin(), strings.Join(known.Mode().Flags(), " "))
	for _, origin := range origins {
		parts = append(parts, strings.Replace("from "+origin, "from given", "given", 1)+": "+strings.Join(byOrigin[origin], ", "))
	}
	if len(parts) == 0 {
		return ""
	}
	return "Using " + strings.Join(parts, " · ")
}

func (s *Setup) describeCommit() string {
	commit, u := s.Context.Commit, s.Checkout.Usage
	if commit == "" {
		return ""
	}
	commit = "commit " + commit[:min(len(commit), 7)]
	switch {
	case u.Ahead > 0 && u.Behind > 0:
		return fmt.Sprintf("%s (HEAD is %d ahead and %d behind)", commit, u.Ahead, u.Behind)
	case u.Ahead > 0:
		return fmt.Sprintf("%s (HEAD is %d ahead)", commit, u.Ahead)
	case u.Behind > 0:
		return fmt.Sprintf("%s (HEAD is %d behind)", commit, u.Behind)
	}
	return commit
}

func (s *Setup) modeOrigin() string {
	if s.saved() != nil {
		return fromPlan
	}
	origins := s.Context.Origins
	return cmp.Or(origins["destroy_mode"], origins["targets"], origins["excludes"], origins["replaces"], fromLog)
}
