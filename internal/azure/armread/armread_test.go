package armread_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"tftriage/internal/azure/armread"
	"tftriage/internal/azure/signin"
)

const network = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/n"

// serve returns a client of a loopback server, and the list of what it was asked.
func serve(t *testing.T, handler http.HandlerFunc) (*armread.Client, func() []string) {
	t.Helper()
	var mu sync.Mutex
	var asked []string
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/metadata/endpoints":
			fmt.Fprintf(w, `{"authentication":{"loginEndpoint":"https://%s"}}`, r.Host)
		case "/identity":
			fmt.Fprint(w, `{"access_token":"token"}`)
		default:
			mu.Lock()
			asked = append(asked, r.Method+" "+r.URL.Query().Get("api-version"))
			mu.Unlock()
			handler(w, r)
		}
	}))
	t.Cleanup(server.Close)
	ca := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	env := []string{"SSL_CERT_FILE=" + ca, "ARM_METADATA_HOSTNAME=" + server.URL, "ARM_USE_MSI=true", "ARM_MSI_ENDPOINT=" + server.URL + "/identity"}
	session, err := signin.Open(t.Context(), signin.Settings{Env: env}, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	client, err := armread.New(session)
	if err != nil {
		t.Fatal(err)
	}
	return client, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(asked)
	}
}

func TestAChildTakesItsParentsNewestStableVersion(t *testing.T) {
	client, asked := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"resourceTypes":[{"resourceType":"virtualNetworks","apiVersions":["2025-06-01-preview","2023-01-01","2024-05-01"]}]}`)
	})
	for range 2 {
		if _, err := client.Get(t.Context(), network+"/subnets/a", ""); err != nil {
			t.Fatal(err)
		}
	}
	if want := []string{"GET 2021-04-01", "GET 2024-05-01", "GET 2024-05-01"}; !slices.Equal(asked(), want) {
		t.Errorf("asked %v, want %v", asked(), want)
	}
}

func TestAVersionIsTakenFromTheRefusalWhereTheProviderIsDenied(t *testing.T) {
	client, asked := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path != network:
			w.WriteHeader(http.StatusForbidden)
		case r.URL.Query().Get("api-version") != "2022-07-01":
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"error":{"code":"NoRegisteredProviderFound","message":"Not for '2021-04-01'. The supported api-versions are '2020-01-01, 2022-07-01'."}}`)
		default:
			fmt.Fprint(w, `{"name":"n"}`)
		}
	})
	for range 2 {
		if body, err := client.Get(t.Context(), network, ""); err != nil || body.Get("name").Text() != "n" {
			t.Errorf("got %s, %v", body, err)
		}
	}
	if len(asked()) != 4 {
		t.Errorf("the second read should not be refused first: %v", asked())
	}
}

func TestAnUnregisteredProviderIsNotRegistered(t *testing.T) {
	client, asked := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusConflict)
		fmt.Fprint(w, `{"error":{"code":"MissingSubscriptionRegistration","message":"canary","details":[{"target":"Microsoft.Network"}]}}`)
	})
	_, err := client.Get(t.Context(), network, "2024-05-01")
	if _, code := armread.Status(err); code != "MissingSubscriptionRegistration" || len(asked()) != 1 || strings.Contains(err.Error(), "canary") {
		t.Errorf("asked %v, and got %v", asked(), err)
	}
}

func TestANextLinkToAnotherHostIsNotFollowed(t *testing.T) {
	other := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the token went to another host") }))
	defer other.Close()
	client, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"value":[{}],"nextLink":"%s/more"}`, other.URL)
	})
	if log, err := client.Activity(t.Context(), armread.ActivityQuery{Subscription: "s", Group: "g"}); err == nil || len(log.Events) != 1 {
		t.Errorf("the log gave %v, %v", log, err)
	}
	if items, err := client.List(t.Context(), network+"/subnets", "2024-05-01"); err == nil || len(items) != 1 {
		t.Errorf("the listing gave %v, %v", items, err)
	}
}

func TestAnAnswerThatIsNotAzuresIsNoEmptyResult(t *testing.T) {
	for _, body := range []string{"<html>Sign in to the proxy</html>", `{"value":[{"id"`, `{}`} {
		client, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
		_, listErr := client.List(t.Context(), network+"/subnets", "2024-05-01")
		_, logErr := client.Activity(t.Context(), armread.ActivityQuery{Subscription: "s"})
		if listErr == nil || logErr == nil {
			t.Errorf("%s gave %v and %v", body, listErr, logErr)
		}
	}
}

func TestTheGraphIsAskedInBatchesAndPages(t *testing.T) {
	pages := 0
	client, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if pages++; pages == 1 {
			fmt.Fprint(w, `{"data":[{"id":"a"}],"$skipToken":"next","resultTruncated":"false"}`)
		} else {
			fmt.Fprintf(w, `{"data":[{"id":"b"}],"resultTruncated":"%v"}`, pages == 3)
		}
	})
	if rows, err := client.Inventory(t.Context(), slices.Repeat([]string{network}, 300)); len(rows) != 3 || err == nil {
		t.Errorf("got %v, %v; want three pages, the last reported as cut short", rows, err)
	}
}
