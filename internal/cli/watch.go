package cli

import (
	"context"
	"time"

	"tftriage/internal/base/text"
	"tftriage/internal/base/usererr"
	"tftriage/internal/collect"
	"tftriage/internal/incident"
	"tftriage/internal/model"
)

// watch collects again whenever something changes, until the verdict is no longer wait.
func (a *App) watch(ctx context.Context, in *incident.Incident, options collect.Options) (*incident.Incident, error) {
	said := ""
	for d := in.Diagnose(); d.Verdict == model.VerdictWait; d = in.Diagnose() {
		if !in.Writable() || in.StackDir() == "" {
			return nil, usererr.New("leave out --watch, or run `tftriage diagnose --watch` in the stack's folder", "%s was not collected here, so there is nothing to watch", in.Name())
		}
		if said != d.Headline {
			said = d.Headline
			a.notef("%s %s Watching; press Ctrl+C to stop.", text.Clock(a.Now()), said)
		}
		select {
		case <-ctx.Done():
			return in, nil
		case <-time.After(incident.LookInterval):
		}
		news, err := in.Look(ctx, options, a.Now())
		if err != nil && ctx.Err() == nil {
			a.notef("%s Could not look, and will try again: %v", text.Clock(a.Now()), err)
		}
		if news.Move == incident.KeepWatching {
			continue
		}
		a.notef("%s %s", text.Clock(a.Now()), news.Words)
		options.CaseDir = in.Path
		if in, err = a.collect(ctx, options); err != nil {
			return nil, err
		}
	}
	return in, nil
}
