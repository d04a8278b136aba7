package casefile

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"tftriage/internal/model"
)

func put(t *testing.T, r *Round, name, content string) {
	t.Helper()
	must(t, r.Put(name, "test", strings.NewReader(content)))
}

func drop(t *testing.T, s *Store, name, content string) {
	t.Helper()
	must(t, os.WriteFile(s.path(name), []byte(content), 0o600))
}

var refused = model.Gap{Source: model.SourceLock, Cause: "403", Next: "ask for the role"}

func TestACollectedCaseEqualsAHandMadeOne(t *testing.T) {
	store, files := collected(t)
	sameEvidence(t, files.load(t), load(t, store.dir))

	m, err := ReadManifest(os.DirFS(store.dir))
	must(t, err)
	if !m.DeleteAfter.Equal(now.Add(Retention)) || len(m.Rounds[0].Files) != len(files) {
		t.Errorf("got %+v", m)
	}
	for _, f := range m.Rounds[0].Files {
		if f.SHA256 != digest([]byte(files[f.Name])) || f.Source == "" || f.Origin != "test" || f.At.Before(now) {
			t.Errorf("got %+v", f)
		}
	}
}

func TestARetryKeepsTheOtherSourcesAndOverwritesNothing(t *testing.T) {
	store, files := collected(t)
	round := store.NewRound(now)
	put(t, round, LockFile, `{"leased":false}`)
	put(t, round, LockFile, `{"leased":true}`)
	stored := readFolder(t, store.dir)
	if stored["round-1/lock.json"] != files[LockFile] || stored["round-2/lock.json"] != `{"leased":false}` {
		t.Error("evidence was overwritten")
	}
	files[LockFile] = `{"leased":true}`
	sameEvidence(t, files.load(t), load(t, store.dir))
}

func TestOldEvidenceNeverStandsForThePresent(t *testing.T) {
	t.Run("the newest attempt failed", func(t *testing.T) {
		store, _ := collected(t)
		must(t, store.NewRound(now).Fail(refused))
		if c := load(t, store.dir); c.Lock != nil || c.State == nil || len(c.Gaps) != 1 || !reflect.DeepEqual(c.Gaps[0], refused) {
			t.Errorf("got %+v and %+v", c.Lock, c.Gaps)
		}
		put(t, store.NewRound(now), LockFile, "null")
		if c := load(t, store.dir); c.Lock == nil || c.Gaps != nil {
			t.Errorf("after a retry: %+v", c.Gaps)
		}
	})
	t.Run("the round never got there", func(t *testing.T) {
		store, _ := collected(t)
		must(t, store.NewRound(now).Begin(model.SourceReality, model.SourceActivity, model.SourceLog))
		c := load(t, store.dir)
		if onlyGap(t, c, "round-1/resources.json", "out of date", false); c.Reality != nil || c.Activity.Incomplete == "" || c.Log == nil {
			t.Error("the inventory should go, the events stay as incomplete, and the log stay")
		}
	})
	t.Run("the state changed under the plans", func(t *testing.T) {
		store, files := collected(t)
		put(t, store.NewRound(now), StateFile, files[StateFile])
		if load(t, store.dir).Replan == nil {
			t.Error("the same state outdated the plan")
		}
		put(t, store.NewRound(now), StateFile, withSerial(files[StateFile], "9"))
		if c := load(t, store.dir); c.Replan != nil || c.Refresh != nil || c.Plan == nil || c.State.Serial != 9 {
			t.Errorf("got %+v", c.Files)
		}
	})
}

