package safety

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
)

// Grounds and gaps for a delete in the fresh plan.
const (
	SameUniqueID       facts.Clue = "same_unique_id"
	OlderThanPlan      facts.Clue = "older_than_plan"
	DeleteNeverSent    facts.Clue = "delete_never_sent"
	DeleteFailed       facts.Clue = "delete_failed"
	NoDeleteTookEffect facts.Clue = "no_delete_took_effect"
	SameProviderID     facts.Clue = "same_provider_id"
	OtherUniqueID      facts.Clue = "other_unique_id"
	NewerThanPlan      facts.Clue = "newer_than_plan"
	DeletedAndRemade   facts.Clue = "deleted_and_remade"
	RemadeNearPlan     facts.Clue = "remade_near_plan"
	MadeNearPlan       facts.Clue = "made_near_plan"
	MadeJustBefore     facts.Clue = "made_just_before"
	MayBeRemade        facts.Clue = "may_be_remade"
	KeptElsewhere      facts.Clue = "kept_at_other_address"
	NoForeignChild     facts.Clue = "no_foreign_child"
	HoldsChildren      facts.Clue = "holds_children"
	ChildrenOfNoAge    facts.Clue = "children_of_unknown_age"
)

var deleteObligations = []*Obligation{{
	For: Rerun, Claim: "The object to destroy is the one that was approved",
	Rule: rules.Rule{
		ID: "destroys_same_object", Gate: model.GateFreshPlan, Runbook: "data-loss",
		Doc: "It has the same unique ID or principal ID, or is older than the approved plan. For a type with neither, the run's delete was never sent or is shown to have failed. " +
			"Otherwise someone may have restored it under the same name. Where the approved plan has no time, nobody else may have made the object again in the 7 days before the run.",
		Object: destroysSameObject,
	},
}, {
	For: Rerun, Claim: "No other address manages the object to destroy",
	Rule: rules.Rule{
		ID: "destroys_no_kept_object", Gate: model.GateFreshPlan, Runbook: "state-surgery",
		Doc:    "After a rename with no moved block and an import, two addresses have one Azure ID. Destroying the old address then destroys the object that the new one keeps.",
		Object: destroysNoKeptObject,
	},
}, {
	For: Rerun, Claim: "Nobody else has put anything in the object to destroy",
	Rule: rules.Rule{
		ID: "destroys_no_foreign_child", Gate: model.GateFreshPlan, Runbook: "data-loss",
		Doc:    "Each child of the object is managed by this state, or was made by Azure itself, or is older than the approved plan and has not been edited since.",
		Object: destroysNoForeignChild,
	},
}}

func destroysRealObject(o *facts.Object) bool {
	return o.FreshAction().Destroys() && !o.StateOnly() && o.InState() && !o.Is(facts.InWrongState)
}

// runsOwnDestroy reports whether the run itself was to destroy the object. A later approval of a plan
// then changes nothing: the object must still be the one that the run meant, and hold no more than it did.
func runsOwnDestroy(r *facts.Run, o *facts.Object) bool {
	return (o.Action == model.Delete || o.Predecessor) && (o.Approved.Get() != nil || o.Last(model.Delete) != nil) || r.Amended == nil
}

// approvedDestroy returns the first change that approved what the fresh plan destroys, or nil,
// and the earliest and the latest time at which its plan can have been made.
func approvedDestroy(r *facts.Run, o *facts.Object) (was *model.Change, earliest, latest time.Time) {
	plan, judge := r.Amended, r.Judge
	if runsOwnDestroy(r, o) {
		plan, judge = r.Approved, r.JudgeByOriginal
	}
	if plan == nil {
		return nil, r.Start, r.Start
	}
	was = judge(r.Fresh, o.Fresh.Get()).Was
	if was != nil && !was.Action.Destroys() {
		was = nil
	}
	return was, r.EarliestTime(plan), cmp.Or(plan.Timestamp, r.Start)
}

func destroysSameObject(r *facts.Run, o *facts.Object) result {
	if !destroysRealObject(o) || o.TaintedByRun() {
		return nil
	}
	was, earliest, approvedAt := approvedDestroy(r, o)
	if was == nil && o.Last(model.Delete) == nil {
		return nil // it is open as a change that was not approved
	}
	same, other := sameIdentity(o, cmp.Or(was, &model.Change{}).Before, o.Fresh.Get().Before)
	id := r.Recorded(o).AzureID
	created := r.CreatedAt(id)
	deleted := func(outcome model.Outcome) bool {
		return slices.ContainsFunc(r.WritesTo(id), func(w *facts.Write) bool {
			return w.Verb == model.VerbDelete && w.Outcome == outcome && !w.Start.Before(approvedAt)
		})
	}
	attempt, hosted := o.Last(model.Delete), r.Recorded(o).Hosted || !o.InARM()
	approval := r.Approval
	if !runsOwnDestroy(r, o) {
		attempt = nil // the person approved the object as it was after the run
	} else if o.Type.HoldsData && attempt != nil {
		approval = nil
	}
	if r.Recorded(o).Hosted {
		other = append(other, otherLinks(o, was)...)
	}
	remade := func(why facts.Detail) result {
		why.Write = cmp.Or(why.Write, r.LastByOthers(o, r.ApprovedAt()))
		return first(open(rules.Escalation, rules.AskChanger, why), facts.ByStatement(r.About(o, model.LossAccepted)))
	}
	switch {
	case len(other) > 0:
		return remade(facts.Detail{Clue: OtherUniqueID, Names: other})
	case hosted:
		return shown(clue(SameProviderID))
	case len(same) > 0:
		return shown(facts.Detail{Clue: SameUniqueID, Names: same})
	case !created.IsZero() && !approvedAt.IsZero() && r.Newer(created, approvedAt):
		return remade(facts.Detail{Clue: NewerThanPlan, At: created})
	case deleted(model.Completed), attempt.Completed() && o.Deposed == "":
		return remade(clue(DeletedAndRemade))
	case earliest.Equal(approvedAt):
	case r.RemadeByOther(id, earliest) != nil:
		return remade(facts.Detail{Clue: RemadeNearPlan, Write: r.RemadeByOther(id, earliest)})
	case created.After(earliest) && r.CreatedByOther(id):
		return remade(facts.Detail{Clue: MadeNearPlan, At: created})
	case r.CreationNotLogged(id):
		return open(rules.Wait, rules.LookAgain, facts.Detail{Clue: MadeJustBefore, At: created})
	}
	return first(deleteInDoubt(r),
		given(!created.IsZero() && !approvedAt.IsZero(), OlderThanPlan),
		facts.ByStatement(approval),
		given(attempt == nil && (o.Attempts.IsKnown() || r.Case.Log != nil && !logCutShort(r)) || attempt != nil && !attempt.MayHaveWritten(), DeleteNeverSent),
		given(attempt != nil && attempt.Ended() || deleted(model.Failed) && !deleted(model.InFlight), DeleteFailed),
		given(r.WholeActivityLog() && r.Settled(), NoDeleteTookEffect),
		facts.ByStatement(r.Waiver(model.SourceActivity)))
}

