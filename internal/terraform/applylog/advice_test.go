package applylog

import (
	"fmt"
	"strings"
	"testing"

	"tftriage/internal/catalog/cause"
)

// These errors are constructed in the wording of the providers and of Azure. Their labels are model-labelled.
func TestCauseStageAndAdvice(t *testing.T) {
	answer := func(status int, code, message string) string {
		return fmt.Sprintf(": performing CreateOrUpdate: unexpected status %d with error: %s: %s", status, code, message)
	}
	polled := func(code, message string) string {
		return fmt.Sprintf(": polling after CreateOrUpdate: polling failed: the Azure API returned the following error: Status: %q Code: \"\" Message: %q", code, message)
	}
	const (
		vm      = `creating Linux Virtual Machine (Resource Group Name: "rg" Virtual Machine Name: "vm1")`
		aks     = `creating Kubernetes Cluster (Resource Group Name: "rg" Kubernetes Cluster Name: "aks1")`
		check   = `checking for presence of existing Subnet (Name: "a"): `
		noToken = check + `authorizing request: clientCredentialsToken: received HTTP status 401 with response: {"error_description":"`
	)
	tests := []struct{ kind, text, want, advice string }{
		{"azurerm_subnet", noToken + `AADSTS700213: No matching record for presented assertion subject 'repo:a/b:ref:main'."}`, "sign_in_failed/not_sent", "repo:a/b:ref:main"},
		{"azurerm_subnet", noToken + `AADSTS7000215: Invalid client secret."}`, "sign_in_failed/not_sent", "not its ID"},
		{"azurerm_subnet", noToken + `AADSTS90002: Tenant 'x' not found."}`, "sign_in_failed/not_sent", "ARM_TENANT_ID"},
		{"azurerm_subnet", noToken + `AADSTS700024: Client assertion is late."}`, "auth_expired/not_sent", "Sign in again"},
		{"azurerm_subnet", check + `Get "https://kv.example.com/a": dial tcp: lookup kv.example.com: no such host`, "network/not_sent", "nslookup kv.example.com"},
		{"azurerm_linux_virtual_machine", vm + `: performing CreateOrUpdate: Put "https://arm.example.com/a": unexpected EOF`, "network/", "may have carried it out"},
		{"azurerm_linux_virtual_machine", vm + answer(500, "InternalServerError", "The disk was not found."), "service_fault/", "Service Health"},
		{"azurerm_linux_virtual_machine", vm + answer(400, "InvalidParameter", "The 'Microsoft.Compute/EncryptionAtHost' feature is not enabled for this subscription."),
			"invalid_request/refused", "az feature register --namespace Microsoft.Compute --name EncryptionAtHost"},
		{"azurerm_linux_virtual_machine", vm + answer(409, "MissingSubscriptionRegistration", "It is not registered to use namespace 'Microsoft.Compute'."),
			"invalid_request/refused", "az provider register --namespace Microsoft.Compute`"},
		{"azurerm_linux_virtual_machine", vm + answer(409, "SkuNotAvailable", "The size is not available in location 'westeurope'."), "quota/refused", "list-skus --location westeurope"},
		{"azurerm_linux_virtual_machine", vm + polled("ZonalAllocationFailed", "Allocation failed."), "quota/accepted", "left behind a Failed object"},
		{"azurerm_public_ip", `updating Public I P Address (Name: "a")` + answer(400, "IPv4BasicSkuPublicIpCountLimitReached", "No more than 0."), "invalid_request/refused", "retired"},
		{"azurerm_kubernetes_cluster", aks + polled("CreateVMSSAgentPoolFailed", "AKS will continuously retry the requested operation."),
			"provisioning_failed/accepted", "az aks show --resource-group rg --name aks1"},
		{"azurerm_cosmosdb_account", "a CosmosDB Account with the chosen name (`a`) already exists, please specify a different name", "name_taken/not_sent", "another name"},
		{"azurerm_subnet", `creating Subnet (Name: "a")` + answer(409, "ResourceGroupBeingDeleted", "It is in deprovisioning state."), "conflict/refused", "who started the delete"},

		// A refusal counts only where its words are those of the create's first write.
		{"azurerm_kubernetes_cluster", aks + answer(400, "K8sVersionNotSupported", "No."), "invalid_request/refused", "az aks get-versions"},
		{"azurerm_app_configuration", `creating Replica (Name: "a")` + answer(400, "BadRequest", "No."), "invalid_request/", "Correct"},
		{"azurerm_mssql_server", `creating Connection Policy for Server (Name: "a")` + answer(400, "BadRequest", "No."), "invalid_request/", "Correct"},
		{"azurerm_recovery_services_vault", `creating Vault (Name: "a"): performing Update: unexpected status 400 with error: BadRequest: No.`, "invalid_request/", "Correct"},
		{"azurerm_mssql_database", `while enabling Transparent Data Encryption for Database (Name: "a")` + answer(400, "BadRequest", "No."), "invalid_request/accepted", "tainted"},
		{"azurerm_storage_account", "`queue_properties` aren't supported for this account kind", "invalid_config/", "Correct the configuration"},

		{"azurerm_subnet", "`name` does not support spaces", "invalid_config/not_sent", "Correct the configuration"},
		{"azurerm_subnet", "flattening `delegation`: the value must be a list", "invalid_config/", "Correct the configuration"},

		{"helm_release", "Kubernetes cluster unreachable: invalid configuration: no configuration has been provided", "invalid_config/not_sent", "provider block"},
		{"helm_release", "cannot re-use a name that is still in use", "already_exists/not_sent", "helm list"},
		{"helm_release", "another operation (install/upgrade/rollback) is in progress", "conflict/", "helm history"},
		{"helm_release", "timed out waiting for the condition", "timeout/accepted", "kubectl get pods"},
		{"helm_release", "failed post-install: job x failed: BackoffLimitExceeded", "provisioning_failed/accepted", "kubectl logs"},
		{"kubernetes_namespace", `Post "http://localhost/api/v1/namespaces": dial tcp 127.0.0.1:80: connect: connection refused`, "network/not_sent", "provider block"},
		{"kubernetes_namespace", "Unauthorized", "sign_in_failed/", "kubelogin"},
		{"kubernetes_namespace", `namespaces is forbidden: User "u" cannot create resource "namespaces"`, "forbidden/", "inside the cluster"},
		{"databricks_job", "cannot create job: default auth: cannot configure default credentials", "sign_in_failed/not_sent", "databricks provider"},
	}
	for _, tt := range tests {
		f := failedCreate(t, tt.kind, tt.text)
		got, advice := fmt.Sprintf("%s/%s", f.Cause, f.Stage), cause.Trap(f)+" "+cause.Fix(f)
		if got != tt.want || !strings.Contains(advice, tt.advice) {
			t.Errorf("%s: got %s, want %s; %q should hold %q", tt.text, got, tt.want, advice, tt.advice)
		}
	}
}

