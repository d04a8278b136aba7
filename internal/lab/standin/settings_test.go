package standin

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestEveryRowIsWellFormed(t *testing.T) {
	for key, s := range serviceTable() {
		id := parseID(providers + strings.Replace(strings.ReplaceAll(s.Type, "/", "/a/"), "/a/", "/", 1) + "/a")
		for _, texts := range []map[string]string{s.Implied, s.Actions, {"": s.Defaults}} {
			for _, text := range texts {
				expand(text, id) // panics on bad JSON
			}
		}
		body := Object{}
		s.complete(&Write{ID: id.text, Name: id.name, Body: body}, id)
		if !id.is(key) || s.Stateless && Lookup(body, provisioningState) != nil {
			t.Errorf("%s is stored as %s: %v", key, id.kind, body)
		}
	}
}

func TestTheTablesGiveATypeItsProtocol(t *testing.T) {
	s := newSession(t)
	const account = providers + "Microsoft.DocumentDB/databaseAccounts/cosmos"
	must(t, s.Put(Pipeline, account, located))
	s.Inject(Fault{Kind: KeepRunning})
	if first := s.expect(201, "", "PUT", providers+"Microsoft.ContainerRegistry/registries/cr", located); Text(first, provisioningState) != "Creating" {
		t.Errorf("a registry's first answer: %v", first)
	}
	s.expect(202, "", "PUT", account+"/sqlDatabases/db", `{"properties":{"options":{"throughput":400}}}`)
	s.expect(404, "", "GET", account+"/sqlDatabases/db", "")
	s.Finish()
	if database := s.Get(account + "/sqlDatabases/db"); database == nil || len(properties(database)) != 0 {
		t.Errorf("a Cosmos DB database shows no state and no options: %v", database)
	}
	if got := Lookup(s.Get(account+"/sqlDatabases/db/throughputSettings/default"), "properties.resource.throughput"); got != 400.0 {
		t.Errorf("its throughput is %v", got)
	}
	must(t, s.Delete(PortalUser, account+"/sqlDatabases/db"))
	if !slices.ContainsFunc(s.Changes(), func(c Change) bool { return c.DataLost }) {
		t.Error("deleting the database lost no data")
	}
}

func (s *session) listed(path string) (ids []string) {
	parent, _ := splitLast(path)
	for _, item := range Items(s.expect(200, "", "GET", path, ""), "value") {
		ids = append(ids, Text(item, "id")[len(parent)+1:])
	}
	return ids
}

func TestListingsHoldWhatAzureMakesItself(t *testing.T) {
	s := newSession(t)
	const zone, private = providers + "Microsoft.Network/dnsZones/a.test", providers + "Microsoft.Network/privateDnsZones/a.test"
	const server = providers + "Microsoft.Sql/servers/sql"
	for _, id := range []string{zone, private, private + "/virtualNetworkLinks/link", server, server + "/databases/db"} {
		must(t, s.Put(Pipeline, id, located))
	}
	for _, id := range []string{zone + "/A/www", zone + "/TXT/@", zone + "/SOA/@", private + "/A/db"} {
		must(t, s.Put(Pipeline, id, "{}"))
	}
	for path, want := range map[string]string{
		zone + "/all": "NS/@ A/www SOA/@ TXT/@", zone + "/recordsets": "NS/@ A/www SOA/@ TXT/@", zone + "/A": "A/www",
		private + "/ALL": "SOA/@ A/db", server + "/databases": "databases/master databases/db",
	} {
		if got := strings.Join(s.listed(path), " "); got != want {
			t.Errorf("%s lists %s, want %s", path, got, want)
		}
	}
}

func TestASitesSettingsAreChildrenThatAGetHides(t *testing.T) {
	s := newSession(t)
	const site = providers + "Microsoft.Web/sites/app"
	must(t, s.Put(Pipeline, site, `{"properties":{"siteConfig":{"alwaysOn":true,"appSettings":[{"name":"TOKEN","value":"hush"}]}}}`))
	for _, path := range []string{site, site + "/config", site + "/config/appsettings"} {
		if body := encode(s.expect(200, "", "GET", path, "")); strings.Contains(string(body), "hush") {
			t.Errorf("%s shows a setting's value", path)
		}
	}
	if got := Text(s.expect(200, "", "POST", site+"/config/appsettings/list", ""), "properties.TOKEN"); got != "hush" {
		t.Errorf("the listed value is %q", got)
	}
	if web := s.Get(site + "/config/web"); Lookup(web, "properties.alwaysOn") != true || Text(web, "properties.scmType") != "None" {
		t.Errorf("config/web lacks what was sent, or its defaults: %v", web)
	}
	if !s.IsImplied(site+"/config/web") || s.IsImplied(site+"/slots/staging") || s.IsImplied(site) {
		t.Error("only the setting is implied")
	}
}

func TestASettingWithNoName(t *testing.T) {
	s := newSession(t)
	const billing = providers + "Microsoft.Insights/components/ai/currentbillingfeatures"
	must(t, s.Put(Pipeline, providers+"Microsoft.Insights/components/ai", located))
	s.expect(200, "", "PUT", billing, `{"DataVolumeCap":{"Cap":5}}`)
	if got := Lookup(s.expect(200, "", "GET", billing, ""), "DataVolumeCap.Cap"); got != 5.0 {
		t.Errorf("the cap is %v", got)
	}
	if got := Text(s.Events(time.Time{})[0], "resourceId"); !strings.EqualFold(got, billing) {
		t.Errorf("the event is about %s", got)
	}
}

func TestErrorsWithNumericCodes(t *testing.T) {
	s := newSession(t)
	s.Inject(Fault{Kind: Conflict})
	s.expect(409, "409", "PUT", providers+"Microsoft.Consumption/budgets/a", "{}")
	if body := s.expect(409, "", "PUT", providers+"Microsoft.Devices/iotHubs/a", located); body["Code"] != 409000.0 {
		t.Errorf("an IoT hub's error: %v", body)
	}
}

func TestALongCreateEndsOnAzuresClock(t *testing.T) {
	s := newSession(t)
	const gateway = providers + "Microsoft.Network/applicationGateways/agw"
	s.SetConditions(Conditions{LongOperations: true})
	operation := s.put(gateway).Get("Azure-AsyncOperation")
	s.expect(409, "AnotherOperationInProgress", "PUT", gateway, located)
	if got := Text(s.expect(200, "", "GET", operation, ""), "status"); got != succeeded {
		t.Errorf("the first poll says %s", got)
	}
	end, err := time.Parse(time.RFC3339, Text(s.Events(time.Time{})[0], "eventTimestamp"))
	must(t, err)
	changes := s.Changes()
	if took := end.Sub(changes[len(changes)-1].At); took.Round(time.Minute) != 16*time.Minute {
		t.Errorf("the Activity Log shows a create of %s", took)
	}
}

func TestAContainerMadeInTheDataPlaneIsInResourceManager(t *testing.T) {
	s := newSession(t)
	const url, id = StateURL + "/logs?restype=container", "/providers/Microsoft.Storage/storageAccounts/" + StateAccount + "/blobServices/default/containers/logs"
	key := []string{"Authorization", "SharedKey lab"}
	s.expect(201, "", "PUT", url, "", key...)
	s.expect(409, "ContainerAlreadyExists", "PUT", url, "", key...)
	s.expect(200, "", "GET", GroupID(StateGroup)+id, "")
	s.expect(202, "", "DELETE", url, "", key...)
	s.expect(404, "ContainerNotFound", "GET", url, "", key...)
}
