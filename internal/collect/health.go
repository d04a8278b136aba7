package collect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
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

// readAvailability asks Resource Health about the touched objects that exist.
func (a *azureCollector) readAvailability(ctx context.Context) []model.Signal {
	c := a.sofar()
	if a.client == nil || c.Reality == nil {
		return nil
	}
	subjects := a.subjects
	if subjects == nil {
		subjects = newScope(c).subjects(resid.NewResolver(c), touched(c, a.Options.Addresses))
	}
	present := map[string]bool{}
	for _, res := range c.Reality.Resources {
		present[resid.Key(res.ID)] = strings.Contains(strings.ToLower(res.ID), "/providers/")
	}
	var covered []subject
	for _, s := range subjects {
		// It covers top-level types, and of the children only databases.
		if key := resid.Key(s.AzureID); s.touched && !s.Hosted && present[key] {
			if id, _ := resid.Parse(s.AzureID); id.TopLevel || strings.HasSuffix(strings.ToLower(id.Type), "/databases") {
				covered, present[key] = append(covered, s), false
			}
		}
	}
	return signals(ctx, a.tryTimeout(), covered, a.availability)
}

// availability gives no signal where Azure has no view, as for most types.
func (a *azureCollector) availability(ctx context.Context, s subject) model.Signal {
	view, err := a.client.Availability(ctx, s.AzureID)
	status := map[string]model.Status{"available": model.Pass, "unavailable": model.Fail, "degraded": model.Fail}[strings.ToLower(view.State)]
	if err != nil || status == "" {
		return model.Signal{}
	}
	signal := model.Signal{
		Kind: model.SignalResourceHealth, Address: s.address, AzureID: s.AzureID, Status: status,
		Detail: strings.TrimSuffix(view.State+": "+view.Summary, ": "), At: time.Now().UTC(),
	}
	if status == model.Fail {
		signal.Since, signal.StoppedByPerson = view.Since, view.ByCustomer
		if view.ByPlatform {
			// Azure's own outage is no effect of the change, and a rollback would not end it.
			signal.Address, signal.AzureID, signal.Target = "", "", s.AzureID
			signal.Detail += " (an Azure outage, not this change)"
		}
	}
	return signal
}
