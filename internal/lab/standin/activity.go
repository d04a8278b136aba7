package standin

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// event is one entry of the Activity Log.
type event struct {
	Stamp
	EventID, OperationID string
	ID, Method, Verb     string
	Status               string
	// HTTPStatus is 0 where the event stands for no response.
	HTTPStatus int
	// Problem is the error, and Policies the policies that refused the write; both are JSON.
	Problem, Policies string
	// Spelling picks the casing of the resource's ID.
	Spelling int
}

func (l *Lab) log(op *operation, status string, httpStatus int, problem any) {
	e := event{
		Stamp: op.Stamp, EventID: uuid.NewString(), OperationID: op.Name, ID: op.ID, Method: op.Method, Verb: op.Verb,
		Status: status, HTTPStatus: httpStatus, Spelling: len(l.world.Events),
	}
	if l.service(parseID(op.ID)).Nameless {
		e.ID, _ = splitLast(op.ID)
	}
	if status != "Started" {
		// Events of one operation never share a time, so that their order survives sorting.
		op.At = op.At.Add(20 * time.Microsecond)
		op.Due = later(op.Due, op.At)
		e.At = op.At
	}
	if body, isError := problem.(Object); isError {
		e.Problem = string(encode(body))
		for _, violation := range Items(body, "error.additionalInfo") {
			denial := e
			denial.EventID, denial.Policies = uuid.NewString(), string(encode([]any{violation["info"]}))
			l.world.Events = append(l.world.Events, denial)
		}
	}
	l.world.Events = append(l.world.Events, e)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func localised(value string) Object { return Object{"value": value, "localizedValue": value} }

func (e event) render() Object {
	id, spelled := parseID(e.ID), respell(e.ID, e.Spelling)
	action, category := id.action(e.Verb), "Administrative"
	operation, details := action, Object{"entity": spelled}
	if e.Policies != "" {
		operation, category = "Microsoft.Authorization/policies/deny/action", "Policy"
		details["policies"], details["isComplianceCheck"] = e.Policies, "False"
	}
	details["eventCategory"], details["message"] = category, operation
	o := Object{
		"id":          fmt.Sprintf("%s/events/%s/ticks/%d", spelled, e.EventID, e.At.UnixNano()/100+621355968000000000),
		"eventDataId": e.EventID, "correlationId": e.Correlation, "operationId": e.OperationID,
		"eventTimestamp": timestamp(e.At), "submissionTimestamp": timestamp(e.At),
		"resourceId": spelled, "resourceGroupName": parseID(spelled).group, "subscriptionId": id.subscription, "tenantId": Tenant,
		"resourceType": localised(id.loggedType()), "resourceProviderName": localised(id.namespace),
		"operationName": localised(operation), "category": localised(category), "eventName": localised("EndRequest"),
		"status": localised(e.Status), "subStatus": localised(""), "level": "Informational", "channels": "Operation",
		"authorization": Object{"action": action, "scope": e.ID}, "caller": e.By.Caller(), "claims": e.By.loggedClaims(),
		"properties": details,
	}
	switch {
	case e.Status == "Started":
		o["eventName"] = localised("BeginRequest")
		o["httpRequest"] = Object{"method": e.Method, "clientIpAddress": "198.51.100.7", "clientRequestId": e.OperationID}
	case e.HTTPStatus != 0:
		text := http.StatusText(e.HTTPStatus)
		details["statusCode"] = strings.ReplaceAll(text, " ", "")
		o["subStatus"] = Object{"value": details["statusCode"], "localizedValue": fmt.Sprintf("%s (HTTP Status Code: %d)", text, e.HTTPStatus)}
	case e.Spelling%4 == 0:
		// The end of an asynchronous operation does not always name its caller.
		delete(o, "caller")
	}
	if e.Problem != "" {
		o["level"], details["statusMessage"] = "Error", e.Problem
	}
	return o
}

func (who Identity) loggedClaims() Object {
	claims := Object{
		"appid": who.appID(), "idtyp": "app",
		"http://schemas.microsoft.com/identity/claims/objectidentifier": who.ObjectID(),
		"http://schemas.microsoft.com/identity/claims/tenantid":         Tenant,
	}
	if who.person() {
		claims["idtyp"], claims["http://schemas.xmlsoap.org/ws/2005/05/identity/claims/upn"] = "user", string(who)
	}
	if who == PolicyIdentity {
		claims["xms_mirid"] = "/subscriptions/" + Subscription + "/providers/Microsoft.Authorization/policyAssignments/lab"
	}
	return claims
}

// Events returns the Activity Log since a time in its REST shape, newest first, whatever the lag.
func (l *Lab) Events(since time.Time) []Object {
	defer l.enter()()
	events := []Object{}
	for _, e := range l.newestFirst(func(e event) bool { return !e.At.Before(since) }) {
		events = append(events, e.render())
	}
	return events
}

func (l *Lab) newestFirst(keep func(event) bool) []event {
	var events []event
	for _, e := range l.world.Events {
		if keep(e) {
			events = append(events, e)
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return b.At.Compare(a.At) })
	return events
}

// clause is one comparison of an OData filter. Its field is in lower case.
type clause struct{ field, operator, value string }

var clauseShape = regexp.MustCompile(`^(\w+) (eq|ge|le) '((?:[^']|'')*)'(?: and |$)`)

// parseClauses reads comparisons joined by "and", and nothing else.
func parseClauses(filter string) (clauses []clause, valid bool) {
	for rest := strings.TrimSpace(filter); rest != ""; {
		m := clauseShape.FindStringSubmatch(rest)
		if m == nil {
			return nil, false
		}
		clauses = append(clauses, clause{strings.ToLower(m[1]), m[2], strings.ReplaceAll(m[3], "''", "'")})
		rest = rest[len(m[0]):]
	}
	return clauses, true
}

// logFilter is all that the Activity Log accepts: a time range and at most one other condition.
type logFilter struct {
	from, to time.Time
	only     clause
}

func parseLogFilter(text string, now time.Time) (f logFilter, valid bool) {
	clauses, valid := parseClauses(text)
	f.to = now.Add(time.Second)
	for _, c := range clauses {
		var err error
		switch c.field + " " + c.operator {
		case "eventtimestamp ge":
			f.from, err = time.Parse(time.RFC3339, c.value)
		case "eventtimestamp le":
			f.to, err = time.Parse(time.RFC3339, c.value)
		case "resourcegroupname eq", "resourceuri eq", "resourceprovider eq", "correlationid eq":
			valid = valid && f.only.field == ""
			f.only = c
		default:
			valid = false
		}
		valid = valid && err == nil
	}
	return f, valid && !f.from.IsZero()
}

func (f logFilter) keeps(e event) bool {
	if e.At.Before(f.from) || e.At.After(f.to) {
		return false
	}
	switch f.only.field {
	case "resourcegroupname":
		return strings.EqualFold(parseID(e.ID).group, f.only.value)
	case "resourceuri":
		return within(e.ID, f.only.value)
	case "resourceprovider":
		return strings.EqualFold(parseID(e.ID).namespace, f.only.value)
	case "correlationid":
		return strings.EqualFold(e.Correlation, f.only.value)
	}
	return true
}

func (l *Lab) activityLog(c *call) response {
	// This API spells its errors with capitals, and without the usual wrapper.
	reject := func(message string) response {
		return response{status: http.StatusBadRequest, body: Object{"Code": "BadRequest", "Message": message}}
	}
	filter, valid := parseLogFilter(c.query.Get("$filter"), l.now())
	switch {
	case !valid:
		return reject("The $filter is not valid: it takes a range of eventTimestamp and at most one of resourceGroupName, resourceUri, resourceProvider and correlationId.")
	case l.now().Sub(filter.from) > 90*24*time.Hour:
		return reject("The start time cannot be more than 90 days in the past.")
	case managementGroupOf(c.path) != "" && c.query.Get("api-version") != "2017-03-01-preview":
		return reject("This API version does not serve management groups.")
	case c.query.Has("$select"):
		return reject("The lab does not imitate $select, which cannot return caller or category.")
	}
	scope, horizon := cmp.Or(managementGroupOf(c.path), "/subscriptions/"+parseID(c.path).subscription), l.now().Add(-l.conditions.LogLag)
	events := l.newestFirst(func(e event) bool {
		return within(e.ID, scope) && filter.keeps(e) && (l.conditions.LogLag == 0 || e.At.Before(horizon))
	})
	return page(l, c, events, 200, event.render)
}

// PutAll creates resources with one body under one correlation ID, as one provider process does.
func (l *Lab) PutAll(who Identity, correlation, body string, ids ...string) error {
	defer l.enter()()
	for _, id := range ids {
		c := directCall(who, http.MethodPut, id, body)
		c.correlation = correlation
		if err := l.write(c).err(); err != nil {
			return err
		}
	}
	return nil
}
