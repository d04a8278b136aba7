package triage_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/model"
	"tftriage/internal/triage"
)

// lockUnread makes the case one that collect wrote at a time, from a backend whose lock it cannot read.
func (b builder) lockUnread(at time.Time) builder {
	b.Lock = nil
	b.Collection = &model.Collection{StartedAt: at, FinishedAt: at.Add(time.Minute), StateAtEnd: &b.State.Stamp}
	return b
}

func aStatementStandsInForALockThatCannotBeRead() []verdictCase {
	stated := failed.Add(time.Hour)
	vouched := func(collected time.Time) builder { return conflict().lockUnread(collected).states(model.Unlocked, "") }
	withdrawn := func(b builder) { b.states(model.Unlocked, "").Statements[1].Withdraws = true }
	return []verdictCase{
		{"with no statement", conflict().lockUnread(stated), rerun, false, vnet, model.ClassPending,
			steps(model.StepConfirmFree, model.StepDiagnose, model.StepApply, model.StepConfirmFree, model.StepVerify)},
		{"after the collection", vouched(stated.Add(-time.Minute)), rerun, true, vnet, model.ClassPending,
			steps(model.StepApply, model.StepConfirmFree, model.StepVerify)},
		{"shortly before it", vouched(stated.Add(10 * time.Minute)), rerun, true, vnet, model.ClassPending, nil},
		{"with the state given as a file", vouched(stated).edit(func(b builder) { b.Collection.StateAtEnd = nil }), rerun, true, vnet, model.ClassPending, nil},
		{"long before it", vouched(stated.Add(16 * time.Minute)), rerun, false, vnet, model.ClassPending, steps(model.StepConfirmFree)},
		{"withdrawn", vouched(stated).edit(withdrawn), rerun, false, vnet, model.ClassPending, steps(model.StepConfirmFree)},
		{"against a lock that was read", vouched(stated).edit(func(b builder) {
			b.Lock = &model.Lock{Held: true, ID: "lock-2", Created: stated}
		}), escalate, false, vnet, model.ClassPending, nil},
		{"against a serial that moved", vouched(stated).edit(func(b builder) {
			b.Collection.StateAtEnd = &model.Stamp{Lineage: lineage, Serial: 6}
		}), escalate, false, vnet, model.ClassPending, nil},
	}
}

func TestVerifyTakesOnlyAStatementMadeAfterTheRecovery(t *testing.T) {
	stated := failed.Add(time.Hour)
	for name, test := range map[string]struct {
		checked, verified time.Duration
		want              bool
	}{
		"after the check":        {-time.Minute, time.Minute, true},
		"before the check":       {time.Minute, 2 * time.Minute, false},
		"long before the verify": {-time.Minute, time.Hour, false},
	} {
		before := conflict().states(model.Unlocked, "")
		before.Checks = []model.Check{{Passed: true, At: stated.Add(test.checked)}}
		v := triage.Verify(before.Case, recovered(nsg, vnet).lockUnread(stated.Add(test.verified)).Case)
		if v.Passed != test.want {
			t.Errorf("%s: %s", name, v.Headline)
		}
	}
}

func TestAPostgresLockIsReleasedByEndingItsSession(t *testing.T) {
	for id, want := range map[string]string{"4711": "AND pid = 4711", `1"; DROP TABLE states; --`: ""} {
		c := conflict().killed()
		c.Plan.Saved.Backend.Type, c.Lock.ID = "pg", id
		all := triage.Analyse(c.Case).Steps
		i := slices.IndexFunc(all, func(s model.Step) bool { return s.Kind == model.StepUnlock })
		if i < 0 || !strings.Contains(all[i].Command, want) || (want == "") != (all[i].Command == "") {
			t.Errorf("lock %q: %+v", id, all)
		}
	}
}
