package report

import (
	"fmt"
	"slices"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

func (m *markdownRecord) timeline() {
	m.block("## Timeline")
	spans, omitted := m.Record.timeline(markdownSpans)
	if len(spans) == 0 {
		m.block("The case shows no operation.")
		return
	}
	rows := [][]string{{"Start", "Who", "Operation", "Object", "Outcome"}}
	for _, s := range spans {
		start := text.Instant(s.Start)
		if s.Estimated && start != "" {
			start = "about " + start
		}
		outcome := text.Markdown(spanOutcome(s))
		if s.Outcome != model.Completed {
			outcome = "**" + outcome + "**"
		}
		rows = append(rows, []string{start, text.Markdown(spanActor(s)), text.Markdown(s.Action), text.CellCode(s.Label), outcome})
	}
	m.table(rows)
	m.omitted(omitted, "operations")
}

func (m *markdownRecord) matrix() {
	m.block("## Matrix")
	if len(m.Rows) == 0 {
		m.block("The case names no resource.")
		return
	}
	m.block("%s.", strings.Join(linesOf(m.classCounts(), func(c classCount) string { return fmt.Sprintf("%d %s", c.Count, text.Spaced(c.Class)) }), ", "))
	shown, omitted := m.Record.matrix(markdownRows)
	rows := [][]string{{"Address", "Config", "State", "Azure", "Finding"}}
	for _, row := range shown {
		rows = append(rows, []string{
			text.CellCode(row.Label()), text.Markdown(ConfigCell(*row)), text.Markdown(StateCell(*row)),
			text.Markdown(AzureCell(*row)), text.Markdown(row.Finding),
		})
	}
	if len(shown) > 0 {
		m.table(rows)
		m.block(matrixLegend)
	}
	m.omitted(omitted, "rows")
	detailed := slices.DeleteFunc(shown, func(row *model.Row) bool { return !needsDetail(row) })
	first := detailed[:min(len(detailed), markdownDetails)]
	if slices.ContainsFunc(first, func(row *model.Row) bool { return len(row.Diffs) > 0 }) {
		m.block(diffLegend)
	}
	for _, row := range first {
		m.detail(row)
	}
	m.omitted(len(detailed)-len(first), "rows' details")
}

// writes lists what Azure logged of an object. Its support asks for the correlation ID.
func (m *markdownRecord) writes(writes []model.Write) {
	if len(writes) == 0 {
		return
	}
	const newest = 5
	rows := [][]string{{"In Azure", "Outcome", "Caller", "Correlation ID"}}
	for _, w := range writes[max(0, len(writes)-newest):] {
		rows = append(rows, []string{
			text.Markdown(string(w.Verb) + " " + text.Instant(w.Start)), text.Markdown(strings.TrimSpace(text.Spaced(w.Outcome) + " " + w.ErrorCode)),
			text.Markdown(writeCaller(w)), text.CellCode(w.CorrelationID),
		})
	}
	m.table(rows)
	m.omitted(len(writes)-newest, "writes")
}

func (m *markdownRecord) detail(row *model.Row) {
	m.block("### %s", text.Code(row.Label()))
	if row.AzureID != "" {
		m.block("Azure ID: %s", text.Code(row.AzureID))
	}
	m.list(append(row.Evidence[:len(row.Evidence):len(row.Evidence)], row.Impact...))
	if len(row.Diffs) > 0 {
		rows := [][]string{{"Property", "Config", "State", "Azure"}}
		for _, diff := range row.Diffs[:min(len(row.Diffs), markdownLines)] {
			path := text.CellCode(diff.Path)
			if diff.ForceNew {
				path += " (forces a replace)"
			}
			rows = append(rows, append([]string{path}, linesOf([]model.Value{diff.Config, diff.State, diff.Azure}, func(v model.Value) string {
				return text.CellCode(shownValue(v))
			})...))
		}
		m.table(rows)
		m.omitted(len(row.Diffs)-markdownLines, "properties")
	}
	m.writes(row.Writes)
	if row.Failure != nil && row.Failure.Message != "" {
		m.block("%s", text.CodeBlock("text", wrapped(shortened(row.Failure.Message, 1200))))
	}
}
