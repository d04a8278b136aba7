package tui

import (
	"cmp"
	"time"

	tea "charm.land/bubbletea/v2"

	"tftriage/internal/incident"
	"tftriage/internal/model"
)

// watcher looks at the lock, the state and Azure while a person or a pipeline does a step.
type watcher struct {
	paused bool
	// news is what the last look found, or why it failed.
	news string
}

// watchCase notices what other commands, such as check and attest, add to the case.
func (s *session) watchCase() tea.Cmd {
	return tea.Tick(time.Second, func(time.Time) tea.Msg {
		changed := s.service.Changed()
		return result(func() tea.Cmd {
			if changed && !s.loading && !s.collect.running {
				return tea.Batch(s.load(), s.watchCase())
			}
			return s.watchCase()
		})
	})
}

// watchable is false for a case that was filled by hand, since nothing ties it to a stack.
func (s *session) watchable() bool {
	d := s.data.Diagnosis
	return s.opts.LookInterval > 0 && d != nil && d.Progress != model.Recovered && s.data.ReadOnly == "" && !s.data.CollectedAt.IsZero()
}

func (s *session) watchStatus() string {
	if !s.watchable() {
		return ""
	}
	return pick(s.watcher.paused, "not watching (W)", cmp.Or(s.watcher.news, "watching the lock, the state and Azure"))
}

func (s *session) toggleWatching() tea.Cmd {
	s.watcher = watcher{paused: !s.watcher.paused}
	return nil
}

// lookLater schedules the next look at the stack. Exactly one is scheduled or running at a time.
func (s *session) lookLater(pause time.Duration) tea.Cmd {
	if pause == 0 {
		return nil
	}
	return tea.Tick(pause, func(time.Time) tea.Msg { return result(s.look) })
}

func (s *session) idle() bool {
	return s.watchable() && !s.watcher.paused && s.working == "" && !s.collect.busy() && !s.loading && !s.setup.detecting
}

func (s *session) look() tea.Cmd {
	if !s.idle() {
		return s.lookLater(s.opts.LookInterval)
	}
	before := s.data
	return s.tasks.start(func() result {
		news, err := s.service.Look(s.tasks.ctx)
		return func() tea.Cmd {
			if err != nil {
				s.watcher.news = "cannot watch: " + explain(err)
				return s.lookLater(4 * s.opts.LookInterval)
			}
			next := s.lookLater(s.opts.LookInterval)
			if s.data != before || !s.idle() {
				return next // the news is about a case that has changed meanwhile
			}
			return tea.Batch(next, s.follow(news))
		}
	})
}

func (s *session) follow(news incident.News) tea.Cmd {
	s.watcher.news = ""
	switch news.Move {
	case incident.VerifyNow:
		return tea.Batch(s.say(news.Words), s.verify())
	case incident.CollectAgain:
		return tea.Batch(s.say(news.Words+" Collecting again."), s.collect.run(nil))
	default:
		s.watcher.news = news.Words
		return nil
	}
}
