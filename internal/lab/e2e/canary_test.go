//go:build e2e

package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"filippo.io/age"

	"tftriage/internal/lab/canary"
	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

// The canaries read as plain words, so that no pattern can find them: only the allow-list can.
const canaryStack = `
variable "marked" {
  sensitive = true
}
variable "unmarked" {}
variable "defaulted" {
  default = "canary-variable-default"
}
variable "group" {
  default   = "rg-lab"
  sensitive = true
}
locals {
  unused = "canary-hcl-literal"
}

resource "azurerm_network_security_group" "app" {
  name                = "nsg-app"
  location            = "westeurope"
  resource_group_name = var.group
  tags                = { note = "canary-old-tag", "canary-tag-key" = var.unmarked }
}

resource "azurerm_network_security_rule" "web" {
  name                        = "web"
  resource_group_name         = var.group
  network_security_group_name = azurerm_network_security_group.app.name
  description                 = "canary-unmarked-attribute"
  priority                    = 100
  direction                   = "Inbound"
  access                      = "Allow"
  protocol                    = "Tcp"
  source_port_range           = "*"
  destination_port_range      = "443"
  source_address_prefix       = "*"
  destination_address_prefix  = "*"
}

resource "terraform_data" "settings" {
  input = { type = var.marked, url = "postgres://app:canary-url-password@db.example.com/app" }
}

output "marked" {
  value     = "canary-marked-output"
  sensitive = true
}
output "unmarked" {
  value = "canary-unmarked-output"
}
`

const canaryChange = `
variable "flag" {
  default = ""
}

resource "terraform_data" "seed" {
  provisioner "local-exec" {
    command = "echo canary-log-line | tr a-z A-Z"
  }
}

resource "azurerm_virtual_network" "main" {
  name                = "vnet-lab"
  location            = "westeurope"
  resource_group_name = "rg-lab"
  address_space       = ["10.1.0.0/16"]
  tags                = { flag = var.flag, marked = var.marked }
  depends_on          = [terraform_data.seed]
}
`

// canaryExport is an event as the portal exports it, with what the stand-in does not log.
const canaryExport = `[{"eventTimestamp": %q, "resourceId": %q, "caller": "netops@example.com",
  "operationName": {"value": "Microsoft.Network/routeTables/write"}, "status": {"value": "Succeeded"},
  "correlationId": "0f1e2d3c-4b5a-4978-8796-a5b4c3d2e1f0", "claims": {"uti": "canary-claim"},
  "properties": {"requestbody": "{\"properties\":{\"note\":\"canary-request-body\"}}"}}]`

func labCanaries() []string {
	return strings.Fields(`canary-variable-default canary-hcl-literal canary-old-tag canary-new-tag canary-tag-key
		canary-unmarked-attribute canary-url-password canary-marked-output canary-unmarked-output canary-log-line
		canary-marked-tfvars canary-unmarked-tfvars canary-saved-plan canary-backend-setting canary-private-blob
		canary-arm-property canary-claim canary-request-body canary7k2q9x4w1z8log`)
}

// failWithCanaries leaves a network unrecorded and a change of tags pending, under an error that quotes secrets.
func failWithCanaries(t *testing.T) (s *stack, dir string) {
	backend := strings.Replace(rig.AzureBackend("app.tfstate"), "  }\n", `    client_certificate_password = "canary-backend-setting"`+"\n  }\n", 1)
	s = newStack(t, rig.Spec{Files: map[string]string{
		"main.tf": canaryStack, "versions.tf": rig.Versions(rig.Current(), backend),
		"terraform.tfvars": "marked = \"canary-marked-tfvars\"\nunmarked = \"canary-unmarked-tfvars\"\n",
	}})
	group := s.group("rg-lab")
	must(t, s.Baseline())
	s.Lab.EditBlob(s.BlobName(), func(b *standin.Blob) {
		private := base64.StdEncoding.EncodeToString([]byte(`{"note":"canary-private-blob"}`))
		b.Data = regexp.MustCompile(`"private": "[^"]*"`).ReplaceAll(b.Data, []byte(`"private": "`+private+`"`))
	})
	changed := strings.Replace(canaryStack, `"canary-old-tag", "canary-tag-key" = var.unmarked }`,
		`"canary-new-tag", "canary-tag-key" = var.unmarked }`+"\n  depends_on = [azurerm_virtual_network.main]", 1)
	must(t, s.Write("main.tf", changed+canaryChange))
	must(t, s.Plan("-var", "flag=canary-saved-plan"))

	network := group + "/providers/Microsoft.Network/virtualNetworks/vnet-lab"
	message := "No reply for canary7k2q9x4w1z8log with canary-saved-plan, canary-url-password, canary-arm-property, " +
		base64.StdEncoding.EncodeToString([]byte("x:canary-marked-tfvars")) + " and " + url.QueryEscape("a b/canary-unmarked-attribute")
	r, err := s.Apply(standin.Fault{Kind: standin.FailPoll, Match: "/vnet-lab", Message: message})
	must(t, err)
	if !strings.Contains(r.Output, "canary7k2q9x4w1z8log") {
		t.Fatalf("the apply did not fail as planned:\n%s", r.Output)
	}
	s.Lab.Lift()
	body := s.Lab.Get(network)
	standin.Set(body, "properties.note", "canary-arm-property")
	data, err := json.Marshal(body)
	must(t, err)
	must(t, s.Lab.Put(standin.Pipeline, network, string(data)))

	dir = s.Outside("case")
	must(t, s.Tftriage("collect", "--case", dir, "--log", rig.LogFile, "--plan", rig.PlanFile).Err())
	export := fmt.Sprintf(canaryExport, time.Now().Add(-time.Hour).UTC().Format(time.RFC3339), group+"/providers/Microsoft.Network/routeTables/other")
	must(t, os.WriteFile(filepath.Join(dir, "portal-export.json"), []byte(export), 0o600))
	return s, dir
}

