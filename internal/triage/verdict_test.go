package triage_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/model"
	"tftriage/internal/triage"
)

func rerunCases() []verdictCase {
	denied := func() builder {
		return conflict().edit(func(b builder) { b.Log.Failures[0].Cause = model.CausePolicyDenied })
	}
	tainted := func() builder {
		return newCase().plans(disk, model.Create).fails(disk, model.Create, model.CauseNotFound, model.Accepted).holds(disk, "Succeeded").
			records(disk).replans(disk, model.Replace).edit(func(b builder) {
			b.lastObject().Tainted, b.Replan.Changes[1].Reason = true, "replace_because_tainted"
		})
	}
	return []verdictCase{
		{"a passing conflict", conflict(), rerun, true, vnet, model.ClassPending, steps(model.StepPlan, model.StepCheck, model.StepApply, model.StepVerify)},
		{"a policy's refusal", denied(), rerun, false, vnet, model.ClassPending, steps(model.StepFixCause, model.StepPlan)},
		{"a refusal stated to be fixed", denied().states(model.CauseFixed, string(vnet.address)), rerun, true, vnet, model.ClassPending, nil},
		{"a withdrawn statement", denied().states(model.CauseFixed, "").states(model.CauseFixed, "").edit(func(b builder) { b.Statements[1].Withdraws = true }),
			rerun, false, vnet, model.ClassPending, nil},
		{"the job failed after Terraform", newCase().converges(nsg).edit(func(b builder) { b.Log.Succeeded = true }), rerun, true, nsg, model.ClassConverged, nil},
		{"the lock was not read", conflict().edit(func(b builder) { b.Lock = nil }), rerun, false, vnet, model.ClassPending, steps(model.StepCollect)},
		{"the log is cut", conflict().edit(func(b builder) { b.Log.Ended = false }), rerun, false, vnet, model.ClassPending, nil},
		{"a damaged file", conflict().edit(func(b builder) { b.Gaps = []model.Gap{{File: "x.json", Cause: "changed", Damaged: true}} }), rerun, false, vnet, model.ClassPending, nil},
		{"the approved plan as the fresh one", conflict().edit(func(b builder) { b.Replan.Timestamp = b.Plan.Timestamp }), rerun, false, vnet, model.ClassPending, nil},
		{"a fresh plan of something else", conflict().edit(func(b builder) { b.Replan.Changes = nil }), rerun, false, vnet, model.ClassPending, nil},
		{"main has moved on, and the fresh plan agrees", conflict().edit(func(b builder) {
			b.Collection = &model.Collection{StartedAt: failed, FinishedAt: failed, StateAtEnd: &b.State.Stamp, Checkout: model.Checkout{Commit: "def456"}}
		}), rerun, true, vnet, model.ClassPending, nil},
		{"a quick collection", conflict().edit(func(b builder) {
			b.Collection = &model.Collection{StartedAt: failed, FinishedAt: failed, StateAtEnd: &b.State.Stamp, Quick: true}
		}), rerun, false, vnet, model.ClassPending, nil},
		{"killed before Azure heard of it", inFlight().lacks(vnet).collectedAfter(time.Hour), rerun, false, vnet, model.ClassPending,
			steps(model.StepConfirmDead, model.StepUnlock, model.StepPlan)},
		{"killed, dead and unlocked", inFlight().lacks(vnet).collectedAfter(time.Hour).states(model.JobDead, "lock-1").edit(func(b builder) { b.Lock = &model.Lock{} }),
			rerun, true, vnet, model.ClassPending, nil},
		{"healthy but tainted", tainted(), rerun, false, disk, model.ClassDiverged, steps(model.StepUntaint, model.StepPlan)},
		{"a delete that the state missed", newCase().plans(nsg, model.Delete).logs(nsg, model.Delete, model.Completed).records(nsg).lacks(nsg).refreshFindsGone(nsg).killed(),
			rerun, false, nsg, model.ClassRecordedNotPresent, steps(model.StepUnlock)},
		{"a replace under the same ID that the state missed", newCase().plansChange(nsg.with(`"sku":"a"`), nsg.with(`"sku":"b"`), model.Replace, "sku").
			logs(nsg, model.Delete, model.Completed).logs(nsg, model.Create, model.Completed).records(nsg.with(`"sku":"a"`)).holds(nsg, "Succeeded").
			replans(nsg.with(`"sku":"b"`), model.NoOp).killed(), rerun, false, nsg, model.ClassDiverged, nil},
		{"a soft-deleted name", newCase().wants(vnet).fails(vnet, model.Create, model.CauseSoftDeleted, model.Refused), rerun, false, vnet, model.ClassPending, steps(model.StepRecover)},
		{"another provider in flight", newCase().wants(thing{address: "github_repository.x"}).logs(thing{address: "github_repository.x"}, model.Create, model.InFlight).
			killed().collectedAfter(time.Hour).states(model.JobDead, "lock-1").edit(func(b builder) { b.Lock = &model.Lock{} }),
			rerun, false, thing{address: "github_repository.x"}, model.ClassUnknown, nil},
		{"a failing probe that no change explains", conflict().edit(func(b builder) {
			b.Health = &model.Health{Signals: []model.Signal{{Kind: model.SignalHTTP, Status: model.Fail}}}
		}), rerun, false, nsg, model.ClassConverged, nil},
	}
}

