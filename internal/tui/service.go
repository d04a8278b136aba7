package tui

import (
	"context"
	"time"

	"tftriage/internal/collect"
	"tftriage/internal/model"
)

// Service is what the screens need of an incident. Its methods are called off
// the goroutine that draws, one at a time, but for Changed, Detect, Collect,
// Rehearse and Runbook, which may run beside any other.
type Service interface {
	// Load reads the case as it is now. Before the first collection the
	// snapshot has no diagnosis.
	Load() (Snapshot, error)
	// Changed reports whether something was added to the case since Load.
	Changed() bool
	// Detect finds the run's context, with the operator's corrections on top.
	Detect(context.Context, Corrections) (Setup, error)
	// Collect adds a round to the case, with the corrections that Detect last
	// accepted. No sources means all of them.
	Collect(ctx context.Context, only []model.Source, notify func(collect.Progress)) error
	// Rehearse plans the imports in a scratch copy, and stores the result in the case.
	Rehearse(context.Context) (*model.Rehearsal, error)
	Attest(model.Statement) error
	// Write creates a file, and never overwrites one.
	Write(kind Output, path string) error
	SaveTicks(ticks []string) error
	// Runbook returns Markdown with the diagnosis's values filled in.
	Runbook(name string, d *model.Diagnosis) (string, error)
}

// Snapshot is a case at one moment. Everything in it is already masked.
type Snapshot struct {
	Path      string
	Diagnosis *model.Diagnosis
	// ReadOnly says why nothing can be added to the case; "" if it can.
	ReadOnly string
	// CollectedAt is zero for a case that a person filled by hand.
	CollectedAt time.Time
	// Locked is true where the state is locked. A bare lease has no LockID.
	Locked bool
	LockID string
	// Held describes each source that the case has.
	Held map[model.Source]string
	// Ticks identifies the steps that were ticked off.
	Ticks []string
}

// Setup is what a collection would start from.
type Setup struct {
	Dir string
	// Backend and Workspace say which state is read, whatever the run used.
	Backend, Workspace string
	Context            model.Context
	Log                FileChoice
	Plan               FileChoice
	// Notes holds what detection found odd.
	Notes []string
}

// FileChoice is a file of the run, with the others that could be it.
type FileChoice struct {
	Paths      []string
	Origin     string
	Candidates []string
}

// Corrections is what the operator changed on the Freeze screen.
type Corrections struct {
	Context              model.Context
	Log, Plan, Workspace string
}

// Output is a file that the session can write.
type Output int

// The outputs.
const (
	ImportBlocks Output = iota
	ChangeRecord
	Bundle
)
