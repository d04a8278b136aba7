package incident

import (
	"context"
	"path/filepath"

	"tftriage/internal/collect"
	"tftriage/internal/model"
	"tftriage/internal/terraform/scratch"
)

// Gather finds what there is of the run, says so in masked lines, and collects it.
func Gather(ctx context.Context, options collect.Options, say func(line string), notify func(collect.Progress)) (*Incident, error) {
	setup, err := collect.Detect(ctx, options)
	if err != nil {
		return nil, err
	}
	say("Collecting from " + setup.Options.Dir + " (read-only)")
	for _, note := range setup.Notes {
		say("Note: " + note)
	}
	return Collect(ctx, setup, nil, notify)
}

// Collect fills a new case, or adds a round to the setup's, and opens it. With
// only, it collects just those sources. notify may be nil.
func Collect(ctx context.Context, setup *collect.Setup, only []model.Source, notify func(collect.Progress)) (*Incident, error) {
	dir, err := collect.Run(ctx, setup, only, notify)
	if err != nil {
		return nil, err
	}
	// Printed commands are pasted, so a case goes by its bare name where that finds it.
	env := setup.Options.Env
	if Locate(filepath.Base(dir), env) == dir {
		dir = filepath.Base(dir)
	}
	return Open(dir, OpenOptions{Env: env})
}

// Setup returns the setup for collecting again into this case, with the settings that it remembers.
func (in *Incident) Setup(ctx context.Context, env []string) (*collect.Setup, error) {
	return in.SetupWith(ctx, collect.Options{Env: env})
}

// SetupWith is Setup with options that outrank the remembered ones.
func (in *Incident) SetupWith(ctx context.Context, options collect.Options) (*collect.Setup, error) {
	if _, err := in.store(); err != nil {
		return nil, err
	}
	options.CaseDir = in.Path
	return collect.Detect(ctx, options)
}

// Scratch returns a private copy of the configuration that ran, on this case's
// state snapshot and with the approved plan's variables. The caller closes it.
func (in *Incident) Scratch(ctx context.Context, options collect.Options) (*scratch.Copy, error) {
	setup, err := in.SetupWith(ctx, options)
	if err != nil {
		return nil, err
	}
	spec, err := setup.ScratchSpec()
	if err != nil {
		return nil, err
	}
	return scratch.New(ctx, spec)
}