func attributionCases() []verdictCase {
	const ours, ambiguous = model.ClassCreatedNotRecorded, model.ClassAmbiguousOwner
	retried := func() builder {
		b := lostPoll()
		b.Log.Attempts = 2
		return b.fails(vnet, model.Create, model.CauseAlreadyExists, model.NotSent)
	}
	frozen := func(b builder) { b.Context.CorrelationID = runID }
	noIdentity := func(b builder) { b.Context.Identity = "" }
	noLog := func(b builder) { b.Log = nil }
	return []verdictCase{
		{"accepted, with no event yet", lostPoll(), imports, false, vnet, ours, steps(model.StepImport, model.StepPlan, model.StepCheck, model.StepApply, model.StepVerify, model.StepRetire)},
		{"in flight, with the run's event", inFlight().holds(vnet, "").runWrites(vnet, done...), imports, false, vnet, ours, steps(model.StepConfirmDead, model.StepUnlock, model.StepImport)},
		{"in flight, with no event yet", inFlight().holds(vnet, ""), wait, false, vnet, ambiguous, steps(model.StepWait)},
		{"in flight, with no event an hour on", inFlight().holds(vnet, "").collectedAfter(time.Hour), escalate, false, vnet, ambiguous, nil},
		{"in flight, with a stranger's event", inFlight().holds(vnet, "").writes(vnet, stranger, otherRun, time.Second, done...), escalate, false, vnet, ambiguous, nil},
		{"in flight, under another correlation ID", inFlight().holds(vnet, "").writes(vnet, pipeline, otherRun, time.Second, done...).edit(frozen), escalate, false, vnet, ambiguous, nil},
		{"in flight, with Azure's record of its creator", inFlight().holds(vnet, "").edit(func(b builder) {
			b.lastResource().CreatedAt, b.lastResource().CreatedBy = started.Add(time.Second), pipeline
		}), imports, false, vnet, ours, nil},
		{"in flight, and the run's identity is not known", inFlight().holds(vnet, "").runWrites(vnet, done...).edit(noIdentity), escalate, false, vnet, ambiguous, steps(model.StepCollect)},
		{"the same, after a Still creating", inFlight().holds(vnet, "").runWrites(vnet, done...).edit(noIdentity).edit(func(b builder) { b.Log.Operations[0].Elapsed = 10 * time.Second }),
			escalate, false, vnet, ambiguous, nil},
		{"the same, by whoever deployed the stack", inFlight().holds(vnet, "").runWrites(vnet, done...).writes(rg, pipeline, otherRun, -time.Hour, done...).edit(noIdentity),
			imports, false, vnet, ours, nil},
		{"refused, with its event late, and then made by a stranger", newCase().converges(nsg).wants(vnet).fails(vnet, model.Create, model.CauseConflict, model.Refused).
			runWrites(vnet).writes(vnet, stranger, otherRun, 20*time.Second, done...).holds(vnet, ""), escalate, false, vnet, ambiguous, nil},
		{"already exists", found(), escalate, false, vnet, ambiguous, steps(model.StepAsk)},
		{"already exists, by the same identity in the window", found().writes(vnet, pipeline, otherRun, time.Second, done...), escalate, false, vnet, ambiguous, nil},
		{"the same without the log", found().writes(vnet, pipeline, otherRun, time.Second, done...).edit(noLog), escalate, false, vnet, ambiguous, nil},
		{"no log, and the correlation ID of the run's other writes", lostPoll().runWrites(vnet, done...).edit(noLog), imports, false, vnet, ours, nil},
		{"already exists, by the same identity earlier", found().writes(vnet, pipeline, otherRun, -time.Hour, done...), escalate, false, vnet, ambiguous, nil},
		{"already exists, and the earlier context is given", found().writes(vnet, pipeline, otherRun, -time.Hour, done...).edit(func(b builder) {
			b.Earlier = []model.Context{{FrozenAt: started.Add(-61 * time.Minute), CorrelationID: otherRun}}
		}), imports, false, vnet, ours, nil},
		{"already exists, and stated to be ours", found().states(model.Ours, string(vnet.address)), imports, false, vnet, ours, nil},
		{"retried", retried().writes(vnet, pipeline, otherRun, -time.Hour, done...), imports, false, vnet, ours, nil},
		{"retried, and a stranger made it", retried().writes(vnet, stranger, otherRun, -time.Hour, done...), escalate, false, vnet, ambiguous, nil},
		{"never started", newCase().converges(nsg).wants(vnet).holds(vnet, "").runWrites(vnet, done...), escalate, false, vnet, ambiguous, nil},
		{"created before the run", lostPoll().edit(func(b builder) { b.lastResource().CreatedAt = started.Add(-time.Hour) }), escalate, false, vnet, ambiguous, nil},
		{"managed by something else", lostPoll().edit(func(b builder) { b.lastResource().ManagedBy = "/subscriptions/x/aks" }), escalate, false, vnet, ambiguous, nil},
		{"deployed by a policy", lostPoll().writes(vnet, stranger, otherRun, time.Second, done...).edit(func(b builder) { b.Activity.Events[0].ByPolicy = true }),
			escalate, false, vnet, ambiguous, nil},
		{"managed at another address, whatever is stated", lostPoll().states(model.Ours, string(vnet.address)).edit(func(b builder) {
			twin := vnet
			twin.address = "azurerm_virtual_network.twin"
			b.plans(twin, model.NoOp).records(twin).replans(twin, model.NoOp)
		}), escalate, false, vnet, ambiguous, nil},
		{"in another region than approved", lostPoll().edit(func(b builder) { b.lastResource().Body = `{"location":"eastus"}` }), escalate, false, vnet, ours, nil},
		{"a rehearsal that replaces", lostPoll().edit(func(b builder) {
			b.Rehearsal = &model.Rehearsal{State: b.State.Stamp, Imports: []model.RehearsedImport{{To: vnet.address, ID: vnet.id(), Result: model.ImportReplaces}}}
		}), escalate, false, vnet, ours, nil},
	}
}

