package rules

import (
	"cmp"
	"slices"
	"strings"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
)

// How the state changed where the run cannot have changed it.
const (
	AddedToState      facts.Clue = "added_to_state"
	RemovedFromState  facts.Clue = "removed_from_state"
	ChangedInState    facts.Clue = "changed_in_state"
	RecordedUnstarted facts.Clue = "recorded_without_attempt"
)

var writerRules = []*Rule{{
	ID: "lock_held_by_other", Need: Escalation, Remedy: AskLockHolder, Gate: model.GateWriter, Runbook: "stale-lock",
	Doc: "Another run may be writing the state now. Releasing its lock would let two applies write at once.",
	Run: func(r *facts.Run) []Finding {
		return when(r.Lock == facts.LockOfOther, facts.Detail{Lock: r.Case.Lock})
	},
}, {
	ID: "state_moved", Need: Escalation, Remedy: AskWriter, Gate: model.GateWriter, Runbook: "escalate",
	Doc: "Someone wrote the state while the evidence was read, so the evidence is out of date already.",
	Run: func(r *facts.Run) []Finding {
		state, end := r.Case.State, cmp.Or(r.Case.Collection, &model.Collection{}).StateAtEnd
		if state == nil || end == nil || len(r.WrongState) > 0 {
			return nil
		}
		return when(*end != state.Stamp, facts.Serials("", state.Stamp, *end))
	},
}, {
	ID: "older_state_put_back", Need: Escalation, Remedy: AskWriter, Gate: model.GateWriter, Runbook: "state-surgery",
	Doc: "An older state has lost the record of everything that was applied after it.",
	Run: func(r *facts.Run) []Finding {
		want, _ := r.Expected()
		state := cmp.Or(r.Case.State, &model.State{})
		return when(len(r.WrongState) == 0 && want.Lineage != "" && want.Lineage == state.Lineage && state.Serial < want.Serial, facts.Serials("", want, state.Stamp))
	},
}, {
	ID: "state_changed_by_other", Need: Escalation, Remedy: AskWriter, Gate: model.GateWriter, Runbook: "escalate",
	Doc: "Someone else has applied to this state. A rerun of the older code could undo their change.",
	Run: unplannedChanges,
}, {
	ID: "state_not_saved", Need: Escalation, Remedy: PushState, Runbook: "errored-tfstate",
	Doc: "errored.tfstate is the only record of the run's work. An apply before it is pushed forks the state.",
	Run: func(r *facts.Run) []Finding { return holds(r.Unsaved()) },
}, {
	ID: "errored_state_has_replaced_object", Need: Escalation, Remedy: Forget, Runbook: "errored-tfstate",
	Doc: "Someone deleted the run's object and made their own under its name. Once errored.tfstate is pushed, this stack manages theirs.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		if !o.Is(facts.OwnerNotShown) || o.InState() || !r.Unsaved() || !r.InErrored(o) {
			return nil
		}
		newer := slices.ContainsFunc(o.Owner.Get().Against, func(d facts.Detail) bool { return d.Clue == facts.CreatedAfterRun })
		return holds(newer || r.MadeByStranger(o) || r.ChangedHands(o))
	},
}, {
	ID: "errored_state_missing", Need: Escalation, Remedy: RescueState, Runbook: "errored-tfstate",
	Doc: "The run's work is recorded only in a file on the runner, which is lost when the runner is recycled.",
	Run: func(r *facts.Run) []Finding {
		unrecordedWork := func(o *facts.Object) bool {
			class := ClassOf(o, nil)
			return o.Touched() && class != model.ClassConverged && class != model.ClassPending
		}
		return holds(r.RunFailure(model.CauseStateNotSaved) != nil && r.Errored() == nil && r.Statement(model.CauseFixed, "") == nil &&
			(!r.HasState() || slices.ContainsFunc(r.Objects, unrecordedWork)))
	},
}, {
	ID: "lock_left_behind", Need: Step, Remedy: Unlock, Runbook: "stale-lock",
	Doc: "The lock of a killed job never expires, and every later plan fails on it.",
	Run: func(r *facts.Run) []Finding {
		return when(r.Lock == facts.LockOfRun || r.Lock == facts.LockOfUnknown || r.Lock == facts.LockOfDeadJob, facts.Detail{Lock: r.Case.Lock})
	},
}}

