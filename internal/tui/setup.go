package tui

import (
	"path/filepath"
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"tftriage/internal/incident"
)

// setupPane shows what a collection would read, and where each value came from, to confirm or correct.
type setupPane struct {
	s *session
	// The cursor is on the button at 0, and on the fields after it.
	cursor
	found       *incident.Detected
	corrections incident.Corrections
	detecting   bool
	// collectNext is true where the operator asked to collect during a detection.
	collectNext bool
	problem     string

	editor  textinput.Model
	editing bool
}

// open detects the context the first time that the screen is shown.
func (p *setupPane) open() tea.Cmd {
	if p.found != nil || p.detecting || !p.s.loaded || p.s.data.ReadOnly != "" || p.s.collect.running {
		return nil
	}
	return p.detect(p.corrections, true)
}

// detect works out the context again, with the given corrections. If guide is set, the cursor then moves to what is still
// missing.
func (p *setupPane) detect(corrections incident.Corrections, guide bool) tea.Cmd {
	s := p.s
	p.detecting = true
	return s.tasks.start(func() result {
		setup, err := s.service.Detect(s.tasks.ctx, corrections)
		return func() tea.Cmd {
			collect := p.collectNext
			p.detecting, p.collectNext, p.problem = false, false, ""
			if err != nil {
				p.problem = explain(err)
				return nil
			}
			p.found, p.corrections = &setup, corrections
			if guide && s.data.Diagnosis == nil {
				// The URL is the quickest way to a log. A saved plan is not needed.
				p.at = pick(len(setup.Log.Paths) == 0 && setup.Context.RunURL == "", 1, 0)
			}
			if collect {
				return s.collect.start(nil)
			}
			return nil
		}
	})
}

// short spells a path from the stack's folder, where it is in there.
func (p *setupPane) short(path string) string {
	if p.found == nil {
		return path
	}
	return strings.TrimPrefix(path, p.found.Dir+string(filepath.Separator))
}

func (p *setupPane) typing() bool { return p.editing }

func (p *setupPane) input(msg tea.Msg) {
	p.editor, _ = p.editor.Update(msg)
}

func (p *setupPane) move(by int) {
	if !p.editing {
		p.cursor.move(by, len(p.fields())+1)
	}
}

func (p *setupPane) items() (count, current int, text func(int) string) {
	fields := append([]contextField{{}}, p.fields()...)
	return len(fields), p.at, func(i int) string { return fields[i].label + " " + fields[i].value }
}

func (p *setupPane) bindings() []binding {
	s, fields := p.s, p.fields()
	p.move(0)
	if p.editing {
		return []binding{
			bind("enter", "keep", func() tea.Cmd { return p.commit(fields[p.at-1]) }),
			bind("esc", "cancel", act(func() { p.editing = false })),
		}
	}
	collect := func() tea.Cmd { return s.collect.start(nil) }
	switch {
	case p.at == 0 && p.found == nil && p.problem != "":
		return []binding{bind("enter", "look again", p.open)}
	case p.at == 0:
		return []binding{bind("enter", "collect", collect), bind("↑↓", "choose a value to correct", nil)}
	}
	field := fields[p.at-1]
	return []binding{
		bind("enter", pick(field.file != nil, "choose the file", "correct"), func() tea.Cmd { return p.edit(field) }, "e"),
		bind("r", "collect", collect),
		bind("c", "copy", func() tea.Cmd { return s.copy("value", field.value) }, "y"),
	}
}

func (p *setupPane) edit(field contextField) tea.Cmd {
	s := p.s
	switch {
	case s.data.ReadOnly != "":
		return s.refuse(s.data.ReadOnly)
	case p.detecting:
		return nil
	case s.collect.running:
		return s.refuse("A collection is running with these values. Wait, or stop it with x on screen 6.")
	case field.open != nil:
		return field.open()
	case field.set == nil || p.found == nil && s.data.Diagnosis != nil:
		return s.refuse("This value cannot be corrected here.")
	case field.file != nil:
		return s.pickFile("Choose the "+strings.ToLower(field.label), field.note, field.file.Candidates, func(path string) tea.Cmd {
			return p.correct(field, path)
		})
	}
	p.editing = true
	setText(&p.editor, field.value)
	p.editor.Focus()
	return nil
}

func (p *setupPane) commit(field contextField) tea.Cmd {
	text := strings.TrimSpace(p.editor.Value())
	if text == field.value {
		p.editing = false
		return nil
	}
	return p.correct(field, text)
}

func (p *setupPane) correct(field contextField, text string) tea.Cmd {
	corrections := p.corrections
	if err := field.set(&corrections, text); err != nil {
		return p.s.refuse(explain(err))
	}
	p.editing = false
	if p.s.data.Diagnosis != nil {
		p.s.say("Press r to collect again with this correction.")
	}
	return p.detect(corrections, field.file != nil || corrections.RunURL != p.corrections.RunURL)
}
