package applylog

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/model"
)

const (
	busy = `Error: creating Subnet (Subnet Name: "snet-web"): performing CreateOrUpdate: unexpected status 409 (409 Conflict) with error: AnotherOperationInProgress: Wait.

  with azurerm_subnet.a,
  on main.tf line 1, in resource "azurerm_subnet" "a":
   1: resource "azurerm_subnet" "a" {

`
	dropped = "Error: Request cancelled\n\nThe plugin.(*GRPCProvider).ApplyResourceChange request was cancelled.\n\n"
	startA  = "azurerm_subnet.a: Creating...\n"
	doneA   = "azurerm_subnet.a: Creation complete after 1s\n"
	applied = "\nApply complete! Resources: 1 added, 0 changed, 0 destroyed.\n"
	locked  = "Acquiring state lock.\n\nError: Error acquiring the state lock\n\nError message: state blob is already locked\n\n"
)

func refusedDelete(name, blocker string) string {
	return fmt.Sprintf("Error: deleting Subnet (Subscription: \"s\" Subnet Name: %q): performing Delete: unexpected status 400 (400 Bad Request) "+
		"with error: InUseSubnetCannotBeDeleted: It is in use by '%s'.\n\n", name, blocker)
}

func quota14(name string) string {
	return fmt.Sprintf("Error: creating Disk %q: compute.DisksClient#CreateOrUpdate: Failure sending request: StatusCode=409 -- Original Error: Code=\"QuotaExceeded\"\n\n"+
		"  on main.tf line 1, in resource \"azurerm_managed_disk\" \"d\":\n   1: resource \"azurerm_managed_disk\" \"d\" {\n\n\n", name)
}

func denied14(name string) string {
	return strings.NewReplacer("409", "403", "QuotaExceeded", "AuthorizationFailed").Replace(quota14(name))
}

