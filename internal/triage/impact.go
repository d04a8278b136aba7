package triage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// changed reports whether the run's change to the row took effect.
func (s *subject) changed() bool {
	if !s.Action.Writes() {
		return false
	}
	return slices.ContainsFunc(s.ops, func(op *model.Operation) bool { return op.Outcome == model.Completed }) ||
		s.Class == model.ClassConverged && s.touched()
}

func describeSignal(signal model.Signal) string {
	what := strings.ReplaceAll(string(signal.Kind), "_", " ")
	if signal.Kind == model.SignalHTTP || signal.Kind == model.SignalTCP {
		what = strings.ToUpper(what) + " probe"
	}
	return strings.TrimSuffix(fmt.Sprintf("%s fails: %s", strings.TrimSpace(what+" "+signal.Target), signal.Detail), ": ")
}

// noteImpact ties failing signals and statements to the completed changes that they are about.
func (a *analysis) noteImpact() {
	if len(a.wrongContext) > 0 {
		return
	}
	if a.c.Health != nil {
		for _, signal := range a.c.Health.Signals {
			if signal.Status == model.Fail && !a.tie(signal) {
				a.untied = append(a.untied, describeSignal(signal))
			}
		}
	}
	if !slices.ContainsFunc(a.c.Statements, func(st model.Statement) bool { return st.Kind == model.Impact }) {
		return
	}
	tied := false
	for _, s := range a.where((*subject).changed) {
		if st := a.statement(model.Impact, string(s.Address), string(s.Address.Block()), ""); st != nil {
			s.addImpact(stated(st))
			tied = true
		}
	}
	for _, st := range a.c.Statements {
		if standing := a.statement(model.Impact, st.Subject); !tied && st.Kind == model.Impact && standing != nil && *standing == st {
			a.untied = append(a.untied, stated(standing))
		}
	}
}

func (a *analysis) tie(signal model.Signal) bool {
	if !signal.Since.IsZero() && a.run.before(signal.Since) {
		return false
	}
	tied := false
	for _, s := range a.where((*subject).changed) {
		named := signal.Address != "" && (signal.Address == s.Address || signal.Address == s.Address.Block())
		if named || signal.Address == "" && signal.AzureID != "" && resid.Key(signal.AzureID) == resid.Key(s.AzureID) {
			s.addImpact(describeSignal(signal))
			tied = true
		}
	}
	return tied
}

func (s *subject) addImpact(words string) {
	s.Impact = append(s.Impact, words)
	s.note("impact: " + words)
	s.Finding = cmp.Or(strings.TrimPrefix(s.Finding, "converged"), "applied") + "; the service suffers"
	s.rank = rank(s)
}

func (a *analysis) harmful() []*subject {
	return a.where(func(s *subject) bool { return len(s.Impact) > 0 })
}

// validationGate asks whether something will show that the rollback worked.
func (a *analysis) validationGate() model.Gate {
	var f findings
	if a.c.Health != nil {
		for _, signal := range a.c.Health.Signals {
			if signal.Status == model.Fail {
				f.pass("%s; verify tries it again", describeSignal(signal))
			}
		}
	}
	if len(f.passes) == 0 {
		f.doubt("collect again with --probe ADDRESS=URL, so that verify can tell whether the service is back", "no probe shows the impact")
	}
	return f.gate(model.GateValidation)
}
