package cause

import (
	"slices"

	"tftriage/internal/model"
)

// DeleteIfFailed ends the fix of a Failed object. A diagnosis leaves it out, since it advises a delete only with a proof.
const DeleteIfFailed = " If this run created the object and left it Failed, delete it before you rerun."

// objectIsBusy holds the signs of a conflict with another operation on the same object.
var objectIsBusy = []string{"anotheroperation", "operationinprogress", "operationisinprogress"}

// limitCauses say that Azure cannot take the request at present.
func limitCauses() []entry {
	return []entry{{
		cause: model.CauseThrottled,
		Info: Info{
			Title:        "Azure limited the request rate",
			Trap:         "An immediate rerun will be throttled again.",
			Fix:          "Wait for the time that the error gives. If it keeps happening, lower -parallelism.",
			Runbook:      "rerun",
			ClearsItself: true,
		},
		codes: []string{"TooManyRequests", "*Throttl*", "RateLimitExceeded", "RateLimitReached", "RateLimiting", "ServerBusy", "429"},
		phrases: []string{
			"throttled", "too many requests were received", "too many requests have been received", "rate limit exceeded", "rate limited",
			"request rate is large", "requests exceeded the limit", "REQUEST_LIMIT_EXCEEDED",
		},
		statuses: []int{429},
	}, quotaCause(), {
		cause: model.CauseConflict,
		Info: Info{
			Title:        "Another operation was in the way",
			Trap:         "This error is temporary. But if anything else in the run completed, the saved plan is now stale.",
			Fix:          "Let the other operation finish, then make a new plan.",
			Runbook:      "rerun",
			ClearsItself: true,
		},
		codes: []string{
			"*AnotherOperation*", "*OperationInProgress", "RetryableError", "ReferencedResourceNotProvisioned", "OperationPreempted",
			"ConflictingServerOperation", "ConflictingDatabaseOperation", "ConflictingConcurrentWriteNotAllowed", "Concurrent*", "ServiceLocked",
			"*ConcurrencyViolation", "*NotAllowedWhenUpdatingOrDeleting", "StorageAccountIsNotProvisioned", "CanceledAndSuperseded*", "OperationSuperseded",
			"ServiceBusy", "ServerIsBusy", "EtagMismatch", "*BeingDeleted", "DeploymentActive*", "*UpdateInProgress", "*GatewayBusy", "PreconditionFailed",
		},
		// A bare 409 or "Conflict" is not listed. Most such errors are permanent, and this cause allows a rerun.
		phrases: []string{
			"another operation", "operation is in progress", "operation in progress", "operation currently in progress", "there's an in progress",
			"there's an in-progress", "concurrent request", "parallel operations", "concurrent operation", "conflicting operation",
			"is currently being deleted", "is not in a terminal state", "provisioning state is not terminal", "is busy", "conflicting concurrent",
			"provisioning in transition", "because it is being terminated", "the object has been modified",
		},
		conflicts: []string{"try again later", "retry later", "in progress", "is being updated", "pre-condition is not met", "still being provisioned", "exclusive lock"},
		variants: []variant{{
			signs: []string{"BeingDeleted", "deprovisioning state", "in Deleting state", "state 'Deleting'", "marked for deletion", "being terminated"},
			lasts: true,
			trap:  "Something is deleting this object or its parent. Waiting will not bring it back.",
			fix:   "Find out who started the delete, and whether it was intended. After it ends, make a new plan and read what it creates.",
		}, {
			signs: []string{"in Failed state", "in a failed state", "state 'Failed'"}, lasts: true,
			trap: "An object that this one depends on is in the Failed state. It will not recover by waiting.",
			fix:  "Repair the Failed object that the error names, usually by applying it again. Then make a new plan.",
		}, {
			signs: []string{"install/upgrade/rollback"}, lasts: true,
			trap: "An interrupted install or upgrade leaves a Helm release pending for ever.",
			fix:  "Check that no other job is using the release, and look at `helm history`. Roll the release back, or uninstall it if it was never installed.",
		}, {
			signs: slices.Clone(objectIsBusy),
			trap:  "This error is temporary. On a create, the other operation may be the provider's own first request, sent twice after a lost reply. The object then exists.",
		}},
	}}
}

