package cause

import "tftriage/internal/model"

// nameCauses say that another object holds the name.
func nameCauses() []entry {
	return []entry{{
		cause: model.CauseSoftDeleted,
		Info: Info{
			Title:   "A soft-deleted object holds the name",
			Trap:    "The object does not show in a normal listing, but it can be recovered. Purging it frees the name and destroys its contents for good.",
			Fix:     "Recover the deleted object and import it, or choose another name.",
			Runbook: "soft-deletion",
		},
		says: []string{"soft-deleted Key Vault exists"},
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
			Trap:    "The name must be unique across Azure, and its holder may be in another tenant. That object is probably not yours.",
			Fix:     "Choose another name.",
			Runbook: "refused",
		},
		says: []string{"failed the availability check", "please specify a different name", "please import the resource via terraform import"},
		codes: []string{
			"StorageAccountAlreadyTaken", "StorageAccountAlreadyExists", "StorageAccountInAnotherResourceGroup", "VaultAlreadyExists",
			"AlreadyInUse", "NameAlreadyExists", "ServerNameAlreadyExists", "ServiceAlreadyExists", "DnsRecordInUse", "DnsRecordIsReserved",
			"CustomDomainInUse", "*NameInUse", "*NameAlreadyInUse", "*NameNotAvailable", "*NameUnavailable", "*AlreadyTaken",
			"NamespaceUnavailable", "DomainNameLabelReserved", "ServerAlreadyExists", "DnsNameLabelAlreadyTaken",
		},
		phrases: []string{
			"is already taken", "globally unique", "`name` is not available", "already in use. Please use a different",
			"name is not available", "name is already in use", "name isn't available",
			"Website with given name", "name is already used", "is already used by another public IP", "name already in use",
			"name is unavailable", "name is already being used", "namespace is not available", "Reason: NameInUse", "is not unique",
			"conflicts with an already existing hostname", "use a different name", "choose a different name", "choose another name", "different DNS prefix",
		},
		variants: []variant{{
			signs: []string{"recently deleted", "purge"},
			fix:   "Look for a soft-deleted object of that name in your subscription. Recover it if it is this stack's. Otherwise choose another name.",
		}, {
			signs: []string{"StorageAccountInAnotherResourceGroup", "StorageAccountAlreadyExists"},
			trap:  "An account of that name exists in this subscription, probably in another resource group.",
			fix:   "Find its resource group with `az resource list --name {name}`. Correct resource_group_name if it is this stack's. Otherwise choose another name.",
		}},
	}, {
		cause: model.CauseAlreadyExists,
		Info: Info{
			Title:   "The object already exists, outside the state",
			Trap:    "The error does not say who created the object. If a policy or another stack owns it, importing it gives it two owners.",
			Fix:     "Find out who created the object. Import it if it is this stack's. Otherwise change the configuration.",
			Runbook: "import",
		},
		says:  []string{"to be managed via Terraform", "needs to be imported into the State", "Resource already exists", "cannot re-use a name", "cannot reuse a name"},
		codes: []string{"RoleAssignmentExists", "RoleDefinitionWithSameNameExists", "ResourceAlreadyExists", "ContainerAlreadyExists"},
		phrases: []string{
			"already exists", "references already exist", "Data sinks can't be reused", "Data sinks can’t be reused", "exists and cannot be imported",
		},
		vague:     []string{"*AlreadyExist*"},
		conflicts: []string{"is already linked"},
		variants: []variant{{
			signs: []string{"cannot re-use a name", "cannot reuse a name"},
			fix:   "Find the release with `helm list --all --all-namespaces`. Import it if it is this stack's, or uninstall it if an earlier run left it failed.",
		}},
	}}
}

