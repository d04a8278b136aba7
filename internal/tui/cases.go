package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"tftriage/internal/incident"
	"tftriage/internal/report"
)

// casesPane lists the user's cases. Its first item starts a new one.
type casesPane struct {
	s *session
	cursor
	cases []incident.CaseSummary
}

// openCases shows the list. Unless always is set, it does so only if the user has a case.
func (s *session) openCases(always bool) tea.Cmd {
	if s.working != "" || s.collect.running {
		return s.refuse("Wait for the running job to end before you open another case.")
	}
	return s.tasks.start(func() result {
		cases := s.service.Cases()
		return func() tea.Cmd {
			if s.typist() != nil || s.collect.running || len(cases) == 0 && !always {
				return nil
			}
			return s.push(&casesPane{s: s, cases: cases})
		}
	})
}

func (p *casesPane) move(by int) { p.cursor.move(by, len(p.cases)+1) }

func (p *casesPane) items() (count, current int, text func(int) string) {
	return len(p.cases) + 1, p.at, func(i int) string {
		if i == 0 {
			return newCase
		}
		return joined(" ", p.cases[i-1].Name, p.cases[i-1].Dir, p.cases[i-1].Run)
	}
}

const newCase = "[ Start a new case, from this folder or a run's URL ]"

func (p *casesPane) bindings() []binding {
	return []binding{bind("enter", "open", p.open), bind("esc", "back", p.s.back)}
}

func (p *casesPane) open() tea.Cmd {
	s, name := p.s, ""
	if s.working != "" || s.collect.running {
		return s.refuse("Wait for the running job to end before you open another case.")
	}
	if p.at > 0 {
		name = p.cases[p.at-1].Path
	} else if s.data.Diagnosis == nil {
		return s.show(tabSetup)
	}
	return s.tasks.queue(func() result {
		err := s.service.Switch(name)
		return func() tea.Cmd {
			if err != nil {
				return s.refuse(explain(err))
			}
			s.opts.CollectAgain, s.opts.OfferCases = false, false
			s.reset()
			return s.load()
		}
	})
}

func (p *casesPane) view(width, height int) []string {
	th := &p.s.th
	listWidth := pick(width >= wide, width/2, width)
	lines := []string{th.key("Your cases") + th.muted("  newest first")}
	from, to := p.window(len(p.cases)+1, height-1-pick(listWidth == width && height > 12, 6, 0))
	for i := from; i < to; i++ {
		paint := pick(i == p.at, th.selected, th.plain)
		if i == 0 {
			lines = append(lines, th.pointer(i == p.at)+paint(newCase))
			continue
		}
		c := p.cases[i-1]
		lines = append(lines, th.pointer(i == p.at)+paint(tailCell(c.Name, 36))+th.muted("  "+report.Ago(p.s.opts.Now().Sub(c.At))))
	}
	if p.at == 0 {
		return lines
	}
	c, detail := p.cases[p.at-1], p.s.doc(pick(listWidth == width, width, width-listWidth-3))
	detail.field(0, "Folder", c.Dir)
	detail.field(0, "Workspace", c.Workspace)
	detail.field(0, "Run", c.Run)
	detail.field(0, "Failed at", string(c.Failed))
	if listWidth == width {
		return slices.Concat(lines, []string{th.divider("", width)}, detail.lines)
	}
	return th.sideBySide(lines, detail.lines, listWidth)
}
