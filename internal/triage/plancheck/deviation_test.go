package plancheck_test

import (
	"strings"
	"testing"

	"tftriage/internal/model"
	"tftriage/internal/triage/plancheck"
)

func TestDeviations(t *testing.T) {
	const action, destroy, value = "unapproved_action", "unapproved_destroy", "unapproved_value"
	create := func(after string, edits ...edit) model.Change { return change(nsg, model.Create, "", after, edits...) }
	update := func(before, after string, edits ...edit) model.Change {
		return change(nsg, model.Update, before, after, edits...)
	}
	idle, replace := change(nsg, model.NoOp, "", ""), change(nsg, model.Replace, `"sku":"a"`, `"sku":"b"`)
	open, rules := unknown(`{"rule":[{"to":true},{}]}`), `"rule":[{"name":"x"},{"name":"y","to":"1"}]`
	trigger := change("null_resource.n", model.Replace, `"triggers":{"t":"1"}`, `"triggers":{}`, unknown(`{"id":true,"triggers":{"t":true}}`), forcedBy("triggers"))
	firstTrigger := change("null_resource.n", model.Create, "", `"triggers":{}`, unknown(trigger.AfterUnknown))

	for _, test := range []struct {
		name            string
		approved, later model.Change
		want            string
	}{
		{"the same create", create(`"sku":"a"`), create(`"sku":"a"`), ""},
		{"null and empty", create(`"tags":null,"on":null`), create(`"tags":{},"on":false`), ""},
		{"a number that a saved plan stores as text", create(`"ratio":"0.1"`), create(`"ratio":0.1`), ""},
		{"a value that became known", create("", unknown(`{"to":true}`), sets("to")), create(`"to":"x"`, sets("to")), ""},
		{"a set that became known, in another order", create(rules, open), create(`"rule":[{"name":"y","to":"1"},{"name":"x","to":"2"}]`), ""},
		{"a longer timeout", create(`"timeouts":null`), create(`"timeouts":{"create":"2h"}`), ""},
		{"an import that is then given its password", create(`"key":"k","tier":null`), update(`"key":null,"tier":"x"`, `"key":"k","tier":"x"`, imported), ""},
		{"an update of a block with Azure's defaults", create(`"b":[{"k":"1"}]`), update(`"b":[{"d":"x"}]`, `"b":[{"d":"x","k":"1"}]`), ""},
		{"a tainted create", create(`"sku":"a"`), change(nsg, model.Replace, "", `"sku":"a"`, tainted), ""},
		{"the rest of an update", update(`"a":"1","b":"1"`, `"a":"2","b":"2"`), update(`"a":"2","b":"1"`, `"a":"2","b":"2"`), ""},
		{"the rest of a set's new members", update(`"s":["a"]`, `"s":["a","b","c"]`), update(`"s":["b","a"]`, `"s":["a","b","c"]`), ""},
		{"an update to a value that was unknown", update(`"a":"1"`, `"a":null`, unknown(`{"a":true}`)), update(`"a":"1"`, `"a":"9"`), ""},
		{"half a replace", replace, create(`"sku":"b"`), ""},
		{"a deposed predecessor", replace, change(nsg, model.Delete, "", "", deposed), ""},
		{"a predecessor that was moved aside", replace, change(nsg, model.Delete, "", "", at(nsg+"_replaced")), ""},
		{"an update from null to empty", idle, update(`"tags":null`, `"tags":{}`), ""},
		{"a trigger that always fires", firstTrigger, trigger, ""},
		{"keeping what was to be deleted", change(nsg, model.Delete, "", ""), change(nsg, model.Forget, "", ""), ""},

		{"another value", create(`"sku":"a"`), create(`"sku":"b"`), value},
		{"a flag turned off", create(`"https":true`), create(`"https":false`), value},
		{"a flag turned on", create(`"public":false`), create(`"public":true`), value},
		{"a tag dropped", create(`"tags":{"a":"1","b":"2"}`), create(`"tags":{"a":"1"}`), value},
		{"a known value beside an unknown one", create(rules, open), create(strings.Replace(rules, `"y"`, `"z"`, 1), open), value},
		{"two rules that swap their values", create(`"r":[{"name":"x","a":"Allow"},{"name":"y","a":"Deny"}]`), create(`"r":[{"name":"x","a":"Deny"},{"name":"y","a":"Allow"}]`), value},
		{"a rule where the provider was to choose", create("", unknown(`{"rule":true}`), sets("name")), create(rules, sets("name", "rule")), value},
		{"an update of more", update(`"a":"1","b":"1"`, `"a":"2","b":"1"`), update(`"a":"1","b":"1"`, `"a":"2","b":"2"`), value},
		{"an update that drops more", update(`"a":"1","b":"1"`, `"a":"2","b":"1"`), update(`"a":"1","b":"1"`, `"a":"2","b":null`), value},
		{"an update from a third value", update(`"a":"1"`, `"a":"2"`), update(`"a":"3"`, `"a":"2"`), value},
		{"an update of a value that was cleared", update(`"a":"1"`, `"a":"2"`), update(`"a":null`, `"a":"2"`), value},
		{"a flag that someone turned off, turned on again", update(`"a":"1","on":true`, `"a":"2","on":true`), update(`"a":"1","on":false`, `"a":"2","on":true`), value},
		{"someone's tag, removed", update(`"tags":{"a":"1"}`, `"tags":{"a":"2"}`), update(`"tags":{"a":"1","b":"x"}`, `"tags":{"a":"2"}`), value},
		{"someone's member of a set, removed", update(`"s":["a"]`, `"s":["a","b"]`), update(`"s":["a","x"]`, `"s":["a","b"]`), value},
		{"a member that someone removed, put back", update(`"s":["a","c"]`, `"s":["a","b","c"]`), update(`"s":["a"]`, `"s":["a","b","c"]`), value},
		{"a create that is new", idle, create(""), action},
		{"an update that is new", idle, update(`"a":"1"`, `"a":"2"`), action},
		{"a forget that is new", idle, change(nsg, model.Forget, "", ""), action},
		{"an update that became a replace", update(`"a":"1"`, `"a":"2"`), replace, destroy},
		{"a replace of what the run made", create(`"sku":"b"`), replace, destroy},
		{"a delete of another object at the address", change(nsg, model.Delete, "", ""), change(nsg, model.Delete, "", "", withID("other")), destroy},
	} {
		wantRules(t, test.name, plancheck.Deviations(planOf(test.approved), planOf(test.later)), test.want)
	}
}
