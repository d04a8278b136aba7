package signin

import (
	"cmp"
	"encoding/base64"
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

// Method returns how these settings sign in. A managed identity is used only
// when ARM_USE_MSI asks: on a hosted agent it would silently be someone else.
func (s Settings) Method() Method {
	hasClient := cmp.Or(s.Get("client_id"), s.Get("client_id_file_path")) != ""
	federated := s.On("use_oidc") || s.On("use_aks_workload_identity")
	switch {
	case hasClient && cmp.Or(s.Get("client_certificate"), s.Get("client_certificate_path")) != "":
		return Certificate
	case hasClient && cmp.Or(s.Get("client_secret"), s.Get("client_secret_file_path")) != "":
		return Secret
	case federated && s.hasAssertion():
		return OIDC
	case environ.IsTrue(s.Env.Get("ARM_USE_MSI")):
		return ManagedIdentity
	case s.Get("use_cli") == "" || s.On("use_cli"):
		return CLI // also for a block that says use_oidc, on a workstation
	case federated:
		return OIDC
	}
	return None
}

// hint says what to check when the method fails.
func (m Method) hint() string {
	switch m {
	case Certificate:
		return "check ARM_TENANT_ID, ARM_CLIENT_ID and the certificate, which may have expired"
	case Secret:
		return "check ARM_TENANT_ID, ARM_CLIENT_ID and ARM_CLIENT_SECRET, which may have expired"
	case OIDC:
		return "check ARM_TENANT_ID, ARM_CLIENT_ID and the federated credential; a GitHub job needs `id-token: write`, and an Azure Pipelines job SYSTEM_ACCESSTOKEN"
	case ManagedIdentity:
		return "check that this machine has the identity that ARM_CLIENT_ID names, or unset ARM_USE_MSI"
	case CLI:
		return "run `az login`, or set the ARM_* variables of a service principal, OIDC or ARM_USE_MSI"
	}
	return "set ARM_TENANT_ID, ARM_CLIENT_ID and ARM_CLIENT_SECRET, or unset ARM_USE_CLI and run `az login`"
}

// credential builds a credential that has no token cached.
func (s Settings) credential(c Cloud, client *http.Client) (azcore.TokenCredential, error) {
	method := s.Method()
	tenant := s.Get("tenant_id")
	clientID, err := s.valueOrFile("client_id")
	if err != nil {
		return nil, err
	}
	if s.On("use_aks_workload_identity") {
		tenant, clientID = cmp.Or(tenant, s.Env.Get("AZURE_TENANT_ID")), cmp.Or(clientID, s.Env.Get("AZURE_CLIENT_ID"))
	}
	options := azcore.ClientOptions{Cloud: c.Configuration(), Transport: client}
	switch method {
	case None:
		return nil, usererr.New(method.hint(), "none is set, and ARM_USE_CLI is false")
	case CLI:
		return cliCredential{env: s.Env, tenant: tenant, subscription: s.Get("subscription_id")}, nil
	case ManagedIdentity:
		return s.managedIdentity(clientID, options)
	}
	if tenant == "" || clientID == "" {
		return nil, usererr.New("set ARM_TENANT_ID and ARM_CLIENT_ID", "the tenant or the client ID is not set")
	}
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
	}
	return azidentity.NewClientAssertionCredential(tenant, clientID, federation{s, client}.assertion,
		&azidentity.ClientAssertionCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: c.Custom})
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
		return endpointIdentity{endpoint: endpoint, clientID: clientID, transport: options.Transport}, nil
	}
	identity := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: options}
	if clientID != "" {
		identity.ID = azidentity.ClientID(clientID)
	}
	return azidentity.NewManagedIdentityCredential(identity)
}
