package collect

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"tftriage/internal/azure/armread"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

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
	listed := a.listAvailability(ctx, covered)
	return signals(ctx, a.tryTimeout(), covered, func(ctx context.Context, s subject) model.Signal {
		view, ok := listed[s.AzureID]
		if !ok {
			view, _ = a.client.Availability(ctx, s.AzureID) // Azure refuses the many types that it has no view of
		}
		return availabilitySignal(s, view)
	})
}

// listAvailability asks once for each group that holds several of the subjects, which leaves more of the read quota to the plan.
func (a *azureCollector) listAvailability(ctx context.Context, subjects []subject) map[string]armread.Availability {
	groups := map[string][]string{}
	for _, s := range subjects {
		if id, _ := resid.Parse(s.AzureID); id.TopLevel {
			groups[groupID(id)] = append(groups[groupID(id)], s.AzureID)
		}
	}
	maps.DeleteFunc(groups, func(_ string, ids []string) bool { return len(ids) < fewSiblings })
	var mu sync.Mutex
	listed := map[string]armread.Availability{}
	each(ctx, a.tryTimeout(), slices.Collect(maps.Keys(groups)), func(ctx context.Context, group string) {
		if views, err := a.client.GroupAvailability(ctx, group, len(groups[group])/2); err == nil {
			mu.Lock()
			defer mu.Unlock()
			for _, id := range groups[group] {
				listed[id] = views[resid.Key(id)]
			}
		}
	})
	return listed
}

// availabilitySignal gives no signal where Azure has no view.
func availabilitySignal(s subject, view armread.Availability) model.Signal {
	status := map[string]model.Status{"available": model.Pass, "unavailable": model.Fail, "degraded": model.Fail}[strings.ToLower(view.State)]
	if status == "" {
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
