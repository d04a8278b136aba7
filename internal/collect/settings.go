package collect

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/backend"
	"tftriage/internal/terraform/source"
)

// settings is how Terraform is run for this collection: as the run ran it, unless a flag says otherwise.
type settings struct {
	// workspace is "" where neither a flag nor the log names one.
	workspace string
	// backendConfig and varFiles hold absolute paths. A later entry outranks an earlier one.
	backendConfig, varFiles []string
	// vars holds what -var would set, and envVars the run's TF_VAR_NAME=value.
	vars    map[string]string
	envVars []string
	// hiddenVars names the variables that the run set to a value that its log hides.
	hiddenVars []string
	// lostVarFiles names the run's variable files that are not here.
	lostVarFiles []string
	// origins says where a setting that the context does not hold came from.
	origins map[string]string
}

// locatesState lists the backend settings that say where a state is. Only these are taken from a log, or
// printed. The others are credentials, or say how the pipeline signs in, or could send a sign-in elsewhere.
var locatesState = []string{
	"storage_account_name", "container_name", "key", "resource_group_name", "subscription_id", "tenant_id", "use_azuread_auth", "snapshot",
	"bucket", "prefix", "region", "workspace_key_prefix", "schema_name", "organization", "path",
}

// findSettings combines the flags, the run's context, its log and the project's file, in that order of trust.
func (s *Setup) findSettings() error {
	logged := model.RunSettings{Variables: s.Options.RunVariables}
	if s.log != nil {
		logged = s.log.Settings
	}
	o := &s.Options
	o.VarFiles, o.BackendConfig = slices.Clone(o.VarFiles), slices.Clone(o.BackendConfig)
	for i, file := range o.VarFiles {
		if o.VarFiles[i] = s.locate(file); !exists(o.VarFiles[i]) {
			return usererr.New("check --var-file", "%s does not exist", file)
		}
	}
	for i, setting := range o.BackendConfig {
		if path := s.locate(setting); exists(path) {
			o.BackendConfig[i] = path
		}
	}
	s.offer(s.loggedContext(logged), fromLog)
	s.workspace = cmp.Or(o.Workspace, o.Overrides.Workspace, logged.Workspace)
	s.findBackendConfig()
	return s.findVariables(logged.Variables)
}

// loggedContext returns what a log shows of the run, with its files as they lie in this checkout.
func (s *Setup) loggedContext(logged model.RunSettings) model.Context {
	c := model.Context{Workspace: logged.Workspace}
	here := func(file string) string {
		if path := s.inRepository(file, exists); path != "" {
			return relative(s.Options.Dir, path)
		}
		return file
	}
	for _, setting := range logged.BackendConfig {
		switch {
		case setting.Missing:
		case setting.File != "":
			c.BackendConfig = append(c.BackendConfig, here(setting.File))
		case slices.Contains(locatesState, setting.Name):
			c.BackendConfig = append(c.BackendConfig, setting.Name+"="+setting.Value)
		}
	}
	for _, setting := range logged.Variables {
		if setting.File != "" && !setting.Missing {
			c.VarFiles = append(c.VarFiles, here(setting.File))
		}
	}
	return c
}

// inProject resolves a file or a setting of the project's file, where {workspace} stands for the workspace's name.
func (s *Setup) inProject(entry string) string {
	selected, _ := backend.Selected(s.workDir, s.env)
	entry = strings.ReplaceAll(entry, "{workspace}", cmp.Or(s.workspace, selected, s.Context.Workspace, s.project.Workspace, backend.DefaultWorkspace))
	if strings.Contains(entry, "=") {
		return entry
	}
	return source.Within(s.Options.Dir, filepath.FromSlash(entry))
}

func (s *Setup) findBackendConfig() {
	if !s.initialised() && len(s.project.BackendConfig) > 0 {
		s.origins["backend_config"] = ProjectFile
		for _, entry := range s.project.BackendConfig {
			s.backendConfig = append(s.backendConfig, s.inProject(entry))
		}
		if key := cmp.Or(planTarget(cmp.Or(s.approved, &model.Plan{})).BackendKey, s.Context.BackendKey); key != "" {
			s.backendConfig = append(s.backendConfig, "key="+key)
		}
	}
	for _, entry := range s.Context.BackendConfig {
		name, _, isSetting := strings.Cut(entry, "=")
		switch path := s.inRepository(entry, exists); {
		case isSetting && slices.Contains(locatesState, name):
			s.backendConfig = append(s.backendConfig, entry)
		case !isSetting && path != "":
			s.backendConfig = append(s.backendConfig, path)
		case !isSetting && len(s.Options.BackendConfig) == 0:
			s.notef("The run used the backend file %s, which is not in this checkout. Give its settings with --backend-config.", entry)
		}
	}
	s.backendConfig = append(s.backendConfig, s.Options.BackendConfig...)
}

