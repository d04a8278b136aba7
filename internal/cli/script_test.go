package cli

import (
	"context"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"tftriage/internal/demo"
)

// TestScripts runs the command lines in testdata/script, which have two commands of their own:
//
//	incident NAME           copy a recorded incident to the folder NAME
//	tftriage CODE ARGS…     run tftriage, and expect the exit code
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/script", Cmds: map[string]func(*testscript.TestScript, bool, []string){
		"incident": func(ts *testscript.TestScript, _ bool, args []string) {
			folder, err := fs.Sub(demo.Incidents, "incidents/"+args[0])
			ts.Check(err)
			ts.Check(os.CopyFS(ts.MkAbs(args[0]), folder))
		},
		"tftriage": func(ts *testscript.TestScript, _ bool, args []string) {
			app := App{In: strings.NewReader(""), Out: ts.Stdout(), Err: ts.Stderr(), Now: time.Now, Version: "1.2.3"}
			for _, key := range []string{"COLUMNS", "USER", "GITHUB_ACTIONS", "GITHUB_RUN_ATTEMPT", "GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT"} {
				app.Env = append(app.Env, key+"="+ts.Getenv(key))
			}
			if code := strconv.Itoa(app.Run(context.Background(), args[1:])); code != args[0] {
				ts.Fatalf("exit code %s, want %s", code, args[0])
			}
		},
	}})
}
