package model

import (
	"strings"
	"time"
)

// SourceLookup is the source of a gap in the look-ups: Key Vault, blobs and Entra ID. Such a gap
// concerns only the objects that were asked about, which stay unknown.
const SourceLookup Source = "lookups"

// LookupKind is a kind of object that lives outside Resource Manager.
type LookupKind string

// The kinds. Each comment says what a Question's In and Name hold.
const (
	// The vault's name, and the object's name.
	LookupSecret      LookupKind = "secret"
	LookupKey         LookupKind = "key"
	LookupCertificate LookupKind = "certificate"
	// The storage account's name, and CONTAINER/BLOB.
	LookupBlob LookupKind = "blob"
	// Nothing, and the display name.
	LookupApplication LookupKind = "application"
	LookupGroup       LookupKind = "group"
	// Nothing, and the application's client ID.
	LookupServicePrincipal LookupKind = "service_principal"
	// The collection (applications, groups or servicePrincipals), and the object ID.
	LookupObject LookupKind = "directory_object"
	// The group's object ID, and the member's.
	LookupMember LookupKind = "member"
	// The application's ID, and the owner's object ID.
	LookupOwner LookupKind = "owner"
	// The application's ID, and the credential's name.
	LookupFederatedCredential LookupKind = "federated_credential"
	// The object ID of the service principal that defines the role, and that of the principal who gets it.
	LookupAppRoleAssignment LookupKind = "app_role_assignment"
	// The holder's ID, and the password's display name, which may be empty.
	LookupApplicationPassword LookupKind = "application_password"
	LookupPrincipalPassword   LookupKind = "service_principal_password"
)

// Question names an object to look up.
type Question struct {
	Kind LookupKind `json:"kind" redact:"constant"`
	In   string     `json:"in,omitempty" redact:"id"`
	Name string     `json:"name,omitempty" redact:"id"`
	// Role is the ID of an app role.
	Role string `json:"role,omitempty" redact:"id"`
}

// Holder returns the name or the object ID at the end of In, which may be an ID such as /applications/ID.
func (q Question) Holder() string { return q.In[strings.LastIndexByte(q.In, '/')+1:] }

// String names the object in a sentence, as in "the secret db in kv-app".
func (q Question) String() string {
	words := "the " + strings.ReplaceAll(string(q.Kind), "_", " ")
	if q.Name != "" {
		words += " " + q.Name
	}
	if q.In != "" {
		words += " in " + q.In
	}
	return words
}

// Lookup is a question with its answer. Unless Problem is set, Found is complete.
type Lookup struct {
	Question
	Found []Found `json:"found,omitempty"`
	// Problem says why there is no answer, and Next names the role or the network step that would give one.
	Problem string `json:"problem,omitempty" redact:"quoted"`
	Next    string `json:"next,omitempty" redact:"prose"`
}

// Found is one object that fits a question.
type Found struct {
	// ID is the object's ID as the provider spells it. In a vault, it ends with the newest version.
	ID string `json:"id" redact:"id"`
	// ClientID is an application's or a service principal's.
	ClientID string `json:"client_id,omitempty" redact:"id"`
	// CreatedAt is zero where the service keeps no time. In a vault, it is the first version's.
	CreatedAt time.Time `json:"created_at,omitzero"`
	// Renamed is true of an application or group named TERRAFORM_UPDATE_…, as a killed run leaves it.
	Renamed bool `json:"renamed,omitempty"`
	// DeletedAt is set for an object that is deleted but can be recovered.
	DeletedAt time.Time `json:"deleted_at,omitzero"`
	// PurgeProtected is true where a deleted object can only be recovered.
	PurgeProtected bool `json:"purge_protected,omitempty"`
}
