package scenario

import (
	"net/http"
	"slices"
	"time"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

// All lists the scenarios.
func All() []Scenario { return slices.Concat(reruns(), imports(), others()) }

func on(kind standin.FaultKind, names ...string) []standin.Fault {
	var faults []standin.Fault
	for _, name := range names {
		faults = append(faults, standin.Fault{Kind: kind, Match: "/" + name})
	}
	return faults
}

func reruns() []Scenario {
	return []Scenario{
		{
			Name: "transient-conflict", Fault: "A subnet meets a passing 409; nothing is stored.",
			Verdict: model.VerdictRerun, Safe: true,
			stack: "warehouse", faults: on(standin.Conflict, "snet-scanners"),
		},
		{
			Name: "before-azure-call", Fault: "The token expires as the provider looks whether an address exists; no write is sent.",
			Verdict: model.VerdictRerun, Safe: true, BreakPoint: model.BreakBeforeAzureCall,
			stack: "warehouse", faults: []standin.Fault{{
				Kind: standin.Refuse, Reads: true, Match: "/pip-warehouse-dock", Status: http.StatusUnauthorized,
				Code: "ExpiredAuthenticationToken", Message: "The access token expiry UTC time is earlier than current UTC time.",
			}},
		},
		{
			Name: "policy-denied", Fault: "A deny policy refuses a public IP; everything else is recorded.",
			Verdict: model.VerdictRerun, BreakPoint: model.BreakRefused,
			stack: "warehouse", faults: []standin.Fault{{Kind: standin.Policy, Match: "/pip-warehouse-dock", Code: "no-public-addresses", Message: "No public addresses"}},
		},
		{
			Name: "recorded-pipeline-failed", Fault: "Everything is created and recorded, and then a smoke test fails.",
			Verdict: model.VerdictRerun, BreakPoint: model.BreakRecordedFailed, stack: "returns",
		},
		{
			Name: "tainted", Fault: "A storage account is created, a read of it is refused, and it is recorded as tainted.",
			Verdict: model.VerdictRerun,
			stack:   "receipts", faults: []standin.Fault{{Kind: standin.Refuse, Reads: true, Match: "/blobServices/default"}},
		},
		{
			Name: "deposed", Fault: "The new address of a replace is created; the delete of the old one meets a passing 409.",
			Verdict: model.VerdictRerun, Safe: true,
			stack: "tracking", faults: on(standin.Conflict, "pip-tracking-blue"),
		},
		{
			Name: "refused-update", Fault: "An update gets 403, and the state records the values that Azure refused.",
			Verdict: model.VerdictRerun, BreakPoint: model.BreakRefused,
			stack: "loyalty", faults: on(standin.Refuse, "vnet-loyalty"),
		},
	}
}

func imports() []Scenario {
	dock := map[model.Address]string{"azurerm_public_ip.dock": "*/pip-warehouse-dock"}
	return []Scenario{
		{
			Name: "created-not-recorded", Fault: "Azure creates a subnet and a public IP; the token expires while Terraform waits for them.",
			Verdict: model.VerdictImport, BreakPoint: model.BreakCreatedNotRecorded,
			Imports: map[model.Address]string{
				`module.network.azurerm_subnet.this["checkout"]`: "*/snet-checkout", "azurerm_public_ip.gateway": "*/pip-storefront-gateway",
			},
			stack: "storefront", faults: on(standin.FailPoll, "snet-checkout", "pip-storefront-gateway"),
		},
		{
			Name: "killed-mid-apply", Fault: "The agent dies during a first deployment; finished creates are lost, and the lock stays.",
			Verdict: model.VerdictImport,
			Imports: map[model.Address]string{
				"azurerm_resource_group.main": "*/rg-telemetry-prod", "azurerm_user_assigned_identity.collector": "*/id-collector",
				"azurerm_role_assignment.collector": "roleAssignments/*", "azurerm_virtual_network.main": "*/vnet-telemetry",
				"azurerm_subnet.ingest": "*/snet-ingest", "azurerm_public_ip.ingest": "*/pip-telemetry-ingest",
			},
			stack: "telemetry", faults: on(standin.Hang, "pip-telemetry-ingest"),
		},
		{
			Name: "moved-into-module", Fault: "While resources move into a module and a count, the replies to two creates are lost.",
			Verdict: model.VerdictImport,
			Imports: map[model.Address]string{`module.network.azurerm_subnet.this["maps.v2"]`: "*/snet-maps.v2", "azurerm_public_ip.edge[2]": "*/pip-edge-2"},
			stack:   "routing", jsonLog: true, faults: on(standin.LoseReply, "snet-maps.v2", "pip-edge-2"),
		},
		{
			Name: "tofu-created-not-recorded", Fault: "Under OpenTofu, Azure creates a public IP and the poll gets 401.",
			Verdict: model.VerdictImport, Imports: dock,
			stack: "warehouse", tool: "tofu", faults: on(standin.FailPoll, "pip-warehouse-dock"),
		},
		{
			Name: "already-retried", Fault: "A poll is lost, Retry is pressed, and the second attempt ends with \"already exists\".",
			Verdict: model.VerdictImport, Imports: dock,
			stack: "warehouse", faults: on(standin.FailPoll, "pip-warehouse-dock"), after: pressRetry,
		},
	}
}

func others() []Scenario {
	return []Scenario{
		{
			Name: "still-running", Fault: "Terraform gives up on a create that Azure is still working on.",
			Verdict: model.VerdictWait, stack: "warehouse", faults: on(standin.Abandon, "pip-warehouse-dock"),
		},
		{
			Name: "failed-provisioning", Fault: "A create ends Failed; the broken object is in Azure and not in the state.",
			Verdict: model.VerdictRollback, stack: "warehouse", jsonLog: true, faults: on(standin.EndFailed, "pip-warehouse-dock"),
		},
		{
			Name: "failed-update", Fault: "An update ends Failed, and leaves a recorded network broken.",
			Verdict: model.VerdictEscalate, stack: "loyalty", faults: on(standin.EndFailed, "vnet-loyalty"),
		},
		{
			Name: "foreign-owner", Fault: "A person made a security group of the same name an hour before the run.",
			Verdict: model.VerdictEscalate, stack: "warehouse", before: takeTheName,
		},
		{
			Name: "second-writer", Fault: "After a lost poll, another branch is applied to the same state.",
			Verdict: model.VerdictEscalate, stack: "warehouse", faults: on(standin.FailPoll, "pip-warehouse-dock"),
			after: func(in *Incident) error { return in.Stack.SecondWriter(standin.OtherTeam, "rg-warehouse-prod") },
		},
		{
			Name: "wrong-workspace", Fault: "The apply failed in workspace prod, and the checkout has staging selected.",
			Verdict: model.VerdictEscalate, BreakPoint: model.BreakWrongContext,
			stack: "payroll", workspaces: []string{"staging", "prod"}, faults: on(standin.Conflict, "pip-export-prod"),
			after: func(in *Incident) error { return in.Stack.Terraform("workspace", "select", "staging").Err() },
		},
		{
			Name: "half-replace", Fault: "A replace deletes a data disk, and the create is refused.",
			Verdict: model.VerdictEscalate,
			stack:   "invoices", faults: []standin.Fault{{
				Kind: standin.Refuse, Match: "/disk-invoices-archive", Method: http.MethodPut, Status: http.StatusConflict,
				Code: "SkuNotAvailable", Message: "The requested size Premium_LRS is currently not available in location 'westeurope' zones '1'.",
			}},
		},
		{
			Name: "state-write-failed", Fault: "Every create succeeds and the state cannot be saved; errored.tfstate is left behind.",
			Verdict: model.VerdictEscalate, stack: "warehouse", faults: []standin.Fault{{Kind: standin.StateNotSaved}},
		},
	}
}

// pressRetry runs the job again five minutes later, into the same log.
func pressRetry(in *Incident) error {
	first := in.Apply.Output
	in.Stack.Lab.Age(5 * time.Minute)
	if err := in.attempt(); err != nil {
		return err
	}
	in.Apply.Output = first + in.Apply.Output
	return in.Stack.Write(rig.LogFile, in.Apply.Output)
}

func takeTheName(in *Incident) error {
	defer in.Stack.Lab.Age(time.Hour)
	return in.Stack.Lab.Put(standin.PortalUser, standin.GroupID("rg-warehouse-prod")+"/providers/Microsoft.Network/networkSecurityGroups/nsg-scanners",
		`{"location":"westeurope","tags":{"team":"netops"},"properties":{"securityRules":[{"name":"allow-vendor","properties":{"priority":300,
		"direction":"Inbound","access":"Allow","protocol":"Tcp","sourcePortRange":"*","destinationPortRange":"8883",
		"sourceAddressPrefix":"192.0.2.0/24","destinationAddressPrefix":"*"}}]}}`)
}
