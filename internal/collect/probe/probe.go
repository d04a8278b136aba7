// Package probe asks a service whether it works: over HTTP, over TCP, or by a
// limit on one of its metrics.
package probe

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// A probe fails only if every try does, since one lost packet is no outage.
const (
	tries = 3
	pause = 300 * time.Millisecond
)

var errProxy = errors.New("the proxy refused")

// Probe is one thing to try.
type Probe struct {
	// Address is the resource that the probe speaks for, if any.
	Address model.Address
	url     *url.URL
}

// Parse reads [ADDRESS=]URL, where the URL is http, https or tcp://host:port.
func Parse(text string) (Probe, error) {
	const hint = "write it as https://host/path or tcp://host:port, with ADDRESS= before it to tie it to a resource"
	address, link := cutAddress(text)
	u, err := url.Parse(link)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" && (u.Scheme != "tcp" || u.Port() == "") {
		return Probe{}, usererr.New(hint, "a --probe value is not of the form [ADDRESS=]URL") // the text may hold a password
	}
	return Probe{Address: address, url: u}, nil
}

// cutAddress splits at the first = that ends an address, whose keys may hold = too.
func cutAddress(text string) (model.Address, string) {
	for i, r := range text {
		if r != '=' {
			continue
		}
		if address, err := model.ParseAddress(text[:i]); err == nil {
			return address, text[i+1:]
		}
	}
	return "", text
}

// Target is the probe's URL without the parts that can hold a credential.
func (p Probe) Target() string {
	return (&url.URL{Scheme: p.url.Scheme, Host: p.url.Host, Path: p.url.Path}).String()
}

// Run tries the probe, giving each try the time allowed.
func (p Probe) Run(ctx context.Context, transport *http.Transport, allowed time.Duration) model.Signal {
	transport = transport.Clone()
	transport.DisableKeepAlives = true
	transport.OnProxyConnectResponse = func(_ context.Context, _ *url.URL, _ *http.Request, resp *http.Response) error {
		if resp.StatusCode != http.StatusOK {
			return errProxy
		}
		return nil
	}
	s := model.Signal{Kind: model.SignalTCP, Target: p.Target(), Address: p.Address}
	try := p.dial
	if p.url.Scheme != "tcp" {
		s.Kind, s.CorrelationID = model.SignalHTTP, uuid.NewString()
		try = func(ctx context.Context) (string, error) { return p.get(ctx, transport, s.CorrelationID) }
	}
	for n := 1; ; n++ {
		tryCtx, cancel := context.WithTimeout(ctx, allowed)
		answer, err := try(tryCtx)
		cancel()
		s.At = time.Now().UTC()
		switch {
		case err == nil:
			s.Status, s.Detail = model.Pass, answer
		case ctx.Err() != nil || isOurs(err):
			s.Status, s.Detail = model.Unknown, "could not run the probe from this machine: "+reason(err)
		case n == tries:
			s.Status, s.Detail = model.Fail, fmt.Sprintf("%s, on each of %d tries", reason(err), tries)
		default:
			time.Sleep(pause)
			continue
		}
		return s
	}
}

func (p Probe) dial(ctx context.Context) (string, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", p.url.Host)
	if err != nil {
		return "", err
	}
	_ = conn.Close()
	return "connected", nil
}

// get follows no redirect: a redirect is an answer, and leads to a host that nobody named.
func (p Probe) get(ctx context.Context, transport http.RoundTripper, correlationID string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, p.url.String(), nil)
	if err != nil {
		return "", err
	}
	if password, ok := p.url.User.Password(); ok {
		req.SetBasicAuth(p.url.User.Username(), password)
	}
	req.Header.Set("User-Agent", "tftriage")
	req.Header.Set("X-Correlation-Id", correlationID)
	req.Header.Set("X-Ms-Client-Request-Id", correlationID)
	// Application Insights takes the trace ID as its operation ID.
	trace := strings.ReplaceAll(correlationID, "-", "")
	req.Header.Set("Traceparent", "00-"+trace+"-"+trace[:16]+"-01")
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	answer := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", resp.StatusCode, http.StatusText(resp.StatusCode)))
	if resp.StatusCode == http.StatusProxyAuthRequired {
		return "", errProxy
	} else if resp.StatusCode >= http.StatusBadRequest {
		return "", errors.New(answer)
	}
	return answer, nil
}

// isOurs reports whether a failure is probably a fault of this machine, and not of the service.
func isOurs(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "proxyconnect" {
		return true
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok && !dns.IsNotFound {
		return true
	}
	_, untrusted := errors.AsType[x509.UnknownAuthorityError](err)
	return untrusted || errors.Is(err, errProxy)
}

func reason(err error) string {
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return "no answer in time"
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err.Error()
	}
	return err.Error()
}
