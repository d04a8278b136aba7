package triage

import (
	"cmp"
	"slices"
	"time"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// ground is the line of the verdict table that held.
type ground int

const (
	groundWrongContext ground = iota
	groundOtherWriter
	groundUnsavedState
	groundRows
	groundCollateral
	groundHarmfulImport
	groundHarmfulReverse
	groundWait
	groundImpact
	groundRemoval
	groundImport
	groundRerun
	groundSurprises
	groundUndecided
)

type decision struct {
	verdict model.Verdict
	ground  ground
	reasons []string
	gates   []model.Gate
}

func (d *decision) gate(name string) model.Gate {
	if i := slices.IndexFunc(d.gates, func(g model.Gate) bool { return g.Name == name }); i >= 0 {
		return d.gates[i]
	}
	return model.Gate{}
}

func (d decision) is(verdict model.Verdict, on ground, reasons []string, gates ...model.Gate) decision {
	d.verdict, d.ground, d.reasons, d.gates = verdict, on, reasons, append(d.gates, gates...)
	return d
}

// decide settles the run first, then the addresses. The first line that holds wins.
func (a *analysis) decide() decision {
	d := decision{gates: []model.Gate{a.writerGate(), a.contextGate(), a.evidenceGate()}}
	if ownership, relevant := a.ownershipGate(); relevant {
		d.gates = append(d.gates, ownership)
	}
	if escalation, ok := a.escalation(d); ok {
		return escalation
	}
	if waiting := a.needing(needWait); len(waiting) > 0 {
		return d.is(model.VerdictWait, groundWait, whys(waiting))
	}
	if harmful := a.harmful(); len(harmful) > 0 {
		return a.decideRollback(d, harmful)
	}
	if broken := a.needing(needRemoval); len(broken) > 0 {
		return d.is(model.VerdictRollback, groundRemoval, whys(broken), a.causeGate())
	}
	if unrecorded := a.needing(needImport); len(unrecorded) > 0 {
		return d.is(model.VerdictImport, groundImport, whys(unrecorded), a.postImportGate())
	}
	if undecided := a.undecided(); len(undecided) > 0 {
		return d.is(model.VerdictEscalate, groundUndecided, undecided)
	}
	fresh := a.freshPlanGate()
	if fresh.Status == model.Fail {
		return d.is(model.VerdictEscalate, groundSurprises, fresh.Evidence, fresh)
	}
	return d.is(model.VerdictRerun, groundRerun, a.coherence(), a.causeGate(), fresh)
}

func (a *analysis) escalation(d decision) (decision, bool) {
	escalate := func(on ground, reasons []string, gates ...model.Gate) (decision, bool) {
		return d.is(model.VerdictEscalate, on, reasons, gates...), true
	}
	switch rows := a.needing(needEscalation); {
	case len(a.wrongContext) > 0:
		return escalate(groundWrongContext, a.wrongContext)
	case len(a.otherWriter) > 0:
		return escalate(groundOtherWriter, a.otherWriter)
	case a.unsaved():
		return escalate(groundUnsavedState, append([]string{"errored.tfstate holds work that the stored state lacks; an apply now would fork the state"}, whys(rows)...))
	case a.unsavedElsewhere():
		return escalate(groundUnsavedState, append([]string{"the log shows that the state could not be saved, and the run's errored.tfstate is not in the case"}, whys(rows)...))
	case len(rows) > 0:
		return escalate(groundRows, whys(rows))
	}
	if collateral := a.collateral(); len(collateral) > 0 {
		return escalate(groundCollateral, collateral, a.freshPlanGate())
	}
	if len(a.needing(needImport)) > 0 {
		if gate := a.postImportGate(); gate.Status == model.Fail {
			return escalate(groundHarmfulImport, gate.Evidence, gate)
		}
	}
	return d, false
}

func (a *analysis) decideRollback(d decision, harmful []*subject) decision {
	var reasons []string
	for _, s := range harmful {
		reasons = append(reasons, s.Label()+" was changed by this run, and: "+s.Impact[0])
	}
	reverse := a.reverseGate()
	if reverse.Status == model.Fail {
		return d.is(model.VerdictEscalate, groundHarmfulReverse, append(few(reasons), reverse.Evidence...), reverse)
	}
	return d.is(model.VerdictRollback, groundImpact, few(reasons), reverse, a.validationGate())
}

// undecided says what keeps the evidence from showing that the state and Azure are coherent.
func (a *analysis) undecided() []string {
	switch {
	case !a.hasState():
		return []string{"the state could not be read, so nothing shows what the run recorded"}
	case a.c.Plan == nil && a.freshPlan() == nil && !a.logEnded():
		return []string{"with no plan and no whole log, nothing shows what the run set out to do"}
	}
	return whys(a.needing(needEvidence))
}

func (a *analysis) coherence() []string {
	done := len(a.where(func(s *subject) bool { return s.Action.Writes() && s.Class == model.ClassConverged }))
	left := len(a.where(func(s *subject) bool { return s.Action.Writes() })) - done
	reasons := []string{"nothing that the run created is missing from the state; " + text.Count(done, "change") + " done, " + text.Count(left, "change") + " left"}
	if a.savedPlanStale() {
		reasons = append(reasons, "the saved plan is stale, since the state has moved on: the rerun needs a fresh plan")
	}
	return reasons
}

func (a *analysis) savedPlanStale() bool {
	return a.saved() != nil && a.c.State != nil && a.c.State.Serial != a.saved().Serial
}

// safe is true only of a rerun with every gate passed and nothing left to do first.
func (a *analysis) safe(d decision) bool {
	return d.verdict == model.VerdictRerun && a.lock == lockFree && len(a.untied) == 0 &&
		!slices.ContainsFunc(d.gates, func(g model.Gate) bool { return g.Status != model.Pass }) &&
		!slices.ContainsFunc(a.subjects, func(s *subject) bool { return s.doubt != "" })
}

// lookAgainAt says when waiting may have paid: soon for a running operation, and
// for a late event no later than the log's usual lag.
func (a *analysis) lookAgainAt() time.Time {
	from := cmp.Or(a.run.now, a.run.end)
	if from.IsZero() {
		return from
	}
	soon := from.Add(2 * time.Minute)
	if slices.ContainsFunc(a.needing(needWait), func(s *subject) bool { return s.Reality == model.RealityProvisioning }) {
		return soon.Truncate(time.Second)
	}
	caughtUp := cmp.Or(a.run.end, a.run.start).Add(logLag + time.Second)
	if next := from.Add(5 * time.Minute); next.Before(caughtUp) {
		return next.Truncate(time.Second)
	}
	return caughtUp.Truncate(time.Second)
}
