package rules

import (
	"slices"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
)

// Why an object's owner is not shown, where nothing speaks against the run.
const (
	OwnerBusy       facts.Clue = "owner_busy"
	OwnerDeleting   facts.Clue = "owner_deleting"
	OwnerEventLate  facts.Clue = "owner_event_late"
	IdentityUnknown facts.Clue = "identity_unknown"
	NothingTiesIt   facts.Clue = "nothing_ties_it"
)

// unrecordedRules are about the objects that the plan creates and the state lacks.
var unrecordedRules = []*Rule{{
	ID: "owner_not_shown", Gate: model.GateOwnership, Runbook: "escalate",
	Doc:    "A matching name proves nothing. An import would let this stack change, and later destroy, an object that another team may own.",
	Object: ownerNotShown,
}, {
	ID: "host_left_failed", Need: Escalation, Remedy: Repair, Runbook: "failed-object",
	Doc: "An association is written to its host, such as a subnet. Deleting the Failed host would delete far more than the association.",
	Object: func(_ *facts.Run, o *facts.Object) []Finding {
		return holds((o.Is(facts.Orphan) || o.Is(facts.NotMade) && o.Touched()) && o.HostCondition() == model.RealityFailed)
	},
}, {
	ID: "orphan_differs", Need: Escalation, Remedy: ChooseValues, Runbook: "created-not-recorded",
	Doc: "After an import, the next plan would change the object to the approved values, or replace it.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		if !o.Is(facts.Orphan) || o.Condition() == model.RealityProvisioning || o.Condition() == model.RealityFailed || r.NameLost(o) {
			return nil
		}
		if mismatch := o.Remote.Get().Mismatch; mismatch != "" {
			return each(facts.Detail{Clue: OtherKind, Text: mismatch})
		}
		names := r.UnlikeApproved(o)
		if len(names) > 0 && o.FirstWrite() == nil && r.Recent() && !slices.ContainsFunc(names, func(path string) bool {
			return o.Type.OneCall && facts.TopAttribute(path) != "tags" || path == "location"
		}) {
			// The write's event will show whether a policy, or a later call that was never made, explains the difference.
			return []Finding{{Need: Wait, Remedy: LookAgain, Detail: facts.Detail{Clue: OtherValues, Names: names}}}
		}
		return when(len(names) > 0, facts.Detail{Clue: OtherValues, Names: names})
	},
}, {
	ID: "orphan_busy", Need: Wait, Remedy: LookAgain, Runbook: "wait",
	Doc: "The create may still end Failed. An import now would adopt an object that is half made.",
	Object: func(_ *facts.Run, o *facts.Object) []Finding {
		return holds(o.Is(facts.Orphan) && o.Condition() == model.RealityProvisioning)
	},
}, {
	ID: "create_may_still_land", Gate: model.GateEvidence, Runbook: "wait",
	Doc: "Azure can answer 404 while it works on a create. A rerun would then collide with the run's own object.",
	Object: func(_ *facts.Run, o *facts.Object) []Finding {
		switch {
		case o.Late == nil:
			return nil
		case o.Late.Clue.TimeWillTell():
			return []Finding{{Need: Wait, Remedy: LookAgain, Detail: *o.Late}}
		}
		return []Finding{{Need: Evidence, Remedy: LookAt, Detail: *o.Late}}
	},
}, {
	ID: "orphan_failed", Need: Delete, Remedy: DeleteFailed, Runbook: "failed-object",
	Doc:    "A Failed object blocks the next create. It imports without an error, and the plan then shows nothing wrong.",
	Object: func(_ *facts.Run, o *facts.Object) []Finding { return holds(o.FailedOrphan()) },
}, {
	ID: "orphan_name_lost", Need: Delete, Remedy: DeleteFailed, Runbook: "created-not-recorded",
	Doc:    "The object's name holds a random value that was never saved. A rerun makes a second object under another name, and leaves this one behind.",
	Object: func(r *facts.Run, o *facts.Object) []Finding { return holds(r.MustGo(o) && !o.FailedOrphan()) },
}, {
	ID: "created_not_recorded", Need: Import, Remedy: ImportIt, Runbook: "import",
	Doc: `A rerun fails with "already exists", or makes a second object where names need not be unique.`,
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		if !r.Importable(o) {
			return nil
		}
		return each(o.Owner.Get().For)
	},
}, {
	ID: "orphan_not_importable", Need: Step, Remedy: RemoveOrphan, Runbook: "created-not-recorded",
	Doc: "A password cannot be imported, and its value is lost. It stays valid until someone removes it.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		return when(r.SoundOrphan(o) && o.Target.Note != "" && o.ImportID() == "", facts.Detail{Text: o.Target.Note})
	},
}, {
	ID: "orphan_state_unknown", Need: Evidence, Remedy: LookAt, Gate: model.GateEvidence, Runbook: "missing-evidence",
	Doc: "tftriage does not know what Azure's word for the object's state means. The object may be busy or broken.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		return when(o.Is(facts.Orphan) && o.Remote.Get().How == facts.StateWordUnknown, r.Seen(o))
	},
}, {
	ID: "orphan_not_declared", Need: Escalation, Remedy: AskAuthor, Runbook: "wrong-context",
	Doc:    "The log may be another stack's, or the resource has been removed since. An import block for it would fail, or adopt it into the wrong state.",
	Object: func(r *facts.Run, o *facts.Object) []Finding { return holds(o.Is(facts.Orphan) && !r.Declares(o)) },
}, {
	ID: "import_resets_arguments", Need: Step, Remedy: IgnoreChanges, Runbook: "import",
	Doc: "An import cannot read back every argument, such as a password or the rules of a random value. The plan would then replace the object.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		if !r.Importable(o) {
			return nil
		}
		return named(r.ResetByImport(o))
	},
}, {
	ID: "import_id_unknown", Need: Evidence, Remedy: LookAt, Gate: model.GateEvidence, Runbook: "import",
	Doc: "An import block needs the provider's exact ID. A guessed one could adopt another object.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		return when(r.SoundOrphan(o) && o.Target.Note == "" && o.ImportID() == "", facts.Detail{Text: o.Target.Why})
	},
}, {
	ID: "create_may_exist", Need: Evidence, Remedy: LookAt, Gate: model.GateEvidence, Runbook: "missing-evidence",
	Doc: "The object may be in Azure with nothing managing it. Only a read can tell whether to import it or to create it.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		if !o.Is(facts.MayExist, facts.MayHaveStarted) {
			return nil
		}
		f := Finding{Detail: r.Seen(o)}
		if f.Clue == facts.SubscriptionGuessed {
			f.Remedy = NameSubscription
		}
		return []Finding{f}
	},
}, {
	ID: "create_may_exist_elsewhere", Need: Step, Remedy: LookAt, Gate: model.GateEvidence, Runbook: "missing-evidence",
	Doc:    "tftriage cannot read this provider's service. A rerun may collide with the object, or make a second one.",
	Object: stands(facts.MayExistUnseen),
}, {
	ID: "only_an_export_lacks_it", Need: Step, Remedy: LookAt, Gate: model.GateEvidence, Runbook: "missing-evidence",
	Doc: "The provider found the object. A saved listing that lacks it may have been filtered.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		return holds(o.Is(facts.NotMade) && o.Started() && o.LastAttempt().FoundExisting() && r.OnlyAnExportLacks(o) && r.About(o, model.NotThere) == nil)
	},
}, {
	ID: "leftover_blocks_create", Need: Step, Remedy: LookAt, Gate: model.GateEvidence, Runbook: "failed-object",
	Doc: "Azure keeps a virtual machine's OS disk when the machine is deleted. The next create fails on that disk's name.",
	Object: func(r *facts.Run, o *facts.Object) (found []Finding) {
		for _, id := range o.Target.Leftovers {
			left := o.Is(facts.NotMade) && len(r.Managers(id)) == 0 && r.Look(resid.Target{AzureID: id}).Condition.Exists()
			found = append(found, when(left, facts.Detail{Got: id})...)
		}
		return found
	},
}, {
	ID: "name_soft_deleted", Need: Step, Remedy: RecoverDeleted, Runbook: "soft-deletion",
	Doc:    "A soft-deleted object keeps its name, so the create fails, or silently recovers the old contents.",
	Object: func(r *facts.Run, o *facts.Object) []Finding { return holds(o.Is(facts.NameHeld) && !r.SteersClear(o)) },
}}

