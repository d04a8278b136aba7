package incident

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"tftriage/internal/base/environ"
	"tftriage/internal/casefile/runcontext"
	"tftriage/internal/collect"
	"tftriage/internal/model"
	"tftriage/internal/redact"
)

// Detected is what a session's next collection would start from. It is masked.
type Detected struct {
	Dir string
	// Backend and Workspace say which state is read, whatever the run used.
	Backend, Workspace string
	Context            model.Context
	Log, Plan          FileChoice
	// Notes says what was passed over or assumed.
	Notes []string
}

// FileChoice is a file of the run, with the others that could be it.
type FileChoice struct {
	Paths []string
	// Stored is true of files that the case already holds, and Given of those that the user named.
	Stored, Given bool
	Candidates    []string
}

// Corrections is what the user changed of what was detected.
type Corrections struct {
	Context              model.Context
	Log, Plan, Workspace string
	// RunURL names a run whose logs and artifacts are to be downloaded.
	RunURL string
	// Variables holds values for the plans, as NAME=value. They are kept in memory only.
	Variables []string
}

func (c Corrections) withVariables(options collect.Options) collect.Options {
	options.Env = slices.Clone(options.Env)
	for _, variable := range c.Variables {
		options.Env = environ.Env(options.Env).With("TF_VAR_" + variable)
	}
	return options
}

// withRun returns the given options, with what was downloaded from a run's URL. Each URL is downloaded once.
func (s *Session) withRun(ctx context.Context, url string) (collect.Options, error) {
	if url == "" {
		return s.given(), nil
	}
	s.downloading.Lock()
	defer s.downloading.Unlock()
	if _, ok := s.downloads[url]; !ok {
		options, remove, err := FetchRun(ctx, url, withoutRun(s.given()), s.Keys)
		if err != nil {
			return options, err
		}
		s.downloads[url] = options
		s.removeOnClose(remove)
	}
	return s.downloads[url], nil
}

// withoutRun drops the files of a run from the options, and keeps what says how to read the stack.
func withoutRun(o collect.Options) collect.Options {
	o.Run, o.Logs, o.Plan, o.ContextFile, o.EarlierContexts, o.Temporary, o.Quick = nil, nil, "", "", nil, "", false
	return o
}

func (s *Session) detect(ctx context.Context, c Corrections) (*collect.Setup, error) {
	options, err := s.withRun(ctx, c.RunURL)
	if err != nil {
		return nil, err
	}
	options = c.withVariables(options)
	overrides := options.Overrides
	s.locked(func() { options.CaseDir = cmp.Or(s.dir, options.CaseDir) })
	options.Overrides = c.Context
	runcontext.Fill(&options.Overrides, overrides, "")
	options.Overrides.Origins = nil
	options.Plan, options.Workspace = cmp.Or(c.Plan, options.Plan), cmp.Or(c.Workspace, options.Workspace)
	if c.Log != "" {
		options.Logs, options.ReplaceLogs = []string{c.Log}, true
	}
	return collect.Detect(ctx, options)
}

// Detect finds what a collection would read, with the user's corrections on top.
func (s *Session) Detect(ctx context.Context, c Corrections) (Detected, error) {
	found, err := s.detect(ctx, c)
	if err != nil {
		return Detected{}, err
	}
	var known *model.Case
	s.locked(func() { s.corrections, known = c, s.loaded })
	if found.Continues {
		found.Notes = append(found.Notes, "This run was diagnosed before, so collecting continues its case "+filepath.Base(found.Options.CaseDir)+".")
	}
	masked := redact.Diagnosis(known, &model.Diagnosis{Context: found.Context, Alerts: found.Notes})
	choice := func(paths, candidates []string, given bool) FileChoice {
		dir := found.Options.CaseDir
		stored := len(paths) > 0 && dir != "" && strings.HasPrefix(paths[0], dir+string(filepath.Separator))
		return FileChoice{Paths: paths, Stored: stored, Given: given, Candidates: candidates}
	}
	backend := found.Checkout.Backend
	return Detected{
		Dir: found.Options.Dir, Context: masked.Context, Notes: masked.Alerts, Workspace: found.Checkout.Workspace,
		Backend: strings.Join(nonEmpty(backend.Type, strings.Join(nonEmpty(backend.Account, backend.Container, backend.Key), "/")), ": "),
		Log:     choice(found.Logs, found.LogCandidates, len(found.Options.Logs) > 0),
		Plan:    choice(nonEmpty(found.Plan), found.PlanCandidates, found.Options.Plan != ""),
	}, nil
}

func nonEmpty(parts ...string) []string {
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}

// Collect adds a round to the case, with the corrections that Detect last accepted. No sources means all of them.
func (s *Session) Collect(ctx context.Context, only []model.Source, notify func(collect.Progress)) error {
	var corrections Corrections
	s.locked(func() { corrections = s.corrections })
	// The folder and the case may have changed since Detect looked at them.
	setup, err := s.detect(ctx, corrections)
	if err != nil {
		return err
	}
	_, err = collect.Run(ctx, setup, only, func(p collect.Progress) {
		s.locked(func() { s.dir = p.CaseDir })
		notify(p)
	})
	return err
}
