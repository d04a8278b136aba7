package tui

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"tftriage/internal/base/text"
	"tftriage/internal/collect"
	"tftriage/internal/model"
)

func (p *collectPane) view(width, height int) []string {
	s := p.s
	top := s.doc(width)
	if p.problem != "" {
		top.problem(p.problem)
		top.hang("  ", s.th.muted, "Press 7 to correct the setup, or r to try again.")
		top.gap()
	}
	if s.data.Diagnosis == nil && !p.running {
		return pick(p.problem == "", s.nothingYet(width), top.lines)
	}
	states := p.sources()
	room := max(height-len(top.lines), 1)
	list := p.blocks(len(states), room, func(i int) []string { return p.sourceLines(states[i], i == p.at, width) })
	lines := slices.Concat(top.lines, list)

	if room = height - len(lines) - 2; room > 0 && len(s.data.rows) > 0 {
		title := text.Count(len(s.data.rows), "row") + pick(p.busy(), " so far", "") + ", worst first"
		lines = slices.Concat(lines, []string{s.th.divider(title, width)}, s.table(room, width))
	}
	return lines
}

// sourceLines gives a source one line, and the selected one as many as it needs.
func (p *collectPane) sourceLines(state sourceState, selected bool, width int) []string {
	th := &p.s.th
	look := [...]struct {
		status string
		paint  ink
	}{
		collect.Waiting: {"· waiting", th.muted},
		collect.Running: {p.s.spinner.View() + " reading", th.accent},
		collect.Done:    {"✓ done", th.good},
		collect.Failed:  {"✗ failed", th.bad},
		collect.Skipped: {"– none", th.muted},
	}[state.Phase]
	if slices.Contains(p.queued, state.Source) {
		look.status, look.paint = "· queued", th.muted
	}
	took := ""
	if !state.started.IsZero() {
		took = fmt.Sprintf("%.1fs", pick(state.ended.IsZero(), p.s.opts.Now(), state.ended).Sub(state.started).Seconds())
	}
	prefix := th.pointer(selected) + pick(selected, th.bold, th.plain)(cell(sourceName(state.Source), 19)) + look.paint(cell(look.status, 10))
	if len(p.live) > 0 && width >= 60 {
		prefix += th.muted(fmt.Sprintf("%6s  ", took))
	}
	paint := pick(state.Phase == collect.Failed, th.plain, th.muted)
	if !selected {
		return []string{fit(prefix+paint(state.Detail), width)}
	}
	out := p.s.doc(width)
	if width < 60 {
		out.add(prefix)
		prefix = "    "
	}
	out.hang(prefix, paint, joined("\nNext: ", state.Detail, state.next))
	return out.lines
}

// sources returns what this session saw of each source, and otherwise what the case says.
func (p *collectPane) sources() []sourceState {
	data := p.s.data
	var states []sourceState
	for _, source := range collect.Sources() {
		state, live := p.live[source]
		detail, held := data.Held[source]
		if !live {
			state.Source, state.Phase = source, pick(held, collect.Done, collect.Skipped)
			state.Detail = pick(held, detail, "not in the case")
		}
		gap := data.gap(source)
		if gap != nil && !live {
			state.Phase, state.Detail = collect.Failed, joined(": ", gap.File, gap.Cause)
		}
		if gap != nil && state.Phase > collect.Done {
			state.next = gap.Next
		}
		optional := source == model.SourceGraph || source == model.SourceHealth || source == model.SourceReverse
		if live || held || gap != nil || !optional {
			states = append(states, state)
		}
	}
	return states
}

func (p *collectPane) move(by int) {
	p.touched = true
	p.cursor.move(by, len(p.sources()))
}

func (p *collectPane) items() (count, current int, text func(int) string) {
	states := p.sources()
	return len(states), p.at, func(i int) string { return sourceName(states[i].Source) + " " + states[i].Detail }
}

func (p *collectPane) bindings() []binding {
	if p.s.data.ReadOnly != "" || p.s.data.Diagnosis == nil && !p.running {
		return nil
	}
	states := p.sources()
	state := states[min(p.at, len(states)-1)]
	var keys []binding
	if state.Phase >= collect.Done {
		keys = append(keys, bind("enter", "retry this source", func() tea.Cmd {
			p.touched = true
			return p.start([]model.Source{state.Source})
		}))
	}
	if !p.running {
		return append(keys, bind("r", "collect everything again", func() tea.Cmd { return p.start(nil) }))
	}
	return append(keys, bind("x", "stop", act(func() {
		p.stopped, p.touched = true, true
		p.stop()
	})), bind("3", "matrix so far", func() tea.Cmd { return p.s.show(tabMatrix) }))
}
