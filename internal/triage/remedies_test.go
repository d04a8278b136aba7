package triage_test

import (
	"slices"
	"strings"
	"testing"

	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/recovery"
	"tftriage/internal/triage/rules"
	"tftriage/internal/triage/safety"
	"tftriage/internal/triage/wording"
)

// withFinding diagnoses a case that would be safe, but for one more finding about an object.
func withFinding(b builder, about thing, f rules.Finding) *model.Diagnosis {
	rule := &rules.Rule{ID: "under_test", Runbook: "escalate", Run: func(r *facts.Run) []rules.Finding {
		f.Object, f.Clue = r.At(about.slot()), safety.NothingApproved
		return []rules.Finding{f}
	}}
	d := safety.Decide(facts.Build(b.Case), append(rules.All(), rule), safety.All())
	return wording.Diagnosis(d, recovery.Build(d))
}

func TestNoRemedyIsADeadEnd(t *testing.T) {
	t.Parallel()
	const address = `'module.net["a.b"].azurerm_virtual_network.this[0]'`
	signIn := &model.Gap{Input: true, Cause: "nobody is signed in", Next: "sign in", Command: []string{"az", "login"}}
	for _, test := range []struct {
		f rules.Finding
		// want is in the command, the sentence or the question of a step that cites the finding.
		want string
		// rediagnosed is true where no apply may follow in the same round.
		rediagnosed bool
	}{
		{rules.Finding{Need: rules.Step, Remedy: rules.SupplyInput, Detail: facts.Detail{Gap: signIn}}, "az login", true},
		{rules.Finding{Need: rules.Step, Remedy: rules.NameSubscription}, "diagnose inc --collect --subscription", false},
		{rules.Finding{Need: rules.Step, Remedy: rules.CollectAgain}, "diagnose inc --collect", false},
		{rules.Finding{Need: rules.Step, Remedy: rules.NameProbe}, "--probe", false},
		{rules.Finding{Need: rules.Step, Remedy: rules.GetSource, Detail: facts.Detail{Source: model.SourceActivity}}, "no-source activity_log", false},
		{rules.Finding{Need: rules.Step, Remedy: rules.ApprovePlan}, "approve --reason 'WHY IT IS RIGHT' --plan stacks/shop/recovery.tfplan", false},
		{rules.Finding{Need: rules.Step, Remedy: rules.AllowScript}, "script-ok " + address, false},
		{rules.Finding{Need: rules.Step, Remedy: rules.RunScript}, "script-ok " + address, false},
		{rules.Finding{Need: rules.Step, Remedy: rules.IgnoreChanges, Detail: facts.Detail{Names: []string{"keepers", "special"}}}, "ignore_changes = [keepers, special]", false},
		{rules.Finding{Need: rules.Step, Remedy: rules.RemoveOrphan}, "az resource show", true},
		{rules.Finding{Need: rules.Approval, Remedy: rules.AskAuthor}, "attest inc approve", true},
		{rules.Finding{Need: rules.Approval, Remedy: rules.AskChanger}, "attest inc approve", true},
		{rules.Finding{Need: rules.Approval, Remedy: rules.RestoreParent}, "parent", true},
		{rules.Finding{Need: rules.Approval, Remedy: rules.WeighDelete}, "accept-loss " + address, true},
		{rules.Finding{Need: rules.Escalation, Remedy: rules.RestoreData}, "accept-loss " + address, true},
		{rules.Finding{Need: rules.Escalation, Remedy: rules.SetValues}, "attest inc values-set", true},
		{rules.Finding{Need: rules.Escalation, Remedy: rules.RenameNew}, "another name", true},
	} {
		d := withFinding(conflict().cloned(), vnet, test.f)
		if !slices.ContainsFunc(d.Steps, func(s model.Step) bool {
			return slices.Contains(s.Because, "under_test") && strings.Contains(s.Command+s.Text+s.Message, test.want)
		}) {
			t.Errorf("%s: no step has %q: %+v", test.f.Remedy, test.want, d.Steps)
		}
		if last := d.Steps[len(d.Steps)-1].Action; (last == "diagnose_again") != test.rediagnosed {
			t.Errorf("%s: the steps are %s", test.f.Remedy, actionsOf(d.Steps))
		}
		for _, step := range d.Steps {
			if strings.Contains(step.Command, " attest ") {
				t.Errorf("%s: a script would make this statement blindly: %s", test.f.Remedy, step.Command)
			}
		}
	}
}

func TestAProvisionerIsSettledBeforeItsObjectIsKept(t *testing.T) {
	t.Parallel()
	lost := rules.Finding{Need: rules.Step, Remedy: rules.RunScript}
	for action, d := range map[string]*model.Diagnosis{
		"untaint": withFinding(taintedAt(disk).cloned(), disk, lost),
		"import":  withFinding(provenOrphan().cloned(), vnet, lost),
	} {
		if !strings.Contains(actionsOf(d.Steps), "run_script "+action) {
			t.Errorf("the steps are %s", actionsOf(d.Steps))
		}
	}
}
