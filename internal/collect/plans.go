package collect

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/model"
	"tftriage/internal/terraform/config"
	"tftriage/internal/terraform/plan"
	"tftriage/internal/terraform/scratch"
	"tftriage/internal/triage/facts"
)

// planner makes the plans, all on the one snapshot.
type planner struct {
	*round
	// state is nil where there is no snapshot.
	state []byte
	copy  *scratch.Copy
	// replaced holds the run's -replace addresses that must not be replaced again.
	replaced []string
}

func (p *planner) close() {
	if p.copy != nil {
		_ = p.copy.Close()
	}
}

// withKey runs a command in a copy that keeps OpenTofu's encryption.
func (s *Setup) withKey(ctx context.Context, state []byte, use func(context.Context, *scratch.Copy) error) error {
	spec, err := s.baseSpec()
	if err == nil {
		err = s.refuseFork(nil)
	}
	if err != nil {
		return err
	}
	spec.State, spec.Encrypted = state, true
	ctx, cancel := within(ctx, s.Options.Timeout, "--timeout")
	defer cancel()
	c, err := scratch.New(ctx, spec)
	if err != nil {
		return err
	}
	defer c.Close()
	return use(ctx, c)
}

func (p *planner) open(ctx context.Context) error {
	if p.copy != nil {
		return nil
	}
	var err error
	p.copy, err = p.openCopy(ctx, p.state, p.commit, p.again)
	return err
}

// DrainsQuota reports whether one refresh of a state uses up the reads that Azure
// allows at once. A second, which finds the same drift, would then double the wait.
func DrainsQuota(state *model.State) bool {
	const readBurst = 250
	return state != nil && len(state.Objects) > readBurst
}

func (p *planner) drainsQuota() bool { return DrainsQuota(p.sofar().State) }

func (p *planner) forward(ctx context.Context) {
	if !p.asked(model.SourceReplan) {
		return
	}
	p.update(func() { p.known.Refresh, p.known.Replan = nil, nil })
	if p.Options.Quick {
		p.report(Skipped, "--quick", planSources...)
		return
	}
	p.start(planSources...)
	if err := p.open(ctx); err != nil {
		p.fail(err, planSources...)
		return
	}
	var refresh, replan *model.Plan
	refreshOnly := func() { refresh = p.plan(ctx, p.copy, model.SourceRefresh) }
	fresh := func() { replan = p.plan(ctx, p.copy, model.SourceReplan) }
	if !p.drainsQuota() || p.Options.NoRun {
		together(refreshOnly, fresh)
	} else if fresh(); replan == nil {
		refreshOnly()
	} else {
		p.report(Skipped, "not needed: in a stack this large, the fresh plan's refresh is used", model.SourceRefresh)
	}
	p.update(func() { p.known.Refresh, p.known.Replan = refresh, replan })
}

// plan makes and stores one plan. It costs a second command only where the saved plan cannot be read.
func (p *planner) plan(ctx context.Context, c *scratch.Copy, source model.Source) *model.Plan {
	ctx, cancel := within(ctx, p.Options.PlanTimeout, "--plan-timeout")
	defer cancel()
	origin := p.bin.Tool() + " " + p.Checkout.TerraformVersion + " in a scratch copy"
	saved, err := c.SavedPlan(ctx, scratch.PlanOptions{RefreshOnly: source == model.SourceRefresh, Mode: p.mode(source)})
	if err != nil {
		p.fail(err, source)
		return nil
	}
	name, jsonName := planNames(source)
	data, err := unusable(saved)
	var parsed *model.Plan
	var tree *config.Tree
	if err == nil {
		parsed, tree, err = parseSaved(data)
	}
	if known := p.sofar(); tree != nil && source == model.SourceReplan && known.Plan == nil {
		// With no saved plan, only this one's references show where an object of unknown scope would be.
		tree.Link(parsed, known.State, known.Errored)
	}
	if err != nil {
		name = jsonName
		if data, err = c.Show(ctx, saved); err == nil {
			parsed, err = plan.ParseJSON(strings.TrimSpace(string(data)))
		}
	}
	if err != nil {
		p.fail(err, source)
		return nil
	}
	p.putBytes(name, origin, data)
	detail := changes(parsed)
	if source == model.SourceRefresh {
		detail = text.Count(len(parsed.Drift), "object") + " refreshed to other values"
	}
	p.report(Done, detail, source)
	return parsed
}

