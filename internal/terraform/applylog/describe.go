package applylog

import (
	"cmp"
	"path"
	"slices"

	"tftriage/internal/model"
)

// describe gives a log the plan, the mode and the settings of an apply's first attempt.
// An attempt that stopped before it had a plan, as at the state lock, is passed over.
func (ap *oneApply) describe(log *model.ApplyLog) {
	first := max(0, slices.IndexFunc(ap.attempts, func(s settled) bool {
		return len(s.ops) > 0 || s.preview != nil && s.preview.plan != nil
	}))
	a := ap.attempts[first].attempt
	log.Settings = a.settings()
	if a.command != nil {
		log.Mode = a.command.Mode
	}
	log.Mode.Destroy = log.Mode.Destroy || slices.ContainsFunc(ap.attempts, func(s settled) bool { return s.destroyed })
	if a.preview != nil && ap.forgotten == 0 {
		a.preview.describe(log, a.ops)
	}
	if slices.ContainsFunc(a.ops, func(o *operation) bool { return o.Action != model.Delete }) {
		log.Mode.Destroy = false
	}
	ap.unit.describe(&log.Settings)
}

// describe adds the folder that Terragrunt or Atlantis names.
func (u *unit) describe(s *model.RunSettings) {
	s.Workspace = cmp.Or(u.workspace, s.Workspace)
	if path.IsAbs(u.folder) {
		s.Dir = u.folder
	} else {
		s.Dir = path.Join(s.Dir, u.folder)
	}
}

// settings returns how the attempt was run. It prefers the settings of the `terraform plan` that saved its plan, since only
// that command shows the variables.
func (a *attempt) settings() model.RunSettings {
	var s model.RunSettings
	if a.command != nil {
		s = a.command.Settings
	}
	if a.preview != nil && a.preview.command != nil {
		return withPlanned(s, a.preview.command.Settings)
	}
	return s
}

func withPlanned(applied, planned model.RunSettings) model.RunSettings {
	s := planned
	s.Commit, s.Dir, s.Workspace = cmp.Or(s.Commit, applied.Commit), cmp.Or(s.Dir, applied.Dir), cmp.Or(s.Workspace, applied.Workspace)
	if len(s.BackendConfig) == 0 {
		s.BackendConfig = applied.BackendConfig
	}
	if len(s.Variables) == 0 {
		s.Variables = applied.Variables
	}
	return s
}

func (v *preview) describe(log *model.ApplyLog, ops []*operation) {
	log.Refreshed = v.refreshed
	if v.command != nil && v.planOnly {
		log.Mode = v.command.Mode
	}
	log.Mode.Destroy = log.Mode.Destroy || v.destroys
	plan := v.plan
	if plan == nil || slices.ContainsFunc(ops, notIn(plan)) {
		return
	}
	log.Plan, plan.Timestamp = plan, v.began
	plan.TerraformVersion, plan.Partial = log.Version, v.targeted || log.Mode.Partial()
	if slices.ContainsFunc(plan.Changes, func(c model.Change) bool { return c.Action != model.Delete }) {
		log.Mode.Destroy = false
	} else if v.deletesAll() {
		log.Mode.Destroy = true
	}
	// Targeting what the plan changes gives the same plan as the flags that the log does not show.
	if v.targeted && !log.Mode.Partial() {
		for i := range plan.Changes {
			log.Mode.Targets = append(log.Mode.Targets, string(plan.Changes[i].Address))
		}
	}
	log.Mode.Replaces = slices.Compact(slices.Sorted(slices.Values(slices.Concat(log.Mode.Replaces, plan.Mode().Replaces))))
	if plan.Printed == model.PrintedJSON && !log.Mode.Destroy {
		setDeposedAside(plan)
	}
}

// deletesAll recognises -destroy: the plan deletes each object that was refreshed,
// and gives no reason, as it would for a resource that has left the configuration.
func (v *preview) deletesAll() bool {
	left := map[model.Address]int{}
	for _, o := range v.refreshed {
		left[o.Address]++
	}
	for i := range v.plan.Changes {
		if c := &v.plan.Changes[i]; c.Reason == "" {
			left[c.Address]--
		}
	}
	for _, n := range left {
		if n != 0 {
			return false
		}
	}
	return slices.ContainsFunc(v.refreshed, func(o model.Object) bool { return o.Deposed == "" })
}

// setDeposedAside removes the deletes that -json prints with no reason. Those delete deposed objects, but -json leaves out
// their keys. If kept, they would seem to approve the delete of the current object.
func setDeposedAside(plan *model.Plan) {
	plan.Changes = slices.DeleteFunc(plan.Changes, func(c model.Change) bool {
		deposed := c.Action == model.Delete && c.Reason == ""
		if deposed {
			plan.NotUnderstood = append(plan.NotUnderstood, "the delete of a deposed object of "+string(c.Address))
		}
		return deposed
	})
}

// describePlanJob gives a log in which no apply starts its plan, if it prints exactly one.
func (p *parser) describePlanJob(log *model.ApplyLog) {
	plans := slices.DeleteFunc(slices.Clone(p.previews), func(v *preview) bool { return v.plan == nil })
	if len(plans) != 1 {
		return
	}
	v := plans[0]
	if v.command != nil {
		log.Settings, log.Mode = v.command.Settings, v.command.Mode
	}
	v.describe(log, nil)
	v.unit.describe(&log.Settings)
}
