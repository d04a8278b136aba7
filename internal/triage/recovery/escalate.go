package recovery

import (
	"tftriage/internal/model"
	"tftriage/internal/triage/rules"
)

// escalate gives the steps of an escalation. They never hold an import or an apply.
func (p *planner) escalate() {
	lost := p.Reasons.With(rules.RestoreData)
	switch lead := p.Reasons[0].Remedy; {
	case p.Need == rules.Evidence:
		p.lookAtDoubts()
		p.settleEach(p.Findings.With(rules.RecoverDeleted))
		p.then(AskStackOwner, p.Reasons...)
	case lead == rules.FindState, lead == rules.AskLockHolder, lead == rules.AskWriter, lead == rules.AskAuthor:
		p.settle(p.Reasons.With(lead))
	case lead == rules.ChooseWayBack:
		p.settle(p.Reasons.With(lead))
		p.keepObjects()
	case lead == rules.PushState, lead == rules.RescueState:
		p.restoreData(lost)
		p.settle(p.Reasons.With(lead))
	default:
		p.restoreData(lost)
		if len(p.Reasons.With(rules.RestoreData, rules.Repair)) > 0 {
			p.fixCauses()
		}
		p.escalateObjects()
	}
	p.then(Share)
	p.then(DiagnoseAgain)
}

func (p *planner) restoreData(lost rules.Findings) {
	for _, f := range lost {
		p.settle(rules.Findings{f})
		if c := f.Object.Condition(); c == model.RealityProvisioning || c == model.RealityUnknown && f.Object.OpenCreate() != nil {
			p.also(Wait, f)
		}
	}
}

func (p *planner) escalateObjects() {
	for _, f := range p.Reasons.With(rules.AskOwner) {
		if f.Object.Owner.Get().Maker != "" && !p.KnowsIdentity() && f.Object.OpenCreate() != nil {
			p.also(NameIdentity, f)
			break
		}
	}
	p.settleEach(p.Reasons.Where(func(f rules.Finding) bool { return f.Remedy != rules.RestoreData && f.Remedy != rules.AskAuthor }))
	p.settle(p.Reasons.With(rules.AskAuthor))
}