func inUseCause() entry {
	return entry{
		cause: model.CauseInUse,
		Info: Info{
			Title:   "Something still depends on the object",
			Trap:    "Whatever uses the object may be live, and managed outside this state. Deleting that to get the apply through could cause an outage.",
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
		variants: []variant{{
			signs: []string{"NicReservedForAnotherVm"},
			trap:  "Azure reserves a network interface for three minutes after a VM's create fails or the VM is deleted.",
			fix:   "Wait three minutes, then make a new plan.",
		}},
	}
}

func notFoundCause() entry {
	return entry{
		cause: model.CauseNotFound,
		Info: Info{
			Title:   "Something that the request refers to was not found",
			Trap:    "The missing object may only be too new for Azure to show it everywhere.",
			Fix:     "Check that the object in the error exists in this subscription. Then add the missing dependency, or correct the reference.",
			Runbook: "refused",
		},
		says: []string{"Cannot import non-existent remote object", "could not download chart", "no images available"},
		codes: []string{
			"ResourceNotFound", "ResourceGroupNotFound", "ParentResourceNotFound", "PrincipalNotFound", "InvalidResourceReference",
			"SubscriptionNotFound", "RoleDefinitionDoesNotExist", "SoftDeletedVaultDoesNotExist", "PlatformImageNotFound",
		},
		phrases: []string{
			"was not found", "does not exist", "could not be found", "could not find", "cannot be found", "unable to locate", "' not found",
			"couldn't find resource", "MANIFEST_UNKNOWN",
		},
		unanswered: []string{"not found", "were found", "no results", "no matching", "no matches for kind"},
		vague:      []string{"*NotFound", "*DoesNotExist"},
		statuses:   []int{404},
		variants: []variant{{
			signs: []string{"PlatformImageNotFound", "no images available"},
			trap:  "The image has been retired or is not offered in this region. Waiting will not help.",
			fix:   "Choose an image that `az vm image list --all --location {location} --publisher {publisher}` shows.",
		}, {
			signs: []string{"PrincipalNotFound"},
			fix:   "Check that principal_id is an object ID, not a client ID. If the identity is new, set principal_type on the role assignment.",
		}, {
			signs: []string{"SubscriptionNotFound"},
			fix:   "Check the subscription ID, and that the run's identity has a role in it. `az account list` shows the subscriptions that an identity can see.",
		}, {
			signs: []string{"could not download chart"},
			fix:   "Check the chart's repository, name and version, and that the runner can reach the repository.",
		}},
	}
}

func invalidRequestCause() entry {
	return entry{
		cause: model.CauseInvalidRequest,
		Info: Info{
			Title:   "Azure rejected the values sent",
			Trap:    "A rerun sends the same values. After a failed update, the state can hold values that Azure refused, so compare with Azure and not with the state.",
			Fix:     "Correct the value that the error names, then make a new plan.",
			Runbook: "refused",
		},
		codes: []string{
			"MissingSubscriptionRegistration", "NoRegisteredProviderFound", "Netcfg*", "SecurityRuleConflict", "InvalidRequestContent",
			"InvalidResourceName", "*NameInvalid", "SubscriptionNotRegistered*", "InvalidSubscriptionRegistrationState", "DeploymentNameLengthLimitExceeded",
			"MissingRegistration*", "*FeatureDisabled", "*FeatureNotEnabled",
			"*Deprecated*", "*Retired*", "IPv4BasicSkuPublicIpCountLimitReached", "IPv6BasicSkuPublicIpCountLimitReached", "InaccessibleImage",
			"MarketplacePurchaseEligibilityFailed", "ResourcePurchaseValidationFailed", "VMMarketplaceInvalidInput", "ReadOnlyDisabledSubscription",
			"InvalidResourceType", "InvalidResourceNamespace", "InvalidApiVersionParameter", "LocationNotAvailableForResource*", "K8sVersionNotSupported",
		},
		phrases:    []string{"feature is not enabled", "is not registered for feature", "is not registered to use"},
		unanswered: []string{`" is invalid:`, "admission webhook"},
		vague: []string{
			"BadRequest", "*Invalid*", "*NotSupported*", "*Unsupported*", "*Validation*", "MissingRequiredParameter", "BadParameter", "BadArgument",
			"*ChangeNotAllowed", "*Mismatch", "*Overlap*", "*UserError*", "*Required", "Missing*", "Disallowed*", "*Cannot*", "*MustBe*",
		},
		statuses:  []int{400, 405, 406, 410, 413, 415, 422},
		conflicts: []string{"is allowed only", "not allowed", "not supported", "cannot be changed", "can only be", "is disabled", "retired", "deprecated", "no longer"},
		variants:  requestVariants(),
	}
}

func requestVariants() []variant {
	const ofSubscription = "No value in the configuration is wrong. The subscription has not been set up for this, so a rerun fails in the same way."
	return []variant{{
		signs: []string{"MissingSubscriptionRegistration", "is not registered to use", "MissingRegistration"},
		trap:  ofSubscription,
		fix:   "Register the resource provider in this subscription: `az provider register --namespace {namespace}`.",
	}, {
		signs: []string{"feature is not enabled", "not registered for feature", "FeatureDisabled", "FeatureNotEnabled", "FeatureNotRegistered", "is not enabled for this subscription"},
		trap:  ofSubscription + " Removing the setting would turn off what it protects or provides.",
		fix:   "Register the feature: `az feature register --namespace {namespace} --name {feature}`. Then run `az provider register --namespace {namespace}`.",
	}, {
		signs: []string{"SubscriptionNotRegistered", "InvalidSubscriptionRegistrationState"},
		trap:  ofSubscription,
		fix:   "Register the resource provider in this subscription: `az provider register --namespace {namespace}`.",
	}, {
		signs: []string{"BasicSkuPublicIpCountLimitReached"},
		trap:  "Azure has retired Basic public IP addresses. A quota request will not help.",
		fix:   `Set sku = "Standard" and allocation_method = "Static". A Standard address admits no traffic until a network security group allows it.`,
	}, {
		signs: []string{"MarketplacePurchaseEligibilityFailed", "ResourcePurchaseValidationFailed", "legal terms"},
		fix:   "Check that the offer can be bought in this subscription. Accept its terms with `az vm image terms accept --urn URN`, or an azurerm_marketplace_agreement.",
	}, {
		signs: []string{"VMMarketplaceInvalidInput"},
		fix:   "Add a plan block that matches the Marketplace image's publisher, product and name.",
	}, {
		signs: []string{"K8sVersionNotSupported", "AgentPoolK8sVersion"},
		fix:   "Set the Kubernetes version to one that `az aks get-versions --location {location}` lists.",
	}, {
		signs: []string{"InvalidElasticServerType"},
		trap:  "Azure has retired Single Server for MySQL and PostgreSQL. No value will make this resource type work.",
		fix:   "Use azurerm_mysql_flexible_server or azurerm_postgresql_flexible_server instead.",
	}, {
		signs: []string{"DeprecatedTlsVersion"},
		fix:   "Azure has retired TLS 1.0 and 1.1 here. Set an ssl_policy with TLS 1.2 or later, such as AppGwSslPolicy20220101.",
	}, {
		signs: []string{"WafConfigurationDeprecated"},
		fix:   "Azure has retired waf_configuration. Create an azurerm_web_application_firewall_policy, and set firewall_policy_id on the gateway.",
	}, {
		signs: []string{"deprecated", "retired", "retirement", "retiring", "no longer supported", "no longer available", "discontinued"},
		trap:  "Azure has retired something that this resource uses. Waiting or asking for quota will not help.",
		fix:   "Move to the supported SKU, version or resource type that replaces it. Azure's message usually names it.",
	}, {
		signs: []string{"ReadOnlyDisabledSubscription"},
		trap:  "The subscription is disabled, usually over billing. No value in the configuration is wrong.",
		fix:   "Ask the subscription's owner to enable it again.",
	}, {
		signs: []string{"InaccessibleImage"},
		fix:   "Check that the container image and its tag still exist, and that the resource has a credential for the registry.",
	}, {
		signs: []string{"NoRegisteredProviderFound", "LocationNotAvailableForResource", "InvalidApiVersionParameter"},
		fix:   "Choose a region and an API version from the list in the error. An outdated API version needs a newer provider.",
	}}
}
