//go:build e2e

package e2e

import (
	"cmp"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/lab/oncall"
	"tftriage/internal/lab/relay"
	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
	do "tftriage/internal/triage/recovery"
)

// hardIncident is a failed apply of a kind in which a plain rerun, import or delete does harm, or in which it only seems to.
type hardIncident struct {
	// base is deployed first, and change is the configuration whose apply fails.
	base, change string
	planFlags    []string
	fault        standin.Fault
	// first prepares Azure for the base. before and after are what else happens, around the apply.
	first, before, after func(*stack)
	// byHand holds what the engineer does at a step that asks for it in words, once each.
	byHand map[do.Action]func(*stack)
	knows  []model.StatementKind
	// verdicts are those of each diagnosis in turn. If the last is escalate, the recovery must stop there.
	verdicts string
	// atEnd checks Azure, once the steps have ended.
	atEnd func(*stack)
	// subscription is the run's, where it is not the engineer's default.
	subscription string
}

func rewrite(config string) func(*stack) {
	return func(s *stack) { must(s.t, s.Write("main.tf", config)) }
}

func put(who standin.Identity, id, body string) func(*stack) {
	return func(s *stack) { must(s.t, s.Lab.Put(who, id, body)) }
}

func holds(id, path, want string) func(*stack) {
	return func(s *stack) {
		if got := standin.Text(s.Lab.Get(id), path); got != want {
			s.t.Errorf("%s of %s is %q, want %q", path, id, got, want)
		}
	}
}

func othersWork() map[string]hardIncident {
	disk, address, table := hardID("Compute/disks/disk-hard"), hardID("Network/publicIPAddresses/pip-hard"), hardID("Network/routeTables/rt-hard")
	subnet := hardID("Network/virtualNetworks/vnet-hard/subnets/snet-theirs")
	lock := disk + "/providers/Microsoft.Authorization/locks/keep"
	const theirs = `{"location":"westeurope","tags":{"owner":"them"},"sku":{"name":"Standard_LRS"},"properties":{"diskSizeGB":4,"creationData":{"createOption":"Empty"}}}`
	restored := hardIncident{
		base: hardDisk(""), fault: standin.Fault{Kind: standin.FailPoll, Method: http.MethodDelete},
		after: put(standin.PortalUser, disk, theirs), verdicts: "escalate", atEnd: holds(disk, "tags.owner", "them"),
	}
	ownPlan := restored
	ownPlan.after = func(s *stack) {
		restored.after(s)
		must(s.t, os.Remove(s.Path(rig.PlanFile)))
		must(s.t, s.Terraform("plan", "-out=recovery.tfplan").Err())
	}
	return map[string]hardIncident{
		"a deleted disk was restored":              restored,
		"the responder's own plan is not approved": ownPlan,
		"someone made a hotfix": {
			base: hardAddress(""), change: hardAddress(`tags = { release = "2" }`), fault: standin.Fault{Kind: standin.Conflict},
			after: func(s *stack) {
				must(s.t, s.Lab.Patch(standin.PortalUser, address, `{"properties":{"ddosSettings":{"protectionMode":"Enabled"}}}`))
			},
			byHand: map[do.Action]func(*stack){
				do.AskChanger: rewrite(hardAddress("tags = { release = \"2\" }\nddos_protection_mode = \"Enabled\"")),
			},
			knows: []model.StatementKind{model.Approved}, verdicts: "escalate safe", atEnd: holds(address, "properties.ddosSettings.protectionMode", "Enabled"),
		},
		"someone set a completed update back": {
			base: hardAddress("idle_timeout_in_minutes = 30"), change: hardAddress("idle_timeout_in_minutes = 4") + declare("availability_set", "set-hard", "depends_on = [azurerm_public_ip.it]"),
			fault: standin.Fault{Kind: standin.Conflict, Match: "set-hard"},
			after: func(s *stack) {
				must(s.t, s.Lab.Patch(standin.PortalUser, address, `{"properties":{"idleTimeoutInMinutes":30}}`))
			},
			verdicts: "escalate",
		},
		"someone locked the disk to delete": {
			base: hardDisk(""), fault: standin.Fault{Kind: standin.Conflict}, after: put(standin.PortalUser, lock, `{"properties":{"level":"CanNotDelete"}}`),
			byHand: map[do.Action]func(*stack){do.LookAt: func(s *stack) { must(s.t, s.Lab.Delete(standin.PortalUser, lock)) }}, verdicts: "rerun",
		},
		"a stranger took the name": {
			change: declare("route_table", "rt-hard", ""), fault: standin.Fault{Kind: standin.Conflict},
			after:    put(standin.OtherTeam, table, `{"location":"westeurope","tags":{"owner":"them"}}`),
			verdicts: "escalate", atEnd: holds(table, "tags.owner", "them"),
		},
		"a failed network holds another team's subnet": {
			change: declare("virtual_network", "vnet-hard", `address_space = ["10.1.0.0/16"]`), fault: standin.Fault{Kind: standin.EndFailed},
			after:    put(standin.OtherTeam, subnet, `{"properties":{"addressPrefix":"10.1.1.0/24"}}`),
			verdicts: "escalate", atEnd: holds(subnet, "name", "snet-theirs"),
		},
	}
}

