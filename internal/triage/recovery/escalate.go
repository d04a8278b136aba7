package recovery

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
)

// escalate gives the steps of an escalation. They never hold an import or an apply.
func (p *planner) escalate() {
	lost := p.Reasons.With(rules.RestoreData)
	switch lead := p.Reasons[0].Remedy; {
	case p.Need == rules.Evidence:
		p.lookAtDoubts()
		p.settleEach(p.unanswered(slices.Concat(p.Findings.With(rules.RecoverDeleted), p.Reasons)))
		p.then(AskStackOwner, p.Reasons...)
	case lead == rules.FindState, lead == rules.AskLockHolder, lead == rules.AskWriter:
		p.settle(p.Reasons.With(lead))
	case lead == rules.ChooseWayBack:
		p.settle(p.Reasons.With(lead))
		p.keepObjects()
	case lead == rules.PushState, lead == rules.RescueState:
		p.restoreData(lost)
		p.settle(p.Reasons.With(lead))
		for _, f := range p.Reasons.With(rules.Forget) {
			if !f.Object.InState() {
				p.then(Forget, f) // the push has just put it there
			}
		}
	default:
		p.restoreData(lost)
		if len(p.Reasons.With(rules.RestoreData, rules.Repair)) > 0 {
			p.fixCauses()
		}
		p.askOwners()
		p.settleEach(p.unanswered(p.Reasons).Where(func(f rules.Finding) bool { return f.Remedy != rules.AskAuthor }))
		p.settle(p.Reasons.With(rules.AskAuthor))
	}
	settled := p.Reasons.With(rules.ApprovePlan, rules.AskAuthor, rules.AskChanger, rules.RenameNew, rules.RestoreParent, rules.AskOwner)
	settled = append(settled, p.Reasons.Where(madeAgainByPlan)...)
	if log := p.Case.Log; p.Approved == nil && log != nil && !slices.ContainsFunc(log.Operations, func(op model.Operation) bool { return op.Action != model.Delete }) {
		// A run that only deleted may have been a destroy, and then lost nothing by mistake.
		settled = append(settled, lost...)
	}
	if len(settled) > 0 && !p.has(FindState, AskLockHolder, AskWriter) {
		p.approve(settled)
	}
	p.then(Share)
	p.diagnoseAgain()
}

// madeAgainByPlan reports whether a finding is about a recorded object that is gone. Whoever approves a plan that makes it again has said that it should be.
func madeAgainByPlan(f rules.Finding) bool {
	return f.Remedy == rules.LookAt && f.Object != nil && f.Object.Is(facts.Missing) && f.Object.RefreshFoundGone()
}

// approve offers to approve a plan. The case's fresh plan is of the run's code, so it will not do where the
// configuration may change, or where nothing shows the run's flags.
func (p *planner) approve(because rules.Findings) {
	if p.Fresh == nil || p.Approved == nil || len(because.With(rules.ApprovePlan)) < len(because) {
		p.then(PlanAndApprove, because...)
	} else {
		p.then(Approve, because...)
	}
}

func (p *planner) restoreData(lost rules.Findings) {
	for _, f := range lost {
		p.settle(rules.Findings{f})
		if c := f.Object.Condition(); c == model.RealityProvisioning || c == model.RealityUnknown && f.Object.OpenCreate() != nil {
			p.also(Wait, f)
		}
	}
}

// Maker returns who made an object that the state lacks, or "".
func Maker(o *facts.Object) string {
	maker := cmp.Or(o.Owner.Get(), &facts.Owner{}).Maker
	if w := o.FirstWrite(); w != nil {
		maker = cmp.Or(maker, w.Caller)
	}
	return cmp.Or(maker, cmp.Or(o.Resource(), &model.Resource{}).CreatedBy)
}

// askOwners asks one question for all the objects that one answer settles.
func (p *planner) askOwners() {
	type question struct {
		do    Action
		about string
	}
	questionFor := func(f rules.Finding) question {
		o, maker := f.Object, Maker(f.Object)
		switch w := o.FirstWrite(); {
		case p.MadeByStranger(o), f.Clue == facts.PolicyWroteFirst, f.Clue == facts.ManagedByOther, f.Clue == facts.ManagedElsewhere:
			return question{AskOwner, string(o.Address)}
		case maker != "" && !p.KnowsIdentity() && o.OpenCreate() != nil:
			return question{NameIdentity, maker}
		case w != nil && w.CorrelationID != "":
			return question{AskIfOurs, strings.ToLower(w.CorrelationID)}
		}
		return question{AskIfOurs, string(o.Address)}
	}
	for _, group := range groupBy(p.Reasons.With(rules.AskOwner), questionFor) {
		if do := questionFor(group[0]).do; do == AskOwner {
			p.settle(group)
		} else {
			p.also(do, group...)
		}
	}
}
