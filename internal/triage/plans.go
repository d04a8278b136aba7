package triage

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
	"tftriage/internal/triage/plancheck"
)

// flawOfFreshPlan says why the fresh plan is no evidence of what a rerun would do.
func (a *analysis) flawOfFreshPlan() string {
	switch p := a.c.Replan; {
	case p == nil:
		return "the case has no fresh plan"
	case p.Errored:
		return "the fresh plan ended in an error"
	case p.Partial || p.RefreshOnly || destroysAll(p) && !destroysAll(a.c.Plan):
		return "the fresh plan is not a full, normal plan"
	case a.predatesFailure(p):
		return "the fresh plan was made at " + text.Instant(p.Timestamp) + ", before the run failed"
	}
	return ""
}

func (a *analysis) predatesFailure(p *model.Plan) bool {
	if p.Timestamp.IsZero() {
		return false
	}
	if a.c.Plan != nil && !p.Timestamp.After(a.c.Plan.Timestamp) {
		return true
	}
	return !a.run.end.IsZero() && p.Timestamp.Before(a.run.end.Add(-startSkew))
}

// freshPlan returns the fresh plan, if it can be used.
func (a *analysis) freshPlan() *model.Plan {
	if a.freshFlaw != "" {
		return nil
	}
	return a.c.Replan
}

// refreshPlan returns the refresh-only plan, if it can be used.
func (a *analysis) refreshPlan() *model.Plan {
	if p := a.c.Refresh; p != nil && !p.Errored && !p.Partial && !a.predatesFailure(p) {
		return p
	}
	return nil
}

// surprises returns what the fresh plan would do that the approved plan did not.
func (a *analysis) surprises() []model.Finding {
	if a.freshPlan() == nil || a.c.Plan == nil || len(a.wrongContext) > 0 {
		return nil
	}
	if a.deviations == nil {
		all := append([]model.Finding{}, plancheck.Deviations(a.c.Plan, a.freshPlan())...)
		// The state's taint on an object of this run explains its replace, whatever reason the plan gives.
		a.deviations = slices.DeleteFunc(all, func(f model.Finding) bool {
			s := a.bySlot[f.Slot]
			return f.Rule == plancheck.RuleUnapprovedDestroy && s != nil && s.remedy == remedyUntaint && s.fresh != nil && s.fresh.Action.Replaces()
		})
	}
	return a.deviations
}

// collateral returns what the recovery would delete or replace that this run
// did not create and the approved plan did not touch.
func (a *analysis) collateral() []string {
	var found []string
	for _, f := range a.surprises() {
		if f.Rule == plancheck.RuleUnapprovedDestroy {
			found = append(found, f.Label()+": "+f.Reason)
		}
	}
	if a.c.Plan == nil {
		for _, s := range a.subjects {
			if s.fresh != nil && s.fresh.Action.Destroys() && s.lastOp(model.Delete) == nil && (!s.Tainted || !s.touched()) {
				found = append(found, s.Label()+": the fresh plan would "+string(s.fresh.Action)+" it, and no approved plan shows that this was meant")
			}
		}
	}
	return few(found)
}

// freshPlanGate asks whether a fresh full plan holds only what remains of the approved one.
func (a *analysis) freshPlanGate() model.Gate {
	var f findings
	const replan = "make a fresh full plan, and check it"
	if a.freshFlaw != "" {
		f.doubt(replan, "%s", a.freshFlaw)
		return f.gate(model.GateFreshPlan)
	}
	if a.c.Plan == nil {
		f.doubt("give the approved plan", "without the approved plan, nothing says which actions are expected")
	}
	for _, surprise := range a.surprises() {
		f.fail("%s: %s", surprise.Label(), surprise.Reason)
	}
	remaining := 0
	for _, s := range a.subjects {
		if s.fresh != nil && s.fresh.Action.Writes() {
			remaining++
		}
		if why := a.misfit(s); why != "" {
			f.doubt(replan, "%s: %s", s.Label(), why)
		}
	}
	f.pass("the fresh plan holds %s, and nothing that the approved plan did not", text.Count(remaining, "change"))
	return f.gate(model.GateFreshPlan)
}

