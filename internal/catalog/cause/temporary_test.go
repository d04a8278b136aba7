package cause

import (
	"testing"

	"tftriage/internal/model"
)

func TestTemporary(t *testing.T) {
	tests := []struct {
		code, message string
		want          bool
	}{
		{"AnotherOperationInProgress", "Another operation on this or dependent resource is in progress.", true},
		{"TooManyRequests", "", true},
		{"ResourceGroupBeingDeleted", "", false},
		{"Conflict", "Secret db is currently being deleted and cannot be re-created; retry later.", false},
		{"ReferencedResourceNotProvisioned", "Resource is in Updating state and the last operation is PutSubnetOperation.", true},
		{"ReferencedResourceNotProvisioned", "Resource is in Failed state and the last operation is PutSubnetOperation.", false},
		{"AuthorizationFailed", "", false},
	}
	for _, tt := range tests {
		f := model.Failure{Cause: FromAzure(tt.code, tt.message), AzureCode: tt.code, Message: tt.message}
		if got := Temporary(f); got != tt.want {
			t.Errorf("%s %q: temporary is %v", tt.code, tt.message, got)
		}
	}
}
