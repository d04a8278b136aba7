package triage_test

import (
	"slices"
	"testing"
	"time"

	"tftriage/internal/model"
	"tftriage/internal/triage"
)

// retriedUnseen is a second attempt that found the network there. The log of the first, which made it, is gone.
func retriedUnseen() builder {
	return newCase().keeps(nsg).writes(nsg, pipeline, otherRun, -time.Hour, done...).
		wants(vnet).fails(vnet, model.Create, model.CauseAlreadyExists, model.NotSent).holds(vnet, "Succeeded").writes(vnet, pipeline, otherRun, -59*time.Minute, done...)
}

func onlyTheCheckout(b builder) {
	b.Plan, b.Log, b.Context = nil, nil, model.Context{Workspace: "default"}
}

func lessEvidenceCases() []verdictCase {
	const from, to = `"tags":{"v":"1"}`, `"tags":{"v":"2"}`
	noActivity := func(b builder) { b.Activity = nil }
	deployment := thing{armType: "Microsoft.Resources/deployments", name: "main"}
	versions := func(held ...model.StateVersion) func(builder) { return func(b builder) { b.Versions = held } }
	lockedAt := func(id string, at time.Duration) model.StateVersion {
		return model.StateVersion{At: started.Add(at), Lock: &model.Lock{ID: id, Operation: "OperationTypeApply", Created: started.Add(at)}}
	}
	retried := func() builder {
		return newCase().converges(nsg).wants(disk).fails(disk, model.Create, model.CauseThrottled, model.Refused).lacks(disk).printed(model.PrintedText)
	}
	taintedUnseen := func(made time.Duration) builder {
		b := newCase().records(disk).holds(disk, "Succeeded").replans(disk, model.Replace).writes(disk, pipeline, runID, made, done...).declares(disk, model.Block{})
		b.lastResource().CreatedAt = started.Add(made)
		b.Plan, b.Log, b.Context, b.lastObject().Tainted, b.lastFresh().Reason = nil, nil, model.Context{}, true, "replace_because_tainted"
		return b
	}
	pushedAfterRetry := found().runWrites(vnet, done...).records(vnet).replans(vnet, model.NoOp)
	pushedAfterRetry.Errored = pushedAfterRetry.State
	replyLost := func() builder {
		b := newCase().wants(vnet).fails(vnet, model.Create, model.CauseServiceFault, "").runWrites(vnet, done...).holds(vnet, "Succeeded").collectedAfter(time.Hour)
		b.Context.Identity, b.lastFailure().AzureCode = "", "GatewayTimeout"
		return b
	}
	undated := func() builder {
		return replyLost().printed(model.PrintedText).edit(func(b builder) { b.Context.StartedAt = time.Time{} })
	}
	return []verdictCase{
		{"a create that the log lost, beside one that it shows begun", newCase().wants(vnet).logs(vnet, model.Create, model.InFlight).runWrites(vnet, done...).holds(vnet, "Succeeded").
			wants(disk).runWrites(disk, done...).holds(disk, "Succeeded").collectedAfter(time.Hour).edit(func(b builder) { b.Log.Ended = false }), imports, false, disk, orphaned, nil},
		{"someone's object, made along with their edit of a recorded one", found().plans(routes, model.Update).records(routes).holds(routes, "Succeeded").replans(routes, model.Update).
			writes(routes, pipeline, otherRun, 5*time.Second, done...).writes(vnet, pipeline, otherRun, 6*time.Second, done...).collectedAfter(time.Hour), escalate, false, vnet, unowned, nil},
		{"a lost reply, where nothing names the identity or the start", undated(), escalate, false, vnet, unowned, nil},
		{"the same, with the identity named", undated().edit(func(b builder) { b.Context.Identity = pipeline }), imports, false, vnet, orphaned, nil},
		{"the same, by the identity that deployed the rest", undated().writes(rg, pipeline, otherRun, -48*time.Hour, done...), imports, false, vnet, orphaned, nil},
		{"a create that left its object tainted, with only the checkout", taintedUnseen(0), rerun, false, disk, diverged, steps(model.StepUntaint)},
		{"a new object that was sound before it was tainted", taintedUnseen(0).edit(versions(model.StateVersion{At: failed, Objects: []model.Object{{Slot: disk.slot(), ID: disk.id()}}})),
			escalate, false, disk, pending, nil},
		{"a tainted object that someone made again", taintedUnseen(0).deletes(disk, stranger, otherRun, -time.Minute, done...), escalate, false, disk, pending, nil},
		{"a tainted object with no creation time", taintedUnseen(0).edit(func(b builder) { b.lastResource().CreatedAt = time.Time{} }), escalate, false, disk, pending, nil},
		{"a replace whose create a cut log lost, with no known start", newCase().plans(routes, model.Replace).logs(routes, model.Delete, model.Completed).deletes(routes, pipeline, runID, time.Second, done...).
			runWrites(routes, done...).holds(routes, "Succeeded").replans(routes, model.Create).collectedAfter(time.Hour).printed(model.PrintedText).
			edit(func(b builder) { b.Log.Ended, b.Context.Identity, b.Context.StartedAt = false, "", time.Time{} }), imports, false, routes, orphaned, nil},
		{"a create that a crash ended, with no known start", undated().edit(func(b builder) {
			b.Context.Identity, b.lastFailure().Cause, b.lastFailure().AzureCode = pipeline, model.CauseProviderCrash, ""
		}), escalate, false, vnet, unowned, nil},
		{"a create that the log lost, under another correlation ID than the run's", newCase().converges(nsg).wants(vnet).logs(vnet, model.Create, model.InFlight).holds(vnet, "Succeeded").
			writes(vnet, pipeline, otherRun, 20*time.Second, done...).wants(disk).holds(disk, "Succeeded").writes(disk, pipeline, otherRun, 25*time.Second, done...).
			collectedAfter(time.Hour).edit(func(b builder) { b.Log.Ended = false }), escalate, false, disk, unowned, nil},
		{"an old object that is tainted, with only the checkout", taintedUnseen(-72 * time.Hour), escalate, false, disk, pending, nil},
		{"the log of a retry, once errored.tfstate is pushed", pushedAfterRetry, rerun, true, vnet, converged, nil},
		{"the retry of a replace that lost its data", retried().deletes(disk, pipeline, otherRun, -time.Hour, done...).writes(disk, pipeline, otherRun, -59*time.Minute, model.EventFailed),
			escalate, false, disk, pending, nil},
		{"a create after an earlier run's destroy", retried().deletes(disk, pipeline, otherRun, -time.Hour, done...), rerun, true, disk, pending, nil},
		{"the retry of a replace whose old object never worked", retried().writes(disk, pipeline, runID, -2*time.Hour, model.EventAccepted, model.EventFailed).
			deletes(disk, pipeline, otherRun, -time.Hour, done...).writes(disk, pipeline, otherRun, -59*time.Minute, model.EventFailed), rerun, true, disk, pending, nil},
		{"a replace that lost its data, with only the checkout", newCase().replans(disk, model.Create).lacks(disk).deletes(disk, pipeline, runID, 0, done...).
			edit(func(b builder) { b.Plan, b.Log, b.Context = nil, nil, model.Context{} }), escalate, false, disk, pending, nil},
		{"a damaged answer from Azure, and a refresh", conflict().edit(func(b builder) {
			b.Reality.Resources, b.Gaps = b.Reality.Resources[:1], []model.Gap{{Source: model.SourceReality, File: "resources.json", Damaged: true, Cause: "it names no object"}}
		}), rerun, false, nsg, unknown, nil},
		{"a failed update, with only the checkout", newCase().records(vnet).holds(vnet, "Failed").replans(vnet, model.NoOp).runWrites(vnet, model.EventAccepted, model.EventFailed).
			edit(func(b builder) { b.Plan, b.Log, b.Context = nil, nil, model.Context{} }), escalate, false, vnet, diverged, nil},
		{"a plan printed as text", conflict().printed(model.PrintedText), rerun, true, vnet, pending, nil},
		{"a plan printed as JSON", conflict().printed(model.PrintedJSON), rerun, true, vnet, pending, nil},
		{"a printed plan with another value", conflict().printed(model.PrintedText).replans(vnet.with(`"sku":"b"`), model.Create), escalate, false, vnet, pending, nil},
		{"an update printed as text", updating(from, to, from).printed(model.PrintedText), rerun, true, nsg, pending, nil},
		{"an update printed as text, and a hotfix", updating(from, to, `"tags":{"v":"3"}`).printed(model.PrintedText), escalate, false, nsg, pending, nil},
		{"an update printed as JSON", updating(from, to, from).printed(model.PrintedJSON), rerun, false, nsg, pending, nil},
		{"the same, once approved", updating(from, to, from).printed(model.PrintedJSON).approves(), rerun, true, nsg, pending, nil},
		{"another state's log", conflict().printed(model.PrintedText).edit(func(b builder) {
			b.Log.Refreshed[0].ID, b.Log.Operations[0].ID = group+"-dev", group+"-dev/providers/"+nsg.armType+"/"+nsg.name
		}), escalate, false, vnet, model.ClassWrongContext, nil},
		{"a log with no ID, on a state that has objects", newCase().wants(vnet).fails(vnet, model.Create, model.CauseThrottled, model.Refused).lacks(vnet).printed(model.PrintedText).
			edit(func(b builder) { b.Log.Refreshed = nil }), rerun, false, vnet, pending, nil},
		{"the same, with a version of the blob that has the run's lock", newCase().wants(vnet).fails(vnet, model.Create, model.CauseThrottled, model.Refused).lacks(vnet).printed(model.PrintedText).
			edit(func(b builder) { b.Log.Refreshed = nil }).edit(versions(lockedAt("a", time.Second))), rerun, true, vnet, pending, nil},
		{"a log with no plan", conflict().edit(func(b builder) { b.Plan = nil }), rerun, false, vnet, pending, nil},
		{"a log with no plan, and a destroy", conflict().replans(rg, model.Delete).edit(func(b builder) { b.Plan = nil }), escalate, false, vnet, pending, nil},
		{"a targeted run, planned in full", conflict().edit(func(b builder) { b.Plan.Partial, b.Plan.Saved.Targets = true, []string{string(vnet.address)} }), rerun, false, vnet, pending, nil},
		{"a targeted run, planned alike", conflict().keeps(disk).edit(func(b builder) {
			b.Plan.Partial, b.Plan.Saved.Targets, b.Replan.Partial, b.Replan.Changes = true, []string{string(vnet.address)}, true, b.Replan.Changes[:3]
		}), rerun, true, vnet, pending, nil},

		{"no Activity Log", conflict().edit(noActivity), rerun, false, vnet, pending, steps(model.StepCollect)},
		{"no Activity Log, by statement", conflict().edit(noActivity).states(model.Waived, string(model.SourceActivity)), rerun, true, vnet, pending, nil},
		{"an Activity Log of ends alone", conflict().edit(func(b builder) { b.Activity.Incomplete = "it has no Started event" }), rerun, false, vnet, pending, steps(model.StepCollect)},
		{"no configuration", conflict().edit(func(b builder) { b.Config = nil }), rerun, false, vnet, pending, steps(model.StepCollect)},
		{"an import beside a file that cannot be opened", lostPoll().edit(func(b builder) {
			b.Gaps = []model.Gap{{File: "errored.tfstate.enc", Cause: "it is encrypted", Damaged: true}}
		}),
			imports, false, vnet, orphaned, steps(model.StepCollect, model.StepDiagnose)},
		{"a log that made another environment's object", newCase().wants(vnet).logs(vnet.named("vnet-dev"), model.Create, model.Completed).holds(vnet.named("vnet-dev"), "Succeeded").
			killed().edit(func(b builder) { b.Plan = nil }), escalate, false, vnet, model.ClassWrongContext, nil},
		{"a log that made this configuration's object", newCase().wants(vnet).logs(vnet, model.Create, model.Completed).holds(vnet, "Succeeded").
			killed().edit(func(b builder) { b.Plan = nil }), imports, false, vnet, orphaned, steps(model.StepImport)},
		{"no sign-in", conflict().collected(model.Checkout{}).edit(func(b builder) {
			b.State, b.Lock, b.Reality, b.Activity, b.Replan = nil, nil, nil, nil, nil
			b.Gaps = []model.Gap{{Source: model.SourceState, Cause: "you are not signed in to Azure", Input: true, Command: []string{"az", "login"}}}
		}), escalate, false, vnet, unknown, nil},

		{"an earlier attempt, tied by its correlation ID", retriedUnseen(), imports, false, vnet, orphaned, nil},
		{"the same, with only the checkout", retriedUnseen().edit(onlyTheCheckout), imports, false, vnet, orphaned, nil},
		{"the ID also has a deployment", retriedUnseen().writes(deployment, pipeline, otherRun, -time.Hour, done...), escalate, false, vnet, unowned, nil},
		{"the ID also made what this configuration lacks", retriedUnseen().writes(disk, pipeline, otherRun, -time.Hour, done...), escalate, false, vnet, unowned, nil},
		{"the ID spans two locks", retriedUnseen().edit(versions(lockedAt("a", -61*time.Minute), lockedAt("b", -3570*time.Second))), escalate, false, vnet, unowned, nil},
		{"the state once held it", retriedUnseen().edit(versions(model.StateVersion{At: started.Add(-30 * time.Minute), Objects: []model.Object{{Slot: vnet.slot(), ID: vnet.id()}}})),
			escalate, false, vnet, unowned, nil},
		{"the ID was not asked for everywhere", retriedUnseen().collected(model.Checkout{}), escalate, false, vnet, unowned, nil},
		{"the ID only updated the recorded object", retriedUnseen().edit(func(b builder) { b.Reality.Resources[1].CreatedAt = started.Add(-99 * time.Hour) }), escalate, false, vnet, unowned, nil},
		{"one statement settles an attempt's other objects", newCase().wants(nsg).holds(nsg, "Succeeded").runWrites(nsg, done...).wants(vnet).holds(vnet, "Succeeded").runWrites(vnet, done...).
			edit(onlyTheCheckout).states(model.Ours, string(nsg.address)), imports, false, vnet, orphaned, nil},
		{"only the checkout, and a refusal", conflict().edit(onlyTheCheckout), rerun, false, vnet, pending, nil},
		{"only the checkout, and half a replace", newCase().converges(nsg).wants(disk).lacks(disk).deletes(disk, pipeline, runID, 20*time.Second, done...).edit(onlyTheCheckout),
			escalate, false, disk, pending, steps(model.StepRestoreData)},
	}
}

