package triage_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tftriage/internal/model"
	"tftriage/internal/triage"
)

var failedIP = thing{address: "azurerm_public_ip.egress", armType: "Microsoft.Network/publicIPAddresses", name: "pip-egress"}

// cloned makes the case one that was collected in a fresh clone, from the repository's root, long after the failure.
func (b builder) cloned() builder {
	b.Plan.TerraformVersion = "1.15.5"
	b.collectedAfter(time.Hour)
	at := b.Replan.Timestamp
	b.Collection = &model.Collection{StartedAt: at, FinishedAt: at, ActivityAsOf: at, StateAtEnd: &b.State.Stamp, Checkout: model.Checkout{
		Commit: "abc123", Workspace: "default",
		Usage: model.Usage{
			Dir: "stacks/shop", RepoDir: "stacks/shop", NeedsInit: true, BackendConfig: []string{"key=shop.tfstate"}, VarFiles: []string{"prod.tfvars"},
			Remote: "https://github.com/acme/infra.git", DefaultBranch: "main",
		},
	}}
	return b
}

func (b builder) appliedInCI() builder { b.Context.ApplyIn = model.ApplyInCI; return b }

func (b builder) inWorkspace(name string) builder {
	b.Context.Workspace, b.Plan.Saved.Workspace = name, name
	b.Collection.Checkout.Workspace, b.Collection.Checkout.Selected = name, "default"
	return b
}

func provenOrphan() builder { return lostPoll().runWrites(vnet, done...) }

// mixedIncident has an orphan, a Failed object and a policy's denial.
func mixedIncident() builder {
	return provenOrphan().
		wants(failedIP).fails(failedIP, model.Create, model.CauseProvisioningFailed, model.Accepted).runWrites(failedIP, model.EventAccepted, model.EventFailed).holds(failedIP, "Failed").
		wants(disk).fails(disk, model.Create, model.CausePolicyDenied, model.Refused).runWrites(disk, model.EventFailed).lacks(disk)
}

func killedAfterCreate() builder { return inFlight().holds(vnet, "Succeeded").runWrites(vnet, done...) }

func taintedAt(t thing) builder {
	b := newCase().plans(t, model.Create).fails(t, model.Create, model.CauseNotFound, model.Accepted).runWrites(t, done...).holds(t, "Succeeded").records(t)
	b.lastObject().Tainted = true
	return b
}

// actionsOf lists the steps' actions, with a tick before each that is done.
func actionsOf(steps []model.Step) string {
	var names []string
	for _, step := range steps {
		names = append(names, map[bool]string{true: "✓"}[step.Done]+step.Action)
	}
	return strings.Join(names, " ")
}

func stepWith(t *testing.T, d *model.Diagnosis, action string) model.Step {
	t.Helper()
	i := slices.IndexFunc(d.Plan, func(s model.Step) bool { return s.Action == action })
	if i < 0 {
		t.Fatalf("no step %s among: %s", action, actionsOf(d.Plan))
	}
	return d.Plan[i]
}

func TestEachRouteIsWhole(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		c    builder
		want string
	}{
		"an import":                {provenOrphan().cloned(), "import plan check apply verify remove_imports"},
		"an import in a workspace": {provenOrphan().cloned().inWorkspace("prod"), "import plan check apply verify remove_imports"},
		"an import in CI":          {provenOrphan().cloned().appliedInCI(), "import open_pull_request start_run verify remove_recovery_files"},
		"a safe rerun in CI":       {conflict().cloned().appliedInCI(), "start_run verify"},
		"a killed job in CI":       {killedAfterCreate().cloned().appliedInCI(), "confirm_job_dead import open_pull_request start_run verify remove_recovery_files"},
		"a mixed incident": {
			mixedIncident().cloned(),
			"pause_pipelines delete_failed fix_cause fix_cause record_cause_fixed import plan_and_approve check apply verify remove_imports resume_pipelines",
		},
		"a mixed incident in CI": {
			mixedIncident().cloned().appliedInCI(),
			"fix_cause fix_cause record_cause_fixed import plan_and_approve open_pull_request start_run verify remove_recovery_files",
		},
		"an unsaved state in CI": {
			provenOrphan().cloned().appliedInCI().edit(func(b builder) { b.Errored = &model.State{Stamp: model.Stamp{Lineage: lineage, Serial: 6}} }),
			"pause_pipelines fix_state_access get_review share_evidence open_pull_request run_recovery_job diagnose_again",
		},
	} {
		if got := actionsOf(triage.Analyse(test.c.Case).Steps); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test.want)
		}
	}
}

