package incident

import (
	"sync"

	"tftriage/internal/collect"
	"tftriage/internal/model"
	"tftriage/internal/report"
)

// earlyAnswer follows a collection, and says one provisional line once only the plans are left.
type earlyAnswer struct {
	env    []string
	say    func(string)
	notify func(collect.Progress)

	working sync.WaitGroup
	// mu guards what follows, and keeps calls of say and notify apart.
	mu      sync.Mutex
	phases  map[model.Source]collect.Phase
	started bool
}

func (e *earlyAnswer) advance(p collect.Progress) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.phases[p.Source] = p.Phase; e.notify != nil {
		e.notify(p)
	}
	if !e.started && e.planning() && collect.OnlyPlansLeft(collect.Sources(), func(s model.Source) collect.Phase { return e.phases[s] }) {
		e.started = true
		e.working.Go(func() { e.answer(p.CaseDir) })
	}
}

func (e *earlyAnswer) planning() bool { return e.phases[model.SourceReplan] < collect.Done }

// answer says nothing if the case cannot be opened, since the collection then ends with that error.
func (e *earlyAnswer) answer(dir string) {
	in, err := Open(shortName(dir, e.env), OpenOptions{Env: e.env})
	if err != nil {
		return
	}
	line := "Provisional: DO NOT RETRY YET. " + report.SoFar(in.Diagnose())
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.planning() {
		e.say(line)
	}
}
