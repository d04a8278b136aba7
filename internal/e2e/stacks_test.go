//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"tftriage/internal/lab"
	"tftriage/internal/lab/rig"
	"tftriage/internal/model"
)

// These are stacks other than the textbook one.

const stackNetwork = `
variable "name" { default = "vnet-stack" }

resource "azurerm_virtual_network" "main" {
  name                = var.name
  location            = "westeurope"
  resource_group_name = "rg-stack"
  address_space       = ["10.1.0.0/16"]
}
`

// orphan fails an apply after Azure has made the network.
func (s *stack) orphan() {
	s.t.Helper()
	s.group("rg-stack")
	s.failApply(lab.Fault{Kind: lab.FailPoll, Match: "virtualNetworks/vnet-stack"})
	s.Lab.Lift()
}

// wantImport collects with no file named, and expects the network's import, in commands for the tool.
func (s *stack) wantImport(tool string, args ...string) (*model.Case, *model.Diagnosis) {
	s.t.Helper()
	c := s.collected(args...)
	d, exit := s.diagnose(c.Name)
	id := lab.GroupID("rg-stack") + "/providers/Microsoft.Network/virtualNetworks/vnet-stack"
	if exit != 11 || len(d.Imports) != 1 || d.Imports[0].ID != id || c.Replan == nil || c.Refresh == nil {
		s.t.Fatalf("exit %d, gaps %+v:\n%s", exit, c.Gaps, s.Tftriage("diagnose", "--verbose", c.Name).Output)
	}
	var commands string
	for _, step := range d.Steps {
		commands += "\n" + step.Command
	}
	if !strings.Contains(commands, "\n"+tool+" plan") {
		s.t.Errorf("the steps should run %s:%s", tool, commands)
	}
	return c, d
}

const stackEncryption = `
variable "passphrase" { sensitive = true }

terraform {
  encryption {
    key_provider "pbkdf2" "main" {
      passphrase = %s
    }
    method "aes_gcm" "main" {
      keys = key_provider.pbkdf2.main
    }
    state {
      method   = method.aes_gcm.main
      enforced = true
    }
    plan {
      method   = method.aes_gcm.main
      enforced = true
    }
  }
}
`

func encryptedStack(t *testing.T, passphrase string) *stack {
	t.Helper()
	s := newStack(t, rig.Spec{
		Tool: "tofu", Env: []string{"TF_VAR_passphrase=a-passphrase-for-this-test"},
		Files: map[string]string{"main.tf": stackNetwork, "encryption.tf": fmt.Sprintf(stackEncryption, passphrase)},
	})
	s.orphan()
	if !strings.Contains(string(s.State().Data), "encrypted_data") {
		t.Fatal("the state is not encrypted")
	}
	return s
}

func TestOpenTofuWithEncryptedStateAndPlan(t *testing.T) {
	t.Parallel()
	s := encryptedStack(t, "var.passphrase")
	c, _ := s.wantImport("tofu")
	if c.State.Encrypted || c.Plan.Saved == nil || c.Plan.Saved.Workspace != "default" || len(c.Gaps) > 0 {
		t.Errorf("state %+v, plan %+v, gaps %+v", c.State, c.Plan.Saved, c.Gaps)
	}

	s.Env = []string{"TF_VAR_passphrase=another-passphrase-altogether"}
	locked := s.collected()
	if d, _ := s.diagnose(locked.Name); !locked.State.Encrypted || locked.State.Stamp != c.State.Stamp || d.SafeToRerun || len(d.Imports) > 0 {
		t.Errorf("without the key, only the stamp is known: %+v, %q", locked.State, d.Headline)
	}
	if gaps := fmt.Sprint(locked.Gaps); !strings.Contains(gaps, "TF_ENCRYPTION") || strings.Contains(gaps, "altogether") {
		t.Errorf("the gaps should ask for the key, and not show it: %s", gaps)
	}
}

// A key that only tofu can work out stands for one from a key vault.
func TestOpenTofuDecryptsWhatAPassphraseDoesNot(t *testing.T) {
	t.Parallel()
	if c, _ := encryptedStack(t, "sha256(var.passphrase)").wantImport("tofu"); c.Plan.Saved != nil {
		t.Errorf("the plan should have come as JSON: %+v", c.Plan.Saved)
	}
}

