package applylog

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"tftriage/internal/model"
)

// The logs in these tests are constructed: the fixed words follow Terraform, the
// providers and Azure, and the rest is invented.

const (
	group    = "/subscriptions/00000000-1111-2222-3333-444444444444/resourceGroups/rg-shop"
	subnetID = group + "/providers/Microsoft.Network/virtualNetworks/vnet-shop/subnets/snet-web"
	routesID = group + "/providers/Microsoft.Network/routeTables/rt-shop"
)

// fault is one way in which an apply fails, and what the reader must make of it.
type fault struct {
	cause model.Cause
	stage model.Stage
	// An answer from Azure, which each provider words in its own way.
	status        int
	code, message string
	// Or an error that is the same with every provider. ADDRESS stands for the failing one.
	summary, detail string
	// destroy: the operation is a destroy. ofRun: there is none. bare: the error has no source.
	destroy, ofRun, bare bool
}

func faults() []fault {
	refused := func(c model.Cause, status int, code, message string) fault {
		return fault{cause: c, stage: model.Refused, status: status, code: code, message: message}
	}
	destroy := func(f fault) fault { f.destroy = true; return f }
	return []fault{
		refused(model.CauseAlreadyExists, 409, "RoleAssignmentExists", "The role assignment already exists."),
		refused(model.CausePolicyDenied, 403, "RequestDisallowedByPolicy", "Resource 'snet-web' was disallowed by policy."),
		refused(model.CauseForbidden, 403, "AuthorizationFailed", "The client 'c' does not have authorization to perform action 'x/write' over scope '"+group+"'."),
		refused(model.CauseThrottled, 429, "SubscriptionRequestsThrottled", "Number of write requests exceeded the limit of '1200'."),
		refused(model.CauseConflict, 409, "AnotherOperationInProgress", "Another operation on this or dependent resource is in progress."),
		refused(model.CauseQuota, 409, "OperationNotAllowed", "Operation could not be completed as it results in exceeding approved Cores quota."),
		refused(model.CauseInvalidRequest, 400, "InvalidParameter", "The value of parameter addressPrefix is invalid."),
		refused(model.CauseNameTaken, 409, "StorageAccountAlreadyTaken", "The storage account named shop is already taken."),
		refused(model.CauseSoftDeleted, 409, "Conflict", "Secret web is currently in a deleted but recoverable state, and its name cannot be reused."),
		refused(model.CauseNotFound, 400, "InvalidResourceReference", "Resource "+routesID+" referenced by resource "+subnetID+" was not found."),
		destroy(refused(model.CauseScopeLocked, 409, "ScopeLocked", "It cannot perform delete operation because following scope(s) are locked: '"+group+"'.")),
		destroy(refused(model.CauseInUse, 400, "InUseSubnetCannotBeDeleted", "Subnet snet-web is in use by "+routesID+" and cannot be deleted.")),
		{cause: model.CauseAuthExpired, stage: model.Accepted, status: 401, code: "ExpiredAuthenticationToken", message: "The access token expiry UTC time is earlier than current UTC time."},
		{cause: model.CauseProvisioningFailed, stage: model.Accepted, code: "InternalServerError", message: "An error occurred. Error: context deadline exceeded"},
		{cause: model.CauseServiceFault, status: 503, code: "ServiceUnavailable", message: "Try again later."},
		refused(model.CauseUnknown, 409, "Conflict", "No."),
		{cause: model.CauseNetwork, summary: `creating Subnet (Subnet Name: "snet-web"): performing CreateOrUpdate: Put "https://arm.example.com/x": connection reset by peer`},
		{cause: model.CauseSignInFailed, stage: model.NotSent, summary: `checking for presence of existing Subnet (Subnet Name: "snet-web"): running Azure CLI: Please run 'az login'.`},
		{cause: model.CauseInvalidConfig, stage: model.NotSent, summary: "`delegation` can only be set when `address_prefixes` is set"},
		{cause: model.CauseProvisionerFailed, stage: model.Accepted, summary: "remote-exec provisioner error", detail: "timeout - last error: dial tcp 192.0.2.1:22: i/o timeout"},
		{cause: model.CauseAlreadyExists, stage: model.NotSent, summary: `A resource with the ID "` + subnetID +
			`" already exists - to be managed via Terraform this resource needs to be imported into the State.`},
		{cause: model.CauseTimeout, stage: model.Accepted, summary: `waiting for creation of Subnet (Name "snet-web" / Resource Group "rg-shop"): ` +
			"Future#WaitForCompletion: context has been cancelled: StatusCode=201 -- Original Error: context deadline exceeded"},
		{cause: model.CauseInterrupted, stage: model.Accepted, summary: `creating Subnet (Subnet Name: "snet-web"): polling after CreateOrUpdate: context canceled`},
		{cause: model.CauseProviderCrash, summary: "Plugin did not respond",
			detail: "The plugin encountered an error, and failed to respond to the plugin.(*GRPCProvider).ApplyResourceChange call."},
		{cause: model.CauseInconsistentResult, stage: model.Accepted, bare: true, summary: "Provider produced inconsistent result after apply",
			detail: "When applying changes to ADDRESS, provider \"azurerm\" produced an unexpected new value: Root object was present, but now absent."},
		{cause: model.CauseStateLocked, stage: model.NotSent, ofRun: true, summary: "Error acquiring the state lock",
			detail: "Error message: state blob is already locked\nLock Info:\n  ID:        12ab\n  Path:      a/b\n\nTerraform acquires a state lock."},
		{cause: model.CauseStateNotSaved, ofRun: true, summary: "Failed to save state", detail: "Error saving state: context deadline exceeded."},
		{cause: model.CauseStalePlan, stage: model.NotSent, ofRun: true, summary: "Saved plan is stale",
			detail: "The given plan file can no longer be applied because the state was changed by another operation after the plan was created."},
	}
}

