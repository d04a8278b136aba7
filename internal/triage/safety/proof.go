// Package safety holds the proof. Advice that changes something has obligations, and each is
// closed only by a ground that cites evidence, or by a person's statement. The verdict follows
// from the rules' findings and the obligations that stay open.
package safety

import (
	"slices"

	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
)

// Obligation is something that must be shown before advice is given. It has the form of a rule.
// A finding that needs nothing is a ground, and any other says why the obligation is open.
type Obligation struct {
	rules.Rule
	// Claim says what must hold.
	Claim string
	For   Advice
	// Holds is true where the advice is held back while the obligation is open.
	Holds bool
}

// Advice is what an obligation is a condition of.
type Advice string

// The kinds of advice.
const (
	AnyAdvice Advice = "any advice"
	Rerun     Advice = "a rerun"
	Import    Advice = "an import"
	Delete    Advice = "deleting an unrecorded object"
	Revert    Advice = "a revert"
)

// All lists the obligations.
func All() []*Obligation {
	return slices.Concat(contextObligations, sourceObligations, rerunObligations, createObligations, changeObligations, deleteObligations, workObligations, adviceObligations)
}

// Entry is one obligation as it stands for one object, or for the whole run.
type Entry struct {
	*Obligation
	rules.Finding
}

// Closed reports whether a ground closes the entry.
func (e Entry) Closed() bool { return e.Need == rules.Nothing && e.Found() }

// Proof holds each obligation that applies to a case. Its zero value proves nothing.
type Proof []Entry

// Prove tries to close each of the obligations.
func Prove(r *facts.Run, obligations []*Obligation) Proof {
	var proof Proof
	for _, obligation := range obligations {
		for _, f := range obligation.Apply(r) {
			proof = append(proof, Entry{obligation, f})
		}
	}
	return proof
}

// Complete reports whether there is a proof, and every entry of it is closed.
func (p Proof) Complete() bool { return len(p) > 0 && len(p.Open()) == 0 }

// Open returns the reason why each open entry is open.
func (p Proof) Open() rules.Findings {
	var open rules.Findings
	for _, e := range p {
		if !e.Closed() {
			open = append(open, e.Finding)
		}
	}
	return open
}

// For returns the entries for some kinds of advice.
func (p Proof) For(advice ...Advice) Proof {
	return slices.DeleteFunc(slices.Clone(p), func(e Entry) bool { return !slices.Contains(advice, e.For) })
}

// result is what an obligation's function returns: nothing where it does not apply.
type result = []rules.Finding

// shown closes an obligation with a ground.
func shown(ground facts.Detail) result { return result{{Need: rules.Nothing, Detail: ground}} }

// open leaves an obligation open, and says why and what would close it.
func open(need rules.Need, remedy rules.Remedy, why facts.Detail) result {
	return result{{Need: need, Remedy: remedy, Detail: why}}
}

// explained leaves an obligation open where a rule's finding already says why, and what to do.
func explained(why facts.Detail) result { return open(rules.Step, "", why) }

// first returns the first ground that holds, or else leaves the obligation open.
func first(otherwise result, grounds ...facts.Detail) result {
	if i := slices.IndexFunc(grounds, facts.Detail.Found); i >= 0 {
		return shown(grounds[i])
	}
	return otherwise
}

// given returns a ground if its condition holds.
func given(condition bool, c facts.Clue) facts.Detail {
	if !condition {
		return facts.Detail{}
	}
	return clue(c)
}

func clue(c facts.Clue) facts.Detail { return facts.Detail{Clue: c} }
