package cause

import (
	"slices"
	"strings"
	"testing"

	"tftriage/internal/model"
)

func TestFromAzure(t *testing.T) {
	tests := []struct {
		code, message string
		want          model.Cause
	}{
		{"RequestDisallowedByPolicy", "", model.CausePolicyDenied},
		{"authorizationfailed", "", model.CauseForbidden},
		{"OperationNotAllowed", "it results in exceeding approved standardDSv5Family Cores quota", model.CauseQuota},
		{"OperationNotAllowed", "Disk d is attached to VM v", model.CauseInUse},
		{"OperationNotAllowed", "Another operation is in progress", model.CauseConflict},
		{"Conflict", "Secret s is currently in a deleted but recoverable state", model.CauseSoftDeleted},
		{"Conflict", "Website with given name shop already exists.", model.CauseNameTaken},
		{"Conflict", "", model.CauseUnknown},
		{"VaultAlreadyExists", "or was recently deleted but not purged", model.CauseNameTaken},
		{"DnsRecordInUse", "", model.CauseNameTaken},
		{"InUseSubnetCannotBeDeleted", "", model.CauseInUse},
		{"VMExtensionProvisioningError", "stderr: the client is not authorized; context deadline exceeded", model.CauseProvisioningFailed},
		{"SubscriptionRequestsThrottled", "", model.CauseThrottled},
		{"InvalidResourceReference", "", model.CauseNotFound},
		{"InvalidParameter", "", model.CauseInvalidRequest},
		{"InternalServerError", "An error occurred.", model.CauseServiceFault},
		{"SoftDeletedVaultDoesNotExist", "A soft deleted vault with the given name does not exist.", model.CauseNotFound},
		{"InvalidRequestContent", "Could not find member 'x' on object of type 'y'.", model.CauseInvalidRequest},
		{"BadRequest", "The rate limit of a rule must be positive.", model.CauseInvalidRequest},
		{"BadArgument", "Leaf domain shop is already in use. Please use a different resource name.", model.CauseNameTaken},
		{"Request_BadRequest", "One or more added object references already exist", model.CauseAlreadyExists},
		{"RoleDefinitionHasAssignments", "", model.CauseInUse},
		{"DataFactoryNameInUse", "", model.CauseNameTaken},
		{"BadRequest", "The specified service namespace is not available.", model.CauseNameTaken},
		{"StorageAccountNameInvalid", "A name is globally unique and in lower case.", model.CauseInvalidRequest},
		{"Conflict", "The maximum number of Free ServerFarms allowed in a Subscription is 10.", model.CauseQuota},
		{"ProvisioningDisabled", "", model.CauseQuota},
		{"FirewallPolicyUpdateNotAllowedWhenUpdatingOrDeleting", "", model.CauseConflict},
		{"ServerBusy", "The server is busy.", model.CauseThrottled},
		{"InvalidAuthenticationInfo", "", model.CauseForbidden},
		{"KeyVaultAccessForbidden", "", model.CauseForbidden},
		{"ElasticPoolNotEmpty", "", model.CauseInUse},
		{"BadRequest", "This resource is still associated with a route.", model.CauseInUse},
		{"BadRequest", "Workspace 'logs' not found.", model.CauseNotFound},
		{"OperationNotAllowed", "", model.CauseUnknown},
		{"", "", model.CauseUnknown},
	}
	for _, tt := range tests {
		if got := FromAzure(tt.code, tt.message); got != tt.want {
			t.Errorf("FromAzure(%q, %q) = %s, want %s", tt.code, tt.message, got, tt.want)
		}
	}
}

func TestNotFoundInAnotherKindOfAnswer(t *testing.T) {
	tests := []struct {
		signs Signs
		want  model.Cause
	}{
		{Signs{Status: 400}, model.CauseNotFound},
		{Signs{Status: 403}, model.CauseForbidden},
		{Signs{OperationFailed: true}, model.CauseProvisioningFailed},
		{Signs{OperationFailed: true, Codes: []string{"ResourceNotFound"}}, model.CauseNotFound},
	}
	for _, tt := range tests {
		tt.signs.Text = "It was not found."
		if got := Match(tt.signs); got != tt.want {
			t.Errorf("%+v is %s, want %s", tt.signs, got, tt.want)
		}
	}
}

