package safety

import (
	"cmp"
	"slices"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/plancheck"
	"tftriage/internal/triage/rules"
)

// Grounds and gaps for approved work that the fresh plan lacks, and for scripts.
const (
	CompletedInLog    facts.Clue = "completed_in_log"
	AzureShowsValue   facts.Clue = "azure_shows_value"
	ValueNeverSent    facts.Clue = "value_may_never_have_been_sent"
	ValueNotShown     facts.Clue = "value_not_shown"
	ReplaceDropped    facts.Clue = "replace_dropped"
	DeleteDropped     facts.Clue = "delete_dropped"
	DeleteNotPlanned  facts.Clue = "delete_not_planned"
	ProvisionerLost   facts.Clue = "provisioner_lost"
	InvocationLost    facts.Clue = "invocation_lost"
	ProvisionerRepeat facts.Clue = "provisioner_repeats"
	ScriptRepeats     facts.Clue = "script_repeats"
	InvocationRepeats facts.Clue = "invocation_repeats"
)

var workObligations = []*Obligation{{
	For: Rerun, Claim: "Approved work that the fresh plan lacks has really happened",
	Rule: rules.Rule{
		ID: "approved_work_is_done", Gate: model.GateFreshPlan, Class: model.ClassDiverged, Runbook: "refused",
		Doc: "The log shows the operation complete, or Azure shows the value. After a failed update the state is no ground for a value that a refresh cannot read, such as a password. " +
			"An update does not stand in for an approved replace.",
		Object: approvedWorkIsDone,
	},
}, {
	For: AnyAdvice, Claim: "No approved provisioner or action is silently dropped",
	Rule: rules.Rule{
		ID: "scripts_are_not_dropped", Runbook: "recorded-pipeline-failed",
		Doc: "Terraform runs a provisioner or an action only while it changes the object. After an import or an untaint, it never runs. A person must run it, or state that it is not needed.",
		Run: scriptsAreNotDropped,
	},
}, {
	For: Rerun, Claim: "A script that may have run can run again",
	Rule: rules.Rule{
		ID: "scripts_may_repeat", Gate: model.GateFreshPlan, Runbook: "recorded-pipeline-failed",
		Doc: "No evidence shows what a provisioner, a run command or an action has done. Only a person can state that a second run does no harm.",
		Run: scriptsMayRepeat,
	},
}}

func approvedWorkIsDone(r *facts.Run, o *facts.Object) result {
	was, fresh, values := o.Approved.Get(), o.Fresh.Get(), valuesWereSent(r, o)
	if r.Amended != nil {
		if len(values) > 0 && values[0].Remedy == rules.SetValues {
			return values // no plan sends these, whoever approves it
		}
		if o.Amended != nil && o.Amended.Action == model.Delete && (o.Deposed != "" || o.RefreshFoundGone()) {
			return nil // any code deletes a deposed object, and none deletes what is gone
		}
		// The new plan is the measure. If the fresh plan lacks some of it, that plan is of the older code.
		if o.Amended != nil && fresh != nil && fresh.Action == model.NoOp && o.Amended.Action.Writes() && !o.Amended.Importing && !fresh.Importing && r.Case.State.Stamp == cmp.Or(r.Amended.Saved, &model.SavedPlan{}).Stamp {
			return open(rules.Step, rules.PlanAgain, clue(PlanOfOlderCode))
		}
		return nil
	}
	switch {
	case fresh == nil || !o.InState() || o.Is(facts.InWrongState):
		return nil
	case o.ReplaceDropped():
		return open(rules.Step, rules.PlanAgain, clue(ReplaceDropped))
	case o.Action != model.Delete || fresh.Action == model.Delete || fresh.Action == model.Forget:
		return values
	case was == nil && (o.Deposed != "" || o.RefreshFoundGone()):
		return nil // the delete took effect, and the next apply drops the entry
	case was == nil:
		return open(rules.Approval, rules.AskAuthor, clue(DeleteNotPlanned))
	}
	return open(rules.Step, rules.PlanAgain, clue(DeleteDropped))
}

// valuesWereSent asks about the values of an approved update that the state has, and the fresh plan therefore lacks.
func valuesWereSent(r *facts.Run, o *facts.Object) result {
	was, fresh := o.Approved.Get(), o.Fresh.Get()
	switch st := r.About(o, model.ValuesSet); {
	case fresh == nil || !o.InState() || o.Is(facts.InWrongState) || o.Action != model.Update || fresh.Action.Creates():
		return nil
	case st != nil:
		return shown(facts.ByStatement(st))
	case o.Finished():
		return shown(clue(CompletedInLog))
	case was == nil || r.Approved.Printed == model.PrintedJSON:
		return valuesNotKnown(o, fresh)
	}
	lacking := without(slices.Concat(plancheck.Changes(was), topAttributes(was.Unread)), plancheck.Changes(fresh))
	unreadable := slices.DeleteFunc(slices.Clone(lacking), func(name string) bool { return readable(o, was, name) })
	switch {
	case len(lacking) == 0:
		return nil
	case len(unreadable) == 0:
		return shown(facts.Detail{Clue: AzureShowsValue, Names: lacking})
	case o.Started():
		return open(rules.Escalation, rules.SetValues, facts.Detail{Clue: ValueNeverSent, Names: unreadable})
	}
	return open(rules.Step, rules.ApprovePlan, facts.Detail{Clue: ValueNotShown, Names: unreadable})
}