func newApprovalCases() []verdictCase {
	fixed := func() builder {
		return conflict().replans(vnet.with(`"tls":"1.2"`), model.Create).states(model.CauseFixed, "").edit(func(b builder) { b.lastFailure().Cause = model.CausePolicyDenied })
	}
	renamed := vnet.named("vnet-other")
	strangers := func() builder { return found().writes(vnet, stranger, otherRun, -time.Hour, done...) }
	dropsDisk := func() builder { return conflict().keeps(disk).replans(disk, model.Delete).approves() }
	return []verdictCase{
		{"a fix that changes a value", fixed(), escalate, false, vnet, pending, nil},
		{"that fix, approved", fixed().approves(), rerun, false, vnet, pending, steps(model.StepPlan, model.StepCheck)},
		{"that fix approved, and a fresh plan of the older code", fixed().approves().replans(vnet, model.Create).collectedAfter(time.Hour), rerun, false, vnet, pending, nil},
		{"an approval does not settle an owner", strangers().approves(), escalate, false, vnet, unowned, nil},
		{"another name does", strangers().replans(renamed, model.Create).lacks(renamed).approves(), rerun, false, vnet, unowned, steps(model.StepPlan)},
		{"unless that name is taken too", strangers().replans(renamed, model.Create).holds(renamed, "Succeeded").approves(), escalate, false, vnet, unowned, nil},
		{"an approval does not cover lost data", dropsDisk(), escalate, false, disk, converged, nil},
		{"its own statement does", dropsDisk().states(model.LossAccepted, string(disk.address)), rerun, false, disk, converged, steps(model.StepPlan)},
		{"half a replace, with its loss accepted", newCase().plans(disk, model.Replace).logs(disk, model.Delete, model.Completed).fails(disk, model.Create, model.CauseThrottled, model.Refused).
			lacks(disk).replans(disk, model.Create).states(model.LossAccepted, string(disk.address)), rerun, true, disk, pending, nil},
	}
}