// misfit says why the fresh plan's action at a row does not follow from the state and Azure.
func (a *analysis) misfit(s *subject) string {
	gone := s.drift != nil && s.drift.Action == model.Delete
	switch {
	case !a.hasState():
	case s.remedy == remedyUntaint:
		return "the fresh plan replaces it while it is tainted"
	case s.need == needRemoval || s.remedy == remedyRecover:
		return "the fresh plan's create fails while the name is taken"
	case s.fresh == nil:
		if s.object != nil && !gone || s.object == nil && s.Action.Creates() {
			return "the fresh plan leaves it out, so it was made from another configuration or state"
		}
	case s.fresh.Action == model.Create && s.object != nil && !gone:
		return "the fresh plan creates it though the state has it, so it was made on another state"
	case s.object == nil && !s.fresh.Before.IsNull() && s.fresh.ImportID == "":
		return "the fresh plan found it in the state, which lacks it, so it was made on another state"
	case s.fresh.Action.Destroys() && s.Action.Replaces() && !s.predecessor && s.object != nil && !s.Tainted:
		return "its replace has finished, and the fresh plan would replace it again"
	case s.Action != model.Update && s.fresh.Action == model.Update && s.fresh.Before == s.fresh.After && s.fresh.BeforeSensitive == s.fresh.AfterSensitive:
		return "the fresh plan updates it and does not show how; the approved plan had no such update"
	default:
		return a.outdated(s)
	}
	return ""
}

// outdated says what shows that the object is no longer as the fresh plan found it.
func (a *analysis) outdated(s *subject) string {
	made := a.c.Replan.Timestamp
	if w := a.lastByOthers(s.writes); w != nil {
		if !made.IsZero() && w.Start.After(made.Add(startSkew)) {
			return w.describe() + ", after the fresh plan was made"
		}
		if w.running() && s.Action.Writes() && (a.run.now.IsZero() || a.run.now.Sub(w.Start) < longestOperation) {
			return w.describe() + ", and Azure has not finished that"
		}
	}
	switch {
	case s.drift == nil || s.fresh.Before.IsNull():
	case s.drift.Action == model.Delete:
		return "the refresh-only plan found it gone, and the fresh plan did not"
	case s.drift.Action == model.Update:
		unseen := slices.DeleteFunc(s.meaningful(s.drift.Before, s.drift.After), func(name string) bool {
			return !s.fresh.Before.Get(name).Same(s.drift.Before.Get(name))
		})
		if len(unseen) > 0 {
			return "the refresh-only plan found a change in " + strings.Join(few(unseen), ", ") + ", and the fresh plan did not"
		}
	}
	return ""
}

// postImportGate asks whether the imports were rehearsed on this state, and did no harm.
func (a *analysis) postImportGate() model.Gate {
	var f findings
	const rehearse = "rehearse the imports"
	r := a.c.Rehearsal
	switch {
	case r == nil:
		f.doubt(rehearse, "the imports have not been rehearsed")
	case a.c.State == nil || r.State != a.c.State.Stamp:
		f.doubt(rehearse, "the rehearsal was made on another version of the state")
	case r.Error != "":
		f.doubt(rehearse, "the rehearsal could not plan: %s", r.Error)
	default:
		a.judgeRehearsal(&f, r)
	}
	return f.gate(model.GatePostImport)
}

func (a *analysis) judgeRehearsal(f *findings, r *model.Rehearsal) {
	rehearsed := make(map[model.Address]model.RehearsedImport, len(r.Imports))
	for _, x := range r.Imports {
		rehearsed[x.To] = x
	}
	for _, s := range a.needing(needImport) {
		x := rehearsed[s.Address]
		if x.ID != s.ImportID {
			f.doubt("rehearse the imports", "%s was not in the rehearsal", s.Label())
			continue
		}
		attributes := strings.Join(few(x.Attributes), ", ")
		switch {
		case x.Result == model.ImportReplaces:
			f.fail("%s would be imported and then destroyed, because of %s", s.Label(), cmp.Or(attributes, "a force-new difference"))
		case x.Result == model.ImportFails:
			f.doubt("read the rehearsal's error", "%s could not be imported", s.Label())
		case len(x.Conflicts) > 0 && a.statement(model.Ours, string(s.Address)) == nil:
			f.fail("%s differs from the approved configuration in %s", s.Label(), strings.Join(few(x.Conflicts), ", "))
		case x.Result == model.ImportUpdates:
			f.pass("%s imports, and is then updated in place (%s)", s.Label(), attributes)
		default:
			f.pass("%s imports cleanly", s.Label())
		}
	}
	if r.Plan == nil || a.c.Plan == nil {
		return
	}
	for _, d := range plancheck.Deviations(a.c.Plan, r.Plan) {
		if s := a.bySlot[d.Slot]; s == nil || s.need != needImport {
			f.fail("%s: %s", d.Label(), d.Reason)
		}
	}
}

// destroysAll reports whether a plan was made with -destroy.
func destroysAll(p *model.Plan) bool { return p != nil && p.Saved != nil && p.Saved.Destroy }
