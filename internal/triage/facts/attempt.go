package facts

import (
	"slices"

	"tftriage/internal/catalog/cause"
	"tftriage/internal/model"
)

// Attempt is one create, update or delete in the log, with the error that ended it.
type Attempt struct {
	*model.Operation
	// Failure is nil for an operation that completed, or whose error the log lacks.
	Failure *model.Failure
	// laterCall is true of a refused create whose type takes several calls. An earlier call may have made the object.
	laterCall bool
	// ownConflict is true where the conflict that ended it may be the provider's retry meeting its own first request.
	ownConflict bool
}

// Stage says how far the request got before its error. It is "" if the log does not tell.
func (a Attempt) Stage() model.Stage {
	if a.Failure == nil {
		return ""
	}
	return a.Failure.Stage
}

// FailedWith reports whether the attempt ended in an error of the cause.
func (a Attempt) FailedWith(cause model.Cause) bool {
	return a.Failure != nil && a.Failure.Cause == cause
}

// FoundExisting reports whether the attempt ended "already exists".
func (a Attempt) FoundExisting() bool { return a.FailedWith(model.CauseAlreadyExists) }

// MayHaveWritten is false only where the log shows that the attempt changed nothing.
func (a Attempt) MayHaveWritten() bool {
	return a.laterCall || a.ownConflict || a.Stage() != model.NotSent && a.Stage() != model.Refused && !a.FoundExisting()
}

// lostAnswers are the causes that can end an operation in Terraform while Azure goes on with it.
var lostAnswers = []model.Cause{
	model.CauseTimeout, model.CauseAuthExpired, model.CauseThrottled, model.CauseInterrupted, model.CauseProviderCrash,
	model.CauseUnknown, model.CauseNetwork, model.CauseServiceFault, model.CauseSignInFailed, model.CauseForbidden,
}

// Ended reports whether the log shows that Azure is no longer working on the attempt.
func (a Attempt) Ended() bool {
	switch {
	case a.Outcome == model.Completed || a.FoundExisting() || a.Stage() == model.NotSent:
		return true
	case a.Stage() == model.Refused:
		return !a.ownConflict
	}
	return a.Failure != nil && !slices.Contains(lostAnswers, a.Failure.Cause) && (a.Stage() == model.Accepted || a.Failure.Cause != model.CauseConflict)
}

// OpenAttempt returns the last attempt whose end the log does not show, unless a later one completed. It may be nil.
func (o *Object) OpenAttempt() *Attempt {
	a := o.last(func(a Attempt) bool { return !a.Ended() || a.Outcome == model.Completed })
	if a.Completed() {
		return nil
	}
	return a
}

// weighRefusals finds the refused operations that may have changed the object all the same.
func (r *Run) weighRefusals() {
	for _, o := range r.Objects {
		for i, a := range o.Attempts.value {
			if a.Stage() != model.Refused || a.FoundExisting() || o.StateOnly() {
				continue
			}
			creates := a.Action == model.Create
			o.Attempts.value[i].laterCall = creates && !o.Type.OneCall && !a.FailedWith(model.CauseSoftDeleted)
			if !o.InARM() || !cause.MayMeetOwnWrite(*a.Failure) {
				continue
			}
			// A running update or delete shows in the object's state word, if it has one.
			if seen := r.Look(r.Recorded(o)); creates || seen.How == Read && seen.Word == "" {
				o.Attempts.value[i].ownConflict = !r.refusalLogged(o, a.Action == model.Delete && !o.Target.Hosted)
			}
		}
	}
}

// refusalLogged reports whether the Activity Log shows a write to the object, or its delete, refused during the run, with no
// accepted write before it. The host of an association has other writes, so there none may still be running.
func (r *Run) refusalLogged(o *Object, deletes bool) bool {
	writes := o.CurrentWrites()
	if deletes {
		writes = r.WritesTo(r.Recorded(o).AzureID)
	}
	writes = slices.DeleteFunc(slices.Clone(writes), func(w *Write) bool { return w.superseded || r.Before(w.Start) })
	i := slices.IndexFunc(writes, func(w *Write) bool {
		return (w.Verb == model.VerbDelete) == deletes && !w.Landed() && !r.After(w.Start)
	})
	return i >= 0 && !slices.ContainsFunc(writes[:i], func(w *Write) bool { return w.Running() || !o.Target.Hosted })
}

// Completed reports whether the log shows the attempt complete. A nil attempt is not.
func (a *Attempt) Completed() bool { return a != nil && a.Outcome == model.Completed }

// LastAttempt returns the object's last attempt, or nil.
func (o *Object) LastAttempt() *Attempt { return o.last(func(Attempt) bool { return true }) }

// Last returns the object's last create, update or delete, or nil.
func (o *Object) Last(action model.Action) *Attempt {
	return o.last(func(a Attempt) bool { return a.Action == action })
}

func (o *Object) last(test func(Attempt) bool) *Attempt {
	for i, a := range slices.Backward(o.Attempts.value) {
		if test(a) {
			return &o.Attempts.value[i]
		}
	}
	return nil
}

// Started reports whether the log shows any operation on the object.
func (o *Object) Started() bool { return len(o.Attempts.value) > 0 }

// Finished reports whether the log shows the object's last operation complete.
func (o *Object) Finished() bool { return o.LastAttempt().Completed() }

// FoundExisting reports whether any attempt ended "already exists".
func (o *Object) FoundExisting() bool { return o.last(Attempt.FoundExisting) != nil }

// AcceptedCreate returns the first create that Azure is known to have taken, or nil.
// The provider looks before it creates, so the object was absent until then.
func (o *Object) AcceptedCreate() *Attempt {
	for i, a := range o.Attempts.value {
		if a.Action == model.Create && (a.Outcome == model.Completed || a.Stage() == model.Accepted && !a.FoundExisting()) {
			return &o.Attempts.value[i]
		}
	}
	return nil
}

// OpenCreate returns the last create that may have made the object, or nil.
func (o *Object) OpenCreate() *Attempt {
	return o.last(func(a Attempt) bool { return a.Action == model.Create && a.MayHaveWritten() })
}

// ReachedAzure reports whether the log shows Azure answering a write to the object.
func (o *Object) ReachedAzure() bool {
	return o.last(func(a Attempt) bool {
		return a.Outcome == model.Completed || !a.FoundExisting() && (a.Stage() == model.Accepted || a.Stage() == model.Refused)
	}) != nil
}

// refusedEvery reports whether the object had operations that write with the verb, and none wrote anything.
func (o *Object) refusedEvery(verb model.Verb) bool {
	uses := func(a Attempt) bool { return (a.Action == model.Delete) == (verb == model.VerbDelete) }
	return o.last(uses) != nil && o.last(func(a Attempt) bool { return uses(a) && a.MayHaveWritten() }) == nil
}

// FailedBeforeProvisioners reports whether the object's only create ended in an error from Azure, and so never got to its provisioners.
func (o *Object) FailedBeforeProvisioners() bool {
	create := o.Last(model.Create)
	return o.Action == model.Create && len(o.Attempts.value) == 1 && create != nil && !create.Provisioned &&
		create.Failure != nil && create.Failure.AzureCode != "" && !create.FailedWith(model.CauseProvisionerFailed)
}
