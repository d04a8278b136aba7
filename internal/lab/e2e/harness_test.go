//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

// must stops the test on an error. A missing tool skips it instead, except in CI.
func must(t testing.TB, err error) {
	t.Helper()
	if _, missing := errors.AsType[*rig.MissingError](err); missing && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// tool is the path of an installed program.
func tool(t testing.TB, name string) string {
	t.Helper()
	path, err := rig.Current().Find(name)
	must(t, err)
	return path
}

// stack is a rig.Stack whose steps stop the test when they go wrong.
type stack struct {
	*rig.Stack
	t testing.TB
}

// newLab starts a stand-in. The test fails if anything tries to reach past it.
func newLab(t testing.TB) *standin.Lab {
	t.Helper()
	l, err := standin.Start()
	must(t, err)
	t.Cleanup(func() {
		if outside := l.TurnedAway(); len(outside) > 0 {
			t.Errorf("requests left the lab: %v", outside)
		}
		l.Close()
	})
	return l
}

// layOut makes a stack in a stand-in, and runs nothing.
func layOut(t testing.TB, l *standin.Lab, spec rig.Spec) *stack {
	t.Helper()
	if spec.Product == "" {
		spec.Product = product(t)
	}
	s, err := rig.NewStack(l, t.TempDir(), spec)
	must(t, err)
	t.Cleanup(s.Close)
	return &stack{s, t}
}

// newStack makes an initialised and committed stack in a stand-in of its own.
func newStack(t testing.TB, spec rig.Spec) *stack {
	t.Helper()
	s := layOut(t, newLab(t), spec)
	must(t, s.Init())
	return s
}

// mainTF is the spec of a stack with one file.
func mainTF(content string) rig.Spec { return rig.Spec{Files: map[string]string{"main.tf": content}} }

// group makes a resource group outside Terraform, whose own create waits for 20 s, and returns its ID.
func (s *stack) group(name string) string {
	s.t.Helper()
	must(s.t, s.Lab.Put(standin.Platform, standin.GroupID(name), `{"location":"westeurope"}`))
	return standin.GroupID(name)
}

// failApply plans, then applies under faults, which stay in force. The apply must fail.
func (s *stack) failApply(faults ...standin.Fault) rig.Result {
	s.t.Helper()
	must(s.t, s.Plan())
	r, err := s.Apply(faults...)
	must(s.t, err)
	if r.Exit == 0 {
		s.t.Fatalf("the apply did not fail:\n%s", r.Output)
	}
	return r
}

// diagnose runs diagnose --json with args, and returns the diagnosis and the exit code.
func (s *stack) diagnose(args ...string) (*model.Diagnosis, int) {
	s.t.Helper()
	r := s.Tftriage(append([]string{"diagnose", "--json"}, args...)...)
	var d model.Diagnosis
	if err := json.Unmarshal([]byte(r.Stdout), &d); err != nil {
		s.t.Fatalf("%s printed no diagnosis (%v):\n%s", r.Command, err, r.Output)
	}
	return &d, r.Exit
}

// readOnly fails the test if, while run runs, anyone writes to the stand-in, or the checkout or a blob changes.
func (s *stack) readOnly(run func()) {
	s.t.Helper()
	before, err := s.Fingerprint()
	must(s.t, err)
	writes := len(s.Lab.Writes())
	run()
	if sent := s.Lab.Writes()[writes:]; len(sent) > 0 {
		s.t.Errorf("writes were sent: %v", sent)
	}
	after, err := s.Fingerprint()
	must(s.t, err)
	if diff := cmp.Diff(before, after); diff != "" {
		s.t.Errorf("the checkout or a blob changed:\n%s", diff)
	}
}
