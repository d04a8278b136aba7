package model

import (
	"cmp"
	"strings"
	"time"

	"tftriage/internal/base/shell"
)

// Case is all the evidence about one failed apply. Every source is optional.
type Case struct {
	// Name is how a printed command refers to the case: the path that was opened.
	Name string `json:"-"`
	// Shell is the shell that printed commands are written for.
	Shell shell.Kind `json:"-" redact:"constant"`
	// Redacted is true of a shareable bundle, whose values are keyed hashes.
	Redacted bool `json:"redacted,omitempty"`

	Context Context `json:"context"`
	// Earlier holds the frozen contexts of earlier attempts at the same change.
	Earlier []Context `json:"earlier,omitempty"`
	// Collection is nil for a folder that a person filled by hand.
	Collection *Collection `json:"collection,omitempty"`
	Config     *Config     `json:"config,omitempty"`
	// Plan is the approved plan: the saved plan and its JSON, merged.
	Plan *Plan     `json:"plan,omitempty"`
	Log  *ApplyLog `json:"log,omitempty"`
	// Amended is the plan of the newest Approved statement.
	Amended *Plan `json:"amended,omitempty"`

	// State is the stored state after the failure.
	State        *State `json:"state,omitempty"`
	StateAtStart *State `json:"state_at_start,omitempty"`
	// Errored is errored.tfstate: what the run could not save.
	Errored *State `json:"errored,omitempty"`
	Lock    *Lock  `json:"lock,omitempty"`
	// Versions holds the state blob's versions or snapshots around the run, oldest first.
	Versions []StateVersion `json:"versions,omitempty"`

	Activity *ActivityLog `json:"activity,omitempty"`
	Reality  *Reality     `json:"reality,omitempty"`
	Health   *Health      `json:"health,omitempty"`

	Refresh *Plan `json:"refresh,omitempty"`
	Replan  *Plan `json:"replan,omitempty"`
	// Reverse is the plan of the previous commit against the state snapshot.
	Reverse *Plan `json:"reverse,omitempty"`

	Rehearsal    *Rehearsal    `json:"rehearsal,omitempty"`
	Checks       []Check       `json:"checks,omitempty"`
	Verification *Verification `json:"verification,omitempty"`
	Statements   []Statement   `json:"statements,omitempty"`

	Files []File `json:"files,omitempty"`
	Gaps  []Gap  `json:"gaps,omitempty"`
}

// Source is one kind of evidence, and one unit of collection.
type Source string

// The sources of a case.
const (
	SourceContext  Source = "context"
	SourceConfig   Source = "config"
	SourcePlan     Source = "plan"
	SourceLog      Source = "log"
	SourceState    Source = "state"
	SourceLock     Source = "lock"
	SourceActivity Source = "activity_log"
	SourceGraph    Source = "resource_graph"
	SourceReality  Source = "resources"
	SourceHealth   Source = "health"
	SourceRefresh  Source = "refresh_plan"
	SourceReplan   Source = "fresh_plan"
	SourceReverse  Source = "reverse_plan"
)

// File is one file of the case.
type File struct {
	// Path is relative to the case, with forward slashes.
	Path string `json:"path"`
	// Role says what the file was read as; "" if it was not recognised.
	Role   string    `json:"role,omitempty"`
	SHA256 string    `json:"sha256,omitempty"`
	Origin string    `json:"origin,omitempty"`
	At     time.Time `json:"at,omitzero"`
}

// The roles that the analysis asks about. Package casefile has the rest.
const (
	RoleSavedPlan      = "saved_plan"
	RoleEncryptedState = "encrypted_state"
	RoleManifest       = "manifest"
	RoleSettings       = "settings"
	RoleRecord         = "record"
	RoleEncryptedPlan  = "encrypted_plan"
)

// Gap is evidence that was asked for or given, and could not be had or used.
type Gap struct {
	Source Source `json:"source,omitempty"`
	File   string `json:"file,omitempty"`
	Cause  string `json:"cause"`
	// Next says what would fill the gap.
	Next string `json:"next,omitempty"`
	// Input marks something that only the user can supply, such as a sign-in or a variable.
	Input bool `json:"input,omitempty"`
	// Command supplies what is missing. It is a list of words, so that each shell can quote it.
	Command []string `json:"command,omitempty" redact:"command"`
	// Variables names the input variables that have no value, where that is what is missing.
	Variables []string `json:"variables,omitempty" redact:"id"`
	// Damaged marks a file that is there but unreadable, or that the manifest
	// lists and is missing or changed. Such a case is never safe to rerun.
	Damaged bool `json:"damaged,omitempty"`
}

// Words names what is missing, and why.
func (g Gap) Words() string {
	if g.File != "" && strings.Contains(g.Cause, g.File) {
		return g.Cause
	}
	return cmp.Or(g.File, strings.ReplaceAll(string(g.Source), "_", " "), "the case") + ": " + g.Cause
}
