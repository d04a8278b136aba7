package facts

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// What shows that an object is this run's.
const (
	LogShowsCreated   Clue = "log_shows_created"
	LogShowsAccepted  Clue = "log_shows_accepted"
	FrozenCorrelation Clue = "frozen_correlation_id"
	WrittenInWindow   Clue = "written_in_window"
	AzureRecordsRun   Clue = "azure_records_the_run"
	SharedCorrelation Clue = "shared_correlation_id"
	CreatedDuringRun  Clue = "created_during_run"
	RunWroteHost      Clue = "run_wrote_host"
)

// What shows that an object is not this run's.
const (
	PolicyWroteFirst   Clue = "policy_wrote_first"
	OtherWroteFirst    Clue = "other_wrote_first"
	WrittenBeforeRun   Clue = "written_before_run"
	WrittenAfterRun    Clue = "written_after_run"
	OtherCorrelation   Clue = "other_correlation_id"
	OtherCreator       Clue = "other_creator"
	CreatedBeforeRun   Clue = "created_before_run"
	CreatedAfterRun    Clue = "created_after_run"
	OtherWroteHost     Clue = "other_wrote_host"
	OnlyFoundExisting  Clue = "only_found_existing"
	CreateNeverStarted Clue = "create_never_started"
	SeveralTwins       Clue = "several_twins"
	ManagedByOther     Clue = "managed_by_other"
	ManagedElsewhere   Clue = "managed_at_other_address"
)

// Owner is the evidence for and against an object being this run's.
type Owner struct {
	// For is the best evidence that it is. MadeAt is when the object was made.
	For    Detail
	MadeAt time.Time
	// Against is the evidence that it is not. Overruled is such evidence that a statement outweighs.
	Against, Overruled []Detail
	// Maker is who made the object, where that is known and is not shown to be the run.
	Maker string
	// Awaited is true where the event of a write that the run may have started would decide.
	Awaited bool
}

// IsRun reports whether the object is shown to be this run's.
func (o *Owner) IsRun() bool { return o != nil && o.For.Found() && len(o.Against) == 0 }

func (o *Owner) object(d Detail) { o.Against = append(o.Against, d) }

// MadeByStranger reports whether an object's maker is known, and is not the run's identity.
func (r *Run) MadeByStranger(o *Object) bool {
	owner := o.Owner.value
	return owner != nil && owner.Maker != "" && len(owner.Against) > 0 && r.KnowsIdentity() && !r.RanAs(owner.Maker)
}

// findOwner weighs whether an object that the state lacks is this run's. "Already exists" alone never makes it so.
func (r *Run) findOwner(o *Object) *Owner {
	owner := &Owner{}
	if made := o.AcceptedCreate(); made != nil && r.logProves(o) {
		owner.For.Clue, owner.MadeAt = LogShowsAccepted, cmp.Or(made.End, made.Start)
		if made.Completed() {
			owner.For.Clue = LogShowsCreated
		}
	}
	switch {
	case o.Target.Lookup:
		r.weighLookup(o, owner)
	case o.Target.Hosted:
		r.weighHost(o, owner)
	default:
		r.weighFirstWrite(o, owner)
		r.weighCreation(o, owner)
	}
	if owner.For.Clue != SharedCorrelation {
		r.weighLog(o, owner)
	}
	if w := o.FirstWrite(); o.Target.Origin == resid.OriginEvent && owner.For.Clue != SharedCorrelation && (w == nil || !r.Anchored(w)) {
		// Only a write's time and caller suggest that this is the object at all. Another stack with the same identity may have made it.
		owner.For = Detail{}
	}
	if st := r.About(o, model.Ours); st != nil {
		owner = &Owner{For: ByStatement(st), MadeAt: owner.MadeAt, Overruled: owner.Against}
	}
	r.weighManagers(o, owner)
	mayHaveMade := (o.OpenCreate() != nil || o.failedInOneAnswer() || !o.Attempts.IsKnown()) && o.InARM()
	owner.Awaited = !owner.For.Found() && len(owner.Against) == 0 && mayHaveMade && (owner.Awaited || o.FirstWrite() == nil)
	o.Owner = Known[*Owner]{owner, cmp.Or(o.Writes.from, o.Attempts.from, o.Remote.from)}
	return owner
}

