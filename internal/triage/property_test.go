package triage_test

import (
	"flag"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"pgregory.net/rapid"

	"tftriage/internal/casefile"
	"tftriage/internal/demo"
	"tftriage/internal/model"
	"tftriage/internal/triage"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "100", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// loss removes one piece of evidence from a case.
type loss struct {
	name string
	// required is true of what "safe" needs.
	required bool
	apply    func(*model.Case)
}

var losses = []loss{
	{"context", true, func(c *model.Case) { c.Context, c.Collection = model.Context{}, nil }},
	{"approved plan", true, func(c *model.Case) { c.Plan = nil }},
	{"expected lineage", true, func(c *model.Case) {
		if c.Context.Lineage = ""; c.Plan != nil {
			c.Plan.Saved = nil
		}
	}},
	{"log", true, func(c *model.Case) { c.Log = nil }},
	{"state", true, func(c *model.Case) { c.State = nil }},
	{"lock", true, func(c *model.Case) { c.Lock = nil }},
	{"reality", true, func(c *model.Case) { c.Reality = nil }},
	{"fresh plan", true, func(c *model.Case) { c.Replan = nil }},
	{"a file of the manifest", true, func(c *model.Case) { c.Gaps = append(c.Gaps, model.Gap{File: "f", Cause: "missing", Damaged: true}) }},
	{"activity log", false, func(c *model.Case) { c.Activity = nil }},
	{"refresh-only plan", false, func(c *model.Case) { c.Refresh = nil }},
	{"state at the start", false, func(c *model.Case) { c.StateAtStart = nil }},
	{"configuration", false, func(c *model.Case) { c.Config = nil }},
}

// checkLosses removes some evidence, and holds that this brings neither a "safe" nor a seizure.
func checkLosses(t *rapid.T, c *model.Case) {
	whole := triage.Analyse(c)
	checkInvariants(t, whole)
	required := false
	for _, l := range rapid.SliceOfNDistinct(rapid.SampledFrom(losses), 1, 5, func(l loss) string { return l.name }).Draw(t, "losses") {
		l.apply(c)
		required = required || l.required
	}
	d := triage.Analyse(c)
	checkInvariants(t, d)
	if d.SafeToRerun && required {
		t.Errorf("safe without required evidence: %s", d.Headline)
	}
	for _, row := range whole.Rows {
		exists := row.Failure != nil && row.Failure.Cause == model.CauseAlreadyExists && row.Class != model.ClassCreatedNotRecorded
		if exists && slices.ContainsFunc(d.Imports, func(i model.Import) bool { return i.To == row.Address }) {
			t.Errorf("less evidence made an import of %s, which already existed", row.Address)
		}
	}
}

// drawFate adds one planned create, with any ending in the log and any author in Azure.
func drawFate(t *rapid.T, b builder, of thing) {
	switch rapid.IntRange(0, 5).Draw(t, "fate") {
	case 0:
		b.converges(of)
	case 1:
		b.wants(of).fails(of, model.Create, model.CauseConflict, model.Refused).runWrites(of, model.EventFailed).lacks(of)
	case 2:
		b.wants(of).lacks(of)
	case 3:
		b.wants(of).fails(of, model.Create, model.CauseAuthExpired, model.Accepted).holds(of, "").runWrites(of, done...)
	default:
		caller := rapid.SampledFrom([]string{pipeline, stranger}).Draw(t, "caller")
		at := rapid.SampledFrom([]time.Duration{-time.Hour, -2 * time.Second, 3 * time.Second}).Draw(t, "at")
		b.wants(of).fails(of, model.Create, model.CauseAlreadyExists, model.NotSent).holds(of, "").writes(of, caller, otherRun, at, done...)
	}
}

func TestLosingEvidenceOfConstructedCases(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := newCase()
		for _, of := range []thing{nsg, vnet, disk}[:rapid.IntRange(1, 3).Draw(t, "resources")] {
			drawFate(t, b, of)
		}
		b.Log.Succeeded = len(b.Log.Failures) == 0
		checkLosses(t, b.Case)
	})
}

func recorded(t *testing.T) map[string]fs.FS {
	t.Helper()
	entries, err := fs.ReadDir(demo.Incidents, "incidents")
	if err != nil || len(entries) == 0 {
		t.Fatalf("no recorded incidents: %v", err)
	}
	all := map[string]fs.FS{}
	for _, e := range entries {
		if all[e.Name()], err = fs.Sub(demo.Incidents, "incidents/"+e.Name()); err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func load(t *testing.T, fsys fs.FS) *model.Case {
	t.Helper()
	c, err := casefile.LoadFS(fsys, "case")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestLosingEvidenceOfRecordedIncidents(t *testing.T) {
	for name, fsys := range recorded(t) {
		t.Run(name, func(t *testing.T) {
			whole := load(t, fsys)
			rapid.Check(t, func(t *rapid.T) {
				c, plan := *whole, *whole.Plan
				c.Plan = &plan
				checkLosses(t, &c)
			})
		})
	}
}

// without returns a folder's files, less those whose names have one of the prefixes.
func without(t *testing.T, fsys fs.FS, prefixes ...string) fs.FS {
	t.Helper()
	kept := fstest.MapFS{}
	err := fs.WalkDir(fsys, ".", func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() || slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(path, p) }) {
			return err
		}
		data, err := fs.ReadFile(fsys, path)
		kept[path] = &fstest.MapFile{Data: data}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return kept
}

// No other file may be taken for the one that is missing: not the state at the start, nor the approved plan.
func TestNoFileStandsInForAMissingOne(t *testing.T) {
	for name, fsys := range recorded(t) {
		for _, file := range []string{"context.yaml", "tfplan", "apply.", "state.json", "lock.json", "resources.json", "replan.json"} {
			if d := triage.Analyse(load(t, without(t, fsys, file))); d.SafeToRerun {
				t.Errorf("%s is safe without %s", name, file)
			}
		}
	}
}
