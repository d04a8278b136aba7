package armread

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resourcegraph/armresourcegraph"

	"tftriage/internal/model"
)

const graphBatch = 250

// Inventory returns Resource Graph's rows for the IDs. A missing row proves nothing.
func (c *Client) Inventory(ctx context.Context, ids []string) ([]model.Value, error) {
	return c.graphByID(ctx, ids, "resources | where id in~ (", ") | order by id asc")
}

// History returns the change records of the IDs, which Azure keeps for 14 days.
// Groups have a table of their own.
func (c *Client) History(ctx context.Context, ids []string) ([]model.Value, error) {
	const where, order = " | where tostring(properties.targetResourceId) in~ (", ") | project id, properties | order by id asc"
	var groups, resources []string
	for _, id := range ids {
		if namespace, _ := typeOf(id); namespace == "" {
			groups = append(groups, id)
		} else {
			resources = append(resources, id)
		}
	}
	rows, err := c.graphByID(ctx, resources, "resourcechanges"+where, order)
	if err != nil {
		return rows, err
	}
	more, err := c.graphByID(ctx, groups, "resourcecontainerchanges"+where, order)
	return append(rows, more...), err
}

// graphByID runs a query for each batch of IDs, which stand between before and after.
func (c *Client) graphByID(ctx context.Context, ids []string, before, after string) (rows []model.Value, err error) {
	for batch := range slices.Chunk(ids, graphBatch) {
		var literals, subscriptions []string
		for _, id := range batch {
			literals = append(literals, kqlString(id))
			if s := subscriptionOf(id); s != "" && !slices.Contains(subscriptions, s) {
				subscriptions = append(subscriptions, s)
			}
		}
		if len(subscriptions) == 0 {
			continue // with no scope, the query would sweep the tenant
		}
		more, err := c.graph(ctx, subscriptions, before+strings.Join(literals, ", ")+after)
		if rows = append(rows, more...); err != nil {
			return rows, err
		}
	}
	return rows, nil
}

func kqlString(s string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(s) + "'"
}

func (c *Client) graph(ctx context.Context, subscriptions []string, query string) (rows []model.Value, err error) {
	client, err := armresourcegraph.NewClient(c.session, c.options)
	if err != nil {
		return nil, err
	}
	options := &armresourcegraph.QueryRequestOptions{ResultFormat: to.Ptr(armresourcegraph.ResultFormatObjectArray), Top: to.Ptr[int32](1000)}
	request := armresourcegraph.QueryRequest{Query: &query, Subscriptions: to.SliceOfPtrs(subscriptions...), Options: options}
	for range pageLimit {
		result, page, err := graphPage(ctx, client, request)
		if err != nil {
			return rows, err
		}
		for _, row := range page.Get("data").Members {
			rows = append(rows, row)
		}
		if options.SkipToken = result.SkipToken; options.SkipToken != nil && *options.SkipToken != "" {
			continue
		}
		if page.Get("resultTruncated").Text() == "true" {
			return rows, errors.New("the answer of Resource Graph leaves rows out")
		}
		return rows, nil
	}
	return rows, ErrTooManyPages
}

// graphPage gets one page. If Resource Graph's quota is spent, it waits once for the reset. The SDK ignores that quota's
// headers.
func graphPage(ctx context.Context, client *armresourcegraph.Client, request armresourcegraph.QueryRequest) (armresourcegraph.QueryResponse, model.Value, error) {
	for waited := false; ; waited = true {
		var resp *http.Response
		result, err := client.Resources(policy.WithCaptureResponse(ctx, &resp), request, nil)
		if err == nil {
			page, err := payload(resp)
			return result.QueryResponse, page, err
		}
		if waited || resp == nil || resp.StatusCode != http.StatusTooManyRequests {
			return result.QueryResponse, "", Explain(err)
		}
		select {
		case <-time.After(quotaReset(resp)):
		case <-ctx.Done():
		}
	}
}

func quotaReset(resp *http.Response) time.Duration {
	clock, err := time.Parse(time.TimeOnly, resp.Header.Get("X-Ms-User-Quota-Resets-After"))
	if err != nil {
		return 0
	}
	return min(time.Duration(clock.Minute()*60+clock.Second())*time.Second, 10*time.Second)
}
