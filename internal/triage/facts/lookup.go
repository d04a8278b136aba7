package facts

import (
	"cmp"
	"slices"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// lookUp says what a vault, a container or Entra ID answered. These keep no Activity Log.
func (r *Run) lookUp(t resid.Target) Remote {
	switch match := r.ids.Find(t); {
	case match.Presence == model.Present:
		return Remote{Condition: model.RealityHealthy, How: Read, Resource: match.Resource}
	case match.SoftDeleted != nil:
		return Remote{Condition: model.RealitySoftDeleted, How: SoftDeleted}
	case match.Presence == model.Absent:
		return Remote{Condition: model.RealityAbsent, How: LookupLacksIt}
	case r.azure.absence(t.Host()) != "":
		return Remote{Condition: model.RealityAbsent, How: HostIsAbsent}
	}
	return Remote{}
}

// Match returns Azure's answer for a target as it came, with the commands that belong to it.
func (r *Run) Match(t resid.Target) resid.Match { return r.ids.Find(t) }

// pickTwin chooses the run's object among those with the same name. One that was made before
// the run is someone else's, and does not stand in the way of the create.
func (r *Run) pickTwin(o *Object, seen Remote) Remote {
	twins := r.ids.Find(o.Target).Twins
	if len(twins) == 0 || r.Start.IsZero() || r.Case.Log == nil || r.About(o, model.Ours) != nil && len(twins) == 1 {
		o.Twins = twins
		return seen
	}
	older := func(twin model.Found) bool {
		return !twin.CreatedAt.IsZero() && r.Before(twin.CreatedAt) || twin.Renamed && o.OpenCreate() == nil
	}
	ours := slices.DeleteFunc(slices.Clone(twins), older)
	if len(ours) == 0 {
		o.Twins, o.plannedID = slices.DeleteFunc(twins, func(twin model.Found) bool { return twin.Renamed }), ""
		return Remote{Condition: model.RealityAbsent, How: LookupLacksIt}
	}
	o.Twins, seen.Resource = ours, &model.Resource{ID: ours[0].ID, CreatedAt: ours[0].CreatedAt}
	if len(ours) == 1 && o.Target.Removal(ours[0].ID) == nil {
		o.plannedID = ours[0].ID
	}
	return seen
}

// weighLookup judges an object that no Activity Log tells of, by the apply log and its creation time.
func (r *Run) weighLookup(o *Object, owner *Owner) {
	rivals := func(other *Object) bool {
		return other != o && other.Address.Type() == o.Address.Type() && other.OpenCreate() != nil && !other.InState()
	}
	switch at := cmp.Or(o.Resource(), &model.Resource{}).CreatedAt; {
	case len(o.Twins) > 1, len(o.Twins) == 1 && o.Twins[0].Renamed && slices.ContainsFunc(r.Objects, rivals):
		owner.object(Detail{Clue: SeveralTwins, Count: len(o.Twins)})
	case !at.IsZero() && r.Before(at) && !r.madeByEarlierAttempt(o) && !owner.For.Found():
		owner.object(Detail{Clue: CreatedBeforeRun, At: at})
	case !at.IsZero() && r.After(at) && at.Sub(r.End) > mostSkew:
		owner.object(Detail{Clue: CreatedAfterRun, At: at})
	case !at.IsZero() && o.OpenCreate() != nil && len(r.attemptsAt(at)) > 0:
		owner.For, owner.MadeAt = Detail{Clue: CreatedDuringRun, At: at}, at
	}
}
