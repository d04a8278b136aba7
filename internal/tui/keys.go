package tui

import (
	"math"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"tftriage/internal/incident"
)

// binding is a key with what it does. The footer and the help are drawn from these.
type binding struct {
	key.Binding
	run func() tea.Cmd
}

func bind(name, does string, run func() tea.Cmd, aliases ...string) binding {
	return binding{key.NewBinding(key.WithKeys(append(aliases, name)...), key.WithHelp(name, does)), run}
}

// act adapts a change that needs no command.
func act(change func()) func() tea.Cmd {
	return func() tea.Cmd {
		change()
		return nil
	}
}

func match(msg tea.KeyPressMsg, bindings []binding) *binding {
	for i, b := range bindings {
		if key.Matches(msg, b.Binding) {
			return &bindings[i]
		}
	}
	return nil
}

func (s *session) press(msg tea.KeyPressMsg) tea.Cmd {
	s.notice = notice{}
	switch msg.String() {
	case "ctrl+c":
		return tea.Quit
	case "ctrl+z":
		return tea.Suspend
	case "ctrl+l":
		return tea.ClearScreen
	}
	top := s.top()
	if b := match(msg, s.bindings()); b != nil {
		return b.run()
	}
	t := s.typist()
	if by := s.distance(msg.String(), t != nil); by != 0 {
		top.move(by)
		return nil
	}
	if t != nil {
		t.input(msg)
		return nil
	}
	if n := tab(msg.Code - '1'); n >= 0 && n < tabCount && msg.Mod == 0 {
		return s.show(n)
	}
	if b := match(msg, s.globalBindings()); b != nil {
		return b.run()
	}
	return nil
}

// distance returns how far a key moves the cursor, or 0.
func (s *session) distance(name string, typing bool) int {
	page := max(s.page-3, 1)
	if by := map[string]int{"up": -1, "down": 1, "pgup": -page, "pgdown": page}[name]; by != 0 || typing {
		return by
	}
	const far = math.MaxInt32 / 2
	return map[string]int{
		"k": -1, "j": 1, "ctrl+u": -page / 2, "ctrl+d": page / 2, "g": -far, "home": -far, "G": far, "end": far,
	}[name]
}

func (s *session) globalBindings() []binding {
	step := func(by tab) func() tea.Cmd {
		return func() tea.Cmd { return s.show((s.tab + by + tabCount) % tabCount) }
	}
	return []binding{
		bind("tab", "next screen; 1 to 7 go straight to one", step(1), "right", "l"),
		bind("shift+tab", "previous screen", step(-1), "left", "h"),
		bind("d", "do the next step, if it only reads", s.doNext),
		bind("/", "search this screen; n and N go to the next and previous match", s.search.start),
		bind("r", "collect again", func() tea.Cmd { return s.collect.start(nil) }),
		bind("a", "record a statement: something that only a person knows", func() tea.Cmd { return s.attest(nil) }),
		bind("p", "rehearse the imports on a copy of the state", s.rehearse),
		bind("v", "verify that the stack has recovered", s.verify),
		bind("L", "view the apply log, at the error", func() tea.Cmd { return s.viewLog(nil) }),
		bind("P", "view the fresh plan", s.viewPlan),
		bind("I", "view the import blocks", s.viewImports),
		bind("i", "write the import blocks", func() tea.Cmd { return s.write(incident.ImportBlocks) }),
		bind("w", "write the change record", func() tea.Cmd { return s.write(incident.ChangeRecord) }),
		bind("b", "write a bundle, to escalate or hand over", func() tea.Cmd { return s.write(incident.ShareableBundle) }),
		bind("o", "open another case", func() tea.Cmd { return s.openCases(true) }),
		bind("W", "stop or resume watching the lock, the state and Azure", s.toggleWatching),
		bind("?", "list the keys", s.help),
		bind("esc", "go back", s.back),
		bind("q", "quit; the case keeps everything (also ctrl+c)", func() tea.Cmd { return tea.Quit }),
	}
}
