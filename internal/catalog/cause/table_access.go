package cause

import "tftriage/internal/model"

// accessCauses are the errors of reaching Azure, signing in, and being blocked by a policy or a lock.
func accessCauses() []entry {
	return []entry{{
		cause: model.CausePolicyDenied,
		Info: Info{
			Title:   "Azure Policy refused the request",
			Trap:    "No role will help, and a rerun meets the same policy. If this was a replacement, the old object may already be gone.",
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
		variants: []variant{{
			signs: []string{"authenticating through MFA", "aka.ms/MFAforAzure"},
			trap:  "Azure itself requires multi-factor authentication for writes by a user. No exemption lifts that.",
			fix:   "Sign in again with multi-factor authentication, or run as a service principal or a managed identity.",
		}, {
			signs: []string{"best available regions"},
			fix:   "Choose one of the regions that this subscription is allowed to use.",
		}},
	}, {
		cause: model.CauseScopeLocked,
		Info: Info{
			Title:   "An Azure management lock refused the change",
			Trap:    "This is not the state lock, so force-unlock will not help. Someone set this lock to prevent exactly this change.",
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
			Trap:         `Often the token ran out while Terraform was only waiting. Azure then finishes the work, and a rerun fails with "already exists".`,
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
	}, signInCause(), {
		cause: model.CauseNetwork,
		Info: Info{
			Title:   "No answer came from the service",
			Trap:    "A request can arrive even though its reply is lost. If this was a write, Azure may have carried it out.",
			Fix:     "Check the runner's connection to {host}, including any proxy or firewall. If the connection only dropped once, there is nothing to change.",
			Runbook: "missing-evidence",
		},
		unanswered: []string{
			"no such host", "server misbehaving", "failure in name resolution", "connection refused", "actively refused", "connection reset",
			"connection may have been reset", "HTTP response was nil", "forcibly closed", "broken pipe", "i/o timeout", "dial tcp", "read tcp", "write tcp",
			"TLS handshake", "x509:", "tls:", "proxyconnect", "network is unreachable", "no route to host", "http2:", "stream error:",
			": EOF", "unexpected EOF", "Client.Timeout exceeded", "closed network connection", "server closed idle connection",
		},
		variants: []variant{{
			signs: []string{"//localhost", "dial tcp 127.0.0.1:80:", "dial tcp [::1]:80:"},
			trap:  "The provider called localhost, which is its default when it has no cluster address. The network is not at fault.",
			fix:   "Check the host in the kubernetes or helm provider block. If it comes from this stack's cluster, apply the cluster first with -target.",
		}, {
			signs: []string{"no such host", "server misbehaving", "failure in name resolution"},
			trap:  "The runner could not resolve the service's name. Behind a private endpoint, the name resolves only through its private DNS zone.",
			fix:   "On the runner, check DNS with `nslookup {host}`. For a private endpoint, link its private DNS zone to the runner's network.",
		}, {
			signs: []string{"x509:"},
			trap:  "The runner did not trust the certificate that it was shown. A proxy that inspects TLS is the usual reason.",
			fix:   "Add the proxy's certificate authority to the runner, or exempt {host} from the proxy.",
		}},
	}}
}

func signInCause() entry {
	return entry{
		cause: model.CauseSignInFailed,
		Info: Info{
			Title:   "The provider could not sign in",
			Trap:    "The provider got no token, so granting a role will not help. A rerun fails in the same way.",
			Fix:     "Check the job's ARM_CLIENT_ID, ARM_TENANT_ID and credential, or sign in with `az login`.",
			Runbook: "before-azure-call",
		},
		codes: []string{"AADSTS*", "InvalidAuthenticationTokenTenant"},
		phrases: []string{
			"az login", "Azure CLI version", "launching Azure CLI", "from the Azure CLI", "running Azure CLI", "from Azure CLI", "AzureCli Authorizer",
			"could not acquire access token", "unable to build authorizer", "no Authorizer could be configured", "clientCredentialsToken",
			"githubAssertion", "ACTIONS_ID_TOKEN_REQUEST", "adoPipelineAssertion", "ManagedIdentityAuthorizer", "/metadata/identity/oauth2",
			"DefaultAzureCredential", "ChainedTokenCredential", "Credential authentication failed", "failed to acquire a token", "Failed to refresh the Token",
			"No supported authentication methods", "Azure CLI is only supported as a User", "cannot configure default credentials", "default auth:",
			"authentication is not configured for provider", "server has asked for the client to provide credentials", "getting credentials: exec",
		},
		titles: []string{"Unauthorized"},
		variants: []variant{{
			signs: []string{"AADSTS700213", "AADSTS70021:", "AADSTS700211", "AADSTS700212", "AADSTS70025", "AADSTS7002138", "No matching federated identity"},
			fix:   "Give the identity a federated credential that matches the job's issuer, audience and subject ({subject}). List them with `az ad app federated-credential list --id {app}`.",
		}, {
			signs: []string{"AADSTS7000222"},
			fix:   "The client secret has expired. Add a new one with `az ad app credential reset --id {app} --append`, and put it in ARM_CLIENT_SECRET.",
		}, {
			signs: []string{"AADSTS7000215", "AADSTS7000216", "AADSTS7000218"},
			fix:   "The client secret is wrong or missing. ARM_CLIENT_SECRET must hold the secret's value, not its ID.",
		}, {
			signs: []string{"AADSTS700027"},
			fix:   "The application does not have this certificate, or it has expired. Check with `az ad app credential list --id {app} --cert`.",
		}, {
			signs: []string{"AADSTS700016", "AADSTS7000229"},
			fix:   "The application was not found in this tenant. ARM_CLIENT_ID must be its client ID, not its object ID, and ARM_TENANT_ID must be its tenant.",
		}, {
			signs: []string{"AADSTS90002", "AADSTS90038", "InvalidAuthenticationTokenTenant"},
			fix:   "The tenant is wrong. Set ARM_TENANT_ID to the tenant that owns the subscription.",
		}, {
			signs: []string{"AADSTS7000112", "AADSTS50057"},
			fix:   "The application or the account is disabled. Ask an Entra ID administrator why, and to enable it.",
		}, {
			signs: []string{"AADSTS50076", "AADSTS50079", "AADSTS50158", "AADSTS5300"},
			fix:   "Conditional Access or multi-factor authentication blocked the sign-in. Sign in again with `az login`, or ask which policy applies to this identity.",
		}, {
			signs: []string{"ACTIONS_ID_TOKEN_REQUEST", "githubAssertion"},
			fix:   "The job could not get an OIDC token from GitHub. Give the job `permissions: id-token: write`.",
		}, {
			signs: []string{"kubelogin"},
			fix:   "Install kubelogin on the runner, and check the exec block of the kubernetes or helm provider.",
		}, {
			signs: []string{"default auth:", "cannot configure default credentials", "authentication is not configured"},
			fix:   "Check the databricks provider's host and credentials. If the host comes from this stack's workspace, make its resources and data sources depend on the workspace.",
		}, {
			signs: []string{`exec: "az"`, "Azure CLI version"},
			fix:   "The provider found no credential and fell back to the Azure CLI, which is not installed. Set ARM_CLIENT_ID with ARM_USE_OIDC or a secret, or install az and run `az login`.",
		}, {
			signs: []string{"az login", "only supported as a User"},
			fix:   "The provider found no credential and fell back to the Azure CLI. Run `az login`. In a pipeline, set ARM_CLIENT_ID with ARM_USE_OIDC or a secret.",
		}, {
			signs: []string{"Identity not found", "ManagedIdentity", "/metadata/identity/oauth2"},
			fix:   "The runner has no matching managed identity. Assign one and set ARM_CLIENT_ID to its client ID, or give the provider another credential.",
		}, {
			types: []string{"kubernetes_", "helm_"},
			fix:   "The cluster did not accept the provider's credentials. Check the provider block. A cluster with local accounts disabled needs kubelogin.",
		}},
	}
}

func forbiddenCause() entry {
	return entry{
		cause: model.CauseForbidden,
		Info: Info{
			Title:   "The identity lacks a permission",
			Trap:    "First check that the run used the intended identity and subscription. A new role can take ten minutes to work.",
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
			"necessary permissions to register", "is forbidden: User", "PERMISSION_DENIED", "only accessible by admins", "User not authorized",
			"Unauthorized network access", "Unauthorized access to", "lacks the required", "does not have required permission", "does not have the required permission",
		},
		vague:    []string{"*Forbidden", "Unauthorized", "InvalidAuthentication*", "AuthenticationFailed", "*AuthenticationFailure", "*AccessDenied", "*NotAuthorized"},
		statuses: []int{401, 403},
		variants: []variant{{
			signs: []string{
				"ForbiddenByFirewall", "ForbiddenByConnection", "Client address is not authorized", "Public network access is disabled", "Unauthorized network access",
			},
			trap: "The service's firewall refused the runner's address, so no role will help.",
			fix:  "Run from a network that the service allows, or add the runner's address to its firewall.",
		}, {
			signs: []string{"AuthorizationFailure"},
			trap:  "Azure Storage usually gives this code when its firewall refuses the caller. A missing role gives AuthorizationPermissionMismatch.",
			fix:   "Run from a network that the storage account allows, or add the runner's address to its firewall.",
		}, {
			signs: []string{"AuthorizationPermissionMismatch"},
			fix:   "Give the run's identity a storage data role, such as Storage Blob Data Contributor. Owner and Contributor give no access to the data.",
		}, {
			signs: []string{"KeyBasedAuthenticationNotPermitted"},
			fix:   "The account refuses its access keys. Set storage_use_azuread in the provider, and give the run's identity a storage data role.",
		}, {
			signs: []string{"Authorization_RequestDenied"},
			fix:   "Give the run's identity the Microsoft Graph permission or Entra ID role that the resource's documentation lists. Azure roles do not apply here.",
		}, {
			signs: []string{"necessary permissions to register"},
			fix:   `Set resource_provider_registrations = "none" in the provider block, and have a subscription owner register the resource providers that you use.`,
		}, {
			signs: []string{"because of the deny assignment"},
			fix:   "A deny assignment blocks this action, and no role overrides it. Make the change through the service or deployment stack that owns the object.",
		}, {
			types: []string{"kubernetes_", "helm_", "databricks_"},
			fix:   "Give the provider's identity the missing permission inside the cluster or the workspace.",
		}},
	}
}
