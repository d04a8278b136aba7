package signin

import (
	"cmp"
	"errors"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// Error is a failure to sign in. Only the user can fix it.
type Error struct {
	Method   Method
	settings Settings
	cause    error
}

func (e *Error) Error() string {
	reason := e.cause.Error()
	if failed, ok := errors.AsType[*azidentity.AuthenticationFailedError](e.cause); ok && failed.RawResponse != nil {
		data, _ := runtime.Payload(failed.RawResponse)
		body := model.Value(data)
		reason = cmp.Or(body.Get("error_description").Text(), body.Get("error").Text(), failed.RawResponse.Status)
	}
	reason, _, _ = strings.Cut(reason, "\n")
	reason, _, _ = strings.Cut(reason, " Trace ID:")
	return "could not sign in to Azure (" + string(e.Method) + "): " + strings.TrimSpace(reason)
}

// Hint says what to check.
func (e *Error) Hint() string {
	if hint := usererr.Hint(e.cause); hint != "" && e.Method != CLI {
		return hint
	}
	switch e.Method {
	case Certificate:
		return "check ARM_TENANT_ID, ARM_CLIENT_ID and the certificate, which may have expired"
	case Secret:
		return "check ARM_TENANT_ID, ARM_CLIENT_ID and ARM_CLIENT_SECRET; the secret may have expired"
	case OIDC:
		return "check ARM_TENANT_ID, ARM_CLIENT_ID and the application's federated credential"
	case ManagedIdentity:
		return "check that this machine has the managed identity that ARM_CLIENT_ID names, or unset ARM_USE_MSI"
	case CLI:
		return "run `az login`, or " + e.settings.missing()
	}
	return e.settings.missing() + "; or unset ARM_USE_CLI and run `az login`"
}

// Command returns the words of the command that signs in, or nil where only the ARM_* variables can help.
func (e *Error) Command() []string {
	if e.Method != CLI {
		return nil
	}
	if tenant := e.settings.tenant(); tenant != "" {
		return []string{"az", "login", "--tenant", tenant}
	}
	return []string{"az", "login"}
}

// NonRetriable tells the SDK not to try again.
func (*Error) NonRetriable() {}

// missing says what would complete the method that the settings come closest to.
func (s Settings) missing() string {
	switch {
	case !s.federated() && !s.hasCertificate() && !s.hasSecret():
		return "set ARM_TENANT_ID, ARM_CLIENT_ID and ARM_CLIENT_SECRET"
	case !s.namesClient():
		return "set both ARM_TENANT_ID and ARM_CLIENT_ID"
	}
	return "give the job its OIDC token (`id-token: write` in GitHub Actions, SYSTEM_ACCESSTOKEN in Azure Pipelines)"
}
