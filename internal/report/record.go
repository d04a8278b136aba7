package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tftriage/internal/evidence"
	"tftriage/internal/model"
	"tftriage/internal/planreview"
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
	return r
}

// wayBack says how to undo the decision, and what cannot be undone. It holds
// no command: going back is a change too, and needs a plan and a review of its own.
func wayBack(c *model.Case, d *model.Diagnosis) []string {
	var ways []string
	lost := addressesOf(d.Rows, func(r *model.Row) bool { return r.DataLost })
	if lost != "" {
		ways = append(ways, "Terraform has no way back to the data that the run destroyed at "+lost+". Restore it from a backup.")
	}
	revert := "revert " + commitName(d.Context.Commit, "the change")
	if c.Collection != nil && c.Collection.Checkout.PreviousCommit != "" {
		revert += " (back to " + commitName(c.Collection.Checkout.PreviousCommit, "") + ")"
	}
	switch d.Verdict {
	case model.VerdictEscalate, model.VerdictWait:
		ways = append(ways, "Waiting and asking change nothing. Leave the state and Azure as they are until there is a decision.")
	case model.VerdictRollback:
		ways = append(ways, "To undo the rollback, bring "+commitName(d.Context.Commit, "the change")+" back as a new change, with a full plan and a review.")
	case model.VerdictImport:
		ways = append(ways, "Importing changes only the state. Until the apply, deleting the import blocks undoes it. "+
			"After it, have the state forget those addresses (runbook state-surgery). Deleting their resource blocks would destroy the objects.")
		fallthrough
	case model.VerdictRerun:
		ways = append(ways, "To undo the change itself, "+revert+", and review the full plan that follows: it deletes what the change created.")
		ways = append(ways, pendingLosses(d.Rows)...)
	}
	if c.Reverse != nil && !c.Reverse.Errored {
		ways = append(ways, "The previous commit was planned against the snapshot: "+planCounts(c.Reverse)+".")
	}
	for _, kind := range []model.StepKind{model.StepDelete, model.StepPushState, model.StepRemoveState} {
		if i := slices.IndexFunc(d.Steps, func(s model.Step) bool { return s.Kind == kind }); i >= 0 && kind == model.StepDelete {
			ways = append(ways, fmt.Sprintf("Step %d deletes an object in Azure, which cannot be undone.", i+1))
		} else if i >= 0 {
			ways = append(ways, fmt.Sprintf("Step %d changes the state by hand. The backup taken before it is its way back.", i+1))
		}
	}
	return append(ways, snapshotNote(c))
}

func pendingLosses(rows []model.Row) []string {
	at := addressesOf(rows, func(r *model.Row) bool {
		return r.Class == model.ClassPending && r.Action.Destroys() && planreview.HoldsData(r.Address.Type())
	})
	if at == "" {
		return nil
	}
	return []string{"What remains of the approved plan destroys data at " + at + ". A revert does not bring it back: back it up first."}
}

func snapshotNote(c *model.Case) string {
	path, found := evidence.Find(c, evidence.RoleState)
	if !found || c.State == nil || c.State.Missing {
		return "The case holds no snapshot of the state. Take one before anything changes it."
	}
	note := "The state as it was after the failure is " + path + " in the case"
	if c.Redacted {
		note += " that this bundle was made from"
	}
	if c.State.Lineage != "" {
		note += fmt.Sprintf(" (lineage %s, serial %d)", c.State.Lineage, c.State.Serial)
	}
	return note + ". Restoring it is state surgery: it needs a verified backup and a second reviewer."
}

func planCounts(p *model.Plan) string {
	var add, change, destroy int
	for i := range p.Changes {
		action := p.Changes[i].Action
		if action.Creates() {
			add++
		}
		if action == model.Update {
			change++
		}
		if action.Destroys() {
			destroy++
		}
	}
	return fmt.Sprintf("%d to add, %d to change, %d to destroy", add, change, destroy)
}

func commitName(commit, unknown string) string {
	if commit == "" {
		return unknown
	}
	return "commit " + commit[:min(len(commit), 12)]
}

func addressesOf(rows []model.Row, match func(*model.Row) bool) string {
	var addresses []string
	for i := range rows {
		if match(&rows[i]) {
			addresses = append(addresses, rows[i].Label())
		}
	}
	return strings.Join(firstLines(addresses, 5), ", ")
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