func TestWordsThatCountOnlyInAConflict(t *testing.T) {
	for text, want := range map[string]model.Cause{
		"Try again later.":                  model.CauseConflict,
		"The plan cannot be deleted.":       model.CauseInUse,
		"Resizing is allowed only offline.": model.CauseInvalidRequest,
	} {
		if got := Match(Signs{Text: text, Status: 409}); got != want {
			t.Errorf("a 409 with %q is %s, want %s", text, got, want)
		}
		if got := Match(Signs{Text: text, Status: 503}); got != model.CauseServiceFault {
			t.Errorf("a 503 with %q is %s", text, got)
		}
	}
}

func TestAdviceFitsTheError(t *testing.T) {
	tests := []struct {
		failure     model.Failure
		want, wrong string
	}{
		{model.Failure{Cause: model.CauseStateLocked, Message: `blob metadata "terraformlockid" was empty`}, "break the lease", "Find the job"},
		{model.Failure{Cause: model.CauseStateLocked, Subject: "1a", Message: "Error releasing the state lock"}, "its own lock", "Find the job"},
		{model.Failure{Cause: model.CauseInconsistentResult, Message: "Provider produced inconsistent final plan"}, "new plan", "Now absent"},
		{model.Failure{Cause: model.CauseForbidden, Message: "Client address is not authorized"}, "firewall", "missing permission"},
		{model.Failure{Cause: model.CauseNotFound, Stage: model.Accepted}, "untaint", "missing dependency"},
		{model.Failure{Cause: model.CauseInvalidConfig, Message: "ID was missing the `subnets` element"}, "letter case", "failed update"},
		{model.Failure{Cause: model.CauseForbidden, Stage: model.Accepted}, "tainted", "firewall"},
		{model.Failure{Cause: model.CauseForbidden, Stage: model.Refused}, "missing permission", "tainted"},
		{model.Failure{Cause: model.CauseInvalidRequest, AzureCode: "MissingSubscriptionRegistration"}, "Register", "Correct the value"},
	}
	for _, tt := range tests {
		if got := Trap(tt.failure) + " " + Fix(tt.failure); !strings.Contains(got, tt.want) || strings.Contains(got, tt.wrong) {
			t.Errorf("%+v: %q should say %q and not %q", tt.failure, got, tt.want, tt.wrong)
		}
	}
}

func TestOnlyFourCausesClearByThemselves(t *testing.T) {
	var got []model.Cause
	for _, c := range append(All(), model.CauseUnknown, "from a later release") {
		info := Of(c)
		if info.Title == "" || info.Trap == "" || info.Fix == "" || info.Runbook == "" {
			t.Errorf("%s is not fully described: %+v", c, info)
		}
		if info.ClearsItself {
			got = append(got, c)
		}
	}
	slices.Sort(got)
	want := []model.Cause{model.CauseAuthExpired, model.CauseConflict, model.CauseInterrupted, model.CauseThrottled}
	if !slices.Equal(got, want) {
		t.Errorf("these clear by themselves: %v, want %v", got, want)
	}
}

func TestFixNamesWhatIsInTheWay(t *testing.T) {
	tests := []struct {
		cause         model.Cause
		message, want string
	}{
		{model.CausePolicyDenied, `[{"policyAssignment":{"id":"/x/policyAssignments/a","name":"No open ports"}}]`, `"No open ports"`},
		{model.CausePolicyDenied, `[{\"policyAssignment\":{\"name\":\"EU only\"}}]`, `"EU only"`},
		{model.CauseForbidden, `to perform action 'Microsoft.Web/sites/write' over scope '/subscriptions/s'`, "Microsoft.Web/sites/write on /subscriptions/s"},
		{model.CauseQuota, "exceeding approved Total Regional Cores quota. More", "Total Regional Cores"},
		{model.CauseScopeLocked, "following scope(s) are locked: '/subscriptions/s/resourceGroups/g'.", "on /subscriptions/s/resourceGroups/g "},
		{model.CauseInUse, "Subnet a is in use by /subscriptions/s/x/nic1 and cannot be deleted.", "/subscriptions/s/x/nic1 first"},
		{model.CauseStateLocked, "Lock Info: ID: 12ab-34 Path: x", "lock 12ab-34."},
		{model.CauseQuota, "no name here", "Ask for more quota, or"},
	}
	for _, tt := range tests {
		got := Fix(model.Failure{Cause: tt.cause, Subject: Subject(tt.cause, tt.message)})
		if !strings.Contains(got, tt.want) {
			t.Errorf("%s: %q lacks %q", tt.cause, got, tt.want)
		}
	}
}
