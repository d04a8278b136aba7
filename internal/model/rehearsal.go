package model

import "time"

// Rehearsal is a plan of the recommended imports, made on the state snapshot.
type Rehearsal struct {
	At time.Time `json:"at"`
	// State is the stamp of the snapshot. A rehearsal counts for that state alone.
	State   Stamp             `json:"state"`
	Imports []RehearsedImport `json:"imports"`
	// Plan is the whole post-import plan; nil if planning failed.
	Plan *Plan `json:"plan,omitempty"`
	// Error says why planning failed.
	Error string `json:"error,omitempty"`
}

// ImportResult is what the plan does to an object that it imports.
type ImportResult string

// The results of a rehearsed import.
const (
	ImportClean    ImportResult = "clean"
	ImportUpdates  ImportResult = "would_update"
	ImportReplaces ImportResult = "would_replace"
	ImportFails    ImportResult = "fails"
)

// RehearsedImport is the result for one import.
type RehearsedImport struct {
	To     Address      `json:"to"`
	ID     string       `json:"id"`
	Result ImportResult `json:"result"`
	// Attributes names what would be updated, or what forces the replace.
	Attributes []string `json:"attributes,omitempty"`
	// Conflicts names those of them for which Azure holds another value. The
	// rest are values that an import cannot read back.
	Conflicts []string `json:"conflicts,omitempty"`
	// Ignored names the arguments that the import left empty, and that would have forced a replace.
	// The result is that of a plan with ignore_changes for them.
	Ignored []string `json:"ignored,omitempty"`
}
