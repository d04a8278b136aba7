package casefile

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"tftriage/internal/model"
)

func (l *loader) saidRole(f *file) string {
	stem := func(name string) string {
		base := strings.ToLower(path.Base(strings.ReplaceAll(name, `\`, "/")))
		return strings.TrimSuffix(unwrapped(base), ".json")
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

// planRole works out a plan's role from its content. It returns "" if the content does not show it.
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
	case l.madeBeforeFailure(c.plan) && (l.c.Log == nil || disagreement(c.plan, l.c.Log) == nil):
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

func (l *loader) predatesRun(p *model.Plan) bool {
	// A time that a person typed is often rounded up.
	const slack = 2 * time.Minute
	at := p.Timestamp
	return !at.IsZero() && (at.Before(l.c.Context.StartedAt) || at.Before(l.failedAt().Add(-slack)) ||
		l.c.Plan != nil && !at.After(l.c.Plan.Timestamp) && !l.madeAfterFailure(l.c.Plan))
}
