package cause

import "tftriage/internal/model"

// terraformCauses are Terraform's own errors. They come first because they quote
// another error: a state that was not saved for a timeout is not a timeout.
func terraformCauses() []entry {
	return []entry{{
		cause: model.CauseProvisionerFailed,
		Info: Info{
			Title:   "A provisioner failed",
			Trap:    "After a create, the object exists and Terraform has marked it tainted. A rerun destroys it, creates it again and runs its provisioners again.",
			Fix:     "Read the provisioner's output in the job's log, and fix the script. To keep the object, finish the script's work by hand and untaint it.",
			Runbook: "created-not-recorded",
		},
		titles: []string{"local-exec provisioner", "remote-exec provisioner", "file provisioner", "Error running command"},
		variants: []variant{{
			signs: []string{"timeout - last error", "SSH authentication failed", "interrupted - last error"},
			fix:   "The provisioner could not connect to the machine. Check its connection block, and that the network security group lets the runner in.",
		}},
	}, {
		cause: model.CauseStateNotSaved,
		Info: Info{
			Title:   "The state could not be saved",
			Trap:    "The stored state lacks what this run changed in Azure. The only good copy is errored.tfstate on the runner, and the next job may delete it.",
			Fix:     "Copy errored.tfstate off the runner and restore write access to the backend. Back up the stored state, get a second review, then push the file.",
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
			Trap:    "The lock never expires, and does not show whether its job is still running. If you unlock during an apply, two jobs write the same state.",
			Fix:     "Find the job that holds the state lock. Release the lock only after that job has stopped.",
			Runbook: "stale-lock",
		},
		fixSubject: "Find the job that holds state lock %s. Release the lock only after that job has stopped.",
		subjects:   []string{`Lock Info:\s*ID:\s*([\w-]+)`},
		says: []string{
			"Error acquiring the state lock", "Error locking state", "Error releasing the state lock",
			"failed to lock azure state", "state blob is already locked",
		},
		variants: []variant{{
			signs: []string{"Error releasing the state lock"},
			trap:  "Terraform had finished, but could not release its own lock. The lock may still be held, and it never expires.",
			fix:   "Check that this run's state was saved. If the lock is still held, release it.",
		}, {
			signs: []string{`"terraformlockid" was empty`, "terraformlockid was empty"},
			trap:  "The state blob has a lease but no lock record. Nothing shows who holds it, and force-unlock will fail.",
			fix:   "Confirm that no job is using this state. Then break the lease on the state blob.",
		}},
	}, {
		cause: model.CauseStalePlan,
		Info: Info{
			Title:   "The saved plan is stale",
			Trap:    "This attempt wrote nothing, but the state changed after the plan was made. Often an earlier attempt changed it, and that attempt's error is the real one.",
			Fix:     "Find out what changed the state. Then make a new plan and have it reviewed.",
			Runbook: "rerun",
		},
		says: []string{"Saved plan is stale", "Saved plan does not match the given state"},
	}, {
		cause: model.CauseInconsistentResult,
		Info: Info{
			Title:   "Terraform rejected the provider's result",
			Trap:    `"Now absent" only means that one read failed just after a successful write. The object usually exists, either outside the state or tainted.`,
			Fix:     "Check in Azure that the object exists and is healthy. Look for a provider release that fixes the error.",
			Runbook: "created-not-recorded",
		},
		says: []string{
			"Provider produced inconsistent", "Provider returned invalid result object", "Provider produced invalid",
			"Provider produced null object", "produced an unexpected new value",
		},
		variants: []variant{{
			signs: []string{"inconsistent final plan"},
			trap:  "Terraform sent nothing for this resource, because a value that it learned during the apply differs from the plan.",
			fix:   "Make a new plan, which will know the value. If the error comes back, look for a provider release that fixes it.",
		}},
	}, {
		cause: model.CauseProviderCrash,
		Info: Info{
			Title:   "The provider crashed",
			Trap:    "Every operation in progress lost its reply, not only the one that caused the crash. Azure carries on with the requests that it had accepted.",
			Fix:     "Read the stack trace, and pin a provider version without the bug. If there is no stack trace, give the runner more memory.",
			Runbook: "created-not-recorded",
		},
		says: []string{
			"Plugin did not respond", "plugin crashed", "The plugin encountered an error", "transport is closing",
			"rpc error: code = Unavailable", "plugin exited", "connection is shut down", "panic:", "TERRAFORM CRASH", "OPENTOFU CRASH",
		},
	}}
}

