package facts

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
)

// place gives each object its standing. It reads other objects only for what earlier passes found.
func (r *Run) place() {
	r.replaced = r.Where(func(o *Object) bool { return o.OldDestroyed })
	for _, o := range r.Objects {
		switch {
		case len(r.WrongState) > 0:
			o.Standing = InWrongState
		case !r.HasState():
		case o.Unrecorded:
			o.Standing = r.placeUnrecorded(o)
		case !o.InState():
			o.Standing = r.placeDropped(o)
		default:
			o.Standing = r.placeRecorded(o)
		}
		if o.Is(NotMade, StatedAbsent, NameHeld, UnreadAndPending, Pending) {
			o.Stopped = r.whereStopped(o)
		}
	}
}

func (r *Run) placeUnrecorded(o *Object) Standing {
	switch condition := o.Condition(); {
	case o.Late != nil:
		return MayStillAppear
	case condition == model.RealityUnknown && r.About(o, model.NotThere) != nil:
		return StatedAbsent
	case o.lostValue:
		return r.placeLostValue(o)
	case o.StateOnly():
		return NotMade
	case !o.Readable() && r.About(o, model.Ours) != nil && o.ImportID() != "":
		return r.placeExisting(o)
	case !o.Readable():
		if !o.Started() && (r.LogEnded() || r.Blocked(o)) || o.Started() && o.OpenCreate() == nil && !o.FoundExisting() {
			return NotMade
		}
		return MayExistUnseen
	case condition.Exists() || o.Remote.value.How == StateWordUnknown:
		return r.placeExisting(o)
	case condition == model.RealitySoftDeleted:
		return NameHeld
	case condition == model.RealityAbsent:
		return NotMade
	}
	return r.placeUnseen(o)
}

func (r *Run) placeUnseen(o *Object) Standing {
	switch last := o.LastAttempt(); {
	case (o.Target.Lookup || !r.Unanswered(o.Target).Found()) && r.createdButUnreadable(o):
		return r.placeExisting(o)
	case o.FoundExisting() && o.OpenCreate() == nil && r.About(o, model.Ours) == nil && !r.findOwner(o).IsRun():
		return OwnerNotShown
	case o.Touched() || last != nil && last.FoundExisting() || o.FirstWrite() != nil && !o.Target.Hosted:
		return MayExist
	case r.LogEnded() || o.Started() || r.Blocked(o) || r.noWriteToCollection(o.Target):
		return NotMade
	}
	return MayHaveStarted
}

// noWriteToCollection reports whether the Activity Log has caught up, and shows no write that a generated name could be in.
// A collection reads that log for each resource group, so it says nothing of a name outside one.
func (r *Run) noWriteToCollection(t resid.Target) bool {
	id, _ := resid.Parse(t.ListPath + "/member")
	return t.ListPath != "" && !t.AmongWrites && !IsGroup(t.ListPath+"/member") && id.Group != "" && !r.Guessed(t) &&
		r.Collected() && !r.Case.Context.StartedAt.IsZero() && r.WholeActivityLog() && r.Settled()
}

// createdButUnreadable reports whether an object is known to have been made where Azure's answers
// do not reach: in a data plane, or of a type that an export omits. The rehearsal then reads it.
func (r *Run) createdButUnreadable(o *Object) bool {
	made := o.AcceptedCreate()
	return o.ImportID() != "" && (r.About(o, model.Ours) != nil || made != nil && o.Target.DataPlane || made.Completed() && r.azure.exported)
}

func (r *Run) placeExisting(o *Object) Standing {
	r.compareValues(o)
	if r.findOwner(o).IsRun() {
		return Orphan
	}
	return OwnerNotShown
}

func (r *Run) placeDropped(o *Object) Standing {
	switch approved, condition := cmp.Or(o.Approved.value, o.intended, &model.Change{}), o.Condition(); {
	case approved.Importing || approved.ImportID != "":
		return ImportPending
	case o.Action == "" && o.FreshAction() == model.Create:
		return NewInFreshPlan
	case o.Action == model.Forget:
		return Forgotten
	case o.Action != model.Delete:
		return Vanished
	case condition == model.RealityProvisioning:
		return StillDeleting
	case condition.Exists() && !r.idTakenOver(o):
		return StillListed
	case condition != model.RealityUnknown || !o.InARM():
		return Destroyed
	}
	return DroppedUnread
}

