package cli

import (
	"bytes"
	"context"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"tftriage/internal/incident"
	"tftriage/internal/model"
	"tftriage/internal/tui"
)

const sessionCase = "testdata/canaries"

func runPiped(t *testing.T, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	var out, errOut bytes.Buffer
	app := App{In: strings.NewReader(""), Out: &out, Err: &errOut, Env: []string{"HOME=" + t.TempDir()}, Now: time.Now}
	code = app.Run(context.Background(), args)
	return out.String(), errOut.String(), code
}

func TestRootWithNoTerminalIsDiagnose(t *testing.T) {
	for _, args := range [][]string{{sessionCase}, {sessionCase, "--json"}, {sessionCase, "-v"}} {
		want, _, wantCode := runPiped(t, append([]string{"diagnose"}, args...)...)
		got, stderr, code := runPiped(t, args...)
		if got != want || code != wantCode || code < int(exitRerunLater) {
			t.Errorf("%v: exit %d, want %d\n%s%s", args, code, wantCode, got, stderr)
		}
	}
}

func TestRootTellsATypoFromACase(t *testing.T) {
	for line, want := range map[string]string{
		"diagnoze":                "did you mean `tftriage diagnose`?",
		"diag " + sessionCase:     "did you mean `tftriage diagnose`?",
		"frobnicate":              "neither a command nor a case",
		"./diagnoze":              "./diagnoze",
		sessionCase + " diagnose": "a command comes before its case",
	} {
		if stdout, stderr, code := runPiped(t, strings.Fields(line)...); code != 1 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d, want 1 and %q in:\n%s", line, code, want, stderr)
		}
	}
}

func TestACollectionCutShortNeverLeavesSafeInTheScrollback(t *testing.T) {
	var out bytes.Buffer
	printOutcome(&out, tui.Outcome{Interrupted: true, Snapshot: incident.Snapshot{
		Path: sessionCase, Diagnosis: &model.Diagnosis{SafeToRerun: true, Headline: "SAFE TO RETRY."},
	}}, "")
	if text := out.String(); strings.Contains(text, "SAFE") || !strings.Contains(text, "Resume: tftriage "+sessionCase) {
		t.Errorf("the scrollback holds:\n%s", text)
	}
}

func TestRootHelpShowsTheCommonFlagsFirstAndLosesNone(t *testing.T) {
	help, _, _ := runPiped(t, "--help")
	_, flags, _ := strings.Cut(help, "Flags that most")
	common, rest, _ := strings.Cut(flags, "\n\n")
	if !strings.Contains(common, "--log file") || strings.Contains(common, "--correlation-id") || strings.Count(common, "\n") > 10 {
		t.Errorf("the common flags are:\n%s", common)
	}
	newRootCmd(&App{}).Flags().VisitAll(func(flag *pflag.Flag) {
		if !strings.Contains(common+rest, " --"+flag.Name+" ") {
			t.Errorf("the help lacks --%s", flag.Name)
		}
	})
}
