package tui

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"tftriage/internal/model"
)

// stepsPane is the checklist. A step is ticked by the evidence, or by the user. The user's tick is only a note, and never
// changes the verdict.
type stepsPane struct {
	s *session
	cursor
	// ticks is nil until the case's own are read.
	ticks map[string]bool
	// changes counts the ticks and unticks, so that a page knows when it is out of date.
	changes int
	// rehearsed is true once a rehearsal in this session has made a plan.
	rehearsed bool
	// shown holds the keys of the steps that the cursor moves over.
	shown   []string
	preview runbookCache
}

// stepKeys identifies each step across sessions. A step whose text or verdict has changed gets a new key, and so loses its
// tick. Only the step that suspends the pipelines keeps its key.
func stepKeys(d *model.Diagnosis) []string {
	keys := make([]string, len(d.Steps))
	seen := map[string]int{}
	for i, step := range d.Steps {
		what := string(step.Kind)
		if step.Kind != model.StepSuspend {
			// The command is left out, since it may name the case, whose path depends on how it was opened.
			what = strings.Join([]string{what, step.Action, string(d.Verdict), string(step.Address), step.Subject, step.Text, pick(step.Kind == model.StepUnlock, step.Command, "")}, "\n")
		}
		seen[what]++
		sum := sha256.Sum256(fmt.Append(nil, what, seen[what]))
		keys[i] = hex.EncodeToString(sum[:8])
	}
	return keys
}

func tickSet(ticks []string) map[string]bool {
	set := map[string]bool{}
	for _, key := range ticks {
		set[key] = true
	}
	return set
}

// nextStep returns the first step that is neither done nor ticked, or -1.
func nextStep(d *model.Diagnosis, keys []string, ticks map[string]bool) int {
	for i, key := range keys {
		if !ticks[key] && !d.Steps[i].Done {
			return i
		}
	}
	return -1
}

func (p *stepsPane) next() int { return nextStep(p.s.data.Diagnosis, p.s.data.stepKeys, p.ticks) }

func (p *stepsPane) done(i int) bool { return p.s.data.Diagnosis.Steps[i].Done || p.ticks[p.shown[i]] }

func (p *stepsPane) items() (count, current int, text func(int) string) {
	return len(p.shown), p.at, func(i int) string {
		step := &p.s.data.Diagnosis.Steps[i]
		return step.Text + " " + step.Command + " " + step.Message
	}
}

func (p *stepsPane) refresh() {
	if p.ticks == nil {
		p.ticks = tickSet(p.s.data.Ticks)
	}
	if keys := p.s.data.stepKeys; !slices.Equal(keys, p.shown) {
		p.shown, p.cursor = keys, cursor{at: max(p.next(), 0)}
	}
}

func (p *stepsPane) move(by int) { p.cursor.move(by, len(p.shown)) }

func (p *stepsPane) toggle(i int) tea.Cmd {
	s := p.s
	if s.data.Diagnosis.Steps[i].Done {
		return s.say("The evidence shows that this step is done.")
	}
	p.changes++
	if key := p.shown[i]; p.ticks[key] {
		delete(p.ticks, key)
	} else {
		p.ticks[key] = true
		p.at = min(i+1, len(p.shown)-1)
	}
	if s.data.ReadOnly != "" {
		return s.say("Noted for this session only. " + s.data.ReadOnly)
	}
	ticks := slices.Sorted(maps.Keys(p.ticks))
	return s.tasks.queue(func() result {
		if err := s.service.SaveTicks(ticks); err != nil {
			return func() tea.Cmd { return s.refuse("The tick was not saved: " + explain(err)) }
		}
		return nil
	})
}

// tickImport ticks the step that asks for the import blocks, unless they are yet to be rehearsed.
func (p *stepsPane) tickImport() tea.Cmd {
	if d := p.s.data.Diagnosis; d != nil && p.rehearsed {
		if i := slices.IndexFunc(d.Steps, func(step model.Step) bool { return step.Kind == model.StepImport }); i >= 0 && !p.done(i) {
			return p.toggle(i)
		}
	}
	return nil
}

