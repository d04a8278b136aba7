package explain

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/report"
	"tftriage/internal/terraform/applylog"
)

// The logs here are constructed.
const (
	start    = "azurerm_subnet.a: Creating...\n"
	done     = "azurerm_subnet.a: Creation complete after 1s\n"
	destroy  = "azurerm_subnet.a: Destroying... [id=/s/subnets/web]\nazurerm_subnet.a: Destruction complete after 1s\n"
	applied  = "\nApply complete! Resources: 1 added, 0 changed, 0 destroyed.\n"
	imported = "azurerm_subnet.a: Importing... [id=x]\nazurerm_subnet.a: Import complete [id=x]\n"
	refused  = "performing CreateOrUpdate: unexpected status 403 (403 Forbidden) with error: AuthorizationFailed: hunter2 \x07"
	timeout  = "polling after CreateOrUpdate: context deadline exceeded"
)

func failing(name, text string) string {
	return fmt.Sprintf("\nError: creating Subnet (Subnet Name: %q): %s\n\n  with azurerm_subnet.a,\n  on main.tf line 1:\n   1: resource {\n\n", name, text)
}

func lockedBy(operation string) string {
	return "Error: Error acquiring the state lock\n\nLock Info:\n  ID: 1a\n  Path: p\n  Operation: " + operation +
		"\n  Who: ci@example.com\n  Version: 1.9.0\n  Created: 2030-01-02 03:04:05.6 +0000 UTC\n  Info:\n\n"
}

func explained(t *testing.T, text string) *model.Explanation {
	t.Helper()
	log, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return Log(log, Options{Path: "my apply.log", Mask: strings.NewReplacer("hunter2", "***").Replace})
}

func TestLists(t *testing.T) {
	unit := func(name, text string) string {
		return strings.TrimSuffix(strings.ReplaceAll("\n"+text, "\n", "\n01:02:03.456 STDOUT ["+name+"] tofu: "), " ") + "\n"
	}
	tests := []struct{ name, log, want string }{
		{"complete", start + done + applied, "[azurerm_subnet.a] [] [] false"},
		{"refused", start + failing("web", refused), "[] [] [forbidden] false"},
		{"accepted", start + failing("web", timeout), "[] [] [timeout] true"},
		{"an error that follows from another", start + failing("web", "no identity") + failing("web", timeout), "[] [] [timeout] true"},
		{"in flight", start, "[] [azurerm_subnet.a] [] true"},
		{"cut after a completion", start + done, "[azurerm_subnet.a] [] [] true"},
		{"only a plan", "azurerm_subnet.a: Refreshing state... [id=x]\n", "[] [] [] true"},
		{"cancelled in the plan", "azurerm_subnet.a: Refreshing state... [id=x]\n##[error]The operation was canceled.\n", "[] [] [interrupted] false"},
		{"a later refusal settles nothing", start + failing("web", timeout) + start + failing("web", refused), "[] [] [forbidden] true"},
		{"a later completion does", start + failing("web", timeout) + start + done + applied, "[azurerm_subnet.a] [] [] false"},
		{"a retry in flight", start + failing("web", refused) + start, "[] [azurerm_subnet.a] [] true"},
		{"a killed attempt, then a stale plan", start + done + "$ terraform apply\n\nError: Saved plan is stale\n\nIt changed.\n", "[azurerm_subnet.a] [] [stale_plan] true"},
		{"locked by a plan", lockedBy("OperationTypePlan"), "[] [] [state_locked] false"},
		{"locked by an apply", lockedBy("OperationTypeApply"), "[] [] [state_locked] true"},
		{"another unit's success", unit("prod", start+failing("web", timeout)) + unit("dev", start+done+applied), "[] [] [timeout] true"},
		{"an import settles an earlier error", start + failing("web", timeout) + imported + applied, "[azurerm_subnet.a] [] [] false"},
		{"so does the import command", start + failing("web", timeout) + "azurerm_subnet.a: Importing from ID \"x\"...\nImport successful!\n", "[azurerm_subnet.a] [] [] false"},
		{"an import settles no later error", imported + start + failing("web", timeout), "[] [] [timeout] true"},
		{"nor another unit's", unit("prod", start+failing("web", timeout)) + unit("dev", imported+applied), "[] [] [timeout] true"},
		{"a replacement keeps its ID", destroy + start + failing("web", refused), "[] [] [forbidden /s/subnets/web] false"},
		{"a renamed one does not", destroy + start + failing("api", refused), "[] [] [forbidden] false"},
	}
	for _, tt := range tests {
		e := explained(t, tt.log)
		var failed []string
		for _, f := range e.Failed {
			if failed = append(failed, string(f.Cause)); f.ID != nil {
				failed = append(failed, *f.ID)
			}
		}
		if got := fmt.Sprint(e.Completed, e.InFlight, failed, e.MayHaveWritten); got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.name, got, tt.want)
		}
		if text := textOf(t, e); strings.Contains(strings.ToLower(text), "safe") || strings.HasPrefix(text, "DO NOT RETRY") != e.MayHaveWritten {
			t.Errorf("%s:\n%s", tt.name, text)
		}
	}
}

func textOf(t *testing.T, e *model.Explanation) string {
	t.Helper()
	var b strings.Builder
	if err := report.Explanation(&b, e, report.Style{}); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestText(t *testing.T) {
	text := textOf(t, explained(t, destroy+start+failing("web", refused)))
	for _, want := range []string{
		"DESTROYED, and the replacement is not finished (1)\n  azurerm_subnet.a\n",
		"The identity lacks a permission (AuthorizationFailed).", "Azure   ***", `\x07`,
		"tftriage diagnose --log 'my apply.log'\n", "tftriage runbook data-loss",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the text lacks %q:\n%s", want, text)
		}
	}
}

