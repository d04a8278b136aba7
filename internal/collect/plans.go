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
	"tftriage/internal/terraform/plan"
	"tftriage/internal/terraform/scratch"
)

// planner makes the plans, all on the one snapshot.
type planner struct {
	*round
	// state is nil where there is no snapshot.
	state []byte
	copy  *scratch.Copy
}

func (p *planner) close() {
	if p.copy != nil {
		_ = p.copy.Close()
	}
}

// baseSpec describes a scratch copy of the configuration that ran, with no state and no plan's variables.
func (s *Setup) baseSpec() (scratch.Spec, error) {
	if !s.hasConfig {
		return scratch.Spec{}, usererr.New("collect again in a checkout of the stack, or with --dir", "%s has no configuration to plan", s.workDir)
	}
	if s.binErr != nil {
		return scratch.Spec{}, s.binErr
	}
	return scratch.Spec{
		Dir: s.workDir, Commit: s.commit, Workspace: s.Checkout.Workspace, VarFiles: s.Options.VarFiles, Variables: s.Options.Variables,
		Env: s.env, Binary: s.bin.Path, AllowExec: s.Options.AllowExec,
	}, nil
}

// planSpec is baseSpec on a snapshot, with the values that the approved plan was made with.
func (s *Setup) planSpec(state []byte) (scratch.Spec, error) {
	spec, err := s.baseSpec()
	if err != nil {
		return spec, err
	}
	if spec.State = state; state == nil {
		return spec, errNoSnapshot
	}
	if spec.Variables == "" && s.approved != nil {
		spec.Variables = s.approved.Variables
	}
	if s.terragrunt && s.approved == nil && spec.Variables == "" && len(spec.VarFiles) == 0 {
		return spec, usererr.New("give the saved plan with --plan, or the unit's inputs with --var-file",
			"the unit's inputs are not known, and Terragrunt is never run, since its hooks and dependencies can write")
	}
	return spec, nil
}

// ScratchSpec describes a copy of the configuration that ran, on the snapshot
// in the setup's case.
func (s *Setup) ScratchSpec() (scratch.Spec, error) {
	state, err := s.storedState()
	if err != nil {
		return scratch.Spec{}, err
	}
	return s.planSpec(state)
}

// withKey runs a command in a copy that keeps OpenTofu's encryption.
func (s *Setup) withKey(ctx context.Context, state []byte, use func(context.Context, *scratch.Copy) error) error {
	spec, err := s.baseSpec()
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
	spec, err := p.planSpec(p.state)
	if err == nil {
		p.copy, err = scratch.New(ctx, spec)
	}
	return err
}

// drainsQuota reports whether one refresh uses up the reads that Azure allows
// at once. A second, which finds the same drift, would then double the wait.
func (p *planner) drainsQuota() bool {
	const readBurst = 250
	state := p.sofar().State
	return state != nil && len(state.Objects) > readBurst
}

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
		p.report(Skipped, "the fresh plan's own refresh serves, in a stack this large", model.SourceRefresh)
	}
	p.update(func() { p.known.Refresh, p.known.Replan = refresh, replan })
}

// plan makes and stores one plan. It costs a second command only where the saved plan cannot be read.
func (p *planner) plan(ctx context.Context, c *scratch.Copy, source model.Source) *model.Plan {
	ctx, cancel := within(ctx, p.Options.PlanTimeout, "--plan-timeout")
	defer cancel()
	origin := p.bin.Tool() + " " + p.Checkout.TerraformVersion + " in a scratch copy"
	saved, err := c.SavedPlan(ctx, scratch.PlanOptions{RefreshOnly: source == model.SourceRefresh})
	if err != nil {
		p.fail(err, source)
		return nil
	}
	name, jsonName := planNames(source)
	data, err := unusable(saved)
	var parsed *model.Plan
	if err == nil {
		parsed, _, err = plan.ParseSaved(data)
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
		p.report(Skipped, "nothing shows an impact", model.SourceReverse)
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
		return nil, usererr.New("plan the previous commit with Terragrunt yourself, and gate it with: tftriage check CASE --plan PLAN",
			"the previous commit of a Terragrunt unit cannot be planned without running Terragrunt")
	case previous == "":
		return nil, usererr.New("collect again in a git checkout with its history, and name the revision to return to with --previous",
			"no previous commit of this stack is known")
	}
	if err := p.open(ctx); err != nil {
		return nil, err
	}
	spec, err := p.planSpec(p.state)
	if err != nil {
		return nil, err
	}
	spec.Commit = previous
	c, err := scratch.New(ctx, spec)
	if err != nil {
		return nil, fmt.Errorf("copying the previous commit: %w", err)
	}
	if err := c.RevertVariables(p.copy); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}
