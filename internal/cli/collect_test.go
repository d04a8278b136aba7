package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tftriage/internal/cli"
	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

func TestCollectCommand(t *testing.T) {
	l, err := standin.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	home, dir := t.TempDir(), t.TempDir()
	ca := filepath.Join(home, "ca.pem")
	for path, content := range map[string]string{ca: string(l.CA()), filepath.Join(dir, "main.tf"): "terraform {\n" + rig.AzureBackend("app.tfstate") + "}\n"} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run := func(args ...string) (exit int, stdout, stderr string) {
		var out, errs strings.Builder
		app := cli.App{Out: &out, Err: &errs, Env: append(l.Env(standin.Responder, ca), "HOME="+home), Now: time.Now}
		return app.Run(t.Context(), append([]string{"collect"}, args...)), out.String(), errs.String()
	}

	// There is no state, and no binary to plan with. These are gaps, not failures.
	exit, stdout, stderr := run("--dir", dir, "--incident", "INC-7", "--json")
	var result struct {
		Case, Path string
		Gaps       []model.Gap
	}
	if err := json.Unmarshal([]byte(stdout), &result); err != nil || exit != 0 || !strings.HasPrefix(result.Case, "inc-7-") || len(result.Gaps) != 3 {
		t.Fatalf("exit %d, %v:\n%s%s", exit, err, stdout, stderr)
	}
	if exit, stdout, stderr = run(result.Case); exit != 0 || stdout != result.Path+"\n" || !strings.Contains(stderr, "--binary") {
		t.Errorf("another round by the bare name: exit %d:\n%s%s", exit, stdout, stderr)
	}

	for _, args := range [][]string{
		{"no-such-case"},
		{result.Case, "--case", home},
		{"--dir", dir, "--started-at", "yesterday"},
		{"--dir", dir, "--started-at", "2026-01-02T10:00:00Z", "--failed-at", "2026-01-02T09:00:00Z"},
		{"--dir", dir, "--timeout=-1s"},
	} {
		if exit, stdout, stderr = run(args...); exit != 1 || stdout != "" || !strings.Contains(stderr, "\nNext: ") {
			t.Errorf("%v: exit %d:\n%s%s", args, exit, stdout, stderr)
		}
	}
}
