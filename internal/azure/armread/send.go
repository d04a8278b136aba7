package armread

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// Key Vault and Microsoft Graph use the same answers, pages and errors as Resource Manager, so their clients use this file
// too.

// pageLimit stops a listing whose pages never end.
const pageLimit = 100

// ErrTooManyPages means that a listing was left unfinished.
var ErrTooManyPages = errors.New("the list is too long to read to its end")

// Fetch GETs a JSON document. The service's refusal is an *Error.
func Fetch(ctx context.Context, pipeline runtime.Pipeline, link string) (model.Value, error) {
	return exchange(ctx, pipeline, http.MethodGet, link, nil)
}

func exchange(ctx context.Context, pipeline runtime.Pipeline, method, link string, body any) (model.Value, error) {
	req, err := runtime.NewRequest(ctx, method, link)
	if err == nil && body != nil {
		err = runtime.MarshalAsJSON(req, body)
	}
	if err != nil {
		return "", Explain(err)
	}
	req.Raw().Header.Set("Accept", "application/json")
	resp, err := pipeline.Do(req)
	if err != nil {
		return "", Explain(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return "", Refusal(resp)
	}
	return payload(resp)
}

// Pages returns the items of a first page and of those that follow it, up to a number of pages; 0
// is a generous default. After an error, the items are those of the pages that came.
func Pages(ctx context.Context, pipeline runtime.Pipeline, page model.Value, most int) (items []model.Value, err error) {
	for n := 1; ; n++ {
		list := page.Get("value")
		if page.IsArray() {
			list = page
		}
		if !list.IsArray() {
			return items, errMalformed
		}
		for _, item := range list.Members {
			items = append(items, item)
		}
		next := cmp.Or(page.Get("nextLink").Text(), page.Get("@odata.nextLink").Text())
		if next == "" {
			return items, nil
		} else if n == cmp.Or(most, pageLimit) {
			return items, ErrTooManyPages
		}
		if page, err = Fetch(ctx, pipeline, strings.ReplaceAll(next, " ", "%20")); err != nil {
			return items, err
		}
	}
}

// payload returns an answer's JSON as it came.
func payload(resp *http.Response) (model.Value, error) {
	data, err := runtime.Payload(resp)
	if err != nil {
		return "", Explain(err)
	}
	body := model.Value(bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))))
	if !body.IsCollection() || !json.Valid([]byte(body)) {
		return "", errMalformed
	}
	return body, nil
}

var errMalformed = usererr.New("check whether a proxy answers in Azure's place, then collect again", "the answer was not the JSON that Azure sends")
