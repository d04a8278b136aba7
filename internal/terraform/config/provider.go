package config

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// subscription returns the subscription_id of the resource's provider configuration.
func (at site) subscription() (id string, unknown bool) {
	provider, _, _ := strings.Cut(at.name, "_")
	if e := at.blocks[at.name].attribute("provider"); e != nil {
		provider = keyword(e)
	}
	v := at.subscriptionOf(provider)
	if v.IsNull() {
		return "", false
	}
	id, ok := usableKey(v)
	if !ok {
		return "", true
	}
	return id, false
}

// subscriptionOf follows a name such as azurerm.hub up through the module calls.
func (s *scope) subscriptionOf(provider string) cty.Value {
	return s.cached("subscription "+provider, func() cty.Value {
		// OpenTofu's provider instances are picked by a key, which this does not follow.
		if provider == "" || strings.Count(provider, ".") > 1 {
			return cty.DynamicVal
		}
		own := s.blocks["provider."+provider]
		if e := own.attribute("subscription_id"); e != nil {
			return s.eval(e)
		}
		if s.parent == nil || configures(own) {
			return cty.NullVal(cty.String)
		}
		if e := s.call.attribute("providers"); e != nil {
			pairs, _ := hcl.ExprMap(e)
			for _, pair := range pairs {
				if keyword(pair.Key) == provider {
					return s.caller.subscriptionOf(keyword(pair.Value))
				}
			}
		}
		return s.caller.subscriptionOf(provider)
	})
}

// configures reports whether a provider block has settings. Older modules use an empty block only to ask for a provider.
func configures(provider block) bool { return len(provider.nested("features")) > 0 }