func beyondARMCases() []verdictCase {
	app := thing{address: "azuread_application.api"}.with(`"display_name":"api"`)
	password := thing{address: "azuread_application_password.api"}.with(`"application_id":"/applications/` + runID + `","display_name":"ci"`)
	secret := thing{address: "azurerm_key_vault_secret.db", name: "db"}.with(`"key_vault_id":"` + group + `/providers/Microsoft.KeyVault/vaults/kv"`)
	questions := map[model.Address]model.Question{
		app.address:      {Kind: model.LookupApplication, Name: "api"},
		password.address: {Kind: model.LookupApplicationPassword, In: "/applications/" + runID, Name: "ci"},
		secret.address:   {Kind: model.LookupSecret, In: "kv", Name: "db"},
	}
	cutOff := func(of thing, found ...model.Found) builder {
		b := newCase().converges(nsg).wants(of).fails(of, model.Create, model.CauseAuthExpired, "").collectedAfter(5 * time.Minute)
		b.Reality.Lookups = []model.Lookup{{Question: questions[of.address], Found: found}}
		return b
	}
	ours, theirs := model.Found{ID: "/applications/" + runID, CreatedAt: started.Add(time.Second)}, model.Found{ID: "/applications/" + otherRun, CreatedAt: started.Add(-time.Hour)}
	version := model.Found{ID: "https://kv.vault.azure.net/secrets/db/1", CreatedAt: ours.CreatedAt}
	return []verdictCase{
		{"a secret made during the run", cutOff(secret, version), imports, false, secret, orphaned, nil},
		{"a secret from before the run", cutOff(secret, model.Found{ID: version.ID, CreatedAt: theirs.CreatedAt}), escalate, false, secret, unowned, nil},
		{"a secret that the vault lacks", cutOff(secret), rerun, true, secret, pending, nil},
		{"a vault that refuses the look-up", cutOff(secret).edit(func(b builder) { b.Reality.Lookups[0].Problem = "403 ForbiddenByFirewall" }), escalate, false, secret, unknown, nil},
		{"an application beside an older one", cutOff(app, theirs, ours), imports, false, app, orphaned, nil},
		{"only someone else's application", cutOff(app, theirs), rerun, true, app, pending, nil},
		{"two applications from the run", cutOff(app, ours, model.Found{ID: theirs.ID, CreatedAt: ours.CreatedAt}), escalate, false, app, unowned, nil},
		{"the same, stated to be ours", cutOff(app, ours, model.Found{ID: theirs.ID, CreatedAt: ours.CreatedAt}).states(model.Ours, string(app.address)), escalate, false, app, orphaned, nil},
		{"an application that may not show yet", cutOff(app).collectedAfter(time.Minute), wait, false, app, unknown, nil},
		{"a password that the run left", cutOff(password, model.Found{ID: runID + "/password/k", CreatedAt: ours.CreatedAt}), rerun, false, password, orphaned, nil},
	}
}