// configCause comes last: its loose phrases count only where nothing else fits.
func configCause() entry {
	return entry{
		cause: model.CauseInvalidConfig,
		Info: Info{
			Title:   "Terraform or the provider rejected the configuration",
			Trap:    "A rerun fails in the same way. Anything that completed before this error stays in place.",
			Fix:     "Correct the configuration at the place that the error names, then make a new plan.",
			Runbook: "before-azure-call",
		},
		titles: []string{
			"Reference to ", "Unsupported argument", "Unsupported attribute", "Unsupported block", "Unsupported Terraform Core", "Unsupported OpenTofu Core",
			"Missing required ", "Missing resource instance key", "Missing map element", "Insufficient features blocks", "Too many function",
			"Not enough function", "Call to unknown function", "Error in function call", "Duplicate ", "Cycle:", "Self-referential",
			"Invalid index", "Invalid value for", "Invalid count", "Invalid for_each", "Invalid function", "Invalid reference", "Invalid template",
			"Invalid resource type", "Invalid data source", "Invalid combination", "Invalid provider configuration", "Invalid configuration",
			"Invalid expression", "Invalid operand", "Invalid dynamic", "Invalid Attribute", "Invalid or unknown key", "Invalid body",
			"Incorrect attribute value", "Inconsistent conditional", "Inconsistent dependency lock", "Attempt to get attribute", "Attempt to index",
			"Iteration over null", "Conflicting configuration arguments", "Value for unconfigurable", "No value for required variable",
			"Resource precondition", "Resource postcondition", "Module output value precondition", "Output refers to sensitive",
			"Instance cannot be destroyed", "Provider configuration not present", "Module not installed", "Required plugins are not installed",
			"Backend initialization required", "Failed to write plan file", "Failed to read variables file", "No configuration files",
			"Failed to construct REST client", "API did not recognize GroupVersionKind", "`subscription_id` is a required",
		},
		unanswered: []string{
			"parsing Resource ID", "ID was missing the", "parsing segment", "number of segments didn't match", "embedded schema validation failed",
			"can only ", "may only ", "cannot be set", "cannot be specified", "cannot be used", "cannot be empty",
			"is required", "are required", "not supported", "isn't supported", "aren't supported", "is only valid", "only available",
			"to be one of", "conflicts with", "no configuration has been provided", "blocks are allowed", "blocks are required", "supported Azure Locations",
			"should be set", "should not be", "should be specified", "not allowed", "no longer supported", "no longer permitted", "does not support", "doesn't support",
			"only support", "requires ", "at most ", "at least ", "cannot set", "can not be", "cannot be enabled", "cannot be changed", "cannot be configured",
			"not valid", "is invalid", "not available", "has to be", "is not expected here", "must ", "a maximum of",
		},
		variants: []variant{{
			signs: []string{"parsing Resource ID", "ID was missing the", "parsing segment"},
			trap:  "The provider could not read an ID. The portal and az often spell an ID in a different letter case from the provider.",
			fix:   "Spell the ID as the error's example does, letter case included.",
		}, {
			signs: []string{"Failed to write plan file"},
			trap:  "Terraform could not save the plan to disk. It applied nothing, and the state is unchanged.",
			fix:   "Check that the folder given to -out exists, is writable and has space. Then plan again.",
		}, {
			signs: []string{"Instance cannot be destroyed"},
			trap:  "prevent_destroy stopped the plan. If you remove it, the apply destroys the object.",
			fix:   "Find the change that forces the replacement or the delete, and undo that change unless you intend it.",
		}, {
			signs: []string{"`subscription_id` is a required"},
			fix:   "Set subscription_id in the azurerm provider block, or ARM_SUBSCRIPTION_ID in the job.",
		}, {
			signs: []string{"Kubernetes cluster unreachable", "Failed to construct REST client"},
			trap:  "The helm or kubernetes provider has no cluster to talk to. That happens when its settings come from a cluster that the same plan creates or replaces.",
			fix:   "Check the host and credentials in the provider block. If they come from this stack's cluster, apply the cluster first with -target.",
		}, {
			signs: []string{"Inconsistent dependency lock", "Module not installed", "Required plugins are not installed", "Backend initialization required"},
			fix:   "Run `terraform init` in this job, with the same lock file that the plan used.",
		}},
	}
}
