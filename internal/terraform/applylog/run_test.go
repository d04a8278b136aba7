package applylog

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/model"
)

const commit = "8e06893a6bffad7dabb39bd1708db7965ba74970"

// step is a GitHub step's heading.
func step(script string, env ...string) string {
	first, _, _ := strings.Cut(script, "\n")
	return "##[group]Run " + first + "\n" + script + "\nshell: /usr/bin/bash -e {0}\nenv:\n  " + strings.Join(append(env, "CI: true"), "\n  ") + "\n##[endgroup]\n"
}

func refreshOf(id string) string { return "azurerm_subnet.old: Refreshing state... [id=" + id + "]\n" }

func planOf(name string) string {
	return "\nTerraform will perform the following actions:\n\n  # azurerm_subnet.a will be created\n  + resource \"azurerm_subnet\" \"a\" {\n" +
		"      + name = \"" + name + "\"\n    }\n\nPlan: 1 to add, 0 to change, 0 to destroy.\n"
}

const failedApply = startA + "\n" + busy

// sketch spells what a log shows of each of its applies.
func sketch(log *model.ApplyLog) string {
	var lines []string
	for _, l := range log.Each() {
		s := l.Settings
		words := []string{fmt.Sprint("attempts=", l.Attempts), s.Commit[:min(9, len(s.Commit))], s.Dir, s.Workspace}
		for _, v := range slices.Concat(s.BackendConfig, s.Variables) {
			if v.Missing {
				v.Value = "?"
			}
			words = append(words, strings.Trim(v.Name+"="+v.Value+v.File, "="))
		}
		if words = append(words, l.Mode.Flags()...); l.Plan != nil && len(l.Plan.Changes) > 0 {
			words = append(words, "plan:"+l.Plan.Changes[0].After.Get("name").Text())
		}
		lines = append(lines, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return strings.Join(lines, " | ")
}

func TestSettingsAndApplies(t *testing.T) {
	checkout := "[command]/usr/bin/git log -1 --format='%H'\n'" + commit + "'\n"
	wide := strings.Repeat("w", 90)
	const destroyPlan = "\nTerraform will perform the following actions:\n\n  # azurerm_subnet.old will be destroyed\n%s  - resource \"azurerm_subnet\" \"old\" {\n" +
		"      - id = \"1\" -> null\n    }\n\nPlan: 0 to add, 0 to change, 1 to destroy.\nazurerm_subnet.old: Destroying... [id=1]\n"
	tests := []struct{ name, log, want string }{
		{"GitHub", "HEAD is now at 1234567 old\n" + checkout + step("terraform -chdir=net init \\\n  -backend-config=\"key=$STAGE.tfstate\" -backend-config b.hcl", "STAGE: prod") +
			step("cd net\nterraform apply -var 'a=x y' -var-file=p.tfvars -var b=$UNSET -target='module.m[\"k\"]' 2>&1 | tee log", "TF_VAR_r: 41", "TF_VAR_t: ***", "TF_VAR_u: {", "\n}") +
			planOf("n") + failedApply,
			`attempts=1 8e06893a6 net key=prod.tfstate b.hcl r=41 t=? u=? a=x y p.tfvars b=? -target=module.m["k"] plan:n`},
		{"setup-terraform's wrapper", step("cd net && terraform apply -var a=$A -var b=\"$B\"") + "[command]/tmp/x/terraform-bin apply -var a=1 -var b=two words\n" + failedApply,
			"attempts=1 net a=1 b=?"},
		{"Azure Pipelines", "##[command]git checkout --progress --force refs/remotes/origin/" + commit + "\nHEAD is now at 8e06893 x\n##[section]Starting: Init\n" +
			"[command]C:\\tools\\terraform.exe init -backend-config=key=a.tfstate\n##[section]Starting: Apply\n" +
			"[command]C:\\tools\\terraform.exe apply -auto-approve -var-file=D:\\a\\p.tfvars -replace=azurerm_subnet.a[\"k\"]\n" + failedApply,
			`attempts=1 8e06893a6 key=a.tfstate D:\a\p.tfvars -replace=azurerm_subnet.a["k"]`},
		{"GitLab", "Checking out 8e06893a as detached HEAD (ref is main)...\n$ cd \"${CI_PROJECT_DIR}/stacks/net\"\n$ export TF_VAR_a=1\n$ tofu workspace select -or-create prod\n" +
			"$ tofu plan -out=p.tfplan -var b=2\n" + planOf("n") + "$ tofu apply p.tfplan\n" + failedApply,
			"attempts=1 8e06893a stacks/net prod a=1 b=2 plan:n"},
		{"two repositories", checkout + strings.ReplaceAll(checkout, "8e0", "111") + failedApply, "attempts=1"},
		{"dev, then prod, in one script", step("terraform init -backend-config=key=dev\nterraform apply -var-file=dev\nterraform init -backend-config=key=prod\nterraform apply -var-file=prod") +
			planOf("d") + startA + doneA + applied + planOf("p") + failedApply,
			"attempts=1 key=dev dev plan:d | attempts=1 key=prod prod plan:p"},
		{"two failures on two states, with no command", refreshOf("dev") + planOf("d") + failedApply + refreshOf("prod") + planOf("p") + failedApply,
			"attempts=1 plan:d | attempts=1 plan:p"},
		{"a retry", step("for i in 1 2; do terraform apply -var-file=p && break; done") + refreshOf("1") + planOf("first") + failedApply + refreshOf("1") + planOf("second") + failedApply,
			"attempts=2 p plan:first"},
		{"both plans, then both applies", "$ terraform -chdir=a plan -out=x\n" + planOf("a") + "$ terraform -chdir=b plan -out=x\n" + planOf("b") +
			"$ terraform -chdir=a apply x\n" + failedApply + "$ terraform -chdir=b apply x\n" + failedApply,
			"attempts=1 a plan:a | attempts=1 b plan:b"},
		{"a plan that is shown again", planOf("a") + "Saved the plan to: a\n" + planOf("a") + failedApply, "attempts=1 plan:a"},
		{"two widest lines in a plan", strings.Replace(planOf(wide), "    }", `      + note = "`+wide+"\"\n    }", 1) + startA, "attempts=1 plan:" + wide},
		{"either of two plans", planOf("a") + "Saved the plan to: a\n" + planOf("b") + "Saved the plan to: b\n" + failedApply, "attempts=1"},
		{"a plan that the apply does not keep to", planOf("a") + "azurerm_subnet.b: Creating...\n", "attempts=1"},
		{"two inits in folders that the log hides", step("terraform init -backend-config=key=a") + step("terraform init -backend-config=key=b") + step("terraform apply") + failedApply,
			"attempts=1"},
		{"a script that destroys or applies", step("if [ $X = y ]; then\n terraform destroy -var a=1\nelse\n terraform apply\nfi") + "azurerm_subnet.a: Destroying... [id=1]\n", "attempts=1"},
		{"destroy", "+ terraform destroy -auto-approve\nazurerm_subnet.a: Destroying... [id=1]\n", "attempts=1 -destroy"},
		{"destroy, with no command", refreshOf("1") + fmt.Sprintf(destroyPlan, ""), "attempts=1 -destroy plan:"},
		{"a destroy that found everything gone", refreshOf("1") + "No changes. No objects need to be destroyed.\n\nError: Failed to save state\n", "attempts=1 -destroy"},
		{"the last resource is removed", refreshOf("1") + fmt.Sprintf(destroyPlan, "  # (because azurerm_subnet.old is not in configuration)\n"), "attempts=1 plan:"},
		{"-target, with no command", planOf("n") + "╷\n│ Warning: Resource targeting is in effect\n╵\n" + failedApply, "attempts=1 -target=azurerm_subnet.a plan:n"},
	}
	for _, tt := range tests {
		if got := sketch(read(t, tt.log)); got != tt.want {
			t.Errorf("%s:\n got %s\nwant %s", tt.name, got, tt.want)
		}
	}
}

func TestJoinGivesThePlanJobsPlanToTheApply(t *testing.T) {
	planJob := read(t, "$ terraform plan -out=p -var a=1\n"+refreshOf("1")+planOf("n"))
	joined := Join(planJob, read(t, "$ terraform apply p\n"+failedApply), read(t, planOf("later")+failedApply))
	if got, want := sketch(joined), "attempts=2 a=1 plan:n"; got != want || len(joined.Refreshed) != 1 || joined.Refreshed[0].ID != "1" {
		t.Errorf("got %s, want %s; refreshed %v", got, want, joined.Refreshed)
	}
	if other := Join(planJob, read(t, "azurerm_subnet.b: Creating...\n")); other.Plan != nil {
		t.Error("an apply of another stack got the plan")
	}
}

func TestVariablesAreNeverStored(t *testing.T) {
	apply := "$ terraform apply -var password=hunter2\n" + startA + doneA + applied
	stored, err := json.Marshal([]any{read(t, apply), read(t, apply+apply), read(t, apply).Settings})
	if err != nil || strings.Contains(string(stored), "hunter2") {
		t.Errorf("%v: %s", err, stored)
	}
}

func TestAFailedActionIsNoFaultOfTheConfiguration(t *testing.T) {
	log := read(t, startA+doneA+`
Error: Error when invoking action

  on main.tf line 8, in resource "azurerm_subnet" "a":
   8:     actions = [action.azurerm_virtual_machine_power.off]

running action: the connection was lost
`)
	if f := log.Failures[0]; f.Cause == model.CauseInvalidConfig || f.Stage == model.NotSent {
		t.Errorf("got %+v", f)
	}
}

func TestActionsAndProvisioners(t *testing.T) {
	const call = "action.azurerm_virtual_machine_power.off (triggered by azurerm_subnet.a)"
	const hook = `{"@level":"info","@message":"Action %s: action.azurerm_virtual_machine_power.off","hook":{"action":{"addr":"action.azurerm_virtual_machine_power.off"},` +
		`"lifecycle":{"resource":{"addr":"azurerm_subnet.a"},"trigger_event":"AfterCreate"}},"type":"action_%s"}` + "\n"
	tests := []struct {
		lines, event string
		want         model.Outcome
	}{
		{"Action started: " + call + "\nAction " + call + ": stopping\n", "", model.InFlight},
		{"Action started: " + call + "\nAction complete: " + call + "\n", "", model.Completed},
		{"Action started: " + call + "\nAction failed: " + call + " - it broke\n", "", model.Failed},
		{fmt.Sprintf(hook, "started", "start") + fmt.Sprintf(hook, "errored", "errored"), "after_create", model.Failed},
	}
	for _, tt := range tests {
		log := read(t, startA+"azurerm_subnet.a: Provisioning with 'local-exec'...\n"+doneA+tt.lines)
		want := model.Invocation{Action: "action.azurerm_virtual_machine_power.off", Trigger: "azurerm_subnet.a", Event: tt.event, Outcome: tt.want}
		if !slices.Equal(log.Invocations, []model.Invocation{want}) || !log.Operations[0].Provisioned {
			t.Errorf("%s: got %+v", tt.lines, log)
		}
	}
}

func TestAPrintedPlanIsDatedOnlyByItsRefresh(t *testing.T) {
	const refresh = "2026-03-01T02:00:00Z azurerm_route_table.a: Refreshing state... [id=/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/routeTables/a]\n"
	rest := withPrefix("2026-03-01T03:00:00Z ", `Terraform will perform the following actions:

  # azurerm_route_table.a will be destroyed
  - resource "azurerm_route_table" "a" {
      - name = "a" -> null
    }

Plan: 0 to add, 0 to change, 1 to destroy.
azurerm_route_table.a: Destroying... [id=/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/routeTables/a]
`)
	for text, want := range map[string]time.Time{refresh + rest: time.Date(2026, 3, 1, 2, 0, 0, 0, time.UTC), rest: {}} {
		if log, err := Read(strings.NewReader(text)); err != nil || log.Plan == nil || !log.Plan.Timestamp.Equal(want) {
			t.Errorf("got the plan %+v and the error %v, want the time %v", log.Plan, err, want)
		}
	}
}
