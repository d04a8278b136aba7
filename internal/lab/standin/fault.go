package standin

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
)

// FaultKind is a way for a request to go wrong.
type FaultKind string

// Faults that strike before anything is stored. They suit reads and writes.
const (
	// Refuse answers 403 AuthorizationFailed, or the fault's own status, code and message.
	Refuse FaultKind = "refuse"
	// Throttle answers 429 with Retry-After.
	Throttle FaultKind = "throttle"
	// ServerError answers 503, or the fault's own status.
	ServerError FaultKind = "server-error"
	// Cut closes the connection with no answer.
	Cut FaultKind = "cut"
	// Stall never answers.
	Stall FaultKind = "stall"
	// ExpireToken answers 401, to this request and to every later one with the same token.
	ExpireToken FaultKind = "expire-token"
	// StaleRead answers a GET of an object as if its last write had not happened yet. It needs Reads.
	StaleRead FaultKind = "stale-read"
	// Watch changes nothing: it only calls Then.
	Watch FaultKind = "watch"
)

// Faults of writes to ARM.
const (
	// Policy refuses the write by a deny policy whose assignment is named Code.
	Policy FaultKind = "policy"
	// Conflict refuses the write as its service does while it is busy; most send 409 AnotherOperationInProgress.
	Conflict FaultKind = "conflict"
	// LoseReply commits the write, and a gateway answers with an error in its place.
	LoseReply FaultKind = "lose-reply"
	// FailPoll commits the write; the writer's polls and reads of it get 401.
	FailPoll FaultKind = "fail-poll"
	// Hang commits the write and never answers. With Then, this is where a process is killed.
	Hang FaultKind = "hang"
	// EndFailed accepts the write, which ends with provisioningState Failed.
	EndFailed FaultKind = "end-failed"
	// KeepRunning accepts the write, which stays in progress until Finish.
	KeepRunning FaultKind = "keep-running"
	// Abandon is KeepRunning and FailPoll at once: Terraform gives up while Azure goes on.
	Abandon FaultKind = "abandon"
	// TimeOut is KeepRunning with a 504 for an answer. The provider sends the write again, and meets its own operation.
	TimeOut FaultKind = "time-out"
)

// StateNotSaved refuses uploads to a blob with 403, while locking and unlocking still work.
const StateNotSaved FaultKind = "state-not-saved"

func (k FaultKind) silent() bool { return k == Cut || k == Stall || k == Hang }

// Fault makes the requests that it matches go wrong.
type Fault struct {
	Kind FaultKind
	// Reads aims the fault at reads; otherwise it strikes writes.
	Reads bool
	// API is the service struck. The default is APIResources, or APIBlob for StateNotSaved.
	API API
	// Match is the end of the path, in any case; Query is a part of the query string.
	Match, Query string
	// Type is the resource's type, for a resource whose name is generated.
	Type   string
	Method string
	Caller Identity
	// Skip lets that many matching requests through first. Times limits the strikes; 0 is no limit.
	Skip, Times int
	// Status, Code and Message replace the kind's own error.
	Status        int
	Code, Message string
	// Then is called at each strike, after any commit and before the answer. It may use the Lab.
	Then func()
}

type armedFault struct {
	Fault
	seen int
}

// Inject adds faults. The first that matches a request strikes it.
func (l *Lab) Inject(faults ...Fault) {
	defer l.enter()()
	for _, f := range faults {
		l.faults = append(l.faults, &armedFault{Fault: f})
	}
}

// Lift removes every fault and denial. Operations that are kept running go on until Finish.
func (l *Lab) Lift() {
	defer l.enter()()
	l.faults, l.denials = nil, nil
	for _, op := range l.world.Operations {
		op.PollFails = false
	}
}

func (l *Lab) faultFor(r Request) (struck Fault) {
	for _, f := range l.faults {
		if !f.matches(r) {
			continue
		}
		f.seen++
		if struck.Kind == "" && f.seen > f.Skip && (f.Times == 0 || f.seen <= f.Skip+f.Times) {
			struck = f.Fault
		}
	}
	return struck
}

func (f Fault) matches(r Request) bool {
	api := cmp.Or(f.API, APIResources)
	if f.Kind == StateNotSaved {
		if r.Method != http.MethodPut || strings.Contains(r.Query, "comp=") {
			return false
		}
		api = APIBlob
	}
	return r.API == api && r.IsWrite() != f.Reads &&
		(f.Method == "" || f.Method == r.Method) && (f.Caller == "" || f.Caller == r.Caller) &&
		(f.Type == "" || parseID(r.Path).is(f.Type)) &&
		strings.HasSuffix(strings.ToLower(r.Path), strings.ToLower(f.Match)) && strings.Contains(r.Query, f.Query)
}

// or gives the fault's own error where it has one, and otherwise the kind's.
func (f Fault) or(standard response) response {
	body, _ := standard.body.(Object)
	own := failure(cmp.Or(f.Status, standard.status), cmp.Or(f.Code, Text(body, "error.code")), cmp.Or(f.Message, Text(body, "error.message")))
	own.header = standard.header
	return own
}

// early is the answer of a fault that keeps the request from its service, and so from the Activity Log.
func (f Fault) early(c *call) response {
	switch f.Kind {
	case Refuse, StateNotSaved:
		if c.api != APIResources || verbOf(c.method) == "read" {
			return f.or(forbidden(c))
		}
	case Throttle:
		return f.or(throttled())
	case ExpireToken:
		return f.or(expiredToken())
	case ServerError, Cut, Stall:
		return f.or(failure(http.StatusServiceUnavailable, "ServiceUnavailable", "The service is unavailable now. Please retry the request later."))
	}
	return response{}
}

// refusal is the answer of a fault that turns a write away in a manner that the Activity Log shows.
func (f Fault) refusal(c *call, s Service) response {
	switch f.Kind {
	case Refuse:
		return f.or(forbidden(c))
	case Conflict:
		return s.busy(f)
	case Policy:
		return policyDenial(parseID(c.path), cmp.Or(f.Code, "allowed-resource-types"), cmp.Or(f.Message, "Allowed resource types"))
	}
	return response{}
}

// lostReply has a status that no client retries, so that the write is not repeated unseen, unless that is the fault.
func (f Fault) lostReply() response {
	status := 499
	if f.Kind == TimeOut {
		status = http.StatusGatewayTimeout
	}
	return f.or(failure(status, "GatewayTimeout", "The gateway did not receive a response from the resource provider within the specified time period."))
}

func policyDenial(id armID, name, title string) response {
	scope := "/subscriptions/" + id.subscription
	assignment := scope + "/providers/Microsoft.Authorization/policyAssignments/" + name
	definition := "/providers/Microsoft.Authorization/policyDefinitions/" + stableGUID("policy:"+name)
	identifiers := encode([]Object{{
		"policyAssignment": Object{"name": title, "id": assignment},
		"policyDefinition": Object{"name": title, "id": definition},
	}})
	return response{status: http.StatusForbidden, body: Object{"error": Object{
		"code": "RequestDisallowedByPolicy", "target": id.name,
		"message": fmt.Sprintf("Resource '%s' was disallowed by policy. Policy identifiers: '%s'.", id.name, identifiers),
		"additionalInfo": []any{Object{"type": "PolicyViolation", "info": Object{
			"policyDefinitionId": definition, "policyDefinitionDisplayName": title, "policyDefinitionEffect": "deny",
			"policyAssignmentId": assignment, "policyAssignmentName": name, "policyAssignmentDisplayName": title,
			"policyAssignmentScope": scope,
		}}},
	}}}
}