func TestRuns(t *testing.T) {
	const failedA, conflictA = " azurerm_subnet.a create failed", " azurerm_subnet.a: conflict/refused AnotherOperationInProgress"
	tests := []struct {
		name, log string
		want      []string
	}{
		{"the same error in an unmarked retry", startA + "\n" + busy + startA + "\n" + busy,
			[]string{"1" + failedA, "2" + failedA, "1" + conflictA, "2" + conflictA, "attempts 2, ended true"}},
		{"a retry after a kill, unmarked", startA + startA + doneA + applied,
			[]string{"1 azurerm_subnet.a create in_flight", "2 azurerm_subnet.a create completed", "attempts 2, ended true"}},
		{"a retry that printed nothing", startA + "\n" + busy + "$ terraform apply tfplan\n",
			[]string{"1" + failedA, "1" + conflictA, "attempts 2, ended false"}},
		{"advice to apply is no attempt", startA + "\n" + busy + "Acquiring state lock.\n    terraform apply \"tfplan\"\n",
			[]string{"1" + failedA, "1" + conflictA, "attempts 1, ended true"}},
		{"the lock met twice", locked + locked,
			[]string{"1 : state_locked/not_sent", "2 : state_locked/not_sent", "attempts 2, ended true"}},
		{"killed with nothing in flight", startA + doneA + "./deploy.sh: line 4:  71 Killed    terraform apply\n",
			[]string{"1 azurerm_subnet.a create completed", "1 : interrupted/", "attempts 1, ended false"}},
		{"killed in mid-line", startA + "azurerm_subnet.a: Creation complete after 1s [id=/subscr##[error]The operation was canceled.\n",
			[]string{"1 azurerm_subnet.a create completed", "1 : interrupted/", "attempts 1, ended false"}},
		{"cancelled after the apply", startA + doneA + applied + "##[error]The operation was canceled.\n",
			[]string{"1 azurerm_subnet.a create completed", "attempts 1, ended true"}},
		{"a second interrupt", startA + doneA + "Interrupt received.\nTwo interrupts received.\n\nError: operation canceled\n\n",
			[]string{"1 azurerm_subnet.a create completed", "1 : interrupted/", "attempts 1, ended false"}},
		{"cut inside a verb", "azurerm_subnet.a: Destr", []string{"1 azurerm_subnet.a delete in_flight", "attempts 1, ended false"}},
		{"the start is cut off", "azurerm_subnet.a: Still creating... [10s elapsed]\n\n" + busy,
			[]string{"1" + failedA, "1" + conflictA, "attempts 1, ended true"}},
		{"another tool's error", "Error: no such image\n" + startA + doneA + applied + "Error: smoke test failed\n",
			[]string{"1 azurerm_subnet.a create completed", "attempts 1, ended true"}},
		{"another tool's error ends nothing", startA + "Error: no space left\n",
			[]string{"1 azurerm_subnet.a create in_flight", "1 : unknown/", "attempts 1, ended false"}},
		{"an error of the plan", "azurerm_subnet.a: Refreshing state... [id=x]\n\n" + strings.Replace(busy, "creating", "retrieving", 1),
			[]string{"1 azurerm_subnet.a: conflict/not_sent AnotherOperationInProgress", "attempts 1, ended true"}},
		{"standard output cuts into a box", startA + "azurerm_subnet.b: Creating...\n╷\n│ " +
			strings.Replace(strings.ReplaceAll(busy, "\n", "\n│ "), "\n", "\nazurerm_subnet.b: Creation complete after 1s\nReleasing state lock.\n", 1) + "\n╵\n",
			[]string{"1" + failedA, "1 azurerm_subnet.b create completed", "1" + conflictA, "attempts 1, ended true"}},
		{"units without prefixes", startA + "azurerm_subnet.b: Creating...\n" + doneA + applied + "azurerm_subnet.c: Creating...\n" +
			"azurerm_subnet.b: Still creating... [10s elapsed]\nazurerm_subnet.c: Creation complete after 1s\n" + applied,
			[]string{"1 azurerm_subnet.a create completed", "1 azurerm_subnet.b create in_flight", "1 azurerm_subnet.c create completed", "attempts 1, ended false"}},
		{"a deposed object", startA + doneA + "azurerm_subnet.a (deposed object 1a2b3c4d): Destroying... [id=/s/old]\n\n" + refusedDelete("old", "x"),
			[]string{"1 azurerm_subnet.a create completed", "1 azurerm_subnet.a (deposed object 1a2b3c4d) delete failed /s/old",
				"1 azurerm_subnet.a (deposed object 1a2b3c4d): in_use/refused InUseSubnetCannotBeDeleted", "attempts 1, ended true"}},
		{"a destroy that names what is in its way", "azurerm_subnet.a: Destroying... [id=/s/a]\nazurerm_subnet.b: Destroying... [id=/s/b]\n\n" + refusedDelete("b", "/s/a"),
			[]string{"1 azurerm_subnet.a delete in_flight /s/a", "1 azurerm_subnet.b delete failed /s/b",
				"1 azurerm_subnet.b: in_use/refused InUseSubnetCannotBeDeleted", "attempts 1, ended false"}},
		{"0.14: an error for each instance", "azurerm_managed_disk.d[0]: Creating...\nazurerm_managed_disk.d[1]: Creating...\n\n" + quota14("x") + quota14("y"),
			[]string{"1 azurerm_managed_disk.d[0] create failed", "1 azurerm_managed_disk.d[1] create failed",
				"1 azurerm_managed_disk.d[0]: quota/refused QuotaExceeded", "1 azurerm_managed_disk.d[1]: quota/refused QuotaExceeded", "attempts 1, ended true"}},
		{"0.14: one error, printed twice, for two instances", "azurerm_managed_disk.d[0]: Creating...\nazurerm_managed_disk.d[1]: Creating...\n\n" + quota14("x") + quota14("x"),
			[]string{"1 azurerm_managed_disk.d[0] create in_flight", "1 azurerm_managed_disk.d[1] create in_flight", "1 : quota/refused QuotaExceeded", "attempts 1, ended false"}},
		{"PowerShell quotes the command", "azurerm_subnet.a: Destroying... [id=/s/a]\nterraform : \nAt line:1 char:1\n+ terraform apply 2>&1\n+ ~~~~~\n\n" + refusedDelete("a", "x"),
			[]string{"1 azurerm_subnet.a delete failed /s/a", "1 azurerm_subnet.a: in_use/refused InUseSubnetCannotBeDeleted", "attempts 1, ended true"}},
		{"a provisioner", startA + "azurerm_subnet.a: Provisioning with 'local-exec'...\nazurerm_subnet.a (local-exec): x_y.z: Creating...\n" +
			"╷\n│ Error: local-exec provisioner error\n│ \n│   with azurerm_subnet.a,\n│   on main.tf line 1:\n│    1: provisioner {\n│ \n│ Error running command: Output:\n│ \n│ Error: Saved plan is stale\n╵\n",
			[]string{"1" + failedA, "1 azurerm_subnet.a: provisioner_failed/accepted", "attempts 1, ended true"}},
		{"a dropped call, with no interrupt", startA + "\n" + dropped,
			[]string{"1" + failedA, "1 azurerm_subnet.a: provider_crash/", "attempts 1, ended true"}},
		{"a dropped call, after an interrupt", startA + "Interrupt received.\n\n" + dropped,
			[]string{"1" + failedA, "1 : interrupted/", "1 azurerm_subnet.a: interrupted/", "attempts 1, ended true"}},
		{"a crash in two destroys", "azurerm_subnet.a: Destroying... [id=/s/a]\nazurerm_subnet.b: Destroying... [id=/s/b]\n\n" + dropped +
			"Error: Plugin did not respond\n\nIt failed to respond to the plugin.(*GRPCProvider).ApplyResourceChange call.\n\n",
			[]string{"1 azurerm_subnet.a delete failed /s/a", "1 azurerm_subnet.b delete failed /s/b",
				"1 azurerm_subnet.a: provider_crash/", "1 azurerm_subnet.b: provider_crash/", "attempts 1, ended true"}},
		{"a value that looks like a provisioner's line", startA + doneA + "\nError: Provider produced inconsistent final plan\n\n" +
			"When expanding the plan for azurerm_subnet.b to include new values, it was\ncty.StringVal(\"x\"), but now null.\n\n",
			[]string{"1 azurerm_subnet.a create completed", "1 azurerm_subnet.b: inconsistent_result/not_sent", "attempts 1, ended true"}},
		{"0.14: a state that was not saved", startA + doneA + "Failed to save state: blobs.Client#PutBlockBlob: Failure responding to request: StatusCode=412 Code=\"LeaseLost\"\n\nError: Failed to persist state to backend.\n\nIt is in a file.\n",
			[]string{"1 azurerm_subnet.a create completed", "1 : state_not_saved/ LeaseLost", "attempts 1, ended true"}},
		{"a state that was not loaded", "Error: error loading state: x.Client#ListKeys: StatusCode=429\n\n",
			[]string{"1 : throttled/not_sent", "attempts 1, ended true"}},
		{"cut before the error says anything", startA + "╷\n│ Error: creating Subnet (Subscription: \"00",
			[]string{"1 azurerm_subnet.a create in_flight", "attempts 1, ended false"}},
		{"a provider's count of errors", startA + "\n" + strings.Replace(busy, "Error: ", "Error: 1 error occurred:\n\t* ", 1),
			[]string{"1" + failedA, "1" + conflictA, "attempts 1, ended true"}},
		{"an exit status that the provider passes on", startA + "\n" + strings.Replace(busy, "performing", "running a program:\nexit status 1: ", 1),
			[]string{"1" + failedA, "1" + conflictA, "attempts 1, ended true"}},
		{"a script in the plan", "      + custom_data = <<-EOT\n            Killed\n\n            $ terraform apply\n        EOT\n" + startA + doneA + applied,
			[]string{"1 azurerm_subnet.a create completed", "attempts 1, ended true"}},
		{"two destroys with no blank lines", "azurerm_subnet.a: Destroying... [id=/s/a]\nazurerm_subnet.b: Destroying... [id=/s/b]\n" +
			strings.ReplaceAll(refusedDelete("b", "another")+refusedDelete("a", "x"), "\n\n", "\n"),
			[]string{"1 azurerm_subnet.a delete failed /s/a", "1 azurerm_subnet.b delete failed /s/b", "1 azurerm_subnet.b: in_use/refused InUseSubnetCannotBeDeleted",
				"1 azurerm_subnet.a: in_use/refused InUseSubnetCannotBeDeleted", "attempts 1, ended true"}},
		{"0.14: names that end in the index", "azurerm_managed_disk.d[0]: Creating...\nazurerm_managed_disk.d[1]: Creating...\n\n" + denied14("disk-02") + quota14("disk-01"),
			[]string{"1 azurerm_managed_disk.d[0] create failed", "1 azurerm_managed_disk.d[1] create failed",
				"1 azurerm_managed_disk.d[1]: forbidden/refused AuthorizationFailed", "1 azurerm_managed_disk.d[0]: quota/refused QuotaExceeded", "attempts 1, ended true"}},
		{"0.14: names that end in other numbers", "azurerm_managed_disk.d[0]: Creating...\nazurerm_managed_disk.d[1]: Creating...\n\n" + denied14("disk-64") + quota14("disk-1"),
			[]string{"1 azurerm_managed_disk.d[0] create in_flight", "1 azurerm_managed_disk.d[1] create in_flight",
				"1 : forbidden/refused AuthorizationFailed", "1 : quota/refused QuotaExceeded", "attempts 1, ended false"}},
		{"0.14: names that end in the module's", "module.web.azurerm_managed_disk.d: Creating...\nmodule.db.azurerm_managed_disk.d: Creating...\n\n" + denied14("disk-db") + quota14("disk-web"),
			[]string{"1 module.web.azurerm_managed_disk.d create failed", "1 module.db.azurerm_managed_disk.d create failed",
				"1 module.db.azurerm_managed_disk.d: forbidden/refused AuthorizationFailed", "1 module.web.azurerm_managed_disk.d: quota/refused QuotaExceeded", "attempts 1, ended true"}},
		{"a crash", startA + "\nError: Request cancelled\n\n  with azurerm_subnet.a,\n  on main.tf line 1:\n   1: x {\n\nThe plugin.(*GRPCProvider).ApplyResourceChange request was cancelled.\n\n" +
			"Stack trace from the terraform-provider-azurerm plugin:\n\npanic: nil\n\nError: The terraform-provider-azurerm plugin crashed!\n\n",
			[]string{"1" + failedA, "1 azurerm_subnet.a: provider_crash/", "1 : provider_crash/", "attempts 1, ended true"}},
	}
	for _, tt := range tests {
		if got, want := outline(read(t, tt.log)), strings.Join(tt.want, "\n"); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", tt.name, got, want)
		}
	}
}

