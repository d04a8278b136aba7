package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"tftriage/internal/lab/standin/kql"
)

type graphRequest struct {
	Subscriptions []string
	Query         string
	Options       struct {
		SkipToken    string `json:"$skipToken"`
		Top          int    `json:"$top"`
		ResultFormat string
	}
}

func (l *Lab) graph(c *call) response {
	quota := l.bucket("graph:"+string(c.who), 3, 15)
	answer := failure(http.StatusTooManyRequests, "RateLimiting", "Client application has been throttled.").with("Retry-After", "1")
	if quota.Allow() || !l.conditions.Quotas {
		answer = l.query(c)
	}
	return answer.with("x-ms-user-quota-remaining", strconv.Itoa(int(quota.Tokens()))).with("x-ms-user-quota-resets-after", "00:00:05")
}

func (l *Lab) query(c *call) response {
	var request graphRequest
	if c.method != http.MethodPost || json.Unmarshal(c.body, &request) != nil {
		return failure(http.StatusBadRequest, "BadRequest", "The request is not valid.")
	}
	scopes := slices.DeleteFunc(subscriptions(), func(id string) bool {
		asked := len(request.Subscriptions) == 0 || slices.ContainsFunc(request.Subscriptions, func(s string) bool { return strings.EqualFold(s, id) })
		return !asked || l.denied(c.who, "/subscriptions/"+id)
	})
	if len(scopes) == 0 {
		return failure(http.StatusForbidden, "AccessDenied", "Access is denied to the requested resource. The user might not have enough permission.")
	}
	readable := func(id armID) bool { return slices.Contains(scopes, id.subscription) && !l.denied(c.who, id.text) }
	result, err := kql.Run(request.Query, func(name string) ([]kql.Row, bool) { return l.table(name, readable) })
	if err != nil {
		return response{status: http.StatusBadRequest, body: Object{"error": Object{
			"code": "BadRequest", "message": "Please provide below info when asking for support.",
			"details": []Object{{"code": "InvalidQuery", "message": err.Error()}},
		}}}
	}
	return l.graphPage(request, result)
}

func (l *Lab) graphPage(request graphRequest, result kql.Result) response {
	from, _ := strconv.Atoi(request.Options.SkipToken)
	from = min(max(from, 0), len(result.Rows))
	to := min(from+l.pageSize(min(cmp.Or(request.Options.Top, 100), 1000)), len(result.Rows))
	rows := append([]kql.Row{}, result.Rows[from:to]...)
	body := Object{"totalRecords": len(result.Rows), "count": len(rows), "data": rows, "facets": []any{}, "resultTruncated": "false"}
	if to < len(result.Rows) {
		// Only a result that has IDs and no limit can be continued.
		if _, hasID := rows[0]["id"]; hasID && !result.Limited {
			body["$skipToken"] = strconv.Itoa(to)
		} else {
			body["resultTruncated"] = "true"
		}
	}
	if strings.EqualFold(request.Options.ResultFormat, "table") {
		return failure(http.StatusBadRequest, "BadRequest", "The lab imitates only the objectArray format.")
	}
	return ok(body)
}

// tableOf names the table that holds a resource, or "" for the many children that none holds.
func (l *Lab) tableOf(id armID) string {
	switch {
	case id.is(groupType):
		return "resourcecontainers"
	case id.is(roleAssignmentType), id.is("Microsoft.Authorization/roleDefinitions"):
		return "authorizationresources"
	case id.tracked(), l.service(id).InGraph:
		return "resources"
	}
	return ""
}

