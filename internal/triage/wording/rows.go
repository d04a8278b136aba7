package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
	"tftriage/internal/triage/safety"
)

// cells holds the few words that the matrix has for each standing. One that is missing here says how far its change got.
var cells = map[facts.Standing]string{
	facts.StateUnread:       "the state was not read",
	facts.InWrongState:      "compared with the wrong state",
	facts.StatedAbsent:      "absent, by statement",
	facts.NameHeld:          "a soft-deleted object holds its name",
	facts.MayStillAppear:    "not visible yet; its create may still land",
	facts.MayExist:          "may exist in Azure; not in the state",
	facts.MayHaveStarted:    "not known whether it was attempted",
	facts.MayExistUnseen:    "another provider's; it may exist unrecorded",
	facts.Orphan:            "created, not recorded",
	facts.OwnerNotShown:     "in Azure, not shown to be this run's",
	facts.ImportPending:     "its planned import has not happened",
	facts.Forgotten:         "forgotten, as planned",
	facts.Destroyed:         "destroyed, as planned",
	facts.StillDeleting:     "Azure is still deleting it",
	facts.StillListed:       "dropped from the state, still in Azure",
	facts.DroppedUnread:     "dropped from the state; Azure not checked",
	facts.Vanished:          "not in the state, and the plan did not remove it",
	facts.Missing:           "in the state, not in Azure",
	facts.MissingAsApproved: "destroyed; the state has not noticed",
	facts.MissingTainted:    "tainted in the state, not in Azure",
	facts.GoneWithParent:    "gone with its replaced parent",
	facts.NewInFreshPlan:    "only in the fresh plan",
	facts.ValueLost:         "its value is lost; the rerun draws another",
	facts.Bystander:         "not in the change; not checked",
	facts.Unconfirmed:       "recorded; Azure did not confirm it",
	facts.LeftFailed:        "recorded, and Failed in Azure",
	facts.Busy:              "Azure is still working on it",
	facts.TaintedHealthy:    "tainted: a rerun would destroy it",
	facts.Successor:         "replaced in Azure; the state has the old values",
	facts.CutOffUnseen:      "another provider's; it was in flight",
	facts.Converged:         "converged",
}

// rows returns the matrix, worst first.
func rows(d *safety.Decision) []model.Row {
	byObject := map[*facts.Object]rules.Findings{}
	for _, f := range d.Findings {
		if f.Object != nil && f.Need > rules.Notice && f.Remedy != rules.Rehearse && f.Remedy != rules.GetSource {
			byObject[f.Object] = append(byObject[f.Object], f)
		}
	}
	// The objects are in the order of their addresses, so one pass for each rank sorts them.
	byRank := make([][]*facts.Object, (leastUrgent+1)*len(classOrder))
	for _, o := range d.Objects {
		rank := urgency(o, byObject[o])*len(classOrder) + slices.Index(classOrder, rules.ClassOf(o, byObject[o]))
		byRank[rank] = append(byRank[rank], o)
	}
	all := make([]model.Row, 0, len(d.Objects))
	for _, o := range slices.Concat(byRank...) {
		all = append(all, row(d.Run, o, byObject[o]))
	}
	return all
}

var classOrder = model.Classes()

const leastUrgent = 4

// urgency says how much an object asks of the reader. 0 is the most.
func urgency(o *facts.Object, found rules.Findings) int {
	need := rules.Nothing
	for _, f := range found {
		need = max(need, f.Need)
	}
	switch {
	case need.Verdict() == model.VerdictEscalate && need != rules.Evidence:
		return 0
	case need >= rules.Evidence:
		return 1
	case o.Failure != nil || len(found) > 0:
		return 2
	case !o.Action.Writes() && o.Is(facts.Converged, facts.Bystander, facts.Vanished, facts.StateUnread):
		return leastUrgent
	}
	return 3
}

func row(r *facts.Run, o *facts.Object, found rules.Findings) model.Row {
	row := model.Row{
		Slot: o.Slot, Class: rules.ClassOf(o, found), BreakPoint: rules.BreakPointOf(r, o, found), Reality: o.Condition(), AzureID: o.Target.AzureID,
		Declared: o.Declared, Action: o.Action, MovedFrom: o.MovedFrom, DependsOn: o.DependsOn,
		State: model.PresenceUnknown, StateID: o.StateID(), Tainted: o.Tainted(),
		ImportID: o.ImportID(), Diffs: o.Diffs, Failure: o.Failure, DataLost: o.DataLost(),
	}
	if o.InState() {
		row.State = model.Present
	} else if o.Recorded.IsKnown() {
		row.State = model.Absent
	}
	for _, w := range r.WritesWithOld(o) {
		row.Writes = append(row.Writes, w.Write)
	}
	for _, impact := range o.Impact {
		row.Impact = append(row.Impact, say(o, impact))
	}
	row.Disputed = disputed(o, found)
	row.Brief = cell(r, o, found)
	row.Finding = row.Brief + whose(o)
	if row.Evidence = evidence(r, o, found); len(row.Evidence) == 0 {
		row.Evidence = []string{row.Finding}
	}
	return row
}

