package standin

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// read answers a GET to ARM.
func (l *Lab) read(c *call) response {
	id, key := parseID(c.path), strings.ToLower(c.path)
	collection, _ := splitLast(key)
	subscription := "/subscriptions/" + strings.ToLower(id.subscription)
	switch {
	case strings.HasSuffix(collection, "/locations/lab/operations"):
		return l.poll(c, id.name, ByOperation)
	case strings.HasSuffix(collection, "/locations/lab/operationresults"):
		return l.poll(c, id.name, ByLocation)
	case key == "/subscriptions":
		return ok(Object{"value": []Object{describeSubscription(Subscription), describeSubscription(SecondSubscription)}})
	case key == subscription:
		return ok(describeSubscription(id.subscription))
	case key == subscription+"/providers":
		return l.listProviders()
	case collection == subscription+"/providers":
		return ok(l.describeProvider(id.name))
	case strings.Contains(key, "/microsoft.authorization/roledefinitions") && l.world.get(key) == nil:
		return l.roleDefinitions(c)
	case strings.Contains(key, "/microsoft.keyvault/") && strings.Contains(key, "/deletedvaults"):
		return l.deletedVaults(c)
	case strings.HasSuffix(key, "/instanceview") && l.world.visible(collection) != nil:
		return ok(instanceView(l.world.get(collection)))
	case isCollection(key):
		return l.list(c)
	}
	if refusal := l.checkVersion(c, id); refusal.failed() {
		return refusal
	}
	if op := l.unreadable(c, id); op != nil {
		return op.pollFailure()
	}
	if c.fault.Kind == StaleRead {
		return l.readStale(id)
	}
	if r := l.world.visible(key); r != nil {
		return ok(l.view(r))
	}
	if implied := l.implied(id); implied != nil {
		return ok(l.view(&Resource{ID: id.text, Body: implied, Created: l.world.get(id.parent).Created}))
	}
	return l.notFound(id)
}

// readStale answers as if the object's last write had not happened yet.
func (l *Lab) readStale(id armID) response {
	for _, change := range slices.Backward(l.world.Changes) {
		if strings.EqualFold(change.ID, id.text) {
			if change.Before == nil {
				break
			}
			return ok(l.view(&Resource{ID: change.ID, Body: change.Before, Created: change.Made, Changed: change.Made}))
		}
	}
	return l.notFound(id)
}

func describeSubscription(id string) Object {
	return Object{"id": "/subscriptions/" + id, "subscriptionId": id, "tenantId": Tenant, "displayName": "lab-" + id[:4], "state": "Enabled"}
}

func (l *Lab) notFound(id armID) response {
	switch {
	case id.group != "" && l.world.visible(id.groupID()) == nil:
		return failure(http.StatusNotFound, "ResourceGroupNotFound", fmt.Sprintf("Resource group '%s' could not be found.", id.group))
	case id.is(roleAssignmentType):
		return failure(http.StatusNotFound, "RoleAssignmentNotFound", fmt.Sprintf("The role assignment '%s' is not found.", id.name))
	case id.tracked():
		return failure(http.StatusNotFound, "ResourceNotFound", fmt.Sprintf(
			"The Resource '%s/%s' under resource group '%s' was not found. For more details please go to https://aka.ms/ARMResourceNotFoundFix", id.kind, id.name, id.group))
	case !l.exists(id.parent):
		return failure(http.StatusNotFound, "ParentResourceNotFound", fmt.Sprintf(
			"Failed to perform the operation on resource(s) of type '%s', because the parent resource '%s' could not be found.", id.kind, id.parent))
	}
	return l.service(id).Envelope.around(failure(http.StatusNotFound, "NotFound", fmt.Sprintf("Resource %s not found.", id.text)))
}

// exists is true of a scope that can hold resources.
func (l *Lab) exists(scope string) bool {
	return strings.Count(scope, "/") <= 2 || l.world.visible(scope) != nil || l.implied(parseID(scope)) != nil
}

// view is a resource as a GET returns it: with its inline children and the references back to it.
func (l *Lab) view(r *Resource) Object {
	o, service := deepCopy(r.Body), l.service(parseID(r.ID))
	for _, name := range service.Inline {
		children := []any{}
		for _, child := range l.world.all(l.world.members.get(r.ID + "/" + name)) {
			children = append(children, l.view(child))
		}
		Set(o, "properties."+name, children)
	}
	for name, kind := range service.UsedBy {
		var users []any
		for _, user := range l.world.all(l.world.users.get(r.ID)) {
			if parseID(user.ID).is(kind) {
				users = append(users, Object{"id": user.ID})
			}
		}
		if users != nil {
			Set(o, "properties."+name, users)
		}
	}
	if service.SystemData {
		o["systemData"] = Object{
			"createdAt": timestamp(r.Created.At), "createdBy": r.Created.author(), "createdByType": r.Created.By.principalType(),
			"lastModifiedAt": timestamp(r.Changed.At), "lastModifiedBy": r.Changed.author(), "lastModifiedByType": r.Changed.By.principalType(),
		}
	}
	service.present(r, o)
	return o
}

