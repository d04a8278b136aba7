package incident

import (
	"context"
	"path/filepath"

	"tftriage/internal/collect"
	"tftriage/internal/model"
)

// Gather finds what there is of the run, says so in masked lines, and collects it. While the
// plans run, it also says what the other evidence shows. Calls of say and notify never overlap.
func Gather(ctx context.Context, options collect.Options, say func(line string), notify func(collect.Progress)) (*Incident, error) {
	setup, err := collect.Detect(ctx, options)
	if err != nil {
		return nil, err
	}
	say("Collecting from " + setup.Options.Dir + " (read-only)")
	if line := setup.Found(); line != "" {
		say(line)
	}
	if setup.Continues {
		say("This run was diagnosed before, so its case " + filepath.Base(setup.Options.CaseDir) + " is continued.")
	}
	for _, note := range setup.Notes {
		say("Note: " + note)
	}
	if setup.Options.Quick {
		return Collect(ctx, setup, nil, notify)
	}
	early := &earlyAnswer{env: options.Env, say: say, notify: notify, phases: map[model.Source]collect.Phase{}}
	defer early.working.Wait()
	return Collect(ctx, setup, nil, early.advance)
}

// Collect fills a new case, or adds a round to the setup's, and opens it. With
// only, it collects just those sources. notify may be nil.
func Collect(ctx context.Context, setup *collect.Setup, only []model.Source, notify func(collect.Progress)) (*Incident, error) {
	dir, err := collect.Run(ctx, setup, only, notify)
	if err != nil {
		return nil, err
	}
	env := setup.Options.Env
	return Open(shortName(dir, env), OpenOptions{Env: env})
}

// SetupWith returns the setup for collecting again into this case. The options outrank the settings that the case remembers.
func (in *Incident) SetupWith(ctx context.Context, options collect.Options) (*collect.Setup, error) {
	if _, err := in.store(); err != nil {
		return nil, err
	}
	options.CaseDir = in.Path
	return collect.Detect(ctx, options)
}

// repeatRun gives a collection that reads no log or plan the run's backend settings and variables.
func (in *Incident) repeatRun(o *collect.Options) {
	c := in.evidence
	o.Overrides.BackendConfig, o.Overrides.VarFiles = c.Context.BackendConfig, c.Context.VarFiles
	if c.Log != nil {
		o.RunVariables = c.Log.Settings.Variables
	}
	o.Fork = false // it plans the checkout, not the run's commit
}
