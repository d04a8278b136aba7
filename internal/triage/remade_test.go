package triage_test

import (
	"testing"
	"time"

	"tftriage/internal/model"
	"tftriage/internal/triage"
)

const laterRun = "ffffffff-0000-0000-0000-000000000006"

// remakes has a caller delete an object and make it again, with two commands.
func (b builder) remakes(t thing, caller string, at time.Duration) builder {
	return b.deletes(t, caller, otherRun, at, done...).writes(t, caller, laterRun, at+10*time.Second, done...)
}

// refusedDelete is a run whose delete Azure refused, an hour on.
func refusedDelete(t thing) builder {
	return destroying(t, model.CauseConflict, model.Refused).collectedAfter(time.Hour)
}

// driftedBeforeDelete is refusedDelete for an object in which the refresh finds other values.
func driftedBeforeDelete(t thing, stored, found string) builder {
	b := refusedDelete(t.with(stored)).replans(t.with(found), model.Delete)
	b.Replan.Drift, b.lastFresh().After, b.lastPlanned().After = []model.Change{change(t.with(stored), t.with(found), model.Update)}, "null", "null"
	return b
}

// changedBeforeDeleteCases holds incidents in which someone changes what the rerun would destroy.
func changedBeforeDeleteCases() []verdictCase {
	const hour = time.Hour
	printed := func(b builder) { b.printed(model.PrintedText) }
	dayOld := func(b builder) { b.Plan.Timestamp = started.Add(-24 * hour) }
	created := func(ago time.Duration, by string) func(builder) {
		return func(b builder) { b.lastResource().CreatedAt, b.lastResource().CreatedBy = started.Add(-ago), by }
	}
	hop := func(ip string) string { return `"route":[{"name":"default","next_hop_in_ip_address":"` + ip + `"}]` }
	oldChild := func() builder {
		return refusedDelete(routes).holds(route, "Succeeded").writes(route, stranger, otherRun, -48*hour, done...)
	}
	database, tagged := thing{armType: server.armType + "/pg/databases", name: "orders"}, server.with(`"tags":{"name":"orders"}`)
	scriptFailed := func() builder {
		b := newCase().plans(routes, model.Create).fails(routes, model.Create, model.CauseProvisionerFailed, model.Accepted).runWrites(routes, done...).records(routes).
			holds(routes, "Succeeded").replans(routes, model.Replace).declares(routes, model.Block{Provisioners: true}).collectedAfter(2 * hour)
		b.lastObject().Tainted, b.lastFresh().Reason = true, "replace_because_tainted"
		return b.states(model.CauseFixed, "").states(model.Repeatable, string(routes.address))
	}
	frozen := func(end time.Time) func(builder) {
		return func(b builder) { b.Context.CorrelationID, b.Context.FailedAt = runID, end }
	}
	longScript := func() builder { return scriptFailed().edit(frozen(started.Add(20 * time.Minute))) }
	beforeScript := func(b builder) {
		b.Statements, b.lastFailure().Cause, b.lastFailure().AzureCode = nil, model.CauseAuthExpired, "ExpiredAuthenticationToken"
	}
	grown := func() builder { return driftedBeforeDelete(disk, `"disk_size_gb":64`, `"disk_size_gb":512`) }
	lossAccepted := func() builder {
		return grown().writes(disk, stranger, otherRun, 10*time.Minute, done...).states(model.LossAccepted, string(disk.address)).collectedAfter(6 * hour)
	}
	gateway := thing{address: "azurerm_api_management.gateway", armType: "Microsoft.ApiManagement/service", name: "apim"}
	vault := thing{address: "azurerm_key_vault.keys", armType: "Microsoft.KeyVault/vaults", name: "kv"}
	childDestroyed := func() builder {
		return refusedDelete(routes).plans(route, model.Delete).logs(route, model.Delete, model.Completed).writes(route, pipeline, otherRun, -48*hour, done...)
	}
	ask := steps(model.StepAsk)
	return []verdictCase{
		{"a child that the run destroyed", childDestroyed().lacks(route), rerun, true, routes, pending, nil},
		{"a child that Azure is still deleting", childDestroyed().holds(route, "Deleting"), wait, false, routes, pending, nil},
		{"a child that the run destroyed, and someone restored", childDestroyed().deletes(route, pipeline, runID, 5*time.Second, done...).writes(route, stranger, laterRun, 10*time.Minute, done...).holds(route, "Succeeded"),
			escalate, false, routes, pending, ask},
		{"a child that the run destroyed, and Azure still has", childDestroyed().holds(route, "Succeeded").collectedAfter(time.Minute), escalate, false, routes, pending, ask},
		{"made again before the plan", refusedDelete(disk).remakes(disk, stranger, -26*hour), rerun, true, disk, pending, nil},
		{"made again before the run's own delete was refused", refusedDelete(routes).edit(dayOld).remakes(routes, stranger, -3*hour).deletes(routes, pipeline, runID, 10*time.Second, model.EventFailed),
			escalate, false, routes, pending, ask},
		{"made again, and the plan has no time", refusedDelete(disk).remakes(disk, stranger, -26*hour).edit(printed), escalate, false, disk, pending, ask},
		{"the same, and the run's own delete failed", destroying(routes, model.CauseConflict, model.Accepted).collectedAfter(hour).remakes(routes, stranger, -3*hour).
			deletes(routes, pipeline, runID, 10*time.Second, model.EventAccepted, model.EventFailed).edit(printed), escalate, false, routes, pending, ask},
		{"made again by the pipeline, and the plan has no time", refusedDelete(disk).remakes(disk, pipeline, -26*hour).edit(printed), rerun, true, disk, pending, nil},
		{"made again before a plan that the log dates", refusedDelete(disk).remakes(disk, stranger, -26*hour).edit(printed).edit(func(b builder) { b.Log.Plan.Timestamp = started }),
			rerun, true, disk, pending, nil},
		{"made just before the run, with no event yet", refusedDelete(disk).collectedAfter(time.Minute).edit(created(time.Minute, "")).edit(printed), wait, false, disk, pending, nil},
		{"made by a person, before the exported events begin", refusedDelete(disk).edit(created(20*hour, "ann@example.com")).edit(printed), escalate, false, disk, pending, ask},
		{"edited, and the plan has no time", driftedBeforeDelete(routes, `"guard":false`, `"guard":true`).writes(routes, stranger, otherRun, -hour, done...).edit(printed),
			escalate, false, routes, pending, ask},
		{"given a child, and the plan has no time", oldChild().edit(printed), escalate, false, routes, pending, ask},
		{"the same, and a new approval", oldChild().edit(printed).approves(), escalate, false, routes, pending, ask},
		{"given a child that is named like a tag", destroying(tagged, model.CauseConflict, model.Refused).edit(func(b builder) { b.lastResource().Body = `{"properties":{"state":"Ready"}}` }).
			holds(database, "").writes(database, stranger, otherRun, -time.Second, done...).edit(dayOld).collectedAfter(hour), escalate, false, server, pending, ask},
		{"a child that the plan lists was edited", driftedBeforeDelete(routes, hop("10.0.0.4"), hop("10.9.9.9")).holds(route, "Succeeded").writes(route, stranger, otherRun, 10*time.Minute, done...),
			escalate, false, routes, pending, ask},
		{"restored after its loss was accepted", refusedDelete(disk).states(model.LossAccepted, string(disk.address)).remakes(disk, stranger, 5*hour).collectedAfter(6 * hour),
			escalate, false, disk, pending, ask},
		{"restored by the pipeline's identity after its loss was accepted", refusedDelete(disk).states(model.LossAccepted, string(disk.address)).remakes(disk, pipeline, 5*hour).collectedAfter(6 * hour),
			escalate, false, disk, pending, ask},
		{"restored after its loss was accepted, with no event yet", refusedDelete(disk).states(model.LossAccepted, string(disk.address)).edit(created(-6*hour, "")).collectedAfter(6 * hour),
			escalate, false, disk, pending, ask},
		{"a child that its own create wrote, and the plan has no time", refusedDelete(routes).edit(created(48*hour, "")).holds(route, "Succeeded").
			writes(routes, pipeline, otherRun, -48*hour, done...).writes(route, pipeline, otherRun, -48*hour+time.Minute, done...).edit(printed), rerun, true, routes, pending, nil},
		{"a child that its maker edits after the failure", oldChild().writes(route, stranger, laterRun, 30*time.Minute, done...), escalate, false, routes, pending, ask},
		{"a child that its maker edits after its loss was accepted", oldChild().states(model.LossAccepted, string(routes.address)).writes(route, stranger, laterRun, 3*hour, done...).collectedAfter(4 * hour),
			escalate, false, routes, pending, ask},
		{"a child added much later, under a fixed correlation ID", refusedDelete(routes).edit(created(72*hour, "")).edit(dayOld).holds(route, "Succeeded").
			writes(routes, pipeline, otherRun, -72*hour, done...).writes(route, pipeline, otherRun, -2*hour, done...), escalate, false, routes, pending, ask},
		{"edited, and its loss accepted", lossAccepted(), rerun, true, disk, pending, nil},
		{"edited again by the same machine after its loss was accepted", lossAccepted().writes(disk, stranger, laterRun, 3*hour, done...), escalate, false, disk, pending, ask},
		{"edited by a person after its loss was accepted, and then by the pipeline", lossAccepted().writes(disk, "ann@example.com", laterRun, 3*hour, done...).writes(disk, pipeline, otherRun, 4*hour, done...),
			escalate, false, disk, pending, ask},
		{"edited by the pipeline's identity, and the plan has no time", grown().edit(created(900*hour, "")).writes(disk, pipeline, otherRun, -hour, done...).edit(printed),
			escalate, false, disk, pending, ask},
		{"changed by itself since the pipeline made it, and the plan has no time", driftedBeforeDelete(disk, `"iops":500`, `"iops":120`).edit(created(48*hour, "")).
			writes(disk, pipeline, otherRun, -48*hour, done...).edit(printed), rerun, true, disk, pending, nil},
		{"tainted by a script that wrote it", scriptFailed().writes(routes, pipeline, otherRun, 30*time.Second, done...).edit(func(b builder) { b.Context.CorrelationID = runID }),
			rerun, true, routes, diverged, nil},
		{"left Failed, and a first delete failed too", leftFailed(routes).deletes(routes, stranger, otherRun, 30*time.Minute, model.EventAccepted, model.EventFailed).collectedAfter(hour),
			rollback, false, routes, orphaned, steps(model.StepDelete)},
		{"tainted before its script could run", scriptFailed().edit(beforeScript), rerun, true, routes, diverged, nil},
		{"the same, and another job edited it meanwhile", longScript().edit(beforeScript).writes(routes, pipeline, otherRun, 15*time.Minute, done...), escalate, false, routes, diverged, ask},
		{"edited by a person, and then by its script", longScript().writes(routes, "ann@example.com", laterRun, 10*time.Minute, done...).writes(routes, pipeline, otherRun, 15*time.Minute, done...),
			escalate, false, routes, diverged, ask},
		{"tainted by its script, and edited after a run with no known end", scriptFailed().edit(frozen(time.Time{})).writes(routes, pipeline, otherRun, 90*time.Minute, done...),
			escalate, false, routes, diverged, ask},
		{"left Failed, and someone is deleting it", leftFailed(routes).deletes(routes, stranger, otherRun, 58*time.Minute, model.EventAccepted).collectedAfter(hour), wait, false, routes, unowned, nil},
		{"left Failed, and of a type that can only be purged", leftFailed(gateway), rollback, false, gateway, orphaned, steps(model.StepDelete, model.StepDiagnose)},
		{"left Failed, and of a type that Azure soft-deletes", leftFailed(vault), rollback, false, vault, orphaned, steps(model.StepDelete, model.StepDiagnose)},
		{"tainted by its script", scriptFailed(), rerun, true, routes, diverged, nil},
		{"tainted by its script, and made again since", scriptFailed().remakes(routes, stranger, 10*time.Minute), escalate, false, routes, diverged, ask},
		{"left Failed under a management lock", leftFailed(routes).holds(thing{armType: "Microsoft.Authorization/locks", name: "keep"}, "").
			edit(func(b builder) { b.lastResource().Body = `{"properties":{"level":"CanNotDelete"}}` }), rollback, false, routes, orphaned, steps(model.StepCollect, model.StepDiagnose)},
	}
}

