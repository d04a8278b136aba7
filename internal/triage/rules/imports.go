package rules

import (
	"slices"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/plancheck"
)

// importRules read the rehearsal of the imports.
var importRules = []*Rule{{
	ID: "import_then_replace", Need: Escalation, Remedy: AskAuthor, Gate: model.GatePostImport, Runbook: "import",
	Doc: "The plan would import the object and then destroy it, because a value that cannot be updated differs.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		if !r.Importable(o) {
			return nil
		}
		x := r.Rehearsed(o)
		return when(x.Result == model.ImportReplaces, facts.Detail{Names: x.Attributes})
	},
}, {
	ID: "import_overwrites", Need: Escalation, Remedy: AskAuthor, Gate: model.GatePostImport, Runbook: "import",
	Doc: "Azure holds other values than the configuration. The apply after the import would overwrite them.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		if !r.Importable(o) || r.About(o, model.Ours) != nil || r.Rehearsed(o).Result != model.ImportUpdates {
			return nil
		}
		return named(r.Rehearsed(o).Conflicts)
	},
}, {
	ID: "import_plan_unapproved", Need: Escalation, Remedy: AskAuthor, Gate: model.GatePostImport, Runbook: "import",
	Doc: "The plan with the imports changes other objects in ways that nobody approved.",
	Run: func(r *facts.Run) (found []Finding) {
		x := r.Rehearsal()
		if x == nil || x.Plan == nil || r.Case.Plan == nil || !slices.ContainsFunc(r.Objects, r.Importable) {
			return nil
		}
		for _, d := range plancheck.Deviations(r.Case.Plan, x.Plan) {
			if o := r.At(d.Slot); o == nil || !r.Importable(o) {
				found = append(found, Finding{Object: o, Detail: facts.Detail{Text: d.Reason}})
			}
		}
		return found
	},
}}