// logProves reports whether a create that the log shows accepted made the object that Azure has now. It did not
// if the object was deleted since, or if the provider overwrites, or if this may be a namesake in another subscription.
func (r *Run) logProves(o *Object) bool {
	deletes := 0
	for _, w := range o.Writes.value {
		if w.Removes() && !r.Before(w.Start) && !w.ByRun {
			deletes++
		}
	}
	// Where the run's identity is not known, its own delete cannot be told from another's.
	if !r.KnowsIdentity() && slices.ContainsFunc(r.Writers(o.Target.AzureID), func(other *Object) bool { return other.Action.Destroys() }) {
		deletes--
	}
	return (deletes <= 0 || o.Target.Hosted) && !r.Overwrites() && !r.Guessed(o.Target)
}

func (r *Run) weighFirstWrite(o *Object, owner *Owner) {
	w := o.FirstWrite()
	if w == nil {
		return
	}
	if !w.ByRun {
		owner.Maker = w.Caller
	}
	switch later := r.Overtaken(o); {
	case w.ByPolicy || !w.ByRun && r.azure.deployments[resid.Key(o.Target.AzureID)] != nil:
		owner.object(Detail{Clue: PolicyWroteFirst, Write: w})
	case w.Author == OtherCaller:
		owner.object(Detail{Clue: OtherWroteFirst, Write: w})
	case w.ByRun && !w.Accepted && w.Running() && later != nil && !later.ByPolicy && o.AcceptedCreate() == nil:
		// Nothing shows that Azure took the run's request, and someone else's write followed it.
		owner.Maker = later.Caller
		owner.object(Detail{Clue: OtherWroteFirst, Write: later})
	case w.Author == ThisRun && (o.refusedUnderOtherID(w) || r.remadeByOtherJob(o)):
		owner.Maker = w.Caller
		owner.object(Detail{Clue: OtherCorrelation, Text: w.CorrelationID})
	case w.ByRun && r.Overwrites():
		// The write may have gone to an object that existed. Only its creation time can tell.
	case w.Author == ThisStack:
		owner.For, owner.MadeAt = Detail{Clue: SharedCorrelation, Write: w, Other: r.tiedBy[w.correlation()]}, w.Start
	case w.Author == FrozenRun && o.OpenCreate() == nil && !r.onlyThisStack(w.correlation()):
		// A whole job can share a frozen ID.
	case w.Author == FrozenRun:
		owner.For, owner.MadeAt = Detail{Clue: FrozenCorrelation, Write: w}, w.Start
	case w.Author == ThisRun:
		if owner.MadeAt = w.Start; !owner.For.Found() && r.corroborated(o, w) {
			owner.For = Detail{Clue: WrittenInWindow, Write: w}
		}
	case r.Before(w.Start) && r.madeByEarlierAttempt(o):
		owner.MadeAt = w.Start
	case r.Before(w.Start):
		owner.object(Detail{Clue: WrittenBeforeRun, Write: w})
	case r.After(w.Start):
		owner.object(Detail{Clue: WrittenAfterRun, Write: w})
	case w.Author == OtherRun:
		owner.object(Detail{Clue: OtherCorrelation, Text: w.CorrelationID})
	}
}

// refusedUnderOtherID reports whether the log shows the create refused, and the Activity Log has that refusal before
// a write, under another correlation ID. The write is then another job's, though its identity is the same.
func (o *Object) refusedUnderOtherID(w *Write) bool {
	return o.Last(model.Create) != nil && !slices.ContainsFunc(o.Attempts.value, func(a Attempt) bool { return a.Action == model.Create && a.Stage() != model.Refused }) &&
		slices.ContainsFunc(o.Writes.value, func(own *Write) bool { return own.ByRun && !own.Landed() && !own.Start.After(w.Start) }) &&
		!slices.ContainsFunc(o.Writes.value, func(own *Write) bool { return !own.Landed() && own.correlation() == w.correlation() })
}

// corroborated reports whether a write by the run's identity inside its window is the run's, and not
// that of another stack with the same identity. The log settles that. Where the log is silent the
// correlation ID must, or else losing the log would turn someone else's object into an import.
func (r *Run) corroborated(o *Object, w *Write) bool {
	if o.OpenCreate() != nil || r.anchors[w.correlation()] || !r.holds(w.Start) {
		return true
	}
	// A run that was killed before it saved anything has no anchor but its lock.
	lock := r.Case.Lock
	killed := lock != nil && lock.Held && r.holds(lock.Created) || r.Errored() != nil
	return killed && len(r.anchors) == 0 && len(r.correlations) == 1
}

