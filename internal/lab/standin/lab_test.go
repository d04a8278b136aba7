package standin

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

const (
	group   = "/subscriptions/" + Subscription + "/resourceGroups/rg-a"
	network = group + "/providers/Microsoft.Network/virtualNetworks/vnet-a"
	subnet  = network + "/subnets/snet-a"
	disk    = group + "/providers/Microsoft.Compute/disks/disk-a"
	vault   = group + "/providers/Microsoft.KeyVault/vaults/kv-a"
	located = `{"location":"westeurope"}`
)

// session is a stand-in with a group, a network and a subnet, and a client signed in as the pipeline.
type session struct {
	*Lab
	t      *testing.T
	client *http.Client
	token  string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSession(t *testing.T) *session {
	t.Helper()
	t.Parallel()
	l, err := Start()
	must(t, err)
	t.Cleanup(l.Close)
	for _, id := range []string{group, network, subnet} {
		must(t, l.Put(Pipeline, id, located))
	}
	return &session{l, t, l.Client(), Pipeline.Token()}
}

// send makes a request to a URL, or to a path under ARM.
func (s *session) send(method, target, body string, header ...string) (int, Object) {
	s.t.Helper()
	if strings.HasPrefix(target, "/") {
		path, query, _ := strings.Cut(target, "?")
		target = s.URL() + path + "?" + query + "&api-version=" + stableVersion
	}
	request, err := http.NewRequest(method, target, strings.NewReader(body))
	must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.token)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := s.client.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(s.t, err)
	var decoded Object
	if json.Unmarshal(data, &decoded) != nil {
		decoded = Object{"text": string(data), "error": Object{"code": response.Header.Get("x-ms-error-code")}}
	}
	return response.StatusCode, decoded
}

func (s *session) expect(status int, code, method, target, body string, header ...string) Object {
	s.t.Helper()
	got, answer := s.send(method, target, body, header...)
	if got != status || Text(answer, "error.code") != code {
		s.t.Errorf("%s %s: %d %v, want %d %s", method, target, got, answer, status, code)
	}
	return answer
}

func TestAbsenceAndIgnoranceLookDifferent(t *testing.T) {
	s := newSession(t)
	s.expect(200, "", "GET", strings.ToUpper(subnet), "")
	s.expect(404, "ResourceNotFound", "GET", disk, "")
	s.expect(404, "ParentResourceNotFound", "GET", network+"x/subnets/a", "")
	s.expect(404, "ResourceGroupNotFound", "GET", group+"x/providers/Microsoft.Compute/disks/a", "")
	s.expect(404, "SubscriptionNotFound", "GET", "/subscriptions/"+Tenant+"/resourceGroups/rg-a", "")
	s.expect(400, "NoRegisteredProviderFound", "GET", network+"?api-version="+unavailableVersion, "")
	s.Deny(Pipeline, group)
	s.expect(403, "AuthorizationFailed", "GET", network, "")
	s.expect(403, "AuthorizationFailed", "GET", disk, "")
}

func TestAnAcceptedCreateIsInvisibleUntilDone(t *testing.T) {
	s := newSession(t)
	s.Inject(Fault{Kind: KeepRunning, Times: 1})
	s.expect(202, "", "PUT", disk, located)
	s.expect(404, "ResourceNotFound", "GET", disk, "")
	s.expect(409, "AnotherOperationInProgress", "PUT", disk, located)
	s.Finish()
	s.expect(200, "", "GET", disk, "")
}

func TestDeletesMeetObstaclesAndLossIsRecorded(t *testing.T) {
	s := newSession(t)
	guard, lock := group+"/providers/Microsoft.Network/networkSecurityGroups/nsg-a", disk+"/providers/Microsoft.Authorization/locks/keep"
	for _, id := range []string{guard, disk, lock} {
		must(t, s.Put(OtherTeam, id, located))
	}
	must(t, s.Patch(PortalUser, subnet, `{"properties":{"networkSecurityGroup":{"id":"`+guard+`"}}}`))
	s.expect(400, "InUseNetworkSecurityGroupCannotBeDeleted", "DELETE", guard, "")
	s.expect(409, "ScopeLocked", "DELETE", disk, "")
	must(t, s.Delete(OtherTeam, lock))
	s.expect(202, "", "DELETE", disk, "")
	changes := s.Changes()
	if last := changes[len(changes)-1]; !last.DataLost || last.By != Pipeline || last.Owner != OtherTeam {
		t.Errorf("the last change is %+v", last)
	}
}

func TestADeletedVaultHoldsItsName(t *testing.T) {
	s := newSession(t)
	must(t, s.Put(Pipeline, vault, located))
	must(t, s.Delete(Pipeline, vault))
	s.expect(404, "ResourceNotFound", "GET", vault, "")
	s.expect(200, "", "GET", "/subscriptions/"+Subscription+"/providers/Microsoft.KeyVault/locations/westeurope/deletedVaults/kv-a", "")
	s.expect(409, "ConflictError", "PUT", vault, located)
	_, err := s.az(parseAz([]string{"keyvault", "recover", "--name", "kv-a"}))
	must(t, err)
	s.expect(200, "", "GET", vault, "")
}

func logQuery(since time.Duration, more string) string {
	filter := "eventTimestamp ge '" + time.Now().Add(-since).UTC().Format(time.RFC3339) + "'" + more
	return "/subscriptions/" + Subscription + "/providers/Microsoft.Insights/eventtypes/management/values?$filter=" + url.QueryEscape(filter)
}

