package tui

import (
	"context"
	"slices"
	"strings"

	"charm.land/bubbles/v2/spinner"
	tea "charm.land/bubbletea/v2"

	"tftriage/internal/base/usererr"
	"tftriage/internal/incident"
)

// pane is a tab, or something that lies over one.
type pane interface {
	// view returns at most height lines.
	view(width, height int) []string
	// move takes the cursor, or the page, up or down.
	move(by int)
	// bindings lists the pane's own keys, the most useful first.
	bindings() []binding
}

// typist is a pane that sometimes takes text. While it does, it receives every key.
type typist interface {
	typing() bool
	input(tea.Msg)
}

type tab int

const (
	tabVerdict tab = iota
	tabSteps
	tabMatrix
	tabTimeline
	tabStatements
	tabCollect
	tabSetup
	tabCount
)

func (t tab) String() string {
	return [...]string{"Verdict", "Steps", "Matrix", "Timeline", "Statements", "Collect", "Setup"}[t]
}

// notice reports the result of the last action. It stays until the next key.
type notice struct {
	text string
	bad  bool
}

type session struct {
	service Service
	opts    Options
	tasks   *tasks
	th      theme
	spinner spinner.Model

	width, height int
	// page is the height of the body when it was last drawn.
	page int

	data *dataset
	// loaded is false until the first snapshot is in.
	loaded, loading, loadAgain bool
	// working says which slow job is running; "" for none.
	working       string
	watcher       watcher
	search        *search
	pendingWrites int
	written       fileList
	fatal         error

	tab      tab
	panes    [tabCount]pane
	overlays []pane
	notice   notice

	steps    *stepsPane
	matrix   *matrixPane
	timeline *timelinePane
	collect  *collectPane
	setup    *setupPane
}

func newSession(ctx context.Context, service Service, opts Options) *session {
	s := &session{
		service: service, opts: opts, tasks: newTasks(ctx),
		th:      newTheme(guessBackground(opts)),
		spinner: spinner.New(spinner.WithSpinner(spinner.Line)),
	}
	s.reset()
	return s
}

// reset forgets everything about the case that was open.
func (s *session) reset() {
	s.data, s.loaded, s.tab, s.overlays, s.watcher = newDataset(incident.Snapshot{}), false, tabVerdict, nil, watcher{}
	s.search = &search{s: s, field: newInput()}
	s.steps = &stepsPane{s: s}
	s.matrix = &matrixPane{s: s, search: newInput(), unfolded: map[string]bool{}}
	s.timeline = &timelinePane{s: s}
	s.collect = &collectPane{s: s}
	s.setup = &setupPane{s: s, editor: newInput()}
	s.panes = [...]pane{
		s.newPage(s.verdictLines, s.verdictBindings), s.steps, s.matrix, s.timeline,
		&statementsPane{s: s}, s.collect, s.setup,
	}
}

// Init implements tea.Model.
func (s *session) Init() tea.Cmd {
	start := tea.Batch(s.load(), s.watchCase(), s.lookLater(s.opts.LookInterval))
	if s.th.background == noColour {
		return start
	}
	return tea.Batch(start, tea.RequestBackgroundColor)
}

// Update implements tea.Model.
func (s *session) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case result:
		if msg != nil {
			cmd = msg()
		}
	case tea.WindowSizeMsg:
		s.width, s.height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		if s.th.background != noColour {
			s.th = newTheme(pick(msg.IsDark(), dark, light))
		}
	case spinner.TickMsg:
		if s.collect.running || s.working != "" {
			s.spinner, cmd = s.spinner.Update(msg)
		}
	case tea.PasteMsg:
		if t := s.typist(); t != nil {
			t.input(msg)
		}
	case tea.KeyPressMsg:
		cmd = s.press(msg)
	}
	return s, cmd
}

func (s *session) top() pane {
	if n := len(s.overlays); n > 0 {
		return s.overlays[n-1]
	}
	return s.panes[s.tab]
}

// bindings lists the keys of the search, and then those of the pane on screen.
func (s *session) bindings() []binding {
	if s.search.open {
		return s.search.bindings()
	}
	keys := s.search.bindings()
	for _, b := range s.top().bindings() {
		if !slices.ContainsFunc(keys, func(first binding) bool { return first.Help().Key == b.Help().Key }) {
			keys = append(keys, b)
		}
	}
	return keys
}

func (s *session) typist() typist {
	if s.search.open {
		return s.search
	}
	if t, ok := s.top().(typist); ok && t.typing() {
		return t
	}
	return nil
}

func (s *session) show(t tab) tea.Cmd {
	s.tab, s.overlays = t, nil
	s.search.clear()
	if t == tabSetup {
		return s.setup.open()
	}
	return nil
}

func (s *session) push(p pane) tea.Cmd {
	s.overlays = append(s.overlays, p)
	s.search.clear()
	return nil
}

func (s *session) back() tea.Cmd {
	s.overlays = s.overlays[:max(len(s.overlays)-1, 0)]
	s.search.clear()
	return nil
}

func (s *session) say(text string) tea.Cmd {
	s.notice = notice{text: text}
	return nil
}

func (s *session) refuse(text string) tea.Cmd {
	s.notice = notice{text: text, bad: true}
	return nil
}

// explain returns an error with its next step.
func explain(err error) string {
	if hint := usererr.Hint(err); hint != "" {
		return strings.TrimSuffix(err.Error(), ".") + ". Next: " + hint
	}
	return err.Error()
}

func (s *session) copy(what, text string) tea.Cmd {
	if text == "" {
		return s.refuse("There is no " + what + " to copy here.")
	}
	s.say("Sent the " + what + " to your terminal's clipboard.")
	return tea.SetClipboard(pasteable(text))
}
