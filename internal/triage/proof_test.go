package triage_test

import (
	"time"

	"tftriage/internal/model"
)

func createCases() []verdictCase {
	busy := func(of thing) builder {
		return newCase().converges(nsg).wants(of).fails(of, model.Create, model.CauseConflict, model.Refused).
			edit(func(b builder) { b.lastFailure().AzureCode = "AnotherOperationInProgress" })
	}
	throttled := func() builder {
		return newCase().converges(nsg).wants(server).fails(server, model.Create, model.CauseThrottled, model.Refused)
	}
	elsewhere := func(b builder) {
		b.Plan.Changes, b.Replan.Changes, b.State.Objects, b.Reality.Resources = b.Plan.Changes[1:], b.Replan.Changes[1:], nil, nil
		b.Context.Subscription, b.Context.Origins = group[15:51], map[string]string{"subscription": model.OriginProvider}
	}
	return []verdictCase{
		{"a conflict that the Activity Log shows refused", busy(vnet).runWrites(vnet, model.EventFailed).lacks(vnet), rerun, true, vnet, pending, nil},
		{"a conflict with no event yet", busy(vnet).lacks(vnet), wait, false, vnet, pending, nil},
		{"a conflict with no event an hour on", busy(vnet).lacks(vnet).collectedAfter(time.Hour), rerun, true, vnet, pending, nil},
		{"a conflict with the provider's own first request", busy(disk).runWrites(disk, model.EventAccepted).writes(disk, pipeline, runID, 20*time.Second, model.EventFailed).lacks(disk),
			wait, false, disk, pending, nil},
		{"the same, once that request has finished", busy(disk).runWrites(disk, done...).writes(disk, pipeline, runID, 20*time.Second, model.EventFailed).holds(disk, "Succeeded"),
			imports, false, disk, orphaned, nil},
		{"a later call was refused", throttled().runWrites(server, done...).holds(server, "Ready"), imports, false, server, orphaned, nil},
		{"a later call was refused, and no event is in", throttled().holds(server, "Ready"), wait, false, server, unowned, nil},
		{"a call was refused, and Azure was not asked", throttled(), escalate, false, server, unknown, nil},
		{"a call was refused, and Azure lacks it", throttled().lacks(server), rerun, true, server, pending, nil},
		{"a refusal, with no read since", newCase().converges(nsg).wants(vnet).fails(vnet, model.Create, model.CauseThrottled, model.Refused), rerun, false, vnet, pending, steps(model.StepCollect)},
		{"a create that never started, and was not looked up", conflict().wants(disk), rerun, false, disk, pending, steps(model.StepCollect)},
		{"a create that never started, and cannot be looked up", conflict().wants(release), rerun, true, release, pending, nil},
		{"the same, with a provider that overwrites", conflict().wants(release).declares(release, model.Block{}).edit(func(b builder) { b.Config.OverwritesExisting = true }),
			rerun, false, release, pending, nil},
		{"an accepted create, with a provider that overwrites", lostPoll().runWrites(vnet, done...).declares(vnet, model.Block{}).edit(func(b builder) { b.Config.OverwritesExisting = true }),
			escalate, false, vnet, unowned, nil},
		{"someone's create is running at the same ID", conflict().wants(disk).lacks(disk).writes(disk, stranger, otherRun, 90*time.Second, model.EventAccepted), escalate, false, disk, unknown, nil},
		{"a new object that keeps its predecessor's name", conflict().plans(routes, model.ReplaceCreateFirst).records(routes).holds(routes, "Succeeded").replans(routes, model.ReplaceCreateFirst),
			escalate, false, routes, pending, nil},
		{"a replace that deletes the holder first", conflict().plans(routes, model.Replace).records(routes).holds(routes, "Succeeded").replans(routes, model.Replace), rerun, true, routes, pending, nil},
		{"a replace whose new name is taken", conflict().plansChange(routes, routes.named("new"), model.Replace, "name").records(routes).holds(routes, "Succeeded").
			holds(routes.named("new"), "Succeeded").replansChange(routes, routes.named("new"), model.Replace), escalate, false, routes, unowned, nil},
		{"a group that is gone", conflict().edit(func(b builder) {
			b.Plan.Changes, b.Replan.Changes, b.State.Objects, b.Reality.Resources = b.Plan.Changes[2:], b.Replan.Changes[2:], nil, nil
			b.Log.Operations, b.Reality.Misses[0].Code, b.Context.Subscription = b.Log.Operations[1:], "ResourceGroupNotFound", group[15:51]
		}), escalate, false, vnet, pending, nil},
		{"a child that the replace of its parent took along", newCase().plans(routes, model.Replace).logs(routes, model.Delete, model.Completed).
			fails(routes, model.Create, model.CauseThrottled, model.Refused).lacks(routes).replans(routes, model.Create).
			plans(route, model.NoOp).records(route).lacks(route).replans(route, model.Create).refreshFindsGone(route), rerun, true, route, notPresent, nil},
		{"a 404 in a subscription that is only a guess", newCase().wants(disk).fails(disk, model.Create, model.CauseAuthExpired, model.Accepted).lacks(disk).collectedAfter(time.Hour).edit(elsewhere),
			escalate, false, disk, unknown, nil},
		{"the same, for a create that never started", newCase().wants(disk).runFails(model.CauseAuthExpired).lacks(disk).edit(elsewhere), rerun, false, disk, pending, nil},
		{"a namesake in a subscription that is only a guess", newCase().wants(disk).fails(disk, model.Create, model.CauseAuthExpired, model.Accepted).collectedAfter(time.Hour).edit(elsewhere).holds(disk, "Succeeded"),
			escalate, false, disk, unowned, nil},
	}
}

