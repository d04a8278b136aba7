package environ_test

import (
	"net/http"
	"net/url"
	"slices"
	"testing"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/usererr"
)

func TestTheLastEntryOfTheFirstKeyWithAValueWins(t *testing.T) {
	env := environ.Env{"A=1", "AB=x=y", "A=", "C=3"}
	if got := env.Get("A", "AB", "C"); got != "x=y" {
		t.Errorf("got %q", got)
	}
	if got := env.Without("A="); !slices.Equal(got, environ.Env{"AB=x=y", "C=3"}) {
		t.Errorf("got %q", got)
	}
}

func TestTheTransportFollowsOnlyItsOwnEnvironment(t *testing.T) {
	t.Setenv("HTTPS_PROXY", "http://process.example.com")
	transport, err := environ.Env{"https_proxy=proxy.example.com:3128", "NO_PROXY=.example.org"}.Transport()
	if err != nil {
		t.Fatal(err)
	}
	via := func(host string) *url.URL {
		proxy, _ := transport.Proxy(&http.Request{URL: &url.URL{Scheme: "https", Host: host}})
		return proxy
	}
	if far, near := via("example.net"), via("a.example.org"); far.Host != "proxy.example.com:3128" || near != nil {
		t.Errorf("got %v and %v", far, near)
	}
	if _, err := (environ.Env{"SSL_CERT_FILE=environ.go"}).Transport(); usererr.Hint(err) == "" {
		t.Errorf("a file with no certificate gave %v", err)
	}
}
