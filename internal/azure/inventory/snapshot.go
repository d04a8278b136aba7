// Package inventory reads what Azure holds: the snapshot that collect writes,
// and the exports that people save.
package inventory

import (
	"encoding/json"

	"tftriage/internal/model"
)

// SnapshotVersion is the format of the snapshots that this release writes.
const SnapshotVersion = 1

// Snapshot is resources.json as collect writes it. Unlike an export, it says
// what was asked for, and so can prove absence.
type Snapshot struct {
	// Version is SnapshotVersion. Marshal sets it.
	Version int `json:"tftriage_inventory"`
	// Objects may hold an ID several times, and need not repeat embedded children.
	Objects     []Object               `json:"objects,omitempty"`
	Misses      []model.Miss           `json:"misses,omitempty"`
	Listings    []model.Listing        `json:"listings,omitempty"`
	History     []model.ResourceChange `json:"history,omitempty"`
	SoftDeleted []model.SoftDeleted    `json:"soft_deleted,omitempty"`
}

// Object is an ARM body, as Azure sent it, and how it was obtained.
type Object struct {
	Via model.Via `json:"via"`
	// ID is the path that was asked for. It is needed only where the body has no id.
	ID   string      `json:"id,omitempty"`
	Body model.Value `json:"body"`
}

// Marshal returns the snapshot as JSON.
func (s Snapshot) Marshal() ([]byte, error) {
	s.Version = SnapshotVersion
	return json.Marshal(s)
}
