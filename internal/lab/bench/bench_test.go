//go:build e2e && unix

// Package bench measures the built program against what a person would run in its
// place. Each figure is a ratio of two things that were measured in the same run.
package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
)

const importVerdict = 11

var (
	binDir string
	build  = sync.OnceValues(func() ([]byte, error) {
		return exec.Command("go", "build", "-o", binDir, "tftriage/cmd/tftriage", "tftriage/internal/lab/bench/meter").CombinedOutput()
	})
	// ratios holds the lines of the table that ends the run.
	ratios []string
)

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "tftriage-bench-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	m.Run()
	for _, line := range ratios {
		fmt.Println(line)
	}
}

// program returns the path of tftriage or of the meter, which are built once.
func program(b testing.TB, name string) string {
	if out, err := build(); err != nil {
		b.Fatalf("building: %v\n%s", err, out)
	}
	return filepath.Join(binDir, name)
}

// ratio reports of/to as a metric, and in the table with both its terms.
func ratio(b *testing.B, name string, of, to float64, unit, target string) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(of/to, name)
	ratios = append(ratios, fmt.Sprintf("%-38s %7.3f   %-25s %s", name, of/to, fmt.Sprintf("%.4g / %.4g %s", of, to, unit), target))
}

func check(b testing.TB, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// newStack starts a stand-in with a checkout. Its programs collect their garbage as they would outside the lab.
func newStack(b testing.TB, spec rig.Spec) *rig.Stack {
	l, err := standin.Start()
	check(b, err)
	b.Cleanup(l.Close)
	spec.Product, spec.Env = program(b, "tftriage"), append(spec.Env, "GOGC=", "GOMEMLIMIT=")
	s, err := rig.NewStack(l, b.TempDir(), spec)
	check(b, err)
	b.Cleanup(s.Close)
	return s
}
