package collect

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/model"
	"tftriage/internal/redact"
)

// round is one collection under way.
type round struct {
	*Setup
	caseDir string
	store   *casefile.Round
	notify  func(Progress)

	// mu guards what follows, and keeps calls of notify apart.
	mu         sync.Mutex
	phases     map[model.Source]Phase
	collection model.Collection
	// known is the evidence so far, from which the next questions follow.
	known model.Case
	// reads counts the reads of Azure's objects. It is nil while none are being made.
	reads *atomic.Int64
	// storeErr is the first failure to write to the case.
	storeErr error
}

// Run collects into the setup's case, or into a new one, and returns its folder.
// With only, it collects just those sources and what must be read with them.
// An error means that the case could not be written or that ctx ended; what was
// stored by then stays.
func Run(ctx context.Context, s *Setup, only []model.Source, notify func(Progress)) (caseDir string, err error) {
	now := time.Now().UTC()
	if caseDir = s.Options.CaseDir; caseDir == "" {
		if caseDir, err = s.newCaseDir(now); err != nil {
			return "", err
		}
	}
	store, err := casefile.Create(caseDir, now)
	if err != nil {
		return "", err
	}
	own := *s // the caller may go on reading its setup
	r := &round{Setup: &own, caseDir: caseDir, store: store.NewRound(now), notify: notify, phases: map[model.Source]Phase{}}
	if len(only) == 0 && s.stored != nil && s.stored.Collection == nil && s.backendErr != nil && s.Options.StateFile == "" {
		// Away from its stack, a hand-made case keeps the state and the plans that it was given.
		only = []model.Source{model.SourceContext, model.SourcePlan, model.SourceLog, model.SourceReality, model.SourceHealth}
	}
	if s.stored != nil && len(only) > 0 {
		r.known = *s.stored
		if s.stored.Collection != nil {
			r.collection = *s.stored.Collection
		}
	} else {
		only = Sources()
	}
	r.collection.StartedAt, r.collection.FinishedAt, r.collection.Checkout = now, time.Time{}, s.Checkout
	r.ask(only...)
	r.putJSON(casefile.SettingsFile, s.Options)
	r.putCollection()
	r.collect(ctx)
	if ctx.Err() != nil {
		return caseDir, usererr.New("what was read so far is kept; finish it with: tftriage collect "+caseDir, "collecting was interrupted: %w", ctx.Err())
	}
	r.collection.FinishedAt = time.Now().UTC()
	r.putCollection()
	return caseDir, r.storeErr
}

func (r *round) collect(ctx context.Context) {
	defer r.showProgress()()
	azure := &azureCollector{round: r}
	defer azure.close()
	backend := &stateSource{round: r}
	defer backend.close()

	// Nothing may refresh the state before its snapshot is taken.
	together(
		func() { r.storeInputs(ctx) },
		func() { r.storeConfig(ctx) },
		func() { backend.snapshot(ctx) },
		func() { azure.connect(ctx) },
	)
	r.keepOwnLog()
	plans := &planner{round: r, state: backend.plain}
	defer plans.close()
	together(
		func() { backend.listSiblings(ctx) },
		func() { backend.readVersions(ctx) },
		func() {
			azure.gather(ctx)
			azure.checkHealth(ctx)
		},
		func() { plans.forward(ctx) },
	)
	plans.dropFinishedReplaces(ctx)
	// A plan can show a change at an address that the run never touched.
	azure.gatherPlanned(ctx)
	plans.reverse(ctx)
	backend.readAgain(ctx)
}

func together(tasks ...func()) {
	var wg sync.WaitGroup
	for _, task := range tasks {
		wg.Go(task)
	}
	wg.Wait()
}

var (
	stateSources = []model.Source{model.SourceState, model.SourceLock}
	azureSources = []model.Source{model.SourceActivity, model.SourceGraph, model.SourceReality}
	planSources  = []model.Source{model.SourceRefresh, model.SourceReplan}
)

// ask adds sources to the round, each with those that are read with it.
func (r *round) ask(sources ...model.Source) {
	for _, group := range [][]model.Source{stateSources, azureSources, planSources} {
		if slices.ContainsFunc(sources, func(s model.Source) bool { return slices.Contains(group, s) }) {
			sources = slices.Concat(sources, group)
		}
	}
	sources = slices.DeleteFunc(Sources(), func(s model.Source) bool { return !slices.Contains(sources, s) || r.asked(s) })
	// What the run left behind stays in force until it is given anew.
	r.keep(r.store.Begin(slices.DeleteFunc(slices.Clone(sources), func(s model.Source) bool {
		return s == model.SourcePlan && len(r.planFiles) == 0 || s == model.SourceLog && len(r.logFiles) == 0 ||
			s == model.SourceConfig && !r.hasConfig
	})...))
	if slices.Contains(sources, model.SourceReplan) {
		r.update(func() { r.collection.Quick = r.Options.Quick })
	}
	r.report(Waiting, "", sources...)
}

func (r *round) asked(source model.Source) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, ok := r.phases[source]
	return ok
}

// start reports the sources as running, if the round collects them.
func (r *round) start(sources ...model.Source) bool {
	if !r.asked(sources[0]) {
		return false
	}
	r.report(Running, "", sources...)
	return true
}

func (r *round) report(phase Phase, detail string, sources ...model.Source) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, source := range sources {
		r.phases[source] = phase
		if r.notify != nil {
			r.notify(Progress{CaseDir: r.caseDir, Source: source, Phase: phase, Detail: detail})
		}
	}
}

func (r *round) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

// sofar returns the evidence collected up to now.
func (r *round) sofar() *model.Case {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.known
	return &c
}

// fail records a gap for each source.
func (r *round) fail(err error, sources ...model.Source) {
	r.report(Failed, r.gap(err, sources...), sources...)
}

// mask hides the secrets of the evidence in a program's error, and also those of
// the environment and the backend's settings, which the case does not hold.
func (s *Setup) mask(c *model.Case, text string) string {
	env := s.env
	for name, value := range s.backend.Settings {
		env = env.With(name + "=" + value)
	}
	for name, text := range s.variableTexts() {
		env = env.With("TF_VAR_" + name + "=" + text)
	}
	return redact.For(c).WithEnv(env).Text(text)
}

// within limits a source's time, and names the flag that would give it more.
func within(ctx context.Context, limit time.Duration, flag string) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, usererr.New("collect again, with a longer "+flag, "no answer came within %s", limit))
}

func (r *round) keep(err error) {
	if err != nil {
		r.update(func() { r.storeErr = cmp.Or(r.storeErr, err) })
	}
}

func (r *round) put(name, origin string, content io.Reader) {
	r.keep(r.store.Put(name, origin, content))
}

func (r *round) putBytes(name, origin string, data []byte) {
	r.put(name, origin, bytes.NewReader(data))
}

func (r *round) putJSON(name string, value any) {
	data, err := json.MarshalIndent(value, "", "  ")
	if r.keep(err); err == nil {
		r.putBytes(name, "tftriage collect", append(data, '\n'))
	}
}

func (r *round) putCollection() {
	var c model.Collection
	r.update(func() { c = r.collection })
	r.putJSON(casefile.CollectionFile, c)
}
