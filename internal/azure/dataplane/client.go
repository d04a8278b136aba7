// Package dataplane looks up the objects that Resource Manager does not hold: those in a Key Vault,
// blobs, and Entra ID's. Each host gets a token for its own audience, and a guard that lets no
// request through whose answer could hold a secret.
package dataplane

import (
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"tftriage/internal/azure/armread"
	"tftriage/internal/azure/readonly"
	"tftriage/internal/azure/signin"
	"tftriage/internal/model"
)

// Client asks as one identity. It is safe for concurrent use.
type Client struct {
	session *signin.Session
	// lists holds a func() ([]model.Value, error) for each URL, since many questions share a listing.
	lists sync.Map
}

// New returns a client, which reads each listing once.
func New(session *signin.Session) *Client { return &Client{session: session} }

// Ask returns every object that fits a question. An error names the role or the network step that is missing.
func (c *Client) Ask(ctx context.Context, q model.Question) ([]model.Found, error) {
	switch q.Kind {
	case model.LookupSecret, model.LookupKey, model.LookupCertificate:
		found, err := c.vault(ctx, q)
		return found, explainVault(q, err)
	case model.LookupBlob:
		return c.blob(ctx, q)
	}
	found, err := c.directory(ctx, q)
	return found, explainDirectory(q, err)
}

func (c *Client) pipeline(endpoint, audience string, rule readonly.Rule, policies ...policy.Policy) runtime.Pipeline {
	options := c.session.NarrowOptions(endpoint, rule)
	// A host behind a private endpoint never answers, and each further try would wait as long.
	options.Retry.MaxRetries = 2
	bearer := runtime.NewBearerTokenPolicy(c.session, []string{audience + "/.default"}, nil)
	return runtime.NewPipeline("dataplane", "v1.0.0", runtime.PipelineOptions{PerCall: policies, PerRetry: []policy.Policy{bearer}}, &options)
}

func (c *Client) list(ctx context.Context, pipeline runtime.Pipeline, link string) ([]model.Value, error) {
	read, _ := c.lists.LoadOrStore(link, sync.OnceValues(func() ([]model.Value, error) {
		first, err := armread.Fetch(ctx, pipeline, link)
		if err != nil {
			return nil, err
		}
		return armread.Pages(ctx, pipeline, first, 0)
	}))
	return read.(func() ([]model.Value, error))()
}

var plainName = regexp.MustCompile(`^[0-9A-Za-z-]+$`)

// endpointOf checks a name, which becomes part of the host that is sent a token.
func endpointOf(name, suffix string) (string, error) {
	if !plainName.MatchString(name) || suffix == "" {
		return "", fmt.Errorf("cannot make a host name for %q in this cloud", name)
	}
	return "https://" + name + "." + suffix, nil
}

const again = ", then collect again"

func networkStep(what string) string {
	return "run tftriage from a network that can reach " + what + " (through its private endpoint, or from an address that its firewall allows)"
}

// unreachable reports whether a host could not be found or did not answer.
func unreachable(err error) bool {
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, armread.ErrNoAnswer)
}
