package incident

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"tftriage/internal/casefile"
	"tftriage/internal/collect"
	"tftriage/internal/model"
	"tftriage/internal/redact"
	"tftriage/internal/terraform/source"
	"tftriage/internal/triage"
	"tftriage/internal/triage/plancheck"
)

// Verify looks at the stack as it is now, and judges whether the recovery
// converged. The result, masked, joins the case. The new evidence does not: it
// goes to a private folder that is removed, so the diagnosis stays what it was.
func (in *Incident) Verify(ctx context.Context, options collect.Options, now time.Time, notify func(collect.Progress)) (*model.Verification, error) {
	if err := in.NeedRaw("a verification"); err != nil {
		return nil, err
	}
	d := in.analysis()
	options, err := in.verifyOptions(ctx, options, d)
	if err != nil {
		return nil, err
	}
	if options.CaseDir, err = os.MkdirTemp("", "tftriage-verify-"); err != nil {
		return nil, fmt.Errorf("making a folder for the new evidence: %w", err)
	}
	defer os.RemoveAll(options.CaseDir)
	setup, err := collect.Detect(ctx, options)
	if err != nil {
		return nil, err
	}
	if _, err := collect.Run(ctx, setup, nil, notify); ctx.Err() != nil {
		return nil, fmt.Errorf("the verification was interrupted: %w", ctx.Err())
	} else if err != nil {
		return nil, err
	}
	after, err := casefile.Load(options.CaseDir)
	if err != nil {
		return nil, err
	}
	result := triage.Verify(in.evidence, d, after)
	result.At = now.UTC().Truncate(time.Second)
	for _, known := range []*model.Case{in.evidence, after} {
		result = redact.Result(redact.For(known).WithEnv(options.Env), result)
	}
	return result, in.record(func(store *casefile.Store) error { return store.AddVerification(*result) })
}

// verifyOptions aims a collection at the run's state and objects, with the settings that the case remembers.
func (in *Incident) verifyOptions(ctx context.Context, given collect.Options, d *model.Diagnosis) (collect.Options, error) {
	o, run := given, d.Context
	if in.Writable() {
		setup, err := in.SetupWith(ctx, given)
		if err != nil {
			return o, err
		}
		o = setup.Options
	}
	if p := in.evidence.Plan; p != nil && p.Saved != nil {
		run.Workspace = p.Saved.Workspace
	}
	o.NoRun, o.Workspace = true, cmp.Or(given.Workspace, run.Workspace, o.Workspace)
	o.Overrides = model.Context{Tool: in.evidence.Context.Tool, TerraformVersion: run.TerraformVersion, Subscription: run.Subscription}
	o.Addresses, o.AzureIDs = triage.VerifyScope(in.evidence, d)
	if len(given.VarFiles) == 0 {
		o.Variables = in.recoveryVariables(d, cmp.Or(o.Dir, "."))
	}
	return o, nil
}

// recoveryVariables returns the values that the recovery was planned with, as
// far as they are known. Only a plan holds those that came from -var.
func (in *Incident) recoveryVariables(d *model.Diagnosis, dir string) model.Value {
	for _, check := range slices.Backward(in.evidence.Checks) {
		if !check.Passed {
			continue
		}
		file := source.Within(dir, filepath.FromSlash(check.Plan))
		// A file that was written after its check is another plan.
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.ModTime().Before(check.At.Add(time.Second)) {
			if p, err := casefile.ReadPlan(file); err == nil {
				return p.Variables
			}
		}
		break
	}
	p := in.evidence.Plan
	if plancheck.Undoing(d) {
		p = in.evidence.Reverse
	}
	return cmp.Or(p, &model.Plan{}).Variables
}
