package signin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"tftriage/internal/base/environ"
	"tftriage/internal/model"
)

// The token sources here are those that azidentity either lacks, or would
// configure from the process's environment rather than from Settings.

const answerLimit = 1 << 20

// federation gets the OIDC token that a pipeline or a cluster issues to the job.
type federation struct {
	Settings
	client policy.Transporter
}

func (s Settings) requestURL() string {
	return s.Get("oidc_request_url", "ACTIONS_ID_TOKEN_REQUEST_URL", "SYSTEM_OIDCREQUESTURI")
}

func (s Settings) requestToken() string {
	return s.Get("oidc_request_token", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "SYSTEM_ACCESSTOKEN")
}

// hasAssertion reports whether there is a federated token, or all that it takes to ask the pipeline for one.
func (s Settings) hasAssertion() bool {
	return cmp.Or(s.Get("oidc_token"), s.Get("oidc_token_file_path"), s.fromCluster("AZURE_FEDERATED_TOKEN_FILE")) != "" ||
		s.requestURL() != "" && s.requestToken() != ""
}

func (f federation) assertion(ctx context.Context) (string, error) {
	if token, err := f.valueOrFile("oidc_token", "AZURE_FEDERATED_TOKEN_FILE"); token != "" || err != nil {
		return token, err
	}
	method, key, query := http.MethodGet, "value", url.Values{"audience": {"api://AzureADTokenExchange"}}
	if connection := f.Get("ado_pipeline_service_connection_id", "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID", "AZURESUBSCRIPTION_SERVICE_CONNECTION_ID"); connection != "" {
		method, key, query = http.MethodPost, "oidcToken", url.Values{"api-version": {"7.1"}, "serviceConnectionId": {connection}}
	}
	header := http.Header{"Authorization": {"Bearer " + f.requestToken()}, "Content-Type": {"application/json"}, "X-Tfs-Fedauthredirect": {"Suppress"}}
	answer, err := ask(ctx, f.client, method, f.requestURL(), query, header)
	if err != nil {
		return "", fmt.Errorf("asking the pipeline for an OIDC token: %w", err)
	}
	return answer.Get(key).Text(), nil
}

// endpointIdentity is a managed identity at the address that ARM_MSI_ENDPOINT names.
type endpointIdentity struct {
	endpoint, version, clientID string
	transport                   policy.Transporter
}

func (e endpointIdentity) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	query := url.Values{"api-version": {e.version}, "resource": {resourceOf(options)}}
	if e.clientID != "" {
		query.Set("client_id", e.clientID)
	}
	answer, err := ask(ctx, e.transport, http.MethodGet, e.endpoint, query, http.Header{"Metadata": {"true"}})
	if err != nil {
		return azcore.AccessToken{}, fmt.Errorf("asking ARM_MSI_ENDPOINT for a token: %w", err)
	}
	return accessToken(answer, "access_token")
}

// cliCredential borrows the sign-in of `az login`.
type cliCredential struct {
	env                  environ.Env
	tenant, subscription string
}

func (c cliCredential) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	args := []string{"account", "get-access-token", "--output", "json", "--resource", resourceOf(options)}
	switch {
	case c.subscription != "":
		// This picks the right account where several are signed in.
		args = append(args, "--subscription", c.subscription)
	case c.tenant != "":
		// az refuses --tenant in Cloud Shell and after `az login --identity`, even for the tenant that it is in.
		account, _ := az(ctx, c.env, "account", "show", "--output", "json") // the next call reports a failure
		if !strings.EqualFold(account.Get("tenantId").Text(), c.tenant) {
			args = append(args, "--tenant", c.tenant)
		}
	}
	answer, err := az(ctx, c.env, args...)
	if err != nil {
		return azcore.AccessToken{}, err
	}
	return accessToken(answer, "accessToken")
}

func az(ctx context.Context, env environ.Env, args ...string) (model.Value, error) {
	// On Windows az is a batch file, whose arguments a shell reads again.
	if strings.ContainsAny(strings.Join(args, ""), "\"%&|<>^!\r\n") {
		return "", errors.New("ARM_TENANT_ID or ARM_SUBSCRIPTION_ID has a character that no ID has")
	}
	cmd, err := env.Command(ctx, "", "az", args...)
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("az: %s", cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return model.Value(bytes.TrimSpace(out)), nil
}

func resourceOf(options policy.TokenRequestOptions) string {
	return strings.TrimSuffix(options.Scopes[0], "/.default")
}

func accessToken(answer model.Value, key string) (azcore.AccessToken, error) {
	// Older versions of az give the expiry only in local time, but any token lasts this long.
	token := azcore.AccessToken{Token: answer.Get(key).Text(), ExpiresOn: time.Now().Add(5 * time.Minute)}
	if token.Token == "" {
		return token, errors.New("the reply has no access token")
	}
	if seconds, err := strconv.ParseInt(answer.Get("expires_on").Text(), 10, 64); err == nil {
		token.ExpiresOn = time.Unix(seconds, 0)
	}
	return token, nil
}

func ask(ctx context.Context, client policy.Transporter, method, endpoint string, query url.Values, header http.Header) (model.Value, error) {
	req, err := http.NewRequestWithContext(ctx, method, endpoint, nil)
	if err != nil {
		return "", errors.New("the endpoint is not a valid URL")
	}
	merged := req.URL.Query()
	for key, values := range query {
		if !merged.Has(key) {
			merged[key] = values
		}
	}
	req.URL.RawQuery, req.Header = merged.Encode(), header
	resp, err := client.Do(req)
	if err != nil {
		return "", cmp.Or(errors.Unwrap(err), err) // without the URL
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the endpoint answered %s", resp.Status)
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, answerLimit))
	return model.Value(body), err
}