func hiddenObjects() map[string]hardIncident {
	inSecond := func(s *stack) { s.Env = []string{"ARM_SUBSCRIPTION_ID=" + standin.SecondSubscription} }
	return map[string]hardIncident{
		"a later call of the create was refused": {
			change: hardServer("D2s", "First-pw-1", "maintenance_window { start_hour = 2 }"),
			fault:  standin.Fault{Kind: standin.Conflict, Method: http.MethodPatch}, verdicts: "import",
		},
		"the provider's retry met its first write": {change: hardDisk(""), fault: standin.Fault{Kind: standin.TimeOut, Times: 1}, verdicts: "wait import"},
		"the run used another subscription": {
			change: hardAddress(""), fault: standin.Fault{Kind: standin.FailPoll}, subscription: standin.SecondSubscription,
			before: func(s *stack) {
				inSecond(s)
				put(standin.Platform, "/subscriptions/"+standin.SecondSubscription+"/resourceGroups/"+hardGroup, `{"location":"westeurope"}`)(s)
			},
			after:  func(s *stack) { s.Env = nil },
			byHand: map[do.Action]func(*stack){do.RestoreContext: inSecond}, verdicts: "import",
		},
		"a random name was lost with the state": {
			change: randomName, fault: standin.Fault{Kind: standin.StateNotSaved},
			after: func(s *stack) { must(s.t, os.Remove(s.Path("errored.tfstate"))) },
			knows: []model.StatementKind{model.CauseFixed}, verdicts: "escalate import",
		},
		"a create meets its own predecessor": {
			base: hardSet("set-hard", 2), change: hardAddress("") + strings.Replace(hardSet("set-hard", 3), "lifecycle", "depends_on = [azurerm_public_ip.it]\nlifecycle", 1),
			fault:  standin.Fault{Kind: standin.Conflict},
			byHand: map[do.Action]func(*stack){do.RenameNew: rewrite(hardAddress("") + hardSet("set-next", 3))},
			knows:  []model.StatementKind{model.Approved}, verdicts: "escalate rerun",
		},
		"the state is in another field than provisioningState": {
			base: hardServer("D2s", "First-pw-1", ""), change: hardServer("D4s", "First-pw-1", ""), fault: standin.Fault{Kind: standin.Abandon},
			before:   func(s *stack) { s.Lab.SetConditions(standin.Conditions{LogLag: 5 * time.Minute}) },
			verdicts: "wait safe",
		},
	}
}

func droppedWork() map[string]hardIncident {
	identity, first := hardID("ManagedIdentity/userAssignedIdentities/id-hard"), ""
	renewed := declare("user_assigned_identity", "id-hard", "")
	return map[string]hardIncident{
		"the state holds a password that Azure never got": {
			base: hardServer("D2s", "First-pw-1", `timeouts { update = "3s" }`), change: hardServer("D2s", "Second-pw-2", `timeouts { update = "3s" }`),
			before: func(s *stack) { s.Lab.Inject(standin.Fault{Kind: standin.Stall}) },
			after:  func(s *stack) { s.Lab.Advance(30 * time.Minute) },
			knows:  []model.StatementKind{model.ValuesSet}, verdicts: "escalate rerun",
		},
		"the plan was made with -replace": {
			base: renewed, change: renewed, planFlags: []string{"-replace=azurerm_user_assigned_identity.it"}, fault: standin.Fault{Kind: standin.Conflict},
			before:   func(s *stack) { first = standin.Text(s.Lab.Get(identity), "properties.principalId") },
			verdicts: "safe",
			atEnd: func(s *stack) {
				if standin.Text(s.Lab.Get(identity), "properties.principalId") == first {
					s.t.Error("the identity was never replaced")
				}
			},
		},
		"a provisioner failed": {
			change: hardDisk(`provisioner "local-exec" { command = "false" }`),
			knows:  []model.StatementKind{model.Repeatable}, verdicts: "rerun",
		},
		"an action failed": {change: restartAfterCreate, knows: []model.StatementKind{model.Repeatable}, verdicts: "rerun"},
	}
}

