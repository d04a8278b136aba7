package collect

import (
	"slices"
	"sync"
	"time"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// Phase is how far a source has got.
type Phase int

// The phases. Every source of a round is announced as Waiting, and ends as
// Done, Failed or Skipped.
const (
	Waiting Phase = iota
	Running
	Done
	Failed
	Skipped
)

func (p Phase) String() string {
	return [...]string{"waiting", "running", "done", "failed", "skipped"}[p]
}

// Progress is one source's change of phase, or a sign that it is still running. Calls
// never overlap. By the time of Done, the source's files are in CaseDir, which can be
// opened at any moment.
type Progress struct {
	CaseDir string
	Source  model.Source
	Phase   Phase
	// Detail is one line: what was found, or why not.
	Detail string
	// Elapsed is how long the round has run. Only a sign that the source is still running has it.
	Elapsed time.Duration
}

// Sources returns the sources of a round, in the order in which they are shown.
func Sources() []model.Source {
	return []model.Source{
		model.SourceContext, model.SourceConfig, model.SourcePlan, model.SourceLog,
		model.SourceState, model.SourceLock,
		model.SourceActivity, model.SourceGraph, model.SourceReality, model.SourceHealth,
		model.SourceRefresh, model.SourceReplan, model.SourceReverse,
	}
}

// heartbeat is how often a round shows that it is still running.
const heartbeat = 1500 * time.Millisecond

// showProgress reports a running source at every heartbeat, until the function that it returns is called.
func (r *round) showProgress() (stop func()) {
	start, done := time.Now(), make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for tick := time.Tick(heartbeat); r.notify != nil; {
			select {
			case <-done:
				return
			case <-tick:
				r.update(func() { r.reportRunning(time.Since(start)) })
			}
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}

// reportRunning is called with the round's lock held.
func (r *round) reportRunning(elapsed time.Duration) {
	p, sources := Progress{CaseDir: r.caseDir, Phase: Running, Elapsed: elapsed}, Sources()
	switch i := slices.IndexFunc(sources, func(s model.Source) bool { return r.phases[s] == Running }); {
	case r.reads != nil && r.phases[model.SourceReality] != Failed:
		p.Source, p.Detail = model.SourceReality, text.Count(int(r.reads.Load()), "read")+" so far"
	case i >= 0:
		p.Source = sources[i]
	default:
		return
	}
	r.notify(p)
}

// OnlyPlansLeft reports whether the state and Azure are in, given how far each source of a
// round has got. Until then, a verdict would say only that they are missing.
func OnlyPlansLeft(round []model.Source, phase func(model.Source) Phase) bool {
	return len(round) > 0 && !slices.ContainsFunc(round, func(s model.Source) bool {
		return phase(s) < Done && !slices.Contains(planSources, s) && s != model.SourceReverse && s != model.SourceHealth
	})
}
