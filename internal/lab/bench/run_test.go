//go:build e2e && unix

package bench

import (
	"fmt"
	"testing"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
)

// slowStack replaces 50 of its 200 resources in each round, and waits a minute for one more.
const slowStack = `
resource "terraform_data" "many" {
  count            = 200
  triggers_replace = count.index < 50 ? %[1]d : 0
}

resource "terraform_data" "slow" {
  triggers_replace = %[1]d
  provisioner "local-exec" {
    command = "sleep ${%[1]d == 0 ? 0 : 60}"
  }
}
`

// BenchmarkRunOverhead compares a 60-second apply under `tftriage run` with the same apply on its own.
func BenchmarkRunOverhead(b *testing.B) {
	s := newStack(b, rig.Spec{
		Env:   []string{"CI=true", "TFTRIAGE_PASSPHRASE=for the benchmark"},
		Files: map[string]string{"main.tf": fmt.Sprintf(slowStack, 0), "versions.tf": "terraform {\n" + rig.AzureBackend("app.tfstate") + "}\n"},
	})
	check(b, s.Init())
	check(b, s.Baseline())
	s.Lab.SetConditions(standin.Conditions{Latency: liveLatency})

	round := 0
	seconds := func(wrapper string) float64 {
		round++
		check(b, s.Write("main.tf", fmt.Sprintf(slowStack, round)))
		check(b, s.Plan())
		r := s.Shell("exec " + wrapper + " terraform apply " + rig.PlanFile)
		check(b, r.Err())
		return r.End.Sub(r.Start).Seconds()
	}
	for b.Loop() {
		alone, wrapped := seconds(""), seconds("tftriage run --strict --evidence ../evidence --")
		ratio(b, "under-run/alone", wrapped, alone, "s", "under 1.02")
	}
}
