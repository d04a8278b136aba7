//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

// wantImported fails unless the diagnosis imports exactly these addresses.
func (r *recovery) wantImported(addresses ...model.Address) {
	r.t.Helper()
	var got []model.Address
	for _, i := range r.d.Imports {
		got = append(got, i.To)
	}
	if slices.Sort(got); !slices.Equal(got, addresses) {
		r.t.Fatalf("imports %v, want %v: %s\n%q", got, addresses, r.d.Headline, r.d.Reasons)
	}
}

// decide runs the command, starting with these words, that a step leaves to a person's judgement.
// It then diagnoses again, and must get the verdict.
func (r *recovery) decide(words string, verdict model.Verdict) {
	r.t.Helper()
	at := slices.IndexFunc(r.d.Steps, func(step model.Step) bool { return strings.Contains(step.Text, "`"+words) })
	if at < 0 {
		r.t.Fatalf("no step offers `%s`:\n%s", words, r.Tftriage("diagnose", r.dir).Stdout)
	}
	_, rest, _ := strings.Cut(r.d.Steps[at].Text, "`"+words)
	rest, _, _ = strings.Cut(rest, "`")
	must(r.t, r.Shell(words+strings.Replace(rest, "HOW YOU KNOW", "the run was adding it", 1)).Err())
	if r.d, _ = r.diagnose(r.dir, "--collect"); r.d.Verdict != verdict {
		r.t.Fatalf("want the verdict %s:\n%s", verdict, r.Tftriage("diagnose", r.dir).Stdout)
	}
}

func TestAVaultsSecretAndKeyAreRecovered(t *testing.T) {
	t.Parallel()
	vault, url := standin.GroupID("rg-vault")+"/providers/Microsoft.KeyVault/vaults/kv-beyond", standin.VaultURL("kv-beyond")
	s := newStack(t, mainTF(fmt.Sprintf(`
resource "azurerm_key_vault_secret" "db" {
  name         = "db"
  value        = "canary-secret-value"
  key_vault_id = %[1]q
}

resource "azurerm_key_vault_key" "disks" {
  name         = "disks"
  key_vault_id = %[1]q
  key_type     = "RSA"
  key_size     = 2048
  key_opts     = ["wrapKey", "unwrapKey"]

  rotation_policy {
    expire_after         = "P90D"
    notify_before_expiry = "P29D"
  }
}
`, vault)))
	s.group("rg-vault")
	must(t, s.Lab.Put(standin.Platform, vault, `{"location":"westeurope","properties":{"sku":{"family":"A","name":"standard"}}}`))
	s.Lab.Age(time.Hour)
	s.failApply(
		standin.Fault{Kind: standin.LoseReply, API: standin.APIVault, Match: "/secrets/db"},
		standin.Fault{Kind: standin.Refuse, API: standin.APIVault, Match: "/rotationpolicy"},
	)
	r := diagnosed(s, model.VerdictImport)
	r.wantImported("azurerm_key_vault_key.disks", "azurerm_key_vault_secret.db")
	// A scratch plan runs the real provider, which reads what the state records. Nothing is recorded yet.
	for _, sent := range s.Lab.Requests(standin.Responder) {
		if sent.API == standin.APIVault && strings.Contains(sent.UserAgent, "tftriage") && !strings.HasSuffix(sent.Path, "/versions") {
			t.Errorf("tftriage sent %s", sent)
		}
	}
	r.followSteps()
	if secrets, keys := s.Lab.SecretVersions(url+"/secrets/db"), s.Lab.SecretVersions(url+"/keys/disks"); secrets != 1 || keys != 1 {
		t.Errorf("the secret has %d versions and the key %d; want one each", secrets, keys)
	}
}

