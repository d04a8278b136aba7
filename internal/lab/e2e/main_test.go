//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"sync"
	"testing"

	"tftriage/internal/lab/rig"
)

// buildProduct compiles tftriage the first time that a test needs it.
var buildProduct func() (string, error)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "tftriage-e2e-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(dir)
	buildProduct = sync.OnceValues(func() (string, error) { return rig.BuildProduct(dir) })
	m.Run()
}

// product is the path of the built tftriage.
func product(t testing.TB) string {
	t.Helper()
	path, err := buildProduct()
	must(t, err)
	return path
}
