//go:build e2e && unix

package bench

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

const (
	liveResources = 1000
	liveTouched   = 50
	liveOrphans   = 10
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

// restOfProcedure is, with a refresh-only plan, the Terraform half of the procedure
// by hand. Its look-ups in Azure, and all the reading, are counted as taking no time.
const restOfProcedure = `terraform show -json ../refresh && terraform state pull && terraform show -json tfplan &&
terraform plan -lock=false -out=../replan && terraform show -json ../replan`

// BenchmarkLive compares diagnose and a rehearsal with Terraform's plans, on a real failed
// apply. Both sides have the same latency, and each starts with a full read quota of its own.
func BenchmarkLive(b *testing.B) {
	s := failedStack(b, liveResources, liveTouched, liveOrphans)
	s.Lab.SetConditions(standin.Conditions{Latency: liveLatency, Quotas: true})
	seconds := func(r rig.Result) float64 {
		check(b, r.Err())
		return r.End.Sub(r.Start).Seconds()
	}
	for b.Loop() {
		diagnosis := watch(b, s, importVerdict, "diagnose")
		rehearsed := s.Tftriage("imports", "last", "--rehearse")
		rehearsal := seconds(rehearsed)
		if diagnosis.provisional == 0 || strings.Count(rehearsed.Stderr, ": clean") != liveOrphans {
			b.Fatalf("want a provisional line, and %d clean imports:\n%s\n%s", liveOrphans, diagnosis.output, rehearsed.Stderr)
		}
		refresh := seconds(s.Terraform("plan", "-refresh-only", "-lock=false", "-out=../refresh"))
		manual := refresh + seconds(s.Shell(restOfProcedure))

		ratio(b, "plan/provisional-line", refresh, diagnosis.provisional, "s", "at least 20")
		ratio(b, "verdict/plan", diagnosis.total, refresh, "s", "")
		ratio(b, "verdict+rehearsal/plan", diagnosis.total+rehearsal, refresh, "s", "at most 1.1")
		ratio(b, "by-hand/verdict", manual, diagnosis.total, "s", "")
		ratio(b, "live:longest-silence/2s", diagnosis.silence, 2, "s", "at most 1")
	}
}

// failedStack has most of its resources deployed. The apply that adds the rest has failed, and left some unrecorded.
func failedStack(b testing.TB, resources, touched, orphans int) *rig.Stack {
	s := newStack(b, rig.Spec{Files: map[string]string{"main.tf": fmt.Sprintf(liveStack, 1, liveGroups)}})
	for i := range liveGroups {
		check(b, s.Lab.Put(standin.Platform, standin.GroupID(fmt.Sprint("rg-", i)), `{"location":"westeurope"}`))
	}
	check(b, s.Init())
	check(b, s.Baseline())
	copyResource(b, s, resources-touched)
	check(b, s.Write("main.tf", fmt.Sprintf(liveStack, resources, liveGroups)))
	check(b, s.Plan("-refresh=false"))
	var faults []standin.Fault
	for i := resources - touched; i < resources; i += touched / orphans {
		faults = append(faults, standin.Fault{Kind: standin.FailPoll, Match: fmt.Sprint("/nsg-", i)})
	}
	_, err := s.ApplyWith([]string{"-no-color", fmt.Sprint("-parallelism=", touched)}, faults...)
	check(b, err)
	s.Lab.Lift()
	return s
}

// copyResource makes the one deployed resource into n, in Azure and in the state, which is far quicker than an apply.
func copyResource(b testing.TB, s *rig.Stack, n int) {
	var state struct {
		Version   int                      `json:"version"`
		Terraform string                   `json:"terraform_version"`
		Serial    int                      `json:"serial"`
		Lineage   string                   `json:"lineage"`
		Resources []map[string]model.Value `json:"resources"`
	}
	check(b, json.Unmarshal(s.State().Data, &state))
	first := string(state.Resources[0]["instances"].Get("0"))
	instances, ids := []string{first}, []string{}
	for i := 1; i < n; i++ {
		instance := strings.NewReplacer("nsg-0", fmt.Sprint("nsg-", i), "rg-0", fmt.Sprint("rg-", i%liveGroups),
			`"index_key": 0`, fmt.Sprint(`"index_key": `, i)).Replace(first)
		instances, ids = append(instances, instance), append(ids, model.Value(instance).At("attributes.id").Text())
	}
	state.Resources[0]["instances"] = model.Value("[" + strings.Join(instances, ",") + "]")
	data, err := json.MarshalIndent(state, "", "  ")
	check(b, err)
	s.Lab.EditBlob(s.BlobName(), func(blob *standin.Blob) { blob.Data = data })
	check(b, s.Lab.PutAll(standin.Pipeline, "5b0c9a3e-7f21-4d68-a1c4-2e9d6f8b3a70", `{"location":"westeurope"}`, ids...))
	s.Lab.Age(48 * time.Hour)
}

// watched is what a person saw of a command. The times are in seconds.
type watched struct {
	output string
	// provisional is when the provisional line came, or 0. silence is the longest wait for any output.
	total, provisional, silence float64
}

// watch runs tftriage on a terminal, and checks that it read every source.
func watch(b *testing.B, s *rig.Stack, exit int, args ...string) (w watched) {
	cmd := s.Command(standin.Responder, s.Product, args...)
	start := time.Now()
	tty, err := pty.Start(cmd)
	check(b, err)
	defer tty.Close()
	for chunk := make([]byte, 1<<16); err == nil; { // a terminal's output ends with an error
		var n int
		n, err = tty.Read(chunk)
		now := time.Since(start).Seconds()
		w.output, w.total, w.silence = w.output+string(chunk[:n]), now, max(w.silence, now-w.total)
		if w.provisional == 0 && strings.Contains(w.output, "Provisional: ") {
			w.provisional = now
		}
	}
	_ = cmd.Wait() // the exit code says it all
	if progress, _, _ := strings.Cut(w.output, "DO NOT RETRY. "); cmd.ProcessState.ExitCode() != exit || strings.Contains(progress, "  ✗ ") {
		b.Fatalf("%s: %s, want %d:\n%s", cmd, cmd.ProcessState, exit, w.output)
	}
	return w
}
