//go:build e2e && unix

package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"tftriage/internal/lab/standin"
)

func TestALargeStacksRehearsalReadsOnlyWhatItImports(t *testing.T) {
	s := failedStack(t, 260, 2, 1)
	if r := s.Tftriage("diagnose"); r.Exit != importVerdict {
		t.Fatal(r.Err())
	}
	rehearse := func(exit int, want string) {
		t.Helper()
		before := len(s.Lab.Requests(standin.Responder))
		r := s.Tftriage("imports", "last", "--rehearse")
		others := slices.DeleteFunc(s.Lab.Requests(standin.Responder)[before:], func(r standin.Request) bool {
			return !strings.Contains(r.String(), "/nsg-") || strings.Contains(r.String(), "/nsg-258")
		})
		if r.Exit != exit || !strings.Contains(r.Stderr, want) || len(others) > 0 {
			t.Errorf("exit %d, with %d reads of other resources; want %d and %q:\n%s", r.Exit, len(others), exit, want, r.Output)
		}
	}
	rehearse(0, "app[258]: clean")

	// The imported object itself is read anew.
	orphan := standin.GroupID(fmt.Sprint("rg-", 258%liveGroups)) + "/providers/Microsoft.Network/networkSecurityGroups/nsg-258"
	check(t, s.Lab.Patch(standin.Pipeline, orphan, `{"location":"northeurope"}`))
	rehearse(1, "location")
}
