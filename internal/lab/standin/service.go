package standin

import (
	"strings"
	"time"

	"github.com/google/uuid"
)

// Service is how one resource type behaves. protocols.txt gives the statuses and states of a row that
// sets neither Async nor CreateStatus. A type that is in no table stores what it is sent, has a
// provisioningState, and answers at once with 201 or 200, unless it is a network type.
type Service struct {
	Type string
	// Async answers a write before its operation has ended. Polling is how the writer learns of the end.
	Async   bool
	Polling Polling
	// Takes is how long a create lasts under Conditions.LongOperations.
	Takes time.Duration
	// LooksDone makes the first answer to an update say Succeeded, with the operation still to poll.
	LooksDone bool
	// CreateStatus, UpdateStatus and DeleteStatus replace 201, 200 and 200. A create answered with 202 is invisible until done.
	CreateStatus, UpdateStatus, DeleteStatus int
	// Stateless types have no provisioningState. States, where it is set, holds all of a type's state fields.
	Stateless bool
	States    []StateField
	// FailedCreateVanishes leaves no object after a create that failed.
	FailedCreateVanishes bool
	// Envelope is the shape of the service's errors. Busy has the status and the code with which it refuses a second operation.
	Envelope Envelope
	Busy     Fault
	// Spelling is a segment of the ID that answers give in this casing.
	Spelling string
	// GUID names a property that is drawn anew for each object, and CreatedAt the one for its creation time.
	GUID, CreatedAt string
	// WriteOnly holds the dotted paths of the properties that are stored and never returned.
	WriteOnly []string
	// OmitsEmpty holds the dotted paths of the objects that are dropped when they are empty, or their type is None.
	OmitsEmpty []string
	// StopAction and StopSummary replace what the Activity Log and Resource Health say after Stop.
	StopAction, StopSummary string
	// SystemData adds who created and last changed the resource.
	SystemData bool
	// InGraph makes a child type a row in Resource Graph.
	InGraph               bool
	HoldsData, SoftDelete bool
	// Inline names the child collections that the resource embeds, and that a PUT of it replaces.
	Inline []string
	// Members names the embedded lists whose members get an ID, and are no objects of their own.
	Members []string
	// ListsAll names the paths that list the children of every type.
	ListsAll []string
	// Nameless marks a setting whose path ends with its type. Listed marks one that a request for PATH/list returns whole.
	Nameless, Listed bool
	// Spill gives the children, by path, that a write of the resource also writes.
	Spill func(body Object) map[string]Object
	// UsedBy maps a read-only property to the type whose references to this resource it lists.
	UsedBy map[string]string
	// InUseCode refuses a delete while another resource refers to this one.
	InUseCode string
	// Defaults is JSON that fills what a body leaves out. Here, in Implied and in Actions, expand replaces {name}, {id} and {guid}.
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
	// Body may be changed. Old is the stored body, or nil. ParentBody is the stored parent of a child.
	Body, Old, ParentBody Object
}

// Keep sets a computed value, which stays as it is for the life of the resource.
func (w *Write) Keep(path string, value any) {
	if old := Lookup(w.Old, path); old != nil {
		value = deepCopy(old)
	}
	Set(w.Body, path, value)
}

func (s Service) complete(w *Write, id armID) {
	w.Body["id"], w.Body["name"], w.Body["type"] = id.text, id.name, s.Type
	fillIn(w.Body, expand(s.Defaults, id))
	fillIn(w.Body, Object{"properties": Object{}})
	delete(w.Body, "systemData")
	for name := range s.UsedBy {
		delete(properties(w.Body), name)
	}
	for _, path := range s.OmitsEmpty {
		if value, _ := Lookup(w.Body, path).(Object); len(value) == 0 || Text(value, "type") == "None" {
			unset(w.Body, path)
		}
	}
	for _, list := range s.Members {
		nameMembers(w, list)
	}
	s.setPhase(w.Body, phaseReady)
	if s.GUID != "" {
		w.Keep("properties."+s.GUID, uuid.NewString())
	}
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

func nameMembers(w *Write, list string) {
	members := []any{}
	for _, member := range Items(w.Body, "properties."+list) {
		member["id"] = w.ID + "/" + list + "/" + Text(member, "name")
		members = append(members, member)
	}
	Set(w.Body, "properties."+list, members)
}

// present changes a stored body into what the service shows.
func (s Service) present(r *Resource, o Object) {
	if s.CreatedAt != "" {
		Set(o, "properties."+s.CreatedAt, timestamp(r.Created.At))
	}
	if s.Spelling != "" {
		if at := strings.LastIndex(strings.ToLower(r.ID), "/"+strings.ToLower(s.Spelling)+"/"); at >= 0 {
			o["id"] = r.ID[:at+1] + s.Spelling + r.ID[at+1+len(s.Spelling):]
		}
	}
	s.hideWriteOnly(o)
	if s.Show != nil {
		s.Show(r, o)
	}
}

func (s Service) hideWriteOnly(o Object) {
	for _, path := range s.WriteOnly {
		unset(o, "properties."+path)
	}
}
