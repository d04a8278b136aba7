package tui

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"tftriage/internal/base/text"
)

func newInput() textinput.Model {
	in := textinput.New()
	in.Prompt = ""
	in.SetStyles(textinput.Styles{Cursor: textinput.CursorStyle{Color: lipgloss.NoColor{}}})
	// The terminal's own paste works everywhere; this key would run a clipboard program.
	in.KeyMap.Paste.SetEnabled(false)
	return in
}

func setText(in *textinput.Model, content string) {
	in.SetValue(text.Line(content))
	in.CursorEnd()
}

func (th *theme) inputView(in *textinput.Model, width int) string {
	if !in.Focused() {
		shown := pick(in.EchoMode == textinput.EchoPassword, strings.Repeat("*", len(in.Value())), in.Value())
		return th.plain(strings.TrimRight(tailCell(shown, width), " "))
	}
	if width = max(width-1, 1); in.Width() != width {
		// The input works out what is visible only when its cursor leaves that part.
		at := in.Position()
		in.SetWidth(width)
		in.CursorEnd()
		in.SetCursor(at)
	}
	return in.View()
}

// field is one question of a form: a line of text, or one of some options.
type field struct {
	label string
	// note says what belongs in the field, while the cursor is in it.
	note    string
	text    textinput.Model
	options []string
	chosen  int
	// changed runs after another option is chosen.
	changed func()
}

func textField(label, value, note string) *field {
	f := &field{label: label, note: note, text: newInput()}
	setText(&f.text, value)
	return f
}

func (f *field) value() string { return strings.TrimSpace(f.text.Value()) }

// form asks some questions. Enter goes to the next, and on the last one submits.
type form struct {
	s            *session
	title, intro string
	verb         string
	fields       []*field
	cursor
	submit func() tea.Cmd
	// draft returns what would be lost if the session ended now.
	draft   func() string
	problem string
	busy    bool
}

func (s *session) ask(f *form) tea.Cmd {
	f.s = s
	f.focus(f.at)
	return s.push(f)
}

func (f *form) focus(at int) {
	f.fields[f.at].text.Blur()
	f.at = clamp(at, 0, len(f.fields)-1)
	if field := f.fields[f.at]; field.options == nil {
		field.text.Focus()
	}
}

// reject keeps the form open, with the cursor in the field at fault.
func (f *form) reject(at *field, problem string) tea.Cmd {
	f.problem = problem
	f.focus(slices.Index(f.fields, at))
	return nil
}

// save runs a write. If it succeeds, the form closes. If it fails, the form stays open with its answers.
func (f *form) save(write func() error, then func() tea.Cmd) tea.Cmd {
	s := f.s
	f.busy, f.problem = true, ""
	s.pendingWrites++
	return s.tasks.queue(func() result {
		err := write()
		return func() tea.Cmd {
			s.pendingWrites--
			f.busy = false
			open := s.top() == pane(f)
			switch {
			case err != nil && open:
				f.problem = explain(err)
				return nil
			case err != nil:
				return s.refuse(explain(err))
			case open:
				s.back()
			}
			return then()
		}
	})
}

func (f *form) typing() bool { return true }

func (f *form) input(msg tea.Msg) {
	if field := f.fields[f.at]; field.options == nil && !f.busy {
		field.text, _ = field.text.Update(msg)
		f.problem = ""
	}
}

func (f *form) move(by int) {
	field := f.fields[f.at]
	if field.options == nil {
		f.focus(f.at + by)
		return
	}
	field.chosen = clamp(field.chosen+by, 0, len(field.options)-1)
	field.changed()
}

func (f *form) bindings() []binding {
	last := f.at == len(f.fields)-1
	keys := []binding{
		bind("enter", pick(last, f.verb, "next"), func() tea.Cmd {
			if last && !f.busy {
				return f.submit()
			}
			f.focus(f.at + 1)
			return nil
		}),
		bind("esc", pick(f.busy, "close", "cancel"), f.s.back),
		bind("tab", "", act(func() { f.focus((f.at + 1) % len(f.fields)) })),
		bind("shift+tab", pick(f.at > 0, "previous", ""), act(func() { f.focus(f.at - 1) })),
	}
	if f.fields[f.at].options != nil {
		keys = append(keys, bind("↑↓", "choose", nil))
	}
	return keys
}

func (f *form) view(width, height int) []string {
	th := &f.s.th
	width = min(width, 120)
	top, bottom := f.s.doc(width), f.s.doc(width)
	top.add(th.key(f.title))
	if height >= 12 {
		top.text(th.muted, f.intro)
		top.gap()
	}
	if f.busy {
		bottom.text(th.muted, "Writing…")
	} else {
		bottom.problem(f.problem)
	}
	room := max(height-len(top.lines)-len(bottom.lines), 1)
	fields := f.blocks(len(f.fields), room, func(i int) []string { return f.fieldLines(i, width, room) })
	return slices.Concat(top.lines, fields[:min(len(fields), room)], bottom.lines)
}

func (f *form) fieldLines(i, width, room int) []string {
	questionWidth := 10
	for _, field := range f.fields {
		questionWidth = min(max(questionWidth, len(field.label)+2), width/2)
	}
	th, field, here := &f.s.th, f.fields[i], i == f.at
	out := f.s.doc(width)
	prefix, indent := th.pointer(here)+pick(here, th.bold, th.muted)(cell(field.label, questionWidth)), spaces(questionWidth+2)
	if field.options == nil {
		out.add(prefix + th.inputView(&field.text, width-len(indent)))
	}
	for n, option := range field.options {
		if chosen := n == field.chosen; chosen || here && room > len(field.options) {
			out.add(prefix + pick(chosen, th.bold("(•) "+option), th.plain("( ) "+option)))
			prefix = indent
		}
	}
	if here && field.note != "" {
		out.hang(indent, th.muted, field.note)
	}
	return out.lines
}
