// Package armread reads from Azure Resource Manager: objects, the Activity Log,
// Resource Graph and health. It stays inside Azure's read quotas, and every
// request passes through the read-only guard.
package armread

import (
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"golang.org/x/time/rate"

	"tftriage/internal/azure/signin"
)

const graphPath = "/providers/Microsoft.ResourceGraph/resources"

// Client reads as one identity. It is safe for concurrent use.
type Client struct {
	session *signin.Session
	options *arm.ClientOptions
	arm     *arm.Client

	mu         sync.Mutex
	namespaces map[string]func() map[string][]string
	trials     map[string]*trial
}

// New returns a client. Besides the graph query and the check of a management group's name, it may
// POST only to the paths given.
func New(session *signin.Session, posts ...string) (*Client, error) {
	options := &arm.ClientOptions{
		ClientOptions: session.ClientOptions(session.Cloud.ResourceManager, append(posts, graphPath, groupNameCheckPath)...),
		// The SDK would answer a 409 by registering the resource provider.
		DisableRPRegistration: true,
	}
	options.PerCallPolicies = append(options.PerCallPolicies, &pacer{buckets: map[string]*rate.Limiter{}})
	client, err := arm.NewClient("armread", "v1.0.0", session, options)
	if err != nil {
		return nil, err
	}
	return &Client{session: session, options: options, arm: client, namespaces: map[string]func() map[string][]string{}, trials: map[string]*trial{}}, nil
}

// pacer keeps a margin below Azure's quotas: 250 reads at once and 25 a second
// for each subscription, and 15 graph queries in any 5 seconds.
type pacer struct {
	mu      sync.Mutex
	buckets map[string]*rate.Limiter
}

func (p *pacer) Do(req *policy.Request) (*http.Response, error) {
	ctx := req.Raw().Context()
	select {
	case <-time.After(p.bucket(req.Raw().URL.Path).Reserve().Delay()):
		return req.Next()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *pacer) bucket(path string) *rate.Limiter {
	key, perSecond, burst := subscriptionOf(path), rate.Limit(22), 220
	if path == graphPath {
		key, perSecond, burst = path, 1.5, 7
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.buckets[key] == nil {
		p.buckets[key] = rate.NewLimiter(perSecond, burst)
	}
	return p.buckets[key]
}

// subscriptionOf returns the subscription of an ARM path in lower case, or "".
func subscriptionOf(path string) string {
	rest, ok := strings.CutPrefix(strings.ToLower(path), "/subscriptions/")
	if !ok {
		return ""
	}
	id, _, _ := strings.Cut(rest, "/")
	return id
}