func TestFilesThatPeopleAdd(t *testing.T) {
	store, _ := collected(t)
	must(t, store.NewRound(now).Fail(refused))
	drop(t, store, LockFile, "null")
	drop(t, store, "yesterday.log", "azurerm_public_ip.first: Creating...\n")
	if c := load(t, store.dir); c.Lock == nil || c.Gaps != nil || c.Log.Operations[0].Address != "azurerm_public_ip.first" {
		t.Errorf("got %+v and %+v", c.Files, c.Gaps)
	}
	must(t, store.NewRound(now).Fail(refused))
	if c := load(t, store.dir); c.Lock != nil || c.Log.Attempts != 2 || len(c.Gaps) != 2 {
		t.Errorf("a later round should outdate the lock alone: %+v", c.Gaps)
	}
}

func TestEveryChangeToAListedFileIsNamed(t *testing.T) {
	store, files := collected(t)
	stored := readFolder(t, store.dir)
	for name, content := range files {
		path := "round-1/" + name
		for cause, broken := range map[string]string{"missing": "", "truncated": content[:len(content)-1], "changed": content[:len(content)-1] + "~"} {
			t.Run(name+"/"+cause, func(t *testing.T) {
				damaged := maps.Clone(stored)
				if damaged[path] = broken; broken == "" {
					delete(damaged, path)
				}
				c := damaged.load(t)
				onlyGap(t, c, path, cause, true)
				c.Gaps = nil
				without := maps.Clone(files).rename(name, "").load(t)
				if usualRole(name) == RoleConfig {
					without = files.load(t) // the saved plan has the same configuration
				}
				sameEvidence(t, without, c)
			})
		}
	}
}

