package armread

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"tftriage/internal/base/lazy"
)

const (
	// ResourcesVersion is the API version of groups, providers and generic listings.
	ResourcesVersion = "2021-04-01"
	versionTries     = 4
	// trialPatience keeps one object that does not answer from holding up its whole type.
	trialPatience = 3 * time.Second
)

// versions returns the API versions to try for a path, best first. There is always at least one. A reader of only one resource
// group cannot list a provider's versions, but Azure's refusal of a wrong version then lists the right ones.
func (c *Client) versions(ctx context.Context, path, preferred string) []string {
	if preferred != "" {
		return []string{preferred}
	}
	namespace, resourceType := typeOf(path)
	if version := fixedVersion(namespace, resourceType); version != "" {
		return []string{version}
	}
	types := c.namespace(ctx, subscriptionOf(path), namespace)
	// Many children are not listed, and share their parent's versions.
	for len(resourceType) > 0 {
		if versions := types[strings.Join(resourceType, "/")]; len(versions) > 0 {
			return versions
		}
		resourceType = resourceType[:len(resourceType)-1]
	}
	return []string{ResourcesVersion}
}

// trial is the first request for a type. Other requests wait to learn which API version worked for it, since a provider can
// list a version that a region does not serve yet.
type trial struct {
	done     chan struct{}
	deadline time.Time
	version  string
}

func (c *Client) trial(path, version string) (t *trial, first bool) {
	namespace, resourceType := typeOf(path)
	key := namespace + "/" + strings.Join(resourceType, "/") + "@" + version
	c.mu.Lock()
	defer c.mu.Unlock()
	if first = c.trials[key] == nil; first {
		c.trials[key] = &trial{done: make(chan struct{}), deadline: time.Now().Add(trialPatience)}
	}
	return c.trials[key], first
}

func (t *trial) end(versions []string) {
	if len(versions) > 0 {
		t.version = versions[0]
	}
	close(t.done)
}

func (t *trial) wait() string {
	select {
	case <-t.done:
	case <-time.After(time.Until(t.deadline)):
	}
	select {
	case <-t.done:
		return t.version
	default:
		return ""
	}
}

// fixedVersion spares the look-up for types that are read at any scope.
func fixedVersion(namespace string, resourceType []string) string {
	if len(resourceType) == 0 {
		return ResourcesVersion
	}
	switch namespace + "/" + resourceType[0] {
	case "microsoft.authorization/roleassignments", "microsoft.authorization/roledefinitions":
		return "2022-04-01"
	case "microsoft.management/managementgroups":
		return managementVersion
	case "microsoft.insights/diagnosticsettings":
		return "2021-05-01-preview"
	}
	return ""
}

// typeOf returns the lower-case type of an object's or a collection's path.
func typeOf(path string) (namespace string, resourceType []string) {
	path, _, _ = strings.Cut(strings.ToLower(path), "?")
	segments := strings.Split(strings.Trim(path, "/"), "/")
	for i := 0; i < len(segments); i += 2 {
		if segments[i] == "providers" && i+1 < len(segments) {
			namespace, resourceType = segments[i+1], nil
		} else if namespace != "" {
			resourceType = append(resourceType, segments[i])
		}
	}
	return namespace, resourceType
}

// namespace returns a provider's versions by type, asking once.
func (c *Client) namespace(ctx context.Context, subscription, namespace string) map[string][]string {
	path := "/providers/" + namespace
	if subscription != "" {
		path = "/subscriptions/" + subscription + path
	}
	c.mu.Lock()
	lookup := c.namespaces[path]
	if lookup == nil {
		lookup = sync.OnceValue(func() map[string][]string {
			body, _ := c.send(ctx, c.url(path, ResourcesVersion)) // if this fails, Get learns the versions from Azure's refusal
			types := map[string][]string{}
			for _, entry := range body.Get("resourceTypes").Members {
				types[strings.ToLower(entry.Get("resourceType").Text())] = versionsIn(string(entry.Get("apiVersions")))
			}
			return types
		})
		c.namespaces[path] = lookup
	}
	c.mu.Unlock()
	return lookup()
}

var versionPattern = lazy.Regexp(`\b\d{4}-\d\d-\d\d(-[A-Za-z]+)?\b`)

// versionsIn returns the versions in a text: stable ones before previews, newest first.
func versionsIn(text string) []string {
	versions := versionPattern().FindAllString(text, -1)
	preview := func(v string) int { return strings.Count(v, "-") }
	slices.SortFunc(versions, func(a, b string) int { return cmp.Or(preview(a)-preview(b), strings.Compare(b, a)) })
	return versions
}

func untried(versions []string, tried map[string]bool) []string {
	return slices.DeleteFunc(versions, func(v string) bool { return tried[v] })
}

func (e *Error) wrongVersion() bool {
	code := strings.ToLower(e.Code)
	return code == "noregisteredproviderfound" || strings.Contains(code, "apiversion") ||
		code == "invalidresourcetype" && len(versionsIn(e.message)) > 1
}
