package sweep

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"tftriage/internal/lab/oncall"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
	do "tftriage/internal/triage/recovery"
)

// followAdvice has an engineer follow the printed steps. The engineer can fix a cause and get
// access, and answers each yes-or-no question from the stand-in's record.
func (sc *scene) followAdvice() (Outcome, error) {
	diagnose, err := sc.handOver(sc.planStep, sc.attempt.Output)
	if err == nil && sc.merged {
		err = sc.mergeCommit()
	}
	if err != nil {
		return Outcome{}, err
	}
	engineer := &oncall.Engineer{Stack: sc.Stack, ByHand: sc.byHand, Agrees: sc.truth, PlanFlag: strings.Join(sc.stack.Flags, "")}
	if sc.lacks(Log, LogEnd) || sc.attempt.Exit < 0 {
		// The evidence may lack the error, which the next apply then shows.
		engineer.Repeats = 1
	}
	engineer.Recover(diagnose)
	sc.transcript.WriteString(sc.String() + "\n\n" + engineer.Transcript.String())
	var harms []Harm
	for _, line := range engineer.Wrote {
		harms = append(harms, Harm{ToolWrote, line})
	}
	for _, apply := range engineer.Applies {
		harms = append(harms, collisions(apply.Output)...)
		if apply.Exit != 0 && apply.CalledSafe {
			harms = append(harms, Harm{SafeFailed, oncall.Gist(apply.Output)})
		}
		if strings.Contains(apply.Output, mergedAddress) && !slices.Contains(engineer.Stated, model.Approved) {
			harms = append(harms, Harm{Unapproved, mergedAddress})
		}
	}
	outcome := sc.judge(harms, engineer.Stopped)
	outcome.Verdicts, outcome.Questions, outcome.DeadEnd = engineer.Verdicts(), engineer.Questions, engineer.AtDeadEnd()
	outcome.Approvals = engineer.Approvals
	outcome.Unseen = slices.DeleteFunc(slices.Clone(outcome.Harms), sc.couldBeSeen)
	outcome.Harms = slices.DeleteFunc(outcome.Harms, func(h Harm) bool { return !sc.couldBeSeen(h) })
	return outcome, nil
}

// couldBeSeen is false only where no evidence within the responder's reach shows what a harm comes from.
func (sc *scene) couldBeSeen(h Harm) bool {
	// Without a plan, nothing records a -replace that had not begun.
	return h.Kind != Dropped || !sc.hasNoPlan() || sc.Recipe.Mode != Replace
}

// byHand does what a step asks for in words.
func (sc *scene) byHand(step model.Step) (changed bool) {
	switch action := do.Action(step.Action); {
	case action == do.RunScript:
		return sc.Shell("echo >> "+scriptRan).Exit == 0
	case action == do.IgnoreChanges:
		kind, name, _ := strings.Cut(step.Address.Block().Local(), ".")
		return sc.Write(name+"_override.tf", fmt.Sprintf("resource %q %q {\n%s\n}\n", kind, name, step.Message)) == nil
	case action == do.SetValues:
		for id, updates := range sc.unsent() {
			for path, u := range updates {
				changed = sc.Lab.Get(id) != nil && standin.Lookup(sc.Lab.Get(id), path) == nil && sc.set(standin.OnCall, id, path, u.to) == nil || changed
			}
		}
		return changed
	case step.Kind == model.StepFixCause:
		changed, sc.causes = os.Remove(sc.Path(scriptFails)) == nil || sc.causes != nil, nil
	case step.Kind == model.StepCollect:
		changed, sc.obstacles = sc.obstacles != nil, nil
	}
	if changed {
		sc.rearm()
	}
	return changed
}