func TestStage(t *testing.T) {
	const denied, missing = ": unexpected status 403 (403 Forbidden) with error: AuthorizationFailed: No.", ": unexpected status 404 (404 Not Found) with error: ResourceNotFound: No."
	tests := []struct {
		kind, summary string
		want          model.Stage
	}{
		{"subnet", `checking for presence of existing Subnet (Name: "a")` + denied, model.NotSent},
		{"subnet", `creating Subnet (Name: "polling-waiting for"): performing CreateOrUpdate` + denied, model.Refused},
		{"subnet", `retrieving Subnet (Name: "a")` + denied, model.Accepted},
		{"subnet", `retrieving Virtual Network (Name: "a")` + denied, ""},
		{"subnet_route_table_association", `retrieving Subnet (Name: "a")` + missing, model.NotSent},
		{"subnet_route_table_association", `retrieving Route Table (Name: "a")` + denied, ""},
		{"key_vault_key", `retrieving Key Vault (Name: "a")` + denied, ""},
		{"public_ip", `retrieving Public I P Address (Name: "a")` + denied, model.Accepted},
		{"public_ip", `updating Public I P Address (Name: "a"): performing CreateOrUpdate` + denied, model.Refused},
		{"storage_account", "updating `blob_properties`" + denied, model.Accepted},
		{"storage_account", `listing Keys for Storage Account (Name: "a")` + denied, model.Accepted},
		{"subnet", `creating Subnet (Name: "a"): performing CreateOrUpdate: Put "https://arm.example.com/x": EOF`, ""},
		{"subnet", `creating Subnet (Name: "a"): performing CreateOrUpdate: context deadline exceeded`, ""},
		{"subnet", `creating Subnet (Name: "a"): performing CreateOrUpdate: unexpected status 408 (408 Request Timeout) with response: x`, ""},
		{"subnet", `creating Subnet: Failure sending request: StatusCode=0 -- Original Error: Code="InternalServerError" Message="x"`, ""},
		{"subnet", `creating Subnet (Name: "a"): performing CreateOrUpdate: authorizing request: received HTTP status 401: AADSTS700024: Late.`, model.NotSent},
		{"key_vault", `An existing soft-deleted Key Vault exists with the Name "a" in the location "b"`, model.NotSent},
		{"linux_web_app", `the Site Name "a" failed the availability check: Hostname 'a' already exists.`, model.NotSent},
	}
	for _, tt := range tests {
		log := read(t, fmt.Sprintf("azurerm_%s.a: Creating...\n\nError: %s\n\n  with azurerm_%[1]s.a,\n", tt.kind, tt.summary))
		if got := log.Failures[0].Stage; got != tt.want {
			t.Errorf("%s, %s: stage %q, want %q", tt.kind, tt.summary, got, tt.want)
		}
	}
}

