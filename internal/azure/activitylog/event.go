package activitylog

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/azure/export"
	"tftriage/internal/model"
)

// event returns the row as an event, without its time.
func (r *row) event() model.Event {
	e := model.Event{
		ResourceID:    r.resourceID(),
		Operation:     r.operation(),
		Status:        Status(r.text(fStatus)),
		SubStatus:     r.text(fSubStatus),
		CorrelationID: r.text(fCorrelation),
		Caller:        cmp.Or(r.text(fCaller), r[fIdentity].Text()),
		ObjectID:      r.text(fObjectID),
		AppID:         r.text(fAppID),
	}
	// Diagnostic settings join the two, as in "Succeeded.Created".
	if status, sub, ok := strings.Cut(e.SubStatus, "."); ok && Status(status) != "" {
		e.Status, e.SubStatus = cmp.Or(e.Status, Status(status)), sub
	}
	e.Verb = verb(e.Operation, r.text(fCategory))
	addClaims(&e, bag(cmp.Or(r[fClaims], member(r[fIdentity], "claims"))))
	r.addProperties(&e)
	return e
}

func (r *row) resourceID() string {
	name := r.text(fResource)
	if export.IsResourceID(name) {
		return name
	}
	if id := r.text(fEventID); export.IsResourceID(id) {
		lower := strings.ToLower(id)
		if i := strings.LastIndex(lower, "/events/"); i > 0 && len(lower) == len(id) && strings.Contains(lower[i:], "/ticks/") {
			return id[:i]
		}
		return id
	}
	// A table may give a top-level resource in four columns.
	subscription, group, kind := r.text(fSubscription), r.text(fGroup), r.text(fType)
	if len(subscription) == 36 && group != "" && strings.Count(kind, "/") == 1 && name != "" && !strings.Contains(name, "/") {
		return "/subscriptions/" + subscription + "/resourceGroups/" + group + "/providers/" + kind + "/" + name
	}
	return ""
}

// operation prefers the operation's real name to a display name.
func (r *row) operation() string {
	name := r.text(fOperation)
	if isOperation(name) {
		return name
	}
	authorization := export.Unquoted(cmp.Or(r[fAuthorization], member(r[fIdentity], "authorization")))
	// A policy's event carries the authorization of the write that it judged.
	if action := member(authorization, "action").Text(); action != "" && verb(name, r.text(fCategory)) != model.VerbPolicy {
		return action
	}
	return name
}

func isOperation(name string) bool {
	return strings.Contains(name, "/") && !strings.Contains(name, " ")
}

func verb(operation, category string) model.Verb {
	name := strings.ToLower(operation)
	if strings.EqualFold(category, "policy") || strings.HasPrefix(name, "microsoft.authorization/policies/") ||
		strings.Contains(name, "' policy action") {
		return model.VerbPolicy
	}
	if isOperation(name) {
		switch name[strings.LastIndex(name, "/")+1:] {
		case "write":
			return model.VerbWrite
		case "delete":
			return model.VerbDelete
		}
		return model.VerbAction
	}
	first, _, _ := strings.Cut(strings.ReplaceAll(name, "/", " "), " ")
	is := func(words string) bool { return slices.Contains(strings.Fields(words), strings.TrimSuffix(first, "s")) }
	switch {
	case is("create update write put add set"):
		return model.VerbWrite
	case is("delete remove"):
		return model.VerbDelete
	case is("list get read return start stop restart deallocate power regenerate validate register join run check health"):
		return model.VerbAction
	}
	return ""
}

// Status reads the word for a status in any of the Activity Log's vocabularies, or returns "".
func Status(word string) model.EventStatus {
	switch strings.ToLower(word) {
	case "started", "start":
		return model.EventStarted
	case "accepted", "accept", "in progress", "inprogress", "running":
		return model.EventAccepted
	case "succeeded", "success":
		return model.EventSucceeded
	case "failed", "failure", "canceled", "cancelled":
		return model.EventFailed
	}
	return ""
}

func addClaims(e *model.Event, claims model.Value) {
	var signIn string
	for key, claim := range claims.Members {
		switch key[strings.LastIndex(key, "/")+1:] {
		case "objectidentifier", "oid":
			e.ObjectID = claim.Text()
		case "appid":
			e.AppID = claim.Text()
		case "upn":
			signIn = claim.Text()
		case "emailaddress":
			signIn = cmp.Or(signIn, claim.Text())
		case "xms_mirid":
			e.ByPolicy = strings.Contains(strings.ToLower(claim.Text()), "/microsoft.authorization/policyassignments/")
		}
	}
	e.Caller = cmp.Or(e.Caller, strings.TrimSpace(signIn), e.ObjectID)
	e.ByPolicy = e.ByPolicy || strings.HasPrefix(e.Caller, "Microsoft Azure Policy")
	if !claims.IsEmpty() {
		e.Private = append(e.Private, claims)
	}
}

func (r *row) addProperties(e *model.Event) {
	message := r[fMessage]
	for key, value := range bag(r[fProperties]).Members {
		switch {
		case strings.EqualFold(key, "statusMessage"):
			message = value
		case strings.EqualFold(key, "requestBody"), strings.EqualFold(key, "responseBody"):
			e.Private = append(e.Private, export.Unquoted(value))
		}
	}
	if e.Status == model.EventFailed || e.Status == "" {
		e.ErrorCode, e.ErrorMessage = failure(export.Unquoted(message))
		e.ErrorCode = cmp.Or(e.ErrorCode, r.text(fErrorCode))
	}
}

// failure returns an error's code and message. It looks inside wrappers such as DeploymentFailed, which say only that
// something failed.
func failure(body model.Value) (code, message string) {
	if !body.IsObject() {
		return "", body.Text()
	}
	if inner := member(body, "error"); inner.IsObject() {
		return failure(inner)
	}
	code, message = member(body, "code").Text(), member(body, "message").Text()
	if code == "ResourceOperationFailure" || code == "ResourceDeploymentFailure" || code == "DeploymentFailed" {
		if innerCode, innerMessage := failure(member(body, "details").Get("0")); innerCode != "" {
			return innerCode, innerMessage
		}
	}
	return code, message
}
