package facts

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/triage/plancheck"
)

// What a failing probe, metric or Resource Health shows.
const (
	SignalFails      Clue = "signal_fails"
	StoppedOnPurpose Clue = "stopped_on_purpose"
)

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
		if stop := r.stoppedBy(signal); stop.Found() {
			r.Explained = append(r.Explained, stop)
			continue
		}
		tie(Detail{Clue: SignalFails, Signal: signal}, func(o *Object) bool {
			return (signal.Since.IsZero() || !r.Before(signal.Since)) && !r.changedByOthers(o, signal) && (o.named(signal.Address) ||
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

// stopActions are the last words of the operations by which a person takes a service down.
var stopActions = []string{"deallocate", "poweroff", "stop", "pause", "suspend", "hibernate"}

// stoppedBy finds the action of someone else that explains a failing signal.
func (r *Run) stoppedBy(signal *model.Signal) Detail {
	id := signal.AzureID
	if o := r.At(model.Slot{Address: signal.Address}); o != nil {
		id = cmp.Or(id, o.Target.AzureID)
	}
	stop := Detail{Signal: signal}
	if signal.Stopped() {
		stop.Clue = StoppedOnPurpose
	}
	for _, e := range cmp.Or(r.Case.Activity, &model.ActivityLog{}).Events {
		if e.Verb != model.VerbAction || e.Status == model.EventFailed || id == "" || !strings.EqualFold(e.ResourceID, id) {
			continue
		}
		switch action := path.Base(strings.TrimSuffix(strings.ToLower(e.Operation), "/action")); {
		case r.RanAs(e.Caller, e.ObjectID) && r.holds(e.At), action == "start" && !signal.Stopped():
			stop.Clue = ""
		case slices.Contains(stopActions, action):
			stop.Clue = StoppedOnPurpose
		}
	}
	return stop
}

// changedByOthers reports whether someone else wrote the object after the run, and before the signal began to fail.
func (r *Run) changedByOthers(o *Object, signal *model.Signal) bool {
	w := r.Overtaken(o)
	return w != nil && !w.ByPolicy && (signal.Since.IsZero() || w.Start.Before(signal.Since))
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

// WasStopped reports whether the case shows that someone other than the run had stopped an object.
func (r *Run) WasStopped(azureID string) bool {
	return slices.ContainsFunc(cmp.Or(r.Case.Health, &model.Health{}).Signals, func(s model.Signal) bool {
		return s.Status == model.Fail && strings.EqualFold(s.AzureID, azureID) && r.stoppedBy(&s).Found()
	})
}