func absenceCases() []verdictCase {
	unseen := func() builder {
		return newCase().converges(nsg).wants(vnet).fails(vnet, model.Create, model.CauseAuthExpired, model.Accepted)
	}
	return []verdictCase{
		{"a 403 is no absence", unseen().answers(vnet, 403, "AuthorizationFailed"), escalate, false, vnet, model.ClassUnknown, nil},
		{"nor is another tenant's 404", unseen().answers(vnet, 404, "SubscriptionNotFound"), escalate, false, vnet, model.ClassUnknown, nil},
		{"nor a graph that lacks it", unseen().edit(func(b builder) { b.Reality.Listings = []model.Listing{{Via: model.ViaGraph, Complete: true}} }),
			escalate, false, vnet, model.ClassUnknown, nil},
		{"nor a 404 soon after the write", unseen().lacks(vnet), wait, false, vnet, model.ClassUnknown, nil},
		{"nor a 404 while Azure works on it", unseen().lacks(vnet).runWrites(vnet, model.EventAccepted).collectedAfter(time.Hour), wait, false, vnet, model.ClassUnknown, nil},
		{"a 404 after Azure gave up", unseen().lacks(vnet).runWrites(vnet, model.EventAccepted, model.EventFailed), rerun, true, vnet, model.ClassPending, nil},
		{"a late 404 with a log that was cut at 50", unseen().lacks(vnet).collectedAfter(time.Hour).edit(func(b builder) { b.Activity.Incomplete = "exactly 50" }),
			escalate, false, vnet, model.ClassUnknown, nil},
		{"a refusal whose event is late", newCase().converges(nsg).wants(vnet).fails(vnet, model.Create, model.CauseConflict, model.Refused).runWrites(vnet).lacks(vnet),
			rerun, true, vnet, model.ClassPending, nil},
		{"an export that lists no groups", conflict().edit(func(b builder) {
			b.holds(disk, "")
			b.Reality.Resources, b.Reality.Listings = b.Reality.Resources[1:], []model.Listing{{Via: model.ViaExport, Complete: true}}
			b.Reality.Resources[0].Via, b.Reality.Resources[1].Via = model.ViaExport, model.ViaExport
		}), rerun, true, rg, model.ClassConverged, nil},
		{"an import beside a create that may exist", lostPoll().wants(disk).fails(disk, model.Create, model.CauseAuthExpired, model.Accepted).answers(disk, 403, "AuthorizationFailed"),
			imports, false, disk, model.ClassUnknown, steps(model.StepCollect, model.StepDiagnose, model.StepImport)},
		{"stated to be absent", unseen().states(model.NotThere, string(vnet.address)).collectedAfter(time.Hour), rerun, true, vnet, model.ClassPending, nil},
		{"stated to be absent, and in Azure", lostPoll().states(model.NotThere, string(vnet.address)), imports, false, vnet, model.ClassCreatedNotRecorded, nil},
		{"complete in the log, and of a type that the export omits", newCase().wants(vnet).logs(vnet, model.Create, model.Completed).killed().edit(func(b builder) {
			b.Reality.Listings = []model.Listing{{Via: model.ViaExport, Complete: true}}
		}), imports, false, vnet, model.ClassCreatedNotRecorded, nil},
		{"still provisioning", unseen().holds(vnet, "Updating"), wait, false, vnet, model.ClassCreatedNotRecorded, nil},
		{"recorded, and gone", conflict().edit(func(b builder) { b.Reality.Resources = b.Reality.Resources[:1] }).lacks(nsg), escalate, false, nsg, model.ClassRecordedNotPresent, nil},
	}
}

