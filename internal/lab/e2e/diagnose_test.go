//go:build e2e

package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/scenario"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

// Every named incident is played with real Terraform, and diagnosed from no more than the
// folder, the log and the saved plan. Then it is diagnosed from the log alone, and from only the checkout.
func TestDiagnoseLive(t *testing.T) {
	t.Parallel()
	exits := map[model.Verdict]int{
		model.VerdictRerun: 10, model.VerdictImport: 11, model.VerdictRollback: 12, model.VerdictEscalate: 13, model.VerdictWait: 14,
	}
	for _, sc := range scenario.All() {
		t.Run(sc.Name, func(t *testing.T) {
			t.Parallel()
			s := layOut(t, newLab(t), sc.Spec())
			incident, err := sc.Play(s.Stack)
			must(t, err)
			imports, err := incident.WantedImports()
			must(t, err)
			s.Lab.SetConditions(standin.Conditions{PageSize: 5})

			d, exit := s.diagnoseReadOnly()

			wantExit := exits[sc.Verdict]
			if sc.Safe {
				wantExit = 0
			}
			if d.Verdict != sc.Verdict || d.SafeToRerun != sc.Safe || exit != wantExit {
				t.Errorf("%s, safe %v, exit %d; want %s, %v, %d\n%s\n%v\n%+v",
					d.Verdict, d.SafeToRerun, exit, sc.Verdict, sc.Safe, wantExit, d.Headline, d.Reasons, d.Gates)
			}
			byAddress := cmpopts.SortSlices(func(a, b model.Import) bool { return a.To < b.To })
			if diff := cmp.Diff(imports, d.Imports, byAddress, cmpopts.IgnoreFields(model.Import{}, "Evidence"), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("imports (-want +got):\n%s", diff)
			}
			if sc.BreakPoint != "" && !slices.ContainsFunc(d.Rows, func(r model.Row) bool { return r.BreakPoint == sc.BreakPoint }) {
				t.Errorf("no row broke at %s: %+v", sc.BreakPoint, d.Rows)
			}
			s.diagnoseKnowingLess(sc, d)
		})
	}
}

// diagnoseReadOnly diagnoses the last apply, and checks that this read Azure and changed nothing.
func (s *stack) diagnoseReadOnly(args ...string) (d *model.Diagnosis, exit int) {
	s.t.Helper()
	s.readOnly(func() {
		d, exit = s.diagnose(append([]string{"--log", rig.LogFile, "--plan", rig.PlanFile}, args...)...)
	})
	if len(s.Lab.Requests(standin.Responder)) == 0 {
		s.t.Error("the stand-in saw no request of tftriage's")
	}
	return d, exit
}

// Terraform's own "state pull" and "plan" would create this workspace's blob.
func TestDiagnoseCreatesNoStateForAnUnknownWorkspace(t *testing.T) {
	t.Parallel()
	s := newStack(t, mainTF(labNetwork))
	s.group("rg-lab")
	s.failApply(standin.Fault{Kind: standin.FailPoll})
	s.Lab.Lift()
	s.Env = append(s.Env, "TF_WORKSPACE=typo")

	if d, _ := s.diagnoseReadOnly(); d.Verdict != model.VerdictEscalate {
		t.Errorf("%s, want escalate: %s", d.Verdict, d.Headline)
	}
}

func TestWaitTurnsToImportOnceAzureHasFinished(t *testing.T) {
	t.Parallel()
	s := newStack(t, mainTF(labNetwork))
	s.group("rg-lab")
	s.failApply(standin.Fault{Kind: standin.Abandon})
	s.Lab.Lift()
	s.Lab.SetConditions(standin.Conditions{LogLag: 10 * time.Minute, GraphLag: time.Minute})

	first, _ := s.diagnoseReadOnly()
	if first.Verdict != model.VerdictWait {
		t.Fatalf("%s, want wait: %s", first.Verdict, first.Headline)
	}
	s.Lab.Finish()
	// With an empty state and no event yet, only the responder can say which subscription the run used.
	if d, _ := s.diagnose(first.Case, "--collect", "--subscription", standin.Subscription); d.Verdict != model.VerdictImport || len(d.Imports) != 1 {
		t.Errorf("%s with imports %v, want one import: %s", d.Verdict, d.Imports, d.Headline)
	}
}
