package safety

import (
	"slices"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
)

// What a look at Azure finds before an apply.
const (
	ExistsAlready     facts.Clue = "exists_already"
	ExistsAlreadyBy   facts.Clue = "exists_already_by"
	UnderLock         facts.Clue = "under_management_lock"
	ChangedSincePlan  facts.Clue = "changed_since_plan"
	GoneSincePlan     facts.Clue = "gone_since_plan"
	StateMovedOn      facts.Clue = "state_moved_on"
	NothingInTheWay   facts.Clue = "nothing_in_the_way"
	CouldNotBeChecked facts.Clue = "could_not_be_checked"
)

// BeforeApply lists the obligations of a plan that has not been applied. The plan is both the approved and the fresh one.
func BeforeApply() []*Obligation {
	shared := slices.DeleteFunc(All(), func(o *Obligation) bool {
		return !slices.Contains([]rules.ID{"parent_exists", "write_has_ended", "not_locked", "destroys_same_object", "destroys_no_foreign_child"}, o.ID)
	})
	return append([]*Obligation{
		{Rule: rules.Rule{ID: "state_is_current", Run: stateIsCurrent}},
		{Rule: rules.Rule{ID: "id_is_free", Object: idIsFreeBeforeApply}},
		{Rule: rules.Rule{ID: "as_planned", Object: asPlanned}},
	}, shared...)
}

func stateIsCurrent(r *facts.Run) result {
	switch state := r.Case.State; {
	case len(r.WrongState) > 0:
		return fails(r.WrongState[0])
	case r.Case.Lock != nil && r.Case.Lock.Held:
		return fails(facts.Detail{Clue: StillLocked, Lock: r.Case.Lock})
	case state == nil:
		return fails(clue(StateNotRead))
	case r.Saved().Lineage != "" && r.SavedPlanStale():
		return fails(facts.Serials(StateMovedOn, r.Saved().Stamp, state.Stamp))
	}
	return shown(clue(NothingInTheWay))
}

func idIsFreeBeforeApply(r *facts.Run, o *facts.Object) result {
	if !createsRealObject(o) {
		return nil
	}
	switch {
	case o.Is(facts.NameHeld):
		return fails(clue(facts.SoftDeleted))
	case o.Is(facts.Orphan, facts.OwnerNotShown) && len(o.Twins) == 0:
		why := facts.Detail{Clue: ExistsAlready}
		if w := o.FirstWrite(); w != nil {
			why.Who, why.At = w.Caller, w.Start
		} else if res := o.Resource(); res != nil && !o.Target.Hosted {
			why.Who, why.At = res.CreatedBy, res.CreatedAt
		}
		if why.Who != "" && !why.At.IsZero() {
			why.Clue = ExistsAlreadyBy
		}
		return open(rules.Escalation, rules.ImportIt, why)
	case o.Unrecorded && o.Condition() == model.RealityUnknown && !canLookUp(r, o, o.Target), len(o.Twins) > 0:
		return open(rules.Notice, "", clue(CouldNotBeChecked))
	case o.Unrecorded && o.Condition() == model.RealityUnknown:
		return fails(r.Seen(o))
	case o.FreshAction() == model.ReplaceCreateFirst && facts.SameTarget(r.FreshTarget(o), r.Recorded(o)):
		return fails(clue(CollidesWithOld))
	}
	return shown(clue(NothingInTheWay))
}

// notLocked looks for a management lock that would refuse the change. A lock that the plan itself removes first does not.
func notLocked(r *facts.Run, o *facts.Object) result {
	if !o.FreshAction().Writes() || !o.InARM() || r.Case.Reality == nil {
		return nil
	}
	removed := func(lock *model.Resource) bool {
		return slices.ContainsFunc(r.Managers(lock.ID), func(l *facts.Object) bool { return l.FreshAction().Destroys() })
	}
	locks := locksOver(r, r.Recorded(o).AzureID, o.FreshAction().Destroys() && !r.Recorded(o).Hosted)
	return lockedBy(slices.DeleteFunc(locks, removed), UnderLock)
}

// locksOver returns the management locks that would refuse a write to an Azure object, or its delete.
func locksOver(r *facts.Run, azureID string, deletes bool) (locks []*model.Resource) {
	id := resid.Key(azureID) + "/"
	for _, lock := range r.ManagementLocks() {
		scope, _, _ := strings.Cut(resid.Key(lock.ID), "providers/microsoft.authorization/locks/")
		applies := strings.HasPrefix(id, scope) && (deletes || strings.EqualFold(levelOf(lock), "ReadOnly")) || deletes && strings.HasPrefix(scope, id)
		if applies && id != resid.Key(lock.ID)+"/" {
			locks = append(locks, lock)
		}
	}
	return locks
}

func levelOf(lock *model.Resource) string { return lock.Body.Get("properties", "level").Text() }

// lockedBy leaves an obligation open if there is a lock, and names the first.
func lockedBy(locks []*model.Resource, c facts.Clue) result {
	if len(locks) == 0 {
		return nil
	}
	return open(rules.Step, rules.LookAt, facts.Detail{Clue: c, Text: levelOf(locks[0]), Got: locks[0].ID})
}

// asPlanned requires that an object to change is settled, and is still as the plan found it.
func asPlanned(r *facts.Run, o *facts.Object) result {
	if !o.FreshAction().Writes() || !o.InState() || !o.InARM() || o.Unrecorded || o.RefreshFoundGone() {
		return nil
	}
	var changed []string
	for _, p := range o.Compare(o.Before()) {
		if !p.Equal && !o.Type.ListsChildren(facts.TopAttribute(p.Path)) {
			changed = append(changed, p.Path)
		}
	}
	for _, tag := range o.AddedTags(o.Before()) {
		changed = append(changed, tag.Path)
	}
	switch w := r.LastByOthers(o, r.ApprovedAt()); {
	case o.Condition() == model.RealityUnknown, o.Condition() == model.RealityProvisioning, o.Condition() == model.RealityFailed && o.FreshAction() == model.Update:
		return fails(r.Seen(o))
	case !o.Condition().Exists() && o.FreshAction() == model.Update:
		return fails(clue(GoneSincePlan))
	case len(changed) > 0:
		return fails(facts.Detail{Clue: ChangedSincePlan, Names: changed})
	case w != nil && r.Newer(w.Start, r.ApprovedAt()):
		return fails(facts.Detail{Clue: rules.WrittenAfterPlan, Write: w})
	}
	return shown(clue(NothingInTheWay))
}
