//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"tftriage/internal/lab/standin"
)

func TestARecoveryDrivenWhollyThroughTheSession(t *testing.T) {
	t.Parallel()
	s := newStack(t, mainTF(sessionNetwork))
	s.group("rg-session")
	s.failApply(standin.Fault{Kind: standin.FailPoll, Match: "/vnet-session"})
	s.Lab.Lift()
	w := openTmux(t, s)

	w.run().sees("Apply log apply.log").press("r").sees("Collected at", "Import 1 resource", "watching the lock")
	w.press("L").sees("Error at azurerm_virtual_network.main").press("1")
	w.press("d").sees("The rehearsal", "✓ azurerm_virtual_network.main").press("Enter").sees("imports.tf").press("Enter").sees("✓ Wrote")
	w.press("d").sees("The check of your checkout", "PASSES").press("G").sees("import azurerm_virtual_network.main").press("1")

	// The session never writes a plan that can be applied, and never applies. Here the pipeline does both.
	must(t, s.Terraform("plan", "-out=recovery.tfplan").Err())
	w.sees("Do this next").press("d").sees("recovery.tfplan", "PASSES", "esc back").press("1").sees("$ terraform apply")
	must(t, s.Terraform("apply", "recovery.tfplan").Err())

	w.sees("RECOVERED").press("/").enter("verified the").sees("on-call: Verified the recovery")
	name := w.press("q").left("11")
	if d, _ := s.diagnose(name); d.Progress != "recovered" {
		t.Errorf("after the session the case is %q", d.Progress)
	}
	if writes := s.Lab.Writes(standin.Responder); len(writes) > 0 {
		t.Errorf("the session wrote: %v", writes)
	}
	w.run().sees("Your cases").press("Down", "Enter").sees("RECOVERED").press("q").left("11")
}

func TestDiagnoseWatchesUntilAzureHasFinished(t *testing.T) {
	t.Parallel()
	s := newStack(t, mainTF(sessionNetwork))
	s.group("rg-session")
	s.failApply(standin.Fault{Kind: standin.Abandon, Match: "/vnet-session"})
	s.Lab.Lift()
	watching := s.Launch(s.Command(standin.Responder, product(t), "diagnose", "--watch"))
	if !watching.WaitFor("Watching") {
		t.Fatalf("it does not watch:\n%s", watching.Output())
	}
	s.Lab.Finish()
	if r := watching.Wait(); r.Exit != 11 || !strings.Contains(r.Stderr, "azurerm_virtual_network.main has changed in Azure") {
		t.Errorf("exit %d, want an import once Azure has finished:\n%s", r.Exit, r.Output)
	}
}