func (s *Setup) initialised() bool {
	return exists(filepath.Join(backend.DataDir(s.workDir, s.env), "terraform.tfstate"))
}

// plannedVariables returns the values of the plan that was approved last, which holds all that it was made with.
func (s *Setup) plannedVariables() model.Value {
	return cmp.Or(s.Options.Variables, cmp.Or(s.amended(), s.approved, &model.Plan{}).Variables)
}

func (s *Setup) findVariables(logged []model.Setting) error {
	s.vars = map[string]string{}
	planned := s.plannedVariables() != ""
	if !planned {
		for _, name := range slices.Sorted(maps.Keys(s.project.Vars)) {
			if s.env.Get("TF_VAR_"+name) == "" {
				s.envVars, s.origins["vars"] = append(s.envVars, "TF_VAR_"+name+"="+s.project.Vars[name]), ProjectFile
			}
		}
	}
	s.findVarFiles()
	for i, setting := range logged {
		switch {
		case setting.File != "" || setting.Name == "":
			if setting.Missing && len(s.varFiles) == 0 {
				s.lostVarFiles = append(s.lostVarFiles, cmp.Or(setting.File, "***"))
			}
		case setting.Missing:
			s.hiddenVars = append(s.hiddenVars, setting.Name)
			delete(s.vars, setting.Name)
		case planned:
		case setting.Env:
			s.envVars, s.origins["vars"] = append(s.envVars, "TF_VAR_"+setting.Name+"="+setting.Value), fromLog
		case !s.setByLaterFile(setting.Name, logged[i+1:]):
			s.vars[setting.Name], s.origins["vars"] = setting.Value, fromLog
		}
	}
	for _, pair := range given(s.Options.Vars, nil) {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return usererr.New("write it as --var NAME=VALUE", "a --var has no name or no = sign")
		}
		s.vars[name] = value
	}
	return nil
}

// findVarFiles takes the run's files, or else the project's. Those given by flag outrank both, and stand in for any that are lost.
func (s *Setup) findVarFiles() {
	for _, file := range s.Context.VarFiles {
		if path := s.inRepository(file, exists); path != "" {
			s.varFiles = append(s.varFiles, path)
		} else if len(s.Options.VarFiles) == 0 {
			s.lostVarFiles = append(s.lostVarFiles, file)
		}
	}
	if len(s.Context.VarFiles)+len(s.Options.VarFiles) == 0 {
		for _, file := range s.project.VarFiles {
			if s.origins["var_files"] = ProjectFile; exists(s.inProject(file)) {
				s.varFiles = append(s.varFiles, s.inProject(file))
			} else {
				s.lostVarFiles = append(s.lostVarFiles, relative(s.Options.Dir, s.inProject(file)))
			}
		}
	}
	s.varFiles = slices.DeleteFunc(s.varFiles, func(file string) bool { return slices.Contains(s.Options.VarFiles, file) })
	s.varFiles = append(s.varFiles, s.Options.VarFiles...)
}

func (s *Setup) setByLaterFile(name string, later []model.Setting) bool {
	files := slices.Clone(s.Options.VarFiles)
	for _, setting := range later {
		if path := s.inRepository(setting.File, exists); path != "" {
			files = append(files, path)
		}
	}
	return slices.ContainsFunc(files, func(file string) bool { return source.Attributes(source.Body(file))[name] != nil })
}

// variableTexts returns the values that were given as text, by name.
func (s *settings) variableTexts() map[string]string {
	texts := map[string]string{}
	for _, entry := range s.envVars {
		name, value, _ := strings.Cut(strings.TrimPrefix(entry, "TF_VAR_"), "=")
		texts[name] = value
	}
	maps.Copy(texts, s.vars)
	return texts
}
