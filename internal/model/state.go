package model

import (
	"cmp"
	"time"
)

// Stamp identifies one version of one state. An empty lineage means that the
// stamp is not known, as for `show -json` output, or that no state existed.
type Stamp struct {
	Lineage string `json:"lineage,omitempty"`
	Serial  int64  `json:"serial"`
}

// State is a Terraform state. Data sources are not among its objects.
type State struct {
	Stamp
	TerraformVersion string `json:"terraform_version,omitempty"`
	// Missing is true where the backend holds no state: a 404, or zero bytes.
	Missing bool `json:"missing,omitempty"`
	// Encrypted is true where only the stamp could be read.
	Encrypted bool     `json:"encrypted,omitempty"`
	Objects   []Object `json:"objects,omitempty"`
	// DataSources and Outputs serve ID derivation and masking.
	DataSources []Object `json:"data_sources,omitempty"`
	Outputs     Value    `json:"outputs,omitempty"`
}

// Object is one recorded object.
type Object struct {
	Slot
	ID      string `json:"id,omitempty"`
	Tainted bool   `json:"tainted,omitempty"`
	// Aliased is true where a provider with an alias manages it, which may use another subscription than the default one.
	Aliased bool  `json:"aliased,omitempty"`
	Attrs   Value `json:"attributes,omitempty"`
	// Sensitive holds the dotted paths of the attributes marked sensitive.
	Sensitive []string `json:"sensitive,omitempty"`
	// DependsOn holds blocks, without instance keys.
	DependsOn []Address `json:"depends_on,omitempty"`
}

// StateVersion is one earlier version of the state's blob.
type StateVersion struct {
	Stamp
	At time.Time `json:"at"`
	// Lock is the lock under which it was written; nil if it carries none.
	Lock *Lock `json:"lock,omitempty"`
	// Objects holds only slots, IDs and taints.
	Objects []Object `json:"objects,omitempty"`
}

// Lock is the state's lock, as read at collection.
type Lock struct {
	// Held is false where the lock was checked and found free.
	Held bool `json:"held"`
	// ID is empty for a blob that is leased with no lock record.
	ID        string    `json:"id,omitempty"`
	Operation string    `json:"operation,omitempty"`
	Who       string    `json:"who,omitempty"`
	Version   string    `json:"version,omitempty"`
	Created   time.Time `json:"created,omitzero"`
	Path      string    `json:"path,omitempty"`
}

// Backend says where a state lives. It holds no credential.
type Backend struct {
	Type      string `json:"type,omitempty"`
	Account   string `json:"account,omitempty"`
	Container string `json:"container,omitempty"`
	// Key is the blob's key, or a local backend's path.
	Key string `json:"key,omitempty"`
}

// NewBackend locates a state from a backend's type and its settings by name.
func NewBackend(kind string, setting func(name string) string) Backend {
	return Backend{
		Type:      kind,
		Account:   setting("storage_account_name"),
		Container: cmp.Or(setting("container_name"), setting("bucket")),
		Key:       cmp.Or(setting("key"), setting("path")),
	}
}
