package rules

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
)

var contextRules = []*Rule{{
	ID: "wrong_state", Need: Escalation, Remedy: FindState, Gate: model.GateContext, Runbook: "wrong-context",
	Doc: "Every comparison with another stack's or workspace's state is wrong. An apply on it can destroy that other environment.",
	Run: func(r *facts.Run) []Finding { return each(r.WrongState...) },
}, {
	ID: "other_workspace_selected", Need: Correction, Remedy: RestoreContext, Gate: model.GateContext, Runbook: "wrong-context",
	Doc: "The printed commands use the workspace that is selected in the folder, so they would act on another state.",
	Run: func(r *facts.Run) []Finding {
		here := r.Checkout()
		return when(here.Selected != "", facts.Detail{Setting: "workspace", Want: here.Workspace, Got: here.Selected})
	},
}, {
	ID: "other_subscription", Need: Correction, Remedy: RestoreContext, Gate: model.GateContext, Runbook: "wrong-context",
	Doc: "A plan made in this shell would create the stack's resources in another subscription.",
	Run: func(r *facts.Run) []Finding {
		return each(facts.Setting{Name: "subscription", Same: strings.EqualFold, Context: r.Case.Context.Subscription, Checkout: r.Checkout().Subscription}.Disagreement())
	},
}, {
	ID: "other_providers", Need: Correction, Remedy: RestoreContext, Gate: model.GateContext, Runbook: "wrong-context",
	Doc: "Another provider version can plan other changes, and can upgrade the state so that the pipeline cannot read it.",
	Run: func(r *facts.Run) []Finding {
		config := cmp.Or(r.Case.Config, &model.Config{})
		return holds(differ(r.Saved().ProviderLockHash, r.Case.Context.ProviderLockHash, config.ProviderLockHash) && r.Amended == nil)
	},
}, {
	ID: "other_variables", Need: Correction, Remedy: RestoreContext, Gate: model.GateContext, Runbook: "wrong-context",
	Doc: "Other variable values make another change than the one that was approved.",
	Run: func(r *facts.Run) []Finding {
		return holds(differ(r.Case.Context.VariablesHash, r.Checkout().VariablesHash) && r.Amended == nil)
	},
}, {
	ID: "other_saved_plan", Need: Correction, Remedy: RestoreContext, Gate: model.GateContext, Runbook: "wrong-context",
	Doc: "The saved plan is the measure of what was approved. Another plan would approve the wrong changes.",
	Run: func(r *facts.Run) []Finding {
		i := slices.IndexFunc(r.Case.Files, func(f model.File) bool { return f.Role == model.RoleSavedPlan && f.SHA256 != "" })
		return holds(i >= 0 && differ(r.Case.Files[i].SHA256, r.Case.Context.PlanHash))
	},
}, {
	ID: "other_configuration", Need: Correction, Remedy: RestoreContext, Gate: model.GateContext, Runbook: "wrong-context",
	Doc: "A rerun of other code is a new change, which needs an approval of its own.",
	Run: func(r *facts.Run) []Finding {
		if r.Amended != nil {
			return nil
		}
		return named(changedSincePlan(r))
	},
}, {
	ID: "other_version", Need: Step, Remedy: ConfirmContext, Gate: model.GateContext, Runbook: "wrong-context",
	Doc: "Terraform applies a saved plan only with the version that made it. So the plan or the context is of another run.",
	Run: func(r *facts.Run) []Finding {
		planned, stated := r.Version(), r.Case.Context.TerraformVersion
		return when(!facts.SamePrefix(versionNumbers(planned), versionNumbers(stated)), facts.Detail{Want: planned, Got: stated})
	},
}, {
	ID: "log_of_another_run", Need: Step, Remedy: LookAt, Gate: model.GateEvidence, Runbook: "wrong-context",
	Doc: "A log that works on what the plan left alone is not that plan's log, so it cannot show what the run did.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		// A destroy may be that of a deposed object, which has no row once it is gone.
		last := o.LastAttempt()
		return holds(o.Action == model.NoOp && (o.Approved.Get() != nil || r.Case.Log != nil && r.Case.Log.Attempts == 1) && last != nil && last.Attempt == r.Case.Log.Attempts && last.Action != model.Delete && !o.Is(facts.InWrongState))
	},
}}

// differ reports whether two of the values that are given are not equal.
func differ(values ...string) bool {
	return len(slices.Compact(slices.DeleteFunc(values, func(v string) bool { return v == "" }))) > 1
}

// versionNumbers returns "1.15.5." for v1.15.5-beta, and "" for what is no version.
func versionNumbers(text string) string {
	if _, err := version.NewVersion(text); err != nil {
		return ""
	}
	core, _, _ := strings.Cut(strings.TrimPrefix(text, "v"), "-")
	return core + "."
}

// changedSincePlan names the configuration's files that differ from those that were planned. A new
// file counts only if it declares a resource, since a recovery adds files of import blocks.
func changedSincePlan(r *facts.Run) []string {
	planned, config := r.Saved().ConfigFiles, cmp.Or(r.Case.Config, &model.Config{})
	declares := map[string]bool{}
	for _, block := range config.Resources {
		declares[path.Base(block.File)] = true
	}
	var changed []string
	for _, name := range slices.Sorted(maps.Keys(config.Files)) {
		digest, known := planned[name]
		if known && digest != config.Files[name] || !known && len(planned) > 0 && declares[path.Base(name)] {
			changed = append(changed, strings.TrimPrefix(name, "/"))
		}
	}
	return changed
}
