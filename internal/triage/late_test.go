package triage_test

import (
	"time"

	"tftriage/internal/model"
)

// The Activity Log has the old object's creation, and not yet the run's delete.
func aPredecessorsWritesAreNotTheSuccessors() []verdictCase {
	const ours, ambiguous = model.ClassCreatedNotRecorded, model.ClassAmbiguousOwner
	madeBy := func(caller string) builder {
		return newCase().writes(vnet, caller, otherRun, -48*time.Hour, done...)
	}
	replaced := func(caller string) builder {
		return madeBy(caller).plans(vnet, model.Replace).logs(vnet, model.Delete, model.Completed).replans(vnet, model.Create)
	}
	accepted := func(b builder) { b.fails(vnet, model.Create, model.CauseAuthExpired, model.Accepted) }
	former := vnet
	former.address = "azurerm_virtual_network.former"
	return []verdictCase{
		{"a replace", replaced(pipeline).edit(accepted).holds(vnet, "Succeeded"), imports, false, vnet, ours, nil},
		{"a replace of what a stranger had made", replaced(stranger).edit(accepted).holds(vnet, "Succeeded"), imports, false, vnet, ours, nil},
		{"a replace that ended Failed", replaced(pipeline).fails(vnet, model.Create, model.CauseProvisioningFailed, model.Accepted).holds(vnet, "Failed"), rollback, false, vnet, ours, steps(model.StepDelete)},
		{"a new address for the same name", madeBy(pipeline).plans(former, model.Delete).logs(former, model.Delete, model.Completed).
			wants(vnet).edit(accepted).holds(vnet, "Succeeded"), imports, false, vnet, ours, nil},
		{"a replace killed in its create", replaced(pipeline).logs(vnet, model.Create, model.InFlight).holds(vnet, "Succeeded").killed(), wait, false, vnet, ambiguous, nil},

		{"a stranger took the name meanwhile", replaced(pipeline).edit(accepted).holds(vnet, "Succeeded").writes(vnet, stranger, otherRun, 20*time.Second, done...),
			escalate, false, vnet, ambiguous, nil},
		{"the create found it there", replaced(pipeline).fails(vnet, model.Create, model.CauseAlreadyExists, model.NotSent).holds(vnet, "Succeeded"),
			escalate, false, vnet, ambiguous, nil},
		{"an earlier attempt's delete, which a stranger's write may follow", replaced(stranger).edit(func(b builder) { b.Log.Attempts = 2 }).
			edit(accepted).holds(vnet, "Succeeded"), escalate, false, vnet, ambiguous, nil},
	}
}

func aDeleteWithNoAnswerMayStillRun() []verdictCase {
	deleting := func(cause model.Cause, stage model.Stage, provisioningState string) builder {
		return newCase().plans(nsg, model.Delete).fails(nsg, model.Delete, cause, stage).records(nsg).holds(nsg, provisioningState).replans(nsg, model.Delete)
	}
	unanswered := func() builder { return deleting(model.CauseAuthExpired, model.Accepted, "") }
	endsFailed := func(b builder) {
		b.runWrites(nsg, model.EventFailed)
		for i := range b.Activity.Events {
			b.Activity.Events[i].Verb = model.VerbDelete
		}
	}
	return []verdictCase{
		{"with no event yet", unanswered(), wait, false, nsg, model.ClassPending, steps(model.StepWait)},
		{"with no Activity Log", deleting(model.CauseUnknown, "", "").edit(func(b builder) { b.Activity = nil }), wait, false, nsg, model.ClassPending,
			steps(model.StepCollect, model.StepWait)},
		{"with its end logged", unanswered().edit(endsFailed), rerun, true, nsg, model.ClassPending, nil},
		{"an hour on", unanswered().collectedAfter(time.Hour), rerun, true, nsg, model.ClassPending, nil},
		{"of a type that would say Deleting", deleting(model.CauseAuthExpired, model.Accepted, "Succeeded"), wait, false, nsg, model.ClassPending, nil},
		{"refused", deleting(model.CauseConflict, model.Refused, ""), rerun, true, nsg, model.ClassPending, nil},
		{"ended by Azure's own error", deleting(model.CauseInUse, model.Accepted, ""), rerun, false, nsg, model.ClassPending, nil},
	}
}

