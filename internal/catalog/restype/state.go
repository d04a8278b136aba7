package restype

import (
	"strings"

	"tftriage/internal/model"
)

// State is how Azure says that an object's last operation stands.
type State struct {
	Condition model.Condition
	// Field and Word say where that was read. Word is "" where the body shows no state.
	Field, Word string
	// Stopped is true where the object is settled, but someone has stopped, paused or disabled it.
	Stopped bool
}

// StateOf reads an object's state.
func StateOf(res *model.Resource) State {
	s := State{Condition: model.RealityHealthy, Field: "provisioningState", Word: res.ProvisioningState}
	switch word := strings.ToLower(s.Word); {
	case word == "failed" || word == "canceled":
		s.Condition = model.RealityFailed
	case word == "accepted" || word != "running" && strings.HasSuffix(word, "ing"):
		s.Condition = model.RealityProvisioning
	}
	return s
}

// IsStateWord reports whether a value is one of Azure's state words, which masking must keep.
func IsStateWord(leaf model.Value) bool { return leaf.Normal() == "succeeded" }
