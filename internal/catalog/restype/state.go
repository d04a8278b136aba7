package restype

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"tftriage/internal/model"
)

// State is the condition that Azure reports for an object.
type State struct {
	// Condition is healthy, provisioning or failed. It is unknown for a word that the table
	// lacks, and for an export that leaves out the properties in which the type keeps its state.
	Condition model.Condition
	// Field and Word say what decided. Word is "" where the body shows no state.
	Field, Word string
	// Stopped is true where someone has stopped, paused or disabled the object.
	Stopped bool
}

// meaning is what a state word means. Where two fields differ, the greater meaning decides.
type meaning int

const (
	noWord meaning = iota
	ready
	stopped
	unclear
	failed
	busy
	either
)

const provisioningState = "provisioningState"

//go:embed words.txt
var wordTable string

// meanings is keyed by the word in lower case.
var meanings = sync.OnceValue(func() map[string]meaning {
	byName := map[string]meaning{"ready": ready, "stopped": stopped, "failed": failed, "busy": busy, "either": either}
	all := map[string]meaning{}
	for fields := range rows(strings.ToLower(wordTable)) {
		for _, word := range fields[1:] {
			all[word] = byName[fields[0]]
		}
	}
	return all
})

var conditions = map[meaning]model.Condition{
	noWord: model.RealityHealthy, ready: model.RealityHealthy, stopped: model.RealityHealthy,
	unclear: model.RealityUnknown, failed: model.RealityFailed, busy: model.RealityProvisioning,
}

// StateOf reads an object's provisioningState, and its type's own state field if it has one.
func StateOf(res *model.Resource) State {
	f := azureFactsOf(res.ID)
	m := f.meaningOf(provisioningState, res.ProvisioningState)
	s := State{Field: provisioningState, Word: res.ProvisioningState, Stopped: m == stopped}
	if f.stateField != "" {
		properties := res.Body.Get("properties")
		word := properties.At(f.stateField).Text()
		own := f.meaningOf(f.stateField, word)
		if m == noWord && !properties.IsObject() {
			own = unclear
		}
		if own > m {
			m, s.Field, s.Word = own, f.stateField, word
		}
		s.Stopped = s.Stopped || own == stopped
	}
	s.Condition = conditions[m]
	return s
}

func (f *facts) meaningOf(field, word string) meaning {
	isWord := func(listed string) bool { return strings.EqualFold(listed, word) }
	switch m, listed := meanings()[strings.ToLower(word)]; {
	case word == "":
		return noWord
	case slices.ContainsFunc(f.ready, isWord):
		return ready
	case slices.ContainsFunc(f.busy, isWord), m == either && field == provisioningState:
		return busy
	case m == either:
		return ready
	case listed:
		return m
	}
	return unclear
}

// IsStateWord reports whether StateOf gives a value a meaning for some type.
// Masking must keep such a value, and may replace any other with text that is not empty.
func IsStateWord(leaf model.Value) bool { return stateWords()[strings.ToLower(leaf.Text())] }

var stateWords = sync.OnceValue(func() map[string]bool {
	all := map[string]bool{}
	for word := range meanings() {
		all[word] = true
	}
	for _, f := range azureFacts() {
		for _, word := range slices.Concat(f.ready, f.busy) {
			all[strings.ToLower(word)] = true
		}
	}
	return all
})

var creationTime = regexp.MustCompile(`(?i)^(creat(e|ed|ion)(At|On|Date|Time|DateTime|Timestamp)?(Utc)?|(time|date)Created)$`)

// IsCreationTime reports whether a property of this name, directly under
// `properties`, says when the object was created. Each service has its own spelling.
func IsCreationTime(property string) bool {
	return strings.Contains(property, "reat") && creationTime.MatchString(property)
}
