package standin

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// The versions that every type is advertised with. The newest stable one has not reached the
// lab's region, so a client has to fall back, as it must in Azure.
const (
	previewVersion     = "2031-03-01-preview"
	unavailableVersion = "2031-01-01"
	stableVersion      = "2024-05-01"
)

var versionShape = regexp.MustCompile(`^\d{4}-\d\d-\d\d(-[a-zA-Z]+)?$`)

func (l *Lab) checkVersion(c *call, id armID) response {
	version := c.query.Get("api-version")
	if versionShape.MatchString(version) && version < unavailableVersion {
		return response{}
	}
	return failure(http.StatusBadRequest, "NoRegisteredProviderFound", fmt.Sprintf(
		"No registered resource provider found for location 'westeurope' and API version '%s' for type '%s'. The supported api-versions are '2022-09-01, %s'. The supported locations are 'westeurope, northeurope'.",
		version, strings.TrimPrefix(id.kind, id.namespace+"/"), stableVersion))
}

// topLevelTypes maps each known namespace to its types. Children are not advertised.
func (l *Lab) topLevelTypes() index {
	types := index{}
	add := func(kind string) {
		if namespace, name, _ := strings.Cut(kind, "/"); name != "" && !strings.Contains(name, "/") {
			types.set(strings.ToLower(namespace), name, true)
		}
	}
	for _, s := range l.services {
		add(s.Type)
	}
	for _, r := range l.world.Resources {
		add(Text(r.Body, "type"))
	}
	return types
}

func (l *Lab) describeProvider(namespace string) Object {
	return describeNamespace(l.topLevelTypes(), namespace)
}

func describeNamespace(known index, namespace string) Object {
	types := []Object{}
	for _, name := range known.get(namespace) {
		types = append(types, Object{
			"resourceType": name, "locations": []string{"West Europe", "North Europe"},
			"apiVersions": []string{previewVersion, unavailableVersion, stableVersion, "2022-09-01"},
		})
	}
	return Object{
		"id": "/subscriptions/" + Subscription + "/providers/" + namespace, "namespace": namespace,
		"registrationState": "Registered", "resourceTypes": types,
	}
}

func (l *Lab) listProviders() response {
	var providers []Object
	known := l.topLevelTypes()
	for _, namespace := range slices.Sorted(maps.Keys(known)) {
		providers = append(providers, describeNamespace(known, namespace))
	}
	return ok(Object{"value": providers})
}
