package safety

import (
	"strings"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/plancheck"
	"tftriage/internal/triage/rules"
)

// Grounds and gaps for whether a change in the fresh plan was approved.
const (
	AsApproved          facts.Clue = "as_approved"
	InEveryPlan         facts.Clue = "in_every_plan"
	BringsBackChild     facts.Clue = "brings_back_child"
	CleansUpOwnObject   facts.Clue = "cleans_up_own_object"
	RecommendedImport   facts.Clue = "recommended_import"
	ActionNotApproved   facts.Clue = "action_not_approved"
	DestroyNotApproved  facts.Clue = "destroy_not_approved"
	ValueNotApproved    facts.Clue = "value_not_approved"
	ImportNotApproved   facts.Clue = "import_not_approved"
	MoveNotApproved     facts.Clue = "move_not_approved"
	UndoesChange        facts.Clue = "undoes_change"
	UndoesWrite         facts.Clue = "undoes_write"
	MayUndoWrite        facts.Clue = "may_undo_write"
	ChangedUnexplained  facts.Clue = "changed_unexplained"
	LogCannotVouch      facts.Clue = "log_cannot_vouch"
	PlanOfOlderCode     facts.Clue = "plan_of_older_code"
	DestroysTainted     facts.Clue = "destroys_tainted"
	EditedTainted       facts.Clue = "edited_tainted"
	LossNotAccepted     facts.Clue = "loss_not_accepted"
	ValuesNotCompared   facts.Clue = "values_not_compared"
	InvocationApproved  facts.Clue = "invocation_approved"
	InvocationNotInPlan facts.Clue = "invocation_not_approved"
)

var changeObligations = []*Obligation{{
	For: Rerun, Claim: "The change was approved, and undoes no one's work",
	Rule: rules.Rule{
		ID: "change_is_approved", Gate: model.GateFreshPlan, Runbook: "escalate",
		Doc: "Each value goes to the approved value, from the value that the approved plan started from. A third value is someone's hotfix. " +
			"No approval is needed for a change that every plan has, for a child that the run's replace took with it, or for a tainted or deposed object without data that the run left.",
		Object: changeIsApproved,
	},
}, {
	For: Rerun, Claim: "The Terraform action was approved",
	Rule: rules.Rule{
		ID: "action_is_approved", Gate: model.GateFreshPlan, Runbook: "escalate",
		Doc: "The approved plan calls the same action, for the same resource. An action can do anything, such as flush a cache.",
		Run: func(r *facts.Run) (entries result) {
			for i := 0; r.Fresh != nil && r.Baseline() != nil && i < len(r.Fresh.Invocations); i++ {
				call := r.Fresh.Invocations[i]
				entry := open(rules.Approval, rules.AskAuthor, facts.Detail{Clue: InvocationNotInPlan, Text: call.Action})
				if invocation(r.Baseline().Invocations, call) != nil {
					entry = shown(facts.Detail{Clue: InvocationApproved, Text: call.Action})
				}
				entries = append(entries, about(r.At(model.Slot{Address: call.Trigger}), entry)...)
			}
			return entries
		},
	},
}}

func changeIsApproved(r *facts.Run, o *facts.Object) result {
	ch := o.Fresh.Get()
	if ch == nil || ch.Action == model.NoOp && !ch.Importing && ch.MovedFrom == "" || o.Is(facts.InWrongState) {
		return nil
	}
	if edited := taintedAndEdited(r, o); edited != nil {
		return edited
	}
	if r.Baseline() == nil {
		return withoutApproval(r, o, ch)
	}
	if extra := importOrMove(r, o, ch); extra != nil || ch.Action == model.NoOp {
		return extra
	}
	j, doomed := r.Judge(r.Fresh, ch), r.DoomedChanges(o)
	switch hidden := r.HiddenEdits(o, doomed); {
	case j.Fit >= plancheck.Remains && len(hidden) > 0:
		return undoes(r, o, hidden)
	case j.Fit >= plancheck.Remains && r.Recent() && len(doomed) > 0:
		return open(rules.Wait, rules.LookAgain, facts.Detail{Clue: ChangedUnexplained, Names: doomed})
	case j.Fit == plancheck.Recurring:
		return shown(clue(InEveryPlan))
	case o.TaintedByRun() && ch.Action.Replaces() && j.Fit != plancheck.OtherValue:
		return taintedAgain(r, o)
	case j.Fit == plancheck.Remains:
		return remainsApproved(r, o, ch, j.Was)
	case r.Amended != nil && r.OriginallyApproved(r.Fresh, ch):
		return open(rules.Step, rules.PlanAgain, clue(PlanOfOlderCode))
	case j.Fit == plancheck.Unvouched:
		return open(rules.Step, rules.ApprovePlan, facts.Detail{Clue: LogCannotVouch, Names: j.Names})
	case j.Fit == plancheck.OtherValue:
		return open(rules.Approval, rules.AskAuthor, facts.Detail{Clue: ValueNotApproved, Names: j.Names})
	case j.Fit == plancheck.OtherStart:
		return undoes(r, o, j.Names)
	case ch.Action == model.Create && o.Is(facts.GoneWithParent):
		return shown(clue(BringsBackChild))
	case ch.Action.Destroys():
		return open(rules.Escalation, rules.AskAuthor, facts.Detail{Clue: DestroyNotApproved, Names: ch.ReplacePaths})
	case ch.Action == model.Update && len(o.Drifted) > 0:
		return undoes(r, o, plancheck.Changes(ch))
	}
	return open(rules.Approval, rules.AskAuthor, clue(ActionNotApproved))
}

