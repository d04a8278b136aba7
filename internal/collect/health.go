package collect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"tftriage/internal/casefile"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/collect/probe"
	"tftriage/internal/model"
)

const (
	probeTimeout = 10 * time.Second
	// metricWindow is how far before the run a metric is read, to show when its trouble began.
	metricWindow = 30 * time.Minute
)

// checkHealth runs the probes, and reads the metrics and Resource Health.
func (a *azureCollector) checkHealth(ctx context.Context) {
	if !a.start(model.SourceHealth) {
		return
	}
	var probes, metrics, resources []model.Signal
	a.connect(ctx)
	together(
		func() { probes = a.runProbes(ctx) },
		func() { metrics = a.readMetrics(ctx) },
		func() { resources = a.readAvailability(ctx) },
	)
	health := &model.Health{Signals: slices.Concat(probes, metrics, resources)}
	a.update(func() { a.known.Health = health })
	if len(health.Signals) == 0 {
		a.report(Skipped, "no health check is set up; add one with --probe or --metric", model.SourceHealth)
		return
	}
	a.putJSON(casefile.HealthFile, health)
	tally := map[model.Status]int{}
	for _, signal := range health.Signals {
		tally[signal.Status]++
	}
	a.report(Done, fmt.Sprintf("%d pass, %d fail, %d unknown", tally[model.Pass], tally[model.Fail], tally[model.Unknown]), model.SourceHealth)
}

// signals gathers the signal of each item that has one, in a fixed order.
func signals[T any](ctx context.Context, limit time.Duration, items []T, read func(context.Context, T) model.Signal) []model.Signal {
	var mu sync.Mutex
	var all []model.Signal
	each(ctx, limit, items, func(ctx context.Context, item T) {
		if signal := read(ctx, item); signal.Kind != "" {
			mu.Lock()
			defer mu.Unlock()
			all = append(all, signal)
		}
	})
	slices.SortFunc(all, func(a, b model.Signal) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Target, b.Target))
	})
	return all
}

func (a *azureCollector) runProbes(ctx context.Context) []model.Signal {
	if len(a.probes) == 0 {
		return nil
	}
	transport, err := a.env.Transport()
	if err != nil {
		a.gap(err, model.SourceHealth)
		return nil
	}
	return signals(ctx, a.Options.Timeout, a.probes, func(ctx context.Context, p probe.Probe) model.Signal {
		return p.Run(ctx, transport, min(probeTimeout, a.Options.Timeout/5))
	})
}

func (a *azureCollector) readMetrics(ctx context.Context) []model.Signal {
	resolver, ids := resid.NewResolver(a.sofar()), map[model.Address]string{}
	for _, m := range a.metrics {
		ids[m.Address] = resolver.Planned(m.Address).AzureID
	}
	now := time.Now()
	from := cmp.Or(a.Context.StartedAt, now).Add(-metricWindow)
	if oldest := now.Add(-24 * time.Hour); from.Before(oldest) || from.After(now) {
		from = oldest
	}
	return signals(ctx, a.Options.Timeout, a.metrics, func(ctx context.Context, m probe.Metric) model.Signal {
		signal, id := m.Signal(), ids[m.Address]
		switch {
		case a.client == nil:
			signal.Detail = "could not read the metric, because signing in to Azure failed"
		case id == "":
			signal.Detail = "could not read the metric, because this resource's Azure ID is not known"
		default:
			if readings, err := a.client.Metric(ctx, id, m.Name, from, now); err != nil {
				signal.Detail = "could not read the metric: " + err.Error()
			} else {
				signal = m.Judge(readings, now)
			}
		}
		signal.AzureID = id
		return signal
	})
}
