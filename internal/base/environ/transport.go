package environ

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"golang.org/x/net/http/httpproxy"

	"tftriage/internal/base/usererr"
)

// Transport returns an HTTP transport that follows this environment's proxy
// variables and SSL_CERT_FILE, as Terraform does.
func (e Env) Transport() (*http.Transport, error) {
	roots, err := e.roots()
	if err != nil {
		return nil, err
	}
	proxy := (&httpproxy.Config{
		HTTPProxy:  e.Get("HTTP_PROXY", "http_proxy"),
		HTTPSProxy: e.Get("HTTPS_PROXY", "https_proxy"),
		NoProxy:    e.Get("NO_PROXY", "no_proxy"),
	}).ProxyFunc()
	return &http.Transport{
		Proxy:               func(r *http.Request) (*url.URL, error) { return proxy(r.URL) },
		DialContext:         (&net.Dialer{Timeout: 15 * time.Second}).DialContext,
		TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: 30 * time.Second,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     time.Minute,
	}, nil
}

// roots returns the system's authorities with those of SSL_CERT_FILE, or nil
// for the system's alone.
func (e Env) roots() (*x509.CertPool, error) {
	const hint = "point SSL_CERT_FILE at a PEM file of certificates, or unset it"
	file := e.Get("SSL_CERT_FILE")
	if file == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil, usererr.New(hint, "reading SSL_CERT_FILE: %w", err)
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	if !pool.AppendCertsFromPEM(pem) {
		return nil, usererr.New(hint, "%s holds no certificate", file)
	}
	return pool, nil
}