func TestErrorsBeforeAnyOperation(t *testing.T) {
	const atName = "\n\n  with azurerm_key_vault.a,\n  on main.tf line 2, in resource \"azurerm_key_vault\" \"a\":\n   2:   name = var.name\n"
	const atProvider = "\n\n  with provider[\"example.com/hashicorp/azurerm\"],\n  on main.tf line 1, in provider \"azurerm\":\n   1: provider \"azurerm\" {\n"
	for text, want := range map[string]string{
		"expected name to exist, but it was not found" + atName: "1 azurerm_key_vault.a: invalid_config/not_sent",
		"Missing required argument\n\n  on main.tf line 1, in resource \"azurerm_subnet\" \"a\":\n   1: resource \"azurerm_subnet\" \"a\" {\n\nIt is required.\n": "1 : invalid_config/not_sent",
		"No value for required variable\n\n  on main.tf line 1:\n   1: variable \"a\" {\n\nIt is not set.\n":                                                      "1 : invalid_config/not_sent",
		"Failed to write plan file\n\nThe plan file could not be written: failed to write state snapshot.\n":                                                      "1 : invalid_config/not_sent",
		"building AzureRM Client: launching Azure CLI: exec: \"az\": executable file not found in $PATH" + atProvider:                                             "1 : sign_in_failed/not_sent",
	} {
		for _, printed := range []string{"Error: " + text + "\n", boxed("Error: " + text)} {
			if got := outline(read(t, printed)); got != want+"\nattempts 1, ended true" {
				t.Errorf("%s\ngives\n%s", printed, got)
			}
		}
	}
}
