package casefile

import (
	"cmp"
	"slices"
	"time"

	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile/runcontext"
	"tftriage/internal/model"
)

func began(c *model.Context) time.Time { return cmp.Or(c.StartedAt, c.FrozenAt, c.FailedAt) }

// addContexts makes the latest attempt's context the case's. If one of its values is invalid, the others are still used.
func (l *loader) addContexts() {
	var files []*file
	for _, f := range l.files {
		if f.context != nil {
			files = append(files, f)
		}
	}
	// The context that collect wrote comes first, since it knows which attempt it was collected for.
	rank := func(f *file) int { return slices.Index([]string{RoleEarlierContext, "", RoleContext}, f.Role) }
	slices.SortStableFunc(files, func(a, b *file) int {
		return cmp.Or(rank(b)-rank(a), began(b.context).Compare(began(a.context)), int(usualKind(b.Path)-usualKind(a.Path)))
	})
	for _, f := range files {
		at, current := began(f.context), began(&l.c.Context)
		switch {
		case f.Role == RoleEarlierContext, f.Role == "" && !at.IsZero() && at.Before(current) && !sameAttempt(f.context, &l.c.Context):
			f.Role = RoleEarlierContext
			l.c.Earlier = slices.Insert(l.c.Earlier, 0, *f.context)
		case f.Role == RoleContext:
			l.c.Context = *f.context
		case !current.IsZero() && at.After(current) && !sameAttempt(f.context, &l.c.Context):
			f.context, f.err = nil, usererr.New("collect again for that attempt", "it describes a later attempt than the one that was collected")
		default:
			f.Role = RoleContext
			runcontext.Fill(&l.c.Context, *f.context, f.Path)
		}
	}
}

// sameAttempt reports whether two contexts are known to describe one attempt.
// Attempts can share a pipeline run and a correlation ID, but not a freeze or a failure.
func sameAttempt(a, b *model.Context) bool {
	return !a.FrozenAt.IsZero() && a.FrozenAt.Equal(b.FrozenAt) || !a.FailedAt.IsZero() && a.FailedAt.Equal(b.FailedAt)
}
