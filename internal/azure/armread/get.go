package armread

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// pageLimit stops a listing whose pages never end.
const pageLimit = 100

// Get reads one object. The path is an ID, with or without a query. With no
// version it finds one that the type has. Azure's refusal is an *Error.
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
		body, err := c.send(ctx, http.MethodGet, c.url(path, versions[0]))
		refused, ok := errors.AsType[*Error](err)
		if !ok || !refused.wrongVersion() || len(tried) == versionTries {
			return body, err
		}
		if versions = untried(append(versionsIn(refused.message), versions...), tried); len(versions) == 0 {
			return "", err
		}
	}
}

// List reads a collection. After an error, the items are those of the pages that came.
func (c *Client) List(ctx context.Context, path, version string) (items []model.Value, err error) {
	page, err := c.Get(ctx, path, version)
	for range pageLimit {
		if err != nil {
			return items, err
		}
		list := page.Get("value")
		if page.IsArray() {
			list = page
		}
		if !list.IsArray() {
			return items, errMalformed()
		}
		for _, item := range list.Members {
			items = append(items, item)
		}
		next := page.Get("nextLink").Text()
		if next == "" {
			return items, nil
		}
		page, err = c.send(ctx, http.MethodGet, strings.ReplaceAll(next, " ", "%20"))
	}
	return items, ErrTooManyPages
}

// ErrTooManyPages means that a listing was left unfinished.
var ErrTooManyPages = errors.New("it has more pages than are read")

// Post sends a read that Azure takes as a POST. The path must have been given to New.
func (c *Client) Post(ctx context.Context, path, version string) (model.Value, error) {
	return c.send(ctx, http.MethodPost, c.url(path, version))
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

func (c *Client) send(ctx context.Context, method, link string) (model.Value, error) {
	req, err := runtime.NewRequest(ctx, method, link)
	if err != nil {
		return "", Explain(err)
	}
	req.Raw().Header.Set("Accept", "application/json")
	resp, err := c.arm.Pipeline().Do(req)
	if err != nil {
		return "", Explain(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return "", refusal(resp)
	}
	return payload(resp)
}

// payload returns an answer's JSON as it came.
func payload(resp *http.Response) (model.Value, error) {
	data, err := runtime.Payload(resp)
	if err != nil {
		return "", Explain(err)
	}
	body := model.Value(bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))))
	if !body.IsCollection() || !json.Valid([]byte(body)) {
		return "", errMalformed()
	}
	return body, nil
}

func errMalformed() error {
	return usererr.New("check whether a proxy answers in Azure's place, then collect again", "the answer was not the JSON that Azure sends")
}
