// Package casefile is a case on disk. Load reads one, whether collect wrote it
// or a person filled it by hand, and never writes. A Store adds to one, and
// never overwrites.
package casefile

import (
	"path"
	"strings"

	"tftriage/internal/model"
)

// The usual names of a case's files. Round.Put takes a file's role from its name.
const (
	ManifestFile     = "manifest.json"
	ContextFile      = "context.yaml"
	CollectionFile   = "collection.json"
	SavedPlanFile    = "tfplan"
	PlanFile         = "plan.json"
	LogFile          = "apply.log"
	StateFile        = "state.json"
	StateAtStartFile = "state-at-start.json"
	VersionsFile     = "state-versions.json"
	ErroredFile      = "errored.tfstate"
	LockFile         = "lock.json"
	ActivityFile     = "activity-log.json"
	ResourcesFile    = "resources.json"
	HealthFile       = "health.json"
	RefreshFile      = "refresh.json"
	ReplanFile       = "replan.json"
	ReverseFile      = "reverse.json"
	RefreshSavedFile = "refresh.tfplan"
	ReplanSavedFile  = "replan.tfplan"
	ReverseSavedFile = "reverse.tfplan"

	// These are kept for collect, and Load only verifies them.
	SettingsFile       = "settings.json"
	EncryptedStateFile = "state.encrypted"
	EncryptedPlanFile  = "tfplan.encrypted"

	// ConfigDir holds the configuration as it ran.
	ConfigDir = "config"
	// LogsDir holds any number of apply logs.
	LogsDir = "logs"
	// EarlierDir holds the frozen contexts of earlier attempts.
	EarlierDir = "earlier"
)

// The values of model.File.Role.
const (
	RoleManifest       = model.RoleManifest
	RoleContext        = string(model.SourceContext)
	RoleEarlierContext = "earlier_context"
	RoleCollection     = "collection"
	RoleConfig         = string(model.SourceConfig)
	RoleSavedPlan      = model.RoleSavedPlan
	RolePlan           = string(model.SourcePlan)
	RoleLog            = string(model.SourceLog)
	RoleState          = string(model.SourceState)
	RoleStateAtStart   = "state_at_start"
	RoleVersions       = "state_versions"
	RoleErrored        = "errored_state"
	RoleLock           = string(model.SourceLock)
	RoleActivity       = string(model.SourceActivity)
	RoleResources      = string(model.SourceReality)
	RoleHealth         = string(model.SourceHealth)
	RoleRefresh        = string(model.SourceRefresh)
	RoleReplan         = string(model.SourceReplan)
	RoleReverse        = string(model.SourceReverse)
	RoleSettings       = model.RoleSettings
	RoleEncryptedState = model.RoleEncryptedState
	RoleEncryptedPlan  = model.RoleEncryptedPlan
	// RoleRecord is a statement, a rehearsal, a check or a verification.
	RoleRecord = model.RoleRecord
	// RoleSuperseded is evidence that was replaced by a newer or an equal copy.
	RoleSuperseded = "superseded"
	// RoleUnusable is evidence that a gap names.
	RoleUnusable = "unusable"
)

// usualRole returns the role of a file that collect stores under name, or "".
func usualRole(name string) string {
	switch dir, _, _ := strings.Cut(path.Dir(name), "/"); dir {
	case ConfigDir:
		return RoleConfig
	case LogsDir:
		return RoleLog
	case EarlierDir:
		return RoleEarlierContext
	}
	return map[string]string{
		ContextFile: RoleContext, CollectionFile: RoleCollection,
		SavedPlanFile: RoleSavedPlan, PlanFile: RolePlan, LogFile: RoleLog, "apply.jsonl": RoleLog,
		StateFile: RoleState, StateAtStartFile: RoleStateAtStart, VersionsFile: RoleVersions, ErroredFile: RoleErrored, LockFile: RoleLock,
		ActivityFile: RoleActivity, ResourcesFile: RoleResources, HealthFile: RoleHealth,
		RefreshFile: RoleRefresh, ReplanFile: RoleReplan, ReverseFile: RoleReverse,
		RefreshSavedFile: RoleRefresh, ReplanSavedFile: RoleReplan, ReverseSavedFile: RoleReverse,
		SettingsFile: RoleSettings, EncryptedStateFile: RoleEncryptedState, EncryptedPlanFile: RoleEncryptedPlan,
	}[name]
}

// sourceOf returns the source that a role belongs to, or "".
func sourceOf(role string) model.Source {
	switch role {
	case RoleEarlierContext:
		return model.SourceContext
	case RoleSavedPlan, RoleEncryptedPlan:
		return model.SourcePlan
	case RoleStateAtStart, RoleVersions, RoleErrored, RoleEncryptedState:
		return model.SourceState
	case RoleManifest, RoleSettings, RoleCollection, RoleRecord, RoleSuperseded, RoleUnusable:
		return ""
	}
	return model.Source(role)
}

// Find returns the path, relative to the case, of the first file that was read in a role.
func Find(c *model.Case, role string) (string, bool) {
	for _, f := range c.Files {
		if f.Role == role {
			return f.Path, true
		}
	}
	return "", false
}
