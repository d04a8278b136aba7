//go:build e2e && unix

package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"tftriage/internal/lab/bench/synthetic"
)

// cost is what one run of a program took.
type cost struct {
	wall, cpu time.Duration
	peakBytes int64
}

// over reports the ratios of c to base.
func (c cost) over(b *testing.B, base cost, unit string) {
	b.ReportMetric(c.wall.Seconds()/base.wall.Seconds(), "wall:"+unit)
	b.ReportMetric(c.cpu.Seconds()/base.cpu.Seconds(), "cpu:"+unit)
	b.ReportMetric(float64(c.peakBytes)/float64(base.peakBytes), "rss:"+unit)
}

// BenchmarkOffline compares `tftriage diagnose` on a constructed case with jq
// only parsing that case's JSON files, and a large case with a small one.
// tftriage also reads the saved plan, the log and the configuration.
func BenchmarkOffline(b *testing.B) {
	bin := b.TempDir()
	if out, err := exec.Command("go", "build", "-o", bin, "tftriage/cmd/tftriage", "tftriage/internal/lab/bench/meter").CombinedOutput(); err != nil {
		b.Fatalf("building: %v\n%s", err, out)
	}
	for b.Loop() {
		small, smallJQ := againstJQ(b, bin, synthetic.Case{Resources: 5_000, Touched: 50})
		large, largeJQ := againstJQ(b, bin, synthetic.Case{Resources: 50_000, Touched: 500})
		small.over(b, smallJQ, "5k/jq")
		large.over(b, largeJQ, "50k/jq")
		large.over(b, small, "50k/5k")
	}
	b.ReportMetric(0, "ns/op")
}

// againstJQ runs the two in turn, so that both meet the same load, and returns their medians.
func againstJQ(b *testing.B, bin string, c synthetic.Case) (ours, jq cost) {
	const runs, importVerdict = 5, 11
	dir := b.TempDir()
	if err := c.Write(dir); err != nil {
		b.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	var diagnoses, parses []cost
	for range runs {
		diagnoses = append(diagnoses, measure(b, bin, importVerdict, filepath.Join(bin, "tftriage"), "diagnose", dir))
		parses = append(parses, measure(b, bin, 0, "jq", append([]string{"empty"}, files...)...))
	}
	ours, jq = medianCost(diagnoses), medianCost(parses)
	b.Logf("%d resources: diagnose %v wall, %v CPU, %d MB; jq %v wall, %v CPU, %d MB", c.Resources,
		ours.wall.Round(time.Millisecond), ours.cpu.Round(time.Millisecond), ours.peakBytes/1e6,
		jq.wall.Round(time.Millisecond), jq.cpu.Round(time.Millisecond), jq.peakBytes/1e6)
	return ours, jq
}

// measure runs a program under the meter in bin.
func measure(b *testing.B, bin string, wantCode int, program string, args ...string) (c cost) {
	var stderr bytes.Buffer
	cmd := exec.Command(filepath.Join(bin, "meter"), append([]string{program}, args...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	code := -1
	if err == nil {
		_, err = fmt.Sscan(string(out), &code, &c.wall, &c.cpu, &c.peakBytes)
	}
	if err != nil || code != wantCode {
		b.Fatalf("%s: exit code %d, want %d: %v\n%s", program, code, wantCode, err, &stderr)
	}
	return c
}

func medianCost(costs []cost) cost {
	middle := func(of func(cost) int64) cost {
		slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(of(a), of(b)) })
		return costs[len(costs)/2]
	}
	return cost{
		middle(func(c cost) int64 { return int64(c.wall) }).wall,
		middle(func(c cost) int64 { return int64(c.cpu) }).cpu,
		middle(func(c cost) int64 { return c.peakBytes }).peakBytes,
	}
}
