package standin

import (
	"cmp"
	"net/http"
	"strings"
)

const provisioningState = "properties.provisioningState"

// phase is where an object is in its last operation.
type phase int

const (
	phaseReady phase = iota
	phaseCreating
	phaseUpdating
	phaseDeleting
	phaseFailed
	phaseStopped
)

// StateField is a property that says how an object stands, with its word for each phase.
type StateField struct {
	Path  string
	Words [phaseStopped + 1]string
}

// stateField reads the words for ready, creating, updating, deleting, failed and stopped.
// Where a word is "-" or left out, the field shows the word for ready.
func stateField(property, words string) StateField {
	f, given := StateField{Path: "properties." + property}, strings.Fields(words)
	for i := range f.Words {
		if f.Words[i] = given[0]; i < len(given) && given[i] != "-" {
			f.Words[i] = given[i]
		}
	}
	return f
}

// provisioning is a provisioningState with a type's own words for a create and an update.
func provisioning(creating, updating string) StateField {
	return stateField("provisioningState", "Succeeded "+creating+" "+updating+" Deleting Failed")
}

func creating(more ...StateField) []StateField {
	return append([]StateField{provisioning("Creating", "Updating")}, more...)
}

func own(property, words string) []StateField { return []StateField{stateField(property, words)} }

var usualStates = []StateField{provisioning("Updating", "Updating")}

// states returns every state field of the type.
func (s Service) states() []StateField {
	if s.States == nil && !s.Stateless {
		return usualStates
	}
	return s.States
}

func (s Service) setPhase(body Object, p phase) {
	for _, f := range s.states() {
		Set(body, f.Path, f.Words[p])
	}
}

// showsOperations is false of a type whose objects look the same however an operation goes.
func (s Service) showsOperations() bool { return s.Async || len(s.states()) > 0 }

// Stop stops an object as who, as the portal's button does: its state field, the
// Activity Log and Resource Health all show it.
func (l *Lab) Stop(who Identity, id string) error {
	leave := l.enter()
	r, service := l.world.visible(id), l.service(parseID(id))
	if r == nil {
		defer leave()
		return l.notFound(parseID(id)).err()
	}
	r.Stopped = true
	service.setPhase(r.Body, phaseStopped)
	l.logAction(directCall(who, http.MethodPost, id, ""), r.ID, cmp.Or(service.StopAction, "stop"))
	leave()
	l.SetHealth(id, "Unavailable", cmp.Or(service.StopSummary, "This resource was stopped by an authorized user or process."))
	return nil
}

// instanceView is a virtual machine's power state, which its own body does not show.
func instanceView(r *Resource) Object {
	power := "PowerState/running"
	if r.Stopped {
		power = "PowerState/deallocated"
	}
	return Object{"statuses": []any{
		Object{"code": "ProvisioningState/" + strings.ToLower(Text(r.Body, provisioningState))}, Object{"code": power},
	}}
}
