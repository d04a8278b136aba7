package safety

import (
	"slices"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/catalog/restype"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
)

// Grounds and gaps for a create in the fresh plan.
const (
	HolderDeletedFirst facts.Clue = "holder_deleted_first"
	NeverStartedUnread facts.Clue = "never_started_not_checked"
	CollidesWithOld    facts.Clue = "collides_with_old"
	IDTaken            facts.Clue = "id_taken"
	OnlyTheLogSaysFree facts.Clue = "only_the_log_says_free"
	ParentExists       facts.Clue = "parent_exists"
	ParentIsMade       facts.Clue = "parent_is_made"
	ParentUnread       facts.Clue = "parent_not_checked"
	ParentGone         facts.Clue = "parent_gone"
	ParentBusy         facts.Clue = "parent_busy"
)

var createObligations = []*Obligation{{
	For: Rerun, Claim: "The new object's ID is free",
	Rule: rules.Rule{
		ID: "id_is_free", Gate: model.GateFreshPlan, Runbook: "missing-evidence",
		Doc: "A direct read or a covering listing shows no object there, and no soft-deleted one. Or the plan first deletes the object that has the ID. " +
			"Where no look-up is possible, it is enough that the log is whole and the create never started; the proof then says that it was not checked.",
		Object: idIsFree,
	},
}, {
	For: Rerun, Claim: "The new object's parent exists, or is made first",
	Rule: rules.Rule{
		ID: "parent_exists", Gate: model.GateFreshPlan, Runbook: "refused",
		Doc:    "Azure has the resource group and every other object above the new one, or the plan makes them. None of them is being deleted.",
		Object: parentExists,
	},
}}

// NotChecked reports whether a ground is one that stands in for a look-up.
func (e Entry) NotChecked() bool { return e.Clue == NeverStartedUnread || e.Clue == ParentUnread }

func createsRealObject(o *facts.Object) bool {
	return o.FreshAction().Creates() && !o.StateOnly() && !o.Fresh.Get().Importing && !o.Is(facts.InWrongState, facts.StateUnread)
}

func idIsFree(r *facts.Run, o *facts.Object) result {
	if !createsRealObject(o) {
		return nil
	}
	target, action := r.FreshTarget(o), o.FreshAction()
	if action != model.Create && o.InState() && facts.SameTarget(target, r.Recorded(o)) {
		switch {
		case action == model.Replace:
			return shown(clue(HolderDeletedFirst))
		case r.WorthKeeping(o):
			return explained(clue(CollidesWithOld)) // once it is untainted, no plan replaces it
		}
		return open(rules.Escalation, rules.RenameNew, clue(CollidesWithOld))
	}
	seen := r.Look(target)
	if o.Unrecorded && !r.SteersClear(o) {
		if !o.Is(facts.NotMade, facts.StatedAbsent) {
			return explained(facts.Detail{Clue: IDTaken})
		}
		if o.ReadDirectly() {
			seen = o.Remote.Get()
		}
	}
	switch st := r.About(o, model.NotThere); {
	case seen.Condition == model.RealityAbsent:
		return shown(clue(seen.How))
	case seen.Condition != model.RealityUnknown && o.RefreshFoundGone():
		return open(rules.Step, rules.PlanAgain, clue(IDTaken))
	case seen.Condition != model.RealityUnknown:
		return open(rules.Escalation, rules.RenameNew, clue(IDTaken))
	case st != nil:
		return shown(facts.ByStatement(st))
	case o.RefreshFoundGone() && facts.SameTarget(target, r.Recorded(o)):
		return shown(clue(facts.RefreshFoundItGone))
	case r.Guessed(target):
		return explained(r.WhyUnseen(target))
	case !canLookUp(r, o, target) && neverCreated(r, o) && !r.Overwrites():
		return shown(clue(NeverStartedUnread))
	case o.Condition() == model.RealityAbsent && !r.Unanswered(target).Found():
		return open(rules.Step, rules.LookAt, clue(OnlyTheLogSaysFree))
	}
	return open(rules.Step, rules.LookAt, r.WhyUnseen(target))
}

// canLookUp reports whether a read could show that the target is absent. It could not for a name that is not
// known yet, for a setting that its host always has, or for an object in a service that tftriage does not read.
func canLookUp(r *facts.Run, o *facts.Object, t resid.Target) bool {
	switch {
	case t.Lookup:
		return true
	case !o.Address.InAzure() || t.DataPlane:
		return false
	case t.AzureID == "":
		return o.Fresh.Get().SubscriptionUnknown || r.Unanswered(t).Found()
	}
	return !t.Hosted || !r.Look(resid.Target{AzureID: t.AzureID}).Condition.Exists()
}

// neverCreated reports whether the evidence shows that no attempt sent the object's create.
func neverCreated(r *facts.Run, o *facts.Object) bool {
	if o.OpenCreate() != nil || o.FoundExisting() {
		return false
	}
	return o.Attempts.IsKnown() || r.Blocked(o) || o.Is(facts.NewInFreshPlan) || r.Case.Log != nil && !logCutShort(r) && !r.Planned(o.Address).AmongWrites
}

func parentExists(r *facts.Run, o *facts.Object) result {
	if !createsRealObject(o) || o.Type.Place == restype.Elsewhere || o.Is(facts.Orphan, facts.OwnerNotShown) {
		return nil
	}
	target := r.FreshTarget(o)
	ancestors, missing := facts.Ancestors(target), r.ParentMissing(target)
	if len(ancestors) == 0 || r.Guessed(target) {
		return nil
	}
	ground := clue(ParentUnread)
	// From the resource group inwards, since whatever makes an outer object may make the inner ones with it.
	for _, id := range slices.Backward(ancestors) {
		seen := r.Look(resid.Target{AzureID: id})
		switch {
		case slices.ContainsFunc(r.Writers(id), func(parent *facts.Object) bool { return parent != o && parent.FreshAction().Creates() }):
			return shown(clue(ParentIsMade))
		case seen.Condition == model.RealityProvisioning:
			return open(rules.Wait, rules.LookAgain, facts.Detail{Clue: ParentBusy, Got: id, Text: seen.Word})
		case seen.Condition.Exists():
			ground = clue(ParentExists)
		case id != missing && seen.How != facts.Answered404:
		case r.DependsOnCreate(o):
			// Some objects come with another, as a cluster's node group does.
			return shown(clue(ParentUnread))
		default:
			return open(rules.Approval, rules.RestoreParent, facts.Detail{Clue: ParentGone, Got: id})
		}
	}
	return shown(ground)
}
