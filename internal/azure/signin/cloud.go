package signin

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"tftriage/internal/azure/readonly"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// Cloud is one Azure cloud's endpoints.
type Cloud struct {
	Name string
	// Login and ResourceManager are URLs. Audience is that of a Resource Manager token.
	Login, ResourceManager, Audience string
	// StorageSuffix follows "ACCOUNT.blob." in a storage host's name.
	StorageSuffix string
	// VaultSuffix follows "VAULT." in a Key Vault's host name.
	VaultSuffix string
	// Directory is the URL of Microsoft Graph.
	Directory string
	// Custom is true of a cloud that a metadata host described.
	Custom bool
}

// Configuration returns the cloud in the SDK's form.
func (c Cloud) Configuration() cloud.Configuration {
	return cloud.Configuration{
		ActiveDirectoryAuthorityHost: c.Login,
		Services: map[cloud.ServiceName]cloud.ServiceConfiguration{
			cloud.ResourceManager: {Endpoint: c.ResourceManager, Audience: c.Audience},
		},
	}
}

func (s Settings) cloud(ctx context.Context, transport http.RoundTripper, try time.Duration) (Cloud, error) {
	name := strings.ToLower(s.Get("environment"))
	// The provider reads ARM_METADATA_HOSTNAME, and older backends read ARM_METADATA_HOST.
	if host := cmp.Or(s.Block["metadata_host"], s.Env.Get("ARM_METADATA_HOSTNAME", "ARM_METADATA_HOST")); host != "" {
		c, err := cloudAt(ctx, transport, try, host, name)
		if err != nil {
			return c, usererr.New("check ARM_METADATA_HOSTNAME, the proxy and SSL_CERT_FILE", "reading the cloud's endpoints from %s: %w", host, err)
		}
		return c, nil
	}
	switch name {
	case "", "public", "global", "canary", "azurecloud", "azurepubliccloud":
		return Cloud{
			Name: "public", Login: "https://login.microsoftonline.com/", StorageSuffix: "core.windows.net",
			ResourceManager: "https://management.azure.com", Audience: "https://management.core.windows.net/",
			VaultSuffix: "vault.azure.net", Directory: "https://graph.microsoft.com",
		}, nil
	case "usgovernment", "usgovernmentl4", "usgovernmentl5", "dod", "azureusgovernment", "azureusgovernmentcloud":
		directory := "https://graph.microsoft.us"
		if name == "usgovernmentl5" || name == "dod" {
			directory = "https://dod-graph.microsoft.us"
		}
		return Cloud{
			Name: "usgovernment", Login: "https://login.microsoftonline.us/", StorageSuffix: "core.usgovcloudapi.net",
			ResourceManager: "https://management.usgovcloudapi.net", Audience: "https://management.core.usgovcloudapi.net/",
			VaultSuffix: "vault.usgovcloudapi.net", Directory: directory,
		}, nil
	case "china", "azurechinacloud":
		return Cloud{
			Name: "china", Login: "https://login.chinacloudapi.cn/", StorageSuffix: "core.chinacloudapi.cn",
			ResourceManager: "https://management.chinacloudapi.cn", Audience: "https://management.core.chinacloudapi.cn/",
			VaultSuffix: "vault.azure.cn", Directory: "https://microsoftgraph.chinacloudapi.cn",
		}, nil
	}
	return Cloud{}, usererr.New("set ARM_ENVIRONMENT to public, usgovernment or china, or set ARM_METADATA_HOSTNAME", "tftriage does not know the Azure cloud %q", name)
}

func cloudAt(ctx context.Context, transport http.RoundTripper, try time.Duration, host, name string) (Cloud, error) {
	endpoint := "https://" + strings.TrimSuffix(strings.TrimPrefix(host, "https://"), "/")
	req, err := runtime.NewRequest(ctx, http.MethodGet, endpoint+"/metadata/endpoints?api-version=2022-09-01")
	if err != nil {
		return Cloud{}, err
	}
	options := readonly.New(transport, endpoint).ClientOptions(try)
	resp, err := runtime.NewPipeline("signin", "v1", runtime.PipelineOptions{}, &options).Do(req)
	if err != nil {
		return Cloud{}, err
	}
	defer resp.Body.Close()
	body, err := runtime.Payload(resp)
	if err != nil {
		return Cloud{}, err
	}
	doc := model.Value(strings.TrimSpace(string(body)))
	if doc.IsArray() {
		doc = cloudNamed(doc, name)
	}
	c := Cloud{
		Name:            cmp.Or(doc.Get("name").Text(), host),
		Login:           doc.At("authentication.loginEndpoint").Text(),
		ResourceManager: strings.TrimSuffix(cmp.Or(doc.Get("resourceManager").Text(), endpoint), "/"),
		StorageSuffix:   doc.At("suffixes.storage").Text(),
		VaultSuffix:     doc.At("suffixes.keyVaultDns").Text(),
		Directory:       strings.TrimSuffix(doc.Get("microsoftGraphResourceId").Text(), "/"),
		Custom:          true,
	}
	c.Audience = cmp.Or(doc.At("authentication.audiences.0").Text(), c.ResourceManager)
	if resp.StatusCode != http.StatusOK || c.Login == "" {
		return Cloud{}, fmt.Errorf("the host answered %s, and named no sign-in endpoint", resp.Status)
	}
	return c, nil
}

// cloudNamed picks from the list that older metadata hosts give.
func cloudNamed(list model.Value, name string) model.Value {
	for _, entry := range list.Members {
		if strings.EqualFold(entry.Get("name").Text(), name) {
			return entry
		}
	}
	return list.Get("0")
}
