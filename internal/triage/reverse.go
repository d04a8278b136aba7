package triage

import (
	"slices"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
	"tftriage/internal/triage/plancheck"
)

func (a *analysis) reversal() *plancheck.Reversal {
	if a.reverse == nil {
		a.reverse = new(plancheck.Reverse(a.c))
	}
	return a.reverse
}

func findingWords(f model.Finding) string {
	if f.Address == "" {
		return f.Reason
	}
	return f.Label() + ": " + f.Reason
}

// reverseGate asks whether the reverse plan undoes the harm, is no larger than the forward one, and loses no data.
func (a *analysis) reverseGate() model.Gate {
	var f findings
	r := a.reversal()
	if r.Flaw != "" {
		f.doubt("collect again, which plans the previous commit", "%s", r.Flaw)
		return f.gate(model.GateReverse)
	}
	for _, harm := range r.Harms {
		f.fail("%s", findingWords(harm))
	}
	if !slices.ContainsFunc(a.harmful(), func(s *subject) bool { return slices.Contains(r.Undoes, s.Address) }) {
		f.doubt("collect again with --previous, naming the last good revision", "the reverse plan does not touch %s, so it may not help", labels(a.harmful()))
	}
	f.pass("the reverse plan has %s, against %d in the approved one, and loses no data", text.Count(r.Backward, "change"), r.Forward)
	return f.gate(model.GateReverse)
}

// keepHealthy says what the rollback deletes, and gives the blocks that keep what should stay.
func (l *checklist) keepHealthy() {
	r := l.reversal()
	for _, warning := range r.Warnings[:min(len(r.Warnings), mostNamed)] {
		l.add(model.StepReview, "rollback", "Mind what the rollback does to "+sentence(findingWords(warning)), "").Address = warning.Address
	}
	if r.Blocks != "" {
		l.add(model.StepReview, "rollback", "To keep what must stay, add these blocks to the reverted code.", "").Message = r.Blocks
	}
}
