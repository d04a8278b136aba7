package signin

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/http"
	"os"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/usererr"
)

// Method is a way to sign in.
type Method string

// The methods, in the order in which the provider prefers them.
const (
	Certificate     Method = "client certificate"
	Secret          Method = "client secret"
	OIDC            Method = "OIDC"
	ManagedIdentity Method = "managed identity"
	CLI             Method = "az login"
	None            Method = "no credential"
)

// Method returns how these settings sign in. Like the provider, it passes over a method whose
// settings are incomplete, so that `use_oidc` with no client ID falls back to az.
func (s Settings) Method() Method {
	switch {
	case s.namesClient() && s.hasCertificate():
		return Certificate
	case s.namesClient() && s.hasSecret():
		return Secret
	case s.namesClient() && s.federated() && s.hasAssertion():
		return OIDC
	case s.On("use_msi"):
		return ManagedIdentity
	case s.allowsCLI():
		return CLI
	}
	return None
}

func (s Settings) hasCertificate() bool {
	return cmp.Or(s.Get("client_certificate"), s.Get("client_certificate_path")) != ""
}

func (s Settings) hasSecret() bool {
	return cmp.Or(s.Get("client_secret"), s.Get("client_secret_file_path")) != ""
}

func (s Settings) federated() bool { return s.On("use_oidc") || s.On("use_aks_workload_identity") }

func (s Settings) allowsCLI() bool { return s.Get("use_cli") == "" || s.On("use_cli") }

func (s Settings) namesClient() bool {
	return s.tenant() != "" && cmp.Or(s.Get("client_id"), s.Get("client_id_file_path"), s.fromCluster("AZURE_CLIENT_ID")) != ""
}

func (s Settings) tenant() string {
	return cmp.Or(s.Get("tenant_id"), s.fromCluster("AZURE_TENANT_ID"))
}

// fromCluster returns a variable that AKS gives a pod, if the settings use workload identity.
func (s Settings) fromCluster(variable string) string {
	if !s.On("use_aks_workload_identity") {
		return ""
	}
	return s.Env.Get(variable)
}

// identityMayBeMissing reports whether the configuration asks for a managed identity, and the environment does not. The
// configuration describes the pipeline's agent, and the user may be on a laptop that has no such identity.
func (s Settings) identityMayBeMissing() bool {
	return s.Method() == ManagedIdentity && !environ.IsTrue(s.Env.Get("ARM_USE_MSI")) && s.allowsCLI()
}

// credential builds a credential that has no token cached.
func (s Settings) credential(method Method, c Cloud, client *http.Client) (azcore.TokenCredential, error) {
	clientID, err := s.valueOrFile("client_id")
	if err != nil {
		return nil, err
	}
	tenant, clientID := s.tenant(), cmp.Or(clientID, s.fromCluster("AZURE_CLIENT_ID"))
	options := azcore.ClientOptions{Cloud: c.Configuration(), Transport: client}
	// Instance discovery asks the public cloud, which knows nothing of a custom one.
	switch method {
	case Certificate:
		return s.certificate(tenant, clientID, &azidentity.ClientCertificateCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: c.Custom})
	case Secret:
		secret, err := s.valueOrFile("client_secret")
		if err != nil {
			return nil, err
		}
		return azidentity.NewClientSecretCredential(tenant, clientID, secret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: c.Custom})
	case OIDC:
		return azidentity.NewClientAssertionCredential(tenant, clientID, federation{s, client}.assertion,
			&azidentity.ClientAssertionCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: c.Custom})
	case ManagedIdentity:
		return s.managedIdentity(clientID, options)
	case CLI:
		return cliCredential{env: s.Env, tenant: tenant, subscription: s.Get("subscription_id")}, nil
	}
	return nil, errors.New("no way to sign in is fully set up, and ARM_USE_CLI is false")
}

func (s Settings) certificate(tenant, clientID string, options *azidentity.ClientCertificateCredentialOptions) (azcore.TokenCredential, error) {
	data, err := base64.StdEncoding.DecodeString(s.Get("client_certificate"))
	if len(data) == 0 && err == nil {
		data, err = os.ReadFile(s.Get("client_certificate_path"))
	}
	if err != nil {
		return nil, usererr.New("give a PKCS#12 or PEM file in ARM_CLIENT_CERTIFICATE_PATH, or its base64 in ARM_CLIENT_CERTIFICATE", "reading the certificate: %w", err)
	}
	certs, key, err := azidentity.ParseCertificates(data, []byte(s.Get("client_certificate_password")))
	if err != nil {
		return nil, usererr.New("check ARM_CLIENT_CERTIFICATE_PASSWORD; a PKCS#12 file that uses AES must first be converted with `openssl pkcs12 -noenc`", "reading the certificate: %w", err)
	}
	return azidentity.NewClientCertificateCredential(tenant, clientID, certs, key, options)
}

func (s Settings) managedIdentity(clientID string, options azcore.ClientOptions) (azcore.TokenCredential, error) {
	if endpoint := s.Get("msi_endpoint"); endpoint != "" {
		version := cmp.Or(s.Get("msi_api_version"), "2018-02-01")
		return endpointIdentity{endpoint: endpoint, version: version, clientID: clientID, transport: options.Transport}, nil
	}
	identity := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: options}
	if clientID != "" {
		identity.ID = azidentity.ClientID(clientID)
	}
	return azidentity.NewManagedIdentityCredential(identity)
}