// valuesNotKnown handles a failed update whose approved values no plan gives. Any value that a refresh cannot read may be among them.
func valuesNotKnown(o *facts.Object, fresh *model.Change) result {
	var unreadable []string
	for name, value := range o.Recorded.Get().Attrs.Members {
		if !value.IsEmpty() && value != "0" && value != "false" && o.Type.Unreadable(name) && !slices.Contains(plancheck.Changes(fresh), name) {
			unreadable = append(unreadable, name)
		}
	}
	if !o.Started() || len(unreadable) == 0 {
		return nil
	}
	return open(rules.Step, rules.SetValues, facts.Detail{Clue: ValueNotShown, Names: unreadable})
}

// readable reports whether a refresh reads back every part of an attribute that the approved update changed.
// For a type that the table lacks, a sensitive value is taken to be unreadable.
func readable(o *facts.Object, was *model.Change, name string) bool {
	if name == "timeouts" || o.StateOnly() {
		return true
	}
	if !o.Type.Known && was.AfterSensitive.Get(name).Marked() {
		return false
	}
	paths := slices.DeleteFunc(slices.Clone(was.Unread), func(path string) bool { return facts.TopAttribute(path) != name })
	for path, leaf := range was.After.Get(name).Leaves {
		if path = join(name, path); !leaf.Same(was.Before.At(path)) {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		// The value was unknown in the plan, or was removed.
		paths = []string{name}
	}
	return !slices.ContainsFunc(paths, o.Type.Unreadable)
}

func join(name, path string) string {
	if path == "" {
		return name
	}
	return name + "." + path
}

func topAttributes(paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = facts.TopAttribute(path)
	}
	return names
}

func without(names, others []string) []string {
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return slices.Contains(others, name) })
}

// invocation returns the last of the calls that is the same action for the same resource, or nil.
func invocation(calls []model.Invocation, want model.Invocation) *model.Invocation {
	for i, call := range slices.Backward(calls) {
		if call.Action == want.Action && call.Trigger == want.Trigger {
			return &calls[i]
		}
	}
	return nil
}

// needsWord leaves an entry about a script open until a person has stated that the script is in order.
func needsWord(r *facts.Run, address model.Address, remedy rules.Remedy, why facts.Detail) result {
	return about(r.At(model.Slot{Address: address}), first(open(rules.Step, remedy, why), facts.ByStatement(r.Statement(model.Repeatable, string(address)))))
}

func scriptsAreNotDropped(r *facts.Run) (entries result) {
	for _, o := range r.Objects {
		create := o.Last(model.Create)
		kept := o.InState() && !o.Predecessor && create != nil && o.Fresh.Get() != nil && !o.FreshAction().Creates()
		if o.Action.Creates() && r.HasProvisioners(o) && !create.Completed() && (kept || r.Importable(o) || r.WorthKeeping(o)) {
			entries = append(entries, needsWord(r, o.Address, rules.RunScript, clue(ProvisionerLost))...)
		}
	}
	logged := cmp.Or(r.Case.Log, &model.ApplyLog{}).Invocations
	for _, call := range calls(r.Approved, logged) {
		ran, o := invocation(logged, call), r.At(model.Slot{Address: call.Trigger})
		// The fresh plan of an object that is to be imported or untainted still creates it. The recovery's plan will not.
		planned := r.Fresh == nil || invocation(r.Fresh.Invocations, call) != nil
		if (ran == nil || ran.Outcome != model.Completed) && (!planned || o != nil && (r.Importable(o) || r.WorthKeeping(o))) && len(r.WrongState) == 0 {
			entries = append(entries, needsWord(r, call.Trigger, rules.RunScript, facts.Detail{Clue: InvocationLost, Text: call.Action})...)
		}
	}
	return entries
}

// calls returns each action that the approved plan has, or that the log shows, once.
func calls(approved *model.Plan, logged []model.Invocation) (all []model.Invocation) {
	for _, call := range slices.Concat(cmp.Or(approved, &model.Plan{}).Invocations, logged) {
		if invocation(all, call) == nil {
			all = append(all, call)
		}
	}
	return all
}

func scriptsMayRepeat(r *facts.Run) (entries result) {
	if r.Fresh == nil || len(r.WrongState) > 0 {
		return nil
	}
	for _, o := range r.Where(func(o *facts.Object) bool { return o.FreshAction().Writes() && !r.Importable(o) && !r.WorthKeeping(o) }) {
		create, destroy, creates := o.Last(model.Create), o.Last(model.Delete), o.FreshAction().Creates()
		provisioned := r.HasProvisioners(o) && (o.TaintedByRun() && !o.FailedBeforeProvisioners() || create != nil && (create.Provisioned || create.Completed() || create.Outcome == model.InFlight && o.StateOnly()))
		switch {
		case creates && provisioned, o.FreshAction().Destroys() && destroy != nil && destroy.Provisioned:
			entries = append(entries, needsWord(r, o.Address, rules.AllowScript, clue(ProvisionerRepeat))...)
		case o.Type.RunsScript && o.Touched() && o.FreshAction() != model.Delete && (o.OpenCreate() == nil || o.OpenCreate().Stage() != model.Refused):
			entries = append(entries, needsWord(r, o.Address, rules.AllowScript, clue(ScriptRepeats))...)
		}
	}
	for _, call := range r.Fresh.Invocations {
		if r.Case.Log != nil && invocation(r.Case.Log.Invocations, call) != nil {
			entries = append(entries, needsWord(r, call.Trigger, rules.AllowScript, facts.Detail{Clue: InvocationRepeats, Text: call.Action})...)
		}
	}
	return entries
}
