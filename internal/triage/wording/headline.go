package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/recovery"
	"tftriage/internal/triage/rules"
	"tftriage/internal/triage/safety"
)

// headline answers "can I press Retry, and if not, what do I do?" in one line: an answer in capitals, and the rest.
func headline(d *safety.Decision) (answer, rest string) {
	objects := d.Reasons.Objects()
	switch input := d.Findings.With(rules.SupplyInput); {
	case d.Recovered():
		return "RECOVERED", ". Verified at " + text.Instant(d.Case.Verification.At) + ": the configuration, the state and Azure agree."
	case d.Safe && nothingPlanned(d):
		return "NOTHING LEFT TO APPLY", ". No resource would change in a retry with a fresh plan" + safeWith(d) + "."
	case d.Safe:
		return "SAFE TO RETRY", " with a fresh plan" + safeWith(d) + agreement(d)
	case len(input) > 0 && (d.Need <= rules.Evidence || d.Reasons[0].Remedy == rules.FindState):
		return "CANNOT TELL YET", ". " + missingInput(d, input)
	case d.Withheld && d.Verdict != model.VerdictRerun:
		return "DO NOT RETRY", ". " + withheld[d.Need] + " " + firstOf(objects) + " is likely, but first " + clause(d.HeldBy()) + "."
	case d.Verdict == model.VerdictRerun:
		return "DO NOT RETRY YET", ". A rerun can finish the job, but first " + clause(firstToSettle(d)) + "."
	case d.Need == rules.Import:
		return "DO NOT RETRY", fmt.Sprintf(". Import %s first: Azure created %s, the state does not know %[2]s.", text.Count(len(objects), "resource"), them(objects))
	case d.Need == rules.Delete && !allFailed(objects):
		return "DO NOT RETRY", fmt.Sprintf(". Delete %s, then rerun: the run made %s, and no plan can keep %[2]s.", text.Count(len(objects), "unrecorded resource"), them(objects))
	case d.Need == rules.Delete:
		return "DO NOT RETRY", fmt.Sprintf(". Delete %s, then rerun: the run left %s Failed in Azure and out of the state.", text.Count(len(objects), "failed resource"), them(objects))
	case d.Need == rules.Revert:
		return "DO NOT RETRY", ". Roll back: the change to " + firstOf(objects) + " has hurt the service."
	case d.Need == rules.Wait && d.AzureIsBusy():
		return "DO NOT RETRY YET", ". Wait: Azure is still working on " + firstOf(objects) + ". Look again " + lookAgain(d) + "."
	case d.Need == rules.Wait:
		return "DO NOT RETRY YET", ". Wait: the Activity Log has yet to show what happened to " + firstOf(objects) + ". Look again " + lookAgain(d) + "."
	}
	return "DO NOT RETRY", ". Escalate: " + trouble(d) + "."
}

func allFailed(objects []*facts.Object) bool {
	return !slices.ContainsFunc(objects, func(o *facts.Object) bool { return !o.FailedOrphan() })
}

var withheld = map[rules.Need]string{rules.Import: "An import of", rules.Delete: "Deleting", rules.Revert: "A rollback of"}

// nothingPlanned reports whether the fresh plan changes, imports and moves no resource, and calls no action.
func nothingPlanned(d *safety.Decision) bool {
	return d.Fresh != nil && len(d.Fresh.Invocations) == 0 && !slices.ContainsFunc(d.Objects, func(o *facts.Object) bool {
		ch := o.Fresh.Get()
		return ch != nil && (ch.Action != model.NoOp || ch.Importing || ch.MovedFrom != "")
	})
}

// safeWith names the flags that the rerun needs, and says whether the saved plan is stale.
func safeWith(d *safety.Decision) (words string) {
	if flags := d.RerunMode().Flags(); len(flags) > 0 {
		words = " (" + strings.Join(few(flags), " ") + ")"
	}
	if d.SavedPlanStale() {
		words += "; the saved one is stale"
	}
	return words
}

func missingInput(d *safety.Decision, input rules.Findings) string {
	gap := input[0].Gap
	words := sentence(capital(gap.Cause))
	if len(gap.Command) > 0 {
		words += " Run: " + d.Case.Shell.Command(gap.Command...)
	}
	if len(input) > 1 {
		words += " (and " + text.Count(len(input)-1, "more input") + ", below)"
	}
	return words
}

func them(objects []*facts.Object) string {
	if len(objects) == 1 {
		return "it"
	}
	return "them"
}

func lookAgain(d *safety.Decision) string {
	if at := d.LookAgainAt(); !at.IsZero() {
		return "at " + text.Clock(at)
	}
	return "in a few minutes"
}

// clueHeadlines holds the clues for which the clause of the rule or the remedy would mislead.
var clueHeadlines = map[facts.Clue]string{
	safety.DeleteNotPlanned:  "the run was destroying {object}, and a plain rerun would keep it",
	safety.ImportNotApproved: "a rerun would import {object}, which nobody approved",
	safety.MoveNotApproved:   "a rerun would move {object} from {got}, which nobody approved",
}

// clause words some findings that share a remedy.
func clause(found rules.Findings) string {
	return fill(cmp.Or(clueHeadlines[found[0].Clue], ruleWords[found[0].Rule.ID].headline, remedyWords[found[0].Remedy].headline, "settle this: {clue}"), found...)
}

