package tui

import (
	"fmt"
	"image/color"
	"regexp"
	"strings"
	"testing"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"tftriage/internal/incident"
	"tftriage/internal/model"
)

// tour visits every screen and everything that can lie over one.
func tour() []string {
	return strings.Fields("1 G e / a esc 2 enter 2 G 3 enter G 3 m enter down m 4 G z 5 u esc a tab down esc 6 down down down down down down 7 down down ? G 1 i esc")
}

var sgr = regexp.MustCompile(`\x1b\[[0-9;]*m`)

func TestTextFromTheEvidenceStaysText(t *testing.T) {
	for _, size := range [][2]int{{80, 24}, {200, 60}, {30, 8}} {
		s := still(t, constructed("\x1b]0;x\a\x1b[5m\r\u202e&#27;[2J"), size[0], size[1])
		spelled := 0
		for _, name := range tour() {
			s.Update(keyPress(name))
			frame := s.View().Content
			acts := func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
			if strings.Contains(frame, "\x1b[5m") || strings.ContainsFunc(sgr.ReplaceAllString(frame, ""), acts) {
				t.Fatalf("at %v, after %s, a control character reaches the terminal:\n%q", size, name, frame)
			}
			spelled += strings.Count(frame, `\x1b`)
		}
		if spelled == 0 {
			t.Errorf("at %v the escape sequence is not shown as text", size)
		}
	}
}

func TestColours(t *testing.T) {
	coloured := regexp.MustCompile(`\x1b\[([0-9]+;)*(3[0-8]|4[0-8]|9[0-7])[;m]`)
	frames := func(bg color.Color, env ...string) (all string) {
		s := still(t, constructed(""), 80, 24, env...)
		s.Update(tea.BackgroundColorMsg{Color: bg})
		for _, name := range tour() {
			s.Update(keyPress(name))
			all += s.View().Content
		}
		return all
	}
	onDark, onLight, plain := frames(color.Black), frames(color.White), frames(color.Black, "NO_COLOR=yes")
	if onDark == onLight || !coloured.MatchString(onDark) {
		t.Error("a dark and a light terminal do not get colours of their own")
	}
	if found := coloured.FindString(plain); found != "" {
		t.Errorf("NO_COLOR still gives %q", found)
	}
	// Without colour, a runbook's code keeps its backticks.
	text := func(frames string) string { return squeeze(strings.ReplaceAll(frames, "`", "")) }
	if text(plain) != text(onDark) {
		t.Error("the text differs with and without colour")
	}
}

func TestEveryClassHasItsOwnSign(t *testing.T) {
	th, signs := newTheme(noColour), map[string]model.Class{}
	for _, class := range model.Classes() {
		sign, _ := th.class(class)
		if other, taken := signs[sign]; taken {
			t.Errorf("%s and %s share %q", class, other, sign)
		}
		signs[sign] = class
	}
}

func TestAnyKeyAtAnySizeFitsAndKeepsTheVerdict(t *testing.T) {
	keys := strings.Fields("1 2 3 3 3 4 5 6 7 enter enter esc tab up down down pgdown space G g / f m z n N a u e i w W ? c C x backspace")
	rapid.Check(t, func(rt *rapid.T) {
		snapshot := constructed(rapid.SampledFrom([]string{"", " 日本語のタグ", strings.Repeat("x", 300)}).Draw(rt, "suffix"))
		empty := incident.Snapshot{Diagnosis: &model.Diagnosis{Headline: "DO NOT RETRY. Nothing is known."}}
		s := still(t, snapshot, 80, 24)
		for range 40 {
			switch rapid.IntRange(0, 9).Draw(rt, "event") {
			case 0, 1:
				s.Update(tea.WindowSizeMsg{Width: rapid.IntRange(0, 220).Draw(rt, "width"), Height: rapid.IntRange(0, 70).Draw(rt, "height")})
			case 2:
				s.accept(newDataset(pick(rapid.Bool().Draw(rt, "empty"), empty, snapshot)), nil)
			default:
				s.Update(keyPress(rapid.SampledFrom(keys).Draw(rt, "key")))
			}
			if err := fits(s); err != nil {
				rt.Fatal(err)
			}
			if frame := ansi.Strip(s.View().Content); s.width >= 20 && s.height > 0 && !strings.Contains(frame, "DO NOT RETRY") {
				rt.Fatalf("no verdict in\n%s", frame)
			}
		}
	})
}

func TestWrapLosesNothing(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("ab-/ \n日é"))).Draw(rt, "text")
		width := rapid.IntRange(4, 20).Draw(rt, "width")
		lines := wrap(text, width)
		for _, line := range lines {
			if ansi.StringWidth(line) > width {
				rt.Fatalf("%q is wider than %d", line, width)
			}
		}
		letters := func(s string) string { return strings.Join(strings.Fields(s), "") }
		if got := letters(strings.Join(lines, "")); got != letters(text) {
			rt.Fatalf("got %q", got)
		}
	})
}

// estate returns a constructed diagnosis of n rows in modules of 100, each with two bars.
func estate(n int) incident.Snapshot {
	snapshot := constructed("")
	d := snapshot.Diagnosis
	row := d.Rows[0]
	d.Rows, d.Timeline = nil, nil
	for i := range n {
		row.Address = model.Address(fmt.Sprintf(`module.spoke[%d].azurerm_subnet.app["tier-%d"]`, i/100, i))
		row.AzureID = fmt.Sprintf("/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/rg-%d/providers/Microsoft.Network/virtualNetworks/spoke/subnets/tier-%d", i/100, i)
		row.Class = model.Classes()[i*len(model.Classes())/n]
		d.Rows = append(d.Rows, row)
		for _, azure := range []bool{false, true} {
			d.Timeline = append(d.Timeline, model.Span{Azure: azure, Label: row.Label(), Action: "create", Outcome: model.Completed, Start: at(i / 10), End: at(i/10 + 20)})
		}
	}
	return snapshot
}

// BenchmarkKeyPress times one key and the frame that follows it, at 200×60.
func BenchmarkKeyPress(b *testing.B) {
	for _, rows := range []int{500, 50_000} {
		snapshot := estate(rows)
		for _, bench := range []struct{ name, setup, keys string }{
			{"move", "3", "down pgdown up"},
			{"search", "3 /", "t i e r - 4 9 backspace backspace backspace backspace backspace backspace backspace"},
			{"filter", "3", "f"},
			{"fold", "3 m", "enter"},
			{"open_row", "3 G", "enter esc"},
			{"timeline", "4", "down pgdown up"},
		} {
			b.Run(fmt.Sprintf("%s/rows=%d", bench.name, rows), func(b *testing.B) {
				s := still(b, snapshot, 200, 60)
				for name := range strings.FieldsSeq(bench.setup) {
					s.Update(keyPress(name))
				}
				keys := strings.Fields(bench.keys)
				for i := 0; b.Loop(); i++ {
					s.Update(keyPress(keys[i%len(keys)]))
					s.View()
				}
			})
		}
	}
}
