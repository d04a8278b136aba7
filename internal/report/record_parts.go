package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

func (r *Record) facts() []Fact {
	facts := Facts(r.Context)
	if r.State != nil {
		facts = append(facts, Fact{"State after the failure", fmt.Sprintf("lineage %s, serial %d", r.State.Lineage, r.State.Serial), "the case's copy of the state"})
	}
	return facts
}

// The legends, for a reader who has never seen the tool.
const (
	matrixLegend = "Config is what the approved plan does to the resource. State is ✓ if the state has the resource, and – if it does not. " +
		"Azure is what Azure shows. A ? means that tftriage could not find out."
	diffLegend = "In a table of properties, – means that no value is known. A value that may be secret is shown as (hidden A). Within one property, equal letters mean equal values."
)

// An ask is a step that puts a question to someone.
type ask struct{ Whom, Question string }

// asks returns what the person who is escalated to has to answer.
func (r *Record) asks() []ask {
	var asks []ask
	for _, step := range r.Steps {
		if step.Question != "" && !step.Done {
			asks = append(asks, ask{step.Text, step.Question})
		}
	}
	return asks[:min(len(asks), 3)]
}

// A piece is a part of a sentence: words, or a command in backticks, which is set as code.
type piece struct {
	Text string
	Code bool
}

// pieces splits a sentence at the tftriage commands that it holds between backticks. Other backticks stay text.
func pieces(text string) []piece {
	const opening = "`tftriage "
	var all []piece
	for {
		before, rest, _ := strings.Cut(text, opening)
		command, after, closed := strings.Cut(rest, "`")
		if !closed {
			return append(all, piece{Text: text})
		}
		all, text = append(all, piece{Text: before}, piece{opening[1:] + command, true}), after
	}
}

// notShown says how many items a list left out, and where to find them.
func notShown(count int, what string) string {
	return fmt.Sprintf("Not shown: %d more %s. To see them all, run `tftriage report CASE --json`, or open report.json in a bundle.", count, what)
}

func writeCaller(w model.Write) string {
	if w.ByRun {
		return w.Caller + " (this run)"
	}
	return w.Caller + " (not this run)"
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
		add("Unusual about the run: ", warning)
	}
	if r.Provisional && !r.Recovered() {
		all = append(all, "This verdict is provisional: no fresh plan was made.")
	}
	return FirstLines(all, 20)
}

func (r *Record) retryAnswer() string {
	switch {
	case r.Recovered():
		return "not needed"
	case r.SafeToRerun:
		return "yes"
	case r.Verdict == model.VerdictRerun:
		return "only after the steps"
	}
	return "no"
}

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

// timeline returns at most limit spans, in their order. It keeps failures and other callers' writes in preference to the rest.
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
	outcome := text.Spaced(s.Outcome)
	if s.Outcome == model.InFlight {
		outcome = "no end seen"
	}
	if !s.Start.IsZero() && s.End.Sub(s.Start) >= time.Second {
		outcome += ", " + s.End.Sub(s.Start).Round(time.Second).String()
	}
	return outcome
}

func statementLine(s model.Statement) string {
	return text.Instant(s.At) + ": " + s.By + " " + statementWords(s)
}

// handoverFacts says who sent a bundle, and where its stack is.
func (r *Record) handoverFacts() []Fact {
	h := cmp.Or(r.Handover, &model.Handover{})
	facts := []Fact{{Name: "From", Value: h.Sender}, {Name: "Note", Value: h.Note}, {Name: "Repository", Value: h.Repository}, {Name: "Stack", Value: h.Stack}}
	return slices.DeleteFunc(facts, func(f Fact) bool { return f.Value == "" })
}

func (r *Record) gapLine(g model.Gap) string {
	line := g.Cause
	if name := cmp.Or(g.File, text.Spaced(g.Source)); name != "" && !strings.Contains(line, name) {
		line = name + ": " + line
	}
	if g.Next != "" {
		line = strings.TrimSuffix(line, ".") + ". Next: " + g.Next
	}
	if len(g.Command) > 0 {
		line += " (" + r.Shell.Command(g.Command...) + ")"
	}
	return shortened(line, 1000)
}