// weighCreation reads the records that can tell a create from an update.
func (r *Run) weighCreation(o *Object, owner *Owner) {
	var records []model.ResourceChange
	if res := o.Resource(); res != nil {
		records = append(records, model.ResourceChange{At: res.CreatedAt, By: res.CreatedBy})
	}
	if created, ok := r.azure.created[resid.Key(o.Target.AzureID)]; ok && !r.deletedSince(o, created.At) {
		records = append(records, created)
	}
	first := o.FirstWrite()
	firstIsRuns := first != nil && first.ByRun
	for _, record := range records {
		attempts := r.attemptsAt(record.At)
		frozen := slices.ContainsFunc(attempts, func(w window) bool {
			return w.correlation != "" && strings.EqualFold(w.correlation, record.CorrelationID)
		})
		unfrozen := record.CorrelationID == "" || slices.ContainsFunc(attempts, func(w window) bool { return w.correlation == "" })
		switch {
		case first != nil && !first.End.IsZero() && record.At.After(first.End.Add(endSlack)):
			// It was made again, and the Activity Log has yet to show that.
			owner.object(Detail{Clue: CreatedAfterRun, At: record.At})
		case owner.For.Clue == SharedCorrelation && (record.At.IsZero() || !record.At.Before(first.Start.Add(-mostSkew))):
		case r.isOther(record.By):
			owner.Maker = cmp.Or(owner.Maker, record.By)
			owner.object(Detail{Clue: OtherCreator, Who: record.By})
		case record.At.IsZero():
		case first == nil && o.AcceptedCreate() != nil && r.Recent() && !r.holds(record.At) && record.At.After(r.Start.Add(-mostSkew)) && record.At.Before(r.End.Add(mostSkew)):
			// The clocks may differ. The write's event will tell.
			owner.For = Detail{}
		case (r.Before(record.At) || owner.For.Clue == SharedCorrelation) && !r.madeByEarlierAttempt(o) && (!firstIsRuns || record.At.Before(first.Start.Add(-startSlack))):
			owner.object(Detail{Clue: CreatedBeforeRun, At: record.At})
		case r.After(record.At) && !firstIsRuns:
			owner.object(Detail{Clue: CreatedAfterRun, At: record.At})
		case len(attempts) > 0 && !frozen && !unfrozen:
			owner.object(Detail{Clue: OtherCorrelation, Text: record.CorrelationID})
		case owner.For.Found():
		case frozen || len(attempts) > 0 && r.RanAs(record.By) && o.OpenCreate() != nil && attempts[len(attempts)-1].correlation == "":
			owner.For, owner.MadeAt = Detail{Clue: AzureRecordsRun, At: record.At}, record.At
		}
	}
}

// deletedSince reports whether the object was deleted after a time. The change history lags, and may still show its predecessor.
func (r *Run) deletedSince(o *Object, t time.Time) bool {
	return o.Last(model.Delete).Completed() && r.Before(t) ||
		LastWrite(o.Writes.value, func(w *Write) bool { return w.Removes() && w.Start.After(t) }) != nil
}

// weighLog objects where the log shows that the run cannot have made the object.
func (r *Run) weighLog(o *Object, owner *Owner) {
	switch w := o.FirstWrite(); {
	case o.OpenCreate() != nil, w != nil && w.ByRun && owner.For.Found() && r.inEarlierAttempt(w):
	case o.FoundExisting():
		owner.object(Detail{Clue: OnlyFoundExisting})
	case r.LogEnded() && o.Last(model.Create) == nil:
		owner.object(Detail{Clue: CreateNeverStarted})
	}
}

// inEarlierAttempt reports whether a write belongs to an attempt whose frozen context is given, and whose log may not be.
func (r *Run) inEarlierAttempt(w *Write) bool {
	return slices.ContainsFunc(r.earlier, func(at window) bool {
		return at.holds(w.Start) && w.Start.Before(r.Start) && (at.correlation == "" || at.correlation == w.correlation())
	})
}

// weighManagers objects where something else manages the object. No statement outweighs another address of the same state.
func (r *Run) weighManagers(o *Object, owner *Owner) {
	if o.Target.Hosted {
		return
	}
	// Azure says that a disk is "managed by" the machine that it is attached to, so a manager that this run writes is no stranger.
	if res := o.Resource(); res != nil && res.ManagedBy != "" && r.About(o, model.Ours) == nil &&
		!strings.EqualFold(r.Wanted(o).Get("managed_by").Text(), res.ManagedBy) && !slices.ContainsFunc(r.Writers(res.ManagedBy), (*Object).Touched) {
		owner.Maker = cmp.Or(owner.Maker, res.ManagedBy)
		owner.object(Detail{Clue: ManagedByOther, Who: res.ManagedBy})
	}
	for _, other := range r.Managers(o.Target.AzureID) {
		if other.Address != o.Address {
			owner.Against = slices.Insert(owner.Against, 0, Detail{Clue: ManagedElsewhere, Other: other})
		}
	}
}
