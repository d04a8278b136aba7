package model

import (
	"strings"
	"time"
)

// ActivityLog is the Activity Log's events, oldest first, each once.
type ActivityLog struct {
	Events []Event `json:"events,omitempty"`
	// Correlations holds the correlation IDs for which every event was asked for, in any resource group.
	Correlations []string `json:"correlations,omitempty" redact:"id"`
	// Incomplete says why events may be missing; "" if nothing suggests that any are.
	Incomplete string `json:"incomplete,omitempty"`
}

// EventStatus is how far an Azure operation had got.
type EventStatus string

// The statuses. An export that drops the status leaves it empty.
const (
	EventStarted   EventStatus = "Started"
	EventAccepted  EventStatus = "Accepted"
	EventSucceeded EventStatus = "Succeeded"
	EventFailed    EventStatus = "Failed"
)

// Verb is what kind of operation an event reports.
type Verb string

// The verbs. A write may be a create or an update: the event cannot tell.
const (
	VerbWrite  Verb = "write"
	VerbDelete Verb = "delete"
	VerbAction Verb = "action"
	// VerbPolicy is a policy's evaluation (deny, audit, deployIfNotExists), which is no write.
	VerbPolicy Verb = "policy"
)

// Event is one entry of the Activity Log. Its resource ID has any casing, and
// never belongs in an import block.
type Event struct {
	At            time.Time   `json:"at"`
	ResourceID    string      `json:"resource_id"`
	Operation     string      `json:"operation,omitempty"`
	Verb          Verb        `json:"verb,omitempty"`
	Status        EventStatus `json:"status,omitempty"`
	SubStatus     string      `json:"sub_status,omitempty"`
	CorrelationID string      `json:"correlation_id,omitempty"`
	// Caller is a sign-in name or an object ID; ObjectID and AppID come from the claims.
	Caller   string `json:"caller,omitempty"`
	ObjectID string `json:"object_id,omitempty"`
	AppID    string `json:"app_id,omitempty"`
	// ByPolicy is true where the caller is a policy assignment's managed identity.
	ByPolicy     bool   `json:"by_policy,omitempty"`
	ErrorCode    string `json:"error_code,omitempty"`
	ErrorMessage string `json:"error_message,omitempty"`
	// Private holds the claims and the bodies, for masking alone.
	Private []Value `json:"-"`
}

// Reality is what Azure holds.
type Reality struct {
	// Resources holds every object seen, embedded children too, once each.
	// Where answers disagree, a direct GET wins: a 404 removes a graph row.
	Resources []Resource `json:"resources,omitempty"`
	// Misses holds each direct GET that returned no object.
	Misses   []Miss    `json:"misses,omitempty"`
	Listings []Listing `json:"listings,omitempty"`
	// History is Resource Graph's change history, oldest first.
	History     []ResourceChange `json:"history,omitempty"`
	SoftDeleted []SoftDeleted    `json:"soft_deleted,omitempty"`
	// Lookups holds what Key Vault, blob storage and Entra ID answered.
	Lookups []Lookup `json:"lookups,omitempty"`
	// Callers holds the directory's names for the object IDs in the Activity Log.
	Callers []Caller `json:"callers,omitempty"`
}

// Caller is an identity's name in Entra ID.
type Caller struct {
	ObjectID string `json:"object_id" redact:"id"`
	Name     string `json:"name" redact:"label"`
}

// CallerName returns the name of the identity with an object ID, or "". The reality may be nil.
func (r *Reality) CallerName(objectID string) string {
	if r != nil {
		for _, c := range r.Callers {
			if strings.EqualFold(c.ObjectID, objectID) {
				return c.Name
			}
		}
	}
	return ""
}

// Via is the way that an object or a listing was obtained.
type Via string

// The ways. Resource Graph lags and omits what the caller cannot read, so it proves no absence.
const (
	ViaGet   Via = "get"
	ViaList  Via = "list"
	ViaGraph Via = "graph"
	// ViaExport is a file that a person saved, which does not say what was asked for.
	ViaExport Via = "export"
)

// Resource is one ARM object.
type Resource struct {
	ID   string `json:"id"`
	Type string `json:"type,omitempty"`
	Kind string `json:"kind,omitempty"`
	Via  Via    `json:"via,omitempty"`
	// ProvisioningState is empty for the many types that have none.
	ProvisioningState string `json:"provisioning_state,omitempty"`
	ManagedBy         string `json:"managed_by,omitempty"`
	// CreatedAt and CreatedBy come from systemData, createdTime or the type's own properties.
	CreatedAt time.Time `json:"created_at,omitzero"`
	CreatedBy string    `json:"created_by,omitempty"`
	Body      Value     `json:"body,omitempty"`
}

// Miss is a direct GET that returned no object.
type Miss struct {
	ID string `json:"id"`
	// Status is 0 where no answer came.
	Status int    `json:"status"`
	Code   string `json:"code,omitempty"`
}

// Absent reports whether the answer means that the object does not exist now.
func (m Miss) Absent() bool {
	switch m.Code {
	case "SubscriptionNotFound", "InvalidSubscriptionId", "InvalidResourceType", "InvalidResourceNamespace", "NoRegisteredProviderFound":
		return false
	}
	return m.Status == 404
}

// Listing records that a set of objects was listed.
type Listing struct {
	Via Via `json:"via"`
	// Path is the collection that was listed, such as
	// {scope}/providers/Microsoft.Authorization/roleAssignments. An export has none.
	Path string `json:"path,omitempty"`
	// Complete is false where a page or a row may be missing.
	Complete bool `json:"complete,omitempty"`
}

// ResourceChange is one entry of Resource Graph's change history.
type ResourceChange struct {
	ID string `json:"id"`
	// Type is Create, Update or Delete.
	Type          string    `json:"type"`
	At            time.Time `json:"at"`
	By            string    `json:"by,omitempty"`
	CorrelationID string    `json:"correlation_id,omitempty"`
}

// SoftDeleted is a deleted but recoverable object, which still holds its name.
type SoftDeleted struct {
	// ID is the ID that the object had.
	ID        string    `json:"id"`
	Location  string    `json:"location,omitempty"`
	DeletedAt time.Time `json:"deleted_at,omitzero"`
	// PurgeProtected is true where it can only be recovered.
	PurgeProtected bool `json:"purge_protected,omitempty"`
}