// updating is a run whose update of the security group met an error, and whose fresh plan starts from found.
func updating(from, to, found string) builder {
	b := newCase().plansChange(nsg.with(from), nsg.with(to), model.Update).fails(nsg, model.Update, model.CauseConflict, model.Refused)
	return b.records(nsg.with(from)).holds(nsg, "Succeeded").replansChange(nsg.with(found), nsg.with(to), model.Update)
}

func updateCases() []verdictCase {
	const from, to = `"tags":{"v":"1"},"public":true`, `"tags":{"v":"2"},"public":true`
	made := func(stored, found string) builder {
		return conflict().plans(routes.with(`"tags":{"v":"1"}`), model.Create).logs(routes, model.Create, model.Completed).runWrites(routes, done...).
			records(routes.with(stored)).holds(routes, "Succeeded").replansChange(routes.with(found), routes.with(`"tags":{"v":"1"}`), model.Update).
			edit(func(b builder) { b.lastResource().Body = `{}` })
	}
	flushes := []model.Invocation{{Action: "action.azurerm_redis_flush.all", Trigger: nsg.address}}
	return []verdictCase{
		{"what remains of an update", updating(from, to, from), rerun, true, nsg, pending, nil},
		{"someone turned a flag off", updating(from, to, `"tags":{"v":"1"},"public":false`).writes(nsg, stranger, otherRun, 70*time.Second, done...), escalate, false, nsg, pending, steps(model.StepAsk)},
		{"someone set the same tag", updating(from, to, `"tags":{"v":"hotfix"},"public":true`), escalate, false, nsg, pending, nil},
		{"someone added a member", updating(`"subnet":[{"name":"a"}]`, `"subnet":[{"name":"a"},{"name":"b"}]`, `"subnet":[{"name":"a"},{"name":"theirs"}]`), escalate, false, nsg, pending, nil},
		{"a policy's tag that came with the run's create", made(`"tags":{"v":"1","owner":"x"}`, `"tags":{"v":"1","owner":"x"}`), rerun, true, routes, converged, nil},
		{"a tag that someone added after the run's create", made(`"tags":{"v":"1"}`, `"tags":{"v":"1","owner":"x"}`), escalate, false, routes, converged, nil},
		{"a move that nobody approved", conflict().edit(func(b builder) { b.Replan.Changes[1].MovedFrom = "azurerm_network_security_group.old" }), escalate, false, nsg, converged, nil},
		{"an import that nobody approved", conflict().replans(disk, model.NoOp).edit(func(b builder) { b.lastFresh().Importing, b.lastFresh().ImportID = true, disk.id() }),
			escalate, false, vnet, pending, nil},
		{"an action that nobody approved", conflict().edit(func(b builder) { b.Replan.Invocations = flushes }), escalate, false, vnet, pending, nil},
		{"an approved action that has not started", conflict().edit(func(b builder) { b.Plan.Invocations, b.Replan.Invocations = flushes, flushes }), rerun, true, vnet, pending, nil},
		{"a plan with a part that is not known", conflict().edit(func(b builder) { b.Replan.NotUnderstood = []string{"teleportations"} }), rerun, false, vnet, pending, nil},
	}
}

// destroying is a run whose delete of an object met an error, and which the fresh plan deletes again.
func destroying(of thing, cause model.Cause, stage model.Stage) builder {
	return newCase().plans(of, model.Delete).fails(of, model.Delete, cause, stage).records(of).holds(of, "Succeeded").replans(of, model.Delete)
}

