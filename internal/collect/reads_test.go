package collect_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/catalog/resid"
	"tftriage/internal/collect"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

func listed(c *model.Case, path string) bool {
	return slices.ContainsFunc(c.Reality.Listings, func(l model.Listing) bool { return l.Complete && resid.Key(l.Path) == resid.Key(path) })
}

func TestWhatADeleteWouldTakeIsListedWithItsMaker(t *testing.T) {
	f := newFixture(t)
	subnet := networkID + "/subnets/theirs"
	f.put(standin.OtherTeam, subnet)
	f.lab.Age(30 * 24 * time.Hour)
	f.plan(fmt.Sprintf(`{"address":"azurerm_virtual_network.app","mode":"managed","type":"azurerm_virtual_network",
		"change":{"actions":["delete"],"before":{"id":%q},"after":null}}`, networkID))
	c := f.collect()
	for _, path := range []string{"/subnets", "/virtualNetworkPeerings", "/providers/Microsoft.Insights/diagnosticSettings"} {
		if !listed(c, networkID+path) {
			t.Errorf("%s was not listed", path)
		}
	}
	if presence(c, subnet) != "present" || !wrote(c, standin.OtherTeam, subnet) || len(c.Gaps) > 0 {
		t.Errorf("the other team's subnet is %s; gaps: %+v", presence(c, subnet), c.Gaps)
	}
	if !slices.ContainsFunc(c.Reality.Resources, func(r model.Resource) bool { return strings.EqualFold(r.ID, networkID) && !r.CreatedAt.IsZero() }) {
		t.Error("the network has no creation time")
	}
	if name := c.Reality.CallerName(standin.OtherTeam.ObjectID()); name != string(standin.OtherTeam) {
		t.Errorf("the other team is named %q", name)
	}
}

func TestAFailedMachinesDiskIsRead(t *testing.T) {
	f := newFixture(t)
	disk := groupID + "/providers/Microsoft.Compute/disks/os-app"
	f.put(standin.Pipeline, disk)
	f.plan(createWith("azurerm_linux_virtual_machine.app", `{"name":"vm-app","resource_group_name":"rg-app","os_disk":[{"name":"os-app"}]}`))
	c := f.collect()
	if got := resid.NewResolver(c).Planned("azurerm_linux_virtual_machine.app").Leftovers; !slices.Equal(got, []string{disk}) || presence(c, disk) != "present" {
		t.Errorf("the leftovers are %v, and the disk is %s", got, presence(c, disk))
	}
}

func TestAReaderOfOneGroupGetsNoGap(t *testing.T) {
	f := newFixture(t)
	f.lab.Confine(standin.Responder, groupID)
	f.plan(create("azurerm_virtual_network.app", "vnet-app"), create("azurerm_network_security_group.app", "nsg-app"), create("azurerm_key_vault.app", "kv-app"))
	c := f.collect()
	wantWhole(t, c)
	if listed(c, groupID+"/providers/Microsoft.KeyVault/vaults/kv-app/deleted") {
		t.Error("the deleted vaults were refused, and count as read")
	}
	if len(c.Activity.Correlations) != 1 {
		t.Errorf("the network's attempt should be traced through the group's log; got %v", c.Activity.Correlations)
	}
}

func TestAManagementGroupIsReadAndAMissingOneIsAbsent(t *testing.T) {
	f := newFixture(t)
	corp, missing, hidden := standin.ManagementGroupID("corp"), standin.ManagementGroupID("online"), standin.ManagementGroupID("hidden")
	const assignment = "/providers/Microsoft.Authorization/policyAssignments/tls"
	for _, id := range []string{corp, corp + assignment, hidden} {
		f.put(standin.Pipeline, id)
	}
	assign := func(name, group string) string {
		return createWith(model.Address("azurerm_management_group_policy_assignment."+name), fmt.Sprintf(`{"name":"tls","management_group_id":%q}`, group))
	}
	f.plan(assign("corp", corp), assign("online", missing), createWith("azurerm_management_group.online", `{"name":"online"}`))
	f.write("job-output.txt", "azurerm_management_group_policy_assignment.corp: Creating...\n")
	c := f.collect()
	got := []string{presence(c, corp+assignment), presence(c, missing), presence(c, missing+assignment)}
	if !slices.Equal(got, []string{"present", "absent", "absent"}) || !wrote(c, standin.Pipeline, corp+assignment) || len(c.Gaps) > 0 {
		t.Errorf("got %v, with gaps %+v", got, c.Gaps)
	}

	f.lab.Deny(standin.Responder, hidden)
	f.options.AzureIDs = []string{hidden}
	if c = f.collect(); presence(c, hidden) != "unknown" || !strings.Contains(gapOf(c, model.SourceReality).Next, "Reader role on the management group hidden") {
		t.Errorf("a group that may not be read is %s, with gaps %+v", presence(c, hidden), c.Gaps)
	}
}