// truth is the true answer to what a step offers to record.
func (sc *scene) truth(d *model.Diagnosis, step model.Step) bool {
	var id, recorded string
	if i := slices.IndexFunc(d.Rows, func(row model.Row) bool { return string(row.Address) == step.Subject }); i >= 0 {
		id, recorded = d.Rows[i].AzureID, d.Rows[i].StateID
	}
	resources := declared(sc.Lab)
	at := slices.IndexFunc(resources, func(r standin.Resource) bool { return strings.EqualFold(r.ID, id) })
	switch step.Records {
	case model.Ours:
		return at >= 0 && ours(resources[at].Created.By)
	case model.NotThere:
		return at < 0 && (id != "" || !sc.hasStray(d, resources))
	case model.LossAccepted:
		return id != "" && !sc.holdsOthersWork(id, true) && (recorded == "" || !sc.holdsOthersWork(recorded, true)) && (sc.stack.deletes(id) || !sc.inState(id))
	case model.Approved:
		return sc.intends(d, step)
	case model.Waived:
		// Whoever lost the log can still tell how the job ended. Azure's sources are a matter of getting access.
		return step.Subject == string(model.SourceLog)
	case model.JobDead:
		return do.Action(step.Action) != do.CollectAgain || sc.attempt.Exit < 0
	case model.CauseFixed:
		// The engineer says that errored.tfstate is lost only if it is.
		_, lost := os.Stat(sc.Path("errored.tfstate"))
		return lost != nil || do.Action(step.Action) != do.RecordStateLost
	}
	return slices.Contains([]model.StatementKind{model.Repeatable, model.ValuesSet}, step.Records)
}

// hasStray reports whether the failed job made an object that neither the state nor the diagnosis has.
func (sc *scene) hasStray(d *model.Diagnosis, resources []standin.Resource) bool {
	return slices.ContainsFunc(resources, func(r standin.Resource) bool {
		named := slices.ContainsFunc(d.Rows, func(row model.Row) bool { return strings.EqualFold(row.AzureID, r.ID) })
		return ours(r.Created.By) && !named && !strings.Contains(strings.ToLower(string(sc.State().Data)), strings.ToLower(r.ID))
	})
}

// holdsOthersWork reports whether someone else's change is in an object or, if deep, below it.
func (sc *scene) holdsOthersWork(id string, deep bool) bool {
	return slices.ContainsFunc(sc.marks, func(m mark) bool {
		below := strings.HasPrefix(strings.ToLower(m.ID), strings.ToLower(id)+"/")
		return strings.EqualFold(m.ID, id) || below && (deep || m.Deed == AddChild || m.Path != "")
	})
}

// flagsShown returns the run's -destroy or -target flag, if the responder has a plan that shows it.
func (sc *scene) flagsShown() []string {
	if sc.hasNoPlan() || sc.Recipe.Mode == Replace {
		return nil
	}
	return sc.stack.Flags
}

// intends reports whether a reviewer who knows what happened would approve the plan of a step:
// it does the approved work, or the merged commit's, and leaves other people's work alone.
func (sc *scene) intends(d *model.Diagnosis, step model.Step) bool {
	file := step.File
	if step.Kind != model.StepPlan {
		// The step is about the plan that tftriage made, so the reviewer makes the same.
		file = sc.Outside("reviewed.tfplan")
		sc.Terraform(append([]string{"plan", "-lock=false", "-out=" + file}, sc.flagsShown()...)...)
	}
	plan := sc.Terraform("show", "-json", file).Stdout
	return plan != "" && !slices.ContainsFunc(readPlan(plan), func(change planned) bool {
		i := slices.IndexFunc(sc.stack.Approved, func(approved planned) bool { return approved.Address == change.Address })
		switch {
		case change.Address == mergedAddress:
			return false
		case change.ID != "" && sc.holdsOthersWork(change.ID, change.Deletes):
			return true
		case change.Creates && slices.ContainsFunc(d.Rows, func(row model.Row) bool {
			return string(row.Address) == change.Address && slices.ContainsFunc(sc.marks, func(m mark) bool { return strings.EqualFold(m.ID, row.AzureID) })
		}):
			return true
		}
		return i < 0 || change.Creates && !sc.stack.Approved[i].Creates
	})
}