// mode returns the run's flags for a plan. The reverse plan gets none of them.
func (p *planner) mode(source model.Source) model.Mode {
	if source == model.SourceReverse {
		return model.Mode{}
	}
	mode := p.sofar().Mode()
	mode.Replaces = slices.DeleteFunc(mode.Replaces, func(address string) bool { return slices.Contains(p.replaced, address) })
	return mode
}

// dropFinishedReplaces makes the fresh plan again, without each -replace that the evidence shows to be done.
func (p *planner) dropFinishedReplaces(ctx context.Context) {
	c := p.sofar()
	if p.amended() != nil {
		// A plan that was approved since says which replaces are still wanted.
		c.Amended, c.Statements = p.amended(), p.stored.Statements
	}
	if p.copy == nil || c.Replan == nil || c.Plan == nil && c.Log == nil && c.Amended == nil || len(c.Mode().Replaces) == 0 {
		return
	}
	left := facts.Build(c).RerunMode().Replaces
	if p.replaced = slices.DeleteFunc(c.Mode().Replaces, func(address string) bool { return slices.Contains(left, address) }); len(p.replaced) > 0 {
		replan := p.plan(ctx, p.copy, model.SourceReplan)
		p.update(func() { p.known.Replan = replan })
	}
}

func planNames(source model.Source) (saved, asJSON string) {
	switch source {
	case model.SourceRefresh:
		return casefile.RefreshSavedFile, casefile.RefreshFile
	case model.SourceReverse:
		return casefile.ReverseSavedFile, casefile.ReverseFile
	}
	return casefile.ReplanSavedFile, casefile.ReplanFile
}

// unusable drops a part that apply needs from a saved plan. Applied, a scratch
// plan would change Azure and record it in no real state.
func unusable(saved []byte) ([]byte, error) {
	archive, err := zip.NewReader(bytes.NewReader(saved), int64(len(saved)))
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, entry := range archive.File {
		if entry.Name != "tfstate-prev" {
			err = cmp.Or(err, w.Copy(entry))
		}
	}
	err = errors.Join(err, w.Close())
	return out.Bytes(), err
}

// reverse plans the previous commit, where there is a reason to think of going back.
func (p *planner) reverse(ctx context.Context) {
	switch {
	case !p.asked(model.SourceReverse):
	case p.Options.Quick:
		p.report(Skipped, "--quick", model.SourceReverse)
	case !p.impacted():
		p.report(Skipped, "not needed: no health check fails, and nobody has reported an impact", model.SourceReverse)
	default:
		p.start(model.SourceReverse)
		previous, err := p.previousCopy(ctx)
		if err != nil {
			p.fail(err, model.SourceReverse)
			return
		}
		defer previous.Close()
		p.plan(ctx, previous, model.SourceReverse)
	}
}

func (p *planner) impacted() bool {
	if p.Options.NoRun {
		return false
	}
	if health := p.sofar().Health; health != nil && slices.ContainsFunc(health.Signals, func(s model.Signal) bool { return s.Status == model.Fail }) {
		return true
	}
	standing := map[string]bool{}
	if p.stored != nil {
		for _, statement := range p.stored.Statements {
			if statement.Kind == model.Impact && statement.Withdraws {
				delete(standing, statement.Subject)
			} else if statement.Kind == model.Impact {
				standing[statement.Subject] = true
			}
		}
	}
	return len(standing) > 0
}

func (p *planner) previousCopy(ctx context.Context) (*scratch.Copy, error) {
	previous := cmp.Or(p.Options.Previous, p.Checkout.PreviousCommit)
	switch {
	case p.terragrunt:
		return nil, usererr.New("plan the previous commit with Terragrunt yourself, and check that plan with: tftriage check CASE --plan PLAN",
			"the previous commit of a Terragrunt unit cannot be planned without running Terragrunt")
	case previous == "":
		return nil, usererr.New("collect again in a git checkout with its history, and name the revision to return to with --previous",
			"no previous commit of this stack is known")
	}
	if err := p.open(ctx); err != nil {
		return nil, err
	}
	if spec, err := p.baseSpec(); err == nil {
		paths, _ := scratch.RevertPaths(ctx, spec, previous) // the copy below reports a commit that cannot be read
		p.update(func() { p.collection.Checkout.RevertPaths = paths })
	}
	c, err := p.openCopy(ctx, p.state, previous, p.again)
	if err != nil {
		return nil, fmt.Errorf("copying the previous commit: %w", err)
	}
	if err := c.RevertVariables(p.copy); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}
