package cli

import (
	"context"
	"errors"
	"time"

	"tftriage/internal/collect"
	"tftriage/internal/incident"
)

// fetchRun adds a run's logs and artifacts to the options. With wait, it waits for a run that is still going.
func (a *App) fetchRun(ctx context.Context, url string, options collect.Options, wait bool) (_ collect.Options, remove func(), err error) {
	a.notef("Downloading the run's logs and artifacts (read-only)")
	for first := true; ; first = false {
		withRun, remove, err := incident.FetchRun(ctx, url, options, a.keys())
		if !wait || !errors.Is(err, incident.ErrStillGoing) {
			return withRun, remove, err
		}
		if first {
			a.notef("The run is still going. Waiting for it to end; press Ctrl+C to stop.")
		}
		select {
		case <-ctx.Done():
			return options, nil, err
		case <-time.After(incident.LookInterval):
		}
	}
}

// openRun collects the case of a run, or continues the one that the run has.
func (a *App) openRun(ctx context.Context, url string, options collect.Options) (*incident.Incident, error) {
	options, remove, err := a.fetchRun(ctx, url, options, false)
	if err != nil {
		return nil, err
	}
	defer remove()
	return a.collect(ctx, options)
}
