package standin

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

const (
	providers = group + "/providers/"
	postgres  = providers + "Microsoft.DBforPostgreSQL/flexibleServers/psql-a"
)

func TestEachTypeShowsItsOwnStates(t *testing.T) {
	s := newSession(t)
	for _, test := range []struct{ kind, field, ready, updating, failed string }{
		{"Microsoft.Network/publicIPAddresses", "provisioningState", "Succeeded", "Updating", "Failed"},
		{"Microsoft.DBforPostgreSQL/flexibleServers", "state", "Ready", "Updating", "Ready"},
		{"Microsoft.DBforPostgreSQL/flexibleServers", "provisioningState", "", "", ""},
		{"Microsoft.Cache/redis", "provisioningState", "Succeeded", "Scaling", "Failed"},
		{"Microsoft.Cache/redisEnterprise", "resourceState", "Running", "Updating", "CreateFailed"},
		{"Microsoft.Search/searchServices", "provisioningState", "succeeded", "provisioning", "failed"},
		{"Microsoft.Insights/actionGroups", "provisioningState", "", "", ""},
	} {
		id := providers + test.kind + "/a"
		shows := func(want string) {
			if got := Text(s.Get(id), "properties."+test.field); got != want {
				t.Errorf("%s: %s is %q, want %q", test.kind, test.field, got, want)
			}
		}
		must(t, s.Put(Pipeline, id, located))
		shows(test.ready)
		s.Inject(Fault{Kind: KeepRunning, Times: 1}, Fault{Kind: EndFailed, Skip: 1, Times: 1})
		s.send("PUT", id, located)
		shows(test.updating)
		s.Finish()
		s.send("PUT", id, located)
		shows(test.failed)
	}
}

// put returns the headers of the answer to a PUT.
func (s *session) put(id string) http.Header {
	request, err := http.NewRequest(http.MethodPut, s.URL()+id+"?api-version="+stableVersion, strings.NewReader(located))
	must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.token)
	answer, err := s.client.Do(request)
	must(s.t, err)
	must(s.t, answer.Body.Close())
	return answer.Header
}

func TestPollingProtocols(t *testing.T) {
	s := newSession(t)
	s.Inject(Fault{Kind: KeepRunning})
	account, namespace := s.put(providers+"Microsoft.Storage/storageAccounts/sta"), s.put(providers+"Microsoft.ServiceBus/namespaces/sb")
	if account.Get("Content-Length") != "0" || account.Get("Azure-AsyncOperation") != "" {
		t.Errorf("a storage account's create must answer with Location alone, and no body: %+v", account)
	}
	if namespace.Get("Location")+namespace.Get("Azure-AsyncOperation") != "" {
		t.Errorf("a namespace is polled by its body: %+v", namespace)
	}
	s.expect(202, "", "GET", account.Get("Location"), "")
	s.Finish()
	s.expect(200, "", "GET", account.Get("Location"), "")

	const nic = providers + "Microsoft.Network/networkInterfaces/nic"
	must(t, s.Put(Pipeline, nic, located))
	first := s.expect(200, "", "PUT", nic, located)
	if Text(first, provisioningState) != succeeded || Text(s.Get(nic), provisioningState) != "Updating" {
		t.Errorf("the first answer must say Succeeded while the update runs: %v", first)
	}
}

func TestServicesRefuseInTheirOwnWays(t *testing.T) {
	s := newSession(t)
	s.Inject(Fault{Kind: Conflict})
	for kind, want := range map[string]struct {
		status    int
		key, code string
	}{
		"Microsoft.DocumentDB/databaseAccounts":     {412, "code", "PreconditionFailed"},
		"Microsoft.Web/sites":                       {429, "Code", "429"},
		"Microsoft.DBforPostgreSQL/flexibleServers": {409, "error.code", "ServerIsBusy"},
	} {
		if status, body := s.send("PUT", providers+kind+"/a", located); status != want.status || Text(body, want.key) != want.code {
			t.Errorf("%s: %d %v", kind, status, body)
		}
	}
	s.Lift()
	s.Inject(Fault{Kind: TimeOut, Times: 1}, Fault{Kind: KeepRunning, Method: "DELETE"})
	s.expect(504, "GatewayTimeout", "PUT", disk, located)
	s.expect(409, "AnotherOperationInProgress", "PUT", disk, located)
	s.expect(202, "", "DELETE", group, "")
	s.expect(409, "ResourceGroupBeingDeleted", "PUT", subnet, "{}")
}