// provider words an answer from Azure.
type provider func(f fault) (summary, detail string)

func (f fault) verbs() (doing, method string) {
	if f.destroy {
		return "deleting", "Delete"
	}
	return "creating", "CreateOrUpdate"
}

func providers() map[string]provider {
	return map[string]provider{"azurerm2": azurerm2, "azurerm3": azurerm3, "azurerm4": azurerm4, "azapi": azapi}
}

func azurerm2(f fault) (string, string) {
	summary, _ := azurerm3(f)
	return "Error " + strings.Replace(summary, `: (Name "snet-web" / Resource`, ` "snet-web" (Resource`, 1), ""
}

func azurerm3(f fault) (string, string) {
	const name = `Subnet: (Name "snet-web" / Resource Group "rg-shop")`
	doing, method := f.verbs()
	answer := fmt.Sprintf("Code=%q Message=%q", f.code, f.message)
	switch {
	case f.status == 0:
		return "waiting for creation of " + name + ": " + answer, ""
	case f.stage == model.Accepted:
		return fmt.Sprintf("waiting for creation of %s: Future#WaitForCompletion: the number of retries has been exceeded: StatusCode=%d -- Original Error: %s", name, f.status, answer), ""
	}
	return fmt.Sprintf("%s %s: network.SubnetsClient#%s: Failure sending request: StatusCode=%d -- Original Error: %s", doing, name, method, f.status, answer), ""
}

func azurerm4(f fault) (string, string) {
	doing, method := f.verbs()
	head := doing + " Subnet (Subscription: \"00000000-1111-2222-3333-444444444444\"\nResource Group Name: \"rg-shop\"\nSubnet Name: \"snet-web\"): "
	if f.status == 0 {
		return fmt.Sprintf("%spolling after %s: polling failed: the Azure API returned the following error:\n\nStatus: %q\nCode: \"\"\nMessage: %q\n\n---\n\n"+
			"API Response:\n\n----[start]----\n{\n  \"status\": \"Failed\"\n}\n-----[end]-----\n", head, method, f.code, f.message), ""
	}
	step := "performing "
	if f.stage == model.Accepted {
		step = "polling after "
	}
	return fmt.Sprintf("%s%s%s: unexpected status %d (%[4]d Status) with error: %s: %s", head, step, method, f.status, f.code, f.message), ""
}

