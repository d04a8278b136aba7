package triage_test

import (
	"time"

	"tftriage/internal/model"
)

const (
	pending    = model.ClassPending
	converged  = model.ClassConverged
	diverged   = model.ClassDiverged
	unknown    = model.ClassUnknown
	orphaned   = model.ClassCreatedNotRecorded
	unowned    = model.ClassAmbiguousOwner
	notPresent = model.ClassRecordedNotPresent
)

var (
	subnetNSG = thing{address: "azurerm_subnet_network_security_group_association.web", armType: "Microsoft.Network/virtualNetworks/vnet-shop/subnets", name: "snet"}
	machine   = thing{address: "azurerm_linux_virtual_machine.app", armType: "Microsoft.Compute/virtualMachines", name: "vm"}
)

// attaches is a run whose association, which Azure keeps on the subnet, ended with an error.
func attaches(cause model.Cause, stage model.Stage, hostState string) builder {
	association := subnetNSG.with(`"subnet_id":"` + subnetNSG.id() + `","network_security_group_id":"` + nsg.id() + `"`)
	b := newCase().converges(nsg).wants(association).fails(association, model.Create, cause, stage).holds(subnetNSG, hostState)
	b.lastResource().Body = model.Value(`{"properties":{"provisioningState":"` + hostState + `"}}`)
	return b
}

func rehearsed(result model.RehearsedImport, also ...model.Change) func(builder) {
	return func(b builder) {
		result.To, result.ID = vnet.address, vnet.id()
		b.Rehearsal = &model.Rehearsal{State: b.State.Stamp, Imports: []model.RehearsedImport{result}, Plan: &model.Plan{Changes: also}}
	}
}

