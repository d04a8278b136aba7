package rules

import (
	"regexp"
	"strings"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
)

// What shows that an apply did not come from a pipeline and a merged commit.
const (
	LockFromWorkstation facts.Clue = "lock_from_workstation"
	RanAsPerson         facts.Clue = "ran_as_person"
	UncommittedChanges  facts.Clue = "uncommitted_changes"
	CommitNotMerged     facts.Clue = "commit_not_merged"
)

// noticeRules give what the reader must know, whatever the verdict is.
var noticeRules = []*Rule{{
	ID: "data_destroyed", Need: Notice, Runbook: "data-loss",
	Doc:    "No Terraform step brings the data back, and the backups are expiring.",
	Object: func(_ *facts.Run, o *facts.Object) []Finding { return holds(o.DataLost()) },
}, {
	ID: "replace_half_done", Need: Notice, Runbook: "rerun",
	Doc: "Whatever uses the object is broken until the rerun has made the new one.",
	Object: func(_ *facts.Run, o *facts.Object) []Finding {
		return holds(o.Action == model.Replace && o.Address.InAzure() && o.Condition() == model.RealityAbsent && !o.DataLost() && !o.Is(facts.InWrongState))
	},
}, {
	ID: "value_lost", Need: Notice, Runbook: "created-not-recorded",
	Doc:    "The rerun draws another value. Whatever was built from the lost one, such as a server's password, is changed to match.",
	Object: stands(facts.ValueLost),
}, {
	ID: "namesake_exists", Need: Notice, Runbook: "created-not-recorded",
	Doc: "Entra ID allows two objects of one name, so the create succeeds. If the older one is from an earlier attempt, the stack then has two.",
	Object: func(_ *facts.Run, o *facts.Object) []Finding {
		return holds(o.Is(facts.NotMade) && len(o.Twins) > 0 && o.Target.Note == "")
	},
}, {
	ID: "recorded_object_remade", Need: Notice, Runbook: "created-not-recorded",
	Doc: "No plan shows it, since the ID is the same. But this stack now manages that person's object, and what the run's object held is gone.",
	Object: func(r *facts.Run, o *facts.Object) []Finding {
		if !o.InState() || !o.Action.Creates() || o.Is(facts.InWrongState) || !r.ChangedHands(o) {
			return nil
		}
		return holds(r.RemadeByOther(o.Target.AzureID, r.Start) != nil)
	},
}, {
	ID: "stopped_on_purpose", Need: Notice, Runbook: "rollback",
	Doc: "Someone stopped the service on purpose. A revert would not start it.",
	Run: func(r *facts.Run) []Finding { return each(r.Explained...) },
}, {
	ID: "break_glass", Need: Notice, Runbook: "escalate",
	Doc: "Someone started the run in spite of warnings, and the change record must say so.",
	Run: func(r *facts.Run) []Finding {
		return when(r.Case.Context.BreakGlass != "", facts.Detail{Text: r.Case.Context.BreakGlass})
	},
}, {
	ID: "warned_before_apply", Need: Notice, Runbook: "wrong-context",
	Doc: "`freeze` saw something irregular before the apply, which may explain the failure.",
	Run: func(r *facts.Run) (found []Finding) {
		for _, warning := range r.Case.Context.Warnings {
			found = append(found, Finding{Detail: facts.Detail{Text: warning}})
		}
		return found
	},
}, {
	ID: "ran_from_workstation", Need: Notice, Runbook: "wrong-context",
	Doc: "The repository may not hold the code that ran, so a pipeline's rerun would apply something else.",
	Run: workstationSigns,
}, {
	ID: "version_skew", Need: Notice, Runbook: "wrong-context",
	Doc: "A newer Terraform can write a state that the pipeline's version then misreads.",
	Run: func(r *facts.Run) []Finding {
		ran, here := strings.TrimPrefix(r.Version(), "v"), r.Checkout().TerraformVersion
		return when(differ(ran, here), facts.Detail{Want: ran, Got: here})
	},
}}

// personalMachine matches the user@host of a lock that was taken on someone's own computer.
var personalMachine = regexp.MustCompile(`(?i)@.*(macbook|imac|mbp|laptop|desktop|workstation|thinkpad|surface|-pc$|\.(local|home|lan)$)|^(azuread|[^\\@]+)\\[^@$]+@`)

func workstationSigns(r *facts.Run) []Finding {
	var found []Finding
	if r.Lock == facts.LockOfRun && personalMachine.MatchString(r.Case.Lock.Who) {
		found = each(facts.Detail{Clue: LockFromWorkstation, Who: r.Case.Lock.Who})
	}
	ranAs := r.Case.Context.Identity
	if w := facts.LastWrite(r.AllWrites(), func(w *facts.Write) bool { return w.ByRun && facts.IsPerson(w.Caller) }); w != nil {
		ranAs = w.Caller
	}
	here := r.Checkout()
	found = append(found, when(facts.IsPerson(ranAs), facts.Detail{Clue: RanAsPerson, Who: ranAs})...)
	found = append(found, when(uncommittedCodeMayHaveRun(r), facts.Detail{Clue: UncommittedChanges, Names: here.Dirty})...)
	return append(found, when(here.Unmerged && checkoutMayHaveRun(r), facts.Detail{Clue: CommitNotMerged})...)
}

// checkoutMayHaveRun is false where the evidence shows that the checkout holds a later fix, and not the code that ran.
func checkoutMayHaveRun(r *facts.Run) bool {
	run := r.Case.Context
	if run.Commit != "" {
		return facts.SamePrefix(run.Commit, r.Checkout().Commit)
	}
	return run.PipelineRun == "" && run.RunURL == "" && r.Amended == nil && len(changedSincePlan(r)) == 0
}

// uncommittedCodeMayHaveRun is false where the run names its commit, or its saved plan was made from the commit alone.
// The previous commit is the one checked out only if the collection took the uncommitted files for the run's code.
func uncommittedCodeMayHaveRun(r *facts.Run) bool {
	here := r.Checkout()
	return len(here.Dirty) > 0 && r.Case.Context.Commit == "" && checkoutMayHaveRun(r) && (!r.HasSavedPlan() || here.PreviousCommit == here.Commit)
}
