package casefile

import (
	"encoding/base64"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

func TestUsualNames(t *testing.T) {
	files := handMade(t)
	files["truth.json"], files["truth/apply.log"], files[".session.json"] = files[StateFile], files[LogFile], "{"
	files["notes.txt"], files["photo.png"], files["other.json"] = "call the network team", "\x89PNG\x00\x00\x01", `{"name":"x"}`
	c := files.load(t)
	for name := range files {
		want := usualRole(name)
		if strings.HasPrefix(name, "truth") || name[0] == '.' {
			want = "not listed"
		}
		if got := roleOf(c, name); got != want {
			t.Errorf("%s: got the role %q, want %q", name, got, want)
		}
	}
	got := []int{len(c.Gaps), len(c.Plan.Changes), int(c.Plan.Saved.Serial), int(c.StateAtStart.Serial), int(c.State.Serial),
		len(c.Log.Operations), len(c.Activity.Events), len(c.Reality.Resources), len(c.Config.Resources)}
	if want := []int{0, 8, 7, 7, 8, 3, 9, 8, 4}; !slices.Equal(got, want) || c.Lock.Held || !c.Refresh.RefreshOnly || c.Replan == nil {
		t.Errorf("got %v, want %v; gaps %+v", got, want, c.Gaps)
	}
	if c.Context.Origins["commit"] != ContextFile {
		t.Errorf("got the origins %v", c.Context.Origins)
	}
}

func TestContentTellsTheRole(t *testing.T) {
	want := handMade(t).load(t)
	for name, pairs := range map[string][]string{
		"meaningless names": {
			ContextFile, "a.txt", SavedPlanFile, "b", PlanFile, "c.json", LogFile, "d.txt", StateFile, "e.json", StateAtStartFile, "f.json",
			ActivityFile, "g.txt", ResourcesFile, "h.json", RefreshFile, "i.json", ReplanFile, "j.json",
		},
		"a runbook's names":      {StateFile, "state-before.json", RefreshFile, "refresh-only.json", LockFile, "State Lock.txt"},
		"before and after apply": {StateAtStartFile, "state-before.json", StateFile, "state-after.json"},
		"swapped":                {ActivityFile, "x", ResourcesFile, ActivityFile, "x", ResourcesFile},
		"in subfolders":          {ActivityFile, "azure/a.json", StateFile, "terraform/state.json", LogFile, "logs/job"},
		"configuration on top":   {"config/main.tf", "main.tf", "config/.terraform.lock.hcl", ".terraform.lock.hcl"},
		"the plan's own config":  {"config/main.tf", "", "config/.terraform.lock.hcl", ""},
	} {
		t.Run(name, func(t *testing.T) { sameEvidence(t, want, handMade(t).rename(pairs...).load(t)) })
	}
}

func TestCopiesChangeNothing(t *testing.T) {
	files := handMade(t)
	want := files.load(t)
	for name, content := range maps.Clone(files) {
		if !strings.Contains(name, "/") {
			files["Copy of "+name] = content
		}
	}
	sameEvidence(t, want, files.load(t))
}

func TestFilesAsPowerShellSavesThem(t *testing.T) {
	files := handMade(t)
	want := files.load(t)
	for name, content := range files {
		if strings.HasSuffix(name, ".json") {
			content = "[command]terraform-bin show\nWARNING: preview\n" + content + "::debug::exitcode: 0\n"
		}
		if name != SavedPlanFile && !strings.Contains(name, "/") {
			files[name], _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(content)
		}
	}
	sameEvidence(t, want, files.load(t))
}

func TestAnUnreadableFileIsNamedAndLosesNoOther(t *testing.T) {
	whole := handMade(t)
	for name, content := range whole {
		if name == LogFile || name == ContextFile || strings.Contains(name, "/") {
			continue
		}
		for damage, broken := range map[string]string{
			"cut short": content[:len(content)/2], "an error": `{"error":{"code":"Denied","message":"hunter2"}}`, "binary": "hunter2\x00\x01\x00\x00\x02",
		} {
			t.Run(name+"/"+damage, func(t *testing.T) {
				files := maps.Clone(whole)
				files[name] = broken
				c := files.load(t)
				if onlyGap(t, c, name, "cannot be used", true); strings.Contains(c.Gaps[0].Cause, "hunter2") {
					t.Errorf("the content is quoted: %s", c.Gaps[0].Cause)
				}
				c.Gaps = nil
				sameEvidence(t, files.rename(name, "").load(t), c)
			})
		}
	}
}

func TestADamagedFileIsKnownByItsStart(t *testing.T) {
	files := handMade(t).rename(StateFile, "dump")
	files["dump"] = files["dump"][:400]
	onlyGap(t, files.load(t), "dump", "cut short", true)
}

func TestABadTimeKeepsTheRestOfTheContext(t *testing.T) {
	files := handMade(t)
	files[ContextFile] = strings.Replace(files[ContextFile], "2026-03-14T09:00:00Z", "03/04/2026 09:00", 1)
	c := files.load(t)
	if onlyGap(t, c, ContextFile, "day or its month", true); c.Context.Workspace != "default" || !c.Context.StartedAt.IsZero() {
		t.Errorf("got %+v", c.Context)
	}
}

func TestPlansInTheWrongRoleAreNeverTrusted(t *testing.T) {
	t.Run("the JSON of another plan", func(t *testing.T) {
		files := handMade(t)
		files[PlanFile] = strings.ReplaceAll(files[PlanFile], "vnet-r000007", "other")
		c := files.load(t)
		if onlyGap(t, c, PlanFile, "not the same plan", true); c.Plan.Saved == nil {
			t.Error("the saved plan was lost")
		}
	})
	t.Run("the approved plan as the fresh one", func(t *testing.T) {
		files := handMade(t)
		files[ReplanFile] = files[PlanFile]
		onlyGap(t, files.load(t), ReplanFile, "before the failure", true)
	})
	t.Run("the fresh plan as the approved one", func(t *testing.T) {
		files := handMade(t).rename(SavedPlanFile, "", ReplanFile, PlanFile)
		if c := files.load(t); c.Plan != nil || c.Replan == nil {
			t.Errorf("got the role %q", roleOf(c, PlanFile))
		}
		files[ReplanFile] = files[PlanFile]
		onlyGap(t, files.load(t), PlanFile, "after the failure", true)
	})
	t.Run("two unnamed later plans", func(t *testing.T) {
		files := handMade(t).rename(ReplanFile, "a.json")
		files["b.json"] = strings.Replace(files["a.json"], "09:31:00", "09:40:00", 1)
		c := files.load(t)
		if onlyGap(t, c, "b.json", "which is the fresh plan", true); c.Replan != nil {
			t.Error("one was guessed")
		}
	})
}

func TestTheLogDatesPlansWithoutATime(t *testing.T) {
	files := handMade(t).rename(ContextFile, "", SavedPlanFile, "", PlanFile, "b.json", ReplanFile, "a.json")
	if c := files.load(t); roleOf(c, "b.json") != RolePlan || roleOf(c, "a.json") != RoleReplan {
		t.Errorf("got %+v", c.Files)
	}
	if c := files.rename(LogFile, "").load(t); c.Plan != nil || c.Replan != nil || len(c.Gaps) != 2 {
		t.Errorf("with nothing to tell them apart: %+v", c.Gaps)
	}
}

func withSerial(state, serial string) string {
	return regexp.MustCompile(`"serial": \d+`).ReplaceAllString(state, `"serial": `+serial)
}

func TestStates(t *testing.T) {
	t.Run("a later state means another write", func(t *testing.T) {
		files := handMade(t)
		files["later.json"] = withSerial(files[StateFile], "9")
		onlyGap(t, files.load(t), "later.json", "serial 9", true)
	})
	t.Run("the log shows which is errored.tfstate", func(t *testing.T) {
		files := handMade(t)
		files["rescued"] = withSerial(files[StateFile], "9")
		files[LogFile] += "\nError: Failed to persist state to backend\n\nthe state has been written to the file \"errored.tfstate\"\n"
		if c := files.load(t); c.Errored == nil || c.Errored.Serial != 9 || c.State.Serial != 8 {
			t.Errorf("got %+v", c.Files)
		}
	})
	t.Run("two lineages", func(t *testing.T) {
		files := handMade(t).rename(StateFile, "a.json")
		files["b.json"] = strings.Replace(files["a.json"], `"lineage": "5`, `"lineage": "6`, 1)
		c := files.load(t)
		if onlyGap(t, c, "a.json", "which is the state", true); c.State != nil {
			t.Error("one was guessed")
		}
	})
	t.Run("empty output of state pull", func(t *testing.T) {
		c := folder{StateFile: ""}.load(t)
		if onlyGap(t, c, StateFile, "no state exists", false); !c.State.Missing {
			t.Errorf("got %+v", c.State)
		}
	})
}

func TestLocks(t *testing.T) {
	const info = `{"ID":"1","Operation":"OperationTypeApply","Who":"ci@agent"}`
	blob := func(status string) string {
		return `{"metadata":{"Terraformlockid":"` + base64.StdEncoding.EncodeToString([]byte(info)) + `"},"properties":{"lease":{"status":"` + status + `"}}}`
	}
	held := model.Lock{Held: true, ID: "1", Operation: "OperationTypeApply", Who: "ci@agent"}
	for content, want := range map[string]model.Lock{
		info: held, blob("locked"): held, blob("unlocked"): {}, `{"leased":true}`: {Held: true},
		"│ Lock Info:\r\n│   ID:        1\r\n│   Operation: OperationTypeApply\r\n│   Who:       ci@agent\r\n": held,
	} {
		if got := (folder{LockFile: content}).load(t).Lock; *got != want {
			t.Errorf("%s: got %+v", content, got)
		}
	}
	if c := (folder{LockFile: "null", "x.json": info}).load(t); !c.Lock.Held {
		t.Error("a free lock outweighed a held one")
	}
	if c := handMade(t).rename(LockFile, "output.json").load(t); c.Lock != nil {
		t.Error("a nameless null was taken for a free lock")
	}
}

func TestExportsFilteredByStatus(t *testing.T) {
	event := func(second string) string {
		return `[{"time":"2026-03-14T09:00:` + second + `Z","operation":"a/b/write","resource":"/subscriptions/s/x","correlationId":"c"}]`
	}
	files := folder{"azure-writes-succeeded.json": event("10"), "azure-writes-failed.json": event("05")}
	log := files.load(t).Activity
	if log.Events[0].Status != model.EventFailed || log.Events[1].Status != model.EventSucceeded || log.Incomplete == "" {
		t.Errorf("got %+v", log)
	}
	if files.rename("azure-writes-failed.json", "").load(t).Activity.Incomplete == "" {
		t.Error("the successes alone passed for the whole log")
	}
	if got := (folder{"activity-apply-failed.json": event("05")}).load(t).Activity.Events[0].Status; got != "" {
		t.Errorf("a name about the run gave the status %s", got)
	}
}

func TestASavedErrorOfAzIsEvidenceOnlyIfItIsA404(t *testing.T) {
	const message = "The Resource 'Microsoft.Network/virtualNetworks/v' under resource group 'rg' was not found."
	for code, want := range map[string]int{"ResourceNotFound": 1, "AuthorizationFailed": 0} {
		files := handMade(t)
		files["failed-resource.json"] = "ERROR: (" + code + ") " + message + "\nCode: " + code + "\nMessage: " + message + "\n"
		if c := files.load(t); len(c.Reality.Misses) != want || c.Log.Attempts != 1 {
			t.Errorf("%s: got %+v and %+v", code, c.Reality.Misses, c.Files)
		}
	}
}

func TestEarlierAttempts(t *testing.T) {
	files := handMade(t)
	files["z-first-attempt.log"] = "azurerm_public_ip.first: Creating...\n"
	files["a-context.yaml"] = "pipeline_run: 1\nstarted_at_utc: 2026-03-14T08:00:00Z\n"
	c := files.load(t)
	if c.Log.Attempts != 2 || c.Log.Operations[0].Address != "azurerm_public_ip.first" {
		t.Errorf("got %+v", c.Log)
	}
	if len(c.Earlier) != 1 || c.Earlier[0].PipelineRun != "1" || c.Context.Incident != "INC-1" {
		t.Errorf("got %+v and %+v", c.Context, c.Earlier)
	}
}

func TestHealth(t *testing.T) {
	c := folder{
		"probes.json": `{"signals":[{"kind":"http","status":"Down","address":"azurerm_subnet.a","at":"2026-03-14 09:00"}]}`,
		"azure.json": `{"id":"/subscriptions/s/x/providers/Microsoft.ResourceHealth/availabilityStatuses/current",` +
			`"properties":{"availabilityState":"Available"}}`,
	}.load(t)
	if s := c.Health.Signals; len(s) != 2 || s[0].AzureID != "/subscriptions/s/x" || s[0].Status != model.Pass || s[1].Status != model.Fail || s[1].At.Hour() != 9 {
		t.Errorf("got %+v", s)
	}
}

func TestHealthAsPeopleWriteIt(t *testing.T) {
	const id = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Web/sites/web"
	for _, doc := range []string{
		`[{"name":"web","healthy":false,"resource_id":"` + id + `"}]`,
		`{"probes":[{"url":"web","ok":false,"status":503,"resource":"` + id + `"}]}`,
	} {
		c := folder{"health.json": doc}.load(t)
		if c.Health == nil || len(c.Health.Signals) != 1 || c.Health.Signals[0] != (model.Signal{Target: "web", AzureID: id, Status: model.Fail}) {
			t.Errorf("%s gave %+v", doc, c.Health)
		}
	}
}

func TestWhatIsNoCase(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, folder{
		"lone.log": "x", "notes/a.txt": "x", "stack/main.tf": "", "broken/state.json": "{", "many/a/context.yaml": "", "many/b/context.yaml": "",
	}.fs()))
	for name, want := range map[string]string{
		"absent": "cannot open", "lone.log": "is a file", "notes": "no evidence", "stack": "no evidence",
		"broken": "state.json cannot be used", "many": "folder of cases",
	} {
		_, err := Load(filepath.Join(dir, name))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), name) || usererr.Hint(err) == "" {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

func TestLoadNeverWritesAndGivesTheRawEvidence(t *testing.T) {
	files, dir := handMade(t), t.TempDir()
	raw := strings.TrimSpace(files[StateFile])
	files[StateFile] = "\ufeff$ terraform state pull\n" + raw
	must(t, os.CopyFS(dir, files.fs()))
	c := load(t, dir)
	if got, err := RawState(dir, c); string(got) != raw {
		t.Errorf("got %.40q, %v", got, err)
	}
	for _, name := range []string{SavedPlanFile, PlanFile} {
		if p, err := ReadPlan(filepath.Join(dir, name)); err != nil || len(p.Changes) != small.Resources {
			t.Errorf("%s: %v", name, err)
		}
	}
	if !maps.Equal(files, readFolder(t, dir)) {
		t.Error("the folder changed")
	}
}

func FuzzLoad(f *testing.F) {
	files := handMade(f)
	for name, content := range files {
		f.Add(name, content)
	}
	f.Add(ManifestFile, `{"format":"tftriage-case","format_version":1,"rounds":[{"number":1,"files":[{"path":"a","name":"lock.json"}]}]}`)
	f.Add("records/1.json", `{"tftriage_record":1,"statement":{}}`)
	f.Fuzz(func(t *testing.T, name, content string) {
		if !fs.ValidPath(name) || name == "." || strings.HasPrefix(name, "kept") {
			return
		}
		c, err := LoadFS(folder{name: content, "kept.json": files[ResourcesFile]}.fs(), "case")
		if err == nil && c.Reality == nil && name != ManifestFile {
			t.Errorf("%s cost another file", name)
		}
	})
}