// guardCases holds a case for each rule that no other table needs.
func guardCases() []verdictCase {
	fixContext := steps(model.StepFixContext)
	twin := nsg.named("nsg-new")
	return []verdictCase{
		{"another workspace is selected", conflict().collected(model.Checkout{Workspace: "default", Selected: "dev"}), rerun, false, vnet, pending, nil},
		{"the shell has another subscription", conflict().collected(model.Checkout{Subscription: otherRun}).edit(func(b builder) { b.Context.Subscription = group[15:51] }),
			rerun, false, vnet, pending, fixContext},
		{"another provider lock file", conflict().edit(func(b builder) {
			b.Plan.Saved.ProviderLockHash, b.Config = "a", &model.Config{ProviderLockHash: "b", Incomplete: true}
		}),
			rerun, false, vnet, pending, fixContext},
		{"other variable files", conflict().collected(model.Checkout{VariablesHash: "b"}).edit(func(b builder) { b.Context.VariablesHash = "a" }), rerun, false, vnet, pending, fixContext},
		{"a saved plan that is not the frozen one", conflict().edit(func(b builder) {
			b.Context.PlanHash, b.Files = "a", []model.File{{Path: "tfplan", Role: model.RoleSavedPlan, SHA256: "b"}}
		}), rerun, false, vnet, pending, fixContext},
		{"the state was not read again", conflict().collected(model.Checkout{}).edit(func(b builder) { b.Collection.StateAtEnd = nil }), rerun, false, vnet, pending, nil},
		{"a run in spite of warnings", conflict().edit(func(b builder) {
			b.Context.BreakGlass, b.Context.Warnings = "the pipeline is down", []string{"the checkout has uncommitted changes"}
		}), rerun, true, vnet, pending, nil},
		{"a run from a laptop, with an older Terraform", conflict().collected(model.Checkout{Unmerged: true, TerraformVersion: "1.15.5"}).edit(func(b builder) { b.Plan.TerraformVersion = "1.9.8" }),
			rerun, true, vnet, pending, nil},

		{"Azure is still deleting it", newCase().plans(nsg, model.Delete).logs(nsg, model.Delete, model.Completed).holds(nsg, "Deleting"), wait, false, nsg, pending, nil},
		{"destroyed, and still in Azure", conflict().plans(routes, model.Delete).logs(routes, model.Delete, model.Completed).holds(routes, "Succeeded"), rerun, false, routes, diverged, nil},
		{"an update that Azure did not confirm", newCase().plans(nsg, model.Update).fails(nsg, model.Update, model.CauseInUse, model.Accepted).records(nsg).
			answers(nsg, 403, "AuthorizationFailed").replans(nsg, model.Update), escalate, false, nsg, unknown, nil},
		{"another provider's update was cut off", conflict().plans(release, model.Update).logs(release, model.Update, model.InFlight).records(release).replans(release, model.NoOp),
			rerun, false, release, unknown, steps(model.StepCollect)},
		{"an orphan whose state word is new", lostPoll().runWrites(vnet, done...).edit(func(b builder) { b.lastResource().ProvisioningState = "Hibernated" }),
			escalate, false, vnet, orphaned, nil},
		{"an association that left its subnet Failed", attaches(model.CauseProvisioningFailed, model.Accepted, "Failed"), escalate, false, subnetNSG, pending, steps(model.StepRepair)},
		{"an association whose subnet is busy", attaches(model.CauseAuthExpired, model.Accepted, "Updating"), wait, false, subnetNSG, unknown, nil},
		{"an association that met a conflict", attaches(model.CauseConflict, model.Refused, "Succeeded").runWrites(subnetNSG, model.EventFailed), rerun, true, subnetNSG, pending, nil},
		{"a machine whose OS disk is left", conflict().wants(machine.with(`"os_disk":[{"name":"disk-data"}]`)).lacks(machine).holds(disk, "Succeeded"), rerun, false, machine, pending, nil},
		{"a successor, while the old object is deleted", newCase().plansChange(nsg, twin, model.ReplaceCreateFirst, "name").records(nsg).holds(twin, "").holds(nsg, "Deleting").
			logs(twin, model.Create, model.Completed).killed(), wait, false, nsg, orphaned, nil},

		{"a clean rehearsal", lostPoll().edit(rehearsed(model.RehearsedImport{Result: model.ImportClean})), imports, false, vnet, orphaned, nil},
		{"a rehearsal that overwrites a value", lostPoll().edit(rehearsed(model.RehearsedImport{Result: model.ImportUpdates, Attributes: []string{"dns_servers"}, Conflicts: []string{"dns_servers"}})),
			escalate, false, vnet, orphaned, nil},
		{"a rehearsal that destroys something else", lostPoll().edit(rehearsed(model.RehearsedImport{Result: model.ImportClean}, change(rg, rg, model.Delete))), escalate, false, vnet, orphaned, nil},
		{"a rehearsal of other imports", lostPoll().wants(disk).logs(disk, model.Create, model.Completed).holds(disk, "Succeeded").edit(rehearsed(model.RehearsedImport{Result: model.ImportReplaces})),
			imports, false, vnet, orphaned, nil},

		{"a revert that undoes the change", harmful(change(nsg, nsg, model.Delete)), rollback, false, nsg, converged, steps(model.StepRevert)},
		{"a revert that reaches further than the change", harmful(change(nsg, nsg, model.Delete), change(disk, disk, model.Delete)), escalate, false, nsg, converged, steps(model.StepAsk)},
		{"a cause fixed before the last attempt", conflict().states(model.CauseFixed, "").edit(func(b builder) {
			b.lastFailure().Cause, b.Statements[0].At = model.CausePolicyDenied, started.Add(-time.Hour)
		}), rerun, false, vnet, pending, steps(model.StepFixCause)},
	}
}

// harmful is a run whose completed change to the security group broke a probe, with the plan of the previous commit.
func harmful(reverse ...model.Change) builder {
	b := conflict()
	b.Health = &model.Health{Signals: []model.Signal{{Kind: model.SignalHTTP, Target: "https://shop.example", Address: nsg.address, Status: model.Fail, Detail: "503"}}}
	b.Reverse = &model.Plan{Changes: reverse}
	return b
}

// unreadByImportCases holds imports that the plan would replace, because the import leaves an argument empty.
func unreadByImportCases() []verdictCase {
	ignored := rehearsed(model.RehearsedImport{Result: model.ImportClean, Ignored: []string{"password"}})
	sent := func(b builder) {
		b.lastPlanned().After = vnet.with(`"password":"p"`).planned()
		b.lastFresh().After = b.lastPlanned().After
	}
	return []verdictCase{
		{"the run's create sent it", lostPoll().edit(sent).edit(ignored), imports, false, vnet, orphaned, steps(model.StepReview, model.StepApply)},
		{"only a later commit sets it", lostPoll().edit(ignored), escalate, false, vnet, orphaned, steps(model.StepAsk)},
		{"someone else may have made the object", found().edit(sent).states(model.Ours, string(vnet.address)).edit(ignored), escalate, false, vnet, orphaned, steps(model.StepAsk)},
	}
}
