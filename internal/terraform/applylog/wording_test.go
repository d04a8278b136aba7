package applylog

import (
	"fmt"
	"testing"

	"tftriage/internal/model"
)

const (
	answered = ": unexpected status 400 (400 Bad Request) with error: InvalidParameter: No."
	unsent   = "x.Client#CreateOrUpdate: Failure sending request: StatusCode=0 -- Original Error: "
	collided = unsent + "autorest/azure: Service returned an error. Status=<nil> "
)

func failedCreate(t *testing.T, kind, text string) model.Failure {
	t.Helper()
	return read(t, fmt.Sprintf("%s.a: Creating...\n\nError: %s\n\n  with %[1]s.a,\n", kind, text)).Failures[0]
}

func TestWordings(t *testing.T) {
	tests := []struct{ kind, text, want string }{
		{"azuread_application", "Could not create application: Post(): unexpected status 403 with OData error: Authorization_RequestDenied: No.",
			"forbidden/refused Authorization_RequestDenied"},
		{"azurerm_linux_web_app", `the Site Name "a" failed the availability check: Hostname 'a' already exists.`, "name_taken/not_sent "},
		{"azurerm_subnet", unsent + `Code="SomethingNew" Message="No."`, "invalid_request/refused SomethingNew"},
		{"azurerm_subnet", unsent + `Code="InternalServerError" Message="No."`, "service_fault/ InternalServerError"},
		{"azurerm_subnet", `Code="InternalExecutionError" Message="No."`, "provisioning_failed/accepted InternalExecutionError"},
		{"azurerm_subnet", collided + `Code="Conflict" Message="Please retry later."`, "conflict/refused Conflict"},
		{"azurerm_subnet", collided + `Code="Conflict" Message="No."`, "unknown/refused Conflict"},
		{"azurerm_subnet", `StatusCode=200 -- Original Error: Long running operation terminated with status 'Failed': Code="X" Message="No."`,
			"provisioning_failed/accepted X"},
		{"azurerm_storage_account", "waiting for the Data Plane: polling failed: executing request: context deadline exceeded", "timeout/accepted "},

		// A 4xx proves nothing about the object when it answers a later call.
		{"azurerm_cosmosdb_account", "Unable to List keys: x.Client#ListKeys: StatusCode=403", "forbidden/ "},
		{"azurerm_kubernetes_cluster", `creating/updating maintenance config for Kubernetes Cluster (Name: "a")` + answered, "invalid_request/ InvalidParameter"},
		{"azurerm_linux_web_app", `setting Auth Settings for Linux App Service (Name: "a")` + answered, "invalid_request/accepted InvalidParameter"},
		{"azurerm_api_management", `setting Policies for Service (Name: "a")` + answered, "invalid_request/ InvalidParameter"},
		{"azuread_group", `Could not add members to group with object ID: "a"` + answered, "invalid_request/ InvalidParameter"},
		{"azuread_group", "Failed to create group" + answered, "invalid_request/refused InvalidParameter"},
		{"azurerm_key_vault_access_policy", `updating Access Policy for Key Vault (Name: "a")` + answered, "invalid_request/refused InvalidParameter"},

		{"azurerm_storage_container", `Unable to locate Storage Account "a"!`, "not_found/not_sent "},
		{"azurerm_storage_account", `Unable to locate Storage Account "a"!`, "not_found/ "},
		{"azurerm_subnet_route_table_association", `Subnet (Name: "a") was not found`, "not_found/not_sent "},
	}
	for _, tt := range tests {
		f := failedCreate(t, tt.kind, tt.text)
		if got := fmt.Sprintf("%s/%s %s", f.Cause, f.Stage, f.AzureCode); got != tt.want {
			t.Errorf("%s, %s: got %q, want %q", tt.kind, tt.text, got, tt.want)
		}
	}
}

func lockedScope(id string) string {
	return ": unexpected status 409 (409 Conflict) with error: ScopeLocked: The scope '" + id + "' cannot perform write operation."
}

func TestIDInAzuresAnswer(t *testing.T) {
	const refers = `: unexpected status 400 (400 Bad Request) with error: InvalidResourceReference: Resource ` + routesID +
		" referenced by resource " + subnetID + " was not found."
	tests := []struct{ kind, text, want string }{
		{"azurerm_subnet", `creating Subnet (Name: "snet-web")` + refers, subnetID},
		{"azurerm_subnet", collided + `Code="SkuNotAvailable" Message="No size for resource '` + subnetID + `' is left."`, subnetID},
		{"azurerm_subnet", `creating Subnet (Name: "snet-api")` + refers, ""},
		{"azurerm_route", `creating Route (Name: "snet-web")` + refers, ""},
		{"azurerm_subnet", `creating Subnet (Name: "snet-web"): Put "https://arm.example.com` + subnetID + `?api-version=1": EOF`, subnetID},
		{"azurerm_subnet", `creating Subnet (Name: "snet-web"): Get "https://arm.example.com` + routesID + `?api-version=1": EOF`, ""},
		{"azurerm_subnet", `creating Subnet (Name: "snet-web")` + lockedScope(subnetID), subnetID},
		{"azurerm_subnet", `creating Subnet (Name: "snet-web")` + lockedScope(group), ""},
		{"azurerm_route", `retrieving Route Table (Name: "rt-shop")` + lockedScope(routesID), ""},
		{"azurerm_subnet", "unexpected status 403 (403 Forbidden) with error: AuthorizationFailed: No role for resource '" + subnetID + "'.", ""},
	}
	for _, tt := range tests {
		if got := failedCreate(t, tt.kind, tt.text).ID; got != tt.want {
			t.Errorf("%s, %s: got %q, want %q", tt.kind, tt.text, got, tt.want)
		}
	}
}

func TestEndingsOfAJob(t *testing.T) {
	for ending, killed := range map[string]bool{
		"ERROR: Job failed: command terminated with exit code 137":                           true,
		"WARNING: step_script could not run to completion because the timeout was exceeded.": true,
		"##[error]Error: The process '/bin/terraform' failed with exit code null":            true,
		"##[error]Exit code 143 returned from process":                                       true,
		"##[error]Bash exited with code '130'.":                                              true,
		"make: *** [Makefile:3: apply] Killed":                                               true,
		"running 'sh -c' 'x' in '/a': signal: killed":                                        true,
		"time=2030-01-02T03:04:05Z level=error msg=1 error occurred:\n\t* signal: killed":    true,
		"01:02:03.456 INFO   Interrupt signal received. Gracefully shutting down...":         true,
		"##[error]The operation was cancelled.":                                              true,
		"exit status 137":                                                                    true,
		"ERROR: Job failed: exit code 1":                                                     false,
		"##[error]Process completed with exit code 1370":                                     false,
		"[command]/bin/grep status 137":                                                      false,
	} {
		log := read(t, startA+ending+"\n")
		if got := len(log.Failures) == 1 && log.Failures[0].Cause == model.CauseInterrupted; got != killed {
			t.Errorf("%s:\n%s", ending, outline(log))
		}
	}
}