// start is what the state held when the run began.
type start struct {
	*facts.Run
	stored map[model.Slot]*model.Object
	// drift is what the approved plan's refresh found changed.
	drift map[model.Slot]*model.Change
	// doomed holds the IDs of the objects that the approved plan destroys.
	doomed map[string]bool
}

// unplannedChanges finds where the state changed and the run cannot have changed it.
func unplannedChanges(r *facts.Run) (found []Finding) {
	if !r.HasState() || len(r.WrongState) > 0 {
		return nil
	}
	if r.Case.Plan == nil {
		for _, o := range r.Where(func(o *facts.Object) bool { return recordedThoughRefused(r, o) }) {
			found = append(found, Finding{Object: o, Detail: facts.Detail{Clue: RecordedUnstarted}})
		}
		return found
	}
	if want, _ := r.Expected(); want.Lineage != "" && want.Lineage == r.Case.State.Lineage &&
		(r.Case.State.Serial < want.Serial || r.Case.State.Serial == want.Serial && r.Case.StateAtStart == nil) {
		return nil
	}
	atStart := cmp.Or(r.Case.StateAtStart, &model.State{}).Objects
	s := start{r, make(map[model.Slot]*model.Object, len(atStart)), map[model.Slot]*model.Change{}, map[string]bool{}}
	for i, o := range atStart {
		s.stored[o.Slot] = &atStart[i]
	}
	for i, ch := range r.Case.Plan.Drift {
		s.drift[ch.Slot] = &r.Case.Plan.Drift[i]
	}
	for _, o := range r.Objects {
		if approved := o.Approved.Get(); approved != nil && o.Action.Destroys() {
			s.doomed[strings.ToLower(approved.Before.Get("id").Text())] = true
		}
	}
	for _, o := range r.Objects {
		if d := s.unplannedChange(o); d.Found() && o.Amended == nil {
			found = append(found, Finding{Object: o, Detail: d})
		}
	}
	return found
}

// recordedThoughRefused reports whether the state has an object whose create the log shows to have written nothing.
func recordedThoughRefused(r *facts.Run, o *facts.Object) bool {
	return o.Action == model.Create && o.Started() && !o.Touched() && o.InState() && !o.Tainted() && o.Condition().Exists() &&
		r.LogEnded() && len(r.Case.Earlier) == 0 && r.About(o, model.Ours) == nil && !r.Pushed(o)
}

func (s start) unplannedChange(o *facts.Object) facts.Detail {
	was := s.stored[model.Slot{Address: cmp.Or(o.MovedFrom, o.Address), Deposed: o.Deposed}]
	drift := cmp.Or(s.drift[o.Slot], &model.Change{})
	switch approved := o.Approved.Get(); {
	case approved == nil:
		known := was != nil || drift.Action == model.Delete || s.Case.Plan.Partial && s.Case.StateAtStart == nil
		movedAside := o.StateID() != "" && s.doomed[strings.ToLower(o.StateID())]
		if o.InState() && o.Deposed == "" && !known && !movedAside {
			return facts.Detail{Clue: AddedToState}
		}
	case approved.ImportID != "" || o.Action == model.Forget:
	case !o.InState():
		if !o.Action.Creates() && o.Action != model.Delete {
			return facts.Detail{Clue: RemovedFromState}
		}
	case o.Action == model.NoOp:
		return changedAttributes(o, cmp.Or(was, &model.Object{}).Attrs, drift.Before)
	case o.Action == model.Create && drift.Action != model.Delete && s.LogEnded() && len(s.Case.Earlier) == 0 && !s.Pushed(o) &&
		!o.Touched() && (o.Started() || len(s.Case.Log.Failures) > 0):
		return facts.Detail{Clue: RecordedUnstarted}
	}
	return facts.Detail{}
}

// changedAttributes compares the state with what the approved plan found. A run that saved
// nothing leaves the values from before the plan's refresh, so those count as unchanged too.
func changedAttributes(o *facts.Object, stored, beforeRefresh model.Value) facts.Detail {
	now := o.Recorded.Get().Attrs
	if stored != "" && stored.Same(now) {
		return facts.Detail{}
	}
	names := slices.DeleteFunc(o.Changed(o.Approved.Get().Before, now), func(name string) bool {
		return stored != "" && stored.Get(name).Same(now.Get(name)) || beforeRefresh != "" && beforeRefresh.Get(name).Same(now.Get(name))
	})
	if len(names) == 0 {
		return facts.Detail{}
	}
	return facts.Detail{Clue: ChangedInState, Names: names}
}