func escalationCases() []verdictCase {
	lock := func(operation string, at time.Time) func(builder) {
		return func(b builder) {
			b.Lock = &model.Lock{Held: true, ID: "lock-2", Operation: operation, Who: "someone@host", Created: at}
		}
	}
	halfReplace := func(of thing) builder {
		return newCase().plans(of, model.Replace).logs(of, model.Delete, model.Completed).fails(of, model.Create, model.CauseConflict, model.Refused).lacks(of).replans(of, model.Create)
	}
	errored := func(serial int64) func(builder) {
		return func(b builder) { b.Errored = &model.State{Stamp: model.Stamp{Lineage: lineage, Serial: serial}} }
	}
	renamed := func(action model.Action) builder {
		return newCase().plansChange(nsg, nsg.named("nsg-new"), action, "name").records(nsg).holds(nsg.named("nsg-new"), "").
			logs(nsg.named("nsg-new"), model.Create, model.Completed).killed()
	}
	return []verdictCase{
		{"another lineage", conflict().edit(func(b builder) { b.State.Lineage = otherRun }), escalate, false, vnet, model.ClassWrongContext, steps(model.StepFixContext)},
		{"no state where one is expected", conflict().edit(func(b builder) { b.State = &model.State{Missing: true} }), escalate, false, vnet, model.ClassWrongContext, nil},
		{"another workspace", conflict().edit(func(b builder) { b.Context.Workspace = "staging" }), escalate, false, vnet, model.ClassWrongContext, nil},
		{"an older serial", conflict().edit(func(b builder) { b.State.Serial = 3 }), escalate, false, vnet, model.ClassPending, nil},
		{"a serial that moves", conflict().edit(func(b builder) {
			b.Collection = &model.Collection{StateAtEnd: &model.Stamp{Lineage: lineage, Serial: 6}}
		}),
			escalate, false, vnet, model.ClassPending, nil},
		{"a lock taken after the failure", conflict().edit(lock("OperationTypeApply", failed.Add(10*time.Second))), escalate, false, vnet, model.ClassPending, steps(model.StepAsk)},
		{"a plan's lock", conflict().edit(lock("OperationTypePlan", started.Add(time.Second))), escalate, false, vnet, model.ClassPending, nil},
		{"a dead stranger's lock", conflict().edit(lock("OperationTypePlan", started)).states(model.JobDead, "lock-2"), rerun, false, vnet, model.ClassPending, steps(model.StepUnlock)},
		{"a statement about another lock", conflict().edit(lock("OperationTypePlan", started)).states(model.JobDead, "lock-1"), escalate, false, vnet, model.ClassPending, nil},
		{"an object that the plan does not have", conflict().records(disk).holds(disk, ""), escalate, false, disk, model.ClassConverged, nil},
		{"an attribute that the plan left alone", conflict().edit(func(b builder) { b.State.Objects[0].Attrs = rg.with(`"tags":{"a":"b"}`).recorded() }),
			escalate, false, vnet, model.ClassPending, nil},
		{"null to empty is nobody's write", conflict().edit(func(b builder) { b.State.Objects[0].Attrs = rg.with(`"tags":{}`).recorded() }), rerun, true, rg, model.ClassConverged, nil},
		{"a fresh plan that destroys", conflict().replans(rg, model.Replace), escalate, false, vnet, model.ClassPending, nil},
		{"a fresh plan with another value", conflict().replans(vnet.named("vnet-other"), model.Create), escalate, false, vnet, model.ClassPending, nil},
		{"half a replace, with data", halfReplace(disk), escalate, false, disk, model.ClassPending, steps(model.StepRestoreData)},
		{"half a replace, without the plan", halfReplace(disk).edit(func(b builder) { b.Plan = nil }), escalate, false, disk, model.ClassPending, nil},
		{"half a replace, without the log", halfReplace(disk).edit(func(b builder) { b.Log = nil }), escalate, false, disk, model.ClassPending, nil},
		{"half a replace, without data", halfReplace(nsg), rerun, true, nsg, model.ClassPending, nil},
		{"an update that left it Failed", newCase().plans(nsg, model.Update).fails(nsg, model.Update, model.CauseProvisioningFailed, model.Accepted).
			records(nsg).holds(nsg, "Failed").replans(nsg, model.NoOp), escalate, false, nsg, model.ClassDiverged, nil},
		{"a refused update that the state claims", newCase().plansChange(nsg.with(`"password":"a"`), nsg.with(`"password":"b"`), model.Update).
			fails(nsg, model.Update, model.CauseConflict, model.Refused).records(nsg.with(`"password":"b"`)).holds(nsg, "").replans(nsg.with(`"password":"b"`), model.NoOp),
			escalate, false, nsg, model.ClassDiverged, nil},
		{"errored.tfstate", lostPoll().edit(errored(6)), escalate, false, vnet, model.ClassCreatedNotRecorded, steps(model.StepBackup, model.StepReview, model.StepPushState)},
		{"an errored.tfstate whose serial someone else's apply has used", lostPoll().edit(errored(5)), imports, false, vnet, model.ClassCreatedNotRecorded, nil},
		{"an errored.tfstate of long ago", lostPoll().edit(errored(2)), imports, false, vnet, model.ClassCreatedNotRecorded, nil},
		{"errored.tfstate left on the runner", lostPoll().runFails(model.CauseStateNotSaved), escalate, false, vnet, model.ClassCreatedNotRecorded, steps(model.StepCollect)},
		{"errored.tfstate stated to be lost", lostPoll().runFails(model.CauseStateNotSaved).states(model.CauseFixed, ""), imports, false, vnet, model.ClassCreatedNotRecorded, nil},
		{"a deposed object with the live ID", conflict().records(nsg).edit(func(b builder) { b.lastObject().Deposed = "7c1e90ab" }),
			escalate, false, nsg, model.ClassConverged, steps(model.StepRemoveState)},
		{"a successor, and the old object gone", renamed(model.Replace).lacks(nsg), imports, false, nsg, model.ClassCreatedNotRecorded, steps(model.StepRefresh, model.StepImport)},
		{"a successor that failed beside the old object", newCase().plansChange(nsg, nsg.named("nsg-new"), model.ReplaceCreateFirst, "name").records(nsg).holds(nsg, "").
			holds(nsg.named("nsg-new"), "Failed").fails(nsg, model.Create, model.CauseProvisioningFailed, model.Accepted),
			rollback, false, nsg, model.ClassCreatedNotRecorded, steps(model.StepDelete)},
		{"a successor beside the old object", renamed(model.ReplaceCreateFirst).holds(nsg, ""), escalate, false, nsg, model.ClassCreatedNotRecorded, steps(model.StepMoveState)},
	}
}

