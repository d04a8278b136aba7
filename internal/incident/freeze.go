package incident

import (
	"context"
	"strings"
	"time"

	"tftriage/internal/base/usererr"
	"tftriage/internal/collect"
	"tftriage/internal/incident/freeze"
	"tftriage/internal/model"
)

// Strictness says whether a warning stops an apply from starting.
type Strictness struct {
	Strict bool
	// BreakGlass is a person's reason for going on despite the warnings.
	BreakGlass string
}

// admit reports each warning, and returns an error if the apply must not start.
func (s Strictness) admit(warnings []string, warn func(string)) error {
	for _, warning := range warnings {
		warn(warning)
	}
	if s.Strict && len(warnings) > 0 && s.BreakGlass == "" {
		return usererr.New("fix that, or apply anyway with --break-glass REASON", "--strict stops the apply: %s", strings.Join(warnings, "; "))
	}
	return nil
}

// Freeze records a run's context just before its apply, in the file output or else
// in the user's state directory. It returns the context and its file.
func Freeze(ctx context.Context, options collect.Options, s Strictness, output string, now time.Time, warn func(string)) (model.Context, string, error) {
	frozen, err := freeze.Take(ctx, options, now)
	if err != nil {
		return model.Context{}, "", err
	}
	frozen.BreakGlass = s.BreakGlass
	if err := s.admit(frozen.Warnings, warn); err != nil {
		return model.Context{}, "", err
	}
	path, err := freeze.Save(frozen.Context, output, options.Env, options.Dir)
	return frozen.Context, path, err
}
