// Package tui is the on-call terminal session. It shows a diagnosis and decides nothing.
//
// One session holds the snapshot of the case, a pane for each tab, and a stack
// of panes that lie over them. A pane draws only the lines that are visible,
// and whatever reads or writes runs as a task, so a key never waits.
package tui

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	tea "charm.land/bubbletea/v2"

	"tftriage/internal/base/environ"
	"tftriage/internal/incident"
	"tftriage/internal/model"
)

// Options is the process that a session runs in.
type Options struct {
	In  io.Reader
	Out io.Writer
	Env environ.Env
	Now func() time.Time
	// Operator is the name that the statement form starts with.
	Operator string
	// LookInterval is the pause between two looks at the stack. At zero the stack is not watched.
	LookInterval time.Duration
	// OfferCases starts a session that has no case on the list of cases, if there are any.
	OfferCases bool
	// CollectAgain opens a case on the Setup screen, and not on its verdict.
	CollectAgain bool
}

// Outcome is how a session ended.
type Outcome struct {
	incident.Snapshot
	// Next is the first step that is not done, if any.
	Next *model.Step
	// Interrupted is true where a collection was still running.
	Interrupted bool
	// Written lists the files that the operator asked for.
	Written []string
	// Draft is a reason that was typed and not recorded.
	Draft string
}

// Run shows the session until the operator quits or ctx ends. It returns with
// the terminal restored and every write finished.
func Run(ctx context.Context, service Service, opts Options) (Outcome, error) {
	s := newSession(ctx, service, opts)
	// Signals reach the session through ctx, and end it as a key does.
	program := tea.NewProgram(s, tea.WithInput(opts.In), tea.WithOutput(opts.Out),
		tea.WithEnvironment(opts.Env), tea.WithoutSignalHandler())
	defer context.AfterFunc(ctx, program.Quit)()
	_, runErr := program.Run()
	outcome, err := s.finish()
	return outcome, errors.Join(runErr, err)
}

// finish stops the collection, waits for the writes, and reads what they left.
func (s *session) finish() (Outcome, error) {
	outcome := Outcome{Snapshot: s.data.Snapshot, Interrupted: s.collect.running}
	for _, p := range s.overlays {
		if f, ok := p.(*form); ok && f.draft != nil && !f.busy {
			outcome.Draft = f.draft()
		}
	}
	stale := s.collect.running || s.working != "" || s.data.unreadable != "" || s.loading || s.pendingWrites > 0
	s.tasks.stop()
	outcome.Written = s.written.list()
	if stale {
		snapshot, err := s.service.Load()
		if err != nil {
			outcome.Path, outcome.Diagnosis = cmp.Or(snapshot.Path, outcome.Path), nil
			return outcome, err
		}
		outcome.Snapshot = snapshot
	}
	if d := outcome.Diagnosis; d != nil {
		if i := nextStep(d, stepKeys(d), pick(s.loaded, s.steps.ticks, tickSet(outcome.Ticks))); i >= 0 {
			outcome.Next = &d.Steps[i]
		}
	}
	return outcome, s.fatal
}
