package tui

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/exp/teatest/v2"

	"tftriage/internal/incident"
)

// TestMain seeds the property tests. Flags on the command line still win.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "30", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// patience is generous, since a test waits this long only when it fails.
const patience = time.Minute

// probe lets a test read the frame on the goroutine that draws it.
type probe struct{ *session }

type frameRequest chan string

func (p probe) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if reply, ok := msg.(frameRequest); ok {
		reply <- p.View().Content
		return p, nil
	}
	_, cmd := p.session.Update(msg)
	return p, cmd
}

// screen drives a running program as a person would.
type screen struct {
	t *testing.T
	s *session
	*teatest.TestModel
}

func testOptions(env ...string) Options {
	return Options{Env: env, Operator: "on-call", LookInterval: 5 * time.Millisecond, Now: func() time.Time { return at(600) }}
}

func start(t *testing.T, service Service, width, height int) *screen {
	t.Helper()
	s := newSession(context.Background(), service, testOptions())
	tm := teatest.NewTestModel(t, probe{s}, teatest.WithInitialTermSize(width, height))
	t.Cleanup(func() {
		_ = tm.Quit()
		tm.WaitFinished(t, teatest.WithFinalTimeout(patience))
		s.tasks.stop()
	})
	return &screen{t, s, tm}
}

func keyPress(name string) tea.KeyPressMsg {
	if letter, ok := strings.CutPrefix(name, "ctrl+"); ok {
		return tea.KeyPressMsg{Code: rune(letter[0]), Mod: tea.ModCtrl}
	}
	if code, ok := map[string]rune{
		"enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab, "up": tea.KeyUp, "down": tea.KeyDown,
		"pgdown": tea.KeyPgDown, "backspace": tea.KeyBackspace, "space": tea.KeySpace,
	}[name]; ok {
		return tea.KeyPressMsg{Code: code}
	}
	return tea.KeyPressMsg{Code: rune(name[0]), Text: name}
}

func (sc *screen) press(keys ...string) *screen {
	for _, name := range keys {
		sc.Send(keyPress(name))
	}
	return sc
}

func (sc *screen) write(text string) *screen {
	sc.Send(tea.PasteMsg{Content: text})
	return sc
}

func (sc *screen) styled() string {
	reply := make(frameRequest, 1)
	sc.Send(reply)
	select {
	case frame := <-reply:
		return frame
	case <-time.After(patience):
		sc.t.Fatal("the program does not answer")
		return ""
	}
}

func squeeze(text string) string { return strings.Join(strings.Fields(ansi.Strip(text)), " ") }

// sees waits for each text, however it is wrapped or padded.
func (sc *screen) sees(texts ...string) *screen {
	sc.t.Helper()
	deadline := time.Now().Add(patience)
	for _, text := range texts {
		for frame := sc.styled(); !strings.Contains(squeeze(frame), squeeze(text)); frame = sc.styled() {
			if time.Now().After(deadline) {
				sc.t.Fatalf("no %q on screen:\n%s", text, ansi.Strip(frame))
			}
			time.Sleep(2 * time.Millisecond)
		}
	}
	return sc
}

func (sc *screen) lacks(texts ...string) *screen {
	sc.t.Helper()
	frame := sc.styled()
	for _, text := range texts {
		if strings.Contains(squeeze(frame), text) {
			sc.t.Fatalf("%q is on screen:\n%s", text, ansi.Strip(frame))
		}
	}
	return sc
}

// copied waits for the terminal to be sent text for its clipboard.
func (sc *screen) copied(text string) *screen {
	sc.t.Helper()
	want := ansi.SetSystemClipboard(text)
	teatest.WaitFor(sc.t, sc.Output(), func(out []byte) bool { return strings.Contains(string(out), want) }, teatest.WithDuration(patience))
	return sc
}

func (sc *screen) end() (Outcome, error) {
	sc.WaitFinished(sc.t, teatest.WithFinalTimeout(patience))
	return sc.s.finish()
}

// quit ends the program with a key, and returns what the caller of Run would get.
func (sc *screen) quit(key string) Outcome {
	sc.t.Helper()
	sc.press(key)
	outcome, err := sc.end()
	if err != nil {
		sc.t.Fatal(err)
	}
	return outcome
}

// still returns a session that no program runs, for a test that needs no task.
func still(tb testing.TB, snapshot incident.Snapshot, width, height int, env ...string) *session {
	tb.Helper()
	s := newSession(context.Background(), &fakeService{snapshot: snapshot}, testOptions(env...))
	tb.Cleanup(s.tasks.stop)
	s.Update(tea.WindowSizeMsg{Width: width, Height: height})
	s.accept(newDataset(snapshot), nil)
	return s
}

// fits checks that a frame stays inside the window.
func fits(s *session) error {
	lines := strings.Split(s.View().Content, "\n")
	if len(lines) > max(s.height, 1) {
		return fmt.Errorf("%d lines in a window of %d", len(lines), s.height)
	}
	for _, line := range lines {
		if ansi.StringWidth(line) > s.width {
			return fmt.Errorf("%q is wider than %d", ansi.Strip(line), s.width)
		}
	}
	return nil
}