func TestAnApprovedDeleteThatAzureFinishedIsNoSignOfOlderCode(t *testing.T) {
	approved := func() builder {
		return newCase().wants(vnet).lacks(vnet).records(nsg).replans(nsg, model.Delete).approves().replans(nsg, model.NoOp)
	}
	for name, tc := range map[string]struct {
		c     builder
		older bool
	}{
		"the object is still there": {approved().holds(nsg, "Succeeded"), true},
		"the object is gone":        {approved().lacks(nsg).refreshFindsGone(nsg), false},
		"it was deposed": {approved().lacks(nsg).edit(func(b builder) {
			const key = "7c1e90ab"
			b.lastObject().Deposed, b.lastFresh().Deposed, b.Amended.Changes[len(b.Amended.Changes)-1].Deposed = key, key, key
		}), false},
	} {
		tc.c.Amended.Saved = &model.SavedPlan{Stamp: tc.c.State.Stamp}
		findings := triage.Analyse(tc.c.Case).Findings
		if got := slices.ContainsFunc(findings, func(f model.Finding) bool { return f.Rule == "approved_work_is_done" }); got != tc.older {
			t.Errorf("%s: findings %+v", name, findings)
		}
	}
}

func TestARetryThatHidesWhyAnObjectFailedGetsAStepToFindOut(t *testing.T) {
	retried := func() builder {
		return newCase().converges(nsg).wants(vnet).fails(vnet, model.Create, model.CauseAlreadyExists, model.NotSent).holds(vnet, "Failed").
			writes(vnet, pipeline, otherRun, -time.Hour, model.EventAccepted, model.EventFailed).states(model.Ours, string(vnet.address))
	}
	for want, c := range map[bool]builder{true: retried(), false: retried().states(model.CauseFixed, "")} {
		d := triage.Analyse(c.Case)
		if got := slices.ContainsFunc(d.Steps, func(s model.Step) bool { return s.Action == "find_cause" }); d.Verdict != rollback || got != want {
			t.Errorf("verdict %s; want a step to find the cause: %v; steps %+v", d.Verdict, want, d.Steps)
		}
	}
}

func TestAnImportDoesNotDropAChildThatSomeoneAdded(t *testing.T) {
	wanted := routes.with(`"route":[{"name":"default","next_hop_type":"None"}]`)
	for present, drops := range map[string]bool{
		`"route":[{"name":"default","next_hop_type":"None"},{"name":"theirs"}]`: true,
		`"route":[]`: false,
	} {
		c := newCase().converges(nsg).wants(wanted).fails(wanted, model.Create, model.CauseAuthExpired, model.Accepted).holds(wanted, "Succeeded").
			replansChange(routes.with(present), wanted, model.Update)
		c.lastFresh().Importing, c.lastFresh().ImportID = true, wanted.id()
		d := triage.Analyse(c.Case)
		if got := slices.ContainsFunc(d.Findings, func(f model.Finding) bool { return f.Rule == "change_is_approved" }); got != drops {
			t.Errorf("with %s: verdict %s, findings %+v", present, d.Verdict, d.Findings)
		}
	}
}
