package collect

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"tftriage/internal/azure/signin"
	"tftriage/internal/base/environ"
	"tftriage/internal/base/usererr"
	"tftriage/internal/collect/probe"
	"tftriage/internal/model"
	"tftriage/internal/terraform/backend"
	"tftriage/internal/terraform/binary"
	"tftriage/internal/terraform/gitinfo"
	"tftriage/internal/terraform/source"
)

// Setup is what a round would collect. To choose other files, amend Options and Detect again.
type Setup struct {
	// Options has absolute paths, and the settings that an existing case remembers.
	Options Options
	// Context is what the run used, with each value's origin. It may be corrected before Run.
	Context model.Context
	// Checkout is what is here now.
	Checkout model.Checkout
	// Logs and Plan are the files in use. The candidates are all that were seen in the folder, newest first.
	Logs           []string
	Plan           string
	LogCandidates  []string
	PlanCandidates []string
	// Notes says what was passed over or assumed.
	Notes []string

	env environ.Env
	// workDir is where the binary runs: the stack's folder, or a Terragrunt unit's cache.
	workDir    string
	terragrunt bool
	hasConfig  bool
	// stored is the case as it stands, where this is a later round.
	stored *model.Case

	inputs
	earlier []model.Context
	// remembered is the context of the case's last round.
	remembered model.Context

	provider   signin.Settings
	backend    backend.Config
	backendErr error
	bin        *binary.Binary
	binErr     error
	repo       *gitinfo.Repo
	gitErr     error
	// commit is the commit to plan; "" for the files as they are.
	commit string

	probes  []probe.Probe
	metrics []probe.Metric
}

// Detect looks at the folder, and at the case if Options.CaseDir is one. It
// uses no network. A missing log or plan is no error; a named one that cannot
// be read is.
func Detect(ctx context.Context, options Options) (*Setup, error) {
	s, err := detect(ctx, options)
	if err == nil && !s.hasConfig && s.Plan == "" && s.log == nil && s.Options.StateFile == "" && !s.terragrunt {
		return nil, usererr.New("run this in the stack's folder, or name it with --dir; with only a log, use: tftriage explain LOG",
			"%s has no Terraform configuration", s.Options.Dir)
	}
	return s, err
}

func detect(ctx context.Context, options Options) (*Setup, error) {
	s := &Setup{Options: options, env: options.Env}
	for _, step := range []func() error{s.resume, s.settle, s.parseChecks, s.findContext, s.findLogs, s.findPlan} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	s.provider = s.providerSettings()
	s.Checkout.Subscription = s.provider.Get("subscription_id")
	s.describeRun()
	s.findBackend()
	s.findBinary()
	var wg sync.WaitGroup
	version := s.Context.TerraformVersion
	wg.Go(func() { s.readVersion(ctx, version) })
	wg.Go(func() { s.readGit(ctx) })
	wg.Wait()
	s.assumeFromCheckout()
	return s, ctx.Err()
}

// WorkDir returns the folder that the binary runs in: the stack's, or a Terragrunt unit's cache.
func (s *Setup) WorkDir() string { return s.workDir }

// GitErr says why the folder could not be read as a git checkout, or is nil.
func (s *Setup) GitErr() error { return s.gitErr }

// settle makes every path absolute, and finds the folder that the binary runs in.
func (s *Setup) settle() error {
	o := &s.Options
	o.Timeout, o.PlanTimeout = cmp.Or(o.Timeout, DefaultTimeout), cmp.Or(o.PlanTimeout, DefaultPlanTimeout)
	if o.Timeout < 0 || o.PlanTimeout < 0 {
		return usererr.New("give one such as 90s or 5m", "a time limit is negative")
	}
	o.Dir = absolute(cmp.Or(o.Dir, "."))
	if info, err := os.Stat(o.Dir); err != nil || !info.IsDir() {
		return usererr.New("name the stack's folder with --dir", "%s is not a folder", o.Dir)
	}
	if resolved, err := filepath.EvalSymlinks(o.Dir); err == nil {
		o.Dir = resolved
	}
	if filepath.Base(o.Binary) != o.Binary && o.Binary != "" {
		o.Binary = absolute(o.Binary)
	}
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
	s.Checkout.Dir, s.workDir = o.Dir, o.Dir
	if s.terragrunt = isTerragruntUnit(o.Dir); s.terragrunt {
		s.workDir = cmp.Or(terragruntWorkDir(o.Dir, s.env), o.Dir)
	}
	// Until a unit has run, its files lack the generated backend and providers.
	s.hasConfig = len(source.Files(s.workDir)) > 0 && (!s.terragrunt || exists(backend.DataDir(s.workDir, s.env)))
	return nil
}

// locate resolves a path from the current folder or, failing that, from the stack's.
func (s *Setup) locate(path string) string {
	if inStack := source.Within(s.Options.Dir, path); !exists(path) && exists(inStack) {
		return inStack
	}
	if resolved, err := filepath.EvalSymlinks(filepath.Dir(absolute(path))); err == nil {
		return filepath.Join(resolved, filepath.Base(path))
	}
	return absolute(path)
}

func (s *Setup) parseChecks() error {
	for _, text := range s.Options.Probes {
		p, err := probe.Parse(text)
		if err != nil {
			return err
		}
		s.probes = append(s.probes, p)
	}
	for _, text := range s.Options.Metrics {
		m, err := probe.ParseMetric(text)
		if err != nil {
			return err
		}
		s.metrics = append(s.metrics, m)
	}
	return nil
}

func (s *Setup) notef(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
