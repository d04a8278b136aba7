package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

const (
	// In a window smaller than this, only the verdict is drawn.
	leastWidth, leastHeight = 40, 10
	// wide is the width, inside the margins, from which screens gain a second column: a window of 120.
	wide = 118
)

// View implements tea.Model.
func (s *session) View() tea.View {
	lines := s.frame()
	for i, line := range lines {
		if ansi.StringWidth(line) > s.width {
			lines[i] = ansi.Truncate(line, s.width, "…")
		}
	}
	v := tea.NewView(strings.Join(lines, "\n"))
	v.AltScreen = true
	return v
}

func (s *session) frame() []string {
	if s.width <= 0 || s.height <= 0 {
		return nil
	}
	if s.width < leastWidth || s.height < leastHeight {
		badge, paint, text := s.answer()
		d := s.doc(s.width)
		d.text(paint, badge)
		d.text(s.th.plain, text)
		d.text(s.th.muted, fmt.Sprintf("Enlarge the window to %d×%d, or press q.", leastWidth, leastHeight))
		return d.lines[:min(len(d.lines), s.height)]
	}
	width := s.width - 2
	head := slices.Concat(s.banner(width), []string{s.th.divider(s.status(), width)})
	foot := s.footer(width)
	s.page = max(s.height-1-len(head)-len(foot), 1)
	body := s.top().view(width, s.page)
	body = pad(slices.Clone(body[:min(len(body), s.page)]), s.page)
	s.search.highlight(body)

	lines := slices.Concat([]string{s.tabBar(width)}, head, body, foot)
	for i := range lines {
		lines[i] = " " + lines[i]
	}
	return lines[:min(len(lines), s.height)]
}

func (s *session) tabBar(width int) string {
	var bar string
	for _, named := range []bool{true, false} {
		bar = ""
		for t := range tabCount {
			number := fmt.Sprint(int(t) + 1)
			switch {
			case t == s.tab:
				bar += s.th.tabBadge("[" + number + " " + t.String() + "]")
			case named:
				bar += " " + s.th.key(number) + " " + s.th.muted(t.String()) + " "
			default:
				bar += " " + s.th.key(number) + " "
			}
		}
		if ansi.StringWidth(bar) <= width {
			break
		}
	}
	room := width - ansi.StringWidth(bar) - 2
	if room < 24 {
		return bar
	}
	name := joined(" · ", "tftriage", s.data.Path, pick(s.data.ReadOnly != "", "read-only", ""))
	return spread(bar, s.th.muted(strings.TrimRight(tailCell(name, room), " ")), width)
}

func (s *session) footer(width int) []string {
	d := s.doc(width)
	if n := s.notice; n.bad {
		d.problem(n.text)
	} else if n.text != "" {
		d.hang(s.th.good("✓ "), s.th.good, n.text)
	}
	if s.working != "" {
		d.text(s.th.accent, s.spinner.View()+" "+s.working)
	}
	hint := func(name, does string) string { return s.th.key(name) + " " + s.th.muted(does) }
	always := hint("?", "keys") + "  " + hint("q", "quit")
	if s.typist() != nil {
		always = hint("ctrl+c", "quit")
	}
	line := ""
	for _, b := range s.bindings() {
		if b.Help().Desc == "" {
			continue
		}
		longer := joined("  ", line, hint(b.Help().Key, b.Help().Desc))
		if ansi.StringWidth(longer+always)+2 > width {
			break
		}
		line = longer
	}
	return slices.Concat(clip(d.lines, s.height/6, width), s.search.lines(width), []string{spread(line, always, width)})
}

// nothingYet is the body of a screen that needs a diagnosis, before there is one.
func (s *session) nothingYet(width int) []string {
	d := s.doc(width)
	switch {
	case !s.loaded || s.data.unreadable != "":
	case s.collect.busy():
		d.text(s.th.muted, "This screen fills in as the evidence arrives. Press 6 to watch each source.")
	default:
		d.text(s.th.muted, "Nothing is collected yet. Press 7 to see what would be read, or r to collect now.")
	}
	return d.lines
}
