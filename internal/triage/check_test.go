package triage_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/model"
	"tftriage/internal/triage"
)

func wantObjections(t *testing.T, name string, check *model.Check, want string) {
	t.Helper()
	var got []string
	for _, f := range check.Findings {
		got = append(got, f.Rule)
	}
	if slices.Sort(got); !slices.Equal(slices.Compact(got), strings.Fields(want)) || check.Passed != (want == "") {
		t.Errorf("%s: %s %+v, want %q", name, check.Headline, check.Findings, want)
	}
}

func TestCheck(t *testing.T) {
	// later is a collection of the same incident, after what edit does.
	later := func(b builder, edit func(builder)) *model.Case { return b.collectedAfter(time.Hour).edit(edit).Case }
	denied := func() builder {
		return conflict().edit(func(b builder) {
			b.Log.Failures[0].Stage = ""
			i := slices.IndexFunc(b.Activity.Events, func(e model.Event) bool { return e.Status == model.EventFailed })
			policy := b.Activity.Events[i]
			policy.Verb, policy.Operation = model.VerbPolicy, "Microsoft.Authorization/policies/deny/action"
			b.Activity.Events = slices.Insert(b.Activity.Events, i, policy)
		})
	}
	deleted := func(b builder) { b.Reality.Resources = b.Reality.Resources[:2]; b.lacks(disk) }
	for _, test := range []struct {
		name string
		// The plan to check is the incident's fresh plan.
		incident builder
		now      *model.Case
		want     string
	}{
		{"the rest of the approved plan", conflict(), nil, ""},
		{"a create that nobody approved", conflict().replans(disk, model.Create).lacks(disk), nil, "unapproved_action"},
		{"a create of the run's orphan", lostPoll(), nil, "already_exists"},
		{"a Failed object that is still there", leftFailed(disk), nil, "name_taken"},
		{"a Failed object that was deleted since", leftFailed(disk), later(leftFailed(disk), deleted), ""},
		{"a policy's event at the instant of the refusal", denied(), later(denied(), func(builder) {}), ""},
		{"a lock that was taken since", conflict(), later(conflict(), func(b builder) { b.Lock = &model.Lock{Held: true, ID: "new", Created: failed.Add(time.Hour)} }), "verdict_forbids_apply"},
		{"a plan that did not see a hotfix", updating(`"v":1`, `"v":2`, `"v":1`).edit(func(b builder) {
			b.Refresh = &model.Plan{RefreshOnly: true, Drift: []model.Change{change(nsg.with(`"v":1`), nsg.with(`"v":9`), model.Update)}}
		}), nil, "fresh_plan_outdated"},
		{"an import of a claimed object, which drops a tag that someone added before the last attempt", found().states(model.Ours, string(vnet.address)).
			writes(vnet, pipeline, otherRun, -10*time.Minute, done...).writes(vnet, stranger, lineage, -5*time.Minute, done...).
			replansChange(vnet.with(`"tags":{"fix":"x"}`), vnet, model.Update).edit(func(b builder) { b.lastFresh().Importing, b.lastFresh().ImportID = true, vnet.id() }), nil, "unapproved_value"},
		{"an import that puts back what someone removed", lostPoll().runWrites(vnet, done...).writes(vnet, stranger, otherRun, 5*time.Minute, done...).
			replansChange(vnet, vnet.with(`"dns_servers":["a"]`), model.Update).edit(func(b builder) {
			b.lastPlanned().After, b.lastFresh().Importing, b.lastFresh().ImportID = vnet.with(`"dns_servers":["a"]`).planned(), true, vnet.id()
		}), nil, "unapproved_value"},
		{"an action that nobody approved", conflict().edit(func(b builder) {
			b.Replan.Invocations = []model.Invocation{{Action: "action.azurerm_redis_flush.all"}}
		}), nil, "unapproved_action"},
	} {
		plan := *test.incident.Replan
		plan.Timestamp, plan.Saved = failed.Add(2*time.Hour), &model.SavedPlan{Stamp: test.incident.State.Stamp, Workspace: "default"}
		wantObjections(t, test.name, triage.Check(test.incident.Case, test.now, &plan, ""), test.want)
	}
}

func TestPreflight(t *testing.T) {
	planned := func() builder {
		return newCase().edit(func(b builder) { b.Log, b.Replan.Changes, b.State.Serial = nil, nil, 4 })
	}
	for _, test := range []struct {
		name string
		now  builder
		want string
	}{
		{"a free name", planned().plans(vnet, model.Create).lacks(vnet), ""},
		{"a name that is taken", planned().plans(vnet, model.Create).holds(vnet, "Succeeded"), "id_is_free"},
		{"a name that could not be read", planned().plans(vnet, model.Create).answers(vnet, 403, "AuthorizationFailed"), "id_is_free"},
		{"a state that has moved on", planned().edit(func(b builder) { b.State.Serial = 6 }), "state_is_current"},
		{"an object to update that is busy", planned().plans(nsg, model.Update).records(nsg).holds(nsg, "Updating"), "as_planned"},
	} {
		wantObjections(t, test.name, triage.Preflight(test.now.Case, nil), test.want)
	}
}

func TestCheckOfARevertThatUndoesAHotfix(t *testing.T) {
	from, to, hotfixed := routes.with(`"v":1`), routes.with(`"v":2`), routes.with(`"v":2,"guard":true`)
	for want, found := range map[string]thing{"": to, "unapproved_value": hotfixed} {
		b := conflict().plansChange(from, to, model.Update).logs(routes, model.Update, model.Completed).runWrites(routes, done...).records(to).holds(routes, "Succeeded").
			replans(to, model.NoOp).writes(routes, stranger, otherRun, 5*time.Minute, done...).states(model.Impact, string(routes.address))
		b.Reverse = &model.Plan{Timestamp: failed.Add(time.Hour), Changes: []model.Change{change(rg, rg, model.NoOp), change(nsg, nsg, model.Delete), change(found, from, model.Update)}}
		b.Reverse.Drift = []model.Change{change(to, found, model.Update)}
		plan := *b.Reverse
		plan.Saved = &model.SavedPlan{Stamp: b.State.Stamp, Workspace: "default"}
		wantObjections(t, "a revert", triage.Check(b.Case, nil, &plan, ""), want)
	}
}

