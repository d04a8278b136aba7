package plancheck

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// gate holds one plan to one decision.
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

// Gate holds a recovery plan to d, the unmasked diagnosis of c. Expected are
// what remains of the approved plan and the recommended imports or, for a
// rollback, the reverse plan. A -target plan passes only with a targetReason.
func Gate(c *model.Case, d *model.Diagnosis, p *model.Plan, targetReason string) *model.Check {
	g := &gate{
		Check: newCheck(p), c: c, d: d, p: p, approved: active(c.Plan),
		rows: make(map[model.Slot]*model.Row, len(d.Rows)), steps: map[model.Address]model.StepKind{},
		drift: active(&model.Plan{Changes: p.Drift}),
	}
	for i := range d.Rows {
		g.rows[d.Rows[i].Slot] = &d.Rows[i]
	}
	for _, step := range d.Steps {
		if step.Kind == model.StepUntaint || step.Kind == model.StepDelete {
			g.steps[step.Address] = step.Kind
		}
	}
	g.Verdict = d.Verdict
	g.checkKind(targetReason)
	g.checkOrigin()
	g.checkObjects()
	if Undoing(d) {
		g.checkRollback()
	} else {
		g.checkForward()
	}
	g.conclude()
	return g.Check
}

func (g *gate) block(slot model.Slot, rule, format string, args ...any) {
	g.Findings = append(g.Findings, finding(slot, rule, format, args...))
}

// blockOthers adds the findings about objects that have none yet: the first reason is the most telling.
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
	case !g.p.Partial:
	case targetReason == "":
		g.block(whole, RuleTargeted, "the plan covers only part of the stack (-target or -exclude), and hides what the rest would do")
	default:
		g.TargetReason = targetReason
		g.warn(whole, RuleTargeted, "the plan covers only part of the stack, as an exception")
	}
	for _, open := range g.d.Gates {
		if open.Status != model.Pass && (open.Name == model.GateWriter || open.Name == model.GateCause) && len(open.Evidence) > 0 {
			g.warn(whole, RuleOpenGate, "when the case was collected, %s: %s", open.Label, open.Evidence[0])
		}
	}
}

// checkObjects holds each change to what the case knows of its object.
func (g *gate) checkObjects() {
	imports := map[model.Address]string{}
	for _, recommended := range g.d.Imports {
		imports[recommended.To] = recommended.ID
	}
	for ch := range changes(g.p) {
		row := cmp.Or(g.rows[ch.Slot], &model.Row{})
		if ch.Importing {
			g.checkImport(ch, imports[ch.Address])
		} else if ch.Action != model.NoOp || row.State == model.Absent {
			g.checkObject(ch, row)
		}
		delete(imports, ch.Address)
	}
	for _, left := range g.d.Imports {
		if imports[left.To] != "" && !g.p.Partial && !g.p.Errored && !g.p.RefreshOnly {
			g.block(model.Slot{Address: left.To}, RuleMissingImport, "this run created it and the plan leaves it out, so it would stay in Azure with nothing managing it")
		}
	}
	g.Findings = append(g.Findings, liveDeposed(g.p)...)
}

func (g *gate) checkImport(ch *model.Change, recommended string) {
	if was := g.approved[ch.Slot]; recommended == "" && was != nil {
		recommended = was.ImportID
	}
	switch {
	case recommended == "":
		g.block(ch.Slot, RuleUnapprovedImport, "the plan imports it, but nothing shows that it is this run's: the import could seize someone else's object")
	case !strings.EqualFold(recommended, ch.ImportID):
		g.block(ch.Slot, RuleUnapprovedImport, "the plan imports another object than the recommended %s", recommended)
	case ch.Action.Destroys() && (g.approved[ch.Slot] == nil || !g.approved[ch.Slot].Importing || !g.approved[ch.Slot].Action.Destroys()):
		g.Findings = append(g.Findings, importThenReplace(ch))
	}
}

