package resid

import (
	"slices"
	"strings"
	"sync"

	"tftriage/internal/catalog/resid/table"
	"tftriage/internal/model"
)

// subscriptions holds the evidence about the subscription of providers that do not name one. Each set holds subscription IDs.
type subscriptions struct {
	// byBlock holds the subscriptions of a block's known instances. byGroup holds those that have a resource group of a given
	// name.
	byBlock map[model.Address]set
	byGroup map[string]set
	// aliased holds the blocks that a provider with an alias manages. Their resource groups count only in byAnyGroup.
	aliased    map[model.Address]bool
	byAnyGroup map[string]set
	// known holds the subscriptions of all the objects that such providers placed. seen holds all that Azure's answers
	// mention.
	known, seen set
	// reported holds those that the run's own azurerm_client_config gave.
	reported set
	// collected is true where tftriage itself read Azure.
	collected bool
	cloud     int
}

type set []string

func (s set) with(member string) set {
	if member == "" || slices.Contains(s, member) {
		return s
	}
	return append(s, member)
}

func (r *Resolver) settings() *subscriptions {
	if r.subscriptions != nil {
		return r.subscriptions
	}
	known := &subscriptions{
		byBlock: map[model.Address]set{}, byGroup: map[string]set{}, byAnyGroup: map[string]set{},
		aliased: map[model.Address]bool{}, collected: r.c.Collection != nil,
	}
	r.subscriptions = known
	for _, state := range []*model.State{ownState(r.c, r.c.State), ownState(r.c, r.c.Errored)} {
		for _, obj := range state.Objects {
			if obj.Aliased {
				known.aliased[obj.Address.Block()] = true
			}
			known.add(obj.Address, obj.ID, r.change(obj.Address))
		}
	}
	// A fresh plan's data sources were read with the responder's settings, so they are left out.
	known.addData(ownState(r.c, r.c.State).DataSources)
	if r.c.Plan != nil {
		known.addData(r.c.Plan.DataSources)
	}
	changes := r.changes()
	for i := range changes {
		change := &changes[i]
		if r.stored()[change.Address] == nil {
			known.add(change.Address, change.Before.Get("id").Text(), change)
		}
		for _, entry := range r.logged()[change.Address] {
			known.add(change.Address, entry.id, change)
		}
		if change.SubscriptionUnknown || slices.Contains(known.reported, strings.ToLower(change.Subscription)) {
			known.reported = nil // it may be that of the provider alias
		}
		if change.Action.Creates() {
			known.addLocation(change.After.Get("location").Normal())
		}
	}
	known.addWrites(r, changes)
	if len(known.known) == 0 {
		known.addSeen(r.c)
	}
	return known
}

func (k *subscriptions) add(addr model.Address, id string, change *model.Change) {
	subscription := subscriptionOf(id)
	if subscription == "" || !placedByProvider(addr.Type()) {
		return
	}
	k.byBlock[addr.Block()] = k.byBlock[addr.Block()].with(subscription)
	if change == nil || change.Subscription == "" {
		k.addGroup(id, k.aliased[addr.Block()])
	}
	if !k.aliased[addr.Block()] && (change == nil || change.Subscription == "" && !change.SubscriptionUnknown) {
		k.known = k.known.with(subscription)
	}
}

func (k *subscriptions) addData(sources []model.Object) {
	for _, obj := range sources {
		if obj.Address.Type() == "azurerm_client_config" && !obj.Aliased {
			k.reported = k.reported.with(strings.ToLower(obj.Attrs.Get("subscription_id").Text()))
		}
		k.addGroup(obj.ID, obj.Aliased)
	}
}

// addWrites learns from the Activity Log where the run sent the creates that nothing else places.
func (k *subscriptions) addWrites(r *Resolver, changes []model.Change) {
	logged := sync.OnceValue(func() map[Placement][]*model.Event { return loggedPlacements(r.c) })
	placed := len(k.known) > 0 || r.c.Context.Subscription != "" && !r.c.Context.SubscriptionGuessed()
	for i := range changes {
		change := &changes[i]
		if change.Subscription != "" || placed && !change.SubscriptionUnknown || !r.mayHaveRun(change.Address) {
			continue
		}
		p, ok := placementOf(change)
		if fit := subscriptionsOf(logged()[p], r.c.Log, change.Address); ok && len(fit) == 1 {
			k.add(change.Address, "/subscriptions/"+fit[0]+"/resourceGroups/"+p.Group, change)
		}
	}
}

func (k *subscriptions) addGroup(id string, aliased bool) {
	if parsed, ok := Parse(id); ok && parsed.Group != "" {
		group := strings.ToLower(parsed.Group)
		if k.byAnyGroup[group] = k.byAnyGroup[group].with(subscriptionOf(id)); !aliased {
			k.byGroup[group] = k.byGroup[group].with(subscriptionOf(id))
		}
	}
}

// withGroup returns the subscriptions that have a resource group of a name, and that a change's provider may use.
func (k *subscriptions) withGroup(name model.Value, change *model.Change) set {
	if change.SubscriptionUnknown {
		return k.byAnyGroup[name.Normal()]
	}
	return k.byGroup[name.Normal()]
}

func (k *subscriptions) addLocation(location string) {
	switch {
	case strings.HasPrefix(location, "china"):
		k.cloud = chinaCloud
	case strings.HasPrefix(location, "usgov"), strings.HasPrefix(location, "usdod"):
		k.cloud = governmentCloud
	}
}

func (k *subscriptions) addSeen(c *model.Case) {
	if c.Reality != nil {
		for i := range c.Reality.Resources {
			k.seen = k.seen.with(subscriptionOf(c.Reality.Resources[i].ID))
		}
		for _, miss := range c.Reality.Misses {
			k.seen = k.seen.with(subscriptionOf(miss.ID))
		}
	}
	if c.Activity != nil {
		for i := range c.Activity.Events {
			k.seen = k.seen.with(subscriptionOf(c.Activity.Events[i].ResourceID))
		}
	}
}

// placedByProvider reports whether a type's subscription is its provider's, rather than a parent's or a scope's.
func placedByProvider(resourceType string) bool {
	row := table.Lookup(resourceType)
	return row != nil && len(row.IDs) > 0 && strings.Contains(row.IDs[0].Text, "{$subscription}")
}
