package tui

import (
	"context"

	"tftriage/internal/collect"
	"tftriage/internal/incident"
	"tftriage/internal/model"
)

// Service is what the screens need of an incident.Session, which documents each
// method. They are called off the goroutine that draws.
type Service interface {
	// These are called one at a time.
	Load() (incident.Snapshot, error)
	Switch(name string) error
	Attest(st model.Statement, planFile string) error
	Difference(planFile string) ([]model.Finding, error)
	Views() incident.Views
	Write(kind incident.Output, path string, from model.Handover) (warning string, err error)
	SaveTicks(ticks []string) error

	// These may run beside any other call.
	Changed() bool
	Cases() []incident.CaseSummary
	Detect(context.Context, incident.Corrections) (incident.Detected, error)
	Collect(ctx context.Context, only []model.Source, notify func(collect.Progress)) error
	Rehearse(context.Context) (*model.Rehearsal, error)
	Preview(context.Context) (*incident.PlanView, error)
	Check(ctx context.Context, plan, by string) (*model.Check, error)
	Verify(ctx context.Context, by string) (*model.Verification, error)
	Look(context.Context) (incident.News, error)
}
