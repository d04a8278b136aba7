package dataplane

import (
	"context"
	"net/http"
	"net/url"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"tftriage/internal/azure/armread"
	"tftriage/internal/azure/readonly"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// BlobVersion is a policy that sends the version of the blob API that Terraform's backend sends. An
// SDK's own version is often so new that some storage accounts refuse it.
type BlobVersion struct{}

// Do sets the version, and sends the request on.
func (BlobVersion) Do(req *policy.Request) (*http.Response, error) {
	header := req.Raw().Header
	// The SDK writes this name in lower case, where Set would not replace it.
	delete(header, "x-ms-version")
	header.Set("X-Ms-Version", "2023-11-03")
	return req.Next()
}

// blob reads a blob's properties, and never its content.
func (c *Client) blob(ctx context.Context, q model.Question) ([]model.Found, error) {
	endpoint, err := endpointOf(q.In, "blob."+c.session.Cloud.StorageSuffix)
	if err != nil {
		return nil, err
	}
	req, err := runtime.NewRequest(ctx, http.MethodHead, endpoint+(&url.URL{Path: "/" + q.Name}).EscapedPath())
	if err != nil {
		return nil, err
	}
	resp, err := c.pipeline(endpoint, "https://storage.azure.com", readonly.Headers, BlobVersion{}).Do(req)
	if err != nil {
		return nil, explainBlob(q.In, armread.Explain(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusOK {
		created, _ := http.ParseTime(resp.Header.Get("X-Ms-Creation-Time")) // zero where Azure does not say
		return []model.Found{{ID: endpoint + "/" + q.Name, CreatedAt: created}}, nil
	}
	refused := armread.Refusal(resp)
	if refused.Code == "BlobNotFound" || refused.Code == "ContainerNotFound" {
		return nil, nil
	}
	return nil, explainBlob(q.In, refused)
}

func explainBlob(account string, err error) error {
	switch _, code := armread.Status(err); {
	case code == "AuthorizationPermissionMismatch":
		return usererr.New("get the Storage Blob Data Reader role on the storage account "+account+again, "%w", err)
	case code == "AuthorizationFailure", unreachable(err):
		return usererr.New(networkStep("the storage account "+account), "%w", err)
	}
	return err
}
