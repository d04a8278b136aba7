package incident

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/catalog/importgen"
	"tftriage/internal/collect"
	"tftriage/internal/model"
	"tftriage/internal/redact"
	"tftriage/internal/terraform/binary"
	"tftriage/internal/terraform/plan"
	"tftriage/internal/terraform/scratch"
	"tftriage/internal/triage"
)

// rehearsalFile is named so as not to replace a file of the stack's own.
const rehearsalFile = "tftriage-rehearsal.tf"

// refreshLasts is how long a rehearsal may rely on the fresh plan's refresh. An older verdict gets a warning too.
const refreshLasts = 15 * time.Minute

// CanRehearse reports whether there is an import to rehearse.
func (in *Incident) CanRehearse() bool { return len(in.candidates()) > 0 }

// candidates returns the imports that the case calls for, whatever an earlier rehearsal made of them.
func (in *Incident) candidates() []model.Import {
	c := *in.evidence
	c.Rehearsal = nil
	return triage.Analyse(&c).Imports
}

// Rehearse plans the imports in a scratch copy on the state snapshot, stores
// the result in the case, and reloads it. A plan that fails is a result too.
// The result is masked, and lacks the plan.
func (in *Incident) Rehearse(ctx context.Context, options collect.Options, now time.Time) (*model.Rehearsal, error) {
	if err := in.NeedRaw("--rehearse"); err != nil {
		return nil, err
	}
	imports := in.candidates()
	switch {
	case len(imports) == 0:
		return nil, usererr.New("follow the steps of `tftriage diagnose`", "there is nothing to import")
	case in.evidence.State == nil:
		return nil, usererr.New("collect again, or add the state to the case", "a rehearsal needs a copy of the state, and the case has none")
	}
	store, err := in.store()
	if err != nil {
		return nil, err
	}
	var refreshed []byte
	if reusesRefresh(in.evidence, now) {
		refreshed = casefile.RefreshedState(in.Path, in.evidence)
	}
	if env := environ.Env(options.Env); refreshed != nil && env.Get("GOGC") == "" {
		// Such a plan waits only for the processor, and Terraform spends a sixth of it collecting garbage.
		options.Env = env.With("GOGC=300")
	}
	setup, err := in.SetupWith(ctx, options)
	if err != nil {
		return nil, err
	}
	stack, err := setup.Scratch(ctx, refreshed)
	if err != nil {
		return nil, err
	}
	defer stack.Close()

	limit := cmp.Or(options.PlanTimeout, collect.DefaultPlanTimeout)
	planCtx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	r := model.Rehearsal{At: now.UTC(), State: in.evidence.State.Stamp}
	var unread map[model.Address][]string
	if r.Plan, err = in.planImports(planCtx, stack, imports, refreshed != nil); err == nil {
		unread = importgen.Unread(r.Plan)
	}
	if len(unread) > 0 {
		for i, imp := range imports {
			imports[i].IgnoreChanges = slices.Concat(imp.IgnoreChanges, unread[imp.To])
		}
		r.Plan, err = in.planImports(planCtx, stack, imports, refreshed != nil)
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && errors.Is(planCtx.Err(), context.DeadlineExceeded):
		return nil, usererr.New("allow more with --plan-timeout", "the rehearsal did not end within %s", limit)
	case err != nil && !errors.As(err, new(*binary.Error)):
		// The binary never ran, which says nothing about the imports.
		return nil, err
	case err != nil:
		r.Error = redact.For(in.evidence).WithEnv(options.Env).Text(err.Error())
	}
	r.Imports = importgen.Judge(imports, r.Plan)
	for i, result := range r.Imports {
		r.Imports[i].Ignored = unread[result.To]
	}
	if err := store.AddRehearsal(r); err != nil {
		return nil, err
	}
	shown := &model.Rehearsal{At: r.At, State: r.State, Imports: r.Imports, Error: r.Error}
	return redact.Result(redact.For(in.evidence).WithEnv(options.Env), shown), in.Reload()
}