// How an orphan differs from what was approved.
const (
	OtherKind   facts.Clue = "other_kind"
	OtherValues facts.Clue = "other_values"
)

func ownerNotShown(r *facts.Run, o *facts.Object) []Finding {
	if !o.Is(facts.OwnerNotShown) || r.SteersClear(o) && len(o.Owner.Get().Against) > 0 {
		return nil
	}
	f := Finding{Need: Escalation, Remedy: AskOwner}
	switch owner := o.Owner.Get(); {
	case len(owner.Against) > 0:
		f.Detail = owner.Against[0]
	case r.MayStillRun(o.LatestWrite()) && o.LatestWrite().Removes():
		f.Need, f.Remedy, f.Clue = Wait, LookAgain, OwnerDeleting
	case o.Condition() == model.RealityProvisioning && o.OpenCreate() != nil:
		f.Need, f.Remedy, f.Clue = Wait, LookAgain, OwnerBusy
	case owner.Awaited && r.Recent():
		f.Need, f.Remedy, f.Clue = Wait, LookAgain, OwnerEventLate
	case !r.KnowsIdentity() && owner.Maker != "":
		f.Clue, f.Who = IdentityUnknown, owner.Maker
	default:
		f.Clue = NothingTiesIt
	}
	return []Finding{f}
}
