package signin

import (
	"context"
	"encoding/base64"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"tftriage/internal/azure/readonly"
	"tftriage/internal/model"
)

// Session is one identity in one cloud. It signs in when a token is first needed.
type Session struct {
	Cloud Cloud

	settings Settings
	// downloads limits the wait for an answer to begin, and not the time that its body takes.
	transport, downloads *http.Transport
	try                  time.Duration

	mu sync.Mutex
	// method is the one that gave the last token.
	method Method
	tokens map[string]azcore.AccessToken
	// failures are kept, so that a hundred requests do not each try a bad credential. They are kept
	// by scope, since a tenant may refuse a token for one service and grant the others.
	failures map[string]error
}

// Open finds the cloud of the settings. Each try of a request gets the time given.
func Open(ctx context.Context, settings Settings, try time.Duration) (*Session, error) {
	transport, err := settings.Env.Transport()
	if err != nil {
		return nil, err
	}
	cloud, err := settings.cloud(ctx, transport, try)
	if err != nil {
		transport.CloseIdleConnections()
		return nil, err
	}
	s := &Session{
		Cloud: cloud, settings: settings, transport: transport, downloads: transport.Clone(), try: try,
		method: settings.Method(), tokens: map[string]azcore.AccessToken{}, failures: map[string]error{},
	}
	s.downloads.ResponseHeaderTimeout = try
	return s, nil
}

// Close releases the session's connections.
func (s *Session) Close() {
	s.transport.CloseIdleConnections()
	s.downloads.CloseIdleConnections()
}

// ClientOptions returns the options of an SDK client that can only read from
// the endpoint, and that signs in again when its token is refused. The paths
// are those to which a POST is a read.
func (s *Session) ClientOptions(endpoint string, posts ...string) azcore.ClientOptions {
	return s.options(readonly.New(s.transport, endpoint, posts...).ClientOptions(s.try))
}

// NarrowOptions is ClientOptions for a service where some reads return secrets. The client can send
// only the reads that the rule allows.
func (s *Session) NarrowOptions(endpoint string, rule readonly.Rule) azcore.ClientOptions {
	return s.options(readonly.New(s.transport, endpoint).Only(rule).ClientOptions(s.try))
}

// DownloadOptions is ClientOptions for a client whose answers may take long to arrive in full.
func (s *Session) DownloadOptions(endpoint string) azcore.ClientOptions {
	return s.options(readonly.New(s.downloads, endpoint).ClientOptions(0))
}

func (s *Session) options(options azcore.ClientOptions) azcore.ClientOptions {
	options.Cloud = s.Cloud.Configuration()
	options.PerCallPolicies = []policy.Policy{renewal{s}}
	return options
}

// GetToken makes the session an azcore.TokenCredential.
func (s *Session) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	scope := strings.Join(options.Scopes, " ")
	if token, ok := s.tokens[scope]; ok && time.Until(token.ExpiresOn) > time.Minute {
		return token, nil
	}
	if err := s.failures[scope]; err != nil {
		return azcore.AccessToken{}, err
	}
	options = policy.TokenRequestOptions{Scopes: options.Scopes}
	token, err := s.signIn(ctx, options)
	if err != nil && s.method == ManagedIdentity && s.settings.identityMayBeMissing() && len(s.tokens) == 0 {
		s.method = CLI
		token, err = s.signIn(ctx, options)
	}
	if ctx.Err() != nil {
		return token, context.Cause(ctx)
	} else if err != nil {
		s.failures[scope] = &Error{Method: s.method, settings: s.settings, cause: err}
		return token, s.failures[scope]
	}
	s.tokens[scope] = token
	return token, nil
}

// identityPatience is how long a machine that may have no managed identity gets to answer.
const identityPatience = 5 * time.Second

func (s *Session) signIn(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	transport := s.transport
	if s.method == ManagedIdentity {
		// The identity's endpoint is on the machine itself, where no proxy reaches.
		transport = transport.Clone()
		transport.Proxy = nil
		defer transport.CloseIdleConnections()
		if s.settings.identityMayBeMissing() {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, identityPatience)
			defer cancel()
		}
	}
	credential, err := s.settings.credential(s.method, s.Cloud, &http.Client{Transport: transport, Timeout: s.try})
	if err != nil {
		return azcore.AccessToken{}, err
	}
	return credential.GetToken(ctx, options)
}

// Identity is who a session signed in as.
type Identity struct {
	Method   Method
	ObjectID string
}

// Identity signs in to Resource Manager, and says as whom.
func (s *Session) Identity(ctx context.Context) (Identity, error) {
	token, err := s.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{s.Cloud.Audience + "/.default"}})
	if err != nil {
		return Identity{}, err
	}
	_, rest, _ := strings.Cut(token.Token, ".")
	payload, _, _ := strings.Cut(rest, ".")
	decoded, _ := base64.RawURLEncoding.DecodeString(payload) // an opaque token names nobody
	claims := model.Value(decoded)
	s.mu.Lock()
	defer s.mu.Unlock()
	return Identity{Method: s.method, ObjectID: claims.Get("oid").Text()}, nil
}

// Subscription returns the subscription that the settings name, or else the
// one that `az login` selected; "" if there is neither.
func (s Settings) Subscription(ctx context.Context) string {
	if id := s.Get("subscription_id"); id != "" || s.Method() != CLI {
		return id
	}
	account, _ := az(ctx, s.Env, "account", "show", "--output", "json") // signing in reports a failure
	return account.Get("id").Text()
}

// renewal sends a request once more, with a new token, if its token is refused.
type renewal struct{ session *Session }

func (r renewal) Do(req *policy.Request) (*http.Response, error) {
	resp, err := req.Clone(req.Raw().Context()).Next()
	if err != nil || resp.StatusCode != http.StatusUnauthorized || resp.Request == nil {
		return resp, err
	}
	runtime.Drain(resp)
	r.session.forget(strings.TrimPrefix(resp.Request.Header.Get("Authorization"), "Bearer "))
	return req.Next()
}

func (s *Session) forget(refused string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.tokens, func(_ string, token azcore.AccessToken) bool { return token.Token == refused })
}
