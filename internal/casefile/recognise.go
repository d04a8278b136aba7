package casefile

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"tftriage/internal/azure/inventory"
	"tftriage/internal/base/textio"
)

// kind is what a file holds. A state and a plan can each have several roles.
type kind int

const (
	kindUnknown kind = iota
	kindContext
	kindCollection
	kindPlan
	kindLog
	kindState
	kindLock
	kindActivity
	kindResources
	kindHealth
	kindVersions
	kindRecord
)

// role returns the kind's first role.
func (k kind) role() string {
	return [...]string{
		"", RoleContext, RoleCollection, RolePlan, RoleLog, RoleState, RoleLock, RoleActivity, RoleResources, RoleHealth, RoleVersions, RoleRecord,
	}[k]
}

func kindOfRole(role string) kind {
	switch role {
	case RoleEarlierContext:
		return kindContext
	case RoleSavedPlan, RoleRefresh, RoleReplan, RoleReverse:
		return kindPlan
	case RoleStateAtStart, RoleErrored:
		return kindState
	}
	for k := range kindRecord + 1 {
		if k.role() == role {
			return k
		}
	}
	return kindUnknown
}

var wordPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`) })

// named reports whether a file's name has one of the space-separated words.
func named(name, words string) bool {
	wanted := strings.Fields(words)
	return slices.ContainsFunc(wordPattern().FindAllString(path.Base(name), -1), func(word string) bool {
		return slices.Contains(wanted, strings.ToLower(word))
	})
}

func hasExt(name, exts string) bool {
	return slices.Contains(strings.Fields(exts), strings.ToLower(path.Ext(name)))
}

// usualKind returns the kind of file that collect stores under this name.
func usualKind(name string) kind {
	switch base := strings.ToLower(path.Base(unwrapped(name))); {
	case base == "state-before.json", hasExt(base, ".tfstate"):
		return kindState
	case base == "context.yml", base == "context.json":
		return kindContext
	case hasExt(base, ".tfplan"):
		return kindPlan
	case strings.HasPrefix(base, "azure-writes-"), strings.HasPrefix(base, "activity-log") && hasExt(base, ".json .jsonl .csv"):
		return kindActivity
	case path.Dir(name) == recordsDir && hasExt(base, ".json"):
		return kindRecord
	default:
		return kindOfRole(usualRole(base))
	}
}

// likelyKind returns the kind that a file's name suggests.
func likelyKind(name string) kind {
	wrapped := unwrapped(name) != name
	name = unwrapped(name)
	data := hasExt(name, ".json .jsonl .csv .tsv") || wrapped && path.Ext(name) == ""
	switch {
	case usualKind(name) != kindUnknown:
		return usualKind(name)
	case named(name, "lock lease") && (data || hasExt(name, ".txt .info")):
		return kindLock
	case named(name, "context") && hasExt(name, ".yaml .yml .json .txt .env"):
		return kindContext
	case hasExt(name, ".log"), wrapped && data && named(name, "log logs") && !named(name, "activity"):
		return kindLog
	case !data:
		return kindUnknown
	case named(name, "activity activitylog writes events"):
		return kindActivity
	case named(name, "plan tfplan replan refresh"):
		return kindPlan
	case named(name, "state tfstate errored"):
		return kindState
	case named(name, "resources inventory graph"):
		return kindResources
	}
	return kindUnknown
}

var markers = sync.OnceValue(func() map[kind]*regexp.Regexp {
	return map[kind]*regexp.Regexp{
		kindState:    regexp.MustCompile(`"lineage"\s*:|"terraform_version"\s*:\s*"[^"]*",\s*"values"`),
		kindPlan:     regexp.MustCompile(`"(?:planned_values|resource_changes)"\s*:|"terraform_version"\s*:\s*"[^"]*",\s*"variables"`),
		kindActivity: regexp.MustCompile(`(?i)"(?:eventTimestamp|eventDataId|OperationNameValue)"\s*:`),
	}
})

// markedKind tells from a file's start what it was meant to be, even if it is damaged.
func markedKind(head string) kind {
	head = head[:min(len(head), 4<<10)]
	for _, k := range []kind{kindPlan, kindState, kindActivity} {
		if markers()[k].MatchString(head) {
			return k
		}
	}
	return kindUnknown
}

// documentKind recognises Terraform's and tftriage's own JSON by its keys.
func documentKind(doc string) kind {
	var shown, lockID, lockFact bool
	for key := range textio.Keys(doc) {
		switch key {
		case "lineage":
			return kindState
		case "planned_values", "resource_changes", "resource_drift", "prior_state":
			return kindPlan
		case "values":
			if shown {
				return kindState
			}
		case "format_version":
			shown = true
		case "encrypted_data":
			// An encrypted state has given its lineage by now, or does below.
			if !strings.Contains(doc, `"lineage"`) {
				return kindPlan
			}
		case recordKey:
			return kindRecord
		case inventory.SnapshotKey:
			return kindResources
		case "signals":
			return kindHealth
		case "leased", "lease":
			return kindLock
		case "ID":
			lockID = true
		case "Who", "Operation":
			lockFact = true
		case "@level", "@message":
			return kindLog
		case "value", "records", "data":
			return kindUnknown
		}
	}
	if lockID && lockFact {
		return kindLock
	}
	return kindUnknown
}
