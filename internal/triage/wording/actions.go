package wording

import (
	"maps"
	"sync"

	"tftriage/internal/triage/recovery"
)

// actionWords holds the words of every action.
var actionWords = sync.OnceValue(func() map[recovery.Action]stepWords {
	all := maps.Clone(evidenceSteps)
	maps.Copy(all, repairSteps)
	maps.Copy(all, escalationSteps)
	return all
})
