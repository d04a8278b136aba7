package casefile

import (
	"path/filepath"
	"reflect"
	"runtime"
	"testing"
	"unsafe"

	"tftriage/internal/lab/bench/synthetic"
	"tftriage/internal/model"
	"tftriage/internal/terraform/state"
)

// BenchmarkLoad is for profiling. Package bench has the comparison with jq.
func BenchmarkLoad(b *testing.B) {
	dir := b.TempDir()
	must(b, synthetic.Case{Resources: 20_000, Touched: 200}.Write(dir))
	b.ReportAllocs()
	for b.Loop() {
		_, err := Load(dir)
		must(b, err)
	}
}

func TestALargeCaseKeepsLessThanItsFiles(t *testing.T) {
	dir := t.TempDir()
	must(t, synthetic.Case{Resources: 2_000, Touched: 20}.Write(dir))
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := live()
	c := load(t, dir)
	kept, size := live()-before, 0
	for _, content := range readFolder(t, dir) {
		size += len(content)
	}
	if kept > int64(size)*3/4 {
		t.Errorf("kept %d bytes of %d", kept, size)
	}
	if want, err := ReadPlan(filepath.Join(dir, ReplanFile)); err != nil || !reflect.DeepEqual(want.Changes[:100], c.Replan.Changes[:100]) {
		t.Errorf("copying changed the plan (%v)", err)
	}
}

func TestLargeStatesShareWhatTheyHaveInCommon(t *testing.T) {
	dir := t.TempDir()
	must(t, synthetic.Case{Resources: 2_500, Touched: 20, SmallPlan: true}.Write(dir))
	c := load(t, dir)
	want, err := state.Parse(readFolder(t, dir)[StateFile])
	must(t, err)
	for i, o := range want.Objects {
		want.Objects[i].Attrs = model.Value(o.Attrs.AppendCompact(nil))
	}
	if !reflect.DeepEqual(c.State, want) {
		t.Error("copying changed more of the state than its white space")
	}
	if unsafe.StringData(string(c.State.Objects[0].Attrs)) != unsafe.StringData(string(c.StateAtStart.Objects[0].Attrs)) {
		t.Error("each state has its own copy of an untouched object")
	}
}