func quotaCause() entry {
	return entry{
		cause: model.CauseQuota,
		Info: Info{
			Title:   "A quota or the region's capacity was reached",
			Trap:    "A rerun meets the same limit. Whatever this run did create now counts against it.",
			Fix:     "Ask for more quota, or choose another size, zone or region.",
			Runbook: "refused",
		},
		fixSubject: "Ask for more quota for %s, or choose another size, zone or region.",
		subjects: []string{
			`exceeding approved (.{1,80}?) quota`, `Current Limit \(([^)]{1,60})\)`, `(?:Capacity Restrictions:|VM size(?: of)?|SKU) '?([A-Z]\w+_\w+)`,
			`Cannot create more than \d+ (.{1,60}?) for`,
		},
		codes: []string{
			"*Quota*", "SkuNotAvailable", "*AllocationFailed", "Overconstrained*", "*LimitReached", "*CountLimitExceeded",
			"RoleAssignmentLimitExceeded", "RoleDefinitionLimitExceeded", "MaxStorageAccountsCountPerSubscriptionExceeded",
			"*InsufficientCapacity*", "AKSCapacity*", "MaxNumberOf*Exceeded", "RegionDoesNotAllowProvisioning", "*IsOfferRestricted",
			"ProvisioningDisabled", "TooManyStorageAccounts", "CanNotCreateMultipleFreeAccounts", "ProvisionNotSupportedForRegion",
			"*SizeNotAvailable", "*CapacityHeavyUsage", "*CapacityNotAvailable", "*CapacityUnavailable", "InsufficientResourcesAvailable", "NotAvailableForSubscription",
			"*AllocationFailure", "MaxNumberOf*", "*SubscriptionLimit*", "SubnetIsFull",
		},
		phrases: []string{
			"exceeding approved", "quota limit", "additional quota", "quota exceeded", "exceeds quota", "exceed the quota", "quota of", "exceeded quota",
			"insufficient regional vcpu", "insufficient quota", "sufficient capacity", "experiencing high demand", "Capacity Restrictions",
			"reached the maximum number", "allowed in a subscription is", "instances to satisfy this request", "servers to satisfy this request",
			"not available in your subscription", "not allowed in your subscription", "zones are restricted", "restricted in this region", "is restricted from",
			"not accepting creation of new", "not accepting new customers", "capacity constraint", "capacity issue", "out of capacity", "enough capacity", "enough quota",
			"quota has been reached", "quota is exceeded", "increase your quota", "quota increase", "resource is not available in the location", "only one account is allowed",
			"reached the limit", "cores left", "Free tier has already been applied", "limit has been reached",
		},
		vague: []string{"*LimitExceeded", "*Capacity*"},
		variants: []variant{{
			signs: []string{"SkuNotAvailable", "SizeNotAvailable", "not available in your subscription", "not allowed in your subscription"},
			trap:  "Azure does not offer this size to the subscription here at present. More quota will not help.",
			fix:   "Choose another size, zone or region. `az vm list-skus --location {location} --output table` lists the sizes that you can use.",
		}, {
			signs: []string{"AllocationFail", "Overconstrained", "high demand", "CapacityHeavyUsage", "InsufficientCapacity", "to satisfy this request"},
			trap:  "Azure has no free capacity for this here at present. More quota will not help.",
			fix:   "Choose another size, zone or region, or try again later.",
		}, {
			signs: []string{"ProvisionNotSupportedForRegion", "OfferRestricted", "RegionDoesNotAllowProvisioning", "restricted in this region"},
			trap:  "Azure does not let this subscription create this service in this region.",
			fix:   "Choose another region, or open a support request for access to this one.",
		}, {
			signs: []string{"SubnetIsFull"},
			fix:   "The subnet has no free address. Use a larger subnet, or remove what no longer needs an address in this one.",
		}, {
			signs: []string{"Cores quota", "vcpu quota left"},
			fix:   "Ask for more {quota} quota, or choose a smaller size or another region. `az vm list-usage --location {location} --output table` shows the limits.",
		}},
	}
}

