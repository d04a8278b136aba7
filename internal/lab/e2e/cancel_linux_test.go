//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"tftriage/internal/ci"
	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

const inFlight = "azurerm_network_security_group.slow"

// hangingStack creates one security group, and then hangs in the create of another.
// Its function waits for that moment, and returns the step's processes, parents first.
func hangingStack(t *testing.T) (*stack, func(step *rig.Process, pid int) []int) {
	t.Helper()
	slow := strings.Replace(securityGroup("slow"), "  tags ", "  depends_on = [azurerm_network_security_group.quick]\n  tags ", 1)
	s := newStack(t, mainTF(securityGroup("quick")+slow))
	s.group("rg-ci")
	hanging := make(chan struct{})
	s.Lab.Inject(standin.Fault{Kind: standin.Hang, Match: "/nsg-slow", Then: sync.OnceFunc(func() { close(hanging) })})
	return s, func(step *rig.Process, pid int) []int {
		select {
		case <-hanging:
		case <-step.Done():
			t.Fatalf("the apply never reached its second create:\n%s", step.Output())
		}
		return processTree(pid)
	}
}

// processTree returns a process that the test started, and its descendants.
func processTree(pid int) []int {
	var children []int
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		data, _ := os.ReadFile(list) // a thread may have ended
		for word := range strings.FieldsSeq(string(data)) {
			child, _ := strconv.Atoi(word)
			children = append(children, processTree(child)...)
		}
	}
	return append([]int{pid}, children...)
}

func alive(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

// signalAndWait signals a process unless it has ended, and gives it some time to end.
func signalAndWait(pid int, signal syscall.Signal, wait time.Duration) {
	if alive(pid) {
		_ = syscall.Kill(pid, signal)
	}
	for deadline := time.Now().Add(wait); alive(pid) && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
}

// The sequences are the runners' own. Their delays are shorter, which is harder on tftriage.
func TestACancelledApplyLosesNothing(t *testing.T) {
	t.Parallel()
	stepOnly := func(first syscall.Signal, delay time.Duration) func(*rig.Process, []int) {
		return func(step *rig.Process, tree []int) {
			signalAndWait(tree[0], first, 0)
			step.WaitFor("to save its state and stop")
			time.Sleep(delay)
			signalAndWait(tree[0], syscall.SIGTERM, delay)
			signalAndWait(tree[0], syscall.SIGKILL, 0)
		}
	}
	for name, test := range map[string]struct {
		system ci.Kind
		cancel func(step *rig.Process, tree []int)
		retry  bool
	}{
		"GitHub": {ci.GitHub, stepOnly(syscall.SIGINT, 100*time.Millisecond), true},
		// Its Bash task passes INT on as TERM. With no delay, tftriage is killed while Terraform is stopping.
		"Azure Pipelines": {ci.Azure, stepOnly(syscall.SIGTERM, 0), true},
		"GitLab shell":    {ci.GitLab, func(_ *rig.Process, tree []int) { _ = syscall.Kill(-tree[0], syscall.SIGTERM) }, true},
		"GitLab Docker": {ci.GitLab, func(_ *rig.Process, tree []int) {
			for _, pid := range slices.Backward(slices.Sorted(slices.Values(tree))) {
				signalAndWait(pid, syscall.SIGTERM, 500*time.Millisecond)
			}
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, hanging := hangingStack(t)
			job := newRunner(s, test.system, 1)
			job.during = func(step *rig.Process, pid int) {
				tree := hanging(step, pid)
				s.Lab.Finish() // Azure completes the create that Terraform no longer waits for
				test.cancel(step, tree)
			}
			log := job.apply().log.String()
			if state := s.State(); state.LeaseID != "" || !strings.Contains(string(state.Data), "nsg-quick") || strings.Contains(log, "Two interrupts") {
				t.Fatalf("want no lock, and the finished create in the state; the lease is %q:\n%s", state.LeaseID, log)
			}
			summary := job.kept("summary.md")
			if !strings.Contains(summary, "to = "+inFlight) || strings.Count(summary, "import {") != 1 || job.kept("bundle.tar.gz") == "" || job.kept("journal.log.age") == "" {
				t.Fatalf("want a journal, a bundle, and a summary that imports the create in flight:\n%s\n%s", log, summary)
			}
			if onPage := map[ci.Kind]bool{ci.GitHub: job.file("GITHUB_STEP_SUMMARY") == summary, ci.Azure: strings.Contains(log, "##vso[task.uploadsummary]"), ci.GitLab: true}; !onPage[test.system] {
				t.Errorf("the summary is not on the run's page:\n%s", log)
			}
			if !test.retry {
				return
			}
			s.Lab.Lift()
			if log := newRunner(s, test.system, 2).apply().log.String(); !strings.Contains(log, ": exit 11\n") || strings.Contains(log, "Creating...") {
				t.Errorf("the retry was not stopped with the verdict import:\n%s", log)
			}
		})
	}
}

func TestAfterAKillTheJournalAloneGivesTheImports(t *testing.T) {
	t.Parallel()
	s, hanging := hangingStack(t)
	cmd := s.Command(standin.Pipeline, s.Product, "run", "--", "terraform", "apply", "-auto-approve")
	step := s.Launch(cmd)
	tree := hanging(step, cmd.Process.Pid)
	for _, pid := range tree {
		signalAndWait(pid, syscall.SIGKILL, 0)
	}
	step.Wait()
	s.Lab.Lift()
	s.Lab.Finish()

	// No plan was saved, and no log is named: diagnose finds the journal of this folder.
	d, _ := s.diagnose()
	var imports []model.Address
	for _, imp := range d.Imports {
		imports = append(imports, imp.To)
	}
	if slices.Sort(imports); !slices.Equal(imports, []model.Address{"azurerm_network_security_group.quick", inFlight}) || d.SafeToRerun || d.Context.CorrelationID == "" {
		t.Errorf("got the imports %q:\n%s", imports, s.Tftriage("diagnose", d.Case, "--verbose").Output)
	}
}
