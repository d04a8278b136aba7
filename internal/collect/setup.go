package collect

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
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
	// Continues is true where the same run was diagnosed before, and Options.CaseDir is its case.
	Continues bool

	env environ.Env
	// startDir is the folder that was given or, without --dir, the current one. The stack can turn out to be another.
	startDir string
	// dirGiven is true where the user, or the case, has named the stack's folder.
	dirGiven bool
	// top is the repository's root, or the stack's folder outside a repository.
	top string
	// workDir is where the binary runs: the stack's folder, or a Terragrunt unit's cache.
	workDir    string
	terragrunt bool
	hasConfig  bool
	// stored is the case as it stands, where this is a later round.
	stored *model.Case

	inputs
	settings
	project project
	earlier []model.Context
	// remembered is the context of the case's last round.
	remembered model.Context

	provider   signin.Settings
	backend    backend.Config
	backendErr error
	bin        *binary.Binary
	binErr     error
	repo       *gitinfo.Repo
	// commit is the commit to plan; "" for the files as they are.
	commit string
	// commitMissing is true where the checkout lacks that commit.
	commitMissing bool

	probes  []probe.Probe
	metrics []probe.Metric
}

// Detect looks at the folder, and at the case if Options.CaseDir is one. It
// uses no network. A missing log or plan is no error; a named one that cannot
// be read is.
func Detect(ctx context.Context, options Options) (*Setup, error) {
	s, err := detect(ctx, options)
	if err == nil && !s.hasConfig && s.Plan == "" && s.log == nil && s.Options.StateFile == "" && !s.terragrunt {
		return nil, usererr.New(whichStack(stacksBelow(s.Options.Dir), s.Options.Dir), "%s has no Terraform configuration", s.Options.Dir)
	}
	return s, err
}

func detect(ctx context.Context, options Options) (*Setup, error) {
	s := &Setup{Options: options, env: options.Env, settings: settings{origins: map[string]string{}}}
	if err := s.findInputs(); err != nil {
		return nil, err
	}
	if options.CaseDir = s.earlierCase(); options.CaseDir != "" {
		options.Dir = s.Options.Dir
		s = &Setup{Options: options, env: options.Env, settings: settings{origins: s.origins}, Continues: true, startDir: s.startDir}
		if err := s.findInputs(); err != nil {
			return nil, err
		}
	}
	s.findBinary()
	var wg sync.WaitGroup
	version := s.Context.TerraformVersion
	wg.Go(func() { s.readVersion(ctx, version) })
	wg.Go(func() { s.readGit(ctx) })
	wg.Wait()
	s.assumeFromCheckout()
	s.describeUsage()
	return s, ctx.Err()
}

// findInputs works out the run from files alone. Each step may use what the earlier ones found.
func (s *Setup) findInputs() error {
	for _, step := range []func() error{
		s.resume, s.settle, s.parseChecks, s.findLogs, s.readFrozen, s.findStack, s.readProject, s.chooseApply, s.findContext, s.findPlan, s.findSettings,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	s.provider = s.providerSettings()
	s.Checkout.Subscription = s.provider.Get("subscription_id")
	s.describeRun()
	s.findBackend()
	return nil
}

// settle checks the time limits, and enters the folder that was given.
func (s *Setup) settle() error {
	o := &s.Options
	o.Timeout, o.PlanTimeout = cmp.Or(o.Timeout, DefaultTimeout), cmp.Or(o.PlanTimeout, DefaultPlanTimeout)
	if o.Timeout < 0 || o.PlanTimeout < 0 {
		return usererr.New("give a time such as 90s or 5m", "--timeout or --plan-timeout is negative")
	}
	s.dirGiven, o.Dir = o.Dir != "", resolved(cmp.Or(o.Dir, "."))
	if info, err := os.Stat(o.Dir); err != nil || !info.IsDir() {
		return usererr.New("name the stack's folder with --dir", "%s is not a folder", o.Dir)
	}
	s.startDir = cmp.Or(s.startDir, o.Dir)
	if filepath.Base(o.Binary) != o.Binary && o.Binary != "" {
		o.Binary = absolute(o.Binary)
	}
	s.enter(o.Dir)
	return nil
}

// enter makes a folder the stack's.
func (s *Setup) enter(dir string) {
	o := &s.Options
	o.Dir, s.Checkout.Dir, s.workDir, s.top = dir, dir, dir, repositoryRoot(dir)
	if s.terragrunt = isTerragruntUnit(o.Dir); s.terragrunt {
		s.workDir = cmp.Or(terragruntWorkDir(o.Dir, s.env), o.Dir)
	}
	// Until a unit has run, its files lack the generated backend and providers.
	s.hasConfig = len(source.Files(s.workDir)) > 0 && (!s.terragrunt || exists(backend.DataDir(s.workDir, s.env)))
}

// locate resolves a path from the current folder or, failing that, from the stack's.
func (s *Setup) locate(path string) string {
	if inStack := source.Within(s.Options.Dir, path); !exists(path) && exists(inStack) {
		return inStack
	}
	return filepath.Join(resolved(filepath.Dir(absolute(path))), filepath.Base(path))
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

// resolved returns an absolute path without links, as git prints it.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(absolute(path)); err == nil {
		return target
	}
	return absolute(path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
