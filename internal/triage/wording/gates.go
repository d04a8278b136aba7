package wording

import (
	"slices"
	"strings"

	"tftriage/internal/model"
	"tftriage/internal/triage/rules"
	"tftriage/internal/triage/safety"
)

// gateLabels holds each gate's few words: when it passes, when it is unknown, and when it fails.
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

	model.GateLineage:   {"same lineage", "lineage not confirmed", "another lineage"},
	model.GateSerial:    {"serial as expected", "serial not confirmed", "serial not as expected"},
	model.GateUnlocked:  {"no lock", "lock not read", "locked"},
	model.GateAddresses: {"addresses and IDs as decided", "addresses not confirmed", "not as decided"},
	model.GateOrphans:   {"no orphan", "orphans not ruled out", "orphan in Azure"},
	model.GateSettled:   {"fresh plan is empty", "no fresh plan", "fresh plan has changes"},
	model.GateWork:      {"approved work done", "approved work not confirmed", "approved work was dropped"},
	model.GateFullPlan:  {"full plan followed -target", "full plan not confirmed", "a full plan is still needed"},
	model.GateService:   {"probes pass", "probes not confirmed", "probes fail"},
}

func gates(all []safety.Gate) []model.Gate {
	worded := make([]model.Gate, len(all))
	for i, g := range all {
		status := g.Status()
		worded[i] = model.Gate{
			Name: g.Name, Status: status, Evidence: whys(g.Against),
			Label: gateLabels[g.Name][slices.Index([]model.Status{model.Pass, model.Unknown, model.Fail}, status)],
		}
		switch {
		case status == model.Pass:
			worded[i].Evidence = whys(g.Grounds)
		case status == model.Unknown && len(g.Against) > 0:
			worded[i].Settle = fill(remedyWords[g.Against[0].Remedy].settle, g.Against[0])
		}
		if g.Name == model.GateEvidence && status == model.Unknown {
			worded[i].Label = evidenceLabel(g.Against)
		}
	}
	return worded
}

// evidenceLabel names the evidence that is missing, where a few words can.
func evidenceLabel(against rules.Findings) string {
	if missing := against.With(rules.GetSource); len(missing) > 0 {
		return fill("lacks {source}", missing[0])
	}
	for _, f := range against {
		if f.Clue == safety.PlansNotRun {
			return "plans not run"
		}
	}
	if len(against) == 1 && against[0].Clue == safety.LogCutShort {
		return "log is cut short"
	}
	return gateLabels[model.GateEvidence][1]
}

// Verification words the gates of a verification. Only what is shown passes, so an unknown gate does not.
func Verification(all []safety.Gate, after *model.Case) *model.Verification {
	v := &model.Verification{FormatVersion: model.FormatVersion, Gates: gates(all), Unchecked: []string{}, Gaps: after.Gaps}
	if after.State != nil {
		v.State = after.State.Stamp
	}
	if !slices.ContainsFunc(v.Gates, func(g model.Gate) bool { return g.Name == model.GateService }) {
		v.Unchecked = append(v.Unchecked, "whether the service works: name a probe with --probe URL")
	}
	var open []string
	answer := "NOT VERIFIED: "
	for _, g := range v.Gates {
		if g.Status != model.Pass {
			open = append(open, g.Label)
		}
		if g.Status == model.Fail {
			answer = "NOT RECOVERED: "
		}
	}
	if v.Passed, v.Headline = len(open) == 0, answer+strings.Join(open, "; ")+"."; v.Passed {
		v.Headline = "VERIFIED. The configuration, the state and Azure agree."
	}
	return v
}
