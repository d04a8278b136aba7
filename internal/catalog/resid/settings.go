package resid

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"tftriage/internal/catalog/resid/table"
	"tftriage/internal/model"
)

// setting returns a fact about the provider's configuration: the subscription, or a DNS suffix of the cloud.
func (s *subject) setting(name string) (string, error) {
	if name == "subscription" {
		return s.subscription()
	}
	cloud := s.r.settings().cloud
	switch name {
	case "storage":
		return [...]string{"core.windows.net", "core.usgovcloudapi.net", "core.chinacloudapi.cn"}[cloud], nil
	case "vault":
		return [...]string{"vault.azure.net", "vault.usgovcloudapi.net", "vault.azure.cn"}[cloud], nil
	case "hsm":
		return [...]string{"managedhsm.azure.net", "managedhsm.usgovcloudapi.net", "managedhsm.azure.cn"}[cloud], nil
	case "appconfig":
		return [...]string{"azconfig.io", "azconfig.azure.us", "azconfig.azure.cn"}[cloud], nil
	}
	return "", fmt.Errorf("the ID table uses an unknown setting, %s", name)
}

const (
	publicCloud = iota
	governmentCloud
	chinaCloud
)

// subscriptions is what a case shows of the providers that do not name their subscription.
type subscriptions struct {
	// byBlock and byGroup hold those of the known instances of a block, and of a resource group's name.
	byBlock map[model.Address]set
	byGroup map[string]set
	// known holds those of all objects that such a provider placed; seen, all that Azure's answers mention.
	known, seen set
	cloud       int
}

type set []string

func (s set) with(member string) set {
	if member == "" || slices.Contains(s, member) {
		return s
	}
	return append(s, member)
}

// subscription goes from the most particular evidence to the most general. A
// wrong answer would make a 404 look like absence, so a conflict gives none.
func (s *subject) subscription() (string, error) {
	change := s.r.change(s.addr)
	if change == nil {
		change = &model.Change{}
	}
	if change.Subscription != "" {
		return change.Subscription, nil
	}
	known := s.r.settings()
	group, _ := s.argument("resource_group_name")
	for _, fit := range []set{known.byBlock[s.addr.Block()], s.dependencies(change, known), known.byGroup[group.Normal()]} {
		if len(fit) == 1 {
			return fit[0], nil
		}
	}
	if change.SubscriptionUnknown {
		return "", errors.New("its provider's subscription could not be evaluated")
	}
	given := strings.ToLower(s.r.c.Context.Subscription)
	if slices.Contains(known.known, given) {
		return given, nil
	}
	fit := slices.Clone(known.known).with(given)
	if len(fit) == 0 {
		fit = known.seen
	}
	switch len(fit) {
	case 0:
		return "", errors.New("nothing in the case says which subscription it is in")
	case 1:
		return fit[0], nil
	}
	return "", fmt.Errorf("its provider names no subscription, and %d fit: %s", len(fit), some(slices.Sorted(slices.Values(fit))))
}

// dependencies returns the subscriptions of the resource groups that a resource refers to and lies in.
func (s *subject) dependencies(change *model.Change, known *subscriptions) (fit set) {
	group, _ := s.argument("resource_group_name")
	for _, block := range change.DependsOn {
		if block.Type() == "azurerm_resource_group" {
			for _, id := range known.byBlock[block] {
				if slices.Contains(known.byGroup[group.Normal()], id) {
					fit = fit.with(id)
				}
			}
		}
	}
	return fit
}

func (r *Resolver) settings() *subscriptions {
	if r.subscriptions != nil {
		return r.subscriptions
	}
	known := &subscriptions{byBlock: map[model.Address]set{}, byGroup: map[string]set{}}
	r.subscriptions = known
	for _, state := range []*model.State{ownState(r.c, r.c.State), ownState(r.c, r.c.Errored)} {
		for _, obj := range state.Objects {
			known.add(obj.Address, obj.ID, r.change(obj.Address))
		}
	}
	for _, obj := range dataSources(r.c) {
		if obj.Address.Type() == "azurerm_client_config" {
			known.seen = known.seen.with(strings.ToLower(obj.Attrs.Get("subscription_id").Text()))
		}
		known.addGroup(obj.ID)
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
		if change.Action.Creates() {
			known.addLocation(change.After.Get("location").Normal())
		}
	}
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
		k.addGroup(id)
	}
	if change == nil || change.Subscription == "" && !change.SubscriptionUnknown {
		k.known = k.known.with(subscription)
	}
}

func (k *subscriptions) addGroup(id string) {
	if parsed, ok := Parse(id); ok && parsed.Group != "" {
		group := strings.ToLower(parsed.Group)
		k.byGroup[group] = k.byGroup[group].with(subscriptionOf(id))
	}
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