// author is the caller as systemData names it: an application by its client ID.
func (s Stamp) author() string {
	if s.By.person() {
		return string(s.By)
	}
	return s.By.ClientID()
}

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.0000000Z") }

func (l *Lab) list(c *call) response {
	member := parseID(c.path + "/any")
	scope, last := splitLast(c.path)
	generic := strings.EqualFold(last, "resources")
	if generic {
		member.parent = scope
	}
	if !l.exists(member.parent) {
		return l.notFound(parseID(member.parent))
	}
	var found []*Resource
	switch {
	case generic:
		found = l.world.where(func(r *Resource) bool { return within(r.ID, scope) && parseID(r.ID).tracked() })
	case member.is(roleAssignmentType):
		found = l.roleAssignmentsAround(member.parent, c.query.Get("$filter"))
	case member.group == "" && !member.is(groupType):
		found = l.world.where(func(r *Resource) bool { return within(r.ID, member.parent) && parseID(r.ID).is(member.kind) })
	case slices.ContainsFunc(l.service(parseID(scope)).ListsAll, func(name string) bool { return strings.EqualFold(name, last) }):
		found = append(l.impliedUnder(scope), l.world.where(func(r *Resource) bool {
			// A private zone's links are children too, and no records.
			id := parseID(r.ID)
			return id.child && strings.EqualFold(id.parent, scope) && r.Body["location"] == nil
		})...)
	default:
		found = slices.DeleteFunc(l.impliedUnder(scope), func(r *Resource) bool { return !within(r.ID, c.path) })
		found = append(found, l.world.all(l.world.members.get(c.path))...)
	}
	found = slices.DeleteFunc(found, func(r *Resource) bool { return r.Hidden || l.denied(c.who, r.ID) })
	if !generic {
		return page(l, c, found, 100, l.view)
	}
	keep, understood := resourceFilter(c.query.Get("$filter"))
	if !understood {
		return failure(http.StatusBadRequest, "InvalidFilterInQueryString", "Invalid $filter specified in the query string.")
	}
	found = slices.DeleteFunc(found, func(r *Resource) bool { return !keep(parseID(r.ID)) })
	return page(l, c, found, 1000, func(r *Resource) Object { return summary(r, c.query.Get("$expand")) })
}

// resourceFilter reads the generic listing's comparisons of name and resourceType.
func resourceFilter(filter string) (keep func(armID) bool, understood bool) {
	var alternatives [][]clause
	for part := range strings.SplitSeq(filter, " or ") {
		clauses, valid := parseClauses(part)
		if !valid || slices.ContainsFunc(clauses, func(c clause) bool {
			return c.operator != "eq" || c.field != "name" && c.field != "resourcetype"
		}) {
			return nil, false
		}
		alternatives = append(alternatives, clauses)
	}
	return func(id armID) bool {
		fields := map[string]string{"name": id.name, "resourcetype": id.kind}
		return slices.ContainsFunc(alternatives, func(all []clause) bool {
			return !slices.ContainsFunc(all, func(c clause) bool { return !strings.EqualFold(fields[c.field], c.value) })
		})
	}, true
}

// summary is a resource in the generic listing, which has no properties.
func summary(r *Resource, expand string) Object {
	o := maps.Clone(r.Body)
	delete(o, "properties")
	for name, value := range map[string]string{
		"createdTime": timestamp(r.Created.At), "changedTime": timestamp(r.Changed.At),
		"provisioningState": Text(r.Body, provisioningState),
	} {
		if strings.Contains(expand, name) && value != "" {
			o[name] = value
		}
	}
	return o
}

// page answers with one page of items, and a nextLink while there are more.
func page[T any](l *Lab, c *call, items []T, size int, render func(T) Object) response {
	from, _ := strconv.Atoi(c.query.Get("$skipToken"))
	from = min(max(from, 0), len(items))
	to := min(from+l.pageSize(size), len(items))
	values := make([]Object, 0, to-from)
	for _, item := range items[from:to] {
		values = append(values, render(item))
	}
	body := Object{"value": values}
	if to < len(items) {
		next := maps.Clone(c.query)
		next.Set("$skipToken", strconv.Itoa(to))
		body["nextLink"] = l.URL() + (&url.URL{Path: c.path, RawQuery: next.Encode()}).String()
	}
	return ok(body)
}
