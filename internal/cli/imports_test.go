package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const importedGroup = "/subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/rg"

// importCase constructs a run that created a group and saved nothing. The log ends with the given lines.
func importCase(t *testing.T, version, ending string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{
		"context.yaml": "terraform_version: " + version + "\nstarted_at_utc: 2026-01-01T10:00:00Z\nfailed_at_utc: 2026-01-01T10:05:00Z\n",
		"lock.json":    "null",
		"state.json":   `{"version":4,"terraform_version":"` + version + `","serial":1,"lineage":"l","resources":[]}`,
		"plan.json": `{"format_version":"1.2","terraform_version":"` + version + `","resource_changes":[{"address":"azurerm_resource_group.g[\"a b\"]",
			"mode":"managed","type":"azurerm_resource_group","name":"g","index":"a b",
			"change":{"actions":["create"],"before":null,"after":{"name":"rg","location":"westeurope"},"after_unknown":{"id":true}}}]}`,
		"resources.json": `[{"id":"` + importedGroup + `","name":"rg","type":"Microsoft.Resources/resourceGroups","location":"westeurope",
			"properties":{"provisioningState":"Succeeded"}}]`,
		"activity-log.json": `[{"eventTimestamp":"2026-01-01T10:00:05Z","resourceId":"` + importedGroup + `","caller":"pipeline","correlationId":"c","status":{"value":"Started"},
"operationName":{"value":"Microsoft.Resources/subscriptions/resourceGroups/write"}},
{"eventTimestamp":"2026-01-01T10:00:09Z","resourceId":"` + importedGroup + `","caller":"pipeline","correlationId":"c","status":{"value":"Succeeded"},
"operationName":{"value":"Microsoft.Resources/subscriptions/resourceGroups/write"}}]`,
		"apply.log": `azurerm_resource_group.g["a b"]: Creating...` + "\n" + ending,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

const groupCreated = `azurerm_resource_group.g["a b"]: Creation complete after 9s [id=` + importedGroup + "]\n"

func runImports(t *testing.T, args ...string) (exit int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	a := &App{In: strings.NewReader(""), Out: &out, Err: &errs, Now: time.Now}
	return a.Run(t.Context(), append([]string{"imports"}, args...)), out.String(), errs.String()
}

func TestImportsPrintsBlocksCommandsOrJSON(t *testing.T) {
	dir := importCase(t, "1.15.5", groupCreated)
	exit, out, errs := runImports(t, dir)
	block := "\nimport {\n  to = azurerm_resource_group.g[\"a b\"]\n  id = \"" + importedGroup + "\"\n}\n"
	if exit != 0 || !strings.HasPrefix(out, "# ") || !strings.HasSuffix(out, block) || errs != "" {
		t.Errorf("exit %d:\n%s%s", exit, out, errs)
	}
	if _, out, _ = runImports(t, dir, "--commands"); out != `terraform import 'azurerm_resource_group.g["a b"]' `+importedGroup+"\n" {
		t.Errorf("--commands: %s", out)
	}
	var result importsResult
	_, out, _ = runImports(t, dir, "--json")
	if err := json.Unmarshal([]byte(out), &result); err != nil || len(result.Imports) != 1 || result.Imports[0].ID != importedGroup {
		t.Errorf("--json (%v): %s", err, out)
	}
}

func TestImportsNeverOverwrites(t *testing.T) {
	dir, file := importCase(t, "1.15.5", groupCreated), filepath.Join(t.TempDir(), "imports.tf")
	_, want, _ := runImports(t, dir)
	if exit, out, errs := runImports(t, dir, "-o", file); exit != 0 || out != "" {
		t.Fatalf("exit %d:\n%s%s", exit, out, errs)
	}
	exit, _, errs := runImports(t, dir, "--commands", "-o", file)
	if got, _ := os.ReadFile(file); exit != 1 || !strings.Contains(errs, "never overwritten") || string(got) != want {
		t.Errorf("exit %d: %s\n%s", exit, errs, got)
	}
}

func TestImportsNamesWhatItLeavesOut(t *testing.T) {
	dir := importCase(t, "1.15.5", `
Error: A resource with the ID "`+importedGroup+`" already exists - to be managed via Terraform this resource needs to be imported into the State.

  with azurerm_resource_group.g["a b"],
  on main.tf line 1, in resource "azurerm_resource_group" "g":
`)
	file := filepath.Join(t.TempDir(), "imports.tf")
	exit, out, errs := runImports(t, dir, "--rehearse", "-o", file)
	if _, err := os.Stat(file); exit != 0 || out != "" || err == nil || !strings.Contains(errs, `Left out: azurerm_resource_group.g["a b"]`) {
		t.Errorf("exit %d:\n%s%s", exit, out, errs)
	}
}

func TestImportsPointsAnOldTerraformToCommands(t *testing.T) {
	if _, _, errs := runImports(t, importCase(t, "1.4.7", groupCreated)); !strings.Contains(errs, "use --commands") {
		t.Errorf("standard error: %s", errs)
	}
}
