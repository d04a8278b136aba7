package standin

import (
	"slices"
	"strings"
)

const (
	groupType          = "Microsoft.Resources/resourceGroups"
	roleAssignmentType = "Microsoft.Authorization/roleAssignments"
)

// GroupID is the ID of a resource group in Subscription.
func GroupID(name string) string {
	return "/subscriptions/" + Subscription + "/resourceGroups/" + name
}

// armID is an ARM path taken apart. The stand-in has its own parser so that it cannot share a
// mistake with the product.
type armID struct {
	text                string
	subscription, group string
	namespace, kind     string
	name                string
	// parent is the resource above a child, or the scope of any other.
	parent string
	child  bool
}

func parseID(text string) armID {
	parts := strings.Split(strings.Trim(text, "/"), "/")
	id := armID{text: text, name: parts[len(parts)-1], namespace: "Microsoft.Resources", kind: groupType}
	if len(parts) > 1 && strings.EqualFold(parts[0], "subscriptions") {
		id.subscription = parts[1]
	}
	if len(parts) > 3 && strings.EqualFold(parts[2], "resourceGroups") {
		id.group = parts[3]
	}
	id.parent = "/subscriptions/" + id.subscription
	for i := 0; i+1 < len(parts); i += 2 {
		if !strings.EqualFold(parts[i], "providers") {
			continue
		}
		id.namespace, id.kind = parts[i+1], parts[i+1]
		for j := i + 2; j < len(parts); j += 2 {
			id.kind += "/" + parts[j]
		}
		id.child = len(parts) > i+4
		id.parent = "/" + strings.Join(parts[:i], "/")
	}
	if id.child {
		id.parent = "/" + strings.Join(parts[:len(parts)-2], "/")
	}
	return id
}

func (id armID) key() string { return strings.ToLower(id.text) }

func (id armID) is(kind string) bool { return strings.EqualFold(id.kind, kind) }

func (id armID) groupID() string {
	return "/subscriptions/" + id.subscription + "/resourceGroups/" + id.group
}

// tracked is true of a top-level resource in a group, as opposed to a child or an extension.
func (id armID) tracked() bool {
	return !id.child && id.group != "" && strings.EqualFold(id.parent, id.groupID()) &&
		!strings.EqualFold(id.namespace, "Microsoft.Authorization")
}

// action is the name of an operation on the resource, as roles and the Activity Log spell it.
func (id armID) action(verb string) string { return id.loggedType() + "/" + verb }

func (id armID) loggedType() string {
	if id.is(groupType) {
		return "Microsoft.Resources/subscriptions/resourceGroups"
	}
	return id.kind
}

// isCollection is true of a path that lists resources, or names an action on one.
func isCollection(path string) bool { return strings.Count(path, "/")%2 == 1 }

func splitLast(path string) (before, last string) {
	at := strings.LastIndex(path, "/")
	return path[:max(at, 0)], path[at+1:]
}

// within reports whether id is scope or lies under it.
func within(id, scope string) bool {
	return len(id) >= len(scope) && strings.EqualFold(id[:len(scope)], scope) &&
		(len(id) == len(scope) || id[len(scope)] == '/')
}

func subscriptions() []string { return []string{Subscription, SecondSubscription} }

func knownSubscription(id string) bool { return slices.Contains(subscriptions(), strings.ToLower(id)) }

// respell gives an ID in one of the casings in which Azure's indexes return it.
func respell(text string, variant int) string {
	id := parseID(text)
	if id.group == "" {
		return text
	}
	head, tail := "/subscriptions/"+id.subscription, text[len(id.groupID()):]
	switch variant % 3 {
	case 1:
		return head + "/resourcegroups/" + id.group + tail
	case 2:
		return head + "/resourceGroups/" + strings.ToUpper(id.group) + tail
	}
	return text
}

// TypeOf is the resource type of an ID, such as Microsoft.Network/virtualNetworks/subnets.
func TypeOf(id string) string { return parseID(id).kind }
