package collect_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/collect"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

func TestARoundReadsEverySource(t *testing.T) {
	f := newFixture(t)
	c := f.collect()
	wantWhole(t, c)
	got := c.Collection
	if got.Caller != standin.Responder.ObjectID() || c.Context.Identity != "" {
		t.Errorf("the collector is %q and the run's identity %q: the one says nothing of the other", got.Caller, c.Context.Identity)
	}
	if got.FinishedAt.IsZero() || got.ActivityAsOf.IsZero() || !got.Quick || got.StateAtEnd == nil || *got.StateAtEnd != c.State.Stamp {
		t.Errorf("collection: %+v", got)
	}
	if i := slices.IndexFunc(c.Reality.Resources, func(r model.Resource) bool { return strings.EqualFold(r.ID, networkID) }); c.Reality.Resources[i].CreatedAt.IsZero() {
		t.Error("the unrecorded network has no creation time")
	}
	first, last := map[model.Source]collect.Phase{}, map[model.Source]collect.Phase{}
	for _, p := range f.progress {
		if _, seen := first[p.Source]; !seen {
			first[p.Source] = p.Phase
		}
		last[p.Source] = p.Phase
	}
	for _, source := range collect.Sources() {
		if first[source] != collect.Waiting || last[source] < collect.Done {
			t.Errorf("%s went from %s to %s", source, first[source], last[source])
		}
	}
}

func TestRequestsDoNotGrowWithTheEstate(t *testing.T) {
	f := newFixture(t)
	f.lab.SetConditions(standin.Conditions{PageSize: 5})
	made := 0
	requests := func(estate int) int {
		for ; made < estate; made++ {
			f.put(standin.OtherTeam, fmt.Sprintf("%s-%d", nsgID, made))
		}
		before := len(f.lab.Requests(standin.Responder))
		wantWhole(t, f.collect())
		return len(f.lab.Requests(standin.Responder)) - before
	}
	// The estate is in the run's own group and window, so its events fill the pages.
	if small, large := requests(20), requests(200); large != small {
		t.Errorf("%d requests for 20 other resources, and %d for 200", small, large)
	}
}

func TestTheMakerOfAnOldObjectIsLookedUp(t *testing.T) {
	f := newFixture(t)
	f.put(standin.OtherTeam, nsgID)
	f.lab.Age(40 * 24 * time.Hour)
	if c := f.collect(); !wrote(c, standin.OtherTeam, nsgID) || len(c.Gaps) > 0 {
		t.Errorf("the other team's write of 40 days ago is missing; gaps: %+v", c.Gaps)
	}
}

func TestAWriteThatLandsMidRoundIsReadAgain(t *testing.T) {
	f := newFixture(t)
	asked := make(chan bool)
	// The object appears after its GET was answered, and before the log is.
	f.lab.Inject(
		standin.Fault{Kind: standin.Refuse, Reads: true, Match: "nsg-app", Times: 1, Status: 404, Code: "ResourceNotFound", Then: func() {
			f.put(standin.Pipeline, nsgID)
			close(asked)
		}},
		standin.Fault{Kind: standin.Throttle, Reads: true, API: standin.APIActivityLog, Times: 1, Then: func() { <-asked }},
	)
	if c := f.collect(); presence(c, nsgID) != "present" {
		t.Errorf("the log has its write, and the object is %s", presence(c, nsgID))
	}
}

func TestSeveralSubscriptionsAreRead(t *testing.T) {
	f := newFixture(t)
	far := strings.Replace(networkID, standin.Subscription, standin.SecondSubscription, 1)
	f.put(standin.Platform, strings.Replace(groupID, standin.Subscription, standin.SecondSubscription, 1))
	f.put(standin.Pipeline, far)
	f.options.AzureIDs = []string{far}
	c := f.collect()
	wantWhole(t, c)
	if presence(c, far) != "present" || !wrote(c, standin.Pipeline, far) {
		t.Error("the second subscription's object or its event is missing")
	}
}

func TestAGeneratedNameIsFoundByListing(t *testing.T) {
	f := newFixture(t)
	id := groupID + "/providers/Microsoft.Authorization/roleAssignments/7b1e5f3c-0000-4000-8000-000000000001"
	role := "/subscriptions/" + standin.Subscription + "/providers/Microsoft.Authorization/roleDefinitions/" + standin.RoleID("Reader")
	must(t, f.lab.Put(standin.Pipeline, id, fmt.Sprintf(`{"properties":{"principalId":%q,"roleDefinitionId":%q}}`, standin.OtherTeam.ObjectID(), role)))
	f.plan(createWith("azurerm_role_assignment.app", fmt.Sprintf(`{"scope":%q,"role_definition_name":"Reader","principal_id":%q}`, groupID, standin.OtherTeam.ObjectID())))
	if c := f.collect(); presence(c, id) != "present" || !wrote(c, standin.Pipeline, id) || len(c.Gaps) > 0 {
		t.Errorf("the assignment is %s; gaps: %+v", presence(c, id), c.Gaps)
	}
}