func principal(id string) thing { return identity.with(`"principal_id":"` + id + `"`) }

func deleteCases() []verdictCase {
	unheard := func(of thing) builder { return destroying(of, model.CauseAuthExpired, model.Accepted) }
	refused := func(of thing) builder { return destroying(of, model.CauseConflict, model.Refused) }
	createdAt := func(at time.Time) func(builder) { return func(b builder) { b.lastResource().CreatedAt = at } }
	return []verdictCase{
		{"a delete that was refused", refused(disk), rerun, true, disk, pending, nil},
		{"deleted unheard, and restored", unheard(disk).deletes(disk, pipeline, runID, 10*time.Second, done...).writes(disk, stranger, otherRun, 70*time.Second, done...),
			escalate, false, disk, pending, steps(model.StepAsk)},
		{"restored, where nothing dates the run", unheard(disk).deletes(disk, pipeline, runID, 10*time.Second, done...).writes(disk, stranger, otherRun, 70*time.Second, done...).
			collectedAfter(time.Hour).edit(func(b builder) { b.Plan, b.Context.StartedAt = nil, time.Time{} }), escalate, false, disk, pending, nil},
		{"restored, with no event yet", unheard(disk).edit(createdAt(failed.Add(time.Minute))), escalate, false, disk, pending, nil},
		{"restored, and its loss accepted", unheard(disk).edit(createdAt(failed.Add(time.Minute))).collectedAfter(time.Hour).states(model.LossAccepted, string(disk.address)), rerun, true, disk, pending, nil},
		{"older than the plan", unheard(disk).edit(createdAt(started.Add(-time.Hour))).collectedAfter(time.Hour), rerun, true, disk, pending, nil},
		{"made again with another principal", refused(principal("a")).replans(principal("b"), model.Delete), escalate, false, identity, pending, nil},
		{"with the same principal", refused(principal("a")), rerun, true, identity, pending, nil},
		{"with someone's new child", refused(routes).holds(route, "Succeeded").writes(route, stranger, otherRun, 70*time.Second, done...), escalate, false, routes, pending, nil},
		{"with a child of unknown age", refused(routes).holds(route, "Succeeded"), escalate, false, routes, pending, nil},
		{"with a child from before the plan", refused(routes).holds(route, "Succeeded").writes(route, stranger, otherRun, -48*time.Hour, done...), rerun, true, routes, pending, nil},
		{"with a child that the plan shows", refused(routes.with(`"route":[{"name":"default"}]`)).holds(route, "Succeeded"), rerun, true, routes, pending, nil},
		{"a failed destroy, planned normally", refused(disk).edit(func(b builder) { b.Plan.Saved.Destroy = true }), rerun, false, disk, pending, nil},
		{"a failed destroy, planned with -destroy", refused(disk).edit(func(b builder) {
			b.Plan.Saved.Destroy, b.Plan.Changes[0], b.Replan.Changes[0] = true, change(rg, rg, model.Delete), change(rg, rg, model.Delete)
		}), rerun, true, disk, pending, nil},
	}
}

