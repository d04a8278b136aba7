package resid

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tftriage/internal/catalog/resid/table"
	"tftriage/internal/model"
)

// Placement is where a planned object goes, but for its subscription. Its parts are in lower case.
type Placement struct{ Group, Type, Name string }

// placementOf returns false for a create whose subscription is not its provider's, or whose name is not known.
func placementOf(change *model.Change) (Placement, bool) {
	if !change.Action.Creates() || !placedByProvider(change.Address.Type()) {
		return Placement{}, false
	}
	p := Placement{
		Group: strings.ToLower(change.After.Get("resource_group_name").Text()),
		Type:  strings.ToLower(table.Lookup(change.Address.Type()).AzureType()),
		Name:  strings.ToLower(change.After.Get("name").Text()),
	}
	if change.Address.Type() == "azurerm_resource_group" {
		p.Group, p.Type = p.Name, "microsoft.resources/resourcegroups"
	}
	return p, p.Group != "" && p.Name != ""
}

// Unplaced returns the group, type and name of a create that the run may have sent, if nothing from the run shows its
// subscription. That group's Activity Log can then show which subscription it was.
func (r *Resolver) Unplaced(addr model.Address) (Placement, bool) {
	change := r.change(addr)
	if change == nil || !r.mayHaveRun(addr) {
		return Placement{}, false
	}
	p, ok := placementOf(change)
	t := r.Planned(addr)
	return p, ok && (t.AzureID == "" || t.SubscriptionGuessed)
}

// loggedPlacements returns the writes of each object that were made while the run went on.
func loggedPlacements(c *model.Case) map[Placement][]*model.Event {
	all := map[Placement][]*model.Event{}
	if c.Activity == nil {
		return all
	}
	for i := range c.Activity.Events {
		e := &c.Activity.Events[i]
		if e.Verb != model.VerbWrite || e.ByPolicy || !duringRun(c.Context, e) {
			continue
		}
		if id, ok := Parse(strings.ToLower(e.ResourceID)); ok {
			p := Placement{Group: id.Group, Type: strings.ToLower(id.Type), Name: id.Name}
			all[p] = append(all[p], e)
		}
	}
	return all
}

// subscriptionsOf returns the subscriptions of the writes that may be the create at an address. Writes from before the log's
// start of that create are ruled out, since the same pipeline may have applied another environment just before.
func subscriptionsOf(writes []*model.Event, log *model.ApplyLog, addr model.Address) (fit set) {
	var began time.Time
	if log != nil && len(writes) > 0 {
		if i := slices.IndexFunc(log.Operations, func(op model.Operation) bool { return op.Address == addr }); i >= 0 {
			began = log.Operations[i].Start
		}
	}
	for _, e := range writes {
		if !e.At.Before(began.Add(-skewAtStart)) {
			fit = fit.with(subscriptionOf(e.ResourceID))
		}
	}
	return fit
}

// duringRun is like byRun, but if the run's start and end are both known, it does not need the run's identity.
func duringRun(run model.Context, e *model.Event) bool {
	if !run.FailedAt.IsZero() {
		run.Identity = cmp.Or(run.Identity, e.ObjectID, e.Caller)
	}
	return byRun(&run, e)
}
