package triage

import (
	"cmp"
	"fmt"
	"slices"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// headline answers "can I press Retry, and if not, what do I do?" in one line.
func (a *analysis) headline(dec decision, d *model.Diagnosis) string {
	switch dec.ground {
	case groundRerun:
		return a.rerunHeadline(dec, d.SafeToRerun)
	case groundImport:
		n := len(d.Imports)
		return fmt.Sprintf("DO NOT RETRY. Import %s first: Azure created %s, the state does not know %[2]s.", text.Count(n, "resource"), pick(n, "it", "them"))
	case groundRemoval:
		n := len(a.needing(needRemoval))
		return fmt.Sprintf("DO NOT RETRY. Roll back %s first: the run left %s Failed in Azure and out of the state.", text.Count(n, "resource"), pick(n, "it", "them"))
	case groundImpact:
		return "DO NOT RETRY. Roll back: the change to " + firstOf(a.harmful()) + " has hurt the service."
	case groundWait:
		what := "the Activity Log has yet to show what happened to "
		if slices.ContainsFunc(a.needing(needWait), func(s *subject) bool { return s.Reality == model.RealityProvisioning }) {
			what = "Azure is still working on "
		}
		when := "in a few minutes"
		if !d.LookAgainAt.IsZero() {
			when = "at " + text.Clock(d.LookAgainAt)
		}
		return "DO NOT RETRY YET. Wait: " + what + firstOf(a.needing(needWait)) + ". Look again " + when + "."
	default:
	}
	if lost := a.withRemedy(remedyRestore); len(lost) > 0 {
		return "DO NOT RETRY. Escalate: data is lost. " + firstOf(lost) + " was destroyed and not made again."
	}
	return "DO NOT RETRY. Escalate: " + a.trouble(dec) + "."
}

// firstOf names rows in a way that takes a singular verb.
func firstOf(subjects []*subject) string {
	if len(subjects) > 1 {
		return fmt.Sprintf("%s (and %d more)", subjects[0].Label(), len(subjects)-1)
	}
	return subjects[0].Label()
}

func (a *analysis) rerunHeadline(dec decision, safe bool) string {
	if safe && a.savedPlanStale() {
		return "SAFE TO RETRY with a fresh plan; the saved one is stale. The state and Azure agree."
	}
	if safe {
		return "SAFE TO RETRY with a fresh plan. The state and Azure agree."
	}
	first := "settle the open gates"
	toFix, lacks := a.causesToFix(), a.lacks()
	damaged := slices.IndexFunc(a.c.Gaps, func(g model.Gap) bool { return g.Damaged })
	doubted := a.where(func(s *subject) bool { return s.doubt != "" })
	switch {
	case a.lock == lockOfRun:
		first = "release the lock that the run left"
	case a.lock == lockUnattributed:
		first = "find out who holds the state's lock"
	case a.lock == lockOfDeadJob:
		first = "release the dead job's lock"
	case len(a.withRemedy(remedyUntaint)) > 0:
		first = "untaint " + firstOf(a.withRemedy(remedyUntaint)) + ", or it is destroyed"
	case len(a.withRemedy(remedyRecover)) > 0:
		first = "deal with the soft-deleted object that holds a name"
	case len(toFix) > 0:
		first = "fix the cause: " + causeWords(toFix[0])
	case dec.gate(model.GateContext).Status == model.Fail:
		first = "go back to the code and settings that the run had"
	case a.provisional():
		first = "let the plans confirm this provisional verdict"
	case len(lacks) > 0:
		first = "get " + lacks[0].what
	case dec.gate(model.GateContext).Status == model.Unknown:
		first = "confirm the run's context"
	case dec.gate(model.GateFreshPlan).Status != model.Pass:
		first = "make and check a fresh plan"
	case len(a.untied) > 0:
		first = "find out why the service is failing"
	case damaged >= 0:
		first = "mend " + cmp.Or(a.c.Gaps[damaged].File, "a damaged file")
	case len(doubted) > 0:
		first = "look at " + firstOf(doubted)
	case a.logCutShort():
		first = "get the whole log, or show that the job is dead"
	}
	return "DO NOT RETRY YET. A rerun can finish the job, but first " + first + "."
}

// trouble words an escalation's ground in a clause.
func (a *analysis) trouble(dec decision) string {
	switch dec.ground {
	case groundWrongContext:
		return "this is not the state that the run used"
	case groundOtherWriter:
		if a.lock == lockOfOther {
			return "someone else holds the state's lock"
		}
		return "someone else has written the state since the run began"
	case groundUnsavedState:
		return "the run could not save its state, and errored.tfstate must be pushed first"
	case groundCollateral:
		return "a rerun would destroy something that the approved plan left alone"
	case groundHarmfulImport:
		return "the rehearsal shows that importing would not give what was approved"
	case groundHarmfulReverse:
		return "the change has hurt the service, and rolling it back would do more harm"
	case groundSurprises:
		return "a rerun would make changes that nobody approved"
	case groundRows:
		s := a.needing(needEscalation)[0]
		if s.foreign {
			return s.Label() + " exists in Azure, and someone else made it"
		}
		return firstOf(a.where(func(other *subject) bool { return other.need == needEscalation && other.remedy == s.remedy })) + rowTroubles[s.remedy]
	default:
	}
	if missing := a.where(func(s *subject) bool { return s.need == needEvidence && s.Class == model.ClassRecordedNotPresent }); len(missing) > 0 {
		return firstOf(missing) + " is in the state, but not in Azure"
	}
	if lacks := a.lacks(); len(lacks) > 0 {
		return "the evidence cannot decide without " + lacks[0].what
	}
	return "the evidence cannot show what became of " + firstOf(a.needing(needEvidence))
}

var rowTroubles = map[remedy]string{
	remedyOwner:     " exists in Azure, and is not shown to be this run's",
	remedyMismatch:  " exists in Azure, and is not what was approved",
	remedyRepair:    " was left Failed in Azure, which no plan repairs",
	remedyMoveAside: " was replaced in Azure, and the state still holds the old object",
	remedyForget:    " shares its ID with the live object, which a rerun would destroy",
	remedyReapply:   " has an update in the state that Azure refused",
}

// rejections says why not each of the other verdicts.
func (a *analysis) rejections(dec decision) []model.Rejection {
	settleFirst := "it must wait until the reasons for this verdict are settled"
	why := map[model.Verdict]string{
		model.VerdictRerun:    settleFirst,
		model.VerdictImport:   "Azure is not shown to hold a healthy object of this run that the state lacks",
		model.VerdictRollback: "no completed change has a proven impact, and a red job is no reason to destroy what is healthy",
		model.VerdictWait:     "no operation of this run is shown to be in progress, and no late event would change the verdict",
		model.VerdictEscalate: "the evidence decides, and nothing shows another owner, another writer or lost data",
	}
	if inTheWay := a.where(func(s *subject) bool { return s.object == nil && s.Action.Creates() && s.Reality.Exists() }); len(inTheWay) > 0 {
		why[model.VerdictRerun] = "it would meet, or duplicate, what Azure already holds: " + labels(inTheWay)
	}
	switch ambiguous := a.withRemedy(remedyOwner); {
	case len(ambiguous) > 0:
		why[model.VerdictImport] = "it could seize someone else's object: " + labels(ambiguous)
	case len(a.needing(needImport)) > 0:
		why[model.VerdictImport] = settleFirst
	case len(a.needing(needRemoval)) > 0:
		why[model.VerdictImport] = "it would adopt a broken object, and the plan would then show nothing wrong"
	}
	if len(a.harmful())+len(a.needing(needRemoval)) > 0 {
		why[model.VerdictRollback] = settleFirst
	}
	if len(a.needing(needWait)) > 0 {
		why[model.VerdictWait] = "waiting would not settle the reasons for this verdict"
	}
	var rejected []model.Rejection
	for _, v := range []model.Verdict{model.VerdictRerun, model.VerdictImport, model.VerdictRollback, model.VerdictWait, model.VerdictEscalate} {
		if v != dec.verdict {
			rejected = append(rejected, model.Rejection{Verdict: v, Why: why[v]})
		}
	}
	return rejected
}
