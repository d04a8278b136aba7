//go:build e2e && unix

package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"tftriage/internal/lab/bench/synthetic"
)

// cost is what one run of a program took, in seconds and megabytes.
type cost struct{ wall, cpu, peak float64 }

// over reports the ratios of c to base.
func (c cost) over(b *testing.B, base cost, name, target string) {
	ratio(b, "time:"+name, c.wall, base.wall, "s", target)
	ratio(b, "cpu:"+name, c.cpu, base.cpu, "s", "")
	ratio(b, "memory:"+name, c.peak, base.peak, "MB", target)
}

// BenchmarkOffline compares `tftriage diagnose` on a constructed case with jq only parsing that case's JSON files.
func BenchmarkOffline(b *testing.B) {
	for _, shape := range []struct {
		name, target string
		runs         int
		synthetic.Case
	}{
		{"whole-5k", "", 5, synthetic.Case{Resources: 5_000, Touched: 50}},
		{"whole-50k", "", 1, synthetic.Case{Resources: 50_000, Touched: 500}},
		{"untouched-50k", "at most 0.5", 3, synthetic.Case{Resources: 50_010, Touched: 10, SmallPlan: true}},
	} {
		b.Run(shape.name, func(b *testing.B) {
			dir := b.TempDir()
			check(b, shape.Write(dir))
			files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
			for b.Loop() {
				ours, jq := inTurn(shape.runs, diagnose(b, dir), func() cost { return measure(b, 0, "jq", append([]string{"empty"}, files...)...) })
				ours.over(b, jq, shape.name+"/jq", shape.target)
			}
		})
	}
}

// BenchmarkUnrelatedFile compares a small case with the same case and a 900 MB export of a database.
func BenchmarkUnrelatedFile(b *testing.B) {
	plain, littered := b.TempDir(), b.TempDir()
	for _, dir := range []string{plain, littered} {
		check(b, synthetic.Case{Resources: 1_000, Touched: 10}.Write(dir))
	}
	const megabytes, row = 900, `{"order":1234567,"customer":"someone@example.com","total":19.90}` + "\n"
	f, err := os.Create(filepath.Join(littered, "orders.json"))
	check(b, err)
	rows := bytes.Repeat([]byte(row), 1e6/len(row)+1)
	for range megabytes {
		_, err := f.Write(rows)
		check(b, err)
	}
	check(b, f.Sync())
	check(b, f.Close())
	for b.Loop() {
		with, without := inTurn(11, diagnose(b, littered), diagnose(b, plain))
		with.over(b, without, "with-900MB-file/without", "1")
	}
}

func diagnose(b *testing.B, dir string) func() cost {
	return func() cost { return measure(b, importVerdict, program(b, "tftriage"), "diagnose", dir) }
}

// inTurn alternates the two, so that both meet the same load, and returns their medians.
func inTurn(runs int, first, second func() cost) (cost, cost) {
	var firsts, seconds []cost
	for range runs {
		firsts, seconds = append(firsts, first()), append(seconds, second())
	}
	return medianCost(firsts), medianCost(seconds)
}

// measure runs a program under the meter.
func measure(b *testing.B, wantCode int, name string, args ...string) cost {
	var stderr bytes.Buffer
	cmd := exec.Command(program(b, "meter"), append([]string{name}, args...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	var wall, cpu time.Duration
	var peak int64
	code := -1
	if err == nil {
		_, err = fmt.Sscan(string(out), &code, &wall, &cpu, &peak)
	}
	if err != nil || code != wantCode {
		b.Fatalf("%s: exit code %d, want %d: %v\n%s", name, code, wantCode, err, &stderr)
	}
	return cost{wall.Seconds(), cpu.Seconds(), float64(peak) / 1e6}
}

func medianCost(costs []cost) cost {
	var walls, cpus, peaks []float64
	for _, c := range costs {
		walls, cpus, peaks = append(walls, c.wall), append(cpus, c.cpu), append(peaks, c.peak)
	}
	median := func(all []float64) float64 { return slices.Sorted(slices.Values(all))[len(all)/2] }
	return cost{median(walls), median(cpus), median(peaks)}
}
