package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

func (s *session) help() tea.Cmd {
	global := s.globalBindings()
	here := slices.DeleteFunc(slices.Clone(s.top().bindings()), func(b binding) bool {
		return slices.ContainsFunc(global, func(g binding) bool { return g.Help().Key == b.Help().Key })
	})
	return s.openDoc(func(out *doc) {
		line := func(name, does string) { out.hang(s.th.bold(cell(name, 14)), s.th.plain, does) }
		list := func(title string, keys []binding) {
			if len(keys) > 0 {
				out.heading(title)
			}
			for _, b := range keys {
				line(b.Help().Key, b.Help().Desc)
			}
		}
		list("Keys on this screen", here)
		list("Keys everywhere", global)
		line("↑ ↓ j k", "move; pgup and pgdown by a page, g and G to either end")
		out.heading("Signs in the matrix")
		for _, class := range model.Classes() {
			sign, paint := s.th.class(class)
			out.hang(paint(cell(sign+" "+text.Spaced(class), 24)), s.th.plain, classMeaning(class))
		}
		out.heading("Copying")
		out.text(s.th.plain, "Copying uses OSC 52, so it works over SSH. In tmux it needs `set -g set-clipboard on`.")
		out.gap()
		out.text(s.th.muted, "tftriage only reads. It never changes Azure, a state or a lock.")
	}, bind("?", "", s.back))
}

func classMeaning(class model.Class) string {
	return map[model.Class]string{
		model.ClassWrongContext:       "the state that was read is not the one that the run used",
		model.ClassAmbiguousOwner:     "in Azure, but it may belong to someone else",
		model.ClassCreatedNotRecorded: "in Azure, made by this run, not in the state",
		model.ClassRecordedNotPresent: "in the state, not in Azure",
		model.ClassDiverged:           "in the state and in Azure, but different or tainted",
		model.ClassUnknown:            "the evidence is not enough to tell",
		model.ClassPending:            "the planned change has not happened",
		model.ClassConverged:          "the configuration, the state and Azure agree",
	}[class]
}