func (p *stepsPane) bindings() []binding {
	if len(p.shown) == 0 {
		return nil
	}
	s, step := p.s, &p.s.data.Diagnosis.Steps[p.at]
	var keys []binding
	if _, run := s.stepAction(step); run != nil {
		keys = append(keys, bind("d", "do this step", func() tea.Cmd { return s.do(p.at) }))
	}
	return slices.Concat(keys, []binding{
		bind("space", pick(p.ticks[p.shown[p.at]], "untick", "tick"), func() tea.Cmd { return p.toggle(p.at) }, "x"),
		s.copyBinding(step),
		bind("enter", "runbook", func() tea.Cmd { return s.openRunbook(step) }),
		bind("C", "copy all", func() tea.Cmd { return s.copy("checklist", p.checklist()) }, "Y"),
	}, s.reminders())
}

func (s *session) copyBinding(step *model.Step) binding {
	what, text := "step", step.Text
	if step.Command != "" {
		what, text = "command", step.Command
	} else if step.Message != "" {
		what, text = "message", step.Message
	}
	return bind("c", "copy "+what, func() tea.Cmd { return s.copy(what, text) }, "y")
}

// checklist is the steps as plain text, for a chat or a ticket.
func (p *stepsPane) checklist() string {
	d := p.s.data.Diagnosis
	var b strings.Builder
	b.WriteString(d.Headline + "\n\n")
	for i, step := range d.Steps {
		fmt.Fprintf(&b, "%s %d. %s\n", p.box(i), i+1, joined("\n    ", step.Text, step.Command, step.Message))
	}
	return b.String()
}

func (p *stepsPane) box(i int) string { return pick(p.done(i), "[x]", "[ ]") }

func (p *stepsPane) view(width, height int) []string {
	s := p.s
	if s.data.Diagnosis == nil {
		return s.nothingYet(width)
	}
	steps := s.data.Diagnosis.Steps
	if len(steps) == 0 {
		return []string{s.th.muted("There is nothing to do.")}
	}
	listWidth := pick(width >= wide, width*11/20, width)
	digits, done := len(fmt.Sprint(len(steps))), 0
	for i := range p.shown {
		done += pick(p.done(i), 1, 0)
	}
	title := s.th.key(fmt.Sprintf("%d of %d done", done, len(steps))) +
		s.th.muted("  d does a step that only reads. The others are yours.")
	list := p.blocks(len(steps), height-2, func(i int) []string {
		out := s.doc(listWidth)
		ticked := p.done(i)
		prefix := s.th.pointer(i == p.at) + pick(ticked, s.th.good, s.th.plain)(p.box(i)) + fmt.Sprintf(" %*d. ", digits, i+1)
		if ticked && i != p.at {
			return []string{fit(prefix+s.th.muted(steps[i].Text), listWidth)}
		}
		s.addStep(out, prefix, pick(i == p.at, s.th.bold, s.th.plain), &steps[i])
		if height >= 30 {
			out.gap()
		}
		return out.lines
	})
	if len(list) > height-2 && height > 2 {
		list = append(list[:height-2], spread("", s.th.muted("↓ more"), listWidth))
	}
	lines := append([]string{title}, list...)
	if listWidth == width {
		return lines
	}
	runbook := p.preview.get(s, steps[p.at].Runbook, width-listWidth-3)
	return s.th.sideBySide(lines, clip(runbook, height, width-listWidth-3), listWidth)
}

func (s *session) addStep(out *doc, prefix string, paint ink, step *model.Step) {
	out.hang(prefix, paint, step.Text)
	indent := spaces(ansi.StringWidth(prefix))
	if step.Command != "" {
		out.hang(indent+s.th.muted("$ "), s.th.code, step.Command)
	}
	if does, run := s.stepAction(step); run != nil && !step.Done {
		out.hang(indent+"  ", s.th.muted, "or press d to "+does)
	}
	if step.Message != "" {
		for _, line := range wrap(step.Message, out.width-len(indent)-2) {
			out.add(indent + s.th.muted("│ ") + s.th.code(line))
		}
	}
}
