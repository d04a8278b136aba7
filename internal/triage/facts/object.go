package facts

import (
	"cmp"
	"slices"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
)

// Object is what each source shows of one address, or of one deposed object.
type Object struct {
	model.Slot
	Type *restype.Info

	// Approved and Fresh are known and nil where the plan leaves the object out.
	Approved, Fresh Known[*model.Change]
	// Printed is true where Approved comes from a log, and so has only some values or none.
	Printed bool
	// Amended is the object's change in the plan that a person approved later.
	Amended *model.Change
	// Recorded is known and nil for an object that is not in the state.
	Recorded Known[*model.Object]
	// Attempts is known and empty where the run never started on the object.
	Attempts Known[[]Attempt]
	Remote   Known[Remote]
	// Writes holds everyone's writes to the target, oldest first.
	Writes Known[[]*Write]
	// Owner is worked out only for an object that Azure has and the state does not record.
	Owner Known[*Owner]

	// Action is the approved one. Without an approved plan it comes from the log, and then from the fresh plan.
	Action    model.Action
	Declared  model.Presence
	MovedFrom model.Address
	DependsOn []model.Address
	// Drift is what a refresh found changed. Refreshed is true if a refresh has read the object since the failure.
	Drift     *model.Change
	Refreshed bool
	// Failure is the last error, from the log or else from the Activity Log.
	Failure *model.Failure

	// Target is the Azure object that the row is about.
	Target resid.Target
	// Old is the one that the plan destroys. It is never nil: the objects that have none share an empty one.
	Old *resid.Target
	// Predecessor is true while the state records the object that a replace was to destroy.
	Predecessor bool
	// OldDestroyed is true once a replace has destroyed the old object.
	OldDestroyed bool
	// Unrecorded is true where the row is about a new object that the state lacks.
	Unrecorded bool
	// Late says why an object that is absent now may still appear.
	Late *Detail

	Standing Standing
	// Stopped says how far a change got that has not happened.
	Stopped Clue
	Diffs   []model.PropertyDiff
	// Drifted names the attributes in which the state and Azure differ.
	Drifted []string
	// Impact holds the signs that the run's change to the object has hurt the service.
	Impact []Detail

	// Twins holds other objects of the same name, for a type whose names need not be unique.
	Twins []model.Found

	// intended stands in for the approved change where no plan was approved.
	intended *model.Change
	// lostValue is true of a random value that the state lacks, and from which something real was built.
	lostValue bool
	// plannedID is the import ID of the object that the plan creates.
	plannedID string
}

// Condition returns what Azure holds at the target.
func (o *Object) Condition() model.Condition {
	return cmp.Or(o.Remote.value.Condition, model.RealityUnknown)
}

// Resource returns Azure's answer for the object or, for an association, for its host. It may be nil.
func (o *Object) Resource() *model.Resource { return o.Remote.value.Resource }

// InState reports whether the state has an entry at the slot.
func (o *Object) InState() bool { return o.Recorded.value != nil }

// Tainted reports whether the state marks the object tainted.
func (o *Object) Tainted() bool { return o.InState() && o.Recorded.value.Tainted }

// StateID returns the ID that the state has, or "".
func (o *Object) StateID() string {
	if !o.InState() {
		return ""
	}
	return o.Recorded.value.ID
}

// ImportID returns the provider's ID of the object that the plan creates, or "".
func (o *Object) ImportID() string { return o.plannedID }

// FreshAction returns what the fresh plan does to the object, or "".
func (o *Object) FreshAction() model.Action {
	if o.Fresh.value == nil {
		return ""
	}
	return o.Fresh.value.Action
}

// Before returns the values that the approved plan found, or nothing.
func (o *Object) Before() model.Value { return cmp.Or(o.Approved.value, &model.Change{}).Before }

// RefreshFoundGone reports whether a refresh did not find the recorded object.
func (o *Object) RefreshFoundGone() bool { return o.Drift != nil && o.Drift.Action == model.Delete }

// InARM reports whether Azure Resource Manager can be asked about the object.
func (o *Object) InARM() bool { return o.Address.InAzure() && !o.Target.DataPlane }

// Readable reports whether tftriage can look up objects of this kind.
func (o *Object) Readable() bool { return o.Address.InAzure() || o.Target.Lookup }

// StateOnly reports whether the object lives nowhere but in the state, as a random value does.
func (o *Object) StateOnly() bool { return o.Type.Place == restype.StateOnly }

// KeepsID reports whether the new object of a replace has the old one's ID.
func (o *Object) KeepsID() bool { return SameTarget(*o.Old, o.Target) }

// Touched reports whether the run may have changed the object.
func (o *Object) Touched() bool {
	return slices.ContainsFunc(o.Attempts.value, Attempt.MayHaveWritten) ||
		o.Action.Writes() && !o.Target.Hosted && slices.ContainsFunc(o.Writes.value, func(w *Write) bool { return w.ByRun && w.Landed() })
}

// Leaving reports whether the rerun destroys the recorded object anyway, as approved.
func (o *Object) Leaving() bool { return o.Action == model.Delete || o.Predecessor && !o.OldDestroyed }

// indexes find objects by something other than their position.
type indexes struct {
	bySlot map[model.Slot]*Object
	// managers and writers are keyed by resid.Key of an Azure ID.
	managers, writers map[string][]*Object
	// needed holds the blocks on which a change of the fresh plan depends.
	needed map[model.Address]bool
	// unmade holds the blocks of which the run made no instance.
	unmade map[model.Address]bool
	// replaced holds the objects whose replace has destroyed the old one.
	replaced []*Object
	// tiedBy holds, for the correlation ID of an earlier attempt, the object that ties it to this stack.
	tiedBy map[string]*Object
	// oneStack remembers the answers of onlyThisStack.
	oneStack    map[string]bool
	runFailures map[model.Cause]*model.Failure
}

func (r *Run) buildIndexes() {
	r.oneStack = map[string]bool{}
	r.managers, r.writers, r.needed = make(map[string][]*Object, len(r.Objects)), map[string][]*Object{}, map[model.Address]bool{}
	for _, o := range r.Objects {
		recorded := r.Recorded(o)
		if key := resid.Key(recorded.AzureID); o.InState() && !recorded.Hosted && key != "" {
			r.managers[key] = append(r.managers[key], o)
		}
		if o.Action.Writes() && o.Target.AzureID != "" {
			key := resid.Key(o.Target.AzureID)
			r.writers[key] = append(r.writers[key], o)
		}
		if o.FreshAction().Writes() {
			for _, block := range o.DependsOn {
				r.needed[block] = true
			}
		}
	}
}

// At returns the object at a slot, or nil.
func (r *Run) At(slot model.Slot) *Object { return r.bySlot[slot] }

// Managers returns the objects whose entries in the state are the Azure object itself.
func (r *Run) Managers(azureID string) []*Object { return r.managers[resid.Key(azureID)] }

// Writers returns the objects whose approved changes write to an Azure object.
func (r *Run) Writers(azureID string) []*Object { return r.writers[resid.Key(azureID)] }

// DependedOn reports whether a change of the fresh plan depends on the object.
func (r *Run) DependedOn(o *Object) bool { return r.needed[o.Address.Block()] }

// RunFailure returns the log's last error of a cause that belongs to no address, or nil.
func (r *Run) RunFailure(cause model.Cause) *model.Failure { return r.runFailures[cause] }
