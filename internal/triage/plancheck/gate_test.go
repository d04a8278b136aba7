package plancheck_test

import (
	"testing"

	"tftriage/internal/model"
	"tftriage/internal/triage/plancheck"
)

// scene is a run that updated nsg and failed to create vnet, with a correct recovery plan.
type scene struct {
	c      *model.Case
	d      *model.Diagnosis
	p      *model.Plan
	reason string
}

func newScene() *scene {
	saved := func(p *model.Plan, serial int64) *model.Plan {
		p.Saved = &model.SavedPlan{Stamp: model.Stamp{Lineage: "l", Serial: serial}, Workspace: "prod", Backend: model.Backend{Key: "k"}, ProviderLockHash: "h"}
		return p
	}
	kept, pending := change(disk, model.NoOp, "", ""), change(vnet, model.Create, "", `"sku":"a"`)
	s := &scene{
		c: &model.Case{
			Plan:  saved(planOf(kept, change(nsg, model.Update, `"a":"1"`, `"a":"2"`), pending), 4),
			State: &model.State{Stamp: model.Stamp{Lineage: "l", Serial: 5}},
		},
		d: &model.Diagnosis{Verdict: model.VerdictRerun, Rows: []model.Row{
			{Slot: model.Slot{Address: nsg}, Class: model.ClassConverged, State: model.Present, Reality: model.RealityHealthy, Action: model.Update},
			{Slot: model.Slot{Address: vnet}, Class: model.ClassPending, State: model.Absent, Reality: model.RealityAbsent, Action: model.Create, ImportID: idOf(vnet)},
		}},
		p: saved(planOf(kept, change(nsg, model.NoOp, `"a":"2"`, `"a":"2"`), pending), 5),
	}
	s.record(disk)
	s.record(nsg)
	s.c.State.Objects[1].Attrs = attrs(nsg, `"a":"2"`)
	return s
}

func (s *scene) record(a model.Address) {
	s.c.State.Objects = append(s.c.State.Objects, model.Object{Slot: model.Slot{Address: a}, ID: idOf(a), Attrs: attrs(a, "")})
}

func (s *scene) vnetIs(class model.Class, state model.Presence, step model.StepKind) {
	row := &s.d.Rows[1]
	row.Class, row.State, row.Reality = class, state, model.RealityHealthy
	s.d.Plan = []model.Step{{Kind: step, Address: vnet}}
	if state == model.Present {
		s.record(vnet)
	}
}

func (s *scene) needsImport() {
	s.vnetIs(model.ClassCreatedNotRecorded, model.Absent, model.StepImport)
	s.d.Verdict, s.d.Imports = model.VerdictImport, []model.Import{{To: vnet, ID: idOf(vnet)}}
}

func (s *scene) plans(action model.Action, edits ...edit) {
	s.p.Changes[2] = change(vnet, action, `"sku":"a"`, `"sku":"a"`, edits...)
}

// rollsBack makes the update harmful, and the plan one that sets a to the value.
func (s *scene) rollsBack(value string) {
	s.d.Verdict, s.d.Gates, s.d.Rows[0].Impact = model.VerdictRollback, []model.Gate{{Name: model.GateReverse}}, []string{"down"}
	s.p.Changes = []model.Change{s.p.Changes[0], change(nsg, model.Update, `"a":"2"`, `"a":"`+value+`"`)}
}