func TestDifferenceNamesAReplaceThatIsLeftOut(t *testing.T) {
	b := newCase().plans(identity, model.Replace).records(identity).holds(identity, "").replans(identity, model.NoOp)
	if found := triage.Difference(b.Case, b.Replan); len(found) != 1 || found[0].Address != identity.address {
		t.Errorf("got %+v", found)
	}
}

func TestATargetedRerunAlsoTargetsWhatWasMovedAside(t *testing.T) {
	aside := thing{address: routes.address.Aside(), armType: routes.armType, name: "old"}
	b := conflict().records(aside).plansChange(routes.named("old"), routes, model.ReplaceCreateFirst).lacks(routes)
	b.Plan.Partial, b.Plan.Saved.Targets, b.Replan = true, []string{string(vnet.address)}, nil
	plan := slices.IndexFunc(triage.Analyse(b.Case).Plan, func(s model.Step) bool { return strings.Contains(s.Command, "-target="+string(aside.address)) })
	if plan < 0 {
		t.Errorf("no step plans %s, so nothing would destroy it", aside.address)
	}
	if targets := b.declares(aside, model.Block{}).Mode().Targets; slices.Contains(targets, string(aside.address)) {
		t.Errorf("a resource of the configuration's own joined the targets: %q", targets)
	}
}

func TestEachInstanceIsMovedToItsOwnAddressAfterOneBackup(t *testing.T) {
	b := newCase()
	for _, key := range []string{"a", "b"} {
		made := thing{address: model.Address(`module.net["x.y"].azurerm_route_table.egress["` + key + `"]`), armType: routes.armType, name: "new-" + key}
		old := made.named("old-" + key)
		b.plansChange(old, made, model.ReplaceCreateFirst, "name").fails(made, model.Create, model.CauseAuthExpired, model.Accepted).runWrites(made, done...).
			records(old).holds(old, "Succeeded").holds(made, "Succeeded").replansChange(old, made, model.ReplaceCreateFirst)
	}
	var got []string
	for _, s := range triage.Analyse(b.collectedAfter(time.Hour).Case).Steps {
		if s.Kind == model.StepMoveState || s.Kind == model.StepBackup {
			got = append(got, s.Command[strings.LastIndex(s.Command, " ")+1:])
		}
	}
	want := []string{"backup.tfstate", `'module.net["x.y"].azurerm_route_table.egress_replaced["a"]'`, `'module.net["x.y"].azurerm_route_table.egress_replaced["b"]'`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAnImportDoesNotLetAPlanUndoSomeonesDelete(t *testing.T) {
	incident := func() builder {
		return lostPoll().runWrites(vnet, done...).plans(routes, model.Create).logs(routes, model.Create, model.Completed).runWrites(routes, done...).records(routes).
			deletes(routes, stranger, otherRun, 5*time.Minute, done...).lacks(routes).replans(routes, model.Create).refreshFindsGone(routes).collectedAfter(time.Hour)
	}
	b, recovery := incident(), incident().replans(vnet, model.NoOp)
	recovery.lastFresh().Importing, recovery.lastFresh().ImportID = true, vnet.id()
	if d := triage.Analyse(b.Case); d.Verdict != imports || !slices.ContainsFunc(d.Steps, func(s model.Step) bool { return s.Records == model.Approved }) {
		t.Errorf("want an import, and a step for the approval: %s\n%+v", d.Headline, d.Steps)
	}
	if check := triage.Check(b.Case, nil, recovery.Replan, ""); len(check.Findings) != 1 || check.Findings[0].Address != routes.address {
		t.Errorf("want the route table blocked: %+v", check.Findings)
	}
	b.states(model.Approved, "").Amended = recovery.Replan
	if check := triage.Check(b.Case, nil, recovery.Replan, ""); !check.Passed {
		t.Errorf("blocked after its approval: %+v", check.Findings)
	}
}

func TestACheckoutThatIsAheadIsOfferedAnApproval(t *testing.T) {
	for ahead, want := range []bool{false, true} {
		d := triage.Analyse(conflict().collected(model.Checkout{Commit: "abc123", Usage: model.Usage{Ahead: ahead}}).Case)
		if offered := slices.ContainsFunc(d.Steps, func(s model.Step) bool { return s.Records == model.Approved }); offered != want || !d.SafeToRerun {
			t.Errorf("%d ahead: %s\n%+v", ahead, d.Headline, d.Steps)
		}
	}
}

func TestAPipelineAppliesLaterCommitsOnlyWithAnApproval(t *testing.T) {
	stepsOf := func(b builder) []model.Step {
		b.collected(model.Checkout{Commit: "abc123", Usage: model.Usage{Ahead: 3}}).Context.ApplyIn = model.ApplyInCI
		return triage.Analyse(b.Case).Steps
	}
	if got := stepsOf(conflict()); !strings.Contains(got[0].Text, "applies the run's commit") {
		t.Errorf("a plain rerun: %+v", got)
	}
	if got := stepsOf(lostPoll().runWrites(vnet, done...)); !slices.ContainsFunc(got, func(s model.Step) bool { return s.Records == model.Approved }) {
		t.Errorf("a pull request: %+v", got)
	}
}