func TestWindowToolAndImports(t *testing.T) {
	log := read(t, "2030-01-02T09:00:00Z checkout\n2030-01-02T09:00:01Z OpenTofu v1.11.5\n2030-01-02T11:10:00+02:00 + tofu apply\n"+
		"2030-01-02T09:10:04Z azurerm_subnet.b: Import complete [id=x]\n2030-01-02T09:10:05Z "+startA+"2030-01-02T09:10:09Z "+doneA+"2030-01-02T09:30:00Z cleaning up\n")
	got := fmt.Sprint(log.Tool, " ", log.Version, " ", log.Start.Format(time.RFC3339), " ", log.End.Format(time.TimeOnly), " ", log.Imported)
	if want := "tofu 1.11.5 2030-01-02T09:10:00Z 09:10:09 [azurerm_subnet.b]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if log := read(t, "2030-01-02 09:10:05 "+startA); !log.Start.IsZero() {
		t.Errorf("a time with no zone became %s", log.Start)
	}
}

func TestTimesOfGitHubsWebPage(t *testing.T) {
	if got := read(t, "Wed, 02 Jan 2030 09:10:05 GMT "+startA).Start.Format(time.RFC3339); got != "2030-01-02T09:10:05Z" {
		t.Errorf("the start is %s", got)
	}
}

