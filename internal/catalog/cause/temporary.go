package cause

import (
	"slices"

	"tftriage/internal/model"
)

// lasting holds the signs of a conflict that waiting does not end. What is being
// deleted will be gone, and a rerun then fails in another way or undoes the delete.
var lasting = foldAll([]string{
	"BeingDeleted", "is being deleted", "currently being deleted", "deprovisioning state", "in Deleting state", "state 'Deleting'",
	"marked for deletion", "in Failed state", "in a failed state", "state 'Failed'",
})

// Temporary reports whether a later run will not meet the error, with nothing fixed.
func Temporary(f model.Failure) bool {
	if !Of(f.Cause).ClearsItself {
		return false
	}
	return f.Cause != model.CauseConflict || !holdsAny(Fold(f.AzureCode+" "+f.Message), lasting)
}

func foldAll(signs []string) []string {
	folded := slices.Clone(signs)
	for i, sign := range signs {
		folded[i] = Fold(sign)
	}
	return folded
}