func rollbackCases() []verdictCase {
	probe := func(address model.Address, since time.Time) func(builder) {
		return func(b builder) {
			b.Health = &model.Health{Signals: []model.Signal{{Kind: model.SignalHTTP, Address: address, Status: model.Fail, Since: since}}}
		}
	}
	return []verdictCase{
		{"its own Failed object", leftFailed(vnet), rollback, false, vnet, model.ClassCreatedNotRecorded,
			steps(model.StepDelete, model.StepPlan)},
		{"its own, after what looked like a refusal", newCase().wants(vnet).fails(vnet, model.Create, model.CauseInvalidRequest, model.Refused).
			runWrites(vnet, model.EventFailed).holds(vnet, "Failed"), rollback, false, vnet, model.ClassCreatedNotRecorded, steps(model.StepDelete)},
		{"a Failed object beside a policy's refusal", newCase().wants(vnet).fails(vnet, model.Create, model.CausePolicyDenied, model.Refused).
			runWrites(vnet, model.EventFailed).holds(vnet, "Failed"), escalate, false, vnet, model.ClassAmbiguousOwner, nil},
		{"a recorded one, after what looked like a refusal", newCase().plans(nsg, model.Update).fails(nsg, model.Update, model.CauseInvalidRequest, model.Refused).
			records(nsg).holds(nsg, "Failed").replans(nsg, model.NoOp), escalate, false, nsg, model.ClassDiverged, steps(model.StepFixCause, model.StepRepair)},
		{"someone else's Failed object", found().edit(func(b builder) { b.lastResource().ProvisioningState = "Failed" }), escalate, false, vnet, model.ClassAmbiguousOwner, nil},
		{"a probe tied to a completed change", conflict().edit(probe(nsg.address, time.Time{})), rollback, false, nsg, model.ClassConverged, steps(model.StepRevert, model.StepCheck)},
		{"a probe tied to a change that never happened", conflict().edit(probe(vnet.address, time.Time{})), rerun, false, vnet, model.ClassPending, nil},
		{"trouble that is older than the run", conflict().edit(probe(nsg.address, started.Add(-time.Hour))), rerun, false, nsg, model.ClassConverged, nil},
		{"a statement of impact", conflict().states(model.Impact, string(nsg.address)), rollback, false, nsg, model.ClassConverged, nil},
	}
}

