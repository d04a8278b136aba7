package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

type timelinePane struct {
	s *session
	cursor
	// everything stretches the axis over other callers' writes too.
	everything bool
}

func (p *timelinePane) move(by int) { p.cursor.move(by, len(p.s.data.chart.spans)) }

func (p *timelinePane) items() (count, current int, text func(int) string) {
	spans := p.s.data.chart.spans
	return len(spans), p.at, func(i int) string { return spans[i].Label + " " + spans[i].Caller }
}

func (p *timelinePane) bindings() []binding {
	c := &p.s.data.chart
	if len(c.spans) == 0 {
		return nil
	}
	p.move(0)
	var keys []binding
	if row := p.s.data.row(model.Address(c.spans[p.at].Label)); row != nil {
		keys = append(keys, bind("enter", "open row", func() tea.Cmd { return p.s.openRow(row) }))
	}
	if c.all != c.run {
		keys = append(keys, bind("z", pick(p.everything, "zoom to the run", "zoom out"), act(func() { p.everything = !p.everything })))
	}
	return append(keys, bind("n", "next failure or other caller", act(func() {
		for i := range c.spans {
			if at := (p.at + 1 + i) % len(c.spans); c.spans[at].Foreign || c.spans[at].Outcome != model.Completed {
				p.at = at
				return
			}
		}
	})))
}

// The bars differ in shape as well as in colour.
const terraformBar, azureBar, foreignBar = "━", "═", "▒"

// axis is the part of each line that stands for time.
type axis struct {
	period
	width int
	// failure is the column of the failure, or -1.
	failure int
}

func (p *timelinePane) view(width, height int) []string {
	s, c := p.s, &p.s.data.chart
	if s.data.Diagnosis == nil {
		return s.nothingYet(width)
	}
	if len(c.spans) == 0 {
		out := s.doc(width)
		out.text(s.th.muted, "The evidence shows no operation. The timeline needs the apply log or the Activity Log.")
		return out.lines
	}
	labelWidth := min(c.labels, width/3)
	left := 2 + labelWidth + len(" tf create ")
	ax := axis{period: pick(p.everything, c.all, c.run), width: max(width-left-1, 4), failure: -1}
	if !c.failedAt.IsZero() {
		ax.failure = ax.column(c.failedAt, ax.width)
	}
	lines := []string{
		s.th.muted(cell("  "+pick(ax.from.IsZero(), "", ax.from.UTC().Format(time.DateOnly)+", UTC"), left)) + p.ticks(ax),
		spaces(left) + p.failureMark(ax),
	}
	foot := p.footnote(c.spans[clamp(p.at, 0, len(c.spans)-1)], width)
	if height < 10 {
		foot = nil
	}
	room := height - len(lines) - len(foot)
	bars := p.blocks(len(c.spans), room, func(i int) []string {
		span := c.spans[i]
		repeated := i > 0 && i != c.own && i != p.at && c.spans[i-1].Label == span.Label
		label := c.short.cell(pick(repeated, "", span.Label), labelWidth) + pick(span.Azure, " az ", " tf ") + cell(span.Action, 6)
		line := s.th.pointer(i == p.at) + pick(i == p.at, s.th.selected, pick(span.Azure, s.th.muted, s.th.plain))(label) + " " + p.bar(span, ax)
		if i == c.own {
			return []string{s.th.other("  Other callers, who are not known to be this run"), line}
		}
		return []string{line}
	})
	return slices.Concat(lines, bars[:clamp(room, 0, len(bars))], foot)
}

func (p *timelinePane) ticks(ax axis) string {
	if ax.from.IsZero() {
		return p.s.th.muted("the evidence gives no times")
	}
	length := ax.to.Sub(ax.from)
	layout := pick(length > 24*time.Hour, "Jan 2 15:04", time.TimeOnly)
	size := len(layout) + 2
	// No two ticks may name the same second.
	steps := max(min(ax.width/(2*size), int(length.Seconds())), 1)
	line, used := "", 0
	for i := range steps {
		t := ax.from.Add(length / time.Duration(steps) * time.Duration(i)).Truncate(time.Second)
		at, label := ax.column(t, ax.width), "├"+t.UTC().Format(layout)
		line, used = line+spaces(at-used)+label, at+ansi.StringWidth(label)
	}
	return p.s.th.muted(spread(line, ax.to.UTC().Format(layout)+"┤", ax.width))
}

func (p *timelinePane) failureMark(ax axis) string {
	if ax.failure < 0 {
		return ""
	}
	label := "run failed " + text.Clock(p.s.data.chart.failedAt)
	if ax.width < 2*len(label) && ax.failure <= len(label) {
		label = "failed"
	}
	if ax.failure > len(label) {
		return spaces(ax.failure-len(label)-1) + p.s.th.bad(label+" ▼")
	}
	return spaces(ax.failure) + p.s.th.bad("▼ "+label)
}

func (p *timelinePane) bar(span *model.Span, ax axis) string {
	th := &p.s.th
	sign, word, paint := th.outcome(span.Outcome)
	start := pick(span.Start.IsZero(), span.End, span.Start)
	if start.IsZero() {
		return paint(sign) + th.muted(" "+word+", time not known")
	}
	from, to := ax.column(start, ax.width), ax.column(pick(span.End.Before(start), start, span.End), ax.width)
	glyph, barInk := terraformBar, th.accent
	if span.Foreign {
		glyph, barInk = foreignBar, th.other
	} else if span.Azure {
		glyph, barInk = azureBar, th.code
	}
	switch {
	case to < 0:
		return barInk("◀ "+text.Instant(start)+" ") + paint(sign)
	case from >= ax.width:
		return spread("", barInk(text.Instant(start)+" ▶")+paint(sign), ax.width+1)
	case span.End.IsZero() && span.Outcome == model.InFlight:
		to = max(to, ax.failure)
	}
	from, to = max(from, 0), min(to, ax.width-1)
	blank := func(from, to int) string {
		if ax.failure < from || ax.failure >= to {
			return spaces(to - from)
		}
		return spaces(ax.failure-from) + th.bad("┊") + spaces(to-ax.failure-1)
	}
	barInk = pick(span.Outcome == model.Completed || span.Foreign, barInk, paint)
	return blank(0, from) + barInk(strings.Repeat(glyph, to-from+1)) + paint(sign) + blank(to+2, ax.width)
}

// footnote describes the selected bar, and gives the legend.
func (p *timelinePane) footnote(span *model.Span, width int) []string {
	th := &p.s.th
	_, word, _ := th.outcome(span.Outcome)
	when := text.Instant(span.Start)
	if !span.Start.IsZero() && span.End.Sub(span.Start) >= time.Second {
		when += " for " + span.End.Sub(span.Start).Round(time.Second).String()
	}
	what := pick(span.Azure, "Azure ", "Terraform ") + span.Action + " " + word
	legend := flow([]string{
		th.accent(terraformBar) + th.muted(" Terraform"), th.code(azureBar) + th.muted(" Azure"), th.other(foreignBar) + th.muted(" other caller"),
		th.good("✓") + th.muted(" done"), th.bad("✗") + th.muted(" failed"), th.warn("?") + th.muted(" no end seen"),
	}, width)
	return []string{
		th.divider(fmt.Sprintf("%d of %d", p.at+1, len(p.s.data.chart.spans)), width),
		th.bold(span.Label) + th.muted(pick(span.Caller != "", " by "+span.Caller, "")),
		th.plain(joined(" · ", what, when, pick(span.Estimated, "times estimated", ""))),
		legend[0],
	}
}
