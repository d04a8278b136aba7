package triage_test

import (
	"testing"
	"time"

	"tftriage/internal/model"
	"tftriage/internal/triage"
)

// othersWorkCases holds incidents in which someone acts after the failure, in a way that the plans alone do not show.
func othersWorkCases() []verdictCase {
	const from, to = `"timeout":30`, `"timeout":4`
	edited := func(b builder, of thing) builder {
		return b.writes(of, stranger, otherRun, 5*time.Minute, done...).collectedAfter(time.Hour)
	}
	afterEdit := func(b builder) { b.Replan.Timestamp = failed.Add(time.Hour) }
	updated := func() builder {
		return conflict().plansChange(routes.with(from), routes.with(to), model.Update).logs(routes, model.Update, model.Completed).runWrites(routes, done...).
			records(routes.with(to)).holds(routes, "Succeeded").replansChange(routes.with(from), routes.with(to), model.Update).edit(afterEdit)
	}
	drifts := func(b builder, of thing, stored, found string) builder {
		b.Replan.Drift = []model.Change{change(of.with(stored), of.with(found), model.Update)}
		return b
	}
	refreshed := func() builder {
		return conflict().plans(routes, model.Create).logs(routes, model.Create, model.Completed).runWrites(routes, done...).
			records(routes.with(`"guard":true`)).holds(routes, "Succeeded").replansChange(routes.with(`"guard":true`), routes, model.Update).edit(afterEdit)
	}
	link := func(group string) thing {
		return thing{address: "azurerm_subnet_network_security_group_association.web", armType: "Microsoft.Network/virtualNetworks/vnet/subnets", name: "web"}.
			with(`"network_security_group_id":"` + nsg.named(group).id() + `"`)
	}
	renamed := thing{address: "azurerm_managed_disk.renamed", armType: disk.armType, name: disk.name}
	lock := thing{armType: "Microsoft.Authorization/locks", name: "keep"}
	noPlan := func(b builder) { b.Plan = nil }
	orphan := func() builder { return lostPoll().runWrites(vnet, done...).collectedAfter(time.Hour) }
	const oldHop, newHop = `"route":[{"name":"default","next_hop_type":"None"}]`, `"route":[{"name":"default","next_hop_type":"Internet"}]`
	rerouted := func() builder {
		return conflict().plansChange(routes.with(oldHop), routes.with(newHop), model.Update).fails(routes, model.Update, model.CauseAuthExpired, model.Accepted).runWrites(routes, done...).
			records(routes.with(oldHop)).holds(routes, "Succeeded").replansChange(routes.with(oldHop), routes.with(newHop), model.Update).collectedAfter(time.Hour)
	}
	return []verdictCase{
		{"an inline child that someone set back under its own ID", edited(rerouted(), route), escalate, false, routes, pending, steps(model.StepAsk)},
		{"an inline child that someone wrote before the run did", rerouted().writes(route, stranger, otherRun, -time.Hour, done...), rerun, true, routes, pending, nil},
		{"a completed update that was set back", edited(updated(), routes), escalate, false, routes, pending, steps(model.StepAsk)},
		{"a hotfix that a refresh has stored", edited(refreshed(), routes), escalate, false, routes, converged, steps(model.StepAsk)},
		{"a newer commit that the same pipeline applied at once", refreshed().writes(routes, pipeline, otherRun, 80*time.Second, done...), escalate, false, routes, converged, nil},
		{"a tag added to tags that are unknown until the apply", drifts(updating(`"tags":{"at":"1"}`, `"tags":null`, `"tags":{"at":"1","fix":"x"}`), nsg, `"tags":{"at":"1"}`, `"tags":{"at":"1","fix":"x"}`).
			edit(func(b builder) {
				b.lastPlanned().AfterUnknown, b.lastFresh().AfterUnknown = `{"tags":true}`, `{"tags":true}`
			}), escalate, false, nsg, diverged, nil},
		{"a hotfix on an object that awaits its replace", drifts(edited(conflict().plansChange(routes.with(from), routes.with(from), model.Replace).records(routes.with(from)).holds(routes, "Succeeded").
			replansChange(routes.with(to), routes.with(from), model.Replace), routes).edit(afterEdit), routes, from, to), escalate, false, routes, pending, nil},
		{"another job of the same identity took the name", newCase().converges(nsg).wants(server).fails(server, model.Create, model.CausePolicyDenied, model.Refused).
			runWrites(server, model.EventFailed).writes(server, pipeline, otherRun, 50*time.Second, done...).holds(server, "Ready"), escalate, false, server, unowned, nil},
		{"a stranger's object that someone imported, with no saved plan", conflict().records(disk).holds(disk, "Succeeded").replans(disk, model.NoOp).
			fails(disk, model.Create, model.CauseAlreadyExists, model.NotSent).edit(noPlan), escalate, false, disk, converged, nil},
		{"a child that came after the loss was accepted", destroying(routes, model.CauseConflict, model.Refused).holds(route, "Succeeded").states(model.LossAccepted, string(routes.address)).
			writes(route, stranger, otherRun, 5*time.Hour, done...), escalate, false, routes, pending, nil},
		{"the responder's own plan, and a log with no times", conflict().collectedAfter(2 * time.Hour).edit(afterEdit).edit(func(b builder) {
			b.Plan.Timestamp, b.Context.StartedAt, b.Context.FailedAt = failed.Add(10*time.Minute), failed.Add(10*time.Minute), failed.Add(15*time.Minute)
			b.lastFailure().AzureCode = "AnotherOperationInProgress"
			for i := range b.Activity.Events {
				b.Activity.Events[i].ErrorCode = b.lastFailure().AzureCode
			}
		}), rerun, false, vnet, pending, nil},
		{"a Failed object with a block of its own create", leftFailed(routes.with(`"route":[{"name":"default"}]`)).holds(route, "Failed"), rollback, false, routes, orphaned, steps(model.StepDelete)},
		{"a delete that took effect unheard, with only its log", newCase().fails(disk, model.Delete, model.CauseAuthExpired, model.Accepted).records(disk).lacks(disk).
			replans(disk, model.NoOp).refreshFindsGone(disk).edit(noPlan), rerun, false, disk, notPresent, nil},
		{"a list in another order", updating(`"dns":["a","b"],"v":1`, `"dns":["a","b"],"v":2`, `"dns":["b","a"],"v":1`), escalate, false, nsg, pending, nil},
		{"a hotfix, with no approved plan", edited(updating(from, to, `"timeout":9`), nsg).edit(noPlan).edit(afterEdit), escalate, false, nsg, pending, steps(model.StepAsk)},
		{"an association to remove that now leads elsewhere", destroying(link("web"), model.CauseConflict, model.Refused).replans(link("quarantine"), model.Delete),
			escalate, false, link(""), pending, nil},
		{"a restored disk, and a new approval", destroying(disk, model.CauseAuthExpired, model.Accepted).deletes(disk, pipeline, runID, 10*time.Second, done...).
			writes(disk, stranger, otherRun, 70*time.Second, done...).edit(afterEdit).approves(), escalate, false, disk, pending, nil},
		{"someone's new child, and a new approval", edited(destroying(routes, model.CauseConflict, model.Refused).holds(route, "Succeeded"), route).edit(afterEdit).approves(),
			escalate, false, routes, pending, nil},
		{"a rename that someone finished by an import", destroying(disk, model.CauseConflict, model.Refused).keeps(renamed), escalate, false, disk, pending, steps(model.StepRemoveState)},
		{"a management lock", destroying(disk, model.CauseConflict, model.Refused).holds(lock, "").edit(func(b builder) { b.lastResource().Body = `{"properties":{"level":"CanNotDelete"}}` }),
			rerun, false, disk, pending, nil},
		{"a destroy, with only its log", destroying(disk, model.CauseConflict, model.Refused).replans(disk, model.NoOp).edit(noPlan), escalate, false, disk, diverged, nil},
		{"an orphan that was made again, with no event yet", orphan().edit(func(b builder) { b.lastResource().CreatedAt = failed.Add(40 * time.Minute) }), escalate, false, vnet, unowned, nil},
		{"an orphan's tag that changed, with no event yet", orphan().edit(func(b builder) {
			b.lastPlanned().After = vnet.with(`"tags":{"mode":"a"}`).planned()
			b.lastFresh().After = b.lastPlanned().After
			b.lastResource().Body = `{"location":"westeurope","tags":{"mode":"hotfix"}}`
			b.Reality.History = []model.ResourceChange{{ID: vnet.id(), Type: "Update", At: failed.Add(40 * time.Minute)}}
		}), escalate, false, vnet, orphaned, nil},
		{"a retry whose plan found the disk gone", newCase().converges(nsg).wants(disk).fails(disk, model.Create, model.CauseThrottled, model.Refused).lacks(disk).
			deletes(disk, pipeline, otherRun, -time.Hour, done...).edit(func(b builder) { b.Plan.Drift = []model.Change{change(disk, disk, model.Delete)} }), escalate, false, disk, pending, nil},
	}
}

// Some services store the object and then answer with an error, so its maker's write looks refused.
func TestAnImportDoesNotUndoAnEditOfAnObjectWhoseCreateLooksRefused(t *testing.T) {
	for _, edited := range []bool{false, true} {
		b := found().writes(vnet, pipeline, otherRun, -time.Hour, model.EventFailed).states(model.Ours, string(vnet.address)).collectedAfter(2 * time.Hour)
		if edited {
			b.writes(vnet, stranger, laterRun, 5*time.Minute, done...)
		}
		imported := change(vnet.with(`"tags":{"fix":"x"}`), vnet, model.Update)
		imported.Importing, imported.ImportID = true, vnet.id()
		plan := &model.Plan{Timestamp: failed.Add(3 * time.Hour), Changes: []model.Change{change(rg, rg, model.NoOp), change(nsg, nsg, model.NoOp), imported}}
		if check := triage.Check(b.Case, nil, plan, ""); check.Passed == edited {
			t.Errorf("edited %v: %s %+v", edited, check.Headline, check.Findings)
		}
	}
}
