package triage

import "tftriage/internal/model"

// reverseGate asks whether the reverse plan is smaller than the forward one, and loses no data.
func (a *analysis) reverseGate() model.Gate {
	var f findings
	f.doubt("plan the previous commit", "the reverse plan has not been reviewed")
	return f.gate(model.GateReverse)
}
