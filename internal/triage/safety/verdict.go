package safety

import (
	"cmp"
	"slices"
	"time"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
)

// Decision is the verdict on a run, with all that it rests on.
type Decision struct {
	*facts.Run
	// Findings holds what the rules found, and then the open obligations.
	Findings rules.Findings
	Proof    Proof
	// Need is the greatest need among the findings. Reasons holds the findings that have it.
	Need    rules.Need
	Reasons rules.Findings
	Verdict model.Verdict
	// Withheld is true where the verdict calls for an import, a delete, an untaint or a revert whose own proof is still open.
	Withheld bool
	// Safe is true only of a rerun whose proof is complete, and against which no finding stands.
	Safe bool
}

// Decide applies the rules and the obligations to a run.
func Decide(r *facts.Run, all []*rules.Rule, obligations []*Obligation) *Decision {
	d := &Decision{Run: r, Proof: Prove(r, obligations), Need: rules.Nothing}
	for _, rule := range all {
		d.Findings = append(d.Findings, rule.Apply(r)...)
	}
	d.Findings = slices.DeleteFunc(d.Findings, d.refuted)
	open := d.Proof.Open()
	d.Findings = append(d.Findings, open.Where(func(f rules.Finding) bool { return f.Remedy != "" || f.Need > rules.Step })...)
	if !slices.ContainsFunc(d.Findings, func(f rules.Finding) bool { return f.Need > rules.Notice }) {
		// No rule explains why these are open, so they must speak for themselves.
		d.Findings = append(d.Findings, open...)
	}
	for _, f := range d.Findings {
		d.Need = max(d.Need, f.Need)
	}
	d.Reasons, d.Verdict = d.Findings.Needing(d.Need), d.Need.Verdict()
	d.Safe = d.Need <= rules.Notice && d.Proof.Complete()
	d.Withheld = d.Verdict != model.VerdictEscalate && d.Verdict != model.VerdictWait && len(d.HeldBy()) > 0
	return d
}

// HeldBy returns the open obligations that hold an import, a delete or a revert back.
func (d *Decision) HeldBy() rules.Findings {
	return slices.DeleteFunc(slices.Clone(d.Proof), func(e Entry) bool { return !e.Holds }).Open()
}

// Recovered reports whether a verification has passed since the evidence was last collected.
func (d *Decision) Recovered() bool {
	v := d.Case.Verification
	return v != nil && v.Passed && (!d.Collected() || !v.At.Before(d.Case.Collection.StartedAt.Truncate(time.Second)))
}

// remedies holds the remedy that each kind of advice stands for.
var remedies = map[Advice]rules.Remedy{Import: rules.ImportIt, Delete: rules.DeleteFailed, Revert: rules.RevertChange}

// refuted reports whether evidence contradicts an obligation of the advice that a finding calls for.
func (d *Decision) refuted(f rules.Finding) bool {
	return f.Remedy == rules.DeleteFailed && slices.ContainsFunc(d.Proof, func(e Entry) bool {
		return e.For == Delete && e.Object == f.Object && e.Need > rules.Delete
	})
}

// Advice returns the kinds of advice whose obligations bear on the verdict.
func (d *Decision) Advice() []Advice {
	advice := []Advice{AnyAdvice}
	if d.Need <= rules.Approval || slices.ContainsFunc(d.Proof, func(e Entry) bool { return e.For == Rerun && e.Need == d.Need }) {
		advice = append(advice, Rerun)
	}
	for kind, remedy := range remedies {
		if len(d.Findings.With(remedy)) > 0 || kind == Delete {
			advice = append(advice, kind)
		}
	}
	return advice
}

// Gate groups the findings and the grounds about one question, such as whether anyone else writes the state.
type Gate struct {
	Name string
	// Against holds the findings against it, worst first. Grounds holds the closed obligations.
	Against, Grounds rules.Findings
}

// Status is Pass only where something speaks for the gate, and nothing against it.
func (g Gate) Status() model.Status {
	switch {
	case len(g.Against) > 0 && g.Against[0].Need.Contradicted():
		return model.Fail
	case len(g.Against) > 0 || len(g.Grounds) == 0:
		return model.Unknown
	}
	return model.Pass
}

// Gates returns the gates that bear on the verdict.
func (d *Decision) Gates() []Gate {
	names := []string{model.GateWriter, model.GateContext, model.GateEvidence}
	if slices.ContainsFunc(d.Objects, func(o *facts.Object) bool { return o.Is(facts.Orphan, facts.OwnerNotShown) }) {
		names = append(names, model.GateOwnership)
	}
	switch {
	case d.Verdict == model.VerdictRerun:
		names = append(names, model.GateCause, model.GateFreshPlan)
	case d.Need == rules.Import:
		names = append(names, model.GatePostImport)
	case d.Need == rules.Delete:
		names = append(names, model.GateCause)
	case d.Need == rules.Revert:
		names = append(names, model.GateReverse, model.GateValidation)
	case d.Verdict == model.VerdictEscalate && !slices.Contains(names, d.Reasons[0].Rule.Gate) && d.Reasons[0].Rule.Gate != "":
		names = append(names, d.Reasons[0].Rule.Gate)
	}
	gates := make([]Gate, len(names))
	for i, name := range names {
		gates[i] = gateOf(name, d.Findings, d.Proof)
	}
	return gates
}

func gateOf(name string, findings rules.Findings, proof Proof) Gate {
	g := Gate{Name: name}
	for _, contradicted := range []bool{true, false} {
		g.Against = append(g.Against, findings.Where(func(f rules.Finding) bool {
			return f.Rule.Gate == name && f.Need.Contradicted() == contradicted && f.Need > rules.Notice
		})...)
	}
	for _, e := range proof {
		if e.Gate == name && e.Closed() {
			g.Grounds = append(g.Grounds, e.Finding)
		}
	}
	if len(g.Against) == 0 {
		g.Against = proof.Open().Where(func(f rules.Finding) bool { return f.Rule.Gate == name })
	}
	return g
}

// AzureIsBusy reports whether the wait is for a running operation, and not only for a late event.
func (d *Decision) AzureIsBusy() bool {
	return slices.ContainsFunc(d.Findings.Needing(rules.Wait), func(f rules.Finding) bool {
		return f.Object.Condition() == model.RealityProvisioning || f.Clue == ParentBusy || f.Clue == WriteNotEnded || f.Clue == facts.DirectoryLags
	})
}

// LookAgainAt says when waiting may have paid: soon for a running operation, and for a late event within the log's lag.
func (d *Decision) LookAgainAt() time.Time {
	from := cmp.Or(d.AsOf, d.End)
	if from.IsZero() || d.Verdict != model.VerdictWait {
		return time.Time{}
	}
	at := from.Add(5 * time.Minute)
	if caughtUp := cmp.Or(d.End, d.Start).Add(facts.LogLag + time.Second); d.AzureIsBusy() {
		at = from.Add(2 * time.Minute)
	} else if caughtUp.Before(at) && caughtUp.After(from) {
		at = caughtUp
	}
	return at.Truncate(time.Second)
}