func TestTheRunsSubscriptionIsLearntFromItsWrite(t *testing.T) {
	for name, test := range map[string]struct {
		written      []string
		subscription string
		guessed      bool
	}{
		"elsewhere": {[]string{standin.SecondSubscription}, standin.SecondSubscription, false},
		"nowhere":   {nil, standin.Subscription, true},
		"in both":   {[]string{standin.Subscription, standin.SecondSubscription}, standin.Subscription, true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.lab.EditBlob(blob, func(b *standin.Blob) { b.Data = nil })
			f.put(standin.Platform, strings.Replace(groupID, standin.Subscription, standin.SecondSubscription, 1))
			for _, subscription := range test.written {
				f.put(standin.Pipeline, strings.Replace(nsgID, standin.Subscription, subscription, 1))
			}
			f.plan(create("azurerm_network_security_group.app", "nsg-app"))
			f.write("job-output.txt", "azurerm_network_security_group.app: Creating...\n")
			c := f.collect()
			got := resid.NewResolver(c).Planned("azurerm_network_security_group.app")
			if !strings.Contains(got.AzureID, test.subscription) || got.SubscriptionGuessed != test.guessed || presence(c, got.AzureID) == "unknown" {
				t.Errorf("got %s, guessed %v, %s", got.AzureID, got.SubscriptionGuessed, presence(c, got.AzureID))
			}
		})
	}
}

func TestAnOrphansAttemptIsTracedIntoOtherGroups(t *testing.T) {
	f := newFixture(t)
	const attempt = "7d0c1f52-0000-4000-8000-000000000001"
	elsewhere := standin.GroupID("rg-elsewhere")
	must(t, f.lab.PutAll(standin.Pipeline, attempt, `{"location":"westeurope"}`, nsgID, elsewhere))
	c := f.collect()
	if !slices.Contains(c.Activity.Correlations, attempt) || !wrote(c, standin.Pipeline, elsewhere) {
		t.Errorf("traced %v; the write in another group is there: %v", c.Activity.Correlations, wrote(c, standin.Pipeline, elsewhere))
	}

	f.lab.Inject(standin.Fault{Kind: standin.Refuse, Status: 400, Reads: true, API: standin.APIActivityLog, Query: "correlationId"})
	if c = f.collect(); len(c.Activity.Correlations) > 0 {
		t.Errorf("%v count as traced, though the query failed", c.Activity.Correlations)
	}
}

func TestALargePlanThatNeverStartedTakesFewRequests(t *testing.T) {
	f := newFixture(t)
	f.put(standin.OtherTeam, nsgID+"-7")
	changes := []string{create("azurerm_virtual_network.app", "vnet-app")}
	for i := range 80 {
		changes = append(changes, create(model.Address(fmt.Sprintf("azurerm_network_security_group.old[%d]", i)), fmt.Sprintf("nsg-app-%d", i)),
			createWith(model.Address(fmt.Sprintf("azurerm_route_table.new[%d]", i)), fmt.Sprintf(`{"name":"rt-%d","resource_group_name":"rg-new-%d"}`, i, i%10)))
	}
	f.plan(changes...)
	c := f.collect()
	got := []string{presence(c, nsgID+"-7"), presence(c, nsgID+"-8"), presence(c, standin.GroupID("rg-new-3")+"/providers/Microsoft.Network/routeTables/rt-53")}
	if n := len(f.lab.Requests(standin.Responder)); n > 35 || !slices.Equal(got, []string{"present", "absent", "absent"}) || len(c.Gaps) > 0 {
		t.Errorf("%d requests gave %v, with gaps %+v", n, got, c.Gaps)
	}

	// A listing hides the groups that this responder may not read, so it must not count.
	f.lab.Confine(standin.Responder, groupID)
	if c = f.collect(); presence(c, standin.GroupID("rg-new-3")) != "unknown" {
		t.Errorf("a group that may not be read is %s", presence(c, standin.GroupID("rg-new-3")))
	}
}

