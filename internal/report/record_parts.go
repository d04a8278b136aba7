package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"tftriage/internal/model"
	"tftriage/internal/phrase"
)

func (r *Record) facts() []Fact {
	facts := Facts(r.Context)
	if r.State != nil {
		facts = append(facts, Fact{"State now", fmt.Sprintf("lineage %s, serial %d", r.State.Lineage, r.State.Serial), "the snapshot"})
	}
	return facts
}

// warnings returns the alerts, and what was irregular about the run if no alert says so.
func (r *Record) warnings() []string {
	all := slices.Clone(r.Alerts)
	add := func(prefix, text string) {
		if text != "" && !slices.ContainsFunc(r.Alerts, func(alert string) bool { return strings.Contains(alert, text) }) {
			all = append(all, prefix+text)
		}
	}
	add("Break-glass run: ", r.Context.BreakGlass)
	for _, warning := range r.Context.Warnings {
		add("Irregular run: ", warning)
	}
	if r.Provisional {
		all = append(all, "This verdict is provisional: the plans were not made.")
	}
	return firstLines(all, 20)
}

func (r *Record) retryAnswer() string {
	switch {
	case r.SafeToRerun:
		return "yes"
	case r.Verdict == model.VerdictRerun:
		return "only after the steps"
	}
	return "no"
}

func spelled[T ~string](name T) string { return strings.ReplaceAll(string(name), "_", " ") }

// A classCount is how many rows have a class.
type classCount struct {
	Class model.Class
	Count int
}

func (r *Record) classCounts() []classCount {
	counts := map[model.Class]int{}
	for i := range r.Rows {
		counts[r.Rows[i].Class]++
	}
	var all []classCount
	for _, class := range model.Classes() {
		if counts[class] > 0 {
			all = append(all, classCount{class, counts[class]})
		}
	}
	return all
}

// fewRows is the size of a matrix that is shown whole.
const fewRows = 25

// matrix returns at most limit rows, worst first. A large one lacks the converged rows that the run left alone.
func (r *Record) matrix(limit int) (rows []*model.Row, omitted int) {
	for i := range r.Rows {
		row := &r.Rows[i]
		if len(rows) < limit && (len(r.Rows) <= fewRows || !Quiet(*row) || needsDetail(row)) {
			rows = append(rows, row)
		}
	}
	return rows, len(r.Rows) - len(rows)
}

func needsDetail(row *model.Row) bool {
	calm := Quiet(*row) || row.Class == model.ClassConverged || row.Class == model.ClassPending
	return !calm || row.Failure != nil || row.DataLost || len(row.Impact) > 0 || len(row.Diffs) > 0
}

// shownValue spells one side of a difference.
func shownValue(v model.Value) string {
	if v.IsString() && v != `""` {
		return v.Text()
	}
	return cmp.Or(shortened(string(v), 200), "–")
}

func shortened(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + " …"
}

// timeline returns at most limit spans, in their order. Failures and other callers' writes are the last to go.
func (r *Record) timeline(limit int) (spans []model.Span, omitted int) {
	notable := func(s model.Span) bool { return s.Foreign || s.Outcome != model.Completed }
	spare := limit
	for _, s := range r.Timeline {
		if notable(s) {
			spare--
		}
	}
	for _, s := range r.Timeline {
		if len(spans) == limit || !notable(s) && spare <= 0 {
			continue
		}
		if spans = append(spans, s); !notable(s) {
			spare--
		}
	}
	return spans, len(r.Timeline) - len(spans)
}

func spanActor(s model.Span) string {
	switch {
	case !s.Azure:
		return "Terraform"
	case s.Foreign:
		return "Azure, not this run: " + cmp.Or(s.Caller, "unknown caller")
	}
	return "Azure, this run"
}

func spanOutcome(s model.Span) string {
	outcome := spelled(s.Outcome)
	if s.Outcome == model.InFlight {
		outcome = "no end seen"
	}
	if !s.Start.IsZero() && s.End.Sub(s.Start) >= time.Second {
		outcome += ", " + s.End.Sub(s.Start).Round(time.Second).String()
	}
	return outcome
}

