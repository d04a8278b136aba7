package facts

import (
	"cmp"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
)

// LoggedIDs counts the IDs in the approved plan and the log that this state has at the same address,
// and those that it should have there and does not.
func (r *Run) LoggedIDs() (same, other int) {
	count := func(o *Object, id string, mustStay bool) {
		switch {
		case id == "" || strings.Contains(id, "...") || o.StateOnly() && o.Action.Writes():
		case strings.EqualFold(o.StateID(), id):
			same++
		case mustStay:
			other++
		}
	}
	for _, logged := range cmp.Or(r.Case.Log, &model.ApplyLog{}).Refreshed {
		if o := r.At(logged.Slot); o != nil {
			count(o, logged.ID, o.Action == model.Update || o.Action == model.NoOp || o.Action == "" && (o.InState() || o.Printed))
		}
	}
	for _, o := range r.Objects {
		count(o, idBefore(o.Approved.value), false)
		for _, a := range o.Attempts.value {
			count(o, a.ID, a.Action == model.Update || o.Action == model.Create && a.Completed() && o.InState() && o.Type.Place == restype.InARM)
		}
		if made := o.AcceptedCreate(); made != nil && !o.InState() && o.Type.Place == restype.InARM && r.Case.Plan == nil {
			fits, differs := r.fitsConfiguration(o, made)
			same, other = same+fits, other+differs
		}
	}
	return same, other
}

// fitsConfiguration compares an object that the log shows created with the one that this configuration creates at its address.
// It counts 1 for the one or the other, or for neither where the configuration does not give the ID.
func (r *Run) fitsConfiguration(o *Object, made *Attempt) (fits, differs int) {
	if r.unloggedIDs == nil {
		unlogged := *r.Case
		unlogged.Log, unlogged.Activity = nil, nil
		r.unloggedIDs = resid.NewResolver(&unlogged)
	}
	want, logged := r.unloggedIDs.Planned(o.Address), made.ID
	if made.Failure != nil {
		logged = made.Failure.ID
	}
	switch {
	case want.Origin != resid.OriginPlan || want.Hosted:
	case logged != "" && !strings.EqualFold(withoutSubscription(logged), withoutSubscription(want.ImportID)):
		return 0, 1
	case strings.EqualFold(logged, want.ImportID), logged == "" && o.FirstWrite() != nil && r.Anchored(o.FirstWrite()):
		return 1, 0
	}
	return 0, 0
}

// withoutSubscription drops the part of an ID that the configuration may only have guessed.
func withoutSubscription(id string) string {
	if parsed, ok := resid.Parse(id); ok && parsed.Subscription != "" {
		return id[len("/subscriptions/")+len(parsed.Subscription):]
	}
	return id
}

// VersionOfRun returns a version of the state's blob that carries the run's lock, or nil.
func (r *Run) VersionOfRun() *model.StateVersion {
	began := cmp.Or(r.Case.Context.StartedAt, r.Case.Context.FrozenAt, cmp.Or(r.Case.Log, &model.ApplyLog{}).Start)
	for i, v := range r.Case.Versions {
		if v.Lock != nil && isApply(v.Lock) && !began.IsZero() && r.tookLockAt(v.Lock.Created) {
			return &r.Case.Versions[i]
		}
	}
	return nil
}
