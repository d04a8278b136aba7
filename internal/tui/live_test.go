package tui

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"tftriage/internal/collect"
	"tftriage/internal/demo"
	"tftriage/internal/incident"
	"tftriage/internal/model"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

// recorded returns each recorded incident, opened read-only.
func recorded(t *testing.T) map[string]*incident.Incident {
	t.Helper()
	incidents := map[string]*incident.Incident{}
	for _, entry := range must(fs.ReadDir(demo.Incidents, "incidents"))(t) {
		if entry.IsDir() {
			incidents[entry.Name()] = must(incident.OpenFS(must(fs.Sub(demo.Incidents, "incidents/"+entry.Name()))(t), entry.Name(), incident.OpenOptions{}))(t)
		}
	}
	if len(incidents) == 0 {
		t.Fatal("there is no recorded incident")
	}
	return incidents
}

// importCase copies a recorded incident whose verdict is import to a folder.
func importCase(t *testing.T) string {
	t.Helper()
	incidents := recorded(t)
	for _, name := range slices.Sorted(maps.Keys(incidents)) {
		if incidents[name].Diagnose().Verdict == model.VerdictImport {
			dir := filepath.Join(t.TempDir(), "case")
			if err := os.CopyFS(dir, must(fs.Sub(demo.Incidents, "incidents/"+name))(t)); err != nil {
				t.Fatal(err)
			}
			return dir
		}
	}
	t.Fatal("no recorded incident ends in an import")
	return ""
}

func openCase(t *testing.T, dir string) (*incident.Incident, Service) {
	t.Helper()
	in := must(incident.Open(dir, incident.OpenOptions{}))(t)
	return in, incident.NewSession(in, collect.Options{}, "test")
}

func TestEveryRecordedIncidentShowsItsDiagnosis(t *testing.T) {
	for name, in := range recorded(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := in.Diagnose()
			badge, rest := splitHeadline(d)
			sc := start(t, incident.NewSession(in, collect.Options{}, "test"), 200, 60).sees(badge + " " + rest)
			sc.press("3")
			for _, row := range d.Rows {
				sc.sees(row.Label())
			}
			sc.press("2")
			for range d.Steps {
				sc.press("enter").sees("── runbook").lacks("no runbook").press("esc", "down")
			}
			sc.press("a").sees("a recorded demo, and read-only")
		})
	}
}

func TestWritingFilesNeverOverwrites(t *testing.T) {
	in, service := openCase(t, importCase(t))
	id := in.Diagnose().Imports[0].ID
	sc, out := start(t, service, 120, 30).sees("Do this next"), t.TempDir()
	taken := filepath.Join(out, "taken")
	if err := os.WriteFile(taken, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{"i", "w", "b"} {
		submit := strings.Fields(pick(key == "b", "enter enter", "enter")) // a bundle also takes a note
		sc.press(key, "ctrl+u").write(taken).press(submit...).sees("exists, and is never overwritten")
		sc.press("up", "ctrl+u").write(filepath.Join(out, key)).press(submit...).sees("Wrote")
	}
	if written := sc.quit("q").Written; len(written) != 3 {
		t.Errorf("written: %v", written)
	}
	for name, want := range map[string]string{"taken": "mine", "i": id, "w": "DO NOT RETRY"} {
		if text := must(os.ReadFile(filepath.Join(out, name)))(t); !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q:\n%s", name, want, text)
		}
	}
	packed := must(incident.OpenBundle(filepath.Join(out, "b"), "b", incident.Keys{}, incident.OpenOptions{}))(t)
	start(t, incident.NewSession(packed.Incident, collect.Options{}, "test"), 80, 24).sees("Import").press("r").sees("A bundle is read-only")
}

func TestTicksResumeAndLeaveTheDiagnosisAlone(t *testing.T) {
	dir := importCase(t)
	in, service := openCase(t, dir)
	before := in.Diagnose()
	start(t, service, 80, 24).sees("step 1 of").press("space").quit("ctrl+c")

	in, service = openCase(t, dir)
	if diff := cmp.Diff(before, in.Diagnose()); diff != "" {
		t.Errorf("a tick changed the diagnosis:\n%s", diff)
	}
	start(t, service, 80, 24).sees("step 2 of")
}

func TestAStatementFromAnotherTerminalShows(t *testing.T) {
	dir := importCase(t)
	_, service := openCase(t, dir)
	sc := start(t, service, 80, 24).sees("Do this next").press("5").sees("None is recorded")
	other, _ := openCase(t, dir)
	if _, err := other.Attest(model.Statement{Kind: model.CauseFixed, By: "platform", At: at(0), Reason: "renewed"}, ""); err != nil {
		t.Fatal(err)
	}
	sc.sees("platform states: The cause of the failure is fixed")
}

func TestNoSecretReachesTheScreen(t *testing.T) {
	_, service := openCase(t, "../cli/testdata/canaries")
	holdsOne := func(text string) bool {
		return strings.Contains(strings.ToLower(strings.Join(strings.Fields(ansi.Strip(text)), "")), "canary")
	}
	if !holdsOne(string(must(os.ReadFile("../cli/testdata/canaries/state.json"))(t))) {
		t.Fatal("the case has no canary to find")
	}
	s := newSession(t.Context(), service, testOptions())
	t.Cleanup(s.tasks.stop)
	s.Update(tea.WindowSizeMsg{Width: 200, Height: 300})
	s.Update(s.load()())
	keys := strings.Fields("1 e L P I 5 6 2 " + strings.Repeat("enter esc down ", len(s.data.stepKeys)) +
		"3 " + strings.Repeat("enter esc down ", len(s.data.rows)) + "4 " + strings.Repeat("down ", len(s.data.chart.spans)) + "7")
	for _, name := range keys {
		if _, cmd := s.Update(keyPress(name)); cmd != nil {
			s.Update(cmd())
		}
		if frame := s.View().Content; holdsOne(frame) {
			t.Fatalf("a canary shows:\n%s", strings.TrimSpace(ansi.Strip(frame)))
		}
	}
}
