package freeze

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/ci"
	"tftriage/internal/model"
	"tftriage/internal/terraform/gitinfo"
)

func TestWarnings(t *testing.T) {
	clean := func() *situation {
		stamp := model.Stamp{Lineage: "l", Serial: 3}
		return &situation{
			job: ci.Job{Kind: ci.GitHub}, here: model.Checkout{Commit: "abc", Workspace: "prod", TerraformVersion: "1.9.8"},
			hasPlan: true, plan: &model.Plan{TerraformVersion: "1.9.8", Saved: &model.SavedPlan{Stamp: stamp, Workspace: "prod"}},
			state: &model.State{Stamp: stamp, TerraformVersion: "1.5.7"},
		}
	}
	if w := clean().warnings(); len(w) > 0 {
		t.Fatalf("a clean run has warnings: %q", w)
	}
	autoApproved := clean()
	autoApproved.hasPlan, autoApproved.plan = false, nil
	if w := autoApproved.warnings(); len(w) > 0 {
		t.Fatalf("a run without a saved plan has warnings: %q", w)
	}
	for want, spoil := range map[string]func(*situation){
		"on a workstation":            func(s *situation) { s.job.Kind, s.upstream.Name = ci.None, "origin/main" },
		"dirty: main.tf":              func(s *situation) { s.here.Dirty = []string{"main.tf"} },
		"2 ahead of origin/main":      func(s *situation) { s.upstream = gitinfo.Upstream{Name: "origin/main", Ahead: 2} },
		"1 behind origin/main":        func(s *situation) { s.upstream = gitinfo.Upstream{Name: "origin/main", Behind: 1} },
		"plan was made by 1.10.0":     func(s *situation) { s.plan.TerraformVersion = "1.10.0" },
		"written by 1.10.0":           func(s *situation) { s.state.TerraformVersion = "1.10.0" },
		"the state is at 4":           func(s *situation) { s.state.Serial = 4 },
		"on another state":            func(s *situation) { s.state.Lineage = "other" },
		"for workspace prod":          func(s *situation) { s.here.Workspace = "test" },
		"configuration has":           func(s *situation) { s.planOfOtherCode = true },
		"could not be read":           func(s *situation) { s.state = nil },
		"JSON or encrypted":           func(s *situation) { s.plan.Saved = nil },
		"not checked for uncommitted": func(s *situation) { s.gitErr, s.here.Commit = gitinfo.ErrOtherOwner, "" },
		"locked":                      func(s *situation) { s.locked = true },
	} {
		s := clean()
		spoil(s)
		if w := s.warnings(); len(w) != 1 || !strings.Contains(w[0], want) {
			t.Errorf("want one warning with %q, got %q", want, w)
		}
	}
}

func TestLocateGoesByThePlansHash(t *testing.T) {
	env, dir, now := []string{"HOME=" + t.TempDir()}, t.TempDir(), time.Date(2026, 3, 1, 3, 0, 0, 0, time.UTC)
	plan := filepath.Join(dir, "tfplan")
	freeze := func(content, commit string, ago time.Duration) string {
		if err := os.WriteFile(plan, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		hash, _ := hashFile(plan)
		path, err := Save(model.Context{Commit: commit, PlanArtifact: "tfplan", PlanHash: hash, FrozenAt: now.Add(-ago)}, "", env, dir)
		if err != nil {
			t.Fatal(err)
		}
		return path
	}
	expired := freeze("0", "abc", 40*24*time.Hour)
	freeze("1", "abc", 48*time.Hour)
	freeze("2", "other", 2*time.Hour)
	want := []string{freeze("3", "abc", time.Hour), freeze("4", "abc", 0)}
	if got := Locate(t.Context(), env, dir, "", now); !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
	if _, err := os.Stat(expired); err == nil {
		t.Error("an expired context was kept")
	}
	if _, err := Save(model.Context{}, want[0], env, dir); err == nil {
		t.Error("a context was overwritten")
	}
	if err := os.WriteFile(plan, []byte("never frozen"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := Locate(t.Context(), env, dir, plan, now); got != nil {
		t.Errorf("another plan's contexts were found: %q", got)
	}
}

func TestLocateTakesAContextWithoutAPlanForADay(t *testing.T) {
	env, dir, now := []string{"HOME=" + t.TempDir()}, t.TempDir(), time.Date(2026, 3, 1, 3, 0, 0, 0, time.UTC)
	path, err := Save(model.Context{FrozenAt: now}, "", env, dir)
	if err != nil {
		t.Fatal(err)
	}
	for later, want := range map[time.Duration][]string{time.Hour: {path}, 25 * time.Hour: nil} {
		if got := Locate(t.Context(), env, dir, "", now.Add(later)); !slices.Equal(got, want) {
			t.Errorf("after %s: found %q, want %q", later, got, want)
		}
	}
}