func TestTerragruntUnit(t *testing.T) {
	t.Parallel()
	s := layOut(t, newLab(t), rig.Spec{Tool: "terragrunt", Env: []string{"TG_TF_PATH=terraform", "TG_NON_INTERACTIVE=true"}})
	hooks := s.Outside("hooks")
	must(t, os.Remove(s.Path("versions.tf")))
	must(t, s.Write(".gitignore", ".terragrunt-cache/\n*.log\n"))
	must(t, s.Write("../module/versions.tf", rig.Versions(rig.Current(), "")))
	must(t, s.Write("../module/main.tf", strings.Replace(stackNetwork, "vnet-stack", "not-the-input", 1)))
	must(t, s.Write("terragrunt.hcl", fmt.Sprintf(`
terraform {
  source = "../module"
  before_hook "note" {
    commands = ["init", "plan", "state", "show"]
    execute  = ["touch", %q]
  }
}

generate "backend" {
  path      = "backend.tf"
  if_exists = "overwrite"
  contents  = <<-HCL
    terraform {
    %s}
  HCL
}

inputs = { name = "vnet-stack" }
`, hooks, rig.AzureBackend(s.Key))))
	must(t, s.Init())
	s.orphan()
	must(t, os.Remove(hooks))

	c, _ := s.wantImport("terragrunt")
	wantFreshPlan(t, c, "azurerm_virtual_network.main", "vnet-stack")
	if _, err := os.Stat(hooks); err == nil {
		t.Error("a Terragrunt hook ran")
	}
}

func TestTerraform15WithAzurerm3(t *testing.T) {
	t.Parallel()
	// This backend asks the metadata host only about a cloud whose name it does not know.
	s := newStack(t, rig.Spec{Toolset: rig.Legacy(), Env: []string{"ARM_ENVIRONMENT=LabCloud"}, Files: map[string]string{"main.tf": stackNetwork}})
	s.group("rg-stack")
	// This provider keeps retrying a refused poll, so the run is killed instead.
	s.failApply(lab.Fault{Kind: lab.Hang, Match: "virtualNetworks/vnet-stack"})
	s.Lab.Lift()
	if c, _ := s.wantImport("terraform", "--identity", lab.Pipeline.ObjectID()); c.Replan.TerraformVersion != "1.5.7" || len(c.Gaps) > 0 {
		t.Errorf("planned with %s; gaps %+v", c.Replan.TerraformVersion, c.Gaps)
	}
}

func TestPostgresBackend(t *testing.T) {
	t.Parallel()
	connection, query := startPostgres(t)
	s := newStack(t, rig.Spec{Env: []string{"PG_CONN_STR=" + connection}, Files: map[string]string{
		"main.tf":     stackNetwork + `resource "terraform_data" "recorded" {}`,
		"versions.tf": rig.Versions(rig.Current(), "  backend \"pg\" {}\n"),
	}})
	must(t, s.Terraform("workspace", "new", "prod").Err())
	s.orphan()
	// xmin changes with any write to a row, even of the same bytes.
	const rows = "select name, xmin from terraform_remote_state.states order by name"
	before := query(rows)

	c, d := s.wantImport("terraform")
	if len(c.State.Objects) != 1 || c.Lock != nil || d.Gates[0].Status != model.Unknown {
		t.Errorf("state %+v, lock %+v, gate %+v", c.State, c.Lock, d.Gates[0])
	}
	if typo := s.collected("--workspace", "typo", "--quick"); typo.State != nil || !strings.Contains(fmt.Sprint(typo.Gaps), "prod") {
		t.Errorf("an unknown workspace should be refused, naming the others: %+v", typo.Gaps)
	}
	if after := query(rows); after != before {
		t.Errorf("the database changed from\n%sto\n%s", before, after)
	}
}

// startPostgres starts a server on a loopback port, for this test alone.
func startPostgres(t *testing.T) (connection string, query func(sql string) string) {
	t.Helper()
	var bin string
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(debian) > 0 {
		bin = filepath.Dir(debian[len(debian)-1])
	} else {
		bin = filepath.Dir(tool(t, "initdb"))
	}
	dir, err := os.MkdirTemp("", "tftriage-pg-") // t.TempDir is closed to other users
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	owner := &syscall.SysProcAttr{}
	if os.Getuid() == 0 { // PostgreSQL does not run as root
		nobody, err := user.Lookup("nobody")
		must(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		must(t, os.Chown(dir, uid, gid))
		owner.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	run := func(program string, args ...string) string {
		cmd := exec.Command(filepath.Join(bin, program), args...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, []string{"PGDATA=" + filepath.Join(dir, "data")}, owner
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", program, err, out)
		}
		return string(out)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	port := free.Addr().(*net.TCPAddr).Port
	run("initdb", "--auth=trust", "--username=terraform", "--no-sync")
	must(t, free.Close())
	run("pg_ctl", "start", "--wait", "--timeout=300", "--log=server.log", "-o", fmt.Sprintf("-h 127.0.0.1 -p %d -k %s -F", port, dir))
	t.Cleanup(func() { run("pg_ctl", "stop", "--mode=immediate") })
	connection = fmt.Sprintf("postgres://terraform@127.0.0.1:%d/postgres?sslmode=disable", port)
	return connection, func(sql string) string { return run("psql", "--no-psqlrc", "-At", "-c", sql, connection) }
}