func TestAnOrphanThatNeedsTheFailedObjectWaitsForASecondRound(t *testing.T) {
	t.Parallel()
	subnet := thing{address: "azurerm_network_security_group.inner", armType: nsg.armType, name: "nsg-inner"}
	b := mixedIncident().wants(subnet).fails(subnet, model.Create, model.CauseAuthExpired, model.Accepted).runWrites(subnet, done...).holds(subnet, "Succeeded")
	b.Plan.Changes[len(b.Plan.Changes)-1].DependsOn = []model.Address{failedIP.address}
	d := triage.Analyse(b.cloned().Case)
	if !strings.HasSuffix(actionsOf(d.Steps), "diagnose_again") || !stepWith(t, d, "import").Later || len(d.Imports) > 0 {
		t.Errorf("the plan is %s, with the imports %v", actionsOf(d.Plan), d.Imports)
	}
}

func TestCommandsRunOnAFreshClone(t *testing.T) {
	t.Parallel()
	terragrunt := func(b builder) { b.Context.Tool = "terragrunt" }
	for name, test := range map[string]struct {
		c            builder
		action, want string
	}{
		"the first Terraform command prepares the folder": {provenOrphan().cloned().inWorkspace("prod"), "plan", `terraform -chdir=stacks/shop init -backend-config=key=shop.tfstate &&
terraform -chdir=stacks/shop workspace select prod &&
terraform -chdir=stacks/shop plan -var-file=prod.tfvars -out=recovery.tfplan`},
		"a later one does not": {provenOrphan().cloned(), "apply", "terraform -chdir=stacks/shop apply recovery.tfplan"},
		"the blocks' folder":   {provenOrphan().cloned(), "import", "tftriage imports inc --rehearse -o stacks/shop/imports.tf"},
		"a live check":         {provenOrphan().cloned(), "check", "tftriage check inc --live --plan stacks/shop/recovery.tfplan"},
		"the run's mode": {
			conflict().edit(func(b builder) { b.Plan.Saved.Targets = []string{`module.net["a.b"]`} }), "plan", `terraform plan '-target=module.net["a.b"]' -out=recovery.tfplan`,
		},
		"Terragrunt has no shortcut for untaint": {taintedAt(disk).edit(terragrunt), "untaint", "terragrunt run -- untaint azurerm_managed_disk.data"},
		"Terragrunt plans in its cache": {provenOrphan().cloned().inWorkspace("prod").edit(terragrunt), "plan", `terragrunt --working-dir stacks/shop run -- workspace select prod &&
terragrunt --working-dir stacks/shop plan -var-file=prod.tfvars -out="$PWD"/stacks/shop/recovery.tfplan`},
		"the local backend has no lock to release": {conflict().killed().edit(func(b builder) { b.Plan.Saved.Backend.Type = "local" }), "unlock", ""},
		"a backend that signs with a key": {conflict().killed().cloned().edit(func(b builder) {
			b.Lock.ID, b.Collection.BackendUsesKey = "", true
			b.Plan.Saved.Backend = model.Backend{Type: "azurerm", Account: "st", Container: "tf", Key: "shop.tfstate"}
		}), "unlock", "az storage blob lease break --blob-name shop.tfstate --account-name st --container-name tf --auth-mode key"},
		"a revert of this stack's files alone": {hurt().cloned().edit(func(b builder) {
			b.Collection.Checkout.PreviousCommit, b.Collection.Checkout.RevertPaths = "0ld", []string{"stacks/shop/main.tf", "modules/net/[x].tf"}
		}), "revert", "git -C stacks/shop restore --source=0ld --staged --worktree --recurse-submodules -- ':(top,literal)stacks/shop/main.tf' ':(top,literal)modules/net/[x].tf'"},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(test.want, stepWith(t, triage.Analyse(test.c.Case), test.action).Command); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func hurt() builder { return conflict().states(model.Impact, string(nsg.address)) }

func TestDeletingAFailedMachineTakesOnlyItsOwnDisk(t *testing.T) {
	t.Parallel()
	vm := thing{address: "azurerm_linux_virtual_machine.app", armType: "Microsoft.Compute/virtualMachines", name: "vm-app"}
	for options, want := range map[string]bool{
		`"createOption":"FromImage","deleteOption":"Detach"`: true,
		`"createOption":"FromImage","deleteOption":"Delete"`: false,
		`"createOption":"Attach"`:                            false,
	} {
		b := newCase().wants(vm).fails(vm, model.Create, model.CauseProvisioningFailed, model.Accepted).runWrites(vm, model.EventAccepted, model.EventFailed).holds(vm, "Failed")
		b.lastResource().Body = model.Value(`{"properties":{"storageProfile":{"osDisk":{` + options + `,"managedDisk":{"id":"` + disk.id() + `"}}}}}`)
		command := stepWith(t, triage.Analyse(b.states(model.LossAccepted, string(vm.address)).cloned().Case), "delete_failed").Command
		if !strings.Contains(command, vm.id()) || strings.Contains(command, disk.id()) != want {
			t.Errorf("%s: %s", options, command)
		}
	}
}

func TestAnUnknownOwnerIsOneQuestion(t *testing.T) {
	t.Parallel()
	b := found().wants(disk).fails(disk, model.Create, model.CauseAlreadyExists, model.NotSent).holds(disk, "Succeeded").
		writes(vnet, pipeline, otherRun, -20*time.Minute, done...).writes(disk, pipeline, otherRun, -20*time.Minute, done...)
	var questions []model.Step
	for _, step := range triage.Analyse(b.cloned().Case).Steps {
		if step.Question != "" {
			questions = append(questions, step)
		}
	}
	want := "Your pipeline's identity created " + string(disk.address) + ", " + string(vnet.address) + " 20 minutes before this run. Was that an earlier attempt to apply this stack?"
	if len(questions) != 1 || questions[0].Question != want || questions[0].Records != model.Ours || questions[0].Command != "" {
		t.Errorf("the questions are %+v", questions)
	}
}

func TestStepsTickThemselves(t *testing.T) {
	t.Parallel()
	b := killedAfterCreate().cloned()
	later := b.Collection.FinishedAt.Add(time.Minute)
	check := func(c model.Check) func(builder) {
		return func(b builder) { b.Checks = append(b.Checks, c) }
	}
	for _, stage := range []struct {
		event func(builder)
		want  string
	}{
		{func(builder) {}, ""},
		{func(b builder) { b.states(model.JobDead, "lock-1") }, "confirm_job_dead"},
		{func(b builder) {
			b.Rehearsal = &model.Rehearsal{State: b.State.Stamp, Imports: []model.RehearsedImport{{To: vnet.address, ID: vnet.id(), Result: model.ImportClean}}}
		}, "confirm_job_dead import"},
		{check(model.Check{At: started, Plan: "recovery.tfplan", Passed: true}), "confirm_job_dead import"},
		{check(model.Check{At: later, Plan: "other.tfplan", Passed: true}), "confirm_job_dead import"},
		{check(model.Check{At: later, Plan: "stacks/shop/recovery.tfplan", Passed: true, Live: true}), "confirm_job_dead pause_pipelines unlock import plan check"},
		{check(model.Check{At: later, Plan: "stacks/shop/recovery.tfplan"}), "confirm_job_dead import"},
		{func(b builder) { b.Verification = &model.Verification{At: later} }, "confirm_job_dead import"},
		{func(b builder) { b.Verification.Passed = true }, "confirm_job_dead pause_pipelines unlock import plan check apply verify"},
	} {
		ticked := slices.DeleteFunc(triage.Analyse(b.edit(stage.event).Case).Steps, func(s model.Step) bool { return !s.Done })
		if got := strings.ReplaceAll(actionsOf(ticked), "✓", ""); got != stage.want {
			t.Errorf("done: %q, want %q", got, stage.want)
		}
	}
}

func TestImportBlocksAreLimitedToTheRunsWorkspace(t *testing.T) {
	t.Parallel()
	old := func(b builder) { b.Plan.TerraformVersion = "1.6.6" }
	for name, test := range map[string]struct {
		c         builder
		workspace string
		warned    bool
	}{
		"the only workspace":   {provenOrphan().cloned().edit(func(b builder) { b.Collection.Checkout.Usage.BackendConfig = nil }), "", false},
		"one of several":       {provenOrphan().cloned().inWorkspace("prod"), "prod", false},
		"before for_each":      {provenOrphan().cloned().inWorkspace("prod").edit(old), "", true},
		"a state for each key": {provenOrphan().cloned(), "", true},
	} {
		d := triage.Analyse(test.c.appliedInCI().Case)
		if warned := strings.Contains(stepWith(t, d, "import").Text, "every environment"); len(d.Imports) != 1 || d.Imports[0].Workspace != test.workspace || warned != test.warned {
			t.Errorf("%s: imports %+v, warned %v", name, d.Imports, warned)
		}
	}
}

func TestOnlyThePipelineWritesInCI(t *testing.T) {
	t.Parallel()
	for _, b := range []builder{mixedIncident(), killedAfterCreate(), taintedAt(disk), hurt(), provenOrphan()} {
		d := triage.Analyse(b.cloned().appliedInCI().Case)
		for _, step := range d.Steps {
			for _, write := range []string{" apply", " untaint", " force-unlock", " delete ", " import "} {
				if strings.Contains(strings.ReplaceAll(step.Command, "failed apply", ""), write) {
					t.Errorf("%s prints %s", step.Action, step.Command)
				}
			}
		}
	}
}
