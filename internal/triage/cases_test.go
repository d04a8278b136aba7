package triage_test

import (
	"slices"
	"strings"
	"testing"

	"tftriage/internal/model"
	"tftriage/internal/triage"
)

// constructed lists every table of constructed cases. The tests of the rules, of the docs and of the properties all read it.
var constructed = map[string]func() []verdictCase{
	"Rerun":                                      rerunCases,
	"Attribution":                                attributionCases,
	"Absence":                                    absenceCases,
	"Escalation":                                 escalationCases,
	"Rollback":                                   rollbackCases,
	"SourcesThatDisagreeOnOwnership":             sourcesThatDisagreeOnOwnership,
	"SourcesThatDisagreeOnAbsence":               sourcesThatDisagreeOnAbsence,
	"SourcesThatDisagreeWithTheFreshPlan":        sourcesThatDisagreeWithTheFreshPlan,
	"RunningWriteToAnObjectThatLooksHealthy":     runningWriteToAnObjectThatLooksHealthy,
	"AnEmptyListingAnswersOnlyForAnEmptyState":   anEmptyListingAnswersOnlyForAnEmptyState,
	"WithNoLogALoggedRefusalShowsAbsence":        withNoLogALoggedRefusalShowsAbsence,
	"TheCodeMustBeTheRuns":                       theCodeMustBeTheRuns,
	"APredecessorsWritesAreNotTheSuccessors":     aPredecessorsWritesAreNotTheSuccessors,
	"ADeleteWithNoAnswerMayStillRun":             aDeleteWithNoAnswerMayStillRun,
	"AFailedObjectAfterA400AwaitsItsEvent":       aFailedObjectAfterA400AwaitsItsEvent,
	"AStatementStandsInForALockThatCannotBeRead": aStatementStandsInForALockThatCannotBeRead,
	"Guards": guardCases, "Creates": createCases, "Updates": updateCases, "Deletes": deleteCases, "ApprovedWork": approvedWorkCases,
	"OtherAdvice": otherAdviceCases, "OthersWork": othersWorkCases, "LessEvidence": lessEvidenceCases, "NewApproval": newApprovalCases, "BeyondARM": beyondARMCases,
	"Drawn": drawnCases, "GeneratedName": generatedNameCases, "Setting": settingCases, "UnreadByImport": unreadByImportCases, "ChangedBeforeDelete": changedBeforeDeleteCases, "RemadeCreate": remadeCreateCases,
}

func TestConstructed(t *testing.T) {
	for name, cases := range constructed {
		t.Run(name, func(t *testing.T) { runCases(t, cases()) })
	}
}

const (
	rerun    = model.VerdictRerun
	imports  = model.VerdictImport
	rollback = model.VerdictRollback
	escalate = model.VerdictEscalate
	wait     = model.VerdictWait
)

var done = []model.EventStatus{model.EventAccepted, model.EventSucceeded}

// verdictCase expects a verdict, one row's class, and steps of some kinds in their order.
type verdictCase struct {
	name    string
	c       builder
	verdict model.Verdict
	safe    bool
	row     thing
	class   model.Class
	steps   []model.StepKind
}

func runCases(t *testing.T, cases []verdictCase) {
	t.Helper()
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) {
			d := triage.Analyse(tc.c.Case)
			if d.Verdict != tc.verdict || d.SafeToRerun != tc.safe {
				t.Errorf("verdict %s, safe %v; want %s, %v\n%s\n%q\n%+v", d.Verdict, d.SafeToRerun, tc.verdict, tc.safe, d.Headline, d.Reasons, d.Gates)
			}
			if row := rowOf(t, d, tc.row); row.Class != tc.class {
				t.Errorf("%s is %s, want %s: %q", row.Address, row.Class, tc.class, row.Evidence)
			}
			rest := tc.steps
			for _, step := range d.Steps {
				if len(rest) > 0 && step.Kind == rest[0] {
					rest = rest[1:]
				}
			}
			if len(rest) > 0 {
				t.Errorf("no step %s in its place among %+v", rest[0], d.Steps)
			}
			checkInvariants(t, d)
			checkGolden(t, d)
		})
	}
}

func rowOf(t *testing.T, d *model.Diagnosis, of thing) model.Row {
	t.Helper()
	i := slices.IndexFunc(d.Rows, func(r model.Row) bool { return r.Slot == of.slot() })
	if i < 0 {
		t.Fatalf("no row for %s", of.address)
	}
	return d.Rows[i]
}

type failer interface {
	Helper()
	Errorf(format string, args ...any)
}

// checkInvariants holds what is true of every diagnosis.
func checkInvariants(t failer, d *model.Diagnosis) {
	t.Helper()
	if importsNow := slices.ContainsFunc(d.Steps, func(s model.Step) bool { return s.Kind == model.StepImport }); len(d.Imports) > 0 && !importsNow && d.Verdict != imports {
		t.Errorf("verdict %s with %d imports", d.Verdict, len(d.Imports))
	}
	if (strings.HasPrefix(d.Headline, "SAFE") || strings.HasPrefix(d.Headline, "NOTHING LEFT")) != d.SafeToRerun {
		t.Errorf("headline %q, safe %v", d.Headline, d.SafeToRerun)
	}
	if d.SafeToRerun && !d.Proof.Complete || !d.SafeToRerun && !slices.ContainsFunc(d.Findings, func(f model.Finding) bool { return f.Need != "notice" }) {
		t.Errorf("safe %v, with the proof complete %v and the findings %+v", d.SafeToRerun, d.Proof.Complete, d.Findings)
	}
	for _, f := range d.Findings {
		if f.Reason == "" {
			t.Errorf("the finding %+v has no sentence", f)
		}
	}
	for _, o := range d.Proof.Obligations {
		if o.Evidence == "" {
			t.Errorf("the obligation %+v has no sentence", o)
		}
	}
	for _, g := range d.Gates {
		if d.SafeToRerun && g.Status != model.Pass || len(g.Evidence) == 0 {
			t.Errorf("safe %v with gate %+v", d.SafeToRerun, g)
		}
	}
	checkSteps(t, d)
}

func checkSteps(t failer, d *model.Diagnosis) {
	t.Helper()
	seen := map[model.StepKind]bool{}
	for _, step := range d.Steps {
		switch step.Kind {
		case model.StepApply, model.StepImport, model.StepRefresh, model.StepDelete:
			if d.Verdict == escalate || d.Verdict == wait {
				t.Errorf("verdict %s has the step %+v", d.Verdict, step)
			}
		case model.StepPushState, model.StepMoveState, model.StepRemoveState:
			if !seen[model.StepBackup] || !seen[model.StepReview] {
				t.Errorf("%s comes without a backup and a reviewer", step.Kind)
			}
		default:
		}
		if seen[step.Kind] = true; step.Text == "" || step.Runbook == "" {
			t.Errorf("step without text or runbook: %+v", step)
		}
	}
	if len(d.Steps) == 0 || len(d.Reasons) == 0 {
		t.Errorf("%d steps and %d reasons", len(d.Steps), len(d.Reasons))
	}
}

func steps(kinds ...model.StepKind) []model.StepKind { return kinds }
