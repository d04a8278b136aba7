package cause

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestScriptOutputIsHiddenWhole(t *testing.T) {
	const polled = `polling failed: the Azure API returned the following error: Status: "VMExtensionProvisioningError" Code: "" Message: "`
	const reported = "VM has reported a failure when processing extension 'init' (publisher 'Microsoft.Azure.Extensions' and type 'CustomScript'). "
	forms := []struct{ text, keeps string }{
		{polled + reported + `Error message: 'Enable failed: command terminated with exit status=3\n[stdout]\nOUT\n[stderr]\n'. More information." API Response: {"message": "OUT"}`, "exit status 3"},
		{reported + `Error message: "OUT"`, "extension 'init'"},
		{`Code="VMExtensionProvisioningError" Message="OUT"`, "VMExtensionProvisioningError"},
		{`{"message":"` + reported + `Error message: OUT","code":"VMExtensionProvisioningError"}`, "VMExtensionProvisioningError"},
		{`The handler for VM extension type 'X' has reported terminal failure for VM extension 'a' with error message: 'OUT'`, "terminal failure"},
		{`running the command: polling failed: Status: "Failed" Code: "" Message: "" API Response: {"source":{"script":"OUT"}}`, "running the command"},
		{`{"code":"DeploymentScriptError","message":"The provided script failed with the following error: OUT"}`, "DeploymentScriptError"},
		{`{"code":"DeploymentScriptError","message":"OUT"}`, "DeploymentScriptError"},
		{"local-exec provisioner error\nError running command 'sqlcmd -P OUT': exit status 1. Output: OUT", "exit status 1"},
		{"External Program Execution Failed\nThe data source received an unexpected error.\nProgram: OUT\nError Message: OUT", "External Program"},
		{"failed pre-install: job migrate failed: OUT", "failed pre-install"},
		{reported + "Error mes sage: OUT", "extension 'init'"},
	}
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!@#$%&*()-_=+[]{}<>:?'\""
	rng := rand.New(rand.NewPCG(1, 2))
	for _, form := range forms {
		for range 20 {
			secret := make([]byte, 16)
			for i := range secret {
				secret[i] = alphabet[rng.IntN(len(alphabet))]
			}
			text := strings.ReplaceAll(form.text, "OUT", "pw "+string(secret)+" Zq9")
			inJSON, _ := json.Marshal(text)
			for _, message := range []string{text, string(inJSON)} {
				got := HideScriptOutput(message)
				if strings.Contains(got, "pw ") || strings.Contains(got, "Zq9") || !strings.Contains(got, form.keeps) || HideScriptOutput(got) != got {
					t.Fatalf("%s\ngives %s\nthen  %s", message, got, HideScriptOutput(got))
				}
			}
		}
	}
}

func TestOtherErrorsKeepTheirText(t *testing.T) {
	for _, message := range []string{
		"Error message: state blob is already locked. Path: tfstate/extensions.tfstate",
		`creating Extension (Extension Name: "a"): unexpected status 409 with error: OperationNotAllowed: Cannot modify extensions in the VM when the VM is not running.`,
	} {
		if got := HideScriptOutput(message); got != message {
			t.Errorf("got %s", got)
		}
	}
}