func TestTextMarksWhatWasDestroyed(t *testing.T) {
	for log, want := range map[string]bool{destroy: true, destroy + start + done: false, start + done + destroy: false} {
		if text := textOf(t, explained(t, log+applied)); strings.Contains(text, "azurerm_subnet.a  (destroyed)") != want {
			t.Errorf("%s\ngives\n%s", log, text)
		}
	}
}

func TestALockIsShownOnceAndMasked(t *testing.T) {
	e := explained(t, strings.Replace(lockedBy("OperationTypePlan"), "Path: p", "Path: p?sig=hunter2", 1)+"Use the -lock=false flag.\n")
	if text := textOf(t, e); !strings.Contains(text, "1a, taken by ci@example.com for plan") || strings.Contains(text, "-lock=false") {
		t.Errorf("got:\n%s", text)
	}
	if got := e.Failed[0].Holder.Path; got != "p?sig=***" {
		t.Errorf("the path is %q", got)
	}
}

func TestJSONKeepsItsKeys(t *testing.T) {
	data, err := json.Marshal(explained(t, lockedBy("OperationTypePlan")))
	want := `"completed":[],"in_flight":[],"failed":[{"address":null,"cause":"state_locked","azure_code":null,"id":null,`
	if err != nil || !strings.Contains(string(data), want) || !strings.Contains(string(data), `"may_have_written":false`) {
		t.Errorf("%v: %s", err, data)
	}
}

func TestBadInputNamesTheFileAndTheNextStep(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{"empty": "", "notes": "hunter2\n", "packed": "\x1f\x8b\x08\x00", "cut.zip": "PK\x03\x04", "huge": ""} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Truncate(filepath.Join(dir, "huge"), applylog.MaxSize+1); err != nil {
		t.Fatal(err)
	}
	for pair := range slices.Chunk([]string{
		"empty", "empty", "notes", "no output", "packed", "", "cut.zip", "archive", "huge", "2 GiB", "missing", "does not exist", ".", "folder",
	}, 2) {
		path := filepath.Join(dir, pair[0])
		_, err := ReadFile(path)
		if err == nil {
			t.Fatalf("%s was read", pair[0])
		}
		why, named := strings.CutPrefix(err.Error(), path)
		if !named || !strings.Contains(why, pair[1]) || strings.Contains(why, "hunter2") || usererr.Hint(err) == "" {
			t.Errorf("%s: %v", pair[0], err)
		}
	}
}

func TestARefusedCreateMayHaveMadeItsObject(t *testing.T) {
	const badValue, busy = "400 with error: BadRequest: No.", "409 with error: AnotherOperationInProgress: Wait."
	tests := []struct {
		kind, subject, ranFor, answer string
		want                          bool
	}{
		{"subnet", "Subnet", "5m0s", badValue, false},
		{"subnet", "Subnet", "", busy, false},
		{"subnet", "Subnet", "10s", busy, true},
		{"kubernetes_cluster", "Kubernetes Cluster", "10s", badValue, false},
		{"kubernetes_cluster", "Kubernetes Cluster", "5m0s", badValue, true},
		{"kubernetes_cluster", "Kubernetes Cluster", "", busy, true},
		{"kubernetes_cluster", "maintenance config for Kubernetes Cluster", "", badValue, true},
		{"storage_account", "Storage Account", "5m0s", "409 with error: StorageAccountAlreadyTaken: No.", false},
		{"express_route_circuit", "Express Route Circuit", "", badValue, true},
		{"from_a_later_release", "Release", "", badValue, true},
	}
	for _, tt := range tests {
		address := "azurerm_" + tt.kind + ".a"
		log := address + ": Creating...\n"
		if tt.ranFor != "" {
			log += address + ": Still creating... [" + tt.ranFor + " elapsed]\n"
		}
		log += fmt.Sprintf("\nError: creating %s (Name: \"a\"): unexpected status %s\n\n  with %s,\n  on main.tf line 1:\n   1: resource {\n\n", tt.subject, tt.answer, address)
		if e := explained(t, log); e.MayHaveWritten != tt.want {
			t.Errorf("%s\ngives %v: %v", log, e.MayHaveWritten, e.Doubts)
		}
	}
}

func TestAnErrorThatSentNothingSaysSo(t *testing.T) {
	text := textOf(t, explained(t, "Error: Invalid index\n\n  on main.tf line 2, in locals:\n   2:   a = b[0]\n\nThe collection is empty.\n\n"))
	if !strings.HasPrefix(text, "FIX THE CAUSE FIRST. The step that failed sent nothing") {
		t.Errorf("got:\n%s", text)
	}
}

func TestGzipGivesTheSameResult(t *testing.T) {
	log := start + failing("web", timeout)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write([]byte(log)); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	if got, want := textOf(t, explained(t, packed.String())), textOf(t, explained(t, log)); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestOneJobsSuccessDoesNotSettleAnothersFailure(t *testing.T) {
	for lastJob, want := range map[string]bool{"prod": false, "dev": true} {
		logs := []applylog.JobLog{{Job: "prod"}, {Job: lastJob}}
		for i, text := range []string{start + failing("web", timeout), start + done + applied} {
			logs[i].Path = filepath.Join(t.TempDir(), "job.log")
			if err := os.WriteFile(logs[i].Path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		log, err := ReadJobs(logs)
		if err != nil {
			t.Fatal(err)
		}
		e := Log(log, Options{URL: "https://ci.example.com/1", Mask: strings.Clone})
		if e.MayHaveWritten != want || !strings.Contains(textOf(t, e), "tftriage diagnose https://ci.example.com/1\n") {
			t.Errorf("%s last:\n%s", lastJob, textOf(t, e))
		}
	}
}
