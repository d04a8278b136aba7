package standin

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Identity is a caller. A name with an @ is a person; any other is a service principal.
type Identity string

// The callers that can sign in.
const (
	// Pipeline runs Terraform.
	Pipeline Identity = "pipeline"
	// Responder runs tftriage, so that its requests can be told from all others.
	Responder Identity = "responder"
	// OtherTeam is the pipeline of another stack.
	OtherTeam Identity = "other-team"
	// Platform made what exists from the start.
	Platform Identity = "platform"
	// OnCall is the person behind the az stand-in.
	OnCall Identity = "oncall@example.com"
	// PortalUser is a person who changes things by hand.
	PortalUser Identity = "netops@example.com"
	// KeyHolder stands for whoever uses a storage key or a SAS, which name nobody.
	KeyHolder Identity = "storage-key"
)

// ClientSecret is the secret of every identity, and OIDCToken the federated token.
const (
	ClientSecret = "lab-client-secret"
	OIDCToken    = "lab-federated-token"
)

// azureCLI is the client program of everyone who signs in with az.
const azureCLI = "04b07795-8ddb-461a-bbee-02f9e1bf7b46"

func stableGUID(name string) string {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte("tftriage-lab:"+name)).String()
}

// ClientID is what the identity signs in with.
func (who Identity) ClientID() string { return stableGUID("client:" + string(who)) }

// ObjectID is the identity in the directory.
func (who Identity) ObjectID() string { return stableGUID("object:" + string(who)) }

// Caller is the identity as the Activity Log names it.
func (who Identity) Caller() string {
	if who.person() {
		return string(who)
	}
	return who.ObjectID()
}

func (who Identity) person() bool { return strings.Contains(string(who), "@") }

func (who Identity) appID() string {
	if who.person() {
		return azureCLI
	}
	return who.ClientID()
}

func (who Identity) principalType() string {
	if who.person() {
		return "User"
	}
	return "Application"
}

type claims struct {
	ObjectID string   `json:"oid"`
	Subject  string   `json:"sub"`
	AppID    string   `json:"appid"`
	Tenant   string   `json:"tid"`
	Audience string   `json:"aud,omitempty"`
	UPN      string   `json:"upn,omitempty"`
	TokenID  string   `json:"uti"`
	IssuedAt int64    `json:"iat"`
	Expires  int64    `json:"exp"`
	Name     Identity `json:"name"`
}

const tokenLife = 2 * time.Hour

// Token is a new access token for the identity that every service accepts: an unsigned JWT.
func (who Identity) Token() string { return who.tokenFor("") }

// tokenFor is a token for the one service that a scope or a resource names.
func (who Identity) tokenFor(scope string) string {
	scope, _, _ = strings.Cut(scope, " ")
	c := claims{
		Audience: strings.TrimRight(strings.TrimSuffix(scope, ".default"), "/"),
		ObjectID: who.ObjectID(), Subject: who.ObjectID(), AppID: who.appID(), Tenant: Tenant, Name: who,
		TokenID: uuid.NewString(), IssuedAt: time.Now().Unix(), Expires: time.Now().Add(tokenLife).Unix(),
	}
	if who.person() {
		c.UPN = string(who)
	}
	part := base64.RawURLEncoding.EncodeToString
	return part([]byte(`{"alg":"none","typ":"JWT"}`)) + "." + part(encode(c)) + ".unsigned"
}

func readClaims(authorization string) (c claims) {
	if parts := strings.Split(authorization, "."); len(parts) == 3 {
		if payload, err := base64.RawURLEncoding.DecodeString(parts[1]); err == nil {
			_ = json.Unmarshal(payload, &c) // a bad token names nobody
		}
	}
	return c
}

func identities() []Identity {
	return []Identity{Pipeline, Responder, OtherTeam, Platform, OnCall, PortalUser}
}

func identityOfClient(clientID string) Identity {
	for _, who := range identities() {
		if strings.EqualFold(who.ClientID(), clientID) {
			return who
		}
	}
	return ""
}

// OIDCRequestURL stands for the pipeline's own issuer of federated tokens, GitHub's or Azure DevOps's.
func (l *Lab) OIDCRequestURL() string { return l.URL() + "/oidc/request?api-version=7.1" }

// IdentityURL is a managed identity's endpoint, for ARM_MSI_ENDPOINT, that takes only one API version.
func (l *Lab) IdentityURL(version string) string { return l.URL() + "/identity/" + version }

func managedIdentityToken(c *call, version string) response {
	if c.header.Get("Metadata") != "true" || c.query.Get("api-version") != version || c.who == "" {
		return loginError(http.StatusBadRequest, "invalid_request", "Identity not found, or the api-version is not supported.")
	}
	return ok(Object{"access_token": c.who.tokenFor(c.query.Get("resource")), "token_type": "Bearer"})
}

// login serves the metadata, the discovery documents and the token endpoint.
func (l *Lab) login(c *call) response {
	authority := l.URL() + "/" + Tenant
	switch {
	case c.path == "/metadata/endpoints":
		return l.metadata(c)
	case within(c.path, "/identity"):
		return managedIdentityToken(c, strings.TrimPrefix(c.path, "/identity/"))
	case c.path == "/oidc/request":
		return ok(Object{"value": OIDCToken, "oidcToken": OIDCToken})
	case strings.HasSuffix(c.path, "/discovery/instance"):
		return ok(Object{"tenant_discovery_endpoint": authority + "/v2.0/.well-known/openid-configuration"})
	case strings.HasSuffix(c.path, "/openid-configuration"):
		return ok(Object{
			"issuer": authority + "/v2.0", "token_endpoint": authority + "/oauth2/v2.0/token",
			"authorization_endpoint": authority + "/oauth2/v2.0/authorize",
		})
	}
	form, _ := url.ParseQuery(string(c.body))
	switch {
	case !within(c.path, "/"+Tenant):
		return loginError(http.StatusBadRequest, "invalid_request", "AADSTS90002: Tenant not found.")
	case c.who == "":
		return loginError(http.StatusBadRequest, "unauthorized_client", "AADSTS700016: Application was not found in the directory.")
	case form.Get("client_secret") != ClientSecret && form.Get("client_assertion") == "":
		return loginError(http.StatusUnauthorized, "invalid_client", "AADSTS7000215: Invalid client secret provided.")
	}
	return ok(Object{"access_token": c.who.tokenFor(form.Get("scope")), "token_type": "Bearer", "expires_in": int(tokenLife.Seconds())})
}

func loginError(status int, code, description string) response {
	return response{status: status, body: Object{"error": code, "error_description": description}}
}

func (l *Lab) metadata(c *call) response {
	root := l.URL() + "/"
	cloud := Object{
		"name": "LabCloud", "resourceManager": root, "microsoftGraphResourceId": DirectoryURL + "/", "graph": root, "graphAudience": root,
		"authentication": Object{"loginEndpoint": l.URL(), "audiences": []string{root}, "tenant": "common", "identityProvider": "AAD"},
		"suffixes":       Object{"storage": storageSuffix, "keyVaultDns": vaultSuffix},
	}
	// Before 2022 the document lists every cloud.
	if version := c.query.Get("api-version"); version != "" && version < "2022" {
		return ok([]Object{cloud})
	}
	return ok(cloud)
}
