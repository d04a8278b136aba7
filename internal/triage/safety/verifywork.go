package safety

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/plancheck"
	"tftriage/internal/triage/rules"
)

// wroteInRecovery reports whether a plan that passed its check writes an address, and the state has moved since.
func (v *verifier) wroteInRecovery(address model.Address) bool {
	moved := v.after.Case.State != nil && v.after.Case.State.Serial > plancheck.ExpectedStamp(v.Case).Serial
	return moved && v.checkThatWrites(address) != nil
}

// checkThatWrites returns the first check that passed a plan which writes an address, or nil.
func (v *verifier) checkThatWrites(address model.Address) *model.Check {
	for i, c := range v.Case.Checks {
		if c.Passed && slices.Contains(c.Writes, address) {
			return &v.Case.Checks[i]
		}
	}
	return nil
}

// workDone asks about the approved work that an empty plan does not vouch for.
func (v *verifier) workDone() (entries result) {
	if v.Undoing() {
		return nil
	}
	if !v.after.HasState() {
		return unread(StateNotRead)
	}
	for _, f := range v.Findings.With(rules.RunScript, rules.SetValues) {
		entries = append(entries, rules.Finding{Object: f.Object, Need: rules.Escalation, Detail: facts.Detail{Clue: cmp.Or(f.Clue, ValueNeverSent), Names: f.Names, Text: f.Text}})
	}
	for _, f := range v.Findings.With(rules.RestoreData) {
		entries = append(entries, about(f.Object, fails(clue(LossStands)))...)
	}
	for _, address := range v.RerunMode().Replaces {
		o := v.At(model.Slot{Address: model.Address(address)})
		entries = append(entries, about(o, v.wasReplaced(o))...)
	}
	return append(entries, shown(clue(WorkDone))...)
}

// wasReplaced looks for a sign that an object which needed -replace is a new one now.
func (v *verifier) wasReplaced(o *facts.Object) result {
	now := v.now(o.Slot)
	if now == nil || !o.InState() || !strings.EqualFold(now.StateID(), o.StateID()) {
		return nil
	}
	same, other := sameIdentity(o, o.Recorded.Get().Attrs, now.Recorded.Get().Attrs)
	id := now.Target.AzureID
	if now.Target.Hosted {
		id = "" // the host stays when a rule in it is replaced, so its age tells nothing
	}
	created := v.after.CreatedAt(id)
	deleted := facts.LastWrite(v.after.WritesTo(id), func(w *facts.Write) bool {
		return w.Verb == model.VerbDelete && w.Outcome == model.Completed && v.Newer(w.Start, v.ApprovedAt())
	})
	switch {
	case len(other) > 0, len(same) == 0 && deleted != nil, len(same) == 0 && !created.IsZero() && v.Newer(created, v.ApprovedAt()):
		return nil
	case len(same) > 0 || !created.IsZero():
		return fails(clue(ReplaceNotShown))
	case v.wroteInRecovery(o.Address):
		return nil
	}
	check := v.checkThatWrites(o.Address)
	if check == nil {
		return open(rules.Step, rules.PlanAgain, clue(ReplaceNotShown))
	}
	// A replace can leave the state exactly as it was. Then only the Activity Log shows that the checked plan was applied.
	since := func(w *facts.Write) bool { return w.Landed() && !w.ByPolicy && w.Start.After(check.At) }
	if now.Target.Hosted && slices.ContainsFunc(v.after.WritesTo(now.Target.AzureID), since) {
		return nil
	}
	return open(rules.Step, rules.LookAgain, clue(ReplaceNotLogged))
}

func (v *verifier) fullPlan() (entries result) {
	for _, check := range v.Case.Checks {
		if check.FullPlanOwed {
			entries = fails(facts.Detail{Clue: FullPlanOwed, At: check.At, Text: check.TargetReason})
		} else if check.Passed && entries != nil {
			entries = shown(clue(FullPlanChecked))
		}
	}
	return entries
}
