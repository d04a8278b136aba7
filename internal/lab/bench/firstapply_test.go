//go:build e2e && unix

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
)

const firstCreates = 5000

const firstStack = `
resource "azurerm_resource_group" "new" {
  count    = 25
  name     = "rg-new-${count.index}"
  location = "westeurope"
}

resource "azurerm_network_security_group" "app" {
  count               = %d
  name                = "nsg-${count.index}"
  location            = "westeurope"
  resource_group_name = "rg-${count.index %% 2 == 0 ? "new" : "old"}-${count.index %% 25}"
  depends_on          = [azurerm_resource_group.new]
}
`

const firstLog = `azurerm_resource_group.new[0]: Creating...

Error: creating Resource Group "rg-new-0": unexpected status 429 (429 Too Many Requests) with error: TooManyRequests: Try again later.

  with azurerm_resource_group.new[0],
  on main.tf line 2, in resource "azurerm_resource_group" "new":
   2: resource "azurerm_resource_group" "new" {

`

// BenchmarkFirstApply counts the requests for a first apply that failed at its first create. Half of its resources
// lie in groups that it would create, and half in groups that exist. The plan and the log are constructed.
func BenchmarkFirstApply(b *testing.B) {
	const groups, rerunLater = 25, 10
	s := newStack(b, rig.Spec{Files: map[string]string{"main.tf": fmt.Sprintf(firstStack, firstCreates-groups)}})
	check(b, s.Init())
	var changes []string
	create := func(kind, name string, i int, values string) {
		changes = append(changes, fmt.Sprintf(`{"address":"%s.%s[%d]","mode":"managed","change":{"actions":["create"],"before":null,`+
			`"after":{"location":"westeurope",%s},"after_unknown":{"id":true}}}`, kind, name, i, values))
	}
	for i := range groups {
		check(b, s.Lab.Put(standin.Platform, standin.GroupID(fmt.Sprint("rg-old-", i)), `{"location":"westeurope"}`))
		create("azurerm_resource_group", "new", i, fmt.Sprintf(`"name":"rg-new-%d"`, i))
	}
	for i := range firstCreates - groups {
		create("azurerm_network_security_group", "app", i, fmt.Sprintf(`"name":"nsg-%d","resource_group_name":"rg-%s-%d"`, i, [...]string{"new", "old"}[i%2], i%groups))
	}
	s.Lab.Age(48 * time.Hour)
	check(b, s.Write("plan.json", `{"format_version":"1.2","complete":true,"resource_changes":[`+strings.Join(changes, ",")+`]}`))
	check(b, s.Write(rig.LogFile, firstLog))
	s.Lab.SetConditions(standin.Conditions{Latency: 100 * time.Millisecond, Quotas: true})
	for b.Loop() {
		before := len(s.Lab.Requests(standin.Responder))
		w := watch(b, s, rerunLater, "diagnose", "--quick", "--plan", "plan.json", "--log", rig.LogFile, "--subscription", standin.Subscription)
		if !strings.Contains(w.output, fmt.Sprint(firstCreates, " absent")) {
			b.Fatalf("not every create was shown to be absent:\n%s", w.output)
		}
		ratio(b, "first-apply:requests/creates", float64(len(s.Lab.Requests(standin.Responder))-before), firstCreates, "", "at most 0.1")
		ratio(b, "first-apply:longest-silence/2s", w.silence, 2, "s", "at most 1")
		b.Logf("diagnose --quick took %.1f s", w.total)
	}
}