func TestASoftDeletedVaultIsFound(t *testing.T) {
	f := newFixture(t)
	id := groupID + "/providers/Microsoft.KeyVault/vaults/kv-app"
	f.put(standin.Pipeline, id)
	must(t, f.lab.Delete(standin.Pipeline, id))
	f.plan(create("azurerm_key_vault.app", "kv-app"), create("azurerm_key_vault.new", "kv-new"))
	c := f.collect()
	if got := c.Reality.SoftDeleted; len(got) != 1 || got[0].ID != id || got[0].DeletedAt.IsZero() || len(c.Gaps) > 0 {
		t.Errorf("got %+v; gaps: %+v", got, c.Gaps)
	}
}

func TestAQuoteInANameStaysText(t *testing.T) {
	f := newFixture(t)
	f.options.AzureIDs = []string{nsgID + `') | take 1 //\`, "/subscriptions/" + standin.Subscription + "/providers/Microsoft.Authorization/locks/o'brien"}
	c := f.collect()
	if gap := gapOf(c, model.SourceGraph); gap.Cause != "" || gapOf(c, model.SourceActivity).Cause != "" || len(c.Reality.History) == 0 {
		t.Errorf("gaps: %+v", c.Gaps)
	}
}

func TestHealthSignals(t *testing.T) {
	f := newFixture(t)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer service.Close()
	f.lab.SetHealth(networkID, "Unavailable", "It does not route.")
	f.lab.SetMetric(networkID, "Drops", standin.MetricPoint{At: time.Now().Add(-2 * time.Minute), Value: 50})
	f.options.Probes = []string{"azurerm_virtual_network.app=" + service.URL}
	f.options.Metrics = []string{"azurerm_virtual_network.app=Drops>10"}
	f.collect()

	// The next round needs none of them named again.
	f.options = collect.Options{CaseDir: f.options.CaseDir, Env: f.options.Env, Quick: true}
	var kinds []model.SignalKind
	for _, signal := range f.collect().Health.Signals {
		if signal.Status == model.Fail && signal.Address == "azurerm_virtual_network.app" {
			kinds = append(kinds, signal.Kind)
		}
	}
	if want := []model.SignalKind{model.SignalHTTP, model.SignalMetric, model.SignalResourceHealth}; !slices.Equal(kinds, want) {
		t.Errorf("failing signals: %v, want %v", kinds, want)
	}
}

func TestOneSourceIsRetriedAlone(t *testing.T) {
	f := newFixture(t)
	f.lab.Inject(standin.Fault{Kind: standin.Refuse, Reads: true, API: standin.APIActivityLog})
	f.collect()
	f.lab.Lift()
	blobReads := len(f.requests(standin.APIBlob))
	c := f.collect(model.SourceActivity)
	wantWhole(t, c)
	if len(f.requests(standin.APIBlob)) != blobReads || c.Collection.StateAtEnd == nil {
		t.Error("the state should stay as it was collected, and not be read again")
	}
}

func TestAFailedRoundDoesNotServeTheOlderLock(t *testing.T) {
	f := newFixture(t)
	f.collect()
	f.lab.Inject(standin.Fault{Kind: standin.Refuse, Reads: true, API: standin.APIBlob})
	if c := f.collect(); c.Lock != nil || c.Collection.StateAtEnd != nil {
		t.Errorf("lock %+v, stamp %+v; want neither", c.Lock, c.Collection.StateAtEnd)
	}
}

func TestExamineNamesWhatIsDenied(t *testing.T) {
	f := newFixture(t)
	f.lab.Inject(standin.Fault{Kind: standin.Refuse, Reads: true, API: standin.APIActivityLog})
	findings, err := collect.Examine(t.Context(), f.options)
	must(t, err)
	got := map[string]model.Status{}
	for _, finding := range findings {
		got[finding.Name] = finding.Status
		if finding.Status == model.Fail && finding.Next == "" {
			t.Errorf("%s fails with no next step", finding.Name)
		}
	}
	for name, want := range map[string]model.Status{
		"binary": model.Fail, "git": model.Unknown, "cases": model.Pass, "state": model.Pass, "lock": model.Pass,
		"sign_in": model.Pass, "resources": model.Pass, "activity_log": model.Fail, "resource_graph": model.Pass,
	} {
		if got[name] != want {
			t.Errorf("%s is %q, want %q", name, got[name], want)
		}
	}
}
