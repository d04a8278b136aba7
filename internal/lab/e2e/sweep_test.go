//go:build e2e

package e2e

import (
	"slices"
	"testing"

	"tftriage/internal/lab/sweep"
)

func TestSweep(t *testing.T) {
	t.Parallel()
	tool(t, "terraform")
	dir := t.TempDir()

	results, err := sweep.Run(t.Context(), sweep.Options{Dir: dir, Product: product(t), Seed: 1, Limit: 24, Jobs: 12})
	must(t, err)
	t.Log("\n" + sweep.Report(results))
	if score := sweep.Score(results); !score.MeetsTargets() || score.Incidents < 20 {
		t.Errorf("%d false safes in %d incidents, and %d of %d recovered", score.FalseSafe, score.Incidents, score.Recovered, score.Recoverable)
	}
	if !slices.ContainsFunc(results, func(r sweep.Result) bool { return r.Retry != nil && len(r.Retry.Harms) > 0 }) {
		t.Error("a blind retry harmed nothing, so these incidents prove nothing")
	}

	t.Run("a second writer gets in while moves are not in the state yet", func(t *testing.T) {
		const name = "update_put-snet-api_state-unsaved_second-writer"
		results, err := sweep.Run(t.Context(), sweep.Options{
			Dir: dir, Product: product(t), Seed: 1, SkipBaselines: true,
			Choose: func(in sweep.Incident, _ *sweep.Result) bool { return in.Name == name },
		})
		must(t, err)
		results = slices.DeleteFunc(results, func(r sweep.Result) bool { return r.Name != name })
		if len(results) != 1 || results[0].Miss() || !slices.Equal(results[0].Verdicts, []string{"escalate"}) {
			t.Errorf("want one escalation, got %v", results)
		}
	})

	t.Run("it fails when the ownership gate is broken", func(t *testing.T) {
		broken, err := sweep.BuildWithBrokenGate(t.TempDir())
		must(t, err)
		results, err := sweep.Run(t.Context(), sweep.Options{
			Dir: dir, Product: broken, Seed: 1, Jobs: 12, SkipBaselines: true,
			Choose: func(in sweep.Incident, _ *sweep.Result) bool {
				return in.Stack == "update" && in.Crossing == sweep.ForeignOwner
			},
		})
		must(t, err)
		if score := sweep.Score(results); score.Harms[sweep.Seized] == 0 || score.MeetsTargets() {
			t.Errorf("the sweep saw no seized object:\n%s", sweep.Report(results))
		}
	})
}
