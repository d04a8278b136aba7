package safety

import (
	"cmp"
	"slices"
	"time"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/plancheck"
	"tftriage/internal/triage/rules"
)

// What a verification finds of the state, the plan and the service.
const (
	StateGone         facts.Clue = "state_gone"
	FirstState        facts.Clue = "first_state"
	SerialMoving      facts.Clue = "serial_moving"
	SerialAdvanced    facts.Clue = "serial_advanced"
	SerialWentBack    facts.Clue = "serial_went_back"
	NothingApplied    facts.Clue = "nothing_applied"
	NothingWasLeft    facts.Clue = "nothing_was_left"
	StillLocked       facts.Clue = "still_locked"
	ImportNotApplied  facts.Clue = "import_not_applied"
	StillPlanned      facts.Clue = "still_planned"
	PlanIsEmpty       facts.Clue = "plan_is_empty"
	OnlyRecurring     facts.Clue = "only_recurring_changes"
	LossStands        facts.Clue = "loss_stands"
	WorkDone          facts.Clue = "work_done"
	ReplaceNotShown   facts.Clue = "replace_not_shown"
	ReplaceNotLogged  facts.Clue = "replace_not_logged"
	FullPlanOwed      facts.Clue = "full_plan_owed"
	FullPlanChecked   facts.Clue = "full_plan_checked"
	SignalPasses      facts.Clue = "signal_passes"
	SignalUnread      facts.Clue = "signal_unread"
	SignalNotRepeated facts.Clue = "signal_not_repeated"
)

// verifier compares an incident with what was collected after its recovery.
type verifier struct {
	*Decision
	after *facts.Run
	// kept holds what the checked plans dropped from the state on purpose.
	kept map[model.Address]bool
}

// Verify asks whether a recovery converged. A gate that does not apply is left out.
func Verify(d *Decision, after *facts.Run) []Gate {
	v := &verifier{d, after, map[model.Address]bool{}}
	for _, check := range d.Case.Checks {
		for _, address := range check.Kept {
			v.kept[address] = v.kept[address] || check.Passed
		}
	}
	var gates []Gate
	for _, question := range []struct {
		gate   string
		answer func() result
	}{
		{model.GateLineage, v.lineage}, {model.GateSerial, v.serial}, {model.GateUnlocked, v.unlocked},
		{model.GateAddresses, v.addresses}, {model.GateOrphans, v.orphans}, {model.GateSettled, v.planIsEmpty},
		{model.GateWork, v.workDone}, {model.GateFullPlan, v.fullPlan}, {model.GateService, v.service},
	} {
		obligation := &Obligation{Rule: rules.Rule{ID: rules.ID(question.gate), Gate: question.gate, Run: func(*facts.Run) result { return question.answer() }}}
		if proof := Prove(after, []*Obligation{obligation}); len(proof) > 0 {
			gates = append(gates, gateOf(question.gate, proof.Open(), proof))
		}
	}
	return gates
}

// Undoing reports whether the recovery is to undo the change. That is so too where
// only the reverse plan's harms, which can be averted, made it an escalation.
func (d *Decision) Undoing() bool {
	return d.Need == rules.Revert || d.Need == rules.Choice && d.Reasons[0].Rule.Gate == model.GateReverse
}

func fails(why facts.Detail) result { return open(rules.Escalation, "", why) }

func unread(why facts.Clue) result { return open(rules.Step, rules.CollectAgain, clue(why)) }

// about says which object some entries are about.
func about(o *facts.Object, entries result) result {
	for i := range entries {
		entries[i].Object = o
	}
	return entries
}

func (v *verifier) lineage() result {
	switch want, now := plancheck.ExpectedStamp(v.Case), v.after.Case.State; {
	case now == nil:
		return unread(StateNotRead)
	case now.Missing:
		return fails(clue(StateGone))
	case want.Lineage == "" && v.Case.State != nil && v.Case.State.Missing:
		return shown(facts.Detail{Clue: FirstState, Got: now.Lineage})
	case want.Lineage == "" || now.Lineage == "":
		return open(rules.Step, rules.ConfirmContext, clue(NoLineageExpected))
	case now.Lineage != want.Lineage:
		return fails(facts.Setting{Name: "lineage", Context: want.Lineage, Checkout: now.Lineage}.Disagreement())
	default:
		return shown(facts.Detail{Clue: SameLineage, Want: now.Lineage, Source: model.SourceContext})
	}
}

