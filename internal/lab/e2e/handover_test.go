//go:build e2e

package e2e

import (
	"os"
	"strings"
	"testing"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

// colleagueOf returns a clone of a stack, with a home folder of its own, in the same stand-in.
func colleagueOf(s *stack) *stack {
	s.t.Helper()
	c := layOut(s.t, s.Lab, s.Spec)
	must(s.t, os.RemoveAll(c.Dir))
	must(s.t, rig.Launch(s.Command(standin.Responder, "git", "clone", "--quiet", s.Dir, c.Dir)).Wait().Err())
	must(s.t, c.Terraform("init").Err())
	return c
}

func TestARecoveryIsHandedOverMidwayByBundle(t *testing.T) {
	t.Parallel()
	s := newStack(t, rig.Spec{Env: []string{"TFTRIAGE_PASSPHRASE=correct horse battery staple"}, Files: map[string]string{
		"main.tf":          `variable "space" {}` + strings.Replace(recoveryNetwork, `"10.1.0.0/16"`, "var.space", 1),
		"envs/prod.tfvars": `space = "10.1.0.0/16"`,
	}})
	s.group("rg-recovery")
	must(t, s.Plan("-var-file=envs/prod.tfvars"))
	_, err := s.Apply(standin.Fault{Kind: standin.Hang, Match: "/vnet-recovery"})
	must(t, err)

	// The first responder gets as far as a statement about the lock, and hands over.
	r := diagnosed(s, model.VerdictImport, "--identity", standin.Pipeline.ObjectID(), "--var-file", "envs/prod.tfvars")
	must(t, s.Tftriage("attest", r.dir, "job-dead", "--by", "night-shift", "--reason", "the agent is gone").Err())
	full, shareable := s.Outside("full.age"), s.Outside("shareable.tar.gz")
	must(t, s.Tftriage("bundle", r.dir, "--full", "-o", full, "--by", "night-shift", "--note", "the import is left").Err())
	must(t, s.Tftriage("bundle", r.dir, "-o", shareable).Err())
	c := colleagueOf(s)
	must(t, os.RemoveAll(s.Dir))
	must(t, os.RemoveAll(r.dir))

	fresh, _ := c.diagnose(shareable, "--collect")
	if fresh.Verdict != model.VerdictImport || len(fresh.Statements) != 1 || fresh.Provisional {
		t.Errorf("from the shareable bundle: %s %q, with the statements %v and the gaps %v", fresh.Headline, fresh.Reasons, fresh.Statements, fresh.Gaps)
	}

	if opened := c.Tftriage("diagnose", full); !strings.Contains(opened.Stderr, "From night-shift: the import is left") {
		t.Errorf("the bundle does not introduce itself:\n%s", opened.Stderr)
	}
	own := &recovery{stack: c}
	own.d, _ = c.diagnose(full, "--collect")
	own.dir = own.d.Case
	own.followSteps()
	record := c.Tftriage("report", own.dir).Stdout
	for _, want := range []string{"RECOVERED", "| night-shift | stated that the job", "Verified the recovery"} {
		if !strings.Contains(record, want) {
			t.Errorf("the incident's record lacks %q:\n%s", want, record)
		}
	}
}
