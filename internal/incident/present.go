package incident

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"tftriage/internal/base/janitor"
	"tftriage/internal/casefile"
	"tftriage/internal/collect"
	"tftriage/internal/model"
	"tftriage/internal/triage"
)

// Live says how to read the stack as it is now.
type Live struct {
	// Options outranks the settings that the case remembers.
	Options collect.Options
	// Notify may be nil.
	Notify func(collect.Progress)

	// keepPlan is where the fresh plan's JSON is moved to; "" to drop it with the rest.
	keepPlan string
}

// The sources that are read with no plan: the state with its lock, and also Azure.
var (
	stateOnly     = []model.Source{model.SourceState, model.SourceLock}
	stateAndAzure = []model.Source{model.SourceContext, model.SourceConfig, model.SourcePlan, model.SourceState, model.SourceReality}
)

// collect reads some sources, or all, into a private folder that is removed
// afterwards. So a case's diagnosis stays that of the failure.
func (l Live) collect(ctx context.Context, only []model.Source) (*model.Case, error) {
	dir, remove, err := janitor.TempDir("", "tftriage-verify-")
	if err != nil {
		return nil, fmt.Errorf("making a folder for the new evidence: %w", err)
	}
	defer func() { _ = remove() }()
	l.Options.CaseDir, l.Options.NoRun = dir, true
	setup, err := collect.Detect(ctx, l.Options)
	if err != nil {
		return nil, err
	}
	if _, err := collect.Run(ctx, setup, only, l.Notify); ctx.Err() != nil {
		return nil, fmt.Errorf("reading the stack was interrupted: %w", ctx.Err())
	} else if err != nil {
		return nil, err
	}
	c, err := casefile.Load(dir)
	if err != nil || l.keepPlan == "" {
		return c, err
	}
	if path, ok := casefile.Find(c, casefile.RoleReplan); ok {
		err = os.Rename(filepath.Join(dir, filepath.FromSlash(path)), l.keepPlan)
	}
	return c, err
}

// The Activity Log is read from logMargin before the run, and Azure keeps it for logRetention.
const (
	logMargin    = 6 * time.Hour
	logRetention = 89 * 24 * time.Hour
)

// aim sets up a live read of the run's state and objects, with the settings that the case remembers.
func (in *Incident) aim(ctx context.Context, live Live) (Live, error) {
	given, d := live.Options, in.analysis()
	o, run := given, d.Context
	if in.Writable() {
		setup, err := in.SetupWith(ctx, given)
		if err != nil {
			return live, err
		}
		o = setup.Options
	}
	if p := in.evidence.Plan; p != nil && p.Saved != nil {
		run.Workspace = p.Saved.Workspace
	}
	o.Workspace = cmp.Or(given.Workspace, run.Workspace, o.Workspace)
	// With -replace a plan is never empty, so that flag is not carried over.
	mode := in.evidence.Mode()
	mode.Replaces = nil
	o.Overrides = model.Context{Tool: in.evidence.Context.Tool, TerraformVersion: run.TerraformVersion, Subscription: run.Subscription, Mode: mode}
	in.repeatRun(&o)
	o.Addresses, o.AzureIDs = triage.VerifyScope(in.evidence)
	if since := run.StartedAt.Add(-logMargin); time.Since(since) < logRetention {
		o.Since = since
	}
	if len(given.VarFiles) == 0 {
		o.Variables = in.recoveryVariables()
	}
	return Live{Options: o, Notify: live.Notify}, nil
}