func TestADamagedManifestLosesNoEvidence(t *testing.T) {
	store, files := collected(t)
	for _, manifest := range []string{"", `{"format":"tftriage-case","rou`, `{"format":"tftriage-case","format_version":1,"records":[{"path":"../x"}]}`} {
		if drop(t, store, ManifestFile, manifest); manifest == "" {
			must(t, os.Remove(store.path(ManifestFile)))
		}
		c := load(t, store.dir)
		onlyGap(t, c, ManifestFile, "no file can be verified", true)
		c.Gaps = nil
		sameEvidence(t, files.load(t), c)
		if store.AddCheck(model.Check{}) == nil {
			t.Error("a new manifest hid the damage")
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	store, _ := collected(t)
	drop(t, store, ManifestFile, `{"format":"tftriage-case","format_version":2,"rounds":"another type"}`)
	_, loadErr := Load(store.dir)
	_, openErr := OpenStore(store.dir)
	for _, err := range []error{loadErr, openErr, store.AddCheck(model.Check{})} {
		if !errors.Is(err, ErrNewerFormat) || !strings.Contains(err.Error(), "version 2") {
			t.Errorf("got %v", err)
		}
	}
}

func TestRecordsAreReadBackInOrder(t *testing.T) {
	dir := t.TempDir()
	must(t, small.Write(dir))
	want := load(t, dir)
	store, err := OpenStore(dir)
	must(t, err)
	// The second author's clock is behind.
	want.Statements = []model.Statement{{Kind: model.Ours, At: now}, {Kind: model.Ours, At: now.Add(-time.Hour), Withdraws: true}}
	want.Rehearsal, want.Checks, want.Verification = &model.Rehearsal{At: now}, []model.Check{{Passed: true}}, &model.Verification{Passed: true}
	must(t, errors.Join(store.AddStatement(want.Statements[0]), store.AddStatement(want.Statements[1]), store.AddRehearsal(model.Rehearsal{Error: "old"}),
		store.AddRehearsal(*want.Rehearsal), store.AddCheck(want.Checks[0]), store.AddVerification(*want.Verification)))
	sameEvidence(t, want, load(t, dir))

	must(t, os.Remove(store.path("records/000002-statement.json")))
	onlyGap(t, load(t, dir), "records/000002-statement.json", "missing", true)
}

func TestWritersAndReadersAtOnce(t *testing.T) {
	store, files := collected(t)
	round := store.NewRound(now)
	var group sync.WaitGroup
	const writers = 6
	for i := range writers {
		group.Go(func() {
			other, err := OpenStore(store.dir)
			if err == nil {
				err = errors.Join(other.AddStatement(model.Statement{}), round.Put(fmt.Sprint("logs/", i), "test", strings.NewReader(files[LogFile])))
			}
			if c, loadErr := Load(store.dir); err != nil || loadErr != nil || c.Gaps != nil {
				t.Errorf("%v, %v, %+v", err, loadErr, c)
			}
		})
	}
	group.Wait()
	m, err := ReadManifest(os.DirFS(store.dir))
	if must(t, err); len(m.Records) != writers || len(m.Rounds[1].Files) != writers {
		t.Errorf("an update was lost: %+v", m)
	}
}

func TestPutStaysInsideTheCase(t *testing.T) {
	store, _ := collected(t)
	for _, name := range []string{"../x", "/x", `..\x`, ""} {
		if store.NewRound(now).Put(name, "test", strings.NewReader("x")) == nil {
			t.Errorf("stored %q", name)
		}
	}
}

func TestDefaultRoot(t *testing.T) {
	home := t.TempDir()
	for state, want := range map[string]string{home: "tftriage/cases", "relative": ".local/state/tftriage/cases"} {
		if got := DefaultRoot([]string{"HOME=" + home, "XDG_STATE_HOME=" + state}); got != filepath.Join(home, want) {
			t.Errorf("got %s", got)
		}
	}
}

// The folder was written by the first release. It must never be regenerated.
func TestAVersion1CaseStillOpens(t *testing.T) {
	c := load(t, "../../testdata/formats/case-v1")
	if c.Gaps != nil || c.Lock == nil || c.Lock.Held || c.Collection == nil || c.Replan == nil || c.Context.Incident != "INC-1" {
		t.Fatalf("got the gaps %+v and the files %+v", c.Gaps, c.Files)
	}
	if c.State.Serial != 8 || c.Plan.Saved.Serial != 7 || c.Reality.Resources[7].Via != model.ViaGet || c.Statements[0].Kind != model.CauseFixed {
		t.Errorf("got %+v", c)
	}
}

func TestTheNewestApprovalGivesTheAmendedPlan(t *testing.T) {
	store, _ := collected(t)
	approval := model.Statement{Kind: model.Approved, By: "ana", At: now, Reason: "reviewed"}
	if err := store.AddApproval(approval, store.path("round-1/"+StateFile)); err == nil || len(load(t, store.dir).Statements) > 0 {
		t.Errorf("a state was approved as a plan: %v", err)
	}
	must(t, store.AddApproval(approval, store.path("round-1/"+ReplanFile)))
	if c := load(t, store.dir); c.Amended == nil || len(c.Amended.Changes) != len(c.Replan.Changes) || !c.Amended.Timestamp.Equal(c.Replan.Timestamp) {
		t.Errorf("amended plan: %+v, gaps %+v", c.Amended, c.Gaps)
	}
	approval.Withdraws = true
	must(t, store.AddStatement(approval))
	if c := load(t, store.dir); c.Amended != nil {
		t.Error("a withdrawn approval still counts")
	}
}

func TestVersionsLastOnlyAsLongAsTheStateThatWasReadWithThem(t *testing.T) {
	store, files := collected(t)
	round := store.NewRound(now)
	must(t, round.Put(StateFile, "test", strings.NewReader(files[StateFile])))
	must(t, round.Put(VersionsFile, "test", strings.NewReader(`[{"lineage":"a","serial":3,"at":"2026-01-02T10:00:00Z"}]`)))
	if c := load(t, store.dir); len(c.Versions) != 1 || c.Versions[0].Serial != 3 || len(c.Gaps) > 0 {
		t.Errorf("versions %+v, gaps %+v", c.Versions, c.Gaps)
	}
	must(t, store.NewRound(now).Put(StateFile, "test", strings.NewReader(files[StateFile])))
	if c := load(t, store.dir); c.Versions != nil {
		t.Errorf("older versions were kept: %+v", c.Versions)
	}
}
