package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tftriage/internal/model"
)

// The plan package tries tracing on real plans. These are what its resource
// cannot show: nested blocks, sets, data sources and providers.
const linked = `
resource "a" "one" {}
resource "a" "two" {}
data "a" "read" {}
data "a" "late" {}
resource "a" "b" {
  x    = "${data.a.read.tenant}/${a.one.id}"
  late = data.a.late.id
  deep = a.one.kubelet[0].object_id
  rule {
    name   = "z"
    target = a.one.id
  }
  dynamic "rule" {
    for_each = { y = a.two.id }
    iterator = it
    content {
      name   = it.key
      target = it.value
    }
  }
}`

func create(address model.Address, after, unknown model.Value) model.Change {
	return model.Change{Slot: model.Slot{Address: address}, Action: model.Create, After: after, AfterUnknown: unknown}
}

func linkedPlan() *model.Plan {
	return &model.Plan{
		DataSources: []model.Object{{Slot: model.Slot{Address: "data.a.read"}, Attrs: `{"tenant": "t"}`}},
		Changes: []model.Change{
			// The rules are a set, in another order than their blocks.
			create("a.b", `{"rule": [{"name": "y"}, {"name": "z"}]}`, `{"id": true, "x": true, "late": true, "deep": true, "rule": [{"target": true}, {"target": true}]}`),
			create("a.one", `{}`, `{"id": true, "kubelet": true}`),
			create("a.two", `{}`, `{"id": true}`),
		},
	}
}

func TestLinks(t *testing.T) {
	one, two := model.LinkPart{From: "a.one", Attr: "id"}, model.LinkPart{From: "a.two", Attr: "id"}
	want := map[string]model.Link{"x": {{Text: "t/"}, one}, "rule.0.target": {two}, "rule.1.target": {one}}
	p, tree := linkedPlan(), files{"main.tf": linked}.load(t)
	if tree.Link(p); !cmp.Equal(p.Changes[0].Links, want) {
		t.Errorf("from the plan alone: %s", cmp.Diff(want, p.Changes[0].Links))
	}

	want["deep"], want["late"] = model.Link{{From: "a.one", Attr: "kubelet.0.object_id"}}, model.Link{{From: "data.a.late", Attr: "id"}}
	tree.Link(p, nil, &model.State{
		Objects:     []model.Object{{Slot: model.Slot{Address: "a.one"}, Attrs: `{"id": "1", "kubelet": [{"object_id": "2"}]}`}},
		DataSources: []model.Object{{Slot: model.Slot{Address: "data.a.late"}, Attrs: `{"id": "3"}`}},
	})
	if !cmp.Equal(p.Changes[0].Links, want) {
		t.Errorf("with a later state: %s", cmp.Diff(want, p.Changes[0].Links))
	}
	if got := fmt.Sprint(p.Changes[0].DependsOn, p.Changes[0].Arguments); got != "[a.one a.two] [deep late rule x]" {
		t.Errorf("dependencies and arguments: %s", got)
	}
}

func TestSubscriptions(t *testing.T) {
	tree := files{
		"main.tf": `
variable "ids" {}
locals { hub = var.ids["hub"] }
provider "azurerm" {
  features {}
}
provider "azurerm" {
  alias           = "hub"
  subscription_id = local.hub
}
provider "azurerm" {
  alias           = "read"
  subscription_id = file("id.txt")
}
resource "azurerm_x" "plain" {}
resource "azurerm_x" "hub" { provider = azurerm.hub }
resource "azurerm_x" "read" { provider = azurerm.read }
module "passed" {
  source    = "./m"
  providers = { azurerm = azurerm.hub }
}
module "inherits" { source = "./m" }`,
		"m/main.tf": `resource "azurerm_x" "a" {}`,
	}.load(t)
	for address, want := range map[model.Address]string{
		"azurerm_x.plain": " false", "azurerm_x.hub": "hub-id false", "azurerm_x.read": " true",
		"module.passed.azurerm_x.a": "hub-id false", "module.inherits.azurerm_x.a": " false",
	} {
		p := &model.Plan{Variables: `{"ids": {"hub": "hub-id"}}`, Changes: []model.Change{create(address, "{}", "{}")}}
		tree.Link(p)
		if got := fmt.Sprintf("%s %v", p.Changes[0].Subscription, p.Changes[0].SubscriptionUnknown); got != want {
			t.Errorf("%s: %q, want %q", address, got, want)
		}
	}
}

// An estate a hundred times larger must not be evaluated for the sake of one create.
func TestCostFollowsTheChangedAddresses(t *testing.T) {
	cost := func(estate int) float64 {
		p := &model.Plan{Changes: []model.Change{create(`a.b["7"]`, "{}", `{"x": true}`)}}
		var hcl strings.Builder
		hcl.WriteString("resource \"a\" \"many\" { for_each = var.all }\nresource \"a\" \"b\" {\n for_each = a.many\n x = \"${each.value.name}${a.many[each.key].name}\"\n}\n")
		for i := range estate {
			fmt.Fprintf(&hcl, "resource \"a\" \"n%d\" { name = \"n\" }\n", i)
			p.Changes = append(p.Changes, model.Change{Slot: model.Slot{Address: model.Address(fmt.Sprintf(`a.many["%d"]`, i))}, Action: model.NoOp, After: `{"name": "n"}`})
		}
		tree := files{"main.tf": hcl.String()}.load(t)
		return testing.AllocsPerRun(1, func() { tree.Link(p) })
	}
	if small, large := cost(50), cost(5000); large > 2*small {
		t.Errorf("%.0f allocations with 50 resources, %.0f with 5,000", small, large)
	}
}
