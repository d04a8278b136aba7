package tui

import (
	tea "charm.land/bubbletea/v2"

	"tftriage/internal/incident"
	"tftriage/internal/model"
)

// rehearse plans the imports in a scratch copy, and shows what each would do.
func (s *session) rehearse() tea.Cmd {
	switch why := s.cannotAdd(); {
	case why != "":
		return s.refuse(why)
	case s.rehearsing:
		return nil
	case s.collect.busy():
		return s.refuse(stillCollecting)
	}
	s.rehearsing = true
	return tea.Batch(s.spinner.Tick, s.tasks.start(func() result {
		r, err := s.service.Rehearse(s.tasks.ctx)
		return func() tea.Cmd {
			s.rehearsing = false
			switch {
			case err != nil:
				return s.refuse(explain(err))
			case s.typist() != nil:
				s.say("The rehearsal has ended, and the gates show its result.")
			default:
				s.openPage(func(width int) []string { return s.rehearsalLines(r, width) },
					bind("i", "write the import blocks", func() tea.Cmd { return s.write(incident.ImportBlocks) }))
			}
			return s.load()
		}
	}))
}

func (s *session) rehearsalLines(r *model.Rehearsal, width int) []string {
	out := s.doc(width)
	out.heading("The rehearsal, on a copy of the state")
	if r.Error != "" {
		out.hang(s.th.bad("✗ "), s.th.bad, "The plan failed: "+r.Error)
	}
	for _, imported := range r.Imports {
		status := map[model.ImportResult]model.Status{
			model.ImportClean: model.Pass, model.ImportReplaces: model.Fail, model.ImportFails: model.Fail,
		}[imported.Result]
		sign, paint := s.th.status(status)
		out.hang(paint(sign+" "), s.th.plain, string(imported.To)+": "+incident.ImportOutcome(imported))
	}
	return out.lines
}