// firstToSettle picks what a rerun waits for most.
func firstToSettle(d *safety.Decision) rules.Findings {
	candidates := []rules.Findings{
		d.Findings.With(rules.ConfirmDead), d.Findings.With(rules.Unlock), d.Findings.With(rules.RunScript), d.Findings.With(rules.Untaint), d.Findings.With(rules.RecoverDeleted),
	}
	candidates = append(candidates, recovery.CausesToFix(d.Findings)...)
	candidates = append(candidates, d.Findings.With(rules.RestoreContext), d.Findings.Where(func(f rules.Finding) bool { return f.Clue == safety.PlansNotRun }))
	if d.Collected() {
		// One approval settles more than the log would.
		candidates = append(candidates, d.Findings.With(rules.ApprovePlan))
	}
	candidates = append(candidates, recovery.MissingSources(d.Findings)...)
	candidates = append(candidates, d.Reasons.With(d.Reasons[0].Remedy))
	return candidates[slices.IndexFunc(candidates, func(found rules.Findings) bool { return len(found) > 0 })]
}

// trouble words an escalation's reason in a clause.
func trouble(d *safety.Decision) string {
	lead := d.Reasons[0]
	if lost := d.Reasons.With(rules.RestoreData); len(lost) > 0 {
		return clause(lost)
	}
	switch missing := recovery.MissingSources(d.Findings); {
	case lead.Remedy == rules.AskOwner && d.MadeByStranger(lead.Object):
		return lead.Object.Label() + " exists in Azure, and someone else made it"
	case d.Need != rules.Evidence || ruleWords[lead.Rule.ID].headline != "":
		return clause(d.Reasons.Where(func(f rules.Finding) bool { return f.Rule == lead.Rule && f.Remedy == lead.Remedy }))
	case len(missing) > 0:
		return fill("the evidence cannot decide without {source}", missing[0]...)
	}
	return fill("the evidence cannot show what became of {object}", d.Reasons...)
}

// reasons says why this verdict.
func reasons(d *safety.Decision) []string {
	switch {
	case d.Need == rules.Choice && d.Undoing():
		return whys(append(d.Findings.Needing(rules.Revert), d.Reasons...))
	case d.Reasons != nil && d.Reasons[0].Remedy == rules.FindState:
		return whys(d.Reasons.With(rules.FindState))
	case d.Verdict != model.VerdictRerun:
		return whys(d.Reasons)
	}
	planned := d.Where(func(o *facts.Object) bool { return o.Action.Writes() })
	left := len(slices.DeleteFunc(slices.Clone(planned), (*facts.Object).Done))
	lines := []string{fmt.Sprintf("nothing that the run created is missing from the state; %s done, %s left", text.Count(len(planned)-left, "change"), text.Count(left, "change"))}
	if d.SavedPlanStale() {
		lines = append(lines, "the saved plan is stale, since the state has moved on. The rerun needs a fresh plan")
	}
	return lines
}

// rejections says why not each of the other verdicts.
func rejections(d *safety.Decision) []model.Rejection {
	const settleFirst = "the reasons for this verdict must be settled first"
	why := map[model.Verdict]string{
		model.VerdictRerun:    settleFirst,
		model.VerdictImport:   "nothing shows that Azure has a healthy object of this run that the state lacks",
		model.VerdictRollback: "no completed change is shown to have hurt the service, and a red job is no reason to destroy what is healthy",
		model.VerdictWait:     "no operation of this run is shown to be in progress, and no late event would change the verdict",
		model.VerdictEscalate: "the evidence decides, and nothing shows another owner, another writer or lost data",
	}
	if inTheWay := d.Where(func(o *facts.Object) bool { return o.Is(facts.Orphan, facts.OwnerNotShown) }); len(inTheWay) > 0 {
		why[model.VerdictRerun] = "it would collide with, or duplicate, what Azure already has: " + labels(inTheWay)
	}
	switch ambiguous := d.Where(func(o *facts.Object) bool { return o.Is(facts.OwnerNotShown) }); {
	case len(ambiguous) > 0:
		why[model.VerdictImport] = "it could take over someone else's object: " + labels(ambiguous)
	case len(d.Findings.Needing(rules.Import)) > 0:
		why[model.VerdictImport] = settleFirst
	case !allFailed(d.Findings.Needing(rules.Delete).Objects()):
		why[model.VerdictImport] = "the next plan would draw another name, and replace what was imported"
	case len(d.Findings.Needing(rules.Delete)) > 0:
		why[model.VerdictImport] = "it would adopt a broken object, and the plan would then show nothing wrong"
	}
	if len(d.Findings.Needing(rules.Delete, rules.Revert)) > 0 {
		why[model.VerdictRollback] = settleFirst
	}
	if len(d.Findings.Needing(rules.Wait)) > 0 {
		why[model.VerdictWait] = "waiting would not settle the reasons for this verdict"
	}
	var rejected []model.Rejection
	for _, v := range []model.Verdict{model.VerdictRerun, model.VerdictImport, model.VerdictRollback, model.VerdictWait, model.VerdictEscalate} {
		if v != d.Verdict {
			rejected = append(rejected, model.Rejection{Verdict: v, Why: why[v]})
		}
	}
	return rejected
}

func agreement(d *safety.Decision) string {
	if len(d.Where(func(o *facts.Object) bool { return len(o.Drifted) > 0 })) > 0 {
		return ". It would change only what was approved."
	}
	return ". The state and Azure agree."
}
