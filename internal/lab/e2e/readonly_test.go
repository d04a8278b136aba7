//go:build e2e && linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
)

// remoteStates reads this stack's own state, and states that do not exist, in each way that a configuration can.
// A precondition fails the plan unless every value is right.
func remoteStates() map[string]string {
	place := fmt.Sprintf(`{ storage_account_name = %q, container_name = %q }`, standin.StateAccount, standin.StateContainer)
	return map[string]string{
		"remote.tf": `
locals {
  place = ` + place + `
}
data "terraform_remote_state" "each" {
  for_each = toset(["app", "no-such-key"])
  backend  = "azurerm"
  config   = merge(local.place, { key = sensitive("${each.key}.tfstate") })
  defaults = { name = "fallback" }
}
module "reader" {
  source = "./reader"
  place  = local.place
}
check "inside" {
  data "terraform_remote_state" "checked" {
    backend = "azurerm"
    config  = merge(local.place, { key = "checked.tfstate" })
  }
  assert {
    condition     = data.terraform_remote_state.checked.outputs != null
    error_message = "No outputs."
  }
}
output "all" {
  value = 1
  precondition {
    condition = join(" ", [for s in [data.terraform_remote_state.each["app"], data.terraform_remote_state.each["no-such-key"],
    data.terraform_remote_state.json, module.reader] : s.outputs.name]) == "real fallback real other"
    error_message = "A remote state gave the wrong value."
  }
}
`,
		"remote.tf.json": fmt.Sprintf(`{"data": {"terraform_remote_state": {"json": {"backend": "azurerm", "config": {
			"storage_account_name": "${local.place[\"storage_account_name\"]}", "container_name": %q, "key": "${lower(\"APP\")}.tf%%{ if true }state%%{ endif }"}}}}}`, standin.StateContainer),
		"reader/main.tf": `
variable "place" {}
data "terraform_remote_state" "it" {
  backend  = "azurerm"
  config   = merge(var.place, { key = "app.tfstate" })
  defaults = { name = "other" }
}
output "outputs" { value = data.terraform_remote_state.it.outputs }
`,
		"reader/override.tf": `data "terraform_remote_state" "it" { workspace = "no-such-workspace" }`,
	}
}

func TestAPlanNeverReachesARemoteStatesBackend(t *testing.T) {
	t.Parallel()
	for _, tool := range []string{"terraform", "tofu"} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			s := newStack(t, rig.Spec{Tool: tool, Files: map[string]string{
				"main.tf": builtinBase + `output "name" { value = "real" }`, "versions.tf": "terraform {\n" + rig.AzureBackend("app.tfstate") + "\n}\n",
			}})
			must(t, s.Baseline())
			must(t, s.WriteAll(remoteStates()))
			if got := s.drift(0, "--binary", tool).Stacks[0]; got.Error != "" {
				t.Error(got.Error)
			}

			must(t, s.Write("far.tf", `data "terraform_remote_state" "far" { backend = "gcs" }`))
			if got := s.drift(1, "--binary", tool).Stacks[0]; !strings.Contains(got.Error, "data.terraform_remote_state.far") || got.Next == "" {
				t.Errorf("a backend that only Terraform can read: %+v", got)
			}
		})
	}
}

// leftBehind lists the files in a temporary folder, and the processes that run in it.
func leftBehind(temp string) (left []string) {
	left, _ = filepath.Glob(filepath.Join(temp, "tftriage-*")) // the patterns are valid
	processes, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range processes {
		if dir, err := os.Readlink(link); err == nil && strings.HasPrefix(dir, temp) {
			left = append(left, link)
		}
	}
	return left
}

func TestAStoppedCommandLeavesNoStateAndNoProvider(t *testing.T) {
	t.Parallel()
	s := newStack(t, mainTF(securityGroup("a")))
	s.group("rg-ci")
	must(t, s.Baseline())
	temp, err := os.MkdirTemp("", "left") // a provider's socket needs a short path
	must(t, err)
	defer os.RemoveAll(temp)
	s.Env = append(s.Env, "TMPDIR="+temp)

	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		refreshing := make(chan struct{}, 1)
		s.Lab.Lift()
		s.Lab.Inject(standin.Fault{Kind: standin.Stall, Reads: true, Match: "nsg-a", Then: func() {
			select {
			case refreshing <- struct{}{}:
			default:
			}
		}})
		cmd := s.Command(standin.OnCall, s.Product, "drift")
		process := s.Launch(cmd)
		select {
		case <-refreshing:
		case <-process.Done():
			t.Fatalf("no provider read the resource:\n%s", process.Output())
		}
		if running := leftBehind(temp); len(running) < 3 {
			t.Fatalf("want a folder, Terraform and a provider, got %v", running)
		}
		must(t, cmd.Process.Signal(signal))
		process.Wait()
		for deadline := time.Now().Add(30 * time.Second); len(leftBehind(temp)) > 0; time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("after %v these remain: %v", signal, leftBehind(temp))
			}
		}
	}
}
