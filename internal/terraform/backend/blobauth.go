package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"tftriage/internal/azure/armread"
	"tftriage/internal/azure/dataplane"
	"tftriage/internal/azure/signin"
	"tftriage/internal/base/environ"
	"tftriage/internal/base/usererr"
)

const storageVersion = "2023-01-01"

// blobAccess gets a client for the state's container, as the backend would.
type blobAccess struct {
	Target
	settings signin.Settings
	session  *signin.Session
	account  string
}

func openBlob(ctx context.Context, t Target) (Reader, error) {
	for _, key := range []string{"storage_account_name", "container_name", "key"} {
		if t.Settings[key] == "" {
			return nil, usererr.New("pass the settings that `terraform init` got, with --backend-config FILE or --backend-config "+key+"=…", "the backend's %s is not known", key)
		}
	}
	a := blobAccess{Target: t, settings: signin.Settings{Block: t.Settings, Env: t.Env}, account: t.Settings["storage_account_name"]}
	// The name becomes part of the host that is sent the credential.
	if !regexp.MustCompile(`^[A-Za-z0-9]+$`).MatchString(a.account) {
		return nil, usererr.New("correct it with --backend-config storage_account_name=…", "the backend's storage_account_name may hold only letters and digits")
	}
	var err error
	if a.session, err = signin.Open(ctx, a.settings, t.TryTimeout); err != nil {
		return nil, err
	}
	client, err := a.client(ctx)
	if err != nil {
		a.session.Close()
		return nil, err
	}
	return &blobReader{Target: t, session: a.session, container: client}, nil
}

func (a blobAccess) client(ctx context.Context) (*container.Client, error) {
	endpoint, err := a.endpoint(ctx)
	if err != nil {
		return nil, err
	}
	link := endpoint + "/" + url.PathEscape(a.Settings["container_name"])
	options := &container.ClientOptions{ClientOptions: a.session.DownloadOptions(endpoint)}
	options.PerCallPolicies = append(options.PerCallPolicies, dataplane.BlobVersion{})
	key := a.settings.Get("access_key")
	switch sas := a.settings.Get("sas_token"); {
	case key != "":
	case sas != "":
		return container.NewClientWithNoCredential(link+"?"+strings.TrimPrefix(sas, "?"), options)
	case a.settings.On("use_azuread_auth", "ARM_USE_AZUREAD"):
		return container.NewClient(link, a.session, options)
	default:
		if key, err = a.listKey(ctx); err != nil {
			// A reader may not list keys, and may still hold a role on the blob.
			if _, refused := errors.AsType[*armread.Error](err); refused || errors.Is(err, errNoAccountID) {
				return container.NewClient(link, a.session, options)
			}
			return nil, err
		}
	}
	credential, err := container.NewSharedKeyCredential(a.account, key)
	if err != nil {
		return nil, usererr.New("check access_key or ARM_ACCESS_KEY", "the storage account's key is not base64")
	}
	return container.NewClientWithSharedKeyCredential(link, credential, options)
}

// UsesKey reports whether the azurerm backend reaches its state with an access key or a SAS token,
// and not through Entra ID. Whoever runs it may then have no data role on the blob.
func (c Config) UsesKey(env environ.Env) bool {
	s := signin.Settings{Block: c.Settings, Env: env}
	return c.Type == AzureRM && (s.Get("access_key") != "" || s.Get("sas_token") != "" || !s.On("use_azuread_auth", "ARM_USE_AZUREAD"))
}

func (a blobAccess) endpoint(ctx context.Context) (string, error) {
	if !a.settings.On("lookup_blob_endpoint", "ARM_USE_DNS_ZONE_ENDPOINT") {
		return "https://" + a.account + ".blob." + a.session.Cloud.StorageSuffix, nil
	}
	client, id, err := a.resourceManager(ctx)
	if err != nil {
		return "", err
	}
	account, err := client.Get(ctx, id, storageVersion)
	if err != nil {
		return "", fmt.Errorf("looking up the storage account's endpoint: %w", err)
	}
	return strings.TrimSuffix(account.At("properties.primaryEndpoints.blob").Text(), "/"), nil
}

var errNoAccountID = usererr.New("pass --backend-config resource_group_name=…, and set ARM_SUBSCRIPTION_ID",
	"the storage account's resource group or subscription is not known")

// resourceManager returns a client that may list this one account's keys.
func (a blobAccess) resourceManager(ctx context.Context) (*armread.Client, string, error) {
	group, subscription := a.Settings["resource_group_name"], a.settings.Subscription(ctx)
	if group == "" || subscription == "" {
		return nil, "", errNoAccountID
	}
	id := "/subscriptions/" + subscription + "/resourceGroups/" + group + "/providers/Microsoft.Storage/storageAccounts/" + a.account
	client, err := armread.New(a.session, id+"/listKeys")
	return client, id, err
}

func (a blobAccess) listKey(ctx context.Context) (string, error) {
	client, id, err := a.resourceManager(ctx)
	if err != nil {
		return "", err
	}
	keys, err := client.Post(ctx, id+"/listKeys", storageVersion)
	if err != nil {
		return "", fmt.Errorf("getting the storage account's key: %w", err)
	}
	return cmp.Or(keys.At("keys.0.value").Text(), keys.At("keys.1.value").Text()), nil
}