func azapi(f fault) (string, string) {
	title, doing, request := "Failed to create/update resource", "creating/updating", "PUT https://arm.example.com"+subnetID
	if f.destroy {
		title, doing, request = "Failed to delete resource", "deleting", "DELETE https://arm.example.com"+subnetID
	} else if f.stage == model.Accepted {
		request = "GET https://arm.example.com/subscriptions/s/providers/Microsoft.Network/locations/l/operations/1"
	}
	rule := strings.Repeat("-", 80)
	return title, fmt.Sprintf("%s Resource: (ResourceId %q / Api Version \"2024-05-01\"): %s\n%s\nRESPONSE %d: %[5]d Status\nERROR CODE: %s\n%[4]s\n"+
		"{\n  \"error\": {\n    \"code\": %[6]q,\n    \"message\": %q\n  }\n}\n%[4]s\n", doing, subnetID, request, rule, max(f.status, 200), f.code, f.message)
}

// apply is a run in which one resource completes and then a fault strikes.
type apply struct {
	fault
	address model.Address
}

const bystander model.Address = "azurerm_route_table.main"

func (a apply) progress() []string {
	lines := []string{string(bystander) + ": Creating..."}
	switch {
	case a.destroy:
		lines = append(lines, fmt.Sprintf("%s: Destroying... [id=%s]", a.address, subnetID))
	case !a.ofRun:
		lines = append(lines, fmt.Sprintf("%s: Creating...", a.address), fmt.Sprintf("%s: Still creating... [1m10s elapsed]", a.address))
	}
	return append(lines, fmt.Sprintf("%s: Creation complete after 1m12s [id=%s]", bystander, routesID))
}

func (a apply) hasSource() bool { return !a.destroy && !a.ofRun && !a.bare }

func (a apply) errorLines(withAddress bool) []string {
	text := "Error: " + a.summary + "\n\n"
	if a.hasSource() {
		if withAddress {
			text += fmt.Sprintf("  with %s,\n", a.address)
		}
		text += "  on main.tf line 7, in resource \"azurerm_subnet\" \"web\":\n   7: resource \"azurerm_subnet\" \"web\" {\n\n"
	}
	for paragraph := range strings.Lines(a.detail) {
		text += ansi.Wordwrap(strings.ReplaceAll(paragraph, "ADDRESS", string(a.address)), 76, "")
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

func decorate(lines []string, before, after string) []string {
	var out []string
	for _, s := range lines {
		out = append(out, before+s+after)
	}
	return out
}

// A printer returns what a release of Terraform writes to standard output and to standard error.
func printers() map[string]func(apply) (stdout, stderr []string) {
	return map[string]func(apply) (stdout, stderr []string){
		"0.14": func(a apply) (_, _ []string) {
			return a.progress(), append(append([]string{""}, a.errorLines(false)...), "")
		},
		"no-color": func(a apply) (_, _ []string) { return a.progress(), append([]string{""}, a.errorLines(true)...) },
		"box": func(a apply) (_, _ []string) {
			return a.progress(), append(append([]string{"╷"}, decorate(a.errorLines(true), "│ ", "")...), "╵")
		},
		"colour": func(a apply) (_, _ []string) {
			const red, off = "\x1b[31m", "\x1b[0m"
			return decorate(a.progress(), off+"\x1b[1m", off+off),
				append(append([]string{red + "╷" + off}, decorate(a.errorLines(true), red+"│"+off+" "+off, "")...), red+"╵"+off)
		},
		"json": func(a apply) (stdout, _ []string) {
			quote := func(s string) []byte { b, _ := json.Marshal(s); return b }
			for _, s := range a.progress() {
				stdout = append(stdout, fmt.Sprintf(`{"@level":"info","@message":%s,"@module":"tofu.ui","type":"apply_progress"}`, quote(s)))
			}
			address := ""
			if a.hasSource() {
				address = string(a.address)
			}
			return append(stdout, fmt.Sprintf(`{"@level":"error","@message":%s,"diagnostic":{"detail":%s,"address":%s},"type":"diagnostic"}`,
				quote("Error: "+a.summary), quote(strings.ReplaceAll(a.detail, "ADDRESS", string(a.address))), quote(address))), []string{}
		},
	}
}
