//go:build unix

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
)

// slowTerraform plans until a file appears in the home folder, and then fails.
const slowTerraform = `#!/bin/sh
[ "$1" = version ] && echo '{"terraform_version":"1.15.5"}' && exit
while [ ! -e "$HOME/enough" ]; do /bin/sleep 0.05; done
exit 1
`

// notes calls a function with all that was written so far.
type notes struct {
	strings.Builder
	seen func(string)
}

func (n *notes) Write(p []byte) (int, error) {
	n.Builder.Write(p)
	n.seen(n.String())
	return len(p), nil
}

func TestAProvisionalLineAndProgressComeWhileThePlansRun(t *testing.T) {
	t.Parallel()
	l, err := standin.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	home, dir := t.TempDir(), t.TempDir()
	ca, binary := filepath.Join(home, "ca.pem"), filepath.Join(home, "terraform")
	for path, content := range map[string]string{
		ca: string(l.CA()), binary: slowTerraform,
		filepath.Join(dir, "main.tf"): "terraform {\n" + rig.AzureBackend("app.tfstate") + "}\n",
		filepath.Join(dir, "plan.json"): `{"format_version":"1.2","resource_changes":[{"address":"azurerm_resource_group.app",` +
			`"change":{"actions":["create"],"after":{"name":"rg-app"}}}]}`,
	} {
		if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	l.EditBlob("app.tfstate", func(b *standin.Blob) { b.Data = []byte(`{"version":4,"serial":1,"lineage":"one","resources":[]}`) })

	var out strings.Builder
	errs := &notes{seen: func(all string) {
		if strings.Contains(all, "\nProvisional: DO NOT RETRY YET. ") && strings.Contains(all, "_plan    still running (") {
			_ = os.WriteFile(filepath.Join(home, "enough"), nil, 0o600) // without it, the plans time out
		}
	}}
	app := cli.App{Out: &out, Err: errs, Env: append(l.Env(standin.Responder, ca), "HOME="+home), Now: time.Now}
	app.Run(t.Context(), []string{"diagnose", "--dir", dir, "--plan", "plan.json", "--binary", binary, "--plan-timeout", "1m", "--json"})
	if _, err := os.Stat(filepath.Join(home, "enough")); err != nil || strings.Count(errs.String(), "Provisional:") != 1 {
		t.Errorf("want one provisional line, and progress, before the plans end:\n%s", errs)
	}
	if !json.Valid([]byte(out.String())) || strings.Contains(errs.String(), "\x1b") {
		t.Errorf("a pipe got more than it should:\n%s%s", &out, errs)
	}
}
