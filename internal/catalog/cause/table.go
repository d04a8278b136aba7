package cause

import "tftriage/internal/model"

// The table. Where two entries match with signs of the same strength, the earlier wins.

// runCauses are Terraform's own errors. They come first because they quote
// another error: a state that was not saved for a timeout is not a timeout.
func runCauses() []entry {
	return []entry{{
		cause: model.CauseStateNotSaved,
		Info: Info{
			Title:   "The state could not be saved",
			Trap:    "Azure changed and the stored state is behind, so a rerun forks the state. The only good copy is errored.tfstate on the runner, which the next job may wipe.",
			Fix:     "Copy errored.tfstate off the runner, restore write access to the backend, and push the file after a verified backup and a second review.",
			Runbook: "errored-tfstate",
		},
		says: []string{
			"Failed to save state", "Failed to persist state", "Error saving state", "Failed to write state",
			"Failed to serialize state", "Failed to create local state file", "Error uploading state",
		},
	}, {
		cause: model.CauseStateLocked,
		Info: Info{
			Title:   "The state is locked",
			Trap:    "The lock never expires, and does not show whether its holder is dead. Unlocking under a live apply gives the state two writers; a dead apply may have left objects unrecorded.",
			Fix:     "Find the job that holds the state lock, and release the lock only once that job has ended.",
			Runbook: "stale-lock",
		},
		fixSubject: "Find the job that holds state lock %s, and release the lock only once that job has ended.",
		subjects:   []string{`Lock Info:\s*ID:\s*([\w-]+)`},
		says: []string{
			"Error acquiring the state lock", "Error locking state", "Error releasing the state lock",
			"failed to lock azure state", "state blob is already locked",
		},
		variants: []variant{{
			signs: []string{"Error releasing the state lock"},
			trap:  "Terraform had finished, and could not give its own lock back. The lease may still be held, and never expires.",
			fix:   "Check that this run's state was saved and whether the lock is still held, and release it if it is.",
		}, {
			signs: []string{`"terraformlockid" was empty`, "terraformlockid was empty"},
			trap:  "The blob is leased with no lock record, so force-unlock fails too, and nothing shows who holds it.",
			fix:   "Confirm that nothing runs against this state, then break the lease on its blob.",
		}},
	}, {
		cause: model.CauseStalePlan,
		Info: Info{
			Title:   "The saved plan is stale",
			Trap:    "This attempt wrote nothing, but something changed the state after the plan was made. That is often an earlier attempt, whose error is the real one.",
			Fix:     "Find out what changed the state, then make a new plan and have it reviewed.",
			Runbook: "rerun",
		},
		says: []string{"Saved plan is stale", "Saved plan does not match the given state"},
	}, {
		cause: model.CauseInconsistentResult,
		Info: Info{
			Title:   "Terraform rejected the provider's result",
			Trap:    `"Now absent" describes one read just after a successful write. The object usually exists, outside the state or tainted in it.`,
			Fix:     "Confirm that the object exists and is healthy, and look for a provider release that fixes the error.",
			Runbook: "created-not-recorded",
		},
		says: []string{
			"Provider produced inconsistent", "Provider returned invalid result object", "Provider produced invalid",
			"Provider produced null object", "produced an unexpected new value",
		},
		variants: []variant{{
			signs: []string{"inconsistent final plan"},
			trap:  "This write was never sent: a value that the run learned differs from the plan. What completed before it makes the saved plan stale.",
			fix:   "Make a new plan, which knows the value. If the error recurs, look for a provider release that fixes it.",
		}},
	}, {
		cause: model.CauseProviderCrash,
		Info: Info{
			Title:   "The provider crashed",
			Trap:    "Every operation in progress lost its reply, not only the one that caused the crash. Azure carries on with those that it had accepted.",
			Fix:     "Read the stack trace, then pin a provider version without the fault, or give the runner more memory if there is no trace.",
			Runbook: "created-not-recorded",
		},
		says: []string{
			"Plugin did not respond", "plugin crashed", "The plugin encountered an error", "transport is closing",
			"rpc error: code = Unavailable", "plugin exited", "connection is shut down", "panic:", "TERRAFORM CRASH", "OPENTOFU CRASH",
		},
	}}
}