// idTakenOver reports whether another address has taken over the ID of a destroyed object.
func (r *Run) idTakenOver(o *Object) bool {
	return slices.ContainsFunc(r.Writers(o.Target.AzureID), func(other *Object) bool { return other != o && other.Action.Creates() }) ||
		!o.Target.Hosted && len(r.Managers(o.Target.AzureID)) > 0
}

func (r *Run) placeRecorded(o *Object) Standing {
	switch condition := o.Condition(); {
	case condition == model.RealityHealthy:
		return r.placeHealthy(o)
	case condition == model.RealityFailed:
		return LeftFailed
	case condition == model.RealityProvisioning:
		return Busy
	case condition == model.RealityUnknown && !o.Action.Writes():
		return Bystander
	case condition == model.RealityUnknown && (o.Touched() || o.Action == model.Create):
		return Unconfirmed
	case condition == model.RealityUnknown:
		return UnreadAndPending
	case o.Action == model.Delete || o.Predecessor:
		return MissingAsApproved
	case o.TaintedByRun():
		return MissingTainted
	case r.parentReplaced(o):
		return GoneWithParent
	}
	return Missing
}

// parentReplaced reports whether the run's replace has destroyed an object that held this one.
func (r *Run) parentReplaced(o *Object) bool {
	id := resid.Key(o.Target.AzureID) + "/"
	return slices.ContainsFunc(r.replaced, func(parent *Object) bool {
		return parent != o && !parent.Old.Hosted && parent.Old.AzureID != "" && strings.HasPrefix(id, resid.Key(parent.Old.AzureID)+"/")
	})
}

func (r *Run) placeHealthy(o *Object) Standing {
	switch {
	case o.Remote.value.Mismatch != "" && !o.Action.Writes():
		return OtherKind
	case o.Type.Place == restype.Elsewhere && !o.Address.InAzure() && o.Touched() && !o.Finished() && o.Failure == nil && r.About(o, model.CauseFixed) == nil:
		return CutOffUnseen
	case o.Tainted() && !o.Predecessor && o.Action != model.Delete:
		return TaintedHealthy
	case o.Predecessor && o.OldDestroyed:
		if o.InARM() && !r.findOwner(o).IsRun() {
			return OwnerNotShown
		}
		return Successor
	case o.outstanding() && (len(o.Drifted) == 0 || o.Action != model.Update):
		return Pending
	case len(o.Drifted) > 0:
		return Drifted
	}
	return Converged
}

// outstanding reports whether the approved change to a recorded object has yet to happen.
func (o *Object) outstanding() bool {
	switch {
	case o.Action == model.Delete || o.Action == model.Forget || o.Predecessor:
		return true
	case o.Action != model.Update:
		return false
	case o.Fresh.value != nil:
		return o.FreshAction() != model.NoOp
	case o.Started():
		return !o.Finished()
	}
	return o.Approved.value == nil || o.Printed || len(o.unapplied()) > 0
}

// whereStopped says how far a change got. Where the log lacks the error, it takes the Activity Log's.
func (r *Run) whereStopped(o *Object) Clue {
	w := LastWrite(o.Writes.value, func(w *Write) bool { return w.ByRun })
	if o.Failure == nil && !o.Finished() && w != nil && !w.Landed() && !o.Target.Hosted {
		o.Failure = w.failure()
		o.Failure.Slot = o.Slot
	}
	switch f := o.Failure; {
	case f != nil && f.Stage == model.NotSent:
		return FailedBeforeSending
	case f != nil && (f.Stage == model.Refused || f.Cause == model.CauseProvisioningFailed):
		return Refused
	case f != nil:
		return FailedWithoutEffect
	case o.Finished():
		return ChangedBack
	case o.Started():
		return StartedWithoutEnd
	case r.LogEnded():
		return NeverStarted
	case r.Blocked(o):
		return BlockedByDependency
	}
	return NoSignOfAttempt
}