// operationCauses say that an operation did not reach its end.
func operationCauses() []entry {
	return []entry{{
		cause: model.CauseTimeout,
		Info: Info{
			Title:   "The provider stopped waiting",
			Trap:    "The provider gave up, but Azure did not. The operation may still finish, and a rerun would overlap it.",
			Fix:     "Let Azure finish. Then raise the limit in the resource's timeouts block.",
			Runbook: "wait",
		},
		phrases: []string{
			"context deadline exceeded", "timeout while waiting for", "polling duration exceeded", "code = DeadlineExceeded", "timed out waiting",
			"would exceed context deadline", "Waiting for rollout to finish",
		},
		variants: []variant{{
			types: []string{"helm_", "kubernetes_"},
			trap:  "The objects are probably in the cluster, but did not become ready in time. A longer timeout rarely helps.",
			fix:   "Find out why the pods are not ready, with `kubectl get pods` and `kubectl get events` in their namespace.",
		}},
	}, {
		cause: model.CauseInterrupted,
		Info: Info{
			Title:        "The run was cancelled or killed",
			Trap:         "Stopping Terraform does not stop Azure. After a kill, the state may lack even the operations that completed, and the lock stays held.",
			Fix:          "Let Azure finish what was in flight. If the job ran out of time, raise its limit.",
			Runbook:      "wait",
			ClearsItself: true,
		},
		says:    []string{"execution halted", "Interrupt received", "Request cancelled", "Apply cancelled"},
		phrases: []string{"context canceled", "context cancelled", "operation canceled", "operation was canceled"},
	}, {
		cause: model.CauseProvisioningFailed,
		Info: Info{
			Title:   "Azure accepted the request, and the operation failed",
			Trap:    `The object usually stays in Azure as Failed. A rerun then fails with "already exists" or sees no change, and an import adopts a broken object.`,
			Fix:     "Fix what Azure's message reports." + DeleteIfFailed,
			Runbook: "failed-object",
		},
		says: []string{"failed pre-install", "failed post-install", "upgrade hooks failed", "has a failed status"},
		codes: []string{
			"VMExtension*", "OSProvisioning*", "VMStartTimedOut", "VMAgentStatusCommunicationError", "*ProvisioningFailed",
			"*ProvisioningError", "ContainerAppOperationError", "CreateVMSSAgentPoolFailed", "DeploymentScript*",
		},
		phrases: []string{
			"terminal provisioning state 'Failed'", "The async operation failed", "unexpected state 'Failed'", "terminated with status 'Failed'",
			"failed to reach RUNNING", "is not able to transition from",
		},
		vague: []string{"DeploymentFailed", "ResourceDeploymentFailure", "ResourceOperationFailure"},
		variants: []variant{{
			signs: []string{"will continuously retry", "will continue to retry"},
			trap:  "Azure is still retrying this operation, and it often succeeds. Do not remove the object or rerun now.",
			fix:   "Wait, and check `az aks show --resource-group {group} --name {cluster} --query provisioningState`. If a create reaches Succeeded, import the cluster.",
		}, {
			signs: []string{"OSProvisioningTimedOut", "VMStartTimedOut"},
			trap:  "The VM exists, and may still finish starting. It is not in the state.",
			fix:   "Check `az vm get-instance-view --resource-group {group} --name {vm}`. Import the VM if it is healthy. If it stays Failed, check its image, then delete it and rerun.",
		}, {
			types: []string{"helm_", "kubernetes_"},
			trap:  "The release or object stays in the cluster, in a failed state.",
			fix:   "Find the failed hook or pod with `kubectl get jobs,pods` in its namespace, and read its output with `kubectl logs`.",
		}, {
			signs: []string{"VMExtension", "processing extension"},
			fix:   "Read the script's output in the job's log or on the VM, and fix the script." + DeleteIfFailed,
		}, {
			signs: []string{"InternalServerError", "InternalExecutionError", "InternalOperationError"},
			fix:   "The fault was inside Azure, so there may be nothing to change." + DeleteIfFailed,
		}},
	}, {
		cause: model.CauseServiceFault,
		Info: Info{
			Title:   "Azure itself failed",
			Trap:    "No value or role is wrong. After a server error, Azure may still have carried out the request.",
			Fix:     "Check Azure Service Health for the region, and try again later. If the error keeps coming, open a support request with the IDs in its message.",
			Runbook: "missing-evidence",
		},
		codes: []string{"AKV10046", "RegistryErrorResponse"},
		phrases: []string{
			"are blocked currently", "AKV10046", "temporarily unavailable", "temporarily disabled", "temporarily blocked", "under maintenance",
			"`result.Status` was nil", "unmarshaling response", "unmarshalling JSON", "looking for beginning of value", "unexpected end of JSON",
			"could not determine unmarshaller", "Unable to resolve the key used for signature", "error occurred unmarshal",
		},
		unanswered: []string{"was nil", "was empty", "internal-error"},
		vague: []string{
			"Internal*", "*InternalError", "*InternalServerError", "ServiceUnavailable", "BadGateway", "GatewayTimeout", "ServerTimeout", "RequestTimeout",
			"FailedIdentityOperation", "UnexpectedError", "ServiceError", "ResourceReadFailed", "GatewayError",
		},
		statuses: []int{408, 499, 500, 501, 502, 503, 504},
		variants: []variant{{
			signs: []string{"are blocked currently", "temporarily disabled", "temporarily blocked", "under maintenance"},
			trap:  "Azure has suspended changes to this service. No value or role is wrong.",
			fix:   "Wait until Azure Service Health shows that changes are allowed again.",
		}},
	}}
}

func unknownCause() entry {
	return entry{
		cause: model.CauseUnknown,
		Info: Info{
			Title:   "tftriage does not recognise this error",
			Trap:    "An error does not prove that nothing was written. Azure may have done the work.",
			Fix:     "Read the error, and remove its cause.",
			Runbook: "missing-evidence",
		},
	}
}