func disputed(o *facts.Object, found rules.Findings) bool {
	return !o.Action.Writes() && slices.ContainsFunc(found, func(f rules.Finding) bool { return f.Need.Contradicted() })
}

func cell(r *facts.Run, o *facts.Object, found rules.Findings) string {
	for _, f := range found {
		if words := ruleWords[f.Rule.ID].cell; words != "" && (f.Need.Contradicted() || f.Clue == safety.ReplaceDropped) {
			return words
		}
	}
	switch update := o.Last(model.Update); {
	case o.Harmful():
		return "applied; the service suffers"
	case o.FailedOrphan():
		return "left Failed, not recorded"
	case r.MadeByStranger(o):
		return "in Azure, made by " + o.Owner.Get().Maker
	case o.Is(facts.OtherKind):
		return o.Remote.Get().Mismatch
	case o.Is(facts.Drifted) && update != nil && !update.MayHaveWritten():
		return "refused: " + errorName(update.Failure) + "; the state has the new values"
	case o.Is(facts.Drifted):
		return "the state and Azure differ in " + strings.Join(few(o.Drifted), ", ")
	case o.Is(facts.Converged, facts.Bystander) && disputed(o, found):
		return "not in the change, but needs a decision"
	case cells[o.Standing] != "":
		return cells[o.Standing]
	case o.Predecessor && o.Unrecorded && o.KeepsID():
		return "destroyed for its replace; the state has not noticed"
	case o.Stopped == facts.NeverStarted || o.Stopped == facts.BlockedByDependency:
		return "not attempted"
	}
	return say(o, facts.Detail{Clue: o.Stopped, Failure: o.Failure})
}

// whose says, in brackets, why an orphan counts as this stack's.
func whose(o *facts.Object) string {
	switch owner := o.Owner.Get(); {
	case !o.Is(facts.Orphan):
		return ""
	case owner.For.Clue == facts.Stated:
		return " (ours, by statement)"
	case owner.MadeAt.IsZero():
		return " (by this run)"
	default:
		return " (by this run, " + text.Clock(owner.MadeAt) + ")"
	}
}

// evidence lists what each source says of an object, and then its findings.
func evidence(r *facts.Run, o *facts.Object, found rules.Findings) []string {
	var lines []string
	add := func(line string) {
		if line != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if seen := r.Seen(o); seen.Clue != facts.NotLookedUp {
		add(say(o, seen))
	}
	for _, a := range o.Attempts.Get() {
		add(attemptLine(a, r.Case.Log.Attempts))
	}
	if owner := o.Owner.Get(); owner != nil {
		for _, d := range slices.Concat(owner.Overruled, []facts.Detail{owner.For}, owner.Against) {
			add(say(o, d))
		}
	}
	switch w := o.LatestWrite(); {
	case o.Is(facts.InWrongState):
		add(say(o, r.WrongState[0]))
	case o.Is(facts.StatedAbsent):
		add(say(o, facts.ByStatement(r.About(o, model.NotThere))))
	case o.Stopped == facts.NeverStarted || o.Stopped == facts.BlockedByDependency:
		add(clues[o.Stopped])
	case o.Stopped == facts.Refused && !o.Started():
		add("the Activity Log shows that Azure refused the run's write")
	case o.Is(facts.Successor):
		add("it has the old object's ID, so the next refresh records it. No import is needed")
	case o.Is(facts.MissingAsApproved):
		add("its destruction was approved, and the next refresh drops it from the state")
	case o.Is(facts.Drifted) && w != nil && w.Author == facts.OtherCaller:
		add(w.Caller + " wrote it last, at " + text.Instant(w.Start))
	}
	if o.OldDestroyed && !o.Is(facts.InWrongState) {
		add("the replace has destroyed the old object")
	}
	for _, f := range found {
		if f.Remedy != rules.FixCause {
			add(why(f))
		}
	}
	return lines
}

func attemptLine(a facts.Attempt, attempts int) string {
	source, end := "log", "started, with no end"
	if attempts > 1 {
		source = fmt.Sprintf("log, attempt %d", a.Attempt)
	}
	switch {
	case a.Completed():
		end = "complete"
	case a.Failure != nil:
		end = "failed: " + errorName(a.Failure)
	case a.Outcome == model.Failed:
		end = "failed"
	}
	return source + ": " + cmp.Or(string(a.Action), "operation") + " " + end
}
