//go:build e2e

package e2e

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/lab/ciserver"
	"tftriage/internal/lab/relay"
	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

const releasedNetwork = labNetwork + `
variable "size" {}
variable "release" {}

resource "azurerm_subnet" "app" {
  name                 = "snet-${var.release}"
  resource_group_name  = "rg-lab"
  virtual_network_name = azurerm_virtual_network.main.name
  address_prefixes     = ["10.1.0.0/${var.size}"]
}
`

// serveRun serves a run, and signs the stack's commands in to its CI system.
func (s *stack) serveRun(run ciserver.Run) *ciserver.Server {
	server := ciserver.Start(run)
	s.t.Cleanup(func() {
		if server.Close(); len(server.Faults()) > 0 {
			s.t.Errorf("a request wrote, or took the token to storage: %v", server.Faults())
		}
	})
	s.Env = append(s.Env, server.Env()...)
	return server
}

// stamped puts the time before each line, as the three systems do.
func stamped(at time.Time, text string) string {
	prefix := at.UTC().Format("2006-01-02T15:04:05.0000000Z ")
	return prefix + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+prefix) + "\n"
}

// The job has no saved plan, and gives its backend key and its variables on the command line.
// The responder has a clone of a monorepo that was never initialised, and whose main has moved on.
func TestARunsURLIsEnoughInAFreshClone(t *testing.T) {
	t.Parallel()
	const (
		initLine  = "terraform init -backend-config=key=prod.tfstate"
		applyLine = "terraform apply -auto-approve -var-file=envs/prod.tfvars -var release=r41"
	)
	versions := rig.Versions(rig.Current(), strings.Replace(rig.AzureBackend(""), `key                  = ""`, "", 1))
	s := layOut(t, newLab(t), rig.Spec{Files: map[string]string{
		"stacks/network/versions.tf": versions, "stacks/network/main.tf": releasedNetwork, "stacks/network/envs/prod.tfvars": "size = 24\n",
		"stacks/data/versions.tf": versions, "stacks/data/main.tf": `resource "terraform_data" "other" {}`,
	}})
	must(t, os.Remove(s.Path("versions.tf")))
	s.group("rg-lab")
	s.Lab.Age(48 * time.Hour)
	initialised := s.Shell("cd stacks/network && " + initLine)
	must(t, initialised.Err())
	commit, err := s.Commit("Add the network")
	must(t, err)
	must(t, s.KeepProvider(relay.SchemasFor(releasedNetwork)))
	s.Lab.Inject(standin.Fault{Kind: standin.Conflict, Match: "/snet-r41"})
	started, applied := time.Now(), s.Shell("cd stacks/network && "+applyLine)
	if s.Lab.Lift(); applied.Exit == 0 {
		t.Fatalf("the apply did not fail:\n%s", applied.Output)
	}
	output := stamped(time.Now(), applied.Output)
	must(t, s.Write("stacks/network/envs/prod.tfvars", "size = 26\n"))
	_, err = s.Commit("Move on")
	must(t, err)
	must(t, s.Shell("git clone -q . ../clone").Err())
	s.Dir = s.Outside("clone")
	s.NewProvider()

	for system, commands := range map[model.CISystem]string{
		model.GitHubActions:  "##[group]Run " + initLine + "\n" + initLine + "\n##[endgroup]\n" + initialised.Output + "##[group]Run " + applyLine + "\n" + applyLine + "\n##[endgroup]\n",
		model.AzurePipelines: "##[section]Starting: Terraform\n[command]/usr/bin/" + initLine + "\n" + initialised.Output + "[command]/usr/bin/" + applyLine + "\n",
		model.GitLab:         "$ cd stacks/network\n$ " + initLine + "\n" + initialised.Output + "$ " + applyLine + "\n",
	} {
		server := s.serveRun(ciserver.Run{Commit: commit, Jobs: []ciserver.Job{
			{Name: "lint", Log: "All files are formatted.\n"}, {Name: "deploy", Log: stamped(started, commands) + output, Failed: true, Started: started},
		}})
		s.readOnly(func() {
			d, exit := s.diagnose(server.URL(system))
			if !d.SafeToRerun || exit != 0 || d.Context.Commit != commit || d.Context.ApplyIn != model.ApplyInCI || d.Usage.Dir != "stacks/network" || d.Usage.Ahead != 1 {
				t.Errorf("%s: exit %d: %s\n%v\ngaps %+v\ncontext %+v\nusage %+v", system, exit, d.Headline, d.Reasons, d.Gaps, d.Context, d.Usage)
			}
			if last, _ := s.diagnose("last"); last.Case != d.Case {
				t.Errorf("last is %s, want %s", last.Case, d.Case)
			}
		})
	}
}

func TestAnHCPRunGivesItsLogAndItsErroredState(t *testing.T) {
	t.Parallel()
	s := newStack(t, mainTF(labNetwork))
	s.group("rg-lab")
	s.Lab.Inject(standin.Fault{Kind: standin.StateNotSaved})
	applied := s.Terraform("apply", "-json", "-auto-approve")
	s.Lab.Lift()
	errored, err := os.ReadFile(s.Path("errored.tfstate"))
	must(t, err)
	must(t, os.Remove(s.Path("errored.tfstate")))
	server := s.serveRun(ciserver.Run{Jobs: []ciserver.Job{{Name: "apply", Log: applied.Output, Failed: true}}, Artifacts: map[string]string{"errored.tfstate": string(errored)}})

	d, _ := s.diagnose(server.URL(model.HCPTerraform), "--quick")
	pushes := slices.ContainsFunc(d.Plan, func(step model.Step) bool { return strings.Contains(step.Text+step.Command, "push") })
	used := slices.ContainsFunc(d.Used, func(f model.File) bool { return f.Role == "errored_state" })
	if d.Verdict != model.VerdictEscalate || !pushes || !used {
		t.Errorf("%s: %s\nplan %+v\nfiles %+v", d.Verdict, d.Headline, d.Plan, d.Used)
	}
}

func TestAFailedDestroyEndsInAPassingVerify(t *testing.T) {
	t.Parallel()
	s := newStack(t, rig.Spec{Files: map[string]string{"main.tf": releasedNetwork, "prod.tfvars": "size = 24\nrelease = \"r41\"\n"}})
	s.group("rg-lab")
	must(t, s.KeepProvider(relay.SchemasFor(releasedNetwork)))
	must(t, s.Baseline("-var-file=prod.tfvars"))
	s.NewProvider()
	const destroy = "terraform destroy -auto-approve -var-file=prod.tfvars"
	s.Lab.Inject(standin.Fault{Kind: standin.Conflict, Match: "/vnet-lab", Method: http.MethodDelete})
	failed := s.Shell(destroy)
	if s.Lab.Lift(); failed.Exit == 0 {
		t.Fatalf("the destroy did not fail:\n%s", failed.Output)
	}
	must(t, s.Write(rig.LogFile, "$ "+destroy+"\n"+failed.Output))
	s.NewProvider()

	d, _ := s.diagnose()
	if !d.SafeToRerun || !slices.ContainsFunc(d.Steps, func(step model.Step) bool { return strings.Contains(step.Command, "-destroy") }) {
		t.Errorf("%s\n%v\nsteps %+v\ngaps %+v", d.Headline, d.Reasons, d.Steps, d.Gaps)
	}
	if r := s.Tftriage("verify", d.Case); r.Exit == 0 {
		t.Errorf("verify passed before the network was gone:\n%s", r.Output)
	}
	must(t, s.Shell(destroy).Err())
	must(t, s.Tftriage("verify", d.Case).Err())
}
