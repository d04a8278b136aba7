package triage_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/model"
	"tftriage/internal/triage"
)

// recovered is what a collection finds once the state and Azure hold these things, and nothing is left to plan.
func recovered(things ...thing) builder {
	b := newCase()
	b.Plan, b.Log, b.State.Serial = nil, nil, 6
	for _, t := range things {
		b.records(t).holds(t, "Succeeded").replans(t, model.NoOp)
	}
	return b
}

func TestVerify(t *testing.T) {
	probes := func(status model.Status) func(builder) {
		return func(b builder) {
			b.Health = &model.Health{Signals: []model.Signal{{Kind: model.SignalHTTP, Target: "https://example.com", Address: nsg.address, Status: status}}}
		}
	}
	checked := func(checks ...model.Check) func(builder) { return func(b builder) { b.Checks = checks } }
	targeted := model.Check{Passed: true, FullPlanOwed: true}
	harmed := func() builder { return conflict().edit(probes(model.Fail)) }
	undone := func() builder { return recovered().lacks(nsg).lacks(vnet) }
	renamed := func() builder {
		return newCase().plansChange(nsg, nsg.named("new"), model.ReplaceCreateFirst, "name").records(nsg).holds(nsg, "").lacks(nsg.named("new"))
	}
	oldRestored := newCase().plansChange(nsg, nsg.named("new"), model.Replace, "name").logs(nsg, model.Delete, model.Completed).deletes(nsg, pipeline, runID, 5*time.Second, done...).
		fails(nsg, model.Create, model.CauseThrottled, model.Refused).lacks(nsg.named("new")).writes(nsg, stranger, otherRun, 5*time.Minute, done...).holds(nsg, "")
	renewing := func(id string) builder {
		b := newCase().plans(principal(id), model.Replace).fails(identity, model.Delete, model.CauseConflict, model.Refused).records(principal(id)).holds(identity, "")
		b.lastPlanned().Reason = "replace_by_request"
		return b.replans(principal(id), model.NoOp)
	}
	stopped := func(b builder) {
		b.Health = &model.Health{Signals: []model.Signal{{
			Kind: model.SignalResourceHealth, AzureID: nsg.id(), Address: nsg.address, Status: model.Fail,
			Detail: "Unavailable: This virtual machine is stopped and deallocated as requested by an authorized user or process",
		}}}
	}
	firstName := identity.named("id-api-first")
	drawnTwice := func() builder {
		b := found().states(model.Ours, string(vnet.address)).writes(vnet, pipeline, otherRun, -time.Hour, done...).writes(firstName, pipeline, otherRun, -time.Hour, done...).converges(identity)
		b.lastPlanned().DependsOn = []model.Address{"random_id.name"}
		return b
	}
	rule := thing{address: "azurerm_lb_rule.web", armType: "Microsoft.Network/loadBalancers/lb/loadBalancingRules", name: "web"}
	balancer := thing{armType: "Microsoft.Network/loadBalancers", name: "lb"}
	renewingRule := newCase().plans(rule, model.Replace).fails(rule, model.Delete, model.CauseConflict, model.Refused).records(rule).replans(rule, model.NoOp).
		edit(func(b builder) { b.lastPlanned().Reason = "replace_by_request" }).edit(checked(model.Check{At: failed.Add(time.Hour), Passed: true, Writes: []model.Address{rule.address}}))
	sameState := func() builder {
		return recovered(rule).holds(balancer, "Succeeded").edit(func(b builder) { b.State.Serial = 5 })
	}
	whole := func() builder { return recovered(nsg, vnet) }

	for _, test := range []struct {
		name          string
		before, after builder
		// open lists the gates that do not pass, as name=status.
		open string
	}{
		{"a rerun", conflict(), whole(), ""},
		{"an import", lostPoll(), whole(), ""},
		{"a rollback", harmed(), undone().edit(probes(model.Pass)), ""},
		{"a rollback that keeps an object on purpose", harmed().edit(checked(model.Check{Passed: true, Kept: []model.Address{nsg.address}})),
			recovered().holds(nsg, "").lacks(vnet).edit(probes(model.Pass)), ""},
		{"nothing was left to do", newCase().converges(nsg), recovered(nsg).edit(func(b builder) { b.State.Serial = 5 }), ""},
		{"a full plan after -target", conflict().edit(checked(targeted, model.Check{Passed: true})), whole(), ""},
		{"a replace", renamed(), recovered(nsg.named("new")).lacks(nsg), ""},

		{"-target alone", conflict().edit(checked(targeted, model.Check{})), whole(), "full_plan_followed=fail"},
		{"another lineage", conflict(), whole().edit(func(b builder) { b.State.Lineage = otherRun }), "same_lineage=fail serial_advanced=unknown"},
		{"an older state", conflict(), whole().edit(func(b builder) { b.State.Serial = 4 }), "serial_advanced=fail"},
		{"a writer", conflict(), whole().edit(func(b builder) {
			b.Collection = &model.Collection{StateAtEnd: &model.Stamp{Lineage: lineage, Serial: 7}}
		}), "serial_advanced=fail"},
		{"a lock", conflict(), whole().edit(func(b builder) { b.Lock.Held = true }), "no_lock=fail"},
		{"no word of the lock", conflict(), whole().edit(func(b builder) { b.Lock = nil }), "no_lock=unknown"},
		{"no fresh plan", conflict(), whole().edit(func(b builder) { b.Replan = nil }), "fresh_plan_empty=unknown"},
		{"no word from Azure", conflict(), whole().edit(func(b builder) { b.Reality = nil }), "addresses_as_decided=unknown"},
		{"more to do", conflict(), whole().replans(disk, model.Create), "fresh_plan_empty=fail"},
		{"tainted", conflict(), whole().edit(func(b builder) { b.lastObject().Tainted = true }), "addresses_as_decided=fail"},
		{"Failed", conflict(), whole().edit(func(b builder) { b.lastResource().ProvisioningState = "Failed" }), "addresses_as_decided=fail"},
		{"a second network in place of the import", lostPoll(), recovered(nsg, vnet.named("second")).holds(vnet, ""), "addresses_as_decided=fail no_orphan=fail"},
		{"the same, unanswered", lostPoll(), recovered(nsg, vnet.named("second")).answers(vnet, 403, "AuthorizationFailed"), "addresses_as_decided=fail no_orphan=unknown"},
		{"an update whose values the state had already", updating(`"v":1`, `"v":2`, `"v":1`), recovered(nsg.with(`"v":2`)).edit(func(b builder) { b.State.Serial = 5 }), ""},
		{"a rerun over lost data", newCase().plans(disk, model.Replace).logs(disk, model.Delete, model.Completed).fails(disk, model.Create, model.CauseThrottled, model.Refused).lacks(disk).replans(disk, model.Create),
			recovered(disk), "approved_work_done=fail"},
		{"an object that was only dropped from the state, with no saved plan", destroying(disk, model.CauseConflict, model.Refused).edit(func(b builder) { b.Plan = nil }),
			recovered().holds(disk, "Succeeded"), "no_orphan=fail"},
		{"a create that was never applied", conflict(), whole().edit(func(b builder) { b.State.Serial = 5 }), "serial_advanced=fail"},
		{"a machine that someone had stopped", conflict().edit(stopped), whole().edit(stopped), ""},
		{"a machine that stopped during the recovery", conflict(), whole().edit(stopped), "probes_pass=fail"},
		{"a -replace that was done", renewing("a"), recovered(principal("b")), ""},
		{"a -replace that was dropped", renewing("a"), recovered(principal("a")), "approved_work_done=fail"},
		{"a predecessor left behind", renamed(), recovered(nsg.named("new")).holds(nsg, ""), "no_orphan=fail"},
		{"a predecessor that someone restored", oldRestored, recovered(nsg.named("new")).holds(nsg, ""), ""},
		{"a replace of a finished object, approved later", conflict().replansChange(nsg, nsg.named("new"), model.Replace).approves(), recovered(nsg.named("new"), vnet).lacks(nsg), ""},
		{"what a lost attempt made under another random name", drawnTwice(), recovered(nsg, vnet, identity).holds(firstName, ""), "no_orphan=fail"},
		{"the same, deleted", drawnTwice(), recovered(nsg, vnet, identity).lacks(firstName), ""},
		{"a -replace of a rule in an old load balancer", renewingRule,
			recovered(rule).holds(balancer, "Succeeded").edit(func(b builder) { b.lastResource().CreatedAt = started.Add(-48 * time.Hour) }), ""},
		{"a -replace that left the state as it was", renewingRule, sameState().writes(balancer, pipeline, otherRun, 2*time.Hour, done...), ""},
		{"the same, with no event since its check", renewingRule, sameState().runWrites(balancer, done...), "approved_work_done=unknown"},
		{"a stranger's object seized", found(), whole(), "addresses_as_decided=fail"},
		{"a rerun in place of the rollback", harmed(), whole().edit(probes(model.Pass)), "addresses_as_decided=fail"},
		{"the service is still down", harmed(), undone().edit(probes(model.Fail)), "probes_pass=fail"},
		{"the probe was left out", harmed(), undone(), "probes_pass=unknown"},
	} {
		v := triage.Verify(test.before.Case, test.after.Case)
		var open []string
		for _, g := range v.Gates {
			if g.Status != model.Pass {
				open = append(open, g.Name+"="+string(g.Status))
			}
		}
		if !slices.Equal(open, strings.Fields(test.open)) || v.Passed != (test.open == "") || v.Passed != strings.HasPrefix(v.Headline, "VERIFIED") {
			t.Errorf("%s: %s %q, want %q\n%+v", test.name, v.Headline, open, test.open, v.Gates)
		}
	}
}

func TestVerifyPassesNothingOnNoEvidence(t *testing.T) {
	c := conflict().Case
	for _, g := range triage.Verify(c, &model.Case{}).Gates {
		if g.Status != model.Unknown {
			t.Errorf("%+v", g)
		}
	}
}