func TestASlowActivityLogIsWaitedForWithProgress(t *testing.T) {
	f := newFixture(t)
	f.options.Timeout = 9 * time.Second // a try of any other request ends after 3
	f.lab.SetConditions(standin.Conditions{LogLatency: 3200 * time.Millisecond})
	f.plan(create("azurerm_network_security_group.app", "nsg-app"))
	f.write("job-output.txt", "azurerm_network_security_group.app: Creating...\n")
	c := f.collect()
	if gap := gapOf(c, model.SourceActivity); gap.Cause != "" || c.Activity == nil {
		t.Errorf("got the gap %+v", gap)
	}
	if !slices.ContainsFunc(f.progress, func(p collect.Progress) bool { return strings.HasSuffix(p.Detail, "so far") }) {
		t.Error("no progress was reported while it waited")
	}
}

func TestAnObjectOlderThanTheLogIsNotSearchedFor(t *testing.T) {
	f := newFixture(t)
	f.lab.Age(200 * 24 * time.Hour)
	f.collect()
	if asked := f.requests(standin.APIActivityLog); len(asked) != 1 {
		t.Errorf("want only the group's query; got %v", asked)
	}
}

func TestAStoppedMachineAndASilentMetric(t *testing.T) {
	f := newFixture(t)
	must(t, f.lab.Stop(standin.PortalUser, networkID))
	f.lab.SetMetric(networkID, "Empty", standin.MetricPoint{At: time.Now().Add(-2 * time.Minute), Empty: true})
	f.lab.SetMetric(networkID, "Stale", standin.MetricPoint{At: time.Now().Add(-20 * time.Minute), Value: 1})
	f.options.Metrics = []string{"azurerm_virtual_network.app=Empty>10", "azurerm_virtual_network.app=Stale>10"}
	signals := f.collect().Health.Signals
	if len(signals) != 3 || signals[0].Status != model.Unknown || signals[1].Status != model.Unknown || !signals[2].Stopped() {
		t.Errorf("got %+v", signals)
	}
}

func TestTheHealthOfManyObjectsInAGroupTakesOneRequest(t *testing.T) {
	f := newFixture(t)
	for i := range 5 {
		f.options.AzureIDs = append(f.options.AzureIDs, fmt.Sprint(nsgID, i))
		must(t, f.lab.Put(standin.Pipeline, fmt.Sprint(nsgID, i), `{"location":"westeurope"}`))
	}
	f.lab.SetHealth(networkID, "Unavailable", "It does not route.")
	signals := f.collect().Health.Signals
	failing := slices.DeleteFunc(slices.Clone(signals), func(s model.Signal) bool { return s.Status != model.Fail })
	if asked := f.requests(standin.APIHealth); len(asked) != 1 || len(signals) != 6 || len(failing) != 1 || failing[0].AzureID != networkID {
		t.Errorf("asked %v, and got %+v", asked, signals)
	}
}

func TestALockOnATouchedResourceIsRead(t *testing.T) {
	f := newFixture(t)
	lock := networkID + "/providers/Microsoft.Authorization/locks/frozen"
	must(t, f.lab.Put(standin.Platform, lock, `{"properties":{"level":"ReadOnly"}}`))
	if c := f.collect(); presence(c, lock) != "present" || len(c.Gaps) > 0 {
		t.Errorf("the lock is %s; gaps: %+v", presence(c, lock), c.Gaps)
	}
}
