package report

import (
	"cmp"
	"slices"
	"time"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// An Event is one line of an incident's history.
type Event struct {
	At        time.Time
	Who, What string
}

// Recovered reports whether verify has passed, which makes the record that of a closed incident.
func (r *Record) Recovered() bool { return r.Progress == model.Recovered }

// Broke says what went wrong at each address.
func (r *Record) Broke() []string {
	var lines []string
	for i := range r.Rows {
		if row := &r.Rows[i]; needsDetail(row) {
			lines = append(lines, row.Label()+": "+row.Finding)
		}
	}
	if len(lines) == 0 {
		return r.Reasons
	}
	return lines
}

// History lists what was done from the failure to the verification, oldest first.
func (r *Record) History() []Event {
	run, v := r.Context, r.Validation
	events := []Event{
		{run.StartedAt, run.Identity, "Started the apply."},
		{run.FailedAt, "", "The apply failed."},
		{r.AsOf, "", "The evidence was read. The verdict was " + string(r.Verdict) + "."},
	}
	for _, s := range r.Statements {
		events = append(events, Event{s.At, s.By, statementWords(s)})
	}
	if v.Rehearsal != nil {
		events = append(events, Event{v.Rehearsal.At, "", "The imports were rehearsed."})
	}
	for _, check := range v.Checks {
		events = append(events, Event{check.At, check.By, "Checked " + check.Plan + " (" + tally(check.Changes) + "). " + check.Headline})
	}
	if v.Verification != nil {
		for _, w := range v.Verification.Writes[:min(len(v.Verification.Writes), markdownSpans)] {
			events = append(events, Event{w.Start, w.Caller, "Azure logged a " + w.Action + " of " + w.Label + " (" + text.Spaced(w.Outcome) + ")."})
		}
		events = append(events, Event{v.Verification.At, v.Verification.By, "Verified the recovery. " + v.Verification.Headline})
	}
	events = slices.DeleteFunc(events, func(e Event) bool { return e.At.IsZero() })
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.At.Unix(), b.At.Unix()) })
	return events
}

// StatementClaim words what a kind of statement says.
func StatementClaim(kind model.StatementKind) string {
	return cmp.Or(map[model.StatementKind]string{
		model.JobDead:      "the job that holds the lock has ended",
		model.Unlocked:     "nothing holds the lock",
		model.Ours:         "the object belongs to this stack",
		model.Impact:       "the change broke the service",
		model.NotThere:     "the object does not exist",
		model.CauseFixed:   "the cause of the failure is fixed",
		model.Approved:     "a new plan is approved in place of the run's",
		model.LossAccepted: "the object's data may be lost",
		model.ValuesSet:    "Azure has the values that a refresh cannot read",
		model.Repeatable:   "the script may run again, or be left out",
		model.Waived:       "a source cannot be read, and was checked another way",
	}[kind], string(kind))
}

func statementWords(s model.Statement) string {
	words := "stated that "
	if s.Withdraws {
		words = "withdrew the statement that "
	}
	words += StatementClaim(s.Kind)
	if s.Subject != "" {
		words += " (" + s.Subject + ")"
	}
	return words + ". Reason: " + s.Reason
}
