package incident

import (
	"context"
	"errors"
	"os"
	"time"

	"tftriage/internal/base/janitor"
	"tftriage/internal/model"
	"tftriage/internal/terraform/source"
)

// apart runs slow work on a separately loaded copy of the case, so that ticks and statements can be saved meanwhile.
func apart[T any](s *Session, work func(*Incident) (T, error)) (result T, err error) {
	in, err := s.open()
	if err != nil {
		return result, err
	}
	if result, err = work(in); errors.Is(err, ErrNotRecorded) {
		err = nil
	}
	return result, err
}

// live returns the options with the variables that the user has typed in.
func (s *Session) live() Live {
	options := withoutRun(s.given())
	s.mu.Lock()
	defer s.mu.Unlock()
	return Live{Options: s.corrections.withVariables(options)}
}

// Rehearse plans the imports in a scratch copy, and stores the result in the case.
func (s *Session) Rehearse(ctx context.Context) (*model.Rehearsal, error) {
	return apart(s, func(in *Incident) (*model.Rehearsal, error) { return in.Rehearse(ctx, s.live().Options, time.Now()) })
}

// Preview plans the checkout in a scratch copy, and tests that plan against the diagnosis.
func (s *Session) Preview(ctx context.Context) (*PlanView, error) {
	dir, remove, err := janitor.TempDir("", "tftriage-plan-")
	if err != nil {
		return nil, err
	}
	s.removeOnClose(func() { _ = remove() })
	return apart(s, func(in *Incident) (*PlanView, error) { return in.Preview(ctx, s.live(), dir, time.Now()) })
}

// Check tests a plan against the diagnosis, and against the stack as it is now. A relative path starts at the stack's folder.
func (s *Session) Check(ctx context.Context, plan, by string) (*model.Check, error) {
	return apart(s, func(in *Incident) (*model.Check, error) {
		return in.Check(ctx, CheckOptions{Plan: in.inStack(plan), Live: new(s.live()), By: by, Now: time.Now()})
	})
}

// Verify judges whether the recovery is complete, and stores the result in the case.
func (s *Session) Verify(ctx context.Context, by string) (*model.Verification, error) {
	return apart(s, func(in *Incident) (*model.Verification, error) { return in.Verify(ctx, s.live(), by, time.Now()) })
}

// Look compares the lock, the state and Azure with the case.
func (s *Session) Look(ctx context.Context) (News, error) {
	return apart(s, func(in *Incident) (News, error) { return in.Look(ctx, s.live().Options, time.Now()) })
}

// Attest stores a statement in the case. An approval is of the plan in planFile, or else of the case's fresh plan.
func (s *Session) Attest(st model.Statement, planFile string) error {
	_, err := s.in.Attest(st, s.in.inStack(planFile))
	return err
}

// Difference says what approving a plan would add to the run's approved plan.
func (s *Session) Difference(planFile string) ([]model.Finding, error) {
	return s.in.Difference(s.in.inStack(planFile))
}

// Views is what the viewers show. Its plan and its log are nil where the case has none.
type Views struct {
	Log     *LogView
	Plan    *PlanView
	Imports string
}

// Views returns the log, the fresh plan and the import blocks, all masked.
func (s *Session) Views() Views {
	return Views{s.in.Log(), s.in.FreshPlan(), string(s.in.Imports().Blocks())}
}

// inStack resolves a path from the stack's folder, unless only the current folder has such a file.
func (in *Incident) inStack(path string) string {
	if path == "" {
		return ""
	}
	inStack := source.Within(in.StackDir(), path)
	if _, err := os.Stat(inStack); err != nil {
		return path
	}
	return inStack
}