// withoutApproval judges a change where no plan was approved. A person must approve the fresh plan as
// a whole. A destroy that the log does not show the run beginning is too grave to pass in that,
// and so is an update of an object that someone else has written since.
func withoutApproval(r *facts.Run, o *facts.Object, ch *model.Change) result {
	if w := r.LastEdit(o); w != nil && ch.Action == model.Update && !ch.Importing && len(plancheck.Changes(ch)) > 0 {
		return open(rules.Approval, rules.AskChanger, facts.Detail{Clue: MayUndoWrite, Names: plancheck.Changes(ch), Write: w})
	}
	if ch.Action.Destroys() && o.Last(model.Delete) == nil && (!o.Tainted() || !o.Touched() && !o.TaintedByRun()) && !o.StateOnly() && o.Deposed == "" {
		return open(rules.Escalation, rules.AskAuthor, facts.Detail{Clue: DestroyNotApproved, Names: ch.ReplacePaths})
	}
	return explained(clue(NothingApproved))
}

// importOrMove judges what a change does to the state alone. It returns nil where the change has an approved import or move, or none.
func importOrMove(r *facts.Run, o *facts.Object, ch *model.Change) result {
	was := o.Approved.Get()
	if r.Amended != nil {
		was = o.Amended
	}
	switch {
	case ch.MovedFrom != "" && (was == nil || was.MovedFrom != ch.MovedFrom):
		return open(rules.Approval, rules.AskAuthor, facts.Detail{Clue: MoveNotApproved, Got: string(ch.MovedFrom)})
	case !ch.Importing, was != nil && was.Importing && (was.ImportID == "" || strings.EqualFold(was.ImportID, ch.ImportID)) && !o.Is(facts.OwnerNotShown):
		return nil
	case !r.Importable(o):
		return open(rules.Approval, rules.AskAuthor, clue(ImportNotApproved))
	case ch.Action == model.NoOp:
		return shown(clue(RecommendedImport))
	}
	return nil
}

// taintedAndEdited objects where the plan destroys an object that the run left tainted, and someone has edited it or made it again.
func taintedAndEdited(r *facts.Run, o *facts.Object) result {
	if !o.TaintedByRun() || !o.FreshAction().Replaces() || r.WorthKeeping(o) || r.About(o, model.LossAccepted) != nil {
		return nil
	}
	if w := r.LastEditBesideScript(o); w != nil && (w != o.FirstWrite() || r.ChangedHands(o)) {
		return open(rules.Escalation, rules.AskChanger, facts.Detail{Clue: EditedTainted, Write: w})
	}
	return nil
}

// taintedAgain judges the replace of an object that the run created and left tainted.
func taintedAgain(r *facts.Run, o *facts.Object) result {
	switch {
	case r.WorthKeeping(o) || o.Type.HoldsData && o.Condition() != model.RealityAbsent:
		return first(explained(clue(DestroysTainted)), facts.ByStatement(r.About(o, model.LossAccepted)))
	case o.MayHoldData() && (o.Amended == nil || !o.Amended.Action.Replaces()):
		return open(rules.Step, rules.ApprovePlan, clue(DestroysTainted))
	}
	return shown(clue(CleansUpOwnObject))
}

// remainsApproved judges a change whose action and values are what is left of an approved one.
func remainsApproved(r *facts.Run, o *facts.Object, ch, was *model.Change) result {
	switch {
	case ch.Action == model.Update:
		if edited := r.EditsSince(o, was.Action); len(edited) > 0 {
			return undoes(r, o, edited)
		}
	case ch.Action.Destroys() && o.Type.HoldsData && r.Amended != nil && !r.OriginallyApproved(r.Fresh, ch) && o.Last(model.Delete) == nil:
		// A new approval does not cover the loss of data. That needs a statement of its own.
		return first(open(rules.Escalation, rules.WeighDelete, clue(LossNotAccepted)), facts.ByStatement(r.About(o, model.LossAccepted)))
	}
	if r.Baseline().Printed == model.PrintedJSON {
		return shown(clue(ValuesNotCompared))
	}
	return first(shown(clue(AsApproved)), facts.ByStatement(r.Approval))
}

// undoes objects that a change sets back the named values, and says who wrote them if the Activity Log shows it.
func undoes(r *facts.Run, o *facts.Object, names []string) result {
	why := facts.Detail{Clue: UndoesChange, Names: names}
	if why.Write = r.LastByOthers(o, r.ApprovedAt()); why.Write != nil {
		why.Clue = UndoesWrite
	}
	return open(rules.Approval, rules.AskChanger, why)
}
