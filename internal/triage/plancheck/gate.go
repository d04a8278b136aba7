package plancheck

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// gate checks one plan against one diagnosis.
type gate struct {
	*model.Check
	c *model.Case
	d *model.Diagnosis
	p *model.Plan

	rows     map[model.Slot]*model.Row
	approved map[model.Slot]*model.Change
	// steps holds what the printed steps do to an address before the plan is made.
	steps map[model.Address]model.StepKind
	// drift holds what the plan's own refresh found changed.
	drift map[model.Slot]*model.Change
}

// Unproven is what the proof holds against a plan, and what would settle that.
type Unproven struct {
	Findings, Warnings []model.Finding
	Next               []string
}

// Gate checks a recovery plan against d, the unmasked diagnosis of c. It checks where the plan was made, and that the plan
// follows the decision: its imports, untaints and deletes, or its revert. The proof has already judged each change by itself.
// A -target plan passes only if the run was targeted too, or with a targetReason.
func Gate(c *model.Case, d *model.Diagnosis, p *model.Plan, proof Unproven, targetReason string) *model.Check {
	g := &gate{
		Check: newCheck(p), c: c, d: d, p: p, approved: active(cmp.Or(c.Amended, c.Plan)),
		rows: make(map[model.Slot]*model.Row, len(d.Rows)), steps: map[model.Address]model.StepKind{},
		drift: active(&model.Plan{Changes: p.Drift}),
	}
	for i := range d.Rows {
		g.rows[d.Rows[i].Slot] = &d.Rows[i]
	}
	for _, step := range d.Plan {
		if step.Kind == model.StepUntaint || step.Kind == model.StepDelete {
			g.steps[step.Address] = step.Kind
		}
	}
	g.Verdict = d.Verdict
	g.checkKind(targetReason)
	g.checkOrigin()
	g.checkObjects()
	g.blockOthers(proof.Findings)
	if g.Warnings = append(g.Warnings, proof.Warnings...); Undoing(d) {
		g.checkRollback()
	} else {
		g.warnOfApprovedLoss()
	}
	g.conclude(proof.Next)
	return g.Check
}

func (g *gate) block(slot model.Slot, rule, format string, args ...any) {
	g.Findings = append(g.Findings, finding(slot, rule, format, args...))
}

// blockOthers adds the findings about objects that have none yet. For any other object, the first finding says enough.
func (g *gate) blockOthers(findings []model.Finding) {
	named := map[model.Slot]bool{}
	for _, f := range g.Findings {
		named[f.Slot] = f.Address != ""
	}
	g.Findings = append(g.Findings, slices.DeleteFunc(findings, func(f model.Finding) bool { return named[f.Slot] })...)
}

func (g *gate) warn(slot model.Slot, rule, format string, args ...any) {
	g.Warnings = append(g.Warnings, finding(slot, rule, format, args...))
}

// gone reports whether the plan's refresh did not find the object.
func (g *gate) gone(slot model.Slot) bool {
	return g.drift[slot] != nil && g.drift[slot].Action == model.Delete
}

func (g *gate) checkKind(targetReason string) {
	var whole model.Slot
	if v := g.d.Verdict; (v == model.VerdictEscalate || v == model.VerdictWait) && !Undoing(g.d) {
		g.block(whole, RuleNotDecided, "the verdict is %s, which allows no apply: %s", v, strings.Join(g.d.Reasons[:min(1, len(g.d.Reasons))], ""))
	}
	if g.p.RefreshOnly {
		g.block(whole, RuleRefreshOnly, "the plan only refreshes the state, so it does not show what the recovery would do")
	}
	switch {
	case g.p.Saved != nil && g.p.Saved.Destroy != g.c.Mode().Destroy && g.c.Amended == nil && !Undoing(g.d):
		g.block(whole, RuleOtherMode, "only one of the run and this plan has -destroy")
	case !g.partial():
	case targetReason == "":
		g.block(whole, RuleTargeted, "the plan covers only part of the stack (-target or -exclude), and hides what the rest would do")
	default:
		g.TargetReason = targetReason
		g.warn(whole, RuleTargeted, "the plan covers only part of the stack, as an exception")
	}
}

// partial reports whether the plan leaves out a part of the stack that the run did not.
func (g *gate) partial() bool { return g.p.Partial && !InMode(g.p, g.c.Mode()) }

func (g *gate) conclude(next []string) {
	settle(g.Check)
	g.FullPlanOwed = g.Passed && g.partial()
	switch {
	case g.FullPlanOwed:
		g.Headline = "PASSES, as an exception. A full plan must follow."
		g.Next = []string{"Apply it. Then make a full plan, check it and apply it: verify fails until then."}
	case g.Passed:
		g.Headline = "PASSES. The plan holds only what the decision expects."
		g.Next = []string{"Apply this exact plan file, then verify."}
	default:
		g.Headline = "BLOCKED. Do not apply this plan: " + text.Count(len(g.Findings), "objection") + "."
		g.Next = g.advice(next)
	}
}

func (g *gate) advice(next []string) []string {
	has := func(rules ...string) bool {
		return slices.ContainsFunc(g.Findings, func(f model.Finding) bool { return slices.Contains(rules, f.Rule) })
	}
	if has(RuleNotDecided) {
		return []string{"Follow the steps of the diagnosis, then diagnose again."}
	}
	for _, tip := range []struct {
		applies bool
		text    string
	}{
		{has(RuleOtherLineage, RuleOtherWorkspace, RuleOtherBackend, RuleOtherProviders), "Go back to the run's backend, workspace and provider lock file."},
		{has(RuleAlreadyExists, RuleMissingImport) && len(g.d.Imports) > 0, "Write the import blocks with `tftriage imports`."},
		{has(RuleNameTaken), "Diagnose again with --collect, which says how to free the name."},
		{has(RuleMayExist), "Find out whether it exists, as the steps of the diagnosis say, and diagnose again."},
		{has(RuleTargeted), "Leave out -target. If there is no other way, give the reason with --allow-target."},
		{has(RuleOtherState), "If the state has changed since the case was collected, diagnose again with --collect."},
		{g.Blocks != "", "Add the blocks above to the reverted code."},
	} {
		if tip.applies {
			next = append(next, tip.text)
		}
	}
	return append(next, "Make a fresh full plan, and check it.")
}
