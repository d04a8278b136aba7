package wording

import (
	"maps"

	"tftriage/internal/triage/recovery"
)

// actionWords holds the words of every action.
var actionWords = map[recovery.Action]stepWords{}

// The tables cannot be joined where the variable is declared, since the pull request's step words other steps in turn.
func init() {
	for _, table := range []map[recovery.Action]stepWords{evidenceSteps, repairSteps, finishSteps, pipelineSteps, ownerSteps, escalationSteps} {
		maps.Copy(actionWords, table)
	}
}
