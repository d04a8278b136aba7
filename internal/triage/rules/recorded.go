package rules

import (
	"slices"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
)

// Why Azure lacks an object that the state has.
const (
	ProviderReadIt facts.Clue = "provider_read_it"
	DeletedBy      facts.Clue = "deleted_by"
	NoDeleteLogged facts.Clue = "no_delete_logged"
)

// recordedRules are about the objects that the state has, or had when the run began.
var recordedRules = []*Rule{{
	ID: "recorded_and_failed", Need: Escalation, Remedy: Repair, Runbook: "failed-object",
	Doc:    "The provider reads a Failed object without complaint. So a plan shows no change, and a rerun repairs nothing.",
	Object: func(r *facts.Run, o *facts.Object) []Finding { return holds(leftFailedByRun(r, o)) },
}, {
	ID: "state_claims_refused_update", Need: Escalation, Remedy: SetValues, Class: model.ClassDiverged, Runbook: "refused",
	Doc: "The provider stores an update's values even when Azure refuses them. If a refresh cannot read them, no plan sends them again.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		if r.About(o, model.ValuesSet) != nil {
			return nil
		}
		return named(claimedValues(o))
	},
}, {
	ID: "still_busy", Need: Wait, Remedy: LookAgain, Runbook: "wait",
	Doc: "A rerun would overlap the operation that Azure is still working on, and that operation may yet fail.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		return holds(o.Is(facts.StillDeleting) || busyWithRun(r, o))
	},
}, {
	ID: "recorded_not_present", Need: Evidence, Remedy: LookAt, Gate: model.GateEvidence, Runbook: "missing-evidence",
	Doc: "Someone deleted the object, or tftriage looked in the wrong place. A rerun would create it again, empty.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		if !o.Is(facts.Missing) || staysGone(r, o) || o.Amended != nil && o.Amended.Action == model.Create && (!o.Type.HoldsData || r.About(o, model.LossAccepted) != nil) {
			return nil
		}
		f := Finding{Detail: facts.Detail{Clue: NoDeleteLogged, Write: facts.LastWrite(o.Writes.Get(), (*facts.Write).Landed)}}
		if o.Refreshed && !o.RefreshFoundGone() {
			f.Clue = ProviderReadIt
		} else if f.Write != nil && f.Write.Verb == model.VerbDelete {
			f.Clue = DeletedBy
		}
		if o.Condition() == model.RealitySoftDeleted {
			f.Remedy = RecoverDeleted
		}
		return []Finding{f}
	},
}, {
	ID: "change_not_confirmed", Remedy: LookAt, Gate: model.GateEvidence, Runbook: "missing-evidence",
	Doc: "The object may be Failed or busy, and a plan shows neither.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		switch {
		case !o.Is(facts.Unconfirmed, facts.UnreadAndPending):
			return nil
		case o.Touched() && !o.Finished() && o.InARM():
			return []Finding{{Need: Evidence, Detail: r.Seen(o)}}
		}
		return []Finding{{Need: Step, Detail: r.Seen(o)}}
	},
}, {
	ID: "tainted_but_healthy", Need: Step, Remedy: Untaint, Runbook: "recorded-pipeline-failed",
	Doc:    "A rerun destroys a tainted object with everything in it, although the object works.",
	Object: func(r *facts.Run, o *facts.Object) []Finding { return holds(r.WorthKeeping(o)) },
}, {
	ID: "dependency_not_ready", Need: Step, Remedy: LookAt, Gate: model.GateEvidence, Runbook: "failed-object",
	Doc: "A write to a busy object, or below a Failed one, is refused.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		busy := o.Is(facts.Busy) && !busyWithRun(r, o) && (o.Action.Writes() || r.DependedOn(o))
		failed := o.Is(facts.LeftFailed) && !leftFailedByRun(r, o) && !o.Leaving() && !o.Tainted() && r.DependedOn(o)
		if busy {
			return []Finding{{Need: Wait, Remedy: LookAgain, Detail: facts.Detail{Text: o.Remote.Get().Word}}}
		}
		return when(failed, facts.Detail{Text: o.Remote.Get().Word})
	},
}, {
	ID: "destroyed_but_listed", Need: Step, Remedy: LookAt, Gate: model.GateEvidence, Runbook: "missing-evidence",
	Doc:    "The state has let go of an object that still exists, so nothing manages it.",
	Object: stands(facts.StillListed),
}, {
	ID: "cut_off_elsewhere", Need: Step, Remedy: LookAt, Gate: model.GateEvidence, Runbook: "missing-evidence",
	Doc:    "tftriage cannot read this provider's service. The operation may still be running, as a Helm upgrade can.",
	Object: stands(facts.CutOffUnseen),
}, {
	ID: "difference_hidden_from_plan", Need: Step, Remedy: LookAt, Gate: model.GateEvidence, Runbook: "rerun",
	Doc: "The object changed after the fresh plan was made, so that plan does not show what a rerun would do.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		if !o.Is(facts.Drifted) || o.FreshAction() != model.NoOp {
			return nil
		}
		names := r.UnlikeApproved(o)
		if !r.Collected() && !r.Ignores(o, "tags") {
			for _, tag := range o.AddedTags(o.Fresh.Get().Before) {
				names = append(names, tag.Path)
			}
		}
		return named(names)
	},
}}

// staysGone reports whether the rerun leaves a missing object alone, since it is no longer wanted or lies outside a -target.
func staysGone(r *facts.Run, o *facts.Object) bool {
	if r.Fresh == nil || o.FreshAction().Creates() || o.Action == model.Forget {
		return false
	}
	return o.RefreshFoundGone() && (o.Declared == model.Absent || r.Case.Mode().Destroy) || r.Fresh.Partial && o.Fresh.Get() == nil && !o.Action.Writes()
}

func leftFailedByRun(r *facts.Run, o *facts.Object) bool {
	// With only the checkout, any recent write may be the run's.
	mayBeRuns := r.Case.Log == nil && r.Approved == nil && o.LatestWrite() != nil
	return o.Is(facts.LeftFailed) && (o.Touched() || o.ReachedAzure() || mayBeRuns) && !o.Leaving() && (!o.TaintedByRun() || o.MayHoldData())
}

func busyWithRun(r *facts.Run, o *facts.Object) bool {
	return o.Is(facts.Busy) && (o.Touched() || r.Case.Log == nil && o.Action.Writes())
}

// claimedValues names what a refused update changed in the state, where Azure's answer does not show the new value.
func claimedValues(o *facts.Object) []string {
	approved := o.Approved.Get()
	if !o.Is(facts.Pending, facts.Drifted, facts.Converged) || o.Last(model.Update) == nil || o.Touched() || approved == nil || o.FreshAction() != model.NoOp {
		return nil
	}
	confirmed := map[string]bool{}
	for _, p := range o.Compare(approved.After) {
		name := facts.TopAttribute(p.Path)
		if was, seen := confirmed[name]; !seen || was {
			confirmed[name] = p.Equal
		}
	}
	return slices.DeleteFunc(approved.Before.Changed(approved.After), func(name string) bool {
		return confirmed[name] || approved.AfterUnknown.Get(name).Marked() || name == "timeouts"
	})
}
