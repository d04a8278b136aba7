package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"tftriage/internal/base/text"
	"tftriage/internal/incident"
	"tftriage/internal/model"
)

// view opens a viewer once its content has been masked, which reads the whole case.
func (s *session) view(open func(incident.Views) tea.Cmd) tea.Cmd {
	if s.data.Diagnosis == nil {
		return s.refuse(s.cannotAdd())
	}
	return s.tasks.queue(func() result {
		views := s.service.Views()
		return func() tea.Cmd {
			if s.typist() != nil {
				return nil
			}
			return open(views)
		}
	})
}

func (s *session) viewImports() tea.Cmd {
	return s.view(func(views incident.Views) tea.Cmd {
		if views.Imports == "" {
			return s.refuse(noImports)
		}
		return s.openDoc(func(out *doc) {
			out.heading("The import blocks")
			out.text(s.th.code, views.Imports)
		}, bind("c", "copy", func() tea.Cmd { return s.copy("import blocks", views.Imports) }, "y"),
			bind("i", "write them", func() tea.Cmd { return s.write(incident.ImportBlocks) }))
	})
}

func (s *session) viewPlan() tea.Cmd {
	return s.view(func(views incident.Views) tea.Cmd {
		if views.Plan == nil {
			return s.refuse("The case has no fresh plan. Screen 6 says why.")
		}
		return s.openDoc(func(out *doc) { s.addPlan(out, views.Plan) }, bind("P", "plan your checkout now", s.preview))
	})
}

func (s *session) addPlan(out *doc, plan *incident.PlanView) {
	if plan.Check != nil {
		s.addCheck(out, plan.Check)
		out.gap()
		out.text(s.th.muted, "This plan was made in a scratch copy, and cannot be applied. Make the real one as the steps say.")
	}
	out.heading(joined(", made ", "The fresh plan", text.Instant(plan.At)))
	if len(plan.Changes) == 0 {
		out.text(s.th.plain, "No changes.")
	}
	for _, change := range plan.Changes {
		action := joined(", then ", pick(change.Importing, "import", ""), pick(change.Action == model.NoOp, "", string(change.Action)))
		out.hang(pick(change.Action.Destroys(), s.th.bad, s.th.accent)(action)+" ", s.th.bold, change.Label())
		for _, diff := range change.Diffs {
			values := cmp.Or(string(diff.State), "null") + " → " + cmp.Or(string(diff.Config), "(known after apply)")
			out.hang("    ", pick(diff.ForceNew, s.th.bad, s.th.plain), diff.Path+": "+shorten(values, true)+pick(diff.ForceNew, " (forces a replace)", ""))
		}
	}
}

// viewLog opens the log at the error of a row or, where row is nil or has none, at its first error.
func (s *session) viewLog(row *model.Row) tea.Cmd {
	return s.view(func(views incident.Views) tea.Cmd {
		if views.Log == nil {
			return s.refuse("The case has no apply log.")
		}
		entries := logEntries(views.Log)
		cited := citedEntry(entries, row)
		p := s.newPage(nil, func() []binding { return []binding{bind("esc", "back", s.back, "backspace")} })
		p.layout = func(width int) []string {
			out := s.doc(width)
			out.heading(joined(": ", "The apply log", strings.Join(views.Log.Files, ", ")))
			out.text(s.th.muted, "Only the operations and the errors are shown, because other lines may hold secrets.")
			for i, entry := range entries {
				if i == cited && p.lines == nil {
					p.top = max(len(out.lines)-3, 0)
				}
				number := pick(entry.line > 0, fmt.Sprintf("%6d ", entry.line), spaces(7))
				out.hang(s.th.pointer(i == cited)+s.th.muted(number), pick(entry.failed, s.th.bad, s.th.plain), entry.text)
			}
			return out.lines
		}
		return s.push(p)
	})
}

type logEntry struct {
	slot          model.Slot
	attempt, line int
	text          string
	failed        bool
}

func logEntries(log *incident.LogView) []logEntry {
	var entries []logEntry
	for _, op := range log.Operations {
		_, outcome, _ := (&theme{}).outcome(op.Outcome)
		entries = append(entries, logEntry{op.Slot, op.Attempt, op.Line, op.Label() + ": " + string(op.Action) + ", " + outcome, false})
	}
	for _, f := range log.Failures {
		entries = append(entries, logEntry{f.Slot, f.Attempt, f.Line, joined(" at ", "Error", f.Label()) + ": " + f.Message, true})
	}
	slices.SortStableFunc(entries, func(a, b logEntry) int { return cmp.Or(a.attempt-b.attempt, a.line-b.line) })
	return entries
}

// citedEntry returns the row's last line, which is its error if it has one, or else the log's first error.
func citedEntry(entries []logEntry, row *model.Row) int {
	for i, entry := range slices.Backward(entries) {
		if row != nil && entry.slot == row.Slot {
			return i
		}
	}
	return slices.IndexFunc(entries, func(entry logEntry) bool { return entry.failed })
}