func TestImportIDIsSpelledAsTheProviderDoes(t *testing.T) {
	d := triage.Analyse(inFlight().holds(vnet, "").runWrites(vnet, done...).edit(func(b builder) { b.lastResource().ID = strings.ToLower(vnet.id()) }).Case)
	if len(d.Imports) != 1 || d.Imports[0].To != vnet.address || d.Imports[0].ID != vnet.id() {
		t.Errorf("imports = %+v", d.Imports)
	}
}

func TestBreakPoints(t *testing.T) {
	for want, c := range map[model.BreakPoint]builder{
		model.BreakBeforeAzureCall:    newCase().wants(vnet).lacks(vnet).runFails(model.CauseAuthExpired),
		model.BreakCreatedNotRecorded: lostPoll(),
		model.BreakRecordedFailed:     newCase().converges(vnet).edit(func(b builder) { b.Log.Succeeded = true }),
		model.BreakRefused:            conflict(),
		model.BreakWrongContext:       conflict().edit(func(b builder) { b.State.Lineage = otherRun }),
		model.BreakNone:               newCase().converges(vnet).wants(nsg).fails(nsg, model.Create, model.CauseQuota, model.Refused),
	} {
		if got := rowOf(t, triage.Analyse(c.Case), vnet).BreakPoint; got != want {
			t.Errorf("break point %s, want %s", got, want)
		}
	}
}