func TestJSONBrokenBeforeItsTime(t *testing.T) {
	const head = `{"@level":"info","@message":"azurerm_subnet.a: Creating...","@timestamp":"`
	tail := `2030-01-02T09:10:05Z","type":"apply_start","pad":"`
	tail += strings.Repeat("x", len(head)-len(tail)-2) + `"}`
	log := read(t, head+"\n"+tail+"\n"+`{"@message":"azurerm_subnet.a: Creation complete after 1s"}`+"\n")
	if o := log.Operations[0]; o.Outcome != model.Completed || o.Start.IsZero() {
		t.Errorf("got %+v", o)
	}
}

func TestFailedImports(t *testing.T) {
	const (
		blocks  = "azurerm_subnet.a: Preparing import... [id=/s/A]\nazurerm_subnet.b: Preparing import... [id=/s/B]\n"
		command = "azurerm_subnet.a: Importing from ID \"/s/A\"...\n"
		badID   = "\nError: parsing Resource ID \"/s/A\": ID was missing the `subnets` element\n\n"
		absent  = "\nError: Cannot import non-existent remote object\n\nWhile attempting to import an existing object to \"azurerm_subnet.b\", none was there.\n\n"
	)
	for text, want := range map[string]string{
		blocks + badID:  "azurerm_subnet.a invalid_config/not_sent /s/A",
		command + badID: "azurerm_subnet.a invalid_config/not_sent /s/A",
		blocks + absent: "azurerm_subnet.b not_found/not_sent /s/B",
	} {
		f := read(t, text).Failures[0]
		if got := fmt.Sprintf("%s %s/%s %s", f.Address, f.Cause, f.Stage, f.ID); got != want {
			t.Errorf("%s\ngives %q, want %q", text, got, want)
		}
	}
}

func TestJSONAsJqPrintsIt(t *testing.T) {
	a := newApply(faults()[1], azurerm4, "azurerm_subnet.web")
	lines, _ := printers()["json"](a)
	array := "[" + strings.Join(lines, ",") + "]"
	var spread bytes.Buffer
	if err := json.Indent(&spread, []byte(array), "", "  "); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{array, spread.String(), strings.Join(lines, ",\n") + ","} {
		if got := outline(read(t, text)); got != outline(a.want()) {
			t.Errorf("%s\ngives\n%s", text, got)
		}
	}
}

