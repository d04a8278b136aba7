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
		// A value that the import left empty may be ignored only if the run's own create sent it.
		unsent := func(name string) bool { return r.About(o, model.Ours) != nil || r.Wanted(o).Get(name).IsEmpty() }
		if ignored := r.Rehearsed(o).Ignored; slices.ContainsFunc(ignored, unsent) {
			return named(ignored)
		}
		return when(r.Rehearsed(o).Result == model.ImportReplaces, facts.Detail{Names: r.Rehearsed(o).Attributes})
	},
}, {
	ID: "import_overwrites", Need: Escalation, Remedy: AskAuthor, Gate: model.GatePostImport, Runbook: "import",
	Doc: "Azure holds other values than the configuration. The apply after the import would overwrite them.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		if r.About(o, model.Ours) != nil || r.Rehearsed(o).Result != model.ImportUpdates {
			return nil
		}
		return named(slices.DeleteFunc(slices.Clone(r.Rehearsed(o).Conflicts), func(path string) bool { return r.OwnDifference(o, path) }))
	},
}, {
	ID: "import_plan_unapproved", Need: Escalation, Remedy: AskAuthor, Gate: model.GatePostImport, Runbook: "import",
	Doc: "The plan with the imports changes other objects in ways that nobody approved.",
	Run: func(r *facts.Run) (found []Finding) {
		x := r.Rehearsal
		if x == nil || x.Plan == nil || r.Approved == nil || r.Amended != nil {
			return nil
		}
		for i, ch := range x.Plan.Changes {
			o := r.At(ch.Slot)
			if fit := r.Judge(x.Plan, &x.Plan.Changes[i]).Fit; fit < plancheck.Unvouched && (o == nil || !r.Importable(o) && !o.Is(facts.GoneWithParent) && !r.WorthKeeping(o)) {
				f := Finding{Object: o, Detail: facts.Detail{Text: string(ch.Action)}}
				if !ch.Action.Destroys() {
					// A later commit, or someone's edit of another object, does not speak against the imports. The plan needs an approval.
					f.Need, f.Remedy = Approval, ApprovePlan
				}
				found = append(found, f)
			}
		}
		return found
	},
}}
