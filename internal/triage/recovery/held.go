package recovery

import "tftriage/internal/triage/rules"

func (p *planner) withheld() bool { return len(p.HeldBy()) > 0 }

// HeldBy returns the findings that hold a delete back.
func (p *planner) HeldBy() rules.Findings { return p.Findings.With(rules.ListChildren) }

// Recovered reports whether a verification has passed.
func (p *planner) Recovered() bool { return p.Case.Verification != nil && p.Case.Verification.Passed }
