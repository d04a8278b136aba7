package wording

import (
	"cmp"
	"slices"

	"tftriage/internal/model"
	"tftriage/internal/triage/recovery"
	"tftriage/internal/triage/rules"
	"tftriage/internal/triage/safety"
)

// Diagnosis words a decision and its steps. The result is not masked.
func Diagnosis(d *safety.Decision, steps []recovery.Step) *model.Diagnosis {
	c := d.Case
	answer, rest := headline(d)
	out := &model.Diagnosis{
		FormatVersion: model.FormatVersion,
		Verdict:       d.Verdict, SafeToRerun: d.Safe, Answer: answer, Headline: answer + rest,
		Provisional: d.Provisional(), Progress: model.Open, AsOf: d.AsOf, LookAgainAt: d.LookAgainAt(),
		Alerts: alerts(d), Reasons: reasons(d), Rejected: rejections(d),
		Gates: gates(d.Gates()), Rows: rows(d), Imports: imports(d, steps), Findings: findings(d.Findings), Proof: proof(d),
		Case: c.Name, Context: c.Context, Usage: d.Checkout().Usage, Timeline: d.Timeline(),
		Statements: append([]model.Statement{}, c.Statements...), Gaps: append([]model.Gap{}, c.Gaps...),
		Needs: []model.Gap{}, Used: []model.File{},
	}
	out.Context.Tool, out.Shell = d.Tool(), c.Shell
	if d.Recovered() {
		out.Progress = model.Recovered
	}
	for _, f := range d.Findings.With(rules.SupplyInput) {
		out.Needs = append(out.Needs, *f.Gap)
	}
	out.Plan = plan(d, steps)
	out.Steps = slices.DeleteFunc(slices.Clone(out.Plan), func(s model.Step) bool { return s.Later || s.InScript })
	for _, f := range c.Files {
		if f.Role == "" {
			out.Unrecognised = append(out.Unrecognised, f.Path)
		} else if !slices.Contains([]string{model.RoleManifest, model.RoleSettings, model.RoleRecord}, f.Role) {
			out.Used = append(out.Used, model.File{Path: f.Path, Role: f.Role, Origin: f.Origin})
		}
	}
	return out
}

// alerts returns what the reader must know whatever the verdict is. A rule's findings about objects share one alert.
func alerts(d *safety.Decision) []string {
	lines := []string{}
	notices := d.Findings.Needing(rules.Notice)
	for i, f := range notices {
		if f.Object == nil {
			lines = append(lines, sentence(why(f)))
		} else if i == 0 || notices[i-1].Rule != f.Rule {
			lines = append(lines, sentence(why(notices.Where(func(other rules.Finding) bool { return other.Rule == f.Rule })...)))
		}
	}
	for _, f := range d.Findings.With(rules.FindImpact) {
		lines = append(lines, fill("No completed change of this run explains this trouble: {clue}.", f))
	}
	return lines
}

func imports(d *safety.Decision, steps []recovery.Step) []model.Import {
	all := []model.Import{}
	for _, f := range recovery.Imports(steps) {
		o := f.Object
		all = append(all, model.Import{To: o.Address, ID: o.ImportID(), Evidence: why(f), Workspace: recovery.OnlyWorkspace(d), IgnoreChanges: d.ResetByImport(o)})
	}
	slices.SortFunc(all, func(x, y model.Import) int { return cmp.Compare(x.To, y.To) })
	return all
}

func findings(found rules.Findings) []model.Finding {
	worded := make([]model.Finding, len(found))
	for i, f := range found {
		worded[i] = model.Finding{Slot: f.Slot(), Rule: string(f.Rule.ID), Reason: why(f), Need: f.Need.String()}
	}
	return slices.Compact(worded)
}

// proof words the obligations of the advice that the diagnosis gives.
func proof(d *safety.Decision) model.Proof {
	entries := d.Proof.For(d.Advice()...)
	worded := model.Proof{Complete: entries.Complete() && d.Verdict != model.VerdictEscalate && d.Verdict != model.VerdictWait}
	for _, e := range entries {
		obligation := model.Obligation{Slot: e.Slot(), Name: string(e.ID), Claim: e.Claim, Evidence: why(e.Finding)}
		if e.Closed() {
			obligation.Ground, obligation.NotChecked = string(e.Clue), e.NotChecked()
		}
		worded.Obligations = append(worded.Obligations, obligation)
	}
	return worded
}
