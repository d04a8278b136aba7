//go:build e2e && unix

package bench

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
)

const (
	liveResources = 1000
	liveTouched   = 50
	liveGroups    = 5
	liveLatency   = 50 * time.Millisecond
)

const liveStack = `
resource "azurerm_network_security_group" "app" {
  count               = %d
  name                = "nsg-${count.index}"
  location            = "westeurope"
  resource_group_name = "rg-${count.index %% %d}"
}
`

// manualProcedure is the Terraform half of the procedure by hand. Its look-ups
// in Azure, and all the reading, are counted as taking no time.
var manualProcedure = []string{
	"terraform state pull",
	"terraform show -json tfplan",
	"terraform plan -refresh-only -lock=false -out=../refresh && terraform show -json ../refresh",
	"terraform plan -lock=false -out=../replan && terraform show -json ../replan",
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// BenchmarkLive compares diagnose with the manual procedure on a real failed
// apply, with the same latency and read quota on both sides.
func BenchmarkLive(b *testing.B) {
	s := failedStack(b)
	for b.Loop() {
		quick, requests := quickDiagnose(b, s)
		refresh := timed(b, s, 0, func() rig.Result { return s.Terraform("plan", "-refresh-only", "-lock=false") })
		full := timed(b, s, 11, func() rig.Result { return s.Tftriage("diagnose", "--plan", rig.PlanFile) })
		manual := timed(b, s, 0, func() rig.Result { return s.Shell(strings.Join(manualProcedure, " && ")) })

		// The rest of the estate shares the stack's groups, and was deployed earlier.
		s.Lab.SetConditions(standin.Conditions{})
		world := s.Lab.Snapshot()
		s.Lab.Advance(-48 * time.Hour)
		for i := range 9 * liveResources {
			id := fmt.Sprintf("%s/providers/Microsoft.Network/networkSecurityGroups/other-%d", standin.GroupID(fmt.Sprint("rg-", i%liveGroups)), i)
			check(b, s.Lab.Put(standin.OtherTeam, id, `{"location":"westeurope"}`))
		}
		s.Lab.Advance(48 * time.Hour)
		_, largeRequests := quickDiagnose(b, s)
		check(b, s.Lab.Restore(world))

		b.ReportMetric(refresh.Seconds()/quick.Seconds(), "refresh-only/quick")
		b.ReportMetric(manual.Seconds()/full.Seconds(), "manual/full")
		b.ReportMetric(float64(requests), "requests")
		b.ReportMetric(float64(largeRequests), "requests@10x-estate")
		b.Logf("diagnose --quick %.2fs, plan -refresh-only %.1fs, diagnose %.1fs, manual procedure %.1fs",
			quick.Seconds(), refresh.Seconds(), full.Seconds(), manual.Seconds())
	}
	b.ReportMetric(0, "ns/op")
}

// failedStack deploys most of a stack, and then fails the apply that adds the rest, leaving some unrecorded.
func failedStack(b *testing.B) *rig.Stack {
	l, err := standin.Start()
	check(b, err)
	b.Cleanup(l.Close)
	product, err := rig.BuildProduct(b.TempDir())
	check(b, err)
	s, err := rig.NewStack(l, b.TempDir(), rig.Spec{Product: product, Env: []string{"GOGC=100"}})
	check(b, err)
	b.Cleanup(s.Close)
	for i := range liveGroups {
		check(b, l.Put(standin.Platform, standin.GroupID(fmt.Sprint("rg-", i)), `{"location":"westeurope"}`))
	}
	check(b, s.Write("main.tf", fmt.Sprintf(liveStack, liveResources-liveTouched, liveGroups)))
	check(b, s.Init())
	check(b, s.Baseline("-parallelism=100"))
	check(b, s.Write("main.tf", fmt.Sprintf(liveStack, liveResources, liveGroups)))
	check(b, s.Plan("-refresh=false"))
	shown := s.Terraform("show", "-json", rig.PlanFile)
	check(b, shown.Err())
	check(b, s.Write("plan.json", shown.Stdout))
	var faults []standin.Fault
	for i := liveResources - liveTouched; i < liveResources; i += 5 {
		faults = append(faults, standin.Fault{Kind: standin.FailPoll, Match: fmt.Sprint("/nsg-", i)})
	}
	_, err = s.Apply(faults...)
	check(b, err)
	l.Lift()
	return s
}

// timed runs a command with a full quota, and checks how it ends.
func timed(b *testing.B, s *rig.Stack, exit int, run func() rig.Result) time.Duration {
	s.Lab.SetConditions(standin.Conditions{Latency: liveLatency, Quotas: true})
	time.Sleep(11 * time.Second) // 250 reads come back at 25 a second
	r := run()
	if r.Exit != exit || strings.Contains(r.Stderr, "✗") {
		b.Fatalf("%s ended with %d:\n%s", r.Command, r.Exit, r.Output[max(len(r.Output)-4000, 0):])
	}
	return r.End.Sub(r.Start)
}

// quickDiagnose returns the median time of diagnose --quick given only the plan's JSON, and its requests.
func quickDiagnose(b *testing.B, s *rig.Stack) (median time.Duration, requests int) {
	const runs = 3
	check(b, os.Rename(s.Path(rig.PlanFile), s.Outside(rig.PlanFile)))
	defer func() { check(b, os.Rename(s.Outside(rig.PlanFile), s.Path(rig.PlanFile))) }()
	before := len(s.Lab.Requests(standin.Responder))
	var times []time.Duration
	for range runs {
		times = append(times, timed(b, s, 11, func() rig.Result { return s.Tftriage("diagnose", "--quick", "--plan", "plan.json") }))
	}
	sent := s.Lab.Requests(standin.Responder)[before:]
	if i := slices.IndexFunc(sent, func(r standin.Request) bool { return r.Status == http.StatusTooManyRequests }); i >= 0 {
		b.Errorf("diagnose --quick went past a quota: %s", sent[i])
	}
	slices.Sort(times)
	return times[runs/2], len(sent) / runs
}
