package tui

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"tftriage/internal/casefile"
	"tftriage/internal/casefile/runcontext"
	"tftriage/internal/collect"
	"tftriage/internal/incident"
	"tftriage/internal/model"
	"tftriage/internal/redact"
	"tftriage/runbooks"
)

// live is the Service of a real incident.
type live struct {
	options collect.Options
	version string

	// in is used only by Load, Attest, Write and SaveTicks, which never overlap.
	in *incident.Incident
	// fresh is true of an incident that was opened just now, and need not be read again.
	fresh bool

	// mu guards what follows.
	mu sync.Mutex
	// dir is the case's folder, once there is one that can be added to.
	dir         string
	loaded      *model.Case
	stamp       string
	corrections Corrections
}

// NewService returns the service of an open incident or, where in is nil, of
// the one that a collection with these options will make. A bundle names
// version as the tool that wrote it.
func NewService(in *incident.Incident, options collect.Options, version string) Service {
	l := &live{in: in, fresh: in != nil, options: options, version: version, loaded: &model.Case{}}
	if in != nil && in.Writable() {
		l.dir = in.Path
	}
	return l
}

func (l *live) locked(do func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	do()
}

func (l *live) Load() (Snapshot, error) {
	var dir string
	var err error
	l.locked(func() { dir, l.stamp = l.dir, folderStamp(l.dir) })
	switch {
	case l.fresh:
		l.fresh = false
	case l.in != nil:
		err = l.in.Reload()
	case dir == "":
		return Snapshot{}, nil
	default:
		// Printed commands are pasted, so the case goes by its bare name where that finds it.
		name := filepath.Base(dir)
		l.in, err = incident.Open(pick(incident.Locate(name, l.options.Env) == dir, name, dir), incident.OpenOptions{Env: l.options.Env})
	}
	if err != nil {
		return Snapshot{Path: dir}, err
	}
	c := l.in.Case
	l.locked(func() { l.loaded = c })
	snapshot := Snapshot{Path: cmp.Or(l.in.Path, c.Name), Diagnosis: l.in.Diagnose(), Held: held(c)}
	if c.Collection != nil {
		snapshot.CollectedAt = c.Collection.StartedAt
	}
	if c.Lock != nil && c.Lock.Held {
		snapshot.Locked, snapshot.LockID = true, c.Lock.ID
	}
	switch {
	case l.in.Writable():
		snapshot.Ticks = readTicks(dir)
	case l.in.Path == "":
		snapshot.ReadOnly = "This is a recorded demo, and read-only. Run tftriage in a stack's folder for a case of your own."
	default:
		snapshot.ReadOnly = "A bundle is read-only. To add to it, open the case folder that it was made from."
	}
	return snapshot, nil
}

func (l *live) Changed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return folderStamp(l.dir) != l.stamp
}

func (l *live) detect(ctx context.Context, c Corrections) (*collect.Setup, error) {
	options := l.options
	l.locked(func() { options.CaseDir = cmp.Or(l.dir, options.CaseDir) })
	options.Overrides = c.Context
	runcontext.Fill(&options.Overrides, l.options.Overrides, "")
	options.Overrides.Origins = nil
	options.Plan, options.Workspace = cmp.Or(c.Plan, options.Plan), cmp.Or(c.Workspace, options.Workspace)
	if c.Log != "" {
		options.Logs, options.ReplaceLogs = []string{c.Log}, true
	}
	return collect.Detect(ctx, options)
}

func (l *live) Detect(ctx context.Context, c Corrections) (Setup, error) {
	found, err := l.detect(ctx, c)
	if err != nil {
		return Setup{}, err
	}
	var known *model.Case
	l.locked(func() { l.corrections, known = c, l.loaded })
	masked := redact.Diagnosis(known, &model.Diagnosis{Context: found.Context, Alerts: found.Notes})
	backend := found.Checkout.Backend
	choice := func(paths, candidates []string, given bool) FileChoice {
		c := FileChoice{Paths: paths, Candidates: candidates}
		if dir := found.Options.CaseDir; len(paths) > 0 && dir != "" && strings.HasPrefix(paths[0], dir+string(filepath.Separator)) {
			c.Origin = "the case"
		} else if len(paths) > 0 {
			c.Origin = pick(given, "given", "this folder")
		}
		return c
	}
	setup := Setup{
		Dir: found.Options.Dir, Context: masked.Context, Notes: masked.Alerts, Workspace: found.Checkout.Workspace,
		Backend: joined(": ", backend.Type, joined("/", backend.Account, backend.Container, backend.Key)),
		Log:     choice(found.Logs, found.LogCandidates, len(found.Options.Logs) > 0),
		Plan:    choice(nonEmpty(found.Plan), found.PlanCandidates, found.Options.Plan != ""),
	}
	return setup, nil
}

func (l *live) Collect(ctx context.Context, only []model.Source, notify func(collect.Progress)) error {
	var corrections Corrections
	l.locked(func() { corrections = l.corrections })
	// The folder and the case may have changed since the Freeze screen looked at them.
	setup, err := l.detect(ctx, corrections)
	if err != nil {
		return err
	}
	_, err = collect.Run(ctx, setup, only, func(p collect.Progress) {
		l.locked(func() { l.dir = p.CaseDir })
		notify(p)
	})
	return err
}

func (l *live) Rehearse(ctx context.Context) (*model.Rehearsal, error) {
	var dir string
	l.locked(func() { dir = l.dir })
	// An incident of its own lets ticks and statements go on meanwhile.
	in, err := incident.Open(dir, incident.OpenOptions{Env: l.options.Env})
	if err != nil {
		return nil, err
	}
	r, err := in.Rehearse(ctx, l.options, time.Now())
	if err != nil {
		return nil, err
	}
	return redact.Result(redact.For(in.Case).WithEnv(l.options.Env), &model.Rehearsal{Imports: r.Imports, Error: r.Error}), nil
}

func (l *live) Attest(st model.Statement) error { return l.in.Attest(st) }

func (l *live) Runbook(name string, d *model.Diagnosis) (string, error) {
	return runbooks.Render(name, d)
}

// held says in a few words what the case has of each source.
func held(c *model.Case) map[model.Source]string {
	have := map[model.Source]string{}
	for _, f := range c.Files {
		source := model.Source(pick(f.Role == casefile.RoleSavedPlan, casefile.RolePlan, f.Role))
		if source == model.SourceConfig {
			have[source] = casefile.ConfigDir + "/"
		} else {
			have[source] = joined(", ", have[source], path.Base(f.Path))
		}
	}
	return have
}