// azureCauses are answers from Azure or from the sign-in service.
func azureCauses() []entry {
	return []entry{{
		cause: model.CausePolicyDenied,
		Info: Info{
			Title:   "Azure Policy refused the request",
			Trap:    "The 403 is not a missing role, and a rerun meets the same policy. In a replacement, the old object may be gone already.",
			Fix:     "Change the configuration to satisfy the policy, or ask the policy's owner for an exemption.",
			Runbook: "refused",
		},
		fixSubject: "Change the configuration to satisfy the policy %q, or ask the policy's owner for an exemption.",
		subjects: []string{
			`policyAssignment\\*":\s*\{[^{}]*?"name\\*":\s*\\*"([^"\\]+)`,
			`policyAssignment(?:Display)?Name\\*":\s*\\*"([^"\\]+)`, `policyAssignments/([\w.-]+)`,
		},
		codes:   []string{"RequestDisallowedByPolicy", "RequestDisallowedByAzure", "ForbiddenByGovernancePolicy", "PolicyViolation"},
		phrases: []string{"disallowed by policy", "because of policy violation"},
	}, {
		cause: model.CauseScopeLocked,
		Info: Info{
			Title:   "An Azure management lock refused the change",
			Trap:    "This is not the state lock: force-unlock does nothing for it. Someone set it to prevent exactly this change.",
			Fix:     "Ask the owner of the management lock to lift it for this change, or drop the change.",
			Runbook: "refused",
		},
		fixSubject: "Ask the owner of the management lock on %s to lift it for this change, or drop the change.",
		subjects:   []string{`are locked:\s*'([^']+)'`},
		codes:      []string{"ScopeLocked"},
		phrases:    []string{"following scope(s) are locked"},
	}, {
		cause: model.CauseAuthExpired,
		Info: Info{
			Title:        "The sign-in expired",
			Trap:         `Often only the polling lost its token. Azure then finishes the work, and a rerun meets "already exists".`,
			Fix:          "Sign in again, with a credential that lasts as long as the apply or can renew itself.",
			Runbook:      "created-not-recorded",
			ClearsItself: true,
		},
		codes: []string{
			"ExpiredAuthenticationToken", "TokenExpired", "AADSTS700024", "AADSTS70043", "AADSTS700082", "AADSTS70008",
			"AADSTS50173", "AADSTS50078", "AADSTS50133", "AADSTS500133", "AADSTS50132",
		},
		phrases: []string{
			"token is expired", "token has expired", "token expired", "access token expiry", "not within its valid time range",
			"Lifetime validation failed", "Signature not valid in the specified time frame",
		},
	}, {
		cause: model.CauseSoftDeleted,
		Info: Info{
			Title:   "A soft-deleted object holds the name",
			Trap:    "The object is invisible to a normal look-up, yet recoverable. A purge frees the name and destroys its contents for good.",
			Fix:     "Recover the deleted object and import it, or choose another name.",
			Runbook: "soft-deletion",
		},
		says: []string{"existing soft-deleted", "soft-deleted Key Vault exists"},
		codes: []string{
			"ObjectIsDeletedButRecoverable", "FlagMustBeSetForRestore", "ServiceAlreadyExistsInSoftDeletedState", "*SoftDeleted*",
		},
		phrases: []string{
			"deleted but recoverable", "exists in deleted state", "soft-deleted", "soft deleted", "in soft delete state",
			"in soft-delete state", "in a deleted state",
		},
	}, {
		cause: model.CauseNameTaken,
		Info: Info{
			Title:   "The name is taken elsewhere",
			Trap:    `The name is global, and its holder may be in another tenant. "Already exists" here is no reason to import.`,
			Fix:     "Choose another name.",
			Runbook: "refused",
		},
		says: []string{"failed the availability check"},
		codes: []string{
			"StorageAccountAlreadyTaken", "StorageAccountAlreadyExists", "StorageAccountInAnotherResourceGroup", "VaultAlreadyExists",
			"AlreadyInUse", "NameAlreadyExists", "ServerNameAlreadyExists", "ServiceAlreadyExists", "DnsRecordInUse", "DnsRecordIsReserved",
			"CustomDomainInUse", "*NameInUse", "*NameAlreadyInUse", "*NameNotAvailable", "*NameUnavailable", "*AlreadyTaken",
			"NamespaceUnavailable", "DomainNameLabelReserved", "ServerAlreadyExists",
		},
		phrases: []string{
			"is already taken", "globally unique", "`name` is not available", "already in use. Please use a different",
			"name is not available", "name is already in use", "name isn't available",
			"Website with given name", "name is already used", "is already used by another public IP", "name already in use",
			"name is unavailable", "name is already being used", "namespace is not available", "Reason: NameInUse", "is not unique",
			"conflicts with an already existing hostname",
		},
		variants: []variant{{
			signs: []string{"recently deleted", "purge"},
			fix:   "Look for a soft-deleted object of that name in your subscription, and recover it if it is this stack's. Otherwise choose another name.",
		}},
	}, {
		cause: model.CauseAlreadyExists,
		Info: Info{
			Title:   "The object already exists, outside the state",
			Trap:    "The error does not say who made the object. Importing one that a policy or another stack owns gives it two owners.",
			Fix:     "Find out who created the object. Import it if it is this stack's; otherwise change the configuration.",
			Runbook: "import",
		},
		says:      []string{"to be managed via Terraform", "needs to be imported into the State", "Resource already exists"},
		codes:     []string{"RoleAssignmentExists", "RoleDefinitionWithSameNameExists", "ResourceAlreadyExists", "ContainerAlreadyExists"},
		phrases:   []string{"already exists", "references already exist", "Data sinks can't be reused", "Data sinks can’t be reused"},
		vague:     []string{"*AlreadyExist*"},
		conflicts: []string{"is already linked"},
	}, {
		cause: model.CauseThrottled,
		Info: Info{
			Title:        "Azure limited the request rate",
			Trap:         "A throttled poll or read hides a write that went through, and an immediate rerun is throttled again.",
			Fix:          "Wait for the time that the error gives, and lower -parallelism if it recurs.",
			Runbook:      "rerun",
			ClearsItself: true,
		},
		codes: []string{"TooManyRequests", "*Throttl*", "RateLimitExceeded", "RateLimitReached", "RateLimiting", "ServerBusy", "429"},
		phrases: []string{
			"throttled", "too many requests were received", "too many requests have been received", "rate limit exceeded", "rate limited",
			"request rate is large", "requests exceeded the limit",
		},
		statuses: []int{429},
	}, {
		cause: model.CauseQuota,
		Info: Info{
			Title:   "A quota or the region's capacity was reached",
			Trap:    "A rerun meets the same limit. The instances that fitted are in use and count against it.",
			Fix:     "Ask for more quota, or choose another size, zone or region.",
			Runbook: "refused",
		},
		fixSubject: "Ask for more quota or capacity for %s, or choose another size, zone or region.",
		subjects: []string{
			`exceeding approved (.{1,80}?) quota`, `Current Limit \(([^)]{1,60})\)`, `(?:Capacity Restrictions:|VM size|SKU) '?([A-Z]\w+_\w+)`,
			`Cannot create more than \d+ (.{1,60}?) for`,
		},
		codes: []string{
			"*Quota*", "SkuNotAvailable", "*AllocationFailed", "Overconstrained*", "*LimitReached", "*CountLimitExceeded",
			"RoleAssignmentLimitExceeded", "RoleDefinitionLimitExceeded", "MaxStorageAccountsCountPerSubscriptionExceeded",
			"*InsufficientCapacity*", "AKSCapacity*", "MaxNumberOf*Exceeded", "RegionDoesNotAllowProvisioning", "LocationIsOfferRestricted",
			"ProvisioningDisabled", "TooManyStorageAccounts", "CanNotCreateMultipleFreeAccounts",
		},
		phrases: []string{
			"exceeding approved", "quota limit", "additional quota", "quota exceeded", "exceeds quota", "exceed the quota", "quota of",
			"insufficient regional vcpu", "insufficient quota", "sufficient capacity", "experiencing high demand", "Capacity Restrictions",
			"reached the maximum number", "allowed in a subscription is", "instances to satisfy this request", "servers to satisfy this request",
		},
		vague: []string{"*LimitExceeded"},
	}, {
		cause: model.CauseConflict,
		Info: Info{
			Title:        "Another operation was in the way",
			Trap:         "It passes by itself, but the saved plan is stale once anything else in the run has completed.",
			Fix:          "Let the other operation finish, then make a new plan.",
			Runbook:      "rerun",
			ClearsItself: true,
		},
		codes: []string{
			"*AnotherOperation*", "*OperationInProgress", "RetryableError", "ReferencedResourceNotProvisioned", "OperationPreempted",
			"ConflictingServerOperation", "ConflictingDatabaseOperation", "ConflictingConcurrentWriteNotAllowed", "Concurrent*", "ServiceLocked",
			"*ConcurrencyViolation", "*NotAllowedWhenUpdatingOrDeleting", "StorageAccountIsNotProvisioned",
			"ServiceBusy", "ServerIsBusy", "EtagMismatch", "ObjectIsBeingDeleted", "ResourceGroupBeingDeleted", "ContainerBeingDeleted", "DeploymentActive",
		},
		// A bare 409 or "Conflict" is no sign: most of them do not pass, and this cause lets a rerun through.
		phrases: []string{
			"another operation", "operation is in progress", "operation in progress", "operation currently in progress", "there's an in progress",
			"there's an in-progress", "concurrent request", "parallel operations", "concurrent operation", "conflicting operation",
			"is currently being deleted", "is not in a terminal state", "provisioning state is not terminal", "is busy", "conflicting concurrent",
			"provisioning in transition",
		},
		conflicts: []string{"try again later", "retry later", "in progress", "is being updated"},
	}, {
		cause: model.CauseInUse,
		Info: Info{
			Title:   "Something still depends on the object",
			Trap:    "What depends on it may be live, and outside this state. Deleting that to get the apply through is an outage.",
			Fix:     "Find what uses the object, and move or detach it first.",
			Runbook: "refused",
		},
		fixSubject: "Move or detach %s first, with its owner's consent.",
		subjects:   []string{`(?i)(?:in use by|used by|allocated to resource|attached to VM|referenced by|following resources:)[^/]{0,40}(/subscriptions/[^\s,'"]*[\w)])`},
		says:       []string{"still contains Resources"},
		codes: []string{
			"*InUse*", "PublicIPAddressCannotBeDeleted", "CannotDeleteResource", "NicReservedForAnotherVm", "RoleDefinitionHasAssignments",
			"ManagedEnvironmentHasContainerApps", "ExistingAssociationsPreventDelete", "*NotEmpty", "VnetAddressSpaceCannotChangeDueToPeerings",
		},
		phrases: []string{
			"is in use", "is being used", "in use by", "is attached to", "still allocated to", "before nested resources are deleted",
			"is referenced by", "has active replication links", "because it has web app", "existing resources within the vault",
			"still contains", "must be deleted before", "is still associated with", "is used by the following",
		},
		vague:     []string{"CannotDelete*", "*CannotBeDeleted*", "CannotRemove*", "*Has*References"},
		conflicts: []string{"cannot be deleted", "can not be deleted", "cannot delete", "is used by"},
	}, {
		cause: model.CauseForbidden,
		Info: Info{
			Title:   "The identity lacks a permission",
			Trap:    "A rerun meets the same refusal, and a new role can take ten minutes to work. First check that the run used the intended identity and subscription.",
			Fix:     "Give the run's identity the missing permission, or network access to the service.",
			Runbook: "refused",
		},
		fixSubject: "Give the run's identity a role that allows %s.",
		subjects: []string{
			`(?:permission to perform action(?:\(s\))?) '([^']+)' on the linked scope\(s\) '([^']+)'`,
			`perform action '([^']+)' over scope '([^']+)'`, `perform action '([^']+)'`,
			`does not have (\w+ \w+) permission on (key vault '[^';]+)`, `Action: '([^']+)'`,
		},
		codes: []string{
			"AuthorizationFailed", "LinkedAuthorizationFailed", "AuthorizationPermissionMismatch", "AuthorizationFailure", "ForbiddenBy*",
			"Authorization_RequestDenied", "AccessDenied", "DenyAssignmentAuthorizationFailed", "KeyBasedAuthenticationNotPermitted",
			"InsufficientPermissions", "InsufficientAccountPermissions",
		},
		phrases: []string{
			"does not have authorization", "does not have permission", "is not authorized", "insufficient privileges", "permission on key vault",
		},
		vague:    []string{"*Forbidden", "Unauthorized", "InvalidAuthentication*", "AuthenticationFailed", "*AuthenticationFailure", "AADSTS*"},
		statuses: []int{401, 403},
		variants: []variant{{
			signs: []string{"ForbiddenByFirewall", "ForbiddenByConnection", "Client address is not authorized", "Public network access is disabled"},
			trap:  "The service's firewall refused the runner's address, so no role will help.",
			fix:   "Run from a network that the service admits, or admit the runner's address.",
		}, {
			signs: []string{"KeyBasedAuthenticationNotPermitted"},
			fix:   "The account refuses its access keys: set storage_use_azuread in the provider, and give the run's identity a storage data role.",
		}},
	}}
}