func TestWhatAServiceAddsAndHides(t *testing.T) {
	s := newSession(t)
	const identity = providers + "Microsoft.ManagedIdentity/userAssignedIdentities/id-a"
	must(t, s.Put(Pipeline, identity, located))
	if got := Text(s.Get(identity), "id"); got == identity || !strings.EqualFold(got, identity) {
		t.Errorf("the ID's casing is unchanged: %s", got)
	}
	must(t, s.Put(Pipeline, postgres, `{"properties":{"administratorLoginPassword":"p"}}`))
	changes := s.Changes()
	if Text(s.Get(postgres), "properties.administratorLoginPassword") != "" || Text(changes[len(changes)-1].After, "properties.administratorLoginPassword") != "p" {
		t.Error("a password must be in the record, and in no answer")
	}
	guid := func() string {
		must(t, s.Put(Pipeline, disk, located))
		return Text(s.Get(disk), "properties.uniqueId")
	}
	created, updated := guid(), guid()
	must(t, s.Delete(PortalUser, disk))
	if remade := guid(); created != updated || created == remade {
		t.Errorf("uniqueId: created %s, updated %s, made again %s", created, updated, remade)
	}
	s.Inject(Fault{Kind: EndFailed})
	s.expect(202, "", "PUT", postgres+"2", located)
	s.expect(404, "ResourceNotFound", "GET", postgres+"2", "")
}

func TestAReadCanLagAWrite(t *testing.T) {
	s := newSession(t)
	must(t, s.Patch(Pipeline, network, `{"tags":{"a":"b"}}`))
	s.Inject(Fault{Kind: StaleRead, Reads: true, Times: 2})
	s.expect(404, "NotFound", "GET", subnet, "")
	stale, fresh := s.expect(200, "", "GET", network, ""), s.expect(200, "", "GET", network, "")
	if Text(stale, "tags.a") != "" || Text(fresh, "tags.a") != "b" {
		t.Errorf("read %v, then %v", stale, fresh)
	}
}

func TestPoliciesModifyAndDeploy(t *testing.T) {
	s := newSession(t)
	const setting = "providers/Microsoft.Insights/diagnosticSettings/audit"
	s.Assign(Assignment{Modify: `{"tags":{"CostCenter":"4711"}}`}, Assignment{Type: vaultType, Deploy: setting, Delay: 10 * time.Minute})
	must(t, s.Put(Pipeline, vault, `{"tags":{"CostCenter":"tbd","app":"crm"}}`))
	if body := s.Get(vault); Text(body, "tags.CostCenter") != "4711" || Text(body, "tags.app") != "crm" || s.Get(vault+"/"+setting) != nil {
		t.Errorf("straight after the write: %v", body)
	}
	s.Advance(10 * time.Minute)
	changes := s.Changes()
	if last := changes[len(changes)-1]; last.ID != vault+"/"+setting || last.By != PolicyIdentity {
		t.Errorf("the last change is %+v", last)
	}
}

func TestAStoppedMachineStaysStopped(t *testing.T) {
	s := newSession(t)
	const machine = providers + "Microsoft.Compute/virtualMachines/vm-a"
	must(t, s.Put(Pipeline, machine, located))
	must(t, s.Stop(PortalUser, machine))
	if got := Text(s.Events(time.Time{})[0], "operationName.value"); got != "Microsoft.Compute/virtualMachines/deallocate/action" {
		t.Errorf("the newest event is %s", got)
	}
	must(t, s.Patch(Pipeline, machine, "{}"))
	power := Items(s.expect(200, "", "GET", machine+"/instanceView", ""), "statuses")[1]
	health := s.expect(200, "", "GET", machine+"/providers/Microsoft.ResourceHealth/availabilityStatuses/current", "")
	if Text(power, "code") != "PowerState/deallocated" || Text(health, "properties.availabilityState") != "Unavailable" {
		t.Errorf("%v, %v", power, health)
	}
}
