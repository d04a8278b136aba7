package wording

import (
	"cmp"
	"slices"

	"tftriage/internal/base/text"
	"tftriage/internal/catalog/importgen"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/plancheck"
	"tftriage/internal/triage/rules"
	"tftriage/internal/triage/safety"
)

// checkRules holds the released names that `check` has for some open obligations. The rest go by their own.
var checkRules = map[facts.Clue]string{
	safety.ActionNotApproved: plancheck.RuleUnapprovedAction, safety.MoveNotApproved: plancheck.RuleUnapprovedAction,
	safety.InvocationNotInPlan: plancheck.RuleUnapprovedAction, safety.DestroyNotApproved: plancheck.RuleUnapprovedDestroy,
	safety.ValueNotApproved: plancheck.RuleUnapprovedValue, safety.UndoesChange: plancheck.RuleUnapprovedValue,
	safety.MayUndoWrite: plancheck.RuleUnapprovedValue,
	safety.UndoesWrite:  plancheck.RuleUnapprovedValue, safety.PlanOfOlderCode: plancheck.RuleUnapprovedValue,
	safety.ImportNotApproved: plancheck.RuleUnapprovedImport, safety.IDTaken: plancheck.RuleAlreadyExists,
	safety.CollidesWithOld: plancheck.RuleAlreadyExists, safety.DestroysTainted: plancheck.RuleDestroysHealthy,
}

// Unproven words what the proof holds against a plan.
func Unproven(o safety.Objections) plancheck.Unproven {
	var u plancheck.Unproven
	worst := map[*facts.Object]rules.Need{}
	for _, f := range o.Blocking {
		worst[f.Object] = max(worst[f.Object], f.Need)
	}
	for _, f := range o.Blocking {
		// An object gets its gravest objection alone. One finding about the whole plan says that nothing was approved.
		if f.Object != nil && (f.Clue == safety.NothingApproved || worst[f.Object] != f.Need) {
			continue
		}
		delete(worst, f.Object)
		u.Findings = append(u.Findings, model.Finding{Slot: f.Slot(), Rule: cmp.Or(checkRules[f.Clue], string(f.Rule.ID)), Reason: why(f)})
		if next := checkAdvice[f.Remedy]; next != "" && !slices.Contains(u.Next, next) {
			u.Next = append(u.Next, next)
		}
	}
	for _, f := range o.Open {
		u.Warnings = append(u.Warnings, model.Finding{Slot: f.Slot(), Rule: plancheck.RuleOpenGate, Reason: "when the evidence was read: " + why(f)})
	}
	u.Findings, u.Warnings = slices.Compact(u.Findings), slices.Compact(u.Warnings)
	return u
}

const approveIt = "If this plan is what you want, have it approved: `tftriage attest CASE approve --plan FILE --reason WHY`."

var checkAdvice = map[rules.Remedy]string{
	rules.ApprovePlan: approveIt, rules.AskAuthor: approveIt, rules.AskChanger: approveIt,
	rules.SetValues:   "Set those values in Azure, and record it: `tftriage attest CASE values-set ADDRESS --reason WHY`.",
	rules.WeighDelete: "If that may be lost, record it: `tftriage attest CASE accept-loss ADDRESS --reason WHY`.",
	rules.AllowScript: "If the script may run again, record it: `tftriage attest CASE script-ok ADDRESS --reason WHY`.",
	rules.RunScript:   "Run the provisioner or action yourself, and record it: `tftriage attest CASE script-ok ADDRESS --reason WHY`.",
	rules.LookAgain:   "Wait a few minutes, and check again with --live.",
	rules.LookAt:      "Check with --live, which reads each object again.",
	rules.GetSource:   "Follow the first steps of `tftriage diagnose CASE`, which get the missing evidence.",
	rules.MendFile:    "Follow the first steps of `tftriage diagnose CASE`, which get the missing evidence.",
}

// BeforeApply adds to the review of a plan what a look at Azure found.
func BeforeApply(check *model.Check, r *facts.Run, proof safety.Proof) *model.Check {
	var existing []model.Import
	objected := map[*facts.Object]bool{}
	for _, f := range proof.Open() {
		switch {
		case f.Need == rules.Notice:
			check.Unchecked = append(check.Unchecked, fill("whether {object} exists: tftriage cannot look it up", f))
		case !objected[f.Object] && (f.Need > rules.Step || f.Remedy != "" && f.Clue != safety.MayBeRemade):
			objected[f.Object] = true
			check.Findings = append(check.Findings, model.Finding{Slot: f.Slot(), Rule: string(f.Rule.ID), Reason: why(f)})
		}
		if f.Remedy == rules.ImportIt && f.Object.ImportID() != "" {
			existing = append(existing, model.Import{To: f.Object.Address, ID: f.Object.ImportID(), Evidence: "it exists already. Import it only if it is this stack's"})
		}
	}
	for _, gap := range r.Case.Gaps {
		check.Unchecked = append(check.Unchecked, gap.Words())
	}
	if len(objected) == 0 {
		return check
	}
	check.Passed, check.Headline = false, "BLOCKED. Do not apply this plan: "+text.Count(len(check.Findings), "objection")+"."
	check.Next = []string{"Settle each objection. Then make a fresh plan, and check it."}
	if len(existing) > 0 {
		check.Blocks += string(importgen.Blocks(existing))
		check.Next = append(check.Next, "The import blocks above adopt what exists already. Nothing shows who owns those objects: that is your call. "+
			"If another team or state has one, give yours another name.")
	}
	return check
}

// Dropped words the approved replaces that a plan leaves out.
func Dropped(objects []*facts.Object) (findings []model.Finding) {
	for _, o := range objects {
		findings = append(findings, model.Finding{Slot: o.Slot, Rule: string(safety.ReplaceDropped), Reason: fill(clues[safety.ReplaceDropped], rules.Finding{Object: o})})
	}
	return findings
}