// lateCauses have signs that other causes' errors hold too, so they come last.
func lateCauses() []entry {
	return []entry{{
		cause: model.CauseTimeout,
		Info: Info{
			Title:   "The provider stopped waiting",
			Trap:    "The deadline was the provider's, not Azure's: the operation may still land, and a rerun overlaps it.",
			Fix:     "Let Azure finish, then raise the limit in the resource's timeouts block.",
			Runbook: "wait",
		},
		phrases: []string{"context deadline exceeded", "timeout while waiting for", "polling duration exceeded", "code = DeadlineExceeded", "timed out waiting"},
	}, {
		cause: model.CauseInterrupted,
		Info: Info{
			Title:        "The run was cancelled or killed",
			Trap:         "Stopping Terraform does not stop Azure. After a kill, even completed operations may be missing from the state, and the lock stays held.",
			Fix:          "Let Azure finish what was in flight, and raise the job's time limit if that ended the run.",
			Runbook:      "wait",
			ClearsItself: true,
		},
		says:    []string{"execution halted", "Interrupt received", "Request cancelled", "Apply cancelled"},
		phrases: []string{"context canceled", "context cancelled", "operation canceled", "operation was canceled"},
	}, {
		cause: model.CauseProvisioningFailed,
		Info: Info{
			Title:   "Azure accepted the request, and the operation failed",
			Trap:    `The object usually stays in Azure as Failed. A rerun then meets "already exists" or sees no change, and an import adopts a broken object.`,
			Fix:     "Fix what Azure's message reports. Delete an object that this run left Failed and unrecorded before you rerun.",
			Runbook: "failed-object",
		},
		codes: []string{
			"VMExtension*", "OSProvisioning*", "VMStartTimedOut", "VMAgentStatusCommunicationError", "*ProvisioningFailed",
			"*ProvisioningError", "ContainerAppOperationError", "CreateVMSSAgentPoolFailed",
		},
		phrases: []string{"terminal provisioning state 'Failed'", "The async operation failed", "unexpected state 'Failed'", "terminated with status 'Failed'"},
		vague:   []string{"DeploymentFailed", "ResourceDeploymentFailure", "ResourceOperationFailure"},
	}, {
		cause: model.CauseNotFound,
		Info: Info{
			Title:   "Something that the request refers to was not found",
			Trap:    "It may only be too new to be visible. If the error came from a read after the create, the object exists and is tainted, and a rerun destroys it with its data.",
			Fix:     "Check that what the error names exists in this subscription, and add the missing dependency or correct the reference.",
			Runbook: "refused",
		},
		says: []string{"Cannot import non-existent remote object"},
		codes: []string{
			"ResourceNotFound", "ResourceGroupNotFound", "ParentResourceNotFound", "PrincipalNotFound", "InvalidResourceReference",
			"SubscriptionNotFound", "RoleDefinitionDoesNotExist", "SoftDeletedVaultDoesNotExist",
		},
		phrases:  []string{"was not found", "does not exist", "could not be found", "could not find", "cannot be found", "unable to locate", "' not found"},
		vague:    []string{"*NotFound", "*DoesNotExist"},
		statuses: []int{404},
	}, {
		cause: model.CauseInvalidRequest,
		Info: Info{
			Title:   "Azure rejected the values sent",
			Trap:    "A rerun sends the same values. After a failed update the state can hold values that Azure refused, so compare with Azure and not with the state.",
			Fix:     "Correct the value that the error names, and make a new plan.",
			Runbook: "refused",
		},
		codes: []string{
			"MissingSubscriptionRegistration", "NoRegisteredProviderFound", "Netcfg*", "SecurityRuleConflict", "InvalidRequestContent",
			"InvalidResourceName", "*NameInvalid",
		},
		phrases: []string{
			"parsing Resource ID", "ID was missing the", "embedded schema validation failed", "can only be set", "must be set when",
			"must be specified when", "parsing segment",
		},
		vague: []string{
			"BadRequest", "*Invalid*", "*NotSupported*", "*Unsupported*", "*Validation*",
			"LocationNotAvailableForResourceType", "MissingRequiredParameter", "BadParameter", "*ChangeNotAllowed",
		},
		statuses:  []int{400, 405, 413, 415, 422},
		conflicts: []string{"is allowed only", "is not allowed", "is not supported", "cannot be changed", "can only be"},
		variants: []variant{{
			signs: []string{"MissingSubscriptionRegistration", "is not registered to use namespace"},
			fix:   "Register the resource provider that the error names in this subscription.",
		}, {
			signs: []string{"parsing Resource ID", "ID was missing the", "parsing segment"},
			trap:  "The provider could not read the ID, and sent nothing. The portal and az often spell an ID in another case than the provider does.",
			fix:   "Spell the ID as the error's example does, letter case included.",
		}},
	}, {
		cause: model.CauseUnknown,
		Info: Info{
			Title:   "An error of no known kind",
			Trap:    "An error does not show that nothing was written. After a lost reply or a server error, Azure may have done the work.",
			Fix:     "Read the error, and remove its cause.",
			Runbook: "missing-evidence",
		},
	}}
}
