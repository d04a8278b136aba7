package facts

import (
	"slices"

	"tftriage/internal/model"
)

// SoundOrphan reports whether the object is this run's, unrecorded, neither busy nor Failed, and as approved, with a name that it can keep.
func (r *Run) SoundOrphan(o *Object) bool {
	return o.Is(Orphan) && o.Condition() != model.RealityProvisioning && o.Condition() != model.RealityFailed &&
		o.Remote.value.Mismatch == "" && !r.NameLost(o) && len(r.UnlikeApproved(o)) == 0
}

// Importable reports whether a sound orphan has an import ID, and an address that is free or soon will be.
func (r *Run) Importable(o *Object) bool {
	return r.SoundOrphan(o) && o.ImportID() != "" && o.Remote.value.How != StateWordUnknown && r.Declares(o) && (!o.Predecessor || o.OldDestroyed && r.Look(*o.Old).Condition != model.RealityProvisioning)
}

// Declares reports whether this configuration has the object, as far as a plan or its files show.
func (r *Run) Declares(o *Object) bool {
	return o.Fresh.value != nil || r.Fresh == nil && o.Declared != model.Absent || r.Case.Plan != nil && o.Approved.value != nil
}

// FailedOrphan reports whether the object is this run's, unrecorded, and Failed.
func (o *Object) FailedOrphan() bool {
	return o.Is(Orphan) && o.Condition() == model.RealityFailed && !o.Target.Hosted
}

// MustGo reports whether an orphan of this run has to be deleted before a rerun, because it is Failed or its name is lost.
func (r *Run) MustGo(o *Object) bool {
	return o.FailedOrphan() || r.NameLost(o) && o.Condition() == model.RealityHealthy
}

// WorthKeeping reports whether the run left a healthy object tainted, and making it again would gain nothing.
// Only a new create runs a provisioner again, or finishes what another provider began.
func (r *Run) WorthKeeping(o *Object) bool {
	if o.Is(Successor) {
		return o.Tainted() && o.InARM()
	}
	return o.Is(TaintedHealthy) && o.Action.Creates() && o.Address.InAzure() && (o.MayHoldData() || !r.HasProvisioners(o))
}

// HasProvisioners reports whether creating the object runs a provisioner.
func (r *Run) HasProvisioners(o *Object) bool {
	return r.Block(o).Provisioners || o.last(func(a Attempt) bool { return a.Provisioned && a.Action == model.Create }) != nil
}

// MayHoldData reports whether the type holds data, or is one that the table of types lacks.
func (o *Object) MayHoldData() bool { return o.Type.HoldsData || !o.Type.Known }

// DataLost reports whether a replace has destroyed an object that held data, or one that held this object.
func (o *Object) DataLost() bool {
	return (o.OldDestroyed || o.Is(GoneWithParent)) && o.Type.HoldsData && !o.Is(InWrongState)
}

// Remade reports whether a replace has made its new object.
func (o *Object) Remade() bool {
	switch o.Condition() {
	case model.RealityHealthy:
		return o.Target.AzureID != o.Old.AzureID || o.KeepsID() || o.Target.Lookup
	case model.RealityUnknown:
		return o.Last(model.Create).Completed() || o.InState() && !o.Predecessor && !o.Tainted()
	default:
		return false
	}
}

// Done reports whether the state and Azure both show the approved change.
func (o *Object) Done() bool { return o.Is(Converged, Destroyed, Forgotten) }

// TookEffect reports whether the run's change to the object took effect.
func (o *Object) TookEffect() bool {
	completed := slices.ContainsFunc(o.Attempts.value, func(a Attempt) bool { return a.Outcome == model.Completed })
	return o.Action.Writes() && (completed || o.Done() && o.Touched())
}
