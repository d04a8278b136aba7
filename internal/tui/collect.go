package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"tftriage/internal/base/text"
	"tftriage/internal/collect"
	"tftriage/internal/model"
)

func sourceName(source model.Source) string {
	return cmp.Or(map[model.Source]string{
		model.SourceContext: "Run context", model.SourceConfig: "Configuration", model.SourcePlan: "Approved plan",
		model.SourceLog: "Apply log", model.SourceState: "State", model.SourceLock: "State lock",
		model.SourceActivity: "Activity Log", model.SourceGraph: "Resource Graph", model.SourceReality: "Azure resources",
		model.SourceHealth: "Service health", model.SourceRefresh: "Refresh-only plan", model.SourceReplan: "Fresh plan",
		model.SourceReverse: "Reverse plan",
	}[source], text.Spaced(source))
}

// sourceState is one line of the Collect screen.
type sourceState struct {
	collect.Progress
	started, ended time.Time
	// next says what would fix a failed source.
	next string
}

type collectPane struct {
	s *session
	cursor
	running bool
	// settling is true from the end of a collection until its evidence is on screen.
	settling bool
	stop     context.CancelFunc
	stopped  bool
	// touched is true once the operator uses this screen, which then stays open.
	touched bool
	// live holds what this session's collections reported.
	live map[model.Source]sourceState
	// round lists the sources of the running collection. queued lists the retries that wait for it to end.
	round, queued []model.Source
	// problem is why the last collection failed as a whole.
	problem string
}

func (p *collectPane) busy() bool { return p.running || p.settling }

func (p *collectPane) onlyPlansLeft() bool {
	return collect.OnlyPlansLeft(p.round, func(source model.Source) collect.Phase { return p.live[source].Phase })
}

func (p *collectPane) tally() string {
	ended := 0
	for _, source := range p.round {
		ended += pick(p.live[source].Phase >= collect.Done, 1, 0)
	}
	if len(p.round) == 0 {
		return "starting"
	}
	return fmt.Sprintf("%d of %s", ended, text.Count(len(p.round), "source"))
}

// start collects the given sources, or all of them.
func (p *collectPane) start(only []model.Source) tea.Cmd {
	s := p.s
	switch {
	case s.data.ReadOnly != "":
		return s.refuse(s.data.ReadOnly)
	case s.working != "":
		return s.refuse("Wait for the running job to end, then collect again.")
	case !s.loaded:
		return nil
	case s.data.Diagnosis != nil && s.data.CollectedAt.IsZero() && s.tab != tabSetup && !p.running:
		// Nothing ties a case that was filled by hand to this folder. Collecting from the wrong folder would replace its
		// evidence.
		s.say("This case was filled by hand. Check that these values describe its stack, then collect.")
		return s.show(tabSetup)
	case s.setup.detecting:
		s.setup.collectNext = true
		return nil
	case p.running && only == nil:
		return s.show(tabCollect)
	case p.running:
		if !slices.Contains(p.queued, only[0]) {
			p.queued = append(p.queued, only...)
		}
		return s.say(sourceName(only[0]) + " will be tried again when the others have ended.")
	case only == nil:
		p.touched = false
		s.show(tabCollect)
	}
	return p.run(only)
}

// run collects, and leaves the screen as it is.
func (p *collectPane) run(only []model.Source) tea.Cmd {
	s := p.s
	if only == nil || p.live == nil {
		p.live = map[model.Source]sourceState{}
	}
	ctx, stop := context.WithCancel(s.tasks.ctx)
	p.running, p.stopped, p.stop, p.round, p.problem = true, false, stop, nil, ""

	// One channel carries the progress and then the end, so they arrive in order.
	news := make(chan result, 64)
	send := func(r result) {
		select {
		case news <- r:
		case <-s.tasks.ctx.Done():
		}
	}
	listen := func() tea.Msg {
		select {
		case r := <-news:
			return r
		case <-s.tasks.ctx.Done():
			return nil
		}
	}
	return tea.Batch(listen, s.spinner.Tick, s.tasks.start(func() result {
		defer stop()
		err := s.service.Collect(ctx, only, func(progress collect.Progress) {
			send(func() tea.Cmd { return tea.Batch(p.advance(progress), listen) })
		})
		send(func() tea.Cmd { return p.end(err) })
		return nil
	}))
}

func (p *collectPane) advance(progress collect.Progress) tea.Cmd {
	state := p.live[progress.Source]
	if !slices.Contains(p.round, progress.Source) {
		p.round, state = append(p.round, progress.Source), sourceState{}
	}
	state.Progress = progress
	if now := p.s.opts.Now(); progress.Phase >= collect.Done {
		state.ended = now
	} else if progress.Phase == collect.Running && state.started.IsZero() {
		state.started = now
	}
	p.live[progress.Source] = state
	if progress.Phase == collect.Done || progress.Phase == collect.Failed {
		return p.s.load()
	}
	return nil
}

func (p *collectPane) end(err error) tea.Cmd {
	s := p.s
	p.running, p.settling = false, true
	failed := 0
	for _, source := range p.round {
		if state := p.live[source]; state.Phase < collect.Done {
			p.live[source] = sourceState{Progress: collect.Progress{Source: source, Phase: collect.Failed, Detail: "stopped before it ended"}}
		}
		failed += pick(p.live[source].Phase == collect.Failed, 1, 0)
	}
	queued := p.queued
	p.queued = nil
	switch {
	case p.stopped:
		s.say("Stopped. What had arrived is in the case.")
	case err != nil:
		p.problem = explain(err)
		s.refuse("The collection failed. Screen 6 says why.")
	case len(queued) > 0:
		return tea.Batch(s.load(), p.start(queued))
	case failed > 0:
		s.refuse(text.Count(failed, "source") + " failed. Screen 6 says why, and lets you try again.")
	default:
		s.say("Collected at " + text.Clock(s.opts.Now()) + ".")
	}
	if err == nil && !p.touched && s.top() == pane(p) {
		s.show(tabVerdict)
	}
	return s.load()
}
