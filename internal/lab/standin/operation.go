package standin

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

const (
	inProgress = "InProgress"
	succeeded  = "Succeeded"
	failed     = "Failed"
)

// Polling is how a writer learns that an asynchronous operation has ended.
type Polling int

// The protocols.
const (
	ByOperation Polling = iota // the Azure-AsyncOperation header names a status to read
	ByLocation                 // the Location header names a URL that answers 202 until the end
	ByBody                     // the writer reads the object until its provisioningState is final
)

// operation is a write from its arrival to its end.
type operation struct {
	Stamp
	Name, ID, Method, Verb string
	Status                 string
	// Phase is the object's while the operation runs.
	Phase phase
	Due   time.Time
	// Held keeps it in progress, and PollFails keeps its writer from learning how it went.
	Held, PollFails, Fails bool
	// Long marks an operation that ends when a poll advances the clock.
	Long bool
	// ErrorStatus, Code and Message are those of the fault that it met.
	ErrorStatus   int
	Code, Message string
}

func (l *Lab) newOperation(c *call) *operation {
	kind := c.fault.Kind
	return &operation{
		Stamp: Stamp{By: c.who, At: l.now(), Correlation: c.correlation},
		Name:  uuid.NewString(), ID: c.path, Method: c.method, Verb: verbOf(c.method), Status: inProgress,
		Due:  l.now().Add(l.conditions.OperationTime),
		Held: kind == KeepRunning || kind == Abandon || kind == TimeOut, PollFails: kind == FailPoll || kind == Abandon, Fails: kind == EndFailed,
		ErrorStatus: c.fault.Status, Code: c.fault.Code, Message: c.fault.Message,
	}
}

// launch runs a write that has been stored, and gives its first answer.
func (l *Lab) launch(c *call, op *operation, status int) response {
	id := parseID(op.ID)
	service, r := l.service(id), l.world.get(op.ID)
	async := status == http.StatusAccepted || service.Async && op.Phase != phaseDeleting
	l.world.Operations = append(l.world.Operations, op)
	if l.conditions.LongOperations && op.Phase == phaseCreating && service.Takes > 0 {
		op.Long, op.Due = true, op.Due.Add(service.Takes)
	}
	if async || op.Held {
		service.setPhase(r.Body, op.Phase)
		l.world.running = append(l.world.running, op)
		l.log(op, "Accepted", status, nil)
	} else {
		l.end(op, status)
	}

	answer := response{status: status}
	switch {
	// A synchronous write has no poll that could fail in place of its answer.
	case c.fault.Kind == LoseReply, c.fault.Kind == TimeOut, !async && op.Held, !async && op.PollFails && op.Method == http.MethodDelete:
		return c.fault.lostReply()
	case !async && op.Fails:
		return response{status: http.StatusBadRequest, body: Object{"error": op.failure()}}
	case op.Method != http.MethodDelete && (status != http.StatusAccepted || service.Polling != ByLocation):
		body := l.view(r)
		if service.LooksDone && op.Phase == phaseUpdating {
			service.setPhase(body, phaseReady)
		}
		answer.body = body
	}
	if async {
		return l.pollAt(answer, op)
	}
	return answer
}

// pollAt adds to an answer where its operation can be polled.
func (l *Lab) pollAt(answer response, op *operation) response {
	id := parseID(op.ID)
	at := l.URL() + "/subscriptions/" + id.subscription + "/providers/" + id.namespace + "/locations/lab/"
	name := op.Name + "?api-version=" + stableVersion
	switch l.service(id).Polling {
	case ByOperation:
		answer = answer.with("Azure-AsyncOperation", at+"operations/"+name)
	case ByLocation:
		answer = answer.with("Location", at+"operationResults/"+name)
	}
	if op.Held || l.conditions.OperationTime > 0 {
		return answer.with("Retry-After", "1")
	}
	return answer.with("Retry-After", "0")
}

// settle ends every operation that is due, whether or not anyone polls it.
func (l *Lab) settle() {
	l.world.running = slices.DeleteFunc(l.world.running, func(op *operation) bool {
		if op.Held || l.now().Before(op.Due) {
			return false
		}
		op.At = op.Due
		l.end(op, 0)
		return true
	})
	l.deployByPolicy()
}

func (l *Lab) end(op *operation, status int) {
	op.Status = succeeded
	var problem any
	if op.Fails {
		op.Status = failed
		problem = Object{"status": failed, "error": Object{
			"code": "ResourceOperationFailure", "details": []any{op.failure()},
			"message": "The resource operation completed with terminal provisioning state 'Failed'.",
		}}
		status = 0
	}
	r, service := l.world.get(op.ID), l.service(parseID(op.ID))
	switch {
	case op.Phase == phaseDeleting && !op.Fails:
		l.destroy(op.Stamp, op.ID)
	case r == nil:
	case op.Fails && op.Phase == phaseCreating && service.FailedCreateVanishes:
		l.world.remove(op.ID)
		l.world.Changes = slices.DeleteFunc(l.world.Changes, func(c Change) bool { return c.Stamp == r.Created && c.ID == r.ID })
	case op.Fails:
		r.Hidden = false
		service.setPhase(r.Body, phaseFailed)
	default:
		r.Hidden = false
		service.setPhase(r.Body, phaseReady)
		if r.Stopped {
			service.setPhase(r.Body, phaseStopped)
		}
		l.scheduleDeployments(op)
	}
	l.log(op, op.Status, status, problem)
}

func (op *operation) failure() Object {
	return Object{"code": cmp.Or(op.Code, "InternalServerError"), "message": cmp.Or(op.Message, "An error occurred.")}
}

func (op *operation) pollFailure() response {
	return Fault{Status: op.ErrorStatus, Code: op.Code, Message: op.Message}.or(expiredToken())
}

// Finish lets the operations that are kept running end, and reports how many there were.
func (l *Lab) Finish() int {
	defer l.enter()()
	running := len(l.world.running)
	for _, op := range l.world.running {
		op.Held, op.Due = false, l.now()
	}
	l.settle()
	return running
}

func (l *Lab) poll(c *call, name string, protocol Polling) response {
	for _, op := range slices.Backward(l.world.Operations) {
		if op.Name != name {
			continue
		}
		if op.PollFails && op.By == c.who {
			return op.pollFailure()
		}
		if op.Long && !op.Held && op.Status == inProgress {
			l.world.Ahead += max(op.Due.Sub(l.now()), 0)
			l.settle()
		}
		switch {
		case protocol == ByLocation:
			return op.locationResult()
		case op.Status == failed:
			return ok(Object{"status": failed, "error": op.failure()})
		default:
			return ok(Object{"status": op.Status}).with("Retry-After", "1")
		}
	}
	return failure(http.StatusNotFound, "NotFound", "The operation was not found.")
}

func (op *operation) locationResult() response {
	switch op.Status {
	case inProgress:
		return response{status: http.StatusAccepted}.with("Retry-After", "1")
	case failed:
		return response{status: http.StatusBadRequest, body: Object{"status": failed, "error": op.failure()}}
	}
	return response{status: http.StatusOK}
}

// unreadable finds a write to id by the caller's own process whose outcome it must not learn.
func (l *Lab) unreadable(c *call, id armID) *operation {
	for _, op := range l.world.Operations {
		if op.PollFails && op.Correlation == c.correlation && strings.EqualFold(op.ID, id.text) {
			return op
		}
	}
	return nil
}
