package report

import (
	"cmp"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// Record is the change record that a second person reviews: the diagnosis, what
// was done to validate it, and how to undo it. Everything in it is masked.
type Record struct {
	*model.Diagnosis
	// Redacted is true of a record made from a shareable bundle.
	Redacted   bool       `json:"redacted,omitempty"`
	Validation Validation `json:"validation"`
	WayBack    []string   `json:"way_back"`
	// ImportBlocks holds the HCL of each import that may be written.
	ImportBlocks []string `json:"-"`
	// State is the stamp of the snapshot on which the decision was made.
	State *model.Stamp `json:"state,omitempty"`
	// Handover is set in the record of a bundle.
	Handover *model.Handover `json:"handover,omitempty"`
}

// Validation is what the case holds of the recovery's checks.
type Validation struct {
	Rehearsal    *model.Rehearsal    `json:"rehearsal"`
	Checks       []model.Check       `json:"checks"`
	Verification *model.Verification `json:"verification"`
	Health       []model.Signal      `json:"health"`
}

// FirstLines is like text.First, but never replaces a single line by "and 1 more".
func FirstLines(lines []string, n int) []string {
	if len(lines) <= n+1 {
		return lines
	}
	return text.First(lines, n)
}

// Title names the record.
func (r *Record) Title() string {
	if r.Recovered() {
		return "Incident record: " + cmp.Or(r.Context.Incident, "failed apply")
	}
	return "Change record: " + cmp.Or(r.Context.Incident, "failed apply")
}