func aFailedObjectAfterA400AwaitsItsEvent() []verdictCase {
	const ambiguous = model.ClassAmbiguousOwner
	left := func(cause model.Cause) builder {
		return newCase().wants(vnet).fails(vnet, model.Create, cause, model.Refused).holds(vnet, "Failed")
	}
	return []verdictCase{
		{"with no event yet", left(model.CauseInvalidRequest), wait, false, vnet, ambiguous, steps(model.StepWait)},
		{"with no event an hour on", left(model.CauseInvalidRequest).collectedAfter(time.Hour), escalate, false, vnet, ambiguous, nil},
		{"with a stranger's event", left(model.CauseInvalidRequest).writes(vnet, stranger, otherRun, -time.Hour, done...), escalate, false, vnet, ambiguous, nil},
		{"after a policy's refusal, which stores nothing", left(model.CausePolicyDenied), escalate, false, vnet, ambiguous, nil},
	}
}

// A role assignment's name is drawn by the provider, so only a listing of its scope can show it.
func generatedNameCases() []verdictCase {
	grant := thing{address: "azurerm_role_assignment.reader", armType: "Microsoft.Authorization/roleAssignments", name: "0a0a0a0a-0000-0000-0000-000000000007"}
	granting := func(cause model.Cause) builder {
		b := newCase().converges(nsg).wants(grant).fails(grant, model.Create, cause, model.Refused)
		for _, ch := range []*model.Change{b.lastPlanned(), b.lastFresh()} {
			ch.After, ch.AfterUnknown = model.Value(`{"scope":"`+group+`","principal_id":"p","role_definition_id":"/r"}`), `{"id":true,"name":true}`
		}
		b.Reality.Listings = []model.Listing{{Via: model.ViaList, Path: group + "/providers/" + grant.armType, Complete: true}}
		return b
	}
	earlier := func(statuses ...model.EventStatus) builder {
		return granting(model.CauseThrottled).writes(grant, pipeline, otherRun, -2*time.Minute, statuses...)
	}
	return []verdictCase{
		{"refused, and not listed", granting(model.CauseThrottled), rerun, true, grant, pending, nil},
		{"an earlier attempt's create is still running", earlier(model.EventAccepted), wait, false, grant, unknown, steps(model.StepWait)},
		{"an earlier attempt's create failed", earlier(model.EventAccepted, model.EventFailed), rerun, true, grant, pending, nil},
		{"said to exist, and not listed yet", granting(model.CauseAlreadyExists), wait, false, grant, unknown, nil},
	}
}

// A server always has each of its settings, so a read can only show whether one has left its default.
func settingCases() []verdictCase {
	setting := thing{address: "azurerm_postgresql_flexible_server_configuration.tls", armType: server.armType + "/pg/configurations", name: "require_secure_transport"}.
		with(`"server_id":"` + server.id() + `"`)
	sets := func(source string) builder {
		b := newCase().wants(setting).fails(setting, model.Create, model.CauseAuthExpired, model.Accepted).holds(setting, "")
		b.lastResource().Body = model.Value(`{"properties":{"source":"` + source + `"}}`)
		return b
	}
	const unset = "system-default"
	return []verdictCase{
		{"at its default, just after the failure", sets(unset), wait, false, setting, unknown, steps(model.StepWait)},
		{"at its default, while its write runs", sets(unset).runWrites(setting, model.EventAccepted).collectedAfter(25 * time.Minute), wait, false, setting, unknown, steps(model.StepWait)},
		{"at its default, an hour on", sets(unset).collectedAfter(time.Hour), rerun, true, setting, pending, nil},
		{"reset by a replace whose create was refused", sets(unset).edit(func(b builder) {
			b.lastPlanned().Action, b.lastPlanned().Before, b.lastFailure().Cause, b.lastFailure().Stage = model.Replace, setting.recorded(), model.CauseThrottled, model.Refused
			b.Log.Operations = nil
		}).logs(setting, model.Delete, model.Completed).logs(setting, model.Create, model.Failed), rerun, true, setting, pending, nil},
		{"known only from a listing that lags", sets(unset).collectedAfter(time.Hour).edit(func(b builder) { b.lastResource().Via = model.ViaGraph }), escalate, false, setting, unknown, nil},
		{"set by the run", sets("user-override").runWrites(setting, done...), imports, false, setting, orphaned, nil},
	}
}