func (v *verifier) serial() result {
	want, now := plancheck.ExpectedStamp(v.Case), v.after.Case.State
	switch end := cmp.Or(v.after.Case.Collection, &model.Collection{}).StateAtEnd; {
	case now == nil || now.Missing || want.Lineage != "" && now.Lineage != want.Lineage:
		return unread(StateNotRead)
	case end != nil && *end != now.Stamp:
		return fails(facts.Serials(SerialMoving, now.Stamp, *end))
	case now.Serial > want.Serial:
		return shown(facts.Serials(SerialAdvanced, want, now.Stamp))
	case now.Serial < want.Serial:
		return fails(facts.Serials(SerialWentBack, want, now.Stamp))
	case v.workWasLeft():
		return fails(facts.Serials(NothingApplied, want, now.Stamp))
	}
	return shown(facts.Serials(NothingWasLeft, want, now.Stamp))
}

// workWasLeft reports whether the recovery had to change the state. An update need not,
// since the provider stores the new values even where Azure refuses them. An object that is made again can look the same, too.
func (v *verifier) workWasLeft() bool {
	return v.Verdict == model.VerdictImport || v.Verdict == model.VerdictRollback || slices.ContainsFunc(v.Objects, func(o *facts.Object) bool {
		if v.Fresh == nil {
			return o.Action.Writes() && o.Action != model.Update && rules.ClassOf(o, nil) == model.ClassPending
		}
		return o.FreshAction().Writes() && (!o.InState() || o.FreshAction() == model.Delete || o.FreshAction() == model.Forget)
	})
}

func (v *verifier) unlocked() result {
	// The apply of the last plan that was checked took the lock after that check.
	var lastCheck time.Time
	if n := len(v.Case.Checks); n > 0 {
		lastCheck = v.Case.Checks[n-1].At
	}
	switch lock, st := v.after.Case.Lock, v.after.StatedUnlocked(); {
	case lock != nil && lock.Held:
		return fails(facts.Detail{Clue: StillLocked, Lock: lock})
	case lock != nil:
		return shown(clue(LockIsFree))
	case st != nil && !st.At.Before(lastCheck):
		return shown(facts.ByStatement(st))
	}
	return open(rules.Step, rules.ConfirmUnlocked, clue(LockNotRead))
}

// decided returns the change that the recovery was to finish, or to undo. It may be nil.
func (v *verifier) decided(o *facts.Object) *model.Change {
	if o == nil {
		return nil
	}
	if v.Amended != nil && !v.Undoing() {
		if was := o.Approved.Get(); o.Amended == nil && was != nil && was.Action == model.Delete {
			return was
		}
		return o.Amended
	}
	if o.Approved.IsKnown() {
		return o.Approved.Get()
	}
	return o.Fresh.Get()
}

// planIsEmpty asks whether a fresh full plan of the checkout has anything left to do.
func (v *verifier) planIsEmpty() (entries result) {
	if v.after.Fresh == nil {
		return unread(facts.NoFreshPlan)
	}
	recurring := 0
	for _, o := range v.after.Objects {
		switch ch := o.Fresh.Get(); {
		case ch == nil:
		case ch.Importing:
			entries = append(entries, about(o, fails(clue(ImportNotApplied)))...)
		case ch.Action == model.NoOp, ch.Action == model.Create && v.Case.Mode().Destroy && !v.Undoing():
		case plancheck.Recurs(v.decided(v.At(o.Slot)), ch), v.policyRewritesTags(o, ch):
			recurring++
		default:
			entries = append(entries, about(o, fails(clue(StillPlanned)))...)
		}
	}
	if recurring > 0 {
		return append(entries, shown(facts.Detail{Clue: OnlyRecurring, Count: recurring})...)
	}
	return append(entries, shown(clue(PlanIsEmpty))...)
}

// policyRewritesTags reports whether an update only sets the approved tags again, which Azure changed as it took the last write.
// The state then has Azure's tags, since the provider read them back. Someone's later edit would show as drift.
func (v *verifier) policyRewritesTags(o *facts.Object, ch *model.Change) bool {
	was := v.decided(v.At(o.Slot))
	if was == nil || ch.Action != model.Update || !o.InState() || !slices.Equal(plancheck.Changes(ch), []string{"tags"}) {
		return false
	}
	written := v.At(o.Slot).Finished() || v.wroteInRecovery(o.Address)
	return written && was.After.Get("tags").Same(ch.After.Get("tags")) && o.Recorded.Get().Attrs.Get("tags").Same(ch.Before.Get("tags"))
}

// now returns the object that the state has at a slot after the recovery, or nil.
func (v *verifier) now(slot model.Slot) *facts.Object {
	if o := v.after.At(slot); o != nil && o.InState() {
		return o
	}
	return nil
}