// otherLinks names the ends of an association that now lead to other objects than they did. Its own ID is its host's, and stays the same.
func otherLinks(o *facts.Object, was *model.Change) []string {
	before, now := o.Recorded.Get().Attrs, o.Fresh.Get().Before
	if was != nil && was.Before.IsObject() {
		before = was.Before
	}
	return slices.DeleteFunc(before.Changed(now), func(name string) bool {
		then := before.Get(name).Text()
		return !strings.HasSuffix(name, "_id") || then == "" || strings.EqualFold(then, now.Get(name).Text())
	})
}

// deleteInDoubt leaves open a delete that the run may have sent.
func deleteInDoubt(r *facts.Run) result {
	if r.Recent() {
		return open(rules.Wait, rules.LookAgain, clue(MayBeRemade))
	}
	return open(rules.Step, rules.CollectAgain, clue(MayBeRemade))
}

// sameIdentity compares the attributes that change when an object is made again under the same ID.
func sameIdentity(o *facts.Object, before, after model.Value) (same, other []string) {
	for _, path := range o.Type.IdentityAttributes() {
		switch then, now := before.At(path).Text(), after.At(path).Text(); {
		case then == "" || now == "":
		case strings.EqualFold(then, now):
			same = append(same, path)
		default:
			other = append(other, path)
		}
	}
	return same, other
}

func destroysNoKeptObject(r *facts.Run, o *facts.Object) result {
	if !destroysRealObject(o) || o.Deposed != "" {
		return nil
	}
	for _, other := range r.Managers(r.Recorded(o).AzureID) {
		if other.Address.Type() == o.Address.Type() && other.Fresh.Get() != nil && !other.FreshAction().Destroys() && strings.EqualFold(other.StateID(), o.StateID()) {
			return open(rules.Escalation, rules.Forget, facts.Detail{Clue: KeptElsewhere, Other: other})
		}
	}
	return nil
}

func destroysNoForeignChild(r *facts.Run, o *facts.Object) result {
	if !destroysRealObject(o) || !o.InARM() || r.Recorded(o).Hosted {
		return nil
	}
	children := r.Children(r.Recorded(o).AzureID)
	if len(children) == 0 && len(o.Type.Children) == 0 {
		return nil
	}
	was, earliest, approvedAt := approvedDestroy(r, o)
	var newer, ageless []facts.Child
	for _, child := range children {
		switch made := child.MadeAt(); {
		case child.CameBack && r.RemadeByOther(child.ID, r.Start) != nil, child.Edit != nil && !approvedAt.IsZero() && r.Newer(child.Edit.Start, approvedAt):
			newer = append(newer, child)
		case child.CameBack, child.Edit != nil && r.Newer(child.Edit.Start, earliest) && o.Drift != nil:
			ageless = append(ageless, child)
		case was != nil && child.ListedIn(was.Before), child.Write == nil && child.ListedIn(o.Recorded.Get().Attrs):
			// The approved plan or the state shows it among the object's own values.
		case !made.IsZero() && (o.TaintedByRun() || r.After(made) && runsOwnDestroy(r, o) || !approvedAt.IsZero() && r.Newer(made, approvedAt)):
			newer = append(newer, child)
		case (made.IsZero() || approvedAt.IsZero() || r.Newer(made, earliest)) && runsOwnDestroy(r, o):
			ageless = append(ageless, child)
		}
	}
	accepted := facts.ByStatement(r.LossAccepted(o, r.Recorded(o).AzureID))
	switch {
	case len(newer) > 0:
		return first(open(rules.Escalation, rules.WeighDelete, facts.Detail{Clue: HoldsChildren, Names: namesOf(newer)}), accepted)
	case len(ageless) > 0:
		return first(open(rules.Approval, rules.WeighDelete, facts.Detail{Clue: ChildrenOfNoAge, Names: namesOf(ageless)}), accepted)
	}
	return shown(clue(NoForeignChild))
}

func namesOf(children []facts.Child) []string {
	names := make([]string, len(children))
	for i, child := range children {
		names[i] = child.Name()
	}
	return slices.Compact(names)
}