func approvedWorkCases() []verdictCase {
	rotating := func(attribute string, outcome func(builder)) builder {
		from, to := server.with(`"`+attribute+`":"a"`), server.with(`"`+attribute+`":"b"`)
		return newCase().plansChange(from, to, model.Update).edit(outcome).records(to).holds(server, "Ready").replans(to, model.NoOp).collectedAfter(time.Hour).states(model.CauseFixed, "")
	}
	timesOut := func(b builder) { b.fails(server, model.Update, model.CauseTimeout, "") }
	renewing := func(again model.Action) builder {
		b := newCase().plans(identity, model.Replace).fails(identity, model.Delete, model.CauseConflict, model.Refused).records(identity).holds(identity, "").replans(identity, again)
		b.lastPlanned().Reason = "replace_by_request"
		return b
	}
	provisioned := func(of thing) builder {
		b := newCase().plans(of, model.Create).fails(of, model.Create, model.CauseProvisionerFailed, model.Accepted).records(of).holds(of, "Succeeded").
			replans(of, model.Replace).declares(of, model.Block{Provisioners: true}).states(model.CauseFixed, "")
		b.lastObject().Tainted, b.lastFresh().Reason = true, "replace_because_tainted"
		return b
	}
	flush := model.Invocation{Action: "action.azurerm_redis_flush.all", Trigger: nsg.address}
	actionFailed := func(b builder) {
		b.Plan.Invocations, b.Log.Invocations = []model.Invocation{flush}, []model.Invocation{{Action: flush.Action, Trigger: flush.Trigger, Outcome: model.Failed}}
	}
	return []verdictCase{
		{"a password that Azure may never have got", rotating("administrator_password", timesOut), escalate, false, server, diverged, nil},
		{"the same, with a new approval", rotating("administrator_password", timesOut).approves(), escalate, false, server, diverged, nil},
		{"the same, once it was set by hand", rotating("administrator_password", timesOut).states(model.ValuesSet, string(server.address)), rerun, true, server, converged, nil},
		{"the same, with no saved plan, once approved", rotating("administrator_password", timesOut).edit(func(b builder) { b.Plan = nil }).approves(), rerun, false, server, converged, nil},
		{"a password whose update completed", rotating("administrator_password", func(b builder) { b.logs(server, model.Update, model.Completed).runFails(model.CauseAuthExpired) }),
			rerun, true, server, converged, nil},
		{"a value that a refresh reads back", rotating("sku_name", timesOut), rerun, true, server, converged, nil},
		{"a refused value that the state claims", newCase().plansChange(nsg.with(`"secret":"a"`), nsg.with(`"secret":"b"`), model.Update).fails(nsg, model.Update, model.CauseConflict, model.Refused).
			records(nsg.with(`"secret":"b"`)).holds(nsg, "").replans(nsg.with(`"secret":"b"`), model.NoOp), escalate, false, nsg, diverged, nil},
		{"a -replace that the fresh plan drops", renewing(model.NoOp), rerun, false, identity, pending, steps(model.StepPlan)},
		{"a -replace that the fresh plan has", renewing(model.Replace), rerun, true, identity, pending, nil},
		{"a delete that the fresh plan drops", destroying(disk, model.CauseConflict, model.Refused).replans(disk, model.NoOp), rerun, false, disk, pending, nil},
		{"a provisioner that an untaint drops", provisioned(disk), rerun, false, disk, diverged, steps(model.StepUntaint)},
		{"a provisioner that was dropped by an untaint", provisioned(disk).replans(disk, model.NoOp).edit(func(b builder) { b.lastObject().Tainted = false }), rerun, false, disk, converged, nil},
		{"a provisioner that runs again", provisioned(routes), rerun, false, routes, diverged, nil},
		{"a provisioner that may run again", provisioned(routes).states(model.Repeatable, string(routes.address)), rerun, true, routes, diverged, nil},
		{"an action that failed, and is not planned again", conflict().edit(actionFailed), rerun, false, nsg, converged, nil},
		{"an action that failed, and is planned again", conflict().edit(actionFailed).edit(func(b builder) { b.Replan.Invocations = b.Plan.Invocations }), rerun, false, nsg, converged, nil},
	}
}

