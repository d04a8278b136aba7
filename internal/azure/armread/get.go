package armread

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"tftriage/internal/model"
)

// Get reads one object. The path is an ID, with or without a query. If version is "", Get finds an API version that the type
// supports. A refusal by Azure is returned as an *Error.
func (c *Client) Get(ctx context.Context, path, version string) (model.Value, error) {
	versions := c.versions(ctx, path, version)
	if t, first := c.trial(path, versions[0]); first {
		defer func() { t.end(versions) }()
	} else if found := t.wait(); found != "" {
		versions = append([]string{found}, versions...)
	}
	tried := map[string]bool{}
	for {
		tried[versions[0]] = true
		body, err := c.send(ctx, c.url(path, versions[0]))
		refused, ok := errors.AsType[*Error](err)
		if !ok || !refused.wrongVersion() || len(tried) == versionTries {
			return body, c.settleManagementGroup(ctx, path, err)
		}
		if versions = untried(append(versionsIn(refused.message), versions...), tried); len(versions) == 0 {
			return "", err
		}
	}
}

// List reads a collection. After an error, the items are those of the pages that came.
func (c *Client) List(ctx context.Context, path, version string) ([]model.Value, error) {
	return c.ListPages(ctx, path, version, 0)
}

// ListPages is List with a limit on the pages, past which it returns ErrTooManyPages.
func (c *Client) ListPages(ctx context.Context, path, version string, most int) ([]model.Value, error) {
	first, err := c.Get(ctx, path, version)
	if err != nil {
		return nil, err
	}
	return Pages(ctx, c.arm.Pipeline(), first, most)
}

// Post sends a read that Azure takes as a POST. The path must have been given to New.
func (c *Client) Post(ctx context.Context, path, version string) (model.Value, error) {
	return exchange(ctx, c.arm.Pipeline(), http.MethodPost, c.url(path, version), nil)
}

func (c *Client) url(path, version string) string {
	path, rawQuery, _ := strings.Cut(path, "?")
	query, _ := url.ParseQuery(rawQuery) // keeps every pair that it can read
	if !query.Has("api-version") {
		query.Set("api-version", version)
	}
	u := url.URL{Path: path, RawQuery: strings.ReplaceAll(query.Encode(), "+", "%20")}
	return c.arm.Endpoint() + u.RequestURI()
}

func (c *Client) send(ctx context.Context, link string) (model.Value, error) {
	return Fetch(ctx, c.arm.Pipeline(), link)
}
