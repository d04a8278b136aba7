package safety

import (
	"cmp"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
)

// service asks again what was asked before, so that a failure cannot pass by being left out.
func (v *verifier) service() (entries result) {
	seen := map[model.Signal]bool{}
	which := func(s *model.Signal) model.Signal {
		if s.Target == "" {
			return model.Signal{Kind: s.Kind, AzureID: resid.Key(s.AzureID)}
		}
		return model.Signal{Kind: s.Kind, Target: s.Target}
	}
	for _, signal := range cmp.Or(v.after.Case.Health, &model.Health{}).Signals {
		switch seen[which(&signal)] = true; {
		case signal.Status == model.Fail && signal.Stopped() && v.WasStopped(signal.AzureID):
			entries = append(entries, shown(facts.Detail{Clue: facts.StoppedOnPurpose, Signal: &signal})...)
		case signal.Status == model.Fail:
			entries = append(entries, fails(facts.Detail{Clue: facts.SignalFails, Signal: &signal})...)
		case signal.Status == model.Pass:
			entries = append(entries, shown(facts.Detail{Clue: SignalPasses, Signal: &signal})...)
		case !v.removed(&signal):
			entries = append(entries, open(rules.Step, rules.LookAgain, facts.Detail{Clue: SignalUnread, Signal: &signal})...)
		}
	}
	for _, signal := range v.FailingSignals() {
		if !seen[which(signal)] && !v.removed(signal) {
			entries = append(entries, open(rules.Step, rules.NameProbe, facts.Detail{Clue: SignalNotRepeated, Signal: signal})...)
		}
	}
	return entries
}

// removed is true of Azure's reading of an object that the recovery took away.
func (v *verifier) removed(signal *model.Signal) bool {
	fromAzure := signal.Kind == model.SignalResourceHealth || signal.Kind == model.SignalMetric
	return fromAzure && signal.Address != "" && v.after.HasState() && v.now(model.Slot{Address: signal.Address}) == nil
}
