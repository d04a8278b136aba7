package collect

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/binary"
)

// ProjectFile holds what a repository's stacks always need. It is looked for from the stack's folder up to the repository's root.
const ProjectFile = ".tftriage.yaml"

// project holds the defaults for a stack. Everything that is known of the run outranks them.
// Its files are relative to the stack's folder, as they are for Terraform.
type project struct {
	ApplyIn       model.ApplyIn     `yaml:"apply_in"`
	Binary        string            `yaml:"binary"`
	Workspace     string            `yaml:"workspace"`
	Subscription  string            `yaml:"subscription"`
	BackendConfig []string          `yaml:"backend_config"`
	VarFiles      []string          `yaml:"var_files"`
	Vars          map[string]string `yaml:"vars"`
	// Stacks holds the settings of single stacks, by their folder relative to the file.
	Stacks map[string]project `yaml:"stacks"`
}

// fill takes from outer whatever p leaves out.
func (p *project) fill(outer project) {
	p.ApplyIn, p.Binary = cmp.Or(p.ApplyIn, outer.ApplyIn), cmp.Or(p.Binary, outer.Binary)
	p.Workspace, p.Subscription = cmp.Or(p.Workspace, outer.Workspace), cmp.Or(p.Subscription, outer.Subscription)
	p.BackendConfig, p.VarFiles = slices.Concat(outer.BackendConfig, p.BackendConfig), slices.Concat(outer.VarFiles, p.VarFiles)
	for name, value := range outer.Vars {
		if _, set := p.Vars[name]; !set {
			p.Vars[name] = value
		}
	}
}

func (s *Setup) readProject() error {
	s.project = project{Vars: map[string]string{}}
	for dir := s.Options.Dir; ; dir = filepath.Dir(dir) {
		file := filepath.Join(dir, ProjectFile)
		p, err := parseProject(file)
		if err != nil {
			return usererr.New(cmp.Or(usererr.Hint(err), "correct it; its keys are apply_in, binary, workspace, subscription, backend_config, var_files, vars and stacks"),
				"reading %s: %w", file, err)
		}
		for folder, stack := range p.Stacks {
			if path.Clean(folder) == cmp.Or(relative(dir, s.Options.Dir), ".") {
				s.project.fill(stack)
			}
		}
		if s.project.fill(p); dir == s.top {
			return nil
		}
	}
}

func parseProject(file string) (p project, err error) {
	if info, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return p, nil
	} else if err == nil && (!info.Mode().IsRegular() || info.Size() > 1<<20) {
		return p, errors.New("it is not a plain file of at most 1 MiB")
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return p, err
	}
	decoder := yaml.NewDecoder(strings.NewReader(strings.TrimRight(textio.Decode(data), "\x1a\x00")))
	decoder.KnownFields(true)
	switch err := decoder.Decode(&p); {
	case err == nil, errors.Is(err, io.EOF):
		return p, p.check()
	case strings.Contains(textio.Key(err.Error()), "fieldallowexec"):
		return p, usererr.New("remove it, and give --allow-exec on the command line", "a repository cannot allow its own programs to run")
	default:
		return p, errors.New(strings.NewReplacer("yaml: unmarshal errors:\n  ", "", " in type collect.project", "", "\n ", ";").Replace(err.Error()))
	}
}

func (p project) check() error {
	if !slices.Contains([]model.ApplyIn{"", model.ApplyInCI, model.ApplyHere}, p.ApplyIn) {
		return usererr.New("write ci or here", "apply_in is %q", p.ApplyIn)
	}
	// A path would let a repository choose the program that runs.
	if !slices.Contains([]string{"", binary.Terraform, binary.Tofu}, p.Binary) {
		return usererr.New("write terraform or tofu, or give a path with --binary", "binary is %q", p.Binary)
	}
	for _, stack := range p.Stacks {
		if err := stack.check(); err != nil {
			return err
		}
	}
	return nil
}
