// Package readonly keeps the promise that nothing is written to Azure. Every
// request to Resource Manager, storage, Key Vault or Microsoft Graph passes through a Guard.
package readonly

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// Guard sends reads to one host, and refuses everything else. It follows no redirect.
type Guard struct {
	next  http.RoundTripper
	host  string
	posts []string
	// only, if set, narrows the reads that pass.
	only Rule
}

// New returns a guard for the endpoint's host. It passes GET and HEAD, and
// POST to exactly the given paths, which must be reads.
func New(next http.RoundTripper, endpoint string, posts ...string) *Guard {
	g := &Guard{next: next, posts: posts}
	if u, err := url.Parse(endpoint); err == nil {
		g.host = hostOf(u)
	}
	return g
}

// Do sends the request, or returns a *RefusedError.
func (g *Guard) Do(req *http.Request) (*http.Response, error) {
	// A next link can name any host, and the SDK would send it the token.
	if req.URL.Scheme != "https" || hostOf(req.URL) != g.host {
		return nil, &RefusedError{fmt.Sprintf("a request to %s://%s, which is not https://%s", req.URL.Scheme, req.URL.Host, g.host)}
	}
	if !g.reads(req) {
		return nil, &RefusedError{req.Method + " " + req.URL.Path + ", which is not a read"}
	}
	if g.only != nil && !g.only(req) {
		return nil, &RefusedError{req.Method + " " + req.URL.Path + ", whose answer could hold a secret"}
	}
	return g.next.RoundTrip(req)
}

// Rule reports whether a read is one whose answer holds no secret.
type Rule func(*http.Request) bool

// Only makes the guard refuse the reads that the rule does not allow, and returns it.
func (g *Guard) Only(rule Rule) *Guard {
	g.only = rule
	return g
}

var vaultListing = regexp.MustCompile(`^/((secrets|keys|certificates)(/[0-9A-Za-z-]+/versions)?|deleted(secrets|keys|certificates))/?$`)

// VaultListings allows only Key Vault's listings, which hold names and times. A GET of one secret returns its value.
func VaultListings(req *http.Request) bool { return vaultListing.MatchString(req.URL.EscapedPath()) }

// Headers allows only HEAD, whose answer has no content.
func Headers(req *http.Request) bool { return req.Method == http.MethodHead }

func (g *Guard) reads(req *http.Request) bool {
	if req.Method == http.MethodPost {
		return slices.ContainsFunc(g.posts, func(path string) bool { return strings.EqualFold(req.URL.Path, path) })
	}
	return req.Method == http.MethodGet || req.Method == http.MethodHead
}

func hostOf(u *url.URL) string { return strings.TrimSuffix(strings.ToLower(u.Host), ":443") }

// ClientOptions returns the options of an SDK client that sends through the
// guard, and tries each request for a bounded time.
func (g *Guard) ClientOptions(tryTimeout time.Duration) azcore.ClientOptions {
	return azcore.ClientOptions{
		Transport: g,
		Retry:     policy.RetryOptions{MaxRetries: 4, RetryDelay: 250 * time.Millisecond, TryTimeout: tryTimeout},
		Telemetry: policy.TelemetryOptions{ApplicationID: "tftriage"},
	}
}

// RefusedError is a request that the guard did not send.
type RefusedError struct{ request string }

func (e *RefusedError) Error() string { return "refused to send " + e.request }

// NonRetriable tells the SDK not to try again.
func (*RefusedError) NonRetriable() {}
