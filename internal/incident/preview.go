package incident

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/triage"
)

// PlanView is a plan in a form that is fit to show.
type PlanView struct {
	At      time.Time
	Changes []PlannedChange
	// Check is nil for a plan that was not tested against the diagnosis.
	Check *model.Check
	// File holds the plan's JSON, so that it can be approved. It is "" for a plan that the case holds.
	File string `redact:"id"`
}

// PlannedChange is what a plan does to one object.
type PlannedChange struct {
	model.Slot
	Action    model.Action
	Importing bool
	// Diffs has the old value as State and the new one as Config. It is empty for a create or a delete.
	Diffs []model.PropertyDiff
}

// FreshPlan returns the newest plan that the case holds, masked, or nil.
func (in *Incident) FreshPlan() *PlanView {
	c := in.evidence
	p := c.Replan
	if c.Rehearsal != nil && c.State != nil && c.Rehearsal.State == c.State.Stamp {
		p = cmp.Or(c.Rehearsal.Plan, p)
	}
	if p == nil {
		return nil
	}
	return maskedFor(viewOf(p), nil, c)
}

// Preview plans the checkout as it is now, in a scratch copy, and tests that plan
// against the diagnosis. Nobody can apply such a plan, so the result does not join the case.
// The plan's JSON is kept in keepIn, which is a new private folder.
func (in *Incident) Preview(ctx context.Context, live Live, keepIn string, now time.Time) (*PlanView, error) {
	if err := in.NeedRaw("planning"); err != nil {
		return nil, err
	}
	live, err := in.aim(ctx, live)
	if err != nil {
		return nil, err
	}
	for _, address := range in.evidence.Mode().Replaces {
		if slices.ContainsFunc(in.analysis().Rows, func(r model.Row) bool { return string(r.Address) == address && r.Class != model.ClassConverged }) {
			live.Options.Overrides.Mode.Replaces = append(live.Options.Overrides.Mode.Replaces, address)
		}
	}
	live.keepPlan = filepath.Join(keepIn, "your-checkout.json")
	present, err := live.collect(ctx, append([]model.Source{model.SourceReplan}, stateAndAzure...))
	if err != nil {
		return nil, err
	}
	if present.Replan == nil {
		return nil, unread(present, model.SourceReplan, live.Options.Env)
	}
	p := *present.Replan
	p.Saved = nil // it names the scratch copy's backend, not the stack's
	view := viewOf(&p)
	view.File = live.keepPlan
	view.Check = triage.Check(in.evidence, present, &p, "")
	view.Check.At, view.Check.Plan, view.Check.Live = now.UTC(), "your checkout", true
	return maskedFor(view, live.Options.Env, in.evidence, present), nil
}

// unread returns the reason that a collection lacks a source, as a masked error.
func unread(c *model.Case, source model.Source, env []string) error {
	gap := model.Gap{Source: source, Cause: "it could not be read"}
	if i := slices.IndexFunc(c.Gaps, func(g model.Gap) bool { return g.Source == source }); i >= 0 {
		gap = maskedFor(c.Gaps[i], env, c)
	}
	return usererr.New(gap.Next, "%s", gap.Words())
}

func viewOf(p *model.Plan) *PlanView {
	view := &PlanView{At: p.Timestamp}
	for i := range p.Changes {
		change := &p.Changes[i]
		if change.Action == model.NoOp && !change.Importing {
			continue
		}
		planned := PlannedChange{Slot: change.Slot, Action: change.Action, Importing: change.Importing}
		if !change.Before.IsNull() && !change.After.IsNull() {
			for _, path := range change.Before.Changed(change.After) {
				planned.Diffs = append(planned.Diffs, model.PropertyDiff{
					Path: path, State: change.Before.At(path), Config: change.After.At(path), ForceNew: slices.Contains(change.ReplacePaths, path),
				})
			}
		}
		view.Changes = append(view.Changes, planned)
	}
	return view
}

// LogView is what tftriage understood of the apply log. The log's other lines may hold secrets, and are never shown.
type LogView struct {
	// Files are the logs' paths, for a reader who needs the rest.
	Files      []string `redact:"id"`
	Operations []model.Operation
	Failures   []model.Failure
}

// Log returns the apply log's operations and errors, masked, or nil if the case has no log.
func (in *Incident) Log() *LogView {
	c := in.evidence
	if c.Log == nil {
		return nil
	}
	view := &LogView{Operations: c.Log.Operations, Failures: c.Log.Failures}
	for _, f := range c.Files {
		if f.Role == string(model.SourceLog) && in.Writable() {
			view.Files = append(view.Files, in.file(f.Path))
		}
	}
	return maskedFor(view, nil, c)
}
