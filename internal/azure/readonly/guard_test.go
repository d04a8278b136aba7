package readonly_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"tftriage/internal/azure/readonly"
)

// counter stands in for the network, so that no request leaves the test.
type counter int

func (c *counter) RoundTrip(*http.Request) (*http.Response, error) {
	*c++
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

func TestOnlyReadsOfTheOneHostPass(t *testing.T) {
	const host = "https://arm.example.com"
	tests := []struct {
		method, url string
		passes      bool
	}{
		{"GET", host + "/a", true},
		{"HEAD", "https://ARM.example.com:443/a", true},
		{"POST", host + "/query?api-version=1", true},
		{"POST", host + "/query/more", false},
		{"POST", host + "/register?x=/query", false},
		{"PUT", host + "/query", false},
		{"PATCH", host + "/a", false},
		{"DELETE", host + "/a", false},
		{"GET", "https://other.example.com/a", false},
		{"GET", "https://arm.example.com:8443/a", false},
		{"GET", "https://arm.example.com@other.example.com/a", false},
		{"GET", "http://arm.example.com/a", false},
	}
	for _, test := range tests {
		var sent counter
		req, err := http.NewRequestWithContext(t.Context(), test.method, test.url, nil)
		if err != nil {
			t.Fatal(err)
		}
		resp, err := readonly.New(&sent, host, "/query").Do(req)
		if err == nil {
			resp.Body.Close()
		}
		if _, refused := errors.AsType[*readonly.RefusedError](err); refused == test.passes || (sent == 1) != test.passes {
			t.Errorf("%s %s: sent %d, error %v", test.method, test.url, sent, err)
		}
	}
}

func TestNoRequestForASecretOrABlobsContentPasses(t *testing.T) {
	const host = "https://service.example.com"
	for request, passes := range map[string]bool{
		"GET /secrets/db/versions": true, "GET /keys/cmk/versions?$skiptoken=a": true, "GET /deletedcertificates": true,
		"GET /secrets/db": false, "GET /secrets/db/": false, "GET /secrets/db/0a1b": false, "GET /secrets/versions": false,
		"GET /secrets/db/versions/..": false, "GET /secrets/db%2F..%2Fx/versions": false, "GET /secrets/db?x=/versions": false,
		"GET /deletedsecrets/db": false, "POST /secrets/db/backup": false, "POST /secrets": false,
		"HEAD /blob": true, "GET /blob": false,
	} {
		method, path, _ := strings.Cut(request, " ")
		rule := readonly.VaultListings
		if path == "/blob" {
			rule = readonly.Headers
		}
		var sent counter
		resp, err := readonly.New(&sent, host).Only(rule).Do(httptest.NewRequest(method, host+path, nil))
		if err == nil {
			resp.Body.Close()
		}
		if (sent == 1) != passes {
			t.Errorf("%s: sent %d, error %v", request, sent, err)
		}
	}
}
