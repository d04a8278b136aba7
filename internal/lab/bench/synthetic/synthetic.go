// Package synthetic constructs a case of any size, for benchmarks and tests.
// Its files have the shape that Terraform and Azure give theirs.
//
// The stack has virtual networks, security groups, public addresses and
// identities. A run creates the last few; Azure accepts the very last, the run
// fails while polling it, and the state never records it. The verdict is import.
package synthetic

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// The facts of the constructed run.
const (
	Lineage      = "5d1c7e52-0b8a-4c36-9f41-7a2e6b3d8c90"
	Identity     = "c4f09a17-52e8-4d6b-a3b1-90d7e2f58a64"
	subscription = "0e6b2f48-7d15-4a93-b8c0-3f5a1d9e7c26"
	correlation  = "8a3d5c19-e647-4b02-9d8f-1c6e4a7b2f53"
	provider     = "registry.terraform.io/hashicorp/azurerm"
	version      = "1.15.5"
)

// Start returns the time at which the run started. It failed a minute later.
func Start() time.Time { return time.Date(2026, 3, 14, 9, 0, 0, 0, time.UTC) }

func stamp(sinceStart time.Duration) string { return Start().Add(sinceStart).Format(time.RFC3339) }

// Case is the size of a constructed case.
type Case struct {
	// Resources is how many the stack declares, and Touched how many of them the run creates.
	Resources, Touched int
	// SmallPlan leaves only one plan: the approved plan's JSON, with no word of the untouched resources.
	SmallPlan bool
}

// Write fills dir as a person would by hand, under the usual names. The files
// are streamed, so the caller's memory does not grow with the case.
func (c Case) Write(dir string) error {
	before, after := c.Resources-c.Touched, c.Resources-1
	approved := plan{c, before, -time.Minute, false}
	files := map[string]func(*bufio.Writer){
		"context.yaml":               c.context,
		"config/main.tf":             c.config,
		"config/.terraform.lock.hcl": text(providerLock),
		"tfplan":                     approved.saved,
		"plan.json":                  approved.json,
		"apply.log":                  c.log,
		"state-at-start.json":        state{before, 7}.json,
		"state.json":                 state{after, 8}.json,
		"lock.json":                  text("null\n"),
		"activity-log.json":          c.activity,
		"resources.json":             c.inventory,
		"refresh.json":               plan{c, after, 30 * time.Minute, true}.json,
		"replan.json":                plan{c, after, 31 * time.Minute, false}.json,
	}
	if c.SmallPlan {
		for _, name := range []string{"tfplan", "refresh.json", "replan.json"} {
			delete(files, name)
		}
	}
	if err := os.MkdirAll(filepath.Join(dir, "config"), 0o700); err != nil {
		return err
	}
	for name, write := range files {
		f, err := os.Create(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		// The writer keeps its first error for Flush.
		w := bufio.NewWriter(f)
		write(w)
		if err := errors.Join(w.Flush(), f.Close()); err != nil {
			return err
		}
	}
	return nil
}

// Orphan returns the address that Azure created and the state lacks.
func (c Case) Orphan() string { return resource(c.Resources - 1).address() }

func text(s string) func(*bufio.Writer) { return func(w *bufio.Writer) { fmt.Fprint(w, s) } }

func (c Case) context(w *bufio.Writer) {
	fmt.Fprintf(w, `incident: INC-1
commit: "3b1f6c0d9e8a7b5c4d3e2f1a0b9c8d7e6f5a4b3c"
terraform_version: %q
workspace: default
backend_key: estate.tfstate
plan_artifact: tfplan
execution_identity: %s
started_at_utc: %q
failed_at_utc: %q
failed_address: '%s'
`, version, Identity, stamp(0), stamp(time.Minute), c.Orphan())
}

const providerLock = `provider "` + provider + `" {
  version = "4.74.0"
}
`

func (c Case) config(w *bufio.Writer) {
	fmt.Fprintf(w, `terraform {
  backend "azurerm" {
    storage_account_name = "stestate"
    container_name       = "tfstate"
    key                  = "estate.tfstate"
  }
}

provider "azurerm" {
  features {}
  subscription_id = %q
}
`, subscription)
	for i, k := range kinds {
		fmt.Fprintf(w, `
resource %q "main" {
  for_each            = toset([for i in range(%d) : format("r%%06d", i * %d + %d)])
  name                = "%s-${each.key}"
  location            = "westeurope"
  resource_group_name = "rg-estate"
  tags                = { environment = "production", owner = "platform" }
%s}
`, k.tfType, (c.Resources-i+len(kinds)-1)/len(kinds), len(kinds), i, k.prefix, k.hcl)
	}
}

func (c Case) log(w *bufio.Writer) {
	last := resource(c.Resources - 1)
	for r := resource(c.Resources - c.Touched); r < last; r++ {
		fmt.Fprintf(w, "%s: Creating...\n%[1]s: Creation complete after 2s [id=%s]\n", r.address(), r.id())
	}
	fmt.Fprintf(w, `%s: Creating...

Error: creating %s: polling after CreateOrUpdate: context deadline exceeded

  with %[1]s,
  on main.tf line 14, in resource %[3]q "main":
  14: resource %[3]q "main" {

`, last.address(), last.name(), last.kind().tfType)
}
