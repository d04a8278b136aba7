package triage_test

import (
	"slices"
	"time"

	"tftriage/internal/model"
)

// drawnCases holds the kinds of incident in which the sweep's drawn incidents found wrong advice.
func drawnCases() []verdictCase {
	pet := thing{address: "random_pet.name"}
	// namedAfterPet is a killed run that made an object whose name it had drawn. Only the Activity Log has that name.
	namedAfterPet := func(t thing) builder {
		b := newCase().wants(pet).wants(t).killed().runWrites(t, done...).holds(t, "Succeeded").collectedAfter(time.Hour).states(model.JobDead, "lock-1")
		b.Context.CorrelationID = runID
		for _, ch := range []*model.Change{b.lastPlanned(), b.lastFresh()} {
			ch.After, ch.AfterUnknown = `{"location":"westeurope","resource_group_name":"rg-shop"}`, `{"id":true,"name":true}`
			ch.DependsOn, ch.Arguments = []model.Address{pet.address}, []string{"location", "name", "resource_group_name"}
		}
		return b
	}
	noPlan := func(b builder) { b.Plan = nil }
	refusedUnheard := newCase().converges(nsg).wants(vnet).lacks(vnet).runWrites(vnet, model.EventAccepted, model.EventFailed).edit(func(b builder) { b.Log = nil })
	editedAndDoomed := func() builder {
		b := destroying(routes.with(`"guard":false`), model.CauseConflict, model.Refused).replans(routes.with(`"guard":true`), model.Delete)
		b.Replan.Drift, b.lastFresh().After = []model.Change{change(routes.with(`"guard":false`), routes.with(`"guard":true`), model.Update)}, "null"
		return b
	}
	busyDelete := func() builder {
		return newCase().plans(identity, model.Delete).records(identity).holds(identity, "").replans(identity, model.Delete).
			fails(identity, model.Delete, model.CauseConflict, model.Refused).edit(func(b builder) { b.lastFailure().AzureCode = "AnotherOperationInProgress" })
	}
	return []verdictCase{
		{"an edit to an object that awaits its delete", editedAndDoomed().writes(routes, stranger, otherRun, 5*time.Minute, done...).collectedAfter(time.Hour), escalate, false, routes, pending, steps(model.StepAsk)},
		{"the same, and a policy wrote it afterwards", editedAndDoomed().writes(routes, stranger, otherRun, 5*time.Minute, done...).writes(routes, lineage, lineage, 9*time.Minute).
			collectedAfter(time.Hour).edit(func(b builder) { b.Activity.Events[len(b.Activity.Events)-1].ByPolicy = true }), escalate, false, routes, pending, nil},
		{"the same, during a run whose identity is not known", editedAndDoomed().writes(routes, stranger, otherRun, 20*time.Second, done...).collectedAfter(time.Hour).edit(func(b builder) {
			b.Context.Identity, b.Activity.Events = "", slices.DeleteFunc(b.Activity.Events, func(e model.Event) bool { return e.Caller == pipeline })
		}), escalate, false, routes, pending, nil},
		{"the same, with no event yet", editedAndDoomed(), wait, false, routes, pending, nil},
		{"the same, with no event 20 minutes later", editedAndDoomed().collectedAfter(time.Hour), rerun, true, routes, pending, nil},
		{"an object whose drawn name is lost", namedAfterPet(identity), rollback, false, identity, orphaned, steps(model.StepDelete, model.StepApply)},
		{"the same, deleted before the Activity Log shows it", namedAfterPet(identity).edit(func(b builder) { b.Reality.Resources = b.Reality.Resources[:1] }).lacks(identity),
			rerun, false, identity, pending, steps(model.StepUnlock, model.StepApply)},
		{"the same, with nothing but its time and caller", namedAfterPet(identity).edit(func(b builder) { b.Context.CorrelationID = "" }), escalate, false, identity, unowned, steps(model.StepAsk)},
		{"the same, where a person may have run the apply", namedAfterPet(disk).edit(func(b builder) {
			b.Context.CorrelationID, b.Context.Identity = "", ""
			for i := range b.Activity.Events {
				b.Activity.Events[i].Caller = "someone@example.com"
			}
		}).collected(model.Checkout{}).edit(func(b builder) { b.Collection.ActivityAsOf = failed.Add(time.Hour) }), escalate, false, disk, model.ClassUnknown, nil},
		{"the same, for a type that holds data", namedAfterPet(disk), escalate, false, disk, orphaned, steps(model.StepAsk)},
		{"the same, after someone else wrote it", namedAfterPet(identity).writes(identity, stranger, otherRun, 5*time.Minute, done...), escalate, false, identity, orphaned, nil},
		{"a create that failed in its one answer, and left the object Failed", newCase().wants(identity).fails(identity, model.Create, model.CauseServiceFault, "").
			runWrites(identity, model.EventFailed).holds(identity, "Failed").edit(func(b builder) {
			b.Context.Identity, b.lastFailure().AzureCode, b.Activity.Events[1].ErrorCode = "", "InternalServerError", "InternalServerError"
		}), rollback, false, identity, orphaned, steps(model.StepDelete)},
		{"a Failed object that was deleted after the fresh plan", conflict().deletes(vnet, stranger, otherRun, time.Hour, done...), rerun, true, vnet, pending, nil},
		{"a child that went with its parent, outside the run's -target", conflict().records(route).lacks(route).edit(func(b builder) {
			b.Plan.Partial, b.Replan.Partial, b.Plan.Saved.Targets = true, true, []string{string(vnet.address)}
		}), rerun, true, route, notPresent, nil},
		{"an object with no event yet, and a log that is cut short", newCase().wants(routes).holds(routes, "Succeeded").killed(), wait, false, routes, unowned, nil},
		{"a killed run of the identity that deployed the stack", newCase().keeps(nsg).writes(nsg, pipeline, otherRun, -48*time.Hour, done...).wants(routes).holds(routes, "Succeeded").
			runWrites(routes, done...).killed().edit(func(b builder) { b.Context.Identity = "" }), imports, false, routes, orphaned, nil},
		{"an object that the stack's first deployer made by hand", newCase().keeps(nsg).writes(nsg, "admin@example.com", otherRun, -48*time.Hour, done...).wants(routes).holds(routes, "Succeeded").
			writes(routes, "admin@example.com", runID, 30*time.Second, done...).killed().edit(func(b builder) { b.Context.Identity = "" }), escalate, false, routes, unowned, nil},
		{"a delete that may have met its own first request, on a type with no state word", busyDelete(), wait, false, identity, pending, nil},
		{"the same, once its refusal is logged", busyDelete().deletes(identity, pipeline, runID, 10*time.Second, model.EventFailed), rerun, true, identity, pending, nil},
		{"a recorded object that someone soft-deleted", conflict().plans(disk, model.NoOp).records(disk).replans(disk, model.Create).refreshFindsGone(disk).lacks(disk).
			edit(func(b builder) { b.Reality.SoftDeleted = []model.SoftDeleted{{ID: disk.id()}} }), escalate, false, disk, notPresent, steps(model.StepRecover)},
		{"data that a run with only deletes and no plan destroyed", newCase().logs(disk, model.Delete, model.Completed).lacks(disk).replans(disk, model.Create).
			runFails(model.CauseThrottled).edit(noPlan), escalate, false, disk, pending, steps(model.StepRestoreData, model.StepPlan)},
		{"a failure that only the Activity Log shows", refusedUnheard, rerun, false, vnet, pending, steps(model.StepFixCause)},
		{"a healthy tainted object that is replaced by creating first", newCase().plans(routes, model.Create).fails(routes, model.Create, model.CauseAuthExpired, model.Accepted).
			runWrites(routes, done...).records(routes).holds(routes, "Succeeded").replans(routes, model.ReplaceCreateFirst).edit(func(b builder) { b.lastObject().Tainted = true }),
			rerun, false, routes, diverged, steps(model.StepUntaint)},
		{"a deleted object that no plan makes again", conflict().records(disk).lacks(disk).refreshFindsGone(disk).edit(noPlan), rerun, false, disk, notPresent, nil},
		{"a deleted object that the plan makes again", conflict().keeps(routes).replans(routes, model.Create).refreshFindsGone(routes).edit(func(b builder) {
			b.Reality.Resources = b.Reality.Resources[:len(b.Reality.Resources)-1]
		}).lacks(routes), escalate, false, routes, notPresent, steps(model.StepPlan)},
		{"a create that finished and is gone, as a person states", lostPoll().runWrites(vnet, done...).collectedAfter(time.Hour).edit(func(b builder) {
			b.Reality.Resources = b.Reality.Resources[:len(b.Reality.Resources)-1]
		}).lacks(vnet).states(model.NotThere, string(vnet.address)), rerun, true, vnet, pending, nil},
		{"an import in a checkout with a later commit", lostPoll().runWrites(vnet, done...).replans(routes, model.Create).lacks(routes), imports, false, vnet, orphaned, steps(model.StepImport, model.StepPlan)},
	}
}
