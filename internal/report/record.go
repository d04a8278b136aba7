package report

import (
	"cmp"
	"fmt"
	"time"

	"tftriage/internal/model"
	"tftriage/internal/redact"
)

// Record is the change record that a second person reviews: the diagnosis, what
// was done to validate it, and how to undo it. Everything in it is masked.
type Record struct {
	*model.Diagnosis
	// Redacted is true of a record made from a shareable bundle.
	Redacted   bool       `json:"redacted,omitempty"`
	Validation Validation `json:"validation"`
	WayBack    []string   `json:"way_back"`
	// State is the stamp of the snapshot on which the decision was made.
	State *model.Stamp `json:"state,omitempty"`
	// CollectedAt is zero for a case that a person filled.
	CollectedAt time.Time `json:"-"`
}

// Validation is what the case holds of the recovery's checks.
type Validation struct {
	Rehearsal    *model.Rehearsal    `json:"rehearsal"`
	Checks       []model.Check       `json:"checks"`
	Verification *model.Verification `json:"verification"`
	Health       []model.Signal      `json:"health"`
}

// NewRecord puts together the record of a case and its masked diagnosis.
func NewRecord(c *model.Case, d *model.Diagnosis) *Record {
	v := Validation{Checks: append([]model.Check{}, c.Checks...), Verification: c.Verification, Health: []model.Signal{}}
	if c.Rehearsal != nil {
		rehearsal := *c.Rehearsal
		rehearsal.Plan = nil
		v.Rehearsal = &rehearsal
	}
	if c.Health != nil {
		v.Health = append(v.Health, c.Health.Signals...)
	}
	r := &Record{Diagnosis: d, Redacted: c.Redacted, Validation: redact.Result(redact.For(c), v), WayBack: wayBack(c, d)}
	if c.State != nil && c.State.Lineage != "" {
		r.State = &c.State.Stamp
	}
	if c.Collection != nil {
		r.CollectedAt = c.Collection.StartedAt
	}
	return r
}

// firstLines cuts a list to its first n lines, and one that counts the rest.
func firstLines(lines []string, n int) []string {
	if len(lines) <= n+1 {
		return lines
	}
	return append(lines[:n:n], fmt.Sprintf("and %d more", len(lines)-n))
}

// Title names the record.
func (r *Record) Title() string {
	return "Change record: " + cmp.Or(r.Context.Incident, "failed apply")
}