func TestAlerts(t *testing.T) {
	for want, c := range map[string]builder{
		"DATA LOST":              newCase().plans(disk, model.Replace).logs(disk, model.Delete, model.Completed).lacks(disk),
		"Break-glass run: fire":  conflict().edit(func(b builder) { b.Context.BreakGlass = "fire" }),
		"taken on a workstation": inFlight().edit(func(b builder) { b.Lock.Who = "dev@devs-MacBook-Pro.local" }),
		"ran as a person":        conflict().edit(func(b builder) { b.Context.Identity = "dev@example.com" }),
		"not on the upstream":    conflict().edit(func(b builder) { b.Collection = &model.Collection{Checkout: model.Checkout{Unmerged: true}} }),
	} {
		if alerts := triage.Analyse(c.Case).Alerts; !strings.Contains(strings.Join(alerts, "\n"), want) {
			t.Errorf("no %q in %q", want, alerts)
		}
	}
	fix := model.Checkout{Commit: "bbbbbbb", Dirty: []string{"main.tf"}, Unmerged: true}
	for name, run := range map[string]model.Context{"commit": {Commit: "aaaaaaa"}, "pipeline run": {PipelineRun: "7"}, "": {}} {
		c := conflict().collected(fix).edit(func(b builder) {
			b.Context.Commit, b.Context.PipelineRun, b.Plan.Saved = run.Commit, run.PipelineRun, nil
		})
		alerts := strings.Join(triage.Analyse(c.Case).Alerts, "\n")
		if strings.Contains(alerts, "uncommitted") != (name == "") || strings.Contains(alerts, "upstream") != (name == "") {
			t.Errorf("a fix in the checkout, where the run's context gives %q, has the alerts %q", name, alerts)
		}
	}
	if alerts := triage.Analyse(inFlight().Case).Alerts; len(alerts) > 0 {
		t.Errorf("a pipeline's run has alerts: %q", alerts)
	}
}

func TestCommandsKeepAddressesAsText(t *testing.T) {
	odd := thing{address: `azurerm_managed_disk.d["it's $(x)"]`, armType: disk.armType, name: "d"}
	b := newCase().plans(odd, model.Create).fails(odd, model.Create, model.CauseNotFound, model.Accepted).holds(odd, "").records(odd)
	b.lastObject().Tainted, b.Context.Tool = true, "tofu"
	const want = `tofu untaint 'azurerm_managed_disk.d["it'"'"'s $(x)"]'`
	if d := triage.Analyse(b.Case); !slices.ContainsFunc(d.Steps, func(s model.Step) bool { return s.Command == want }) {
		t.Errorf("no %s among %+v", want, d.Steps)
	}
}

func TestAHeadlineAboutSeveralRowsReadsAsASentence(t *testing.T) {
	d := triage.Analyse(found().wants(disk).fails(disk, model.Create, model.CauseAlreadyExists, model.NotSent).holds(disk, "Succeeded").Case)
	if !strings.Contains(d.Headline, " (and 1 more) exists in Azure") {
		t.Errorf("headline %q", d.Headline)
	}
}