func TestJoin(t *testing.T) {
	plan := read(t, "azurerm_subnet.a: Refreshing state... [id=x]\n")
	log := Join(read(t, startA), nil, read(t, startA+doneA+applied), plan)
	want := "1 azurerm_subnet.a create in_flight\n2 azurerm_subnet.a create completed\nattempts 2, ended true"
	if outline(log) != want || log.Unfinished != 1 || !log.Succeeded || Join() != nil {
		t.Errorf("got %+v", log)
	}
}

func TestSniff(t *testing.T) {
	for text, want := range map[string]bool{
		startA: true, locked: true, busy: true, stamp + "##[section]Starting: Job\n": true,
		"Acquiring state lock.\n{\"format_version\":\"1.2\"}": false, "Error: no such image\n": false,
		"steps:\n  - run: terraform apply\n": false, "azurerm_subnet.a\nazurerm_subnet.b\n": false, "": false,
	} {
		if Sniff([]byte(text)) != want {
			t.Errorf("Sniff(%q) is not %t", text, want)
		}
	}
}

func zipOf(t *testing.T, nameThenText ...string) *bytes.Reader {
	t.Helper()
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for pair := range slices.Chunk(nameThenText, 2) {
		f, err := w.Create(pair[0])
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(f, pair[1])
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return bytes.NewReader(buf.Bytes())
}

func TestReadZip(t *testing.T) {
	r := zipOf(t, "0_prod.txt", startA+"\n"+busy, "prod/3_Apply.txt", startA+"\n"+busy, "dev/10_End.txt", doneA+applied, "dev/9_Apply.txt", startA)
	log, err := ReadZip(r, r.Size())
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, o := range log.Operations {
		got = append(got, o.Unit+" "+string(o.Outcome))
	}
	if !slices.Equal(got, []string{"dev completed", "prod failed"}) || log.Attempts != 1 || log.Succeeded {
		t.Errorf("got %v in %+v", got, log)
	}
	if _, err := (Reader{maxSize: 100}).ReadZip(r, r.Size()); !errors.Is(err, ErrTooLarge) {
		t.Errorf("an archive past the limit gives %v", err)
	}
	if _, err := ReadZip(r, r.Size()/2); err == nil {
		t.Error("half an archive was read")
	}
}

func TestLimits(t *testing.T) {
	if _, err := (Reader{maxSize: 1000}).Read(strings.NewReader(strings.Repeat(startA, 100))); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a log past the limit gives %v", err)
	}
	long := read(t, startA+strings.Repeat("x", 3*windowSize)+"azurerm_subnet.b: Creating...\n"+doneA+applied)
	if want := "1 azurerm_subnet.a create completed\nattempts 1, ended true"; outline(long) != want {
		t.Errorf("around a very long line:\n%s", outline(long))
	}

	text := bytes.NewBufferString(startA)
	for i := range 5000 {
		fmt.Fprintf(text, "x_y.z[%d]: Creating...\nx_y.z[%[1]d]: Creation complete after 1s\n", i)
	}
	text.WriteString("\n" + busy)
	log, err := Reader{Memory: 100 << 10}.Read(text)
	if err != nil {
		t.Fatal(err)
	}
	if n := len(log.Operations); n > 400 || n+log.Omitted != 5001 || log.Ended || log.Operations[0].Outcome != model.Failed {
		t.Errorf("past its memory, the reader kept %d operations and omitted %d; ended %t", n, log.Omitted, log.Ended)
	}
}

func FuzzRead(f *testing.F) {
	printers, wrappers := printers(), wrappers()
	for i, wrapper := range sorted(wrappers) {
		a := newApply(faults()[i], azurerm4, `azurerm_subnet.web["a b"]`)
		text := strings.Join(wrappers[wrapper](printers[sorted(printers)[i%len(printers)]](a)), "\n")
		f.Add([]byte(text))
		f.Add([]byte(harms()["raw wrap"](text, 60)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		Sniff(data)
		log, err := Reader{Memory: 1 << 13}.Read(bytes.NewReader(data))
		if err != nil {
			return
		}
		for _, o := range log.Operations {
			if o.Address == "" || o.Attempt < 1 || o.Attempt > log.Attempts {
				t.Errorf("%+v in a log of %d attempts", o, log.Attempts)
			}
		}
		if log.Succeeded && !log.Ended && log.Omitted == 0 {
			t.Error("it succeeded without ending")
		}
	})
}
