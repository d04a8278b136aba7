//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tftriage/internal/ci"
	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/triage/drift"
)

func (s *stack) drift(exit int, args ...string) (report drift.Report) {
	s.t.Helper()
	var r rig.Result
	s.readOnly(func() { r = s.Tftriage(append([]string{"drift", "--json"}, args...)...) })
	if err := json.Unmarshal([]byte(r.Stdout), &report); err != nil || r.Exit != exit {
		s.t.Fatalf("want a report and exit %d, got %d (%v):\n%s", exit, r.Exit, err, r.Output)
	}
	return report
}

func TestDrift(t *testing.T) {
	t.Parallel()
	base := securityGroup("edited") + securityGroup("deleted") + securityGroup("opened")
	s := newStack(t, mainTF(base))
	groups := s.group("rg-ci") + "/providers/Microsoft.Network/networkSecurityGroups/nsg-"
	must(t, s.Baseline())

	must(t, s.Write("main.tf", base+securityGroup("merged")))
	_, err := s.Commit("Add a group")
	must(t, err)
	if clean := s.drift(0).Stacks[0]; len(clean.Findings) > 0 || len(clean.Pending) != 1 || clean.Pending[0].Address != "azurerm_network_security_group.merged" {
		t.Errorf("a pending commit is no drift: %+v", clean)
	}

	must(t, s.Lab.Patch(standin.PortalUser, groups+"edited", `{"tags":{"env":"hotfix"}}`))
	must(t, s.Lab.Delete(standin.OnCall, groups+"deleted"))
	must(t, s.Lab.Put(standin.OtherTeam, groups+"opened/securityRules/rdp", `{"properties":{"priority":100,"direction":"Inbound","access":"Allow","protocol":"Tcp",
		"sourcePortRange":"*","destinationPortRange":"3389","sourceAddressPrefix":"*","destinationAddressPrefix":"*"}}`))
	s.Lab.Finish()
	posted := make(chan string, 1)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posted <- string(body)
	}))
	defer hook.Close()

	report := s.drift(1, ".", "no-such-stack", "--webhook", hook.URL)
	var got []string
	for _, f := range report.Stacks[0].Findings {
		got = append(got, fmt.Sprintf("%s | %s | %s | %s", strings.TrimPrefix(string(f.Address), "azurerm_network_security_group."), f.Change, f.By, f.Recommendation))
	}
	if diff := cmp.Diff([]string{
		"deleted | deleted | " + standin.OnCall.Caller() + " | revert",
		"edited | changed: tags | " + standin.PortalUser.Caller() + " | revert",
		"opened | has unmanaged security_rule rdp | " + standin.OtherTeam.Caller() + " | review",
	}, got); diff != "" {
		t.Error(diff)
	}
	if broken := report.Stacks[1]; broken.Status != drift.Failed || broken.Next == "" {
		t.Errorf("the stack that does not exist: %+v", broken)
	}
	if message := <-posted; !strings.Contains(message, standin.PortalUser.Caller()) || !strings.Contains(message, "not checked") {
		t.Errorf("the webhook got %s", message)
	}

	// The scheduled workflow, with a gh that only says what it was asked.
	must(t, os.WriteFile(s.Outside("bin/gh"), []byte("#!/bin/sh\n[ \"$2\" = list ] || { echo \"gh $*\"; cat \"$6\"; }\n"), 0o700))
	r := newRunner(s, ci.GitHub, 1)
	r.workflow("drift.yml")
	if log := r.log.String(); r.failed || !strings.Contains(log, "gh issue create --title Drift in .") || !strings.Contains(log, "| `azurerm_network_security_group.edited` |") {
		t.Errorf("the workflow opened no issue:\n%s", log)
	}
}

func TestDriftChecksEveryWorkspace(t *testing.T) {
	t.Parallel()
	s := builtinStack(t)
	must(t, s.Terraform("workspace", "new", "prod").Err())
	report := s.drift(0, "--all-workspaces")
	if len(report.Stacks) != 2 || report.Stacks[0].Workspace != "default" || len(report.Stacks[0].Pending) != 0 || len(report.Stacks[1].Pending) != 1 {
		t.Errorf("want default applied and prod pending: %+v", report.Stacks)
	}
	if missing := s.drift(1, "--workspace", "typo").Stacks[0]; !strings.Contains(missing.Error, "no state") {
		t.Errorf("a workspace with no state is not clean: %+v", missing)
	}
}
