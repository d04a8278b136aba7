package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tftriage/internal/casefile"
)

func TestAFullBundleBecomesACaseOfTheColleaguesOwn(t *testing.T) {
	s := newSharer(t)
	key, recipient := s.key()
	full := s.path("full.age")
	s.run("bundle", canaryCase, "--full", "-r", recipient, "-o", full, "--by", "night-shift", "--note", "the lock is released")
	s.env = []string{keyFileVariable + "=" + key}
	s.refuses("read-only", "attest", full, "cause-fixed", "--reason", "raised", "--by", "day-shift")

	s.env = append(s.env, "XDG_STATE_HOME="+s.path("state"), "LOCALAPPDATA="+s.path("state"))
	if out := s.run("attest", full, "cause-fixed", "--reason", "quota raised", "--by", "day-shift"); !strings.Contains(out, "It holds secrets") {
		t.Errorf("nothing says that a case was made:\n%s", out)
	}
	if out := s.run("attest", full, "impact", "--reason", "it is down", "--by", "day-shift"); !strings.Contains(out, "quota raised") {
		t.Errorf("the second use of the bundle does not continue the case:\n%s", out)
	}
	states, _ := filepath.Glob(filepath.Join(s.path("state"), "*", "*", "*", "state.json"))
	if len(states) != 1 {
		t.Fatalf("the colleague's cases hold the states %v", states)
	}
	got, err := os.ReadFile(states[0])
	s.check(err)
	if want, _ := os.ReadFile(filepath.Join(canaryCase, "state.json")); !bytes.Equal(got, want) {
		t.Error("the new case's state is not the sender's")
	}
	if out := s.run("diagnose", full); !strings.Contains(out, "From night-shift: the lock is released") || !strings.Contains(out, "your own case") {
		t.Errorf("opening the bundle names neither its sender nor the case:\n%s", out)
	}
}

func TestAttestApprovesAPlanAndShowsTheDifference(t *testing.T) {
	s := newSharer(t)
	s.env = []string{"USER=on-call"}
	dir, plan := handMadeCase(t, t.TempDir()), s.path("plan.json")
	s.check(os.WriteFile(plan, []byte(`{"format_version": "1.2", "resource_changes": [{"address": "terraform_data.extra", "mode": "managed",
		"type": "terraform_data", "name": "extra", "change": {"actions": ["create"], "after": {}}}]}`), 0o600))
	s.refuses("no fresh plan", "attest", dir, "approve", "--reason", "x")
	s.refuses("cannot read the plan", "attest", dir, "approve", "--plan", filepath.Join(dir, "state.json"), "--reason", "x")
	s.refuses("only for a new approve", "attest", dir, "cause-fixed", "--plan", plan, "--reason", "x")
	s.refuses("is about one resource", "attest", dir, "accept-loss", "--reason", "x")
	s.refuses("no resource terraform_data.typo", "attest", dir, "script-ok", "terraform_data.typo", "--reason", "x")
	s.refuses("activity_log", "attest", dir, "no-source", "activity", "--reason", "x")
	s.run("attest", dir, "no-source", "Activity-Log", "--reason", "looked in the portal")

	out := s.run("attest", dir, "approve", "--plan", plan, "--reason", "the policy needs it")
	for _, want := range []string{"differs from the one that was approved for the run", "~ terraform_data.extra", "approve: the policy needs it", "no-source activity_log"} {
		if !strings.Contains(out, want) {
			t.Errorf("%q is missing from:\n%s", want, out)
		}
	}
	if c, err := casefile.Load(dir); err != nil || c.Amended == nil || len(c.Amended.Changes) != 1 {
		t.Errorf("the case does not keep the approved plan (%v)", err)
	}
}
