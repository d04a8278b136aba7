package triage

import (
	"fmt"

	"tftriage/internal/model"
)

// gateLabels holds each gate's few words: when it passes, is unknown, and fails.
var gateLabels = map[string][3]string{
	model.GateWriter:     {"no active writer", "a job may still be running", "another writer"},
	model.GateContext:    {"context matches", "context not confirmed", "context differs"},
	model.GateEvidence:   {"evidence complete", "evidence incomplete", "evidence damaged"},
	model.GateOwnership:  {"ownership clear", "ownership not shown yet", "ownership ambiguous"},
	model.GateCause:      {"no cause left to fix", "cause not shown fixed", "cause not fixed"},
	model.GateFreshPlan:  {"fresh plan as expected", "fresh plan not confirmed", "fresh plan has surprises"},
	model.GatePostImport: {"post-import plan reviewed", "post-import plan not reviewed yet", "post-import plan is harmful"},
	model.GateReverse:    {"reverse plan understood", "reverse plan not reviewed yet", "reverse plan is harmful"},
	model.GateValidation: {"validation ready", "no validation ready", "validation fails"},
}

// findings collects a gate's evidence. One failure fails it; one doubt, or no
// evidence at all, leaves it unknown.
type findings struct {
	passes, doubts, failures []string
	settle                   string
}

func (f *findings) pass(format string, args ...any) {
	f.passes = append(f.passes, fmt.Sprintf(format, args...))
}

func (f *findings) fail(format string, args ...any) {
	f.failures = append(f.failures, fmt.Sprintf(format, args...))
}

// doubt notes what is not known. The first doubt's remedy is the gate's.
func (f *findings) doubt(settle, format string, args ...any) {
	f.doubts = append(f.doubts, fmt.Sprintf(format, args...))
	if f.settle == "" {
		f.settle = settle
	}
}

func (f *findings) gate(name string) model.Gate {
	words := gateLabels[name]
	switch {
	case len(f.failures) > 0:
		return model.Gate{Name: name, Status: model.Fail, Label: words[2], Evidence: few(append(f.failures, f.doubts...))}
	case len(f.doubts) > 0 || len(f.passes) == 0:
		return model.Gate{Name: name, Status: model.Unknown, Label: words[1], Evidence: append([]string{}, few(f.doubts)...), Settle: f.settle}
	}
	return model.Gate{Name: name, Status: model.Pass, Label: words[0], Evidence: few(f.passes)}
}
