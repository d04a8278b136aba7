package report

import (
	"cmp"
	"fmt"
	"slices"

	"tftriage/internal/model"
)

// ProofStatus returns Pass for an obligation that is closed, and Unknown for one that is open.
func ProofStatus(o model.Obligation) model.Status {
	if o.Ground == "" {
		return model.Unknown
	}
	return model.Pass
}

// ProofSummary says how much of the proof is shown.
func ProofSummary(p model.Proof) string {
	closed := 0
	for _, o := range p.Obligations {
		if o.Ground != "" {
			closed++
		}
	}
	return fmt.Sprintf("%d of %d conditions are shown to hold", closed, len(p.Obligations))
}

// Obligations returns the proof's obligations, the open ones first.
func Obligations(p model.Proof) []model.Obligation {
	return slices.SortedStableFunc(slices.Values(p.Obligations), func(a, b model.Obligation) int {
		return cmp.Compare(min(len(a.Ground), 1), min(len(b.Ground), 1))
	})
}

// Claim returns what an obligation says must hold, after the address that it is about.
func Claim(o model.Obligation) string {
	if o.Address == "" {
		return o.Claim
	}
	return o.Label() + ": " + o.Claim
}

// Ground returns the evidence that closes an obligation with the name of its ground, or what is still missing.
func Ground(o model.Obligation) string {
	switch {
	case o.Ground == "":
		return "Not shown: " + o.Evidence
	case o.NotChecked:
		return "Not checked in Azure: " + o.Evidence + " [" + o.Ground + "]"
	}
	return o.Evidence + " [" + o.Ground + "]"
}

func (p *page) proof(proof model.Proof) {
	if p.Verbose && len(proof.Obligations) > 0 {
		p.heading("The proof: " + ProofSummary(proof))
		for _, o := range Obligations(proof) {
			status := ProofStatus(o)
			p.para("  "+p.paint(inkOf(status), Mark(status))+" ", plain, Claim(o))
			p.para("      ", faint, Ground(o))
		}
		return
	}
	var unchecked []string
	for _, o := range proof.Obligations {
		if o.NotChecked {
			unchecked = append(unchecked, o.Label()+": "+o.Evidence)
		}
	}
	p.list("Not checked in Azure", p.some(unchecked, mostLines))
}
