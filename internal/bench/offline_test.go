//go:build e2e && unix

package bench

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"tftriage/internal/bench/synthetic"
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
	binary := filepath.Join(b.TempDir(), "tftriage")
	if out, err := exec.Command("go", "build", "-o", binary, "tftriage/cmd/tftriage").CombinedOutput(); err != nil {
		b.Fatalf("building: %v\n%s", err, out)
	}
	for b.Loop() {
		small, smallJQ := againstJQ(b, binary, synthetic.Case{Resources: 5_000, Touched: 50})
		large, largeJQ := againstJQ(b, binary, synthetic.Case{Resources: 50_000, Touched: 500})
		small.over(b, smallJQ, "5k/jq")
		large.over(b, largeJQ, "50k/jq")
		large.over(b, small, "50k/5k")
	}
	b.ReportMetric(0, "ns/op")
}

// againstJQ runs the two in turn, so that both meet the same load, and returns their medians.
func againstJQ(b *testing.B, binary string, c synthetic.Case) (ours, jq cost) {
	const runs, importVerdict = 5, 11
	dir := b.TempDir()
	if err := c.Write(dir); err != nil {
		b.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	var diagnoses, parses []cost
	for range runs {
		diagnoses = append(diagnoses, measure(b, importVerdict, binary, "diagnose", dir))
		parses = append(parses, measure(b, 0, "jq", append([]string{"empty"}, files...)...))
	}
	ours, jq = medianCost(diagnoses), medianCost(parses)
	b.Logf("%d resources: diagnose %v wall, %v CPU, %d MB; jq %v wall, %v CPU, %d MB", c.Resources,
		ours.wall.Round(time.Millisecond), ours.cpu.Round(time.Millisecond), ours.peakBytes/1e6,
		jq.wall.Round(time.Millisecond), jq.cpu.Round(time.Millisecond), jq.peakBytes/1e6)
	return ours, jq
}

func measure(b *testing.B, wantCode int, program string, args ...string) cost {
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = io.Discard, &stderr
	start := time.Now()
	err := cmd.Run()
	wall := time.Since(start)
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || cmd.ProcessState.ExitCode() != wantCode {
		b.Fatalf("%s: %v, want the exit code %d\n%s", program, err, wantCode, &stderr)
	}
	peak := int64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // 32 bits on some systems
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return cost{wall, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peak}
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