func (g *gate) checkObject(ch *model.Change, row *model.Row) {
	unrecorded := row.Class == model.ClassCreatedNotRecorded || row.Class == model.ClassAmbiguousOwner
	// It has entered the state since the snapshot: by `terraform import`, or by an earlier recovery plan.
	adopted := unrecorded && row.State == model.Absent && !ch.Before.IsNull()
	switch step := g.steps[ch.Address]; {
	case step == model.StepDelete && ch.Action == model.Create:
		g.warn(ch.Slot, RuleNameTaken, "its create fails unless the Failed object has been deleted, as the steps say")
	case step == model.StepDelete:
	case ch.Action == model.Create && row.Reality == model.RealitySoftDeleted:
		g.warn(ch.Slot, RuleNameTaken, "a soft-deleted object held its name when the case was collected")
	case adopted && ch.Action.Destroys():
		g.Findings = append(g.Findings, importThenReplace(ch))
	case adopted && isAnother(idOf(ch), row):
		g.block(ch.Slot, RuleUnapprovedImport, "the state now has another object here than the one that the run created, %s", row.AzureID)
	case adopted:
	case unrecorded && ch.Action.Creates():
		g.block(ch.Slot, RuleAlreadyExists, "the plan would create it, but it exists: %s", row.Finding)
	case ch.Action == model.Create && row.State == model.Present && row.Reality.Exists() && !g.gone(ch.Slot):
		g.block(ch.Slot, RuleAlreadyExists, "the plan would create it, but the state and Azure have it already")
	case ch.Action == model.Create && row.Class == model.ClassUnknown && row.State != model.Present:
		g.block(ch.Slot, RuleMayExist, "the plan would create it, and the case does not show that it is absent: %s", row.Finding)
	case Undoing(g.d) || !ch.Action.Replaces() || ch.Deposed != "":
	case step == model.StepUntaint:
		g.block(ch.Slot, RuleDestroysHealthy, "the plan would %s, but it is healthy: untaint it, and plan again", deed(ch))
	case row.Class == model.ClassConverged && row.Action.Creates() && ch.Address.InAzure():
		g.block(ch.Slot, RuleDestroysHealthy, "the plan would %s, but the run has made it and it is healthy", deed(ch))
	}
}

// isAnother compares only plain Azure IDs: a provider may respell a composite one.
func isAnother(id string, row *model.Row) bool {
	_, plain := resid.Parse(id)
	_, expected := resid.Parse(row.ImportID)
	return plain && expected && resid.Key(id) != resid.Key(row.ImportID) && resid.Key(id) != resid.Key(row.AzureID)
}

func (g *gate) checkForward() {
	if g.c.Plan != nil {
		g.blockOthers(Deviations(g.c.Plan, g.p))
	} else {
		g.blockOthers(g.beyondLog())
	}
	for _, loss := range dataLoss(g.p) {
		if was := g.approved[loss.Slot]; was != nil && was.Action.Destroys() {
			g.warn(loss.Slot, RuleDataLoss, "as approved, %s", loss.Reason)
		}
	}
}

// beyondLog stands in where the case has no approved plan: an object may be
// changed or destroyed only if the log shows the run at work on it.
func (g *gate) beyondLog() (findings []model.Finding) {
	g.Unchecked = append(g.Unchecked, "the values, and which creates were approved: the case has no approved plan")
	begun, destroying := map[model.Address]bool{}, map[model.Address]bool{}
	for _, op := range cmp.Or(g.c.Log, &model.ApplyLog{}).Operations {
		begun[op.Address], destroying[op.Address] = true, destroying[op.Address] || op.Action == model.Delete
	}
	for ch := range changes(g.p) {
		ownTainted := ch.Reason == reasonTainted && begun[ch.Address]
		switch {
		case ch.Action.Destroys() && !destroying[ch.Address] && !ownTainted:
			findings = append(findings, finding(ch.Slot, RuleUnapprovedDestroy, "the plan would %s, and neither an approved plan nor the log shows that this was meant", deed(ch)))
		case !isIdle(ch) && ch.Action != model.Create && !ch.Importing && !begun[ch.Address]:
			findings = append(findings, finding(ch.Slot, RuleUnapprovedAction, "the plan would %s, and neither an approved plan nor the log shows that this was meant", deed(ch)))
		}
	}
	return findings
}

func (g *gate) conclude() {
	settle(g.Check)
	g.FullPlanOwed = g.Passed && g.p.Partial
	switch {
	case g.FullPlanOwed:
		g.Headline = "PASSES, as an exception. A full plan is owing."
		g.Next = []string{"Apply it. Then make a full plan, check it and apply it: verify fails until then."}
	case g.Passed:
		g.Headline = "PASSES. The plan holds only what the decision expects."
		g.Next = []string{"Apply this very plan, then verify."}
	default:
		g.Headline = "BLOCKED. Do not apply this plan: " + text.Count(len(g.Findings), "objection") + "."
		g.Next = g.advice()
	}
}

func (g *gate) advice() (next []string) {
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
		{has(RuleAlreadyExists, RuleMissingImport) && len(g.d.Imports) > 0, "Write the import blocks, with the imports command."},
		{has(RuleMayExist), "Find out whether it exists, as the steps of the diagnosis say, and diagnose again."},
		{has(RuleTargeted), "Leave out -target. If there is no other way, give the reason with --allow-target."},
		{has(RuleOtherState), "If the state has changed since the case was collected, diagnose again with --collect."},
		{g.Blocks != "", "Add the blocks above to the reverted code."},
		{has(RuleUnapprovedAction, RuleUnapprovedValue, RuleUnapprovedDestroy), "If the difference is intended, it is a new change: have it approved as one."},
	} {
		if tip.applies {
			next = append(next, tip.text)
		}
	}
	return append(next, "Make a fresh full plan, and check it.")
}
