package tui

import (
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// list is a pane whose lines or items can be searched. The matrix has a filter of its own.
type list interface {
	pane
	// items returns how many there are, the current one, and a way to get the text of each.
	items() (count, current int, text func(i int) string)
}

// search moves the cursor of the pane on screen to what the user types.
type search struct {
	s       *session
	field   textinput.Model
	open    bool
	missing bool
}

func (f *search) term() string { return strings.ToLower(strings.TrimSpace(f.field.Value())) }

func (f *search) start() tea.Cmd {
	f.clear()
	if _, ok := f.s.top().(list); ok {
		f.open = true
		f.field.Focus()
	}
	return nil
}

func (f *search) clear() {
	f.open, f.missing = false, false
	f.field.Reset()
}

func (f *search) typing() bool { return f.open }

func (f *search) input(msg tea.Msg) {
	f.field, _ = f.field.Update(msg)
	f.find(0, 1)
}

// find goes to the first match from an offset to the current item, in a direction, and wraps around.
func (f *search) find(offset, direction int) {
	l, ok := f.s.top().(list)
	term := f.term()
	if f.missing = false; !ok || term == "" {
		return
	}
	count, current, text := l.items()
	for n := range count {
		i := ((current+offset+n*direction)%count + count) % count
		if strings.Contains(strings.ToLower(text(i)), term) {
			l.move(i - current)
			return
		}
	}
	f.missing = true
}

// bindings is empty while nothing is being searched for.
func (f *search) bindings() []binding {
	switch {
	case f.open:
		return []binding{bind("enter", "keep", act(func() { f.open = false })), bind("esc", "clear", act(f.clear))}
	case f.term() == "":
		return nil
	}
	return []binding{
		bind("n", "next match", act(func() { f.find(1, 1) })),
		bind("N", "previous", act(func() { f.find(-1, -1) })),
		bind("esc", "clear", act(f.clear)),
	}
}

func (f *search) lines(width int) []string {
	if !f.open && f.term() == "" {
		return nil
	}
	th := &f.s.th
	return []string{spread(th.key("/")+th.inputView(&f.field, max(width-14, 8)), th.bad(pick(f.missing, "no match", "")), width)}
}

// highlight marks the first match in each line.
func (f *search) highlight(lines []string) {
	term := f.term()
	if term == "" {
		return
	}
	for i, line := range lines {
		if before, _, ok := strings.Cut(strings.ToLower(ansi.Strip(line)), term); ok {
			from := ansi.StringWidth(before)
			to := from + ansi.StringWidth(term)
			lines[i] = ansi.Cut(line, 0, from) + f.s.th.warnBadge(ansi.Strip(ansi.Cut(line, from, to))) + ansi.TruncateLeft(line, to, "")
		}
	}
}