func otherAdviceCases() []verdictCase {
	noActivity := func(b builder) { b.Activity = nil }
	tagged := func() builder {
		b := newCase().wants(nsg.with(`"tags":{"CostCenter":"1"}`)).fails(nsg, model.Create, model.CauseAuthExpired, model.Accepted).holds(nsg, "Succeeded")
		b.lastResource().Body = `{"location":"westeurope","tags":{"CostCenter":"policy"}}`
		return b
	}
	stopped := func(b builder) {
		b.Activity.Events = append(b.Activity.Events, model.Event{
			At: failed.Add(time.Minute), ResourceID: nsg.id(), Verb: model.VerbAction, Operation: "Microsoft.Compute/virtualMachines/deallocate/action", Status: model.EventSucceeded, Caller: stranger,
		})
	}
	suffix := thing{address: "random_string.suffix"}.with(`"length":4,"special":false`)
	drawn := func(value thing, user thing) builder {
		b := newCase().wants(value).logs(value, model.Create, model.Completed).wants(user).logs(user, model.Create, model.Completed).runWrites(user, done...).holds(user, "Ready").killed()
		b.Log.Operations[0].ID, b.lastPlanned().DependsOn = "x7k2", []model.Address{value.address}
		if user.address != server.address {
			b.lastResource().ProvisioningState = ""
		}
		return b
	}
	password := thing{address: "random_password.db"}
	return []verdictCase{
		{"Azure's clock is three minutes ahead", newCase().wants(vnet).fails(vnet, model.Create, model.CauseAuthExpired, model.Accepted).holds(vnet, "Succeeded").writes(vnet, pipeline, runID, 4*time.Minute, done...),
			imports, false, vnet, orphaned, nil},
		{"Azure's clock is three minutes behind", newCase().wants(vnet).fails(vnet, model.Create, model.CauseAuthExpired, model.Accepted).holds(vnet, "Succeeded").writes(vnet, pipeline, runID, -3*time.Minute, done...),
			imports, false, vnet, orphaned, nil},
		{"the only write is a stranger's, and the run's identity is not known", newCase().wants(routes).fails(routes, model.Create, model.CauseThrottled, "").holds(routes, "Succeeded").
			writes(routes, stranger, otherRun, 70*time.Second, done...).edit(func(b builder) { b.Context.Identity = "" }), escalate, false, routes, unowned, nil},
		{"deleted and made again by a stranger", lostPoll().runWrites(vnet, done...).deletes(vnet, stranger, otherRun, 20*time.Second, done...).
			writes(vnet, stranger, otherRun, 30*time.Second, done...).edit(func(b builder) { b.Context.Identity = "" }), escalate, false, vnet, unowned, nil},
		{"an import with no Activity Log", lostPoll().edit(noActivity), imports, false, vnet, orphaned, steps(model.StepCollect, model.StepDiagnose)},
		{"an import with the Activity Log waived", lostPoll().edit(noActivity).states(model.Waived, string(model.SourceActivity)), imports, false, vnet, orphaned, steps(model.StepImport)},
		{"a tag that a policy replaced", tagged().runWrites(nsg, done...), imports, false, nsg, orphaned, nil},
		{"the same, with no event yet", tagged(), wait, false, nsg, orphaned, nil},
		{"a tag that someone replaced", tagged().runWrites(nsg, done...).writes(nsg, stranger, otherRun, 90*time.Second, done...), escalate, false, nsg, orphaned, nil},
		{"a log of an object that this configuration lacks", lostPoll().edit(func(b builder) { b.Plan, b.Replan.Changes = nil, b.Replan.Changes[:2] }).
			edit(func(b builder) { b.Log.Operations[1].Outcome, b.Log.Operations[1].ID = model.Completed, vnet.id() }), escalate, false, vnet, orphaned, nil},

		{"a lost random value in a name", drawn(suffix, identity), imports, false, suffix, orphaned, steps(model.StepImport)},
		{"a lost password", drawn(password, server), imports, false, password, pending, nil},
		{"a lost random value that nothing was built from", conflict().wants(suffix).logs(suffix, model.Create, model.Completed).edit(func(b builder) { b.Log.Operations[2].ID = "x7k2" }),
			rerun, true, suffix, pending, nil},

		{"Failed after someone else's write", leftFailed(disk).writes(disk, stranger, otherRun, 90*time.Second, model.EventAccepted, model.EventFailed), escalate, false, disk, orphaned, nil},
		{"Failed after its create succeeded", lostPoll().runWrites(vnet, done...).edit(func(b builder) { b.lastResource().ProvisioningState = "Failed" }), escalate, false, vnet, orphaned, nil},
		{"Failed, with another team's child", leftFailed(routes).holds(route, "Succeeded"), escalate, false, routes, orphaned, nil},
		{"Failed, with that loss accepted", leftFailed(routes).holds(route, "Succeeded").states(model.LossAccepted, string(routes.address)), rollback, false, routes, orphaned, steps(model.StepDelete)},
		{"Failed, with its children not listed", leftFailed(routes).edit(func(b builder) { b.Reality.Listings = nil }), rollback, false, routes, orphaned, steps(model.StepDiagnose)},
		{"Failed, with no Activity Log", leftFailed(disk).edit(noActivity), rollback, false, disk, orphaned, steps(model.StepCollect, model.StepDiagnose)},
		{"Failed, with an answer that was lost and no event yet", lostPoll().edit(func(b builder) { b.lastResource().ProvisioningState = "Failed" }), wait, false, vnet, orphaned, nil},
		{"Failed and tainted, without data", newCase().plans(routes, model.Create).fails(routes, model.Create, model.CauseProvisioningFailed, model.Accepted).records(routes).holds(routes, "Failed").
			replans(routes, model.Replace).states(model.CauseFixed, "").edit(func(b builder) { b.lastObject().Tainted, b.lastFresh().Reason = true, "replace_because_tainted" }),
			rerun, true, routes, diverged, nil},

		{"a service that someone stopped", harmful().edit(stopped), rerun, true, nsg, converged, nil},
		{"trouble after someone else's write", harmful().writes(nsg, stranger, otherRun, 90*time.Second, done...), rerun, false, nsg, converged, nil},
		{"trouble, with no Activity Log", harmful(change(nsg, nsg, model.Delete)).edit(noActivity), rollback, false, nsg, converged, steps(model.StepCollect, model.StepDiagnose)},
	}
}
