package tui

import (
	"context"

	"tftriage/internal/collect"
	"tftriage/internal/incident"
	"tftriage/internal/model"
)

// Service is what the screens need of an incident. Its methods are called off
// the goroutine that draws, one at a time, but for Changed, Detect, Collect
// and Rehearse, which may run beside any other.
type Service interface {
	// Load reads the case as it is now. Before the first collection the
	// snapshot has no diagnosis.
	Load() (incident.Snapshot, error)
	// Changed reports whether something was added to the case since Load.
	Changed() bool
	// Detect finds the run's context, with the operator's corrections on top.
	Detect(context.Context, incident.Corrections) (incident.Detected, error)
	// Collect adds a round to the case, with the corrections that Detect last
	// accepted. No sources means all of them.
	Collect(ctx context.Context, only []model.Source, notify func(collect.Progress)) error
	// Rehearse plans the imports in a scratch copy, and stores the result in the case.
	Rehearse(context.Context) (*model.Rehearsal, error)
	Attest(model.Statement) error
	// Write creates a file, and never overwrites one.
	Write(kind incident.Output, path string) (warning string, err error)
	SaveTicks(ticks []string) error
}
