package incident

import (
	"tftriage/internal/catalog/importgen"
	"tftriage/internal/model"
	"tftriage/internal/redact"
	"tftriage/internal/report"
)

// Record returns the change record: the diagnosis, what was done to validate it, and how to undo it. It is masked.
func (in *Incident) Record() *report.Record {
	c, d := in.evidence, in.Diagnose()
	v := report.Validation{Checks: append([]model.Check{}, c.Checks...), Verification: c.Verification, Health: []model.Signal{}}
	if c.Rehearsal != nil {
		rehearsal := *c.Rehearsal
		rehearsal.Plan = nil
		v.Rehearsal = &rehearsal
	}
	if c.Health != nil {
		v.Health = append(v.Health, c.Health.Signals...)
	}
	r := &report.Record{Diagnosis: d, Redacted: c.Redacted, Validation: redact.Result(redact.For(c), v), WayBack: wayBack(c, d)}
	for _, imp := range in.Imports().List {
		r.ImportBlocks = append(r.ImportBlocks, string(importgen.Blocks([]model.Import{imp})))
	}
	if c.State != nil && c.State.Lineage != "" {
		r.State = &c.State.Stamp
	}
	return r
}