func statementLine(s model.Statement) string {
	claim := map[model.StatementKind]string{
		model.JobDead:    "the job that holds the lock is dead",
		model.Unlocked:   "nothing holds the lock",
		model.Ours:       "the object belongs to this stack",
		model.Impact:     "the change broke the service",
		model.NotThere:   "the object does not exist",
		model.CauseFixed: "the cause is fixed",
	}[s.Kind]
	claim = cmp.Or(claim, string(s.Kind))
	if s.Subject != "" {
		claim += " (" + s.Subject + ")"
	}
	verb := " stated that "
	if s.Withdraws {
		verb = " withdrew the statement that "
	}
	return phrase.Instant(s.At) + ": " + s.By + verb + claim + ". Reason: " + s.Reason
}

func gapLine(g model.Gap) string {
	line := g.Cause
	if name := cmp.Or(g.File, spelled(g.Source)); name != "" && !strings.Contains(line, name) {
		line = name + ": " + line
	}
	if g.Next != "" {
		line = strings.TrimSuffix(line, ".") + ". Next: " + g.Next
	}
	return shortened(line, 1000)
}

// A validationItem is one item of the validation, with what it found.
type validationItem struct {
	Name    string
	Status  model.Status
	Summary string
	Details []string
}

func statusOf(passed bool) model.Status {
	if passed {
		return model.Pass
	}
	return model.Fail
}

func (r *Record) validationItems() []validationItem {
	v := r.Validation
	var items []validationItem
	if v.Rehearsal != nil {
		items = append(items, r.rehearsalItem())
	} else if r.Verdict == model.VerdictImport {
		items = append(items, validationItem{"Rehearsal of the imports", model.Unknown, "not run yet", nil})
	}
	for _, check := range v.Checks[max(0, len(v.Checks)-10):] {
		item := validationItem{Name: "Check of " + check.Plan, Status: statusOf(check.Passed), Summary: phrase.Instant(check.At)}
		if check.FullPlanOwed {
			item.Summary += "; a targeted plan, so a full plan is still owed"
		}
		for _, f := range check.Findings {
			item.Details = append(item.Details, strings.TrimPrefix(f.Label()+": "+f.Reason, ": "))
		}
		items = append(items, item)
	}
	if len(v.Checks) == 0 {
		items = append(items, validationItem{"Check of the recovery plan", model.Unknown, "not run yet", nil})
	}
	for _, s := range v.Health[:min(len(v.Health), 20)] {
		target := cmp.Or(s.Target, string(s.Address), s.AzureID)
		items = append(items, validationItem{"Health (" + spelled(s.Kind) + ") of " + target, s.Status, strings.TrimSpace(phrase.Instant(s.At) + " " + s.Detail), nil})
	}
	verified := validationItem{Name: "Verification after the recovery", Status: model.Unknown, Summary: "not run yet"}
	if v.Verification != nil {
		verified.Status, verified.Summary = statusOf(v.Verification.Passed), phrase.Instant(v.Verification.At)
		for _, g := range v.Verification.Gates {
			verified.Details = append(verified.Details, string(g.Status)+": "+strings.Join(append([]string{g.Label}, firstLines(g.Evidence, 3)...), ". "))
		}
	}
	return append(items, verified)
}

func (r *Record) rehearsalItem() validationItem {
	rehearsal := r.Validation.Rehearsal
	item := validationItem{Name: "Rehearsal of the imports", Status: model.Pass}
	item.Summary = phrase.Instant(rehearsal.At) + ", on serial " + strconv.FormatInt(rehearsal.State.Serial, 10)
	if r.State != nil && *r.State != rehearsal.State {
		item.Status, item.Summary = model.Unknown, item.Summary+", which is not the state of this decision"
	}
	if rehearsal.Error != "" {
		item.Status, item.Details = model.Fail, []string{shortened(rehearsal.Error, 1000)}
	}
	for _, imp := range rehearsal.Imports {
		line := string(imp.To) + ": " + spelled(imp.Result)
		if len(imp.Attributes) > 0 {
			line += " (" + strings.Join(firstLines(imp.Attributes, 10), ", ") + ")"
		}
		if imp.Result == model.ImportReplaces || imp.Result == model.ImportFails || len(imp.Conflicts) > 0 {
			item.Status = model.Fail
		}
		item.Details = append(item.Details, line)
	}
	return item
}
