package redact

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"tftriage/internal/lab/canary"
	"tftriage/internal/model"
)

// No case holds these passwords, so only hiding the script's output as a whole removes them.
func TestAScriptsOutputNeverLeaves(t *testing.T) {
	const (
		// The default alphabet of random_password.
		alphabet  = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!@#$%&*()-_=+[]{}<>:?"
		code      = "VMExtensionProvisioningError"
		extension = `VM has reported a failure when processing extension 'setup'. Error message: "Enable failed: failed to execute command: ` +
			"command terminated with exit status=1\n[stdout]\n\n[stderr]\n+ sqlcmd -S db -P %s\n\""
	)
	random := rand.New(rand.NewPCG(14, 100))
	for range 100 {
		letters := make([]byte, 16)
		for i := range letters {
			letters[i] = alphabet[random.IntN(len(alphabet))]
		}
		password := string(letters)
		output := fmt.Sprintf(extension, password)
		logged := model.Failure{Message: fmt.Sprintf("creating Extension: polling failed: Code=%q Message=%q", code, output)}
		provisioner := model.Failure{Message: "Error running command 'seed " + password + "': exit status 1. Output: " + password}
		c := &model.Case{
			Log: &model.ApplyLog{Failures: []model.Failure{logged, provisioner}},
			Activity: &model.ActivityLog{Events: []model.Event{
				{ErrorCode: code, ErrorMessage: output},
				{ErrorCode: code, ErrorMessage: "login failed: sqlcmd -P " + password},
				{ErrorMessage: encoded(object{"error": object{"code": code, "message": output}})},
			}},
			Reality: &model.Reality{Resources: []model.Resource{{Body: model.Value(encoded(object{"statuses": []any{object{"message": output}}}))}}},
		}
		d := &model.Diagnosis{Rows: []model.Row{{Failure: &logged}, {Failure: &provisioner, Evidence: []string{"Azure said: " + output}}}}
		screen, shared := Diagnosis(c, d), Case(For(c), d)
		canary.Absent(t, "the output", encoded(screen)+encoded(shared)+For(nil).Text(logged.Message), password, password[:8], password[8:], "sqlcmd")
		if shown := screen.Rows[0].Failure.Message; !strings.Contains(shown, code) || !strings.Contains(shown, "Read it in the log") {
			t.Fatalf("the reader needs the code, and where to find the output: %s", shown)
		}
	}
}
