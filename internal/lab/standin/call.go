package standin

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/google/uuid"
)

// call is a request on its way through the stand-in.
type call struct {
	who               Identity
	tokenID, audience string
	api               API
	method, host      string
	path              string
	query             url.Values
	header            http.Header
	body              []byte
	correlation       string
	// fault is the one that this request met, if any.
	fault Fault
}

type response struct {
	status int
	header map[string]string
	// body is sent as it is if it is []byte, and otherwise as JSON.
	body any
}

func ok(body any) response { return response{status: http.StatusOK, body: body} }

func failure(status int, code, message string) response {
	return response{status: status, body: Object{"error": Object{"code": code, "message": message}}}
}

func (r response) with(name, value string) response {
	if r.header == nil {
		r.header = map[string]string{}
	}
	r.header[name] = value
	return r
}

func (r response) failed() bool { return r.status >= http.StatusBadRequest }

func (r response) err() error {
	if !r.failed() {
		return nil
	}
	return fmt.Errorf("status %d: %s", r.status, encode(r.body))
}

func newCall(r *http.Request, body []byte) *call {
	token := readClaims(r.Header.Get("Authorization"))
	c := &call{
		who: token.Name, tokenID: token.TokenID, audience: token.Audience, method: r.Method, path: path.Clean("/" + r.URL.Path),
		query: r.URL.Query(), header: r.Header, body: body,
		correlation: cmp.Or(r.Header.Get("x-ms-correlation-request-id"), uuid.NewString()),
	}
	c.host, _, _ = strings.Cut(r.Host, ":")
	c.api = route(c.host, strings.ToLower(c.path))
	switch {
	case c.api == APILogin:
		form, _ := url.ParseQuery(string(body))
		c.who = identityOfClient(cmp.Or(form.Get("client_id"), c.query.Get("client_id")))
	case c.api == APIBlob && (strings.HasPrefix(r.Header.Get("Authorization"), "SharedKey") || c.query.Has("sig")):
		c.who = KeyHolder
	}
	return c
}

// hostCall is a request to a data plane from inside the lab, which passes no check and meets no fault.
func hostCall(who Identity, method, link, body string) *call {
	u, _ := url.Parse(link) // the lab's own URLs
	return &call{who: who, method: method, host: u.Host, path: u.Path, query: u.Query(), body: []byte(body)}
}

func route(host, path string) API {
	switch {
	case strings.HasSuffix(host, storageSuffix):
		return APIBlob
	case strings.HasSuffix(host, vaultSuffix):
		return APIVault
	case host == directoryHost:
		return APIDirectory
	case strings.HasSuffix(path, "/providers/microsoft.resourcegraph/resources"):
		return APIGraph
	case strings.HasSuffix(path, "/microsoft.insights/eventtypes/management/values"):
		return APIActivityLog
	case strings.Contains(path, "/microsoft.resourcehealth/"):
		return APIHealth
	case strings.HasSuffix(path, "/microsoft.insights/metrics"):
		return APIMetrics
	case within(path, "/subscriptions"), within(path, "/providers"), within(path, "/tenants"):
		return APIResources
	}
	return APILogin
}

// unlessLost puts a gateway's error in place of a data plane's answer, if that is the call's fault.
func (c *call) unlessLost(answer response) response {
	if c.fault.Kind == LoseReply && !answer.failed() {
		return c.fault.lostReply()
	}
	return answer
}