// remadeCreateCases holds incidents in which someone deletes what the run created, and makes it again.
func remadeCreateCases() []verdictCase {
	unnamed := func(b builder) { b.Context.Identity = "" }
	unheard := func() builder {
		return newCase().wants(vnet).fails(vnet, model.Create, model.CauseAuthExpired, model.Accepted).holds(vnet, "Succeeded").collectedAfter(time.Hour)
	}
	orphan := func() builder { return unheard().runWrites(vnet, done...) }
	unsaved := func() builder {
		b := newCase().wants(vnet).logs(vnet, model.Create, model.Completed).runWrites(vnet, done...).holds(vnet, "Succeeded").runFails(model.CauseStateNotSaved).collectedAfter(time.Hour)
		b.Errored = &model.State{Stamp: model.Stamp{Lineage: lineage, Serial: 6}, Objects: []model.Object{b.State.Objects[0], {Slot: vnet.slot(), ID: vnet.id(), Attrs: vnet.recorded()}}}
		return b
	}
	pushAndRemove := steps(model.StepPushState, model.StepRemoveState)
	return []verdictCase{
		{"during the run, where nothing names the run's identity", orphan().remakes(vnet, stranger, 20*time.Second).edit(unnamed), escalate, false, vnet, unowned, nil},
		{"by whoever collects the case", orphan().remakes(vnet, stranger, 20*time.Second).edit(unnamed).collected(model.Checkout{Commit: "abc123"}).
			edit(func(b builder) { b.Collection.Caller, b.Collection.ActivityAsOf = stranger, failed.Add(time.Hour) }), escalate, false, vnet, unowned, nil},
		{"while the run's own event is late", unheard().remakes(vnet, stranger, 20*time.Second).edit(unnamed).collectedAfter(5 * time.Minute), escalate, false, vnet, unowned, nil},
		{"by another job of the same identity", orphan().remakes(vnet, pipeline, 30*time.Second), escalate, false, vnet, unowned, nil},
		{"after it was stated to be ours", orphan().states(model.Ours, string(vnet.address)).remakes(vnet, stranger, 5*time.Hour).collectedAfter(6 * time.Hour), escalate, false, vnet, unowned, nil},
		{"since errored.tfstate recorded it", unsaved().remakes(vnet, stranger, 10*time.Minute), escalate, false, vnet, unowned, pushAndRemove},
		{"the same, with no event yet", unsaved().edit(func(b builder) { b.lastResource().CreatedAt = failed.Add(50 * time.Minute) }), escalate, false, vnet, unowned, pushAndRemove},
		{"before a retry, and errored.tfstate was pushed", found().writes(vnet, pipeline, runID, -5*time.Hour, done...).remakes(vnet, stranger, -2*time.Hour).records(vnet).replans(vnet, model.NoOp).
			edit(func(b builder) { b.Errored = b.State }), escalate, false, vnet, converged, nil},
		{"since the state recorded it", conflict().remakes(nsg, stranger, 10*time.Minute).collectedAfter(time.Hour), rerun, true, nsg, converged, nil},
	}
}

func TestAnApprovalsTargetsAreNotTheRunsIfTheLogShowsMore(t *testing.T) {
	for name, b := range map[string]builder{
		"a log of the targeted work alone": newCase(),
		"a log of more":                    newCase().converges(nsg),
	} {
		b.wants(vnet).fails(vnet, model.Create, model.CauseThrottled, model.Refused).lacks(vnet).collectedAfter(time.Hour).states(model.Approved, "")
		b.Plan, b.Amended = nil, &model.Plan{
			Timestamp: failed.Add(2 * time.Hour), Partial: true, Changes: []model.Change{change(rg, rg, model.NoOp), change(vnet, vnet, model.Create)},
			Saved: &model.SavedPlan{Stamp: b.State.Stamp, Workspace: "default", Targets: []string{string(vnet.address)}},
		}
		if check := triage.Check(b.Case, nil, b.Amended, ""); check.Passed != (len(b.Log.Operations) == 1) {
			t.Errorf("with %s: %s %+v", name, check.Headline, check.Findings)
		}
	}
}
