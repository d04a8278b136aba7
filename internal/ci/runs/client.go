package runs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"tftriage/internal/base/usererr"
)

const (
	maxAnswer = 64 << 20
	pageSize  = 100
	maxPages  = 50
)

// errGone means that the service no longer has, or never had, a log or an artifact.
var errGone = errors.New("it has expired, was deleted, or was never uploaded")

// client sends GET requests to one service.
type client struct {
	ref        Ref
	credential credential
	// signs reports whether the token may be sent to a host.
	signs   func(host string) bool
	http    *http.Client
	timeout time.Duration
}

// followUnsigned follows a redirect without the token. Logs and artifacts lie in storage on other hosts.
func followUnsigned(next *http.Request, via []*http.Request) error {
	for _, header := range []string{"Authorization", "PRIVATE-TOKEN", "Referer"} {
		next.Header.Del(header)
	}
	switch {
	case len(via) > 5:
		return errors.New("it redirects too often")
	case next.URL.Scheme != "https" && (via[0].URL.Scheme == "https" || !isSecure(next.URL)):
		return errors.New("it redirects to an address without TLS")
	}
	return nil
}

// get hands the body of a successful answer to read. Its errors never hold a URL, since a download's is a secret.
func (c *client) get(ctx context.Context, address, accept string, read func(io.Reader) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, usererr.New("try again with a longer --timeout", "no whole answer came within %s", c.timeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || request.URL.Scheme != "https" && (c.ref.scheme == "https" || !isSecure(request.URL)) {
		return errors.New("the service gave a download address that is not valid, or has no TLS")
	}
	request.Header.Set("Accept", accept)
	request.Header.Set("User-Agent", "tftriage")
	request.Header.Set("X-TFS-FedAuthRedirect", "Suppress") // or Azure DevOps answers with a sign-in page
	if c.credential.value != "" && c.signs(strings.ToLower(request.URL.Host)) {
		request.Header.Set(c.credential.header, c.credential.value)
	}
	answer, err := c.send(request)
	if err == nil {
		defer answer.Body.Close()
		if err = c.refusal(answer); err == nil {
			err = read(answer.Body)
		}
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = usererr.New("check the network and HTTPS_PROXY; or save the log, and give it with --log", "%w", failed.Err)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// send tries once more after a server's error, which is often gone a moment later.
func (c *client) send(request *http.Request) (*http.Response, error) {
	answer, err := c.http.Do(request)
	if err == nil && answer.StatusCode >= http.StatusInternalServerError {
		_ = answer.Body.Close()
		return c.http.Do(request)
	}
	return answer, err
}

// refusal explains an answer that does not hold what was asked for.
func (c *client) refusal(answer *http.Response) error {
	status := answer.StatusCode
	switch {
	case status == http.StatusNotFound, status == http.StatusGone, status == http.StatusNoContent:
		return errGone
	case status == http.StatusTooManyRequests, status == http.StatusForbidden && answer.Header.Get("X-RateLimit-Remaining") == "0":
		hint := "wait a few minutes, then try again"
		if c.credential.value == "" {
			hint = c.credential.signIn
		}
		return usererr.New(hint, "%s is limiting the rate of requests", c.ref.host)
	case status == http.StatusOK && !strings.HasPrefix(answer.Header.Get("Content-Type"), "text/html"):
		return nil
	case status == http.StatusForbidden && c.credential.value != "":
		return usererr.New("use a token with "+c.credential.right, "the token from %s is not allowed to read it (403)", c.credential.origin)
	case status < http.StatusMultipleChoices, status == http.StatusUnauthorized, status == http.StatusForbidden:
		// An HTML page in place of the data is a sign-in page.
		if c.credential.value == "" {
			return usererr.New(c.credential.signIn, "it needs a sign-in, and no token for %s was found", c.ref.host)
		}
		return usererr.New(c.credential.signIn, "%s did not accept the token from %s", c.ref.host, c.credential.origin)
	}
	return usererr.New("try again; or save the log, and give it with --log", "%s answered with status %d", c.ref.host, status)
}

func (c *client) getJSON(ctx context.Context, address string, into any) error {
	return c.get(ctx, address, "application/json, application/vnd.api+json", func(body io.Reader) error {
		if err := json.NewDecoder(io.LimitReader(body, maxAnswer)).Decode(into); err != nil {
			return usererr.New(urlHint, "the answer of %s is not what its API describes: %w", c.ref.host, err)
		}
		return nil
	})
}

// pages returns the items of a paged list. It numbers the pages itself and follows no "next" link, which could lead the token
// to another host.
func pages[Page, Item any](ctx context.Context, c *client, address string, items func(Page) []Item) (all []Item, err error) {
	for n := 1; n <= maxPages; n++ {
		var page Page
		if err := c.getJSON(ctx, fmt.Sprintf("%sper_page=%d&page=%d", address, pageSize, n), &page); err != nil {
			return nil, err
		}
		if all = append(all, items(page)...); len(items(page)) < pageSize {
			return all, nil
		}
	}
	return nil, usererr.New("save the failed job's log, and give it with --log", "the list has more than %d entries", maxPages*pageSize)
}
