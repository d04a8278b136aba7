package model

import (
	"cmp"
	"strings"
	"time"
)

// Case is all the evidence about one failed apply. Every source is optional.
type Case struct {
	// Name is how a printed command refers to the case: the path that was opened.
	Name string `json:"-"`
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

	// State is the stored state after the failure.
	State        *State `json:"state,omitempty"`
	StateAtStart *State `json:"state_at_start,omitempty"`
	// Errored is errored.tfstate: what the run could not save.
	Errored *State `json:"errored,omitempty"`
	Lock    *Lock  `json:"lock,omitempty"`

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

// The roles that the analysis asks about. Package evidence has the rest.
const (
	RoleSavedPlan      = "saved_plan"
	RoleEncryptedState = "encrypted_state"
	RoleEncryptedPlan  = "encrypted_plan"
)

// Gap is evidence that was asked for or given, and could not be had or used.
type Gap struct {
	Source Source `json:"source,omitempty"`
	File   string `json:"file,omitempty"`
	Cause  string `json:"cause"`
	// Next says what would fill the gap.
	Next string `json:"next,omitempty"`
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

// StatementKind is what an operator vouches for.
type StatementKind string

// The statements that the analysis understands.
const (
	// JobDead: the job that holds the lock has ended. The subject is the lock's ID.
	JobDead StatementKind = "job-dead"
	// Unlocked: nothing holds the state's lock or is applying, where the lock cannot be read.
	Unlocked StatementKind = "unlocked"
	// Ours: the object at the subject address belongs to this stack.
	Ours StatementKind = "ours"
	// NotThere: the object that the subject address was to create does not exist.
	NotThere StatementKind = "absent"
	// Impact: the change at the subject address broke the service.
	Impact StatementKind = "impact"
	// CauseFixed: what made the subject address fail, or with no subject the run, is fixed.
	CauseFixed StatementKind = "cause-fixed"
)

// Statement is something that only a person knows. It counts as evidence, and
// is always shown as a statement, never as a fact.
type Statement struct {
	Kind    StatementKind `json:"kind"`
	Subject string        `json:"subject,omitempty"`
	By      string        `json:"by"`
	At      time.Time     `json:"at"`
	Reason  string        `json:"reason"`
	// Withdraws cancels the earlier statements of the same kind and subject.
	Withdraws bool `json:"withdraws,omitempty"`
}
