package signin

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"tftriage/internal/azure/readonly"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// Session is one identity in one cloud. It signs in when a token is first needed.
type Session struct {
	Cloud Cloud

	settings  Settings
	transport *http.Transport
	try       time.Duration

	mu     sync.Mutex
	tokens map[string]azcore.AccessToken
	// failure is kept, so that a hundred requests do not each try a bad credential.
	failure error
}

// Open finds the cloud of the settings. Each try of a request gets the time given.
func Open(ctx context.Context, settings Settings, try time.Duration) (*Session, error) {
	transport, err := settings.Env.Transport()
	if err != nil {
		return nil, err
	}
	transport.ResponseHeaderTimeout = try
	cloud, err := settings.cloud(ctx, transport, try)
	if err != nil {
		transport.CloseIdleConnections()
		return nil, err
	}
	return &Session{Cloud: cloud, settings: settings, transport: transport, try: try, tokens: map[string]azcore.AccessToken{}}, nil
}

// Close releases the session's connections.
func (s *Session) Close() { s.transport.CloseIdleConnections() }

// ClientOptions returns the options of an SDK client that can only read from
// the endpoint, and that signs in again when its token is refused. The paths
// are those to which a POST is a read.
func (s *Session) ClientOptions(endpoint string, posts ...string) azcore.ClientOptions {
	options := readonly.New(s.transport, endpoint, posts...).ClientOptions(s.try)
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
	if s.failure != nil {
		return azcore.AccessToken{}, s.failure
	}
	token, err := s.signIn(ctx, policy.TokenRequestOptions{Scopes: options.Scopes})
	if ctx.Err() != nil {
		return token, context.Cause(ctx)
	} else if err != nil {
		s.failure = &Error{Method: s.settings.Method(), cause: err}
		return token, s.failure
	}
	s.tokens[scope] = token
	return token, nil
}

func (s *Session) signIn(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	transport := s.transport
	if s.settings.Method() == ManagedIdentity {
		// The identity's endpoint is on the machine itself, where no proxy reaches.
		transport = transport.Clone()
		transport.Proxy = nil
		defer transport.CloseIdleConnections()
	}
	credential, err := s.settings.credential(s.Cloud, &http.Client{Transport: transport, Timeout: s.try})
	if err != nil {
		return azcore.AccessToken{}, err
	}
	return credential.GetToken(ctx, options)
}

// Identity is who a session signed in as.
type Identity struct {
	Method           Method
	ObjectID, Tenant string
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
	return Identity{Method: s.settings.Method(), ObjectID: claims.Get("oid").Text(), Tenant: claims.Get("tid").Text()}, nil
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
	for scope, token := range s.tokens {
		if token.Token == refused {
			delete(s.tokens, scope)
		}
	}
}

// Error is a failure to sign in.
type Error struct {
	Method Method
	cause  error
}

func (e *Error) Error() string {
	reason := e.cause.Error()
	if failed, ok := errors.AsType[*azidentity.AuthenticationFailedError](e.cause); ok && failed.RawResponse != nil {
		data, _ := runtime.Payload(failed.RawResponse)
		body := model.Value(data)
		reason = cmp.Or(body.Get("error_description").Text(), body.Get("error").Text(), failed.RawResponse.Status)
	}
	reason, _, _ = strings.Cut(reason, "\n")
	reason, _, _ = strings.Cut(reason, " Trace ID:")
	return "could not sign in to Azure (" + string(e.Method) + "): " + strings.TrimSpace(reason)
}

// Hint says what to check.
func (e *Error) Hint() string { return cmp.Or(usererr.Hint(e.cause), e.Method.hint()) }

// NonRetriable tells the SDK not to try again.
func (*Error) NonRetriable() {}
