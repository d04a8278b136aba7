package facts

import (
	"cmp"
	"slices"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/triage/plancheck"
)

// SignalFails is the clue that a failing probe, metric or Resource Health gives.
const SignalFails Clue = "signal_fails"

// tieImpact ties failing signals and statements to the completed changes that they are about.
func (r *Run) tieImpact() {
	if len(r.WrongState) > 0 {
		return
	}
	changed := r.Where((*Object).TookEffect)
	tie := func(d Detail, about func(*Object) bool) {
		tied := false
		for _, o := range changed {
			if about(o) {
				o.Impact, tied = append(o.Impact, d), true
			}
		}
		if !tied {
			r.Untied = append(r.Untied, d)
		}
	}
	for _, signal := range r.FailingSignals() {
		tie(Detail{Clue: SignalFails, Signal: signal}, func(o *Object) bool {
			return (signal.Since.IsZero() || !r.Before(signal.Since)) && (o.named(signal.Address) ||
				signal.Address == "" && signal.AzureID != "" && resid.Key(signal.AzureID) == resid.Key(o.Target.AzureID))
		})
	}
	for i, st := range r.Case.Statements {
		if r.Statement(model.Impact, st.Subject) == &r.Case.Statements[i] {
			tie(ByStatement(&r.Case.Statements[i]), func(o *Object) bool { return st.Subject == "" || o.named(model.Address(st.Subject)) })
		}
	}
	if slices.ContainsFunc(changed, (*Object).Harmful) {
		r.Reversal = new(plancheck.Reverse(r.Case))
	}
}

// named reports whether an address is the object's, or that of its block.
func (o *Object) named(address model.Address) bool {
	return address == o.Address || address == o.Address.Block()
}

// Harmful reports whether the run's change to the object has hurt the service.
func (o *Object) Harmful() bool { return len(o.Impact) > 0 }

// FailingSignals returns the probes and readings that fail.
func (r *Run) FailingSignals() []*model.Signal {
	var failing []*model.Signal
	for _, signal := range cmp.Or(r.Case.Health, &model.Health{}).Signals {
		if signal.Status == model.Fail {
			failing = append(failing, &signal)
		}
	}
	return failing
}
