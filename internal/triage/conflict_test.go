package triage_test

import (
	"time"

	"tftriage/internal/model"
)

// exported turns Azure's answers into a person's listing, which has no 404s.
func exported(b builder) {
	b.Reality.Misses, b.Reality.Listings = nil, []model.Listing{{Via: model.ViaExport, Complete: true}}
	for i := range b.Reality.Resources {
		b.Reality.Resources[i].Via = model.ViaExport
	}
}

func sourcesThatDisagreeOnOwnership() []verdictCase {
	const ambiguous = model.ClassAmbiguousOwner
	return []verdictCase{
		{"written before the run, under a reused correlation ID", lostPoll().writes(vnet, pipeline, runID, -time.Hour, done...), escalate, false, vnet, ambiguous, nil},
		{"made again after the run", lostPoll().edit(func(b builder) { b.lastResource().CreatedAt = failed.Add(time.Hour) }), escalate, false, vnet, ambiguous, nil},
		{"only edited by another since", lostPoll().runWrites(vnet, done...).writes(vnet, stranger, otherRun, time.Hour, done...),
			imports, false, vnet, model.ClassCreatedNotRecorded, nil},
		{"another state's errored.tfstate", lostPoll().runFails(model.CauseStateNotSaved).edit(func(b builder) {
			b.Errored = &model.State{Stamp: model.Stamp{Lineage: otherRun, Serial: 9}}
		}), escalate, false, vnet, model.ClassCreatedNotRecorded, steps(model.StepCollect, model.StepFixCause)},
	}
}

func sourcesThatDisagreeOnAbsence() []verdictCase {
	gone := func() builder {
		return newCase().converges(nsg).wants(vnet).fails(vnet, model.Create, model.CauseAlreadyExists, model.NotSent).lacks(vnet)
	}
	lock := thing{address: "azurerm_management_lock.keep", armType: "Microsoft.Authorization/locks", name: "keep"}.with(`"scope":"` + group + `"`)
	return []verdictCase{
		{"absent, and written by another since", conflict().writes(vnet, stranger, otherRun, 5*time.Minute, done...), escalate, false, vnet, model.ClassUnknown, nil},
		{"absent, and another's write was refused", conflict().writes(vnet, stranger, otherRun, 5*time.Minute, model.EventFailed), rerun, true, vnet, model.ClassPending, nil},
		{"in the way, then a 404", gone(), rerun, true, vnet, model.ClassPending, nil},
		{"in the way, then left out of an export", gone().edit(exported), rerun, false, vnet, model.ClassPending, steps(model.StepCollect)},
		{"in the way, then stated to be gone", gone().edit(exported).states(model.NotThere, string(vnet.address)), rerun, true, vnet, model.ClassPending, nil},
		{"a lock, which no listing of a group has", newCase().converges(nsg).wants(lock).logs(lock, model.Create, model.Completed).killed().edit(exported),
			imports, false, lock, model.ClassCreatedNotRecorded, nil},
	}
}

func sourcesThatDisagreeWithTheFreshPlan() []verdictCase {
	refreshFinds := func(to thing, action model.Action) func(builder) {
		return func(b builder) {
			b.Refresh = &model.Plan{Timestamp: b.Replan.Timestamp, RefreshOnly: true, Drift: []model.Change{change(nsg, to, action)}}
		}
	}
	tagged := func(tags string) builder {
		return conflict().edit(func(b builder) {
			b.State.Objects[1].Attrs = nsg.with(`"tags":{}`).recorded()
			b.replans(nsg.with(`"tags":{}`), model.NoOp).lastResource().Body = model.Value(`{"location":"westeurope","tags":` + tags + `}`)
		})
	}
	groupIs := func(state string, needed ...model.Address) builder {
		return conflict().edit(func(b builder) { b.Reality.Resources[0].ProvisioningState, b.Plan.Changes[2].DependsOn = state, needed })
	}
	return []verdictCase{
		{"a write before the plan", conflict().writes(nsg, stranger, otherRun, 5*time.Minute, done...).collectedAfter(10 * time.Minute), rerun, true, nsg, model.ClassConverged, nil},
		{"a write after the plan", conflict().writes(nsg, stranger, otherRun, 5*time.Minute, done...), rerun, false, nsg, model.ClassConverged, nil},
		{"another's write that still runs", conflict().writes(nsg, stranger, otherRun, 5*time.Minute).collectedAfter(10 * time.Minute), wait, false, nsg, model.ClassConverged, nil},
		{"a refresh that finds it gone", conflict().edit(refreshFinds(nsg, model.Delete)), rerun, false, nsg, model.ClassConverged, nil},
		{"a refresh that finds it changed", conflict().edit(refreshFinds(nsg.with(`"tags":{"a":"b"}`), model.Update)), rerun, false, nsg, model.ClassDiverged, nil},
		{"a tag that only Azure has", tagged(`{"a":"b"}`), rerun, false, nsg, model.ClassDiverged, nil},
		{"a hidden tag", tagged(`{"hidden-link":"b"}`), rerun, true, nsg, model.ClassConverged, nil},
		{"an object outside the change that differs", conflict().writes(rg, pipeline, otherRun, -time.Hour, done...).edit(func(b builder) {
			b.Reality.Resources[0].Body = `{"location":"eastus"}`
		}), rerun, false, rg, model.ClassDiverged, nil},
		{"a Failed dependency", groupIs("Failed", rg.address), rerun, false, rg, model.ClassDiverged, nil},
		{"a busy dependency", groupIs("Deleting", rg.address), wait, false, rg, model.ClassPending, nil},
		{"a Failed bystander", groupIs("Failed"), rerun, true, rg, model.ClassDiverged, nil},
		{"an update that shows no change", conflict().replans(rg, model.Update), rerun, false, rg, model.ClassConverged, nil},
		{"another run's log", conflict().logs(rg, model.Create, model.Completed), rerun, false, rg, model.ClassConverged, nil},
		{"a replace of what the run left tainted", conflict().replans(nsg, model.Replace).edit(func(b builder) { b.lastObject().Tainted = true }),
			rerun, false, nsg, model.ClassDiverged, steps(model.StepUntaint)},
	}
}