func TestNoCanaryLeavesALiveIncident(t *testing.T) {
	t.Parallel()
	s, dir := failWithCanaries(t)
	canaries := labCanaries()
	var raw strings.Builder
	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // a folder adds nothing
		raw.Write(data)
		return err
	}))
	if found := canary.Find(raw.String(), canaries...); len(found) != len(canaries) {
		t.Fatalf("the case holds only %v of %v", found, canaries)
	}

	key, err := age.GenerateX25519Identity()
	must(t, err)
	shareable, full, keyFile := s.Outside("b.tar.gz"), s.Outside("b.age"), s.Outside("key.txt")
	must(t, os.WriteFile(keyFile, []byte(key.String()), 0o600))
	run := func(wantExit int, args ...string) rig.Result {
		t.Helper()
		r := s.Tftriage(append(args, "--key-file", keyFile)...)
		if r.Exit != wantExit {
			t.Errorf("%s: exit %d, want %d:\n%s", r.Command, r.Exit, wantExit, r.Output)
		}
		canary.Absent(t, r.Command, r.Output, canaries...)
		return r
	}
	if r := run(0, "bundle", dir, "-o", shareable); r.Stderr != "" {
		t.Errorf("the bundle replays differently: %s", r.Stderr)
	}
	run(0, "bundle", dir, "--full", "-r", key.Recipient().String(), "-o", full)
	packed, err := os.ReadFile(shareable)
	must(t, err)
	for name, content := range canary.Unpack(t, packed) {
		canary.Absent(t, name, name+content, canaries...)
	}

	for _, name := range []string{dir, shareable, full} {
		var d model.Diagnosis
		must(t, json.Unmarshal([]byte(run(11, "diagnose", name, "--json").Stdout), &d))
		if len(d.Imports) != 1 || !strings.HasSuffix(d.Imports[0].ID, "/resourceGroups/rg-lab/providers/Microsoft.Network/virtualNetworks/vnet-lab") {
			t.Errorf("%s: imports %v", name, d.Imports)
		}
		run(11, "diagnose", name)
		run(0, "imports", name)
		run(0, "report", name, "--json")
		run(0, "report", name, "--html")
		if record := run(0, "report", name).Stdout; !strings.Contains(record, "No reply for (hidden)") {
			t.Errorf("the record lacks the masked error:\n%s", record)
		}
		canary.Absent(t, "the session on "+name, everyScreen(t, s, name, "--key-file", keyFile), canaries...)
	}

	for _, name := range []string{dir, full} {
		run(0, "imports", name, "--rehearse")
		run(13, "check", name, "--plan", rig.PlanFile)
		run(13, "check", name, "--plan", rig.PlanFile, "--json")
		run(13, "verify", name)
	}
	for _, args := range [][]string{{"imports", shareable, "--rehearse"}, {"check", shareable, "--plan", rig.PlanFile}, {"verify", shareable}} {
		if r := run(1, args...); !strings.Contains(r.Stderr, "--full") {
			t.Errorf("%s does not ask for a full bundle: %s", r.Command, r.Stderr)
		}
	}
	run(0, "report", dir)

	// With the log alone, nothing tells a secret that reads as words from the rest of an error.
	for _, format := range []string{"--json=false", "--json"} {
		r := s.Tftriage("explain", rig.LogFile, format)
		must(t, r.Err())
		canary.Absent(t, r.Command, r.Output, "canary7k2q9x4w1z8log", "canary-log-line", "canary-marked-tfvars")
	}
}

// everyScreen returns the text of each screen of the terminal session.
func everyScreen(t *testing.T, s *stack, args ...string) string {
	t.Helper()
	w := openTmux(t, s)
	w.tmux("resize-window", "-x", "200", "-y", "60")
	screens := w.run(args...).sees("[1 Verdict]").text()
	for _, tab := range []string{"2 Steps", "4 Timeline", "5 Statements", "3 Matrix"} {
		screens += w.press(tab[:1]).sees("[" + tab + "]").text()
	}
	screens += w.press("Enter").sees("No reply for (hidden)").text()
	screens += w.press("1").sees("[1 Verdict]").press("3", "Down", "Enter").sees("tags.note", "(hidden A)").text()
	return screens + w.press("C-c").sees("terminal restored").text()
}
