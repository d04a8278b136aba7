package resid

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tftriage/internal/model"
)

// setting returns a fact about the provider's configuration: the subscription, or a DNS suffix of the cloud.
func (s *subject) setting(name string) (string, error) {
	if name == "subscription" {
		id, _, err := s.subscription()
		return id, err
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

// subscription returns the resource's subscription, trying the most specific evidence first. A wrong answer would make a 404
// look like absence. So conflicting evidence gives an error, and an answer that does not come from the run is marked as
// guessed.
func (s *subject) subscription() (id string, guessed bool, err error) {
	change := cmp.Or(s.r.change(s.addr), &model.Change{})
	if change.Subscription != "" {
		return change.Subscription, false, nil
	}
	known := s.r.settings()
	group, _ := s.argument("resource_group_name")
	for _, fit := range []set{known.byBlock[s.addr.Block()], s.dependencies(change, known), known.withGroup(group, change)} {
		if len(fit) == 1 {
			return fit[0], false, nil
		}
	}
	if change.SubscriptionUnknown {
		return "", false, errors.New("its provider's subscription_id could not be evaluated, and no log shows where the run wrote it")
	}
	return known.ofDefaultProvider(&s.r.c.Context)
}

func (k *subscriptions) ofDefaultProvider(run *model.Context) (id string, guessed bool, err error) {
	given := strings.ToLower(run.Subscription)
	fit := k.known
	switch {
	case slices.Contains(fit, given):
		return given, false, nil
	case given != "" && !run.SubscriptionGuessed():
		fit = slices.Clone(fit).with(given)
	case len(fit) > 0:
	case len(k.reported) == 1:
		fit = k.reported
	case given != "":
		return given, true, nil
	default:
		// Use the subscription that Azure's answers mention. A person who exported them chose it on purpose. If tftriage
		// collected them, it is only a guess.
		fit, guessed = k.seen, k.collected
	}
	switch len(fit) {
	case 0:
		return "", false, errors.New("nothing in the case says which subscription it is in")
	case 1:
		return fit[0], guessed, nil
	}
	return "", false, fmt.Errorf("its provider names no subscription, and %d fit: %s", len(fit), some(slices.Sorted(slices.Values(fit))))
}

// subscriptionGuessed reports whether a derived ID lies in a subscription that is only a guess. That
// holds too for a child, whose ID comes from its parent's.
func (s *subject) subscriptionGuessed(t Target) bool {
	subscription := subscriptionOf(cmp.Or(t.AzureID, t.ListPath))
	if subscription == "" {
		return false
	}
	if placedByProvider(s.addr.Type()) {
		id, guessed, _ := s.subscription()
		return guessed && strings.EqualFold(id, subscription) && !s.givesOwnID(subscription)
	}
	for _, link := range s.r.change(s.addr).Links {
		for _, part := range link {
			if part.From != "" && !part.From.IsData() && s.r.Planned(part.From).SubscriptionGuessed {
				return true
			}
		}
	}
	return false
}

// givesOwnID reports whether an argument that the ID is made from already holds the subscription.
func (s *subject) givesOwnID(subscription string) bool {
	after := s.r.change(s.addr).After
	return slices.ContainsFunc(s.row.Arguments(), func(path string) bool { return subscriptionOf(after.At(path).Text()) == subscription })
}

// dependencies returns the subscriptions of the resource groups that a resource refers to and lies in.
func (s *subject) dependencies(change *model.Change, known *subscriptions) (fit set) {
	group, _ := s.argument("resource_group_name")
	for _, block := range change.DependsOn {
		if block.Type() == "azurerm_resource_group" {
			for _, id := range known.byBlock[block] {
				if slices.Contains(known.withGroup(group, change), id) {
					fit = fit.with(id)
				}
			}
		}
	}
	return fit
}