func TestGate(t *testing.T) {
	for _, test := range []struct {
		name, want string
		edit       func(*scene)
	}{
		{"what remains", "", func(*scene) {}},
		{"as JSON", "", func(s *scene) { s.p.Saved = nil }},
		{"a higher serial", "", func(s *scene) { s.p.Saved.Serial = 9 }},
		{"a first deployment", "", func(s *scene) { s.c.Plan.Saved.Stamp = model.Stamp{} }},
		{"an object that the state has at its old address", "", func(s *scene) {
			s.c.State.Objects[0].Address, s.p.Changes[0].MovedFrom = disk+"_old", disk+"_old"
		}},
		{"the import", "", func(s *scene) { s.needsImport(); s.plans(model.NoOp, imported) }},
		{"an import by command", "", func(s *scene) { s.needsImport(); s.plans(model.NoOp) }},
		{"the create, while the Failed object is still there", "name_taken", func(s *scene) { s.vnetIs(model.ClassCreatedNotRecorded, model.Absent, model.StepDelete) }},
		{"a tainted object that must be made again", "", func(s *scene) {
			s.vnetIs(model.ClassDiverged, model.Present, "")
			s.plans(model.Replace, tainted)
		}},
		{"-target with a reason", "", func(s *scene) { s.p.Partial, s.p.Changes, s.reason = true, s.p.Changes[2:], "why" }},
		{"a rollback", "", func(s *scene) { s.rollsBack("1") }},
		{"a rollback that is done", "", func(s *scene) { s.rollsBack("1"); s.p.Changes[1] = change(nsg, model.NoOp, `"a":"1"`, `"a":"1"`) }},
		{"a create with no approved plan", "", func(s *scene) { s.c.Plan = nil }},

		{"errored", "errored_plan", func(s *scene) { s.p.Errored = true }},
		{"-target", "targeted_plan", func(s *scene) { s.p.Partial = true }},
		{"wait", "verdict_forbids_apply", func(s *scene) { s.d.Verdict = model.VerdictWait }},
		{"escalate", "verdict_forbids_apply", func(s *scene) { s.d.Verdict = model.VerdictEscalate }},
		{"another lineage", "other_lineage", func(s *scene) { s.p.Saved.Lineage = "m" }},
		{"no state", "other_lineage", func(s *scene) { s.p.Saved.Stamp = model.Stamp{} }},
		{"an old serial", "old_serial", func(s *scene) { s.p.Saved.Serial = 4 }},
		{"another workspace", "other_workspace", func(s *scene) { s.p.Saved.Workspace = "test" }},
		{"another key", "other_backend", func(s *scene) { s.p.Saved.Backend.Key = "j" }},
		{"other providers", "other_providers", func(s *scene) { s.p.Saved.ProviderLockHash = "i" }},
		{"JSON with another ID", "other_state", func(s *scene) { s.p.Saved, s.p.Changes[0] = nil, change(disk, model.NoOp, "", "", withID("x")) }},
		{"JSON that lacks an object", "other_state", func(s *scene) { s.p.Saved, s.p.Changes = nil, s.p.Changes[1:] }},
		{"no import", "already_exists", (*scene).needsImport},
		{"the object left out", "missing_import", func(s *scene) { s.needsImport(); s.p.Changes = s.p.Changes[:2] }},
		{"an import and a replace", "import_then_replace", func(s *scene) { s.needsImport(); s.plans(model.Replace, imported) }},
		{"an import by command and a replace", "import_then_replace", func(s *scene) { s.needsImport(); s.plans(model.Replace) }},
		{"an import by command of another object", "unapproved_import", func(s *scene) { s.needsImport(); s.plans(model.NoOp, withID(idOf(vnet)+"2")) }},
		{"an import of another object", "unapproved_import", func(s *scene) { s.needsImport(); s.plans(model.NoOp, imported); s.p.Changes[2].ImportID += "2" }},
		{"an import that nothing calls for", "unapproved_import", func(s *scene) { s.plans(model.NoOp, imported) }},
		{"a healthy object left tainted", "destroys_healthy", func(s *scene) {
			s.vnetIs(model.ClassDiverged, model.Present, model.StepUntaint)
			s.plans(model.Replace, tainted)
		}},
		{"a finished replace, again", "destroys_healthy", func(s *scene) {
			s.vnetIs(model.ClassConverged, model.Present, "")
			s.c.Plan.Changes[2].Action = model.Replace
			s.plans(model.Replace)
		}},
		{"a rollback to a third value", "unapproved_value", func(s *scene) { s.rollsBack("3") }},
		{"a rollback that reverts nothing", "not_reverted", func(s *scene) { s.rollsBack("1"); s.p.Changes[1] = change(nsg, model.NoOp, `"a":"2"`, `"a":"2"`) }},
		{"a rollback that loses data", "data_loss reverse_unrelated", func(s *scene) { s.rollsBack("1"); s.p.Changes[0] = change(disk, model.Delete, "", "") }},
	} {
		s := newScene()
		test.edit(s)
		check := plancheck.Gate(s.c, s.d, s.p, plancheck.Unproven{}, s.reason)
		wantRules(t, test.name, check.Findings, test.want)
		if check.Passed != (test.want == "") || check.FullPlanOwed != (s.reason != "") || len(check.Next) == 0 || s.p.Saved == nil && len(check.Unchecked) == 0 {
			t.Errorf("%s: %+v", test.name, check)
		}
	}
}

func TestGateBlocksAnUnknownCreateAndWarnsOfTheRest(t *testing.T) {
	s := newScene()
	s.d.Rows[1].Class = model.ClassUnknown
	s.c.Plan.Changes[0] = change(disk, model.Delete, "", "")
	s.p.Changes[0] = s.c.Plan.Changes[0]
	check := plancheck.Gate(s.c, s.d, s.p, plancheck.Unproven{Warnings: []model.Finding{{Rule: plancheck.RuleOpenGate}}}, "")
	wantRules(t, "findings", check.Findings, "may_exist")
	wantRules(t, "warnings", check.Warnings, "open_gate data_loss")
}

func TestReverse(t *testing.T) {
	forward := planOf(change(nsg, model.Update, `"a":"1"`, `"a":"2"`), change(vnet, model.Create, "", ""), change(disk, model.Create, "", ""))
	undo := change(nsg, model.Update, `"a":"2"`, `"a":"1"`)
	other := func(name model.Address) model.Change {
		return change("azurerm_route_table."+name, model.Update, `"a":"1"`, `"a":"2"`)
	}
	const removed = "removed {\n  from = azurerm_managed_disk.a\n\n  lifecycle {\n    destroy = false\n  }\n}\n"
	for _, test := range []struct {
		name                    string
		back                    *model.Plan
		harms, warnings, blocks string
	}{
		{"smaller", planOf(undo, change(vnet, model.Delete, "", "")), "", "reverse_deletes", ""},
		{"with data", planOf(undo, change(disk, model.Delete, "", "")), "data_loss", "", removed},
		{"with the data kept", planOf(undo, change(disk, model.Forget, "", "")), "", "", ""},
		{"with data in one instance of several", planOf(change(disk, model.Delete, "", ""), change(disk+"[1]", model.NoOp, "", "", withID("x"))), "data_loss", "", ""},
		{"larger", planOf(undo, other("a"), other("b"), other("c")), "reverse_larger reverse_unrelated reverse_unrelated reverse_unrelated", "", ""},
	} {
		r := plancheck.Reverse(&model.Case{Plan: forward, Reverse: test.back})
		wantRules(t, test.name, r.Harms, test.harms)
		wantRules(t, test.name, r.Warnings, test.warnings)
		if r.Flaw != "" || r.Blocks != test.blocks || r.Forward != 3 {
			t.Errorf("%s: %+v", test.name, r)
		}
	}
	for _, c := range []*model.Case{{Plan: forward}, {Reverse: forward}, {Plan: forward, Reverse: &model.Plan{Errored: true}}, {Plan: forward, Reverse: &model.Plan{Partial: true}}} {
		if plancheck.Reverse(c).Flaw == "" {
			t.Errorf("no flaw in %+v", c)
		}
	}
}
