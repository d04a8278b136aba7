package standin

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// Envelope is the shape of the errors that a service makes itself. Those of Resource Manager keep the usual one.
type Envelope int

// The envelopes.
const (
	Wrapped         Envelope = iota // {"error":{"code","message"}}
	Bare                            // {"code","message"}
	BareCapitals                    // {"Code","Message"}
	WrappedCapitals                 // {"Error":{"Code","Message"}}
	StatusDigits                    // {"error":{"code":"404","message"}}
	BareNumber                      // {"Code":404000,"HttpStatusCode","Message"}
)

func (e Envelope) around(r response) response {
	body, _ := r.body.(Object)
	code, message := Text(body, "error.code"), Text(body, "error.message")
	switch e {
	case Bare:
		r.body = Object{"code": code, "message": message}
	case BareCapitals:
		r.body = Object{"Code": code, "Message": message}
	case WrappedCapitals:
		r.body = Object{"Error": Object{"Code": code, "Message": message}}
	case StatusDigits:
		r.body = Object{"error": Object{"code": strconv.Itoa(r.status), "message": message}}
	case BareNumber:
		r.body = Object{"Code": r.status * 1000, "HttpStatusCode": strings.ReplaceAll(http.StatusText(r.status), " ", ""), "Message": message}
	}
	return r
}

// busy is how the service refuses a write while another operation runs, unless the fault has an error of its own.
func (s Service) busy(f Fault) response {
	standard := failure(http.StatusConflict, "AnotherOperationInProgress", "Another operation on this or dependent resource is in progress.")
	return s.Envelope.around(f.or(s.Busy.or(standard)))
}

// runningObstacle refuses a write that meets an operation which is kept running.
func (l *Lab) runningObstacle(id armID) response {
	for _, op := range l.world.running {
		switch {
		case (op.Held || op.Long) && strings.EqualFold(op.ID, id.text):
			return l.service(id).busy(Fault{})
		case op.Held && op.Method == http.MethodDelete && strings.EqualFold(op.ID, id.groupID()):
			return failure(http.StatusConflict, "ResourceGroupBeingDeleted",
				fmt.Sprintf("The resource group '%s' is in deprovisioning state and cannot perform this operation.", id.group))
		}
	}
	return response{}
}
