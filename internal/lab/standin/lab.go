// Package standin is a loopback stand-in for the parts of Azure that Terraform's azurerm provider,
// its azurerm backend and tftriage talk to. It is as awkward as Azure is, injects faults, and
// keeps its own record of what happened, against which tftriage's advice is judged.
//
// It is never linked into the product, which reaches it through the ordinary settings in Env.
package standin

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// The directory and the subscriptions that the stand-in knows. Any other answers SubscriptionNotFound.
const (
	Tenant             = "5c2f8e1a-7d43-4b96-9a05-e8b1c6d3f270"
	Subscription       = "9d4b7a30-2e6c-4f18-b5a9-61c0e7f2d843"
	SecondSubscription = "c71e05f9-84ab-4d27-a3c6-0f9b2d5e8a14"
)

// Where states are kept. The account exists from the start.
const (
	StateGroup     = "rg-tfstate"
	StateAccount   = "stplatformstate"
	StateContainer = "tfstate"
	StateURL       = "https://" + StateAccount + ".blob." + storageSuffix
	// AccessKey is every storage account's key. Signatures are not verified.
	AccessKey = "bGFiLXN0b3JhZ2UtYWNjb3VudC1rZXktbm90LWEtc2VjcmV0"
)

const (
	domain        = "lab.localhost"
	storageSuffix = "core." + domain
	vaultSuffix   = "vault." + domain
	directoryHost = "graph." + domain
)

// Conditions is the weather. The zero value is a prompt Azure with no quota.
type Conditions struct {
	// Latency is added to every request.
	Latency time.Duration
	// LogLag and GraphLag hide what is younger from the Activity Log and from Resource Graph.
	LogLag, GraphLag time.Duration
	// Quotas enforces ARM's read bucket and Resource Graph's quota, per caller.
	Quotas bool
	// PageSize caps every page. Zero means Azure's own sizes.
	PageSize int
	// OperationTime is how long an asynchronous operation takes.
	OperationTime time.Duration
	// LongOperations makes the create of a slow type, such as a gateway, last many minutes on Azure's
	// clock. Its writer's first poll advances the clock to the end; with no poll, it runs until Advance or Finish.
	LongOperations bool
	// LogLatency is added to every request for the Activity Log.
	LogLatency time.Duration
	// BlobVersions turns blob versioning on in every storage account.
	BlobVersions bool
	// CloudShell makes az refuse --tenant, as it does there and after `az login --identity`.
	CloudShell bool
}

// Lab is one running stand-in. Its methods are safe for concurrent use.
type Lab struct {
	api, proxy *http.Server
	apiAddr    string
	proxyAddr  string
	ca         []byte
	services   map[string]Service
	closed     chan struct{}

	mu         sync.Mutex
	world      *world
	conditions Conditions
	faults     []*armedFault
	denials    []denial
	revoked    map[string]bool
	buckets    map[string]*rate.Limiter
	requests   []Request
	turnedAway []string
	blobServer http.Handler
}

// Start opens a stand-in on two loopback ports: the APIs, and a proxy that refuses all else.
func Start() (*Lab, error) {
	ca, certificate, err := newCertificates()
	if err != nil {
		return nil, fmt.Errorf("making the lab's certificates: %w", err)
	}
	api, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	proxy, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(err, api.Close())
	}
	l := &Lab{
		apiAddr: api.Addr().String(), proxyAddr: proxy.Addr().String(), ca: ca,
		services: serviceTable(), closed: make(chan struct{}), world: newWorld(),
		revoked: map[string]bool{}, buckets: map[string]*rate.Limiter{},
	}
	// Killed clients leave half-finished handshakes, which are not worth a log line.
	quiet := log.New(io.Discard, "", 0)
	l.api = &http.Server{Handler: http.HandlerFunc(l.serve), ErrorLog: quiet}
	l.proxy = &http.Server{Handler: http.HandlerFunc(l.serveProxy), ErrorLog: quiet}
	secured := tls.NewListener(api, &tls.Config{Certificates: []tls.Certificate{certificate}})
	go func() { _ = l.api.Serve(secured) }()
	go func() { _ = l.proxy.Serve(proxy) }()

	if err := l.seedStateAccount(); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func (l *Lab) seedStateAccount() error {
	defer l.Age(120 * 24 * time.Hour)
	group := GroupID(StateGroup)
	return errors.Join(
		l.Put(Platform, group, `{"location":"westeurope"}`),
		l.Put(Platform, group+"/providers/Microsoft.Storage/storageAccounts/"+StateAccount,
			`{"location":"westeurope","kind":"StorageV2","sku":{"name":"Standard_ZRS"}}`),
	)
}

// Close stops the stand-in and ends the requests that it was holding.
func (l *Lab) Close() {
	close(l.closed)
	_ = l.api.Close()
	_ = l.proxy.Close()
}

// SetConditions changes the weather from now on.
func (l *Lab) SetConditions(c Conditions) {
	defer l.enter()()
	l.conditions = c
}

// Conditions returns the present weather.
func (l *Lab) Conditions() Conditions {
	defer l.enter()()
	return l.conditions
}

// enter takes the lock and ends the operations that are due. The result releases the lock.
func (l *Lab) enter() (leave func()) {
	l.mu.Lock()
	l.settle()
	return l.mu.Unlock
}

// URL is the root of ARM, the login endpoint and the metadata.
func (l *Lab) URL() string { return "https://" + l.apiAddr }

// ProxyURL is the proxy through which the data planes' host names are reached without DNS.
func (l *Lab) ProxyURL() string { return "http://" + l.proxyAddr }

// CA is the PEM certificate that clients must trust.
func (l *Lab) CA() []byte { return l.ca }

// Client returns an HTTP client for use in this process. It can reach nothing but the stand-in.
func (l *Lab) Client() *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(l.ca)
	return &http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots},
		Proxy:           http.ProxyURL(&url.URL{Scheme: "http", Host: l.proxyAddr}),
	}}
}

// Env holds the variables that point Terraform and tftriage at the stand-in, signed in as who.
// caFile is a file that holds CA.
func (l *Lab) Env(who Identity, caFile string) []string {
	return []string{
		"SSL_CERT_FILE=" + caFile, "HTTPS_PROXY=" + l.ProxyURL(), "HTTP_PROXY=" + l.ProxyURL(),
		"ARM_METADATA_HOSTNAME=" + l.apiAddr, "ARM_METADATA_HOST=" + l.apiAddr,
		"ARM_TENANT_ID=" + Tenant, "ARM_SUBSCRIPTION_ID=" + Subscription,
		"ARM_CLIENT_ID=" + who.ClientID(), "ARM_CLIENT_SECRET=" + ClientSecret,
		"ARM_USE_AZUREAD=true", "ARM_USE_MSI=false", "ARM_USE_CLI=false", "ARM_USE_OIDC=false",
		"ARM_PROVIDER_ENHANCED_VALIDATION=false",
	}
}

func (l *Lab) pageSize(azure int) int {
	if l.conditions.PageSize > 0 {
		return min(azure, l.conditions.PageSize)
	}
	return azure
}
