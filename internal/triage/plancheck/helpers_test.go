package plancheck_test

import (
	"slices"
	"strings"
	"testing"

	"tftriage/internal/model"
)

const (
	group = "/subscriptions/s/resourceGroups/rg"

	nsg  model.Address = "azurerm_network_security_group.a"
	vnet model.Address = "azurerm_virtual_network.a"
	disk model.Address = "azurerm_managed_disk.a"
)

func idOf(a model.Address) string { return group + "/providers/Microsoft.Test/" + a.Type() + "/a" }

// attrs spells a recorded object with further members, such as `"sku":"a"`.
func attrs(a model.Address, members string) model.Value {
	return model.Value(`{` + strings.TrimSuffix(`"id":"`+idOf(a)+`",`+members, ",") + `}`)
}

type edit func(*model.Change)

func change(a model.Address, action model.Action, before, after string, edits ...edit) model.Change {
	ch := model.Change{Slot: model.Slot{Address: a}, Action: action, Before: attrs(a, before), After: attrs(a, after), AfterUnknown: "{}"}
	switch action {
	case model.Create:
		ch.Before = "null"
	case model.Delete, model.Forget:
		ch.After = "null"
	default:
	}
	if action.Creates() {
		ch.After, ch.AfterUnknown = model.Value("{"+after+"}"), `{"id":true}`
	}
	for _, e := range edits {
		e(&ch)
	}
	return ch
}

func unknown(mask model.Value) edit { return func(ch *model.Change) { ch.AfterUnknown = mask } }
func sets(names ...string) edit     { return func(ch *model.Change) { ch.Arguments = names } }
func forcedBy(path string) edit     { return func(ch *model.Change) { ch.ReplacePaths = []string{path} } }
func at(a model.Address) edit       { return func(ch *model.Change) { ch.Address = a } }
func tainted(ch *model.Change)      { ch.Reason = "replace_because_tainted" }
func deposed(ch *model.Change)      { ch.Deposed = "00000001" }
func imported(ch *model.Change)     { ch.Importing, ch.ImportID = true, idOf(ch.Address) }

func withID(id string) edit {
	return func(ch *model.Change) {
		ch.Before = model.Value(strings.Replace(string(ch.Before), idOf(ch.Address), id, 1))
	}
}

func planOf(changes ...model.Change) *model.Plan { return &model.Plan{Changes: changes} }

// wantRules takes the rules in any order, separated by spaces.
func wantRules(t *testing.T, name string, findings []model.Finding, rules string) {
	t.Helper()
	var got []string
	for _, f := range findings {
		got = append(got, f.Rule)
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(strings.FieldsSeq(rules))) {
		t.Errorf("%s: findings %+v, want %q", name, findings, rules)
	}
}
