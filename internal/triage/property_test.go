package triage_test

import (
	"flag"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"tftriage/internal/casefile"
	"tftriage/internal/demo"
	"tftriage/internal/model"
	"tftriage/internal/triage"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "400", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// losses each remove one source from a case. None is a source that the proof waives.
var losses = map[string]func(*model.Case){
	"context":            func(c *model.Case) { c.Context, c.Collection = model.Context{}, nil },
	"approved plan":      func(c *model.Case) { c.Plan = nil },
	"log":                func(c *model.Case) { c.Log = nil },
	"state":              func(c *model.Case) { c.State = nil },
	"lock":               func(c *model.Case) { c.Lock = nil },
	"Azure's answers":    func(c *model.Case) { c.Reality = nil },
	"Activity Log":       func(c *model.Case) { c.Activity = nil },
	"fresh plan":         func(c *model.Case) { c.Replan = nil },
	"state at the start": func(c *model.Case) { c.StateAtStart = nil },
	"configuration":      func(c *model.Case) { c.Config = nil },
}

// changes returns the imports, deletes, untaints and reverts that a diagnosis advises: all of them, or only those for now.
func changes(d *model.Diagnosis, all bool) map[string]bool {
	advised := map[string]bool{}
	for _, step := range d.Plan {
		if kind := step.Kind; (all || !step.Later) && (kind == model.StepImport || kind == model.StepDelete || kind == model.StepUntaint || kind == model.StepRevert) {
			for _, address := range step.Objects {
				advised[string(kind)+" "+string(address)] = true
			}
		}
	}
	return advised
}

// checkLosses holds that losing sources never makes a rerun safe, and never adds an import, a delete, an untaint or a revert.
func checkLosses(t failer, whole *model.Diagnosis, c model.Case, lost ...string) {
	t.Helper()
	for _, name := range lost {
		losses[name](&c)
	}
	d := triage.Analyse(&c)
	checkInvariants(t, d)
	if d.SafeToRerun && !whole.SafeToRerun {
		t.Errorf("without the %q a rerun is safe. With all the evidence: %s", lost, whole.Headline)
	}
	for change := range changes(d, false) {
		if !changes(whole, true)[change] {
			t.Errorf("without the %q the advice is to %s. With all the evidence: %s", lost, change, whole.Headline)
		}
	}
}

func TestLosingOneSourceOfAnyCase(t *testing.T) {
	t.Parallel()
	all := map[string]*model.Case{}
	for _, d := range allDecided() {
		all[d.name] = d.c.Case
	}
	for name, fsys := range recorded(t) {
		all[name] = load(t, fsys)
	}
	for name, c := range all {
		whole, noticed := triage.Analyse(c), *c
		// In a collected case, the manifest shows that a file has gone.
		noticed.Gaps = append(slices.Clone(c.Gaps), model.Gap{File: "lost", Cause: "it is missing", Damaged: true})
		for lost := range losses {
			t.Run(name+"/"+lost, func(t *testing.T) {
				if len(c.Statements) > 0 || slices.Contains(onlyWitness[lost], name) {
					checkLosses(t, whole, noticed, lost)
				} else {
					checkLosses(t, whole, *c, lost)
				}
			})
		}
	}
}

// onlyWitness lists, for a source, the cases in which it alone contradicts what the other sources prove. An import
// needs no log, context or configuration where those suffice, so there the property holds only if the loss shows as a gap.
var onlyWitness = map[string][]string{
	"log":           {"never started", "written before the run, under a reused correlation ID"},
	"configuration": {"an accepted create, with a provider that overwrites"},
	"context": {
		"a namesake in a subscription that is only a guess", "a stranger took the name meanwhile", "made again after the run",
		"the ID was not asked for everywhere",
	},
}

func TestTheOrderOfTheInputsChangesNothing(t *testing.T) {
	t.Parallel()
	var all []*model.Case
	for _, d := range allDecided() {
		all = append(all, d.c.Case)
	}
	for _, fsys := range recorded(t) {
		all = append(all, load(t, fsys))
	}
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range all {
		want := triage.Analyse(c)
		for range 3 {
			if got := triage.Analyse(shuffled(random, *c)); !reflect.DeepEqual(want, got) {
				t.Fatalf("another order gives another answer (-want +got):\n%s", cmp.Diff(want, got))
			}
		}
	}
}

// shuffled returns the case with each list whose order has no meaning in another order.
func shuffled(random *rand.Rand, c model.Case) *model.Case {
	for _, p := range []**model.Plan{&c.Plan, &c.Replan, &c.Refresh, &c.Amended} {
		if *p != nil {
			*p = new(**p)
			(*p).Changes, (*p).Drift = shuffle(random, (*p).Changes), shuffle(random, (*p).Drift)
		}
	}
	for _, s := range []**model.State{&c.State, &c.StateAtStart, &c.Errored} {
		if *s != nil {
			*s = new(**s)
			(*s).Objects = shuffle(random, (*s).Objects)
		}
	}
	if c.Reality != nil {
		c.Reality = new(*c.Reality)
		c.Reality.Resources, c.Reality.Misses = shuffle(random, c.Reality.Resources), shuffle(random, c.Reality.Misses)
	}
	return &c
}

func shuffle[T any](random *rand.Rand, list []T) []T {
	list = slices.Clone(list)
	random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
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

func TestLosingSeveralSourcesOfDrawnCases(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := newCase()
		for _, of := range []thing{nsg, vnet, disk}[:rapid.IntRange(1, 3).Draw(t, "resources")] {
			drawFate(t, b, of)
		}
		b.Log.Succeeded = len(b.Log.Failures) == 0
		lost := rapid.SliceOfNDistinct(rapid.SampledFrom(slices.Sorted(maps.Keys(losses))), 1, 5, rapid.ID).Draw(t, "lost")
		checkLosses(t, triage.Analyse(b.Case), *b.Case, lost...)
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
		for _, file := range []string{"context.yaml", "activity-log.json", "apply.", "state.json", "lock.json", "resources.json", "replan.json"} {
			if d := triage.Analyse(load(t, without(t, fsys, file))); d.SafeToRerun {
				t.Errorf("%s is safe without %s", name, file)
			}
		}
	}
}