func (l *Lab) table(name string, readable func(armID) bool) (rows []kql.Row, known bool) {
	horizon := l.now().Add(-l.conditions.GraphLag)
	switch name {
	case "resources", "resourcecontainers", "authorizationresources":
		bodies := l.bodiesAt(horizon)
		for _, key := range slices.Sorted(maps.Keys(bodies)) {
			if id := parseID(Text(bodies[key], "id")); l.tableOf(id) == name && readable(id) {
				rows = append(rows, resourceRow(id, bodies[key]))
			}
		}
	case "resourcechanges", "resourcecontainerchanges":
		of := strings.TrimSuffix(name, "changes") + "s"
		for i, change := range l.world.Changes {
			id := parseID(change.ID)
			if l.tableOf(id) == of && readable(id) && !change.At.After(horizon) && l.now().Sub(change.At) < 14*24*time.Hour {
				rows = append(rows, changeRow(id, l.published(change), i))
			}
		}
	case "healthresources", "policyresources", "dnsresources", "networkresources", "insightresources", "appserviceresources":
	default:
		return nil, false
	}
	return rows, true
}

// bodiesAt is the inventory as it was at a time: the present, with later changes undone.
func (l *Lab) bodiesAt(horizon time.Time) map[string]Object {
	bodies := map[string]Object{}
	for key, r := range l.world.Resources {
		if !r.Hidden {
			bodies[key] = l.view(r)
		}
	}
	for _, change := range slices.Backward(l.world.Changes) {
		switch key := strings.ToLower(change.ID); {
		case l.conditions.GraphLag == 0 || !change.At.After(horizon):
		case change.Before == nil:
			delete(bodies, key)
		default:
			bodies[key] = l.published(change).Before
		}
	}
	return bodies
}

// published is a change as Azure reports it: without the properties that are never returned.
func (l *Lab) published(change Change) Change {
	if service := l.service(parseID(change.ID)); len(service.WriteOnly) > 0 {
		change.Before, change.After = deepCopy(change.Before), deepCopy(change.After)
		service.hideWriteOnly(change.Before)
		service.hideWriteOnly(change.After)
	}
	return change
}

func resourceRow(id armID, body Object) kql.Row {
	row := kql.Row{
		"id": respell(id.text, 2*int(crc32.ChecksumIEEE([]byte(id.key()))%2)), "name": id.name, "type": strings.ToLower(id.loggedType()),
		"resourceGroup": strings.ToLower(id.group), "subscriptionId": id.subscription, "tenantId": Tenant,
	}
	for _, column := range []string{"location", "kind", "managedBy"} {
		row[column] = Text(body, column)
	}
	for _, column := range []string{"properties", "tags", "sku", "plan", "identity", "zones", "extendedLocation", "systemData"} {
		row[column] = body[column]
	}
	return row
}

func changeRow(id armID, change Change, n int) kql.Row {
	changes := Object{}
	if change.Kind == Updated {
		differences("", change.Before, change.After, changes)
	}
	changedByType, client, verb := "AppId", "Unknown", "write"
	if change.By.person() {
		changedByType, client = "User", "Azure Portal"
	}
	if change.Kind == Deleted {
		verb = "delete"
	}
	name := stableGUID(fmt.Sprint("change:", n))
	row := resourceRow(id, Object{"properties": Object{
		"targetResourceId": respell(change.ID, n), "targetResourceType": strings.ToLower(id.loggedType()),
		"changeType": string(change.Kind), "changes": changes,
		"changeAttributes": Object{
			"timestamp": timestamp(change.At), "correlationId": change.Correlation, "changesCount": len(changes),
			"changedBy": change.author(), "changedByType": changedByType, "clientType": client, "operation": id.action(verb),
		},
	}})
	row["id"], row["name"], row["type"] = change.ID+"/providers/Microsoft.Resources/changes/"+name, name, "microsoft.resources/changes"
	return row
}

func differences(prefix string, before, after, out Object) {
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	for _, name := range names {
		was, wasObject := before[name].(Object)
		is, isObject := after[name].(Object)
		switch {
		case wasObject || isObject:
			differences(prefix+name+".", was, is, out)
		case name != "etag" && !reflect.DeepEqual(before[name], after[name]):
			out[prefix+name] = Object{"previousValue": before[name], "newValue": after[name], "changeCategory": "User", "propertyChangeType": "Update"}
		}
	}
}