// planImports plans some imports in a scratch copy, whose state may be the one that the fresh plan refreshed.
func (in *Incident) planImports(ctx context.Context, stack *scratch.Copy, imports []model.Import, refreshed bool) (*model.Plan, error) {
	if err := addImports(stack, imports); err != nil {
		return nil, fmt.Errorf("writing the blocks to the scratch copy: %w", err)
	}
	if refreshed {
		return in.planOnRefreshed(ctx, stack, imports)
	}
	// A plan beyond the run's -target would show changes that are no part of the recovery.
	run := in.evidence.Mode()
	return parseShown(stack.Plan(ctx, scratch.PlanOptions{Mode: model.Mode{Targets: run.Targets, Excludes: run.Excludes}}))
}

// reusesRefresh reports whether a rehearsal may start from the fresh plan's refresh, and so read only
// what it imports. That pays only in a large stack. The refresh must be recent and whole, and the
// plan must not have moved, imported or forgotten anything, since its state already shows that.
func reusesRefresh(c *model.Case, now time.Time) bool {
	p := c.Replan
	if !collect.DrainsQuota(c.State) || p == nil || p.Saved == nil || p.Saved.Stamp != c.State.Stamp || now.Sub(p.Timestamp).Abs() > refreshLasts {
		return false
	}
	return !p.Errored && !p.Partial && !p.Mode().Partial() && !p.Saved.Destroy && len(p.NotUnderstood) == 0 &&
		!slices.ContainsFunc(p.Changes, func(ch model.Change) bool { return ch.MovedFrom != "" || ch.Importing || ch.Action.Forgets() })
}

// mostTargets keeps a command line within the length that Windows allows.
const mostTargets = 100

// affected returns the addresses whose plan the imports can change: those that the fresh plan changes, and
// those that depend on an imported object. It returns none where they are too many to name.
func (in *Incident) affected(imports []model.Import) (addresses []string) {
	imported := map[model.Address]bool{}
	for _, i := range imports {
		imported[i.To.Block()], addresses = true, append(addresses, string(i.To))
	}
	for _, ch := range in.evidence.Replan.Changes {
		if ch.Action != model.NoOp {
			addresses = append(addresses, string(ch.Address))
		}
	}
	for _, o := range in.evidence.State.Objects {
		if slices.ContainsFunc(o.DependsOn, func(block model.Address) bool { return imported[block] }) {
			addresses = append(addresses, string(o.Address))
		}
	}
	slices.Sort(addresses)
	if addresses = slices.Compact(addresses); len(addresses) > mostTargets {
		return nil
	}
	return addresses
}

// planOnRefreshed plans what the imports affect, in a copy whose state is the one that the fresh plan refreshed.
func (in *Incident) planOnRefreshed(ctx context.Context, stack *scratch.Copy, imports []model.Import) (*model.Plan, error) {
	saved, err := stack.SavedPlan(ctx, scratch.PlanOptions{NoRefresh: true, Mode: model.Mode{Targets: in.affected(imports)}})
	if err != nil {
		return nil, err
	}
	p, err := casefile.ParsePlan(saved)
	// A difference is judged by its sensitive marks, and older versions add the schema's marks only to the JSON.
	if err != nil || slices.ContainsFunc(p.Changes, func(ch model.Change) bool { return ch.Importing && ch.Action != model.NoOp }) {
		if p, err = parseShown(stack.Show(ctx, saved)); err != nil {
			return nil, err
		}
	} else {
		p.Saved.Backend = model.Backend{} // it is the scratch copy's
	}
	p.Drift = in.evidence.Replan.Drift
	return p, nil
}

func parseShown(text []byte, err error) (*model.Plan, error) {
	if err != nil {
		return nil, err
	}
	return plan.ParseJSON(string(text))
}

// addImports writes the import blocks, and the ignore_changes that some imports need, into a scratch copy.
func addImports(stack *scratch.Copy, imports []model.Import) error {
	err := stack.WriteFile(rehearsalFile, importgen.Blocks(imports))
	for module, override := range importgen.Overrides(imports) {
		// Terraform's key for module.app.module.db is app.db.
		key := strings.TrimPrefix(strings.ReplaceAll("."+module, ".module.", "."), ".")
		err = errors.Join(err, stack.Override(key, override))
	}
	return err
}