func TestABlobAndAManagementGroupsPolicyAreRecovered(t *testing.T) {
	t.Parallel()
	group := standin.ManagementGroupID("corp")
	s := newStack(t, mainTF(fmt.Sprintf(`
resource "azurerm_storage_blob" "page" {
  name                   = "site/index.html"
  storage_account_name   = %q
  storage_container_name = %q
  type                   = "Block"
}

resource "azurerm_management_group_policy_assignment" "tls" {
  name                 = "tls"
  management_group_id  = %q
  policy_definition_id = "/providers/Microsoft.Authorization/policyDefinitions/404c3081-a854-4457-ae30-26a93ef643f9"
}
`, standin.StateAccount, standin.StateContainer, group)))
	must(t, s.Lab.Put(standin.Platform, group, `{"properties":{"displayName":"Corp"}}`))
	s.Lab.Age(time.Hour)
	s.failApply(
		standin.Fault{Kind: standin.LoseReply, API: standin.APIBlob, Match: "/index.html"},
		standin.Fault{Kind: standin.LoseReply, Match: "/policyAssignments/tls"},
	)
	s.Lab.Lift()
	r := &recovery{stack: s, dir: s.Outside("case")}
	r.d, _ = s.diagnose("--case", r.dir, "--log", rig.LogFile, "--plan", rig.PlanFile, "--identity", standin.Pipeline.ObjectID())
	r.decide("az storage blob delete", model.VerdictImport)
	r.wantImported("azurerm_management_group_policy_assignment.tls")
	r.followSteps()
}

// directoryStack is a stack of the azuread provider alone, whose state is in the stand-in's storage.
func directoryStack(t *testing.T, config string) *stack {
	t.Helper()
	return newStack(t, rig.Spec{Files: map[string]string{"main.tf": config, "versions.tf": fmt.Sprintf(`terraform {
  required_providers {
    azuread = { source = "registry.terraform.io/hashicorp/azuread", version = %q }
  }

%s}
`, rig.Azuread, rig.AzureBackend("app.tfstate"))}})
}

// inDirectory sends a request to the stand-in's Microsoft Graph as another team.
func (s *stack) inDirectory(method, path, body string) standin.Object {
	s.t.Helper()
	answer, err := s.Lab.Directory(standin.OtherTeam, method, path, body)
	must(s.t, err)
	return answer
}

func (s *stack) wantInDirectory(path string, want int) {
	s.t.Helper()
	if got, _ := s.inDirectory(http.MethodGet, path, "")["value"].([]standin.Object); len(got) != want {
		s.t.Errorf("%s holds %v; want %d", path, got, want)
	}
}

var beyondApplication = fmt.Sprintf(`
resource "azuread_application" "api" {
  display_name = "orders-api"
  owners       = [%q]
}
`, standin.Pipeline.ObjectID())

func TestAnApplicationAndAMembershipAreRecoveredBesideATwin(t *testing.T) {
	t.Parallel()
	s := directoryStack(t, beyondApplication)
	theirs := standin.Text(s.inDirectory(http.MethodPost, "/applications", `{"displayName":"orders-api"}`), "id")
	group := standin.Text(s.inDirectory(http.MethodPost, "/groups", `{"displayName":"readers"}`), "id")
	s.Lab.Age(24 * time.Hour)
	must(t, s.Write("member.tf", fmt.Sprintf(`resource "azuread_group_member" "responder" {
  group_object_id  = %q
  member_object_id = %q
}
`, group, standin.Responder.ObjectID())))
	s.failApply(standin.Fault{Kind: standin.LoseReply, API: standin.APIDirectory, Method: http.MethodPost})
	// The application's creation time shows whose it is. A membership has none.
	r := diagnosed(s, model.VerdictEscalate)
	r.decide("tftriage attest", model.VerdictImport)
	r.wantImported("azuread_application.api", "azuread_group_member.responder")
	r.followSteps()
	s.wantInDirectory("/applications", 2)
	s.wantInDirectory("/groups/"+group+"/members", 1)
	if strings.Contains(string(s.State().Data), theirs) {
		t.Error("the state holds the other team's application")
	}
}

func TestSomeoneElsesApplicationOfTheSameNameIsNotImported(t *testing.T) {
	t.Parallel()
	s := directoryStack(t, beyondApplication)
	s.inDirectory(http.MethodPost, "/applications", `{"displayName":"orders-api"}`)
	s.Lab.Age(24 * time.Hour)
	s.failApply(standin.Fault{Kind: standin.Refuse, API: standin.APIDirectory, Method: http.MethodPost})
	diagnosed(s, model.VerdictRerun).wantImported()
}
