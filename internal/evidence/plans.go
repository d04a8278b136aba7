package evidence

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"tftriage/internal/model"
	"tftriage/internal/terraform/plan"
	"tftriage/internal/usererr"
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
		l.undecided(model.SourcePlan, c.files, "whether this plan was made before or after the failure",
			"name the approved plan "+PlanFile+" and a fresh one "+ReplanFile+", or give failed_at_utc in "+ContextFile)
	}
	if approved := l.chooseApproved(byRole[RolePlan]); approved != nil {
		l.c.Plan = approved.plan
		if approved.saved != nil {
			l.planConfig = approved.saved.planConfig
		}
		if l.madeAfterFailure(approved.plan) && !approved.collected() {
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

// first orders what is true before what is false.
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

func (l *loader) saidRole(f *file) string {
	stem := func(name string) string {
		base := strings.ToLower(path.Base(strings.ReplaceAll(name, `\`, "/")))
		return strings.TrimSuffix(base, ".json")
	}
	switch {
	case f.Role == RoleSavedPlan:
		return RolePlan
	case f.Role != "":
		return f.Role
	case named(f.Path, "refresh refreshonly drift"):
		return RoleRefresh
	case named(f.Path, "reverse rollback revert"):
		return RoleReverse
	case named(f.Path, "recovery import imports"):
		return roleRecovery
	case named(f.Path, "replan fresh"):
		return RoleReplan
	case named(f.Path, "approved applied original"), stem(f.Path) == "plan", stem(f.Path) == SavedPlanFile,
		stem(f.Path) == stem(l.c.Context.PlanArtifact), f.SHA256 != "" && f.SHA256 == l.c.Context.PlanHash:
		return RolePlan
	}
	return ""
}

// planRole returns "" where nothing tells.
func (l *loader) planRole(c *candidate, all []*candidate) string {
	another := func(role string) bool {
		return slices.ContainsFunc(all, func(other *candidate) bool { return other != c && other.said == role })
	}
	switch {
	case c.collected():
		return c.said
	case c.plan.RefreshOnly:
		return RoleRefresh
	case c.said == RoleRefresh && len(c.plan.Changes) == 0, c.said == RoleReverse, c.said == RoleReplan, c.said == roleRecovery:
		return c.said
	case c.said == RolePlan && (!l.madeAfterFailure(c.plan) || another(RoleReplan)):
		return RolePlan
	case l.madeAfterFailure(c.plan):
		return RoleReplan
	case l.madeBeforeFailure(c.plan):
		return RolePlan
	case !slices.ContainsFunc(all, func(other *candidate) bool { return other != c && other.said != RoleReplan && !other.plan.RefreshOnly }):
		return RolePlan
	}
	return ""
}

func (l *loader) failedAt() time.Time {
	if l.c.Context.FailedAt.IsZero() && l.c.Log != nil {
		return l.c.Log.End
	}
	return l.c.Context.FailedAt
}

func (l *loader) madeAfterFailure(p *model.Plan) bool {
	if failed := l.failedAt(); !failed.IsZero() && !p.Timestamp.IsZero() {
		return p.Timestamp.After(failed)
	}
	planned, settled := l.completedCreates(p)
	return settled > 0 && planned == 0 && l.c.Log.Attempts <= 1
}

func (l *loader) madeBeforeFailure(p *model.Plan) bool {
	if bound := cmp.Or(l.failedAt(), l.c.Context.StartedAt); !p.Timestamp.IsZero() && !p.Timestamp.After(bound) {
		return true
	}
	planned, _ := l.completedCreates(p)
	return planned > 0
}

// completedCreates counts the creates that the log completed: those that the
// plan still has ahead of it, and those that it finds done.
func (l *loader) completedCreates(p *model.Plan) (planned, settled int) {
	if l.c.Log == nil {
		return 0, 0
	}
	completed := map[model.Slot]bool{}
	for _, op := range l.c.Log.Operations {
		if op.Action == model.Create && op.Outcome == model.Completed {
			completed[op.Slot] = true
		}
	}
	for i := range p.Changes {
		switch change := &p.Changes[i]; {
		case !completed[change.Slot]:
		case change.Action.Creates():
			planned++
		default:
			settled++
		}
	}
	return planned, settled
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

func (l *loader) predatesRun(p *model.Plan) bool {
	// A time that a person typed is often rounded up.
	const slack = 2 * time.Minute
	at := p.Timestamp
	return !at.IsZero() && (at.Before(l.c.Context.StartedAt) || at.Before(l.failedAt().Add(-slack)) ||
		l.c.Plan != nil && !at.After(l.c.Plan.Timestamp) && !l.madeAfterFailure(l.c.Plan))
}

// doubt keeps a plan in the role that its name gives it, and keeps the case from being called safe.
func (l *loader) doubt(source model.Source, c *candidate, cause, next string) {
	l.gap(model.Gap{Source: source, File: c.files[0].Path, Cause: c.files[0].Path + " " + cause, Next: next, Damaged: true})
}