func runningWriteToAnObjectThatLooksHealthy() []verdictCase {
	running := func(action model.Action, state string, statuses ...model.EventStatus) builder {
		b := newCase().plans(nsg, action).fails(nsg, action, model.CauseAuthExpired, model.Accepted).
			records(nsg).holds(nsg, state).replans(nsg, action).runWrites(nsg, statuses...)
		for i := range b.Activity.Events {
			if action == model.Delete {
				b.Activity.Events[i].Verb = model.VerbDelete
			}
		}
		return b
	}
	const accepted, pending = model.EventAccepted, model.ClassPending
	return []verdictCase{
		{"a delete", running(model.Delete, "", accepted), wait, false, nsg, pending, steps(model.StepWait)},
		{"an update", running(model.Update, "", accepted), wait, false, nsg, pending, steps(model.StepWait)},
		{"an update that looks finished, while events may still arrive", running(model.Update, "Succeeded", accepted), wait, false, nsg, pending, nil},
		{"an update that Azure shows finished", running(model.Update, "Succeeded", accepted).collectedAfter(time.Hour), rerun, true, nsg, pending, nil},
		{"a delete that failed", running(model.Delete, "", accepted, model.EventFailed), rerun, true, nsg, pending, nil},
		{"a delete whose end never came", running(model.Delete, "", accepted).collectedAfter(4 * time.Hour), rerun, true, nsg, pending, nil},
		{"a delete that the log shows refused", running(model.Delete, "").edit(func(b builder) { b.Log.Failures[0].Stage = model.Refused }), rerun, true, nsg, pending, nil},
	}
}

func anEmptyListingAnswersOnlyForAnEmptyState() []verdictCase {
	emptyExport := func(b builder) {
		b.Reality = &model.Reality{Listings: []model.Listing{{Via: model.ViaExport, Complete: true}}}
	}
	first := func() builder {
		b := newCase()
		b.Plan.Changes, b.Replan.Changes, b.State.Objects = nil, nil, nil
		return b.wants(rg).wants(vnet).edit(emptyExport)
	}
	return []verdictCase{
		{"the first create of all is refused", first().fails(rg, model.Create, model.CauseConflict, model.Refused),
			rerun, true, vnet, model.ClassPending, nil},
		{"it was accepted", first().fails(rg, model.Create, model.CauseAuthExpired, model.Accepted),
			escalate, false, rg, model.ClassUnknown, nil},
		{"the state has objects", conflict().edit(emptyExport), rerun, false, vnet, model.ClassPending, steps(model.StepCollect)},
	}
}

func withNoLogALoggedRefusalShowsAbsence() []verdictCase {
	refused := func(code string) builder {
		b := newCase().wants(vnet).runWrites(vnet, model.EventFailed)
		b.Log, b.Activity.Events[1].ErrorCode = nil, code
		return b
	}
	return []verdictCase{
		{"by a policy", refused("RequestDisallowedByPolicy"), rerun, false, vnet, model.ClassPending, steps(model.StepCollect, model.StepFixCause)},
		{"and then written", refused("RequestDisallowedByPolicy").writes(vnet, stranger, otherRun, 2*time.Minute, done...),
			escalate, false, vnet, model.ClassUnknown, nil},
		{"in a log that is cut short", refused("RequestDisallowedByPolicy").edit(func(b builder) { b.Activity.Incomplete = "it has a next page" }),
			escalate, false, vnet, model.ClassUnknown, nil},
		{"because it exists", refused("ResourceAlreadyExists"), escalate, false, vnet, model.ClassUnknown, nil},
		{"a server's error is no refusal", refused("InternalServerError"), escalate, false, vnet, model.ClassUnknown, nil},
	}
}
