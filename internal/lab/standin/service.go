package standin

import (
	"slices"
	"strings"

	"github.com/google/uuid"
)

// Service is how one resource type behaves. A type that is not in the table stores what it is
// sent, answers at once with 201 or 200, and is provisioned; a network type is also asynchronous.
type Service struct {
	Type string
	// Async answers writes with an operation to poll.
	Async bool
	// CreateStatus and UpdateStatus replace 201 and 200. A create answered with 202 is invisible until done.
	CreateStatus, UpdateStatus int
	// Stateless types have no provisioningState.
	Stateless bool
	// SystemData adds who created and last changed the resource.
	SystemData bool
	// InGraph makes a child type a row in Resource Graph.
	InGraph               bool
	HoldsData, SoftDelete bool
	// Inline names the child collections that the resource embeds, and that a PUT of it replaces.
	Inline []string
	// UsedBy maps a read-only property to the type whose references to this resource it lists.
	UsedBy map[string]string
	// InUseCode refuses a delete while another resource refers to this one.
	InUseCode string
	// Defaults is JSON that fills what a body leaves out.
	Defaults string
	// Implied maps the path of a child that always exists to its JSON, until it is written.
	Implied map[string]string
	// Actions maps the name of a POST to its JSON result.
	Actions map[string]string
	// Fill computes the properties that the service owns.
	Fill func(*Write)
	// Amend makes a write an edit of the parent, which stores nothing of its own.
	Amend func(parent Object, w *Write)
	// Show changes the body that a GET returns.
	Show func(r *Resource, body Object)
	// Clash gives an error code where a body cannot coexist with another member of its collection.
	Clash func(body, sibling Object) (code, message string)
}

// Write is a body on its way into the store.
type Write struct {
	ID, Name, Parent string
	// Body may be changed. Old is the stored body, or nil.
	Body, Old Object
}

// Keep sets a computed value, which stays as it is for the life of the resource.
func (w *Write) Keep(path string, value any) {
	if old := Lookup(w.Old, path); old != nil {
		value = deepCopy(old)
	}
	Set(w.Body, path, value)
}

func serviceTable() map[string]Service {
	table := map[string]Service{}
	for _, s := range slices.Concat(networkServices(), coreServices(), extraServices()) {
		table[strings.ToLower(s.Type)] = s
	}
	return table
}

func (l *Lab) service(id armID) Service {
	if s, known := l.services[strings.ToLower(id.kind)]; known {
		return s
	}
	return Service{Type: id.kind, Async: strings.EqualFold(id.namespace, "Microsoft.Network")}
}

func (s Service) complete(w *Write, id armID) {
	w.Body["id"], w.Body["name"], w.Body["type"] = id.text, id.name, s.Type
	fillIn(w.Body, literal(s.Defaults))
	fillIn(w.Body, Object{"properties": Object{}})
	delete(w.Body, "systemData")
	for name := range s.UsedBy {
		delete(properties(w.Body), name)
	}
	s.setState(w.Body, succeeded)
	if strings.EqualFold(id.namespace, "Microsoft.Network") {
		w.Body["etag"] = `W/"` + uuid.NewString() + `"`
		if id.tracked() {
			w.Keep("properties.resourceGuid", uuid.NewString())
		}
	}
	if strings.Contains(Text(w.Body, "identity.type"), "SystemAssigned") {
		w.Keep("identity.principalId", uuid.NewString())
		w.Keep("identity.tenantId", Tenant)
	}
	if s.Fill != nil {
		s.Fill(w)
	}
}

func (s Service) setState(body Object, state string) {
	if !s.Stateless {
		Set(body, provisioningState, state)
	}
}