func falseAlarms() map[string]hardIncident {
	group := declare("network_security_group", "nsg-hard", `tags = { CostCenter = "app" }`)
	return map[string]hardIncident{
		"someone stopped the machine": {
			first: put(standin.Platform, hardID("Network/networkInterfaces/nic-hard"), `{"location":"westeurope","properties":{"ipConfigurations":[{"name":"a","properties":{"privateIPAddress":"10.0.0.4"}}]}}`),
			base:  hardMachine("a"), change: hardMachine("b") + hardAddress("depends_on = [azurerm_virtual_machine.it]"),
			fault: standin.Fault{Kind: standin.Conflict, Match: "pip-hard"},
			after: func(s *stack) {
				s.Lab.Advance(2 * time.Hour)
				must(s.t, s.Lab.Stop(standin.PortalUser, hardID("Compute/virtualMachines/vm-hard")))
			},
			verdicts: "safe",
		},
		"a refused update, which the state has already": {
			base: group, change: strings.Replace(group, `"app"`, `"web"`, 1), fault: standin.Fault{Kind: standin.Conflict}, verdicts: "safe",
		},
		"the clocks differ": {
			change: group, fault: standin.Fault{Kind: standin.FailPoll},
			before: func(s *stack) { s.Lab.Advance(3 * time.Minute) }, verdicts: "import",
		},
		"a policy replaced a tag": {
			change: strings.Replace(group, "\n}", "\nlifecycle { ignore_changes = [tags] }\n}", 1), fault: standin.Fault{Kind: standin.FailPoll},
			before: func(s *stack) { s.Lab.Assign(standin.Assignment{Modify: `{"tags":{"CostCenter":"central"}}`}) }, verdicts: "import",
		},
		"the group was being deleted": {
			change: group, fault: standin.Fault{Kind: standin.Refuse, Status: http.StatusConflict, Code: "ResourceGroupBeingDeleted", Message: "The group is being deleted."},
			after:  func(s *stack) { must(s.t, s.Lab.Delete(standin.Platform, standin.GroupID(hardGroup))) },
			byHand: map[do.Action]func(*stack){do.RestoreParent: func(s *stack) { s.group(hardGroup) }}, verdicts: "escalate rerun",
		},
		"the Activity Log cannot be read": {
			change: group, fault: standin.Fault{Kind: standin.Policy},
			after: func(s *stack) {
				s.Lab.Inject(standin.Fault{Kind: standin.Refuse, Reads: true, API: standin.APIActivityLog})
			},
			knows: []model.StatementKind{model.Waived}, verdicts: "rerun rerun",
		},
	}
}

func TestHardIncidentsAreFollowedToTheirEnd(t *testing.T) {
	t.Parallel()
	for _, incidents := range []map[string]hardIncident{othersWork(), hiddenObjects(), droppedWork(), falseAlarms()} {
		for name, in := range incidents {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				in.follow(in.happen(t))
			})
		}
	}
}

func (s *stack) does(act func(*stack)) {
	if act != nil {
		act(s)
	}
}

func (in hardIncident) happen(t *testing.T) *stack {
	s := newStack(t, mainTF(cmp.Or(in.base, in.change)))
	s.group(hardGroup)
	// The relay takes its subscription from the first command, and cannot carry an action.
	if in.subscription == "" && in.change != restartAfterCreate {
		must(t, s.KeepProvider(relay.SchemasFor(in.base+in.change)))
	}
	s.does(in.first)
	if in.base != "" {
		must(t, s.Baseline())
		s.NewProvider()
	}
	s.Lab.Age(time.Hour)
	s.does(rewrite(in.change))
	s.does(in.before)
	must(t, s.Plan(in.planFlags...))
	apply, err := s.Apply(slices.DeleteFunc([]standin.Fault{in.fault}, func(f standin.Fault) bool { return f.Kind == "" })...)
	if must(t, err); apply.Exit == 0 {
		t.Fatalf("the apply did not fail:\n%s", apply.Output)
	}
	s.NewProvider()
	s.Lab.Lift()
	s.does(in.after)
	return s
}

func (in hardIncident) follow(s *stack) {
	agrees := func(_ *model.Diagnosis, step model.Step) bool { return slices.Contains(in.knows, step.Records) }
	engineer := &oncall.Engineer{Stack: s.Stack, Agrees: agrees, ChangesCode: true, Subscription: in.subscription, ByHand: func(step model.Step) bool {
		act := in.byHand[do.Action(step.Action)]
		delete(in.byHand, do.Action(step.Action))
		s.does(act)
		return act != nil
	}}
	engineer.Recover("tftriage diagnose")
	s.does(in.atEnd)
	if got := strings.Join(engineer.Verdicts(), " "); got != in.verdicts {
		s.t.Errorf("the verdicts were %q, want %q", got, in.verdicts)
	}
	if len(engineer.Wrote) > 0 {
		s.t.Errorf("tftriage wrote: %q", engineer.Wrote)
	}
	switch {
	case strings.HasSuffix(in.verdicts, "escalate"):
		if len(engineer.Applies) > 0 {
			s.t.Error("an escalation led to an apply")
		}
	case engineer.Stopped != "":
		s.t.Errorf("the recovery stopped: %s", engineer.Stopped)
	default:
		if err := s.Converged(); err != nil {
			s.t.Error(err)
		}
	}
	if s.t.Failed() {
		s.t.Log(engineer.Transcript.String())
	}
}
