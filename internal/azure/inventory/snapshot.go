// Package inventory reads what Azure holds: the snapshot that collect writes,
// and the exports that people save.
package inventory

import (
	"cmp"
	"encoding/json"
	"errors"

	"tftriage/internal/base/usererr"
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
	Lookups     []model.Lookup         `json:"lookups,omitempty"`
	Callers     []model.Caller         `json:"callers,omitempty"`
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

// SnapshotKey is the key that only a snapshot has.
const SnapshotKey = "tftriage_inventory"

// ParseSnapshot reads a snapshot from valid JSON. The bodies stay slices of text.
func ParseSnapshot(text string) (*Snapshot, error) {
	s := &Snapshot{}
	var err error
	lists := map[string]any{
		SnapshotKey: &s.Version, "misses": &s.Misses, "listings": &s.Listings, "history": &s.History, "soft_deleted": &s.SoftDeleted,
		"lookups": &s.Lookups, "callers": &s.Callers,
	}
	for name, member := range model.Value(text).Members {
		if into, ok := lists[name]; ok {
			err = cmp.Or(err, json.Unmarshal([]byte(member), into))
		} else if name == "objects" {
			for _, element := range member.Members {
				s.Objects = append(s.Objects, parseObject(element))
			}
		}
	}
	switch {
	case s.Version > SnapshotVersion:
		return nil, usererr.New("upgrade tftriage", "it has format version %d, and this release reads up to %d", s.Version, SnapshotVersion)
	case err != nil:
		return nil, errors.New("a value in it has the wrong type")
	}
	return s, nil
}

func parseObject(element model.Value) Object {
	var o Object
	for name, member := range element.Members {
		switch name {
		case "via":
			o.Via = model.Via(member.Text())
		case "id":
			o.ID = member.Text()
		case "body":
			o.Body = member
		}
	}
	return o
}
