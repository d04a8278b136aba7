package casefile

import (
	"cmp"
	"slices"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/plan"
)

// candidate is one plan, from a saved file, its JSON, or both.
type candidate struct {
	plan  *model.Plan
	saved *file
	files []*file
	// said is the role that the manifest or a file's name gives it, or "".
	said string
}

func (c *candidate) collected() bool { return slices.ContainsFunc(c.files, (*file).collected) }

func (c *candidate) setRole(role string) {
	for _, f := range c.files {
		if f.Role = role; role == RolePlan && f == c.saved {
			f.Role = RoleSavedPlan
		}
	}
}

// roleRecovery is a plan of the recovery, which `check` reads and which is no evidence about the failure.
const roleRecovery = "recovery"

// addPlans gives each plan its role: by content where that tells, and else by name.
func (l *loader) addPlans() {
	byRole := map[string][]*candidate{}
	all := l.candidates()
	for _, c := range all {
		role := l.planRole(c, all)
		if !c.collected() && l.outdated(c.files[0], role) {
			c.setRole(RoleSuperseded)
			continue
		}
		byRole[role] = append(byRole[role], c)
	}
	for _, c := range byRole[""] {
		l.undecided(model.SourcePlan, c.files, "whether the run applied this plan",
			"name the approved plan "+PlanFile+" and a fresh one "+ReplanFile+", or give failed_at_utc in "+ContextFile)
	}
	if approved := l.chooseApproved(byRole[RolePlan]); approved != nil {
		l.c.Plan = approved.plan
		if approved.saved != nil {
			l.planConfig = approved.saved.planConfig
		}
		// A collected case's failed_at_utc can be a file's time, so there only the log's own times count.
		if l.madeAfterFailure(approved.plan) && (!approved.collected() || l.c.Log != nil && !l.c.Log.End.IsZero() && !l.c.Log.Succeeded && l.c.Log.Ended) {
			l.doubt(model.SourcePlan, approved, "was made after the failure, so it is not the plan that was applied",
				"get the approved plan from the pipeline's artifacts, or correct failed_at_utc")
		}
	}
	l.c.Refresh = l.chooseNewest(RoleRefresh, byRole[RoleRefresh])
	l.c.Replan = l.chooseNewest(RoleReplan, byRole[RoleReplan])
	l.c.Reverse = l.chooseNewest(RoleReverse, byRole[RoleReverse])
}

// candidates pairs each saved plan with its JSON, and each file with its copies.
func (l *loader) candidates() []*candidate {
	var all []*candidate
	files := l.of(kindPlan)
	slices.SortStableFunc(files, func(a, b *file) int { return first(a.plan.Saved != nil, b.plan.Saved != nil) })
	for _, f := range files {
		said := l.saidRole(f)
		i := slices.IndexFunc(all, func(c *candidate) bool { return c.absorb(f, said) })
		if i < 0 {
			c := &candidate{plan: f.plan, files: []*file{f}, said: said}
			if f.plan.Saved != nil {
				c.saved = f
			}
			all = append(all, c)
		}
	}
	return all
}

// first is a comparison that sorts true before false.
func first(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func (c *candidate) absorb(f *file, said string) bool {
	if said != "" && c.said != "" && said != c.said {
		return false
	}
	merged, err := plan.Merge(c.plan, f.plan)
	if err != nil {
		return false
	}
	if f.plan.Saved == nil && c.saved != nil && c.plan == c.saved.plan {
		c.plan = merged
	}
	c.files, c.said = append(c.files, f), cmp.Or(c.said, said)
	return true
}

func (l *loader) chooseApproved(all []*candidate) *candidate {
	standing := func(c *candidate) int {
		switch {
		case c.collected():
			return 2 + c.files[0].round
		case c.said == RolePlan:
			return 1
		}
		return 0
	}
	if len(all) == 0 {
		return nil
	}
	slices.SortStableFunc(all, func(a, b *candidate) int {
		return cmp.Or(standing(b)-standing(a), first(a.saved != nil, b.saved != nil))
	})
	best, rivals := all[0], []*file{}
	for _, c := range all[1:] {
		switch {
		case standing(c) < standing(best):
			c.setRole(RoleSuperseded)
		case best.saved != nil && len(best.files) == 1 && c.saved == nil:
			_, err := plan.Merge(best.plan, c.plan)
			l.unusable(c.files[0], usererr.New(usererr.Hint(err), "it is not the JSON of %s: %w", best.saved.Path, err))
		default:
			rivals = append(rivals, c.files...)
		}
	}
	if len(rivals) > 0 {
		l.undecided(model.SourcePlan, append(best.files, rivals...), "which plan was applied",
			"name that one "+SavedPlanFile+" or "+PlanFile+", and rename the others")
		return nil
	}
	best.setRole(RolePlan)
	return best
}

// chooseNewest picks among plans that were made after the failure.
func (l *loader) chooseNewest(role string, all []*candidate) *model.Plan {
	if len(all) == 0 {
		return nil
	}
	slices.SortStableFunc(all, func(a, b *candidate) int {
		return cmp.Or(first(a.said == role, b.said == role), b.plan.Timestamp.Compare(a.plan.Timestamp))
	})
	best := all[0]
	if len(all) > 1 && role == RoleReplan && (best.said != role || all[1].said == role && best.plan.Timestamp.IsZero()) {
		l.undecided(sourceOf(role), slices.Concat(best.files, all[1].files), "which is the fresh plan",
			"name that one "+ReplanFile+", and a plan of the previous commit "+ReverseFile)
		return nil
	}
	for _, c := range all[1:] {
		c.setRole(RoleSuperseded)
	}
	best.setRole(role)
	if best.collected() && best.plan.Saved != nil {
		// It was made in a scratch copy, whose backend says nothing about the stack.
		best.plan.Saved.Backend = model.Backend{}
	} else if !best.collected() && l.predatesRun(best.plan) {
		l.doubt(sourceOf(role), best, "was made before the failure, so it says nothing about the present", "plan again, and save that plan in its place")
	}
	return best.plan
}

// doubt leaves a plan in the role that its name gives it, but adds a gap, so that the case cannot be called safe.
func (l *loader) doubt(source model.Source, c *candidate, cause, next string) {
	l.gap(model.Gap{Source: source, File: c.files[0].Path, Cause: c.files[0].Path + " " + cause, Next: next, Damaged: true})
}