func TestTheActivityLogRejectsWhatAzureWould(t *testing.T) {
	s := newSession(t)
	for _, query := range []string{
		logQuery(time.Hour, " and caller eq 'x'"),
		logQuery(time.Hour, " and resourceGroupName eq 'a' or resourceGroupName eq 'b'"),
		logQuery(time.Hour, " and resourceGroupName eq 'a' and correlationId eq 'b'"),
		logQuery(91*24*time.Hour, ""),
	} {
		s.expect(400, "", "GET", query, "")
	}
}

func TestTheActivityLogLagsPagesAndMixesCase(t *testing.T) {
	s := newSession(t)
	s.SetConditions(Conditions{LogLag: 10 * time.Minute, PageSize: 4})
	query := logQuery(time.Hour, " and resourceUri eq '"+network+"'")
	if early := Items(s.expect(200, "", "GET", query, ""), "value"); len(early) != 0 {
		t.Errorf("%d events came at once", len(early))
	}
	s.Advance(11 * time.Minute)
	first := s.expect(200, "", "GET", query, "")
	events := append(Items(first, "value"), Items(s.expect(200, "", "GET", Text(first, "nextLink"), ""), "value")...)
	statuses, spellings := "", map[string]bool{}
	for _, e := range events {
		statuses += Text(e, "status.value")[:2]
		spellings[Text(e, "resourceId")] = true
	}
	if len(statuses) != 12 || strings.Count(statuses, "Ac") != 2 || len(spellings) < 4 {
		t.Errorf("statuses %s, spellings %v", statuses, spellings)
	}
}

func TestTheGraphLagsAndLeavesThingsOut(t *testing.T) {
	s := newSession(t)
	names := func(query string) (found string) {
		body := string(encode(Object{"subscriptions": []string{Subscription}, "query": query}))
		for _, row := range Items(s.expect(200, "", "POST", "/providers/Microsoft.ResourceGraph/resources", body), "data") {
			found += Text(row, "name") + " "
		}
		return found
	}
	s.Age(time.Hour)
	must(t, s.Put(PortalUser, disk, located))
	query := "Resources | where id in~ ('" + strings.Join([]string{network, subnet, disk}, "', '") + "')"
	prompt := names(query)
	author := names("resourcechanges | where properties.targetResourceId =~ '" + disk + "' | project name = properties.changeAttributes.changedBy")
	s.SetConditions(Conditions{GraphLag: time.Minute})
	lagging := names(query)
	s.Deny(Pipeline, network)
	if denied := names(query); prompt != "disk-a vnet-a " || author != string(PortalUser)+" " || lagging != "vnet-a " || denied != "" {
		t.Errorf("prompt %q, author %q, lagging %q, denied %q", prompt, author, lagging, denied)
	}
}

func TestALeaseGuardsABlob(t *testing.T) {
	s := newSession(t)
	blob := StateURL + "/" + StateContainer + "/a.tfstate"
	s.expect(404, "BlobNotFound", "GET", blob, "")
	s.expect(201, "", "PUT", blob, "first")
	s.expect(201, "", "PUT", blob+"?comp=lease", "", "x-ms-lease-action", "acquire", "x-ms-proposed-lease-id", "mine")
	s.expect(409, "LeaseAlreadyPresent", "PUT", blob+"?comp=lease", "", "x-ms-lease-action", "acquire")
	s.expect(412, "LeaseIdMissing", "PUT", blob, "second")
	s.expect(201, "", "PUT", blob, "second", "x-ms-lease-id", "mine")
	s.expect(412, "ConditionNotMet", "GET", blob, "", "If-Match", `"0x0"`)
	if part := s.expect(206, "", "GET", blob, "", "x-ms-range", "bytes=1-3"); part["text"] != "eco" {
		t.Errorf("the range is %v", part)
	}
	s.expect(202, "", "PUT", blob+"?comp=lease", "", "x-ms-lease-action", "break")
	s.expect(201, "", "PUT", blob, "third")
}

func TestFaultsOnReadsAndTheRecordOfRequests(t *testing.T) {
	s := newSession(t)
	s.Inject(Fault{Kind: Throttle, Reads: true, Skip: 1, Times: 1}, Fault{Kind: ExpireToken, Reads: true, Match: "/snet-a", Times: 1})
	s.expect(200, "", "GET", network, "")
	s.expect(429, "SubscriptionRequestsThrottled", "GET", network, "")
	s.expect(401, "ExpiredAuthenticationToken", "GET", subnet, "")
	s.expect(401, "ExpiredAuthenticationToken", "GET", network, "")
	s.token = Responder.Token()
	s.expect(200, "", "GET", network, "")
	s.expect(404, "ResourceNotFound", "PATCH", disk, located)
	if all, writes := s.Requests(Pipeline), s.Writes(Responder); len(all) != 4 || len(writes) != 1 {
		t.Errorf("the pipeline's requests: %v; the responder's writes: %v", all, writes)
	}
}

func TestACloneIsAWorldOfItsOwn(t *testing.T) {
	s := newSession(t)
	clone, err := s.Clone()
	must(t, err)
	defer clone.Close()
	must(t, s.Delete(Pipeline, group))
	if s.Get(subnet) != nil || len(Items(clone.Get(network), "properties.subnets")) != 1 {
		t.Errorf("the original has %v, the clone %v", s.Get(subnet), clone.Get(network))
	}
}

func TestTheProxyReachesOnlyTheLab(t *testing.T) {
	s := newSession(t)
	if response, err := s.client.Get("https://elsewhere.invalid/"); err == nil {
		response.Body.Close()
		t.Error("the tunnel was opened")
	}
	if got := s.TurnedAway(); len(got) != 1 {
		t.Errorf("turned away: %v", got)
	}
}
